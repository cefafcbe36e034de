// Finds the key patterns, of any dialects, that match each key. Keys repeat across blocks, so the results are
// stored in a size-limited cache that all threads share. Thread-safe after the last addPattern().
#pragma once

#include "core/match/key_index.h"
#include "core/messages/column.h"

#include <QReadWriteLock>

namespace matchbench {

class KeyMatchCache {
public:
    // The ids of the matching patterns, by key index.
    struct MatchLists {
        std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;
        std::vector<std::uint32_t> ids;

        std::span<const std::uint32_t> operator[](std::size_t keyIndex) const {
            return {ids.data() + ranges[keyIndex].first, ids.data() + ranges[keyIndex].second};
        }
        void setIds(std::size_t keyIndex, std::span<const std::uint32_t> patternIds);
    };

    // `pattern` must outlive the cache.
    void addPattern(const KeyPattern& pattern, std::uint32_t id);
    bool isEmpty() const { return m_indexes.empty(); }
    void findMatches(const ValueList& keys, MatchLists& matches) const;

private:
    std::vector<std::uint32_t> loadCachedMatches(const ValueList& keys, MatchLists& matches) const;
    void storeMatches(const ValueList& keys, std::span<const std::uint32_t> keyIndexes,
                      const MatchLists& matches) const;

    std::vector<KeyIndex> m_indexes;
    // MinGW's std::shared_mutex may fail to lock when two threads first use it at once.
    mutable QReadWriteLock m_lock;
    mutable ValueInterner m_cachedKeys;
    mutable MatchLists m_cachedMatches;
};

} // namespace matchbench
