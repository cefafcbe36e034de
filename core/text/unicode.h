// UTF-8 decoding and encoding, and display of text with invisible characters. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace matchbench {

struct Character {
    char32_t codePoint = 0; // The value of the invalid byte if `isWellFormed` is false.
    std::size_t size = 1;
    bool isWellFormed = true;
};

Character decodeCharacterAt(std::string_view text, std::size_t offset);
std::size_t findCharacterStart(std::string_view text, std::size_t offset);
std::size_t countCharacters(std::string_view text);
bool isUtf8(std::string_view text);
void appendUtf8(std::string& out, char32_t codePoint);

// Returns a character that does not occur in `text`: an ASCII letter from a fixed list if possible, otherwise
// the first unused code point from U+03B1.
std::string findUnusedCharacter(std::string_view text);

// True for control characters, format characters and all whitespace except U+0020.
bool isInvisible(char32_t codePoint);
// "a tab", "a non-breaking space (U+00A0)".
std::string describeCharacter(char32_t codePoint);
// Returns the ASCII equivalent of a curly quote, or nullopt for any other `codePoint`.
std::optional<char> toAsciiQuote(char32_t codePoint);

// Returns `text` on one line, with visible escapes for invisible characters and invalid UTF-8 bytes.
std::string escapeNonPrintable(std::string_view text);
// Like escapeNonPrintable(), but truncates `text` to at most `maxBytes` and then appends an ellipsis.
std::string escapeAndTruncate(std::string_view text, std::size_t maxBytes = 60);
// escapeAndTruncate() in double quotes, for use in messages.
std::string quoteExcerpt(std::string_view text);

} // namespace matchbench
