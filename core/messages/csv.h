// Parses and formats one CSV row with libcsv. Pure functions.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

// Returns false if the quoting in `row` is malformed.
bool splitCsvRow(std::string_view row, char delimiter, std::vector<std::string>& cells,
                 bool trimsSpaces = false);

struct CsvCell {
    std::string text;
    bool isNumber = false;
};

bool isSpreadsheetFormula(const CsvCell& cell);
// The row ends in CRLF. Text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe.
std::string formatCsvRow(std::span<const CsvCell> cells);

} // namespace matchbench
