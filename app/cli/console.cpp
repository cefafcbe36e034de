#include "app/cli/console.h"

#include "app/cli/commands.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace matchbench::cli {

void writeStdout(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
}

void printLine(std::string_view line) {
    writeStdout(line);
    writeStdout("\n");
}

void flushOutput() {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        // The broker libraries ignore SIGPIPE, which otherwise ends the process silently after `| head`.
        if (errno != EPIPE) {
            reportMessage("The output could not be written: " + std::generic_category().message(errno) + '.');
        }
        std::_Exit(static_cast<int>(ExitCode::Error));
    }
}

void reportMessage(std::string_view line) {
    writeStderr("matchbench-cli: " + std::string(line) + '\n');
}

void writeStderr(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

} // namespace matchbench::cli
