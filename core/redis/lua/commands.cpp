#include "core/redis/lua/commands.h"

#include "core/text/strings.h"

#include <algorithm>
#include <charconv>
#include <format>

namespace matchbench {
namespace {

// The remaining commands of Redis 7.0, from its COMMAND reply, grouped by their result in a read-only script.
constexpr std::string_view writeCommandNames =
    " append bitfield bitop blmpop bzmpop copy decr decrby del expire expireat flushall flushdb geoadd "
    "georadius georadiusbymember geosearchstore getdel getex getset hdel hincrby hincrbyfloat hmset hset "
    "hsetnx incr incrby incrbyfloat linsert lmove lmpop lpop lpush lpushx lrem lset ltrim migrate move mset "
    "msetnx persist pexpire pexpireat pfadd pfcount pfdebug pfmerge psetex publish rename renamenx restore "
    "restore-asking rpop rpoplpush rpush rpushx sadd sdiffstore set setbit setex setnx setrange sinterstore "
    "smove sort spop spublish srem sunionstore swapdb unlink xack xadd xautoclaim xclaim xdel xgroup "
    "xreadgroup xsetid xtrim zadd zdiffstore zincrby zinterstore zmpop zpopmax zpopmin zrangestore zrem "
    "zremrangebylex zremrangebyrank zremrangebyscore zunionstore ";
constexpr std::string_view noScriptCommandNames =
    " auth bgrewriteaof bgsave debug discard eval eval_ro "
    "evalsha evalsha_ro exec failover fcall fcall_ro hello monitor multi psubscribe psync punsubscribe quit "
    "replconf replicaof reset role save shutdown slaveof ssubscribe subscribe sunsubscribe sync unsubscribe "
    "unwatch watch ";
constexpr std::string_view unsupportedCommandNames =
    " acl asking bitcount bitfield_ro bitpos client cluster command config dump function geodist "
    "geohash geopos georadius_ro georadiusbymember_ro geosearch getbit hrandfield info lastsave latency lcs "
    "lolwut lpos memory module object pfselftest pubsub randomkey readonly readwrite script "
    "select sintercard slowlog sort_ro srandmember substr time touch xinfo xlen xpending xrange xread "
    "xrevrange zdiff zinter zintercard zrandmember zunion ";

constexpr std::string_view blockingCommandNames = " blmove blpop brpop brpoplpush bzpopmax bzpopmin ";
constexpr std::string_view hashFieldExpiryCommandNames = " hexpire hexpireat hpersist hpexpire hpexpireat ";
// The other commands that Redis 8.8 or Valkey 9.1 has. Which release introduced each is not modelled.
constexpr std::string_view newerCommandNames =
    " arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset "
    "arnext "
    "arop arring arscan arseek arset clusterscan commandlog delex delifeq digest hgetdel hgetex hotkeys "
    "hsetex "
    "increx msetex trimslots vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem "
    "vsetattr vsim wait waitaof xackdel xcfgset xdelex xidmprecord xnack ";

// Returns false if the command needs a server.
bool rejectUnimplementedCommand(const std::string& name, const ServerVersion& version, ReplyWriter& out) {
    const auto isListedIn = [&](std::string_view commandNames) {
        return !contains(name, ' ') && contains(commandNames, ' ' + name + ' ');
    };
    const bool isNewerThan70 = version.supports(server_features::blockingCommandsInScripts);
    if (isListedIn(writeCommandNames) || (isNewerThan70 && isListedIn(blockingCommandNames)) ||
        (version.supports(server_features::hashFieldExpiry) && isListedIn(hashFieldExpiryCommandNames))) {
        out.writeError("ERR Write commands are not allowed from read-only scripts.");
        return true;
    }
    if (isListedIn(noScriptCommandNames) || isListedIn(blockingCommandNames) ||
        (!isNewerThan70 && name == "wait")) {
        out.writeError(std::format("ERR This {} command is not allowed from script",
                                   version.isValkey ? "Valkey" : "Redis"));
        return true;
    }
    out.writeError(std::format("ERR Unknown {}command called from script", version.isValkey ? "" : "Redis "));
    const bool isModuleCommand = contains(name, '.'); // Such as JSON.GET.
    return !isListedIn(unsupportedCommandNames) && !isModuleCommand &&
           !(isNewerThan70 && isListedIn(newerCommandNames));
}

const Command* findCommand(std::string_view name) {
    static const auto commandsByName = [] {
        tsl::robin_map<std::string_view, const Command*> commands;
        for (const std::span<const Command> group :
             {getKeyCommands(), getContainerCommands(), getSortedSetCommands()}) {
            for (const Command& command : group) {
                commands.emplace(command.name, &command);
            }
        }
        return commands;
    }();
    const auto iterator = commandsByName.find(name);
    return iterator == commandsByName.end() ? nullptr : iterator->second;
}

} // namespace

std::optional<long long> CommandContext::parseIntegerArgument(std::size_t index) {
    const std::string_view text = arguments[index];
    long long number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    if (std::to_string(number) != text) {
        out.writeError("ERR value is not an integer or out of range");
        return std::nullopt;
    }
    return number;
}

std::optional<std::pair<std::size_t, std::size_t>> CommandContext::parseRangeArguments(std::size_t index,
                                                                                       std::size_t size) {
    const auto first = parseIntegerArgument(index);
    const auto last = first ? parseIntegerArgument(index + 1) : std::nullopt;
    if (!last) {
        return std::nullopt;
    }
    const auto itemCount = static_cast<long long>(size);
    const long long begin = std::clamp(*first < 0 ? *first + itemCount : *first, 0LL, itemCount);
    const long long end = std::max(std::min(*last < 0 ? *last + itemCount : *last, itemCount - 1) + 1, begin);
    return std::pair(static_cast<std::size_t>(begin), static_cast<std::size_t>(end));
}

void CommandContext::writeArityError(std::string_view commandName) {
    out.writeError(std::format("ERR wrong number of arguments for '{}' command", commandName));
}

bool runCommand(const Keyspace& keyspace, CommandArguments command, ReplyWriter& out) {
    std::string name(command[0]);
    std::ranges::transform(name, name.begin(),
                           [](char c) { return static_cast<char>(isLetter(c) ? c | 0x20 : c); });
    const Command* definition = findCommand(name);
    if (definition == nullptr || !keyspace.version.supports(definition->availability)) {
        return rejectUnimplementedCommand(name, keyspace.version, out);
    }
    const auto argumentCount = static_cast<int>(command.size());
    const int arity = name.ends_with("rank") && !keyspace.version.supports(server_features::rankWithScore)
                          ? 3
                          : definition->arity;
    if (arity < 0 ? argumentCount < -arity : argumentCount != arity) {
        out.writeError(std::format("ERR Wrong number of args calling {}command from script",
                                   keyspace.version.isValkey ? "" : "Redis "));
        return true;
    }
    CommandContext context{keyspace, keyspace[argumentCount > 1 ? command[1] : ""], command.subspan(1), out};
    if (definition->type != Keyspace::Type::None && context.entry.type != Keyspace::Type::None &&
        context.entry.type != definition->type) {
        // A server validates the arguments before the type, as it does for a missing key.
        const Keyspace::Entry missingEntry;
        ReplyWriter missingKeyReply;
        CommandContext missingKeyContext{keyspace, missingEntry, context.arguments, missingKeyReply};
        definition->execute(missingKeyContext);
        out.writeError(getReplyError(missingKeyReply.getView()).value_or(wrongTypeError));
    } else {
        definition->execute(context);
    }
    return true;
}

} // namespace matchbench
