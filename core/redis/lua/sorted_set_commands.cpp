// Range and rank commands on sorted sets.
#include "core/redis/lua/commands.h"

#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

using Type = Keyspace::Type;
using Item = Keyspace::Item;
using Items = std::span<const Item>;

enum class RangeType { Rank, Score, Lexicographic };

struct RangeOptions {
    RangeType rangeType = RangeType::Rank;
    bool isReversed = false;
    bool withScores = false;
    std::optional<std::pair<long long, long long>> limit;
};

// Returns the index of the first item that satisfies a lower `bound`, or of the first that violates an upper
// `bound`. Returns nullopt if `bound` is malformed.
std::optional<std::size_t> findBoundIndex(Items items, std::string_view bound, RangeType rangeType,
                                          bool isUpperBound) {
    const bool isExclusive = bound.starts_with('(');
    const auto findIndex = [&](const auto& value, auto projection) {
        const auto iterator = isExclusive == isUpperBound
                                  ? std::ranges::lower_bound(items, value, {}, projection)
                                  : std::ranges::upper_bound(items, value, {}, projection);
        return static_cast<std::size_t>(iterator - items.begin());
    };
    if (rangeType == RangeType::Score) {
        const auto score =
            bound.empty() || bound == "(" ? 0.0 : parseScore(bound.substr(isExclusive ? 1 : 0));
        return score ? std::optional(findIndex(*score, &Item::score)) : std::nullopt;
    }
    if (bound == "-" || bound == "+") {
        return bound == "-" ? 0 : items.size();
    }
    return isExclusive || bound.starts_with('[')
               ? std::optional(findIndex(std::string(bound.substr(1)), &Item::name))
               : std::nullopt;
}

std::optional<Items> selectRange(CommandContext& context, const RangeOptions& options) {
    const Items items = context.entry.getItems();
    if (options.rangeType == RangeType::Rank) {
        const auto range = context.parseRangeArguments(1, items.size());
        return range ? std::optional(
                           items.subspan(options.isReversed ? items.size() - range->second : range->first,
                                         range->second - range->first))
                     : std::nullopt;
    }
    const auto begin =
        findBoundIndex(items, context.arguments[options.isReversed ? 2 : 1], options.rangeType, false);
    const auto end =
        findBoundIndex(items, context.arguments[options.isReversed ? 1 : 2], options.rangeType, true);
    if (!begin || !end) {
        context.out.writeError(options.rangeType == RangeType::Score
                                   ? "ERR min or max is not a float"
                                   : "ERR min or max not valid string range item");
        return std::nullopt;
    }
    return items.subspan(*begin, std::max(*begin, *end) - *begin);
}

bool parseRangeOptions(CommandContext& context, RangeOptions& options, bool isGenericZrange) {
    for (std::size_t i = 3; i < context.arguments.size(); ++i) {
        const std::string option = toLowerCase(context.arguments[i]);
        if (option == "withscores") {
            options.withScores = true;
        } else if (option == "limit" && i + 2 < context.arguments.size()) {
            const auto offset = context.parseIntegerArgument(++i);
            const auto count = offset ? context.parseIntegerArgument(++i) : std::nullopt;
            if (!count) {
                return false;
            }
            options.limit = {*offset, *count};
        } else if (isGenericZrange && option == "rev" && !options.isReversed) {
            options.isReversed = true;
        } else if (isGenericZrange && options.rangeType == RangeType::Rank &&
                   (option == "byscore" || option == "bylex")) {
            options.rangeType = option == "bylex" ? RangeType::Lexicographic : RangeType::Score;
        } else {
            context.writeSyntaxError();
            return false;
        }
    }
    const bool hasConflict =
        (options.rangeType == RangeType::Rank && options.limit && options.limit->second != -1) ||
        (options.rangeType == RangeType::Lexicographic && options.withScores);
    if (hasConflict) {
        context.out.writeError(
            options.rangeType == RangeType::Rank
                ? "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"
                : "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
    }
    return !hasConflict;
}

template <RangeType Order, bool Reversed>
void writeRange(CommandContext& context) {
    RangeOptions options{Order, Reversed};
    const auto items = parseRangeOptions(context, options, Order == RangeType::Rank && !Reversed)
                           ? selectRange(context, options)
                           : std::nullopt;
    if (!items) {
        return;
    }
    auto [offset, count] =
        options.limit && options.rangeType != RangeType::Rank ? *options.limit : std::pair(0LL, -1LL);
    context.out.beginArray();
    for (; offset >= 0 && offset < std::ssize(*items) && count != 0; ++offset, count -= count > 0 ? 1 : 0) {
        const Item& item =
            (*items)[static_cast<std::size_t>(options.isReversed ? std::ssize(*items) - 1 - offset : offset)];
        context.out.writeString(item.name);
        if (options.withScores) {
            context.writeScore(item.score);
        }
    }
    context.out.endArray();
}

template <RangeType Order>
void writeRangeCount(CommandContext& context) {
    if (const auto items = selectRange(context, {Order})) {
        context.out.writeInteger(std::ssize(*items));
    }
}

template <bool Reversed>
void writeRank(CommandContext& context) {
    const Items items = context.entry.getItems();
    const Item* item = context.entry.findItem(context.arguments[1]);
    const bool withScore = context.arguments.size() > 2;
    if (context.arguments.size() > 3) {
        context.writeArityError(Reversed ? "zrevrank" : "zrank");
    } else if (withScore && toLowerCase(context.arguments[2]) != "withscore") {
        context.writeSyntaxError();
    } else if (item == nullptr) {
        context.out.writeNil();
    } else if (const auto rank = Reversed ? &items.back() - item : item - items.data(); withScore) {
        context.out.beginArray();
        context.out.writeInteger(rank);
        context.writeScore(item->score);
        context.out.endArray();
    } else {
        context.out.writeInteger(rank);
    }
}

} // namespace

std::span<const Command> getSortedSetCommands() {
    static const std::vector<Command> commands{
        {"zrange", -4, Type::SortedSet, writeRange<RangeType::Rank, false>},
        {"zrevrange", -4, Type::SortedSet, writeRange<RangeType::Rank, true>},
        {"zrangebyscore", -4, Type::SortedSet, writeRange<RangeType::Score, false>},
        {"zrevrangebyscore", -4, Type::SortedSet, writeRange<RangeType::Score, true>},
        {"zrangebylex", -4, Type::SortedSet, writeRange<RangeType::Lexicographic, false>},
        {"zrevrangebylex", -4, Type::SortedSet, writeRange<RangeType::Lexicographic, true>},
        {"zcount", 4, Type::SortedSet, writeRangeCount<RangeType::Score>},
        {"zlexcount", 4, Type::SortedSet, writeRangeCount<RangeType::Lexicographic>},
        {"zrank", -3, Type::SortedSet, writeRank<false>},
        {"zrevrank", -3, Type::SortedSet, writeRank<true>},
    };
    return commands;
}

} // namespace matchbench
