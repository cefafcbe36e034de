// Input that no format recognizes.
#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/text/diagnostic.h"

#include <array>
#include <format>

namespace matchbench {
namespace {

class UnknownFormatReader : public Reader {
public:
    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override {
        const Line line = getLineAt(text, offset);
        if (!line.isTerminated && !atEnd) {
            return offset;
        }
        if (!skipNonMessageLine(line.text, builder)) {
            builder.addMessage(line.text);
        }
        return line.nextOffset;
    }

    void decode(std::string_view /*source*/, Record& record) const override {
        record.setError(ParseErrorScope::WholeMessage,
                        "The format of this input was not recognized. Choose a format or a line pattern.");
    }
};

} // namespace

DetectedFormat makeUnknownFormat(std::string_view sample) {
    const std::vector<std::string_view> lines = getLeadingLines(sample);
    const std::string_view line = lines.empty() ? sample.substr(0, 0) : lines.front();
    DetectedFormat detectedFormat{std::string(unknownFormatId), "an unrecognized format",
                                  std::make_shared<UnknownFormatReader>()};
    detectedFormat.warnings.push_back(
        {std::format("The format was not recognized: line {}, {}, is not a key, a key and its payload, JSON, "
                     "or a line of a known log. Describe the lines with a line pattern such as "
                     "--line-pattern 'topic=(?<key>\\S+) (?<payload>.*)', or force a format with --format.",
                     computePosition(sample, computeSpan(line, sample).begin).line, quoteExcerpt(line))});
    return detectedFormat;
}

std::optional<std::string> findUnsupportedContentError(std::string_view sample) {
    struct Signature {
        std::string_view magicNumber;
        std::string_view errorMessage;
    };
    constexpr std::string_view packetCaptureError =
        "This is a packet capture. Export its messages as text first, for example with tshark -T fields.";
    constexpr std::array<Signature, 7> signatures{
        {{"\xfd"
          "7zXZ",
          "This is compressed with xz. Decompress it first; only gzip and zstd are read directly."},
         {"BZh91AY",
          "This is compressed with bzip2. Decompress it first; only gzip and zstd are read directly."},
         {"PK\x03\x04", "This is a zip archive or a spreadsheet. Extract the capture, or save it as CSV."},
         {"\xd4\xc3\xb2\xa1", packetCaptureError},
         {"\x4d\x3c\xb2\xa1", packetCaptureError},
         {"\x0a\x0d\x0d\x0a", packetCaptureError},
         {"SQLite format 3", "This is an SQLite database. Export its messages as CSV or JSON first."}}};
    for (const auto& [magicNumber, errorMessage] : signatures) {
        if (sample.starts_with(magicNumber)) {
            return std::string(errorMessage);
        }
    }
    constexpr std::size_t tarMagicOffset = 257;
    if (sample.size() > tarMagicOffset && sample.substr(tarMagicOffset).starts_with("ustar") &&
        contains(sample.substr(0, tarMagicOffset), '\0')) {
        return "This is a tar archive. Extract the capture first.";
    }
    const std::string_view prefix = sample.substr(0, 4);
    if (prefix.size() == 4 && (prefix[0] == '\0') != (prefix[1] == '\0') &&
        (prefix[0] == '\0') == (prefix[2] == '\0') && (prefix[1] == '\0') == (prefix[3] == '\0')) {
        return "This looks like UTF-16 without a byte-order mark. Save it as UTF-8.";
    }
    if (contains(getLineAt(sample, 0).text, '\r') && !contains(sample, '\n')) {
        return crLineEndingsErrorMessage;
    }
    return std::nullopt;
}

} // namespace matchbench
