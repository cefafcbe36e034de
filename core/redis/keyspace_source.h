// The input for the keyspace of a script that runs on samples: one HSET per message, then the user's
// commands. Plain values and pure functions.
#pragma once

#include "core/messages/store.h"
#include "core/redis/server_version.h"

#include <map>
#include <optional>

namespace matchbench {

struct KeyspaceCommand {
    std::vector<std::string> arguments;
    std::size_t lineNumber = 0;
};

struct KeyspaceSource {
    Store samples;
    std::vector<KeyspaceCommand> commands;
    std::vector<std::string> parseErrors; // One for each line with a syntax error.
    ServerVersion version;
    std::map<std::string, std::size_t> lineNumbersByOmittedKey; // See formatOmittedKeyLine().

    // `commands` has one command per line, in redis-cli syntax. Blank lines and lines that start with # are
    // skipped, except that a line such as "# server-version: Redis 7.0.15" sets `version`.
    static std::shared_ptr<const KeyspaceSource> fromSamples(Store samples, std::string_view commands);
};

// Returns `commands` with one server-version line, which names `version`.
std::string replaceServerVersion(std::string_view commands, const ServerVersion& version);

// Returns a comment line, without a line break, that records that the server has `key` but the copy does not.
std::string formatOmittedKeyLine(std::string_view key);
// Returns the key if `line` is such a comment.
std::optional<std::string> parseOmittedKeyLine(std::string_view line);

// Returns alternating field names and values; empty unless `message` has a key and an object payload. A
// string member is stored as its content, and any other member as its JSON source text.
std::vector<std::string> extractHashFields(const Message& message);

} // namespace matchbench
