// The result of evaluating a rule on a message, and counts of results. Value types.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace matchbench {

enum class Verdict : std::uint8_t {
    NoMatch,
    Match,
    Error,   // The upstream engine throws on this message.
    Unknown, // Matchbench cannot determine the result.
};

constexpr Verdict toVerdict(bool matches) {
    return matches ? Verdict::Match : Verdict::NoMatch;
}

constexpr std::string_view nameOf(Verdict verdict) {
    constexpr std::array<std::string_view, 4> names{"no-match", "match", "error", "unknown"};
    return names[static_cast<std::size_t>(verdict)];
}

// One byte that holds a verdict and whether the other semantics give a different verdict.
class PackedVerdict {
public:
    constexpr PackedVerdict() = default;
    constexpr explicit PackedVerdict(Verdict verdict, bool semanticsDiffer = false)
        : m_bits(static_cast<Bits>(static_cast<unsigned>(verdict) |
                                   (semanticsDiffer ? semanticsDifferenceBit : 0U))) {}
    constexpr Verdict verdict() const {
        return static_cast<Verdict>(static_cast<std::uint8_t>(m_bits) & (semanticsDifferenceBit - 1));
    }
    constexpr bool hasSemanticsDifference() const {
        return (static_cast<unsigned>(m_bits) & semanticsDifferenceBit) != 0;
    }
    bool operator==(const PackedVerdict&) const = default;

private:
    enum class Bits : std::uint8_t {}; // Not a character type, so that stores do not alias everything.
    static constexpr unsigned semanticsDifferenceBit = 4;
    Bits m_bits{};
};

struct VerdictCounts {
    std::size_t matchCount = 0;
    std::size_t noMatchCount = 0;
    std::size_t errorCount = 0;
    std::size_t unknownCount = 0;
    std::size_t differingCount = 0;

    std::size_t getUndecidedCount() const { return errorCount + unknownCount; }
    std::size_t getTotalCount() const { return matchCount + noMatchCount + getUndecidedCount(); }
    VerdictCounts& operator+=(const VerdictCounts& other);
    bool operator==(const VerdictCounts&) const = default;
};

} // namespace matchbench
