#include "core/redis/lua/conversion.h"

#include "core/redis/lua/number_format.h"
#include "core/text/limits.h"
#include "core/text/unicode.h"

#include <lua.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

namespace matchbench {
namespace {

class LuaReplyConverter {
public:
    LuaReplyConverter(lua_State* lua, const ServerVersion& version, ReplyWriter& out,
                      std::vector<std::string>& conversionWarnings)
        : m_lua(lua), m_version(version), m_out(out), m_conversionWarnings(conversionWarnings) {}

    bool writeValue(int depth) {
        constexpr int requiredStackSlots = 5;
        if (depth > limits::maxNestingDepth || m_out.size() > limits::maxScriptBytes ||
            lua_checkstack(m_lua, requiredStackSlots) == 0) {
            return false;
        }
        switch (lua_type(m_lua, -1)) {
        case LUA_TSTRING: m_out.writeString(getLuaString(m_lua, -1)); break;
        case LUA_TNUMBER: writeNumber(lua_tonumber(m_lua, -1)); break;
        case LUA_TBOOLEAN: lua_toboolean(m_lua, -1) != 0 ? m_out.writeInteger(1) : m_out.writeNil(); break;
        case LUA_TTABLE: return writeTable(depth);
        default: m_out.writeNil();
        }
        return true;
    }

private:
    void warnOnce(bool& hasWarned, std::string text) {
        if (!std::exchange(hasWarned, true)) {
            m_conversionWarnings.push_back(std::move(text));
        }
    }

    void writeNumber(double number) {
        // An out-of-range cast gives LLONG_MIN on x86-64, the most common Redis platform.
        const long long integer = std::abs(number) < 0x1p63 ? static_cast<long long>(number) : LLONG_MIN;
        if (!m_hasTruncationWarning && static_cast<double>(integer) != number) {
            warnOnce(m_hasTruncationWarning,
                     std::format("Redis turns a Lua number into an integer: {} became {}. Return a string.",
                                 number, integer));
        }
        m_out.writeInteger(integer);
    }

    // If the member `name` of the table on top of the stack has `type`, pushes it and returns true.
    bool pushMember(const char* name, int type) {
        lua_pushstring(m_lua, name);
        lua_rawget(m_lua, -2);
        const bool hasExpectedType = lua_type(m_lua, -1) == type;
        lua_pop(m_lua, hasExpectedType ? 0 : 1);
        return hasExpectedType;
    }

    // If the table on top of the stack is {verbatim_string = {format = ..., string = ...}}, pushes the
    // string.
    bool pushVerbatimString() {
        if (!pushMember("verbatim_string", LUA_TTABLE)) {
            return false;
        }
        const bool hasFormat = pushMember("format", LUA_TSTRING);
        lua_pop(m_lua, hasFormat ? 1 : 0);
        const bool isValid = hasFormat && pushMember("string", LUA_TSTRING);
        lua_remove(m_lua, isValid ? -2 : -1);
        return isValid;
    }

    std::string getSingleLineString() const {
        std::string text(getLuaString(m_lua, -1));
        std::ranges::replace_if(text, [](char c) { return c == '\r' || c == '\n'; }, ' ');
        return text;
    }

    bool writeTable(int depth) {
        bool isWithinLimits = true;
        if (pushMember("err", LUA_TSTRING)) {
            m_out.writeError(getSingleLineString());
        } else if (pushMember("ok", LUA_TSTRING)) {
            m_out.writeStatus(getSingleLineString());
        } else if (pushMember("double", LUA_TNUMBER)) {
            m_out.writeString(formatScore(lua_tonumber(m_lua, -1), m_version));
        } else if (pushMember("big_number", LUA_TSTRING)) {
            m_out.writeString(getSingleLineString());
        } else if (pushVerbatimString()) {
            m_out.writeString(getLuaString(m_lua, -1));
        } else if (const bool isMap = pushMember("map", LUA_TTABLE); isMap || pushMember("set", LUA_TTABLE)) {
            isWithinLimits = writePairs(isMap, depth);
        } else {
            return writeList(depth);
        }
        lua_pop(m_lua, 1);
        return isWithinLimits;
    }

    bool writePairs(bool withValues, int depth) {
        m_out.beginArray();
        for (lua_pushnil(m_lua); lua_next(m_lua, -2) != 0; lua_pop(m_lua, 1)) {
            lua_pushvalue(m_lua, -2);
            if (!writeValue(depth + 1)) {
                return false;
            }
            lua_pop(m_lua, 1);
            if (withValues && !writeValue(depth + 1)) {
                return false;
            }
        }
        m_out.endArray();
        return true;
    }

    bool writeList(int depth) {
        int itemCount = 0;
        m_out.beginArray();
        for (lua_rawgeti(m_lua, -1, 1); !lua_isnil(m_lua, -1); lua_rawgeti(m_lua, -1, ++itemCount + 1)) {
            if (!writeValue(depth + 1)) {
                return false;
            }
            lua_pop(m_lua, 1);
        }
        lua_pop(m_lua, 1);
        m_out.endArray();
        warnAboutDroppedItems(itemCount);
        return true;
    }

    // Starting lua_next() at `itemCount` skips the list elements, because Lua iterates over the array part
    // first.
    void warnAboutDroppedItems(int itemCount) {
        itemCount > 0 ? lua_pushinteger(m_lua, itemCount) : lua_pushnil(m_lua);
        for (; lua_next(m_lua, -2) != 0; lua_pop(m_lua, 1)) {
            if (lua_type(m_lua, -2) == LUA_TSTRING) {
                warnOnce(m_hasNamedKeyWarning,
                         std::format("Named keys such as {} are lost in a reply. Return a flat list "
                                     "of field, value, field, value.",
                                     quoteExcerpt(getLuaString(m_lua, -2))));
            } else if (lua_tonumber(m_lua, -2) > itemCount) {
                warnOnce(m_hasNilWarning,
                         std::format("A nil ends a list: the items after item {} are lost.", itemCount));
            }
        }
    }

    lua_State* m_lua;
    ServerVersion m_version;
    ReplyWriter& m_out;
    std::vector<std::string>& m_conversionWarnings;
    bool m_hasTruncationWarning = false;
    bool m_hasNamedKeyWarning = false;
    bool m_hasNilWarning = false;
};

} // namespace

std::string_view getLuaString(lua_State* lua, int index) {
    std::size_t size = 0;
    const char* text = lua_tolstring(lua, index, &size);
    return text != nullptr ? std::string_view(text, size) : "";
}

void pushReply(lua_State* lua, ValueView reply) {
    if (reply.getKind() == Kind::String) {
        lua_pushlstring(lua, reply.getText().data(), reply.getText().size());
    } else if (reply.getKind() == Kind::Integer) {
        lua_pushnumber(lua, reply.toDouble());
    } else if (reply.getKind() == Kind::Object) {
        lua_createtable(lua, 0, 1);
        pushReply(lua, reply.getMember(getReplyError(reply) ? "error" : "status"));
        lua_setfield(lua, -2, getReplyError(reply) ? "err" : "ok");
    } else if (reply.getKind() == Kind::Array) {
        int itemCount = 0;
        for (auto items = reply.getItems(); !items.empty(); items.readNext()) {
            ++itemCount;
        }
        lua_createtable(lua, itemCount, 0);
        itemCount = 0;
        for (auto items = reply.getItems(); !items.empty();) {
            pushReply(lua, items.readNext());
            lua_rawseti(lua, -2, ++itemCount);
        }
    } else {
        lua_pushboolean(lua, 0);
    }
}

bool writeReply(lua_State* lua, const ServerVersion& version, ReplyWriter& out,
                std::vector<std::string>& conversionWarnings) {
    return LuaReplyConverter(lua, version, out, conversionWarnings).writeValue(0);
}

} // namespace matchbench
