// The text that a server gives a double. Pure functions.
#pragma once

#include "core/redis/server_version.h"

namespace matchbench {

// For a score, or a {double = ...} reply.
std::string formatScore(double score, const ServerVersion& version);
// For a Lua number that is an argument of redis.call.
std::string formatNumberArgument(double number, const ServerVersion& version);

} // namespace matchbench
