#include "ui/brokers/broker_options.h"

#include "core/sources/broker_url.h"
#include "ui/base/text_conversion.h"

#include <QCommandLineParser>

#include <algorithm>
#include <utility>

namespace matchbench::ui {
namespace {

QList<QCommandLineOption> makeBrokerOptions() {
    return {
        {"subscribe", "A filter to request from a broker URL; repeatable; everything if omitted.", "FILTER"},
        {"max-messages", "Disconnect from a broker after this many messages.", "N"},
        {"duration", "Disconnect from a broker after this many seconds.", "SECONDS"},
        {"cacert", "The PEM certificate of the broker's CA; enables TLS.", "FILE"},
        {"cert", "A PEM client certificate; enables TLS.", "FILE"},
        {"cert-key", "The client's PEM key, if it is not in --cert.", "FILE"},
        {"mqtt-version", "3.1.1 or 5; 5 with a fallback to 3.1.1 if omitted.", "VERSION"}};
}

// The result has no URL yet.
std::expected<BrokerConnectionRequest, QString> parseSharedOptions(const QCommandLineParser& parser) {
    constexpr double maxDurationSeconds = 1e9;
    const auto makeError = [&](const QString& name, const QString& expectedValue) {
        return std::unexpected(
            QString("--%1 must be %2, found \"%3\".").arg(name, expectedValue, parser.value(name)));
    };
    BrokerConnectionRequest request;
    if (parser.isSet("max-messages")) {
        request.maxMessageCount = parser.value("max-messages").toULongLong();
        if (*request.maxMessageCount == 0) {
            return makeError("max-messages", "a positive integer");
        }
    }
    if (parser.isSet("duration")) {
        const double seconds = parser.value("duration").toDouble();
        const bool isInRange = seconds > 0 && seconds <= maxDurationSeconds; // False for NaN.
        if (!isInRange) {
            return makeError("duration", "a positive number of seconds");
        }
        request.duration =
            std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
    }
    if (parser.isSet("mqtt-version")) {
        const QString version = parser.value("mqtt-version");
        if (version != "5" && version != "3.1.1") {
            return makeError("mqtt-version", "3.1.1 or 5");
        }
        request.settings.mqttVersion = version == "5" ? MqttVersion::V5 : MqttVersion::V311;
    }
    for (const QString& subscription : parser.values("subscribe")) {
        request.settings.subscriptions.push_back(subscription.toStdString());
    }
    request.settings.tls = {parser.isSet("cacert") || parser.isSet("cert") || parser.isSet("cert-key"),
                            parser.value("cacert").toStdString(), parser.value("cert").toStdString(),
                            parser.value("cert-key").toStdString()};
    return request;
}

} // namespace

void addBrokerOptions(QCommandLineParser& parser) {
    parser.addOptions(makeBrokerOptions());
}

std::expected<std::vector<BrokerConnectionRequest>, QString>
parseBrokerOptions(const QCommandLineParser& parser) {
    const auto sharedOptions = parseSharedOptions(parser);
    if (!sharedOptions) {
        return std::unexpected(sharedOptions.error());
    }
    std::vector<BrokerConnectionRequest> requests;
    for (const QString& argument : parser.positionalArguments()) {
        if (!isBrokerUrl(argument.toStdString())) {
            continue;
        }
        auto settings = parseBrokerUrl(argument.toStdString());
        if (!settings) {
            return std::unexpected(toQString(settings.error()));
        }
        applyEnvironmentSecrets(*settings);
        const bool usesTls = settings->tls.isEnabled || sharedOptions->settings.tls.isEnabled;
        settings->tls = sharedOptions->settings.tls;
        settings->tls.isEnabled = usesTls;
        settings->subscriptions = sharedOptions->settings.subscriptions;
        settings->mqttVersion = sharedOptions->settings.mqttVersion;
        requests.emplace_back(*sharedOptions).settings = std::move(*settings);
    }
    for (const QCommandLineOption& option : makeBrokerOptions()) {
        if (requests.empty() && parser.isSet(option)) {
            return std::unexpected(QString("--%1 requires a broker URL.").arg(option.names().constFirst()));
        }
    }
    return requests;
}

} // namespace matchbench::ui
