#include "core/messages/message_csv.h"

#include "core/messages/csv.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <array>
#include <format>

namespace matchbench {
namespace {

constexpr std::array<std::string_view, 3> messageColumnNames{"key", "time", "payload"};
constexpr std::string_view apostropheEncoding = "apostrophe";
constexpr std::string_view hexEncoding = "hex";
constexpr std::string_view literalEncoding = "literal";
constexpr std::string_view unreadableMessageEntry = "unreadable";
constexpr std::string_view unreadablePayloadEntry = "unreadable-payload";

struct EncodedCsvRow {
    std::vector<CsvCell> cells;
    std::vector<std::string> encodingEntries;
};

EncodedCsvRow encodeCsvRow(const Message& message, std::string_view source) {
    const bool isUnreadable = message.errorScope == ParseErrorScope::WholeMessage;
    const bool isNumber = message.payloadKind == PayloadKind::Json && message.payload.starts_with('-');
    EncodedCsvRow row{{{message.key.value_or("")},
                       {message.time},
                       {isUnreadable ? std::string(source) : message.payload, isNumber}}};
    const auto addEntry = [&row](std::string_view columnName, std::string_view encoding) {
        row.encodingEntries.push_back(std::format("{}:{}", columnName, encoding));
    };
    if (message.key == "") {
        addEntry("key", literalEncoding);
    }
    for (std::size_t i = 0; i < messageColumnNames.size(); ++i) {
        CsvCell& cell = row.cells[i];
        if (!isUtf8(cell.text) || contains(cell.text, '\0')) {
            cell.text = toHex(cell.text);
            addEntry(messageColumnNames[i], hexEncoding);
        } else if (isSpreadsheetFormula(cell)) {
            addEntry(messageColumnNames[i], apostropheEncoding); // formatCsvRow() adds the apostrophe.
        }
    }
    if (message.errorScope != ParseErrorScope::None) {
        row.encodingEntries.emplace_back(isUnreadable ? unreadableMessageEntry : unreadablePayloadEntry);
    }
    // The reader skips a row whose cells are all blank.
    const auto isBlank = [](const CsvCell& cell) { return cell.text.find_first_not_of(' ') == notFound; };
    if (row.encodingEntries.empty() && std::ranges::all_of(row.cells, isBlank)) {
        addEntry("payload", literalEncoding);
    }
    return row;
}

bool decodeCsvCell(std::string_view encoding, std::string& cell) {
    if (encoding == hexEncoding) {
        auto bytes = fromHex(cell);
        if (bytes) {
            cell = std::move(*bytes);
        }
        return bytes.has_value();
    }
    // A spreadsheet may have removed the apostrophe when it saved the file.
    if (encoding == apostropheEncoding && cell.starts_with('\'')) {
        cell.erase(0, 1);
    }
    return encoding == apostropheEncoding || encoding == literalEncoding;
}

} // namespace

bool requiresCsvEncoding(const Message& message, std::string_view source) {
    return !encodeCsvRow(message, source).encodingEntries.empty();
}

std::string formatMessageCsvHeader(bool hasEncodingColumn) {
    std::vector<CsvCell> cells;
    std::ranges::transform(messageColumnNames, std::back_inserter(cells),
                           [](std::string_view name) { return CsvCell{std::string(name)}; });
    if (hasEncodingColumn) {
        cells.push_back({std::string(csvEncodingColumnName)});
    }
    return formatCsvRow(cells);
}

std::string formatMessageCsvRow(const Message& message, std::string_view source, bool hasEncodingColumn) {
    EncodedCsvRow row = encodeCsvRow(message, source);
    if (hasEncodingColumn) {
        row.cells.push_back({joinStrings(row.encodingEntries, " ")});
    }
    return formatCsvRow(row.cells);
}

bool startsWithMessageCsvHeader(std::string_view text) {
    const std::string_view firstLine = getLineAt(text, 0).text;
    return firstLine == trimWhitespace(formatMessageCsvHeader(false)) ||
           firstLine == trimWhitespace(formatMessageCsvHeader(true));
}

std::expected<CsvRowAttributes, std::string> decodeCsvCells(std::string_view encodingList,
                                                            std::span<const std::string> columnNames,
                                                            std::span<std::string> cells) {
    CsvRowAttributes attributes;
    for (const std::string_view entry : splitString(encodingList, ' ')) {
        if (entry == unreadableMessageEntry) {
            attributes.errorScope = ParseErrorScope::WholeMessage;
        } else if (entry == unreadablePayloadEntry) {
            attributes.errorScope = ParseErrorScope::Payload;
        } else if (!entry.empty()) {
            const std::vector<std::string_view> parts = splitString(entry, ':');
            const auto column = std::ranges::find(columnNames, parts.front());
            if (parts.size() != 2 || column == columnNames.end() || *column == csvEncodingColumnName ||
                !decodeCsvCell(parts.back(), cells[static_cast<std::size_t>(column - columnNames.begin())])) {
                return std::unexpected(
                    std::format("The row cannot be decoded as {} in the column {} specifies.",
                                quoteExcerpt(entry), csvEncodingColumnName));
            }
            attributes.hasEncodedKey = attributes.hasEncodedKey || *column == "key";
        }
    }
    return attributes;
}

} // namespace matchbench
