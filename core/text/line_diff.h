// The difference between two texts, line by line. Pure functions.
#pragma once

#include <string>
#include <string_view>

namespace matchbench {

// Returns the hunks of a unified diff with three lines of context, or "" if the texts are equal. Line endings
// are compared, and are printed as LF.
std::string formatUnifiedDiff(std::string_view oldText, std::string_view newText);

} // namespace matchbench
