// The results that MatchController publishes, and the pure functions that compute them. A published result is
// immutable, and safe on any thread.
#pragma once

#include "core/assist/row_filter.h"
#include "core/explain/near_misses.h"
#include "core/match/rule_set.h"
#include "core/workspace/workspace.h"
#include "ui/base/verdict_meaning.h"
#include "ui/session/access_context.h"
#include "ui/session/sample_set.h"

namespace matchbench::ui {

// The selected filter of a plan, in the last workspace in which it was valid.
struct PlanFilterSelection {
    Workspace workspace;
    std::size_t ruleIndex = 0;
};

// For each row, the indices of the plans' filters that one of its records passes.
using PlanFilterMatches = std::vector<std::vector<std::uint32_t>>;

// The contents of the message table.
struct MessageTableSnapshot {
    SampleSetPtr samples = std::make_shared<SampleSet>();
    // At most one of `rule`, `ruleSet` and `access` is set. `evaluation` is its result, or nullopt if none is
    // set.
    RulePtr rule;
    std::shared_ptr<const RuleSet> ruleSet;
    std::optional<Evaluation> evaluation;
    std::shared_ptr<const RowIndices> rows; // Null if all rows are displayed.
    bool isRanked = false;                  // `rows` is in near-miss rank order, not store order.
    RowFilter filter;
    std::shared_ptr<const RowMask> mask;
    double elapsedMilliseconds = 0;
    AccessContextPtr access;
    std::shared_ptr<const AccessMatcher> accessMatcher; // Null if `access` has no policy or an invalid query.
    VerdictMeaning verdictMeaning = VerdictMeaning::Match;
    RowView rowView = RowView::All;
    std::shared_ptr<const PlanFilterSelection> planFilter;      // Set if `rule` is a filter of a plan.
    std::shared_ptr<const PlanFilterMatches> planFilterMatches; // Set if `ruleSet` has masked filters.

    std::size_t size() const { return rows ? rows->size() : samples->store.size(); }
    std::size_t getStoreRow(std::size_t index) const { return rows ? (*rows)[index] : index; }
    // `cursor` must belong to `ruleSet`. The result is in ascending order.
    std::vector<std::uint32_t> findMatchingRules(RuleSet::Cursor& cursor, std::size_t storeRow) const;
};

// The result of evaluating all rules on all messages.
struct RuleSetSummary {
    std::shared_ptr<const RuleSet> ruleSet;
    SampleSetPtr samples;
    Evaluation evaluation;
    std::vector<VerdictCounts> countsByRule;
    std::size_t multiMatchCount = 0;
    std::vector<RulePtr> unmaskedRules; // Empty unless `ruleSet` has masked filters; see maskPlanFilters().
    std::shared_ptr<const PlanFilterMatches> planFilterMatches;

    std::span<const RulePtr> getRules() const {
        return unmaskedRules.empty() ? ruleSet->getRules() : unmaskedRules;
    }
};

struct MessageViewOptions {
    RowView rowView = RowView::All;
    bool showsNearMisses = false;
    std::string nearMissCause; // With showsNearMisses, selects one group; empty selects all.
    RowFilter filter;
    bool showsPatternMatches = false; // Instead of access decisions, if the selection has an access config.
};

struct NearMissResult {
    RulePtr rule;
    SampleSetPtr samples;
    NearMisses nearMisses;
};

// Completes `next`, which has its samples and a rule, an access context or an evaluated rule set. Reuses the
// evaluation and mask of `previous` where they still apply. The rows are ranked if `nearMissResult` is not
// null. Returns null if stopped.
std::shared_ptr<const MessageTableSnapshot> buildSnapshot(MessageTableSnapshot next,
                                                          const MessageTableSnapshot& previous,
                                                          const MessageViewOptions& viewOptions,
                                                          const NearMissResult* nearMissResult,
                                                          const std::stop_token& stopToken);

// `previous` is null or an evaluation of the same `ruleSet`. The result is incomplete if stopped.
RuleSetSummary buildSummary(std::shared_ptr<const RuleSet> ruleSet, SampleSetPtr samples,
                            const Evaluation* previous, const std::stop_token& stopToken);
// For a workspace with plans, whose filters are evaluated on the records that reach them.
RuleSetSummary buildSummaryWithPlans(const Workspace& workspace, std::vector<RulePtr> rules,
                                     SampleSetPtr samples, const std::stop_token& stopToken);

} // namespace matchbench::ui
