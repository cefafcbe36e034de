// Runs one script in a new Lua 5.1 state that emulates `keyspace.version`. Use it only in the child process:
// the time and memory limits stop most scripts cheaply, but some can be stopped only by killing the process.
#pragma once

#include "core/redis/lua/keyspace.h"
#include "core/redis/reply.h"
#include "core/redis/script_request.h"

#include <atomic>
#include <chrono>
#include <functional>

namespace matchbench {

// `onFinished` is called before the Lua state is freed, because freeing is slow after a large reply.
void runInSandbox(const ScriptRequest& request, const Keyspace& keyspace, std::chrono::milliseconds timeout,
                  const std::atomic<bool>& isCancelled, const std::function<void(ScriptResult)>& onFinished);

constexpr std::string_view scriptCancelledError = "The script was cancelled.";
std::string formatTimeoutError(std::chrono::milliseconds timeout);

} // namespace matchbench
