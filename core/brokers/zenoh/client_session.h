// A Zenoh session in client mode, connected to one endpoint, with scouting disabled. Used by one thread.
#pragma once

#include "core/sources/broker_settings.h"

#include <zenoh.h>

#include <atomic>
#include <memory>
#include <stop_token>
#include <string_view>

namespace matchbench {

std::string_view makeStringView(const z_loaned_string_t* text);
// The result refers to `text`. Only a canonical expression is valid: libzenohc's canonizer aborts the process
// on some invalid ones, such as "a$*$*".
BrokerResult<z_view_keyexpr_t> parseKeyExpression(std::string_view text);
// `operation` is the name of the function that returned `code`.
BrokerResult<void> checkZenohResult(z_result_t code, const char* operation);

// A closure's context, which Zenoh's threads may use after the session is dropped.
template <typename State>
void* makeSharedContext(const std::shared_ptr<State>& state) {
    return new std::shared_ptr<State>(state);
}

template <typename State>
State& getContextState(void* context) {
    return **static_cast<std::shared_ptr<State>*>(context);
}

template <typename State>
void deleteSharedContext(void* context) {
    delete static_cast<std::shared_ptr<State>*>(context);
}

class ClientSession {
public:
    // `settings` outlives the session.
    explicit ClientSession(const BrokerSettings& settings);
    ClientSession(const ClientSession&) = delete;
    ClientSession& operator=(const ClientSession&) = delete;
    ~ClientSession();

    // Blocks for up to BrokerSettings::timeout, because z_open() cannot be interrupted.
    BrokerResult<void> connectToRouter();
    const z_loaned_session_t* getHandle() const { return z_session_loan(&m_session); }
    // Returns ConnectionLost if the link has closed at any time, even if libzenohc has reconnected since.
    BrokerResult<void> checkConnection() const;
    // Returns when the router has handled every previous message of this session.
    BrokerResult<void> waitForRouter(const std::stop_token& stopToken) const;

private:
    BrokerResult<void> subscribeToTransportEvents();

    const BrokerSettings& m_settings;
    z_owned_session_t m_session{};
    std::shared_ptr<std::atomic<bool>> m_wasTransportClosed = std::make_shared<std::atomic<bool>>(false);
};

} // namespace matchbench
