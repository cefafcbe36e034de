// One key per line, without payloads.
#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/key_evidence.h"
#include "core/messages/formats/line_reader.h"
#include "core/messages/formats/line_split.h"
#include "core/messages/logs/log_format.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

bool isRosTopicName(std::string_view line) {
    return line.size() > 1 && line[0] == '/' && line.back() != '/' && !isDigit(line[1]) &&
           !contains(line, "//") &&
           std::ranges::all_of(line, [](char c) { return isWordCharacter(c) || c == '/'; });
}

class KeysReader : public Reader {
public:
    explicit KeysReader(bool isExplicitFormat) : m_isExplicitFormat(isExplicitFormat) {}

    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override {
        const Line line = getLineAt(text, offset);
        if (!line.isTerminated && !atEnd) {
            return offset;
        }
        if (!line.text.empty() && (m_isExplicitFormat || !skipNonMessageLine(line.text, builder))) {
            builder.addMessage(line.text);
        }
        return line.nextOffset;
    }

    void decode(std::string_view source, Record& record) const override {
        const bool mayHaveOtherText = !m_isExplicitFormat && source.find_first_of(" \t{") != notFound;
        if (mayHaveOtherText && (source.starts_with("{\"") || hasUnambiguousPayload(source))) {
            record.setError(ParseErrorScope::WholeMessage,
                            "The input was detected as the format \"keys\", but this line has a payload. "
                            "Choose the format explicitly.");
        } else if (mayHaveOtherText && containsLogText(trimWhitespace(source))) {
            record.setError(ParseErrorScope::WholeMessage,
                            "This line looks like the text of a log, not a key. Choose the format \"keys\" "
                            "to accept it as a key.");
        } else {
            if (mayHaveOtherText && contains(source, ' ')) {
                record.warning = "the space was read as part of the key. If a payload follows it, choose "
                                 "the format \"lines\".";
            }

            setUtf8Key(source, record);
        }
    }

private:
    bool m_isExplicitFormat;
};

bool isKeysSample(std::string_view sample) {
    const std::vector<std::string_view> lines = getLeadingLines(sample);
    // If every line has one of these, they are more likely rows of a key and a value.
    const bool isDelimited = std::ranges::any_of(std::string_view(",;|="), [&](char delimiter) {
        return std::ranges::all_of(lines, [delimiter](std::string_view line) {
            return contains(line.substr(line.rfind('/') + 1), delimiter);
        });
    });
    return lines.empty() || (!isDelimited && matchesAtLeastHalfOfLines(sample, isBareKey));
}

DetectedFormatResult createKeysReader(std::string_view sample, const FormatOptions& /*options*/,
                                      bool isExplicitFormat) {
    const std::vector<std::string_view> lines = getLeadingLines(sample);
    DetectedFormat detectedFormat{{}, {}, std::make_shared<KeysReader>(isExplicitFormat)};
    if (isExplicitFormat || lines.empty() || !std::ranges::all_of(lines, isRosTopicName)) {
        return detectedFormat;
    }
    detectedFormat.warnings.push_back(
        {std::format("These keys may be ROS 2 topic names. To match the keys that rmw_zenoh gives them, "
                     "choose the format \"{}\".",
                     rosTopicsFormatId)});
    return detectedFormat;
}

} // namespace

bool isBareKey(std::string_view line) {
    line = trimWhitespace(line);
    const bool hasOperator = std::ranges::any_of(splitString(line, ' '), [&](std::string_view word) {
        return word.size() < line.size() && endsWithOperator(word);
    });
    return !hasOperator && !line.starts_with('<') && (isFlatKey(line) || isHierarchicalKey(line)) &&
           !hasUnambiguousPayload(line);
}

Format makeKeysFormat() {
    return {"keys", "bare keys", isKeysSample, createKeysReader};
}

} // namespace matchbench
