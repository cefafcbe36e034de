// Zenoh's access control, from the viewpoint of the node that has the config.
#include "core/access/access_formula.h"
#include "core/access/zenoh_config.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>
#include <ranges>

namespace matchbench {
namespace {

// Compares chunk by chunk as Zenoh does, which is stricter than set inclusion: only ** includes a **.
bool includesKeyExpression(const KeyPattern& outer, const KeyPattern& inner) {
    const KeySyntax& keySyntax = *outer.keySyntax;
    if (const Segment& first = outer.segments.front();
        first.kind == Segment::Kind::Literal && first.text != inner.segments.front().text) {
        return false;
    }
    // row[j] is 1 if the chunks of `outer` so far include the first j chunks of `inner`.
    std::vector<char> row(inner.segments.size() + 1, 0);
    row[0] = 1;
    for (const Segment& chunk : outer.segments) {
        std::vector<char> nextRow(row.size(), 0);
        nextRow[0] = chunk.isMultiSegmentWildcard() ? row[0] : char{0};
        for (std::size_t j = 0; j < inner.segments.size(); ++j) {
            const Segment& innerChunk = inner.segments[j];
            const bool matchesChunk = chunk.matchesSegment(innerChunk.text, j == 0, keySyntax);
            const bool isIncluded = chunk.isMultiSegmentWildcard()
                                        ? row[j + 1] != 0 || (nextRow[j] != 0 && matchesChunk)
                                        : row[j] != 0 && matchesChunk && !innerChunk.isMultiSegmentWildcard();
            nextRow[j + 1] = static_cast<char>(isIncluded);
        }
        row = std::move(nextRow);
    }
    return row.back() != 0;
}

class ZenohPolicy final : public AccessPolicy {
public:
    explicit ZenohPolicy(const ConfigFile& file) : m_config(parseZenohAccessConfig(file)) {
        for (const ZenohSubject& subject : m_config.subjects) {
            const bool hasUsernames = !subject.attributeValues[0].empty();
            const std::set<std::string>& names = subject.attributeValues[hasUsernames ? 0 : 1];
            for (const std::string& name : names) {
                (hasUsernames ? m_subjectsByUsername : m_subjectsByCommonName)[name].push_back(&subject);
            }
            if (names.empty()) {
                m_unnamedSubjects.push_back(&subject);
            }
        }
    }

    std::vector<std::string> getUsernames() const override {
        std::set<std::string> usernames;
        for (const ZenohSubject& subject : m_config.subjects) {
            usernames.insert(subject.attributeValues[0].begin(), subject.attributeValues[0].end());
        }
        return {usernames.begin(), usernames.end()};
    }

    std::vector<PermissionEntry> getPermissionEntries() const override {
        std::vector<PermissionScope> scopes(m_config.rules.size());
        for (const ZenohSubject& subject : m_config.subjects) {
            const std::set<std::string>& usernames = subject.attributeValues[0];
            for (const std::size_t ruleIndex : collectRuleIndexes({&subject})) {
                PermissionScope& scope = scopes[ruleIndex];
                scope.usernames.insert(scope.usernames.end(), usernames.begin(), usernames.end());
                scope.includesAnonymous = scope.includesEveryUser =
                    scope.includesEveryUser || usernames.empty();
            }
        }
        const std::vector<AccessOperation> allOperations = getOperations();
        std::vector<PermissionEntry> entries;
        for (std::size_t i = 0; i < m_config.rules.size(); ++i) {
            const ZenohAccessRule& rule = m_config.rules[i];
            std::vector<AccessOperation> operations = allOperations;
            std::erase_if(operations, [&](const AccessOperation& operation) {
                const auto [kind, flow] = getCheckedMessage(makeAccessRequest(operation, {}));
                return !rule.messageKinds.contains(kind) || !rule.flows.contains(flow);
            });
            std::ranges::sort(scopes[i].usernames);
            removeDuplicates(scopes[i].usernames);
            const auto scope = std::make_shared<const PermissionScope>(std::move(scopes[i]));
            for (const auto& [pattern, line] : rule.keyExpressions) {
                std::string filter;
                for (const Segment& chunk : pattern.segments) {
                    filter += (filter.empty() ? "" : "/") + chunk.text;
                }
                entries.push_back({line, rule.effect, operations, scope, std::move(filter), pattern});
            }
        }
        return entries;
    }

    std::vector<std::string> getListedValues(ClientAttribute attribute,
                                             const AccessClient& client) const override {
        const auto iterator = std::ranges::find(zenohAttributes, attribute, &ZenohAttribute::member);
        if (iterator == zenohAttributes.end() || !m_config.isEnabled) {
            return {};
        }
        std::vector<std::string> values;
        Subjects subjects;
        if (attribute == &AccessClient::certCommonName) {
            std::ranges::copy(std::views::keys(m_subjectsByCommonName), std::back_inserter(values));
            appendIndexedSubjects(m_subjectsByUsername, client.username, subjects);
        } else {
            subjects = findSubjects(client, true);
        }
        for (const ZenohSubject* subject : subjects) {
            const auto& listedValues =
                subject->attributeValues[static_cast<std::size_t>(iterator - zenohAttributes.begin())];
            values.insert(values.end(), listedValues.begin(), listedValues.end());
        }
        return values;
    }

    AccessFormula makeFormula(const AccessRequest& request,
                              const FormulaContext& /*context*/) const override {
        AccessFormula formula{.kind = AccessFormula::Kind::AllOf};
        if (!request.client.username && !m_config.passwordDictionaryLines.empty()) {
            formula.children.push_back(makeConditionalFormula());
        }
        if (!m_config.isEnabled) {
            return formula;
        }
        const Combinations combinations = groupSubjects(findSubjects(request.client, true));
        if (request.action == AccessAction::Receive) {
            formula.children.push_back(makeMessageFormula(combinations, "declare_subscriber", "ingress",
                                                          FormulaOperand::Subscription));
        }
        const auto [kind, flow] = getCheckedMessage(request);
        formula.children.push_back(makeMessageFormula(
            combinations, kind, flow,
            request.action == AccessAction::Subscribe ? FormulaOperand::Subscription : FormulaOperand::Key));
        return formula;
    }

protected:
    BrokerModel getBrokerModel() const override {
        static constexpr auto versions = std::to_array<BrokerVersion>({{1, 7, 0}});
        return {"Zenoh", versions, {1, 9, std::nullopt}, BrokerKind::Zenoh};
    }

    AccessDecision decideForVersion(const AccessRequest& request, BrokerVersion /*version*/) const override {
        const auto key = parseCanonicalKeyExpression(request.key);
        const auto subscription = parseCanonicalKeyExpression(request.subscription.value_or(request.key));
        if (!key || !subscription) {
            return {AccessEffect::Unknown,
                    std::format("The {} is not a valid key expression in canonical form.",
                                key ? "subscription" : "key")};
        }
        const AccessClient& client = request.client;
        if ((client.linkProtocol && !isZenohLinkProtocol(*client.linkProtocol)) ||
            (client.zenohId && !isZenohId(*client.zenohId))) {
            return {AccessEffect::Unknown,
                    "The link protocol must be one of Zenoh's, such as tcp, and the Zenoh id must be "
                    "lowercase hexadecimal without leading zeros."};
        }
        if (request.action == AccessAction::Receive && !patternsIntersect(*key, *subscription)) {
            return {AccessEffect::Deny, "The subscription does not match the key."};
        }
        AccessDecision decision = decideForEachClient(request, *key, *subscription);
        if (decision.effect == AccessEffect::Allow && !client.username &&
            !m_config.passwordDictionaryLines.empty()) {
            return {AccessEffect::Unknown,
                    "Access control allows this, but a password dictionary is configured, which may refuse "
                    "a client without a username.",
                    m_config.passwordDictionaryLines};
        }
        return decision;
    }

private:
    using Subjects = std::vector<const ZenohSubject*>;
    using SubjectIndex = std::map<std::string, Subjects>;
    using Combinations = std::map<unsigned, Subjects>;

    struct ClientCandidate {
        AccessClient client;
        std::vector<std::string> conditions;
    };

    // With `ignoresUnspecified`, whether some values of the unspecified attributes would match.
    static bool matchesSubject(const ZenohSubject& subject, const AccessClient& client,
                               bool ignoresUnspecified) {
        for (std::size_t i = 0; i < zenohAttributes.size(); ++i) {
            const std::optional<std::string>& value = client.*zenohAttributes[i].member;
            const std::set<std::string>& values = subject.attributeValues[i];
            if (!values.empty() && !(value ? values.contains(*value)
                                           : ignoresUnspecified && zenohAttributes[i].isAlwaysPresent)) {
                return false;
            }
        }
        return true;
    }

    // The message kind and flow that are checked for the key of `request`.
    static std::pair<std::string, std::string> getCheckedMessage(const AccessRequest& request) {
        switch (request.action) {
        case AccessAction::Publish: return {"put", "ingress"};
        case AccessAction::Subscribe: return {"declare_subscriber", "ingress"};
        case AccessAction::Receive: return {"put", "egress"};
        case AccessAction::ZenohMessage: break;
        }
        return {request.messageKind, request.flow};
    }

    static void appendIndexedSubjects(const SubjectIndex& index, const std::optional<std::string>& name,
                                      Subjects& subjects) {
        if (const auto entry = name ? index.find(*name) : index.end(); entry != index.end()) {
            subjects.insert(subjects.end(), entry->second.begin(), entry->second.end());
        }
    }

    // In config order.
    Subjects findSubjects(const AccessClient& client, bool ignoresUnspecified) const {
        Subjects subjects = m_unnamedSubjects;
        appendIndexedSubjects(m_subjectsByUsername, client.username, subjects);
        appendIndexedSubjects(m_subjectsByCommonName, client.certCommonName, subjects);
        std::erase_if(subjects, [&](const ZenohSubject* subject) {
            return !matchesSubject(*subject, client, ignoresUnspecified);
        });
        std::ranges::sort(subjects);
        return subjects;
    }

    // Matching subjects that list the same attributes yield the same combination, so their rules merge.
    static Combinations groupSubjects(const Subjects& subjects) {
        Combinations combinations;
        for (const ZenohSubject* subject : subjects) {
            unsigned attributeMask = 0;
            for (const std::set<std::string>& values : subject->attributeValues) {
                attributeMask = (attributeMask << 1U) | (values.empty() ? 0U : 1U);
            }
            combinations[attributeMask].push_back(subject);
        }
        return combinations;
    }

    std::set<std::size_t> collectRuleIndexes(const Subjects& subjects) const {
        std::set<std::size_t> policyIndexes;
        for (const ZenohSubject* subject : subjects) {
            policyIndexes.insert(subject->policyIndexes.begin(), subject->policyIndexes.end());
        }
        std::set<std::size_t> ruleIndexes;
        for (const std::size_t policyIndex : policyIndexes) {
            ruleIndexes.insert(m_config.ruleIndexesByPolicy[policyIndex].begin(),
                               m_config.ruleIndexesByPolicy[policyIndex].end());
        }
        return ruleIndexes;
    }

    AccessFormula makeMessageFormula(const Combinations& combinations, const std::string& kind,
                                     const std::string& flow, FormulaOperand operand) const {
        if (combinations.empty()) {
            return makeConstantFormula(m_config.defaultEffect);
        }
        AccessFormula formula{.kind = AccessFormula::Kind::AnyOf};
        for (const auto& [attributeMask, subjects] : combinations) {
            AccessFormula child{.operand = operand, .defaultEffect = m_config.defaultEffect};
            for (const std::size_t ruleIndex : collectRuleIndexes(subjects)) {
                const ZenohAccessRule& rule = m_config.rules[ruleIndex];
                if (rule.messageKinds.contains(kind) && rule.flows.contains(flow)) {
                    for (const auto& [pattern, line] : rule.keyExpressions) {
                        child.rules.push_back(
                            {borrowPattern(pattern), rule.effect, &line, PatternRelation::Includes});
                    }
                }
            }
            std::ranges::stable_partition(
                child.rules, [](const FormulaRule& rule) { return rule.effect == AccessEffect::Deny; });
            formula.children.push_back(std::move(child));
        }
        return formula;
    }

    // Tries each listed value, and one unlisted value, of every attribute that the request leaves
    // unspecified.
    AccessDecision decideForEachClient(const AccessRequest& request, const KeyPattern& key,
                                       const KeyPattern& subscription) const {
        constexpr std::size_t maxCandidateCount = 256;
        std::vector<ClientCandidate> candidates{{request.client, {}}};
        for (std::size_t i = 0; i < zenohAttributes.size() && m_config.isEnabled; ++i) {
            const ZenohAttribute& attribute = zenohAttributes[i];
            if (!attribute.isAlwaysPresent || request.client.*attribute.member) {
                continue;
            }
            std::set<std::string> values;
            for (const ZenohSubject* subject : findSubjects(request.client, true)) {
                values.insert(subject->attributeValues[i].begin(), subject->attributeValues[i].end());
            }
            if (candidates.size() * (values.size() + 1) > maxCandidateCount) {
                return {AccessEffect::Unknown,
                        std::format("The subjects depend on the {}, and none is given.", attribute.noun)};
            }
            for (std::size_t index = 0, count = values.empty() ? 0 : candidates.size(); index < count;
                 ++index) {
                for (const std::string& value : values) {
                    ClientCandidate candidate = candidates[index];
                    candidate.client.*attribute.member = value;
                    candidate.conditions.push_back(std::format("{} {}", attribute.noun, quoteExcerpt(value)));
                    candidates.push_back(std::move(candidate));
                }
                candidates[index].conditions.push_back(std::format("an unlisted {}", attribute.noun));
            }
        }
        std::vector<ConditionalDecision> possibilities;
        possibilities.reserve(candidates.size());
        for (const ClientCandidate& candidate : candidates) {
            possibilities.push_back({"With " + joinStrings(candidate.conditions, " and "),
                                     decideAction(request, candidate.client, key, subscription)});
        }
        return mergeDecisions(possibilities,
                              "The decision depends on a subject attribute that is not given.");
    }

    AccessDecision decideAction(const AccessRequest& request, const AccessClient& client,
                                const KeyPattern& key, const KeyPattern& subscription) const {
        if (!m_config.isEnabled) {
            return {AccessEffect::Allow, "access_control is absent or not enabled.", m_config.enabledLines};
        }
        switch (request.action) {
        case AccessAction::Publish: return decideMessage(client, "put", "ingress", key);
        case AccessAction::Subscribe: return decideMessage(client, "declare_subscriber", "ingress", key);
        case AccessAction::ZenohMessage: return decideMessage(client, request.messageKind, request.flow, key);
        case AccessAction::Receive: break;
        }
        AccessDecision subscribeDecision =
            decideMessage(client, "declare_subscriber", "ingress", subscription);
        if (subscribeDecision.effect == AccessEffect::Deny) {
            subscribeDecision.reason.insert(0, "The subscription is dropped. ");
            return subscribeDecision;
        }
        return decideMessage(client, "put", "egress", key);
    }

    AccessDecision decideMessage(const AccessClient& client, const std::string& kind, const std::string& flow,
                                 const KeyPattern& key) const {
        const Combinations combinations = groupSubjects(findSubjects(client, false));
        if (combinations.empty()) {
            return {m_config.defaultEffect, "No subject matches the client, so default_permission decides.",
                    m_config.defaultLines};
        }
        std::optional<AccessDecision> result;
        std::vector<ConfigLine> denyLines;
        const std::vector<const ZenohSubject*>* decidingSubjects = nullptr;
        for (const auto& [attributeMask, subjects] : combinations) {
            AccessDecision decision = decideCombination(subjects, kind, flow, key);
            const bool isDeniedByRule =
                decision.effect == AccessEffect::Deny && decision.decidingLines != m_config.defaultLines;
            if (isDeniedByRule) {
                denyLines.insert(denyLines.end(), decision.decidingLines.begin(),
                                 decision.decidingLines.end());
            }
            if (!result || (result->effect == AccessEffect::Deny &&
                            (isDeniedByRule || decision.effect == AccessEffect::Allow))) {
                result = std::move(decision);
                decidingSubjects = &subjects;
            }
        }
        if (result->effect == AccessEffect::Allow && !denyLines.empty()) {
            result->reason += " A deny rule of another matching subject has no effect, because one allowing "
                              "subject is sufficient.";
            result->decidingLines.push_back(decidingSubjects->front()->line);
            result->overriddenLines = std::move(denyLines);
        }
        return std::move(*result);
    }

    AccessDecision decideCombination(const std::vector<const ZenohSubject*>& subjects,
                                     const std::string& kind, const std::string& flow,
                                     const KeyPattern& key) const {
        std::vector<ConfigLine> allowLines;
        std::vector<ConfigLine> denyLines;
        for (const std::size_t ruleIndex : collectRuleIndexes(subjects)) {
            const ZenohAccessRule& rule = m_config.rules[ruleIndex];
            if (!rule.messageKinds.contains(kind) || !rule.flows.contains(flow)) {
                continue;
            }
            for (const auto& [pattern, line] : rule.keyExpressions) {
                if (includesKeyExpression(pattern, key)) {
                    (rule.effect == AccessEffect::Allow ? allowLines : denyLines).push_back(line);
                }
            }
        }
        if (!denyLines.empty()) {
            return {AccessEffect::Deny,
                    std::format("A deny rule for {} {} includes the key expression.", flow, kind), denyLines,
                    allowLines};
        }
        if (!allowLines.empty()) {
            return {AccessEffect::Allow,
                    std::format("An allow rule for {} {} includes the key expression.", flow, kind),
                    allowLines};
        }
        return {m_config.defaultEffect,
                std::format("No {} {} rule of {} includes the key expression, so default_permission decides.",
                            flow, kind, subjects.front()->line.description),
                m_config.defaultLines};
    }

    ZenohAccessConfig m_config;
    SubjectIndex m_subjectsByUsername;
    SubjectIndex m_subjectsByCommonName; // Only subjects without usernames.
    Subjects m_unnamedSubjects;
};

} // namespace

std::unique_ptr<AccessPolicy> parseZenohPolicy(const ConfigFile& file) {
    return std::make_unique<ZenohPolicy>(file);
}

} // namespace matchbench
