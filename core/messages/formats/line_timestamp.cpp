#include "core/messages/formats/line_timestamp.h"

#include "core/text/strings.h"

#include <algorithm>
#include <array>

namespace matchbench {
namespace {

// In `pattern`, '0' matches any digit and '_' a digit or a space.
bool startsWithPattern(std::string_view text, std::string_view pattern) {
    return text.size() >= pattern.size() &&
           std::equal(pattern.begin(), pattern.end(), text.begin(), [](char expected, char actual) {
               if (expected == '0' || expected == '_') {
                   return isDigit(actual) || (expected == '_' && actual == ' ');
               }
               return expected == actual;
           });
}

// Returns the length of a leading " +0100", " UTC" or " PM" that ends a token, or 0.
std::size_t getZoneLength(std::string_view text) {
    if (text.size() < 2 || text[0] != ' ' || (text[1] >= 'a' && text[1] <= 'z')) {
        return 0;
    }
    const std::string_view zone = text.substr(1, std::min(text.find_first_of(" \t]", 1), text.size()) - 1);
    constexpr std::array<std::string_view, 29> zoneNames{
        "Z",   "UTC", "GMT", "CET", "CEST", "EET",  "EEST", "WET",  "WEST", "BST",
        "MSK", "IST", "JST", "KST", "SGT",  "AEST", "AEDT", "NZST", "NZDT", "EST",
        "EDT", "CST", "CDT", "MST", "MDT",  "PST",  "PDT",  "AM",   "PM"};
    const bool isOffset = (zone.starts_with('+') || zone.starts_with('-')) &&
                          ((zone.size() == 5 && startsWithPattern(zone.substr(1), "0000")) ||
                           (zone.size() == 6 && startsWithPattern(zone.substr(1), "00:00")));
    const bool isFollowedByText = zone.size() + 1 < text.size();
    return isFollowedByText && (isOffset || std::ranges::contains(zoneNames, zone)) ? zone.size() + 1 : 0;
}

// Returns the length of a date and time up to the minutes, or 0.
std::size_t getDateAndTimeLength(std::string_view text) {
    if (startsWithSyslogDate(text)) {
        return startsWithPattern(text.substr(3), " _0 00:00") ? 12 : 11;
    }
    if (text.empty() || !isDigit(text[0])) {
        return 0;
    }
    for (const std::string_view pattern : {"0000-00-00T00:00", "0000-00-00 00:00", "00:00:00",
                                           "0000/00/00 00:00", "00/00/0000 00:00", "00.00.0000 00:00"}) {
        if (startsWithPattern(text, pattern)) {
            return pattern.size();
        }
    }
    return 0;
}

std::size_t getTimestampLength(std::string_view text) {
    const auto skipDigitsAndSeparators = [&](std::size_t offset, std::string_view separators) {
        while (offset < text.size() && (isDigit(text[offset]) || contains(separators, text[offset]))) {
            ++offset;
        }
        return text[offset - 1] == ':' ? offset - 1 : offset;
    };
    if (std::size_t length = getDateAndTimeLength(text); length > 0) {
        length = skipDigitsAndSeparators(length, ":.,+-Z");
        // Go prints both an offset and a name.
        length += getZoneLength(text.substr(length));
        return length + getZoneLength(text.substr(length));
    }
    return startsWithPattern(text, "0000000000") && (text[0] == '1' || text[0] == '2')
               ? skipDigitsAndSeparators(10, ".")
               : 0;
}

} // namespace

bool startsWithSyslogDate(std::string_view text) {
    if (text.size() < 12 || text[3] != ' ' || text[0] < 'A' || text[0] > 'S') {
        return false;
    }
    const std::size_t monthOffset =
        std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(text.substr(0, 3));
    return monthOffset != notFound && monthOffset % 3 == 0 &&
           (startsWithPattern(text.substr(3), " _0 00:00") || startsWithPattern(text.substr(3), " 0 00:00"));
}

std::optional<TimestampedLine> splitTimestamp(std::string_view line) {
    const std::size_t bracketLength = line.starts_with('[') ? 1 : 0;
    const std::size_t length = getTimestampLength(line.substr(bracketLength));
    std::size_t end = length + 2 * bracketLength;
    if (length == 0 || end >= line.size() || (bracketLength == 1 && line[end - 1] != ']')) {
        return std::nullopt;
    }
    end += line[end] == ':' ? 1 : 0;
    if (end >= line.size() || !contains(" \t", line[end])) {
        return std::nullopt;
    }
    return TimestampedLine{line.substr(bracketLength, length), line.substr(end + 1)};
}

std::optional<TimestampedLine> splitLikelyTimestamp(std::string_view line) {
    const auto timestamped = splitTimestamp(line);
    if (!timestamped || timestamped->rest.empty()) {
        return std::nullopt;
    }
    const bool isInteger = timestamped->time.find_first_of(":.") == notFound;
    const bool isKey = isInteger && (contains("{[", timestamped->rest[0]) ||
                                     timestamped->rest.find_first_of(" \t") == notFound);
    return isKey ? std::nullopt : timestamped;
}

} // namespace matchbench
