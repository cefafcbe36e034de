#include "core/match/packed_verdicts.h"

#include <algorithm>

namespace matchbench {
namespace {

// A narrower `Counter` lets the vectorized loop count more verdicts per instruction.
template <class Counter, class Weight>
VerdictCounts countPackedVerdicts(std::span<const PackedVerdict> packedVerdicts, Weight getWeight) {
    Counter matchCount = 0;
    Counter errorCount = 0;
    Counter unknownCount = 0;
    Counter differingCount = 0;
    for (std::size_t i = 0; i < packedVerdicts.size(); ++i) {
        const Verdict verdict = packedVerdicts[i].verdict();
        const Counter weight = getWeight(i);
        matchCount += weight * static_cast<Counter>(verdict == Verdict::Match);
        errorCount += weight * static_cast<Counter>(verdict == Verdict::Error);
        unknownCount += weight * static_cast<Counter>(verdict == Verdict::Unknown);
        differingCount += weight * static_cast<Counter>(packedVerdicts[i].hasSemanticsDifference());
    }
    return {matchCount, 0, errorCount, unknownCount, differingCount};
}

} // namespace

std::vector<PackedVerdict> PackedVerdicts::toRowVector() const {
    std::vector<PackedVerdict> packedVerdicts(size());
    for (std::size_t row = 0; row < packedVerdicts.size(); ++row) {
        packedVerdicts[row] = (*this)[row];
    }
    return packedVerdicts;
}

VerdictCounts PackedVerdicts::countVerdicts() const {
    VerdictCounts counts;
    if (m_column) {
        counts = countPackedVerdicts<std::uint32_t>(
            m_table,
            [rowCounts = m_column->rowCountByCode.data()](std::size_t code) { return rowCounts[code]; });
    } else {
        constexpr std::size_t chunkSize = 240;
        for (std::size_t begin = 0; begin < size(); begin += chunkSize) {
            counts += countPackedVerdicts<std::uint8_t>(
                std::span(m_table).subspan(begin, std::min(chunkSize, size() - begin)),
                [](std::size_t) { return std::uint8_t{1}; });
        }
    }
    counts.noMatchCount = size() - counts.getTotalCount();
    return counts;
}

} // namespace matchbench
