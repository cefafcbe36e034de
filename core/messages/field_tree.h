// A trie of the requested field paths, so that one traversal of a message extracts all of them. Immutable.
#pragma once

#include "core/messages/field.h"

#include <algorithm>
#include <array>

namespace matchbench {

class FieldTree {
public:
    static constexpr std::uint32_t rootIndex = 0;

    struct Node {
        std::string name;
        std::vector<std::uint32_t> requestIndices; // The requests whose path ends at this node.
        std::vector<std::uint32_t> children;
        // A chained hash table of the children, indexed by computeBucketIndex(name). `rootIndex` terminates a
        // chain, because the root is never a child.
        std::array<std::uint32_t, 32> bucketHeads{};
        std::uint32_t nextInBucket = rootIndex;
    };

    // `requests` must outlive the tree.
    explicit FieldTree(std::span<const FieldRequest> requests);

    std::span<const FieldRequest> getRequests() const { return m_requests; }
    std::span<const std::uint32_t> getKeyRequestIndices() const { return m_keyRequestIndices; }
    std::span<const Node> getNodes() const { return m_nodes; }
    static std::size_t computeBucketIndex(std::string_view name) {
        return name.empty() ? 0 : (3 * name.size() + static_cast<unsigned char>(name.back())) % 32;
    }

private:
    std::uint32_t addChild(std::uint32_t parent, const std::string& name);

    std::span<const FieldRequest> m_requests;
    std::vector<std::uint32_t> m_keyRequestIndices;
    std::vector<Node> m_nodes{1};
};

// The packed value of each requested field of one message. Not thread-safe.
class ExtractedValues {
public:
    // Sets every value to Kind::Unreachable.
    void reset(std::size_t requestCount) {
        // Truncates only occasionally, because resize() is not inlined.
        if (constexpr std::size_t maxRetainedBytes = 2048; m_bytes.size() > maxRetainedBytes) {
            m_bytes.resize(kindCount);
        }
        m_ranges.resize(requestCount);
        std::ranges::fill(m_ranges, std::pair(0U, 1U));
    }
    void setKind(std::uint32_t requestIndex, Kind kind) {
        m_ranges[requestIndex] = {static_cast<std::uint32_t>(kind), 1};
    }
    template <class Append>
    void packValue(std::uint32_t requestIndex, Append appendValue) {
        const auto begin = static_cast<std::uint32_t>(m_bytes.size());
        appendValue(m_bytes);
        m_ranges[requestIndex] = {begin, static_cast<std::uint32_t>(m_bytes.size()) - begin};
    }
    std::string_view operator[](std::size_t requestIndex) const {
        return {m_bytes.data() + m_ranges[requestIndex].first, m_ranges[requestIndex].second};
    }

private:
    // Starts with one byte per Kind, which is the packed form of a value without content. setKind() refers to
    // these bytes.
    std::string m_bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    std::vector<std::pair<std::uint32_t, std::uint32_t>> m_ranges;
};

} // namespace matchbench
