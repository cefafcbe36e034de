// The man page and shell completions, generated from the same definitions as --help.
#pragma once

#include <span>
#include <string>

namespace CLI { // NOLINT(readability-identifier-naming): the library's own name.
class App;
}

namespace matchbench::cli {

std::string generateManPage(const CLI::App& program);
// Returns the completions for the last of `tokens`, one per line. Empty at the position of a rule or file.
std::string generateCompletions(const CLI::App& program, std::span<const std::string> tokens);

} // namespace matchbench::cli
