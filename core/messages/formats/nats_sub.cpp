// `nats sub`: a heading with the subject, optional headers and a blank line, the body, and blank lines.
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/line_timestamp.h"
#include "core/messages/formats/transcript.h"
#include "core/text/literal.h"
#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

// Older versions of `nats sub` print a timestamp before the message counter.
std::string_view stripTimestamp(std::string_view line) {
    const auto timestamped = splitTimestamp(line);
    return timestamped ? timestamped->rest : line;
}

bool isNatsHeading(std::string_view line) {
    const std::string_view heading = stripTimestamp(line);
    return heading.starts_with("[#") && (contains(heading.substr(0, 100), " Received ") ||
                                         contains(heading.substr(0, 100), " Matched reply "));
}

bool isHeaderLine(std::string_view line) {
    const std::string_view name = line.substr(0, line.find(": "));
    return !name.empty() && name.size() < line.size() &&
           std::ranges::all_of(name, [](char c) { return isWordCharacter(c) || c == '-' || c == '.'; });
}

// A body can start like a header too. The lines before a blank line count as headers if a name is
// capitalized or hyphenated, or if what follows is certainly a body. Either way, no text is dropped.
std::size_t findBodyOffsetAfterHeaders(std::string_view content) {
    Line line = getLineAt(content, 0);
    bool hasConventionalName = false;
    for (; isHeaderLine(line.text) && line.isTerminated; line = getLineAt(content, line.nextOffset)) {
        hasConventionalName = hasConventionalName || line.text[0] < 'a' ||
                              contains(line.text.substr(0, line.text.find(':')), '-');
    }
    const std::string_view body = content.substr(line.nextOffset);
    const bool hasHeaders = line.text.empty() && line.text.data() != content.data() &&
                            (hasConventionalName || body == "nil body" || readLiteral(body, Syntax::Json, 0));
    return hasHeaders ? line.nextOffset : 0;
}

std::optional<std::string> parseSubject(std::string_view heading) {
    constexpr std::string_view coreNatsMarker = " on \"";
    constexpr std::string_view jetStreamMarker = " subject: ";
    if (std::size_t offset = heading.find(coreNatsMarker); offset != notFound) {
        offset += coreNatsMarker.size() - 1;
        return parseQuotedString(heading, offset);
    }
    if (const std::size_t offset = heading.find(jetStreamMarker); offset != notFound) {
        const std::string_view rest = heading.substr(offset + jetStreamMarker.size());
        return std::string(rest.substr(0, rest.find(' ')));
    }
    return std::nullopt;
}

void decodeKeyAndHeaders(const std::string& subject, std::string_view headers, Record& record) {
    // Reserved, so that the views into the strings stay valid.
    record.buffers.assign(1, subject);
    record.buffers.reserve(1 + static_cast<std::size_t>(std::ranges::count(headers, '\n')));
    record.key = record.buffers[0];
    for (Line line = getLineAt(headers, 0); !line.text.empty(); line = getLineAt(headers, line.nextOffset)) {
        const std::size_t nameSize = line.text.find(": ");
        record.metadata.emplace_back(
            record.buffers.emplace_back("header.").append(line.text.substr(0, nameSize)),
            line.text.substr(nameSize + 2));
    }
}

class NatsSubReader : public TranscriptReader {
public:
    void decode(std::string_view source, Record& record) const override {
        const Line heading = getLineAt(source, 0);
        const auto subject = parseSubject(heading.text);
        if (!subject) {
            record.setError(ParseErrorScope::WholeMessage, "The \"Received\" line has no subject.");
            return;
        }
        const std::string_view content = source.substr(heading.nextOffset);
        const std::size_t bodyOffset = findBodyOffsetAfterHeaders(content);
        decodeKeyAndHeaders(*subject, content.substr(0, bodyOffset), record);
        constexpr std::string_view replyMarker = "\" with reply \"";
        if (const std::size_t offset = heading.text.find(replyMarker); offset != notFound) {
            const std::string_view reply = heading.text.substr(offset + replyMarker.size());
            record.metadata.emplace_back("reply", reply.substr(0, reply.find('"')));
        }
        const std::string_view beforeReceived = heading.text.substr(0, heading.text.find(" Received "));
        if (const std::size_t timeMarkerOffset = beforeReceived.find("] @ "); timeMarkerOffset != notFound) {
            record.time = beforeReceived.substr(timeMarkerOffset + 4);
        } else if (const auto timestamped = splitTimestamp(heading.text)) {
            record.time = timestamped->time;
        }
        const std::string_view body = content.substr(bodyOffset);
        record.setPayload(body == "nil body" ? "" : body);
    }

protected:
    bool isHeading(std::string_view line) const override { return isNatsHeading(line); }
    bool isComplete(std::string_view source) const override {
        return source.ends_with("\n\n\n") || source.ends_with("\r\n\r\n\r\n") ||
               source.ends_with("\nnil body\n\n");
    }
};

} // namespace

Format makeNatsSubFormat() {
    return {"nats-sub", "nats sub output",
            [](std::string_view sample) {
                return matchesAnyLine(sample, [](std::string_view line) {
                    return isNatsHeading(line) && !contains(line, "] Received on [");
                });
            },
            [](std::string_view, const FormatOptions&, bool) -> DetectedFormatResult {
                return DetectedFormat{{}, {}, std::make_shared<NatsSubReader>()};
            }};
}

} // namespace matchbench
