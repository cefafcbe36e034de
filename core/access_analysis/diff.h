// Compares two policies of one broker over all clients, actions, keys and subscriptions. Thread-safe.
#pragma once

#include "core/access/access_policy.h"

#include <stop_token>

namespace matchbench {

enum class PolicyRelation : std::uint8_t { Equal, Different, Unknown };

struct PolicyDiffOptions {
    std::optional<BrokerVersion> version; // If absent, every modelled version is compared.
    std::size_t maxWorkUnits = 200'000'000;
    std::size_t maxDifferenceCount = 100'000;
};

// Represents the requests of one client class and action that the same lines decide.
struct AccessDifference {
    AccessRequest request; // The witness.
    std::string clientDescription;
    // The results of decideAccess(request).
    AccessDecision oldDecision;
    AccessDecision newDecision;
};

struct PolicyDiff {
    // Equal only if proved. Different if `differences` is not empty.
    PolicyRelation relation = PolicyRelation::Unknown;
    // In each, one decision is Allow and the other is Deny.
    std::vector<AccessDifference> differences;
    // In each, a decision is Unknown, for example because it depends on the broker version.
    std::vector<AccessDifference> possibleDifferences;
    // Why further differences may exist, as sentences. Empty if the comparison is complete.
    std::vector<std::string> unknownReasons;
};

// If a stop is requested or a limit is exceeded, returns the differences found so far and a reason.
PolicyDiff diffPolicies(const AccessPolicy& oldPolicy, const AccessPolicy& newPolicy,
                        const PolicyDiffOptions& options = {}, const std::stop_token& stopToken = {});

// "equal", "different" or "unknown".
std::string_view getPolicyRelationName(PolicyRelation relation);

} // namespace matchbench
