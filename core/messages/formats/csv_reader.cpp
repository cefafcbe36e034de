// CSV and TSV with a header. The delimiter is a comma, a semicolon or a tab.
#include "core/messages/block_builder.h"
#include "core/messages/csv.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/message_csv.h"
#include "core/text/json_writer.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

struct CsvHeader {
    std::string_view line; // A view into the sample; dangling after format detection.
    char delimiter = ',';
    std::vector<std::string> columnNames;
    std::size_t keyColumn = notFound;
    std::size_t payloadColumn = notFound;
    std::size_t timeColumn = notFound;
    std::size_t encodingColumn = notFound;
    bool isPadded = false; // A space follows each delimiter, and is not part of a cell.

    std::size_t findColumn(std::initializer_list<std::string_view> candidateNames) const {
        for (const std::string_view name : candidateNames) {
            const auto iterator = std::ranges::find_if(columnNames, [&](const std::string& cell) {
                return toLowerCase(trimWhitespace(cell)) == toLowerCase(name);
            });
            if (iterator != columnNames.end()) {
                return static_cast<std::size_t>(iterator - columnNames.begin());
            }
        }
        return notFound;
    }
};

CsvHeader parseHeader(std::string_view line, char delimiter) {
    CsvHeader header{line, delimiter};
    header.isPadded = delimiter != '\t' && contains(line, delimiter) &&
                      !contains(replaceAll(line, std::string{delimiter, ' '}, ""), delimiter);
    if (!splitCsvRow(line, delimiter, header.columnNames, header.isPadded)) {
        header.columnNames.clear();
    }
    header.keyColumn = header.findColumn({"key", "topic", "subject"});
    header.payloadColumn = header.findColumn({"payload"});
    header.timeColumn = header.findColumn({"time", "timestamp", "tst", "ts"});
    header.encodingColumn = header.findColumn({csvEncodingColumnName});
    const auto namedColumnCount =
        std::ranges::count_if(header.columnNames, [](const std::string& name) { return !name.empty(); });
    if (header.payloadColumn == notFound && header.keyColumn != notFound &&
        namedColumnCount == (header.timeColumn == notFound ? 2 : 3)) {
        header.payloadColumn = header.findColumn({"message", "value", "body", "data"});
    }
    return header;
}

bool isColumnName(const std::string& name) {
    return !name.empty() && !isDigit(name[0]) &&
           std::ranges::all_of(name, [](char c) { return isWordCharacter(c) || c == ' ' || c == '-'; });
}

// The header is the first of the leading lines that names a key or payload column. The fallback is line 1, if
// it consists of column names and has as many cells as line 2.
std::optional<CsvHeader> findHeader(std::string_view sample, bool isExplicitFormat) {
    constexpr std::size_t maxTitleLineCount = 10;
    std::vector<std::string_view> lines = getLeadingLines(sample);
    for (std::string_view& line : lines) {
        line = line.substr(0, line.find('\r'));
    }
    std::optional<CsvHeader> fallbackHeader;
    for (std::size_t i = 0; i < std::min(lines.size(), maxTitleLineCount) && !contains(lines[i], '{'); ++i) {
        for (const char delimiter : {',', ';', '\t'}) {
            CsvHeader header = parseHeader(lines[i], delimiter);
            if (header.columnNames.size() < 2) {
                continue;
            }
            const bool hasOnlyColumnNames =
                std::ranges::all_of(header.columnNames, [](const std::string& name) {
                    return name.empty() || isColumnName(name);
                });
            if ((header.keyColumn != notFound || header.payloadColumn != notFound) &&
                (hasOnlyColumnNames || header.columnNames.size() > 2)) {
                return header;
            }
            const bool matchesNextRowWidth =
                lines.size() > 1 && delimiter != '\t' && hasOnlyColumnNames &&
                parseHeader(lines[1], delimiter).columnNames.size() == header.columnNames.size();
            if (i == 0 && !fallbackHeader && (isExplicitFormat || matchesNextRowWidth)) {
                fallbackHeader = std::move(header);
            }
        }
    }
    return !fallbackHeader && isExplicitFormat && !lines.empty() ? parseHeader(lines[0], ',')
                                                                 : fallbackHeader;
}

class CsvReader : public Reader {
public:
    explicit CsvReader(CsvHeader header) : m_header(std::move(header)) {}

    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override {
        const Line firstLine = getLineAt(text, offset);
        if (!firstLine.isTerminated && !atEnd) {
            return offset;
        }
        const bool isEmptyRow =
            firstLine.text.find_first_not_of(std::string{m_header.delimiter, ' '}) == notFound;
        if (isEmptyRow || builder.addIfWellFormed(firstLine)) {
            return firstLine.nextOffset;
        }
        // A row may start like a shell prompt, so a line with a delimiter is tried as a row first.
        if (!contains(firstLine.text, m_header.delimiter) && skipNonMessageLine(firstLine.text, builder)) {
            return firstLine.nextOffset;
        }
        // A quoted cell can span lines: the row continues until its quote count is even.
        Line lastLine = firstLine;
        auto quoteCount = std::ranges::count(firstLine.text, '"');
        while (quoteCount % 2 == 1 && lastLine.nextOffset < text.size()) {
            lastLine = getLineAt(text, lastLine.nextOffset);
            quoteCount += std::ranges::count(lastLine.text, '"');
        }
        if (!atEnd && (quoteCount % 2 == 1 || !lastLine.isTerminated)) {
            return offset;
        }
        const std::string_view row = Span{offset, computeSpan(lastLine.text, text).end}.getSubstring(text);
        if (builder.addIfWellFormed(row)) {
            return lastLine.nextOffset;
        }
        // The cells may be intact although the message is malformed.
        if (std::vector<std::string> cells; splitCsvRow(row, m_header.delimiter, cells, m_header.isPadded) &&
                                            cells.size() == m_header.columnNames.size()) {
            builder.addMessage(row);
            return lastLine.nextOffset;
        }
        if (!skipNonMessageLine(firstLine.text, builder)) {
            builder.addMessage(firstLine.text);
        }
        return firstLine.nextOffset;
    }

    void decode(std::string_view source, Record& record) const override {
        std::vector<std::string>& cells = record.buffers;
        if (!splitCsvRow(source, m_header.delimiter, cells, m_header.isPadded)) {
            record.setError(
                ParseErrorScope::WholeMessage,
                "The row has an unterminated quoted cell, or a quote that is not escaped by doubling.");
            return;
        }
        if (cells.size() != m_header.columnNames.size()) {
            record.setError(ParseErrorScope::WholeMessage,
                            std::format("The row has {}, but the header has {}.",
                                        formatCount(cells.size(), "cell"), m_header.columnNames.size()));
            return;
        }
        const auto attributes =
            m_header.encodingColumn == notFound
                ? CsvRowAttributes()
                : decodeCsvCells(cells[m_header.encodingColumn], m_header.columnNames, cells);
        if (!attributes) {
            record.setError(ParseErrorScope::WholeMessage, attributes.error());
            return;
        }
        if (m_header.payloadColumn == notFound) {
            cells.push_back(formatJsonObject(cells));
        }
        if (m_header.keyColumn != notFound &&
            (!cells[m_header.keyColumn].empty() || attributes->hasEncodedKey)) {
            record.key = cells[m_header.keyColumn];
        }
        if (m_header.timeColumn != notFound) {
            record.time = cells[m_header.timeColumn];
        }
        record.setPayload(m_header.payloadColumn == notFound ? cells.back() : cells[m_header.payloadColumn]);
        for (std::size_t i = 0; m_header.payloadColumn != notFound && i < cells.size(); ++i) {
            if (i != m_header.keyColumn && i != m_header.payloadColumn && i != m_header.timeColumn &&
                i != m_header.encodingColumn && !cells[i].empty()) {
                record.metadata.emplace_back(m_header.columnNames[i], cells[i]);
            }
        }
        if (!isUtf8(source)) {
            record.setError(ParseErrorScope::WholeMessage,
                            "The row is not UTF-8. Save the file as CSV UTF-8.");
        } else if (attributes->errorScope != ParseErrorScope::None) {
            record.setError(attributes->errorScope,
                            "The message was already malformed when it was exported.");
        }
    }

private:
    std::string formatJsonObject(const std::vector<std::string>& cells) const {
        JsonObject object;
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (i == m_header.keyColumn || i == m_header.encodingColumn || cells[i].empty()) {
                continue;
            }
            if (readLiteral(cells[i], Syntax::Json, 0) && trimWhitespace(cells[i]) == cells[i]) {
                object.add(m_header.columnNames[i], VerbatimJson{cells[i]});
            } else {
                object.add(m_header.columnNames[i], cells[i]);
            }
        }
        return object.getText();
    }

    CsvHeader m_header;
};

DetectedFormatResult createCsvReader(std::string_view sample, const FormatOptions& options,
                                     bool isExplicitFormat) {
    auto header = findHeader(sample, isExplicitFormat);
    if (!header) {
        return std::unexpected("The CSV input has no header row.");
    }
    if (!options.keyField.empty()) {
        header->keyColumn = header->findColumn({options.keyField});
        if (header->keyColumn == notFound) {
            return std::unexpected(
                std::format("The CSV header has no column called {}. Its columns are: {}.",
                            quoteExcerpt(options.keyField),
                            escapeAndTruncate(joinStrings(header->columnNames, ", "), 400)));
        }
    }
    if (!options.unwrapEnvelopes) {
        header->payloadColumn = notFound;
    }
    const std::size_t headerOffset = computeSpan(header->line, sample).begin;
    // detectFormat() misses CR-only line endings if a cell contains an LF.
    if (getLineAt(sample, headerOffset).text.find_first_not_of('\r', header->line.size()) != notFound) {
        return std::unexpected(crLineEndingsErrorMessage);
    }
    DetectedFormat detectedFormat{{},
                                  header->delimiter == '\t' ? "TSV" : "CSV",
                                  std::make_shared<CsvReader>(*header),
                                  getLineAt(sample, headerOffset).nextOffset};
    if (!trimWhitespace(sample.substr(0, headerOffset)).empty()) {
        detectedFormat.warnings.push_back(
            {std::format("The text above the header in line {} was skipped as a title.",
                         computePosition(sample, headerOffset).line)});
    }
    if (header->payloadColumn == notFound) {
        detectedFormat.warnings.push_back(
            {"There is no payload column, so the payload is an object of all cells except the key. A cell "
             "that is valid JSON, such as 12, is parsed as JSON; an empty cell is omitted."});
    }
    if (header->keyColumn == notFound) {
        detectedFormat.warnings.push_back(
            {"No column is called key, topic or subject, so the messages have no keys."});
    }
    return detectedFormat;
}

} // namespace

Format makeCsvFormat() {
    return {"csv", "CSV or TSV with a header",
            [](std::string_view sample) { return findHeader(sample, false).has_value(); }, createCsvReader};
}

} // namespace matchbench
