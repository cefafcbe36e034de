#include "core/text/unicode.h"

#include <QChar>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <format>
#include <set>

namespace matchbench {
namespace {

bool isContinuationByte(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

} // namespace

Character decodeCharacterAt(std::string_view text, std::size_t offset) {
    const auto leadByte = static_cast<unsigned char>(text[offset]);
    if (leadByte < 0x80) {
        return {leadByte};
    }
    const Character invalidCharacter{leadByte, 1, false};
    const std::size_t size = leadByte >= 0xF0 ? 4 : leadByte >= 0xE0 ? 3 : 2;
    if (leadByte < 0xC2 || leadByte > 0xF4 || offset + size > text.size()) {
        return invalidCharacter;
    }
    char32_t codePoint = leadByte & (0x7FU >> size);
    for (const char byte : text.substr(offset + 1, size - 1)) {
        if (!isContinuationByte(byte)) {
            return invalidCharacter;
        }
        codePoint = (codePoint << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    constexpr std::array<char32_t, 5> minCodePointBySize{0, 0, 0x80, 0x800, 0x10000};
    if (codePoint < minCodePointBySize[size] || codePoint > 0x10FFFF || QChar::isSurrogate(codePoint)) {
        return invalidCharacter;
    }
    return {codePoint, size};
}

std::size_t findCharacterStart(std::string_view text, std::size_t offset) {
    for (int stepCount = 0;
         stepCount < 3 && offset > 0 && offset < text.size() && isContinuationByte(text[offset]);
         ++stepCount) {
        --offset;
    }
    return offset;
}

std::size_t countCharacters(std::string_view text) {
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, isContinuationByte));
}

void appendUtf8(std::string& out, char32_t codePoint) {
    if (codePoint < 0x80) {
        out += static_cast<char>(codePoint);
        return;
    }
    const unsigned continuationCount = codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
    out += static_cast<char>((0xFF80U >> continuationCount) | (codePoint >> (6 * continuationCount)));
    for (unsigned remaining = continuationCount; remaining > 0; --remaining) {
        out += static_cast<char>(0x80U | ((codePoint >> (6 * (remaining - 1))) & 0x3FU));
    }
}

std::string findUnusedCharacter(std::string_view text) {
    for (const char c : std::string_view("xyzqwkjvXYZQWKJV")) {
        if (!text.contains(c)) {
            return {c};
        }
    }
    std::set<char32_t> usedCodePoints;
    for (std::size_t offset = 0; offset < text.size(); offset += decodeCharacterAt(text, offset).size) {
        usedCodePoints.insert(decodeCharacterAt(text, offset).codePoint);
    }
    char32_t codePoint = 0x3B1;
    while (usedCodePoints.contains(codePoint) || QChar::isSurrogate(codePoint)) {
        ++codePoint;
    }
    std::string character;
    appendUtf8(character, codePoint);
    return character;
}

bool isInvisible(char32_t codePoint) {
    if (codePoint < 0x7F) {
        return codePoint < ' ';
    }
    const QChar::Category category = QChar::category(codePoint);
    return QChar::isSpace(codePoint) || category == QChar::Other_Control || category == QChar::Other_Format;
}

std::string describeCharacter(char32_t codePoint) {
    switch (codePoint) {
    case ' ': return "a space";
    case '\t': return "a tab";
    case '\n': return "a line break";
    case '\r': return "a carriage return";
    case 0xA0: return "a non-breaking space (U+00A0)";
    case 0x200B: return "a zero-width space (U+200B)";
    case 0xFEFF: return "a byte-order mark (U+FEFF)";
    default: break;
    }
    if (isInvisible(codePoint) || QChar::isNonCharacter(codePoint)) {
        return std::format("an invisible character (U+{:04X})", static_cast<unsigned>(codePoint));
    }
    std::string text;
    appendUtf8(text, codePoint);
    return quoteExcerpt(text);
}

std::optional<char> toAsciiQuote(char32_t codePoint) {
    if (codePoint >= 0x2018 && codePoint <= 0x201F) {
        return codePoint < 0x201C ? '\'' : '"';
    }
    return std::nullopt;
}

std::string escapeNonPrintable(std::string_view text) {
    std::string out;
    for (std::size_t offset = 0; offset < text.size();) {
        const Character character = decodeCharacterAt(text, offset);
        const auto codePoint = static_cast<unsigned>(character.codePoint);
        if (!character.isWellFormed) {
            out += std::format("⟨{:02X}⟩", codePoint);
        } else if (codePoint == '\n' || codePoint == '\t') {
            out += codePoint == '\n' ? "↵" : "→";
        } else if (isInvisible(codePoint)) {
            out += std::format("⟨U+{:04X}⟩", codePoint);
        } else {
            out += text.substr(offset, character.size);
        }
        offset += character.size;
    }
    return out;
}

std::string escapeAndTruncate(std::string_view text, std::size_t maxBytes) {
    return text.size() <= maxBytes
               ? escapeNonPrintable(text)
               : escapeNonPrintable(text.substr(0, findCharacterStart(text, maxBytes))) + "…";
}

std::string quoteExcerpt(std::string_view text) {
    return '"' + escapeAndTruncate(text) + '"';
}

bool isUtf8(std::string_view text) {
    return simdjson::validate_utf8(text);
}

} // namespace matchbench
