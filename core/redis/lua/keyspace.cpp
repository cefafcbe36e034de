#include "core/redis/lua/keyspace.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QByteArray>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <utility>

namespace matchbench {
namespace {

using Type = Keyspace::Type;

struct WriteCommand {
    std::string_view name;
    Type type;
    std::size_t argumentsPerItem;
    std::string_view usage;
};

constexpr std::array<WriteCommand, 7> writeCommands{{
    {"HSET", Type::Hash, 2, "key field value ..."},
    {"HMSET", Type::Hash, 2, "key field value ..."},
    {"HDEL", Type::Hash, 1, "key field ..."},
    {"SET", Type::String, 1, "key value"},
    {"RPUSH", Type::List, 1, "key element ..."},
    {"SADD", Type::Set, 1, "key member ..."},
    {"ZADD", Type::SortedSet, 2, "key score member ..."},
}};

} // namespace

std::optional<double> parseScore(std::string_view text) {
    bool isValid = false;
    const double score =
        QByteArray::fromStdString(replaceAll(toLowerCase(text), "infinity", "inf")).toDouble(&isValid);
    return isValid && !std::isnan(score) && trimWhitespace(text) == text ? std::optional(score)
                                                                         : std::nullopt;
}

std::span<const Keyspace::Item> Keyspace::Entry::getItems() const {
    if (std::exchange(m_needsSorting, false)) {
        std::ranges::sort(m_items, {}, [](const Item& item) { return std::tie(item.score, item.name); });
        m_indexByName.reset();
    }
    return m_items;
}

const Keyspace::Item* Keyspace::Entry::findItem(std::string_view name) const {
    constexpr std::size_t maxLinearSearchSize = 32;
    if (m_items.size() <= maxLinearSearchSize) {
        const auto iterator = std::ranges::find(m_items, name, &Item::name);
        return iterator == m_items.end() ? nullptr : &*iterator;
    }
    if (!m_indexByName) {
        m_indexByName = std::make_unique<tsl::robin_map<std::string, std::size_t>>();
    }
    for (std::size_t index = m_indexByName->size(); index < m_items.size(); ++index) {
        m_indexByName->emplace(m_items[index].name, index);
    }
    const auto iterator = m_indexByName->find(std::string(name));
    return iterator == m_indexByName->end() ? nullptr : &m_items[iterator->second];
}

Keyspace::Item& Keyspace::Entry::findOrInsertItem(std::string_view name) {
    const Item* existing = type == Type::List ? nullptr : findItem(name);
    return existing != nullptr ? m_items[static_cast<std::size_t>(existing - m_items.data())]
                               : m_items.emplace_back(Item{std::string(name)});
}

const Keyspace::Entry& Keyspace::operator[](std::string_view key) const {
    static const Entry emptyEntry;
    const auto iterator = m_entriesByKey.find(key);
    return iterator == m_entriesByKey.end() ? emptyEntry : *iterator->second;
}

std::optional<std::string> Keyspace::applyCommand(CommandArguments command) {
    const std::string name = toUpperCase(command.empty() ? "" : command[0]);
    if (name == "DEL") {
        for (const std::string_view key : command.subspan(1)) {
            if (const auto iterator = m_entriesByKey.find(key); iterator != m_entriesByKey.end()) {
                iterator->second->type = Type::None;
                iterator->second->m_items.clear();
                iterator->second->m_indexByName.reset();
            }
        }
        return command.size() > 1 ? std::nullopt : std::optional<std::string>("Expected DEL key ...");
    }
    const auto* const definition = std::ranges::find(writeCommands, name, &WriteCommand::name);
    if (definition == writeCommands.end()) {
        return std::format("{} is not one of DEL, HSET, HDEL, SET, RPUSH, SADD and ZADD.",
                           quoteExcerpt(command.empty() ? "" : command[0]));
    }
    if (command.size() < 3 || (command.size() - 2) % definition->argumentsPerItem != 0 ||
        (definition->type == Type::String && command.size() > 3)) {
        return std::format("Expected {} {}", definition->name, definition->usage);
    }
    if (!m_entriesByKey.contains(command[1])) {
        m_entries.emplace_back().key = command[1];
        m_entriesByKey.emplace(m_entries.back().key, &m_entries.back());
    }
    Entry& entry = *m_entriesByKey.at(command[1]);
    if (definition->type == Type::String) {
        entry.m_items.clear();
        entry.m_indexByName.reset();
    } else if (entry.type != Type::None && entry.type != definition->type) {
        return std::string(wrongTypeError);
    }
    entry.type = definition->type;
    for (std::size_t i = 2; i < command.size(); i += definition->argumentsPerItem) {
        if (definition->name == "HDEL") {
            std::erase_if(entry.m_items, [&](const Item& item) { return item.name == command[i]; });
            entry.m_indexByName.reset();
        } else if (definition->type != Type::SortedSet) {
            entry.findOrInsertItem(command[i]).value =
                definition->argumentsPerItem == 2 ? command[i + 1] : "";
        } else if (const auto score = parseScore(command[i])) {
            entry.findOrInsertItem(command[i + 1]).score = *score + 0.0;
            entry.m_needsSorting = true;
        } else {
            return std::format("The score {} is not a number.", quoteExcerpt(command[i]));
        }
    }
    entry.type = entry.m_items.empty() ? Type::None : entry.type;
    return std::nullopt;
}

} // namespace matchbench
