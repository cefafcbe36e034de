// Runs a plan on a store, and describes the results. Pure functions.
#pragma once

#include "core/jobs/parallel.h"
#include "core/messages/store.h"
#include "core/plan/plan_runner.h"

namespace matchbench::normalizer {

using ResultVisitor = std::function<void(std::size_t partIndex, std::size_t row, const MessageResult&)>;

// Runs the blocks in parallel unless the plan has state. `visitResult` may be null; calls for one block are
// in row order. The result is incomplete if stopped.
PlanCounts runPlan(const CompiledPlanPtr& plan, const Store& store, const RunOptions& options = {},
                   const std::stop_token& stopToken = {}, const ResultVisitor& visitResult = {});
// Collects the trace and the records of one row, after running the rows before it if the plan has state.
MessageResult traceRow(const CompiledPlanPtr& plan, const Store& store, std::size_t row,
                       const std::optional<std::string>& inputTopic, const std::stop_token& stopToken = {});

// The records that `result` sends to the Kafka topic `sink`.
std::vector<PlanRecord> getSinkRecords(const CompiledPlan& plan, const MessageResult& result,
                                       std::string_view sink);
// Returns "" if `expectation` is satisfied.
std::string checkSinkExpectation(const CompiledPlanPtr& plan, const SinkExpectation& expectation);
std::string describeSinkExpectation(const SinkExpectation& expectation);

// The filter of the step as a rule of its own. The step must have a filterSpan.
Rule compileStepFilter(const CompiledPlan& plan, std::size_t stepIndex);
// Whether the step's filter gave the verdict of `entry`, and gives the same on entry.getFilterInput().
bool isExplainedByFilter(const CompiledPlan& plan, const TraceEntry& entry);
// "passed", "dropped here", "delivered" and so on.
std::string describeOutcome(const CompiledPlan& plan, const TraceEntry& entry);
// The reason for the outcome, or "" if it needs none.
std::string explainOutcome(const CompiledPlan& plan, const TraceEntry& entry);
// Why a message has no trace entry.
std::string describeEmptyTrace(const MessageResult& result);
// For each entry, how many stream sinks, flattened records and formatters enclose it.
std::vector<std::size_t> computeBranchDepths(const CompiledPlan& plan, std::span<const TraceEntry> trace);
// For example "12", "unknown (3 in)" or "12, and unknown (3 in); throws on 1".
std::string describeStepCounts(const VerdictCounts& counts);

// The key, or a top-level member, in two records. Values are JSON, or nullopt if absent.
struct MemberChange {
    std::string name;
    std::optional<std::string> before;
    std::optional<std::string> after;
};

// Includes the members that are equal. The key comes first, named __KEY.
std::vector<MemberChange> compareRecords(const PlanRecord& before, const PlanRecord& after);

} // namespace matchbench::normalizer
