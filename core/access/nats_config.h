// The users and permissions of a nats-server config, for clients of the NATS protocol. Immutable and
// thread-safe.
#pragma once

#include "core/access/config_file.h"
#include "core/access/nats_subjects.h"

#include <map>
#include <memory>

namespace matchbench {

struct NatsEntry {
    std::string subject;
    std::string queue; // Empty for a plain entry.
    KeyPattern pattern;
    ConfigLine line;
};

// Never null. Shared, because one variable may supply a list to many users.
using NatsEntryList = std::shared_ptr<const std::vector<NatsEntry>>;

struct NatsPermission {
    NatsEntryList allow = std::make_shared<const std::vector<NatsEntry>>();
    NatsEntryList deny = allow;
    ConfigLine allowLine;
};

struct NatsPermissions {
    NatsPermission publish;
    NatsPermission subscribe;
    std::optional<ConfigLine> responsesLine; // Present if allow_responses is enabled.
};

struct NatsMapping {
    KeyPattern source;
    // Subjects with wildcards that together match every subject that the mapping can produce.
    std::vector<std::string> destinations;
    ConfigLine line;
};

// Never null. Shared by the users of an account.
using NatsMappingList = std::shared_ptr<const std::vector<NatsMapping>>;

struct NatsUser {
    ConfigLine line;
    std::string account; // Empty for the global account.
    NatsPermissions permissions;
    std::optional<ConfigLine> defaultsLine; // Present if `permissions` are the block's defaults.
    NatsMappingList mappings = std::make_shared<const std::vector<NatsMapping>>();
    std::vector<std::string> connectionTypes; // Uppercase and ascending. Empty if every type is allowed.
    // If present, the decision for every request.
    std::optional<AccessDecision> fixedDecision;
};

struct NatsConfig {
    std::map<std::string, NatsUser> users;
    NatsUser anonymousUser;
    // If true, servers before 2.9.23, 2.10.0 and 2.10.1 ignore the fixedDecision of `anonymousUser`.
    bool hasSystemAccountBypass = false;
    bool hasSingleUser = false; // Those servers then refuse that user.
    NatsUser unlistedUser;
    std::string routingDigest; // Of all imports, exports and mappings.
    std::vector<ConfigWarning> warnings;
    std::vector<std::string> includedPaths;
    std::vector<NatsPermissions> permissionBlocks; // Including defaults that no user has.
};

// Whether `lowercaseName` is a top-level option of nats-server.
bool isNatsOption(std::string_view lowercaseName);

// Both throw ConfigError.
NatsConfig parseNatsConfig(const ConfigFile& file);
std::unique_ptr<AccessPolicy> parseNatsPolicy(const ConfigFile& file);

} // namespace matchbench
