#include "core/workspace/write_target.h"

#include <QDir>
#include <QFile>
#include <QFileInfo>

#ifdef Q_OS_WIN
#include <io.h>
#include <qt_windows.h>
#else
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <map>
#include <optional>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#endif
#ifdef Q_OS_LINUX
#include "core/text/strings.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#elifdef Q_OS_MACOS
#include <copyfile.h>
#endif

namespace matchbench {
namespace {

constexpr const char* directoryTargetErrorMessage = "The path is a directory, not a file";
constexpr const char* readOnlyTargetErrorMessage = "The file is read-only";

} // namespace

#ifdef Q_OS_WIN
std::expected<WriteTarget, std::string> resolveWriteTarget(const QString& path) {
    const QString nativePath = QDir::toNativeSeparators(path);
    if (nativePath.startsWith(R"(\\.\)")) {
        return WriteTarget{WriteTarget::Kind::Stream, path};
    }
    const HANDLE handle =
        CreateFileW(qUtf16Printable(nativePath), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    if (handle == INVALID_HANDLE_VALUE) {
        return WriteTarget{WriteTarget::Kind::Missing, path};
    }
    BY_HANDLE_FILE_INFORMATION status{};
    const bool isOnDisk = GetFileType(handle) == FILE_TYPE_DISK;
    GetFileInformationByHandle(handle, &status);
    CloseHandle(handle);
    if (!isOnDisk) {
        return WriteTarget{WriteTarget::Kind::Stream, path};
    }
    if ((status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
        return std::unexpected(directoryTargetErrorMessage);
    }
    if ((status.dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0) {
        return std::unexpected(readOnlyTargetErrorMessage);
    }
    return WriteTarget{status.nNumberOfLinks > 1 ? WriteTarget::Kind::MultiplyLinkedFile
                                                 : WriteTarget::Kind::RegularFile,
                       QFileInfo(path).canonicalFilePath()};
}

// Only compares: a new file inherits its security descriptor, which most existing files also did.
bool copyFileMetadata(const QString& sourcePath, int descriptor) {
    constexpr SECURITY_INFORMATION parts =
        OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    constexpr DWORD bufferBytes = 65536;
    std::string sourceSecurity(bufferBytes, '\0');
    std::string targetSecurity(bufferBytes, '\0');
    DWORD requiredBytes = 0;
    return GetFileSecurityW(qUtf16Printable(QDir::toNativeSeparators(sourcePath)), parts,
                            sourceSecurity.data(), bufferBytes, &requiredBytes) != 0 &&
           GetKernelObjectSecurity(reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)), parts,
                                   targetSecurity.data(), bufferBytes, &requiredBytes) != 0 &&
           sourceSecurity == targetSecurity;
}

bool syncFile(int descriptor) {
    return _commit(descriptor) == 0;
}

bool exceedsFileSizeLimit(std::size_t /*byteCount*/) {
    return false;
}

void runWithoutSigpipe(const std::function<void()>& action) {
    action();
}
#else
namespace {

// Returns N if `path` is /dev/fd/N or /proc/self/fd/N, otherwise -1.
int parseDescriptorPath(const std::filesystem::path& path) {
    std::error_code error;
    bool isNumber = false;
    const int descriptor = QByteArray(path.filename().c_str()).toInt(&isNumber);
    const std::filesystem::path directory = std::filesystem::canonical(path.parent_path(), error);
    return isNumber && !error && directory == std::filesystem::canonical("/dev/fd", error) ? descriptor : -1;
}

// Unlike realpath(), also resolves a dangling link, and stops at a descriptor path.
std::filesystem::path followSymbolicLinks(std::filesystem::path path) {
    constexpr int maxLinkCount = 64;
    for (int linkCount = 0; linkCount < maxLinkCount && parseDescriptorPath(path) < 0; ++linkCount) {
        std::error_code error;
        const std::filesystem::path linkTarget = std::filesystem::read_symlink(path, error);
        if (error) {
            break;
        }
        path = path.parent_path() / linkTarget;
    }
    // Qt removes ".." lexically, which is wrong after a link to a directory.
    std::error_code error;
    const std::filesystem::path directory = std::filesystem::canonical(path.parent_path(), error);
    return error ? path : directory / path.filename();
}

#ifdef Q_OS_LINUX
using ExtendedAttributes = std::map<std::string, std::string>;

// `listNames` and `getValue` wrap listxattr() and getxattr(), or their descriptor variants.
std::optional<ExtendedAttributes> readExtendedAttributes(const auto& listNames, const auto& getValue) {
    std::string names(XATTR_LIST_MAX, '\0');
    const ssize_t namesSize = listNames(names.data(), names.size());
    if (namesSize < 0) {
        return errno == ENOTSUP ? std::optional(ExtendedAttributes()) : std::nullopt;
    }
    names.resize(static_cast<std::size_t>(namesSize));
    ExtendedAttributes attributes;
    std::string buffer(XATTR_SIZE_MAX, '\0');
    for (const std::string_view nameView : splitString(names, '\0')) {
        const std::string name(nameView);
        // The kernel derives IMA and EVM values from the content.
        if (name.empty() || name == "security.ima" || name == "security.evm") {
            continue;
        }
        const ssize_t valueSize = getValue(name.c_str(), buffer.data(), buffer.size());
        if (valueSize < 0) {
            return std::nullopt;
        }
        attributes[name] = buffer.substr(0, static_cast<std::size_t>(valueSize));
    }
    return attributes;
}

// ACLs and SELinux labels are extended attributes.
bool copyExtendedAttributes(const char* sourcePath, int descriptor) {
    const auto expected =
        readExtendedAttributes(std::bind_front(listxattr, sourcePath), std::bind_front(getxattr, sourcePath));
    const auto actual = readExtendedAttributes(std::bind_front(flistxattr, descriptor),
                                               std::bind_front(fgetxattr, descriptor));
    if (!expected || !actual) {
        return false;
    }
    // The directory's default ACL may have added entries that the source does not have.
    for (const auto& [name, value] : *actual) {
        if (!expected->contains(name) && fremovexattr(descriptor, name.c_str()) != 0) {
            return false;
        }
    }
    for (const auto& [name, value] : *expected) {
        const bool isEqual = actual->contains(name) && actual->at(name) == value;
        if (!isEqual && fsetxattr(descriptor, name.c_str(), value.data(), value.size(), 0) != 0) {
            return false;
        }
    }
    return true;
}
#elifdef Q_OS_MACOS
bool copyExtendedAttributes(const char* sourcePath, int descriptor) {
    QFile source(QFile::decodeName(sourcePath));
    return source.open(QIODevice::ReadOnly) &&
           fcopyfile(source.handle(), descriptor, nullptr, COPYFILE_ACL | COPYFILE_XATTR) == 0;
}
#else
bool copyExtendedAttributes(const char* /*sourcePath*/, int /*descriptor*/) {
    return false;
}
#endif

} // namespace

std::expected<WriteTarget, std::string> resolveWriteTarget(const QString& path) {
    const QByteArray encodedPath = QFile::encodeName(path);
    const std::filesystem::path resolvedPath = followSymbolicLinks(encodedPath.toStdString());
    // A redirected /dev/stdout may be a regular file, but its offset and O_APPEND belong to the descriptor.
    if (const int descriptor = parseDescriptorPath(resolvedPath); descriptor >= 0) {
        return WriteTarget{WriteTarget::Kind::Stream, path, descriptor};
    }
    struct stat status{};
    if (stat(encodedPath.constData(), &status) != 0) {
        if (errno != ENOENT) {
            return std::unexpected(std::generic_category().message(errno));
        }
        return WriteTarget{WriteTarget::Kind::Missing, QFile::decodeName(resolvedPath.c_str())};
    }
    if (S_ISDIR(status.st_mode)) {
        return std::unexpected(directoryTargetErrorMessage);
    }
    if (!S_ISREG(status.st_mode)) {
        return WriteTarget{WriteTarget::Kind::Stream, path};
    }
    // The mode is checked separately, because faccessat() succeeds for root.
    if ((status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) {
        return std::unexpected(readOnlyTargetErrorMessage);
    }
    if (faccessat(AT_FDCWD, encodedPath.constData(), W_OK, AT_EACCESS) != 0) {
        return std::unexpected(std::generic_category().message(errno));
    }
    return WriteTarget{status.st_nlink == 1 ? WriteTarget::Kind::RegularFile
                                            : WriteTarget::Kind::MultiplyLinkedFile,
                       QFile::decodeName(resolvedPath.c_str())};
}

bool copyFileMetadata(const QString& sourcePath, int descriptor) {
    constexpr mode_t modeMask = 07777;
    const QByteArray encodedPath = QFile::encodeName(sourcePath);
    struct stat expected{};
    struct stat actual{};
    // The mode is set last, because chown() and setting an ACL both change it. The result is read back,
    // because some file systems ignore these calls.
    return stat(encodedPath.constData(), &expected) == 0 &&
           fchown(descriptor, expected.st_uid, expected.st_gid) == 0 &&
           copyExtendedAttributes(encodedPath.constData(), descriptor) &&
           fchmod(descriptor, expected.st_mode & modeMask) == 0 && fstat(descriptor, &actual) == 0 &&
           actual.st_uid == expected.st_uid && actual.st_gid == expected.st_gid &&
           actual.st_mode == expected.st_mode;
}

bool syncFile(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;
}

bool exceedsFileSizeLimit(std::size_t byteCount) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
           byteCount > limit.rlim_cur;
}

void runWithoutSigpipe(const std::function<void()>& action) {
    sigset_t blockedSignals{};
    sigset_t previousMask{};
    sigset_t pendingSignals{};
    sigemptyset(&blockedSignals);
    sigaddset(&blockedSignals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blockedSignals, &previousMask);
    action();
    if (sigpending(&pendingSignals) == 0 && sigismember(&pendingSignals, SIGPIPE) == 1) {
        int signalNumber = 0;
        sigwait(&blockedSignals, &signalNumber);
    }
    pthread_sigmask(SIG_SETMASK, &previousMask, nullptr);
}
#endif

} // namespace matchbench
