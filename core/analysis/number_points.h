// Computes a finite set of numbers that represents all numbers, relative to the constants in a set of
// predicates. Pure functions.
#pragma once

#include "core/text/value.h"

namespace matchbench {

// If `pointsPerInterval` is 0, returns one number that is not in `constants`. Otherwise returns the
// equivalent representations of each constant, `pointsPerInterval` doubles in each interval between and
// beyond the constants, and both infinities.
std::vector<Value> computeNumberPoints(std::span<const Value> constants, std::size_t pointsPerInterval);

// Whether the Java text of some number may start with `prefix`.
bool isPossibleNumberPrefix(std::string_view prefix);
// Returns a non-exhaustive list of numbers whose Java text starts with `prefix`.
std::vector<Value> findNumbersWithPrintedPrefix(std::string_view prefix);

} // namespace matchbench
