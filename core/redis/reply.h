// A Redis reply, stored as a packed Value: a string, an integer, null, an array, or an object whose only
// member is "status" or "error". Pure functions.
#pragma once

#include "core/redis/server_version.h"
#include "core/text/value.h"

#include <optional>

namespace matchbench {

// Serializes one reply as packed bytes. beginArray() and endArray() may be nested.
class ReplyWriter {
public:
    void writeNil() { writeScalar(Kind::Null, {}); }
    void writeString(std::string_view bytes) { writeScalar(Kind::String, bytes); }
    void writeInteger(long long number) { writeScalar(Kind::Integer, std::to_string(number)); }
    void writeStatus(std::string_view text) { writeTagged("status", text); }
    void writeError(std::string_view text) { writeTagged("error", text); }
    void beginArray();
    void endArray();

    void clear();
    std::size_t size() const { return m_packed.size(); }
    ValueView getView() const { return ValueView::ItemCursor(m_packed).readNext(); }

private:
    void writeScalar(Kind kind, std::string_view content);
    void writeTagged(std::string_view tag, std::string_view text);

    std::string m_packed;
    std::vector<std::size_t> m_openArrayOffsets;
};

std::optional<std::string_view> getReplyError(ValueView reply);
// A string that is not valid UTF-8 is written as {"hex": ...}.
std::string formatReplyJson(ValueView reply);
// Uses the format of redis-cli, truncated after about `maxBytes`.
std::string formatReplyText(ValueView reply, std::size_t maxBytes);

// One redis.call or redis.pcall.
struct ScriptCall {
    std::size_t line = 0; // Of the script; 0 if the caller is not known.
    std::vector<std::string> arguments;
    Value reply; // Of kind Missing if the sandbox does not implement the command.

    // In redis-cli syntax.
    std::string formatCommand() const;
    std::string formatReply(std::size_t maxBytes) const;
};

// The result of a script, from the sandbox or a server.
struct ScriptResult {
    Value reply;
    // Set if there is no reply, for example because the script was stopped or uses an unsupported feature.
    std::string errorMessage;
    std::vector<ScriptCall> calls; // The first calls; empty for a run on a server.
    std::size_t callCount = 0;
    std::vector<std::string> warnings;    // For example, data lost in converting the Lua value to `reply`.
    std::optional<ServerVersion> version; // Nullopt if the server did not report it.
};

} // namespace matchbench
