// A trie over key patterns that share one KeySyntax. It only selects candidates, each of which
// KeyPattern::matches() verifies. Immutable and thread-safe after the last addPattern().
#pragma once

#include "core/match/key_pattern.h"

#include <tsl/robin_map.h>

namespace matchbench {

class KeyIndex {
public:
    explicit KeyIndex(const KeySyntax& keySyntax) : m_keySyntax(&keySyntax) {}

    const KeySyntax& getKeySyntax() const { return *m_keySyntax; }
    // The pattern must outlive the index.
    void addPattern(const KeyPattern& pattern, std::uint32_t id);
    // Appends to `ids` the id of each pattern that matches `key`, without duplicates.
    void findMatches(std::string_view key, std::vector<std::uint32_t>& ids) const;

private:
    static constexpr std::uint32_t noIndex = UINT32_MAX;

    // An edge is labelled with a whole segment, or with a short prefix or suffix of a segment.
    struct Node {
        std::uint32_t singleWildcardChild = noIndex;
        std::uint32_t multiWildcardChild = noIndex;
        std::uint32_t lastEntry = noIndex; // Head of the list of patterns that end at this node.
        std::uint16_t edgeForms = 0;       // Bit set of the forms of the outgoing edges.
        bool isBelowMultiWildcard = false;
        std::uint64_t edgeFilter = 0; // Bloom filter of the edge hashes; avoids 90% of m_edges lookups.
    };
    struct Entry {
        const KeyPattern* pattern;
        std::uint32_t id;
        std::uint32_t previous;
    };
    struct TraversalState;

    std::uint32_t getOrCreateChild(std::uint32_t node, const Segment& segment);
    void enterNode(std::uint32_t node, TraversalState& traversal) const;
    void followEdges(std::uint32_t node, TraversalState& traversal) const;

    const KeySyntax* m_keySyntax;
    std::vector<Node> m_nodes{1};
    std::vector<Entry> m_entries;
    tsl::robin_map<std::uint64_t, std::uint32_t> m_edges;
    std::uint16_t m_edgeForms = 0;
};

} // namespace matchbench
