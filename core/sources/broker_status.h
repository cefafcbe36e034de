// The state of a watched broker connection. A value type.
#pragma once

#include "core/sources/broker_settings.h"

#include <cstddef>
#include <optional>

namespace matchbench {

enum class ConnectionState : std::uint8_t {
    Connecting,   // The first attempt. If it fails, the state becomes Failed.
    Connected,    // Every subscription is confirmed.
    Reconnecting, // The connection was lost. Attempts repeat with backoff.
    Stopped,      // By request.
    Failed,
};

// An interval without a connection. The first message after it has the metadata field "gap".
struct ConnectionGap {
    std::size_t nextMessageIndex = 0; // The number of messages received before it, including evicted ones.
    std::chrono::system_clock::time_point startTime;
    std::optional<std::chrono::system_clock::time_point> endTime; // Absent while reconnecting.

    bool operator==(const ConnectionGap&) const = default;
};

struct BrokerStatus {
    ConnectionState state = ConnectionState::Connecting;
    std::optional<BrokerError> error;   // The latest one, while Reconnecting or Failed.
    std::size_t failedAttemptCount = 0; // Since the connection was lost.
    double messagesPerSecond = 0;       // Over about the last second.
    // Discarded on arrival because the queue was full, or by the client library. The first message after a
    // drop has the metadata field "dropped".
    std::size_t droppedCount = 0;
    std::size_t gapCount = 0;
    std::vector<ConnectionGap> gaps; // The latest 1,000, oldest first.

    bool operator==(const BrokerStatus&) const = default;
};

} // namespace matchbench
