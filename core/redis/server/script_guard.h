// Builds the EVAL_RO command for a script. A pure function.
//
// A server reads the members of an error table outside any protected call. Redis 7.0.15 crashes if "err" is
// not a string, and Redis 7.0.15, 8.8.0 and Valkey 9.1.0 all crash if an __index metamethod throws. The
// script is therefore sent as an argument of a fixed guard script, which lets no such table reach the server.
#pragma once

#include "core/redis/script_request.h"

namespace matchbench {

std::vector<std::string> makeGuardedEvalCommand(const ScriptRequest& request);

} // namespace matchbench
