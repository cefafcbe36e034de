#include "core/redis/lua/tokens.h"

#include "core/redis/lua/syntax.h"
#include "core/text/strings.h"

#include <algorithm>
#include <array>

namespace matchbench {
namespace {

// Returns the end offset of the Lua long bracket ([[...]] or [=[...]=]) that opens at `offset`, or `offset`
// if none opens there.
std::size_t findLongBracketEnd(std::string_view script, std::size_t offset) {
    const std::size_t secondBracketOffset = script.find_first_not_of('=', offset + 1);
    if (!script.substr(offset).starts_with('[') || secondBracketOffset == notFound ||
        script[secondBracketOffset] != '[') {
        return offset;
    }
    const std::string closingDelimiter = ']' + std::string(secondBracketOffset - offset - 1, '=') + ']';
    const std::size_t closingOffset = script.find(closingDelimiter, secondBracketOffset);
    return closingOffset == notFound ? script.size() : closingOffset + closingDelimiter.size();
}

std::optional<TokenRole> scanLuaToken(std::string_view script, std::size_t& offset) {
    constexpr std::array<std::string_view, 21> keywords{
        "and",   "break", "do",  "else", "elseif", "end",    "false", "for",  "function", "if",   "in",
        "local", "nil",   "not", "or",   "repeat", "return", "then",  "true", "until",    "while"};
    const std::size_t begin = offset;
    const char c = script[offset];
    if (script.substr(offset).starts_with("--")) {
        const std::size_t end = findLongBracketEnd(script, offset + 2);
        offset = end > offset + 2 ? end : std::min(script.find_first_of("\r\n", offset), script.size());
        return TokenRole::Comment;
    }
    offset = c == '"' || c == '\'' ? findQuotedStringEnd(script, offset) : findLongBracketEnd(script, offset);
    if (offset > begin) {
        return TokenRole::String;
    }
    while (offset < script.size() &&
           (isWordCharacter(script[offset]) || (isDigit(c) && script[offset] == '.'))) {
        ++offset;
    }
    const std::string_view lexeme = Span{begin, offset}.getSubstring(script);
    if (lexeme.empty()) {
        ++offset;
        return contains("()[]{},", c) ? std::optional(TokenRole::Punctuation) : std::nullopt;
    }
    if (isDigit(c) || std::ranges::contains(keywords, lexeme)) {
        return isDigit(c) ? TokenRole::Number : TokenRole::Keyword;
    }
    return std::ranges::contains(std::array{"redis", "cjson", "KEYS", "ARGV"}, lexeme)
               ? std::optional(TokenRole::Name)
               : std::nullopt;
}

} // namespace

Tokens tokenizeLua(std::string_view script) {
    std::size_t offset = script.size() - stripShebang(script).size();
    Tokens tokens;
    if (offset > 0) {
        tokens.push_back({{0, offset}, TokenRole::Comment});
    }
    while (offset < script.size()) {
        const std::size_t begin = offset;
        if (const auto role = scanLuaToken(script, offset)) {
            tokens.push_back({{begin, offset}, *role});
        }
    }
    return tokens;
}

std::string joinLuaLines(std::string_view script) {
    const std::size_t codeOffset = script.starts_with("#!") ? getLineAt(script, 0).nextOffset : 0;
    if (!contains(script.substr(codeOffset), '\n')) {
        return std::string(script);
    }
    std::string text(script.substr(0, codeOffset));
    bool needsSpace = false;
    for (std::size_t offset = codeOffset; offset < script.size();) {
        const std::size_t begin = offset;
        if (scanLuaToken(script, offset) == TokenRole::Comment || isSpace(script[begin])) {
            needsSpace = text.size() > codeOffset;
        } else {
            text.append(needsSpace ? " " : "").append(Span{begin, offset}.getSubstring(script));
            needsSpace = false;
        }
    }
    return text;
}

} // namespace matchbench
