#include "core/assist/key_tree.h"

#include "core/text/strings.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <utility>

namespace matchbench {

struct KeyTree::NodeIndex {
    struct MultiplicativeHash {
        std::size_t operator()(std::uint64_t key) const { return (key * 0x9E3779B97F4A7C15) >> 24U; }
    };

    ValueInterner names;
    tsl::robin_map<std::uint64_t, NodeId, MultiplicativeHash> edges; // By parent id and name code.
    std::string packedName;

    NodeIndex() { names.intern(Value::fromString("").getView().getPackedBytes()); }

    NodeId insertKey(ValueView key, char separator, std::vector<Node>& nodes) {
        constexpr std::size_t maxDepth = 64;
        NodeId node = rootId;
        const std::string_view text = key.getText();
        for (std::size_t begin = 0, depth = 1; key.getKind() == Kind::String && begin <= text.size();
             begin += packedName.size(), ++depth) {
            packedName.assign(1, static_cast<char>(Kind::String))
                .append(
                    text.substr(begin, depth == maxDepth ? notFound : text.find(separator, begin) - begin));
            const std::uint32_t nameCode = names.intern(packedName);
            const auto [edge, isNew] =
                edges.try_emplace((std::uint64_t{node} << 32U) | nameCode, static_cast<NodeId>(nodes.size()));
            if (isNew) {
                nodes.push_back({node, nameCode});
            }
            node = edge->second;
        }
        return node;
    }
};

std::shared_ptr<const KeyTree> KeyTree::build(const Store& store, char separator,
                                              const std::stop_token& stopToken) {
    auto tree = std::make_shared<KeyTree>();
    tree->m_store = store;
    tree->m_separator = separator;
    NodeIndex index;
    if (!tree->insertBlocks(index, nullptr, stopToken)) {
        return nullptr;
    }
    tree->m_names = index.names.releaseValues();
    tree->linkChildren(false);
    return tree;
}

std::shared_ptr<const KeyTree> KeyTree::buildLive(const Store& store, char separator, const KeyTree* previous,
                                                  const std::stop_token& stopToken) {
    // The nodes of evicted keys are discarded once they are the majority, which bounds the memory usage.
    if (previous != nullptr && (!previous->m_index || previous->m_separator != separator ||
                                previous->m_nodes.size() > 2 * (previous->m_children.size() + 1))) {
        previous = nullptr;
    }
    auto tree = std::make_shared<KeyTree>();
    tree->m_store = store;
    tree->m_separator = separator;
    auto index =
        previous != nullptr ? std::make_shared<NodeIndex>(*previous->m_index) : std::make_shared<NodeIndex>();
    if (previous != nullptr) {
        tree->m_nodes.resize(previous->m_nodes.size());
        std::ranges::transform(previous->m_nodes, tree->m_nodes.begin(),
                               [](const Node& node) { return Node{node.parentId, node.nameCode}; });
    }
    if (!tree->insertBlocks(*index, previous, stopToken)) {
        return nullptr;
    }
    tree->m_names = index->names.getValues();
    tree->m_index = std::move(index);
    tree->linkChildren(true);
    return tree;
}

// Returns false if cancelled.
bool KeyTree::insertBlocks(NodeIndex& index, const KeyTree* previous, const std::stop_token& stopToken) {
    tsl::robin_map<const Block*, std::size_t> previousPartIndices;
    for (std::size_t i = 0; previous != nullptr && i < previous->m_nodeByKey.size(); ++i) {
        previousPartIndices.emplace(previous->m_store.getParts()[i].block.get(), i);
    }
    const ValueList* sharedKeys = nullptr;
    std::vector<NodeId> nodeBySharedKey;
    const auto insertKeys = [&](const Store::Part& part, const ValueList& keys) {
        if (part.sharedKeys && std::exchange(sharedKeys, part.sharedKeys.get()) != part.sharedKeys.get()) {
            nodeBySharedKey.resize(sharedKeys->size());
            for (std::uint32_t code = 0; code < sharedKeys->size(); ++code) {
                nodeBySharedKey[code] = index.insertKey((*sharedKeys)[code], m_separator, m_nodes);
            }
        }
        auto nodes = std::make_shared<std::vector<NodeId>>(keys.size());
        for (std::uint32_t code = 0; code < keys.size(); ++code) {
            (*nodes)[code] = part.sharedKeys ? nodeBySharedKey[(*part.sharedCodes)[code]]
                                             : index.insertKey(keys[code], m_separator, m_nodes);
        }
        return nodes;
    };
    for (const Store::Part& part : m_store.getParts()) {
        if (stopToken.stop_requested()) {
            return false;
        }
        const ColumnPtr keys = part.block->getKeyColumn();
        const auto previousPart = previousPartIndices.find(part.block.get());
        if (previous != nullptr && previousPart != previousPartIndices.end()) {
            m_nodeByKey.push_back(previous->m_nodeByKey[previousPart->second]);
        } else {
            m_nodeByKey.emplace_back(insertKeys(part, keys->values));
        }
        const std::vector<NodeId>& nodes = *m_nodeByKey.back();
        for (std::size_t code = 0; code < nodes.size(); ++code) {
            m_nodes[nodes[code]].messageCount += keys->rowCountByCode[code];
        }
    }
    return true;
}

void KeyTree::linkChildren(bool isLive) {
    for (std::size_t id = m_nodes.size() - 1; id > rootId; --id) {
        m_nodes[m_nodes[id].parentId].messageCount += m_nodes[id].messageCount;
        m_nodes[m_nodes[id].parentId].childCount += m_nodes[id].messageCount > 0 ? 1 : 0;
    }
    std::uint32_t nextChildIndex = 0;
    for (Node& node : m_nodes) {
        node.firstChildIndex = nextChildIndex;
        nextChildIndex += std::exchange(node.childCount, 0);
    }
    m_children.resize(nextChildIndex);
    for (NodeId id = 1; id < m_nodes.size(); ++id) {
        if (m_nodes[id].messageCount > 0) {
            Node& parent = m_nodes[m_nodes[id].parentId];
            m_children[parent.firstChildIndex + parent.childCount++] = id;
        }
    }
    for (const Node& node : m_nodes) {
        const std::span<NodeId> childIds =
            std::span(m_children).subspan(node.firstChildIndex, node.childCount);
        std::ranges::sort(childIds, [this](NodeId left, NodeId right) {
            return std::pair(m_nodes[right].messageCount, left) <
                   std::pair(m_nodes[left].messageCount, right);
        });
        if (isLive) {
            std::ranges::sort(childIds.first(std::min(childIds.size(), maxListedChildCount)), {},
                              [this](NodeId id) { return getName(id); });
        }
        for (std::uint32_t siblingIndex = 0; siblingIndex < childIds.size(); ++siblingIndex) {
            m_nodes[childIds[siblingIndex]].siblingIndex = siblingIndex;
        }
    }
}

std::vector<KeyTree::Activity> KeyTree::computeActivity(std::size_t beginRow, std::size_t firstRecentRow,
                                                        std::size_t endRow) const {
    std::vector<Activity> activities(m_nodes.size());
    for (std::size_t index = 0; index < m_nodeByKey.size(); ++index) {
        const Store::Part& part = m_store.getParts()[index];
        if (part.firstRow < beginRow || part.firstRow >= endRow) {
            continue;
        }
        const ColumnPtr keys = part.block->getKeyColumn();
        const std::vector<NodeId>& nodes = *m_nodeByKey[index];
        auto row = static_cast<std::uint32_t>(part.firstRow);
        for (const std::uint32_t code : keys->codes) {
            Activity& activity = activities[nodes[code]];
            activity.recentCount += row >= firstRecentRow ? 1 : 0;
            activity.lastRow = row++;
        }
    }
    for (std::size_t id = m_nodes.size() - 1; id > rootId; --id) {
        activities[m_nodes[id].parentId].recentCount += activities[id].recentCount;
    }
    return activities;
}

std::string KeyTree::getKey(NodeId id) const {
    const NodeId parentId = m_nodes[id].parentId;
    return (parentId == rootId ? "" : getKey(parentId) + m_separator).append(getName(id));
}

std::vector<std::uint32_t> KeyTree::countMatchesPerNode(const Evaluation& evaluation,
                                                        const std::stop_token& stopToken) const {
    std::vector<std::uint32_t> matchCounts(m_nodes.size());
    for (std::size_t index = 0; index < m_nodeByKey.size(); ++index) {
        if (stopToken.stop_requested()) {
            return {};
        }
        const BlockVerdicts& part = *evaluation.getParts()[index];
        const ColumnPtr keys = part.block->getKeyColumn();
        for (std::size_t row = 0; row < part.packedVerdicts.size(); ++row) {
            if (part.packedVerdicts[row].verdict() == Verdict::Match) {
                ++matchCounts[(*m_nodeByKey[index])[keys->codes[row]]];
            }
        }
    }
    for (std::size_t id = m_nodes.size() - 1; id > rootId; --id) {
        matchCounts[m_nodes[id].parentId] += matchCounts[id];
    }
    return matchCounts;
}

} // namespace matchbench
