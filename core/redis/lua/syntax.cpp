#include "core/redis/lua/syntax.h"

#include "core/messages/redis_arguments.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <lua.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <memory>

namespace matchbench {

std::string_view stripShebang(std::string_view script) {
    return script.starts_with("#!") ? script.substr(std::min(script.find('\n'), script.size())) : script;
}

std::optional<Diagnostic> checkShebang(std::string_view script, const ServerVersion& version) {
    constexpr std::array<std::string_view, 5> knownFlags{"no-writes", "allow-oom", "allow-stale",
                                                         "no-cluster", "allow-cross-slot-keys"};
    if (!script.starts_with("#!")) {
        return std::nullopt;
    }
    const Line line = getLineAt(script, 0);
    const auto makeShebangWarning = [&](std::string message) {
        return makeWarning("shebang", {0, line.text.size()}, std::move(message));
    };
    const auto words = splitRedisArguments(line.text);
    if (!line.isTerminated || !words) {
        return makeShebangWarning(line.isTerminated ? "Invalid engine in script shebang"
                                                    : "Invalid script shebang");
    }
    const std::string engine = escapeNonPrintable(words->front().substr(2));
    if (!version.isValkey && engine != "lua") {
        return makeShebangWarning("Unexpected engine in script shebang: #!" + engine);
    }
    bool isReadOnly = false;
    for (const std::string_view option : std::span(*words).subspan(1)) {
        if (!option.starts_with("flags=")) {
            return makeShebangWarning("Unknown lua shebang option: " + escapeNonPrintable(option));
        }
        const std::string_view flags = option.substr(option.find('=') + 1);
        for (const std::string_view flag : splitString(flags, ',')) {
            if (!flags.empty() && !std::ranges::contains(knownFlags, flag)) {
                return makeShebangWarning("Unexpected flag in script shebang: " + escapeNonPrintable(flag));
            }
            isReadOnly = isReadOnly || flag == "no-writes";
        }
    }
    if (toLowerCase(engine) != "lua") {
        return makeShebangWarning(std::format("Could not find scripting engine '{}'", engine));
    }
    if (isReadOnly) {
        return std::nullopt;
    }
    return makeShebangWarning("Can not execute a script with write flag using *_ro command.")
        .attachFix("Add flags=no-writes", std::string(trimWhitespace(line.text)) + " flags=no-writes");
}

std::optional<Diagnostic> checkLuaSyntax(std::string_view script) {
    // Lua reports only a line number. A reader that supplies one byte per call also gives the offset of the
    // error.
    struct ReaderState {
        std::string_view script;
        std::size_t offset;
    } readerState{script, script.size() - stripShebang(script).size()};
    if (script.substr(readerState.offset).starts_with(LUA_SIGNATURE[0])) {
        return makeError("lua-bytecode", {0, 1}, "A script must be Lua source, not bytecode.");
    }
    const lua_Reader readNextByte = [](lua_State*, void* userData, std::size_t* size) -> const char* {
        ReaderState& state = *static_cast<ReaderState*>(userData);
        *size = state.offset < state.script.size() ? 1 : 0;
        return *size == 0 ? nullptr : &state.script[state.offset++];
    };
    const std::unique_ptr<lua_State, decltype(&lua_close)> lua(luaL_newstate(), lua_close);
    if (lua_load(lua.get(), readNextByte, &readerState, "=") == 0) {
        return std::nullopt;
    }
    std::string_view message = lua_tostring(lua.get(), -1);
    message.remove_prefix(contains(message, ": ") ? message.find(": ") + 2 : 0);
    constexpr std::string_view tokenMarker = " near '";
    const std::size_t markerOffset = message.find(tokenMarker);
    const std::string_view token =
        markerOffset == notFound ? ""
                                 : message.substr(markerOffset + tokenMarker.size(),
                                                  message.size() - markerOffset - tokenMarker.size() - 1);
    const std::size_t tokenOffset =
        token.empty() || token == "<eof>" ? notFound : script.substr(0, readerState.offset).rfind(token);
    return makeError("lua-syntax",
                     tokenOffset == notFound ? Span{readerState.offset, readerState.offset}
                                             : Span{tokenOffset, tokenOffset + token.size()},
                     "Lua: " + escapeAndTruncate(message, 200));
}

} // namespace matchbench
