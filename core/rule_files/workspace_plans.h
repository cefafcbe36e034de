// The plans of a workspace, compiled with the current text of their filters. Pure functions, except
// PlanFilterEvaluator.
#pragma once

#include "core/match/evaluation.h"
#include "core/plan/filter_inputs.h"
#include "core/workspace/rule_checks.h"

namespace matchbench {

namespace normalizer {
class PlanRunner;
}

struct WorkspacePlan {
    normalizer::CompiledPlanPtr compiled;
    std::vector<std::optional<std::size_t>>
        ruleIndicesByStep; // Into Workspace::rules. Parallel to the steps.
};

// The error names the plan and the line.
using WorkspacePlanResult = std::expected<WorkspacePlan, std::string>;

// Uses the manual's semantics if one of the plan's filters has them and the plan is valid under them.
WorkspacePlanResult compileWorkspacePlan(const Workspace& workspace, std::size_t planIndex);
std::vector<WorkspacePlanResult> compileWorkspacePlans(const Workspace& workspace);

// Returns the records that reach the rule at `ruleIndex`. Nullopt unless it is a filter of one of `plans`
// that receives something other than `messages`.
std::optional<normalizer::FilterInputs> collectRuleInputs(std::span<const WorkspacePlan> plans,
                                                          std::size_t ruleIndex, const Store& messages,
                                                          const std::stop_token& stopToken = {});

// Returns `compiledRules` with each filter of `plans` replaced by a rule that matches nothing, and each
// filter of another plan by one whose verdict is unknown.
std::vector<RulePtr> maskPlanFilters(std::span<const SavedRule> rules, std::vector<RulePtr> compiledRules,
                                     std::span<const WorkspacePlan> plans);

// Evaluates the filters of plans on the records that reach them: a message matches a filter if one of its
// records passes it. Not thread-safe, and blocks must come in input order.
class PlanFilterEvaluator {
public:
    explicit PlanFilterEvaluator(std::vector<WorkspacePlan> plans);
    ~PlanFilterEvaluator();
    PlanFilterEvaluator(const PlanFilterEvaluator&) = delete;
    PlanFilterEvaluator& operator=(const PlanFilterEvaluator&) = delete;

    // `verdicts` is the result of a RuleSet of maskPlanFilters(). Returns the matching filters' rule indices
    // by row.
    std::vector<std::vector<std::uint32_t>> addVerdicts(BlockVerdicts& verdicts);

private:
    std::vector<WorkspacePlan> m_plans;
    std::vector<std::unique_ptr<normalizer::PlanRunner>> m_runners;
};

// A linked plan is checked as it was last read, without the workspace's unwritten edits.
std::vector<ExpectationResult> checkSinkExpectations(const Workspace& workspace, std::size_t planIndex,
                                                     Semantics semantics);
// Checks every plan with its unwritten edits.
std::vector<ExpectationResult> checkEditedSinkExpectations(const Workspace& workspace);

} // namespace matchbench
