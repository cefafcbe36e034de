#include "core/messages/block.h"

#include "core/messages/block_builder.h"
#include "core/text/strings.h"

#include <algorithm>
#include <format>

namespace matchbench {

std::string ReaderWarning::toString() const {
    if (line == 0) {
        return text;
    }
    return std::format("Line {}{}: {}", line, count > 1 ? " and " + formatCount(count - 1, "other") : "",
                       text);
}

void mergeWarning(std::vector<ReaderWarning>& warnings, ReaderWarning warning) {
    const auto existing = std::ranges::find(warnings, warning.text, &ReaderWarning::text);
    if (existing == warnings.end()) {
        warnings.push_back(std::move(warning));
    } else {
        existing->count += warning.count;
    }
}

void Block::setPosition(std::size_t firstLine, std::size_t offset) {
    for (ReaderWarning& warning : m_warnings) {
        warning.line += firstLine - m_firstLine;
    }
    m_firstLine = firstLine;
    m_offset = offset;
}

std::shared_ptr<Block> Block::concatenate(const Block& first, const Block& second) {
    const BlockOptions options = BlockOptions::makeForStore();
    BlockBuilder builder(first.m_bytes + second.m_bytes, first.m_reader, options);
    std::size_t baseOffset = 0;
    for (const Block* part : {&first, &second}) {
        for (std::size_t row = 0; row < part->size(); ++row) {
            const std::string_view source =
                builder.getText().substr(baseOffset + part->m_rows[row].offset, part->m_rows[row].size);
            const MalformedRow* malformedRow = part->findMalformedRow(row);
            if (malformedRow != nullptr && malformedRow->errorScope == ParseErrorScope::WholeMessage) {
                builder.addMalformedMessage(source, malformedRow->errorMessage);
            } else {
                builder.addMessage(source);
            }
        }
        baseOffset += part->getBytes().size();
    }
    std::shared_ptr<Block> block = builder.build(baseOffset);
    block->setPosition(first.m_firstLine, first.m_offset);
    return block;
}

const MalformedRow* Block::findMalformedRow(std::size_t row) const {
    const auto iterator = std::ranges::lower_bound(m_malformedRows, row, {}, &MalformedRow::row);
    return iterator != m_malformedRows.end() && iterator->row == row ? &*iterator : nullptr;
}

void Block::decodeRow(std::size_t row, Record& record) const {
    record.reset(getBytes());
    const MalformedRow* malformedRow = findMalformedRow(row);
    if (malformedRow != nullptr && malformedRow->errorScope == ParseErrorScope::WholeMessage) {
        record.setError(ParseErrorScope::WholeMessage, malformedRow->errorMessage);
    } else {
        m_reader->decode(getSource(row), record);
    }
}

Message Block::getMessage(std::size_t row) const {
    Record& record = getThreadLocalRecord();
    decodeRow(row, record);
    Message message = record.toMessage();
    if (record.isAmbiguous) {
        const auto index = std::ranges::lower_bound(m_ambiguousRows, row) - m_ambiguousRows.begin();
        message.alternative =
            std::make_shared<const Message>(m_alternativeBlock->getMessage(static_cast<std::size_t>(index)));
    }
    return message;
}

std::vector<Column> Block::extractColumns(std::span<const FieldRequest> requests) const {
    // A row is not parsed if its shape determines every requested value (missing or null, for example). A
    // path that no message has therefore needs no parsing, and a rare field only that of the rows that have
    // it.
    const std::uint32_t shapeCount = m_shapes ? m_shapes->values.size() : 0;
    std::vector<Kind> kinds;
    std::vector<bool> mustParse(shapeCount);
    for (std::uint32_t shape = 0; shape < shapeCount; ++shape) {
        for (const auto& [field, projectionLevel] : requests) {
            kinds.push_back(m_shapes->values[shape].resolvePath(field.path).getKind());
            mustParse[shape] = mustParse[shape] || field.isKey || needsContent(kinds.back(), projectionLevel);
        }
    }
    std::vector<ColumnBuilder> builders;
    std::generate_n(std::back_inserter(builders), requests.size(), [this] { return ColumnBuilder(size()); });
    const FieldTree tree(requests);
    Record& record = getThreadLocalRecord();
    ExtractedValues values;
    for (std::size_t row = 0; row < size(); ++row) {
        if (!m_shapes || mustParse[m_shapes->codes[row]]) {
            decodeRow(row, record);
            record.extractFields(tree, values);
        } else {
            values.reset(requests.size());
            for (std::uint32_t i = 0; i < requests.size(); ++i) {
                values.setKind(i, kinds[m_shapes->codes[row] * requests.size() + i]);
            }
        }
        for (std::size_t i = 0; i < requests.size(); ++i) {
            builders[i].addValue(values[i]);
        }
    }
    std::vector<Column> columns;
    columns.reserve(builders.size());
    for (ColumnBuilder& builder : builders) {
        columns.push_back(builder.build());
    }
    return columns;
}

ColumnPtr Block::findCachedColumn(const FieldRequest& request) const {
    const std::lock_guard lock(m_cacheMutex);
    const auto iterator = std::ranges::find_if(m_cache, [&](const CachedColumn& entry) {
        return entry.request.field == request.field &&
               (entry.request.projectionLevel >= request.projectionLevel || request.field.isKey);
    });
    if (iterator == m_cache.end()) {
        return nullptr;
    }
    std::rotate(iterator, iterator + 1, m_cache.end());
    return m_cache.back().column;
}

void Block::trimCache() const {
    constexpr std::size_t minBudgetBytes = 65536;
    constexpr std::size_t entryOverheadBytes = 256;
    const std::size_t budgetBytes = std::max(getBytes().size() / 3, minBudgetBytes);
    std::size_t usedBytes = 0;
    for (std::size_t i = m_cache.size(); i-- > 0;) {
        if (m_cache[i].isPinned) {
            continue;
        }
        const bool isNewest = usedBytes == 0;
        usedBytes += m_cache[i].column->getMemoryUsage() + entryOverheadBytes;
        if (usedBytes > budgetBytes && !isNewest) {
            m_cache.erase(m_cache.begin() + static_cast<std::ptrdiff_t>(i));
        }
    }
}

std::vector<ColumnPtr> Block::getColumns(std::span<const FieldRequest> requests) const {
    std::vector<ColumnPtr> result;
    std::vector<FieldRequest> uncachedRequests;
    for (const FieldRequest& request : requests) {
        result.push_back(findCachedColumn(request));
        if (!result.back()) {
            uncachedRequests.push_back(request);
        }
    }
    if (uncachedRequests.empty()) {
        return result;
    }
    std::vector<Column> extractedColumns = extractColumns(uncachedRequests);
    const std::lock_guard lock(m_cacheMutex);
    std::size_t nextIndex = 0;
    for (ColumnPtr& column : result) {
        if (!column) {
            column = std::make_shared<const Column>(std::move(extractedColumns[nextIndex]));
            m_cache.push_back({std::move(uncachedRequests[nextIndex++]), column});
        }
    }
    trimCache();
    return result;
}

ColumnPtr Block::getKeyColumn() const {
    const FieldRequest request{Field::makeKey()};
    return getColumns({&request, 1}).front();
}

} // namespace matchbench
