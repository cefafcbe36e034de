// Minimum-cost alignment of the segments of a key pattern with the segments of a key. An Aligner reuses its
// cost table between keys, so it is not thread-safe.
#pragma once

#include "core/match/key_pattern.h"

namespace matchbench {

struct AlignmentStep {
    enum class State : std::uint8_t {
        LiteralMatch,  // The literal equals the key segment.
        WildcardMatch, // `keySpan` is empty if the wildcard matched zero segments.
        Mismatch,      // The rule segment does not match the key segment.
        Missing,       // The rule segment has no corresponding key segment.
        Extra,         // The key segment has no corresponding rule segment.
    };

    State state;
    std::size_t segmentIndex; // Index of the rule segment; for Extra, of the next rule segment.
    Span keySpan;

    bool isMismatch() const { return state > State::WildcardMatch; }
};

struct Alignment {
    std::vector<AlignmentStep> steps; // Empty if the input exceeds Aligner::maxCellCount.
    unsigned distance = 0;            // 0 if all segments match; small for a probable typo.

    const AlignmentStep* findFirstMismatch() const;
};

class Aligner {
public:
    // The limit on (rule segment count) x (key segment count).
    static constexpr std::size_t maxCellCount = std::size_t{1} << 18;

    explicit Aligner(const KeyPattern& pattern) : m_pattern(pattern) {}
    // The returned reference is valid until the next call.
    const Alignment& align(std::string_view key);

private:
    unsigned& getMinCost(std::size_t ruleIndex, std::size_t keyIndex) {
        return m_costTable[ruleIndex * (m_keySegments.size() + 1) + keyIndex];
    }
    unsigned computePairCost(std::size_t ruleIndex, std::size_t keyIndex) const;
    void fillCostTable();
    void traceAlignment(std::string_view key);

    const KeyPattern& m_pattern;
    std::vector<std::string_view> m_keySegments;
    std::vector<unsigned> m_costTable;
    Alignment m_alignment;
};

} // namespace matchbench
