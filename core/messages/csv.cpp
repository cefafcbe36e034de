#include "core/messages/csv.h"

#include "core/text/strings.h"

#include <csv.h>

namespace matchbench {

bool splitCsvRow(std::string_view row, char delimiter, std::vector<std::string>& cells, bool trimsSpaces) {
    cells.clear();
    const auto addCell = [](void* text, std::size_t size, void* userData) {
        static_cast<std::vector<std::string>*>(userData)->emplace_back(
            size == 0 ? "" : static_cast<const char*>(text), size);
    };
    csv_parser parser{};
    // Strict mode only if a cell starts with a quote: TSV cells are rarely quoted, and JSON in them contains
    // unescaped quotes.
    const bool isUnquoted = !row.starts_with('"') && !contains(row, std::string{delimiter, '"'});
    csv_init(&parser, isUnquoted ? 0 : CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
    if (!trimsSpaces) {
        csv_set_space_func(&parser, [](unsigned char) { return 0; });
    }
    csv_set_blk_size(&parser, row.size() + 1);
    const bool isWellFormed =
        csv_parse(&parser, row.data(), row.size(), addCell, nullptr, &cells) == row.size() &&
        csv_fini(&parser, addCell, nullptr, &cells) == 0;
    csv_free(&parser);
    return isWellFormed;
}

bool isSpreadsheetFormula(const CsvCell& cell) {
    const std::string_view content = trimWhitespace(cell.text);
    return !cell.isNumber && !content.empty() &&
           (contains("=+-@", content[0]) || contains("\t\r", cell.text[0]));
}

std::string formatCsvRow(std::span<const CsvCell> cells) {
    std::vector<std::string> formattedCells;
    for (const CsvCell& cell : cells) {
        std::string text = isSpreadsheetFormula(cell) ? '\'' + cell.text : cell.text;
        if (text.find_first_of(",;\"\t\r\n") != notFound) {
            std::string quotedText(csv_write(nullptr, 0, text.data(), text.size()), '\0');
            csv_write(quotedText.data(), quotedText.size(), text.data(), text.size());
            text = std::move(quotedText);
        }
        formattedCells.push_back(std::move(text));
    }
    return joinStrings(formattedCells, ",") + "\r\n";
}

} // namespace matchbench
