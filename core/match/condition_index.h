// An index over many content rules, in which equal predicates are deduplicated. Each distinct value is looked
// up once to find the predicates that it satisfies. A rule is indexed by its most selective predicate, with
// up to two more as guards, and is evaluated only on rows that satisfy all of them. The index is immutable
// and thread-safe; each thread needs its own Cursor. The conditions must outlive the index.
#pragma once

#include "core/match/condition.h"
#include "core/match/index_keys.h"
#include "core/messages/block.h"

#include <tsl/robin_map.h>

namespace matchbench {

// A rule whose verdict is not Verdict::NoMatch.
struct RuleHit {
    std::uint32_t ruleId;
    Verdict verdict;
};

class ConditionIndex {
    // A rule is stored as a header node followed by its nodes in pre-order.
    struct Node {
        Condition::Kind kind;
        Verdict constant;
        LogicalOperator logicalOperator;
        // The predicate index in a predicate node, the rule id in a header, and otherwise the subtree size.
        std::uint32_t operand;
    };
    struct Candidate {
        std::uint32_t header;
        std::array<std::uint32_t, 2> guards;
    };

public:
    struct Entry {
        const Condition* condition;
        std::uint32_t id;
    };

    explicit ConditionIndex(std::span<const Entry> entries);
    std::span<const FieldRequest> getFields() const { return m_fields; }

    class Cursor {
    public:
        explicit Cursor(const ConditionIndex& index);
        void openBlock(const Block& block);
        // Appends the row's hits, in no particular order.
        void matchRow(std::size_t row, std::vector<RuleHit>& hits);

    private:
        struct SatisfiedPredicate {
            std::uint32_t predicateIndex;
            std::uint32_t firstCandidate;
            std::uint32_t endCandidate;
        };
        // Per-field cache from a distinct value to the predicates that it satisfies. Kept across blocks, with
        // a size limit, if a value can select many predicates.
        struct FieldPredicateCache {
            std::size_t fieldIndex;
            ValueInterner cachedValues;
            // Start offset in `predicates` of each cached value, followed by the end offset.
            std::vector<std::uint32_t> offsets{0};
            std::vector<SatisfiedPredicate> predicates;
            const std::uint32_t* codes = nullptr;
            // Indexed by the code of a distinct value in the current block.
            std::vector<std::span<const SatisfiedPredicate>> predicatesByCode;
        };

        void cacheSatisfiedPredicates(ValueView value, FieldPredicateCache& cache) const;
        void findSatisfiedPredicates(FieldPredicateCache& cache) const;
        void evaluateRule(std::uint32_t header, std::vector<RuleHit>& hits);
        Verdict evaluateNode(const Node* node);
        Verdict evaluatePredicate(const Node& node);

        const ConditionIndex& m_index;
        std::vector<ColumnPtr> m_columns;
        std::vector<FieldPredicateCache> m_fieldCaches;
        std::vector<const SatisfiedPredicate*> m_rowPredicates;
        std::vector<std::uint32_t> m_rowRules;
        std::size_t m_row = 0;
        std::size_t m_lastRow = 0;
        // Increases by 4 per row. The two low bits of an entry of m_predicateStamps hold the predicate's
        // verdict.
        std::uint32_t m_stamp = 0;
        std::vector<std::uint32_t> m_predicateStamps;
        std::vector<std::uint32_t> m_ruleStamps;
    };

private:
    class Builder;

    // Node::constant of a predicate node whose verdict the index lookup does not determine.
    static constexpr Verdict requiresEvaluation = Verdict::Unknown;
    // Node::constant of a header whose rule one row can select more than once.
    static constexpr Verdict hasMultipleCandidates = Verdict::Match;
    static constexpr std::uint32_t noIndex = UINT32_MAX;

    struct SharedPredicate {
        // Null for a proxy, which holds whenever a value has its IndexKey. Rules are indexed by proxies in
        // place of predicates that have no precise index keys.
        const FieldPredicate* predicate;
        std::uint32_t fieldIndex;
        std::uint32_t otherFieldIndex;
    };
    // A node in the linked list of the predicates that share an IndexKey.
    struct Link {
        std::uint32_t predicateIndex;
        std::uint32_t next;
    };
    struct FieldKeyUsage {
        bool isUsed = false;
        bool hasValues = false;
        bool hasElements = false;
        bool hasLongChain = false;
        KindSet kinds;
        std::vector<std::size_t> prefixSizes;
    };

    static std::uint64_t computeLookupKey(std::size_t fieldIndex, IndexKey::Kind kind, std::uint64_t hash) {
        constexpr std::uint64_t goldenRatio = 0x9E3779B97F4A7C15;
        return hash + (4 * fieldIndex + static_cast<std::size_t>(kind) + 1) * goldenRatio;
    }
    static std::uint32_t getSubtreeSize(const Node& node) {
        return node.kind == Condition::Kind::Predicate ? 1 : node.operand;
    }

    std::vector<FieldRequest> m_fields;
    std::vector<FieldKeyUsage> m_fieldKeyUsage;
    std::vector<SharedPredicate> m_predicates;
    tsl::robin_map<std::uint64_t, std::uint32_t> m_chainHeads;
    std::vector<Link> m_links;
    std::vector<Node> m_nodes;
    std::vector<std::uint32_t> m_unindexedRules;
    // Start offset in m_candidates of each predicate, followed by the end offset.
    std::vector<std::uint32_t> m_candidateOffsets;
    std::vector<Candidate> m_candidates;
    std::size_t m_idCount = 0;
};

} // namespace matchbench
