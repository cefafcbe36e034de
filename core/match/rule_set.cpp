#include "core/match/rule_set.h"

#include "core/match/undecided_rows.h"

#include <algorithm>
#include <array>
#include <utility>

namespace matchbench {
namespace {

bool isPayloadOmitted(const Block& block, std::size_t row) {
    return !block.getOmittedParts().empty() && block.getOmittedParts()[row] == OmittedPart::Payload;
}

} // namespace

RuleSet::RuleSet(std::vector<RulePtr> rules) : m_rules(std::move(rules)), m_conditionIndex(indexRules()) {}

std::vector<ConditionIndex::Entry> RuleSet::indexRules() {
    std::vector<ConditionIndex::Entry> conditions;
    const auto addMatcher = [&](const Matcher* matcher, std::size_t id) {
        if (const auto* condition = std::get_if<Condition>(matcher)) {
            conditions.push_back({condition, static_cast<std::uint32_t>(id)});
        } else if (const auto* pattern = std::get_if<KeyPattern>(matcher)) {
            m_keyMatchCache.addPattern(*pattern, static_cast<std::uint32_t>(id));
        }
    };
    for (std::size_t i = 0; i < m_rules.size(); ++i) {
        addMatcher(m_rules[i]->matcher.get(), i);
        addMatcher(m_rules[i]->otherMatcher.get(), m_rules.size() + i);
        m_hasOtherSemantics.push_back(m_rules[i]->otherMatcher != nullptr);
        m_hasAnyOtherSemantics = m_hasAnyOtherSemantics || m_hasOtherSemantics.back();
        m_hasInvalidRule = m_hasInvalidRule || (!m_rules[i]->matcher && !m_rules[i]->isValid());
    }
    m_hasCondition = !conditions.empty();
    return conditions;
}

std::vector<FieldRequest> RuleSet::getFields() const {
    std::vector<FieldRequest> requests(m_conditionIndex.getFields().begin(),
                                       m_conditionIndex.getFields().end());
    if (!m_keyMatchCache.isEmpty()) {
        requestField(requests, Field::makeKey(), ProjectionLevel::Scalars);
    }
    return requests;
}

RuleSet::Cursor::Cursor(const RuleSet& ruleSet)
    : m_ruleSet(ruleSet), m_conditionCursor(ruleSet.m_conditionIndex),
      m_matchCountByRule(ruleSet.m_rules.size()), m_matchedRules(ruleSet.m_rules.size() + 1) {}

void RuleSet::Cursor::openBlock(const BlockPtr& block) {
    if (std::exchange(m_block, block) == block) {
        return;
    }
    m_conditionCursor.openBlock(*block);
    if (!m_ruleSet.m_keyMatchCache.isEmpty()) {
        m_keys = block->getKeyColumn();
        m_ruleSet.m_keyMatchCache.findMatches(m_keys->values, m_matchesByKey);
    }
}

std::span<const std::uint32_t> RuleSet::Cursor::getKeyMatches(std::size_t row) const {
    return m_keys ? m_matchesByKey[m_keys->codes[row]] : std::span<const std::uint32_t>();
}

bool RuleSet::Cursor::hasSemanticsDifference(std::span<const std::uint32_t> keyMatchIds) {
    m_selectedVerdicts.clear();
    m_otherVerdicts.clear();
    const auto recordVerdict = [this](std::uint32_t id, Verdict verdict) {
        if (m_ruleSet.isOtherSemanticsId(id)) {
            m_otherVerdicts.push_back(4 * (id - m_ruleSet.m_rules.size()) + static_cast<unsigned>(verdict));
        } else if (m_ruleSet.m_hasOtherSemantics[id]) {
            m_selectedVerdicts.push_back(4 * std::uint64_t{id} + static_cast<unsigned>(verdict));
        }
    };
    for (const std::uint32_t id : keyMatchIds) {
        recordVerdict(id, Verdict::Match);
    }
    for (const RuleHit& hit : m_hits) {
        recordVerdict(hit.ruleId, hit.verdict);
    }
    if (m_selectedVerdicts.size() != m_otherVerdicts.size() || m_selectedVerdicts.empty()) {
        return m_selectedVerdicts.size() != m_otherVerdicts.size();
    }
    std::ranges::sort(m_selectedVerdicts);
    std::ranges::sort(m_otherVerdicts);
    return m_selectedVerdicts != m_otherVerdicts;
}

inline void RuleSet::Cursor::addMatchCount(std::uint32_t ruleId, std::uint32_t rowCount) {
    m_matchedRules[m_matchedRuleCount] = ruleId;
    m_matchedRuleCount += m_matchCountByRule[ruleId] == 0 ? 1 : 0;
    m_matchCountByRule[ruleId] += rowCount;
}

// Returns how many rules match each distinct key.
std::vector<std::uint32_t> RuleSet::Cursor::countKeyMatches() {
    std::vector<std::uint32_t> matchCounts(m_matchesByKey.ranges.size());
    for (std::size_t code = 0; code < matchCounts.size(); ++code) {
        const std::uint32_t rowCount = m_keys->rowCountByCode[code];
        std::uint32_t count = 0;
        for (const std::uint32_t id : m_matchesByKey[code]) {
            if (!m_ruleSet.isOtherSemanticsId(id)) {
                addMatchCount(id, rowCount);
                ++count;
            }
        }
        matchCounts[code] = count;
    }
    return matchCounts;
}

inline Verdict RuleSet::Cursor::computeRowVerdict(ParseErrorScope errorScope, std::size_t& matchCount) {
    const bool isUnknown = errorScope == ParseErrorScope::WholeMessage ||
                           (errorScope == ParseErrorScope::Payload && m_ruleSet.m_hasCondition);
    Verdict verdict = isUnknown ? Verdict::Unknown : Verdict::NoMatch;
    for (const RuleHit& hit : m_hits) {
        if (m_ruleSet.isOtherSemanticsId(hit.ruleId)) {
            continue;
        }
        if (hit.verdict == Verdict::Match) {
            addMatchCount(hit.ruleId, 1);
            ++matchCount;
        } else {
            ++(hit.verdict == Verdict::Error ? m_undecidedByRule[hit.ruleId].errorCount
                                             : m_undecidedByRule[hit.ruleId].unknownCount);
            verdict = verdict == Verdict::Error ? verdict : hit.verdict;
        }
    }
    return matchCount > 0 ? Verdict::Match : verdict;
}

void RuleSet::Cursor::markUndecidedRows(const BlockPtr& block, std::vector<PackedVerdict>& verdicts) {
    const auto markRow = [&](std::size_t row) {
        verdicts[row] =
            verdicts[row].verdict() == Verdict::NoMatch ? PackedVerdict(Verdict::Unknown) : verdicts[row];
    };
    const std::span<const OmittedPart> omittedParts = block->getOmittedParts();
    std::array<std::size_t, 3> omittedCounts{};
    for (std::size_t row = 0; row < omittedParts.size(); ++row) {
        // countVerdictsByRule() counts the malformed rows.
        const bool isCounted =
            omittedParts[row] == OmittedPart::Payload &&
            std::ranges::binary_search(block->getMalformedRows(), row, {}, &MalformedRow::row);
        omittedCounts.at(std::to_underlying(omittedParts[row])) += isCounted ? 0 : 1;
        if (omittedParts[row] == OmittedPart::Key
                ? m_keys != nullptr
                : omittedParts[row] == OmittedPart::Payload && m_ruleSet.m_hasCondition) {
            markRow(row);
        }
    }
    for (std::uint32_t id = 0; !omittedParts.empty() && id < m_ruleSet.m_rules.size(); ++id) {
        const KeyPattern* pattern = m_ruleSet.m_rules[id]->getKeyPattern();
        std::size_t unknownCount = omittedCounts.at(
            std::to_underlying(pattern != nullptr ? OmittedPart::Key : OmittedPart::Payload));
        for (std::size_t row = 0; pattern != nullptr && block->hasKeyTemplates() && row < block->size();
             ++row) {
            const std::string_view key = m_keys->values[m_keys->codes[row]].getText();
            if (!pattern->matches(key) && mayMatchKeyTemplate(*pattern, key)) {
                markRow(row);
                ++unknownCount;
            }
        }
        if (unknownCount > 0 && m_ruleSet.m_rules[id]->matcher) {
            m_undecidedByRule[id].unknownCount += unknownCount;
        }
    }
    const BlockPtr& alternativeBlock = block->getAlternativeBlock();
    if (!alternativeBlock) {
        return;
    }
    Cursor alternativeCursor(m_ruleSet);
    const BlockVerdicts alternatives = alternativeCursor.evaluate(alternativeBlock);
    for (std::size_t i = 0; i < alternativeBlock->size(); ++i) {
        const std::size_t row = block->getAmbiguousRows()[i];
        const Verdict verdict = alternatives.packedVerdicts[i].verdict();
        if (!mayBeMatch(verdict) ||
            (m_ruleSet.m_rules.size() == 1 && verdicts[row].verdict() != Verdict::NoMatch)) {
            continue;
        }
        markRow(row);
        const std::vector<std::uint32_t> ids = alternativeCursor.findMatchingRules(alternativeBlock, i);
        const std::vector<std::uint32_t> matchingIds = findMatchingRules(block, row);
        for (const std::uint32_t id : ids) {
            m_undecidedByRule[id].unknownCount += std::ranges::binary_search(matchingIds, id) ? 0 : 1;
        }
    }
}

BlockVerdicts RuleSet::Cursor::evaluate(const BlockPtr& block) {
    openBlock(block);
    BlockVerdicts result{block};
    std::vector<PackedVerdict> packedVerdicts(block->size());
    result.matchCountByRow.resize(block->size());
    const std::vector<std::uint32_t> matchCountByKey = countKeyMatches();
    std::span<const MalformedRow> malformedRows = block->getMalformedRows();
    for (std::size_t row = 0; row < block->size(); ++row) {
        ParseErrorScope errorScope = ParseErrorScope::None;
        m_hits.clear();
        if (!malformedRows.empty() && malformedRows.front().row == row) {
            errorScope = malformedRows.front().errorScope;
            malformedRows = malformedRows.subspan(1);
        } else if (m_ruleSet.m_hasCondition && !isPayloadOmitted(*block, row)) {
            m_conditionCursor.matchRow(row, m_hits);
        }
        std::size_t matchCount = m_keys ? matchCountByKey[m_keys->codes[row]] : 0;
        const Verdict verdict = computeRowVerdict(errorScope, matchCount);
        packedVerdicts[row] = PackedVerdict(verdict, m_ruleSet.m_hasAnyOtherSemantics &&
                                                         hasSemanticsDifference(getKeyMatches(row)));
        result.matchCountByRow[row] = static_cast<std::uint8_t>(std::min<std::size_t>(matchCount, UINT8_MAX));
    }
    markUndecidedRows(block, packedVerdicts);
    result.matchCountByRule.reserve(m_matchedRuleCount);
    for (const std::uint32_t ruleId : std::span(m_matchedRules).first(std::exchange(m_matchedRuleCount, 0))) {
        result.matchCountByRule.emplace_back(ruleId, std::exchange(m_matchCountByRule[ruleId], 0));
    }
    result.undecidedByRule.assign(m_undecidedByRule.begin(), m_undecidedByRule.end());
    result.packedVerdicts = PackedVerdicts(std::move(packedVerdicts));
    result.counts = result.packedVerdicts.countVerdicts();
    m_undecidedByRule.clear();
    return result;
}

std::vector<std::uint32_t> RuleSet::Cursor::findMatchingRules(const BlockPtr& block, std::size_t row) {
    openBlock(block);
    const auto keyMatchIds = getKeyMatches(row);
    std::vector<std::uint32_t> ids(keyMatchIds.begin(), keyMatchIds.end());
    m_hits.clear();
    if (!std::ranges::binary_search(block->getMalformedRows(), row, {}, &MalformedRow::row) &&
        !isPayloadOmitted(*block, row)) {
        m_conditionCursor.matchRow(row, m_hits);
    }
    for (const RuleHit& hit : m_hits) {
        if (hit.verdict == Verdict::Match) {
            ids.push_back(hit.ruleId);
        }
    }
    std::erase_if(ids, [this](std::uint32_t id) { return m_ruleSet.isOtherSemanticsId(id); });
    std::ranges::sort(ids);
    return ids;
}

std::optional<Evaluation> evaluate(const RuleSet& ruleSet, const Store& store,
                                   const std::stop_token& stopToken, const Evaluation* previous) {
    std::vector<std::optional<RuleSet::Cursor>> cursors(getWorkerCount());
    return Evaluation::compute(store, previous, stopToken, [&](std::size_t index, std::size_t workerIndex) {
        if (!cursors[workerIndex]) {
            cursors[workerIndex].emplace(ruleSet);
        }
        return cursors[workerIndex]->evaluate(store.getParts()[index].block);
    });
}

std::vector<VerdictCounts> countVerdictsByRule(const RuleSet& ruleSet, const Evaluation& evaluation) {
    std::vector<VerdictCounts> counts(ruleSet.getRules().size());
    std::size_t unreadableCount = 0;
    for (const Evaluation::PartPtr& part : evaluation.getParts()) {
        for (const auto& [ruleId, matchCount] : part->matchCountByRule) {
            counts[ruleId].matchCount += matchCount;
        }
        for (const auto& [ruleId, undecidedCounts] : part->undecidedByRule) {
            counts[ruleId] += undecidedCounts;
        }
        unreadableCount += static_cast<std::size_t>(std::ranges::count(
            part->block->getMalformedRows(), ParseErrorScope::WholeMessage, &MalformedRow::errorScope));
    }
    const std::size_t malformedCount = evaluation.getStore().getMalformedRowCount();
    for (std::size_t i = 0; i < counts.size(); ++i) {
        if (const MatcherPtr& matcher = ruleSet.getRules()[i]->matcher) {
            counts[i].unknownCount +=
                canEvaluate(*matcher, ParseErrorScope::Payload) ? unreadableCount : malformedCount;
            counts[i].noMatchCount = evaluation.getStore().size() - counts[i].getTotalCount();
        }
    }
    return counts;
}

} // namespace matchbench
