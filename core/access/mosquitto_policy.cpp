#include "core/access/mosquitto_policy.h"

#include "core/dialects/key_rule_parsing.h"
#include "core/dialects/mqtt/mqtt.h"
#include "core/text/strings.h"

#include <format>

namespace matchbench {
namespace {

AccessFormula makeReservedTopicFormula(AccessAction action) {
    static const KeyPattern sharePattern = makeTopicPrefixPattern("$share");
    static const KeyPattern statePattern = parseAclFilter("$SYS/broker/connection/+/state");
    static const KeyPattern systemPattern = makeTopicPrefixPattern("$SYS");
    static const ConfigLine shareLine{.description =
                                          "built-in: no messages on topics that start with $share"};
    static const ConfigLine stateLine{.description =
                                          "built-in: $SYS/broker/connection/+/state is not reserved"};
    static const ConfigLine systemLine{.description =
                                           "built-in: no publishing to topics that start with $SYS"};
    AccessFormula formula = makeConstantFormula(AccessEffect::Allow);
    if (action != AccessAction::Subscribe) {
        formula.rules.push_back({borrowPattern(sharePattern), AccessEffect::Deny, &shareLine});
    }
    if (action == AccessAction::Publish) {
        formula.rules.push_back({borrowPattern(statePattern), AccessEffect::Allow, &stateLine});
        formula.rules.push_back({borrowPattern(systemPattern), AccessEffect::Deny, &systemLine});
    }
    return formula;
}

// Returns a pattern that matches every topic that `symbolicFilter` matches for some identifiers.
KeyPattern widenSymbolicFilter(std::string_view symbolicFilter, bool isVersion21) {
    KeyPattern pattern{mqtt::getDialect().keySyntax};
    for (Segment& level : parseAclFilter(symbolicFilter).segments) {
        const std::size_t offset = level.text.find('+');
        if (level.kind != Segment::Kind::Literal || offset == notFound) {
            pattern.segments.push_back(std::move(level));
            continue;
        }
        if (pattern.segments.empty() && !isVersion21) {
            pattern.keySyntax = &getUnreservedMqttSyntax();
        }
        const std::string prefix = level.text.substr(0, offset);
        pattern.segments.push_back(prefix.empty()
                                       ? Segment{Segment::Kind::One, "+"}
                                       : Segment{Segment::Kind::Glob, prefix + '+', {}, {prefix, ""}});
        if (!isVersion21) { // An identifier may contain slashes.
            pattern.segments.push_back({Segment::Kind::ZeroOrMore, "#"});
            // Levels between two multi-level wildcards would make a search exponential in the filter count.
            if (symbolicFilter.ends_with('#')) {
                break;
            }
        }
    }
    return pattern;
}

class MosquittoModel : public AccessPolicy {
protected:
    int getProcedureId(BrokerVersion version) const override { return version.minorNumber; }

    BrokerModel getBrokerModel() const override {
        static constexpr auto versions = std::to_array<BrokerVersion>({{2, 0, 0}, {2, 1, 0}});
        return {"mosquitto", versions, {2, 1, std::nullopt}, BrokerKind::Mosquitto};
    }
};

class MultiListenerPolicy;

class MosquittoPolicy final : public MosquittoModel {
    friend class MultiListenerPolicy;

public:
    MosquittoPolicy(std::unique_ptr<MosquittoAuthorizer> authorizer,
                    std::optional<MosquittoAuthentication> authentication)
        : m_authorizer(std::move(authorizer)), m_authentication(std::move(authentication)) {}

    std::vector<std::string> getUsernames() const override {
        std::vector<std::string> usernames =
            m_authorizer ? m_authorizer->getUsernames() : std::vector<std::string>();
        if (m_authentication && m_authentication->passwordFileUsernames) {
            const auto& listedUsernames = *m_authentication->passwordFileUsernames;
            usernames.insert(usernames.end(), listedUsernames.begin(), listedUsernames.end());
        }
        removeDuplicates(usernames);
        return usernames;
    }

    std::vector<std::string> getReferencedPaths() const override {
        return m_authentication ? m_authentication->referencedPaths : std::vector<std::string>();
    }

    std::vector<ConfigWarning> getWarnings() const override {
        return m_authentication && m_authentication->warning ? std::vector{*m_authentication->warning}
                                                             : std::vector<ConfigWarning>();
    }

    std::vector<PermissionEntry> getPermissionEntries() const override {
        return m_authorizer ? m_authorizer->getPermissionEntries() : std::vector<PermissionEntry>();
    }

    std::vector<std::string> getListedValues(ClientAttribute attribute,
                                             const AccessClient& client) const override {
        return m_authorizer && attribute == &AccessClient::clientId ? m_authorizer->getListedClientIds(client)
                                                                    : std::vector<std::string>();
    }

    AccessFormula makeFormula(const AccessRequest& request, const FormulaContext& context) const override {
        if (const auto connectionDecision = checkConnection(request.client)) {
            return makeConstantFormula(connectionDecision->effect);
        }
        AccessFormula formula =
            combineFormulas(AccessFormula::Kind::AllOf, makeReservedTopicFormula(request.action));
        if (m_authorizer) {
            if (request.action == AccessAction::Receive) {
                formula.children.push_back(
                    m_authorizer->makeFormula(request.client, AccessAction::Subscribe, context));
            }
            formula.children.push_back(m_authorizer->makeFormula(request.client, request.action, context));
        }
        return formula;
    }

protected:
    AccessDecision decideForVersion(const AccessRequest& request, BrokerVersion version) const override {
        AccessDecision decision = decideRequest(request, version.minorNumber >= 1);
        if (m_authentication) {
            decision.reason += m_authentication->assumption;
        } else if (!request.client.username && decision.effect == AccessEffect::Allow) {
            decision.reason += " This assumes allow_anonymous true.";
        }
        return decision;
    }

private:
    std::optional<AccessDecision> checkConnection(const AccessClient& client) const {
        if (!m_authentication) {
            return std::nullopt;
        }
        const MosquittoAuthentication& settings = *m_authentication;
        if (settings.identityLine) {
            if (client.username) {
                return std::nullopt;
            }
            return AccessDecision{
                AccessEffect::Deny,
                "The connection is refused: a client must have a certificate or PSK identity.",
                {*settings.identityLine}};
        }
        if (client.username && settings.authenticatesUsernames) {
            if (settings.passwordFileUsernames &&
                !settings.passwordFileUsernames->contains(*client.username)) {
                return AccessDecision{AccessEffect::Deny,
                                      "The connection is refused: the user is not in the password file.",
                                      {settings.passwordFileLine}};
            }
            return std::nullopt;
        }
        if (settings.anonymousEffect == AccessEffect::Allow) {
            return std::nullopt;
        }
        AccessDecision decision{
            settings.anonymousEffect,
            settings.anonymousEffect == AccessEffect::Deny
                ? "The connection is refused: allow_anonymous is not true, and no password file or plugin "
                  "authenticates this client."
                : "Without a listener, whether allow_anonymous false applies depends on the patch release "
                  "and the command line."};
        if (settings.anonymousLine.number != 0) {
            decision.decidingLines.push_back(settings.anonymousLine);
        }
        return decision;
    }

    AccessDecision authorizeTopic(const AccessClient& client, AccessAction action, const std::string& topic,
                                  bool isVersion21) const {
        if (action != AccessAction::Subscribe && topic.starts_with("$share")) {
            return {AccessEffect::Deny, "mosquitto denies messages on topics that start with $share."};
        }
        if (action == AccessAction::Publish && topic.starts_with("$SYS") &&
            !parseAclFilter("$SYS/broker/connection/+/state").matches(topic)) {
            return {AccessEffect::Deny, "mosquitto denies publishing to topics that start with $SYS."};
        }
        if (!m_authorizer) {
            return {AccessEffect::Allow, "The config has no acl_file or plugin, so topics are unrestricted."};
        }
        return m_authorizer->authorizeTopic(client, action, topic, isVersion21);
    }

    AccessDecision decideRequest(const AccessRequest& request, bool isVersion21) const {
        const Dialect& dialect = mqtt::getDialect();
        if (!compile(dialect, request.key).isValid() ||
            (request.action != AccessAction::Subscribe &&
             !dialect.keySyntax->validateKey(request.key).empty())) {
            return {AccessEffect::Unknown, request.action == AccessAction::Subscribe
                                               ? "The key is not a valid MQTT topic filter."
                                               : "The key is not a valid MQTT topic name."};
        }
        if (auto connectionDecision = checkConnection(request.client)) {
            return std::move(*connectionDecision);
        }
        AccessDecision decision = authorizeTopic(request.client, request.action, request.key, isVersion21);
        if (request.action != AccessAction::Receive || decision.effect == AccessEffect::Deny) {
            return decision;
        }
        const Rule subscription = compile(dialect, request.subscription.value_or(request.key));
        if (!subscription.isValid()) {
            return {AccessEffect::Unknown, "The subscription is not a valid MQTT topic filter."};
        }
        if (!subscription.getKeyPattern()->matches(request.key)) {
            return {AccessEffect::Deny, "The subscription does not match the topic."};
        }
        AccessDecision subscribeDecision =
            authorizeTopic(request.client, AccessAction::Subscribe, subscription.text, isVersion21);
        if (subscribeDecision.effect == AccessEffect::Allow) {
            return decision;
        }
        subscribeDecision.reason.insert(0, "Receiving requires the subscription. ");
        return subscribeDecision;
    }

    std::unique_ptr<MosquittoAuthorizer> m_authorizer;
    std::optional<MosquittoAuthentication> m_authentication;
};

class MultiListenerPolicy final : public MosquittoModel {
public:
    explicit MultiListenerPolicy(std::vector<MosquittoListener> listeners) {
        for (MosquittoListener& listener : listeners) {
            m_conditions.push_back(listener.line.number == 0
                                       ? "On the default listener"
                                       : std::format("On the listener at line {}", listener.line.number));
            m_policies.push_back(std::make_unique<MosquittoPolicy>(std::move(listener.authorizer),
                                                                   std::move(listener.authentication)));
        }
    }

    std::vector<std::string> getUsernames() const override {
        return collectStrings([](const AccessPolicy& policy) { return policy.getUsernames(); });
    }

    std::vector<std::string> getReferencedPaths() const override {
        return collectStrings([](const AccessPolicy& policy) { return policy.getReferencedPaths(); });
    }

    std::vector<std::string> getListedValues(ClientAttribute attribute,
                                             const AccessClient& client) const override {
        return collectStrings(
            [&](const AccessPolicy& policy) { return policy.getListedValues(attribute, client); });
    }

    std::vector<ConfigWarning> getWarnings() const override {
        std::vector<ConfigWarning> warnings;
        for (const auto& policy : m_policies) {
            std::ranges::move(policy->getWarnings(), std::back_inserter(warnings));
        }
        return warnings;
    }

    std::vector<PermissionEntry> getPermissionEntries() const override {
        std::vector<PermissionEntry> allEntries;
        std::set<std::string> visitedPaths;
        for (const auto& policy : m_policies) {
            std::vector<PermissionEntry> entries = policy->getPermissionEntries();
            if (!entries.empty() && visitedPaths.insert(entries.front().line.path).second) {
                std::ranges::move(entries, std::back_inserter(allEntries));
            }
        }
        return allEntries;
    }

    AccessFormula makeFormula(const AccessRequest& request, const FormulaContext& context) const override {
        AccessFormula everyListener{.kind = AccessFormula::Kind::AllOf};
        for (const auto& policy : m_policies) {
            everyListener.children.push_back(policy->makeFormula(request, context));
        }
        AccessFormula someListener = everyListener;
        someListener.kind = AccessFormula::Kind::AnyOf;
        return combineFormulas(AccessFormula::Kind::AnyOf, std::move(everyListener),
                               combineFormulas(AccessFormula::Kind::AllOf, std::move(someListener),
                                               makeConstantFormula(AccessEffect::Unknown)));
    }

protected:
    AccessDecision decideForVersion(const AccessRequest& request, BrokerVersion version) const override {
        std::vector<ConditionalDecision> possibilities;
        possibilities.reserve(m_policies.size());
        for (std::size_t i = 0; i < m_policies.size(); ++i) {
            possibilities.push_back({m_conditions[i], m_policies[i]->decideForVersion(request, version)});
        }
        AccessDecision decision = mergeDecisions(possibilities, "The decision depends on the listener.");
        if (decision.effect != AccessEffect::Unknown) {
            decision.reason.insert(
                0, std::format("Every listener gives this result. {}: ", m_conditions.front()));
        }
        return decision;
    }

private:
    template <class Getter>
    std::vector<std::string> collectStrings(const Getter& getStrings) const {
        std::vector<std::string> strings;
        for (const auto& policy : m_policies) {
            std::ranges::move(getStrings(*policy), std::back_inserter(strings));
        }
        removeDuplicates(strings);
        return strings;
    }

    std::vector<std::unique_ptr<MosquittoPolicy>> m_policies;
    std::vector<std::string> m_conditions; // Parallel to `m_policies`.
};

} // namespace

std::unique_ptr<AccessPolicy> makeMosquittoPolicy(std::vector<MosquittoListener> listeners) {
    if (listeners.size() == 1) {
        return makeMosquittoPolicy(std::move(listeners[0].authorizer),
                                   std::move(listeners[0].authentication));
    }
    return std::make_unique<MultiListenerPolicy>(std::move(listeners));
}

bool isMosquittoPasswordFile(std::string_view text) {
    return std::ranges::any_of(
        splitString(text.substr(0, limits::mebibyte / 16), '\n'), [](std::string_view line) {
            const std::string_view hash = line.substr(std::min(line.find(':'), line.size()));
            return !line.starts_with('#') && std::ranges::count(hash, '$') >= 3 &&
                   (hash.starts_with(":$6$") || hash.starts_with(":$7$") || hash.starts_with(":$argon2id$"));
        });
}

std::unique_ptr<AccessPolicy> makeMosquittoPolicy(std::unique_ptr<MosquittoAuthorizer> authorizer,
                                                  std::optional<MosquittoAuthentication> authentication) {
    return std::make_unique<MosquittoPolicy>(std::move(authorizer), std::move(authentication));
}

bool isValidAclFilter(std::string_view filter) {
    constexpr std::size_t maxLevelCount = 201;
    const std::vector<std::string_view> levels = splitString(filter, '/');
    return !filter.empty() && filter.size() <= limits::maxKeyRuleBytes && levels.size() <= maxLevelCount &&
           std::ranges::all_of(levels, [&](const std::string_view& level) {
               return level == "+" || (level == "#" && &level == &levels.back()) ||
                      level.find_first_of("+#") == notFound;
           });
}

KeyPattern parseAclFilter(std::string_view filter) {
    const KeySyntax* keySyntax = mqtt::getDialect().keySyntax;
    return {keySyntax, splitSegments(filter, 0, *keySyntax)};
}

bool ExpandedFilter::mayMatchTopic(std::string_view topic) const {
    // A client id in the first level may start with $.
    return (needsClientId && text == "#") || parseAclFilter(text).matches(topic);
}

std::optional<ExpandedFilter> expandPlaceholders(std::string_view filter, const AccessClient& client,
                                                 bool isVersion21) {
    std::string text;
    for (std::size_t i = 0; i < filter.size(); ++i) {
        const std::string_view placeholder = filter.substr(i, 2);
        const bool isWholeLevel =
            (i == 0 || filter[i - 1] == '/') && (i + 2 >= filter.size() || filter[i + 2] == '/');
        if ((placeholder != "%u" && placeholder != "%c") || (isVersion21 && !isWholeLevel)) {
            text += filter[i];
            continue;
        }
        const std::optional<std::string>& value = placeholder == "%u" ? client.username : client.clientId;
        if (!value && placeholder == "%c") {
            return ExpandedFilter{text.substr(0, text.rfind('/') + 1) + '#', true};
        }
        if (!value || (isVersion21 &&
                       (value->empty() || contains(*value, '/') || (i == 0 && value->starts_with('$'))))) {
            return std::nullopt;
        }
        text += *value;
        if (text.size() > 2 * limits::maxKeyRuleBytes) { // Longer than any topic that it could match.
            return std::nullopt;
        }
        ++i;
    }
    return text.empty() ? std::nullopt : std::optional(ExpandedFilter{text});
}

std::optional<FormulaRule> substitutePlaceholders(FormulaRule rule, std::string_view filter,
                                                  AccessClient client, const FormulaContext& context) {
    const bool isVersion21 = context.version.minorNumber >= 1;
    if (context.isUsernameSymbolic) {
        client.username = symbolicUsername;
    }
    if (context.isClientIdSymbolic) {
        client.clientId = symbolicClientId;
    }
    const auto expandedFilter = expandPlaceholders(filter, client, isVersion21);
    if (!expandedFilter) {
        return std::nullopt;
    }
    const std::string& text = expandedFilter->text;
    const bool isSymbolic = contains(text, symbolicUsername) || contains(text, symbolicClientId);
    KeyPattern pattern = isSymbolic ? widenSymbolicFilter(text, isVersion21) : parseAclFilter(text);
    if (isSymbolic) {
        rule.symbolicFilter = text;
    }
    if (expandedFilter->needsClientId) {
        rule.effect = AccessEffect::Unknown;
        pattern.keySyntax = text == "#" ? &getUnreservedMqttSyntax() : pattern.keySyntax;
    }
    rule.pattern = std::make_shared<const KeyPattern>(std::move(pattern));
    return rule;
}

bool hasPlaceholder(std::string_view filter) {
    return contains(filter, "%u") || contains(filter, "%c");
}

const KeySyntax& getUnreservedMqttSyntax() {
    static const KeySyntax unreservedSyntax = [] {
        KeySyntax keySyntax = *mqtt::getDialect().keySyntax;
        keySyntax.reservedPrefix = '\0';
        return keySyntax;
    }();
    return unreservedSyntax;
}

KeyPattern makeTopicPrefixPattern(std::string_view prefix) {
    const std::string text(prefix);
    return {&getUnreservedMqttSyntax(),
            {{Segment::Kind::Glob, text + '+', {}, {text, ""}}, {Segment::Kind::ZeroOrMore, "#"}}};
}

bool hasWildcardInIdentity(const AccessClient& client) {
    return (client.username.value_or("") + client.clientId.value_or("")).find_first_of("+#") != notFound;
}

} // namespace matchbench
