// Searches all possible keys for one in the intersection or the difference of two pattern unions. Pure
// functions.
#pragma once

#include "core/analysis/search_result.h"
#include "core/match/key_pattern.h"

namespace matchbench {

using Segments = std::vector<std::string>;
// A key matches the union if it matches any of the patterns.
using PatternUnion = std::span<const KeyPattern* const>;

// Whether `segment` is valid as literal text in a key of `keySyntax`.
bool isValidSegment(const KeySyntax& keySyntax, std::string_view segment);

// Finds the shortest key that matches `patterns` and that matches `otherPatterns` if and only if
// `mustMatchOther`. The two unions may have different key syntaxes: keys then correspond segment by segment,
// and only keys that are valid in both are considered.
SearchResult<Segments> findKey(PatternUnion patterns, PatternUnion otherPatterns, bool mustMatchOther);

} // namespace matchbench
