// Evaluates many rules of any dialects together, at little more than the cost of one rule. The set is
// immutable and thread-safe; each thread needs its own Cursor.
#pragma once

#include "core/match/condition_index.h"
#include "core/match/evaluation.h"
#include "core/match/key_match_cache.h"

namespace matchbench {

class RuleSet {
public:
    // A rule without a matcher keeps its index and never matches.
    explicit RuleSet(std::vector<RulePtr> rules);

    std::span<const RulePtr> getRules() const { return m_rules; }
    std::vector<FieldRequest> getFields() const;
    bool hasMatcher() const { return m_hasCondition || !m_keyMatchCache.isEmpty(); }
    bool hasInvalidRule() const { return m_hasInvalidRule; }

    class Cursor {
    public:
        explicit Cursor(const RuleSet& ruleSet);

        // A row matches if any rule matches. Otherwise Error from any rule takes precedence over Unknown, and
        // Unknown over NoMatch.
        BlockVerdicts evaluate(const BlockPtr& block);
        // Returns the indexes of the rules that match `row`, in ascending order.
        std::vector<std::uint32_t> findMatchingRules(const BlockPtr& block, std::size_t row);

    private:
        void openBlock(const BlockPtr& block);
        std::vector<std::uint32_t> countKeyMatches();
        std::span<const std::uint32_t> getKeyMatches(std::size_t row) const;
        bool hasSemanticsDifference(std::span<const std::uint32_t> keyMatchIds);
        Verdict computeRowVerdict(ParseErrorScope errorScope, std::size_t& matchCount);
        void markUndecidedRows(const BlockPtr& block, std::vector<PackedVerdict>& verdicts);
        void addMatchCount(std::uint32_t ruleId, std::uint32_t rowCount);

        const RuleSet& m_ruleSet;
        ConditionIndex::Cursor m_conditionCursor;
        BlockPtr m_block;
        ColumnPtr m_keys;
        KeyMatchCache::MatchLists m_matchesByKey; // For each distinct key of the block.
        std::vector<RuleHit> m_hits;
        std::vector<std::uint64_t> m_selectedVerdicts;
        std::vector<std::uint64_t> m_otherVerdicts;
        std::vector<std::uint32_t> m_matchCountByRule; // Number of matching rows in the current block.
        // The first m_matchedRuleCount entries are the rules with a nonzero m_matchCountByRule.
        std::vector<std::uint32_t> m_matchedRules;
        std::size_t m_matchedRuleCount = 0;
        tsl::robin_map<std::uint32_t, VerdictCounts> m_undecidedByRule;
    };

private:
    std::vector<ConditionIndex::Entry> indexRules();
    bool isOtherSemanticsId(std::uint32_t id) const { return id >= m_rules.size(); }

    // The id of a `matcher` is its rule's index; the id of an `otherMatcher` is that index plus
    // m_rules.size().
    std::vector<RulePtr> m_rules;
    std::vector<bool> m_hasOtherSemantics;
    bool m_hasAnyOtherSemantics = false;
    bool m_hasCondition = false;
    bool m_hasInvalidRule = false;
    KeyMatchCache m_keyMatchCache;
    ConditionIndex m_conditionIndex;
};

// `previous`, if not null, must be an evaluation of the same rule set.
std::optional<Evaluation> evaluate(const RuleSet& ruleSet, const Store& store,
                                   const std::stop_token& stopToken = {},
                                   const Evaluation* previous = nullptr);
// The result is parallel to ruleSet.getRules(). VerdictCounts::differingCount is not computed.
std::vector<VerdictCounts> countVerdictsByRule(const RuleSet& ruleSet, const Evaluation& evaluation);

} // namespace matchbench
