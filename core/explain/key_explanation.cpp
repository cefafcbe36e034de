#include "core/dialects/dialect.h"
#include "core/explain/explanation.h"
#include "core/text/similarity.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

using State = AlignmentStep::State;

class KeyExplainer {
public:
    KeyExplainer(const Rule& rule, std::string_view key, Explanation& out)
        : m_rule(rule), m_pattern(*rule.getKeyPattern()), m_keySyntax(*m_pattern.keySyntax),
          m_segmentNoun(m_keySyntax.segmentNoun), m_key(key), m_out(out) {}

    void buildExplanation() {
        const std::string_view validationError = m_keySyntax.validateKey(m_key);
        if (validationError.empty() && m_keySyntax.mayBeKeySet(m_key)) {
            const bool matches = m_out.verdict == Verdict::Match;
            setExplanation(
                "the key has wildcards and does not intersect the rule",
                std::format("The key has wildcards, so it is itself a set of keys; it and the rule {}.",
                            matches ? "intersect" : "do not intersect"));
            return;
        }
        m_out.alignment = Aligner(m_pattern).align(m_key);
        const AlignmentStep* mismatch = m_out.alignment.findFirstMismatch();
        if (m_out.verdict == Verdict::Match) {
            explainMatch();
        } else if (!validationError.empty()) {
            setExplanation(
                std::format("invalid {} key: {}", m_rule.dialect->title, validationError),
                std::format("The key is invalid in {}: {}.", m_rule.dialect->title, validationError));
        } else if (mismatch == nullptr) {
            setExplanation("the key does not match",
                           std::format("The key does not match. The mismatch cannot be located, because the "
                                       "rule and the key exceed the limit of {} {} pairs to compare.",
                                       Aligner::maxCellCount, m_segmentNoun));
        } else {
            explainMismatch(*mismatch);
        }
    }

private:
    void setExplanation(std::string cause, std::string sentence) {
        m_out.cause = std::move(cause);
        m_out.sentence = std::move(sentence);
    }
    std::string getRuleSegmentText(const AlignmentStep& step) const {
        return escapeAndTruncate(m_pattern.segments[step.segmentIndex].span.getSubstring(m_rule.text));
    }
    std::string quoteKeySegment(const AlignmentStep& step) const {
        return quoteExcerpt(step.keySpan.getSubstring(m_key));
    }
    // The one-based position in the key, such as "level 6".
    std::string describePosition(const AlignmentStep& step) const {
        return std::format(
            "{} {}", m_segmentNoun,
            1 + std::ranges::count(m_key.substr(0, step.keySpan.begin), m_keySyntax.separator));
    }
    // Names the separator that creates an empty segment, such as "leading slash".
    std::string describeExtraSeparator(bool isFirst, bool isLast) const {
        const std::string name = m_keySyntax.separator == '/' ? "slash" : "dot";
        if (isFirst) {
            return "leading " + name;
        }
        return (isLast ? "final " : "doubled ") + name;
    }
    std::string describeWildcardMatch(const AlignmentStep& step) const {
        const bool isEmptyMatch =
            step.keySpan.empty() && m_pattern.segments[step.segmentIndex].isMultiSegmentWildcard();
        return std::format("{} matched {}", getRuleSegmentText(step),
                           isEmptyMatch ? std::format("zero {}s", m_segmentNoun) : quoteKeySegment(step));
    }

    void explainMatch() {
        constexpr std::size_t maxListedWildcards = 4;
        std::vector<std::string> wildcardMatches;
        for (const AlignmentStep& step : m_out.alignment.steps) {
            if (step.state == State::WildcardMatch && wildcardMatches.size() < maxListedWildcards) {
                wildcardMatches.push_back(describeWildcardMatch(step));
            }
        }
        m_out.sentence = wildcardMatches.empty() ? std::format("Every {} matches.", m_segmentNoun)
                                                 : std::format("Every {} matches: {}.", m_segmentNoun,
                                                               joinStrings(wildcardMatches, ", "));
    }

    void explainMismatch(const AlignmentStep& mismatch) {
        const std::vector<Segment>& segments = m_pattern.segments;
        m_out.span = mismatch.segmentIndex < segments.size() ? segments[mismatch.segmentIndex].span
                                                             : Span{m_rule.text.size(), m_rule.text.size()};
        if (mismatch.state == State::Mismatch) {
            explainDifferentSegment(mismatch);
        } else if (mismatch.state == State::Missing) {
            explainMissingSegment(mismatch);
        } else {
            explainExtraSegment(mismatch);
        }
        const char otherSeparator = m_keySyntax.separator == '/' ? '.' : '/';
        if (!contains(m_key, m_keySyntax.separator) && contains(m_key, otherSeparator) &&
            segments.size() > 1) {
            m_out.sentence += std::format(" The key is separated by \"{}\", but {} splits at \"{}\".",
                                          otherSeparator, m_rule.dialect->title, m_keySyntax.separator);
        } else if (const auto otherMismatchCount = static_cast<std::size_t>(std::ranges::count_if(
                                                       m_out.alignment.steps, &AlignmentStep::isMismatch)) -
                                                   1;
                   otherMismatchCount > 0) {
            m_out.sentence += std::format(" The key also differs at {}.",
                                          formatCount(otherMismatchCount, "other position"));
        }
    }

    void explainDifferentSegment(const AlignmentStep& mismatch) {
        const Segment& expected = m_pattern.segments[mismatch.segmentIndex];
        const std::string_view text = mismatch.keySpan.getSubstring(m_key);
        const auto lintDiagnostic =
            std::ranges::find_if(m_rule.diagnostics, [&](const Diagnostic& diagnostic) {
                return diagnostic.span == expected.span &&
                       (diagnostic.code.ends_with("-wildcard") || diagnostic.code == "never-matches");
            });
        if (expected.kind != Segment::Kind::Literal &&
            m_keySyntax.isReserved(text, mismatch.keySpan.begin == 0)) {
            const std::string cause =
                m_keySyntax.reservesFirstSegmentOnly
                    ? std::format("a leading wildcard skips keys that start with {}",
                                  m_keySyntax.reservedPrefix)
                    : std::format("wildcards never match or cross a {} that starts with {}", m_segmentNoun,
                                  m_keySyntax.reservedPrefix);
            setExplanation(cause, std::format("{} cannot match {}: {}.", getRuleSegmentText(mismatch),
                                              quoteKeySegment(mismatch), cause));
        } else if (expected.kind != Segment::Kind::Literal && text.empty()) {
            setExplanation(std::format("the key has an empty {}", m_segmentNoun),
                           std::format("Expected at least one character for {} at {}, found an empty {}.",
                                       getRuleSegmentText(mismatch), describePosition(mismatch),
                                       m_segmentNoun));
        } else if (lintDiagnostic != m_rule.diagnostics.end()) {
            setExplanation(std::format("\"{}\" is literal text here", getRuleSegmentText(mismatch)),
                           std::format("Expected the literal text \"{}\" at {}, found {}. {}",
                                       getRuleSegmentText(mismatch), describePosition(mismatch),
                                       quoteKeySegment(mismatch), lintDiagnostic->message));
        } else if (const auto difference = describeLookalikeDifference(expected.text, text)) {
            setExplanation(
                std::format("\"{}\" differs only by {}", getRuleSegmentText(mismatch), *difference),
                std::format("Expected \"{}\" at {}, found {}: the only difference is {}.",
                            getRuleSegmentText(mismatch), describePosition(mismatch),
                            quoteKeySegment(mismatch), *difference));
        } else {
            const bool isLast = mismatch.keySpan.end == m_key.size() &&
                                mismatch.segmentIndex + 1 == m_pattern.segments.size();
            const std::string expectedText = getRuleSegmentText(mismatch);
            setExplanation(
                std::format("{} {} is not \"{}\"", isLast ? "the last" : "a", m_segmentNoun, expectedText),
                std::format("Expected \"{}\" at {}{}, found {}.", expectedText, describePosition(mismatch),
                            isLast ? " (the last)" : "", quoteKeySegment(mismatch)));
        }
    }

    void explainMissingSegment(const AlignmentStep& mismatch) {
        const Segment& expected = m_pattern.segments[mismatch.segmentIndex];
        const std::string expectedText = getRuleSegmentText(mismatch);
        if (expected.text.empty()) {
            const std::string separator = describeExtraSeparator(
                mismatch.segmentIndex == 0, mismatch.segmentIndex + 1 == m_pattern.segments.size());
            setExplanation(std::format("the rule has a {} that the key lacks", separator),
                           std::format("The rule's {} requires an empty {} {}, which the key does not have.",
                                       separator, m_segmentNoun, mismatch.segmentIndex + 1));
        } else if (expected.kind == Segment::Kind::Literal) {
            const bool isAtKeyEnd = mismatch.keySpan.begin == m_key.size();
            setExplanation(std::format("the key lacks \"{}\"", expectedText),
                           isAtKeyEnd
                               ? std::format("Expected \"{}\", found the end of the key.", expectedText)
                               : std::format("Expected \"{}\" at {}, but the key omits that {}.",
                                             expectedText, describePosition(mismatch), m_segmentNoun));
        } else {
            setExplanation(std::format("the key has too few {}s", m_segmentNoun),
                           std::format("Expected {0} more {1} for {2}, but the key has too few {1}s.",
                                       expected.isMultiSegmentWildcard() ? "at least one" : "exactly one",
                                       m_segmentNoun, expectedText));
        }
    }

    void explainExtraSegment(const AlignmentStep& mismatch) {
        if (mismatch.keySpan.empty()) {
            const std::string separator =
                describeExtraSeparator(mismatch.keySpan.begin == 0, mismatch.keySpan.end == m_key.size());
            setExplanation(
                std::format("the key has a {} that the rule lacks", separator),
                std::format("The key has a {}, which creates an empty {} that the rule does not have.",
                            separator, m_segmentNoun));
            return;
        }
        const AlignmentStep* previousStep =
            &mismatch == m_out.alignment.steps.data() ? nullptr : &mismatch - 1;
        const bool followsSingleWildcard =
            previousStep != nullptr && previousStep->state == State::WildcardMatch &&
            !m_pattern.segments[previousStep->segmentIndex].isMultiSegmentWildcard();
        const std::string hint = followsSingleWildcard
                                     ? std::format(": {} and cannot match more than one {}",
                                                   describeWildcardMatch(*previousStep), m_segmentNoun)
                                     : "";
        const std::string expected = mismatch.segmentIndex == m_pattern.segments.size()
                                         ? "the end of the key"
                                         : '"' + getRuleSegmentText(mismatch) + '"';
        setExplanation(std::format("the key has too many {}s", m_segmentNoun),
                       std::format("Expected {} at {}, found {}{}.", expected, describePosition(mismatch),
                                   quoteKeySegment(mismatch), hint));
    }

    const Rule& m_rule;
    const KeyPattern& m_pattern;
    const KeySyntax& m_keySyntax;
    std::string_view m_segmentNoun;
    std::string_view m_key;
    Explanation& m_out;
};

} // namespace

void explainKey(const Rule& rule, const std::optional<std::string>& key, Explanation& out) {
    if (key) {
        KeyExplainer(rule, *key, out).buildExplanation();
    } else {
        out.cause = "the message has no key";
        out.sentence =
            std::format("The message has no key, and {} rules match only keys.", rule.dialect->title);
    }
}

} // namespace matchbench
