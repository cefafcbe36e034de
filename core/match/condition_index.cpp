#include "core/match/condition_index.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace matchbench {

class ConditionIndex::Builder {
public:
    explicit Builder(ConditionIndex& index) : m_index(index) {}

    void buildIndex(std::span<const Entry> entries) {
        m_index.m_chainHeads.reserve(entries.size());
        for (const Entry& entry : entries) {
            m_index.m_nodes.push_back({Condition::Kind::Constant, Verdict::NoMatch, {}, entry.id});
            flattenCondition(*entry.condition);
            m_index.m_idCount = std::max<std::size_t>(m_index.m_idCount, entry.id + 1);
        }
        m_index.m_fieldKeyUsage.resize(m_index.m_fields.size());
        m_predicateInfos.resize(m_index.m_predicates.size());
        indexPredicates();
        for (std::uint32_t header = 0; header < m_index.m_nodes.size();
             header += 1 + getSubtreeSize(m_index.m_nodes[header + 1])) {
            indexRule(header);
        }
        sortCandidates();
    }

private:
    // Indexes of predicates that must all hold for one alternative of a rule to match, in ascending order of
    // frequency. Every message satisfies the empty conjunction.
    using GuardConjunction = std::array<std::uint32_t, 3>;
    static constexpr GuardConjunction emptyConjunction{noIndex, noIndex, noIndex};

    struct PredicateInfo {
        // Estimates selectivity without messages: a predicate that few rules use is assumed to match few
        // messages.
        std::size_t frequency = 0;
        std::vector<std::uint32_t> matchProxies;
        std::vector<std::uint32_t> errorProxies;
    };

    std::uint32_t registerField(const Field& field,
                                ProjectionLevel projectionLevel = ProjectionLevel::KindOnly) {
        return static_cast<std::uint32_t>(requestField(m_index.m_fields, field, projectionLevel));
    }

    void flattenCondition(const Condition& condition) {
        std::vector<Node>& nodes = m_index.m_nodes;
        const std::size_t nodeIndex = nodes.size();
        nodes.push_back({condition.kind, condition.constant, condition.logicalOperator, 0});
        if (condition.kind != Condition::Kind::Predicate) {
            for (const Condition& child : condition.children) {
                flattenCondition(child);
            }
            nodes[nodeIndex].operand = static_cast<std::uint32_t>(nodes.size() - nodeIndex);
            return;
        }
        const FieldPredicate& predicate = condition.predicate;
        m_identity.clear();
        predicate.appendIdentity(m_identity);
        nodes[nodeIndex].operand = m_identities.intern(m_identity);
        nodes[nodeIndex].constant = hasPreciseIndexKeys(predicate) ? Verdict::NoMatch : requiresEvaluation;
        if (nodes[nodeIndex].operand == m_index.m_predicates.size()) {
            const std::uint32_t fieldIndex = registerField(predicate.field, predicate.getProjectionLevel());
            const Field* otherField = predicate.getOtherField();
            m_index.m_predicates.push_back(
                {&predicate, fieldIndex,
                 otherField != nullptr ? registerField(*otherField, ProjectionLevel::Scalars) : fieldIndex});
            m_useCounts.push_back(0);
        }
        ++m_useCounts[nodes[nodeIndex].operand];
    }

    void addLink(const IndexKey& indexKey, std::uint32_t fieldIndex, std::uint32_t predicateIndex) {
        std::uint32_t& chainHead =
            m_index.m_chainHeads
                .try_emplace(computeLookupKey(fieldIndex, indexKey.kind, indexKey.hash), noIndex)
                .first.value();
        m_index.m_links.push_back(
            {predicateIndex, std::exchange(chainHead, static_cast<std::uint32_t>(m_index.m_links.size()))});
        FieldKeyUsage& keyUsage = m_index.m_fieldKeyUsage[fieldIndex];
        keyUsage.isUsed = true;
        keyUsage.hasValues = keyUsage.hasValues || indexKey.kind == IndexKey::Kind::Equals;
        keyUsage.hasElements = keyUsage.hasElements || indexKey.kind == IndexKey::Kind::HasElement;
        if (indexKey.kind == IndexKey::Kind::IsOfKind) {
            keyUsage.kinds.insert(static_cast<Kind>(indexKey.hash));
            m_predicateInfos[predicateIndex].frequency += m_index.m_idCount;
        } else if (indexKey.kind == IndexKey::Kind::HasPrefix &&
                   !std::ranges::contains(keyUsage.prefixSizes, indexKey.prefixSize)) {
            keyUsage.prefixSizes.push_back(indexKey.prefixSize);
        }
    }

    std::vector<std::uint32_t> internProxyPredicates(const IndexKeys& indexKeys) {
        std::vector<std::uint32_t> proxies;
        for (const IndexKey& indexKey : indexKeys) {
            const std::uint32_t fieldIndex = registerField(*indexKey.field);
            const auto [entry, isNew] =
                m_proxyByLookupKey.try_emplace(computeLookupKey(fieldIndex, indexKey.kind, indexKey.hash),
                                               static_cast<std::uint32_t>(m_predicateInfos.size()));
            proxies.push_back(entry->second);
            if (isNew) {
                m_index.m_predicates.push_back({nullptr, fieldIndex, fieldIndex});
                m_predicateInfos.emplace_back();
                addLink(indexKey, fieldIndex, proxies.back());
            }
            ++m_predicateInfos[proxies.back()].frequency;
        }
        return proxies;
    }

    void indexPredicates() {
        for (std::uint32_t predicateIndex = 0; predicateIndex < m_useCounts.size(); ++predicateIndex) {
            const auto [predicate, fieldIndex, otherFieldIndex] = m_index.m_predicates[predicateIndex];
            if (hasPreciseIndexKeys(*predicate)) {
                for (const IndexKey& indexKey : computeIndexKeys(*predicate)) {
                    addLink(indexKey, fieldIndex, predicateIndex);
                }
            } else {
                std::vector<std::uint32_t> matchProxies = internProxyPredicates(computeIndexKeys(*predicate));
                std::vector<std::uint32_t> errorProxies =
                    internProxyPredicates(computeErrorIndexKeys(*predicate));
                m_predicateInfos[predicateIndex] = {0, std::move(matchProxies), std::move(errorProxies)};
            }
        }
        for (const auto& [key, chainHead] : m_index.m_chainHeads) {
            constexpr std::size_t maxShortChainLength = 4;
            std::size_t useCount = 0;
            std::size_t chainLength = 0;
            for (std::uint32_t link = chainHead; link != noIndex; link = m_index.m_links[link].next) {
                const std::uint32_t predicateIndex = m_index.m_links[link].predicateIndex;
                useCount += predicateIndex < m_useCounts.size() ? m_useCounts[predicateIndex] : 0;
                if (++chainLength > maxShortChainLength) {
                    const std::uint32_t fieldIndex = m_index.m_predicates[predicateIndex].fieldIndex;
                    m_index.m_fieldKeyUsage[fieldIndex].hasLongChain = true;
                }
            }
            for (std::uint32_t link = chainHead; link != noIndex; link = m_index.m_links[link].next) {
                m_predicateInfos[m_index.m_links[link].predicateIndex].frequency += useCount;
            }
        }
    }

    std::size_t getFrequency(std::uint32_t predicateIndex) const {
        return predicateIndex == noIndex
                   ? UINT32_MAX
                   : std::min<std::size_t>(m_predicateInfos[predicateIndex].frequency, UINT32_MAX - 1);
    }

    GuardConjunction mergeConjunctions(GuardConjunction conjunction, const GuardConjunction& other) const {
        for (std::uint32_t predicateIndex : other) {
            for (std::uint32_t& slot : conjunction) {
                if (getFrequency(predicateIndex) < getFrequency(slot)) {
                    std::swap(predicateIndex, slot);
                }
            }
        }
        return conjunction;
    }

    // Replaces the disjunctions [begin, middle) and [middle, end) of m_conjunctions by their cross product.
    // If the product is too large, keeps only the more selective of the two.
    void distributeConjunctions(std::size_t begin, std::size_t middle) {
        constexpr std::size_t maxConjunctions = 8;
        const std::size_t end = m_conjunctions.size();
        const auto getIterator = [this](std::size_t index) {
            return m_conjunctions.begin() + static_cast<std::ptrdiff_t>(index);
        };
        if ((middle - begin) * (end - middle) <= std::max(maxConjunctions, end - begin)) {
            for (std::size_t left = begin; left < middle; ++left) {
                for (std::size_t right = middle; right < end; ++right) {
                    m_conjunctions.push_back(mergeConjunctions(m_conjunctions[left], m_conjunctions[right]));
                }
            }
            m_conjunctions.erase(getIterator(begin), getIterator(end));
            return;
        }
        const auto computeCost = [&](std::size_t from, std::size_t to) {
            return std::accumulate(getIterator(from), getIterator(to), std::size_t{0},
                                   [this](std::size_t sum, const GuardConjunction& conjunction) {
                                       return sum + getFrequency(conjunction[0]);
                                   });
        };
        const bool keepsLeft = computeCost(begin, middle) <= computeCost(middle, end);
        m_conjunctions.erase(getIterator(keepsLeft ? middle : begin), getIterator(keepsLeft ? end : middle));
    }

    void addConjunctions(const Node* node) {
        if (node->kind == Condition::Kind::Predicate) {
            for (const std::uint32_t predicateIndex :
                 node->constant == requiresEvaluation
                     ? std::span<const std::uint32_t>(m_predicateInfos[node->operand].matchProxies)
                     : std::span(&node->operand, 1)) {
                m_conjunctions.push_back({predicateIndex, noIndex, noIndex});
            }
            return;
        }
        const std::size_t begin = m_conjunctions.size();
        const bool isGroup = node->kind == Condition::Kind::Group;
        if (isGroup ? node->logicalOperator.isConjunction
                    : node->kind == Condition::Kind::Not || node->constant != Verdict::NoMatch) {
            m_conjunctions.push_back(emptyConjunction);
        }
        for (const Node* child = node + 1; isGroup && child != node + node->operand;
             child += getSubtreeSize(*child)) {
            const std::size_t middle = m_conjunctions.size();
            addConjunctions(child);
            if (node->logicalOperator.isConjunction) {
                distributeConjunctions(begin, middle);
            }
        }
    }

    void indexRule(std::uint32_t header) {
        const Node* const rule = &m_index.m_nodes[header + 1];
        m_conjunctions.clear();
        addConjunctions(rule);
        // An error can propagate even if a sibling does not match, so the rule is also indexed by its error
        // conditions.
        for (const Node& node : std::span(rule, getSubtreeSize(*rule))) {
            if (node.kind == Condition::Kind::Predicate && node.constant == requiresEvaluation) {
                for (const std::uint32_t errorProxy : m_predicateInfos[node.operand].errorProxies) {
                    m_conjunctions.push_back({errorProxy, noIndex, noIndex});
                }
            } else if (node.kind == Condition::Kind::Constant && node.constant == Verdict::Error) {
                m_conjunctions.push_back(emptyConjunction);
            }
        }
        if (std::ranges::contains(m_conjunctions, emptyConjunction)) {
            m_index.m_unindexedRules.push_back(header);
            return;
        }
        if (m_conjunctions.size() > 1) {
            m_index.m_nodes[header].constant = hasMultipleCandidates;
        }
        for (const auto [predicateIndex, guard, lastGuard] : m_conjunctions) {
            m_unsortedCandidates.push_back({predicateIndex,
                                            {header,
                                             {guard == noIndex ? predicateIndex : guard,
                                              lastGuard == noIndex ? predicateIndex : lastGuard}}});
        }
    }

    void sortCandidates() {
        std::vector<std::uint32_t>& offsets = m_index.m_candidateOffsets;
        offsets.assign(m_predicateInfos.size() + 1, 0);
        for (const auto& [predicateIndex, candidate] : m_unsortedCandidates) {
            ++offsets[predicateIndex];
        }
        std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
        m_index.m_candidates.resize(m_unsortedCandidates.size());
        for (const auto& [predicateIndex, candidate] : m_unsortedCandidates) {
            m_index.m_candidates[--offsets[predicateIndex]] = candidate;
        }
    }

    ConditionIndex& m_index;
    ValueInterner m_identities;
    std::string m_identity;
    std::vector<std::size_t> m_useCounts;
    std::vector<PredicateInfo> m_predicateInfos;
    tsl::robin_map<std::uint64_t, std::uint32_t> m_proxyByLookupKey;
    std::vector<GuardConjunction> m_conjunctions;
    std::vector<std::pair<std::uint32_t, Candidate>> m_unsortedCandidates;
};

ConditionIndex::ConditionIndex(std::span<const Entry> entries) {
    Builder(*this).buildIndex(entries);
}

} // namespace matchbench
