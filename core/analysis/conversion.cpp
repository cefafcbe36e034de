#include "core/analysis/conversion.h"

#include "core/analysis/comparison.h"
#include "core/analysis/key_search.h"
#include "core/dialects/key_rule_parsing.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

Conversion makeImpossibleConversion(std::string reason) {
    return {Fidelity::Impossible, {}, {}, {}, {std::move(reason)}};
}

Fidelity classifyFidelity(bool gainsMessages, bool losesMessages) {
    if (gainsMessages) {
        return losesMessages ? Fidelity::Different : Fidelity::Wider;
    }
    return losesMessages ? Fidelity::Narrower : Fidelity::Exact;
}

// Returns the patterns in `target` whose union represents `prefix` followed by zero or more segments.
std::vector<Segments> appendMultiSegmentWildcard(Segments prefix, const KeySyntax& target) {
    const auto appendSegment = [&](std::string_view lastSegment) {
        Segments extendedSegments = prefix;
        extendedSegments.emplace_back(lastSegment);
        return extendedSegments;
    };
    if (!target.zeroOrMoreWildcard.empty()) {
        return {appendSegment(target.zeroOrMoreWildcard)};
    }
    const std::string_view multiSegmentWildcard =
        target.oneOrMoreWildcard.empty() ? target.singleWildcard : target.oneOrMoreWildcard;
    if (!prefix.empty() && prefix.back() == target.singleWildcard) {
        prefix.pop_back();
        return {appendSegment(multiSegmentWildcard)};
    }
    return prefix.empty() ? std::vector<Segments>{appendSegment(multiSegmentWildcard)}
                          : std::vector<Segments>{prefix, appendSegment(multiSegmentWildcard)};
}

// Each translation is a list of rules. In order of increasing generality: the direct translation, then the
// pattern truncated at its first multi-segment wildcard, then at its first wildcard of any kind.
std::vector<std::vector<Segments>> generateTranslations(const KeyPattern& pattern, const KeySyntax& target) {
    Segments segments;
    std::vector<std::vector<Segments>> candidates;
    std::optional<Segments> fixedLengthPrefix;
    for (const Segment& segment : pattern.segments) {
        const bool isWildcard = segment.kind != Segment::Kind::Literal;
        if (isWildcard && candidates.empty()) {
            Segments prefix = segments;
            if (segment.kind != Segment::Kind::ZeroOrMore) {
                prefix.emplace_back(target.singleWildcard);
            }
            candidates.push_back(appendMultiSegmentWildcard(prefix, target));
        }
        if (segment.kind != Segment::Kind::ZeroOrMore) {
            const bool preservesText =
                !isWildcard || (segment.kind == Segment::Kind::Glob && !target.globWildcard.empty());
            segments.emplace_back(preservesText ? segment.text : target.singleWildcard);
            if (fixedLengthPrefix) {
                fixedLengthPrefix->emplace_back(target.singleWildcard);
            }
        }
        if (segment.isMultiSegmentWildcard()) {
            fixedLengthPrefix = fixedLengthPrefix.value_or(segments);
            segments.emplace_back(target.zeroOrMoreWildcard);
        }
    }
    if (fixedLengthPrefix) {
        candidates.insert(candidates.begin(), appendMultiSegmentWildcard(*fixedLengthPrefix, target));
    }
    if (!fixedLengthPrefix || !target.zeroOrMoreWildcard.empty()) {
        candidates.insert(candidates.begin(), {segments});
    }
    return candidates;
}

Conversion verifyTranslation(const Rule& rule, const Dialect& target,
                             const std::vector<Segments>& translation) {
    Conversion conversion;
    std::vector<Rule> compiledRules;
    std::vector<const KeyPattern*> patterns;
    for (const Segments& segments : translation) {
        const Rule& convertedRule = compiledRules.emplace_back(
            compile(target, joinSegments(segments, *target.keySyntax), rule.semantics));
        if (!convertedRule.matcher) {
            return makeImpossibleConversion(std::format("{} would be invalid: {}",
                                                        quoteExcerpt(convertedRule.text),
                                                        findFirstError(convertedRule.diagnostics)->message));
        }
        conversion.rules.push_back(*getCanonicalForm(convertedRule));
        patterns.push_back(convertedRule.getKeyPattern());
    }
    const KeyPattern* source = rule.getKeyPattern();
    bool isProved = true;
    const auto extractWitness = [&](const SearchResult<Segments>& searchResult,
                                    bool isInSource) -> std::optional<Message> {
        const auto* segments = std::get_if<Segments>(&searchResult);
        if (segments == nullptr) {
            isProved = isProved && isUnsatisfiable(searchResult);
            return std::nullopt;
        }
        const std::string sourceKey = joinSegments(*segments, *source->keySyntax);
        const std::string targetKey = joinSegments(*segments, *target.keySyntax);
        const bool isInTarget = std::ranges::any_of(
            patterns, [&](const KeyPattern* pattern) { return pattern->matches(targetKey); });
        isProved = isProved && source->matches(sourceKey) == isInSource && isInTarget != isInSource;
        return isProved ? std::optional(Message{isInSource ? sourceKey : targetKey}) : std::nullopt;
    };
    conversion.gainedWitness = extractWitness(findKey(patterns, {&source, 1}, false), false);
    conversion.lostWitness = extractWitness(findKey({&source, 1}, patterns, false), true);
    conversion.fidelity =
        isProved ? classifyFidelity(conversion.gainedWitness.has_value(), conversion.lostWitness.has_value())
                 : Fidelity::Unknown;
    return conversion;
}

// Lists the kinds of segment that are valid in only one of the two syntaxes. The fidelity does not cover keys
// that contain them.
std::string describeUnsharedSegmentKinds(const KeySyntax& sourceSyntax, const KeySyntax& targetSyntax) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 9> probes{{{"", "an empty segment"},
                                                                                   {"a b", "white space"},
                                                                                   {"a.b", "\".\""},
                                                                                   {"a/b", "\"/\""},
                                                                                   {"$a", "\"$\""},
                                                                                   {"+", "\"+\""},
                                                                                   {"#", "\"#\""},
                                                                                   {"*", "\"*\""},
                                                                                   {"?", "\"?\""}}};
    std::vector<std::string> kinds;
    for (const auto& [segment, description] : probes) {
        if (isValidSegment(sourceSyntax, segment) != isValidSegment(targetSyntax, segment)) {
            kinds.emplace_back(description);
        }
    }
    return joinStrings(kinds, ", ");
}

Conversion convertKeyRule(const Rule& rule, const Dialect& target) {
    const KeyPattern& pattern = *rule.getKeyPattern();
    for (const Segment& segment : pattern.segments) {
        const std::string text =
            segment.kind == Segment::Kind::Glob ? joinStrings(segment.fragments, "x") : segment.text;
        if (segment.kind <= Segment::Kind::Glob && !isValidSegment(*target.keySyntax, text)) {
            return makeImpossibleConversion(std::format("{} does not allow a key with the {} {}.",
                                                        target.title, pattern.keySyntax->segmentNoun,
                                                        quoteExcerpt(segment.text)));
        }
    }
    Conversion best;
    for (const std::vector<Segments>& translation : generateTranslations(pattern, *target.keySyntax)) {
        if (Conversion candidate = verifyTranslation(rule, target, translation);
            candidate.fidelity < best.fidelity || (best.rules.empty() && best.notes.empty())) {
            best = std::move(candidate);
        }
    }
    const bool hasWildcard = std::ranges::any_of(
        pattern.segments, [](const Segment& segment) { return segment.kind != Segment::Kind::Literal; });
    if (const std::string unsharedKinds = describeUnsharedSegmentKinds(*pattern.keySyntax, *target.keySyntax);
        !best.rules.empty() && hasWildcard && !unsharedKinds.empty()) {
        best.notes.push_back(std::format("This result applies to keys that are valid in both dialects. It "
                                         "excludes keys whose segments have: {}.",
                                         unsharedKinds));
    }
    if (const std::size_t patternOffset = pattern.segments.front().span.begin;
        patternOffset > 0 && !best.rules.empty()) {
        best.notes.push_back(std::format("The prefix {} affects delivery, not matching, and is omitted.",
                                         quoteExcerpt(rule.text.substr(0, patternOffset))));
    }
    return best;
}

// Removes the nodes that `syntax` cannot express. The conversion's fidelity reports the effect.
std::optional<Condition> pruneUnsupportedNodes(const Condition& condition, const ContentSyntax& syntax) {
    if (syntax.formatCondition(condition)) {
        return condition;
    }
    std::vector<Condition> children;
    for (const Condition& child : condition.kind == Condition::Kind::Group ? std::span(condition.children)
                                                                           : std::span<const Condition>()) {
        if (auto prunedChild = pruneUnsupportedNodes(child, syntax)) {
            children.push_back(std::move(*prunedChild));
        }
    }
    return children.empty()
               ? std::nullopt
               : std::optional(Condition::makeGroup(condition.logicalOperator, std::move(children)));
}

Conversion convertContentRule(const Rule& rule, const Dialect& target) {
    const Condition explicitCondition = removeImpliedNodes(*rule.getCondition());
    const auto prunedCondition = pruneUnsupportedNodes(explicitCondition, *target.contentSyntax);
    if (!prunedCondition) {
        return makeImpossibleConversion(
            std::format("{} cannot express any of this rule's predicates.", target.title));
    }
    const Rule convertedRule =
        compile(target, *target.contentSyntax->formatCondition(*prunedCondition), rule.semantics);
    if (!convertedRule.matcher) {
        return makeImpossibleConversion(std::format("Under the {} reading the result would be invalid: {}",
                                                    getSemanticsName(rule.semantics),
                                                    findFirstError(convertedRule.diagnostics)->message));
    }
    const Comparison comparison = compareRules(rule, convertedRule);
    Conversion conversion{
        classifyFidelity(comparison.onlyBWitness.has_value(), comparison.onlyAWitness.has_value()),
        {*getCanonicalForm(convertedRule)},
        comparison.onlyBWitness,
        comparison.onlyAWitness};
    if (!comparison.reason.empty()) {
        conversion.fidelity = Fidelity::Unknown;
        conversion.notes.push_back(
            std::format("The fidelity of the conversion could not be proved: {}.", comparison.reason));
    }
    if (!target.contentSyntax->formatCondition(explicitCondition)) {
        conversion.notes.push_back(
            std::format("Predicates that {} cannot express are omitted.", target.title));
    }
    return conversion;
}

} // namespace

std::string_view getFidelityName(Fidelity fidelity) {
    constexpr std::array<std::string_view, 6> names{"exact",     "wider",   "narrower",
                                                    "different", "unknown", "impossible"};
    return names[static_cast<std::size_t>(fidelity)];
}

Conversion convertRule(const Rule& rule, const Dialect& target) {
    if (rule.dialect == &target) {
        return {Fidelity::Exact, {*getCanonicalForm(rule)}};
    }
    if (rule.getKeyPattern() != nullptr && target.keySyntax != nullptr) {
        return convertKeyRule(rule, target);
    }
    if (rule.getCondition() != nullptr && target.contentSyntax != nullptr) {
        return convertContentRule(rule, target);
    }
    return makeImpossibleConversion(
        std::format("{} and {} match different parts of a message.", rule.dialect->title, target.title));
}

} // namespace matchbench
