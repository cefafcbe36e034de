// Parsing shared by the four key dialects: segment splitting, tokenizing, and detection of another dialect's
// wildcards. Pure functions.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench {

// Splits `text` from `offset`. A segment equal to a wildcard of `keySyntax` gets that wildcard's kind; any
// other segment is Literal.
std::vector<Segment> splitSegments(std::string_view text, std::size_t offset, const KeySyntax& keySyntax);
Tokens tokenizeKeyRule(std::string_view text, const KeySyntax& keySyntax);
std::string joinSegments(std::span<const std::string> segments, const KeySyntax& keySyntax);

// If `segment` is a literal here but a wildcard in another dialect, returns a diagnostic that names that
// dialect, with a fix that uses a wildcard of `keySyntax`.
std::optional<Diagnostic> checkForeignWildcard(const Segment& segment, bool isLast,
                                               const KeySyntax& keySyntax, Severity severity);
// Adds an error with a fix for each empty segment.
void rejectEmptySegments(std::span<const Segment> segments, const KeySyntax& keySyntax,
                         Diagnostics& diagnostics);
// Adds warnings for invisible characters, and for leading or trailing spaces and quotes.
void checkStrayCharacters(std::string_view text, Diagnostics& diagnostics);
// For dialect detection: false if `text` contains a character typical of content rules or queries.
bool isPossibleKeyRule(std::string_view text);
bool hasSegment(std::string_view text, char separator, std::string_view segment);

// Implements Dialect::canonicalizeRule for dialects in which every valid rule is canonical.
std::string copyRuleText(std::string_view text, Semantics semantics);

} // namespace matchbench
