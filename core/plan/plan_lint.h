// Static checks of a plan, independent of the samples. Pure functions.
#pragma once

#include "core/plan/compiled_plan.h"

#include <stop_token>

namespace matchbench::normalizer {

struct PlanFinding {
    std::size_t stepIndex = 0;
    std::string code; // "unreachable-sink", "join-bypass" or "dead-after-conversion".
    std::string message;
};

// In file order. A sink or a filter is reported only if that is proved. Incomplete if stopped.
std::vector<PlanFinding> lintPlan(const CompiledPlan& plan, const std::stop_token& stopToken = {});

} // namespace matchbench::normalizer
