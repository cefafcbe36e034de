// Redis's read commands over a Keyspace, with the replies of its server version under EVAL_RO.
#pragma once

#include "core/redis/lua/keyspace.h"
#include "core/redis/lua/number_format.h"
#include "core/redis/reply.h"

namespace matchbench {

// Writes the reply to `out`; it may be an error reply. Returns false for a Redis command that the sandbox
// does not implement.
bool runCommand(const Keyspace& keyspace, CommandArguments command, ReplyWriter& out);

// Uses the pattern syntax of KEYS and SCAN.
bool matchesGlob(std::string_view pattern, std::string_view text);

// The remaining declarations are shared by the files that implement the commands.

struct CommandContext {
    const Keyspace& keyspace;
    // The entry of the first argument. If Command::type is not None, it has that type or None.
    const Keyspace::Entry& entry;
    CommandArguments arguments;
    ReplyWriter& out;

    // Both functions write an error reply to `out` if they return nullopt.
    std::optional<long long> parseIntegerArgument(std::size_t index);
    // Converts the inclusive range in arguments `index` and `index + 1` to a half-open range within `size`
    // items. Negative values count from the end.
    std::optional<std::pair<std::size_t, std::size_t>> parseRangeArguments(std::size_t index,
                                                                           std::size_t size);
    void writeSyntaxError() { out.writeError("ERR syntax error"); }
    void writeArityError(std::string_view commandName);
    void writeScore(double score) { out.writeString(formatScore(score, keyspace.version)); }
};

struct Command {
    std::string_view name;
    int arity; // Includes the command name. A negative value -n means at least n.
    Keyspace::Type type;
    void (*execute)(CommandContext&);
    ServerFeature availability{};
};

std::span<const Command> getKeyCommands();
std::span<const Command> getContainerCommands();
std::span<const Command> getSortedSetCommands();

// Implements HSCAN, SSCAN and ZSCAN.
void scanItems(CommandContext& context);

} // namespace matchbench
