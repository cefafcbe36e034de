// Checks a script's syntax with the Lua 5.1 compiler. The script is not executed, so this is safe in any
// process.
#pragma once

#include "core/redis/server_version.h"
#include "core/text/diagnostic.h"

namespace matchbench {

// The span of the diagnostic is relative to `script`.
std::optional<Diagnostic> checkLuaSyntax(std::string_view script);
// Returns a warning whose message is the error, without its "ERR ", that EVAL_RO gives for the shebang of
// `script`. It is not an error of the query, because EVAL and other servers accept more.
std::optional<Diagnostic> checkShebang(std::string_view script, const ServerVersion& version);
// Removes a first line such as "#!lua flags=no-writes", which Redis parses itself. Keeps its newline, so that
// line numbers are unchanged.
std::string_view stripShebang(std::string_view script);

} // namespace matchbench
