// Asks a server for its version and for the masters of its cluster. Each call blocks.
#pragma once

#include "core/redis/server/connection.h"
#include "core/redis/server_version.h"

#include <optional>

namespace matchbench {

struct ServerIdentity {
    std::optional<ServerVersion> version; // Nullopt if the server does not report it.
    bool isCluster = false;
};

// Uses HELLO, which no ACL can deny, or INFO on a server older than Redis 6.2.
ServerIdentity fetchServerIdentity(Connection& connection);

struct ClusterMasters {
    std::vector<ServerAddress> addresses; // With the credentials and TLS settings of the first address.
    std::size_t unassignedSlotCount = 0;
};

// `connection` is open to `address`, which is a node of a cluster.
ServerResult<ClusterMasters> fetchClusterMasters(Connection& connection, const ServerAddress& address);
// Returns the target of a MOVED error that the node at `address` sent, or nullopt for any other `reply`.
std::optional<ServerAddress> parseRedirection(ValueView reply, const ServerAddress& address);

} // namespace matchbench
