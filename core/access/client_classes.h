// Partitions all clients by the attribute values that policies list. Pure functions.
#pragma once

#include "core/access/access_policy.h"

namespace matchbench {

struct ClientClass {
    enum class Kind : std::uint8_t { Named, Anonymous, Unlisted };

    Kind kind = Kind::Named;
    // A representative. Every attribute on which a decision can depend is specified, if necessary with a
    // value that no policy lists. mosquitto's %u and %c still substitute the representative's identifiers.
    AccessClient client;
    bool hasUnlistedClientId = false;
    // For example: user "alice", interface "lo". Omits the unlisted values of other attributes than the user.
    std::string description;
};

// Returns the classes that any of `policies` can distinguish: each named user in ascending order, the
// anonymous client and an unlisted user, each combined with the values of the other attributes. A class with
// unlisted values precedes those with listed values. Returns nullopt if there are more than `maxClassCount`.
std::optional<std::vector<ClientClass>> enumerateClientClasses(std::span<const AccessPolicy* const> policies,
                                                               std::size_t maxClassCount = 200'000);
std::optional<std::vector<ClientClass>> enumerateClientClasses(const AccessPolicy& policy);

} // namespace matchbench
