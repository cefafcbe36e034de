#include "core/explain/alignment.h"

#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

using State = AlignmentStep::State;

constexpr unsigned typoCost = 2;
constexpr unsigned similarCost = 4;
constexpr unsigned differentCost = 6;
constexpr unsigned indelCost = 7;

unsigned computeIndelCost(std::string_view text) {
    return text.empty() ? typoCost : indelCost;
}

// Compares only the common prefix and suffix, because it runs for every segment pair of every distinct key.
unsigned computeSubstitutionCost(std::string_view expected, std::string_view actual) {
    if (!expected.empty() && expected.size() <= 2 && contains("+*#>", expected[0])) {
        return typoCost;
    }
    const auto isEqualIgnoringCase = [](char left, char right) { return (left | 0x20) == (right | 0x20); };
    const auto commonPrefixSize = static_cast<std::size_t>(
        std::ranges::mismatch(expected, actual, isEqualIgnoringCase).in1 - expected.begin());
    const auto commonSuffixSize = static_cast<std::size_t>(
        std::mismatch(expected.rbegin(), expected.rend(), actual.rbegin(), actual.rend(), isEqualIgnoringCase)
            .first -
        expected.rbegin());
    const std::size_t maxSize = std::max(expected.size(), actual.size());
    if (commonPrefixSize == maxSize) {
        return typoCost;
    }
    const std::size_t commonSize = commonPrefixSize + commonSuffixSize;
    if (commonSize + 1 >= maxSize && maxSize > 3) {
        return typoCost + 1;
    }
    return 2 * commonSize >= maxSize ? similarCost : differentCost;
}

} // namespace

const AlignmentStep* Alignment::findFirstMismatch() const {
    const auto mismatch = std::ranges::find_if(steps, &AlignmentStep::isMismatch);
    return mismatch == steps.end() ? nullptr : &*mismatch;
}

unsigned Aligner::computePairCost(std::size_t ruleIndex, std::size_t keyIndex) const {
    const Segment& expected = m_pattern.segments[ruleIndex];
    const std::string_view actual = m_keySegments[keyIndex];
    if (expected.kind == Segment::Kind::Literal) {
        return actual == expected.text ? 0 : computeSubstitutionCost(expected.text, actual);
    }
    const bool matchesRemainder =
        expected.kind == Segment::Kind::OneOrMore && keyIndex + 1 < m_keySegments.size();
    if (matchesRemainder || expected.matchesSegment(actual, keyIndex == 0, *m_pattern.keySyntax)) {
        return 0;
    }
    return expected.kind == Segment::Kind::Glob ? computeSubstitutionCost(expected.text, actual) : typoCost;
}

// getMinCost(i, j) is the minimum cost of aligning the rule from segment i with the key from segment j.
void Aligner::fillCostTable() {
    const std::size_t ruleSegmentCount = m_pattern.segments.size();
    const std::size_t keySegmentCount = m_keySegments.size();
    m_costTable.resize((ruleSegmentCount + 1) * (keySegmentCount + 1));
    getMinCost(ruleSegmentCount, keySegmentCount) = 0;
    for (std::size_t j = keySegmentCount; j-- > 0;) {
        getMinCost(ruleSegmentCount, j) =
            getMinCost(ruleSegmentCount, j + 1) + computeIndelCost(m_keySegments[j]);
    }
    for (std::size_t i = ruleSegmentCount; i-- > 0;) {
        const Segment& segment = m_pattern.segments[i];
        const unsigned skipCost =
            segment.kind == Segment::Kind::ZeroOrMore ? 0 : computeIndelCost(segment.text);
        getMinCost(i, keySegmentCount) = getMinCost(i + 1, keySegmentCount) + skipCost;
        for (std::size_t j = keySegmentCount; j-- > 0;) {
            const unsigned remainingCost =
                segment.kind == Segment::Kind::OneOrMore
                    ? 0
                    : getMinCost(segment.isMultiSegmentWildcard() ? i : i + 1, j + 1);
            getMinCost(i, j) =
                std::min({computePairCost(i, j) + remainingCost, getMinCost(i + 1, j) + skipCost,
                          getMinCost(i, j + 1) + computeIndelCost(m_keySegments[j])});
        }
    }
}

// Among steps of equal cost, prefers pairing two segments, so that a mismatch is reported as late as
// possible.
void Aligner::traceAlignment(std::string_view key) {
    std::vector<AlignmentStep>& steps = m_alignment.steps;
    const std::size_t ruleSegmentCount = m_pattern.segments.size();
    for (std::size_t i = 0, j = 0; i < ruleSegmentCount || j < m_keySegments.size();) {
        const bool hasKeySegment = j < m_keySegments.size();
        const Span keySpan =
            hasKeySegment ? computeSpan(m_keySegments[j], key) : Span{key.size(), key.size()};
        const Span emptySpan{keySpan.begin, keySpan.begin};
        const Segment::Kind kind = i < ruleSegmentCount ? m_pattern.segments[i].kind : Segment::Kind::Literal;
        const unsigned cost = i < ruleSegmentCount && hasKeySegment ? computePairCost(i, j) : 0;
        const State matchState = kind == Segment::Kind::Literal ? State::LiteralMatch : State::WildcardMatch;
        const State pairState = cost > 0 ? State::Mismatch : matchState;
        const bool continuesPreviousStep =
            !steps.empty() && steps.back().segmentIndex == i && steps.back().state != State::Extra;
        if (kind == Segment::Kind::ZeroOrMore && getMinCost(i, j) == getMinCost(i + 1, j)) {
            if (!continuesPreviousStep) {
                steps.push_back({State::WildcardMatch, i, emptySpan});
            }
            ++i;
        } else if (kind == Segment::Kind::ZeroOrMore && getMinCost(i, j) == cost + getMinCost(i, j + 1)) {
            if (continuesPreviousStep && pairState == State::WildcardMatch &&
                steps.back().state == State::WildcardMatch) {
                steps.back().keySpan.end = keySpan.end;
            } else {
                steps.push_back({pairState, i, keySpan});
            }
            ++j;
        } else if (kind == Segment::Kind::OneOrMore && hasKeySegment && getMinCost(i, j) == cost) {
            steps.push_back({pairState, i++, {keySpan.begin, key.size()}});
            j = m_keySegments.size();
        } else if (i < ruleSegmentCount && hasKeySegment && !m_pattern.segments[i].isMultiSegmentWildcard() &&
                   getMinCost(i, j) == cost + getMinCost(i + 1, j + 1)) {
            steps.push_back({pairState, i++, keySpan});
            ++j;
        } else if (hasKeySegment &&
                   getMinCost(i, j) == getMinCost(i, j + 1) + computeIndelCost(m_keySegments[j])) {
            steps.push_back({State::Extra, i, keySpan});
            ++j;
        } else {
            steps.push_back({State::Missing, i++, emptySpan});
        }
    }
}

const Alignment& Aligner::align(std::string_view key) {
    m_keySegments.clear();
    m_alignment.steps.clear();
    m_alignment.distance = UINT16_MAX;
    for (std::size_t begin = 0; begin <= key.size(); begin += m_keySegments.back().size() + 1) {
        m_keySegments.push_back(key.substr(begin, key.find(m_pattern.keySyntax->separator, begin) - begin));
        if (m_keySegments.size() * m_pattern.segments.size() > maxCellCount) {
            return m_alignment;
        }
    }
    fillCostTable();
    m_alignment.distance = getMinCost(0, 0);
    traceAlignment(key);
    return m_alignment;
}

} // namespace matchbench
