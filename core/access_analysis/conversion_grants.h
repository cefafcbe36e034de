// Approximates an access formula from below by allow and deny patterns, which every target format can
// express. The conversion proves its result independently of these functions. Pure functions.
#pragma once

#include "core/access/access_formula.h"

namespace matchbench {

struct GrantPattern {
    // Has no OneOrMore segment, and a ZeroOrMore only as the last segment.
    KeyPattern pattern;
    const ConfigLine* line = nullptr; // Null for a default.
};

// A key is granted if an allow pattern matches it and no deny pattern does.
struct Grants {
    std::vector<GrantPattern> allows; // Without globs.
    std::vector<GrantPattern> denies; // Each intersects an allow pattern.
};

// `formula` must test only the key and have no Unknown effect. Appends the lines of the allow rules that have
// a glob or an inner multi-segment wildcard, which are omitted, to `omittedLines`.
Grants flattenFormula(const AccessFormula& formula, std::vector<const ConfigLine*>& omittedLines);
// Removes the patterns that have no effect.
void simplifyGrants(Grants& grants);
bool includesGrantPattern(const KeyPattern& outer, const KeyPattern& inner);
// Over-approximates the intersection of two globs.
std::optional<KeyPattern> intersectGrantPatterns(const KeyPattern& left, const KeyPattern& right);

} // namespace matchbench
