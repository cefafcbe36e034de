// Selects the NATS queue names that represent all queue names. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace matchbench {

// Returns the empty name, for a plain subscription, and if there are `patterns`, one name for each subset of
// them that is exactly the set of matches of some name. Returns nullopt if there are too many.
std::optional<std::vector<std::string>> enumerateQueueNames(std::vector<std::string> patterns);

} // namespace matchbench
