// Searches for a subscription through which a client receives a key that it may not subscribe to directly.
// Safe on any thread.
#pragma once

#include "core/access/access_policy.h"

namespace matchbench {

// Returns `pattern` as a subscription.
std::string formatPatternText(const KeyPattern& pattern);

// Returns the subscriptions that result from replacing one segment, or the last segments, of `key` with a
// wildcard, followed by the patterns of `grants`.
std::vector<std::string> generateWiderSubscriptions(const std::string& key, const KeySyntax& keySyntax,
                                                    std::span<const DecisionPattern> grants);

// `request` must be a Receive. Tries the wider subscriptions of its key, alone and in each of the client's
// NATS queues. Returns one for which the decision is Allow, or else one for which it is Unknown.
std::optional<std::string> findReceivingSubscription(const AccessPolicy& policy, AccessRequest request);

} // namespace matchbench
