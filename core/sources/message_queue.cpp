#include "core/sources/message_queue.h"

#include <algorithm>
#include <utility>

namespace matchbench {

void MessageQueue::addMessage(const MessageView& message) {
    // The unit of eviction, and of the work between two checks for a stop request.
    constexpr std::size_t batchBytes = std::size_t{256} << 10U;
    const std::lock_guard lock(m_mutex);
    if (m_counts.acceptedCount >= m_maxMessageCount) {
        return;
    }
    if (m_counts.queuedBytes >= m_maxQueuedBytes) {
        ++m_counts.droppedCount;
        ++m_unmarkedDropCount;
        return;
    }
    std::vector<MetadataView> markers;
    std::string dropCountText;
    if (!m_unmarkedGapTime.empty()) {
        markers.push_back({"gap", m_unmarkedGapTime});
    }
    if (m_unmarkedDropCount > 0) {
        dropCountText = std::to_string(std::exchange(m_unmarkedDropCount, 0));
        markers.push_back({"dropped", dropCountText});
    }
    const std::size_t previousSize = m_openBatch.size();
    m_writer.appendRecord(m_openBatch, message, markers);
    m_unmarkedGapTime.clear();
    m_counts.queuedBytes += m_openBatch.size() - previousSize;
    ++m_counts.acceptedCount;
    if (m_openBatch.size() >= batchBytes) {
        m_fullBatches.push_back(std::exchange(m_openBatch, {}));
        m_openBatch.reserve(batchBytes + batchBytes / 16);
    }
}

void MessageQueue::addDroppedMessages(std::size_t messageCount) {
    const std::lock_guard lock(m_mutex);
    if (m_counts.acceptedCount < m_maxMessageCount) {
        m_counts.droppedCount += messageCount;
        m_unmarkedDropCount += messageCount;
    }
}

void MessageQueue::markGap(std::chrono::system_clock::time_point startTime) {
    const std::lock_guard lock(m_mutex);
    if (m_unmarkedGapTime.empty()) {
        m_unmarkedGapTime = formatBrokerTime(startTime);
    }
}

void MessageQueue::close() {
    const std::lock_guard lock(m_mutex);
    m_maxMessageCount = 0;
}

bool MessageQueue::isClosed() const {
    const std::lock_guard lock(m_mutex);
    return m_counts.acceptedCount >= m_maxMessageCount;
}

bool MessageQueue::takeBatch(std::string& records) {
    records.clear();
    const std::lock_guard lock(m_mutex);
    if (m_fullBatches.empty()) {
        records.swap(m_openBatch); // The producer reuses the consumer's buffer.
    } else {
        records.swap(m_fullBatches.front());
        m_fullBatches.pop_front();
    }
    m_counts.queuedBytes -= records.size();
    return !records.empty();
}

void MessageQueue::discardBatches() {
    for (std::string records; takeBatch(records);) {
        const auto messageCount = static_cast<std::size_t>(std::ranges::count(records, '\n'));
        const std::lock_guard lock(m_mutex);
        m_counts.acceptedCount -= messageCount;
        m_counts.droppedCount += messageCount;
    }
}

MessageQueue::Counts MessageQueue::getCounts() const {
    const std::lock_guard lock(m_mutex);
    return m_counts;
}

} // namespace matchbench
