#include "core/messages/field_tree.h"

#include <utility>

namespace matchbench {

FieldTree::FieldTree(std::span<const FieldRequest> requests) : m_requests(requests) {
    for (std::uint32_t requestIndex = 0; requestIndex < requests.size(); ++requestIndex) {
        std::uint32_t nodeIndex = rootIndex;
        for (const std::string& name : requests[requestIndex].field.path) {
            nodeIndex = addChild(nodeIndex, name);
        }
        (requests[requestIndex].field.isKey ? m_keyRequestIndices : m_nodes[nodeIndex].requestIndices)
            .push_back(requestIndex);
    }
}

std::uint32_t FieldTree::addChild(std::uint32_t parent, const std::string& name) {
    std::uint32_t& bucketHead = m_nodes[parent].bucketHeads[computeBucketIndex(name)];
    for (std::uint32_t child = bucketHead; child != rootIndex; child = m_nodes[child].nextInBucket) {
        if (m_nodes[child].name == name) {
            return child;
        }
    }
    const auto newNodeIndex = static_cast<std::uint32_t>(m_nodes.size());
    m_nodes[parent].children.push_back(newNodeIndex);
    m_nodes.push_back({.name = name, .nextInBucket = std::exchange(bucketHead, newNodeIndex)});
    return newNodeIndex;
}

} // namespace matchbench
