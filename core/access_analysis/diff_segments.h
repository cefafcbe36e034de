// Selects finitely many segments that represent all segments for a set of tests. Pure functions.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace matchbench {

// Literal fragments with any text between them. A single fragment is a literal.
using GlobFragments = std::vector<std::string>;

// Returns a shortest valid, non-empty text for each non-empty subset of `globs` that is exactly the set of
// matches of some text. Adds its cost to `workUnits`, and returns nullopt if that exceeds `maxWorkUnits`.
std::optional<std::vector<std::string>>
findGlobInstances(std::span<const GlobFragments> globs,
                  const std::function<bool(const std::string&)>& isValid, std::size_t& workUnits,
                  std::size_t maxWorkUnits);

} // namespace matchbench
