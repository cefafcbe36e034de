// The keys of a store as a tree of segments, with the message count of each subtree. Immutable and
// thread-safe.
#pragma once

#include "core/match/evaluation.h"

namespace matchbench {

class KeyTree {
public:
    using NodeId = std::uint32_t;
    static constexpr NodeId rootId = 0;

    struct Node {
        NodeId parentId = rootId;
        std::uint32_t nameCode = 0;
        std::uint32_t messageCount = 0; // Includes descendants.
        std::uint32_t firstChildIndex = 0;
        std::uint32_t childCount = 0;
        std::uint32_t siblingIndex = 0; // Among its parent's children.
    };

    static constexpr std::uint32_t noRow = UINT32_MAX;
    // The number of children of a live tree's node that are ordered by name.
    static constexpr std::size_t maxListedChildCount = 2000;

    // The messages of one node within a range of rows.
    struct Activity {
        std::uint32_t lastRow = noRow; // Excludes descendants.
        std::uint32_t recentCount = 0; // Includes descendants.
    };

    // Both return null if cancelled.
    static std::shared_ptr<const KeyTree> build(const Store& store, char separator,
                                                const std::stop_token& stopToken = {});
    // For a store that changes: reads only the keys of the blocks that `previous`, which may be null, lacks.
    static std::shared_ptr<const KeyTree> buildLive(const Store& store, char separator,
                                                    const KeyTree* previous,
                                                    const std::stop_token& stopToken = {});

    const Store& getStore() const { return m_store; }
    char getSeparator() const { return m_separator; }
    const Node& getNode(NodeId id) const { return m_nodes[id]; }
    std::string_view getName(NodeId id) const { return m_names[m_nodes[id].nameCode].getText(); }
    // Includes nodes without messages, which a live tree may retain but does not list as children.
    std::size_t getNodeCount() const { return m_nodes.size(); }
    // In descending order of messageCount. In a live tree, the first maxListedChildCount are then ordered by
    // name, so that changing counts do not move them.
    std::span<const NodeId> getChildren(NodeId id) const {
        return std::span(m_children).subspan(m_nodes[id].firstChildIndex, m_nodes[id].childCount);
    }
    std::string getKey(NodeId id) const;
    // Returns the number of matching messages in each node's subtree, or an empty vector if cancelled.
    // `evaluation` must be an evaluation of getStore().
    std::vector<std::uint32_t> countMatchesPerNode(const Evaluation& evaluation,
                                                   const std::stop_token& stopToken = {}) const;
    // Indexed by node id. `beginRow` and `endRow` must be block boundaries. Rows from `firstRecentRow` on
    // count as recent.
    std::vector<Activity> computeActivity(std::size_t beginRow, std::size_t firstRecentRow,
                                          std::size_t endRow) const;

private:
    struct NodeIndex;

    bool insertBlocks(NodeIndex& index, const KeyTree* previous, const std::stop_token& stopToken);
    void linkChildren(bool isLive);

    Store m_store;
    char m_separator = '/';
    ValueList m_names;
    std::vector<Node> m_nodes{1}; // A parent comes before its children.
    std::vector<NodeId> m_children;
    // Indexed by block, then by key code.
    std::vector<std::shared_ptr<const std::vector<NodeId>>> m_nodeByKey;
    std::shared_ptr<const NodeIndex> m_index; // Null unless the tree is live.
};

} // namespace matchbench
