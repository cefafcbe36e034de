// Operations on a Redis server; none writes data. Each call opens its own connection and blocks.
// `address.timeout` applies to connecting and to each reply.
#pragma once

#include "core/redis/script_request.h"
#include "core/redis/server/connection.h"

namespace matchbench {

// Uses EVAL_RO, never EVAL. In a cluster, the script runs on the master that holds its KEYS.
ServerResult<ScriptResult> runScriptOnServer(const ServerAddress& address, const ScriptRequest& request,
                                             const std::stop_token& stopToken = {});
// Sends SCRIPT KILL and returns a description of the reply.
ServerResult<std::string> killScript(const ServerAddress& address);

struct KeyCopyResult {
    // Lines for KeyspaceSource::fromSamples(): a DEL and a write command for each copied key, and a comment
    // for each key that was omitted because of its size or type.
    std::string commands;
    std::size_t copiedKeyCount = 0;
    std::vector<std::string> warnings; // Omitted keys and reached limits.
    std::optional<ServerVersion> version;
};

struct CopyLimits {
    std::size_t maxKeyCount = 10'000;
    std::size_t maxItemsPerKey = 10'000;
    std::size_t maxBytes = std::size_t{32} << 20U;
    std::size_t maxScanIterations = 10'000;
};

// Uses SCAN and basic read commands, which do not require EVAL_RO and block the server only briefly.
// Reads every master of a cluster, and fails if one of them cannot be read.
ServerResult<KeyCopyResult> copyKeys(const ServerAddress& address, std::string_view pattern,
                                     const std::stop_token& stopToken = {}, const CopyLimits& limits = {});

} // namespace matchbench
