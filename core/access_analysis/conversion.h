// Converts an access policy to the config of another broker, and proves that the result grants no more.
// Keys correspond segment by segment. Thread-safe.
#pragma once

#include "core/access_analysis/diff.h"

namespace matchbench {

inline constexpr auto policyConversionFormatIds =
    std::to_array<std::string_view>({"mosquitto-acl", "mosquitto-dynsec", "nats-config", "zenoh-config"});

struct PolicyConversionOptions {
    std::string formatId; // One of policyConversionFormatIds.
    // If a version is absent, the proof covers every modelled version of that broker.
    std::optional<BrokerVersion> sourceVersion;
    std::optional<BrokerVersion> targetVersion;
    std::size_t maxWorkUnits = 200'000'000;
};

// A request that the source allows and the converted policy denies.
struct LostAccess {
    std::string clientDescription;
    AccessRequest sourceRequest;
    AccessDecision sourceDecision;
    std::optional<std::string> targetKey; // Absent if the target broker cannot carry the key.
};

struct PolicyConversion {
    std::string text; // Never contains a password of the source.
    std::vector<LostAccess> losses;
    // Sentences for the user: the credentials to add, omitted rules, and the limits of the proof.
    std::vector<std::string> notes;
};

// Returns the reason instead if the result would grant more, or if that cannot be ruled out.
std::expected<PolicyConversion, std::string> convertPolicy(const AccessPolicy& source,
                                                           const PolicyConversionOptions& options,
                                                           const std::stop_token& stopToken = {});

} // namespace matchbench
