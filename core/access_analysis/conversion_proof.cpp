#include "core/access_analysis/conversion_proof.h"

#include "core/access/mosquitto_policy.h"
#include "core/access_analysis/diff_queues.h"
#include "core/access_analysis/diff_search.h"
#include "core/dialects/key_rule_parsing.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {
namespace {

constexpr std::array convertedActions{AccessAction::Publish, AccessAction::Receive};

// Returns whether an Unknown effect that is not an external condition was replaced.
bool resolveUnknownEffects(AccessFormula& formula, AccessEffect conditionalEffect,
                           AccessEffect unknownEffect) {
    bool hasUnknown = false;
    const auto resolveEffect = [&](AccessEffect& effect) {
        if (effect == AccessEffect::Unknown) {
            effect = formula.hasExternalCondition ? conditionalEffect : unknownEffect;
            hasUnknown = hasUnknown || !formula.hasExternalCondition;
        }
    };
    resolveEffect(formula.defaultEffect);
    for (FormulaRule& rule : formula.rules) {
        resolveEffect(rule.effect);
    }
    for (AccessFormula& child : formula.children) {
        hasUnknown |= resolveUnknownEffects(child, conditionalEffect, unknownEffect);
    }
    return hasUnknown;
}

// Omits each symbolic allow rule, and widens each symbolic deny rule to its necessary pattern.
void removeSymbolicRules(AccessFormula& formula, std::vector<std::string>& notes) {
    for (const FormulaRule& rule : formula.rules) {
        if (rule.symbolicFilter.contains(symbolicClientId)) {
            notes.push_back(
                std::format("{} depends on the client id, so it is {}.", describeSourceLine(*rule.line),
                            rule.effect == AccessEffect::Allow ? "omitted" : "applied for every client id"));
        }
    }
    std::erase_if(formula.rules, [](const FormulaRule& rule) {
        return !rule.symbolicFilter.empty() && rule.effect == AccessEffect::Allow;
    });
    for (FormulaRule& rule : formula.rules) {
        rule.symbolicFilter.clear();
    }
    for (AccessFormula& child : formula.children) {
        removeSymbolicRules(child, notes);
    }
}

std::optional<std::string> translateKey(std::string_view key, const Dialect& from,
                                        const AccessPolicy& policy) {
    const Dialect& to = *policy.getKeyDialect();
    std::vector<std::string> segments;
    for (const std::string_view segment : splitString(key, from.keySyntax->separator)) {
        if (!isConcreteSegment(to, segments.emplace_back(segment))) {
            return std::nullopt;
        }
    }
    return joinSegments(segments, *to.keySyntax);
}

} // namespace

ConversionProver::ConversionProver(const AccessPolicy& source, const PolicyConversionOptions& options,
                                   std::vector<BrokerVersion> sourceVersions, std::stop_token stopToken)
    : m_source(source), m_options(options), m_sourceVersions(std::move(sourceVersions)),
      m_stopToken(std::move(stopToken)) {}

// An accepted subscribeLiteral admits every key that it matches, even if a subscription to that key is
// refused.
void ConversionProver::addLiteralSubscriptions(AccessFormula& formula, AccessRequest request) const {
    for (AccessFormula& child : formula.children) {
        addLiteralSubscriptions(child, request);
    }
    if (formula.operand != FormulaOperand::Subscription) {
        return;
    }
    request.action = AccessAction::Subscribe;
    std::vector<FormulaRule> rules;
    for (const FormulaRule& rule : formula.rules) {
        if (rule.effect == AccessEffect::Deny && !rule.symbolicFilter.empty()) {
            break; // A later literal is not accepted for every client id.
        }
        if (rule.effect != AccessEffect::Allow || !requiresWildcardSubscription(rule)) {
            continue;
        }
        std::vector<std::string> levels;
        std::ranges::transform(rule.pattern->segments, std::back_inserter(levels), &Segment::text);
        request.key = joinStrings(levels, "/");
        if (m_source.decideAccess(request).effect == AccessEffect::Allow) {
            rules.push_back({std::make_shared<const KeyPattern>(
                                 *compile(*m_source.getKeyDialect(), request.key).getKeyPattern()),
                             AccessEffect::Allow, rule.line});
        }
    }
    formula.rules.insert(formula.rules.begin(), rules.begin(), rules.end());
}

AccessFormula ConversionProver::makeLowerBound(const ClientClass& clientClass, AccessAction action,
                                               std::vector<std::string>& notes) const {
    AccessFormula bound{.kind = AccessFormula::Kind::AllOf};
    AccessRequest request{clientClass.client, action};
    for (const BrokerVersion& version : m_sourceVersions) {
        request.version = version;
        AccessFormula formula = m_source.makeFormula(
            request, {.version = version,
                      .isUsernameSymbolic = clientClass.kind == ClientClass::Kind::Unlisted,
                      .isClientIdSymbolic = clientClass.hasUnlistedClientId});
        // A named user must be given credentials in the target too. An anonymous client might be refused.
        if (resolveUnknownEffects(formula, request.client.username ? AccessEffect::Allow : AccessEffect::Deny,
                                  AccessEffect::Deny)) {
            request.key = "x";
            notes.push_back(std::format("Nothing is granted to {}, because its access is unknown. {}",
                                        clientClass.description, m_source.decideAccess(request).reason));
        }
        if (m_source.getBrokerKind() == BrokerKind::Mosquitto) {
            addLiteralSubscriptions(formula, request);
        }
        bindSubscriptionToKey(formula);
        removeSymbolicRules(formula, notes);
        bound.children.push_back(std::move(formula));
    }
    return bound;
}

AccessFormula ConversionProver::makeTargetFormula(const AccessPolicy& target, const AccessRequest& request,
                                                  AccessFormula::Kind kind) const {
    AccessFormula formula{.kind = kind};
    const auto versions = target.getDistinctVersions(m_options.targetVersion);
    for (const BrokerVersion& version : *versions) {
        formula.children.push_back(target.makeFormula(request, {version}));
    }
    resolveUnknownEffects(formula, AccessEffect::Allow,
                          kind == AccessFormula::Kind::AnyOf ? AccessEffect::Allow : AccessEffect::Deny);
    return formula;
}

std::string ConversionProver::describeExcessGrant(const AccessPolicy& target, const ClientClass& clientClass,
                                                  AccessRequest request) const {
    request.version = m_options.targetVersion;
    const AccessDecision decision = target.decideAccess(request);
    std::string reason =
        std::format("The result would grant more than the original: {} could {} {}", clientClass.description,
                    getActionName(request), quoteExcerpt(request.key));
    if (request.subscription.value_or(request.key) != request.key) {
        reason += " through the subscription " + quoteExcerpt(*request.subscription);
    }
    const KeySyntax& sourceSyntax = *m_source.getKeyDialect()->keySyntax;
    const std::vector<std::string_view> segments =
        splitString(request.key, target.getKeyDialect()->keySyntax->separator);
    reason += '.';
    std::string_view remedy = "Narrow that line to patterns that match only allowed keys.";
    if (std::ranges::any_of(segments, [&](const std::string_view& segment) {
            return sourceSyntax.isReserved(segment, &segment == segments.data());
        })) {
        reason += std::format(
            " {} reserves a {}{} that starts with {}, and the target cannot deny that prefix.",
            m_source.getKeyDialect()->title, sourceSyntax.reservesFirstSegmentOnly ? "first " : "",
            sourceSyntax.segmentNoun, sourceSyntax.reservedPrefix);
        remedy = "Replace the wildcard of that line with the literal names that it should match.";
    } else if (decision.effect == AccessEffect::Unknown) {
        reason += " Only some versions of the target broker allow it; specify a newer target version.";
    }
    for (const ConfigLine& line :
         std::span(decision.decidingLines).first(decision.decidingLines.empty() ? 0 : 1)) {
        reason += std::format(" The converted rule is: {}", escapeNonPrintable(line.description));
    }
    for (const DecisionPattern& grant : m_source.getDecisionPatterns({clientClass.client, request.action})) {
        if (grant.effect == AccessEffect::Allow && grant.line.number != 0 &&
            KeyPattern{target.getKeyDialect()->keySyntax, grant.pattern.segments}.matches(request.key)) {
            return std::format("{}\n{} is the grant in the original. {}", reason,
                               describeSourceLine(grant.line), remedy);
        }
    }
    return reason + "\nNo allow line of the original matches that key. Give the client an allow list of "
                    "literal keys or prefixes.";
}

std::optional<std::string>
ConversionProver::findExcessGrant(const AccessPolicy& target,
                                  const std::optional<std::string>& anonymousAlias) const {
    if (const auto versions = target.getDistinctVersions(m_options.targetVersion); !versions) {
        return versions.error();
    }
    const auto classes = enumerateClientClasses(std::array{&m_source, &target});
    if (!classes) {
        return "The configs distinguish too many classes of clients for a proof.";
    }
    DivergenceFinder finder(target, m_options.maxWorkUnits, m_stopToken);
    for (const ClientClass& clientClass : *classes) {
        // The alias has the permissions of the anonymous class, which is compared.
        if (isWildcardIdClass(clientClass) ||
            (anonymousAlias && clientClass.client.username == anonymousAlias)) {
            continue;
        }
        for (const AccessAction action : convertedActions) {
            AccessRequest request{clientClass.client, action};
            std::vector<std::string> ignoredNotes;
            const std::array pairs{
                FormulaPair{makeLowerBound(clientClass, action, ignoredNotes),
                            makeTargetFormula(target, request, AccessFormula::Kind::AnyOf)}};
            const DivergenceList result = finder.findDivergences(
                pairs,
                action == AccessAction::Publish ? SearchDomain::ConcreteKeys : SearchDomain::Deliveries,
                SearchGoal::RightAllowsMore);
            if (!result.divergences.empty()) {
                request.key = result.divergences.front().key;
                if (action == AccessAction::Receive) {
                    request.subscription = result.divergences.front().subscription;
                }
                return describeExcessGrant(target, clientClass, std::move(request));
            }
            if (!result.isComplete) {
                return std::format("The proof for {} was cancelled or exceeded its share of {} work units.",
                                   clientClass.description, m_options.maxWorkUnits);
            }
        }
    }
    return std::nullopt;
}

void ConversionProver::appendLosses(const AccessPolicy& target, std::span<const ClientClass> classes,
                                    PolicyConversion& conversion) const {
    DivergenceFinder finder(m_source, m_options.maxWorkUnits, m_stopToken);
    bool isComplete = true;
    for (const ClientClass& clientClass : classes) {
        const auto queueNames =
            enumerateQueueNames(m_source.getClientTraits(clientClass.client).queuePatterns)
                .value_or(std::vector<std::string>(1));
        for (const AccessAction action : convertedActions) {
            AccessRequest request{
                .client = clientClass.client, .action = action, .version = m_options.sourceVersion};
            AccessFormula targetFormula = makeTargetFormula(target, request, AccessFormula::Kind::AllOf);
            bindSubscriptionToKey(targetFormula);
            std::set<const ConfigLine*> reportedLines;
            for (const std::string& queue :
                 std::span(queueNames).first(action == AccessAction::Publish ? 1 : queueNames.size())) {
                std::vector<FormulaPair> pairs;
                for (const BrokerVersion& version : m_sourceVersions) {
                    pairs.push_back({targetFormula, m_source.makeFormula(request, {version, queue})});
                    resolveUnknownEffects(pairs.back().right, AccessEffect::Allow, AccessEffect::Deny);
                }
                const DivergenceList result = finder.findDivergences(
                    pairs,
                    action == AccessAction::Publish ? SearchDomain::ConcreteKeys : SearchDomain::Deliveries,
                    SearchGoal::RightAllowsMore);
                isComplete = isComplete && result.isComplete;
                std::set<const ConfigLine*> linesOfQueue;
                for (const Divergence& divergence : result.divergences) {
                    if (reportedLines.contains(divergence.rightLine) ||
                        (!divergence.isDefinite && linesOfQueue.contains(divergence.rightLine))) {
                        continue;
                    }
                    linesOfQueue.insert(divergence.rightLine);
                    request.key = divergence.key;
                    if (action == AccessAction::Receive) {
                        request.subscription = divergence.subscription + (queue.empty() ? "" : ' ' + queue);
                    }
                    conversion.losses.push_back(
                        {clientClass.description, request, m_source.decideAccess(request),
                         translateKey(request.key, *m_source.getKeyDialect(), target)});
                }
                reportedLines.merge(linesOfQueue);
            }
        }
    }
    if (!isComplete) {
        conversion.notes.emplace_back(
            "The list of lost access is incomplete, because the search exceeded its budget.");
    }
}

bool isWildcardIdClass(const ClientClass& clientClass) {
    return clientClass.client.clientId == wildcardClientId;
}

std::string describeSourceLine(const ConfigLine& line) {
    return std::format("Line {} ({})", line.number, escapeNonPrintable(line.description));
}

} // namespace matchbench
