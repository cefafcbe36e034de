// A plan that the engine would load, with its filters lowered. Immutable and thread-safe.
#pragma once

#include "core/dialects/normalizer/plan.h"
#include "core/match/rule.h"
#include "core/text/literal.h"

#include <expected>
#include <map>
#include <memory>
#include <span>

namespace matchbench::normalizer {

struct CompiledStep {
    const Literal* function = nullptr; // For a sink, its filter or null.
    std::string className;             // Without the package.
    std::optional<Condition> filter;
    bool isSkipped = false;    // The engine has no such class.
    std::string unknownReason; // Set if the step runs a user-defined class.
    std::map<std::string, std::vector<PlanRecord>>
        suppliedOutputs; // By computeRecordIdentity() of the input.
};

struct CompiledPlan {
    std::string text;
    Semantics semantics = Semantics::Engine;
    Literal root;
    Plan graph;
    std::vector<CompiledStep> steps; // Parallel to graph.steps.
    bool hasState = false;           // A message's result may depend on prior messages.

    // The value of SuppliedOutput::function for the step.
    std::string getFunctionJson(std::size_t stepIndex) const;
    // For example `filter isHot`.
    std::string describeStep(std::size_t stepIndex) const;
};

using CompiledPlanPtr = std::shared_ptr<const CompiledPlan>;

// The error is the reason why the engine would not load the plan.
std::expected<CompiledPlanPtr, Diagnostic> compilePlan(std::string text,
                                                       Semantics semantics = Semantics::Engine,
                                                       std::span<const SuppliedOutput> suppliedOutputs = {});
// Returns the first error in the properties of a mapper, if there is one.
Diagnostics findMapperErrors(std::string text);

// Equal for records with equal keys and payloads, regardless of member order and spelling.
std::string computeRecordIdentity(const PlanRecord& record);
// The payload is null unless the engine reads it as a JSON object.
PlanRecord toPlanRecord(const Message& message);
Message toMessage(const PlanRecord& record);
// {"key": ..., "payload": ...}, after the members of `object`.
std::string formatRecordJson(const PlanRecord& record, JsonObject object = {});
// Parses a sequence of the objects that formatRecordJson() writes.
std::expected<std::vector<PlanRecord>, Diagnostic> parseRecords(std::string_view text);

} // namespace matchbench::normalizer
