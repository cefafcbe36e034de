// The CSV form of exported messages. Its columns are key, time and payload. If those cells alone would not
// read back as the same messages, a fourth column lists for each row how its cells are encoded, such as
// "key:apostrophe payload:hex". Cells are decoded only as that column says, so a CSV file from another
// program is read literally. Pure functions.
#pragma once

#include "core/messages/message.h"

#include <expected>
#include <span>

namespace matchbench {

constexpr std::string_view csvEncodingColumnName = "matchbench_encoding";

// `source` is the text that `message` was read from, which is exported in place of an unreadable message.
bool requiresCsvEncoding(const Message& message, std::string_view source);
std::string formatMessageCsvHeader(bool hasEncodingColumn);
std::string formatMessageCsvRow(const Message& message, std::string_view source, bool hasEncodingColumn);
bool startsWithMessageCsvHeader(std::string_view text);

struct CsvRowAttributes {
    bool hasEncodedKey = false; // If true, an empty key cell is the empty key and not a missing one.
    ParseErrorScope errorScope = ParseErrorScope::None;
};

// Decodes `cells` in place, as specified by `encodingList`, the row's cell in the encoding column.
std::expected<CsvRowAttributes, std::string> decodeCsvCells(std::string_view encodingList,
                                                            std::span<const std::string> columnNames,
                                                            std::span<std::string> cells);

} // namespace matchbench
