#include "core/text/similarity.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QString>

#include <algorithm>
#include <array>

namespace matchbench {
namespace {

constexpr std::size_t maxComparedBytes = 64;

bool isBlank(const Character& character) {
    return character.isWellFormed && (character.codePoint == ' ' || isInvisible(character.codePoint));
}

// Removes spaces and invisible characters, and replaces curly quotes with ASCII quotes.
QString normalizeVisibleText(std::string_view text) {
    std::string out;
    for (std::size_t offset = 0; offset < text.size();) {
        const Character character = decodeCharacterAt(text, offset);
        if (const auto quote = toAsciiQuote(character.codePoint)) {
            out += *quote;
        } else if (!isBlank(character)) {
            out += text.substr(offset, character.size);
        }
        offset += character.size;
    }
    return QString::fromStdString(out);
}

std::string describeFirstInvisibleDifference(std::string_view expected, std::string_view actual) {
    const auto commonPrefixSize =
        static_cast<std::size_t>(std::ranges::mismatch(expected, actual).in1 - expected.begin());
    const std::size_t offset = findCharacterStart(expected, commonPrefixSize);
    std::string description = "curly quotes";
    for (const std::string_view text : {expected, actual}) {
        if (offset == text.size() || !isBlank(decodeCharacterAt(text, offset))) {
            continue;
        }
        const Character blank = decodeCharacterAt(text, offset);
        description = describeCharacter(blank.codePoint);
        if (offset + blank.size == text.size()) {
            description += " at the end";
        } else if (offset == 0) {
            description += " at the start";
        }
        if (blank.codePoint != ' ') {
            break;
        }
    }
    return description;
}

} // namespace

std::size_t computeEditDistance(std::string_view left, std::string_view right) {
    left = left.substr(0, maxComparedBytes);
    right = right.substr(0, maxComparedBytes);
    // Not initialized: each element is written before it is read.
    std::array<std::array<std::uint8_t, maxComparedBytes + 1>, maxComparedBytes + 1> cost;
    for (std::size_t i = 0; i <= left.size(); ++i) {
        for (std::size_t j = 0; j <= right.size(); ++j) {
            int minCost = static_cast<int>(i + j);
            if (i > 0 && j > 0) {
                minCost = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                                    cost[i - 1][j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
            }
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
                minCost = std::min(minCost, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = static_cast<std::uint8_t>(minCost);
        }
    }
    return cost[left.size()][right.size()];
}

std::optional<std::string_view> findClosestMatch(std::string_view input,
                                                 std::span<const std::string_view> candidates) {
    const std::string lowercaseInput = toLowerCase(input);
    std::optional<std::string_view> closest;
    std::size_t minDistance = 1 + std::min(input.size(), maxComparedBytes) / 3;
    for (const std::string_view candidate : candidates) {
        const std::size_t distance = describeLookalikeDifference(input, candidate)
                                         ? 0
                                         : computeEditDistance(lowercaseInput, toLowerCase(candidate));
        if (distance < minDistance) {
            minDistance = distance;
            closest = candidate;
        }
    }
    return closest;
}

std::optional<std::string> describeLookalikeDifference(std::string_view expected, std::string_view actual) {
    constexpr std::size_t maxTextBytes = 4096;
    if (expected == actual || std::max(expected.size(), actual.size()) > maxTextBytes) {
        return std::nullopt;
    }
    const auto isGraphicAscii = [](char c) { return c > ' ' && c < 0x7F; };
    if (std::ranges::all_of(expected, isGraphicAscii) && std::ranges::all_of(actual, isGraphicAscii)) {
        const bool isEqualIgnoringCase =
            expected.size() == actual.size() && toLowerCase(expected) == toLowerCase(actual);
        return isEqualIgnoringCase ? std::optional<std::string>("letter case") : std::nullopt;
    }
    if (!isUtf8(expected) || !isUtf8(actual)) {
        return std::nullopt;
    }
    const QString left = normalizeVisibleText(expected);
    const QString right = normalizeVisibleText(actual);
    if (left == right) {
        return describeFirstInvisibleDifference(expected, actual);
    }
    const QString composedLeft = left.normalized(QString::NormalizationForm_C);
    const QString composedRight = right.normalized(QString::NormalizationForm_C);
    if (composedLeft == composedRight) {
        return "an accent that is composed in one and decomposed in the other";
    }
    if (composedLeft.compare(composedRight, Qt::CaseInsensitive) == 0) {
        return "letter case";
    }
    return std::nullopt;
}

} // namespace matchbench
