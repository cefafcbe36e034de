// Finds the rules of a workspace in a new version of their file. Line numbers and indices shift when a file
// is edited, so rules are identified by their container, attributes and text. Pure functions.
#pragma once

#include "core/workspace/workspace.h"

namespace matchbench {

struct RuleMatch {
    std::size_t index = 0; // Into `fileRules`.
    // The file has an indistinguishable rule that could equally be the counterpart.
    bool isAmbiguous = false;
};

// Returns the counterpart of each of `rules`, or nullopt if it has none. No counterpart is used twice. Both
// lists have origins and are in file order.
std::vector<std::optional<RuleMatch>> matchRules(std::span<const SavedRule> rules,
                                                 std::span<const SavedRule> fileRules);

} // namespace matchbench
