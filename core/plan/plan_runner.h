// Runs messages forwards through a plan, depth-first and without copying between branches, as the engine
// does. Counts, sink records and traces all come from this one loop. Not thread-safe.
#pragma once

#include "core/messages/block.h"
#include "core/plan/compiled_plan.h"
#include "core/plan/mapper.h"

#include <array>

namespace matchbench::normalizer {

// One record at one step.
struct TraceEntry {
    std::size_t stepIndex = 0;
    std::optional<std::size_t> parentIndex; // The entry that produced the input.
    std::optional<PlanRecord> input;        // Nullopt after a step with an unknown result.
    std::optional<std::string> filterKey;   // The key after partitionBy.
    std::vector<PlanRecord> outputs;
    Verdict verdict = Verdict::NoMatch; // Match if there is an output.
    // Why the result is an error or unknown, or why the record was dropped if its JSON does not show that.
    std::string reason;
    bool isSupplied = false;

    Message getFilterInput() const { return toMessage({filterKey, input->payload}); }
};

struct SinkRecord {
    std::size_t stepIndex = 0;
    PlanRecord record;
};

struct MessageResult {
    // Error if the engine throws, else Unknown if any step is, else whether a Kafka sink receives a record.
    Verdict verdict = Verdict::NoMatch;
    std::string reason; // For Error and Unknown. Names the step.
    // By step: Error if it throws, else Match if a record passes, else Unknown if one might.
    std::vector<Verdict> stepVerdicts;
    std::vector<SinkRecord> records; // In the order sent.
    std::vector<TraceEntry> trace;   // In execution order.
    bool isTraceTruncated = false;
};

struct PlanCounts {
    // matchCount is the number of output records; the others count input records.
    std::vector<VerdictCounts> byStep;
    std::vector<VerdictCounts> byInput;
    VerdictCounts messages; // By MessageResult::verdict.

    PlanCounts() = default;
    explicit PlanCounts(const Plan& graph) : byStep(graph.steps.size()), byInput(graph.inputs.size()) {}
    PlanCounts& operator+=(const PlanCounts& other);
};

struct RunOptions {
    std::optional<std::string> inputTopic; // Nullopt: each message arrives on every input topic.
    bool collectsRecords = false;
    bool tracesAllSteps = false;
    std::optional<std::size_t> tracedStepIndex;
};

class PlanRunner {
public:
    // Throws PlanLoadError, but never for a result of compilePlan().
    explicit PlanRunner(CompiledPlanPtr plan, RunOptions options = {});
    PlanRunner(const PlanRunner&) = delete;
    PlanRunner& operator=(const PlanRunner&) = delete;

    void setOptions(RunOptions options) { m_options = std::move(options); }
    bool hasState() const;
    // The result is valid until the next run.
    const MessageResult& runMessage(const Message& message);
    const MessageResult& runRow(const Block& block, std::size_t row);
    // Returns the counts since the last call.
    PlanCounts takeCounts();

private:
    struct Delivery {
        std::size_t stepIndex;
        std::optional<JavaRecord> record; // Nullopt if unknown.
        std::optional<std::size_t> parentEntryIndex;
    };

    void addMapper(std::size_t stepIndex);
    void runRecord(const std::optional<JavaRecord>& record);
    void scheduleOutputs(std::span<const std::size_t> stepIndices, const std::optional<JavaRecord>& record,
                         std::optional<std::size_t> parentEntryIndex);
    void runDelivery(const Delivery& delivery);
    Verdict applyStep(std::size_t stepIndex, JavaRecord& record);
    Verdict applyFilter(std::size_t stepIndex, const JavaRecord& record);
    Verdict evaluateFilter(const Condition& condition, const JavaRecord& record);
    ValueView getFieldValue(const Field& field, const FieldPredicate& predicate, const JavaRecord& record,
                            std::string& buffer);
    void recordVerdict(std::size_t stepIndex, Verdict verdict, bool isInputKnown);
    void completeTraceEntry(std::size_t entryIndex, Verdict verdict, const JavaRecord& filterInput);
    JavaRecord copyRecord(const PlanRecord& record);

    CompiledPlanPtr m_plan;
    RunOptions m_options;
    JavaHeap m_messageHeap;
    JavaHeap m_constantHeap;
    CounterStore m_counterStore;
    bool m_hasContainerConstant = false;
    std::vector<Mapper> m_mappers; // By step.
    std::vector<Delivery> m_pendingDeliveries;
    std::vector<JavaRecord> m_outputs; // Of the current step, as is m_reason.
    std::string m_reason;
    std::array<std::string, 2> m_operandBuffers;
    std::array<FieldRequest, 1> m_payloadRequest{{{{}, ProjectionLevel::Full}}};
    FieldTree m_payloadTree{m_payloadRequest};
    ExtractedValues m_extractedValues;
    MessageResult m_result;
    PlanCounts m_counts;
};

} // namespace matchbench::normalizer
