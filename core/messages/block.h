// A contiguous range of a capture: its source bytes, the byte range of each message, and lazily extracted
// columns. Thread-safe: immutable except for the column cache, which a mutex guards.
#pragma once

#include "core/messages/column.h"
#include "core/messages/reader.h"

#include <QByteArray>

#include <mutex>

namespace matchbench {

// An assumption that the reader made, or input that it skipped, with the number of occurrences.
struct ReaderWarning {
    std::string text;
    std::size_t line = 0; // Of the first occurrence; 0 if the warning applies to the whole input.
    std::size_t count = 1;

    std::string toString() const;
};

void mergeWarning(std::vector<ReaderWarning>& warnings, ReaderWarning warning);

struct MalformedRow {
    std::uint32_t row;
    ParseErrorScope errorScope;
    std::string errorMessage;
};

// The columns to fill in the same pass that validates the messages.
struct BlockOptions {
    std::vector<FieldRequest> fields;
    bool recordShapes = false;

    // For blocks that stay in a Store and are evaluated again after each rule edit.
    static BlockOptions makeForStore() { return {{{Field::makeKey()}}, true}; }
};

class Block {
public:
    std::size_t size() const { return m_rows.size(); }
    std::string_view getBytes() const {
        return {m_bytes.constData(), static_cast<std::size_t>(m_bytes.size())};
    }
    const std::shared_ptr<const Reader>& getReader() const { return m_reader; }
    std::string_view getSource(std::size_t row) const {
        return getBytes().substr(m_rows[row].offset, m_rows[row].size);
    }
    std::size_t getLineNumber(std::size_t row) const { return m_firstLine + m_rows[row].lineOffset; }
    // The offset of the block's first byte in the decoded input.
    std::size_t getOffset() const { return m_offset; }
    std::size_t getLineBreakCount() const { return m_lineBreakCount; }
    bool hasTimestamps() const { return m_hasTimestamps; }
    std::span<const MalformedRow> getMalformedRows() const { return m_malformedRows; }
    std::span<const ReaderWarning> getWarnings() const { return m_warnings; }
    Message getMessage(std::size_t row) const;
    // The rows that have a Message::alternative, in ascending order, and a block of those alternatives.
    std::span<const std::uint32_t> getAmbiguousRows() const { return m_ambiguousRows; }
    const std::shared_ptr<const Block>& getAlternativeBlock() const { return m_alternativeBlock; }
    // Has one element per row, or none if no row omits anything.
    std::span<const OmittedPart> getOmittedParts() const { return m_omittedParts; }
    bool hasKeyTemplates() const { return m_hasKeyTemplates; }

    // Returns one column per request. All uncached columns are extracted together, in at most one pass.
    std::vector<ColumnPtr> getColumns(std::span<const FieldRequest> requests) const;
    ColumnPtr getKeyColumn() const;
    // The shape of each payload (see JsonDocument::computeShape). Null if shapes were not recorded, or the
    // distinct shapes exceeded their memory budget.
    const Column* getShapeColumn() const { return m_shapes ? &*m_shapes : nullptr; }

    // Not thread-safe: call it only before the block is shared.
    void setPosition(std::size_t firstLine, std::size_t offset);
    // Precondition: `second` directly follows `first` in the same input.
    static std::shared_ptr<Block> concatenate(const Block& first, const Block& second);

private:
    friend class BlockBuilder;

    struct Row {
        std::uint32_t offset;
        std::uint32_t size;
        std::uint32_t lineOffset;
    };
    struct CachedColumn {
        FieldRequest request;
        ColumnPtr column;
        bool isPinned = false;
    };

    const MalformedRow* findMalformedRow(std::size_t row) const;
    void decodeRow(std::size_t row, Record& record) const;
    std::vector<Column> extractColumns(std::span<const FieldRequest> requests) const;
    ColumnPtr findCachedColumn(const FieldRequest& request) const;
    void trimCache() const;

    QByteArray m_bytes;
    std::shared_ptr<const Reader> m_reader;
    std::vector<Row> m_rows;
    std::vector<MalformedRow> m_malformedRows;
    std::vector<ReaderWarning> m_warnings;
    std::vector<OmittedPart> m_omittedParts;
    std::vector<std::uint32_t> m_ambiguousRows;
    std::shared_ptr<const Block> m_alternativeBlock;
    std::optional<Column> m_shapes;
    std::size_t m_firstLine = 1;
    std::size_t m_offset = 0;
    std::size_t m_lineBreakCount = 0;
    bool m_hasTimestamps = false;
    bool m_hasKeyTemplates = false;

    mutable std::mutex m_cacheMutex;
    mutable std::vector<CachedColumn> m_cache; // Least recently used first.
};

using BlockPtr = std::shared_ptr<const Block>;

} // namespace matchbench
