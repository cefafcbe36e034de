// Reasoning about MQTT filters in which the username or the client id is symbolic. Pure functions.
#pragma once

#include "core/access/access_policy.h"

namespace matchbench {

// Both are true only if the relation holds for all identifiers; false is inconclusive.
bool includesSymbolicFilter(std::string_view outer, std::string_view inner);
bool areSymbolicFiltersDisjoint(std::string_view left, std::string_view right);

struct SymbolicMatch {
    std::string filter; // A FormulaRule::symbolicFilter.
    std::string text;   // The key or subscription that `filter` is assumed to match.
};

// Returns a few variants of `client` with identifiers that are taken from the texts of `matches`, so that
// each filter matches up to its last identifier. A heuristic for finding witnesses.
std::vector<AccessClient> solveIdentifiers(const AccessClient& client,
                                           std::span<const SymbolicMatch> matches);

} // namespace matchbench
