#include "core/match/condition_index.h"
#include "core/text/bytes.h"

#include <algorithm>
#include <utility>

namespace matchbench {

ConditionIndex::Cursor::Cursor(const ConditionIndex& index)
    : m_index(index), m_predicateStamps(index.m_predicates.size()), m_ruleStamps(index.m_idCount) {
    for (std::size_t fieldIndex = 0; fieldIndex < index.m_fields.size(); ++fieldIndex) {
        if (index.m_fieldKeyUsage[fieldIndex].isUsed) {
            m_fieldCaches.push_back({fieldIndex});
        }
    }
}

void ConditionIndex::Cursor::openBlock(const Block& block) {
    m_columns = block.getColumns(m_index.m_fields);
    m_lastRow = block.size() - 1;
    for (FieldPredicateCache& cache : m_fieldCaches) {
        findSatisfiedPredicates(cache);
    }
    if (m_stamp > UINT32_MAX / 2) {
        m_stamp = 0;
        std::ranges::fill(m_predicateStamps, 0);
        std::ranges::fill(m_ruleStamps, 0);
    }
}

void ConditionIndex::Cursor::cacheSatisfiedPredicates(ValueView value, FieldPredicateCache& cache) const {
    const auto probeIndexKey = [&](IndexKey::Kind kind, std::uint64_t hash) {
        const auto chainHead = m_index.m_chainHeads.find(computeLookupKey(cache.fieldIndex, kind, hash));
        for (std::uint32_t link = chainHead != m_index.m_chainHeads.end() ? chainHead->second : noIndex;
             link != noIndex; link = m_index.m_links[link].next) {
            const std::uint32_t predicateIndex = m_index.m_links[link].predicateIndex;
            if (const FieldPredicate* predicate = m_index.m_predicates[predicateIndex].predicate;
                predicate == nullptr || predicate->evaluate(value, value) == Verdict::Match) {
                cache.predicates.push_back({predicateIndex, m_index.m_candidateOffsets[predicateIndex],
                                            m_index.m_candidateOffsets[predicateIndex + 1]});
            }
        }
    };
    const FieldKeyUsage& keyUsage = m_index.m_fieldKeyUsage[cache.fieldIndex];
    if (keyUsage.kinds.contains(value.getKind())) {
        probeIndexKey(IndexKey::Kind::IsOfKind, static_cast<std::uint64_t>(value.getKind()));
    }
    if (keyUsage.hasValues) {
        probeIndexKey(IndexKey::Kind::Equals, computeEquivalenceHash(value));
    }
    if (keyUsage.hasElements && value.getKind() == Kind::Array) {
        for (auto items = value.getItems(); !items.empty();) {
            probeIndexKey(IndexKey::Kind::HasElement, computeEquivalenceHash(items.readNext()));
        }
    }
    for (const std::size_t size : keyUsage.prefixSizes) {
        if (value.getKind() == Kind::String && size <= value.getText().size()) {
            probeIndexKey(IndexKey::Kind::HasPrefix, hashBytes(value.getText().substr(0, size)));
        }
    }
    // Removes duplicates, which occur if an array contains the same element twice.
    const auto valuePredicates = std::span(cache.predicates).subspan(cache.offsets.back());
    if (valuePredicates.size() > 1) {
        std::ranges::sort(valuePredicates, {}, &SatisfiedPredicate::predicateIndex);
        cache.predicates.resize(
            cache.predicates.size() -
            std::ranges::unique(valuePredicates, {}, &SatisfiedPredicate::predicateIndex).size());
    }
    cache.offsets.push_back(static_cast<std::uint32_t>(cache.predicates.size()));
}

void ConditionIndex::Cursor::findSatisfiedPredicates(FieldPredicateCache& cache) const {
    const Column& column = *m_columns[cache.fieldIndex];
    std::vector<std::uint32_t> cacheIndexes(column.values.size(), ValueInterner::invalidCode);
    const bool isCachedAcrossBlocks = m_index.m_fieldKeyUsage[cache.fieldIndex].hasLongChain;
    if (isCachedAcrossBlocks) {
        constexpr std::size_t maxCacheBytes = std::size_t{4} << 20U;
        if (cache.cachedValues.getValues().getMemoryUsage() +
                cache.predicates.size() * sizeof(SatisfiedPredicate) >
            maxCacheBytes) {
            cache = {cache.fieldIndex};
        }
        cacheIndexes = cache.cachedValues.findCodes(column.values);
    } else {
        cache.offsets.resize(1);
        cache.predicates.clear();
    }
    for (std::uint32_t code = 0; code < cacheIndexes.size(); ++code) {
        if (cacheIndexes[code] == ValueInterner::invalidCode) {
            cacheIndexes[code] =
                isCachedAcrossBlocks ? cache.cachedValues.intern(column.values[code].getPackedBytes()) : code;
            cacheSatisfiedPredicates(column.values[code], cache);
        }
    }
    cache.codes = column.codes.data();
    cache.predicatesByCode.resize(cacheIndexes.size());
    std::ranges::transform(cacheIndexes, cache.predicatesByCode.begin(), [&cache](std::uint32_t cacheIndex) {
        return std::span<const SatisfiedPredicate>(cache.predicates.data() + cache.offsets[cacheIndex],
                                                   cache.predicates.data() + cache.offsets[cacheIndex + 1]);
    });
}

inline Verdict ConditionIndex::Cursor::evaluatePredicate(const Node& node) {
    std::uint32_t& predicateStamp = m_predicateStamps[node.operand];
    if (node.constant != requiresEvaluation) {
        return toVerdict(predicateStamp >= m_stamp);
    }
    if (predicateStamp < m_stamp) {
        const SharedPredicate& shared = m_index.m_predicates[node.operand];
        const Verdict verdict = shared.predicate->evaluate(m_columns[shared.fieldIndex]->at(m_row),
                                                           m_columns[shared.otherFieldIndex]->at(m_row));
        predicateStamp = m_stamp | static_cast<std::uint32_t>(verdict);
    }
    return static_cast<Verdict>(predicateStamp & 3U);
}

Verdict ConditionIndex::Cursor::evaluateNode(const Node* node) {
    switch (node->kind) {
    case Condition::Kind::Constant: return node->constant;
    case Condition::Kind::Predicate: return evaluatePredicate(*node);
    case Condition::Kind::Not: return negateVerdict(evaluateNode(node + 1));
    case Condition::Kind::Group: break;
    }
    const LogicalOperator logicalOperator = node->logicalOperator;
    const Node* const end = node + node->operand;
    Verdict verdict = logicalOperator.getIdentityVerdict();
    for (const Node* child = node + 1; child != end && !logicalOperator.isFinal(verdict);
         child += getSubtreeSize(*child)) {
        verdict = logicalOperator.fold(verdict, child->kind == Condition::Kind::Predicate
                                                    ? evaluatePredicate(*child)
                                                    : evaluateNode(child));
    }
    return verdict;
}

inline void ConditionIndex::Cursor::evaluateRule(std::uint32_t header, std::vector<RuleHit>& hits) {
    const Node* const node = &m_index.m_nodes[header];
    if (node->constant != hasMultipleCandidates ||
        std::exchange(m_ruleStamps[node->operand], m_stamp) != m_stamp) {
        if (const Verdict verdict = evaluateNode(node + 1); verdict != Verdict::NoMatch) {
            hits.push_back({node->operand, verdict});
        }
    }
}

void ConditionIndex::Cursor::matchRow(std::size_t row, std::vector<RuleHit>& hits) {
    m_row = row;
    const std::uint32_t stamp = m_stamp += 4;
    std::uint32_t* const stamps = m_predicateStamps.data();
    const Candidate* const candidates = m_index.m_candidates.data();
    std::size_t candidateCount = 0;
    m_rowPredicates.clear();
    for (const FieldPredicateCache& cache : m_fieldCaches) {
        // Prefetches the predicates and candidates of the next rows, which are scattered in memory.
        __builtin_prefetch(cache.predicatesByCode[cache.codes[std::min(row + 4, m_lastRow)]].data());
        if (const auto upcoming = cache.predicatesByCode[cache.codes[std::min(row + 2, m_lastRow)]];
            !upcoming.empty()) {
            __builtin_prefetch(candidates + upcoming.front().firstCandidate);
        }
        for (const SatisfiedPredicate& satisfied : cache.predicatesByCode[cache.codes[row]]) {
            stamps[satisfied.predicateIndex] = stamp;
            candidateCount += satisfied.endCandidate - satisfied.firstCandidate;
            if (satisfied.firstCandidate != satisfied.endCandidate) {
                m_rowPredicates.push_back(&satisfied);
            }
        }
    }
    m_rowRules.resize(std::max(m_rowRules.size(), candidateCount));
    // Branchless, because few candidates satisfy their guards and the result is unpredictable.
    std::uint32_t* end = m_rowRules.data();
    for (const SatisfiedPredicate* satisfied : m_rowPredicates) {
        for (const Candidate& candidate :
             std::span(candidates + satisfied->firstCandidate, candidates + satisfied->endCandidate)) {
            *end = candidate.header;
            end += std::min(stamps[candidate.guards[0]], stamps[candidate.guards[1]]) == stamp ? 1 : 0;
        }
    }
    for (const std::uint32_t header : std::span(m_rowRules.data(), end)) {
        __builtin_prefetch(&m_index.m_nodes[header]);
    }
    for (const std::uint32_t header : std::span(m_rowRules.data(), end)) {
        evaluateRule(header, hits);
    }
    for (const std::uint32_t header : m_index.m_unindexedRules) {
        evaluateRule(header, hits);
    }
}

} // namespace matchbench
