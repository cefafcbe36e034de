// Commands on the keyspace as a whole, and on strings.
#include "core/redis/lua/commands.h"

#include "core/text/strings.h"

#include <algorithm>
#include <array>
#include <format>

namespace matchbench {
namespace {

using Type = Keyspace::Type;

std::string_view getRedisTypeName(Type type) {
    constexpr std::array<std::string_view, 6> names{"none", "string", "hash", "list", "set", "zset"};
    return names[static_cast<std::size_t>(type)];
}

// Returns whether the single-character pattern at `patternOffset` matches `c`, and advances `patternOffset`
// past it.
bool matchGlobCharacter(std::string_view pattern, std::size_t& patternOffset, char c) {
    const char first = pattern[patternOffset++];
    if (first != '[') {
        const char expected =
            first == '\\' && patternOffset < pattern.size() ? pattern[patternOffset++] : first;
        return first == '?' || expected == c;
    }
    const bool isNegated = pattern.substr(patternOffset).starts_with('^');
    bool isInClass = false;
    for (patternOffset += isNegated ? 1 : 0; patternOffset < pattern.size() && pattern[patternOffset] != ']';
         ++patternOffset) {
        if (pattern[patternOffset] == '\\' && patternOffset + 1 < pattern.size()) {
            isInClass = pattern[++patternOffset] == c || isInClass;
        } else if (patternOffset + 2 < pattern.size() && pattern[patternOffset + 1] == '-') {
            isInClass = isInClass || (c >= std::min(pattern[patternOffset], pattern[patternOffset + 2]) &&
                                      c <= std::max(pattern[patternOffset], pattern[patternOffset + 2]));
            patternOffset += 2;
        } else {
            isInClass = isInClass || pattern[patternOffset] == c;
        }
    }
    patternOffset = std::min(patternOffset + 1, pattern.size());
    return isInClass != isNegated;
}

struct ScanOptions {
    std::size_t cursor = 0;
    std::size_t count = 10;
    std::string_view pattern = "*";
    std::string type;
    bool omitsValues = false;
};

std::optional<ScanOptions> parseScanOptions(CommandContext& context, std::size_t cursorIndex) {
    const std::string_view cursor = context.arguments[cursorIndex];
    if (cursor.empty() || cursor.size() > 19 || !std::ranges::all_of(cursor, isDigit)) {
        context.out.writeError("ERR invalid cursor");
        return std::nullopt;
    }
    ScanOptions options{static_cast<std::size_t>(std::stoull(std::string(cursor)))};
    const ServerVersion& version = context.keyspace.version;
    // The options of a missing key are not validated.
    if (cursorIndex > 0 && context.entry.type == Type::None) {
        return options;
    }
    for (std::size_t i = cursorIndex + 1; i < context.arguments.size(); ++i) {
        const std::string keyword = toLowerCase(context.arguments[i]);
        const bool isNoValues = keyword == "novalues" && version.supports(server_features::scanNoValues);
        if (isNoValues || (keyword == "noscores" && version.supports(server_features::scanNoScores))) {
            if (cursorIndex == 0 || context.entry.type != (isNoValues ? Type::Hash : Type::SortedSet)) {
                context.out.writeError(isNoValues ? "ERR NOVALUES option can only be used in HSCAN"
                                                  : "ERR NOSCORES option can only be used in ZSCAN");
                return std::nullopt;
            }
            options.omitsValues = true;
            continue;
        }
        ++i;
        const std::string option = i < context.arguments.size() ? keyword : "";
        const auto count = option == "count" ? context.parseIntegerArgument(i) : 0;
        if (!count) {
            return std::nullopt;
        }
        if (option == "match") {
            options.pattern = context.arguments[i];
        } else if (option == "type" && cursorIndex == 0) {
            options.type = toLowerCase(context.arguments[i]);
            if (version.supports(server_features::scanTypeValidation) &&
                !std::ranges::contains(std::array{"string", "hash", "list", "set", "zset", "stream"},
                                       options.type)) {
                context.out.writeError(std::format("ERR unknown type name '{}'", context.arguments[i]));
                return std::nullopt;
            }
        } else if (*count > 0) {
            options.count = static_cast<std::size_t>(*count);
        } else {
            context.writeSyntaxError();
            return std::nullopt;
        }
    }
    return options;
}

void writeKeys(CommandContext& context, const ScanOptions& options, std::size_t end) {
    context.out.beginArray();
    for (std::size_t i = options.cursor; i < end; ++i) {
        const Keyspace::Entry& entry = context.keyspace.getEntries()[i];
        if (entry.type != Type::None &&
            (options.type.empty() || options.type == getRedisTypeName(entry.type)) &&
            matchesGlob(options.pattern, entry.key)) {
            context.out.writeString(entry.key);
        }
    }
    context.out.endArray();
}

void scanKeys(CommandContext& context) {
    if (const auto options = parseScanOptions(context, 0)) {
        const std::size_t entryCount = context.keyspace.getEntries().size();
        const std::size_t end = std::min(entryCount, std::min(entryCount, options->cursor) + options->count);
        context.out.beginArray();
        context.out.writeString(std::to_string(end == entryCount ? 0 : end));
        writeKeys(context, *options, end);
        context.out.endArray();
    }
}

std::string_view getStringValue(const Keyspace::Entry& entry) {
    if (entry.type != Type::String) {
        return {};
    }
    const Keyspace::Item& item = entry.getItems().front();
    return item.name;
}

void writeString(const Keyspace::Entry& entry, ReplyWriter& out) {
    entry.type == Type::String ? out.writeString(getStringValue(entry)) : out.writeNil();
}

void writeMultipleStrings(CommandContext& context) {
    context.out.beginArray();
    for (const std::string_view key : context.arguments) {
        writeString(context.keyspace[key], context.out);
    }
    context.out.endArray();
}

void writeSubstring(CommandContext& context) {
    const std::string_view content = getStringValue(context.entry);
    if (const auto range = context.parseRangeArguments(1, content.size())) {
        // Unlike LRANGE, GETRANGE clamps an end index before the start of the string to its first byte.
        const bool isReversedRange = *context.parseIntegerArgument(1) < 0 &&
                                     *context.parseIntegerArgument(1) > *context.parseIntegerArgument(2);
        context.out.writeString(content.substr(
            range->first, range->second == 0 && !isReversedRange ? 1 : range->second - range->first));
    }
}

// Keys in the sandbox never expire.
void writeTimeToLive(CommandContext& context) {
    context.out.writeInteger(context.entry.type == Type::None ? -2 : -1);
}

} // namespace

bool matchesGlob(std::string_view pattern, std::string_view text) {
    std::size_t patternOffset = 0;
    std::size_t patternBacktrackOffset = notFound;
    std::size_t textBacktrackOffset = 0;
    for (std::size_t i = 0; i < text.size();) {
        if (patternOffset < pattern.size() && pattern[patternOffset] == '*') {
            patternBacktrackOffset = ++patternOffset;
            textBacktrackOffset = i;
            if (patternOffset == pattern.size()) {
                return true;
            }
        } else if (patternOffset < pattern.size() && matchGlobCharacter(pattern, patternOffset, text[i])) {
            ++i;
        } else if (patternBacktrackOffset == notFound) {
            return false;
        } else {
            patternOffset = patternBacktrackOffset;
            i = ++textBacktrackOffset;
        }
    }
    return pattern.find_first_not_of('*', patternOffset) == notFound;
}

// Returns all items in one call, as Redis does for a small key.
void scanItems(CommandContext& context) {
    const auto options = parseScanOptions(context, 1);
    if (!options) {
        return;
    }
    context.out.beginArray();
    context.out.writeString("0");
    context.out.beginArray();
    for (const Keyspace::Item& item : context.entry.getItems()) {
        if (matchesGlob(options->pattern, item.name)) {
            context.out.writeString(item.name);
            if (context.entry.type != Type::Set && !options->omitsValues) {
                context.entry.type == Type::Hash ? context.out.writeString(item.value)
                                                 : context.writeScore(item.score);
            }
        }
    }
    context.out.endArray();
    context.out.endArray();
}

std::span<const Command> getKeyCommands() {
    static const std::vector<Command> commands{
        {"keys", 2, Type::None,
         [](CommandContext& context) {
             writeKeys(context, {0, 0, context.arguments[0]}, context.keyspace.getEntries().size());
         }},
        {"scan", -2, Type::None, scanKeys},
        {"type", 2, Type::None,
         [](CommandContext& context) { context.out.writeStatus(getRedisTypeName(context.entry.type)); }},
        {"exists", -2, Type::None,
         [](CommandContext& context) {
             context.out.writeInteger(std::ranges::count_if(context.arguments, [&](std::string_view key) {
                 return context.keyspace[key].type != Type::None;
             }));
         }},
        {"dbsize", 1, Type::None,
         [](CommandContext& context) {
             context.out.writeInteger(
                 std::ranges::count_if(context.keyspace.getEntries(), [](const Keyspace::Entry& entry) {
                     return entry.type != Type::None;
                 }));
         }},
        {"ttl", 2, Type::None, writeTimeToLive},
        {"pttl", 2, Type::None, writeTimeToLive},
        {"expiretime", 2, Type::None, writeTimeToLive},
        {"pexpiretime", 2, Type::None, writeTimeToLive},
        {"ping", -1, Type::None,
         [](CommandContext& context) {
             if (context.arguments.size() > 1) {
                 context.writeArityError("ping");
                 return;
             }
             context.arguments.empty() ? context.out.writeStatus("PONG")
                                       : context.out.writeString(context.arguments[0]);
         }},
        {"echo", 2, Type::None,
         [](CommandContext& context) { context.out.writeString(context.arguments[0]); }},
        {"get", 2, Type::String, [](CommandContext& context) { writeString(context.entry, context.out); }},
        {"mget", -2, Type::None, writeMultipleStrings},
        {"strlen", 2, Type::String,
         [](CommandContext& context) {
             context.out.writeInteger(std::ssize(getStringValue(context.entry)));
         }},
        {"getrange", 4, Type::String, writeSubstring},
    };
    return commands;
}

} // namespace matchbench
