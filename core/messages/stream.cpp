#include "core/messages/stream.h"

#include "core/messages/block_builder.h"
#include "core/messages/capture_layout.h"
#include "core/messages/memory.h"
#include "core/messages/system_file.h"
#include "core/text/limits.h"
#include "core/text/strings.h"

#include <QFileInfo>

#include <condition_variable>
#include <utility>

namespace matchbench {
namespace {

constexpr std::size_t maxSampleBytes = std::size_t{1} << 18;

std::string_view toStringView(const QByteArray& bytes) {
    return {bytes.constData(), static_cast<std::size_t>(bytes.size())};
}

// Each worker reads a chunk and parses it speculatively, assuming that it starts at a message boundary.
// Chunks are committed in input order: if the previous chunk ended in a partial message, that is prepended
// and the chunk is parsed again.
class BlockPipeline {
public:
    using BlockProcessor = std::function<OrderedCallback(const BlockPtr&, std::size_t)>;

    BlockPipeline(const Input& input, const StreamOptions& options, const BlockProcessor& processBlock)
        : m_input(makeDecodingInput(makeDecompressingInput(input))), m_options(options),
          m_processBlock(processBlock) {}

    std::optional<std::string> run() {
        readSample();
        std::string_view sample = toStringView(m_readBuffer);
        // Drops a trailing partial line, which could be detected as a complete line of another format.
        if (!m_hasInputEnded && sample.size() < maxSampleBytes) {
            sample = sample.substr(0, sample.rfind('\n') + 1);
        }
        auto layout = detectCaptureLayout(sample, m_options.format);
        if (!layout || (m_error && sample.empty())) {
            return m_error ? m_error : layout.error();
        }
        if (layout->optionError && m_options.rejectsUnknownFormat) {
            return layout->optionError;
        }
        m_detectedFormat = std::move(layout->detectedFormat);
        m_decorations = std::move(layout->decorations);
        undecorateReadBuffer(0);
        if (m_options.onFormatDetected) {
            m_options.onFormatDetected(m_detectedFormat);
        }
        parallelFor(m_hasInputEnded ? 1 : getWorkerCount(), {}, [this](std::size_t, std::size_t workerIndex) {
            while (auto chunk = readNextChunk()) {
                processChunk(*chunk, workerIndex);
            }
        });
        const bool isEmpty =
            !m_hasRows && !m_detectedFormat.emptyInputError.empty() && !m_options.stopToken.stop_requested();
        return m_error || !isEmpty ? m_error : m_detectedFormat.emptyInputError;
    }

private:
    struct Chunk {
        QByteArray bytes;
        std::size_t index = 0;
        bool atEnd = false;
        bool isInputIdle = false;
    };
    struct ParsedChunk {
        std::shared_ptr<Block> block;
        OrderedCallback orderedCallback;
    };

    // Returns whether all `requestedBytes` were available.
    bool readInput(std::size_t requestedBytes) {
        const qsizetype previousSize = m_readBuffer.size();
        m_readBuffer = copyWithAlignedPadding(m_readBuffer, static_cast<qsizetype>(requestedBytes));
        const auto byteCount = m_input({m_readBuffer.data() + previousSize, requestedBytes});
        if (!byteCount) {
            m_error = byteCount.error();
        }
        m_hasInputEnded = byteCount.value_or(0) == 0;
        m_readBuffer.resize(previousSize + static_cast<qsizetype>(byteCount.value_or(0)));
        undecorateReadBuffer(previousSize);
        return byteCount.value_or(0) == requestedBytes;
    }

    // Removes the decorations from the bytes of m_readBuffer after `offset`. An unterminated last line waits
    // in m_decoratedTail.
    void undecorateReadBuffer(qsizetype offset) {
        if (m_decorations.isEmpty()) {
            return;
        }
        const std::string_view newText = toStringView(m_readBuffer).substr(static_cast<std::size_t>(offset));
        const bool isOversized = m_decoratedTail.size() > limits::maxMessageBytes;
        const std::size_t completeSize =
            m_hasInputEnded || isOversized ? newText.size() : newText.rfind('\n') + 1;
        m_undecoratedText.clear();
        if (completeSize > 0 || m_hasInputEnded) {
            m_decorations.appendUndecoratedText(m_decoratedTail.append(newText.substr(0, completeSize)),
                                                m_undecoratedText);
            m_decoratedTail.clear();
        }
        m_decoratedTail.append(newText.substr(completeSize));
        m_readBuffer.truncate(offset);
        m_readBuffer.append(QByteArrayView(m_undecoratedText));
    }

    // Reads the sample for format detection: maxSampleBytes, or less if the input is idle after its first
    // message.
    void readSample() {
        const auto isSampleSufficient = [this] {
            const std::string_view text = toStringView(m_readBuffer);
            return text.size() >= maxSampleBytes ||
                   (m_isInputIdle && isDetectionFinal(text, m_options.format));
        };
        while (!m_hasInputEnded && !isSampleSufficient()) {
            m_isInputIdle =
                !readInput(std::min(maxSampleBytes, std::max(m_options.chunkBytes, maxSampleBytes / 4)));
        }
    }

    std::optional<Chunk> readNextChunk() {
        const std::lock_guard lock(m_readMutex);
        if (m_isLastChunkRead || m_options.stopToken.stop_requested()) {
            return std::nullopt;
        }
        if (m_chunkCount > 0) {
            m_isInputIdle = !readInput(m_options.chunkBytes);
        }
        if (m_options.stopToken.stop_requested()) {
            return std::nullopt;
        }
        m_isLastChunkRead = m_hasInputEnded;
        const std::string_view text = toStringView(m_readBuffer);
        std::size_t splitOffset = text.size();
        if (!m_hasInputEnded && !(m_isInputIdle && text.ends_with('\n'))) {
            splitOffset = m_isInputIdle && contains(text, '\n')
                              ? text.rfind('\n') + 1
                              : m_detectedFormat.reader->guessBoundary(text);
            splitOffset =
                m_chunkCount == 0 ? std::max(splitOffset, m_detectedFormat.preambleBytes) : splitOffset;
        }
        Chunk chunk{
            std::exchange(m_readBuffer, QByteArray(text.data() + splitOffset,
                                                   static_cast<qsizetype>(text.size() - splitOffset))),
            m_chunkCount++, m_hasInputEnded, m_isInputIdle};
        chunk.bytes.truncate(static_cast<qsizetype>(splitOffset));
        if (m_isInputIdle) {
            chunk.bytes.squeeze();
        }
        return chunk;
    }

    ParsedChunk parseChunk(const QByteArray& bytes, std::size_t offset, bool atEnd,
                           std::size_t workerIndex) const {
        BlockBuilder builder(bytes, m_detectedFormat.reader, m_options.block);
        std::shared_ptr<Block> block = builder.build(builder.readMessages(offset, atEnd));
        return {block, m_processBlock(block, workerIndex)};
    }

    void commitBlock(const ParsedChunk& parsed) {
        parsed.block->setPosition(m_lineNumber, m_offset);
        m_hasRows = m_hasRows || parsed.block->size() > 0;
        m_lineNumber += parsed.block->getLineBreakCount();
        m_offset += parsed.block->getBytes().size();
        if (!m_options.stopToken.stop_requested()) {
            parsed.orderedCallback();
        }
    }

    void processChunk(const Chunk& chunk, std::size_t workerIndex) {
        std::optional<ParsedChunk> speculativeResult;
        if (m_isSpeculating) {
            speculativeResult = parseChunk(chunk.bytes, chunk.index == 0 ? m_detectedFormat.preambleBytes : 0,
                                           chunk.atEnd, workerIndex);
        }
        std::unique_lock lock(m_commitMutex);
        m_commitCondition.wait(lock, [&] { return m_nextCommitIndex == chunk.index; });
        if (speculativeResult && m_partialMessage.isEmpty() && !m_isDiscardingLine) {
            commitBlock(*speculativeResult);
            m_partialMessage =
                chunk.bytes.sliced(static_cast<qsizetype>(speculativeResult->block->getBytes().size()));
        } else {
            resumePartialMessage(chunk, workerIndex);
        }
        m_isSpeculating = m_partialMessage.isEmpty() && !m_isDiscardingLine;
        ++m_nextCommitIndex;
        m_commitCondition.notify_all();
    }

    void resumePartialMessage(const Chunk& chunk, std::size_t workerIndex) {
        m_partialMessage += chunk.bytes;
        discardRestOfLine();
        // A partial message is parsed again only after its size has doubled, which keeps the total cost
        // linear.
        const auto size = static_cast<std::size_t>(m_partialMessage.size());
        const bool mayBeComplete = chunk.atEnd || (chunk.isInputIdle && chunk.bytes.endsWith('\n'));
        if (size < 2 * m_lastAttemptBytes && size <= limits::maxMessageBytes && !mayBeComplete) {
            return;
        }
        const ParsedChunk parsed = parseChunk(m_partialMessage, 0, chunk.atEnd, workerIndex);
        commitBlock(parsed);
        m_partialMessage = m_partialMessage.sliced(static_cast<qsizetype>(parsed.block->getBytes().size()));
        m_lastAttemptBytes = static_cast<std::size_t>(m_partialMessage.size());
        if (m_lastAttemptBytes > limits::maxMessageBytes) {
            rejectOversizedMessage(workerIndex);
        }
    }

    // Adds a malformed row with a prefix of the message for display, and resumes at the next line.
    void rejectOversizedMessage(std::size_t workerIndex) {
        constexpr std::size_t maxPreviewBytes = 200;
        const std::size_t previewBytes =
            std::min(maxPreviewBytes, getLineAt(toStringView(m_partialMessage), 0).text.size());
        BlockBuilder builder(m_partialMessage.first(static_cast<qsizetype>(previewBytes)),
                             m_detectedFormat.reader, m_options.block);
        builder.addMalformedMessage(builder.getText(), formatSizeLimitError());
        const std::shared_ptr<Block> block = builder.build(previewBytes);
        commitBlock({block, m_processBlock(block, workerIndex)});
        m_partialMessage.remove(0, static_cast<qsizetype>(previewBytes));
        m_isDiscardingLine = true;
        m_lastAttemptBytes = 0;
        discardRestOfLine();
    }

    void discardRestOfLine() {
        if (m_isDiscardingLine) {
            const qsizetype end = m_partialMessage.indexOf('\n');
            m_isDiscardingLine = end < 0;
            const qsizetype droppedBytes = m_isDiscardingLine ? m_partialMessage.size() : end;
            m_partialMessage = m_partialMessage.sliced(droppedBytes);
            m_offset += static_cast<std::size_t>(droppedBytes);
        }
    }

    Input m_input;
    const StreamOptions& m_options;
    const BlockProcessor& m_processBlock;
    DetectedFormat m_detectedFormat;
    std::atomic<bool> m_isSpeculating = true;

    std::mutex m_readMutex;
    QByteArray m_readBuffer;
    LineDecorations m_decorations;
    std::string m_decoratedTail;
    std::string m_undecoratedText;
    std::size_t m_chunkCount = 0;
    bool m_isInputIdle = false;
    bool m_hasInputEnded = false;
    bool m_isLastChunkRead = false;
    std::optional<std::string> m_error;

    std::mutex m_commitMutex;
    std::condition_variable m_commitCondition;
    std::size_t m_nextCommitIndex = 0;
    QByteArray m_partialMessage;
    std::size_t m_lastAttemptBytes = 0;
    bool m_isDiscardingLine = false;
    bool m_hasRows = false;
    std::size_t m_lineNumber = 1;
    std::size_t m_offset = 0;
};

} // namespace

std::optional<std::string>
streamBlocks(const Input& input, const StreamOptions& options,
             const std::function<OrderedCallback(const BlockPtr&, std::size_t)>& processBlock) {
    return BlockPipeline(input, options, processBlock).run();
}

std::optional<std::string>
followBlocks(const QString& path, const StreamOptions& options,
             const std::function<OrderedCallback(const BlockPtr&, std::size_t)>& processBlock) {
    if (path == "-") {
        return streamBlocks(makeStandardInput(options.stopToken), options, processBlock);
    }
    std::optional<std::string> error;
    // Declared outside the loop, so that a FIFO is reopened before it is closed. Without a reader, its
    // buffered data would be discarded and a writer would receive SIGPIPE.
    InputResult input;
    for (bool canRestart = true; canRestart && !error && !options.stopToken.stop_requested();) {
        const bool isRegularFile = QFileInfo(path).isFile();
        input = makeFollowedFileInput(path, options.stopToken);
        error = input ? streamBlocks(*input, options, processBlock) : input.error();
        canRestart = isRegularFile || isFifo(path);
    }
    return error;
}

Capture loadCapture(const Input& input, const FormatOptions& format, const std::stop_token& stopToken,
                    const std::function<void(const Capture&)>& onProgress) {
    Capture capture;
    const StreamOptions options{
        format, BlockOptions::makeForStore(), 2 * limits::mebibyte, stopToken,
        [&](const DetectedFormat& detectedFormat) { capture.detectedFormat = detectedFormat; }};
    capture.error = streamBlocks(input, options, [&](const BlockPtr& block, std::size_t) -> OrderedCallback {
        return [&, block] {
            capture.store.append(block);
            for (const ReaderWarning& warning : block->getWarnings()) {
                mergeWarning(capture.detectedFormat.warnings, warning);
            }
            if (onProgress) {
                onProgress(capture);
            }
        };
    });
    if (capture.store.getParts().size() > 2) {
        capture.store.buildSharedKeyDictionary();
    }
    return capture;
}

Capture loadCapture(std::string_view text, const FormatOptions& format) {
    return loadCapture(
        makeMemoryInput(QByteArray::fromRawData(text.data(), static_cast<qsizetype>(text.size()))), format);
}

std::string removeLineDecorations(std::string_view text, const FormatOptions& format) {
    const auto layout = detectCaptureLayout(text.substr(0, maxSampleBytes), format);
    return layout ? layout->decorations.removeFrom(text) : std::string(text);
}

} // namespace matchbench
