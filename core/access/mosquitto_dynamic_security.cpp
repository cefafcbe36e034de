// The decisions of mosquitto's dynamic security plugin.
#include "core/access/dynsec_config.h"
#include "core/access/mosquitto_policy.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>

namespace matchbench {
namespace {

// Whether the subscribePattern `aclFilter` includes the whole of `subscription`.
bool includesSubscription(std::string_view aclFilter, std::string_view subscription, bool isVersion21) {
    if (isVersion21 && aclFilter.starts_with('$') != subscription.starts_with('$')) {
        return false;
    }
    std::vector<std::string_view> aclLevels = splitString(aclFilter, '/');
    // Version 2.0 treats the subscription # as one empty level followed by #, so +/# includes it.
    std::vector<std::string_view> levels =
        splitString(!isVersion21 && subscription == "#" ? "/#" : subscription, '/');
    const bool isAclOpen = aclLevels.back() == "#";
    const bool isSubscriptionOpen = levels.back() == "#";
    aclLevels.resize(aclLevels.size() - (isAclOpen ? 1 : 0));
    levels.resize(levels.size() - (isSubscriptionOpen ? 1 : 0));
    if (aclLevels.size() > levels.size() ||
        (!isAclOpen && (isSubscriptionOpen || aclLevels.size() < levels.size()))) {
        return false;
    }
    return std::equal(aclLevels.begin(), aclLevels.end(), levels.begin(),
                      [](std::string_view aclLevel, std::string_view level) {
                          return aclLevel == "+" || aclLevel == level;
                      });
}

// Appends the rules that correspond to DynsecAuthorizer::evaluateAcl().
void appendDynsecRules(const DynsecAcl& acl, const AccessClient& client, const FormulaContext& context,
                       std::vector<FormulaRule>& rules) {
    static const KeyPattern fullWildcard = makeLiteralTopicPattern("#");
    static const KeyPattern everyTopic{&getUnreservedMqttSyntax(), parseAclFilter("#").segments};
    const bool isSubscribePattern = acl.type == "subscribepattern";
    const FormulaRule rule{borrowPattern(acl.pattern), acl.effect, &acl.line,
                           isSubscribePattern ? PatternRelation::Includes : PatternRelation::Matches};
    if (context.version.minorNumber == 0 && isSubscribePattern) {
        rules.push_back({borrowPattern(acl.unreservedPattern), acl.effect, &acl.line, rule.relation});
        if (acl.filter == "+/#" || acl.filter == "/#") { // See includesSubscription().
            rules.push_back({borrowPattern(fullWildcard), acl.effect, &acl.line});
        }
    } else if (context.version.minorNumber == 0 || acl.type == "subscribeliteral" ||
               !hasPlaceholder(acl.filter)) {
        rules.push_back(rule);
    } else if (const auto filter = expandPlaceholders(acl.filter, client, true);
               hasWildcardInIdentity(client) && filter && filter->text != acl.filter) {
        // The effect is not modelled, but it is the same function of the request for equal ACLs.
        const std::string identity =
            std::format("+{}{}", getEffectName(acl.effect), replaceAll(acl.filter, "/", "++"));
        for (const AccessEffect effect : {AccessEffect::Deny, AccessEffect::Allow}) {
            rules.push_back({borrowPattern(everyTopic), effect, &acl.line, rule.relation,
                             std::format("+{}{}", getEffectName(effect), identity)});
        }
    } else if (auto expandedRule = substitutePlaceholders(rule, acl.filter, client, context)) {
        // With an unspecified client id, includesSubscription() applies the rule for $ to the shortened
        // filter.
        if (expandedRule->effect == AccessEffect::Unknown && isSubscribePattern) {
            rules.push_back({std::make_shared<const KeyPattern>(parseAclFilter(filter->text)),
                             AccessEffect::Unknown, &acl.line});
        }
        rules.push_back(std::move(*expandedRule));
    }
}

class DynsecAuthorizer final : public MosquittoAuthorizer {
public:
    explicit DynsecAuthorizer(const ConfigFile& file) : m_config(parseDynsecConfig(file)) {}

    std::vector<std::string> getUsernames() const override {
        std::vector<std::string> usernames;
        usernames.reserve(m_config.clients.size());
        for (const auto& [username, client] : m_config.clients) {
            usernames.push_back(username);
        }
        return usernames;
    }

    AccessDecision authorizeTopic(const AccessClient& client, AccessAction action, const std::string& topic,
                                  bool isVersion21) const override {
        if (!client.username) {
            return applyRoles(m_config.anonymousClient, client, action, topic, isVersion21);
        }
        const auto iterator = m_config.clients.find(*client.username);
        if (iterator == m_config.clients.end()) {
            return {AccessEffect::Deny, "The connection is refused: the user is not in \"clients\"."};
        }
        const DynsecClient& entry = iterator->second;
        if (entry.isDisabled) {
            return {AccessEffect::Deny, "The connection is refused: the client is disabled.", {entry.line}};
        }
        if (entry.clientId && client.clientId && entry.clientId != client.clientId) {
            return {AccessEffect::Deny,
                    std::format("The connection is refused: the client id must be {}.",
                                quoteExcerpt(*entry.clientId)),
                    {entry.line}};
        }
        AccessClient boundClient = client;
        boundClient.clientId = entry.clientId ? entry.clientId : client.clientId;
        AccessDecision decision = applyRoles(entry, boundClient, action, topic, isVersion21);
        if (decision.effect == AccessEffect::Allow && entry.clientId && !client.clientId) {
            return {AccessEffect::Unknown,
                    std::format("Allowed only with the client id {}, and none is given.",
                                quoteExcerpt(*entry.clientId)),
                    {entry.line}};
        }
        if (decision.effect == AccessEffect::Allow && !entry.hasPassword) {
            return {AccessEffect::Unknown,
                    "The roles allow this, but the client has no password, so it can connect only if another "
                    "method authenticates it.",
                    {entry.line}};
        }
        return decision;
    }

    AccessFormula makeFormula(const AccessClient& client, AccessAction action,
                              const FormulaContext& context) const override {
        if (!client.username) {
            return makeRolesFormula(m_config.anonymousClient, client, action, context);
        }
        const auto iterator = m_config.clients.find(*client.username);
        if (iterator == m_config.clients.end()) {
            return makeConstantFormula(AccessEffect::Deny);
        }
        const DynsecClient& entry = iterator->second;
        if (entry.isDisabled || (entry.clientId && client.clientId && entry.clientId != client.clientId)) {
            return makeConstantFormula(AccessEffect::Deny);
        }
        AccessClient boundClient = client;
        boundClient.clientId = entry.clientId ? entry.clientId : client.clientId;
        return combineFormulas(
            AccessFormula::Kind::AllOf, makeRolesFormula(entry, boundClient, action, context),
            entry.hasPassword ? makeConstantFormula(AccessEffect::Allow) : makeConditionalFormula());
    }

    std::vector<std::string> getListedClientIds(const AccessClient& client) const override {
        const auto iterator =
            client.username ? m_config.clients.find(*client.username) : m_config.clients.end();
        if (client.username && iterator == m_config.clients.end()) {
            return {};
        }
        const DynsecClient& entry = client.username ? iterator->second : m_config.anonymousClient;
        if (entry.clientId) {
            return {*entry.clientId};
        }
        for (const DynsecRole* role : collectRoles(entry)) {
            if (std::ranges::any_of(role->acls, hasPlaceholder, &DynsecAcl::filter)) {
                return {std::string(wildcardClientId)};
            }
        }
        return {};
    }

    std::vector<PermissionEntry> getPermissionEntries() const override {
        std::map<const DynsecRole*, PermissionScope> scopes;
        for (const auto& [username, client] : m_config.clients) {
            for (const DynsecRole* role : collectRoles(client)) {
                scopes[role].usernames.push_back(username);
            }
        }
        for (const DynsecRole* role : collectRoles(m_config.anonymousClient)) {
            scopes[role].includesAnonymous = true;
        }
        std::vector<PermissionEntry> entries;
        for (const auto& [name, role] : m_config.roles) {
            const auto scope = std::make_shared<const PermissionScope>(std::move(scopes[&role]));
            for (const DynsecAcl& acl : role.acls) {
                const bool isLiteral = acl.type == "subscribeliteral";
                entries.push_back({acl.line, acl.effect,
                                   acl.action ? std::vector<AccessOperation>{{*acl.action}}
                                              : std::vector<AccessOperation>(),
                                   scope, acl.filter, parseAclFilter(acl.filter),
                                   !isLiteral && hasPlaceholder(acl.filter), isLiteral});
            }
        }
        std::ranges::stable_sort(entries, {}, [](const PermissionEntry& entry) { return entry.line.number; });
        return entries;
    }

private:
    AccessFormula makeRolesFormula(const DynsecClient& entry, const AccessClient& client, AccessAction action,
                                   const FormulaContext& context) const {
        static const std::array wildcardPatterns{makeContainsPattern("+", getUnreservedMqttSyntax()),
                                                 makeContainsPattern("#", getUnreservedMqttSyntax())};
        static const KeyPattern controlPattern = makeTopicPrefixPattern("$CONTROL");
        static const ConfigLine controlLine{.description =
                                                "built-in: defaultACLAccess never allows $CONTROL"};
        const bool isSubscribe = action == AccessAction::Subscribe;
        AccessFormula formula{.operand = isSubscribe ? FormulaOperand::Subscription : FormulaOperand::Key,
                              .defaultEffect = m_config.defaults.at(action).effect};
        for (const DynsecRole* role : collectRoles(entry)) {
            if (isSubscribe && context.version.minorNumber >= 1 && role->wildcardProhibition) {
                for (const KeyPattern& pattern : wildcardPatterns) {
                    formula.rules.push_back(
                        {borrowPattern(pattern), AccessEffect::Deny, &*role->wildcardProhibition});
                }
            }
            for (const DynsecAcl& acl : role->acls) {
                if (acl.action == action) {
                    appendDynsecRules(acl, client, context, formula.rules);
                }
            }
        }
        formula.rules.push_back({borrowPattern(controlPattern), AccessEffect::Deny, &controlLine});
        return formula;
    }

    // In evaluation order, without duplicates. The plugin ignores references to undefined roles and groups.
    std::vector<const DynsecRole*> collectRoles(const DynsecClient& entry) const {
        std::vector<const DynsecRole*> roles;
        std::set<std::string_view> visitedNames;
        const auto addRoles = [&](const DynsecReferences& references) {
            for (const auto& [priority, name] : references) {
                if (m_config.roles.contains(name) && visitedNames.insert(name).second) {
                    roles.push_back(&m_config.roles.at(name));
                }
            }
        };
        addRoles(entry.roles);
        for (const auto& [priority, name] : entry.groups) {
            if (m_config.rolesByGroup.contains(name)) {
                addRoles(m_config.rolesByGroup.at(name));
            }
        }
        return roles;
    }

    // Returns nullopt if `acl` does not match, and Unknown if that depends on an identifier.
    static std::optional<AccessEffect> evaluateAcl(const DynsecAcl& acl, const AccessClient& client,
                                                   AccessAction action, const std::string& topic,
                                                   bool isVersion21) {
        const bool isSubscribe = action == AccessAction::Subscribe;
        if (isSubscribe && acl.type == "subscribeliteral") {
            return acl.filter == topic ? std::optional(acl.effect) : std::nullopt;
        }
        if (acl.action != action) {
            return std::nullopt;
        }
        // A subscription without wildcards is included if and only if it matches as a topic would.
        if (!hasPlaceholder(acl.filter) && (!isSubscribe || topic.find_first_of("+#") == notFound)) {
            const KeyPattern& pattern = isSubscribe && !isVersion21 ? acl.unreservedPattern : acl.pattern;
            return pattern.matches(topic) ? std::optional(acl.effect) : std::nullopt;
        }
        const auto filter =
            isVersion21 ? expandPlaceholders(acl.filter, client, true) : ExpandedFilter{acl.filter};
        if (!filter) {
            return std::nullopt;
        }
        if (filter->text != acl.filter && hasWildcardInIdentity(client)) {
            return AccessEffect::Unknown;
        }
        if (!(isSubscribe ? includesSubscription(filter->text, topic, isVersion21)
                          : filter->mayMatchTopic(topic))) {
            return std::nullopt;
        }
        return filter->needsClientId ? AccessEffect::Unknown : acl.effect;
    }

    AccessDecision applyRoles(const DynsecClient& entry, const AccessClient& client, AccessAction action,
                              const std::string& topic, bool isVersion21) const {
        std::optional<AccessDecision> decision;
        const auto addMatch = [&](AccessEffect effect, const ConfigLine& line, const char* reason) {
            if (!decision) {
                decision = AccessDecision{effect, reason, {line}};
            } else if (effect != decision->effect && effect != AccessEffect::Unknown &&
                       decision->effect != AccessEffect::Unknown) {
                decision->overriddenLines.push_back(line);
            }
        };
        for (const DynsecRole* role : collectRoles(entry)) {
            if (isVersion21 && role->wildcardProhibition && topic.find_first_of("+#") != notFound) {
                addMatch(AccessEffect::Deny, *role->wildcardProhibition,
                         "A role prohibits wildcard subscriptions.");
            }
            for (const DynsecAcl& acl : role->acls) {
                if (const auto effect = evaluateAcl(acl, client, action, topic, isVersion21)) {
                    addMatch(*effect, acl.line,
                             effect == AccessEffect::Unknown
                                 ? "An ACL has a placeholder, and the client id is not given or an "
                                   "identifier contains + or #."
                                 : "The first matching ACL decides: the client's roles precede its groups' "
                                   "roles, each in priority order.");
                }
            }
        }
        if (!decision && topic.starts_with("$CONTROL")) {
            return {AccessEffect::Deny, "No ACL matches, and defaultACLAccess never allows $CONTROL topics."};
        }
        return decision.value_or(m_config.defaults.at(action));
    }

    DynsecConfig m_config;
};

} // namespace

std::unique_ptr<MosquittoAuthorizer> parseDynamicSecurity(const ConfigFile& file) {
    return std::make_unique<DynsecAuthorizer>(file);
}

} // namespace matchbench
