// Tokens for syntax highlighting. Tokenizing never fails, so incomplete rule text is highlighted too.
#pragma once

#include "core/text/literal.h"

namespace matchbench {

enum class TokenRole { Punctuation, Wildcard, Keyword, Name, String, Number, Comment };

struct Token {
    Span span;
    TokenRole role;
};

using Tokens = std::vector<Token>;

Tokens tokenizeLiteral(std::string_view text, Syntax syntax);
// Returns the offset after the closing quote of the string that starts at `offset`, or the end of the line if
// the string is unterminated.
std::size_t findQuotedStringEnd(std::string_view text, std::size_t offset);

} // namespace matchbench
