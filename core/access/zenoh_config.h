// The access_control object of a Zenoh config. Immutable and thread-safe.
#pragma once

#include "core/access/config_file.h"
#include "core/match/key_pattern.h"

#include <memory>
#include <set>

namespace matchbench {

struct ZenohAttribute {
    std::string_view listName;
    std::string_view noun;
    std::optional<std::string> AccessClient::* member;
    bool isAlwaysPresent; // Whether an absent value in AccessClient means "unspecified" instead of "none".
};

inline constexpr auto zenohAttributes = std::to_array<ZenohAttribute>({
    {"usernames", "username", &AccessClient::username, false},
    {"cert_common_names", "certificate common name", &AccessClient::certCommonName, false},
    {"interfaces", "interface", &AccessClient::interfaceName, true},
    {"link_protocols", "link protocol", &AccessClient::linkProtocol, true},
    {"zids", "Zenoh id", &AccessClient::zenohId, true},
});

struct ZenohAccessRule {
    AccessEffect effect = AccessEffect::Deny;
    std::set<std::string> messageKinds;
    std::set<std::string> flows;
    std::vector<std::pair<KeyPattern, ConfigLine>> keyExpressions;
};

struct ZenohSubject {
    ConfigLine line;
    // Parallel to zenohAttributes. An empty set matches every client.
    std::array<std::set<std::string>, zenohAttributes.size()> attributeValues;
    std::set<std::size_t> policyIndexes;
};

struct ZenohAccessConfig {
    bool isEnabled = false;
    std::vector<ConfigLine> enabledLines;
    AccessEffect defaultEffect = AccessEffect::Deny;
    std::vector<ConfigLine> defaultLines;
    std::vector<ConfigLine> passwordDictionaryLines;
    std::vector<ZenohAccessRule> rules;
    std::vector<ZenohSubject> subjects;
    std::vector<std::vector<std::size_t>> ruleIndexesByPolicy;
};

// Both throw ConfigError.
ZenohAccessConfig parseZenohAccessConfig(const ConfigFile& file);
std::unique_ptr<AccessPolicy> parseZenohPolicy(const ConfigFile& file);

bool isZenohTopLevelMember(std::string_view name);
bool isZenohLinkProtocol(std::string_view name);
bool isZenohId(std::string_view text);
// Returns nullopt unless `text` is valid and canonical, as Zenoh requires.
std::optional<KeyPattern> parseCanonicalKeyExpression(const std::string& text);

} // namespace matchbench
