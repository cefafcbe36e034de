// Moves multi-line text out of and into a file, whose indentation and line endings it follows. Pure
// functions.
#pragma once

#include "core/text/diagnostic.h"

namespace matchbench {

// Returns the start of the line that contains `offset` if only blanks precede `offset` on it, otherwise
// notFound.
std::size_t findBlankLineStart(std::string_view fileText, std::size_t offset);
// "\r\n" or "\n", as on the first line.
std::string_view detectLineEnding(std::string_view fileText);

// Returns `span` of `fileText` with LF line endings and without the indentation of its first line.
std::string extractDedentedText(std::string_view fileText, Span span);
// The inverse: applies the indentation of the line at `offset`, and `lineEnding`, to `text`.
std::string indentForInsertion(std::string_view fileText, std::size_t offset, std::string_view text,
                               std::string_view lineEnding);

} // namespace matchbench
