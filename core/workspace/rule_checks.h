// Lint and expectation checks on a workspace's rules, shared by the UI and the CLI. Pure functions.
#pragma once

#include "core/analysis/lint.h"
#include "core/workspace/workspace.h"

namespace matchbench {

// `compiledRules` is parallel to `rules`. Returns nullopt if cancelled.
std::optional<std::vector<Finding>> lintSavedRules(std::span<const SavedRule> rules,
                                                   std::span<const RulePtr> compiledRules,
                                                   const std::stop_token& stopToken = {});

struct ExpectationResult {
    std::string ruleLabel;
    std::string description;
    std::string failureMessage; // Empty if the expectation is satisfied.
    // Set if it is satisfied under the manual's semantics, but not in the real engine.
    std::string engineFailureMessage;
};

std::vector<ExpectationResult> checkExpectations(std::span<const SavedRule> rules);
std::string toJUnitXml(std::string_view suiteName, std::span<const ExpectationResult> results);

} // namespace matchbench
