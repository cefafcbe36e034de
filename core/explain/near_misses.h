// Groups the messages that a rule does not match by cause, and ranks the groups by distance from a match.
// Pure functions.
#pragma once

#include "core/match/evaluation.h"

namespace matchbench {

struct NearMissGroup {
    std::string cause;
    unsigned distance = 0;
    std::vector<std::uint32_t> rows; // In the store's order.
};

struct NearMisses {
    // In ascending order of distance. Every message with Verdict::NoMatch is in one group.
    std::vector<NearMissGroup> groups;
    // For a content rule, the number of messages that each node matches in isolation, in pre-order.
    std::vector<std::size_t> matchCountByNode;
};

std::optional<NearMisses> findNearMisses(const Rule& rule, const Evaluation& evaluation,
                                         const std::stop_token& stopToken = {});

} // namespace matchbench
