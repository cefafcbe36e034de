// Replaces the credentials in one command with "***". Pure functions.
#pragma once

#include <string>
#include <string_view>

namespace matchbench {

// `command` excludes the prompt and includes its continuation lines, whose line endings are preserved.
std::string redactShellCommand(std::string_view command);
// Redacts the arguments of AUTH, HELLO, MIGRATE, ACL SETUSER and CONFIG SET. `command` is one line.
std::string redactRedisCommand(std::string_view command);

} // namespace matchbench
