#include "core/match/key_match_cache.h"

#include <algorithm>

namespace matchbench {

void KeyMatchCache::MatchLists::setIds(std::size_t keyIndex, std::span<const std::uint32_t> patternIds) {
    ranges[keyIndex] = {ids.size(), ids.size() + patternIds.size()};
    ids.insert(ids.end(), patternIds.begin(), patternIds.end());
}

void KeyMatchCache::addPattern(const KeyPattern& pattern, std::uint32_t id) {
    auto index = std::ranges::find_if(
        m_indexes, [&](const KeyIndex& candidate) { return &candidate.getKeySyntax() == pattern.keySyntax; });
    if (index == m_indexes.end()) {
        index = m_indexes.emplace(index, *pattern.keySyntax);
    }
    index->addPattern(pattern, id);
}

// Returns the indexes of the keys that are not in the cache.
std::vector<std::uint32_t> KeyMatchCache::loadCachedMatches(const ValueList& keys,
                                                            MatchLists& matches) const {
    const QReadLocker lock(&m_lock);
    std::vector<std::uint32_t> uncachedKeys;
    const std::vector<std::uint32_t> codes = m_cachedKeys.findCodes(keys);
    for (std::uint32_t keyIndex = 0; keyIndex < keys.size(); ++keyIndex) {
        if (codes[keyIndex] != ValueInterner::invalidCode) {
            matches.setIds(keyIndex, m_cachedMatches[codes[keyIndex]]);
        } else {
            uncachedKeys.push_back(keyIndex);
        }
    }
    return uncachedKeys;
}

void KeyMatchCache::storeMatches(const ValueList& keys, std::span<const std::uint32_t> keyIndexes,
                                 const MatchLists& matches) const {
    constexpr std::size_t maxCacheBytes = std::size_t{16} << 20U;
    const QWriteLocker lock(&m_lock);
    if (m_cachedKeys.getValues().getMemoryUsage() + m_cachedMatches.ids.size() * sizeof(std::uint32_t) >
        maxCacheBytes) {
        m_cachedKeys = {};
        m_cachedMatches = {};
    }
    for (const std::uint32_t keyIndex : keyIndexes) {
        if (const std::uint32_t code = m_cachedKeys.intern(keys[keyIndex].getPackedBytes());
            code == m_cachedMatches.ranges.size()) {
            m_cachedMatches.ranges.emplace_back();
            m_cachedMatches.setIds(code, matches[keyIndex]);
        }
    }
}

void KeyMatchCache::findMatches(const ValueList& keys, MatchLists& matches) const {
    matches.ranges.resize(keys.size());
    matches.ids.clear();
    const std::vector<std::uint32_t> uncachedKeys = loadCachedMatches(keys, matches);
    for (const std::uint32_t keyIndex : uncachedKeys) {
        const std::size_t begin = matches.ids.size();
        for (const KeyIndex& index : m_indexes) {
            if (keys[keyIndex].getKind() == Kind::String) {
                index.findMatches(keys[keyIndex].getText(), matches.ids);
            }
        }
        matches.ranges[keyIndex] = {begin, matches.ids.size()};
    }
    if (!uncachedKeys.empty()) {
        storeMatches(keys, uncachedKeys, matches);
    }
}

} // namespace matchbench
