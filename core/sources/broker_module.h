// The interface between the core and a broker module, the loadable library matchbench-NAME. Header-only: a
// module links neither Qt nor the core. A module is loaded on first use and is never unloaded.
//
// The core reconnects, so a module disables its library's own reconnection. It must not disturb other
// clients: no persistent session, queue group, consumer group, committed offset or multicast scouting.
#pragma once

#include "core/sources/broker_settings.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>

namespace matchbench {

// The names are those of MetadataField: "qos", "retain", "partition", "offset", "reply", "header.NAME".
struct MetadataView {
    std::string_view name;
    std::string_view value;
};

// The views need to be valid only during the call that receives them. Each may contain any bytes.
struct MessageView {
    std::optional<std::string_view> key;
    std::string_view payload;
    std::span<const MetadataView> metadata;
    // The broker's timestamp. If absent, the time of arrival is recorded.
    std::optional<std::chrono::system_clock::time_point> time;
};

// Thread-safe, so a library's own threads may call it. It outlives the connection. The calls copy their
// arguments into a batch; they do not wait for the consumer or allocate for each message.
class MessageSink {
public:
    virtual ~MessageSink() = default;

    virtual void addMessage(const MessageView& message) = 0;
    // Reports messages that the module or its library discarded.
    virtual void addDroppedMessages(std::size_t messageCount) = 0;
};

enum class PublishConfirmation : std::uint8_t {
    Accepted, // The broker would have reported a refusal.
    Sent,     // The message was sent, but the protocol does not report a refusal (MQTT 3.1.1, Zenoh).
};

// Used by one thread. The destructor disconnects, and no call of the sink follows it.
//
// Each call returns Cancelled soon after a stop request, and Timeout after BrokerSettings::timeout. If the
// library cannot interrupt a call, such as a name lookup, the call may block: the core then abandons the
// thread and keeps the sink alive. The sink may receive messages at any time, including during a call.
class BrokerConnection {
public:
    virtual ~BrokerConnection() = default;

    // Returns when the broker has confirmed the subscription. `filter` is unvalidated user input.
    virtual BrokerResult<void> subscribe(const std::string& filter, const std::stop_token& stopToken) = 0;
    // Returns when the broker has confirmed the message as far as the protocol allows. Applies the metadata
    // that a publisher can set, and ignores the rest. Subscriptions of this connection receive the message.
    virtual BrokerResult<PublishConfirmation> publish(const MessageView& message,
                                                      const std::stop_token& stopToken) = 0;
    // Delivers messages to the sink for about `duration`, which is at most 100 ms, or only waits if the
    // library's threads deliver them. May return early. After an error, usually ConnectionLost, the core
    // destroys the connection.
    virtual BrokerResult<void> receiveMessages(std::chrono::milliseconds duration,
                                               const std::stop_token& stopToken) = 0;
};

// Incremented with each incompatible change of this header or of broker_settings.h.
inline constexpr int brokerModuleVersion = 1;

struct BrokerModule {
    int version = brokerModuleVersion;
    // Returns when the broker has accepted the credentials. Thread-safe. `settings` outlives the connection.
    BrokerResult<std::unique_ptr<BrokerConnection>> (*connect)(const BrokerSettings& settings,
                                                               MessageSink& sink,
                                                               const std::stop_token& stopToken) = nullptr;
};

} // namespace matchbench

#ifdef _WIN32
#define MATCHBENCH_MODULE_EXPORT extern "C" __declspec(dllexport)
#else
#define MATCHBENCH_MODULE_EXPORT extern "C" __attribute__((visibility("default")))
#endif

// The entry point, which each module defines. The result has static storage.
MATCHBENCH_MODULE_EXPORT const matchbench::BrokerModule* getMatchbenchBrokerModule();
