// Line heuristics for format detection and for skipping terminal output around the data. Pure functions.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace matchbench {

class BlockBuilder;

// Returns the first 400 lines that could start a message, which excludes blank lines, prompts, status lines
// and the continuation lines of pretty-printed JSON.
std::vector<std::string_view> getLeadingLines(std::string_view sample);
// Applies `predicate` to getLeadingLines(sample). False if there are no such lines.
bool matchesAtLeastHalfOfLines(std::string_view sample,
                               const std::function<bool(std::string_view)>& predicate);
bool matchesAnyLine(std::string_view sample, const std::function<bool(std::string_view)>& predicate);
// Returns whether `sample` has a terminated line that could start a message, the minimum for format
// detection.
bool containsMessage(std::string_view sample);

// Removes the "^C" that a terminal echoes at the start of a line.
std::string_view removeInterruptEcho(std::string_view line);
// Matches a shell command line (see findShellCommand), or a status line of a capture tool.
bool isPromptOrStatusLine(std::string_view line);
// Returns whether `line` is blank, a prompt or a status line. For the last two, adds a warning to `builder`.
bool skipNonMessageLine(std::string_view line, BlockBuilder& builder);

} // namespace matchbench
