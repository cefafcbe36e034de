#include "core/messages/formats/detection.h"

#include "core/messages/block_builder.h"
#include "core/messages/command_line.h"
#include "core/text/literal.h"
#include "core/text/strings.h"

#include <algorithm>
#include <array>

namespace matchbench {
namespace {

bool isToolStatusLine(std::string_view line) {
    constexpr std::array<std::string_view, 23> statusPrefixes{"Opening session...",
                                                              "Declaring Subscriber on '",
                                                              "Press CTRL-C to quit",
                                                              "Subscribed (mid: ",
                                                              "Processed a total of ",
                                                              "% Reached end of topic",
                                                              "Enter 'q' to quit",
                                                              "Sending Query '",
                                                              "Creating Subscriber on '",
                                                              "Attaching to ",
                                                              "Gracefully stopping",
                                                              "-- Logs begin at ",
                                                              "-- Journal begins at ",
                                                              "-- Boot ",
                                                              "Defaulted container \"",
                                                              "✔ ",
                                                              "✖ ",
                                                              "√ ",
                                                              "⚠ ",
                                                              "- Connecting",
                                                              "- Subscribing to ",
                                                              "Timed out",
                                                              "```"};
    // No prefix starts with a lowercase letter or a brace, as most messages do.
    if (line.empty() || (line[0] >= 'a' && line[0] <= '{') || line[0] == '/') {
        return false;
    }
    if (isDigit(line[0])) {
        return line.size() > 8 && line[2] == ':' && line.substr(8).starts_with(" Subscribing ");
    }
    if (line[0] == '%' && line.size() > 2 && line[2] == '|') {
        return true; // A log line of librdkafka.
    }
    if (line[0] == '[') {
        const std::string_view start = line.substr(0, 50);
        return contains(start, '\xe2') &&
               (contains(start, "] › …") || contains(start, "] › ✔") || contains(start, "] › ✖"));
    }
    return std::ranges::any_of(statusPrefixes,
                               [&](std::string_view prefix) { return line.starts_with(prefix); }) ||
           (line.starts_with("Client ") && (contains(line, " sending ") || contains(line, " received ")));
}

} // namespace

std::string_view removeInterruptEcho(std::string_view line) {
    while (line.starts_with("^C")) {
        line.remove_prefix(2);
    }
    return line;
}

bool isPromptOrStatusLine(std::string_view line) {
    const std::string_view rest = removeInterruptEcho(line);
    return (rest.size() < line.size() && trimWhitespace(rest).empty()) || findShellCommand(line) ||
           isToolStatusLine(rest);
}

bool skipNonMessageLine(std::string_view line, BlockBuilder& builder) {
    if (trimWhitespace(line).empty()) {
        return true;
    }
    const bool shouldSkip = isPromptOrStatusLine(line);
    if (shouldSkip) {
        builder.addWarning(line, "skipped as a shell prompt or a tool's status line, not a message.");
    }
    return shouldSkip;
}

std::vector<std::string_view> getLeadingLines(std::string_view sample) {
    constexpr std::size_t maxLineCount = 400;
    std::vector<std::string_view> lines;
    for (std::size_t offset = 0; offset < sample.size() && lines.size() < maxLineCount;) {
        const Line line = getLineAt(sample, offset);
        offset = line.nextOffset;
        const std::string_view content = trimWhitespace(line.text);
        if (content.empty() || isPromptOrStatusLine(line.text)) {
            continue;
        }
        lines.push_back(line.text);
        // A log line may start with a time or a level in brackets.
        const bool hasBracketedPrefix =
            line.text.starts_with('[') && line.text.find(']') < line.text.find('{');
        const std::size_t bracketOffset = line.text.find_first_of(hasBracketedPrefix ? "{" : "{[");
        if (bracketOffset != notFound && contains("{[,", content.back())) {
            const std::size_t start = computeSpan(line.text, sample).begin + bracketOffset;
            const auto value = readLiteralAt(sample, start, Syntax::Json, 0);
            const std::size_t end = value ? value->span.end : value.error().span.begin;
            if (end > offset) {
                offset = value || end == sample.size() ? getLineAt(sample, end).nextOffset
                                                       : sample.rfind('\n', end) + 1;
            }
        }
    }
    return lines;
}

bool matchesAtLeastHalfOfLines(std::string_view sample,
                               const std::function<bool(std::string_view)>& predicate) {
    const std::vector<std::string_view> lines = getLeadingLines(sample);
    return !lines.empty() &&
           2 * static_cast<std::size_t>(std::ranges::count_if(lines, predicate)) >= lines.size();
}

bool matchesAnyLine(std::string_view sample, const std::function<bool(std::string_view)>& predicate) {
    return std::ranges::any_of(getLeadingLines(sample), predicate);
}

bool containsMessage(std::string_view sample) {
    return !getLeadingLines(sample.substr(0, sample.rfind('\n') + 1)).empty();
}

} // namespace matchbench
