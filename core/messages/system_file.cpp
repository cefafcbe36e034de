#include "core/messages/system_file.h"

#ifdef Q_OS_WIN
#include <QDir>
#include <QThread>
#include <fcntl.h>
#include <io.h>
#include <qt_windows.h>
#else
#include <QFileInfo>
#include <cerrno>
#include <expected>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace matchbench {

#ifdef Q_OS_WIN
namespace {

HANDLE getNativeHandle(int descriptor) {
    return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
}

std::optional<FileId> getHandleFileId(HANDLE handle) {
    BY_HANDLE_FILE_INFORMATION status{};
    if (GetFileType(handle) != FILE_TYPE_DISK || GetFileInformationByHandle(handle, &status) == 0) {
        return std::nullopt;
    }
    return FileId{status.dwVolumeSerialNumber, quint64{status.nFileIndexHigh} << 32U | status.nFileIndexLow};
}

} // namespace

std::optional<FileId> getFileId(const QString& path) {
    if (path == "-") {
        return getHandleFileId(getNativeHandle(0));
    }
    // Opening a named pipe would use up one of its connections.
    if (QDir::toNativeSeparators(path).startsWith(R"(\\.\)")) {
        return std::nullopt;
    }
    const HANDLE handle = CreateFileW(qUtf16Printable(QDir::toNativeSeparators(path)), 0,
                                      FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                      OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    if (handle == INVALID_HANDLE_VALUE) {
        return std::nullopt;
    }
    const std::optional<FileId> fileId = getHandleFileId(handle);
    CloseHandle(handle);
    return fileId;
}

// QFile opens without FILE_SHARE_DELETE, which would prevent a logger from rotating the file.
std::expected<std::shared_ptr<QFile>, std::string> openSharedFile(const QString& path) {
    // Created first, because either can reset the error code that qt_error_string() reads.
    const QString nativePath = QDir::toNativeSeparators(path);
    auto file = std::make_shared<QFile>();
    const HANDLE handle = CreateFileW(qUtf16Printable(nativePath), GENERIC_READ,
                                      FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                      OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (handle == INVALID_HANDLE_VALUE ||
        !file->open(_open_osfhandle(reinterpret_cast<intptr_t>(handle), _O_RDONLY | _O_BINARY),
                    QIODevice::ReadOnly | QIODevice::Unbuffered, QFile::AutoCloseHandle)) {
        return std::unexpected(qt_error_string().toStdString());
    }
    return file;
}

// Compares file indices, because NTFS gives a new file the creation time of a previous file with the same
// name.
bool isFileReplaced(const QFile& file, const QString& path) {
    const auto fileAtPath = openSharedFile(path);
    BY_HANDLE_FILE_INFORMATION openFileStatus{};
    BY_HANDLE_FILE_INFORMATION pathStatus{};
    return fileAtPath && GetFileInformationByHandle(getNativeHandle(file.handle()), &openFileStatus) != 0 &&
           GetFileInformationByHandle(getNativeHandle((*fileAtPath)->handle()), &pathStatus) != 0 &&
           (openFileStatus.nFileIndexLow != pathStatus.nFileIndexLow ||
            openFileStatus.nFileIndexHigh != pathStatus.nFileIndexHigh);
}

bool isFifo(const QString& /*path*/) {
    return false;
}

int openBinaryStandardInput() {
    _setmode(0, _O_BINARY);
    return 0;
}

bool waitUntilReadable(int descriptor) {
    DWORD availableBytes = 0;
    if (PeekNamedPipe(getNativeHandle(descriptor), nullptr, 0, nullptr, &availableBytes, nullptr) == 0 ||
        availableBytes > 0) {
        return true;
    }
    QThread::msleep(1);
    return false;
}

bool isNonBlocking(int /*descriptor*/) {
    return false;
}

qint64 readSome(int descriptor, std::span<char> buffer) {
    return _read(descriptor, buffer.data(), static_cast<unsigned>(buffer.size()));
}
#else
std::optional<FileId> getFileId(const QString& path) {
    struct stat status{};
    if ((path == "-" ? fstat(STDIN_FILENO, &status) : stat(QFile::encodeName(path).constData(), &status)) !=
        0) {
        return std::nullopt;
    }
    return FileId{static_cast<quint64>(status.st_dev), status.st_ino};
}

std::expected<std::shared_ptr<QFile>, std::string> openSharedFile(const QString& path) {
    const int descriptor =
        open(QFile::encodeName(path).constData(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) {
        return std::unexpected(std::generic_category().message(errno));
    }
    auto file = std::make_shared<QFile>();
    if (!file->open(descriptor, QIODevice::ReadOnly | QIODevice::Unbuffered, QFile::AutoCloseHandle)) {
        close(descriptor);
        return std::unexpected(file->errorString().toStdString());
    }
    return file;
}

bool isFileReplaced(const QFile& file, const QString& path) {
    struct stat openFileStatus{};
    struct stat pathStatus{};
    return fstat(file.handle(), &openFileStatus) == 0 &&
           stat(QFile::encodeName(path).constData(), &pathStatus) == 0 &&
           (openFileStatus.st_ino != pathStatus.st_ino || openFileStatus.st_dev != pathStatus.st_dev);
}

// The canonical path of an anonymous pipe is empty on Linux, and is in /dev/fd on macOS.
bool isFifo(const QString& path) {
    const QString canonicalPath = QFileInfo(path).canonicalFilePath();
    struct stat status{};
    return !canonicalPath.startsWith("/dev/fd/") &&
           stat(QFile::encodeName(canonicalPath).constData(), &status) == 0 && S_ISFIFO(status.st_mode);
}

int openBinaryStandardInput() {
    return STDIN_FILENO;
}

bool waitUntilReadable(int descriptor) {
    constexpr int timeoutMilliseconds = 40;
    pollfd pollDescriptor{descriptor, POLLIN, 0};
    return poll(&pollDescriptor, 1, timeoutMilliseconds) > 0;
}

bool isNonBlocking(int descriptor) {
    const int flags = fcntl(descriptor, F_GETFL);
    return flags >= 0 && (flags & O_NONBLOCK) != 0;
}

qint64 readSome(int descriptor, std::span<char> buffer) {
    return read(descriptor, buffer.data(), buffer.size());
}
#endif

} // namespace matchbench
