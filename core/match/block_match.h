// Evaluates one rule on one block. Each predicate runs once per distinct value, and only on rows whose
// verdict is not yet final. Pure functions.
#pragma once

#include "core/match/packed_verdicts.h"
#include "core/match/rule.h"
#include "core/messages/block.h"

namespace matchbench {

using Verdicts = std::vector<Verdict>;

// The columns of a block for `fields`, fetched in one call.
class BlockColumns {
public:
    BlockColumns(const Block& block, std::span<const FieldRequest> fields)
        : m_fields(fields), m_columns(block.getColumns(fields)), m_rowCount(block.size()) {}
    const Column& operator[](const Field& field) const;
    // Null unless exactly one column was requested.
    ColumnPtr getSingleColumn() const { return m_columns.size() == 1 ? m_columns.front() : nullptr; }
    std::size_t getRowCount() const { return m_rowCount; }

private:
    std::span<const FieldRequest> m_fields;
    std::vector<ColumnPtr> m_columns;
    std::size_t m_rowCount;
};

// Does not treat malformed rows specially; see markMalformedRows().
Verdicts evaluateRows(const Condition& condition, const BlockColumns& columns);
void evaluateKeys(const KeyPattern& pattern, const ValueList& keys, std::uint32_t keyIndex,
                  std::span<Verdict> out);

// `fields` must be rule.getFields().
PackedVerdicts evaluateBlock(const Rule& rule, std::span<const FieldRequest> fields, const Block& block);
// Sets Verdict::Unknown on the malformed rows that `rule` cannot evaluate.
PackedVerdicts markMalformedRows(const Rule& rule, const Block& block, PackedVerdicts packedVerdicts);
// `otherVerdicts` is empty if the rule has no otherMatcher.
std::vector<PackedVerdict> packVerdicts(const Verdicts& selectedVerdicts, const Verdicts& otherVerdicts);

} // namespace matchbench
