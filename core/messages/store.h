// A sequence of messages, stored as shared immutable blocks. A copy is a cheap snapshot that any thread may
// use.
#pragma once

#include "core/messages/block.h"

namespace matchbench {

class Store {
public:
    struct Part {
        BlockPtr block;
        std::size_t firstRow = 0;
        // Set by buildSharedKeyDictionary(): the distinct keys of many blocks, and the map from this block's
        // key codes to codes in `sharedKeys`.
        std::shared_ptr<const ValueList> sharedKeys;
        std::shared_ptr<const std::vector<std::uint32_t>> sharedCodes;
    };

    struct RowLocation {
        std::size_t partIndex;
        std::size_t row;
    };

    void append(BlockPtr block);
    void append(const Store& other);
    // For live input: also merges small trailing blocks, so that a low message rate does not create millions
    // of blocks.
    void appendCoalescing(BlockPtr block);
    // Removes whole blocks until both limits are met, and returns the number of evicted messages.
    std::size_t evictOldestBlocks(std::size_t maxMessageCount, std::size_t maxBytes);
    // Lets a key rule be evaluated once per distinct key of the store instead of once per distinct key of
    // each block.
    void buildSharedKeyDictionary();

    std::size_t size() const { return m_size; }
    std::size_t getByteCount() const;
    std::size_t getMalformedRowCount() const;
    bool hasTimestamps() const;
    std::span<const Part> getParts() const { return m_parts; }
    RowLocation locateRow(std::size_t row) const;
    Message getMessage(std::size_t row) const;
    std::string_view getSource(std::size_t row) const;
    std::size_t getLineNumber(std::size_t row) const;

private:
    std::vector<Part> m_parts;
    std::size_t m_size = 0;
};

} // namespace matchbench
