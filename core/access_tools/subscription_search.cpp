#include "core/access_tools/subscription_search.h"

#include "core/access/access_formula.h"
#include "core/dialects/key_rule_parsing.h"
#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

void collectMatchingGrants(const AccessFormula& formula, const std::string& key,
                           std::vector<DecisionPattern>& grants) {
    for (const FormulaRule& rule : formula.rules) {
        if (rule.effect == AccessEffect::Allow &&
            (rule.pattern->matches(key) || requiresWildcardSubscription(rule))) {
            grants.push_back({*rule.pattern, rule.effect});
        }
    }
    for (const AccessFormula& child : formula.children) {
        collectMatchingGrants(child, key, grants);
    }
}

} // namespace

std::string formatPatternText(const KeyPattern& pattern) {
    Segments segments;
    std::ranges::transform(pattern.segments, std::back_inserter(segments), &Segment::text);
    return joinSegments(segments, *pattern.keySyntax);
}

std::vector<std::string> generateWiderSubscriptions(const std::string& key, const KeySyntax& keySyntax,
                                                    std::span<const DecisionPattern> grants) {
    constexpr std::size_t maxReplacementCount = 64;
    const std::string multiWildcard(keySyntax.zeroOrMoreWildcard.empty() ? keySyntax.oneOrMoreWildcard
                                                                         : keySyntax.zeroOrMoreWildcard);
    std::vector<std::string> subscriptions;
    for (const std::string_view segment : splitString(key, keySyntax.separator)) {
        if (subscriptions.size() >= maxReplacementCount) {
            break;
        }
        const Span span = computeSpan(segment, key);
        subscriptions.push_back(key.substr(0, span.begin) + multiWildcard);
        subscriptions.push_back(Edit{span, std::string(keySyntax.singleWildcard)}.applyTo(key));
    }
    for (const DecisionPattern& grant : grants) {
        subscriptions.push_back(formatPatternText(grant.pattern));
    }
    return subscriptions;
}

std::optional<std::string> findReceivingSubscription(const AccessPolicy& policy, AccessRequest request) {
    const auto versions = policy.getDistinctVersions(request.version);
    if (!versions || !policy.isConcreteKey(request.key)) {
        return std::nullopt;
    }
    // getDecisionPatterns() omits the grants that only a subscription with wildcards can use.
    std::vector<DecisionPattern> grants;
    for (const BrokerVersion& version : *versions) {
        collectMatchingGrants(policy.makeFormula(request, {version}), request.key, grants);
    }
    std::vector<std::string> subjects =
        generateWiderSubscriptions(request.key, *policy.getKeyDialect()->keySyntax, grants);
    subjects.insert(subjects.begin(), request.key);
    removeDuplicates(subjects);
    std::vector<std::string> subscriptions = subjects;
    for (const std::string& queue : policy.getClientTraits(request.client).queuePatterns) {
        for (const std::string& subject : subjects) {
            subscriptions.push_back(joinStrings(std::vector{subject, queue}, " "));
        }
    }
    std::optional<std::string> undecidedSubscription;
    for (const std::string& subscription : subscriptions) {
        request.subscription = subscription;
        const AccessEffect effect = policy.decideAccess(request).effect;
        if (effect == AccessEffect::Allow) {
            return subscription;
        }
        if (effect == AccessEffect::Unknown && !undecidedSubscription) {
            undecidedSubscription = subscription;
        }
    }
    return undecidedSubscription;
}

} // namespace matchbench
