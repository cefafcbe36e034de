// Generates unverified candidate edits. findFixes() compiles and evaluates each, and keeps those that give
// the requested verdict.
#pragma once

#include "core/assist/fixes.h"

namespace matchbench {

using FixCandidates = std::vector<RuleFix>;

FixCandidates widenKeyRule(const Rule& rule, std::string_view key);
// `retainedMessages` are other messages that `rule` matches and should continue to match.
FixCandidates narrowKeyRule(const Rule& rule, std::string_view key,
                            std::span<const Message> retainedMessages);
// Each candidate edits only the node that findDecidingNode() returns.
FixCandidates widenContentRule(const Rule& rule, const Message& message);
FixCandidates narrowContentRule(const Rule& rule, const Message& message,
                                std::span<const Message> retainedMessages);

} // namespace matchbench
