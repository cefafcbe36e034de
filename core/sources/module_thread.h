// Threads that call broker modules. No caller joins one, so a stop takes effect at once even while a client
// library blocks in a name lookup or a handshake. Thread-safe.
#pragma once

#include "core/sources/broker_connection.h"

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

namespace matchbench {

// `function` must own everything that it uses. The destructor of QCoreApplication waits briefly for it, so
// that connections close before the libraries' exit handlers run.
void startModuleThread(std::function<void()> function);

// Runs `function`, which connects with `settings` and then takes up to `requestTimeout`, on a module thread.
// Abandons it after that time or a stop request.
template <class T>
BrokerResult<T> runOnModuleThread(std::function<BrokerResult<T>(const std::stop_token&)> function,
                                  const BrokerSettings& settings, std::chrono::milliseconds requestTimeout,
                                  const std::stop_token& stopToken) {
    struct SharedState {
        std::mutex mutex;
        std::condition_variable_any condition;
        std::stop_source stopSource;
        std::optional<BrokerResult<T>> result;
    };
    const auto state = std::make_shared<SharedState>();
    const std::stop_callback forwardStop(stopToken, [&state] { state->stopSource.request_stop(); });
    startModuleThread([state, function = std::move(function)] {
        BrokerResult<T> result = function(state->stopSource.get_token());
        const std::lock_guard lock(state->mutex);
        state->result = std::move(result);
        state->condition.notify_all();
    });
    std::unique_lock lock(state->mutex);
    if (state->condition.wait_for(lock, stopToken, getConnectDeadline(settings) + requestTimeout,
                                  [&state] { return state->result.has_value(); })) {
        return std::move(*state->result);
    }
    lock.unlock();
    state->stopSource.request_stop();
    return std::unexpected(describeBrokerError(
        {stopToken.stop_requested() ? BrokerErrorKind::Cancelled : BrokerErrorKind::Timeout}, settings));
}

} // namespace matchbench
