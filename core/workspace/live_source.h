// Converts live input into a SampleSource, so that it can be saved. Plain values; safe on any thread.
#pragma once

#include "core/workspace/workspace.h"

namespace matchbench {

// A file of up to this size is embedded, so that the workspace is self-contained; a larger one is referenced
// by path.
constexpr qint64 maxEmbeddedFileBytes = 256 << 10;

// Returns the absolute path of the regular file `path`, with /dev/stdin and /dev/fd/N resolved, because those
// name another file in another process. Empty for "-", a pipe or a deleted file.
QString resolveRegularFilePath(const QString& path);

// The retained messages of a LiveCapture. A copy is cheap.
struct LiveSource {
    std::string name;
    QString path; // "-" is standard input. Empty for a broker.
    FormatOptions formatOptions;
    Capture capture;
    std::size_t receivedCount = 0; // Includes evicted messages.

    // Returns whether the file at `path` still contains the messages: false for a pipe, and after a
    // truncation, rotation or deletion.
    bool canBeReadAgain() const;
    bool isSavedByPath() const;
    // The result loads as messages with the same keys, times, payloads and metadata. Its credentials are
    // redacted.
    SampleSource toSampleSource() const;
};

} // namespace matchbench
