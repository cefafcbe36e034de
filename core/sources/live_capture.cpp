#include "core/sources/live_capture.h"

#include "core/sources/broker_record.h"
#include "core/sources/broker_stream.h"

namespace matchbench {

LiveCapture::LiveCapture(QString path, FormatOptions format, RetentionLimits retentionLimits)
    : m_retentionLimits(retentionLimits),
      m_thread([this, path = std::move(path), format = std::move(format)](const std::stop_token& stopToken) {
          readInput(path, format, stopToken);
      }) {}

LiveCapture::LiveCapture(BrokerSettings settings, RetentionLimits retentionLimits,
                         std::size_t maxReceivedCount, std::optional<std::chrono::milliseconds> duration)
    : m_retentionLimits(retentionLimits),
      m_state{.capture = {.detectedFormat = getBrokerRecordFormat()}, .brokerStatus = BrokerStatus()},
      m_thread([this, settings = std::move(settings), maxReceivedCount,
                duration](const std::stop_token& stopToken) {
          readBroker(settings, {BlockOptions::makeForStore(), stopToken, maxReceivedCount, duration});
      }) {}

LiveCapture::Snapshot LiveCapture::getSnapshot() const {
    const std::lock_guard lock(m_mutex);
    return m_state;
}

void LiveCapture::readInput(const QString& path, const FormatOptions& format,
                            const std::stop_token& stopToken) {
    StreamOptions options{format, BlockOptions::makeForStore()};
    options.stopToken = stopToken;
    options.onFormatDetected = [this](const DetectedFormat& detectedFormat) {
        const std::lock_guard lock(m_mutex);
        m_state.capture.detectedFormat = detectedFormat;
    };
    const auto error =
        followBlocks(path, options, [this](const BlockPtr& block, std::size_t) -> OrderedCallback {
            return [this, block] { appendBlock(block); };
        });
    const std::lock_guard lock(m_mutex);
    m_state.capture.error = error;
    m_state.hasEnded = true;
}

void LiveCapture::readBroker(const BrokerSettings& settings, BrokerStreamOptions options) {
    options.onStatus = [this](const BrokerStatus& status) {
        const std::lock_guard lock(m_mutex);
        m_state.brokerStatus = status;
    };
    const BrokerStatus status =
        streamBroker(settings, options, [this](const BlockPtr& block) { appendBlock(block); });
    const std::lock_guard lock(m_mutex);
    if (status.state == ConnectionState::Failed) {
        m_state.capture.error = status.error->message;
    }
    m_state.brokerStatus = status;
    m_state.hasEnded = true;
}

void LiveCapture::appendBlock(const BlockPtr& block) {
    // Only this function changes the store, and its calls do not overlap. It works on a copy, so that
    // getSnapshot() never waits while blocks are merged or freed.
    Store store = m_state.capture.store;
    store.appendCoalescing(block);
    const std::size_t evictedCount =
        store.evictOldestBlocks(m_retentionLimits.maxMessageCount, m_retentionLimits.maxBytes);
    const std::lock_guard lock(m_mutex);
    std::swap(m_state.capture.store, store);
    m_state.droppedCount += evictedCount;
    for (const ReaderWarning& warning : block->getWarnings()) {
        mergeWarning(m_state.capture.detectedFormat.warnings, warning);
    }
}

} // namespace matchbench
