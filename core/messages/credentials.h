// Replaces the passwords in terminal output with "***". Every function is pure, linear in the size of its
// input and idempotent, and preserves the line count and the line endings.
#pragma once

#include <string>
#include <string_view>

namespace matchbench {

// Redacts the shell command lines and redis-cli commands in the capture `text`. Messages are unchanged.
std::string redactCredentials(std::string_view text);
// For `text` whose lines are redis-cli commands without a prompt, such as the keyspace of a workspace.
std::string redactRedisCommands(std::string_view text);

} // namespace matchbench
