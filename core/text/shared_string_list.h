// An immutable list of strings that is copied and compared in constant time, for a long list that many values
// share. Safe on any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace matchbench {

class SharedStringList {
public:
    SharedStringList() = default;
    explicit SharedStringList(std::vector<std::string> items) {
        for (const std::string& item : items) {
            m_hash = (m_hash * 31) + std::hash<std::string>()(item);
        }
        m_items = std::make_shared<const std::vector<std::string>>(std::move(items));
    }

    std::span<const std::string> getItems() const {
        return m_items ? *m_items : std::span<const std::string>();
    }
    bool empty() const { return getItems().empty(); }
    std::uint64_t getHash() const { return m_hash; }
    // Compares 64-bit hashes.
    bool operator==(const SharedStringList& other) const { return m_hash == other.m_hash; }

private:
    std::shared_ptr<const std::vector<std::string>> m_items;
    std::uint64_t m_hash = 0;
};

} // namespace matchbench
