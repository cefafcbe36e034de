// The verdict of each row of a block. For a rule that reads one field, it stores one verdict per distinct
// value and resolves rows on access. Immutable and thread-safe.
#pragma once

#include "core/match/verdict.h"
#include "core/messages/column.h"

namespace matchbench {

class PackedVerdicts {
public:
    PackedVerdicts() = default;
    explicit PackedVerdicts(std::vector<PackedVerdict> verdictsByRow) : m_table(std::move(verdictsByRow)) {}
    // `table` is indexed by the value codes of `column`, or by row if `column` is null.
    PackedVerdicts(std::vector<PackedVerdict> table, ColumnPtr column)
        : m_table(std::move(table)), m_column(std::move(column)) {}

    std::size_t size() const { return m_column ? m_column->codes.size() : m_table.size(); }
    PackedVerdict operator[](std::size_t row) const { return m_table[m_column ? m_column->codes[row] : row]; }
    std::vector<PackedVerdict> toRowVector() const;
    VerdictCounts countVerdicts() const;

private:
    std::vector<PackedVerdict> m_table;
    ColumnPtr m_column;
};

} // namespace matchbench
