#include "app/cli/plan_command.h"

#include "app/cli/console.h"
#include "app/cli/message_arguments.h"
#include "core/assist/fixes.h"
#include "core/plan/plan_lint.h"
#include "core/plan/plan_results.h"
#include "core/rule_files/file_update.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/file_io.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

namespace matchbench::cli {
namespace {

using normalizer::CompiledPlan;
using normalizer::CompiledPlanPtr;
using normalizer::MessageResult;
using normalizer::PlanRecord;
using normalizer::PlanStep;
using normalizer::TraceEntry;

// What a message prints. With a prefix, it starts with the input's name and the line number.
struct PlanOutputFormat {
    std::function<std::string(const Block&, std::size_t row, const MessageResult&)> formatResult;
    bool hasLocationPrefix = false;
};

// One plan's share of a pass over the messages.
class PlanStreamRun {
public:
    PlanStreamRun(CompiledPlanPtr plan, normalizer::RunOptions options, PlanOutputFormat format = {})
        : m_plan(std::move(plan)), m_options(std::move(options)), m_format(std::move(format)),
          m_runners(getWorkerCount()), m_counts(m_plan->graph) {}

    const normalizer::PlanCounts& getCounts() const { return m_counts; }

    // Blocks are processed speculatively and out of order, so a plan with state runs in the callback.
    NamedOrderedCallback processBlock(const BlockPtr& block, std::size_t workerIndex) {
        return [this, block, result = m_plan->hasState ? nullptr : runBlock(*block, workerIndex)](
                   const std::string& inputName) {
            printBlockResult(*block, result ? *result : *runBlock(*block, 0), inputName);
        };
    }

private:
    struct BlockResult {
        normalizer::PlanCounts counts;
        std::vector<std::pair<std::size_t, std::string>> textsByRow;
        std::vector<std::pair<std::size_t, std::string>> reasonsByRow; // The first few.
    };

    std::shared_ptr<BlockResult> runBlock(const Block& block, std::size_t workerIndex) {
        if (!m_runners[workerIndex]) {
            m_runners[workerIndex] = std::make_unique<normalizer::PlanRunner>(m_plan, m_options);
        }
        const auto blockResult = std::make_shared<BlockResult>();
        for (std::size_t row = 0; row < block.size(); ++row) {
            const MessageResult& result = m_runners[workerIndex]->runRow(block, row);
            if (m_format.formatResult) {
                blockResult->textsByRow.emplace_back(row, m_format.formatResult(block, row, result));
            }
            auto& reasons = blockResult->reasonsByRow;
            if (!result.reason.empty() && !m_options.tracesAllSteps && reasons.size() < maxReasonCount &&
                !std::ranges::contains(reasons | std::views::values, result.reason)) {
                reasons.emplace_back(row, result.reason);
            }
        }
        blockResult->counts = m_runners[workerIndex]->takeCounts();
        return blockResult;
    }

    void printBlockResult(const Block& block, const BlockResult& result, const std::string& inputName) {
        m_counts += result.counts;
        for (const auto& [row, text] : result.textsByRow) {
            writeStdout(m_format.hasLocationPrefix
                            ? std::format("{}:{}: {}", inputName, block.getLineNumber(row), text)
                            : text);
        }
        for (const auto& [row, reason] : result.reasonsByRow) {
            // streamMessages() reports malformed rows.
            if (m_reportedReasons.size() < maxReasonCount &&
                !std::ranges::contains(block.getMalformedRows(), row, &MalformedRow::row) &&
                m_reportedReasons.insert(reason).second) {
                writeStderr(std::format("{}:{}: {}\n", inputName, block.getLineNumber(row), reason));
            }
        }
    }

    static constexpr std::size_t maxReasonCount = 10;

    CompiledPlanPtr m_plan;
    normalizer::RunOptions m_options;
    PlanOutputFormat m_format;
    std::vector<std::unique_ptr<normalizer::PlanRunner>> m_runners;
    normalizer::PlanCounts m_counts;
    std::set<std::string> m_reportedReasons;
};

// Returns whether every input was read to its end.
bool streamPlanRuns(const Arguments& arguments, std::span<const std::string> messageFiles,
                    std::span<PlanStreamRun> runs) {
    return !streamMessages(arguments, messageFiles, {}, [&](const BlockPtr& block, std::size_t workerIndex) {
                std::vector<NamedOrderedCallback> callbacks;
                for (PlanStreamRun& run : runs) {
                    callbacks.push_back(run.processBlock(block, workerIndex));
                }
                return [callbacks = std::move(callbacks)](const std::string& inputName) {
                    for (const NamedOrderedCallback& callback : callbacks) {
                        callback(inputName);
                    }
                };
            }).hasReadError;
}

std::string formatRecordsJson(const CompiledPlan& plan, std::span<const normalizer::SinkRecord> records) {
    std::vector<std::string> texts;
    for (const auto& [stepIndex, record] : records) {
        texts.push_back(
            formatRecordJson(record, JsonObject().add("topic", plan.graph.steps[stepIndex].name)));
    }
    return '[' + joinStrings(texts, ",") + ']';
}

std::string formatTraceJson(const CompiledPlan& plan, const Message& message, const MessageResult& result) {
    std::vector<JsonObject> steps;
    for (const TraceEntry& entry : result.trace) {
        const PlanStep& step = plan.graph.steps[entry.stepIndex];
        std::vector<std::string> outputs;
        outputs.reserve(entry.outputs.size());
        for (const PlanRecord& output : entry.outputs) {
            outputs.push_back(formatRecordJson(output));
        }
        steps.push_back(JsonObject()
                            .add("stream", step.stream)
                            .add("kind", getStepKindName(step.kind))
                            .add("name", step.name)
                            .add("parent", entry.parentIndex)
                            .add("outcome", describeOutcome(plan, entry))
                            .add("input", VerbatimJson{entry.input ? formatRecordJson(*entry.input) : "null"})
                            .add("outputs", VerbatimJson{'[' + joinStrings(outputs, ",") + ']'})
                            .addIfNotEmpty("why", explainOutcome(plan, entry)));
    }
    JsonObject object;
    object.add("message", message.toJsonObject())
        .add("result", nameOf(result.verdict))
        .addIfNotEmpty("why", result.reason)
        .add("steps", steps)
        .add("records", VerbatimJson{formatRecordsJson(plan, result.records)});
    return (result.isTraceTruncated ? object.add("truncated", true) : object).getText() + '\n';
}

std::string formatTraceEntry(const Arguments& arguments, const CompiledPlan& plan, const TraceEntry& entry,
                             const std::string& indent) {
    const PlanStep& step = plan.graph.steps[entry.stepIndex];
    std::string text = std::format("{}{}: {}: {}\n", indent, escapeAndTruncate(step.stream),
                                   plan.describeStep(entry.stepIndex), describeOutcome(plan, entry));
    const auto appendDetail = [&](std::string_view detail) {
        text += std::format("{}    {}\n", indent, escapeNonPrintable(detail));
    };
    if (const std::string reason = explainOutcome(plan, entry); !reason.empty()) {
        appendDetail(reason);
    }
    if (arguments.suggestFixes && entry.verdict == Verdict::NoMatch && isExplainedByFilter(plan, entry)) {
        for (const RuleFix& fix :
             findFixes({compileStepFilter(plan, entry.stepIndex), entry.getFilterInput()})) {
            appendDetail("try: " + fix.title);
        }
    }
    for (const PlanRecord& output : entry.outputs) {
        if (step.sinkType == PlanStep::SinkType::Kafka || entry.outputs.size() > 1) {
            appendDetail(formatRecordJson(output));
            continue;
        }
        for (const auto& [name, before, after] : compareRecords(*entry.input, output)) {
            if (before != after) {
                appendDetail(std::format("{}: {} -> {}", name, before.value_or("(absent)"),
                                         after.value_or("(absent)")));
            }
        }
    }
    return text;
}

std::string formatTraceText(const Arguments& arguments, const CompiledPlan& plan,
                            const MessageResult& result) {
    std::string text;
    const std::vector<std::size_t> depths = computeBranchDepths(plan, result.trace);
    for (std::size_t i = 0; i < result.trace.size(); ++i) {
        text += formatTraceEntry(arguments, plan, result.trace[i], std::string(2 * (depths[i] + 1), ' '));
    }
    if (result.trace.empty()) {
        text += std::format("  {}\n", describeEmptyTrace(result));
    }
    return result.isTraceTruncated ? text + "  The rest of the trace is omitted.\n" : text;
}

ExitCode printSinkRecords(const Arguments& arguments, const CompiledPlanPtr& plan,
                          std::span<const std::string> messageFiles) {
    const std::string& topic = *arguments.plan.outputTopic;
    std::vector<std::string> topics;
    std::vector<std::size_t> sinkIndices;
    for (std::size_t i = 0; i < plan->steps.size(); ++i) {
        if (const PlanStep& step = plan->graph.steps[i]; step.sinkType == PlanStep::SinkType::Kafka) {
            topics.push_back(quoteExcerpt(step.name));
            sinkIndices.insert(sinkIndices.end(), step.name == topic ? 1 : 0, i);
        }
    }
    if (sinkIndices.empty()) {
        removeDuplicates(topics);
        throw CommandError{std::format("The plan has no Kafka sink {}. Its sinks: {}.", quoteExcerpt(topic),
                                       topics.empty() ? "none" : joinStrings(topics, ", "))};
    }
    PlanStreamRun run(plan, {arguments.plan.inputTopic, true},
                      {[&](const Block&, std::size_t, const MessageResult& result) {
                          std::string text;
                          for (const PlanRecord& record : getSinkRecords(*plan, result, topic)) {
                              (text += formatRecordJson(record)) += '\n';
                          }
                          return text;
                      }});
    const bool isComplete = streamPlanRuns(arguments, messageFiles, {&run, 1});
    VerdictCounts counts;
    for (const std::size_t sinkIndex : sinkIndices) {
        counts += run.getCounts().byStep[sinkIndex];
    }
    counts.errorCount = run.getCounts().messages.errorCount;
    return reportCountsAndGetExitCode(counts, counts.matchCount, !isComplete);
}

ExitCode printStepCounts(const Arguments& arguments, std::span<const CompiledPlanPtr> plans,
                         std::span<const std::string> messageFiles) {
    std::vector<PlanStreamRun> runs;
    runs.reserve(plans.size());
    for (const CompiledPlanPtr& plan : plans) {
        runs.emplace_back(plan, normalizer::RunOptions{arguments.plan.inputTopic});
    }
    if (!streamPlanRuns(arguments, messageFiles, runs)) {
        return ExitCode::Error;
    }
    for (std::size_t planIndex = 0; planIndex < plans.size(); ++planIndex) {
        const normalizer::Plan& graph = plans[planIndex]->graph;
        for (const std::size_t stepIndex : graph.getStepIndicesInFileOrder()) {
            const PlanStep& step = graph.steps[stepIndex];
            const VerdictCounts& counts = runs[planIndex].getCounts().byStep[stepIndex];
            printLine(arguments.json ? JsonObject()
                                           .add("stream", step.stream)
                                           .add("kind", getStepKindName(step.kind))
                                           .add("name", step.name)
                                           .add("out", counts.matchCount)
                                           .add("dropped", counts.noMatchCount)
                                           .add("error", counts.errorCount)
                                           .add("unknown", counts.unknownCount)
                                           .getText()
                                     : std::format("{}\t{}\t{}\t{}", escapeNonPrintable(step.stream),
                                                   getStepKindName(step.kind), escapeNonPrintable(step.name),
                                                   normalizer::describeStepCounts(counts)));
        }
    }
    return ExitCode::Success;
}

std::optional<std::string> findTopicError(const CompiledPlan& plan, const std::optional<std::string>& topic) {
    if (!topic || std::ranges::contains(plan.graph.inputs, *topic, &normalizer::PlanInput::topic)) {
        return std::nullopt;
    }
    return std::format("The plan has no input topic {}.", quoteExcerpt(*topic));
}

Message readPlanRequestMessage(const Literal& literal, std::string_view line) {
    const Literal* key = literal.findMember("key");
    const Literal* payload = literal.findMember("payload");
    const Literal* payloadText = literal.findMember("payload_text");
    if (literal.kind != Kind::Object ||
        (key != nullptr && key->kind != Kind::String && key->kind != Kind::Null) ||
        (payloadText != nullptr && payloadText->kind != Kind::String)) {
        throw CommandError{
            R"(Each of "messages" must be an object, in which "key" and "payload_text" are strings.)"};
    }
    Message message = Message::withJson(
        key != nullptr && key->kind == Kind::String ? std::optional(key->text) : std::nullopt,
        payload != nullptr ? std::string(payload->span.getSubstring(line)) : "");
    if (payloadText != nullptr) {
        message.payloadKind = PayloadKind::Text;
        message.payload = payloadText->text;
    }
    return message;
}

} // namespace

std::vector<WorkspacePlan> compilePlansOfRules(const LoadedRules& rules) {
    std::vector<WorkspacePlan> plans;
    for (auto& plan : rules.plans.empty() ? std::vector<WorkspacePlanResult>()
                                          : compileWorkspacePlans({rules.saved, {}, rules.plans})) {
        plans.push_back(unwrapOrThrow(std::move(plan)));
    }
    return plans;
}

ExitCode printPlanTraces(const Arguments& arguments, const CompiledPlanPtr& plan,
                         std::span<const std::string> messageFiles) {
    const auto formatResult = [&](const Block& block, std::size_t row, const MessageResult& result) {
        return arguments.json ? formatTraceJson(*plan, block.getMessage(row), result)
                              : escapeAndTruncate(block.getSource(row), 160) + '\n' +
                                    formatTraceText(arguments, *plan, result);
    };
    PlanStreamRun run(plan, {arguments.plan.inputTopic, true, true}, {formatResult, !arguments.json});
    const bool isComplete = streamPlanRuns(arguments, messageFiles, {&run, 1});
    // A message whose result is unknown or an error may still deliver records in another branch.
    std::size_t deliveredCount = 0;
    for (std::size_t i = 0; i < plan->steps.size(); ++i) {
        if (plan->graph.steps[i].sinkType == PlanStep::SinkType::Kafka) {
            deliveredCount += run.getCounts().byStep[i].matchCount;
        }
    }
    return reportCountsAndGetExitCode(run.getCounts().messages, deliveredCount, !isComplete);
}

ExitCode runPlan(const Arguments& arguments) {
    const std::string& path = arguments.operands[0];
    const Workspace workspace = loadRuleFile(arguments, path).workspace;
    std::vector<CompiledPlanPtr> plans;
    for (std::size_t planIndex = 0; planIndex < workspace.plans.size(); ++planIndex) {
        const SavedPlan& saved = workspace.plans[planIndex];
        if (arguments.plan.name && *arguments.plan.name != saved.name) {
            continue;
        }
        const std::string text = unwrapOrThrow(buildEditedPlan(workspace, planIndex)).text;
        const auto plan = normalizer::compilePlan(
            text, parseSemantics(arguments.semanticsName).value_or(Semantics::Engine), saved.suppliedOutputs);
        if (!plan) {
            writeStderr(renderDiagnostic(plan.error(), text, path));
            return ExitCode::Error;
        }
        if (const auto error = findTopicError(**plan, arguments.plan.inputTopic)) {
            throw CommandError{*error};
        }
        plans.push_back(*plan);
    }
    if (plans.empty()) {
        throw CommandError{
            std::format("{} contains no Normalizer stream plan{}.", path,
                        arguments.plan.name ? " named " + quoteExcerpt(*arguments.plan.name) : "")};
    }
    const auto messageFiles = std::span(arguments.operands).subspan(1);
    if (!arguments.plan.printsTraces && !arguments.plan.outputTopic) {
        return printStepCounts(arguments, plans, messageFiles);
    }
    if (plans.size() > 1) {
        throw CommandError{std::format("{} contains {} plans. Select one with --name.", path, plans.size())};
    }
    return arguments.plan.printsTraces ? printPlanTraces(arguments, plans[0], messageFiles)
                                       : printSinkRecords(arguments, plans[0], messageFiles);
}

std::size_t printPlanFindings(const Arguments& arguments, const std::string& path,
                              const Workspace& workspace) {
    std::size_t findingCount = 0;
    for (std::size_t planIndex = 0; planIndex < workspace.plans.size(); ++planIndex) {
        const SavedPlan& saved = workspace.plans[planIndex];
        const std::string text = buildEditedPlan(workspace, planIndex)
                                     .transform([](const EditedPlan& edited) { return edited.text; })
                                     .value_or(saved.text);
        const std::string planPath =
            saved.filePath.isEmpty() || isSameFile(saved.filePath, QString::fromStdString(path))
                ? path
                : formatNativePath(saved.filePath);
        const auto printFinding = [&](std::string_view code, std::size_t offset, const std::string& label,
                                      const std::string& message) {
            const std::size_t line = computePosition(text, offset).line;
            printLine(arguments.json
                          ? JsonObject()
                                .add("code", code)
                                .add("rule", label)
                                .add("file", planPath)
                                .add("line", line)
                                .add("message", message)
                                .getText()
                          : std::format("{}:{}: {}: {}: {}", planPath, line, code, label, message));
            ++findingCount;
        };
        const auto plan = normalizer::compilePlan(text);
        // An invalid filter is reported as a rule.
        if (!plan && (plan.error().code == "bad-plan" || plan.error().code == "bad-mapper")) {
            printFinding("invalid", plan.error().span.begin, "plan", plan.error().message);
        }
        for (const normalizer::PlanFinding& finding :
             plan ? lintPlan(**plan) : std::vector<normalizer::PlanFinding>()) {
            printFinding(finding.code, (*plan)->graph.steps[finding.stepIndex].span.begin,
                         (*plan)->describeStep(finding.stepIndex), finding.message);
        }
    }
    return findingCount;
}

PlanResponse answerPlanRequest(const Literal& request, std::string_view line, Semantics semantics) {
    const Literal* planLiteral = request.findMember("plan");
    const Literal* topic = request.findMember("topic");
    const Literal* messages = request.findMember("messages");
    if (planLiteral == nullptr || messages == nullptr || messages->kind != Kind::Array ||
        (topic != nullptr && topic->kind != Kind::String && topic->kind != Kind::Null)) {
        throw CommandError{
            R"(The request needs "plan" and the array "messages", and "topic" must be a string.)"};
    }
    const auto plan = normalizer::compilePlan(planLiteral->kind == Kind::String
                                                  ? planLiteral->text
                                                  : std::string(planLiteral->span.getSubstring(line)),
                                              semantics);
    if (!plan) {
        return {quoteJsonString("invalid-plan"), {plan.error()}};
    }
    const auto inputTopic =
        topic != nullptr && topic->kind == Kind::String ? std::optional(topic->text) : std::nullopt;
    PlanResponse response{.diagnostics = (*plan)->graph.diagnostics};
    if (const auto error = findTopicError(**plan, inputTopic)) {
        response.diagnostics.push_back(makeWarning("unknown-topic", {}, *error));
    }
    normalizer::PlanRunner runner(*plan, {inputTopic, true});
    std::vector<std::string> entries;
    for (const Literal& message : messages->items) {
        const MessageResult& result = runner.runMessage(readPlanRequestMessage(message, line));
        const bool isDecided = result.verdict == Verdict::Match || result.verdict == Verdict::NoMatch;
        entries.push_back(isDecided ? formatRecordsJson(**plan, result.records)
                                    : quoteJsonString(nameOf(result.verdict)));
        response.reasons.push_back(isDecided ? std::nullopt : std::optional(result.reason));
    }
    response.resultJson = '[' + joinStrings(entries, ",") + ']';
    return response;
}

} // namespace matchbench::cli
