// Static checks of a rule or a rule set, independent of the samples. Pure functions.
#pragma once

#include "core/analysis/comparison.h"
#include "core/jobs/parallel.h"

namespace matchbench {

// Warns if `rule` never matches, always matches or has a dead branch.
Diagnostics lintSingleRule(const Rule& rule);

struct Finding {
    std::size_t ruleIndex = 0;
    // "invalid", "duplicate", "covered", "overlap", "unproved", or a code from lintSingleRule().
    std::string code;
    std::string message;
    std::optional<std::size_t> otherRuleIndex;
    std::optional<Message> witness;
};

struct LintRequest {
    std::span<const RulePtr> rules;
    // Only rules with equal roles are compared, because a deny rule inside an allow rule is not an error.
    std::function<std::string(std::size_t)> getRuleRole;
    std::function<std::string(std::size_t)> getRuleName;
};

// Returns the findings in rule order, or nullopt if cancelled. Each rule gets only its most severe finding
// about other rules, so the number of findings is linear in the number of rules.
std::optional<std::vector<Finding>> lintRules(const LintRequest& request,
                                              const std::stop_token& stopToken = {});

// If a role has more content rules than this, each is checked for overlap with only a few of the others.
constexpr std::size_t maxContentRulesForFullOverlapCheck = 100;

} // namespace matchbench
