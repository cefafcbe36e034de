#include "core/dialects/nats/nats.h"

#include "core/dialects/key_rule_parsing.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench::nats {
namespace {

constexpr bool isSubjectWhitespace(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

std::string_view validateKey(std::string_view key) {
    if (key.empty() || key.front() == '.' || key.back() == '.' || contains(key, "..")) {
        return "it has an empty token";
    }
    return std::ranges::any_of(key, isSubjectWhitespace) ? "it has white space" : "";
}

const KeySyntax keySyntax{'.', "token", "*", "", ">", "", false, '\0', false, validateKey};

std::optional<Diagnostic> checkToken(const Segment& token, bool isLast) {
    if (token.kind == Segment::Kind::OneOrMore && !isLast) {
        return makeError("wildcard-not-last", token.span, "> must be the last token.")
            .attachFix("Write * for one token", "*");
    }
    if (const auto whitespace = std::ranges::find_if(token.text, isSubjectWhitespace);
        whitespace != token.text.end()) {
        const std::size_t offset =
            token.span.begin + static_cast<std::size_t>(whitespace - token.text.begin());
        return makeError("white-space", {offset, offset + 1},
                         std::format(
                             "A subject cannot have {}: the server would read what follows as a queue group.",
                             describeCharacter(static_cast<char32_t>(*whitespace))))
            .attachFix("Remove it", "");
    }
    if (auto foreignWildcardWarning = checkForeignWildcard(token, isLast, keySyntax, Severity::Warning)) {
        return foreignWildcardWarning;
    }
    if (token.kind != Segment::Kind::Literal || token.text.find_first_of("*>") == notFound) {
        return std::nullopt;
    }
    Diagnostic warning =
        makeWarning("literal-wildcard", token.span,
                    std::format("{} is literal text: * and > are wildcards only as a whole token.",
                                quoteExcerpt(token.text)));
    return contains(token.text, '/')
               ? std::move(warning).attachFix("Separate tokens with dots", replaceAll(token.text, "/", "."))
               : std::move(warning).attachFix("Match any token here", "*");
}

LoweringResult lowerRule(std::string_view text, Semantics /*semantics*/) {
    LoweringResult lowered;
    KeyPattern pattern{&keySyntax, splitSegments(text, 0, keySyntax)};
    rejectEmptySegments(pattern.segments, keySyntax, lowered.diagnostics);
    for (const Segment& token : pattern.segments) {
        if (auto diagnostic = checkToken(token, &token == &pattern.segments.back())) {
            lowered.diagnostics.push_back(std::move(*diagnostic));
        }
    }
    checkStrayCharacters(text, lowered.diagnostics);
    lowered.matcher = std::move(pattern);
    return lowered;
}

bool recognizesRule(std::string_view text) {
    return isPossibleKeyRule(text) &&
           (hasSegment(text, '.', ">") || text.starts_with("*.") || contains(text, ".*."));
}

// The default for rules that contain no slash.
RuleListClaim claimRuleList(std::span<const std::string_view> rules, RuleListFormat /*format*/) {
    const bool hasSlash =
        std::ranges::any_of(rules, [](std::string_view rule) { return contains(rule, '/'); });
    return hasSlash ? RuleListClaim::None : RuleListClaim::Fallback;
}

} // namespace

const Dialect& getDialect() {
    static const Dialect nats{
        .id = "nats",
        .title = "NATS",
        .lowerRule = lowerRule,
        .canonicalizeRule = copyRuleText,
        .tokenizeRule = [](std::string_view text) { return tokenizeKeyRule(text, keySyntax); },
        .recognizesRule = recognizesRule,
        .keySyntax = &keySyntax,
        .claimRuleList = claimRuleList,
    };
    return nats;
}

} // namespace matchbench::nats
