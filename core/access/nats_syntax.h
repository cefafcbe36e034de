// Parses the syntax of a nats-server config into a tree, resolving variables and includes. A variable shares
// its definition's node, so the tree is linear in the size of the text. Immutable after construction.
#pragma once

#include "core/access/config_file.h"

#include <deque>
#include <map>

namespace matchbench {

struct NatsNode;

struct NatsMember {
    const NatsNode* value = nullptr;
    ConfigLine line;
    bool isUsedAsVariable = false; // The server accepts an unknown name only if this is true.
};

struct NatsNode {
    enum class Type : std::uint8_t {
        String,
        Boolean,
        Numeric,     // Unquoted text that starts with a digit or a minus sign.
        Environment, // A variable that the config does not define.
        Array,
        Map,
    };

    Type type = Type::String;
    ConfigLine line;
    std::string text; // "true" or "false" for Boolean.
    std::vector<const NatsNode*> items;
    std::map<std::string, NatsMember> members;
};

// Returns the root map. The nodes are stored in `nodes`. Throws ConfigError.
const NatsNode& parseNatsSyntax(const ConfigFile& file, std::deque<NatsNode>& nodes);
const NatsNode& parseNatsSyntax(const ConfigFile& file, std::deque<NatsNode>& nodes,
                                ConfigFileReader& reader);

} // namespace matchbench
