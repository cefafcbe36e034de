// A key tree with the match count, last message and rate of each node. Immutable, and safe on any thread.
#pragma once

#include "core/assist/key_tree.h"
#include "ui/session/match_results.h"

namespace matchbench::ui {

struct KeyStatistics {
    SampleSetPtr samples;
    std::shared_ptr<const KeyTree> tree; // Of samples->store.
    VerdictMeaning verdictMeaning = VerdictMeaning::Match;
    ArrivalTime time; // At which the rates and ages apply.
    // These are indexed by node id.
    std::vector<std::uint32_t> matchCounts; // Empty if there is no evaluation.
    std::vector<std::uint32_t> lastRows;    // KeyTree::noRow if only descendants have messages.
    std::vector<float> rates; // Messages per second, with descendants. Empty without live input.
};

// Reuses the tree of `previous`, which may be null, where it can. Returns null if stopped.
std::shared_ptr<const KeyStatistics> buildKeyStatistics(const MessageTableSnapshot& snapshot, char separator,
                                                        ArrivalTime now, const KeyStatistics* previous,
                                                        const std::stop_token& stopToken);

} // namespace matchbench::ui
