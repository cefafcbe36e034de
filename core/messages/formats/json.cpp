// JSON Lines, and concatenated JSON values with any whitespace.
#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/envelope.h"
#include "core/messages/formats/formats.h"
#include "core/text/literal.h"
#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

// `mosquitto_sub -F %J` prints this instead of a message whose payload is not JSON.
constexpr std::string_view invalidPayloadPrefix = "Error: Message payload is not valid JSON on topic ";

struct ScannedValues {
    std::vector<std::string_view> sources;
    std::size_t nextOffset = 0;
    std::optional<Diagnostic> error;
};

// Scans consecutive values from `offset` until one is followed by the end of a line.
ScannedValues scanValues(std::string_view text, std::size_t offset) {
    ScannedValues values;
    for (std::size_t position = offset;;) {
        const auto value = readLiteralAt(text, position, Syntax::Json, 0);
        if (!value) {
            values.error = value.error();
            return values;
        }
        values.sources.push_back(value->span.getSubstring(text));
        position = std::min(text.find_first_not_of(" \t\r,", value->span.end), text.size());
        if (position == text.size() || text[position] == '\n') {
            values.nextOffset = std::min(position + 1, text.size());
            return values;
        }
        if (!contains("}]", text[value->span.end - 1])) {
            values.error = makeError("unexpected", {position, position}, {});
            return values;
        }
    }
}

bool isCommentLine(std::string_view line) {
    return line.starts_with('#') || line.starts_with("// ");
}

// Returns the last line of the malformed pretty-printed value that starts at `firstLine`: its lines are
// indented, up to a closing bracket. Nullopt if more input is needed.
std::optional<Line> findLastIndentedLine(std::string_view text, const Line& firstLine, bool atEnd) {
    for (Line lastLine = firstLine;;) {
        const Line line = getLineAt(text, lastLine.nextOffset);
        if (!line.isTerminated && !atEnd) {
            return std::nullopt;
        }
        if (line.text.starts_with('}') || line.text.starts_with(']')) {
            return trimWhitespace(line.text).size() <= 2 ? line : lastLine;
        }
        if (!line.text.starts_with(' ') && !line.text.starts_with('\t')) {
            return lastLine;
        }
        lastLine = line;
    }
}

class JsonReader : public Reader {
public:
    explicit JsonReader(EnvelopeDecoder decoder) : m_decoder(std::move(decoder)) {}

    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override {
        const Line line = getLineAt(text, offset);
        if (!line.isTerminated && !atEnd) {
            return offset;
        }
        const bool isBraceDelimited = line.text.starts_with('{') && line.text.ends_with('}');
        if ((isBraceDelimited && builder.addIfWellFormed(line)) || skipNonMessageLine(line.text, builder)) {
            return line.nextOffset;
        }
        if (isCommentLine(line.text)) {
            builder.addWarning(line.text, "skipped as a comment.");
            return line.nextOffset;
        }
        const ScannedValues values = scanValues(text, offset);
        if (!atEnd &&
            (values.error ? values.error->span.begin >= text.size() : text[values.nextOffset - 1] != '\n')) {
            return offset;
        }
        const std::string_view content = trimWhitespace(line.text);
        if (!values.error && content.data() != line.text.data() && !contains("{[", content.front())) {
            builder.addMalformedMessage(
                line.text, "This indented value is probably part of a preceding malformed message.");
            return line.nextOffset;
        }
        if (values.error && values.sources.empty() && (content == "{" || content == "[")) {
            const std::optional<Line> lastLine = findLastIndentedLine(text, line, atEnd);
            if (lastLine) {
                builder.addMessage(Span{offset, computeSpan(lastLine->text, text).end}.getSubstring(text));
            }
            return lastLine ? lastLine->nextOffset : offset;
        }
        // Complete objects and arrays before a syntax error are kept. The rest of their line becomes a
        // malformed row.
        std::size_t unreadOffset = offset;
        for (const std::string_view source : values.sources) {
            if (!values.error || contains("}]", source.back())) {
                builder.addMessage(source);
                unreadOffset = computeSpan(source, text).end;
            }
        }
        if (!values.error) {
            return values.nextOffset;
        }
        const Line rest = getLineAt(text, unreadOffset);
        builder.addMessage(unreadOffset == offset ? rest.text : trimWhitespace(rest.text));
        return rest.nextOffset;
    }

    void decode(std::string_view source, Record& record) const override {
        if (source.starts_with(invalidPayloadPrefix) && source.ends_with('.')) {
            record.key =
                source.substr(invalidPayloadPrefix.size(), source.size() - invalidPayloadPrefix.size() - 1);
            record.setError(ParseErrorScope::Payload,
                            "mosquitto_sub omitted this payload because it is not JSON. Capture with -F %j.");
        } else {
            m_decoder.decode(source, record);
        }
    }

private:
    EnvelopeDecoder m_decoder;
};

bool isJsonStart(std::string_view line) {
    const std::string_view content = trimWhitespace(line);
    if (content.starts_with('{') || content.starts_with('}') || content.starts_with(invalidPayloadPrefix)) {
        return true;
    }
    const auto value = readLiteral(content, Syntax::Json, 0);
    return value || (content.starts_with('[') && value.error().span.begin + 1 >= content.size()) ||
           (content.starts_with('"') && contains(content, "\": ")) || value.error().code == "too-deep";
}

DetectedFormatResult createJsonReader(std::string_view sample, const FormatOptions& options,
                                      bool /*isExplicitFormat*/) {
    constexpr std::size_t maxSampleValueCount = 20;
    std::vector<std::string_view> sampleValues;
    for (const std::string_view line : getLeadingLines(sample)) {
        const ScannedValues values = sampleValues.size() < maxSampleValueCount
                                         ? scanValues(sample, computeSpan(line, sample).begin)
                                         : ScannedValues();
        if (!values.sources.empty() && !values.error) {
            sampleValues.push_back(values.sources.front());
        }
    }
    EnvelopeDecoder decoder(options, sampleValues);
    return DetectedFormat{{},
                          decoder.isEnvelopeInput() ? "JSON envelopes" : "",
                          std::make_shared<JsonReader>(decoder),
                          0,
                          decoder.getWarnings()};
}

bool isJsonSample(std::string_view sample) {
    std::vector<std::string_view> lines = getLeadingLines(sample);
    std::erase_if(lines, isCommentLine);
    return !lines.empty() &&
           2 * static_cast<std::size_t>(std::ranges::count_if(lines, isJsonStart)) >= lines.size();
}

} // namespace

Format makeJsonFormat() {
    return {"json", "JSON values", isJsonSample, createJsonReader};
}

} // namespace matchbench
