#include "core/assist/fix_candidates.h"
#include "core/dialects/key_rule_parsing.h"
#include "core/explain/alignment.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <map>

namespace matchbench {
namespace {

using State = AlignmentStep::State;

// The kind of rule segment to generate for a key segment that the rule does not match.
enum class ReplacementKind { Literal, Glob, SingleWildcard, MultiWildcard };

std::string makeReplacementSegment(ReplacementKind replacementKind, std::string_view expected,
                                   std::string_view actual, bool isFirst, const KeySyntax& keySyntax) {
    const auto commonPrefixLength = findCharacterStart(
        actual, static_cast<std::size_t>(std::ranges::mismatch(expected, actual).in2 - actual.begin()));
    if (replacementKind == ReplacementKind::Literal || keySyntax.isReserved(actual, isFirst) ||
        actual.empty()) {
        return std::string(actual);
    }
    if (replacementKind == ReplacementKind::Glob && commonPrefixLength > 0 &&
        !keySyntax.globWildcard.empty()) {
        return std::string(actual.substr(0, commonPrefixLength)).append(keySyntax.globWildcard);
    }
    const std::string_view multiSegmentWildcard =
        keySyntax.zeroOrMoreWildcard.empty() ? keySyntax.oneOrMoreWildcard : keySyntax.zeroOrMoreWildcard;
    return std::string(replacementKind == ReplacementKind::MultiWildcard && !multiSegmentWildcard.empty()
                           ? multiSegmentWildcard
                           : keySyntax.singleWildcard);
}

std::string replaceMismatchedSegments(const Rule& rule, const Alignment& alignment, std::string_view key,
                                      ReplacementKind replacementKind) {
    const KeyPattern& pattern = *rule.getKeyPattern();
    const KeySyntax& keySyntax = *pattern.keySyntax;
    std::vector<std::string> segments;
    for (const AlignmentStep& step : alignment.steps) {
        const bool isExtra = step.state == State::Extra;
        const std::string_view sourceText =
            isExtra ? "" : pattern.segments[step.segmentIndex].span.getSubstring(rule.text);
        if (!step.isMismatch()) {
            segments.emplace_back(sourceText);
        } else if (step.state != State::Missing) {
            segments.push_back(makeReplacementSegment(
                replacementKind == ReplacementKind::MultiWildcard && !isExtra
                    ? ReplacementKind::SingleWildcard
                    : replacementKind,
                sourceText, step.keySpan.getSubstring(key), step.keySpan.begin == 0, keySyntax));
        }
        const bool endsWithMultiSegmentWildcard = !segments.empty() && !segments.back().empty() &&
                                                  (segments.back() == keySyntax.zeroOrMoreWildcard ||
                                                   segments.back() == keySyntax.oneOrMoreWildcard);
        if (endsWithMultiSegmentWildcard && keySyntax.globWildcard.empty()) {
            break; // In dialects without globs, a multi-segment wildcard must be last.
        }
        if (endsWithMultiSegmentWildcard && segments.size() > 1 &&
            segments[segments.size() - 2] == segments.back()) {
            segments.pop_back();
        }
    }
    return rule.text.substr(0, pattern.segments.front().span.begin) + joinSegments(segments, keySyntax);
}

} // namespace

FixCandidates widenKeyRule(const Rule& rule, std::string_view key) {
    Aligner aligner(*rule.getKeyPattern());
    const Alignment& alignment = aligner.align(key);
    FixCandidates candidates;
    for (const ReplacementKind replacementKind :
         {ReplacementKind::Literal, ReplacementKind::Glob, ReplacementKind::SingleWildcard,
          ReplacementKind::MultiWildcard}) {
        const std::string text = replaceMismatchedSegments(rule, alignment, key, replacementKind);
        candidates.push_back({text, text});
    }
    // If the dialect has no multi-segment wildcard, the closest generalization matches the siblings of `key`.
    const KeySyntax& keySyntax = *rule.getKeyPattern()->keySyntax;
    const std::size_t lastSeparatorOffset = key.rfind(keySyntax.separator);
    if (keySyntax.zeroOrMoreWildcard.empty() && keySyntax.oneOrMoreWildcard.empty() &&
        lastSeparatorOffset != notFound) {
        const std::string siblingPattern =
            std::string(key.substr(0, lastSeparatorOffset + 1)).append(keySyntax.singleWildcard);
        candidates.push_back({siblingPattern, siblingPattern});
    }
    return candidates;
}

FixCandidates narrowKeyRule(const Rule& rule, std::string_view key,
                            std::span<const Message> retainedMessages) {
    const KeyPattern& pattern = *rule.getKeyPattern();
    const KeySyntax& keySyntax = *pattern.keySyntax;
    // For each wildcard, its narrower replacements and the number of retained keys that each still matches.
    std::vector<std::map<std::string, std::size_t>> matchCounts(pattern.segments.size());
    Aligner aligner(pattern);
    for (const Message& message : retainedMessages) {
        for (const AlignmentStep& step : aligner.align(*message.key).steps) {
            if (step.state != State::WildcardMatch) {
                continue;
            }
            const Segment& segment = pattern.segments[step.segmentIndex];
            const std::string_view matchedText = step.keySpan.getSubstring(*message.key);
            std::vector<std::string> parts(splitString(matchedText, keySyntax.separator).size(),
                                           std::string(keySyntax.singleWildcard));
            std::vector<std::string> replacements{std::string(matchedText)};
            if (segment.isMultiSegmentWildcard() && !matchedText.empty()) {
                replacements.push_back(joinSegments(parts, keySyntax));
                replacements.push_back(std::string(splitString(matchedText, keySyntax.separator).front()) +
                                       keySyntax.separator + segment.text);
                parts.back() = splitString(matchedText, keySyntax.separator).back();
                replacements.push_back(keySyntax.globWildcard.empty()
                                           ? joinSegments(parts, keySyntax)
                                           : segment.text + keySyntax.separator + parts.back());
            } else if (!keySyntax.globWildcard.empty() && !matchedText.empty()) {
                replacements.push_back(
                    std::string(matchedText.substr(0, decodeCharacterAt(matchedText, 0).size))
                        .append(keySyntax.globWildcard));
            }
            for (const std::string& replacement : replacements) {
                ++matchCounts[step.segmentIndex][replacement];
            }
        }
    }
    std::multimap<std::size_t, std::string, std::greater<>> ranked;
    for (std::size_t i = 0; i < matchCounts.size(); ++i) {
        for (const auto& [replacement, count] : matchCounts[i]) {
            Span span = pattern.segments[i].span;
            if (replacement.empty() && pattern.segments[i].isMultiSegmentWildcard()) {
                span = i > 0 ? Span{span.begin - 1, span.end}
                             : Span{span.begin, std::min(span.end + 1, rule.text.size())};
            }
            ranked.emplace(count, Edit{span, replacement}.applyTo(rule.text));
        }
    }
    FixCandidates candidates;
    for (const auto& [count, text] : ranked) {
        if (text != key) {
            candidates.push_back({text, text});
        }
    }
    return candidates;
}

} // namespace matchbench
