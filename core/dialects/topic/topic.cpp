#include "core/dialects/topic/topic.h"

#include "core/dialects/key_rule_parsing.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench::topic {
namespace {

// TopicMatcher validates only patterns, so a topic may be any non-empty text.
std::string_view validateKey(std::string_view key) {
    return key.empty() ? "it is empty" : "";
}

const KeySyntax keySyntax{'.', "segment", "*", "", "", "", false, '\0', false, validateKey};

std::optional<Diagnostic> checkSegment(const Segment& segment, bool isFirst, bool isLast) {
    if (segment.kind == Segment::Kind::One) {
        if (isLast && !isFirst) {
            return std::nullopt;
        }
        return isLast
                   ? makeError("lone-wildcard", segment.span, "A wildcard needs a prefix, as in workflow.*")
                   : makeError("wildcard-not-last", segment.span,
                               "The wildcard is allowed only at the end, as in workflow.*");
    }
    if (auto foreignWildcardError = checkForeignWildcard(segment, isLast, keySyntax, Severity::Error);
        foreignWildcardError && isLast && !isFirst) {
        return foreignWildcardError;
    }
    const auto invalidCharacter =
        std::ranges::find_if(segment.text, [](char c) { return !isWordCharacter(c) && c != '-'; });
    if (invalidCharacter == segment.text.end()) {
        return std::nullopt;
    }
    const auto index = static_cast<std::size_t>(invalidCharacter - segment.text.begin());
    const Character character = decodeCharacterAt(segment.text, index);
    const Span span{segment.span.begin + index, segment.span.begin + index + character.size};
    if (*invalidCharacter == '*') {
        Diagnostic wildcardError =
            makeError("wildcard-in-segment", span, "The only wildcard is .* at the end.");
        return isLast && index + 1 == segment.text.size()
                   ? std::move(wildcardError).attachFix("Write .*", ".*")
                   : wildcardError;
    }
    Diagnostic characterError =
        makeError("forbidden-character", span,
                  std::format("A pattern cannot have {}: only ASCII letters, digits, _, - and dots.",
                              describeCharacter(character.codePoint)));
    return *invalidCharacter == '/' ? std::move(characterError).attachFix("Write a dot", ".")
                                    : std::move(characterError).attachFix("Remove it", "");
}

LoweringResult lowerRule(std::string_view text, Semantics semantics) {
    LoweringResult lowered;
    KeyPattern pattern{&keySyntax, splitSegments(text, 0, keySyntax)};
    rejectEmptySegments(pattern.segments, keySyntax, lowered.diagnostics);
    for (const Segment& segment : pattern.segments) {
        if (auto diagnostic = checkSegment(segment, &segment == pattern.segments.data(),
                                           &segment == &pattern.segments.back())) {
            lowered.diagnostics.push_back(std::move(*diagnostic));
        }
    }
    if (Segment& lastSegment = pattern.segments.back(); lastSegment.kind == Segment::Kind::One) {
        lowered.semanticsNote = "In the manual's description, .* matches exactly one segment; in its code "
                                "listing, .* matches one or more.";
        lastSegment.kind = semantics == Semantics::Engine ? Segment::Kind::OneOrMore : Segment::Kind::One;
    }
    lowered.matcher = std::move(pattern);
    return lowered;
}

std::vector<RuleProperty> getRuleProperties(std::string_view text) {
    const bool isWildcard = text.ends_with(".*");
    return {{"prefix", Value::fromString(text.substr(0, text.size() - (isWildcard ? 2 : 0)))},
            {"isWildcard", Value::fromBoolean(isWildcard)},
            {"level", Value::fromNumberText(std::to_string(std::ranges::count(text, '.')))}};
}

// Every TopicMatcher pattern is also a valid NATS filter, so no text identifies this dialect.
bool recognizesRule(std::string_view /*text*/) {
    return false;
}

// Claims a JSON list unless a rule contains a slash, the NATS wildcard >, or the start of a content rule.
RuleListClaim claimRuleList(std::span<const std::string_view> rules, RuleListFormat format) {
    const auto hasForeignSyntax = [](std::string_view rule) {
        return rule.find_first_of("/>[{") != notFound;
    };
    return format == RuleListFormat::Json && std::ranges::none_of(rules, hasForeignSyntax)
               ? RuleListClaim::Decisive
               : RuleListClaim::None;
}

} // namespace

const Dialect& getDialect() {
    static const Dialect topic{
        .id = "topic",
        .title = "TopicMatcher",
        .lowerRule = lowerRule,
        .canonicalizeRule = copyRuleText,
        .tokenizeRule = [](std::string_view text) { return tokenizeKeyRule(text, keySyntax); },
        .recognizesRule = recognizesRule,
        .hasAlternativeSemantics = true,
        .keySyntax = &keySyntax,
        .getRuleProperties = getRuleProperties,
        .claimRuleList = claimRuleList,
    };
    return topic;
}

} // namespace matchbench::topic
