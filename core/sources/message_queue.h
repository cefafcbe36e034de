// The bounded queue between a broker module and the thread that builds blocks. A producer never waits for
// the consumer: a message that does not fit is dropped and counted. Thread-safe.
#pragma once

#include "core/sources/broker_record.h"

#include <deque>
#include <mutex>

namespace matchbench {

class MessageQueue final : public MessageSink {
public:
    struct Counts {
        std::size_t acceptedCount = 0;
        std::size_t droppedCount = 0;
        std::size_t queuedBytes = 0;
    };

    // The queue closes after it has accepted `maxMessageCount` messages.
    MessageQueue(std::size_t maxQueuedBytes, std::size_t maxMessageCount)
        : m_maxQueuedBytes(maxQueuedBytes), m_maxMessageCount(maxMessageCount) {}

    void addMessage(const MessageView& message) override;
    void addDroppedMessages(std::size_t messageCount) override;
    // The next message gets the metadata field "gap", with `startTime`.
    void markGap(std::chrono::system_clock::time_point startTime);
    // Later messages are outside the capture, so they are neither stored nor counted.
    void close();
    bool isClosed() const;
    // Replaces `records` with the oldest batch, and returns whether there was one.
    bool takeBatch(std::string& records);
    // Counts the queued messages as dropped.
    void discardBatches();
    Counts getCounts() const;

private:
    const std::size_t m_maxQueuedBytes;
    mutable std::mutex m_mutex;
    std::size_t m_maxMessageCount;
    BrokerRecordWriter m_writer;
    std::deque<std::string> m_fullBatches;
    std::string m_openBatch;
    Counts m_counts;
    std::size_t m_unmarkedDropCount = 0;
    std::string m_unmarkedGapTime;
};

} // namespace matchbench
