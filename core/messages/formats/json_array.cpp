// A JSON array whose elements are the messages. Elements are streamed; the array is never parsed as a whole.
#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/envelope.h"
#include "core/messages/formats/formats.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/token.h"

#include <format>

namespace matchbench {
namespace {

struct ElementEnd {
    std::size_t offset = notFound;
    bool isNextElement = false;
};

// Only counts brackets, so that a malformed element does not affect the following ones. In a line-oriented
// array, an element without its closing bracket ends at the next `elementLinePrefix`.
ElementEnd findElementEnd(std::string_view text, std::size_t offset, std::string_view elementLinePrefix) {
    std::size_t depth = 0;
    for (std::size_t position = offset; position < text.size(); ++position) {
        const char c = text[position];
        if (c == '"') {
            position = findQuotedStringEnd(text, position) - 1;
        } else if (c == '{' || c == '[') {
            ++depth;
        } else if (depth > 0 && (c == '}' || c == ']')) {
            if (--depth == 0) {
                return {position + 1};
            }
        } else if (c == '\n' && !elementLinePrefix.empty() &&
                   text.substr(position).starts_with(elementLinePrefix)) {
            return {position, true};
        } else if (depth == 0 && (c == ',' || c == ']' || c == '\n')) {
            return {position};
        }
    }
    return {};
}

class JsonArrayReader : public Reader {
public:
    JsonArrayReader(EnvelopeDecoder decoder, std::string_view elementLinePrefix,
                    std::string_view elementPrefix)
        : m_decoder(std::move(decoder)), m_elementLinePrefix(elementLinePrefix),
          m_elementPrefix(elementPrefix) {}

    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override {
        if (isSpace(text[offset]) || text[offset] == ',') {
            return offset + 1;
        }
        if (text[offset] == ']') {
            // Another array may follow.
            const std::size_t nextOffset = skipWhitespaceAndComments(text, offset + 1, Syntax::Json);
            if (nextOffset < text.size()) {
                return nextOffset + (text[nextOffset] == '[' ? 1 : 0);
            }
            return atEnd ? nextOffset : offset;
        }
        auto [end, isNextElement] = findElementEnd(text, offset, m_elementLinePrefix);
        if (isNextElement) {
            const auto value = readLiteralAt(text, offset, Syntax::Json, 0);
            if (value) {
                end = value->span.end;
            } else if (value.error().span.begin >= text.size() && !atEnd) {
                end = notFound;
            }
        }
        if (end == notFound && !atEnd) {
            return offset;
        }
        const std::string_view source = trimWhitespace(text.substr(offset, end - offset));
        if (source.starts_with('{') || !skipNonMessageLine(source, builder)) {
            builder.addMessage(source);
        }
        return offset + source.size();
    }

    void decode(std::string_view source, Record& record) const override { m_decoder.decode(source, record); }

    std::size_t guessBoundary(std::string_view text) const override {
        const std::size_t boundary =
            text.rfind(m_elementLinePrefix.empty() ? m_elementPrefix : m_elementLinePrefix);
        return boundary == notFound || boundary == 0 ? text.size() : boundary;
    }

private:
    EnvelopeDecoder m_decoder;
    std::string m_elementLinePrefix; // The line break, indent and brace that the first element starts with.
    std::string m_elementPrefix;     // The first element up to its first colon.
};

// Returns the offset of the opening bracket, which may follow title lines, or notFound.
std::size_t findArrayStart(std::string_view sample) {
    constexpr std::size_t maxTitleLineCount = 3;
    const std::vector<std::string_view> lines = getLeadingLines(sample);
    for (std::size_t i = 0; i < lines.size() && i <= maxTitleLineCount; ++i) {
        const std::string_view content = trimWhitespace(lines[i]);
        if (content.starts_with('[')) {
            return computeSpan(content, sample).begin;
        }
        if (content.find_first_of("{[") != notFound) {
            break;
        }
    }
    return notFound;
}

bool isJsonArraySample(std::string_view sample) {
    const std::size_t arrayStart = findArrayStart(sample);
    if (arrayStart == notFound) {
        return false;
    }
    const std::size_t firstElementOffset = skipWhitespaceAndComments(sample, arrayStart + 1, Syntax::Json);
    const bool startsWithObject = sample.substr(firstElementOffset).starts_with('{');
    const auto array = readLiteralAt(sample, arrayStart, Syntax::Json, 0);
    if (!array) {
        return startsWithObject || array.error().span.begin >= sample.size();
    }
    const std::string_view trailingText = sample.substr(array->span.end);
    const bool isOnlyValue = getLeadingLines(trailingText).empty();
    return isOnlyValue || (startsWithObject && contains(array->span.getSubstring(sample), '\n'));
}

DetectedFormatResult createJsonArrayReader(std::string_view sample, const FormatOptions& options,
                                           bool /*isExplicitFormat*/) {
    const std::size_t arrayStart = findArrayStart(sample);
    if (arrayStart == notFound) {
        return std::unexpected("The input does not start with a JSON array.");
    }
    constexpr std::size_t maxSampleValueCount = 20;
    std::vector<std::string_view> sampleValues;
    for (std::size_t position = arrayStart + 1;
         sampleValues.size() < maxSampleValueCount && position < sample.size();) {
        const auto value = readLiteralAt(sample, position, Syntax::Json, 0);
        if (!value) {
            break;
        }
        sampleValues.push_back(value->span.getSubstring(sample));
        position = skipWhitespaceAndComments(sample, value->span.end, Syntax::Json) + 1;
    }
    const std::size_t firstElementOffset = skipWhitespaceAndComments(sample, arrayStart + 1, Syntax::Json);
    const std::size_t lineBreakOffset = sample.rfind('\n', firstElementOffset);
    const bool isLineOriented =
        lineBreakOffset != notFound && lineBreakOffset > arrayStart &&
        sample.substr(firstElementOffset).starts_with('{') &&
        (sampleValues.size() < 2 ||
         contains(sample.substr(firstElementOffset),
                  Span{lineBreakOffset, firstElementOffset + 1}.getSubstring(sample)));
    const std::string_view elementPrefix = sample.substr(firstElementOffset, 32);
    const EnvelopeDecoder decoder(options, sampleValues);
    DetectedFormat detectedFormat{
        {},
        decoder.isEnvelopeInput() ? "a JSON array of envelopes" : "",
        std::make_shared<JsonArrayReader>(
            decoder, isLineOriented ? Span{lineBreakOffset, firstElementOffset + 1}.getSubstring(sample) : "",
            elementPrefix.substr(0, elementPrefix.find(':'))),
        arrayStart + 1,
        decoder.getWarnings()};
    if (!trimWhitespace(sample.substr(0, arrayStart)).empty()) {
        detectedFormat.warnings.push_back(
            {std::format("The text above line {} was skipped as a title or prompt.",
                         computePosition(sample, arrayStart).line)});
    }
    return detectedFormat;
}

} // namespace

Format makeJsonArrayFormat() {
    return {"json-array", "a JSON array", isJsonArraySample, createJsonArrayReader};
}

} // namespace matchbench
