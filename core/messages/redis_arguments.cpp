#include "core/messages/redis_arguments.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>

namespace matchbench {
namespace {

// Appends the content of the quoted string at `offset` to `argument`, and advances `offset` past the closing
// quote.
bool readQuotedArgument(std::string_view line, std::size_t& offset, std::string& argument) {
    const char quote = line[offset++];
    while (offset < line.size()) {
        const char c = line[offset++];
        const std::string_view rest = line.substr(offset);
        if (c == quote) {
            return rest.empty() || isSpace(rest[0]);
        }
        if (c != '\\' || rest.empty() || (quote == '\'' && rest[0] != '\'')) {
            argument += c;
        } else if (const auto byte =
                       rest[0] == 'x' && rest.size() >= 3 ? fromHex(rest.substr(1, 2)) : std::nullopt) {
            argument += *byte;
            offset += 3;
        } else {
            const std::size_t index = std::string_view("nrtba").find(rest[0]);
            argument += index == notFound ? rest[0] : "\n\r\t\b\a"[index];
            ++offset;
        }
    }
    return false;
}

} // namespace

std::optional<std::vector<std::string>> splitRedisArguments(std::string_view line) {
    std::vector<std::string> arguments;
    for (std::size_t offset = 0; offset < line.size();) {
        if (isSpace(line[offset])) {
            ++offset;
            continue;
        }
        std::string& argument = arguments.emplace_back();
        while (offset < line.size() && !isSpace(line[offset])) {
            if (line[offset] != '"' && line[offset] != '\'') {
                argument += line[offset++];
            } else if (!readQuotedArgument(line, offset, argument)) {
                return std::nullopt;
            }
        }
    }
    return arguments;
}

std::string formatRedisArgument(std::string_view bytes) {
    const auto isSafeCharacter = [](char c) { return isWordCharacter(c) || contains(":./-+@*", c); };
    if (!bytes.empty() && std::ranges::all_of(bytes, isSafeCharacter)) {
        return std::string(bytes);
    }
    std::string out = "\"";
    for (std::size_t offset = 0; offset < bytes.size();) {
        const Character character = decodeCharacterAt(bytes, offset);
        if (!character.isWellFormed || isInvisible(character.codePoint)) {
            out += "\\x" + toHex(bytes.substr(offset++, 1));
            continue;
        }
        out += contains("\"\\", bytes[offset]) ? "\\" : "";
        out += bytes.substr(offset, character.size);
        offset += character.size;
    }
    return out + '"';
}

} // namespace matchbench
