// The checks that lintAccessConfig() combines. Safe on any thread.
#pragma once

#include "core/access_tools/access_lint.h"

namespace matchbench {

// Finds lines of a valid acl_file that mosquitto interprets differently than they read.
std::vector<AccessFinding> lintAclFileLines(const ConfigFile& file);
// Finds entries that other entries override, and deny entries that a client can bypass. `entries` must be
// policy.getPermissionEntries(), and `versions` must not be empty.
std::vector<AccessFinding> lintPermissionEntries(const AccessPolicy& policy,
                                                 std::span<const PermissionEntry> entries,
                                                 std::span<const BrokerVersion> versions,
                                                 const std::stop_token& stopToken);

} // namespace matchbench
