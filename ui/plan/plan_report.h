// What the Plan tab displays, and the pure functions that compute it. Safe on any thread.
#pragma once

#include "core/plan/plan_lint.h"
#include "core/plan/plan_runner.h"
#include "ui/session/compiled_workspace.h"
#include "ui/session/sample_set.h"

namespace matchbench::ui {

struct PlanReport {
    std::size_t planIndex = 0;
    std::optional<std::string> inputTopic;
    SampleSetPtr samples;
    std::string errorMessage; // If it is set, the members below are not.
    normalizer::CompiledPlanPtr plan;
    std::vector<std::size_t> ruleIdsByStep; // 0 for a step without a rule.
    normalizer::PlanCounts counts;
    std::vector<normalizer::PlanFinding> findings;
    std::vector<std::pair<normalizer::SinkExpectation, std::string>>
        expectationResults; // With the failure or "".
};

using PlanReportPtr = std::shared_ptr<const PlanReport>;

struct MessagePath {
    PlanReportPtr report;
    SampleSetPtr samples;
    normalizer::MessageResult result;
    // The message, after those that its result depends on. Empty if an expectation cannot hold them.
    std::vector<normalizer::PlanRecord> messages;
};

constexpr std::size_t maxExpectationMessageCount = 1000;

// `inputTopic` is ignored unless the plan has it.
PlanReport buildPlanReport(const CompiledWorkspace& workspace, std::size_t planIndex,
                           std::optional<std::string> inputTopic, SampleSetPtr samples,
                           const std::stop_token& stopToken);
MessagePath buildMessagePath(PlanReportPtr report, SampleSetPtr samples, std::size_t row,
                             const std::stop_token& stopToken);

} // namespace matchbench::ui
