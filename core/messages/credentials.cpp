#include "core/messages/credentials.h"

#include "core/messages/command_line.h"
#include "core/messages/command_redaction.h"
#include "core/messages/stream.h"
#include "core/text/diagnostic.h"
#include "core/text/strings.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace matchbench {
namespace {

struct Redaction {
    Span span;
    std::string replacement;
};

constexpr std::string_view utf8ByteOrderMark = "\xEF\xBB\xBF";

// Returns the offset after a prompt such as "127.0.0.1:6379[2]>" or "redis /run/redis.sock>", or nullopt.
std::optional<std::size_t> findRedisCommand(std::string_view line) {
    const std::size_t promptSize = line.substr(0, 200).find("> ");
    if (promptSize == notFound) {
        return std::nullopt;
    }
    const std::string_view prompt = line.substr(0, promptSize);
    const std::size_t colonOffset = prompt.rfind(':');
    const bool hasPort =
        colonOffset != notFound && colonOffset + 1 < prompt.size() && isDigit(prompt[colonOffset + 1]);
    const std::string_view firstToken = prompt.substr(0, prompt.find(' '));
    const bool isPrompt = prompt.empty() || prompt == "not connected" || firstToken == "redis" ||
                          firstToken == "valkey" ||
                          (firstToken == prompt && (hasPort || prompt.starts_with("redis")));
    return isPrompt ? std::optional(promptSize + 2) : std::nullopt;
}

// Returns the last line of the shell command that starts with `line`.
Line findLastCommandLine(std::string_view text, Line line) {
    const bool isWindowsShell = hasWindowsPrompt(line.text); // Where a trailing backslash ends a path.
    const auto isContinued = [&](std::string_view lineText) {
        lineText = trimWhitespace(lineText);
        return (lineText.ends_with('\\') && !isWindowsShell) || lineText.ends_with(" `") ||
               lineText.ends_with(" ^");
    };
    while (line.nextOffset < text.size() && isContinued(line.text)) {
        line = getLineAt(text, line.nextOffset);
    }
    return line;
}

bool isRedisStatusReply(std::string_view line) {
    return line == "OK" || line == "+OK" || line.starts_with("(error) ");
}

// Without a prompt, "AUTH x" is a message with the key "AUTH", unless its context is a redis-cli session.
std::vector<Redaction> findRedactions(std::string_view text, bool isRedisScript) {
    constexpr std::string_view echoMarker = "with args beginning with:";
    constexpr std::string_view monitorAuthMarker = "] \"auth\" "; // Old servers do not redact it.
    std::vector<Redaction> redactions;
    const auto addRedaction = [&](Span span, std::string replacement) {
        if (replacement != span.getSubstring(text)) {
            redactions.push_back({span, std::move(replacement)});
        }
    };
    bool isRedisSession = isRedisScript;
    for (std::size_t offset = 0; offset < text.size();) {
        Line line = getLineAt(text, offset);
        const std::size_t indentSize = std::min(line.text.find_first_not_of(" \t"), line.text.size());
        const std::string_view content = line.text.substr(indentSize);
        const std::size_t begin = offset + indentSize;
        if (const auto commandOffset = findShellCommand(content)) {
            line = findLastCommandLine(text, {content, line.nextOffset, line.isTerminated});
            const Span command{begin + *commandOffset, computeSpan(line.text, text).end};
            addRedaction(command, redactShellCommand(command.getSubstring(text)));
            isRedisSession = isRedisScript || contains(command.getSubstring(text), "redis-cli");
        } else if (const std::size_t monitorOffset = isDigit(content.empty() ? ' ' : content[0])
                                                         ? toLowerCase(content).find(monitorAuthMarker)
                                                         : notFound;
                   monitorOffset != notFound) {
            addRedaction({begin + monitorOffset + monitorAuthMarker.size(), begin + content.size()},
                         "\"***\"");
        } else if (content.starts_with("(error) ERR unknown command") && contains(content, echoMarker)) {
            addRedaction({begin + content.find(echoMarker) + echoMarker.size(), begin + content.size()},
                         " ***");
        } else if (const auto redisOffset = findRedisCommand(content);
                   redisOffset || isRedisSession ||
                   isRedisStatusReply(getLineAt(text, line.nextOffset).text)) {
            const Span command{begin + redisOffset.value_or(0), begin + content.size()};
            addRedaction(command, redactRedisCommand(command.getSubstring(text)));
        }
        offset = line.nextOffset;
    }
    return redactions;
}

// Returns the part of the source of `row` that is certainly message data, even if it resembles a command.
std::string_view getMessageData(const Block& block, std::size_t row, std::string_view format) {
    const std::string_view source = block.getSource(row);
    const Message message = block.getMessage(row);
    // These formats accept any line, including a continuation line or an AUTH command.
    const bool acceptsAnyLine = format == "lines" || format == "timed-lines" || format == "kafka" ||
                                format == "keys" || format == "payloads";
    if (message.errorScope != ParseErrorScope::None || (acceptsAnyLine && !contains(source, '\n'))) {
        return {};
    }
    if (format == "redis-cli") {
        return {}; // The heading may be a shell command, and the reply is quoted.
    }
    if (format != "nats-sub" && format != "mqttx") {
        return source;
    }
    // A body has no terminator, so a command after a blank line or an interrupt is not a part of it.
    const std::size_t bodyOffset = source.size() - std::min(message.payload.size(), source.size());
    return source.substr(0, std::min({source.find("\n\n", bodyOffset), source.find("\n\r\n", bodyOffset),
                                      source.find("\n^C", bodyOffset)}));
}

// Removes the redactions that start inside a message, such as in a line of a multi-line payload.
void removeRedactionsInMessages(std::string_view text, std::vector<Redaction>& redactions) {
    const Capture capture = loadCapture(text);
    std::vector<Redaction> remaining;
    auto next = redactions.begin();
    for (const Store::Part& part : capture.store.getParts()) {
        const Block& block = *part.block;
        for (std::size_t row = 0; row < block.size() && next != redactions.end(); ++row) {
            const std::size_t begin =
                block.getOffset() + computeSpan(block.getSource(row), block.getBytes()).begin;
            for (; next != redactions.end() && next->span.begin < begin; ++next) {
                remaining.push_back(std::move(*next));
            }
            if (next != redactions.end() && next->span.begin < begin + block.getSource(row).size()) {
                const std::size_t end =
                    begin + getMessageData(block, row, capture.detectedFormat.format).size();
                next = std::find_if(next, redactions.end(), [end](const Redaction& redaction) {
                    return redaction.span.begin >= end;
                });
            }
        }
    }
    std::move(next, redactions.end(), std::back_inserter(remaining));
    redactions = std::move(remaining);
}

std::string applyRedactions(std::string_view text, std::span<const Redaction> redactions) {
    std::string result;
    result.reserve(text.size());
    std::size_t offset = 0;
    for (const Redaction& redaction : redactions) {
        result.append(text, offset, redaction.span.begin - offset).append(redaction.replacement);
        offset = redaction.span.end;
    }
    result.append(text, offset);
    return result;
}

// Returns `text` with each line that differs between `before` and `after` taken from `after`. `text` and
// `before` have the same number of lines.
std::string replaceChangedLines(std::string_view text, std::string_view before, std::string after) {
    if (text == before || std::ranges::count(before, '\n') != std::ranges::count(after, '\n')) {
        return after;
    }
    std::vector<std::string> lines;
    for (const auto [line, beforeLine, afterLine] :
         std::views::zip(splitString(text, '\n'), splitString(before, '\n'), splitString(after, '\n'))) {
        lines.emplace_back(beforeLine == afterLine ? line : afterLine);
    }
    return joinStrings(lines, "\n");
}

} // namespace

std::string redactCredentials(std::string_view text) {
    // The offsets of a capture exclude the byte-order mark.
    const std::string_view byteOrderMark = text.starts_with(utf8ByteOrderMark) ? utf8ByteOrderMark : "";
    text.remove_prefix(byteOrderMark.size());
    // Colours and log prefixes would hide a command line.
    const std::string undecoratedText = removeLineDecorations(text);
    std::vector<Redaction> redactions = findRedactions(undecoratedText, false);
    if (!redactions.empty()) {
        removeRedactionsInMessages(text, redactions);
    }
    return replaceChangedLines(text, undecoratedText, applyRedactions(undecoratedText, redactions))
        .insert(0, byteOrderMark);
}

std::string redactRedisCommands(std::string_view text) {
    return applyRedactions(text, findRedactions(text, true));
}

} // namespace matchbench
