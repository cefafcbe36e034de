// Reads and writes whole files. Error messages name the file and the cause.
#pragma once

#include <QByteArray>
#include <QString>

#include <expected>
#include <functional>
#include <string>

namespace matchbench {

using Status = std::expected<void, std::string>;

std::expected<QByteArray, std::string> readFileBytes(const QString& path, std::size_t maxBytes);
// Converts to UTF-8 from the encoding that the byte-order mark indicates. The path "-" is standard input.
std::expected<std::string, std::string> readFileText(const QString& path, std::size_t maxBytes);

// Keeps the owner, group, mode, ACL, extended attributes and links of an existing file, and fails if it is
// read-only. The file is replaced atomically if that keeps all of those. Otherwise it is overwritten in
// place, which survives a full disk but not a crash. A pipe or a device is written to; a FIFO blocks until it
// has a reader.
Status writeFile(const QString& path, std::string_view bytes);
using ByteWriter = std::function<void(std::string_view)>;
// `produceContent` returns false to cancel, which leaves the existing file unchanged. It is called a
// second time, for the same content, if the atomic replacement is rejected.
Status writeFile(const QString& path, const std::function<bool(const ByteWriter&)>& produceContent);

// Returns whether both paths refer to one existing file, also through symbolic or hard links. The path "-" is
// standard input.
bool isSameFile(const QString& left, const QString& right);

bool hasByteOrderMark(const QString& path);

std::string formatNativePath(const QString& path);

} // namespace matchbench
