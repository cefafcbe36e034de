// The parts of other subcommands that run Normalizer plans. Fatal errors throw CommandError.
#pragma once

#include "app/cli/rule_arguments.h"
#include "core/rule_files/workspace_plans.h"
#include "core/text/json_writer.h"
#include "core/text/literal.h"

namespace matchbench::cli {

// The plans that the filters among `rules` belong to.
std::vector<WorkspacePlan> compilePlansOfRules(const LoadedRules& rules);
// Prints each message's path through `plan`.
ExitCode printPlanTraces(const Arguments& arguments, const normalizer::CompiledPlanPtr& plan,
                         std::span<const std::string> messageFiles);
// Returns the count of findings.
std::size_t printPlanFindings(const Arguments& arguments, const std::string& path,
                              const Workspace& workspace);

struct PlanResponse {
    std::string resultJson;
    Diagnostics diagnostics;
    std::vector<std::optional<std::string>> reasons; // For each message whose result is "error" or "unknown".
};

// The batch operation "plan". `request` was parsed from `line`.
PlanResponse answerPlanRequest(const Literal& request, std::string_view line, Semantics semantics);

} // namespace matchbench::cli
