#include "core/messages/input.h"
#include "core/text/limits.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <format>
#include <memory>
#include <utility>

namespace matchbench {
namespace {

// Together they bound the decompressed size. Keep docs/limits.md in sync.
constexpr std::size_t decompressionAllowanceBytes = 512 * limits::mebibyte;
constexpr std::size_t maxCompressionRatio = 200;

constexpr std::string_view gzipMagicNumber = "\x1f\x8b\x08";
constexpr std::string_view zstdMagicNumber = "\x28\xb5\x2f\xfd";

// Consumes a prefix of `input` and fills a prefix of `output`, and removes each prefix from its view. Returns
// whether a frame has ended.
using DecompressionStep =
    std::function<std::expected<bool, std::string>(std::string_view& input, std::span<char>& output)>;

DecompressionStep makeGzipStep() {
    const std::shared_ptr<z_stream> stream(new z_stream(), [](z_stream* finished) {
        inflateEnd(finished);
        delete finished;
    });
    inflateInit2(stream.get(), MAX_WBITS + 16);
    return [stream](std::string_view& input, std::span<char>& output) -> std::expected<bool, std::string> {
        stream->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(std::to_address(input.begin())));
        stream->avail_in = static_cast<uInt>(input.size());
        stream->next_out = reinterpret_cast<Bytef*>(output.data());
        stream->avail_out = static_cast<uInt>(output.size());
        const int status = inflate(stream.get(), Z_NO_FLUSH);
        input.remove_prefix(input.size() - stream->avail_in);
        output = output.last(stream->avail_out);
        if (status == Z_STREAM_END) {
            inflateReset(stream.get()); // Another member may follow.
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            return std::unexpected(std::format("The gzip data is corrupt: {}",
                                               stream->msg != nullptr ? stream->msg : zError(status)));
        }
        return status == Z_STREAM_END;
    };
}

DecompressionStep makeZstdStep() {
    const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    return [context](std::string_view& input, std::span<char>& output) -> std::expected<bool, std::string> {
        ZSTD_inBuffer inputBuffer{input.data(), input.size(), 0};
        ZSTD_outBuffer outputBuffer{output.data(), output.size(), 0};
        const std::size_t status = ZSTD_decompressStream(context.get(), &outputBuffer, &inputBuffer);
        input.remove_prefix(inputBuffer.pos);
        output = output.subspan(outputBuffer.pos);
        if (ZSTD_isError(status) != 0) {
            return std::unexpected(std::format("The zstd data is corrupt: {}", ZSTD_getErrorName(status)));
        }
        return status == 0;
    };
}

class Decompressor {
public:
    explicit Decompressor(Input rawInput) : m_rawInput(std::move(rawInput)) {}

    std::expected<std::size_t, std::string> readBytes(std::span<char> buffer) {
        if (!m_isMagicNumberRead) {
            readMagicNumber(buffer.size());
        }
        if (m_step) {
            return decompressInto(buffer);
        }
        if (m_unreadBytes.empty()) {
            if (m_error) {
                return std::unexpected(*m_error);
            }
            return m_hasRawInputEnded ? 0 : m_rawInput(buffer);
        }
        const std::size_t byteCount = m_unreadBytes.copy(buffer.data(), buffer.size());
        m_unreadBytes.remove_prefix(byteCount);
        return byteCount;
    }

private:
    // Appends to the unread bytes. Returns whether all `requestedBytes` were available.
    bool readRawBytes(std::size_t requestedBytes) {
        m_rawBuffer = std::string(m_unreadBytes);
        const std::size_t previousSize = m_rawBuffer.size();
        m_rawBuffer.resize(previousSize + requestedBytes);
        const auto byteCount = m_rawInput(std::span(m_rawBuffer).subspan(previousSize));
        if (!byteCount) {
            m_error = byteCount.error();
        }
        m_hasRawInputEnded = byteCount.value_or(0) == 0;
        m_compressedBytes += byteCount.value_or(0);
        m_unreadBytes = std::string_view(m_rawBuffer).substr(0, previousSize + byteCount.value_or(0));
        return byteCount == requestedBytes;
    }

    void readMagicNumber(std::size_t requestedBytes) {
        const auto isPartial = [this](std::string_view magicNumber) {
            return m_unreadBytes.size() < magicNumber.size() && magicNumber.starts_with(m_unreadBytes);
        };
        while (!m_hasRawInputEnded && (isPartial(gzipMagicNumber) || isPartial(zstdMagicNumber))) {
            readRawBytes(requestedBytes);
        }
        m_isMagicNumberRead = true;
        if (m_unreadBytes.starts_with(gzipMagicNumber)) {
            m_step = makeGzipStep();
        } else if (m_unreadBytes.starts_with(zstdMagicNumber)) {
            m_step = makeZstdStep();
        }
    }

    // An error is returned only after the bytes that precede it.
    std::expected<std::size_t, std::string> decompressInto(std::span<char> buffer) {
        constexpr std::size_t rawChunkBytes = limits::mebibyte / 4;
        std::span<char> output = buffer.first(std::min(buffer.size(), limits::maxMessageBytes));
        const std::size_t capacity = output.size();
        while (!output.empty() && !m_error) {
            const std::size_t previousSize = m_unreadBytes.size() + output.size();
            const auto hasFrameEnded = m_step(m_unreadBytes, output);
            if (!hasFrameEnded) {
                m_error = hasFrameEnded.error();
            } else if (m_unreadBytes.size() + output.size() != previousSize) {
                m_isBetweenFrames = *hasFrameEnded;
            } else if (m_hasRawInputEnded && !m_isBetweenFrames) {
                m_error = "The compressed data is truncated";
            } else if (m_hasRawInputEnded || (m_isRawInputIdle && output.size() < capacity)) {
                break;
            } else {
                m_isRawInputIdle = !readRawBytes(rawChunkBytes);
            }
        }
        const std::size_t byteCount = capacity - output.size();
        m_decompressedBytes += byteCount;
        if (m_decompressedBytes > decompressionAllowanceBytes + maxCompressionRatio * m_compressedBytes) {
            m_error = std::format("The input expands to more than the limit of {} MiB plus {} times its "
                                  "compressed size. Decompress it first",
                                  decompressionAllowanceBytes / limits::mebibyte, maxCompressionRatio);
        }
        if (byteCount == 0 && m_error) {
            return std::unexpected(*m_error);
        }
        return byteCount;
    }

    Input m_rawInput;
    std::string m_rawBuffer;
    std::string_view m_unreadBytes; // A view into m_rawBuffer.
    DecompressionStep m_step;       // Empty if the input is not compressed.
    std::optional<std::string> m_error;
    std::size_t m_compressedBytes = 0;
    std::size_t m_decompressedBytes = 0;
    bool m_isMagicNumberRead = false;
    bool m_hasRawInputEnded = false;
    bool m_isRawInputIdle = true;
    bool m_isBetweenFrames = false;
};

} // namespace

Input makeDecompressingInput(Input rawInput) {
    return [decompressor = std::make_shared<Decompressor>(std::move(rawInput))](std::span<char> buffer) {
        return decompressor->readBytes(buffer);
    };
}

} // namespace matchbench
