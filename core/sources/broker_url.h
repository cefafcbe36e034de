// The protocols, and the URLs that name a broker. Pure functions. No returned text contains a secret.
#pragma once

#include "core/sources/broker_settings.h"

#include <span>
#include <string_view>

namespace matchbench {

struct Dialect;

struct ProtocolInfo {
    BrokerProtocol protocol;
    std::string_view id; // The URL scheme and the module's name.
    std::string_view title;
    std::string_view tlsScheme;
    std::uint16_t defaultPort;
    std::uint16_t defaultTlsPort;
    std::string_view matchAllFilter; // Empty for Kafka, whose URL names a topic.
    std::string_view dialectId;      // Empty if no dialect belongs to the protocol.
};

std::span<const ProtocolInfo> getProtocols();
const ProtocolInfo& getProtocolInfo(BrokerProtocol protocol);
// The dialect for a new rule. Null for Redis, whose channel patterns are no dialect.
const Dialect* getDefaultDialect(BrokerProtocol protocol);
// Every key, or the topic of a Kafka URL.
std::vector<std::string> getDefaultSubscriptions(const BrokerSettings& settings);

// Whether `text` starts with SCHEME:// for any scheme, so that it is not a path. It may be invalid, and it
// may contain a password: print only the result of formatBrokerUrl() or redactBrokerUrl().
bool isBrokerUrl(std::string_view text);
// Parses SCHEME://[USER[:PASSWORD]@]HOST[:PORT][/TOPIC] with percent-encoding. A NATS userinfo without a
// colon is a token, and so is a Redis one, which is its password. The error never quotes `text`.
std::expected<BrokerSettings, std::string> parseBrokerUrl(std::string_view text);
// Has the scheme, the username, the host, the port and the topic. parseBrokerUrl() restores those.
std::string formatBrokerUrl(const BrokerSettings& settings);
// For text that may not parse: removes everything between "://" and the last "@".
std::string redactBrokerUrl(std::string_view text);
// Unless `settings` has a password or a token, takes them from MATCHBENCH_PASSWORD and MATCHBENCH_TOKEN.
// With MATCHBENCH_PASSWORD set, a NATS or Redis userinfo without a colon becomes the username.
void applyEnvironmentSecrets(BrokerSettings& settings);

} // namespace matchbench
