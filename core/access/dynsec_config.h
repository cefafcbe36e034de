// The JSON file of mosquitto's dynamic security plugin. Immutable and thread-safe.
#pragma once

#include "core/access/config_file.h"

#include <map>
#include <set>

namespace matchbench {

struct DynsecAcl {
    std::string type; // Lowercase.
    std::string filter;
    AccessEffect effect = AccessEffect::Deny;
    int priority = 0;
    ConfigLine line;
    KeyPattern pattern; // For a subscribeLiteral, every level is a literal.
    // For a subscribePattern in version 2.0, in which wildcards also match a first level that starts with $.
    KeyPattern unreservedPattern;
    std::optional<AccessAction> action; // Absent for the unsubscribe types and unknown types.
};

struct DynsecRole {
    std::vector<DynsecAcl> acls; // In evaluation order.
    std::optional<ConfigLine> wildcardProhibition;
};

// Negated priority and name, so that ascending order is evaluation order.
using DynsecReferences = std::set<std::pair<int, std::string>>;

struct DynsecClient {
    ConfigLine line;
    bool isDisabled = false;
    bool hasPassword = false;
    std::optional<std::string> clientId;
    DynsecReferences roles;
    DynsecReferences groups;
};

struct DynsecConfig {
    std::map<std::string, DynsecRole> roles;
    std::map<std::string, DynsecReferences> rolesByGroup;
    std::map<std::string, DynsecClient> clients;
    DynsecClient anonymousClient;
    std::map<AccessAction, AccessDecision> defaults;
};

// Throws ConfigError.
DynsecConfig parseDynsecConfig(const ConfigFile& file);
// Returns a pattern in which + and # are literal levels.
KeyPattern makeLiteralTopicPattern(std::string_view filter);

} // namespace matchbench
