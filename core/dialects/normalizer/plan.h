// A Normalizer stream plan: its functions and sinks, connected as the engine's builder connects them. Plain
// values and pure functions.
#pragma once

#include "core/plan/saved_plan_data.h"
#include "core/text/diagnostic.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench::normalizer {

struct PlanStep {
    enum class Kind : std::uint8_t { Filter, Mapper, Sink };
    enum class SinkType : std::uint8_t { None, Kafka, Stream, Unsupported };

    Kind kind = Kind::Filter;
    std::string stream;
    std::string name;               // A function's name or class; a sink's topic.
    std::optional<Span> filterSpan; // Not set for a user-defined class.
    std::string filterName;
    Span span;
    SinkType sinkType = SinkType::None;
    std::optional<std::string> partitionDimension;
    std::optional<std::size_t> formatterIndex; // The FormatterFlatMapper step that contains this filter.
    std::vector<std::size_t> nestedFilterIndices;
    std::vector<std::size_t> successorIndices; // In delivery order.
    UpstreamEffects upstream;
    // For a stream sink that joins its target after the builder attached the target's functions or sinks.
    bool bypassesFunctions = false;
    bool bypassesSinks = false;
};

// The subscription of one stream to one topic.
struct PlanInput {
    std::string topic;
    std::string stream;
    bool dropsEmptyMessages = true; // Those with neither a key nor a payload.
    std::vector<std::size_t> successorIndices;
};

struct Plan {
    std::vector<PlanInput> inputs;
    // In file order, except that nested filters come last: workspaces refer to steps by index.
    std::vector<PlanStep> steps;
    // The steps that the builder attaches, each after its predecessors. Excludes nested filters.
    std::vector<std::size_t> attachmentOrder;
    Diagnostics diagnostics; // An error means that the engine would not load the plan.

    std::vector<std::size_t> getStepIndicesInFileOrder() const;
};

bool isPlan(std::string_view text);
Plan parsePlan(std::string_view text);
// Fills in the edges of `plan`, whose streams are `streamNames` in file order.
void connectPlanSteps(Plan& plan, const std::vector<std::string>& streamNames);

std::string_view getStepKindName(PlanStep::Kind kind);

} // namespace matchbench::normalizer
