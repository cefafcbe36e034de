// Recognizes the shell command lines in terminal output. Pure functions.
#pragma once

#include <optional>
#include <string_view>

namespace matchbench {

// Groups of client programs that have the same short password options.
enum class ClientFamily { Mqtt, Redis, Nats, Other };

// `word` is a program name or path. Returns nullopt unless it is a known client of a message broker.
std::optional<ClientFamily> findClientFamily(std::string_view word);

// Returns the offset of the command in `line`, which is 0 if it has no prompt, or nullopt if `line` is not a
// command line. Without an unambiguous prompt, only an invocation of a known client counts.
std::optional<std::size_t> findShellCommand(std::string_view line);

// Matches the prompts of PowerShell and cmd.
bool hasWindowsPrompt(std::string_view line);

} // namespace matchbench
