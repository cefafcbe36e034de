// Writes grants as the config of a broker. No writer has access to a password. Pure functions.
#pragma once

#include "core/access_analysis/conversion_grants.h"

namespace matchbench {

struct ClientGrants {
    // If absent, the anonymous client; in Zenoh, every client.
    std::optional<std::string> username;
    Grants publish;
    Grants receive;
};

struct PolicyWriter {
    std::string_view formatId;
    BrokerKind brokerKind;
    const Dialect& dialect;
    // Whether the format can express `text` as a username or as a segment that is valid in `dialect`.
    bool (*canWriteUsername)(std::string_view text);
    bool (*canWriteSegment)(std::string_view text);
    // The patterns must have no glob, and only literals that can be written. An anonymous client is first.
    std::string (*writeConfig)(std::span<const ClientGrants> clients);
    std::string_view credentialsNote;
};

// Returns null for an unknown `formatId`.
const PolicyWriter* findPolicyWriter(std::string_view formatId);
// The name of the NATS user that no_auth_user refers to. It is not the name of one of `clients`.
std::string selectAnonymousAlias(std::span<const ClientGrants> clients);

} // namespace matchbench
