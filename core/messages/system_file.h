// Platform-specific file operations that live input needs and Qt does not provide.
#pragma once

#include <QFile>

#include <expected>
#include <memory>
#include <optional>
#include <span>

namespace matchbench {

struct FileId {
    quint64 device = 0;
    quint64 inode = 0;

    bool operator==(const FileId&) const = default;
};

// Follows symbolic links. The path "-" is standard input. Returns nullopt if the file does not exist.
std::optional<FileId> getFileId(const QString& path);

// Opens `path` for reading. Other processes can still write, rename and delete the file. Does not wait
// for the writer of a FIFO.
std::expected<std::shared_ptr<QFile>, std::string> openSharedFile(const QString& path);
// Returns whether `path` now refers to a different file than `file`.
bool isFileReplaced(const QFile& file, const QString& path);
// True for a pipe that has a directory entry and so can get a new writer; false for one such as /dev/fd/63.
bool isFifo(const QString& path);

// Disables newline translation on standard input, and returns its descriptor.
int openBinaryStandardInput();
// Returns false if `descriptor` has no data after a timeout of at most 40 ms.
bool waitUntilReadable(int descriptor);
bool isNonBlocking(int descriptor);
// Unlike QFile::read(), returns without waiting for `buffer` to fill. On failure, returns -1 and sets errno.
qint64 readSome(int descriptor, std::span<char> buffer);

} // namespace matchbench
