#include "core/messages/line_decorations.h"

#include "core/messages/formats/detection.h"
#include "core/messages/formats/key_evidence.h"
#include "core/messages/formats/line_timestamp.h"
#include "core/text/strings.h"

#include <algorithm>
#include <array>
#include <optional>

namespace matchbench {
namespace {

constexpr char escapeCharacter = '\x1b';

// `text` starts with ESC. Returns the length of a CSI, OSC or character set sequence, or 0.
std::size_t getEscapeSequenceLength(std::string_view text) {
    if (text.size() < 3) {
        return 0;
    }
    if (text[1] == ']') {
        const std::size_t end = text.find_first_of("\a\x1b", 2);
        if (end == notFound) {
            return 0;
        }
        return text[end] == '\a' ? end + 1 : std::min(end + 2, text.size());
    }
    if (text[1] != '[') {
        return text[1] == '(' ? 3 : 0;
    }
    std::size_t length = 2;
    while (length < text.size() && text[length] >= ' ' && text[length] <= '?') {
        ++length;
    }
    return length < text.size() && text[length] >= '@' && text[length] <= '~' ? length + 1 : 0;
}

// The result is a view into `line` or `buffer`.
std::string_view removeEscapeSequences(std::string_view line, std::string& buffer) {
    std::size_t offset = line.find(escapeCharacter);
    if (offset == notFound) {
        return line;
    }
    buffer.clear();
    for (; offset != notFound; offset = line.find(escapeCharacter)) {
        const std::size_t length = getEscapeSequenceLength(line.substr(offset));
        buffer.append(line.substr(0, length == 0 ? offset + 1 : offset));
        line.remove_prefix(offset + std::max<std::size_t>(length, 1));
        // A terminal overwrites the text before a carriage return, such as a spinner.
        if (line.starts_with('\r')) {
            buffer.clear();
            line.remove_prefix(1);
        }
    }
    return buffer.append(line);
}

using RestOfLine = std::optional<std::string_view>;

// Returns the text after `separator` and one space, which a line without content may lack.
RestOfLine skipSeparator(std::string_view text, char separator) {
    if (!text.starts_with(separator) || (text.size() > 1 && text[1] != ' ')) {
        return std::nullopt;
    }
    return text.substr(std::min<std::size_t>(2, text.size()));
}

RestOfLine skipComposeService(std::string_view line) {
    const auto nameLength = static_cast<std::size_t>(
        std::ranges::find_if_not(line, [](char c) { return isWordCharacter(c) || contains("-.@", c); }) -
        line.begin());
    const std::size_t barOffset = line.find_first_not_of(' ', nameLength);
    if (nameLength == 0 || barOffset == notFound || barOffset == nameLength) {
        return std::nullopt;
    }
    // "orders.new | text" is a subject. The name of a Swarm task has both a dot and an at sign.
    const std::string_view name = line.substr(0, nameLength);
    return contains(name, '.') && !contains(name, '@') ? std::nullopt
                                                       : skipSeparator(line.substr(barOffset), '|');
}

RestOfLine skipSyslogSource(std::string_view line, std::string_view time) {
    const std::size_t hostEnd = time.empty() ? notFound : line.find(' ');
    const std::size_t programEnd = hostEnd == notFound ? notFound : line.find_first_of(": ", hostEnd + 1);
    if (programEnd == notFound || contains(line.substr(0, hostEnd), '/') ||
        (line[programEnd - 1] != ']' && !startsWithSyslogDate(time))) {
        return std::nullopt;
    }
    return skipSeparator(line.substr(programEnd), ':');
}

// Accepts "INFO x", "[info] x", "info: x", "- INFO - x" and Python's "INFO:root:x".
RestOfLine skipLogLevel(std::string_view line, bool followsTime) {
    line.remove_prefix(std::min(line.find_first_not_of(followsTime ? " -|" : ""), line.size()));
    const bool isBracketed = line.starts_with('[');
    line.remove_prefix(isBracketed ? std::min(line.find_first_not_of(' ', 1), line.size()) : 0);
    const std::string_view word(line.begin(), std::ranges::find_if_not(line, isLetter));
    if (!isLogLevel(word) || word.size() == line.size()) {
        return std::nullopt;
    }
    line.remove_prefix(word.size());
    const bool isUpperCase = word.back() <= 'Z';
    if (isBracketed) {
        line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
        if (!line.starts_with(']')) {
            return std::nullopt;
        }
        line.remove_prefix(line.starts_with("]:") ? 2 : 1);
    } else if (line.starts_with(':')) {
        const std::size_t loggerEnd = line.find_first_of(": \t/", 1);
        line.remove_prefix(isUpperCase && loggerEnd != notFound && line[loggerEnd] == ':' ? loggerEnd + 1
                                                                                          : 1);
    } else if (!isUpperCase || !isSpace(line[0]) || (!followsTime && line.substr(1).starts_with('{'))) {
        return std::nullopt; // "error {…}" is a key and a payload.
    }
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    return line.starts_with("- ") || line.starts_with("| ") ? line.substr(2) : line;
}

// Updates `time` if `part` is a time.
RestOfLine skipPrefixPart(PrefixPart part, std::string_view line, std::string_view& time) {
    switch (part) {
    case PrefixPart::Time:
        return splitTimestamp(line).transform([&](const TimestampedLine& timestamped) {
            time = timestamped.time;
            return timestamped.rest;
        });
    case PrefixPart::ComposeService: return skipComposeService(line);
    case PrefixPart::KubectlSource:
        return line.starts_with("[pod/")
                   ? skipSeparator(line.substr(std::min(line.find(']'), line.size())), ']')
                   : std::nullopt;
    case PrefixPart::ContainerLog:
        return line.starts_with("stdout ") || line.starts_with("stderr ") ? skipSeparator(line.substr(7), 'F')
                                                                          : std::nullopt;
    case PrefixPart::SyslogSource: return skipSyslogSource(line, time);
    case PrefixPart::Indent:
        if (line.starts_with("  ") || line.starts_with("> ")) {
            return line.substr(2);
        }
        return line.starts_with('\t') || line == ">" ? RestOfLine(line.substr(1)) : std::nullopt;
    case PrefixPart::LogLevel: return skipLogLevel(line, !time.empty());
    }
    return std::nullopt;
}

} // namespace

bool isLogLevel(std::string_view word) {
    constexpr std::array<std::string_view, 16> levels{
        "info",  "debug", "warn", "warning", "error", "trace", "notice", "verbose",
        "fatal", "inf",   "dbg",  "wrn",     "err",   "trc",   "severe", "critical"};
    return std::ranges::any_of(levels, [word](std::string_view level) {
        return std::ranges::equal(word, level, [](char actual, char expected) {
            return actual == expected || actual + ('a' - 'A') == expected;
        });
    });
}

void LineDecorations::appendUndecoratedText(std::string_view text, std::string& out) const {
    std::string buffer;
    for (std::size_t offset = 0; offset < text.size();) {
        const Line line = getLineAt(text, offset);
        std::string_view rest = hasEscapeSequences ? removeEscapeSequences(line.text, buffer) : line.text;
        std::string_view time;
        for (const PrefixPart part : prefixParts) {
            rest = skipPrefixPart(part, rest, time).value_or(rest);
        }
        if (keepsTime && !time.empty() && !rest.empty() && !isPromptOrStatusLine(rest)) {
            out.append(time).push_back(' ');
        }
        const std::size_t lineEnd = offset + line.text.size();
        out.append(rest).append(text.substr(lineEnd, line.nextOffset - lineEnd));
        offset = line.nextOffset;
    }
}

std::string LineDecorations::removeFrom(std::string_view text) const {
    std::string result;
    result.reserve(text.size());
    appendUndecoratedText(text, result);
    return result;
}

bool hasTerminalEscapeSequences(std::string_view sample) {
    for (std::size_t offset = sample.find(escapeCharacter); offset != notFound;) {
        const Line line = getLineAt(sample, sample.rfind('\n', offset) + 1);
        const std::string_view before = line.text.substr(0, offset - (sample.rfind('\n', offset) + 1));
        // A random byte sequence in a binary payload is rarely a complete CSI sequence.
        const bool isSequence =
            sample.substr(offset + 1).starts_with('[') && getEscapeSequenceLength(sample.substr(offset)) > 0;
        const std::size_t keyEnd = before.find_first_of(" \t");
        const bool isInPayload = (keyEnd != notFound && isHierarchicalKey(before.substr(0, keyEnd))) ||
                                 contains(before, "': '") ||
                                 std::ranges::any_of(before, [](char c) { return c >= 0 && c < '\a'; });
        if (isSequence && !isInPayload) {
            return true;
        }
        offset = sample.find(escapeCharacter, line.nextOffset);
    }
    return false;
}

std::vector<PrefixPart> findPrefixParts(std::string_view sample) {
    constexpr std::size_t maxLineCount = 200;
    constexpr std::size_t maxPartCount = 8;
    std::vector<TimestampedLine> lines;
    for (std::size_t offset = 0; offset < sample.size() && lines.size() < maxLineCount;) {
        const Line line = getLineAt(sample, offset);
        offset = line.nextOffset;
        if (!trimWhitespace(line.text).empty() && !isPromptOrStatusLine(line.text)) {
            lines.push_back({{}, line.text});
        }
    }
    std::vector<PrefixPart> parts;
    const auto isCommonPart = [&](PrefixPart part) {
        std::size_t lineCount = 0;
        std::size_t matchCount = 0;
        for (TimestampedLine line : lines) {
            if (!line.rest.empty()) {
                ++lineCount;
                const bool isIntegerKey = part == PrefixPart::Time && parts.empty() &&
                                          isDigit(line.rest[0]) && !contains(line.rest.substr(0, 11), ':') &&
                                          !splitLikelyTimestamp(line.rest);
                matchCount += !isIntegerKey && skipPrefixPart(part, line.rest, line.time) ? 1 : 0;
            }
        }
        // In a short capture, a banner is a large share of the lines.
        return matchCount > 0 &&
               (part == PrefixPart::Indent ? matchCount == lineCount : 3 * matchCount >= 2 * lineCount);
    };
    constexpr std::array candidates{PrefixPart::Time,           PrefixPart::LogLevel,
                                    PrefixPart::ComposeService, PrefixPart::KubectlSource,
                                    PrefixPart::ContainerLog,   PrefixPart::SyslogSource,
                                    PrefixPart::Indent};
    while (parts.size() < maxPartCount) {
        const auto* const part = std::ranges::find_if(candidates, isCommonPart);
        if (part == candidates.end()) {
            break;
        }
        parts.push_back(*part);
        for (TimestampedLine& line : lines) {
            line.rest = skipPrefixPart(*part, line.rest, line.time).value_or(line.rest);
        }
    }
    return parts;
}

std::string_view findLeadingTime(std::string_view line) {
    constexpr int maxLeadingTokenCount = 4;
    for (int i = 0; i < maxLeadingTokenCount; ++i) {
        if (const auto timestamped = splitTimestamp(line)) {
            return timestamped->time;
        }
        line.remove_prefix(std::min(line.find_first_not_of(' ', line.find(' ')), line.size()));
    }
    return {};
}

} // namespace matchbench
