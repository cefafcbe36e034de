// The data that a script reads in the child process. Keys and fields keep their insertion order. Not
// thread-safe.
#pragma once

#include "core/redis/server_version.h"

#include <tsl/robin_map.h>

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

using CommandArguments = std::span<const std::string_view>;

class Keyspace {
public:
    enum class Type : std::uint8_t { None, String, Hash, List, Set, SortedSet };

    // `name` is a hash field, a set member, a list element or the content of a string. Only hashes use
    // `value`, and only sorted sets use `score`.
    struct Item {
        std::string name;
        std::string value;
        double score = 0;
    };

    class Entry {
    public:
        std::string key;
        Type type = Type::None;

        // The items of a sorted set are ordered by score, then by name.
        std::span<const Item> getItems() const;
        const Item* findItem(std::string_view name) const;

    private:
        friend class Keyspace;
        Item& findOrInsertItem(std::string_view name);

        mutable std::vector<Item> m_items;
        mutable bool m_needsSorting = false;
        // Built lazily, and only for large entries.
        mutable std::unique_ptr<tsl::robin_map<std::string, std::size_t>> m_indexByName;
    };

    ServerVersion version;

    // Applies DEL, HSET, HMSET, HDEL, SET, RPUSH, SADD or ZADD. Returns an error message, or nullopt on
    // success.
    std::optional<std::string> applyCommand(CommandArguments command);
    // Returns an entry of type None if `key` does not exist.
    const Entry& operator[](std::string_view key) const;
    // Includes deleted entries, which have type None.
    const std::deque<Entry>& getEntries() const { return m_entries; }

private:
    std::deque<Entry> m_entries;
    tsl::robin_map<std::string_view, Entry*> m_entriesByKey;
};

std::optional<double> parseScore(std::string_view text);
constexpr std::string_view wrongTypeError =
    "WRONGTYPE Operation against a key holding the wrong kind of value";

} // namespace matchbench
