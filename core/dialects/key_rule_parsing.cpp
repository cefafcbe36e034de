#include "core/dialects/key_rule_parsing.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

// Further diagnostics would obscure the first one.
constexpr std::size_t maxDiagnosticCount = 20;

Segment::Kind classifySegment(std::string_view text, const KeySyntax& keySyntax) {
    if (text.empty() || text.size() > 2) {
        return Segment::Kind::Literal;
    }
    if (text == keySyntax.singleWildcard) {
        return Segment::Kind::One;
    }
    if (text == keySyntax.zeroOrMoreWildcard) {
        return Segment::Kind::ZeroOrMore;
    }
    return text == keySyntax.oneOrMoreWildcard ? Segment::Kind::OneOrMore : Segment::Kind::Literal;
}

} // namespace

std::vector<Segment> splitSegments(std::string_view text, std::size_t offset, const KeySyntax& keySyntax) {
    std::vector<Segment> segments;
    segments.reserve(1 + static_cast<std::size_t>(std::ranges::count(text, keySyntax.separator)));
    while (offset <= text.size()) {
        const Span span{offset, std::min(text.find(keySyntax.separator, offset), text.size())};
        segments.push_back({classifySegment(span.getSubstring(text), keySyntax),
                            std::string(span.getSubstring(text)), span});
        offset = span.end + 1;
    }
    return segments;
}

Tokens tokenizeKeyRule(std::string_view text, const KeySyntax& keySyntax) {
    Tokens tokens;
    for (const Segment& segment : splitSegments(text, 0, keySyntax)) {
        const std::size_t begin = segment.span.begin;
        if (segment.kind != Segment::Kind::Literal) {
            tokens.push_back({segment.span, TokenRole::Wildcard});
        } else if (keySyntax.isReserved(segment.text, begin == 0)) {
            tokens.push_back({segment.span, TokenRole::Keyword});
        } else if (const std::string_view glob = keySyntax.globWildcard; !glob.empty()) {
            for (std::size_t offset = segment.text.find(glob); offset != notFound;
                 offset = segment.text.find(glob, offset + 1)) {
                tokens.push_back({{begin + offset, begin + offset + glob.size()}, TokenRole::Wildcard});
            }
        }
        if (segment.span.end < text.size()) {
            tokens.push_back({{segment.span.end, segment.span.end + 1}, TokenRole::Punctuation});
        }
    }
    return tokens;
}

std::string joinSegments(std::span<const std::string> segments, const KeySyntax& keySyntax) {
    return joinStrings(segments, {&keySyntax.separator, 1});
}

std::optional<Diagnostic> checkForeignWildcard(const Segment& segment, bool isLast,
                                               const KeySyntax& keySyntax, Severity severity) {
    if (segment.kind != Segment::Kind::Literal || segment.text.size() > 2) {
        return std::nullopt;
    }
    for (const Dialect* dialect : getDialects()) {
        const KeySyntax* foreignSyntax = dialect->keySyntax;
        const Segment::Kind kind =
            foreignSyntax != nullptr ? classifySegment(segment.text, *foreignSyntax) : Segment::Kind::Literal;
        if (kind == Segment::Kind::Literal) {
            continue;
        }
        Diagnostic diagnostic{severity, "foreign-wildcard",
                              std::format("{} is {}'s wildcard. Here it is {}.", segment.text, dialect->title,
                                          severity == Severity::Error ? "not allowed" : "literal text"),
                              segment.span};
        const std::string_view multiSegmentWildcard =
            keySyntax.zeroOrMoreWildcard.empty() ? keySyntax.oneOrMoreWildcard : keySyntax.zeroOrMoreWildcard;
        const bool allowsMultiSegmentWildcard =
            !multiSegmentWildcard.empty() && (isLast || !keySyntax.globWildcard.empty());
        const std::string_view replacement = kind != Segment::Kind::One && allowsMultiSegmentWildcard
                                                 ? multiSegmentWildcard
                                                 : keySyntax.singleWildcard;
        return std::move(diagnostic)
            .attachFix(std::format("Write {}", replacement), std::string(replacement));
    }
    return std::nullopt;
}

void rejectEmptySegments(std::span<const Segment> segments, const KeySyntax& keySyntax,
                         Diagnostics& diagnostics) {
    for (const Segment& segment : segments) {
        if (!segment.text.empty() || diagnostics.size() >= maxDiagnosticCount) {
            continue;
        }
        const bool isFirst = &segment == &segments.front();
        const std::size_t separatorOffset = isFirst ? segment.span.begin : segment.span.begin - 1;
        std::string_view positionPhrase = "have a doubled";
        if (isFirst) {
            positionPhrase = "start with";
        } else if (&segment == &segments.back()) {
            positionPhrase = "end with";
        }
        diagnostics.push_back(
            makeError("empty-segment", {separatorOffset, separatorOffset + 1},
                      std::format("A {} cannot be empty, so the rule cannot {} \"{}\".",
                                  keySyntax.segmentNoun, positionPhrase, keySyntax.separator))
                .attachFix(std::format("Remove the \"{}\"", keySyntax.separator), ""));
    }
}

void checkStrayCharacters(std::string_view text, Diagnostics& diagnostics) {
    if (findFirstError(diagnostics) != nullptr) {
        return;
    }
    for (std::size_t offset = 0; offset < text.size() && diagnostics.size() < maxDiagnosticCount;) {
        if (text[offset] > '\'' && text[offset] < 0x7F) {
            ++offset;
            continue;
        }
        const Character character = decodeCharacterAt(text, offset);
        const Span span{offset, offset + character.size};
        const bool isAtBoundary = offset == 0 || span.end == text.size();
        if (isInvisible(character.codePoint) || (character.codePoint == ' ' && isAtBoundary)) {
            diagnostics.push_back(
                makeWarning("invisible-character", span,
                            std::format("The rule contains {}, so it matches only keys that contain it too.",
                                        describeCharacter(character.codePoint)))
                    .attachFix("Remove it", ""));
        } else if (isAtBoundary && (character.codePoint == '"' || character.codePoint == '\'' ||
                                    toAsciiQuote(character.codePoint))) {
            diagnostics.push_back(
                makeWarning("stray-quote", span,
                            "This quote is part of the rule, so it matches only keys that contain it too.")
                    .attachFix("Remove it", ""));
        }
        offset = span.end;
    }
}

bool isPossibleKeyRule(std::string_view text) {
    return text.find_first_of("{[\"\n") == notFound;
}

bool hasSegment(std::string_view text, char separator, std::string_view segment) {
    return std::ranges::contains(splitString(text, separator), segment);
}

std::string copyRuleText(std::string_view text, Semantics /*semantics*/) {
    return std::string(text);
}

} // namespace matchbench
