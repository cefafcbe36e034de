#include "app/cli/broker_arguments.h"

#include "app/cli/console.h"
#include "core/access/policy_loader.h"
#include "core/sources/broker_stream.h"
#include "core/sources/broker_url.h"
#include "core/text/strings.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <format>
#include <utility>

namespace matchbench::cli {
namespace {

std::atomic<bool> isInterrupted = false;

// The first SIGINT ends the stream, so that counts are printed. The second ends the process.
void handleInterrupt(int signalNumber) {
    isInterrupted = true;
    std::signal(signalNumber, SIG_DFL);
}

void reportStatusChange(const BrokerStatus& previous, const BrokerStatus& current, const std::string& url) {
    if (current.gapCount > previous.gapCount && current.error) {
        reportMessage(current.error->message + " Reconnecting.");
    }
    if (current.state != ConnectionState::Connected || previous.state == ConnectionState::Connected) {
        return;
    }
    if (current.gaps.empty()) {
        reportMessage(std::format("Subscribed at {}.", url));
    } else {
        const ConnectionGap& gap = current.gaps.back();
        reportMessage(std::format("Reconnected to {}. The messages of {:.1f} s are missing.", url,
                                  std::chrono::duration<double>(*gap.endTime - gap.startTime).count()));
    }
}

} // namespace

std::chrono::milliseconds toMilliseconds(double seconds) {
    return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

bool isBrokerUrlWithSecret(std::string_view text) {
    const auto settings = parseBrokerUrl(text);
    return settings && !(settings->password.empty() && settings->token.empty());
}

void addWatchOptions(CLI::App& command, BrokerArguments& arguments) {
    command
        .add_option("--subscribe", arguments.subscriptions,
                    "A filter to request from a broker URL; repeatable; everything if omitted")
        ->allow_extra_args(false);
    command
        .add_option("--max-messages", arguments.maxMessageCount,
                    "Stop after this many messages from a broker")
        ->check(CLI::Range(1.0, 1e18).description("POSITIVE"));
    command.add_option("--duration", arguments.durationSeconds, "Stop after this many seconds of a broker")
        ->check(CLI::Range(0.001, 1e9).description("POSITIVE"));
}

void addConnectionOptions(CLI::App& command, BrokerArguments& arguments) {
    command.add_option("--cacert", arguments.tls.caCertificatePath,
                       "The PEM certificate of the broker's CA; enables TLS");
    command.add_option("--cert", arguments.tls.clientCertificatePath,
                       "A PEM client certificate; enables TLS");
    command
        .add_option("--cert-key", arguments.tls.clientKeyPath, "The client's PEM key, if it is not in --cert")
        ->needs("--cert");
    command.add_option("--mqtt-version", arguments.mqttVersion, "5 with a fallback to 3.1.1 if omitted")
        ->check(CLI::IsMember({"3.1.1", "5"}));
    command
        .add_option("--timeout", arguments.timeoutSeconds,
                    "Seconds to wait for a broker's reply; 5 if omitted")
        ->check(CLI::Range(0.01, 86400.0));
}

void addPublishOptions(CLI::App& command, BrokerArguments& arguments) {
    addConnectionOptions(command, arguments);
    command.add_option("--client-id", arguments.clientId,
                       "Random if omitted. An MQTT broker disconnects another client that has this id");
    command.add_option("--qos", arguments.qos, "The MQTT QoS; 1 if omitted")
        ->check(CLI::IsMember({"0", "1", "2"}));
    command.add_flag("--retain", arguments.retain, "Make it the retained message of its MQTT topic");
    command.add_option("--reply", arguments.replyKey, "The NATS reply subject or MQTT response topic");
    command.add_option("--header", arguments.headers, "NAME=VALUE; repeatable")->allow_extra_args(false);
    command.add_flag("--hex", arguments.isHexPayload, "PAYLOAD is hexadecimal");
}

void addProbeOptions(CLI::App& command, Arguments& arguments) {
    addConnectionOptions(command, arguments.broker);
    command.add_option("--client-id", arguments.broker.clientId,
                       "Random if omitted. An MQTT broker disconnects another client that has this id");
    command.add_option("--config", arguments.rulesFile, "The broker's config, to name the deciding lines");
    command.add_option("--format", arguments.formatId, "The format of --config; detected if omitted")
        ->check(CLI::IsMember(std::vector<std::string>(accessFormatIds.begin(), accessFormatIds.end())))
        ->needs("--config");
    command.add_option("--broker-version", arguments.access.brokerVersion,
                       "MAJOR.MINOR or MAJOR.MINOR.PATCH");
    command.add_option("--payload", arguments.broker.payload, "A JSON object with a random id if omitted");
    command
        .add_option("--duration", arguments.broker.durationSeconds, "Seconds to wait for it; 2 if omitted")
        ->check(CLI::Range(0.01, 86400.0));
    command.add_flag("--json", arguments.json, "One JSON object");
}

BrokerSettings makeBrokerSettings(const std::string& url, const BrokerArguments& arguments) {
    BrokerSettings settings = unwrapOrThrow(parseBrokerUrl(url));
    applyEnvironmentSecrets(settings);
    // A certificate with a plain URL must not leave the password unencrypted.
    const bool usesTls = settings.tls.isEnabled || arguments.tls != TlsSettings();
    settings.tls = arguments.tls;
    settings.tls.isEnabled = usesTls;
    settings.subscriptions = arguments.subscriptions;
    settings.clientId = arguments.clientId;
    if (!arguments.mqttVersion.empty()) {
        if (settings.protocol != BrokerProtocol::Mqtt) {
            throw CommandError{"--mqtt-version requires an MQTT URL."};
        }
        settings.mqttVersion = arguments.mqttVersion == "5" ? MqttVersion::V5 : MqttVersion::V311;
    }
    if (arguments.timeoutSeconds) {
        settings.timeout = toMilliseconds(*arguments.timeoutSeconds);
    }
    return settings;
}

bool selectsBroker(const Arguments& arguments, std::span<const std::string> files) {
    if (std::ranges::none_of(files, isBrokerUrl)) {
        if (arguments.broker != BrokerArguments()) {
            throw CommandError{"--subscribe, --max-messages, --duration and the connection options require a "
                               "broker URL in place of FILE."};
        }
        return false;
    }
    if (files.size() > 1) {
        throw CommandError{"A broker URL must be the only input."};
    }
    if (!arguments.formatId.empty() || !arguments.keyField.empty() || !arguments.linePattern.empty()) {
        throw CommandError{"--format, --line-pattern and --key-field apply to files, not to a broker URL."};
    }
    return true;
}

bool watchBroker(const BrokerSettings& settings, const BrokerArguments& arguments, BlockOptions blockOptions,
                 const std::function<void(const BlockPtr&)>& processBlock) {
    const std::string url = formatBrokerUrl(settings);
    std::stop_source stopSource;
    BrokerStreamOptions options{std::move(blockOptions), stopSource.get_token(),
                                arguments.maxMessageCount.value_or(SIZE_MAX),
                                arguments.durationSeconds.transform(toMilliseconds)};
    BrokerStatus previousStatus;
    options.onStatus = [&](const BrokerStatus& status) {
        if (isInterrupted) {
            stopSource.request_stop();
        }
        reportStatusChange(previousStatus, status, url);
        if (previousStatus.droppedCount == 0 && status.droppedCount > 0) {
            reportMessage("Messages arrive faster than they are processed, and some are dropped.");
        }
        previousStatus = status;
    };
    const auto previousHandler = std::signal(SIGINT, handleInterrupt);
    const BrokerStatus status = streamBroker(settings, options, processBlock);
    std::signal(SIGINT, previousHandler);
    if (status.error) {
        const bool lacksSecret = status.error->kind == BrokerErrorKind::WrongCredentials &&
                                 settings.password.empty() && settings.token.empty();
        reportMessage(status.error->message + (lacksSecret ? " Set MATCHBENCH_PASSWORD." : ""));
    }
    if (status.droppedCount > 0) {
        reportMessage(std::format("Dropped {} from {}.", formatCount(status.droppedCount, "message"), url));
    }
    return !status.error && status.droppedCount == 0;
}

} // namespace matchbench::cli
