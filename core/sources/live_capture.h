// Reads a pipe, a growing file or a broker on background threads. The oldest messages are evicted and counted
// when a retention limit is exceeded. Thread-safe. The destructor does not wait for a broker.
#pragma once

#include "core/messages/stream.h"
#include "core/sources/broker_status.h"

#include <mutex>
#include <thread>

namespace matchbench {

struct BrokerStreamOptions;

class LiveCapture {
public:
    struct RetentionLimits {
        std::size_t maxMessageCount = 1'000'000;
        std::size_t maxBytes = std::size_t{512} << 20U;
    };
    struct Snapshot {
        Capture capture;
        std::size_t droppedCount = 0; // Evicted messages. BrokerStatus counts those that were never stored.
        bool hasEnded = false;
        std::optional<BrokerStatus>
            brokerStatus; // For a broker. After a failure, `capture.error` is set too.

        std::size_t getReceivedCount() const { return droppedCount + capture.store.size(); }
    };

    // A `path` of "-" is standard input. A file is followed across truncation and rotation, and a FIFO across
    // writers.
    LiveCapture(QString path, FormatOptions format, RetentionLimits retentionLimits);
    // Connects, subscribes, and reconnects after a lost connection. Does not block. Ends after
    // `maxReceivedCount` messages or after `duration`.
    LiveCapture(BrokerSettings settings, RetentionLimits retentionLimits,
                std::size_t maxReceivedCount = SIZE_MAX,
                std::optional<std::chrono::milliseconds> duration = {});

    Snapshot getSnapshot() const;
    // Disconnects without blocking. The messages stay, and `hasEnded` follows.
    void requestStop() { m_thread.request_stop(); }

private:
    void readInput(const QString& path, const FormatOptions& format, const std::stop_token& stopToken);
    void readBroker(const BrokerSettings& settings, BrokerStreamOptions options);
    void appendBlock(const BlockPtr& block);

    RetentionLimits m_retentionLimits;
    mutable std::mutex m_mutex;
    Snapshot m_state;
    std::jthread m_thread;
};

} // namespace matchbench
