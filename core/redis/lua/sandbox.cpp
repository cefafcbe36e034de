// Lua throws errors with longjmp, which skips destructors. Functions called by Lua therefore store every
// object with a destructor in the SandboxContext, not in their stack frames.
#include "core/redis/lua/sandbox.h"

#include "core/redis/lua/commands.h"
#include "core/redis/lua/conversion.h"
#include "core/redis/lua/prelude.h"
#include "core/redis/lua/syntax.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QDeadlineTimer>
#include <lua.hpp>

#include <format>

extern "C" int luaopen_cjson(lua_State*); // NOLINT(readability-identifier-naming): the library's own name.

namespace matchbench {
namespace {

constexpr const char* scriptChunkName = "@user_script";

// Returns the current line of the innermost function of the script, or 0.
std::size_t findScriptLine(lua_State* lua) {
    constexpr int maxSearchedLevel = 8;
    lua_Debug frame{};
    for (int level = 1; level <= maxSearchedLevel && lua_getstack(lua, level, &frame) != 0; ++level) {
        if (lua_getinfo(lua, "Sl", &frame) != 0 && std::string_view(frame.source) == scriptChunkName) {
            return static_cast<std::size_t>(std::max(frame.currentline, 0));
        }
    }
    return 0;
}

struct SandboxContext {
    const Keyspace& keyspace;
    std::chrono::milliseconds timeout;
    const std::atomic<bool>& isCancelled;
    QDeadlineTimer deadline{timeout};
    std::size_t allocatedBytes = 0;
    bool isOutOfMemory = false;
    std::size_t loggedBytes = 0;
    std::size_t errorLine = 0;
    ScriptResult result;
    ReplyWriter reply;
    std::vector<std::string_view> arguments;
    std::deque<std::string> ownedStrings;

    static SandboxContext& fromLuaState(lua_State* lua) {
        void* context = nullptr;
        lua_getallocf(lua, &context);
        return *static_cast<SandboxContext*>(context);
    }

    void setUnsupportedError(std::string_view featureName) {
        result.errorMessage =
            std::format("{} exists in Redis, but is not supported on the samples. Run the query on a server.",
                        featureName);
    }

    void logCall(lua_State* lua, bool isSupported) {
        constexpr std::size_t maxLoggedCallCount = 10'000;
        constexpr std::size_t maxLoggedBytes = 16 * limits::mebibyte;
        ++result.callCount;
        if (result.calls.size() == maxLoggedCallCount || loggedBytes > maxLoggedBytes) {
            return;
        }
        loggedBytes += reply.size();
        for (const std::string_view argument : arguments) {
            loggedBytes += sizeof(std::string) + argument.size();
        }
        result.calls.push_back({findScriptLine(lua),
                                {arguments.begin(), arguments.end()},
                                isSupported ? Value(reply.getView()) : Value(Kind::Missing, {})});
    }

    // Returns false if the command needs a server.
    bool runCommandOnStack(lua_State* lua) {
        const bool isValkey = keyspace.version.isValkey;
        reply.clear();
        arguments.clear();
        ownedStrings.clear();
        for (int i = 1; i <= lua_gettop(lua); ++i) {
            if (lua_isstring(lua, i) == 0) {
                reply.writeError(std::format("ERR {} arguments must be strings or integers",
                                             isValkey ? "Command" : "Lua redis lib command"));
                arguments.push_back(ownedStrings.emplace_back(std::format("<{}>", luaL_typename(lua, i))));
                return true;
            }
            arguments.push_back(lua_type(lua, i) == LUA_TNUMBER
                                    ? std::string_view(ownedStrings.emplace_back(
                                          formatNumberArgument(lua_tonumber(lua, i), keyspace.version)))
                                    : getLuaString(lua, i));
        }
        if (arguments.empty()) {
            reply.writeError(std::format("ERR Please specify at least one argument for this {}call",
                                         isValkey ? "" : "redis lib "));
            return true;
        }
        if (!runCommand(keyspace, arguments, reply)) {
            setUnsupportedError("The command " + toUpperCase(arguments[0]));
            return false;
        }
        return true;
    }
};

void* reallocateMemory(void* userData, void* block, std::size_t oldSize, std::size_t newSize) {
    SandboxContext& context = *static_cast<SandboxContext*>(userData);
    if (newSize > oldSize && newSize - oldSize > limits::maxScriptBytes - context.allocatedBytes) {
        context.isOutOfMemory = true;
        return nullptr;
    }
    context.allocatedBytes += newSize - oldSize;
    if (newSize == 0) {
        std::free(block);
        return nullptr;
    }
    return std::realloc(block, newSize);
}

void checkInterruption(lua_State* lua, lua_Debug* /*position*/) {
    SandboxContext& context = SandboxContext::fromLuaState(lua);
    if (context.result.errorMessage.empty() && (context.isCancelled || context.deadline.hasExpired())) {
        context.result.errorMessage =
            context.isCancelled ? std::string(scriptCancelledError) : formatTimeoutError(context.timeout);
    }
    if (!context.result.errorMessage.empty()) {
        // The hook now throws at every instruction, so that pcall cannot resume the script.
        lua_sethook(lua, checkInterruption, LUA_MASKCOUNT, 1);
        luaL_error(lua, "stopped");
    }
}

template <bool ThrowsOnError>
int callRedis(lua_State* lua) {
    SandboxContext& context = SandboxContext::fromLuaState(lua);
    context.logCall(lua, context.runCommandOnStack(lua));
    pushReply(lua, context.reply.getView());
    return ThrowsOnError && getReplyError(context.reply.getView()) ? lua_error(lua) : 1;
}

int computeSha1Hex(lua_State* lua) {
    luaL_checkstring(lua, 1);
    const std::string& digest = SandboxContext::fromLuaState(lua).ownedStrings.emplace_back(
        ScriptRequest(getLuaString(lua, 1)).computeSha1());
    lua_pushstring(lua, digest.c_str());
    return 1;
}

int throwUnsupportedFeature(lua_State* lua) {
    SandboxContext::fromLuaState(lua).setUnsupportedError(getLuaString(lua, 1));
    return lua_error(lua);
}

void pushStringTable(lua_State* lua, std::span<const std::string> strings) {
    lua_newtable(lua);
    int index = 0;
    for (const std::string& text : strings) {
        lua_pushlstring(lua, text.data(), text.size());
        lua_rawseti(lua, -2, ++index);
    }
}

// Does not open the io, os, package or debug libraries.
void initializeEnvironment(lua_State* lua, const ScriptRequest& request, const ServerVersion& version) {
    for (const lua_CFunction openLibrary : {luaopen_base, luaopen_table, luaopen_string, luaopen_math}) {
        lua_pushcfunction(lua, openLibrary);
        lua_call(lua, 0, 0);
    }
    luaL_loadbuffer(lua, luaPrelude.data(), luaPrelude.size(), "=redis");
    for (const lua_CFunction function :
         {callRedis<true>, callRedis<false>, computeSha1Hex, throwUnsupportedFeature, luaopen_cjson}) {
        lua_pushcfunction(lua, function);
    }
    lua_call(lua, 0, 1);
    pushStringTable(lua, request.keys);
    pushStringTable(lua, request.arguments);
    lua_pushstring(lua, version.formatNumber().c_str());
    lua_pushnumber(lua, (version.number[0] * 256 + version.number[1]) * 256 + version.number[2]);
    lua_pushboolean(lua, version.isValkey ? 1 : 0);
    lua_pushboolean(lua, version.supports(server_features::osClock) ? 1 : 0);
    lua_call(lua, 11, 1);
    lua_replace(lua, LUA_GLOBALSINDEX);
}

// The message handler: records the line of the error, and replaces the error value with its message.
int convertErrorToMessage(lua_State* lua) {
    SandboxContext::fromLuaState(lua).errorLine = findScriptLine(lua);
    if (lua_istable(lua, 1)) {
        lua_getfield(lua, 1, "err");
        if (lua_isstring(lua, -1) == 0) {
            lua_pushliteral(lua, "ERR unknown error");
        }
        return 1;
    }
    lua_pushliteral(lua, "ERR ");
    lua_getglobal(lua, "tostring");
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    lua_concat(lua, 2);
    return 1;
}

std::string formatRuntimeError(std::string_view message, const ScriptRequest& request,
                               const SandboxContext& context) {
    std::string text = replaceAll(replaceAll(message, "\r", " "), "\n", " ");
    if (context.errorLine > 0) {
        text += std::format(" script: {}on {}:{}.",
                            context.keyspace.version.isValkey ? "" : request.computeSha1() + ", ",
                            scriptChunkName, context.errorLine);
    }
    return text;
}

} // namespace

std::string formatTimeoutError(std::chrono::milliseconds timeout) {
    // The default format would print 100000 as 1e+05.
    return std::format(
        "The script was stopped after {:.15g} s. On a real server it would block every client while it runs.",
        std::chrono::duration<double>(timeout).count());
}

void runInSandbox(const ScriptRequest& request, const Keyspace& keyspace, std::chrono::milliseconds timeout,
                  const std::atomic<bool>& isCancelled, const std::function<void(ScriptResult)>& onFinished) {
    constexpr int instructionsBetweenChecks = 20'000;
    SandboxContext context{keyspace, timeout, isCancelled};
    const std::unique_ptr<lua_State, decltype(&lua_close)> state(lua_newstate(reallocateMemory, &context),
                                                                 lua_close);
    lua_State* const lua = state.get();
    initializeEnvironment(lua, request, keyspace.version);
    lua_pushcfunction(lua, convertErrorToMessage);
    lua_sethook(lua, checkInterruption, LUA_MASKCOUNT, instructionsBetweenChecks);
    const std::string_view source = stripShebang(request.script);
    ReplyWriter out;
    bool isWithinLimits = true;
    if (const auto shebangError = checkShebang(request.script, keyspace.version)) {
        out.writeError("ERR " + shebangError->message);
    } else if (source.starts_with(LUA_SIGNATURE[0])) {
        out.writeError("ERR Error compiling script: bytecode cannot be loaded");
    } else if (luaL_loadbuffer(lua, source.data(), source.size(), scriptChunkName) != 0) {
        out.writeError(std::format("ERR Error compiling script (new function): {}", getLuaString(lua, -1)));
    } else if (lua_pcall(lua, 0, 1, -2) != 0) {
        out.writeError(context.isOutOfMemory ? ""
                                             : formatRuntimeError(getLuaString(lua, -1), request, context));
    } else {
        isWithinLimits =
            !context.isOutOfMemory && writeReply(lua, keyspace.version, out, context.result.warnings);
    }
    if (context.isOutOfMemory || !isWithinLimits) {
        context.result.errorMessage = std::format(
            "The script was stopped: it or its reply exceeded the limit of {} MiB, or {} levels of nesting.",
            limits::maxScriptBytes / limits::mebibyte, limits::maxNestingDepth);
    }
    if (context.result.errorMessage.empty()) {
        context.result.reply = Value(out.getView());
    }
    onFinished(std::move(context.result));
}

} // namespace matchbench
