#include "core/match/key_pattern.h"

#include "core/text/bytes.h"
#include "core/text/strings.h"

#include <algorithm>
#include <bit>
#include <span>

namespace matchbench {
namespace {

bool matchesGlob(const std::vector<std::string>& fragments, std::string_view text) {
    if (!text.starts_with(fragments.front())) {
        return false;
    }
    text.remove_prefix(fragments.front().size());
    for (std::size_t i = 1; i + 1 < fragments.size(); ++i) {
        const std::size_t offset = text.find(fragments[i]);
        if (offset == notFound) {
            return false;
        }
        text.remove_prefix(offset + fragments[i].size());
    }
    return text.ends_with(fragments.back());
}

// Scans eight bytes at a time. Segments are short, so this is faster than a call to memchr.
const char* findSegmentEnd(const char* position, const char* end, char separator) {
    constexpr std::uint64_t lowBits = 0x0101010101010101;
    for (; std::endian::native == std::endian::little && end - position >= 8; position += 8) {
        const std::uint64_t word =
            loadWord<std::uint64_t>(position) ^ (lowBits * static_cast<unsigned char>(separator));
        if (const std::uint64_t zeroByteMask = (word - lowBits) & ~word & (lowBits << 7U);
            zeroByteMask != 0) {
            return position + std::countr_zero(zeroByteMask) / 8;
        }
    }
    while (position != end && *position != separator) {
        ++position;
    }
    return position;
}

// Returns the end of the key segment at `position` if `segment` matches it, and null otherwise.
inline const char* consumeSegment(const Segment& segment, std::string_view key, const char* position,
                                  const KeySyntax& keySyntax) {
    const char* const end = key.data() + key.size();
    if (segment.kind == Segment::Kind::Literal) {
        const std::size_t size = segment.text.size();
        if (static_cast<std::size_t>(end - position) < size ||
            (position + size != end && position[size] != keySyntax.separator)) {
            return nullptr;
        }
        return areBytesEqual(position, segment.text.data(), size) ? position + size : nullptr;
    }
    const char* const segmentEnd =
        segment.kind == Segment::Kind::OneOrMore ? end : findSegmentEnd(position, end, keySyntax.separator);
    return segment.matchesSegment({position, static_cast<std::size_t>(segmentEnd - position)},
                                  position == key.data(), keySyntax)
               ? segmentEnd
               : nullptr;
}

// On a mismatch, backtracks only to the most recent ZeroOrMore, which consumes one more segment. Extending a
// previous ZeroOrMore cannot produce an additional match.
bool matchesAllSegments(const KeyPattern& pattern, std::string_view key) {
    const KeySyntax& keySyntax = *pattern.keySyntax;
    const char* const end = key.data() + key.size();
    const Segment* const segmentsEnd = pattern.segments.data() + pattern.segments.size();
    const Segment* segment = pattern.segments.data();
    const Segment* backtrackSegment = nullptr;
    const char* backtrackPosition = nullptr;
    const char* position = key.data();
    for (bool isKeyConsumed = false; !isKeyConsumed;) {
        if (segment != segmentsEnd && segment->kind == Segment::Kind::ZeroOrMore) {
            backtrackSegment = ++segment;
            backtrackPosition = position;
            continue;
        }
        const char* segmentEnd =
            segment == segmentsEnd ? nullptr : consumeSegment(*segment, key, position, keySyntax);
        if (segmentEnd != nullptr) {
            ++segment;
        } else if (backtrackSegment == nullptr ||
                   keySyntax.isReserved(
                       {backtrackPosition, static_cast<std::size_t>(end - backtrackPosition)},
                       backtrackPosition == key.data())) {
            return false;
        } else {
            segment = backtrackSegment;
            segmentEnd = findSegmentEnd(backtrackPosition, end, keySyntax.separator);
            backtrackPosition = segmentEnd == end ? end : segmentEnd + 1;
        }
        isKeyConsumed = segmentEnd == end;
        position = isKeyConsumed ? end : segmentEnd + 1;
    }
    return std::all_of(segment, segmentsEnd,
                       [](const Segment& rest) { return rest.kind == Segment::Kind::ZeroOrMore; });
}

// Fast rejection: compares the last segment, if it is a literal, with the suffix of `key`, because keys share
// prefixes far more often than suffixes.
bool matchesLiteralSuffix(const KeyPattern& pattern, std::string_view key) {
    const Segment& last = pattern.segments.back();
    const std::size_t size = last.text.size();
    return last.kind != Segment::Kind::Literal ||
           (key.size() >= size && areBytesEqual(key.data() + key.size() - size, last.text.data(), size));
}

bool segmentsIntersect(const Segment& left, const Segment& right, const KeySyntax& keySyntax) {
    if (left.kind == Segment::Kind::Literal || right.kind == Segment::Kind::Literal) {
        return left.kind == Segment::Kind::Literal ? right.matchesSegment(left.text, false, keySyntax)
                                                   : left.matchesSegment(right.text, false, keySyntax);
    }
    if (left.kind != Segment::Kind::Glob || right.kind != Segment::Kind::Glob) {
        return true;
    }
    const std::string& leftSuffix = left.fragments.back();
    const std::string& rightSuffix = right.fragments.back();
    return (left.fragments[0].starts_with(right.fragments[0]) ||
            right.fragments[0].starts_with(left.fragments[0])) &&
           (leftSuffix.ends_with(rightSuffix) || rightSuffix.ends_with(leftSuffix));
}

// Whether the segments intersect pairwise up to the first multi-segment wildcard.
template <class Iterator>
bool canAlignSegments(Iterator left, const Iterator& leftEnd, Iterator right, const Iterator& rightEnd,
                      const KeySyntax& keySyntax) {
    for (; left != leftEnd && right != rightEnd; ++left, ++right) {
        if (left->isMultiSegmentWildcard() || right->isMultiSegmentWildcard()) {
            return true;
        }
        if (!segmentsIntersect(*left, *right, keySyntax)) {
            return false;
        }
    }
    return left != leftEnd ? left->isMultiSegmentWildcard()
                           : right == rightEnd || right->isMultiSegmentWildcard();
}

bool canAlignFromBothEnds(const std::vector<Segment>& left, const std::vector<Segment>& right,
                          const KeySyntax& keySyntax) {
    return canAlignSegments(left.rbegin(), left.rend(), right.rbegin(), right.rend(), keySyntax) &&
           canAlignSegments(left.begin(), left.end(), right.begin(), right.end(), keySyntax);
}

} // namespace

bool Segment::matchesSegment(std::string_view segment, bool isFirst, const KeySyntax& keySyntax) const {
    if (kind == Segment::Kind::Literal) {
        return areBytesEqual(segment, text);
    }
    if (keySyntax.isReserved(segment, isFirst) || (segment.empty() && !keySyntax.wildcardsMatchEmpty)) {
        return false;
    }
    return kind != Segment::Kind::Glob || matchesGlob(fragments, segment);
}

bool KeyPattern::matches(std::string_view key) const {
    if (keySyntax->mayBeKeySet(key)) {
        const auto keySet = keySyntax->parseKeySet(key);
        return keySet && patternsIntersect(*this, *keySet);
    }
    return !key.empty() && matchesLiteralSuffix(*this, key) && matchesAllSegments(*this, key) &&
           keySyntax->validateKey(key).empty();
}

bool KeyPattern::hasImpossibleSegment() const {
    return std::ranges::any_of(segments, [this](const Segment& segment) {
        return segment.kind == Segment::Kind::Literal && keySyntax->mayBeKeySet(segment.text);
    });
}

bool patternsIntersect(const KeyPattern& left, const KeyPattern& right) {
    if (!canAlignFromBothEnds(left.segments, right.segments, *left.keySyntax) ||
        left.hasImpossibleSegment() || right.hasImpossibleSegment()) {
        return false;
    }
    // row[j] is 1 if the first i segments of `left` and the first j segments of `right` can match the same
    // text.
    const std::size_t rightSize = right.segments.size();
    // The small-string buffer avoids an allocation for short patterns.
    std::string cells(2 * (rightSize + 1), 0);
    std::span<char> row = std::span(cells).first(rightSize + 1);
    std::span<char> nextRow = std::span(cells).last(rightSize + 1);
    row[0] = 1;
    for (std::size_t i = 0; i <= left.segments.size(); ++i) {
        const Segment* leftSegment = i < left.segments.size() ? &left.segments[i] : nullptr;
        for (std::size_t j = 0; j <= rightSize; ++j) {
            if (row[j] == 0) {
                continue;
            }
            const Segment* rightSegment = j < rightSize ? &right.segments[j] : nullptr;
            const bool isLeftMultiSegment = leftSegment != nullptr && leftSegment->isMultiSegmentWildcard();
            const bool isRightMultiSegment =
                rightSegment != nullptr && rightSegment->isMultiSegmentWildcard();
            const bool hasIntersection = leftSegment != nullptr && rightSegment != nullptr &&
                                         segmentsIntersect(*leftSegment, *rightSegment, *left.keySyntax);
            if (isLeftMultiSegment || (hasIntersection && isRightMultiSegment)) {
                nextRow[j] = 1;
            }
            if (isRightMultiSegment || (hasIntersection && isLeftMultiSegment)) {
                row[j + 1] = 1;
            }
            if (hasIntersection) {
                nextRow[j + 1] = 1;
            }
        }
        if (leftSegment != nullptr) {
            std::swap(row, nextRow);
            std::ranges::fill(nextRow, 0);
        }
    }
    return row[rightSize] != 0;
}

} // namespace matchbench
