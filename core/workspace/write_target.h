// The platform-specific parts of writeFile(): what a path refers to, and the metadata that a replacement file
// must have. Safe on any thread.
#pragma once

#include <QString>

#include <expected>
#include <functional>
#include <string>

namespace matchbench {

struct WriteTarget {
    enum class Kind : std::uint8_t {
        Missing,
        RegularFile,
        MultiplyLinkedFile, // A regular file whose link count is not 1.
        Stream,             // A pipe, a device or a descriptor of this process.
    };

    Kind kind = Kind::Missing;
    QString path;        // With symbolic links resolved, unless `kind` is Stream.
    int descriptor = -1; // Set for /dev/stdout and /dev/fd/N.
};

// Fails if `path` is a directory or a read-only file.
std::expected<WriteTarget, std::string> resolveWriteTarget(const QString& path);
// Gives the empty file `descriptor` the owner, group, mode, ACL and extended attributes of `sourcePath`.
// Returns false if any of them still differs.
bool copyFileMetadata(const QString& sourcePath, int descriptor);
// Returns false and sets errno if written data cannot be stored, which some file systems report only now.
bool syncFile(int descriptor);
bool exceedsFileSizeLimit(std::size_t byteCount);
// Calls `action` such that a write to a closed pipe fails instead of terminating the process.
void runWithoutSigpipe(const std::function<void()>& action);

} // namespace matchbench
