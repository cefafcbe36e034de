// One payload per line, as mosquitto_sub prints them without -v.
#include "core/messages/command_line.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/key_evidence.h"
#include "core/messages/formats/line_reader.h"
#include "core/messages/formats/line_split.h"

#include <algorithm>

namespace matchbench {
namespace {

class PayloadsReader : public LineReader {
public:
    void decode(std::string_view source, Record& record) const override {
        setLinePayload(source, record);
        record.omittedPart = OmittedPart::Key;
    }

protected:
    std::string_view findPayload(std::string_view line) const override { return line; }
};

// A pipe, a redirection or a continuation line hides what the command prints.
bool printsOnlyPayloads(std::string_view command) {
    return std::ranges::none_of(splitString(command, ' '), [](std::string_view word) {
        return word == "-v" || word == "--verbose" || word == "-F" || word == "-d" || word == "--debug" ||
               word == "-o" || word == "\\" || word == "^" || word == "`" || word.starts_with('|') ||
               word.starts_with('>');
    });
}

bool isPayloadsSample(std::string_view sample) {
    constexpr std::string_view program = "mosquitto_sub";
    bool hasCommand = false;
    for (std::size_t offset = sample.find(program); offset != notFound;) {
        const Line line = getLineAt(sample, sample.rfind('\n', offset) + 1);
        if (findShellCommand(line.text)) {
            if (!printsOnlyPayloads(getLineAt(sample, offset).text)) {
                return false;
            }
            // A command below the first message may be a line of a payload.
            hasCommand =
                hasCommand || getLeadingLines(sample.substr(0, sample.rfind('\n', offset) + 1)).empty();
        }
        offset = sample.find(program, line.nextOffset);
    }
    // The client's own config file can add -v.
    return hasCommand && !matchesAtLeastHalfOfLines(sample, [](std::string_view line) {
               const std::string_view firstToken = line.substr(0, line.find_first_of(" \t"));
               const LineSplit split = splitLine(line);
               return (split.hasJsonPayload && split.key == firstToken && isFlatKey(firstToken)) ||
                      (firstToken.size() < line.size() && contains(firstToken, '/') &&
                       isHierarchicalKey(firstToken));
           });
}

} // namespace

Format makePayloadsFormat() {
    return {"payloads", "payloads without topics (mosquitto_sub without -v)", isPayloadsSample,
            [](std::string_view, const FormatOptions&, bool) -> DetectedFormatResult {
                DetectedFormat detectedFormat{{}, {}, std::make_shared<PayloadsReader>()};
                detectedFormat.warnings.push_back({"The capture has no topics. mosquitto_sub -v adds them."});
                return detectedFormat;
            }};
}

} // namespace matchbench
