#include "core/rule_files/indentation.h"

#include "core/text/strings.h"

namespace matchbench {
namespace {

std::string getLineIndent(std::string_view fileText, std::size_t offset) {
    // Limits the backward search, which would otherwise rescan a single-line file for each rule.
    constexpr std::size_t maxLineLength = 4096;
    const std::size_t searchStart = offset - std::min(offset, maxLineLength);
    const std::string_view line =
        fileText.substr(searchStart + fileText.substr(searchStart, offset - searchStart).rfind('\n') + 1);
    return std::string(line.substr(0, line.find_first_not_of(" \t")));
}

} // namespace

std::size_t findBlankLineStart(std::string_view fileText, std::size_t offset) {
    const std::size_t start = fileText.substr(0, offset).find_last_not_of(" \t") + 1;
    return start == 0 || fileText[start - 1] == '\n' ? start : notFound;
}

std::string_view detectLineEnding(std::string_view fileText) {
    return fileText.substr(0, fileText.find('\n')).ends_with('\r') ? "\r\n" : "\n";
}

std::string extractDedentedText(std::string_view fileText, Span span) {
    const std::string_view text = span.getSubstring(fileText);
    return contains(text, '\n')
               ? replaceAll(replaceAll(text, "\r\n", "\n"), '\n' + getLineIndent(fileText, span.begin), "\n")
               : std::string(text);
}

std::string indentForInsertion(std::string_view fileText, std::size_t offset, std::string_view text,
                               std::string_view lineEnding) {
    return replaceAll(text, "\n", std::string(lineEnding) + getLineIndent(fileText, offset));
}

} // namespace matchbench
