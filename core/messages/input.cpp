#include "core/messages/input.h"

#include "core/messages/system_file.h"
#include "core/text/limits.h"

#include <QFileInfo>
#include <QStringDecoder>
#include <QThread>

#include <cerrno>
#include <cstring>
#include <expected>
#include <format>

namespace matchbench {
namespace {

using ReadResult = std::expected<std::size_t, std::string>;

constexpr int pollIntervalMilliseconds = 40;

class DescriptorReader {
public:
    DescriptorReader(int descriptor, std::stop_token stopToken)
        : m_descriptor(descriptor), m_stopToken(std::move(stopToken)) {}
    DescriptorReader(std::shared_ptr<QFile> file, std::stop_token stopToken)
        : m_descriptor(file->handle()), m_stopToken(std::move(stopToken)), m_file(std::move(file)) {}

    ReadResult operator()(std::span<char> buffer) {
        while (!m_stopToken.stop_requested()) {
            // A non-blocking descriptor is also read after a timeout, because poll() does not report the end
            // of a FIFO whose writer closed it before it was opened here.
            const bool isReadable = waitUntilReadable(m_descriptor);
            if (!isReadable && !isNonBlocking(m_descriptor)) {
                continue;
            }
            const qint64 byteCount = readSome(m_descriptor, buffer);
            if (byteCount < 0 && errno != EINTR && errno != EAGAIN) {
                return std::unexpected(std::generic_category().message(errno));
            }
            // Reading a FIFO also returns 0 before its first writer has opened it.
            m_hasSeenWriter = m_hasSeenWriter || isReadable || byteCount != 0;
            if (byteCount >= 0 && m_hasSeenWriter) {
                return static_cast<std::size_t>(byteCount);
            }
        }
        return 0;
    }

private:
    int m_descriptor;
    std::stop_token m_stopToken;
    std::shared_ptr<QFile> m_file; // Owns m_descriptor, if not null.
    bool m_hasSeenWriter = false;
};

std::expected<std::shared_ptr<QFile>, std::string> openFile(const QString& path) {
    return QFileInfo(path).isDir() ? std::unexpected("The path is a directory, not a file")
                                   : openSharedFile(path);
}

class FileFollower {
public:
    FileFollower(std::shared_ptr<QFile> file, QString path, std::stop_token stopToken)
        : m_file(std::move(file)), m_path(std::move(path)), m_stopToken(std::move(stopToken)) {}

    ReadResult operator()(std::span<char> buffer) {
        while (!m_stopToken.stop_requested()) {
            // Checked before the read, so that the last lines of the replaced file are not lost.
            const bool wasReplaced = isFileReplaced(*m_file, m_path);
            const qint64 byteCount = m_file->read(buffer.data(), static_cast<qint64>(buffer.size()));
            if (byteCount < 0) {
                return std::unexpected(m_file->errorString().toStdString());
            }
            // Checked after the read: a rewrite between a preceding check and the read would yield the middle
            // of a line as a message.
            if (wasRewritten(byteCount)) {
                break;
            }
            if (byteCount > 0 || wasReplaced) {
                const qint64 retainedBytes = std::min(byteCount, maxTailBytes);
                m_tail = (m_tail + QByteArray(buffer.data() + byteCount - retainedBytes, retainedBytes))
                             .right(maxTailBytes);
                return static_cast<std::size_t>(byteCount);
            }
            QThread::msleep(pollIntervalMilliseconds);
        }
        return 0;
    }

private:
    static constexpr qint64 maxTailBytes = 256;

    // Compares m_tail with the file, because a size check misses a file that was truncated and has grown
    // again.
    bool wasRewritten(qint64 lastReadBytes) {
        const qint64 end = m_file->pos();
        return !m_file->seek(end - lastReadBytes - m_tail.size()) || m_file->read(m_tail.size()) != m_tail ||
               !m_file->seek(end);
    }

    std::shared_ptr<QFile> m_file;
    QString m_path;
    std::stop_token m_stopToken;
    QByteArray m_tail;
};

class TextDecoder {
public:
    explicit TextDecoder(Input rawInput) : m_rawInput(std::move(rawInput)) {}

    ReadResult readDecodedBytes(std::span<char> buffer) {
        while (m_readOffset == m_decodedBytes.size()) {
            if (m_isEncodingDetected && !m_decoder) {
                return m_rawInput(buffer);
            }
            auto rawByteCount = m_rawInput(buffer);
            if (!rawByteCount || (*rawByteCount == 0 && m_pendingBytes.isEmpty())) {
                return rawByteCount;
            }
            decodeBytes({buffer.data(), static_cast<qsizetype>(*rawByteCount)});
            if (m_decoder && m_decoder->hasError()) {
                return std::unexpected(std::format("The text is not valid {}", m_decoder->name()));
            }
        }
        const auto byteCount =
            std::min(buffer.size(), static_cast<std::size_t>(m_decodedBytes.size() - m_readOffset));
        std::memcpy(buffer.data(), m_decodedBytes.constData() + m_readOffset, byteCount);
        m_readOffset += static_cast<qsizetype>(byteCount);
        return byteCount;
    }

private:
    void decodeBytes(QByteArrayView bytes) {
        m_pendingBytes += bytes;
        if (!m_isEncodingDetected && m_pendingBytes.size() < 4 && !bytes.isEmpty() &&
            !m_pendingBytes.endsWith('\n')) {
            return;
        }
        const auto encoding =
            m_isEncodingDetected ? std::nullopt : QStringConverter::encodingForData(m_pendingBytes);
        m_isEncodingDetected = true;
        if (encoding == QStringConverter::Utf8) {
            m_pendingBytes.remove(0, 3);
        } else if (encoding) {
            m_decoder.emplace(*encoding);
        }
        m_decodedBytes = m_decoder ? QString(m_decoder->decode(m_pendingBytes)).toUtf8() : m_pendingBytes;
        m_readOffset = 0;
        m_pendingBytes.clear();
    }

    Input m_rawInput;
    bool m_isEncodingDetected = false;
    std::optional<QStringDecoder> m_decoder;
    QByteArray m_pendingBytes;
    QByteArray m_decodedBytes;
    qsizetype m_readOffset = 0;
};

} // namespace

Input makeMemoryInput(QByteArray bytes) {
    return [bytes = std::move(bytes),
            readOffset = std::make_shared<std::size_t>(0)](std::span<char> buffer) -> ReadResult {
        const std::size_t byteCount =
            std::min(buffer.size(), static_cast<std::size_t>(bytes.size()) - *readOffset);
        std::memcpy(buffer.data(), bytes.constData() + *readOffset, byteCount);
        *readOffset += byteCount;
        return byteCount;
    };
}

InputResult makeFileInput(const QString& path, const std::stop_token& stopToken) {
    return openFile(path).transform(
        [&](const std::shared_ptr<QFile>& file) -> Input { return DescriptorReader(file, stopToken); });
}

Input makeStandardInput(const std::stop_token& stopToken) {
    return DescriptorReader(openBinaryStandardInput(), stopToken);
}

InputResult makeFollowedFileInput(const QString& path, const std::stop_token& stopToken) {
    return openFile(path).transform([&](const std::shared_ptr<QFile>& file) {
        return file->isSequential() ? Input(DescriptorReader(file, stopToken))
                                    : Input(FileFollower(file, path, stopToken));
    });
}

Input makeDecodingInput(Input rawInput) {
    return [decoder = std::make_shared<TextDecoder>(std::move(rawInput))](std::span<char> buffer) {
        return decoder->readDecodedBytes(buffer);
    };
}

std::expected<std::string, std::string> readAll(const Input& rawInput, std::size_t maxBytes) {
    const Input input = makeDecodingInput(rawInput);
    std::string text;
    std::string buffer(limits::mebibyte / 16, '\0');
    while (text.size() <= maxBytes) {
        const auto byteCount = input(buffer);
        if (!byteCount) {
            return std::unexpected(byteCount.error());
        }
        if (*byteCount == 0) {
            return text;
        }
        text.append(buffer, 0, *byteCount);
    }
    return std::unexpected(
        std::format("The input is larger than the limit of {} MiB", maxBytes / limits::mebibyte));
}

} // namespace matchbench
