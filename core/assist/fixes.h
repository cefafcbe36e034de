// Finds small edits that make a rule match, or stop matching, a message. Every returned fix has been compiled
// and evaluated. Pure functions.
#pragma once

#include "core/match/evaluation.h"
#include "core/match/expectation.h"

namespace matchbench {

struct RuleFix {
    std::string title;
    std::string text;
    // Changes in the matching samples; 0 if FixRequest::evaluation is null.
    std::size_t gainedCount = 0;
    std::size_t lostCount = 0;
    std::size_t brokenExpectationCount = 0;
};

struct FixRequest {
    const Rule& rule; // May be invalid; the search then starts from the fixes of its diagnostics.
    const Message& message;
    bool shouldMatch = true;
    const Evaluation* evaluation = nullptr; // An evaluation of `rule`, or null.
    std::span<const Expectation> expectations;
};

// Returns the best fixes first: those that break no expectation and change the verdicts of the fewest other
// messages.
std::vector<RuleFix> findFixes(const FixRequest& request, const std::stop_token& stopToken = {});

} // namespace matchbench
