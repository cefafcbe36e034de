// Stores the keys copied from a server in a workspace. The keyspace commands hold their exact bytes, and a
// sample source shows one message for each key. Pure functions.
#pragma once

#include "core/redis/server/server.h"
#include "core/workspace/workspace.h"

namespace matchbench {

// Replaces the previously copied keys that match `pattern` with those of `copyResult`.
void storeCopiedKeys(std::string& keyspace, std::vector<SampleSource>& samples, std::string_view pattern,
                     const KeyCopyResult& copyResult);

} // namespace matchbench
