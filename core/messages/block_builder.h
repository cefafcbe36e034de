// Collects the messages that a Reader finds in a buffer, and fills the requested columns in the same pass.
// Not thread-safe.
#pragma once

#include "core/messages/block.h"
#include "core/text/strings.h"

namespace matchbench {

// Reused because the parsers in a Record are expensive to construct.
Record& getThreadLocalRecord();

class BlockBuilder {
public:
    BlockBuilder(QByteArray bytes, std::shared_ptr<const Reader> reader, const BlockOptions& options);

    std::string_view getText() const { return m_block->getBytes(); }
    // Runs the reader from `offset` and returns the offset of the first unconsumed byte.
    std::size_t readMessages(std::size_t offset, bool atEnd);
    // The block retains only the first `consumedBytes` bytes.
    std::shared_ptr<Block> build(std::size_t consumedBytes);

    // Called by readers, in input order. Each `source` must be a view into getText().
    void addMessage(std::string_view source);
    bool addIfWellFormed(std::string_view source);
    bool addIfWellFormed(const Line& line);
    void addMalformedMessage(std::string_view source, std::string errorMessage);
    // Records a warning at the line of `source`, without adding a row.
    void addWarning(std::string_view source, std::string_view warningText);

private:
    void decodeMessage(std::string_view source);
    std::shared_ptr<Block> buildAlternativeBlock() const;
    void commitRow(std::string_view source);
    std::uint32_t countLineBreaksBefore(const char* position);

    std::shared_ptr<Block> m_block = std::make_shared<Block>();
    const BlockOptions& m_options;
    Record& m_record = getThreadLocalRecord();
    FieldTree m_fields;
    ExtractedValues m_values;
    std::vector<ColumnBuilder> m_columns;
    std::optional<ColumnBuilder> m_shapes;
    const char* m_lineScanPosition = nullptr; // End of the text that m_block->m_lineBreakCount covers.
};

std::string formatSizeLimitError();

} // namespace matchbench
