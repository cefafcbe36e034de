// Reads the message files or the broker given on the command line. Parse errors are reported with file name
// and line number.
#pragma once

#include "app/cli/commands.h"
#include "core/match/verdict.h"
#include "core/messages/stream.h"

namespace matchbench::cli {

struct ReadSummary {
    std::size_t malformedCount = 0;
    bool hasReadError = false; // An input could not be opened or was not read to its end.
};

// An OrderedCallback that receives the name of the input.
using NamedOrderedCallback = std::function<void(const std::string&)>;
// `processBlock` has the same contract as in streamBlocks(). Reads standard input if `files` is empty.
ReadSummary
streamMessages(const Arguments& arguments, std::span<const std::string> files, BlockOptions blockOptions,
               const std::function<NamedOrderedCallback(const BlockPtr&, std::size_t)>& processBlock);

// One line that identifies the message in an explanation.
std::string formatSourceExcerpt(const Block& block, std::size_t row);

// Loads all messages into memory. Throws CommandError if an input cannot be read.
Store loadMessages(const Arguments& arguments, std::span<const std::string> files);

// If no message is selected and some verdicts are undecided, the result is ExitCode::Error, not "no match".
ExitCode reportCountsAndGetExitCode(const VerdictCounts& counts, std::size_t selectedCount, bool hadError);

} // namespace matchbench::cli
