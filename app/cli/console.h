// Console output, and the exception that aborts a subcommand.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace matchbench::cli {

// main() prints `message` and exits with ExitCode::Error. `message` is empty if the error is already
// reported.
struct CommandError {
    std::string message;
};

void writeStdout(std::string_view text);
void printLine(std::string_view line);
// Exits with ExitCode::Error if a write failed, so that truncated output never has a success status.
void flushOutput();
// Writes `line` to standard error, prefixed with the program name.
void reportMessage(std::string_view line);
void writeStderr(std::string_view text);

template <class Expected>
auto unwrapOrThrow(Expected result) {
    if (!result) {
        throw CommandError{std::string(result.error())};
    }
    if constexpr (!std::is_void_v<typename Expected::value_type>) {
        return std::move(*result);
    }
}

} // namespace matchbench::cli
