#include "core/plan/plan_results.h"

#include "core/dialects/normalizer/classes.h"
#include "core/dialects/normalizer/normalizer.h"
#include "core/explain/explanation.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <utility>

namespace matchbench::normalizer {
namespace {

std::string describeRecords(std::span<const PlanRecord> records) {
    std::vector<std::string> texts;
    for (const PlanRecord& record : records) {
        texts.push_back(escapeAndTruncate(formatRecordJson(record), 300));
    }
    return texts.empty() ? "no record" : joinStrings(texts, ", ");
}

} // namespace

PlanCounts runPlan(const CompiledPlanPtr& plan, const Store& store, const RunOptions& options,
                   const std::stop_token& stopToken, const ResultVisitor& visitResult) {
    std::vector<std::optional<PlanRunner>> runners(plan->hasState ? 1 : getWorkerCount());
    const auto runPart = [&](std::size_t partIndex, std::size_t workerIndex) {
        PlanRunner& runner =
            runners[workerIndex] ? *runners[workerIndex] : runners[workerIndex].emplace(plan, options);
        const Block& block = *store.getParts()[partIndex].block;
        for (std::size_t row = 0; row < block.size() && !stopToken.stop_requested(); ++row) {
            const MessageResult& result = runner.runRow(block, row);
            if (visitResult) {
                visitResult(partIndex, row, result);
            }
        }
    };
    if (plan->hasState) {
        for (std::size_t partIndex = 0; partIndex < store.getParts().size(); ++partIndex) {
            runPart(partIndex, 0);
        }
    } else {
        parallelFor(store.getParts().size(), stopToken, runPart);
    }
    PlanCounts counts(plan->graph);
    for (std::optional<PlanRunner>& runner : runners) {
        if (runner) {
            counts += runner->takeCounts();
        }
    }
    return counts;
}

MessageResult traceRow(const CompiledPlanPtr& plan, const Store& store, std::size_t row,
                       const std::optional<std::string>& inputTopic, const std::stop_token& stopToken) {
    PlanRunner runner(plan, {inputTopic});
    const auto runStoreRow = [&](std::size_t storeRow) -> const MessageResult& {
        const Store::RowLocation location = store.locateRow(storeRow);
        return runner.runRow(*store.getParts()[location.partIndex].block, location.row);
    };
    for (std::size_t earlierRow = 0; plan->hasState && earlierRow < row && !stopToken.stop_requested();
         ++earlierRow) {
        runStoreRow(earlierRow);
    }
    runner.setOptions({inputTopic, true, true});
    return runStoreRow(row);
}

std::vector<PlanRecord> getSinkRecords(const CompiledPlan& plan, const MessageResult& result,
                                       std::string_view sink) {
    std::vector<PlanRecord> records;
    for (const auto& [stepIndex, record] : result.records) {
        if (plan.graph.steps[stepIndex].name == sink) {
            records.push_back(record);
        }
    }
    return records;
}

std::string checkSinkExpectation(const CompiledPlanPtr& plan, const SinkExpectation& expectation) {
    const Plan& graph = plan->graph;
    const auto isExpectedSink = [&](const PlanStep& step) {
        return step.sinkType == PlanStep::SinkType::Kafka && step.name == expectation.sink;
    };
    if (std::ranges::none_of(graph.steps, isExpectedSink)) {
        return std::format("The plan has no Kafka sink {}.", quoteExcerpt(expectation.sink));
    }
    if (expectation.inputTopic &&
        !std::ranges::contains(graph.inputs, *expectation.inputTopic, &PlanInput::topic)) {
        return std::format("The plan has no input topic {}.", quoteExcerpt(*expectation.inputTopic));
    }
    if (expectation.messages.empty()) {
        return "The expectation has no message.";
    }
    PlanRunner runner(plan, {expectation.inputTopic});
    for (const PlanRecord& message : std::span(expectation.messages).first(expectation.messages.size() - 1)) {
        runner.runMessage(toMessage(message));
    }
    runner.takeCounts();
    runner.setOptions({expectation.inputTopic, true, true});
    const MessageResult& result = runner.runMessage(toMessage(expectation.messages.back()));
    // An unknown step that cannot reach the sink does not affect it.
    const PlanCounts counts = runner.takeCounts();
    bool isUndecided = false;
    for (std::size_t i = 0; i < graph.steps.size(); ++i) {
        isUndecided = isUndecided ||
                      (isExpectedSink(graph.steps[i]) &&
                       (counts.byStep[i].unknownCount > 0 || result.stepVerdicts[i] == Verdict::Unknown));
    }
    if (result.verdict == Verdict::Error || (result.verdict == Verdict::Unknown && isUndecided)) {
        return std::format("{}. {}", nameOf(result.verdict), result.reason);
    }
    const std::vector<PlanRecord> records = getSinkRecords(*plan, result, expectation.sink);
    if (std::ranges::equal(records, expectation.records, {}, computeRecordIdentity, computeRecordIdentity)) {
        return "";
    }
    std::string failure = std::format("The sink received {}.", describeRecords(records));
    std::vector<bool> leadsToSink(graph.steps.size());
    for (const std::size_t stepIndex : graph.attachmentOrder | std::views::reverse) {
        const PlanStep& step = graph.steps[stepIndex];
        leadsToSink[stepIndex] =
            isExpectedSink(step) ||
            std::ranges::any_of(step.successorIndices, [&](std::size_t successorIndex) -> bool {
                return leadsToSink[successorIndex];
            });
    }
    for (const TraceEntry& entry : result.trace) {
        if (records.empty() && entry.verdict == Verdict::NoMatch && leadsToSink[entry.stepIndex]) {
            return std::format("{} Dropped at {}: {}", failure, plan->describeStep(entry.stepIndex),
                               explainOutcome(*plan, entry));
        }
    }
    return failure;
}

std::string describeSinkExpectation(const SinkExpectation& expectation) {
    const std::span messages(expectation.messages);
    return std::format("sink {} must receive {} for {}", quoteExcerpt(expectation.sink),
                       describeRecords(expectation.records),
                       describeRecords(messages.last(std::min<std::size_t>(1, messages.size()))));
}

Rule compileStepFilter(const CompiledPlan& plan, std::size_t stepIndex) {
    return compile(getDialect(), std::string(plan.graph.steps[stepIndex].filterSpan->getSubstring(plan.text)),
                   plan.semantics);
}

bool isExplainedByFilter(const CompiledPlan& plan, const TraceEntry& entry) {
    return plan.steps[entry.stepIndex].filter && entry.input && entry.reason.empty();
}

std::string describeOutcome(const CompiledPlan& plan, const TraceEntry& entry) {
    const PlanStep& step = plan.graph.steps[entry.stepIndex];
    const std::string suffix = entry.isSupplied ? " (supplied)" : "";
    if (entry.verdict == Verdict::Error || entry.verdict == Verdict::Unknown) {
        return std::string(nameOf(entry.verdict));
    }
    if (step.formatterIndex) {
        return (entry.verdict == Verdict::Match ? "applies" : "does not apply") + suffix;
    }
    if (entry.verdict == Verdict::NoMatch || step.bypassesSinks) {
        return "dropped here" + suffix;
    }
    if (step.sinkType == PlanStep::SinkType::Kafka) {
        return "delivered" + suffix;
    }
    if (entry.outputs.size() > 1) {
        return formatCount(entry.outputs.size(), "record") + suffix;
    }
    return (entry.outputs.front() == entry.input ? "passed" : "changed") + suffix;
}

std::string explainOutcome(const CompiledPlan& plan, const TraceEntry& entry) {
    const PlanStep& step = plan.graph.steps[entry.stepIndex];
    if (entry.verdict == Verdict::Match && step.bypassesSinks) {
        return "The engine attaches the target stream's sinks before this join, so it delivers nothing.";
    }
    if (entry.verdict != Verdict::NoMatch || !entry.reason.empty()) {
        return entry.reason;
    }
    const Rule rule = isExplainedByFilter(plan, entry) ? compileStepFilter(plan, entry.stepIndex) : Rule();
    return rule.matcher ? explainVerdict(rule, entry.getFilterInput()).sentence
                        : std::format("{} emits no record for this input.",
                                      escapeAndTruncate(plan.steps[entry.stepIndex].className));
}

std::string describeEmptyTrace(const MessageResult& result) {
    return result.verdict == Verdict::Unknown
               ? "unknown: " + result.reason
               : "No step receives the message. An input drops one that has neither a key nor a JSON object.";
}

std::vector<std::size_t> computeBranchDepths(const CompiledPlan& plan, std::span<const TraceEntry> trace) {
    constexpr std::size_t maxDepth = 16;
    std::vector<std::size_t> depths;
    for (const TraceEntry& entry : trace) {
        std::size_t depth = plan.graph.steps[entry.stepIndex].formatterIndex ? 1 : 0;
        if (entry.parentIndex) {
            const TraceEntry& parent = trace[*entry.parentIndex];
            const bool isNewBranch =
                parent.outputs.size() > 1 || plan.graph.steps[parent.stepIndex].kind == PlanStep::Kind::Sink;
            depth += depths[*entry.parentIndex] + (isNewBranch ? 1 : 0);
        }
        depths.push_back(std::min(depth, maxDepth));
    }
    return depths;
}

std::string describeStepCounts(const VerdictCounts& counts) {
    const std::string unknownText =
        counts.unknownCount == 0 ? "" : std::format("unknown ({} in)", counts.unknownCount);
    const std::string matchedText =
        counts.matchCount == 0 && counts.unknownCount > 0
            ? ""
            : std::to_string(counts.matchCount) + (unknownText.empty() ? "" : ", and ");
    return matchedText + unknownText +
           (counts.errorCount == 0 ? "" : std::format("; throws on {}", counts.errorCount));
}

std::vector<MemberChange> compareRecords(const PlanRecord& before, const PlanRecord& after) {
    std::vector<MemberChange> changes{{std::string(keyDimension), before.key.transform(quoteJsonString),
                                       after.key.transform(quoteJsonString)}};
    std::map<std::string, std::size_t> indicesByName;
    for (const auto& [record, side] :
         {std::pair(&before, &MemberChange::before), std::pair(&after, &MemberChange::after)}) {
        const Literal payload = readLiteral(record->payload, Syntax::Json, 1).value_or(Literal());
        for (std::size_t i = 0; payload.kind == Kind::Object && i < payload.items.size(); i += 2) {
            const auto [entry, isNew] = indicesByName.emplace(payload.items[i].text, changes.size());
            if (isNew) {
                changes.push_back({entry->first});
            }
            changes[entry->second].*side = payload.items[i + 1].span.getSubstring(record->payload);
        }
    }
    return changes;
}

} // namespace matchbench::normalizer
