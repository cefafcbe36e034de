#include "core/messages/formats/line_reader.h"

#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/envelope.h"
#include "core/messages/formats/line_split.h"
#include "core/text/literal.h"
#include "core/text/unicode.h"

namespace matchbench {

std::size_t LineReader::readNext(std::string_view text, std::size_t offset, bool atEnd,
                                 BlockBuilder& builder) const {
    Line line = getLineAt(text, offset);
    if (!line.isTerminated && !atEnd) {
        return offset;
    }
    if (skipNonMessageLine(line.text, builder)) {
        return line.nextOffset;
    }
    line.text = removeInterruptEcho(line.text);
    if (builder.addIfWellFormed(line)) {
        return line.nextOffset;
    }
    const std::size_t start = computeSpan(line.text, text).begin;
    const std::size_t nextOffset =
        addContinuedMessage(text, start, line, findPayload(line.text), 0, atEnd, builder);
    return nextOffset == start ? offset : nextOffset;
}

std::size_t addContinuedMessage(std::string_view text, std::size_t offset, const Line& lastLine,
                                std::string_view payload, std::size_t suffixSize, bool atEnd,
                                BlockBuilder& builder) {
    if (!payload.empty() && contains("{[", payload[0])) {
        const auto value = readLiteralAt(text, computeSpan(payload, text).begin, Syntax::Json, 0);
        const Line rest = getLineAt(text, value ? value->span.end : value.error().span.begin);
        if (!atEnd && !rest.isTerminated) {
            return offset;
        }
        const std::size_t restSize = trimWhitespace(rest.text).size();
        if (value && restSize <= suffixSize) {
            builder.addMessage(Span{offset, value->span.end + restSize}.getSubstring(text));
            return rest.nextOffset;
        }
    }
    builder.addMessage(Span{offset, computeSpan(lastLine.text, text).end}.getSubstring(text));
    return lastLine.nextOffset;
}

void setLinePayload(std::string_view payload, Record& record) {
    record.setPayload(payload);
    if (record.getPayloadKind() == PayloadKind::Text && contains("{[", payload[0])) {
        const auto value = readLiteral(payload, Syntax::Json, 0);
        if (!value && isTruncationError(payload, value.error())) {
            record.setError(ParseErrorScope::Payload, describeJsonError(payload));
        }
    }
}

void setUtf8Key(std::string_view key, Record& record) {
    if (isUtf8(key)) {
        record.key = key;
    } else {
        record.setError(ParseErrorScope::WholeMessage, "The key is not UTF-8. Save the capture as UTF-8.");
    }
}

} // namespace matchbench
