// Parses and formats Redis queries: "LUA"||"KEY::TYPE"||... A plain Lua script is a query without
// placeholders. Pure functions.
#pragma once

#include "core/messages/message.h"
#include "core/redis/field_type.h"
#include "core/text/diagnostic.h"

namespace matchbench {

struct Placeholder {
    std::string key;
    FieldType type = FieldType::String;
    Span keySpan;
    Span typeSpan;
};

struct Query {
    std::string script;
    Span scriptSpan;
    std::vector<Placeholder> placeholders;
};

// Whether `text` is Lua source instead of a query, even a malformed one.
bool isPlainScript(std::string_view text);
bool isValidPlaceholderKey(std::string_view key);

// Returns a best-effort result even if `text` has errors. Does not check the Lua syntax.
Query parseQueryLeniently(std::string_view text, Diagnostics& diagnostics);
// Returns nullopt if `diagnostics` contains an error afterwards. Compiles the script without running it.
std::optional<Query> parseQuery(std::string_view text, Diagnostics& diagnostics);
std::string formatQuery(const Query& query);

// Returns an HGETALL query for the hash of `message`, with field types inferred from its values, or nullopt
// if it has no hash fields.
std::optional<std::string> generateHashQuery(const Message& message);

} // namespace matchbench
