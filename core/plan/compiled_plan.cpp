#include "core/plan/compiled_plan.h"

#include "core/dialects/normalizer/filter.h"
#include "core/plan/plan_runner.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>

namespace matchbench::normalizer {
namespace {

constexpr std::string_view invalidMapperCode = "bad-mapper";

// `parent` must contain an item with `span`, at any depth.
const Literal& findLiteralAt(const Literal& parent, Span span) {
    const Literal* literal = &parent;
    while (literal->span != span) {
        literal = &*std::prev(std::ranges::upper_bound(literal->items, span.begin, {},
                                                       [](const Literal& item) { return item.span.begin; }));
    }
    return *literal;
}

bool hasValidPayload(const PlanRecord& record) {
    return record.payload.empty() || toMessage(record).getPayloadValue().getKind() == Kind::Object;
}

// Also searches the filters inside `function`.
const Literal* findUserDefinedClass(const Literal& function) {
    const Literal* className = function.findMember("className");
    if (className != nullptr && isUserDefinedClass(className->text)) {
        return className;
    }
    const Literal* properties = function.findMember("properties");
    const Literal* filters = properties != nullptr ? properties->findMember("filters") : nullptr;
    for (const Literal& filter :
         filters != nullptr ? std::span(filters->items) : std::span<const Literal>()) {
        if (const Literal* nestedName = findUserDefinedClass(filter)) {
            return nestedName;
        }
    }
    return nullptr;
}

std::expected<CompiledStep, Diagnostic> compileStep(const CompiledPlan& plan, const PlanStep& step) {
    const Literal& literal = findLiteralAt(plan.root, step.span);
    const Literal* function = step.kind == PlanStep::Kind::Sink ? literal.findMember("filter") : &literal;
    if (function == nullptr || (function != &literal && function->kind == Kind::Null)) {
        return CompiledStep();
    }
    CompiledStep compiled{function};
    if (const Literal* className = function->findMember("className")) {
        compiled.className = className->text.substr(className->text.rfind('.') + 1);
    }
    if (const Literal* className = findUserDefinedClass(*function)) {
        compiled.unknownReason =
            std::format("{} is a user-defined class.", escapeAndTruncate(className->text, 200));
    } else if (step.filterSpan) {
        LoweringResult lowered;
        const auto filter = parseFilter(*function, plan.semantics, lowered, step.formatterIndex.has_value());
        if (!filter) {
            return std::unexpected(*findFirstError(lowered.diagnostics));
        }
        compiled.filter = lowerFilterWithoutInputGuard(*filter);
        compiled.isSkipped = filter->filterClass == FilterClass::Skipped;
    } else if (step.kind == PlanStep::Kind::Sink) {
        return std::unexpected(makeError(std::string(invalidMapperCode),
                                         function->findMember("className")->span,
                                         "A sink's filter must be a filter, not a mapper."));
    }
    return compiled;
}

std::expected<PlanRecord, Diagnostic> parseRecord(const Literal& literal, std::string_view text) {
    const Literal* key = literal.findMember("key");
    const Literal* payload = literal.findMember("payload");
    if (payload == nullptr || (payload->kind != Kind::Object && payload->kind != Kind::Null) ||
        (key != nullptr && key->kind != Kind::String && key->kind != Kind::Null)) {
        return std::unexpected(makeError(
            "bad-record", literal.span,
            R"(A record needs a "payload" that is an object or null, and its "key" must be a string or null.)"));
    }
    return PlanRecord{key != nullptr && key->kind == Kind::String ? std::optional(key->text) : std::nullopt,
                      payload->kind == Kind::Object ? minifyJson(payload->span.getSubstring(text)) : ""};
}

} // namespace

std::string CompiledPlan::getFunctionJson(std::size_t stepIndex) const {
    const Literal* function = steps[stepIndex].function;
    return minifyJson(
        (function != nullptr ? function->span : graph.steps[stepIndex].span).getSubstring(text));
}

std::string CompiledPlan::describeStep(std::size_t stepIndex) const {
    const PlanStep& step = graph.steps[stepIndex];
    return std::format(
        "{} {}", step.sinkType == PlanStep::SinkType::Stream ? "stream sink" : getStepKindName(step.kind),
        escapeAndTruncate(step.name));
}

std::expected<CompiledPlanPtr, Diagnostic> compilePlan(std::string text, Semantics semantics,
                                                       std::span<const SuppliedOutput> suppliedOutputs) {
    auto plan = std::make_shared<CompiledPlan>(std::move(text), semantics);
    plan->graph = parsePlan(plan->text);
    if (const Diagnostic* error = findFirstError(plan->graph.diagnostics)) {
        return std::unexpected(*error);
    }
    plan->root = readLiteral(plan->text, Syntax::Json).value();
    for (const PlanStep& step : plan->graph.steps) {
        auto compiled = compileStep(*plan, step);
        if (!compiled) {
            return std::unexpected(std::move(compiled.error()));
        }
        plan->steps.push_back(std::move(*compiled));
        const std::string functionJson =
            suppliedOutputs.empty() ? "" : plan->getFunctionJson(plan->steps.size() - 1);
        for (const SuppliedOutput& supplied : suppliedOutputs) {
            if (minifyJson(supplied.function) == functionJson) {
                if (!std::ranges::all_of(supplied.outputs, hasValidPayload)) {
                    return std::unexpected(
                        makeError("bad-supplied-output", step.span,
                                  "A supplied output of this step has a payload that is not a JSON object."));
                }
                plan->steps.back().suppliedOutputs[computeRecordIdentity(supplied.input)] = supplied.outputs;
            }
        }
    }
    try {
        plan->hasState = PlanRunner(plan).hasState();
    } catch (const PlanLoadError& error) {
        return std::unexpected(makeError(std::string(invalidMapperCode), error.span, error.reason));
    }
    return plan;
}

Diagnostics findMapperErrors(std::string text) {
    const auto plan = compilePlan(std::move(text));
    return !plan && plan.error().code == invalidMapperCode ? Diagnostics{plan.error()} : Diagnostics();
}

std::string computeRecordIdentity(const PlanRecord& record) {
    return formatJson(record.key) +
           toJson(toMessage(record).getPayloadValue().getView(), MemberOrder::Sorted);
}

PlanRecord toPlanRecord(const Message& message) {
    // Jackson ignores whatever follows the first value.
    const auto literal = readLiteralAt(message.payload, 0, Syntax::Json, 0);
    return {message.key, literal && literal->kind == Kind::Object
                             ? minifyJson(literal->span.getSubstring(message.payload))
                             : ""};
}

Message toMessage(const PlanRecord& record) {
    return Message::withJson(record.key, record.payload);
}

std::string formatRecordJson(const PlanRecord& record, JsonObject object) {
    return object.add("key", record.key)
        .add("payload", VerbatimJson{record.payload.empty() ? std::string_view("null") : record.payload})
        .getText();
}

std::expected<std::vector<PlanRecord>, Diagnostic> parseRecords(std::string_view text) {
    const auto literals = trimWhitespace(text).empty() ? std::vector<Literal>() : readJsonValues(text);
    if (!literals) {
        return std::unexpected(literals.error());
    }
    std::vector<PlanRecord> records;
    for (const Literal& literal : *literals) {
        auto record = parseRecord(literal, text);
        if (!record) {
            return std::unexpected(std::move(record.error()));
        }
        records.push_back(std::move(*record));
    }
    return records;
}

} // namespace matchbench::normalizer
