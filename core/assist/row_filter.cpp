#include "core/assist/row_filter.h"

#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

void filterByText(const Block& block, std::string_view lowerCaseText, std::span<std::uint8_t> mask) {
    // One search through the whole block is several times faster than one for each message.
    std::string lowerCaseBytes(block.getBytes());
    std::ranges::transform(lowerCaseBytes, lowerCaseBytes.begin(),
                           [](char c) { return static_cast<char>(c >= 'A' && c <= 'Z' ? c | 0x20 : c); });
    const QByteArrayView haystack(lowerCaseBytes);
    qsizetype matchOffset = -1;
    for (std::size_t row = 0; row < block.size(); ++row) {
        const Span source = computeSpan(block.getSource(row), block.getBytes());
        if (matchOffset < static_cast<qsizetype>(source.begin)) {
            matchOffset =
                haystack.indexOf(QByteArrayView(lowerCaseText), static_cast<qsizetype>(source.begin));
            matchOffset = matchOffset < 0 ? haystack.size() : matchOffset;
        }
        mask[row] &= static_cast<std::size_t>(matchOffset) + lowerCaseText.size() <= source.end ? 1 : 0;
    }
}

void filterByKeyPrefix(const Block& block, const RowFilter& filter, std::span<std::uint8_t> mask) {
    const ColumnPtr keys = block.getKeyColumn();
    const std::string& keyPrefix = *filter.keyPrefix;
    for (std::size_t row = 0; row < block.size(); ++row) {
        const ValueView key = keys->at(row);
        const std::string_view text = key.getText();
        mask[row] &= key.getKind() == Kind::String && text.starts_with(keyPrefix) &&
                             (text.size() == keyPrefix.size() || text[keyPrefix.size()] == filter.separator)
                         ? 1
                         : 0;
    }
}

template <class RowPredicate>
RowIndices selectRows(const Evaluation& evaluation, const RowMask* mask, std::size_t maxRowCount,
                      RowPredicate shouldInclude) {
    RowIndices rows(maxRowCount + 1);
    std::size_t rowCount = 0;
    std::uint32_t row = 0;
    for (const Evaluation::PartPtr& part : evaluation.getParts()) {
        for (std::size_t i = 0; i < part->packedVerdicts.size(); ++i, ++row) {
            rows[rowCount] = row;
            rowCount +=
                static_cast<std::size_t>(shouldInclude(*part, i)) & (mask != nullptr ? (*mask)[row] : 1U);
        }
    }
    rows.resize(rowCount);
    return rows;
}

} // namespace

std::optional<RowMask> computeRowMask(const Store& store, const RowFilter& filter,
                                      const std::stop_token& stopToken) {
    RowMask mask(store.size(), 1);
    const std::string lowerCaseText = toLowerCase(filter.text);
    parallelFor(store.getParts().size(), stopToken, [&](std::size_t index, std::size_t) {
        const Store::Part& part = store.getParts()[index];
        const auto blockMask = std::span(mask).subspan(part.firstRow, part.block->size());
        if (filter.keyPrefix) {
            filterByKeyPrefix(*part.block, filter, blockMask);
        }
        if (!lowerCaseText.empty()) {
            filterByText(*part.block, lowerCaseText, blockMask);
        }
    });
    return stopToken.stop_requested() ? std::nullopt : std::optional(std::move(mask));
}

RowIndices getRowsForView(const Evaluation& evaluation, RowView view, const RowMask* mask) {
    using Part = const BlockVerdicts&;
    const VerdictCounts& counts = evaluation.getCounts();
    switch (view) {
    case RowView::Matched:
        return selectRows(evaluation, mask, counts.matchCount, [](Part part, std::size_t i) {
            return part.packedVerdicts[i].verdict() == Verdict::Match;
        });
    case RowView::Unmatched:
        return selectRows(evaluation, mask, counts.noMatchCount, [](Part part, std::size_t i) {
            return part.packedVerdicts[i].verdict() == Verdict::NoMatch;
        });
    case RowView::Undecided:
        return selectRows(evaluation, mask, counts.getUndecidedCount(), [](Part part, std::size_t i) {
            return part.packedVerdicts[i].verdict() > Verdict::Match;
        });
    case RowView::SemanticsDiffer:
        return selectRows(evaluation, mask, counts.differingCount, [](Part part, std::size_t i) {
            return part.packedVerdicts[i].hasSemanticsDifference();
        });
    case RowView::MultipleRules:
        return selectRows(evaluation, mask, counts.matchCount, [](Part part, std::size_t i) {
            return !part.matchCountByRow.empty() && part.matchCountByRow[i] > 1;
        });
    case RowView::All: break;
    }
    return selectRows(evaluation, mask, counts.getTotalCount(), [](Part, std::size_t) { return true; });
}

} // namespace matchbench
