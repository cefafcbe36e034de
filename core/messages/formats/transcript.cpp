#include "core/messages/formats/transcript.h"

#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/text/diagnostic.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <charconv>

namespace matchbench {

std::size_t TranscriptReader::readNext(std::string_view text, std::size_t offset, bool atEnd,
                                       BlockBuilder& builder) const {
    const Line heading = getLineAt(text, offset);
    if (!heading.isTerminated && !atEnd) {
        return offset;
    }
    if (!isHeading(heading.text)) {
        if (!skipNonMessageLine(heading.text, builder)) {
            builder.addMalformedMessage(heading.text,
                                        "This line is neither a message heading nor part of a message.");
        }
        return heading.nextOffset;
    }
    std::size_t end = computeSpan(heading.text, text).end;
    std::size_t nextOffset = heading.nextOffset;
    bool endsWithNonMessageLine = false;
    // Blank lines and a prompt after the last content are not part of the message.
    while (nextOffset < text.size()) {
        const Line line = getLineAt(text, nextOffset);
        if (isHeading(line.text) || (!line.isTerminated && !atEnd)) {
            break;
        }
        if (!(endsWithNonMessageLine ? trimWhitespace(line.text) : line.text).empty()) {
            endsWithNonMessageLine =
                isPromptOrStatusLine(line.text) &&
                (endsWithNonMessageLine || (endsAtStatusLine() && nextOffset > heading.nextOffset) ||
                 isComplete(Span{offset, nextOffset}.getSubstring(text)));
            end = endsWithNonMessageLine ? end : computeSpan(line.text, text).end;
        }
        nextOffset = line.nextOffset;
    }
    const bool hasNextHeading = nextOffset < text.size() && isHeading(getLineAt(text, nextOffset).text);
    if (!atEnd && !hasNextHeading && !endsWithNonMessageLine &&
        !isComplete(Span{offset, nextOffset}.getSubstring(text))) {
        return offset;
    }
    // Another program's output may follow a message of one line.
    if (isComplete(heading.text) && !isComplete(Span{offset, end}.getSubstring(text))) {
        end = computeSpan(heading.text, text).end;
    }
    builder.addMessage(Span{offset, end}.getSubstring(text));
    return getLineAt(text, end).nextOffset;
}

std::size_t TranscriptReader::guessBoundary(std::string_view text) const {
    for (std::size_t end = text.rfind('\n'); end != notFound && end > 0; end = text.rfind('\n', end - 1)) {
        if (isHeading(getLineAt(text, end + 1).text)) {
            return end + 1;
        }
    }
    return text.size();
}

std::optional<std::string> parseQuotedString(std::string_view text, std::size_t& offset) {
    std::string out;
    for (std::size_t position = offset + 1; position < text.size();) {
        const char c = text[position++];
        if (c == '"') {
            offset = position;
            return out;
        }
        if (c != '\\' || position == text.size()) {
            out += c;
            continue;
        }
        const char escapeCharacter = text[position++];
        const std::size_t digitCount = escapeCharacter == 'x'   ? 2
                                       : escapeCharacter == 'u' ? 4
                                       : escapeCharacter == 'U' ? 8
                                                                : 0;
        const std::string_view hex = text.substr(position, digitCount);
        unsigned code = 0;
        if (digitCount == 0 || hex.size() < digitCount ||
            std::from_chars(hex.data(), hex.data() + hex.size(), code, 16).ptr != hex.data() + digitCount ||
            code > 0x10FFFF) {
            const std::size_t index = std::string_view("abfnrtv").find(escapeCharacter);
            out += index == notFound ? escapeCharacter : "\a\b\f\n\r\t\v"[index];
            continue;
        }
        position += digitCount;
        if (escapeCharacter == 'x') {
            out += static_cast<char>(code);
        } else {
            appendUtf8(out, code);
        }
    }
    return std::nullopt;
}

} // namespace matchbench
