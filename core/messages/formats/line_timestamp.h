// Parses the timestamp prefix of a capture line. Pure functions.
#pragma once

#include <optional>
#include <string_view>

namespace matchbench {

struct TimestampedLine {
    std::string_view time;
    std::string_view rest;
};

// Accepts a date and time, a time of day or Unix time, optionally with a zone, brackets or a colon, followed
// by a space or a tab.
std::optional<TimestampedLine> splitTimestamp(std::string_view line);
// For detection. Rejects an integer that only a payload follows, which is more likely a key.
std::optional<TimestampedLine> splitLikelyTimestamp(std::string_view line);
// Matches "Jan  6 10:00".
bool startsWithSyslogDate(std::string_view text);

} // namespace matchbench
