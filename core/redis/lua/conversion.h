// Redis's conversions between replies and Lua values.
#pragma once

#include "core/redis/reply.h"

struct lua_State;

namespace matchbench {

void pushReply(lua_State* lua, ValueView reply);
// Converts the value on top of the Lua stack to a reply in `out`, and adds a warning to `conversionWarnings`
// for each kind of data loss. Returns false if the size or nesting limit is exceeded.
bool writeReply(lua_State* lua, const ServerVersion& version, ReplyWriter& out,
                std::vector<std::string>& conversionWarnings);
std::string_view getLuaString(lua_State* lua, int index);

} // namespace matchbench
