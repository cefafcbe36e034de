#include "core/workspace/message_export.h"

#include "core/jobs/parallel.h"
#include "core/messages/message_csv.h"
#include "core/sources/broker_record.h"
#include "core/text/json_writer.h"

#include <algorithm>
#include <atomic>

namespace matchbench {
namespace {

constexpr std::size_t exportChunkSize = 4096;

std::size_t countExportChunks(std::span<const std::uint32_t> rows) {
    return (rows.size() + exportChunkSize - 1) / exportChunkSize;
}

std::span<const std::uint32_t> getExportChunk(std::span<const std::uint32_t> rows, std::size_t chunkIndex) {
    const auto remainingRows = rows.subspan(chunkIndex * exportChunkSize);
    return remainingRows.first(std::min(exportChunkSize, remainingRows.size()));
}

// A separate pass, because the header depends on the result.
bool requiresEncodingColumn(const Store& store, std::span<const std::uint32_t> rows,
                            const std::stop_token& stopToken) {
    std::atomic<bool> isRequired = false;
    parallelFor(countExportChunks(rows), stopToken, [&](std::size_t chunkIndex, std::size_t) {
        if (!isRequired && std::ranges::any_of(getExportChunk(rows, chunkIndex), [&](std::uint32_t row) {
                return requiresCsvEncoding(store.getMessage(row), store.getSource(row));
            })) {
            isRequired = true;
        }
    });
    return isRequired;
}

std::string formatMessageJsonLine(const Store& store, std::size_t row) {
    const Message message = store.getMessage(row);
    if (message.errorScope != ParseErrorScope::None) {
        return JsonObject().add("unreadable", store.getSource(row)).getText() + '\n';
    }
    // The export of a broker's message is the only copy of its bytes.
    const bool isFromBroker = isBrokerBlock(*store.getParts()[store.locateRow(row).partIndex].block);
    return (isFromBroker ? formatExactEnvelope(message) : message.toJsonLine()) + '\n';
}

} // namespace

bool exportMessages(const Store& store, std::span<const std::uint32_t> rows, MessageExportFormat format,
                    const ByteWriter& writeBytes, const std::stop_token& stopToken) {
    const bool isCsv = format == MessageExportFormat::Csv;
    const bool hasEncodingColumn = isCsv && requiresEncodingColumn(store, rows, stopToken);
    if (isCsv) {
        writeBytes(formatMessageCsvHeader(hasEncodingColumn));
    }
    while (!rows.empty() && !stopToken.stop_requested()) {
        const auto batch = rows.first(std::min(rows.size(), exportChunkSize * getWorkerCount()));
        std::vector<std::string> chunks(countExportChunks(batch));
        parallelFor(chunks.size(), {}, [&](std::size_t chunkIndex, std::size_t) {
            for (const std::uint32_t row : getExportChunk(batch, chunkIndex)) {
                chunks[chunkIndex] += isCsv ? formatMessageCsvRow(store.getMessage(row), store.getSource(row),
                                                                  hasEncodingColumn)
                                            : formatMessageJsonLine(store, row);
            }
        });
        std::ranges::for_each(chunks, writeBytes);
        rows = rows.subspan(batch.size());
    }
    return rows.empty();
}

} // namespace matchbench
