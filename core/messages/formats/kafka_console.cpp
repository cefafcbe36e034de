// kafka-console-consumer: optional labelled columns, headers and key, then the value, separated by tabs.
#include "core/messages/command_line.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/key_evidence.h"
#include "core/messages/formats/line_reader.h"
#include "core/messages/formats/line_split.h"
#include "core/messages/formats/line_timestamp.h"
#include "core/text/literal.h"

#include <algorithm>
#include <array>

namespace matchbench {
namespace {

constexpr std::string_view noHeaders = "NO_HEADERS";

struct KafkaColumn {
    std::string_view label;
    std::string_view metadataName; // Empty for the time.
};

// In the order in which they are printed.
constexpr std::array<KafkaColumn, 7> kafkaColumns{{{"CreateTime:", ""},
                                                   {"LogAppendTime:", ""},
                                                   {"NO_TIMESTAMP", ""},
                                                   {"Partition:", "partition"},
                                                   {"Offset:", "offset"},
                                                   {"Delivery:", "delivery"},
                                                   {"Epoch:", "epoch"}}};

// Removes the labelled columns from `line`, and stores them in `record` unless that is null.
std::string_view skipLabelledColumns(std::string_view line, std::string_view separator, Record* record) {
    for (const auto& [label, metadataName] : kafkaColumns) {
        const std::size_t end = line.starts_with(label) ? line.find(separator, label.size()) : notFound;
        if (end == notFound) {
            continue;
        }
        const std::string_view value = line.substr(label.size(), end - label.size());
        if (record != nullptr && metadataName.empty()) {
            record->time = value;
        } else if (record != nullptr) {
            record->metadata.emplace_back(metadataName, value);
        }
        line.remove_prefix(end + separator.size());
    }
    return line;
}

struct KafkaLayout {
    std::string separator = "\t";
    bool hasHeaders = false;
    bool hasKeys = true;
};

class KafkaConsoleReader : public LineReader {
public:
    explicit KafkaConsoleReader(KafkaLayout layout) : m_layout(std::move(layout)) {}

    void decode(std::string_view source, Record& record) const override {
        std::string_view rest = skipLabelledColumns(source, m_layout.separator, &record);
        if (const auto headers = m_layout.hasHeaders ? takeColumn(rest) : std::nullopt) {
            decodeHeaders(*headers, record);
        }
        const auto key = m_layout.hasKeys ? takeColumn(rest) : std::nullopt;
        if (m_layout.hasKeys && !key && !rest.starts_with('{')) {
            record.setError(ParseErrorScope::WholeMessage,
                            "The line has no separator between a key and a value. It may continue the "
                            "value of the preceding record.");
            return;
        }
        setLinePayload(rest == "(null)" ? "" : rest, record);
        if (!m_layout.hasKeys) {
            record.omittedPart = OmittedPart::Key;
        } else if (key == "null") {
            record.warning = "the key \"null\" was read as no key, because kafka-console-consumer prints a "
                             "missing key that way.";
        } else if (key) {
            setUtf8Key(*key, record);
        }
    }

protected:
    std::string_view findPayload(std::string_view line) const override {
        line = skipLabelledColumns(line, m_layout.separator, nullptr);
        for (const bool hasColumn : {m_layout.hasHeaders, m_layout.hasKeys}) {
            if (hasColumn) {
                takeColumn(line);
            }
        }
        return line;
    }

private:
    std::optional<std::string_view> takeColumn(std::string_view& text) const {
        const std::size_t end = text.substr(0, text.find('\n')).find(m_layout.separator);
        if (end == notFound) {
            return std::nullopt;
        }
        const std::string_view column = text.substr(0, end);
        text.remove_prefix(end + m_layout.separator.size());
        return column;
    }

    // Values are not escaped, so the column cannot be split reliably.
    static void decodeHeaders(std::string_view headers, Record& record) {
        if (headers != noHeaders) {
            record.metadata.emplace_back("headers", headers);
        }
    }

    KafkaLayout m_layout;
};

// Returns the key.separator property of a command line in `sample`, or a tab.
std::string findKeySeparator(std::string_view sample) {
    constexpr std::string_view property = "key.separator=";
    const std::size_t offset = sample.find(property);
    if (offset == notFound || !findShellCommand(getLineAt(sample, sample.rfind('\n', offset) + 1).text)) {
        return "\t";
    }
    std::string_view value = getLineAt(sample, offset + property.size()).text;
    char terminator = offset > 0 && contains("\"'", sample[offset - 1]) ? sample[offset - 1] : ' ';
    if (value.starts_with('"') || value.starts_with('\'')) {
        terminator = value[0];
        value.remove_prefix(1);
    }
    value = value.substr(0, value.find(terminator));
    return value.empty() ? "\t" : std::string(value);
}

KafkaLayout detectKafkaLayout(std::string_view sample) {
    KafkaLayout layout{findKeySeparator(sample)};
    const std::string& separator = layout.separator;
    // Returns the columns after the labelled ones.
    const auto splitColumns = [&](std::string_view line) {
        std::vector<std::string_view> columns;
        line = skipLabelledColumns(line, separator, nullptr);
        for (std::size_t end = line.find(separator); end != notFound && columns.size() < 2;
             end = line.find(separator)) {
            columns.push_back(line.substr(0, end));
            line.remove_prefix(end + separator.size());
        }
        columns.push_back(line);
        return columns;
    };
    const std::vector<std::string_view> lines = getLeadingLines(sample);
    layout.hasHeaders =
        std::ranges::any_of(lines,
                            [&](std::string_view line) { return splitColumns(line)[0] == noHeaders; }) ||
        std::ranges::all_of(lines, [&](std::string_view line) {
            const std::vector<std::string_view> columns = splitColumns(line);
            return columns.size() == 3 && contains(columns[0], ':') && !columns[0].starts_with('{') &&
                   !columns[1].ends_with(':') && columns[1] != "{";
        });
    layout.hasKeys = lines.empty() || std::ranges::any_of(lines, [&](std::string_view line) {
                         return splitColumns(line).size() > (layout.hasHeaders ? 2U : 1U);
                     });
    return layout;
}

bool hasKafkaColumns(std::string_view line) {
    return skipLabelledColumns(line, "\t", nullptr).size() < line.size() || line.starts_with("NO_HEADERS\t");
}

bool hasJsonKey(std::string_view line) {
    const std::size_t tabOffset = line.starts_with('{') || line.starts_with('"') ? line.find('\t') : notFound;
    return tabOffset != notFound && !trimWhitespace(line.substr(tabOffset)).empty() &&
           readLiteral(line.substr(0, tabOffset), Syntax::Json, 0);
}

bool isKeyTabPayload(std::string_view line, bool hasHeaders) {
    line.remove_prefix(hasHeaders ? line.find('\t') + 1 : 0);
    const LineSplit split = splitLine(line);
    // Avro and Connect keys such as "Struct{id=1}" are not log text.
    const bool isLogLine =
        splitLikelyTimestamp(line) || (contains(split.key, ' ') && containsLogText(split.key)) ||
        endsWithOperator(split.key) || split.key.starts_with('[') || split.key.starts_with('#');
    return split.isTabSeparated && !trimWhitespace(split.key).empty() && !isLogLine &&
           (split.hasJsonPayload || !contains(split.payload, '\t'));
}

} // namespace

bool isDecisiveKafkaSample(std::string_view sample) {
    return findKeySeparator(sample) != "\t" ||
           (contains(sample, '\t') && matchesAtLeastHalfOfLines(sample, [](std::string_view line) {
                return hasKafkaColumns(line) || hasJsonKey(line);
            }));
}

Format makeKafkaFormat() {
    return {
        "kafka", "key, tab and payload lines (kafka-console-consumer)",
        [](std::string_view sample) {
            if (isDecisiveKafkaSample(sample) || !contains(sample, '\t')) {
                return isDecisiveKafkaSample(sample);
            }
            const bool hasHeaders = detectKafkaLayout(sample).hasHeaders;
            // A message with a space after its key and a tab in its payload makes it another format.
            return matchesAtLeastHalfOfLines(
                       sample, [&](std::string_view line) { return isKeyTabPayload(line, hasHeaders); }) &&
                   !matchesAnyLine(sample, [](std::string_view line) {
                       const LineSplit split = splitLine(line);
                       return split.hasJsonPayload && !split.isTabSeparated && isHierarchicalKey(split.key);
                   });
        },
        [](std::string_view sample, const FormatOptions&, bool) -> DetectedFormatResult {
            const KafkaLayout layout = detectKafkaLayout(sample);
            DetectedFormat detectedFormat{{}, {}, std::make_shared<KafkaConsoleReader>(layout)};
            if (!layout.hasKeys) {
                detectedFormat.warnings.push_back(
                    {"The capture has no keys. The property print.key=true adds them."});
            }
            return detectedFormat;
        }};
}

} // namespace matchbench
