// Zenoh's z_sub example: >> [Subscriber] Received PUT ('key': 'payload') (attachment)
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/transcript.h"
#include "core/text/strings.h"

namespace matchbench {
namespace {

bool isZSubHeading(std::string_view line) {
    return line.starts_with(">> Received ('") ||
           (line.starts_with(">> [") && contains(line.substr(0, 40), "] Received "));
}

// z_sub does not escape the payload, so the last closing delimiter ends it. A terminal may append whitespace.
std::size_t findPayloadEnd(std::string_view paddedSource) {
    const std::string_view source = trimWhitespace(paddedSource);
    if (source.ends_with("')")) {
        return source.size() - 2;
    }
    // z_sub_shm appends the buffer type in brackets, and both examples append an attachment in parentheses.
    const std::size_t attachmentOffset = source.ends_with(')') ? source.rfind("') (") : notFound;
    if (attachmentOffset != notFound || !contains("])", source.empty() ? ' ' : source.back())) {
        return attachmentOffset;
    }
    return source.rfind("') [");
}

class ZSubReader : public TranscriptReader {
public:
    void decode(std::string_view source, Record& record) const override {
        const std::size_t openingOffset = source.find(" ('");
        const std::size_t separatorOffset = source.find("': '", openingOffset);
        if (separatorOffset == notFound || separatorOffset < openingOffset + 3) {
            record.setError(ParseErrorScope::WholeMessage, "Expected ('key': 'payload') after \"Received\".");
            return;
        }
        record.key = source.substr(openingOffset + 3, separatorOffset - openingOffset - 3);
        if (source.substr(0, openingOffset).ends_with("DELETE")) {
            record.metadata.emplace_back("kind", "delete");
        }
        const std::size_t start = separatorOffset + 4;
        const std::size_t end = findPayloadEnd(source);
        if (end == notFound || end < start) {
            record.setPayload(source.substr(start));
            record.setError(ParseErrorScope::Payload, "The message is truncated: its closing ') is missing.");
        } else {
            record.setPayload(source.substr(start, end - start));
            const std::string_view suffix = trimWhitespace(source.substr(end + 2));
            if (suffix.size() > 2) {
                record.metadata.emplace_back(suffix[0] == '(' ? "attachment" : "buffer",
                                             suffix.substr(1, suffix.size() - 2));
            }
        }
    }

protected:
    bool isHeading(std::string_view line) const override { return isZSubHeading(line); }
    bool isComplete(std::string_view source) const override { return findPayloadEnd(source) != notFound; }
};

} // namespace

Format makeZSubFormat() {
    return {"z_sub", "z_sub output",
            [](std::string_view sample) { return matchesAnyLine(sample, isZSubHeading); },
            [](std::string_view, const FormatOptions&, bool) -> DetectedFormatResult {
                return DetectedFormat{{}, {}, std::make_shared<ZSubReader>()};
            }};
}

} // namespace matchbench
