// Byte sources: memory, a file, a pipe or a followed file. An Input is not thread-safe.
#pragma once

#include "core/jobs/parallel.h"

#include <QByteArray>
#include <QString>

#include <expected>
#include <span>
#include <string>

namespace matchbench {

// Blocks until at least one byte is available, copies the available bytes into the buffer and returns their
// count. Returns 0 at the end of the input.
using Input = std::function<std::expected<std::size_t, std::string>(std::span<char>)>;
using InputResult = std::expected<Input, std::string>;

Input makeMemoryInput(QByteArray bytes);
// The input ends when `stopToken` is signalled, even while a pipe has no data or a FIFO has no writer yet.
InputResult makeFileInput(const QString& path, const std::stop_token& stopToken = {});
Input makeStandardInput(const std::stop_token& stopToken = {});
// Waits for appended data at the end of the file. The input ends when the file is truncated or replaced.
// For a pipe or a device, equivalent to makeFileInput().
InputResult makeFollowedFileInput(const QString& path, const std::stop_token& stopToken);

// Transcodes `rawInput` to UTF-8 according to its byte-order mark. Without one, the bytes are unchanged.
Input makeDecodingInput(Input rawInput);
// Decompresses `rawInput` if it starts with the magic number of gzip or zstd.
Input makeDecompressingInput(Input rawInput);
// Returns the whole decoded input, or an error if it exceeds `maxBytes`.
std::expected<std::string, std::string> readAll(const Input& rawInput, std::size_t maxBytes);

} // namespace matchbench
