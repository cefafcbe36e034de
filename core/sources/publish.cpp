#include "core/sources/publish.h"

#include "core/sources/broker_connection.h"
#include "core/sources/module_thread.h"

#include <vector>

namespace matchbench {
namespace {

BrokerResult<PublishConfirmation> connectAndPublish(const BrokerSettings& settings, const Message& message,
                                                    const std::stop_token& stopToken) {
    DiscardingSink sink;
    const auto connection = connectToBroker(settings, sink, stopToken);
    if (!connection || stopToken.stop_requested()) {
        return std::unexpected(describeBrokerError(
            connection ? BrokerError{BrokerErrorKind::Cancelled} : connection.error(), settings));
    }
    std::vector<MetadataView> metadata;
    metadata.reserve(message.metadata.size());
    for (const MetadataField& field : message.metadata) {
        metadata.push_back({field.name, field.value});
    }
    return (*connection)
        ->publish({std::optional<std::string_view>(message.key), message.payload, metadata}, stopToken)
        .transform_error([&](const BrokerError& error) {
            return describeBrokerError(error, settings, message.key.value_or(""));
        });
}

} // namespace

BrokerResult<PublishConfirmation> publishMessage(const BrokerSettings& settings, const Message& message,
                                                 const std::stop_token& stopToken) {
    if (message.errorScope != ParseErrorScope::None || message.omittedPart != OmittedPart::None) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings,
                               "The message cannot be published, because its key or payload is unknown.");
    }
    return runOnModuleThread<PublishConfirmation>(
        [completedSettings = completeSettings(settings), message](const std::stop_token& threadStopToken) {
            return connectAndPublish(completedSettings, message, threadStopToken);
        },
        settings, 2 * settings.timeout, stopToken);
}

} // namespace matchbench
