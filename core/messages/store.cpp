#include "core/messages/store.h"

#include "core/jobs/parallel.h"
#include "core/text/limits.h"

#include <algorithm>

namespace matchbench {

void Store::append(BlockPtr block) {
    if (const std::size_t rowCount = block->size(); rowCount > 0) {
        m_parts.push_back({std::move(block), m_size});
        m_size += rowCount;
    }
}

void Store::append(const Store& other) {
    for (Part part : other.m_parts) {
        part.firstRow += m_size;
        m_parts.push_back(std::move(part));
    }
    m_size += other.m_size;
}

void Store::appendCoalescing(BlockPtr block) {
    // Only blocks of similar size are merged, so each message is copied O(log n) times.
    constexpr std::size_t smallBlockBytes = limits::mebibyte / 16;
    while (!m_parts.empty() && block->size() > 0) {
        const Block& lastBlock = *m_parts.back().block;
        const std::size_t lastBlockBytes = lastBlock.getBytes().size();
        if (lastBlock.getReader() != block->getReader() ||
            lastBlock.getOffset() + lastBlockBytes != block->getOffset() ||
            lastBlockBytes + block->getBytes().size() > 2 * smallBlockBytes ||
            lastBlockBytes > 2 * block->getBytes().size()) {
            break;
        }
        block = Block::concatenate(lastBlock, *block);
        m_size = m_parts.back().firstRow;
        m_parts.pop_back();
    }
    append(std::move(block));
}

std::size_t Store::evictOldestBlocks(std::size_t maxMessageCount, std::size_t maxBytes) {
    std::size_t retainedBytes = getByteCount();
    std::size_t droppedCount = 0;
    auto firstRetained = m_parts.begin();
    for (; firstRetained != m_parts.end() &&
           (m_size - droppedCount > maxMessageCount || retainedBytes > maxBytes);
         ++firstRetained) {
        droppedCount += firstRetained->block->size();
        retainedBytes -= firstRetained->block->getBytes().size();
    }
    m_parts.erase(m_parts.begin(), firstRetained);
    for (Part& part : m_parts) {
        part.firstRow -= droppedCount;
    }
    m_size -= droppedCount;
    return droppedCount;
}

void Store::buildSharedKeyDictionary() {
    ValueInterner interner;
    std::vector<std::vector<std::uint32_t>> codes(m_parts.size());
    std::size_t scannedKeyCount = 0;
    // For each batch of blocks, existing keys are looked up in parallel, and then new keys are interned
    // serially.
    for (std::size_t batchBegin = 0; batchBegin < m_parts.size(); batchBegin += 2 * getWorkerCount()) {
        const std::size_t batchEnd = std::min(batchBegin + 2 * getWorkerCount(), m_parts.size());
        parallelFor(batchEnd - batchBegin, {}, [&](std::size_t index, std::size_t) {
            codes[batchBegin + index] =
                interner.findCodes(m_parts[batchBegin + index].block->getKeyColumn()->values);
        });
        for (std::size_t partIndex = batchBegin; partIndex < batchEnd; ++partIndex) {
            const ColumnPtr keys = m_parts[partIndex].block->getKeyColumn();
            for (std::uint32_t localCode = 0; localCode < keys->values.size(); ++localCode) {
                std::uint32_t& code = codes[partIndex][localCode];
                code = code != ValueInterner::invalidCode
                           ? code
                           : interner.intern(keys->values[localCode].getPackedBytes());
            }
            scannedKeyCount += keys->values.size();
        }
        // If over 15/16 of the keys are distinct, the dictionary would only cost memory.
        constexpr std::size_t minSampleSize = 100'000;
        if (scannedKeyCount > minSampleSize &&
            interner.getValues().size() > scannedKeyCount - scannedKeyCount / 16) {
            return;
        }
    }
    auto sharedKeys = std::make_shared<ValueList>(interner.releaseValues());
    sharedKeys->shrinkToFit();
    for (std::size_t i = 0; i < m_parts.size(); ++i) {
        m_parts[i].sharedKeys = sharedKeys;
        m_parts[i].sharedCodes = std::make_shared<const std::vector<std::uint32_t>>(std::move(codes[i]));
    }
}

std::size_t Store::getByteCount() const {
    std::size_t total = 0;
    for (const Part& part : m_parts) {
        total += part.block->getBytes().size();
    }
    return total;
}

std::size_t Store::getMalformedRowCount() const {
    std::size_t total = 0;
    for (const Part& part : m_parts) {
        total += part.block->getMalformedRows().size();
    }
    return total;
}

bool Store::hasTimestamps() const {
    return std::ranges::any_of(m_parts, [](const Part& part) { return part.block->hasTimestamps(); });
}

Store::RowLocation Store::locateRow(std::size_t row) const {
    const auto part = std::ranges::upper_bound(m_parts, row, {}, &Part::firstRow) - 1;
    return {static_cast<std::size_t>(part - m_parts.begin()), row - part->firstRow};
}

Message Store::getMessage(std::size_t row) const {
    const RowLocation location = locateRow(row);
    return m_parts[location.partIndex].block->getMessage(location.row);
}

std::string_view Store::getSource(std::size_t row) const {
    const RowLocation location = locateRow(row);
    return m_parts[location.partIndex].block->getSource(location.row);
}

std::size_t Store::getLineNumber(std::size_t row) const {
    const RowLocation location = locateRow(row);
    return m_parts[location.partIndex].block->getLineNumber(location.row);
}

} // namespace matchbench
