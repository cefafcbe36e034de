#include "core/workspace/file_io.h"

#include "core/messages/input.h"
#include "core/messages/system_file.h"
#include "core/text/limits.h"

#include <QDir>

#include <QFile>
#include <QStringConverter>
#include <expected>
#include <format>

namespace matchbench {

bool hasByteOrderMark(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) && QStringConverter::encodingForData(file.read(4));
}

std::string formatNativePath(const QString& path) {
    return QDir::toNativeSeparators(path).toStdString();
}

bool isSameFile(const QString& left, const QString& right) {
    const std::optional<FileId> leftId = getFileId(left);
    return leftId && leftId == getFileId(right);
}

std::expected<QByteArray, std::string> readFileBytes(const QString& path, std::size_t maxBytes) {
    QFile file(path);
    if (file.open(QIODevice::ReadOnly) && static_cast<std::size_t>(file.size()) > maxBytes) {
        return std::unexpected(std::format("{}: The file has {} bytes, which exceeds the limit of {} MiB.",
                                           formatNativePath(path), file.size(), maxBytes / limits::mebibyte));
    }
    QByteArray bytes = file.isOpen() ? file.readAll() : QByteArray();
    if (file.error() != QFile::NoError) {
        return std::unexpected(
            std::format("{}: {}.", formatNativePath(path), file.errorString().toStdString()));
    }
    return bytes;
}

std::expected<std::string, std::string> readFileText(const QString& path, std::size_t maxBytes) {
    return (path == "-" ? InputResult(makeStandardInput()) : makeFileInput(path))
        .and_then([&](const Input& input) { return readAll(input, maxBytes); })
        .transform_error([&](const std::string& errorMessage) {
            return std::format("{}: {}.", formatNativePath(path), errorMessage);
        });
}

} // namespace matchbench
