#include "core/access/config_detection.h"

#include "core/access/nats_config.h"
#include "core/access/zenoh_config.h"
#include "core/access/zenoh_schema.h"
#include "core/text/strings.h"
#include "core/text/token.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

namespace matchbench {
namespace {

struct TopLevelMember {
    std::string_view name;
    std::string_view valueText; // From the value's first character to the end of the text.
};

// Returns the first word of each statement at `memberDepth` in a syntax with braces: JSON5 or a NATS config.
// Returns nothing if a second object follows the first, as in JSON Lines.
std::vector<TopLevelMember> scanBracedMembers(std::string_view text) {
    std::vector<TopLevelMember> members;
    const int memberDepth =
        text.substr(skipWhitespaceAndComments(text, 0, Syntax::Json5)).starts_with('{') ? 1 : 0;
    int depth = 0;
    bool expectsName = true;
    for (std::size_t offset = 0; offset < text.size();) {
        const char c = text[offset];
        const std::string_view rest = text.substr(offset);
        if (c == '#' || rest.starts_with("//")) {
            offset += getLineAt(text, offset).text.size();
        } else if (rest.starts_with("/*")) {
            offset = std::min(text.find("*/", offset + 2), text.size() - 2) + 2;
        } else if (isSpace(c) || contains("{[}],;:=", c)) {
            if (c == '{' && depth < memberDepth && !members.empty()) {
                return {};
            }
            depth += static_cast<int>(contains("{[", c)) - static_cast<int>(contains("}]", c));
            expectsName = contains("\n{},;", c) || (expectsName && isSpace(c));
            ++offset;
        } else {
            const bool isQuoted = contains("\"'", c);
            const std::size_t end =
                isQuoted
                    ? findQuotedStringEnd(text, offset)
                    : std::min(text.find_first_of(expectsName ? " \t\r\n{}[],;:=" : " \t\r\n{}[],;", offset),
                               text.size());
            if (expectsName && depth == memberDepth) {
                const std::string_view word = Span{offset, end}.getSubstring(text);
                members.push_back({isQuoted ? word.substr(1, word.size() - 2) : word,
                                   text.substr(std::min(text.find_first_not_of(" \t:=", end), text.size()))});
            }
            expectsName = false;
            offset = end;
        }
    }
    return members;
}

// Returns the keys that are indented like the first one, or nothing if such a line is not a mapping entry.
std::vector<TopLevelMember> scanYamlMembers(std::string_view text) {
    std::vector<TopLevelMember> members;
    std::size_t memberIndent = notFound;
    for (std::size_t offset = 0; offset < text.size(); offset = getLineAt(text, offset).nextOffset) {
        const std::string_view line = getLineAt(text, offset).text;
        const std::size_t indent = line.find_first_not_of(" \t");
        if (indent == notFound || indent > memberIndent || contains("#-%]}", line[indent]) || line == "...") {
            continue;
        }
        memberIndent = indent;
        const std::size_t colonOffset = line.find(':');
        std::string_view name = line.substr(indent, colonOffset - indent);
        if (name.size() > 2 && contains("\"'", name[0])) {
            name = name.substr(1, name.size() - 2);
        }
        if (colonOffset == notFound || !std::ranges::all_of(name, isWordCharacter)) {
            return {};
        }
        const std::size_t valueOffset = text.find_first_not_of(" \t", offset + colonOffset + 1);
        members.push_back({name, text.substr(std::min(valueOffset, text.size()))});
    }
    return members;
}

bool containsAnyWord(std::string_view text, std::string_view words) {
    return std::ranges::any_of(splitString(words, ' '),
                               [&](std::string_view word) { return contains(text, word); });
}

// Other programs also have a `mode`, `plugins` or `listen`, so those count only with Zenoh's values.
bool isDistinctiveZenohMember(const TopLevelMember& member, bool areAllNamesKnown) {
    const auto& [name, value] = member;
    if (isListedWord("adminspace downsampling low_pass_filter plugins_loading scouting timestamping", name)) {
        return true;
    }
    if (name == "access_control") {
        return value.size() < 16 || containsAnyWord(value, "key_expr permission enabled subjects policies");
    }
    if (name == "aggregation") {
        return containsAnyWord(value, "subscribers publishers");
    }
    if (name == "plugins") {
        return containsAnyWord(value, "key_expr storage_manager ros2dds __config__ __required__") ||
               (areAllNamesKnown && containsAnyWord(value, "mqtt dds http_port"));
    }
    if (name == "mode") {
        return areAllNamesKnown && containsAnyWord(value.substr(0, 8), "router peer client");
    }
    return (name == "qos" && contains(value, "key_expr")) ||
           (isListedWord("connect listen", name) && contains(value, "endpoints")) ||
           (name == "transport" && areAllNamesKnown && containsAnyWord(value, "unicast usrpwd link"));
}

} // namespace

bool hasZenohEvidence(std::string_view text, std::string_view path) {
    text = text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0, limits::mebibyte);
    std::vector<TopLevelMember> members =
        isZenohYaml(text, path) ? scanYamlMembers(text) : std::vector<TopLevelMember>();
    if (members.empty()) {
        members = scanBracedMembers(text);
    }
    // The search of each value extends to the end of the text, so each name is examined once.
    std::set<std::string_view> names;
    std::erase_if(members, [&](const TopLevelMember& member) { return !names.insert(member.name).second; });
    if (members.empty()) {
        const auto root = path.ends_with(".json5") ? readLiteral(text, Syntax::Json5, 0) : LiteralResult();
        return root && root->kind == Kind::Object;
    }
    const auto knownCount = static_cast<std::size_t>(std::ranges::count_if(names, isZenohTopLevelMember));
    const bool areAllNamesKnown = knownCount == names.size();
    // One misspelled name must not hide a small config.
    if (2 * knownCount >= names.size() && std::ranges::any_of(members, [&](const TopLevelMember& member) {
            return isDistinctiveZenohMember(member, areAllNamesKnown);
        })) {
        return true;
    }
    if (path.ends_with(".json5") && (areAllNamesKnown || contains(text, "key_expr"))) {
        return true;
    }
    // A section from below the top level, or a misspelled access_control.
    const auto isSectionName = [](std::string_view name) {
        return isListedWord("key_exprs publication rules storage_manager storages volume", name);
    };
    return (contains(text, "key_expr") && std::ranges::any_of(names, isSectionName)) ||
           (names.size() <= knownCount + 1 && contains(text, "key_exprs") &&
            containsAnyWord(text, "default_permission policies"));
}

bool hasNatsEvidence(std::string_view text) {
    text = text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0, limits::mebibyte / 4);
    std::set<std::string_view> variableNames;
    for (std::size_t offset = text.find('$'); offset != notFound; offset = text.find('$', offset + 1)) {
        const std::string_view rest = text.substr(offset + 1);
        variableNames.emplace(rest.begin(), std::ranges::find_if_not(rest, isWordCharacter));
    }
    std::size_t optionCount = 0;
    std::size_t otherCount = 0;
    for (const auto& [name, value] : scanBracedMembers(text)) {
        // EMQX has the same syntax, and also has the options authorization, cluster and mqtt.
        if (isListedWord("authentication dashboard listeners node", name.substr(0, name.find('.'))) ||
            (name == "authorization" && contains(value.substr(0, value.find('}')), "no_match"))) {
            return false;
        }
        // nginx has a block of this name, where nats-server has an address.
        const bool isForeignBlock = name == "http" && value.starts_with('{');
        if (!isForeignBlock && (name == "include" || isNatsOption(toLowerCase(name)))) {
            ++optionCount;
        } else if (!variableNames.contains(name) && name != toUpperCase(name)) {
            ++otherCount;
        }
    }
    return optionCount > 0 && optionCount >= otherCount;
}

bool isBridgeTopicLine(std::string_view line) {
    std::vector<std::string_view> words = splitString(trimWhitespace(line), ' ');
    std::erase(words, std::string_view());
    return words.size() > 2 && words[0] == "topic" && !isListedWord("read write readwrite deny", words[1]) &&
           std::ranges::any_of(std::span(words).subspan(2), [](std::string_view word) {
               return isListedWord("in out both", toLowerCase(word));
           });
}

} // namespace matchbench
