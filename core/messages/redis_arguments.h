// Splits and quotes command arguments with the syntax of redis-cli. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

// Returns nullopt if a quote is unterminated, or a closing quote is not followed by whitespace or the end of
// `line`.
std::optional<std::vector<std::string>> splitRedisArguments(std::string_view line);
// Formats one argument, quoted if necessary. Any `bytes` round-trip through splitRedisArguments().
std::string formatRedisArgument(std::string_view bytes);

} // namespace matchbench
