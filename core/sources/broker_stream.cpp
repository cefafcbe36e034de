#include "core/sources/broker_stream.h"

#include "core/messages/block_builder.h"
#include "core/sources/broker_connection.h"
#include "core/sources/broker_url.h"
#include "core/sources/message_queue.h"
#include "core/sources/module_thread.h"
#include "core/text/strings.h"

#include <algorithm>
#include <atomic>
#include <deque>

namespace matchbench {
namespace {

using SteadyClock = std::chrono::steady_clock;

// The consumer polls, so that a producer makes no system call to wake it.
constexpr std::chrono::milliseconds pollInterval{20};
constexpr std::chrono::milliseconds minBackoff{100};
constexpr std::chrono::milliseconds maxBackoff{10'000};
constexpr std::size_t maxListedGapCount = 1000;

// One connection, from its start to its failure. Shared with its module thread.
struct ConnectionAttempt {
    BrokerSettings settings;
    std::shared_ptr<MessageQueue> queue;
    std::stop_source stopSource;
    SteadyClock::time_point startTime = SteadyClock::now();
    std::atomic<bool> isConnected = false;
    std::atomic<bool> isSubscribed = false;
    std::atomic<bool> hasEnded = false;
    BrokerError error; // Valid when `hasEnded` is set.

    BrokerError run() {
        const std::stop_token stopToken = stopSource.get_token();
        const auto connection = connectToBroker(settings, *queue, stopToken);
        if (!connection) {
            return describeBrokerError(connection.error(), settings);
        }
        isConnected = true;
        for (const std::string& filter : settings.subscriptions) {
            if (stopToken.stop_requested()) {
                return {BrokerErrorKind::Cancelled};
            }
            if (const auto result = (*connection)->subscribe(filter, stopToken); !result) {
                return describeBrokerError(result.error(), settings, filter);
            }
        }
        isSubscribed = true;
        while (!stopToken.stop_requested()) {
            if (const auto result = (*connection)->receiveMessages(std::chrono::milliseconds(50), stopToken);
                !result) {
                return describeBrokerError(result.error(), settings);
            }
        }
        return {BrokerErrorKind::Cancelled};
    }
};

// Repeating a refused request would not help, and repeated wrong passwords can lock an account.
bool isPermanentError(BrokerErrorKind kind) {
    return kind == BrokerErrorKind::WrongCredentials || kind == BrokerErrorKind::UntrustedCertificate ||
           kind == BrokerErrorKind::RefusedSubscription || kind == BrokerErrorKind::InvalidSettings ||
           kind == BrokerErrorKind::ModuleUnavailable;
}

class BrokerStream {
public:
    BrokerStream(const BrokerSettings& settings, const BrokerStreamOptions& options,
                 const std::function<void(const BlockPtr&)>& processBlock)
        : m_settings(settings), m_options(options), m_processBlock(processBlock),
          m_queue(std::make_shared<MessageQueue>(options.maxQueuedBytes, options.maxMessageCount)) {
        if (m_settings.subscriptions.empty()) {
            m_settings.subscriptions = getDefaultSubscriptions(settings);
        }
        removeDuplicates(m_settings.subscriptions);
    }
    BrokerStream(const BrokerStream&) = delete;
    BrokerStream& operator=(const BrokerStream&) = delete;
    ~BrokerStream() { abandonAttempt(); }

    BrokerStatus run() {
        if (m_settings.subscriptions.empty()) {
            handleError(describeBrokerError(
                {BrokerErrorKind::InvalidSettings, "The URL must end with /TOPIC"}, m_settings));
        }
        while (!isFinished()) {
            updateConnection();
            reportStatus();
            if (!processBatches(SteadyClock::now() + pollInterval) && !isFinished()) {
                std::unique_lock lock(m_sleepMutex);
                m_sleepCondition.wait_for(lock, m_options.stopToken, pollInterval, [] { return false; });
            }
        }
        m_queue->close();
        abandonAttempt();
        while (!m_options.stopToken.stop_requested() && processBatches(SteadyClock::now() + pollInterval)) {
            reportStatus();
        }
        // A stop must not wait for a long queue.
        processBatches(SteadyClock::now() + 2 * pollInterval);
        m_queue->discardBatches();
        m_status.droppedCount = m_queue->getCounts().droppedCount;
        m_status.messagesPerSecond = 0;
        if (m_status.state != ConnectionState::Failed) {
            m_status.state = ConnectionState::Stopped;
        }
        return m_status;
    }

private:
    struct RateSample {
        SteadyClock::time_point time;
        std::size_t messageCount;
    };

    bool isFinished() const {
        // The messages of one subscription may reach the limit before another subscription is refused.
        const bool isFull = m_queue->isClosed() && m_status.state == ConnectionState::Connected;
        return m_options.stopToken.stop_requested() || m_status.state == ConnectionState::Failed || isFull ||
               SteadyClock::now() >= m_endTime;
    }

    void startAttempt() {
        m_attempt = std::make_shared<ConnectionAttempt>();
        m_attempt->settings = completeSettings(m_settings);
        m_attempt->queue = m_queue;
        startModuleThread([attempt = m_attempt] {
            attempt->error = attempt->run();
            attempt->hasEnded = true;
        });
    }

    void abandonAttempt() {
        if (m_attempt) {
            m_attempt->stopSource.request_stop();
            m_attempt.reset();
        }
    }

    void updateConnection() {
        const SteadyClock::time_point now = SteadyClock::now();
        if (!m_attempt) {
            if (now >= m_retryTime) {
                startAttempt();
            }
            return;
        }
        // Read first, so that a connection that both succeeded and ended since the last poll is seen whole.
        const bool hasEnded = m_attempt->hasEnded;
        if (m_attempt->isSubscribed && m_status.state != ConnectionState::Connected) {
            handleSubscribed();
        }
        if (hasEnded) {
            if (!(m_queue->isClosed() && m_attempt->isSubscribed)) {
                handleError(m_attempt->error);
            }
        } else if (!m_attempt->isConnected && now - m_attempt->startTime > getConnectDeadline(m_settings)) {
            handleError(describeBrokerError({BrokerErrorKind::Timeout}, m_settings));
        }
    }

    void handleSubscribed() {
        if (m_status.state == ConnectionState::Reconnecting) {
            m_status.gaps.back().endTime = std::chrono::system_clock::now();
        } else if (m_options.duration) {
            m_endTime = SteadyClock::now() + *m_options.duration;
        }
        m_status.state = ConnectionState::Connected;
        m_status.error.reset();
        m_status.failedAttemptCount = 0;
    }

    void handleError(const BrokerError& error) {
        m_status.error = error;
        if (m_status.state == ConnectionState::Connecting || isPermanentError(error.kind)) {
            m_status.state = ConnectionState::Failed;
            return;
        }
        if (m_status.state == ConnectionState::Connected) {
            beginGap();
        } else {
            ++m_status.failedAttemptCount;
        }
        abandonAttempt();
        m_retryTime = SteadyClock::now() + m_backoff;
        m_backoff = std::min(2 * m_backoff, maxBackoff);
    }

    void beginGap() {
        // A broker that accepts each connection and then closes it must not reset the backoff.
        if (SteadyClock::now() - m_attempt->startTime > maxBackoff) {
            m_backoff = minBackoff;
        }
        const auto startTime = std::chrono::system_clock::now();
        m_queue->markGap(startTime);
        if (m_status.gaps.size() == maxListedGapCount) {
            m_status.gaps.erase(m_status.gaps.begin());
        }
        m_status.gaps.push_back({m_queue->getCounts().acceptedCount, startTime});
        ++m_status.gapCount;
        m_status.state = ConnectionState::Reconnecting;
    }

    void reportStatus() {
        const MessageQueue::Counts counts = m_queue->getCounts();
        const RateSample latest{SteadyClock::now(), counts.acceptedCount + counts.droppedCount};
        m_rateSamples.push_back(latest);
        while (m_rateSamples.size() > 1 && latest.time - m_rateSamples[1].time >= std::chrono::seconds(1)) {
            m_rateSamples.pop_front();
        }
        const std::chrono::duration<double> elapsed = latest.time - m_rateSamples.front().time;
        m_status.messagesPerSecond =
            static_cast<double>(latest.messageCount - m_rateSamples.front().messageCount) /
            std::max(elapsed.count(), 1.0);
        m_status.droppedCount = counts.droppedCount;
        if (m_options.onStatus) {
            m_options.onStatus(m_status);
        }
    }

    // Processes the batches that are queued on entry, and returns whether `deadline` left some of them.
    bool processBatches(SteadyClock::time_point deadline) {
        const std::size_t endOffset = m_offset + m_queue->getCounts().queuedBytes;
        while (m_offset < endOffset && SteadyClock::now() < deadline && m_queue->takeBatch(m_records)) {
            BlockBuilder builder(QByteArray::fromStdString(m_records), getBrokerRecordFormat().reader,
                                 m_options.block);
            const std::shared_ptr<Block> block = builder.build(builder.readMessages(0, true));
            block->setPosition(m_lineNumber, m_offset);
            m_lineNumber += block->size();
            m_offset += m_records.size();
            m_processBlock(block);
        }
        return m_offset < endOffset;
    }

    BrokerSettings m_settings;
    const BrokerStreamOptions& m_options;
    const std::function<void(const BlockPtr&)>& m_processBlock;
    std::shared_ptr<MessageQueue> m_queue;
    std::shared_ptr<ConnectionAttempt> m_attempt;
    BrokerStatus m_status;
    std::chrono::milliseconds m_backoff = minBackoff;
    SteadyClock::time_point m_retryTime = SteadyClock::time_point::min();
    SteadyClock::time_point m_endTime = SteadyClock::time_point::max();
    std::deque<RateSample> m_rateSamples;
    std::string m_records;
    std::size_t m_lineNumber = 1;
    std::size_t m_offset = 0;
    std::mutex m_sleepMutex;
    std::condition_variable_any m_sleepCondition;
};

} // namespace

BrokerStatus streamBroker(const BrokerSettings& settings, const BrokerStreamOptions& options,
                          const std::function<void(const BlockPtr&)>& processBlock) {
    return BrokerStream(settings, options, processBlock).run();
}

} // namespace matchbench
