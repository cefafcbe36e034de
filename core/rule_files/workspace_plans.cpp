#include "core/rule_files/workspace_plans.h"

#include "core/plan/plan_results.h"
#include "core/rule_files/file_update.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <map>

namespace matchbench {
namespace {

std::expected<normalizer::CompiledPlanPtr, std::string>
compileSavedPlan(const SavedPlan& plan, const std::string& text, Semantics semantics) {
    return normalizer::compilePlan(text, semantics, plan.suppliedOutputs)
        .transform_error([&](const Diagnostic& error) {
            return std::format("The plan {} is invalid at line {}: {}", quoteExcerpt(plan.name),
                               computePosition(text, error.span.begin).line, error.message);
        });
}

WorkspacePlanResult compileEditedPlan(const Workspace& workspace, std::size_t planIndex,
                                      Semantics semantics) {
    return buildEditedPlan(workspace, planIndex).and_then([&](EditedPlan edited) {
        return compileSavedPlan(workspace.plans[planIndex], edited.text, semantics)
            .transform([&](normalizer::CompiledPlanPtr compiled) {
                edited.ruleIndicesByStep.resize(compiled->steps.size());
                return WorkspacePlan{std::move(compiled), std::move(edited.ruleIndicesByStep)};
            });
    });
}

std::vector<ExpectationResult>
checkCompiledPlan(const SavedPlan& plan,
                  const std::expected<normalizer::CompiledPlanPtr, std::string>& compiled) {
    std::vector<ExpectationResult> results;
    results.reserve(plan.expectations.size());
    for (const normalizer::SinkExpectation& expectation : plan.expectations) {
        results.push_back(
            {escapeAndTruncate(plan.name), normalizer::describeSinkExpectation(expectation),
             compiled ? normalizer::checkSinkExpectation(*compiled, expectation) : compiled.error()});
    }
    return results;
}

} // namespace

WorkspacePlanResult compileWorkspacePlan(const Workspace& workspace, std::size_t planIndex) {
    const bool hasManualFilter = std::ranges::any_of(workspace.rules, [&](const SavedRule& rule) {
        return rule.planStep && rule.planStep->planIndex == planIndex && rule.semantics == Semantics::Manual;
    });
    WorkspacePlanResult plan =
        compileEditedPlan(workspace, planIndex, hasManualFilter ? Semantics::Manual : Semantics::Engine);
    return plan || !hasManualFilter ? plan : compileEditedPlan(workspace, planIndex, Semantics::Engine);
}

std::vector<WorkspacePlanResult> compileWorkspacePlans(const Workspace& workspace) {
    std::vector<WorkspacePlanResult> plans;
    plans.reserve(workspace.plans.size());
    for (std::size_t planIndex = 0; planIndex < workspace.plans.size(); ++planIndex) {
        plans.push_back(compileWorkspacePlan(workspace, planIndex));
    }
    return plans;
}

std::optional<normalizer::FilterInputs> collectRuleInputs(std::span<const WorkspacePlan> plans,
                                                          std::size_t ruleIndex, const Store& messages,
                                                          const std::stop_token& stopToken) {
    for (const auto& [plan, ruleIndices] : plans) {
        const auto stepIndex = static_cast<std::size_t>(
            std::ranges::find(ruleIndices, std::optional(ruleIndex)) - ruleIndices.begin());
        if (stepIndex < ruleIndices.size() &&
            (!receivesInputMessages(plan->graph, stepIndex) || !plan->steps[stepIndex].filter)) {
            return collectFilterInputs(plan, stepIndex, messages, stopToken);
        }
    }
    return std::nullopt;
}

std::vector<RulePtr> maskPlanFilters(std::span<const SavedRule> rules, std::vector<RulePtr> compiledRules,
                                     std::span<const WorkspacePlan> plans) {
    std::vector<bool> isEvaluated(rules.size());
    for (const WorkspacePlan& plan : plans) {
        for (const std::optional<std::size_t>& ruleIndex : plan.ruleIndicesByStep) {
            if (ruleIndex) {
                isEvaluated[*ruleIndex] = true;
            }
        }
    }
    for (std::size_t i = 0; i < rules.size(); ++i) {
        if (rules[i].planStep && compiledRules[i]->matcher) {
            const auto masked = std::make_shared<Rule>(*compiledRules[i]);
            masked->matcher = std::make_shared<const Matcher>(
                Condition::makeConstant(isEvaluated[i] ? Verdict::NoMatch : Verdict::Unknown, {},
                                        "The filter's plan cannot be run."));
            masked->otherMatcher = nullptr;
            compiledRules[i] = masked;
        }
    }
    return compiledRules;
}

PlanFilterEvaluator::PlanFilterEvaluator(std::vector<WorkspacePlan> plans) : m_plans(std::move(plans)) {
    for (const WorkspacePlan& plan : m_plans) {
        m_runners.push_back(std::make_unique<normalizer::PlanRunner>(plan.compiled));
    }
}

PlanFilterEvaluator::~PlanFilterEvaluator() = default;

std::vector<std::vector<std::uint32_t>> PlanFilterEvaluator::addVerdicts(BlockVerdicts& verdicts) {
    const Block& block = *verdicts.block;
    std::vector<PackedVerdict> rowVerdicts = verdicts.packedVerdicts.toRowVector();
    std::vector<std::vector<std::uint32_t>> ruleIndicesByRow(block.size());
    std::map<std::uint32_t, VerdictCounts> undecidedByRule;
    std::map<std::uint32_t, std::uint32_t> matchCountByRule;
    verdicts.matchCountByRow.resize(block.size());
    const auto addVerdict = [&](std::size_t row, std::uint32_t ruleIndex, Verdict verdict) {
        const Verdict previous = rowVerdicts[row].verdict();
        if (verdict == Verdict::Match) {
            ruleIndicesByRow[row].push_back(ruleIndex);
            ++matchCountByRule[ruleIndex];
            verdicts.matchCountByRow[row] =
                static_cast<std::uint8_t>(std::min(255, verdicts.matchCountByRow[row] + 1));
        } else {
            ++(verdict == Verdict::Error ? undecidedByRule[ruleIndex].errorCount
                                         : undecidedByRule[ruleIndex].unknownCount);
        }
        if (previous != Verdict::Match && (verdict != Verdict::Unknown || previous == Verdict::NoMatch)) {
            rowVerdicts[row] = PackedVerdict(verdict);
        }
    };
    for (std::size_t planIndex = 0; planIndex < m_plans.size(); ++planIndex) {
        const auto& ruleIndices = m_plans[planIndex].ruleIndicesByStep;
        for (std::size_t row = 0; row < block.size(); ++row) {
            const normalizer::MessageResult& result = m_runners[planIndex]->runRow(block, row);
            // The RuleSet has already counted malformed rows as unknown.
            const bool isMalformed =
                std::ranges::binary_search(block.getMalformedRows(), row, {}, &MalformedRow::row);
            for (std::size_t stepIndex = 0; stepIndex < ruleIndices.size() && !isMalformed; ++stepIndex) {
                if (ruleIndices[stepIndex] && result.stepVerdicts[stepIndex] != Verdict::NoMatch) {
                    addVerdict(row, static_cast<std::uint32_t>(*ruleIndices[stepIndex]),
                               result.stepVerdicts[stepIndex]);
                }
            }
        }
    }
    verdicts.matchCountByRule.insert(verdicts.matchCountByRule.end(), matchCountByRule.begin(),
                                     matchCountByRule.end());
    verdicts.undecidedByRule.insert(verdicts.undecidedByRule.end(), undecidedByRule.begin(),
                                    undecidedByRule.end());
    verdicts.packedVerdicts = PackedVerdicts(std::move(rowVerdicts));
    verdicts.counts = verdicts.packedVerdicts.countVerdicts();
    return ruleIndicesByRow;
}

std::vector<ExpectationResult> checkSinkExpectations(const Workspace& workspace, std::size_t planIndex,
                                                     Semantics semantics) {
    const SavedPlan& plan = workspace.plans[planIndex];
    if (plan.expectations.empty()) {
        return {};
    }
    auto compiled =
        plan.filePath.isEmpty()
            ? compileEditedPlan(workspace, planIndex, semantics).transform([](const WorkspacePlan& edited) {
                  return edited.compiled;
              })
            : compileSavedPlan(plan, plan.text, semantics);
    for (const LinkedFile& file : workspace.files) {
        if (file.path == plan.filePath && !file.isPartial && !file.readError.empty()) {
            compiled = std::unexpected("Its file cannot be loaded.");
        }
    }
    return checkCompiledPlan(plan, compiled);
}

std::vector<ExpectationResult> checkEditedSinkExpectations(const Workspace& workspace) {
    std::vector<ExpectationResult> results;
    for (std::size_t planIndex = 0; planIndex < workspace.plans.size(); ++planIndex) {
        if (const SavedPlan& plan = workspace.plans[planIndex]; !plan.expectations.empty()) {
            std::ranges::move(checkCompiledPlan(plan, compileWorkspacePlan(workspace, planIndex)
                                                          .transform([](const WorkspacePlan& edited) {
                                                              return edited.compiled;
                                                          })),
                              std::back_inserter(results));
        }
    }
    return results;
}

} // namespace matchbench
