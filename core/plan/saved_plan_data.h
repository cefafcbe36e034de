// What a workspace stores about a plan besides its text. Plain values.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace matchbench::normalizer {

// The transformations applied to a message before it reaches a filter.
struct UpstreamEffects {
    std::vector<std::string> partitionedBy; // Dimensions that replace the key, in order.
    bool isUnknown = false;                 // After a mapper, or if paths have different effects.

    bool operator==(const UpstreamEffects&) const = default;
};

struct PlanRecord {
    std::optional<std::string> key;
    std::string payload; // JSON text, or empty for a null payload.

    bool operator==(const PlanRecord&) const = default;
};

// The user's answer for a step whose result is unknown. It applies only while the function is unchanged.
struct SuppliedOutput {
    std::string function; // The function's minified JSON.
    PlanRecord input;
    std::vector<PlanRecord> outputs;

    bool operator==(const SuppliedOutput&) const = default;
};

// Asserts that the last of `messages` sends exactly `records` to the Kafka topic `sink`. The other messages
// only build up state.
struct SinkExpectation {
    std::optional<std::string> inputTopic; // Every input topic if absent.
    std::vector<PlanRecord> messages;
    std::string sink;
    std::vector<PlanRecord> records;

    bool operator==(const SinkExpectation&) const = default;
};

} // namespace matchbench::normalizer
