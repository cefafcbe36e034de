// Avoids comparing all pairs of rules: a rule that covers another must match that rule's witness, so
// evaluating the RuleSet on each witness yields the few candidates.
#include "core/analysis/lint.h"

#include "core/dialects/dialect.h"
#include "core/match/rule_set.h"
#include "core/messages/stream.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <map>

namespace matchbench {
namespace {

using RuleIds = std::vector<std::uint32_t>;

// For each of the first indexedPositionCount segment positions, lists the key rules by their literal at that
// position, and the rules that may match any segment there.
class SegmentPositionIndex {
public:
    explicit SegmentPositionIndex(std::span<const RulePtr> rules) {
        for (std::uint32_t id = 0; id < rules.size(); ++id) {
            const std::vector<Segment>& segments = rules[id]->getKeyPattern()->segments;
            bool hasVariablePosition = false;
            for (std::size_t position = 0;
                 position < indexedPositionCount && (hasVariablePosition || position < segments.size());
                 ++position) {
                hasVariablePosition = hasVariablePosition || segments[position].isMultiSegmentWildcard();
                (hasVariablePosition || segments[position].kind != Segment::Kind::Literal
                     ? m_wildcardRules[position]
                     : m_rulesByLiteral[{position, segments[position].text}])
                    .push_back(id);
            }
        }
    }

    // The union of the two returned lists contains every rule that may intersect `pattern`.
    std::array<std::span<const std::uint32_t>, 2> findCandidates(const KeyPattern& pattern,
                                                                 const RuleIds& allRuleIds) const {
        std::array<std::span<const std::uint32_t>, 2> smallestLists{allRuleIds, {}};
        for (std::size_t position = 0; position < std::min(indexedPositionCount, pattern.segments.size()) &&
                                       !pattern.segments[position].isMultiSegmentWildcard();
             ++position) {
            const auto literalEntry = m_rulesByLiteral.find({position, pattern.segments[position].text});
            if (pattern.segments[position].kind == Segment::Kind::Literal &&
                literalEntry->second.size() + m_wildcardRules[position].size() <
                    smallestLists[0].size() + smallestLists[1].size()) {
                smallestLists = {literalEntry->second, m_wildcardRules[position]};
            }
        }
        return smallestLists;
    }

private:
    static constexpr std::size_t indexedPositionCount = 8;
    std::map<std::pair<std::size_t, std::string_view>, RuleIds> m_rulesByLiteral;
    std::array<RuleIds, indexedPositionCount> m_wildcardRules;
};

// Compares rules that have the same role and dialect.
class GroupLinter {
public:
    GroupLinter(const LintRequest& request, std::vector<std::size_t> ruleIndices,
                const std::stop_token& stopToken)
        : m_request(request), m_ruleIndices(std::move(ruleIndices)), m_stopToken(stopToken),
          m_witnesses(m_ruleIndices.size()) {
        for (const std::size_t index : m_ruleIndices) {
            m_allRuleIds.push_back(static_cast<std::uint32_t>(m_rules.size()));
            m_rules.push_back(request.rules[index]);
        }
        if (m_rules.front()->getKeyPattern() != nullptr) {
            m_positionIndex.emplace(m_rules);
        }
    }

    void collectFindings(std::vector<std::vector<Finding>>& findings) {
        parallelFor(m_rules.size(), m_stopToken, [&](std::size_t id, std::size_t) {
            m_witnesses[id] = findMessage(*m_rules[id], nullptr, false);
        });
        std::string jsonLines;
        for (const SearchResult<Message>& witness : m_witnesses) {
            const Message* message = std::get_if<Message>(&witness);
            jsonLines += (message != nullptr && message->key
                              ? *message
                              : Message::withJson(std::nullopt, message != nullptr ? message->payload : ""))
                             .toJsonLine() +
                         '\n';
        }
        const Store store = loadCapture(jsonLines, {"json"}).store;
        const RuleSet ruleSet(m_rules);
        std::vector<std::optional<RuleSet::Cursor>> cursors(getWorkerCount());
        parallelFor(store.size(), m_stopToken, [&](std::size_t id, std::size_t workerIndex) {
            if (!cursors[workerIndex]) {
                cursors[workerIndex].emplace(ruleSet);
            }
            const Store::RowLocation location = store.locateRow(id);
            const RuleIds matchingRuleIds = cursors[workerIndex]->findMatchingRules(
                store.getParts()[location.partIndex].block, location.row);
            if (auto finding = std::holds_alternative<Message>(m_witnesses[id])
                                   ? findMostSevereFinding(static_cast<std::uint32_t>(id), matchingRuleIds)
                                   : makeUnprovedFinding(id, m_witnesses[id])) {
                findings[m_ruleIndices[id]].push_back(std::move(*finding));
            }
        });
    }

private:
    std::optional<Finding> makeUnprovedFinding(std::size_t id, const SearchResult<Message>& result) const {
        const auto* inconclusive = std::get_if<Inconclusive>(&result);
        return inconclusive != nullptr
                   ? std::optional(Finding{m_ruleIndices[id], "unproved",
                                           std::format("Could not be compared with the other rules: {}.",
                                                       inconclusive->reason)})
                   : std::nullopt;
    }

    Finding makeFinding(std::size_t id, std::string code,
                        std::format_string<std::string, std::string> messageFormat, std::size_t otherId,
                        const Message& witness) const {
        return {
            m_ruleIndices[id], std::move(code),
            std::format(messageFormat, m_request.getRuleName(m_ruleIndices[otherId]), formatWitness(witness)),
            m_ruleIndices[otherId], witness};
    }

    std::optional<Finding> findMostSevereFinding(std::uint32_t id, const RuleIds& matchingRuleIds) const {
        const Message& witness = std::get<Message>(m_witnesses[id]);
        std::optional<Finding> mostSevereFinding;
        bool includesAnyOther = false;
        for (const std::uint32_t otherId : matchingRuleIds) {
            const bool mayBeEqual =
                otherId != id && std::holds_alternative<Message>(m_witnesses[otherId]) &&
                evaluate(*m_rules[id]->matcher, std::get<Message>(m_witnesses[otherId])) == Verdict::Match;
            const bool canSkip =
                mostSevereFinding && mostSevereFinding->code == "covered" && !(mayBeEqual && otherId < id);
            if (otherId == id || canSkip || m_stopToken.stop_requested()) {
                continue;
            }
            const auto differenceResult = findMessage(*m_rules[id], m_rules[otherId].get(), false);
            const bool includesOther =
                mayBeEqual && isUnsatisfiable(findMessage(*m_rules[otherId], m_rules[id].get(), false));
            includesAnyOther = includesAnyOther || includesOther;
            if (isUnsatisfiable(differenceResult) && includesOther && otherId < id) {
                return makeFinding(id, "duplicate", "It matches exactly the same messages as {0}.", otherId,
                                   witness);
            }
            if (isUnsatisfiable(differenceResult) && !includesOther) {
                mostSevereFinding =
                    makeFinding(id, "covered",
                                "It is redundant: {0} matches all that it does, so a message such as {1} "
                                "may be delivered twice.",
                                otherId, witness);
            } else if (!mostSevereFinding && !includesOther) {
                mostSevereFinding = std::holds_alternative<Inconclusive>(differenceResult)
                                        ? makeUnprovedFinding(id, differenceResult)
                                        : makeOverlapFinding(id, otherId, witness);
            }
        }
        return mostSevereFinding ? mostSevereFinding : findOverlap(id);
    }

    Finding makeOverlapFinding(std::size_t id, std::size_t otherId, const Message& witness) const {
        return makeFinding(id, "overlap", "It overlaps {0}: a message such as {1} may be delivered twice.",
                           otherId, witness);
    }

    // Skips the rules that rule `id` covers, because each of them gets its own finding.
    std::optional<Finding> findOverlap(std::uint32_t id) const {
        constexpr std::size_t fallbackCandidateCount = 8;
        const KeyPattern* pattern = m_rules[id]->getKeyPattern();
        const bool checksAllRules =
            pattern != nullptr || m_rules.size() <= maxContentRulesForFullOverlapCheck;
        const auto candidateLists =
            pattern != nullptr
                ? m_positionIndex->findCandidates(*pattern, m_allRuleIds)
                : std::array<std::span<const std::uint32_t>, 2>{
                      std::span(m_allRuleIds).first(checksAllRules ? m_rules.size() : fallbackCandidateCount),
                      {}};
        for (const std::span<const std::uint32_t> candidateIds : candidateLists) {
            for (const std::uint32_t otherId : candidateIds) {
                if (otherId == id || m_stopToken.stop_requested() ||
                    (pattern != nullptr &&
                     !patternsIntersect(*pattern, *m_rules[otherId]->getKeyPattern()))) {
                    continue;
                }
                const auto intersectionResult = findMessage(*m_rules[id], m_rules[otherId].get(), true);
                if (!isUnsatisfiable(intersectionResult) &&
                    !isUnsatisfiable(findMessage(*m_rules[otherId], m_rules[id].get(), false))) {
                    return std::holds_alternative<Message>(intersectionResult)
                               ? makeOverlapFinding(id, otherId, std::get<Message>(intersectionResult))
                               : makeUnprovedFinding(id, intersectionResult);
                }
            }
        }
        return std::nullopt;
    }

    const LintRequest& m_request;
    std::vector<std::size_t> m_ruleIndices;
    const std::stop_token& m_stopToken;
    std::vector<RulePtr> m_rules;
    RuleIds m_allRuleIds;
    std::vector<SearchResult<Message>> m_witnesses;
    std::optional<SegmentPositionIndex> m_positionIndex;
};

std::vector<Finding> collectSingleRuleFindings(const Rule& rule, std::size_t index) {
    if (const Diagnostic* error = findFirstError(rule.diagnostics)) {
        return {{index, "invalid", error->message}};
    }
    Diagnostics warnings = lintSingleRule(rule);
    std::ranges::copy_if(rule.diagnostics, std::back_inserter(warnings),
                         [](const Diagnostic& diagnostic) { return diagnostic.code == "never-matches"; });
    std::vector<Finding> findings;
    for (const Diagnostic& warning : warnings) {
        const bool isDeadBranch = warning.code == "dead-branch";
        findings.push_back(
            {index, warning.code,
             isDeadBranch
                 ? std::format("{} {}", warning.message,
                               escapeAndTruncate(minifyJson(warning.span.getSubstring(rule.text)), 120))
                 : warning.message});
    }
    return findings;
}

} // namespace

std::optional<std::vector<Finding>> lintRules(const LintRequest& request, const std::stop_token& stopToken) {
    std::vector<std::vector<Finding>> findingsByRule(request.rules.size());
    parallelFor(findingsByRule.size(), stopToken, [&](std::size_t index, std::size_t) {
        findingsByRule[index] = collectSingleRuleFindings(*request.rules[index], index);
    });
    std::map<std::pair<std::string, std::string_view>, std::vector<std::size_t>> groups;
    for (std::size_t index = 0; index < request.rules.size(); ++index) {
        if (request.rules[index]->matcher) {
            groups[{request.getRuleRole(index), request.rules[index]->dialect->id}].push_back(index);
        }
    }
    for (auto& [key, ruleIndices] : groups) {
        if (ruleIndices.size() > 1) {
            GroupLinter(request, std::move(ruleIndices), stopToken).collectFindings(findingsByRule);
        }
    }
    std::vector<Finding> findings;
    for (std::vector<Finding>& ruleFindings : findingsByRule) {
        std::ranges::move(ruleFindings, std::back_inserter(findings));
    }
    return stopToken.stop_requested() ? std::nullopt : std::optional(std::move(findings));
}

} // namespace matchbench
