// The protocol between ScriptRunner and its child process. A frame is a packed array with a 32-bit size
// prefix.
#pragma once

#include "core/redis/reply.h"

namespace matchbench::protocol {

// Request types, sent as the first item of a request. Only errorsRequest and runRequest have a response.
constexpr std::string_view resetRequest = "reset"; // Followed by the server version.
constexpr std::string_view loadRequest = "load";   // Followed by [line number, arguments...] per command.
constexpr std::string_view errorsRequest = "problems";
// Followed by the script, the timeout in milliseconds, KEYS and ARGV.
constexpr std::string_view runRequest = "run";
constexpr std::string_view cancelRequest = "cancel";

std::string encodeFrame(ValueView message);
Value packScriptResult(ScriptResult result);
ScriptResult unpackScriptResult(ValueView packed);
Value packStrings(std::span<const std::string> strings);
std::vector<std::string> unpackStrings(ValueView packed);

} // namespace matchbench::protocol
