// Log formats as data: regular expressions with named groups, and sample lines that the tests read. A user's
// line pattern becomes one too. Plain values and pure functions.
//
// The groups `key`, `payload` and `time` are those parts of the message. `truncated` is a payload whose end
// is missing, and `size` is the stated size of the payload. Any other group is metadata. A pattern
// with neither a key nor a payload describes lines to skip.
#pragma once

#include "core/messages/format.h"

#include <span>
#include <string_view>
#include <vector>

namespace matchbench {

struct LogPattern {
    // Text that the first line contains. If no pattern with its marker matches a line, that line is
    // malformed.
    std::string_view marker;
    std::string_view regex;
    std::size_t lineCount = 1;
    // A pattern applies to the text from its marker on, which is faster than searching a long prefix.
    bool startsAtMarker = false;
};

struct LogSample {
    std::string_view text;
    std::string_view expectedJsonLine; // See Message::toJsonLine().
};

enum class LogKind : std::uint8_t {
    // Most lines are messages. Those that neither are nor match `skipRegex` are malformed.
    MessageList,
    // A client's output. One line that matches `signatureRegex` identifies it.
    ClientOutput,
    // Messages among other events, after any prefix. Payloads in other formats may quote its lines, so it is
    // detected last.
    EventLog,
};

struct LogFormat {
    std::string_view id;
    std::string_view title;
    LogKind kind = LogKind::MessageList;
    std::vector<LogPattern> patterns; // The first that matches applies.
    std::string_view signatureRegex;
    std::string_view skipRegex; // If empty, any line without a marker is skipped, except in a MessageList.
    std::string_view emptyInputError;
    bool hasEscapedGroups = false; // A group in double quotes has C escapes.
    bool isKeyChecked = false;     // The patterns are so general that a key needs evidence.
    // Completes a record that a pattern has filled.
    void (*adjustRecord)(Record& record) = nullptr;
    std::vector<LogSample> samples;
};

constexpr std::string_view rosTopicsFormatId = "ros2-topics";
constexpr std::string_view linePatternFormatId = "line-pattern";

std::span<const LogFormat> getLogFormats();
// `id` must be that of one of getLogFormats().
const LogFormat& getLogFormat(std::string_view id);
std::shared_ptr<const Reader> createLogReader(const LogFormat& format);
// `format` must have static storage.
Format makeLogFormat(const LogFormat& format);
DetectedFormatResult createLinePatternReader(std::string_view linePattern);

} // namespace matchbench
