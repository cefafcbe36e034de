#include "core/explain/near_misses.h"

#include "core/explain/explanation.h"
#include "core/explain/mismatch.h"
#include "core/match/block_match.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <map>
#include <unordered_map>

namespace matchbench {
namespace {

// Messages with equal scores have the same cause, so explainVerdict() runs on only one of them.
struct Score {
    std::uint32_t distance = 0;
    std::uint32_t signature = 0;

    std::uint64_t getSortKey() const { return (std::uint64_t{distance} << 32U) | signature; }
};
using Scores = std::vector<Score>;

constexpr std::uint32_t maxDistance = 40;

Score scoreKey(const KeyPattern& pattern, Aligner& aligner, ValueView value) {
    if (value.getKind() != Kind::String) {
        return {maxDistance, 0};
    }
    const std::string_view key = value.getText();
    if (const std::string_view validationError = pattern.keySyntax->validateKey(key);
        !validationError.empty() || pattern.keySyntax->mayBeKeySet(key)) {
        return {maxDistance, 1 + static_cast<std::uint32_t>(validationError.size())};
    }
    const Alignment& alignment = aligner.align(key);
    const AlignmentStep* mismatch = alignment.findFirstMismatch();
    if (mismatch == nullptr) {
        return {maxDistance, UINT8_MAX};
    }
    const std::string_view actual = mismatch->keySpan.getSubstring(key);
    const bool isIrregularSegment = actual.empty() || actual.front() <= ' ' || actual.back() <= ' ' ||
                                    pattern.keySyntax->isReserved(actual, mismatch->keySpan.begin == 0);
    const auto position = static_cast<std::uint32_t>(
        mismatch->state == AlignmentStep::State::Extra ? 0 : mismatch->segmentIndex + 1);
    return {std::min(alignment.distance, maxDistance),
            (position << 16U) | (static_cast<std::uint32_t>(mismatch->state) << 12U) |
                (isIrregularSegment ? 0x400U : 0U) | (mismatch->keySpan.end == key.size() ? 0x200U : 0U) |
                (mismatch->keySpan.begin == 0 ? 0x100U : 0U)};
}

Scores scoreKeys(const KeyPattern& pattern, const ValueList& keys, const std::stop_token& stopToken) {
    // Small, because a started chunk cannot be cancelled and competes with the job for the next keystroke.
    constexpr std::uint32_t chunkSize = 512;
    Scores scores(keys.size());
    parallelFor((keys.size() + chunkSize - 1) / chunkSize, stopToken, [&](std::size_t index, std::size_t) {
        Aligner aligner(pattern);
        const auto first = static_cast<std::uint32_t>(index * chunkSize);
        for (std::uint32_t code = first; code < std::min(first + chunkSize, keys.size()); ++code) {
            scores[code] = scoreKey(pattern, aligner, keys[code]);
        }
    });
    return scores;
}

// Consistent with findDecidingNode(): a failed AND sums the distances and uses the signature of its first
// failing child; a failed OR uses the score of its closest child.
class ConditionScorer {
public:
    ConditionScorer(const BlockColumns& columns, std::vector<std::size_t>& matchCountByNode)
        : m_columns(columns), m_matchCountByNode(matchCountByNode) {}

    Scores scoreNode(const Condition& node) {
        const auto index = static_cast<std::uint32_t>(m_matchCountByNode.size());
        const Verdicts verdicts = evaluateRows(node, m_columns);
        m_matchCountByNode.push_back(static_cast<std::size_t>(std::ranges::count(verdicts, Verdict::Match)));
        Scores scores(verdicts.size(), {getMismatchDistance(MismatchKind::DifferentValue), index << 8U});
        if (node.kind == Condition::Kind::Predicate) {
            scorePredicate(node.predicate, index, verdicts, scores);
        }
        for (const Condition& child : node.children) {
            Scores next = scoreNode(child);
            if (node.kind == Condition::Kind::Group && &child == node.children.data()) {
                scores = std::move(next);
            } else if (node.kind == Condition::Kind::Group) {
                std::ranges::transform(scores, next, scores.begin(),
                                       node.logicalOperator.isConjunction ? sumScores : selectClosest);
            }
        }
        for (std::size_t row = 0; row < scores.size(); ++row) {
            scores[row].distance =
                verdicts[row] == Verdict::Match ? 0 : std::min(scores[row].distance, maxDistance);
        }
        return scores;
    }

private:
    static Score sumScores(Score first, Score second) {
        return {first.distance + second.distance, first.distance > 0 ? first.signature : second.signature};
    }
    static Score selectClosest(Score first, Score second) {
        return second.distance < first.distance ? second : first;
    }

    void scorePredicate(const FieldPredicate& predicate, std::uint32_t index, const Verdicts& verdicts,
                        Scores& scores) const {
        const Column& column = m_columns[predicate.field];
        const Column* otherColumn =
            predicate.getOtherField() != nullptr ? &m_columns[*predicate.getOtherField()] : nullptr;
        const auto scoreValue = [&](ValueView value, std::uint32_t operandIndex) -> Score {
            const MismatchKind mismatch = classifyMismatch(predicate, value);
            const auto kind = mismatch == MismatchKind::DifferentType || mismatch == MismatchKind::WrongKind
                                  ? static_cast<std::uint32_t>(value.getKind())
                                  : 0;
            return {predicate.isErrorGuard() ? maxDistance : getMismatchDistance(mismatch),
                    (index << 8U) | (operandIndex << 7U) | (static_cast<std::uint32_t>(mismatch) << 4U) |
                        kind};
        };
        Scores scoresByCode(column.values.size());
        for (std::size_t row = 0; row < scores.size(); ++row) {
            Score& cachedScore = scoresByCode[column.codes[row]];
            if (cachedScore.distance == 0 && verdicts[row] != Verdict::Match) {
                cachedScore = scoreValue(column.at(row), 0);
            }
            const bool isOtherFieldMismatch =
                otherColumn != nullptr && column.at(row).isNumber() && !otherColumn->at(row).isNumber();
            scores[row] = isOtherFieldMismatch ? scoreValue(otherColumn->at(row), 1) : cachedScore;
        }
    }

    const BlockColumns& m_columns;
    std::vector<std::size_t>& m_matchCountByNode;
};

struct PartResult {
    std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> rowsByScore;
    std::vector<std::size_t> matchCountByNode;
};

// Merges groups with equal causes, keeping the smaller distance. The cause of a group with several mismatches
// gets a suffix, so that it is not merged with a single-mismatch group.
std::vector<NearMissGroup>
buildNamedGroups(const Rule& rule, const Store& store,
                 std::map<std::uint64_t, std::vector<std::uint32_t>>& rowsByScore) {
    constexpr std::size_t maxGroupCount = 200;
    constexpr unsigned maxSingleMismatchDistance = 8;
    std::vector<NearMissGroup> groups;
    for (auto& [score, rows] : rowsByScore) {
        const auto distance = static_cast<unsigned>(score >> 32U);
        std::string cause =
            groups.size() >= maxGroupCount
                ? "other causes"
                : explainVerdict(rule, store.getMessage(rows.front())).cause +
                      (distance > maxSingleMismatchDistance && distance < maxDistance ? ", and more" : "");
        const auto existing = std::ranges::find(groups, cause, &NearMissGroup::cause);
        if (existing == groups.end()) {
            groups.push_back({std::move(cause), distance, std::move(rows)});
        } else {
            const auto middle = existing->rows.insert(existing->rows.end(), rows.begin(), rows.end());
            std::inplace_merge(existing->rows.begin(), middle, existing->rows.end());
        }
    }
    std::ranges::stable_sort(groups, [](const NearMissGroup& left, const NearMissGroup& right) {
        return left.distance != right.distance ? left.distance < right.distance
                                               : left.rows.size() > right.rows.size();
    });
    return groups;
}

} // namespace

std::optional<NearMisses> findNearMisses(const Rule& rule, const Evaluation& evaluation,
                                         const std::stop_token& stopToken) {
    const Store& store = evaluation.getStore();
    const KeyPattern* pattern = rule.getKeyPattern();
    tsl::robin_map<const ValueList*, Scores> scoresBySharedKey;
    for (const Store::Part& part : store.getParts()) {
        if (pattern != nullptr && part.sharedKeys && !scoresBySharedKey.contains(part.sharedKeys.get())) {
            scoresBySharedKey.emplace(part.sharedKeys.get(),
                                      scoreKeys(*pattern, *part.sharedKeys, stopToken));
        }
    }
    const std::vector<FieldRequest> fields = rule.getFields();
    std::vector<PartResult> results(store.getParts().size());
    parallelFor(results.size(), stopToken, [&](std::size_t index, std::size_t) {
        const Store::Part& part = store.getParts()[index];
        const BlockColumns columns(*part.block, fields);
        const Column* keys = pattern != nullptr ? &columns[Field::makeKey()] : nullptr;
        Scores blockScores;
        const Scores* sharedScores = nullptr;
        if (keys == nullptr) {
            blockScores =
                ConditionScorer(columns, results[index].matchCountByNode).scoreNode(*rule.getCondition());
        } else if (part.sharedKeys) {
            sharedScores = &scoresBySharedKey.at(part.sharedKeys.get());
        } else {
            blockScores = scoreKeys(*pattern, keys->values, stopToken);
        }
        const auto getRowScore = [&](std::size_t row) {
            if (keys == nullptr) {
                return blockScores[row];
            }
            const std::uint32_t code = keys->codes[row];
            return sharedScores != nullptr ? (*sharedScores)[(*part.sharedCodes)[code]] : blockScores[code];
        };
        const PackedVerdicts& packedVerdicts = evaluation.getParts()[index]->packedVerdicts;
        for (std::size_t row = 0; row < packedVerdicts.size(); ++row) {
            if (packedVerdicts[row].verdict() == Verdict::NoMatch) {
                results[index].rowsByScore[getRowScore(row).getSortKey()].push_back(
                    static_cast<std::uint32_t>(part.firstRow + row));
            }
        }
    });
    if (stopToken.stop_requested()) {
        return std::nullopt;
    }
    NearMisses nearMisses;
    std::map<std::uint64_t, std::vector<std::uint32_t>> rowsByScore;
    for (const PartResult& result : results) {
        for (const auto& [score, rows] : result.rowsByScore) {
            rowsByScore[score].insert(rowsByScore[score].end(), rows.begin(), rows.end());
        }
        nearMisses.matchCountByNode.resize(result.matchCountByNode.size());
        std::ranges::transform(nearMisses.matchCountByNode, result.matchCountByNode,
                               nearMisses.matchCountByNode.begin(), std::plus());
    }
    nearMisses.groups = buildNamedGroups(rule, store, rowsByScore);
    return nearMisses;
}

} // namespace matchbench
