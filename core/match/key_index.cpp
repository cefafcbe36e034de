#include "core/match/key_index.h"

#include "core/jobs/thread_local_storage.h"
#include "core/text/bytes.h"

#include <algorithm>
#include <array>
#include <bit>

namespace matchbench {
namespace {

// Edge forms: 0 is the whole segment, 1 to 7 are prefixes of 1 to 7 bytes, and 8 to 14 are suffixes of 1 to 7
// bytes.
constexpr std::size_t maxAffixSize = 7;
constexpr std::size_t formCount = 2 * maxAffixSize + 1;
constexpr std::uint64_t goldenRatio = 0x9E3779B97F4A7C15;

std::uint64_t computeFormHash(std::string_view text, std::size_t form) {
    if (form > maxAffixSize) {
        text = text.substr(text.size() - std::min(form - maxAffixSize, text.size()));
    } else if (form > 0) {
        text = text.substr(0, form);
    }
    return hashBytes(text) + (form << 32U) * goldenRatio;
}

// A collision is harmless: the two edges share a node, which only adds candidates to verify.
std::uint64_t computeEdgeKey(std::uint32_t node, std::uint64_t hash) {
    return hash + node * goldenRatio;
}

std::uint64_t computeFilterBit(std::uint64_t hash) {
    return std::uint64_t{1} << (hash >> 58U);
}

} // namespace

struct KeyIndex::TraversalState {
    std::vector<std::uint32_t> current;
    std::vector<std::uint32_t> next;
    std::vector<std::uint32_t> multiWildcardNodes; // These nodes stay active for all remaining segments.
    std::vector<Entry> candidates;
    std::array<std::uint64_t, formCount> hashes{};
};

std::uint32_t KeyIndex::getOrCreateChild(std::uint32_t node, const Segment& segment) {
    const auto newNode = static_cast<std::uint32_t>(m_nodes.size());
    Node& parent = m_nodes[node];
    std::string_view text = segment.text;
    std::size_t form = 0;
    if (segment.kind == Segment::Kind::Glob) {
        const bool usesPrefix = segment.fragments.front().size() >= segment.fragments.back().size();
        text = usesPrefix ? segment.fragments.front() : segment.fragments.back();
        form = std::min(text.size(), maxAffixSize) + (usesPrefix ? 0 : maxAffixSize);
    }
    std::uint32_t childNode = noIndex;
    if (segment.kind == Segment::Kind::Literal || form != 0) {
        const std::uint64_t hash = computeFormHash(text, form);
        childNode = m_edges.try_emplace(computeEdgeKey(node, hash), newNode).first->second;
        parent.edgeFilter |= computeFilterBit(hash);
        parent.edgeForms |= 1U << form;
        m_edgeForms |= parent.edgeForms;
    } else {
        std::uint32_t& slot =
            segment.isMultiSegmentWildcard() ? parent.multiWildcardChild : parent.singleWildcardChild;
        childNode = slot = std::min(slot, newNode);
    }
    if (childNode == newNode) {
        m_nodes.push_back(
            {.isBelowMultiWildcard = parent.isBelowMultiWildcard || segment.isMultiSegmentWildcard()});
    }
    return childNode;
}

void KeyIndex::addPattern(const KeyPattern& pattern, std::uint32_t id) {
    std::uint32_t node = 0;
    for (const Segment& segment : pattern.segments) {
        node = getOrCreateChild(node, segment);
    }
    m_entries.push_back({&pattern, id, m_nodes[node].lastEntry});
    m_nodes[node].lastEntry = static_cast<std::uint32_t>(m_entries.size() - 1);
}

inline void KeyIndex::enterNode(std::uint32_t node, TraversalState& traversal) const {
    traversal.next.push_back(node);
    for (const Node* source = &m_nodes[node]; source->multiWildcardChild != noIndex;
         source = &m_nodes[source->multiWildcardChild]) {
        if (source->isBelowMultiWildcard &&
            std::ranges::contains(traversal.multiWildcardNodes, source->multiWildcardChild)) {
            return;
        }
        traversal.multiWildcardNodes.push_back(source->multiWildcardChild);
    }
}

inline void KeyIndex::followEdges(std::uint32_t node, TraversalState& traversal) const {
    const Node& source = m_nodes[node];
    if (source.singleWildcardChild != noIndex) {
        enterNode(source.singleWildcardChild, traversal);
    }
    for (unsigned forms = source.edgeForms; forms != 0; forms &= forms - 1) {
        const std::uint64_t hash = traversal.hashes[static_cast<std::size_t>(std::countr_zero(forms))];
        if ((source.edgeFilter & computeFilterBit(hash)) != 0) {
            if (const auto edge = m_edges.find(computeEdgeKey(node, hash)); edge != m_edges.end()) {
                enterNode(edge->second, traversal);
            }
        }
    }
}

void KeyIndex::findMatches(std::string_view key, std::vector<std::uint32_t>& ids) const {
    const auto verifyCandidate = [&](const Entry& entry) {
        if (entry.pattern->matches(key)) {
            ids.push_back(entry.id);
        }
    };
    if (m_keySyntax->mayBeKeySet(key)) {
        std::ranges::for_each(m_entries, verifyCandidate);
        return;
    }
    auto& traversal = getThreadLocal<TraversalState>();
    traversal.next.clear();
    traversal.multiWildcardNodes.clear();
    enterNode(0, traversal);
    for (std::size_t begin = 0;;) {
        traversal.current.swap(traversal.next);
        traversal.current.insert(traversal.current.end(), traversal.multiWildcardNodes.begin(),
                                 traversal.multiWildcardNodes.end());
        traversal.next.clear();
        if (begin > key.size() || traversal.current.empty()) {
            break;
        }
        const std::string_view segment = key.substr(begin, key.find(m_keySyntax->separator, begin) - begin);
        for (unsigned forms = m_edgeForms; forms != 0; forms &= forms - 1) {
            const auto form = static_cast<std::size_t>(std::countr_zero(forms));
            traversal.hashes[form] = computeFormHash(segment, form);
        }
        for (const std::uint32_t node : traversal.current) {
            followEdges(node, traversal);
        }
        begin += segment.size() + 1;
    }
    // Three passes with prefetching, so that the cache misses of all candidates overlap.
    traversal.candidates.clear();
    for (const std::uint32_t node : traversal.current) {
        for (std::uint32_t entry = m_nodes[node].lastEntry; entry != noIndex;
             entry = m_entries[entry].previous) {
            traversal.candidates.push_back(m_entries[entry]);
            __builtin_prefetch(m_entries[entry].pattern);
        }
    }
    for (const Entry& entry : traversal.candidates) {
        for (const Segment& segment : entry.pattern->segments) {
            __builtin_prefetch(&segment);
        }
    }
    std::ranges::for_each(traversal.candidates, verifyCandidate);
}

} // namespace matchbench
