// writeFile(): replaces a file atomically, overwrites it in place, or writes to a stream.
#include "core/workspace/file_io.h"
#include "core/workspace/write_target.h"

#include <QFile>
#include <QSaveFile>

#include <cerrno>
#include <format>
#include <optional>

namespace matchbench {
namespace {

class FileWriteOperation {
public:
    using ContentProducer = std::function<bool(const ByteWriter&)>;

    FileWriteOperation(const QString& path, const ContentProducer& produceContent)
        : m_path(path), m_produceContent(produceContent) {}

    Status run() const {
        const auto target = resolveWriteTarget(m_path);
        if (!target) {
            return makeWriteError(target.error());
        }
        if (target->kind == WriteTarget::Kind::Stream) {
            Status status;
            runWithoutSigpipe([&] { status = writeToStream(*target); });
            return status;
        }
        if (target->kind != WriteTarget::Kind::MultiplyLinkedFile) {
            if (std::optional<Status> status = replaceAtomically(*target)) {
                return std::move(*status);
            }
        }
        return overwriteInPlace(target->path);
    }

private:
    Status makeWriteError(std::string_view cause,
                          std::string_view consequence = " Any existing file is unchanged.") const {
        return std::unexpected(
            std::format("{} could not be written: {}.{}", formatNativePath(m_path), cause, consequence));
    }

    Status makeCancellationError() const {
        return std::unexpected(std::format("{} was not written: cancelled.", formatNativePath(m_path)));
    }

    // Qt sets no error after a short write.
    static std::string describeError(const QFileDevice& file) {
        return file.error() == QFile::NoError ? "The disk is full" : file.errorString().toStdString();
    }

    static Status writeAll(QFileDevice& file, std::string_view bytes) {
        const bool isWritten =
            bytes.empty() || file.write(bytes.data(), static_cast<qint64>(bytes.size())) == std::ssize(bytes);
        return isWritten ? Status() : std::unexpected(describeError(file));
    }

    static Status syncToDisk(const QFileDevice& file) {
        return syncFile(file.handle()) ? Status() : std::unexpected(std::generic_category().message(errno));
    }

    static Status writeAndSync(QFile& file, std::size_t offset, std::string_view bytes) {
        if (!file.seek(static_cast<qint64>(offset))) {
            return std::unexpected(describeError(file));
        }
        return writeAll(file, bytes).and_then([&] { return syncToDisk(file); });
    }

    // Returns nullopt if cancelled.
    std::optional<Status> writeContent(QFileDevice& file) const {
        Status status;
        const bool isComplete = m_produceContent([&](std::string_view bytes) {
            if (status) {
                status = writeAll(file, bytes);
            }
        });
        return isComplete ? std::optional(std::move(status)) : std::nullopt;
    }

    Status writeToStream(const WriteTarget& target) const {
        constexpr QIODevice::OpenMode mode = QIODevice::WriteOnly | QIODevice::Unbuffered;
        QFile file(target.path);
        if (!(target.descriptor >= 0 ? file.open(target.descriptor, mode)
                                     : file.open(mode | QIODevice::ExistingOnly))) {
            return makeWriteError(describeError(file), "");
        }
        const std::optional<Status> status = writeContent(file);
        if (!status) {
            return makeCancellationError();
        }
        return *status ? Status() : makeWriteError(status->error(), "");
    }

    // Returns nullopt if an existing file cannot be replaced by one with the same metadata.
    std::optional<Status> replaceAtomically(const WriteTarget& target) const {
        const bool exists = target.kind != WriteTarget::Kind::Missing;
        // Unbuffered, because Qt 6.4's commit() ignores a failure of its final flush, and would replace the
        // file with a truncated one when the disk is full.
        QSaveFile file(target.path);
        if (file.open(QIODevice::WriteOnly | QIODevice::Unbuffered) &&
            (!exists || copyFileMetadata(target.path, file.handle()))) {
            const std::optional<Status> status = writeContent(file);
            if (!status) {
                return makeCancellationError();
            }
            if (const Status syncStatus = status->and_then([&] { return syncToDisk(file); }); !syncStatus) {
                return makeWriteError(syncStatus.error());
            }
            // Fails for a bind-mounted file.
            if (file.commit()) {
                return Status();
            }
        }
        return exists ? std::nullopt : std::optional(makeWriteError(describeError(file)));
    }

    Status overwriteInPlace(const QString& path) const {
        std::string content;
        if (!m_produceContent([&content](std::string_view bytes) { content += bytes; })) {
            return makeCancellationError();
        }
        // Checked first, because SIGXFSZ would terminate the process before it can restore the file.
        if (exceedsFileSizeLimit(content.size())) {
            return makeWriteError(std::generic_category().message(EFBIG));
        }
        QFile file(path);
        if (!file.open(QIODevice::ReadWrite | QIODevice::ExistingOnly | QIODevice::Unbuffered)) {
            return makeWriteError(describeError(file));
        }
        const qint64 previousSize = file.size();
        const std::size_t overlapSize = std::min(content.size(), static_cast<std::size_t>(previousSize));
        const std::string previousBytes = file.read(static_cast<qint64>(overlapSize)).toStdString();
        if (previousBytes.size() != overlapSize) {
            return makeWriteError("Its previous content cannot be read");
        }
        // The bytes past the previous end are written first, so a full disk is detected before any previous
        // byte is overwritten. Only a sparse or copy-on-write file needs `previousBytes`.
        const std::string_view bytes = content;
        Status status = writeAndSync(file, overlapSize, bytes.substr(overlapSize));
        const bool isOverwriting = status.has_value();
        status = status.and_then([&] { return writeAndSync(file, 0, bytes.substr(0, overlapSize)); });
        if (status && file.resize(static_cast<qint64>(bytes.size()))) {
            return {};
        }
        const std::string cause = status ? describeError(file) : status.error();
        const bool isRestored =
            file.resize(previousSize) && (!isOverwriting || writeAndSync(file, 0, previousBytes));
        return isRestored ? makeWriteError(cause)
                          : makeWriteError(cause, " Its previous content may be partly overwritten.");
    }

    const QString& m_path;
    const ContentProducer& m_produceContent;
};

} // namespace

Status writeFile(const QString& path, const std::function<bool(const ByteWriter&)>& produceContent) {
    return FileWriteOperation(path, produceContent).run();
}

Status writeFile(const QString& path, std::string_view bytes) {
    return writeFile(path, [bytes](const ByteWriter& writeBytes) {
        writeBytes(bytes);
        return true;
    });
}

} // namespace matchbench
