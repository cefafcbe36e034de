#include "core/messages/formats/key_evidence.h"

#include "core/messages/formats/line_timestamp.h"
#include "core/text/strings.h"

#include <algorithm>
#include <array>

namespace matchbench {
namespace {

bool isLogWord(std::string_view word) {
    constexpr std::array<std::string_view, 40> logWords{
        "info",       "debug",     "warn",       "warning",     "error",   "trace", "notice",  "received",
        "receive",    "recv",      "sent",       "send",        "sending", "got",   "publish", "published",
        "publishing", "subscribe", "subscribed", "subscribing", "message", "msg",   "topic",   "subject",
        "channel",    "payload",   "on",         "to",          "from",    "at",    "rx",      "tx",
        "pub",        "sub",       "get",        "post",        "put",     "mqtt",  "key",     "-"};
    return std::ranges::contains(logWords, toLowerCase(word));
}

bool isControlCharacter(char c) {
    return static_cast<unsigned char>(c) < ' ';
}

bool isPlausibleKey(std::string_view key) {
    return !key.empty() && !containsLogText(key) && std::ranges::none_of(key, isControlCharacter) &&
           !contains("#;{}", key[0]) && key != "-" && !key.starts_with("--") && !key.starts_with("- ") &&
           !key.starts_with("//") && !key.starts_with("/*") && !contains(key, "{\"") &&
           !contains(key, "=\"") && !contains(key, "://") && !key.ends_with(';') &&
           !(key.ends_with('.') && contains(key, ' '));
}

} // namespace

bool endsWithOperator(std::string_view key) {
    if (key.empty() || isWordCharacter(key.back())) {
        return false;
    }
    // A Base64 key may end in "=".
    const std::string_view lastWord = key.substr(key.rfind(' ') + 1);
    return contains(":,", key.back()) || lastWord == "=" || lastWord == "|" || key.ends_with(" -") ||
           key.ends_with("->") || key.ends_with("=>");
}

bool containsLogText(std::string_view key) {
    std::size_t headSize = 0;
    std::size_t spaceCount = 0;
    bool hasLabel = false;
    for (; headSize < key.size() && key[headSize] != '/'; ++headSize) {
        const char c = key[headSize];
        if (!isWordCharacter(c)) {
            const bool isOpeningQuote = c == '\'' && (headSize == 0 || key[headSize - 1] == ' ') &&
                                        contains(key.substr(headSize + 1), '\'');
            if (contains("[]()\"", c) || isOpeningQuote ||
                (contains("=|", c) && headSize > 0 && key.find_first_not_of("=|", headSize) != notFound) ||
                c == ',' || isControlCharacter(c)) {
                return true;
            }
            spaceCount += c == ' ' ? 1 : 0;
            hasLabel = hasLabel || c == ':' || c == '<';
        }
    }
    if (hasLabel && headSize == key.size() && isDigit(key[0]) && splitTimestamp(std::string(key) + ' ')) {
        return true;
    }
    if (spaceCount == 0 || endsWithOperator(key)) {
        // Android's log tags are "D/Name".
        return endsWithOperator(key) || (headSize == 1 && contains("VDIWE", key[0]) && contains(key, ':'));
    }
    constexpr std::size_t maxWordCount = 3;
    std::vector<std::string_view> words = splitString(trimWhitespace(key.substr(0, headSize)), ' ');
    const bool hasLaterSegment = headSize < key.size();
    if (words.size() == 1 && !(hasLaterSegment && key[headSize - 1] == ' ')) {
        return false;
    }
    if (hasLaterSegment && key[headSize - 1] != ' ') {
        words.pop_back(); // It may be the first segment of a key that follows a prefix.
    }
    return hasLabel || spaceCount >= maxWordCount || std::ranges::any_of(words, isLogWord) ||
           (!words[0].empty() && isDigit(words[0][0]) && words[0].size() > 3);
}

bool isHierarchicalKey(std::string_view key) {
    const std::string_view firstToken = key.substr(0, key.find(' '));
    const bool hasLetter = std::ranges::any_of(key, [](char c) { return isLetter(c) || (c & 0x80) != 0; });
    const bool isNumericPath =
        contains(firstToken, '/') && !splitTimestamp(std::string(firstToken) + " 00:00 x");
    if (!isPlausibleKey(key) || !(hasLetter || isNumericPath)) {
        return false;
    }
    const std::size_t colonOffset = key.rfind(':');
    const bool isSourceLocation = colonOffset != notFound && contains(key.substr(0, colonOffset), '.') &&
                                  std::ranges::all_of(key.substr(colonOffset + 1), isDigit);
    return !isSourceLocation && (contains(key, '/') || (contains(key, '.') && key == firstToken));
}

bool isFlatKey(std::string_view key) {
    return isPlausibleKey(key) && key.find_first_of(" /.") == notFound;
}

} // namespace matchbench
