// Parses an input of any size into blocks in parallel and delivers them in input order, with only a few in
// memory at a time. Used by both the GUI and the CLI.
#pragma once

#include "core/messages/format.h"
#include "core/messages/input.h"
#include "core/messages/store.h"

namespace matchbench {

// Callback that `streamBlocks` invokes once per block, in input order.
using OrderedCallback = std::function<void()>;

struct StreamOptions {
    FormatOptions format;
    BlockOptions block;
    std::size_t chunkBytes = std::size_t{1} << 20;
    std::stop_token stopToken;
    // Called once, before the first block.
    std::function<void(const DetectedFormat&)> onFormatDetected;
    // An unrecognized input is an error, instead of a malformed row for each line.
    bool rejectsUnknownFormat = false;
};

// `processBlock(block, workerIndex)` runs concurrently and speculatively: its block may be discarded, so only
// the OrderedCallback that it returns may have side effects. The line numbers of a block are valid only from
// that callback on. Returns the error that ended the input early, or nullopt.
std::optional<std::string>
streamBlocks(const Input& input, const StreamOptions& options,
             const std::function<OrderedCallback(const BlockPtr&, std::size_t)>& processBlock);

// Like streamBlocks(), but follows the file at `path` until cancelled, and restarts at offset 0 when it is
// truncated or replaced. A FIFO restarts with each writer. Any other pipe, a device and standard input ("-")
// are read to their end.
std::optional<std::string>
followBlocks(const QString& path, const StreamOptions& options,
             const std::function<OrderedCallback(const BlockPtr&, std::size_t)>& processBlock);

// A whole input in memory.
struct Capture {
    Store store;
    DetectedFormat detectedFormat; // Its `warnings` include those of all blocks.
    std::optional<std::string> error;
};

// `onProgress` is called after each block, on the loading threads.
Capture loadCapture(const Input& input, const FormatOptions& format = {},
                    const std::stop_token& stopToken = {},
                    const std::function<void(const Capture&)>& onProgress = {});
Capture loadCapture(std::string_view text, const FormatOptions& format = {});

// Returns the decoded `text` without the line decorations that loadCapture() removes. Block offsets refer to
// the result, which has the same number of lines.
std::string removeLineDecorations(std::string_view text, const FormatOptions& format = {});

} // namespace matchbench
