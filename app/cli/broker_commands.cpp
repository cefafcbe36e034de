// publish and probe: the subcommands that send a message to a broker.
#include "app/cli/access_output.h"
#include "app/cli/broker_arguments.h"
#include "app/cli/console.h"
#include "core/sources/broker_url.h"
#include "core/sources/probe.h"
#include "core/sources/publish.h"
#include "core/text/strings.h"

#include <format>

namespace matchbench::cli {
namespace {

// The modules ignore the metadata that their protocol lacks, which an explicit option must not be.
void validatePublishOptions(const BrokerArguments& options, BrokerProtocol protocol) {
    if (protocol != BrokerProtocol::Mqtt && (!options.qos.empty() || options.retain)) {
        throw CommandError{"--qos and --retain require an MQTT URL."};
    }
    const bool hasReplies = protocol == BrokerProtocol::Mqtt || protocol == BrokerProtocol::Nats;
    if (!hasReplies && !options.replyKey.empty()) {
        throw CommandError{"--reply requires an MQTT or NATS URL."};
    }
    if (!hasReplies && protocol != BrokerProtocol::Kafka && !options.headers.empty()) {
        throw CommandError{"--header requires an MQTT, NATS or Kafka URL."};
    }
}

std::vector<MetadataField> makePublishMetadata(const BrokerArguments& options) {
    std::vector<MetadataField> metadata{
        {"qos", options.qos}, {"retain", options.retain ? "true" : ""}, {"reply", options.replyKey}};
    std::erase_if(metadata, [](const MetadataField& field) { return field.value.empty(); });
    for (const std::string& header : options.headers) {
        const std::size_t separator = header.find('=');
        if (separator == notFound || separator == 0) {
            throw CommandError{"The value of --header must be NAME=VALUE."};
        }
        metadata.push_back({"header." + header.substr(0, separator), header.substr(separator + 1)});
    }
    return metadata;
}

} // namespace

ExitCode runPublish(const Arguments& arguments) {
    const BrokerSettings settings = makeBrokerSettings(arguments.operands[0], arguments.broker);
    validatePublishOptions(arguments.broker, settings.protocol);
    const std::string& payloadText = arguments.operands[2];
    const std::optional<std::string> payload =
        arguments.broker.isHexPayload ? fromHex(payloadText) : payloadText;
    if (!payload) {
        throw CommandError{"With --hex, PAYLOAD must be pairs of hexadecimal digits."};
    }
    const Message message{.key = arguments.operands[1],
                          .payloadKind = PayloadKind::Binary,
                          .payload = *payload,
                          .metadata = makePublishMetadata(arguments.broker)};
    if (const auto result = publishMessage(settings, message); !result) {
        throw CommandError{result.error().message};
    }
    return ExitCode::Success;
}

ExitCode runProbeCommand(const Arguments& arguments) {
    ProbeRequest request{makeBrokerSettings(arguments.operands[0], arguments.broker), arguments.operands[1],
                         arguments.operands[2], arguments.broker.payload};
    if (!arguments.rulesFile.empty()) {
        request.policy = loadPolicyFile(arguments.rulesFile, arguments.formatId);
    }
    if (arguments.access.brokerVersion) {
        request.brokerVersion = unwrapOrThrow(parseBrokerVersion(*arguments.access.brokerVersion));
    }
    if (arguments.broker.durationSeconds) {
        request.deliveryTimeout = toMilliseconds(*arguments.broker.durationSeconds);
    }
    const auto result = runProbe(request);
    if (!result) {
        throw CommandError{result.error().message};
    }
    if (arguments.json) {
        printLine(JsonObject()
                      .add("predicted", getOutcomeName(result->predictedOutcome))
                      .add("predicted_why", result->predictionReason)
                      .add("result", getOutcomeName(result->actualOutcome))
                      .add("why", result->outcomeReason)
                      .add("conclusion", result->conclusion)
                      .add("lines", makeConfigLinesJson(result->decidingLines))
                      .getText());
    } else {
        printLine(std::format("predicted\t{}\n  {}\nobserved\t{}\n  {}",
                              getOutcomeName(result->predictedOutcome), result->predictionReason,
                              getOutcomeName(result->actualOutcome), result->outcomeReason));
        printConfigLines("decided by", result->decidingLines);
        printLine(result->conclusion);
    }
    return result->actualOutcome == ProbeOutcome::Delivered ? ExitCode::Success : ExitCode::NegativeResult;
}

} // namespace matchbench::cli
