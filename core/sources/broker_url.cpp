#include "core/sources/broker_url.h"

#include "core/dialects/dialect.h"
#include "core/text/strings.h"

#include <QByteArray>
#include <QHostAddress>
#include <QString>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <utility>

namespace matchbench {
namespace {

constexpr std::string_view schemeSeparator = "://";

// In the order of BrokerProtocol.
constexpr auto protocols = std::to_array<ProtocolInfo>({
    {BrokerProtocol::Mqtt, "mqtt", "MQTT", "mqtts", 1883, 8883, "#", "mqtt"},
    {BrokerProtocol::Nats, "nats", "NATS", "natss", 4222, 4222, ">", "nats"},
    {BrokerProtocol::Zenoh, "zenoh", "Zenoh", "zenohs", 7447, 7447, "**", "zenoh"},
    {BrokerProtocol::Kafka, "kafka", "Kafka", "kafkas", 9092, 9093, "", "normalizer"},
    {BrokerProtocol::Redis, "redis", "Redis", "rediss", 6379, 6379, "*", ""},
});

bool hasTokenUserInfo(BrokerProtocol protocol) {
    return protocol == BrokerProtocol::Nats || protocol == BrokerProtocol::Redis;
}

std::expected<std::string, std::string> decodeUrlPart(std::string_view text) {
    for (std::size_t offset = text.find('%'); offset != notFound; offset = text.find('%', offset + 1)) {
        if (fromHex(text.substr(offset + 1, 2)).value_or("").size() != 1) {
            return std::unexpected("The broker URL has an invalid percent-encoding. Write % as %25.");
        }
    }
    return QByteArray::fromPercentEncoding(QByteArrayView(text).toByteArray()).toStdString();
}

std::string encodeUrlPart(const std::string& text) {
    return QByteArray::fromStdString(text).toPercentEncoding().toStdString();
}

std::expected<void, std::string> parseUserInfo(std::string_view text, BrokerSettings& settings) {
    // Otherwise, an "@" in a path would select another host.
    if (contains(text, '/')) {
        return std::unexpected("The broker URL has a / before its last @. Write / as %2F in a username or "
                               "password.");
    }
    const std::size_t colon = text.find(':');
    const auto username = decodeUrlPart(text.substr(0, colon));
    const auto password = decodeUrlPart(colon == notFound ? "" : text.substr(colon + 1));
    if (!username || !password) {
        return std::unexpected(username ? password.error() : username.error());
    }
    const bool isToken = colon == notFound && hasTokenUserInfo(settings.protocol);
    (isToken ? settings.token : settings.username) = *username;
    settings.password = *password;
    return {};
}

// Returns the offset of the colon before the port, or notFound.
std::size_t findPortSeparator(std::string_view address) {
    return address.find(':', address.starts_with('[') ? address.find(']') : 0);
}

std::expected<void, std::string> parseHostAndPort(std::string_view text, BrokerSettings& settings) {
    const std::size_t colon = findPortSeparator(text);
    if (colon != notFound) {
        const std::string digits(text.substr(colon + 1));
        const auto [end, error] =
            std::from_chars(digits.data(), digits.data() + digits.size(), settings.port);
        if (error != std::errc() || end != digits.data() + digits.size() || settings.port == 0) {
            return std::unexpected("The port of the broker URL must be a number from 1 to 65535.");
        }
    }
    const std::string_view host = text.substr(0, colon);
    const bool isBracketed = host.starts_with('[') && host.ends_with(']');
    settings.host = isBracketed ? host.substr(1, host.size() - 2) : host;
    const auto isHostCharacter = [](char c) { return isWordCharacter(c) || c == '.' || c == '-'; };
    if (isBracketed ? QHostAddress(QString::fromStdString(settings.host)).isNull()
                    : host.empty() || !std::ranges::all_of(host, isHostCharacter)) {
        return std::unexpected("The host of the broker URL must be an ASCII host name, an IPv4 address or an "
                               "IPv6 address in brackets.");
    }
    return {};
}

std::expected<void, std::string> parseUrlPath(std::string_view path, BrokerSettings& settings) {
    if (settings.protocol == BrokerProtocol::Kafka) {
        return decodeUrlPart(path).transform([&](const std::string& topic) { settings.topic = topic; });
    }
    // Redis channels are shared by all databases, so a database index has no effect.
    if (path.empty() || (settings.protocol == BrokerProtocol::Redis && std::ranges::all_of(path, isDigit))) {
        return {};
    }
    return std::unexpected("Only a Kafka URL has a path. Give the filter as a subscription (--subscribe).");
}

} // namespace

std::span<const ProtocolInfo> getProtocols() {
    return protocols;
}

const ProtocolInfo& getProtocolInfo(BrokerProtocol protocol) {
    return protocols[static_cast<std::size_t>(protocol)];
}

const Dialect* getDefaultDialect(BrokerProtocol protocol) {
    return findDialect(getProtocolInfo(protocol).dialectId);
}

std::vector<std::string> getDefaultSubscriptions(const BrokerSettings& settings) {
    const std::string filter(settings.protocol == BrokerProtocol::Kafka
                                 ? settings.topic
                                 : getProtocolInfo(settings.protocol).matchAllFilter);
    return filter.empty() ? std::vector<std::string>() : std::vector{filter};
}

bool isBrokerUrl(std::string_view text) {
    const std::size_t schemeSize = text.find(schemeSeparator);
    // A single letter is a Windows drive.
    return schemeSize != notFound && schemeSize > 1 &&
           std::ranges::all_of(text.substr(0, schemeSize),
                               [](char c) { return isWordCharacter(c) || c == '+' || c == '-'; });
}

std::expected<BrokerSettings, std::string> parseBrokerUrl(std::string_view text) {
    std::string scheme = isBrokerUrl(text) ? toLowerCase(text.substr(0, text.find(schemeSeparator))) : "";
    text.remove_prefix(scheme.empty() ? 0 : scheme.size() + schemeSeparator.size());
    if (scheme == "tls") {
        scheme = getProtocolInfo(BrokerProtocol::Nats).tlsScheme; // As NATS clients spell it.
    }
    const auto info = std::ranges::find_if(protocols, [&](const ProtocolInfo& candidate) {
        return scheme == candidate.id || scheme == candidate.tlsScheme;
    });
    if (info == protocols.end()) {
        return std::unexpected("A broker URL starts with mqtt://, nats://, zenoh://, kafka:// or redis://. "
                               "For TLS, append s to the scheme.");
    }
    BrokerSettings settings{.protocol = info->protocol, .tls = {.isEnabled = scheme == info->tlsScheme}};
    settings.port = settings.tls.isEnabled ? info->defaultTlsPort : info->defaultPort;
    const std::size_t atOffset = text.rfind('@');
    const std::string_view userInfo = atOffset == notFound ? "" : text.substr(0, atOffset);
    text.remove_prefix(atOffset == notFound ? 0 : atOffset + 1);
    const std::size_t slash = text.find('/');
    return parseUserInfo(userInfo, settings)
        .and_then([&] { return parseHostAndPort(text.substr(0, slash), settings); })
        .and_then([&] { return parseUrlPath(slash == notFound ? "" : text.substr(slash + 1), settings); })
        .transform([&] { return settings; });
}

std::string formatBrokerUrl(const BrokerSettings& settings) {
    const ProtocolInfo& info = getProtocolInfo(settings.protocol);
    std::string userInfo;
    if (!settings.username.empty() && !settings.isUsernameSecret) {
        userInfo = encodeUrlPart(settings.username) + (hasTokenUserInfo(settings.protocol) ? ":@" : "@");
    }
    return std::format("{}://{}{}:{}{}", settings.tls.isEnabled ? info.tlsScheme : info.id, userInfo,
                       contains(settings.host, ':') ? '[' + settings.host + ']' : settings.host,
                       settings.port, settings.topic.empty() ? "" : '/' + encodeUrlPart(settings.topic));
}

std::string redactBrokerUrl(std::string_view text) {
    const std::size_t schemeSize = text.find(schemeSeparator);
    if (schemeSize == notFound) {
        return std::string(text);
    }
    const std::string_view prefix = text.substr(0, schemeSize + schemeSeparator.size());
    std::string_view address = text.substr(prefix.size());
    if (const std::size_t atOffset = address.rfind('@'); atOffset != notFound) {
        address.remove_prefix(atOffset + 1);
    }
    // An invalid port may be the password of a URL without a host, and a query may contain a token.
    const std::size_t colon = findPortSeparator(address);
    if (colon != notFound &&
        !std::ranges::all_of(address.substr(0, address.find('/', colon)).substr(colon + 1), isDigit)) {
        address = address.substr(0, colon);
    }
    return std::string(prefix).append(address.substr(0, address.find('?')));
}

void applyEnvironmentSecrets(BrokerSettings& settings) {
    const std::string password = qEnvironmentVariable("MATCHBENCH_PASSWORD").toStdString();
    if (!password.empty() && !settings.token.empty() && settings.username.empty()) {
        settings.username = std::exchange(settings.token, {});
        settings.isUsernameSecret = true;
    }
    if (settings.password.empty() && settings.token.empty()) {
        settings.password = password;
        settings.token = qEnvironmentVariable("MATCHBENCH_TOKEN").toStdString();
    }
}

} // namespace matchbench
