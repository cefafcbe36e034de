// Subscribes at a broker and delivers its messages as blocks, reconnecting with backoff. Used by both the GUI
// and the CLI.
#pragma once

#include "core/messages/block.h"
#include "core/sources/broker_status.h"
#include "core/text/limits.h"

#include <cstdint>
#include <functional>
#include <stop_token>

namespace matchbench {

struct BrokerStreamOptions {
    BlockOptions block;
    std::stop_token stopToken;
    std::size_t maxMessageCount = SIZE_MAX;
    std::optional<std::chrono::milliseconds> duration; // From the first confirmed subscriptions.
    // Messages that arrive while this many bytes await `processBlock` are dropped and counted.
    std::size_t maxQueuedBytes = 64 * limits::mebibyte;
    // Called about 50 times a second, whether or not the status has changed.
    std::function<void(const BrokerStatus&)> onStatus;
};

// Blocks until a limit is reached, a stop is requested or the connection fails, and returns the final status.
// It has an error if the state is Failed, or if the stream ended while reconnecting. The callbacks run on
// the calling thread. The line number of a message is its 1-based index in the stream.
BrokerStatus streamBroker(const BrokerSettings& settings, const BrokerStreamOptions& options,
                          const std::function<void(const BlockPtr&)>& processBlock);

} // namespace matchbench
