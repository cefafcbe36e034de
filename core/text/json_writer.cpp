#include "core/text/json_writer.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

// readLiteral() stores a lone surrogate escape such as \uD800 as a three-byte sequence (WTF-8).
bool isLoneSurrogate(std::string_view text) {
    return text.size() >= 3 && text[0] == '\xED' && (static_cast<unsigned char>(text[1]) & 0xE0U) == 0xA0U;
}

// Appends the first character of `text`, escaped if necessary, and returns its size in bytes.
std::size_t appendEscapedCharacter(std::string& out, std::string_view text) {
    constexpr std::string_view specialCharacters = "\"\\\n\r\t";
    constexpr std::string_view escapes = "\"\\nrt";
    Character character = decodeCharacterAt(text, 0);
    if (isLoneSurrogate(text)) {
        character = {0xD000U | ((text[1] & 0x3FU) << 6U) | (text[2] & 0x3FU), 3, false};
    }
    if (const std::size_t index = specialCharacters.find(text[0]); index != notFound) {
        out += {'\\', escapes[index]};
    } else if (!character.isWellFormed ||
               (character.codePoint <= 0xFFFF && isInvisible(character.codePoint))) {
        out += std::format("\\u{:04x}", static_cast<unsigned>(character.codePoint));
    } else {
        out += text.substr(0, character.size);
    }
    return character.size;
}

} // namespace

void appendJsonString(std::string& out, std::string_view text) {
    const auto isPlainAscii = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    out += '"';
    while (!text.empty()) {
        const auto plainSize =
            static_cast<std::size_t>(std::ranges::find_if_not(text, isPlainAscii) - text.begin());
        out += text.substr(0, plainSize);
        text.remove_prefix(plainSize);
        if (!text.empty()) {
            text.remove_prefix(appendEscapedCharacter(out, text));
        }
    }
    out += '"';
}

void appendMinifiedJson(std::string& out, std::string_view json) {
    std::size_t runBegin = 0;
    bool isInString = false;
    for (std::size_t offset = 0; offset < json.size(); ++offset) {
        const char c = json[offset];
        if (c == '\\') {
            ++offset;
        } else if (c == '"') {
            isInString = !isInString;
        } else if (!isInString && isSpace(c)) {
            out += json.substr(runBegin, offset - runBegin);
            runBegin = offset + 1;
        }
    }
    out += json.substr(runBegin);
}

std::string quoteJsonString(std::string_view text) {
    return formatJson(text);
}

std::string minifyJson(std::string_view json) {
    return formatJson(JsonSource{json});
}

} // namespace matchbench
