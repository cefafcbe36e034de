// mosquitto_sub -d: a debug line with the topic and the payload size, then acknowledgements and the payload.
#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/line_reader.h"
#include "core/text/diagnostic.h"

#include <algorithm>
#include <charconv>

namespace matchbench {
namespace {

struct PublishHeading {
    std::string_view client;
    std::string_view flags; // "d0, q0, r0"
    std::string_view topic;
    std::size_t payloadSize = 0;
};

// Parses "Client ID received PUBLISH (d0, q0, r0, m0, 'a/b', ... (9 bytes))".
std::optional<PublishHeading> parsePublishHeading(std::string_view line) {
    constexpr std::string_view prefix = "Client ";
    constexpr std::string_view marker = " received PUBLISH (";
    constexpr std::string_view topicSuffix = "', ... (";
    constexpr std::size_t flagsSize = 10;
    const std::size_t markerOffset =
        line.starts_with(prefix) && line.ends_with(" bytes))") ? line.find(marker, prefix.size()) : notFound;
    const std::size_t quoteOffset = markerOffset == notFound ? notFound : line.find('\'', markerOffset);
    const std::size_t topicEnd = quoteOffset == notFound ? notFound : line.rfind(topicSuffix);
    if (topicEnd == notFound || topicEnd <= quoteOffset ||
        quoteOffset < markerOffset + marker.size() + flagsSize) {
        return std::nullopt;
    }
    PublishHeading heading{Span{prefix.size(), markerOffset}.getSubstring(line),
                           line.substr(markerOffset + marker.size(), flagsSize),
                           Span{quoteOffset + 1, topicEnd}.getSubstring(line)};
    const std::string_view sizeText = line.substr(topicEnd + topicSuffix.size());
    std::from_chars(sizeText.data(), sizeText.data() + sizeText.size(), heading.payloadSize);
    return heading;
}

// Returns the offset of the first line after the heading that is not an acknowledgement of it.
std::size_t findBodyOffset(std::string_view text, std::size_t headingEnd) {
    for (Line line = getLineAt(text, headingEnd);
         line.text.starts_with("Client ") && isPromptOrStatusLine(line.text) &&
         !parsePublishHeading(line.text);
         line = getLineAt(text, headingEnd)) {
        headingEnd = line.nextOffset;
    }
    return headingEnd;
}

// Returns the size of the topic and space that -v prints at the start of `body`, or 0.
std::size_t getTopicPrefixSize(std::string_view body, std::string_view topic) {
    return body.starts_with(topic) && body.substr(topic.size()).starts_with(' ') ? topic.size() + 1 : 0;
}

class MosquittoSubDebugReader : public Reader {
public:
    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override {
        Line line = getLineAt(text, offset);
        if (!line.isTerminated && !atEnd) {
            return offset;
        }
        const auto heading = parsePublishHeading(line.text);
        if (!heading) {
            if (!skipNonMessageLine(line.text, builder)) {
                builder.addMalformedMessage(line.text,
                                            "This line does not follow a \"received PUBLISH\" line.");
            }
            return line.nextOffset;
        }
        const std::size_t bodyOffset = findBodyOffset(text, line.nextOffset);
        // At least one line, because -v prints "(null)" for an empty payload.
        std::size_t remainingBytes = std::max<std::size_t>(heading->payloadSize, 1) +
                                     getTopicPrefixSize(text.substr(bodyOffset), heading->topic);
        for (std::size_t position = bodyOffset; remainingBytes > 0;) {
            const Line bodyLine = getLineAt(text, position);
            if (!bodyLine.isTerminated && !atEnd) {
                return offset;
            }
            const bool isTerminator = bodyLine.text.starts_with("Client ") ||
                                      bodyLine.text.starts_with("^C") || heading->payloadSize == 0;
            if (position == text.size() || (isTerminator && isPromptOrStatusLine(bodyLine.text))) {
                break;
            }
            line = bodyLine;
            position = bodyLine.nextOffset;
            remainingBytes -= std::min(remainingBytes, bodyLine.text.size());
            remainingBytes -= remainingBytes > 0 ? 1 : 0;
        }
        builder.addMessage(Span{offset, computeSpan(line.text, text).end}.getSubstring(text));
        return line.nextOffset;
    }

    void decode(std::string_view source, Record& record) const override {
        const Line line = getLineAt(source, 0);
        const auto heading = parsePublishHeading(line.text);
        if (!heading) {
            record.setError(ParseErrorScope::WholeMessage, "Expected a \"received PUBLISH\" line.");
            return;
        }
        std::string_view body = source.substr(findBodyOffset(source, line.nextOffset));
        if (body.size() != heading->payloadSize) {
            body.remove_prefix(getTopicPrefixSize(body, heading->topic));
        }
        // Copying may add carriage returns or drop a final line break.
        const std::size_t sizeDifference =
            std::max(body.size(), heading->payloadSize) - std::min(body.size(), heading->payloadSize);
        if (heading->payloadSize > 0 && !body.empty() &&
            (sizeDifference <= 1 ||
             sizeDifference <= static_cast<std::size_t>(std::ranges::count(body, '\r')) + 1)) {
            record.setPayload(body);
        } else if (heading->payloadSize > 0) {
            record.omittedPart = OmittedPart::Payload;
            record.warning =
                "the text that follows does not have the stated size, so the payload is unknown.";
        }
        record.metadata = {{"qos", heading->flags.substr(5, 1)}, {"retain", heading->flags.substr(9, 1)}};
        if (heading->client != "(null)" && heading->client != "null") {
            record.metadata.emplace_back("subscriber", heading->client);
        }
        setUtf8Key(heading->topic, record);
    }

    std::size_t guessBoundary(std::string_view text) const override {
        const std::size_t offset = text.rfind(" received PUBLISH (");
        const std::size_t lineBreak = offset == notFound ? notFound : text.rfind('\n', offset);
        return lineBreak == notFound ? text.size() : lineBreak + 1;
    }
};

// With -F, the line after the heading is complete and belongs to another format.
bool isMosquittoSubDebugSample(std::string_view sample) {
    const std::size_t offset = sample.find(" received PUBLISH (d");
    const Line line = offset == notFound ? Line() : getLineAt(sample, sample.rfind('\n', offset) + 1);
    const auto heading = parsePublishHeading(line.text);
    if (!heading) {
        return false;
    }
    const std::string_view body = getLineAt(sample, findBodyOffset(sample, line.nextOffset)).text;
    return body.size() <= heading->payloadSize || getTopicPrefixSize(body, heading->topic) > 0 ||
           !contains(body, heading->topic) || parsePublishHeading(body);
}

} // namespace

Format makeMosquittoSubDebugFormat() {
    return {"mosquitto_sub-d", "mosquitto_sub -d output", isMosquittoSubDebugSample,
            [](std::string_view, const FormatOptions&, bool) -> DetectedFormatResult {
                return DetectedFormat{{}, {}, std::make_shared<MosquittoSubDebugReader>()};
            }};
}

} // namespace matchbench
