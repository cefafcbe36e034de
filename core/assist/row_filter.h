// Selects the rows of a store that a view displays. Pure functions.
#pragma once

#include "core/match/evaluation.h"

namespace matchbench {

using RowIndices = std::vector<std::uint32_t>;

// Criteria that a message must satisfy, independent of its verdict.
struct RowFilter {
    std::string text;                     // Substring of the message source; ASCII case-insensitive.
    std::optional<std::string> keyPrefix; // The key equals this, or starts with it followed by `separator`.
    char separator = '/';

    bool acceptsAllRows() const { return text.empty() && !keyPrefix; }
    bool operator==(const RowFilter&) const = default;
};

// One byte per row of the store: 1 if the row satisfies the filter.
using RowMask = std::vector<std::uint8_t>;
// Returns nullopt if cancelled.
std::optional<RowMask> computeRowMask(const Store& store, const RowFilter& filter,
                                      const std::stop_token& stopToken = {});

enum class RowView { All, Matched, Unmatched, Undecided, SemanticsDiffer, MultipleRules };

// `mask` may be null.
RowIndices getRowsForView(const Evaluation& evaluation, RowView view, const RowMask* mask);

} // namespace matchbench
