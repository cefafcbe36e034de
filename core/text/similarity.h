// String similarity, and descriptions of differences that are hard to see. Pure functions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace matchbench {

// Counts insertions, deletions, substitutions and adjacent transpositions of bytes. Only the first 64 bytes
// are compared.
std::size_t computeEditDistance(std::string_view left, std::string_view right);

// Returns the candidate that `input` is most likely a typo of, or nullopt if none is similar enough.
std::optional<std::string_view> findClosestMatch(std::string_view input,
                                                 std::span<const std::string_view> candidates);

// Describes how two unequal but visually similar strings differ ("letter case", "a space at the end").
// Returns nullopt for other strings.
std::optional<std::string> describeLookalikeDifference(std::string_view expected, std::string_view actual);

} // namespace matchbench
