// Lexical operations on Lua source. Pure functions.
#pragma once

#include "core/text/token.h"

namespace matchbench {

// Returns the tokens that are highlighted: comments, strings, numbers, keywords, brackets and libraries.
Tokens tokenizeLua(std::string_view script);
// Removes the comments and line breaks of a valid multi-line `script`, except the line breaks in strings and
// after a shebang. A single-line `script` is unchanged.
std::string joinLuaLines(std::string_view script);

} // namespace matchbench
