#include "core/sources/broker_connection.h"

#include "core/sources/broker_url.h"
#include "core/sources/module_loader.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QFile>
#include <QRandomGenerator>

#include <algorithm>
#include <format>
#include <utility>

namespace matchbench {
namespace {

BrokerResult<void> validateSettings(const BrokerSettings& settings) {
    const auto makeInvalidError = [](std::string message) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings, std::move(message));
    };
    if (settings.host.empty() || settings.port == 0) {
        return makeInvalidError("The host and the port are required");
    }
    for (const std::string* text :
         {&settings.host, &settings.username, &settings.password, &settings.token, &settings.clientId}) {
        if (contains(*text, '\0')) {
            return makeInvalidError(
                "The host, the client id and the credentials must not contain a NUL byte");
        }
    }
    const TlsSettings& tls = settings.tls;
    if (!tls.isEnabled) {
        return {};
    }
    if (tls.clientCertificatePath.empty() && !tls.clientKeyPath.empty()) {
        return makeInvalidError("A client key requires a client certificate");
    }
    for (const std::string* path : {&tls.caCertificatePath, &tls.clientCertificatePath, &tls.clientKeyPath}) {
        if (QFile file(QString::fromStdString(*path)); !path->empty() && !file.open(QIODevice::ReadOnly)) {
            return makeInvalidError(
                std::format("{} cannot be read: {}", *path, file.errorString().toStdString()));
        }
    }
    return {};
}

std::string summarizeBrokerError(BrokerErrorKind kind, const BrokerSettings& settings,
                                 std::string_view subject) {
    const std::string url = formatBrokerUrl(settings);
    switch (kind) {
    case BrokerErrorKind::InvalidSettings:
        return subject.empty() ? std::format("The settings for {} are invalid", url)
                               : std::format("{} is invalid for {}", quoteExcerpt(subject), url);
    case BrokerErrorKind::HostNotFound: return std::format("The host of {} was not found", url);
    case BrokerErrorKind::ClosedPort: return std::format("Nothing is listening at {}", url);
    case BrokerErrorKind::Timeout:
        return std::format("{} did not respond within the timeout of {:g} s", url,
                           std::chrono::duration<double>(settings.timeout).count());
    case BrokerErrorKind::WrongCredentials:
        return settings.password.empty() && settings.token.empty()
                   ? std::format("{} refused the connection without a password or token", url)
                   : std::format("{} refused the username, password or token", url);
    case BrokerErrorKind::UntrustedCertificate:
        return std::format("The certificate of {} is not trusted", url);
    case BrokerErrorKind::TlsFailure: return std::format("The TLS handshake with {} failed", url);
    case BrokerErrorKind::RefusedSubscription:
        return std::format("{} refused {}", url,
                           subject.empty() ? "a subscription" : "the subscription " + quoteExcerpt(subject));
    case BrokerErrorKind::RefusedPublish:
        return std::format("{} refused the publish to {}", url, quoteExcerpt(subject));
    case BrokerErrorKind::ConnectionLost: return std::format("The connection to {} was lost", url);
    case BrokerErrorKind::Cancelled: return std::format("The request to {} was cancelled", url);
    case BrokerErrorKind::ModuleUnavailable:
    case BrokerErrorKind::Other: break;
    }
    return std::format("The request to {} failed", url);
}

} // namespace

std::string generateRandomId(std::size_t byteCount) {
    std::string bytes(byteCount, '\0');
    std::ranges::generate(bytes, [] { return static_cast<char>(QRandomGenerator::system()->generate()); });
    return toHex(bytes);
}

BrokerSettings completeSettings(BrokerSettings settings) {
    if (settings.clientId.empty()) {
        // Every MQTT broker accepts 23 alphanumeric characters.
        settings.clientId = "matchbench" + generateRandomId(6);
    }
    if (settings.tls.clientKeyPath.empty()) {
        settings.tls.clientKeyPath = settings.tls.clientCertificatePath;
    }
    return settings;
}

BrokerResult<std::unique_ptr<BrokerConnection>>
connectToBroker(const BrokerSettings& settings, MessageSink& sink, const std::stop_token& stopToken) {
    return validateSettings(settings)
        .and_then([&] { return loadBrokerModule(settings.protocol); })
        .and_then([&](const BrokerModule* module) -> BrokerResult<std::unique_ptr<BrokerConnection>> {
            if (stopToken.stop_requested()) {
                return makeBrokerError(BrokerErrorKind::Cancelled);
            }
            return module->connect(settings, sink, stopToken);
        });
}

std::chrono::milliseconds getConnectDeadline(const BrokerSettings& settings) {
    // The margin lets a module report its own timeout, which has a cause.
    return settings.timeout + std::chrono::seconds(1);
}

BrokerError describeBrokerError(const BrokerError& error, const BrokerSettings& settings,
                                std::string_view subject) {
    if (error.kind == BrokerErrorKind::ModuleUnavailable) {
        return error;
    }
    std::string_view cause = trimWhitespace(error.message);
    cause.remove_suffix(cause.ends_with('.') ? 1 : 0);
    // The whole cause is omitted, because a masked word would reveal a short secret by its context.
    for (const std::string& secret :
         {settings.password, settings.token, settings.isUsernameSecret ? settings.username : ""}) {
        if (!secret.empty() && contains(error.message, secret)) {
            cause = {};
        }
    }
    const std::string summary = summarizeBrokerError(error.kind, settings, subject);
    return {error.kind,
            cause.empty() ? summary + '.' : std::format("{}: {}.", summary, escapeAndTruncate(cause, 400))};
}

} // namespace matchbench
