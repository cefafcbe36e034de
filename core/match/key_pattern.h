// The intermediate representation of Zenoh, TopicMatcher, MQTT and NATS rules: a sequence of segment
// patterns. Matching compares bytes, in at most (rule segment count) x (key segment count) steps. Immutable
// and thread-safe.
#pragma once

#include "core/text/diagnostic.h"

#include <cstdint>

namespace matchbench {

struct KeyPattern;

// The key format and wildcard syntax of a dialect.
struct KeySyntax {
    char separator = '/';
    std::string_view segmentNoun;
    // Each is empty if the dialect does not have that wildcard.
    std::string_view singleWildcard;
    std::string_view zeroOrMoreWildcard;
    std::string_view oneOrMoreWildcard;
    std::string_view globWildcard;
    bool wildcardsMatchEmpty = false;
    // No wildcard matches a segment that starts with this character.
    char reservedPrefix = '\0';
    bool reservesFirstSegmentOnly = false;
    // Returns the reason that `key` is invalid in the dialect, or an empty string if it is valid.
    std::string_view (*validateKey)(std::string_view key) = nullptr;
    // Parses a key that has wildcards (all of which contain '*') as the set of keys that it denotes. Null if
    // the dialect's keys cannot have wildcards.
    std::optional<KeyPattern> (*parseKeySet)(std::string_view key) = nullptr;

    bool isReserved(std::string_view segment, bool isFirst) const {
        return reservedPrefix != '\0' && segment.starts_with(reservedPrefix) &&
               (isFirst || !reservesFirstSegmentOnly);
    }
    bool mayBeKeySet(std::string_view key) const { return parseKeySet != nullptr && key.contains('*'); }
};

struct Segment {
    enum class Kind : std::uint8_t {
        Literal,
        Glob, // Matches `fragments` in order, with any text between them.
        One,
        ZeroOrMore,
        OneOrMore, // Valid only as the last segment. Matches any non-empty remainder of the key.
    };

    Kind kind = Kind::Literal;
    std::string text; // In the dialect's syntax.
    Span span;
    std::vector<std::string> fragments;

    bool isMultiSegmentWildcard() const { return kind == Kind::ZeroOrMore || kind == Kind::OneOrMore; }
    // `segment` is one segment of a key; `isFirst` is true for the key's first segment.
    bool matchesSegment(std::string_view segment, bool isFirst, const KeySyntax& keySyntax) const;
};

struct KeyPattern {
    const KeySyntax* keySyntax = nullptr;
    std::vector<Segment> segments;

    bool matches(std::string_view key) const;
    // Whether a literal segment contains text that a key would interpret as a wildcard, so that no concrete
    // key matches it.
    bool hasImpossibleSegment() const;
};

// False only if no key matches both patterns. Exact if their KeySyntax has parseKeySet.
bool patternsIntersect(const KeyPattern& left, const KeyPattern& right);

} // namespace matchbench
