// What terminals and log collectors add to each line of a tool's output: ANSI escape sequences, and the
// prefixes of docker compose, kubectl, journalctl and logging libraries. Pure functions and plain values.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

enum class PrefixPart : std::uint8_t {
    Time,
    ComposeService, // "sub-1  | "
    KubectlSource,  // "[pod/sub-7d9f/main] "
    ContainerLog,   // "stdout F "
    SyslogSource,   // "edge mosquitto_sub[812]: "
    LogLevel,
    Indent, // Two spaces, a tab or "> ", as in Markdown.
};

struct LineDecorations {
    bool hasEscapeSequences = false;
    std::vector<PrefixPart> prefixParts; // In line order.
    bool keepsTime = false;              // The last time of the prefix stays at the start of the line.

    bool isEmpty() const { return !hasEscapeSequences && prefixParts.empty(); }
    // Appends `text`, which starts at a line start, without its decorations. No line is added or removed.
    void appendUndecoratedText(std::string_view text, std::string& out) const;
    std::string removeFrom(std::string_view text) const;
};

// False if the only escape sequences are inside payloads, where they are data.
bool hasTerminalEscapeSequences(std::string_view sample);
// Returns the parts that nearly all lines of `sample` start with.
std::vector<PrefixPart> findPrefixParts(std::string_view sample);
// Returns the first time among the prefix parts or leading tokens of `line`, or an empty view.
std::string_view findLeadingTime(std::string_view line);
bool isLogLevel(std::string_view word);

} // namespace matchbench
