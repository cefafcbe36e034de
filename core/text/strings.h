// Splitting, joining and searching byte strings. Pure functions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

constexpr std::size_t notFound = std::string_view::npos;

constexpr bool isDigit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool isLetter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool isWordCharacter(char c) {
    return isLetter(c) || isDigit(c) || c == '_';
}
constexpr bool isSpace(char c) {
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}
constexpr bool contains(std::string_view text, std::string_view needle) {
    return text.find(needle) != notFound;
}
constexpr bool contains(std::string_view text, char needle) {
    // Most callers pass a short string literal as `text`, for which a memchr call costs more than a linear
    // search.
    constexpr std::size_t maxLinearSearchSize = 8;
    return text.size() <= maxLinearSearchSize ? std::find(text.begin(), text.end(), needle) != text.end()
                                              : text.find(needle) != notFound;
}

// Keeps empty parts, so the result has at least one element.
std::vector<std::string_view> splitString(std::string_view text, char separator);
std::string joinStrings(std::span<const std::string> parts, std::string_view separator);
// Keeps the first occurrence of each string, in order.
void removeDuplicates(std::vector<std::string>& parts);
std::string replaceAll(std::string_view text, std::string_view from, std::string_view to);
std::string_view trimWhitespace(std::string_view text);
std::string toLowerCase(std::string_view asciiText);
std::string toUpperCase(std::string_view asciiText);

// `text` excludes the LF or CRLF, and `nextOffset` is the start of the next line.
struct Line {
    std::string_view text;
    std::size_t nextOffset = 0;
    bool isTerminated = false;
};
Line getLineAt(std::string_view text, std::size_t offset);

constexpr const char* crLineEndingsErrorMessage =
    "The lines end in a carriage return alone. Save the file with LF or CRLF line endings.";

std::string toHex(std::string_view bytes);
std::optional<std::string> fromHex(std::string_view digits);

// "1 message", "1,200 messages".
std::string formatCount(std::size_t count, std::string_view noun);

} // namespace matchbench
