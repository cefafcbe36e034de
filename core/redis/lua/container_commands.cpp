// Commands on hashes, lists and sets.
#include "core/redis/lua/commands.h"

#include "core/text/strings.h"

#include <algorithm>
#include <set>

namespace matchbench {
namespace {

using Type = Keyspace::Type;
using Item = Keyspace::Item;

template <bool WithNames, bool WithValues>
void writeItems(CommandContext& context, std::span<const Item> items) {
    context.out.beginArray();
    for (const Item& item : items) {
        if constexpr (WithNames) {
            context.out.writeString(item.name);
        }
        if constexpr (WithValues) {
            context.out.writeString(item.value);
        }
    }
    context.out.endArray();
}

template <bool WithNames, bool WithValues>
void writeAllItems(CommandContext& context) {
    writeItems<WithNames, WithValues>(context, context.entry.getItems());
}

void writeItemCount(CommandContext& context) {
    context.out.writeInteger(std::ssize(context.entry.getItems()));
}

void writeValue(const Item* item, CommandContext& context) {
    item != nullptr ? context.out.writeString(item->value) : context.out.writeNil();
}

void writeExistsFlag(const Item* item, CommandContext& context) {
    context.out.writeInteger(item != nullptr ? 1 : 0);
}

void writeValueSize(const Item* item, CommandContext& context) {
    context.out.writeInteger(item != nullptr ? std::ssize(item->value) : 0);
}

void writeScore(const Item* item, CommandContext& context) {
    item != nullptr ? context.writeScore(item->score) : context.out.writeNil();
}

template <auto Write>
void lookUpItem(CommandContext& context) {
    Write(context.entry.findItem(context.arguments[1]), context);
}

template <auto Write>
void lookUpItems(CommandContext& context) {
    context.out.beginArray();
    for (const std::string_view name : context.arguments.subspan(1)) {
        Write(context.entry.findItem(name), context);
    }
    context.out.endArray();
}

// Fields in the sandbox never expire.
void writeFieldExpiries(CommandContext& context) {
    const bool isValkey = context.keyspace.version.isValkey;
    // Valkey 9.1 ignores the keyword.
    if (!isValkey && toLowerCase(context.arguments[1]) != "fields") {
        context.out.writeError("ERR Mandatory argument FIELDS is missing or not at the right position");
        return;
    }
    const CommandArguments fields = context.arguments.subspan(3);
    const auto fieldCount = context.parseIntegerArgument(2);
    if (!isValkey && fieldCount.value_or(0) < 1) {
        context.out.clear();
        context.out.writeError("ERR Number of fields must be a positive integer");
    } else if (fieldCount == std::ssize(fields)) {
        context.out.beginArray();
        for (const std::string_view field : fields) {
            context.out.writeInteger(context.entry.findItem(field) != nullptr ? -1 : -2);
        }
        context.out.endArray();
    } else if (fieldCount) {
        context.out.writeError(isValkey ? "ERR syntax error"
                                        : "ERR The `numfields` parameter must match the number of arguments");
    }
}

void writeListRange(CommandContext& context) {
    if (const auto range = context.parseRangeArguments(1, context.entry.getItems().size())) {
        writeItems<true, false>(context,
                                context.entry.getItems().subspan(range->first, range->second - range->first));
    }
}

void writeListElement(CommandContext& context) {
    const std::span<const Item> items = context.entry.getItems();
    if (const auto index = items.empty() ? 0 : context.parseIntegerArgument(1)) {
        const long long normalizedIndex = *index < 0 ? *index + std::ssize(items) : *index;
        normalizedIndex >= 0 && normalizedIndex < std::ssize(items)
            ? context.out.writeString(items[static_cast<std::size_t>(normalizedIndex)].name)
            : context.out.writeNil();
    }
}

enum class SetOperation { Union, Intersection, Difference };

template <SetOperation Operation>
void combineSets(CommandContext& context) {
    const auto isSet = [&](std::string_view key) {
        return context.keyspace[key].type == Type::Set || context.keyspace[key].type == Type::None;
    };
    if (!std::ranges::all_of(context.arguments, isSet)) {
        context.out.writeError(wrongTypeError);
        return;
    }
    std::set<std::string_view> seenMembers;
    context.out.beginArray();
    for (const std::string_view key :
         context.arguments.first(Operation == SetOperation::Union ? context.arguments.size() : 1)) {
        for (const Item& item : context.keyspace[key].getItems()) {
            const auto satisfiesOperation = [&](std::string_view otherKey) {
                return (context.keyspace[otherKey].findItem(item.name) != nullptr) ==
                       (Operation == SetOperation::Intersection);
            };
            if (Operation == SetOperation::Union
                    ? seenMembers.insert(item.name).second
                    : std::ranges::all_of(context.arguments.subspan(1), satisfiesOperation)) {
                context.out.writeString(item.name);
            }
        }
    }
    context.out.endArray();
}

} // namespace

std::span<const Command> getContainerCommands() {
    static const std::vector<Command> commands{
        {"hgetall", 2, Type::Hash, writeAllItems<true, true>},
        {"hkeys", 2, Type::Hash, writeAllItems<true, false>},
        {"hvals", 2, Type::Hash, writeAllItems<false, true>},
        {"hlen", 2, Type::Hash, writeItemCount},
        {"hget", 3, Type::Hash, lookUpItem<writeValue>},
        {"hmget", -3, Type::Hash, lookUpItems<writeValue>},
        {"hexists", 3, Type::Hash, lookUpItem<writeExistsFlag>},
        {"hstrlen", 3, Type::Hash, lookUpItem<writeValueSize>},
        {"hscan", -3, Type::Hash, scanItems},
        {"httl", -5, Type::Hash, writeFieldExpiries, server_features::hashFieldExpiry},
        {"hpttl", -5, Type::Hash, writeFieldExpiries, server_features::hashFieldExpiry},
        {"hexpiretime", -5, Type::Hash, writeFieldExpiries, server_features::hashFieldExpiry},
        {"hpexpiretime", -5, Type::Hash, writeFieldExpiries, server_features::hashFieldExpiry},
        {"llen", 2, Type::List, writeItemCount},
        {"lrange", 4, Type::List, writeListRange},
        {"lindex", 3, Type::List, writeListElement},
        {"smembers", 2, Type::Set, writeAllItems<true, false>},
        {"scard", 2, Type::Set, writeItemCount},
        {"sismember", 3, Type::Set, lookUpItem<writeExistsFlag>},
        {"smismember", -3, Type::Set, lookUpItems<writeExistsFlag>},
        {"sscan", -3, Type::Set, scanItems},
        {"sunion", -2, Type::Set, combineSets<SetOperation::Union>},
        {"sinter", -2, Type::Set, combineSets<SetOperation::Intersection>},
        {"sdiff", -2, Type::Set, combineSets<SetOperation::Difference>},
        {"zcard", 2, Type::SortedSet, writeItemCount},
        {"zscore", 3, Type::SortedSet, lookUpItem<writeScore>},
        {"zmscore", -3, Type::SortedSet, lookUpItems<writeScore>},
        {"zscan", -3, Type::SortedSet, scanItems},
    };
    return commands;
}

} // namespace matchbench
