#include "ui/plan/plan_report.h"

#include "core/plan/plan_results.h"
#include "core/rule_files/workspace_plans.h"

#include <algorithm>

namespace matchbench::ui {

PlanReport buildPlanReport(const CompiledWorkspace& workspace, std::size_t planIndex,
                           std::optional<std::string> inputTopic, SampleSetPtr samples,
                           const std::stop_token& stopToken) {
    PlanReport report{planIndex, std::move(inputTopic), std::move(samples)};
    const WorkspacePlanResult plan = compileWorkspacePlan(workspace.toUnrebasedWorkspace(), planIndex);
    if (!plan) {
        report.errorMessage = plan.error();
        return report;
    }
    report.plan = plan->compiled;
    if (report.inputTopic && !std::ranges::contains(report.plan->graph.inputs, *report.inputTopic,
                                                    &normalizer::PlanInput::topic)) {
        report.inputTopic.reset();
    }
    for (const std::optional<std::size_t>& ruleIndex : plan->ruleIndicesByStep) {
        report.ruleIdsByStep.push_back(ruleIndex ? workspace.rules[*ruleIndex].id : 0);
    }
    report.counts = runPlan(report.plan, report.samples->store, {report.inputTopic}, stopToken);
    report.findings = lintPlan(*report.plan, stopToken);
    for (const normalizer::SinkExpectation& expectation : workspace.plans[planIndex].expectations) {
        report.expectationResults.emplace_back(expectation, checkSinkExpectation(report.plan, expectation));
    }
    return report;
}

MessagePath buildMessagePath(PlanReportPtr report, SampleSetPtr samples, std::size_t row,
                             const std::stop_token& stopToken) {
    MessagePath path{std::move(report), std::move(samples)};
    const Store& store = path.samples->store;
    path.result = traceRow(path.report->plan, store, row, path.report->inputTopic, stopToken);
    const std::size_t firstRow = path.report->plan->hasState ? 0 : row;
    for (std::size_t i = firstRow; i <= row && row - firstRow < maxExpectationMessageCount; ++i) {
        const Message message = store.getMessage(i);
        if (message.errorScope != ParseErrorScope::None) {
            path.messages.clear();
            break;
        }
        path.messages.push_back(normalizer::toPlanRecord(message));
    }
    return path;
}

} // namespace matchbench::ui
