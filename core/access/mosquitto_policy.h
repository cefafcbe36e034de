// The checks that mosquitto applies around an ACL file or dynamic security, and the topic functions that both
// use. Immutable and thread-safe.
#pragma once

#include "core/access/access_formula.h"
#include "core/access/config_file.h"
#include "core/match/key_pattern.h"

#include <memory>
#include <set>

namespace matchbench {

// Represents the client ids that contain + or #.
inline constexpr std::string_view wildcardClientId = "client+";

class MosquittoAuthorizer {
public:
    virtual ~MosquittoAuthorizer() = default;
    // For Receive, checks only the message's topic, not the subscription.
    virtual AccessDecision authorizeTopic(const AccessClient& client, AccessAction action,
                                          const std::string& topic, bool isVersion21) const = 0;
    virtual std::vector<std::string> getUsernames() const = 0;
    // The formula of authorizeTopic().
    virtual AccessFormula makeFormula(const AccessClient& client, AccessAction action,
                                      const FormulaContext& context) const = 0;
    virtual std::vector<std::string> getListedClientIds(const AccessClient& client) const = 0;
    virtual std::vector<PermissionEntry> getPermissionEntries() const = 0;
};

// The connection settings of a mosquitto.conf.
struct MosquittoAuthentication {
    AccessEffect anonymousEffect = AccessEffect::Allow;
    ConfigLine anonymousLine;
    bool authenticatesUsernames = false; // By a password file or dynamic security.
    std::optional<std::set<std::string>> passwordFileUsernames;
    ConfigLine passwordFileLine;
    std::optional<ConfigLine> identityLine; // Present if the username comes from the client's certificate.
    std::optional<ConfigWarning> warning;
    std::vector<std::string> referencedPaths;
    std::string assumption; // Appended to each reason.
};

struct MosquittoListener {
    ConfigLine line; // Its number is 0 for the default listener.
    std::unique_ptr<MosquittoAuthorizer> authorizer;
    MosquittoAuthentication authentication;
};

inline constexpr std::string_view passwordFileErrorMessage =
    "This is a mosquitto password file, which has no rules; its lines are not shown. It belongs in "
    "password_file, not in acl_file.";

// Whether a line near the start of `text` is a username and a hash as mosquitto_passwd writes them.
bool isMosquittoPasswordFile(std::string_view text);

// These three throw ConfigError.
std::unique_ptr<MosquittoAuthorizer> parseMosquittoAcl(const ConfigFile& file);
std::unique_ptr<MosquittoAuthorizer> parseDynamicSecurity(const ConfigFile& file);
std::unique_ptr<AccessPolicy> parseMosquittoConf(const ConfigFile& file);
// A null `authorizer` allows every topic. Without `authentication`, every connection is assumed to be
// accepted.
std::unique_ptr<AccessPolicy> makeMosquittoPolicy(std::unique_ptr<MosquittoAuthorizer> authorizer,
                                                  std::optional<MosquittoAuthentication> authentication = {});
// A decision is Unknown if `listeners`, which must not be empty, disagree.
std::unique_ptr<AccessPolicy> makeMosquittoPolicy(std::vector<MosquittoListener> listeners);

bool isMosquittoOption(std::string_view name);
bool isValidAclFilter(std::string_view filter);
// Unlike the MQTT dialect, does not remove a $share prefix.
KeyPattern parseAclFilter(std::string_view filter);

struct ExpandedFilter {
    std::string text;
    // If true, `text` is cut before the level of an unspecified %c and ends with #.
    bool needsClientId = false;

    // If `needsClientId`, whether some client id might make the filter match.
    bool mayMatchTopic(std::string_view topic) const;
};

// Substitutes %u and %c; version 2.1 does so only for whole levels. Returns nullopt if nothing can match.
std::optional<ExpandedFilter> expandPlaceholders(std::string_view filter, const AccessClient& client,
                                                 bool isVersion21);
bool hasWildcardInIdentity(const AccessClient& client);
bool hasPlaceholder(std::string_view filter);
// MQTT's key syntax, except that wildcards also match a first level that starts with $.
const KeySyntax& getUnreservedMqttSyntax();
// Matches the topics whose text starts with `prefix`, which has no slash.
KeyPattern makeTopicPrefixPattern(std::string_view prefix);
// Returns `rule` with the pattern that `filter` has after substitution, or nullopt if nothing can match.
std::optional<FormulaRule> substitutePlaceholders(FormulaRule rule, std::string_view filter,
                                                  AccessClient client, const FormulaContext& context);

} // namespace matchbench
