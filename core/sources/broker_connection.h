// The steps that watching, publishing and probing share. Thread-safe.
#pragma once

#include "core/sources/broker_module.h"

namespace matchbench {

// Returns 2 * `byteCount` random hexadecimal digits.
std::string generateRandomId(std::size_t byteCount);
// Generates a client id if there is none, and resolves the defaults that modules rely on.
BrokerSettings completeSettings(BrokerSettings settings);
// Validates `settings`, a result of completeSettings(), loads the module and connects. Call it on a module
// thread. `settings` and `sink` must outlive the connection.
BrokerResult<std::unique_ptr<BrokerConnection>>
connectToBroker(const BrokerSettings& settings, MessageSink& sink, const std::stop_token& stopToken);
// The time after which a connectToBroker() that has not returned is abandoned.
std::chrono::milliseconds getConnectDeadline(const BrokerSettings& settings);
// Converts a module's error to sentences for the user, without secrets. `subject` is the filter or key of a
// refused request.
BrokerError describeBrokerError(const BrokerError& error, const BrokerSettings& settings,
                                std::string_view subject = {});

class DiscardingSink final : public MessageSink {
public:
    void addMessage(const MessageView& /*message*/) override {}
    void addDroppedMessages(std::size_t /*messageCount*/) override {}
};

} // namespace matchbench
