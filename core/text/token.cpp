#include "core/text/token.h"

#include "core/text/strings.h"

namespace matchbench {

std::size_t findQuotedStringEnd(std::string_view text, std::size_t offset) {
    std::size_t position = offset + 1;
    while (position < text.size() && text[position] != text[offset] && text[position] != '\n') {
        position += text[position] == '\\' ? 2 : 1;
    }
    return position < text.size() && text[position] != '\n' ? position + 1 : std::min(position, text.size());
}

Tokens tokenizeLiteral(std::string_view text, Syntax syntax) {
    Tokens tokens;
    for (std::size_t offset = 0; offset < text.size();) {
        const std::size_t begin = offset;
        const char c = text[offset++];
        const auto consumeWordCharacters = [&](std::string_view extraCharacters) {
            while (offset < text.size() &&
                   (isWordCharacter(text[offset]) || contains(extraCharacters, text[offset]))) {
                ++offset;
            }
        };
        std::optional<TokenRole> role;
        if (isSpace(c)) {
            continue;
        }
        if (const std::size_t end = skipWhitespaceAndComments(text, begin, syntax); end > begin) {
            offset = end;
            role = TokenRole::Comment;
        } else if (c == '"' || c == '\'') {
            offset = findQuotedStringEnd(text, begin);
            role = trimWhitespace(text.substr(offset, 4)).starts_with(':') && syntax != Syntax::Ruby
                       ? TokenRole::Name
                       : TokenRole::String;
        } else if (isDigit(c) || c == '-') {
            consumeWordCharacters(".+-");
            role = TokenRole::Number;
        } else if (c == ':' && syntax == Syntax::Ruby) {
            consumeWordCharacters("?");
            role = TokenRole::Keyword;
        } else if (isWordCharacter(c)) {
            consumeWordCharacters("");
            const std::string_view identifier = Span{begin, offset}.getSubstring(text);
            const bool isConstant =
                identifier == "true" || identifier == "false" || identifier == "null" || identifier == "nil";
            role = isConstant ? TokenRole::Number : TokenRole::Name;
        } else if (contains("[]{}(),:=>", c)) {
            role = TokenRole::Punctuation;
        }
        if (role) {
            tokens.push_back({{begin, offset}, *role});
        }
    }
    return tokens;
}

} // namespace matchbench
