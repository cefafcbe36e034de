// Subscribes with a rule, publishes one test message, and compares what the broker does with the prediction.
// runProbe() blocks, so it belongs in a job. Thread-safe.
#pragma once

#include "core/access/access_policy.h"
#include "core/sources/broker_settings.h"

#include <stop_token>

namespace matchbench {

enum class ProbeOutcome : std::uint8_t {
    Delivered,
    SubscriptionRefused,
    PublishRefused,
    Withheld,   // The rule matches and the broker reported no refusal, but the message did not arrive.
    NotMatched, // The message did not arrive, and the rule does not match its key.
    Unknown,    // Only as a prediction: the config does not decide.
};

struct ProbeRequest {
    BrokerSettings settings; // Its `subscriptions` are ignored.
    std::string rule;        // A subscription in the protocol's own syntax.
    std::string key;
    std::string payload; // If empty, a JSON object with a random id, which no other message can equal.
    std::shared_ptr<const AccessPolicy> policy; // The broker's config. May be null.
    std::optional<BrokerVersion> brokerVersion;
    std::chrono::milliseconds deliveryTimeout{2000};
};

struct ProbeResult {
    ProbeOutcome predictedOutcome = ProbeOutcome::Unknown;
    std::string predictionReason;
    ProbeOutcome actualOutcome = ProbeOutcome::Unknown;
    std::string outcomeReason;
    // Says whether the rule or the broker is the cause, and whether the config explains the outcome.
    std::string conclusion;
    std::vector<ConfigLine> decidingLines; // The config's lines that explain `actualOutcome`.
};

// A refused subscription or publish is a result. An invalid rule or key and a failed connection are errors.
// Nothing is published after a refused subscription. The message is never retained. Returns Cancelled at
// once after a stop request. The note on client ids at publishMessage() applies.
BrokerResult<ProbeResult> runProbe(const ProbeRequest& request, const std::stop_token& stopToken = {});

// "delivered", "subscription refused", "publish refused", "accepted and withheld", "not matched", "unknown".
std::string_view getOutcomeName(ProbeOutcome outcome);

} // namespace matchbench
