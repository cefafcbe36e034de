#include "core/dialects/droonga/droonga.h"

#include "core/dialects/droonga/pattern.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <algorithm>

namespace matchbench::droonga {
namespace {

Tokens tokenizeRule(std::string_view text) {
    return tokenizeLiteral(text, Syntax::Ruby);
}

bool recognizesRule(std::string_view text) {
    const std::string_view pattern = text.substr(findPatternStart(text));
    if (!pattern.starts_with('[') || contains(pattern, "\"className\"") || !contains(pattern, ',')) {
        return false;
    }
    // An array without symbols is a JavaScript or Python list, unless it has a quoted operator.
    LiteralResult array = readLiteralAt(pattern, 0, Syntax::Json5, 1);
    if (!array) {
        array = readLiteralAt(pattern, 0, Syntax::Ruby, 1);
    }
    if (!array) {
        return std::ranges::any_of(tokenizeRule(pattern), [&](const Token& token) {
            const std::string_view tokenText = token.span.getSubstring(pattern);
            return (tokenText.size() > 1 && tokenText[0] == ':') ||
                   std::ranges::contains(operatorNames, tokenText);
        });
    }
    if (std::ranges::contains(array->items, Kind::Symbol, &Literal::kind)) {
        return true;
    }
    const std::string_view operatorText =
        array->items.size() > 1 ? std::string_view(array->items[1].text) : "";
    return operatorText.starts_with(':') || std::ranges::contains(operatorNames, operatorText);
}

// Returns the text of the last `tokenCount` non-comment tokens before `offset`, padded at the front with
// empty strings.
std::vector<std::string_view> getPrecedingTokens(std::string_view text, std::size_t offset,
                                                 std::size_t tokenCount) {
    std::vector<std::string_view> precedingTokens(tokenCount);
    for (const Token& token : tokenizeRule(text.substr(0, offset))) {
        if (token.role != TokenRole::Comment) {
            precedingTokens.push_back(token.span.getSubstring(text));
        }
    }
    return {precedingTokens.end() - static_cast<std::ptrdiff_t>(tokenCount), precedingTokens.end()};
}

bool expectsFieldAt(std::string_view text, std::size_t offset) {
    const auto precedingTokens = getPrecedingTokens(text, offset, 3);
    const bool isArgument = precedingTokens[1] == "," && precedingTokens[0].starts_with(':') &&
                            precedingTokens[0] != ":and" && precedingTokens[0] != ":or";
    return precedingTokens[2] == "[" && !isArgument;
}

std::vector<std::string> getKeywordCompletions(std::string_view text, std::size_t offset) {
    const auto precedingTokens = getPrecedingTokens(text, offset, 2);
    const bool isAfterPath = precedingTokens[1] == "," && !precedingTokens[0].empty() &&
                             expectsFieldAt(text, computeSpan(precedingTokens[0], text).begin);
    std::vector<std::string> keywords;
    if (isAfterPath || (precedingTokens[1] == "," && precedingTokens[0] == "]")) {
        for (const std::string_view name :
             isAfterPath ? std::span(operatorNames).first(5) : std::span(operatorNames).last(2)) {
            keywords.push_back(':' + std::string(name));
        }
    }
    return keywords;
}

const ContentSyntax contentSyntax{Syntax::Ruby,          Equality::ByValue, toRuby,
                                  formatField,           formatCondition,   joinPatterns,
                                  getKeywordCompletions, expectsFieldAt};

} // namespace

const Dialect& getDialect() {
    static const Dialect droonga{"droonga",      "Droonga", lowerRule, canonicalizeRule, tokenizeRule,
                                 recognizesRule, true,      nullptr,   &contentSyntax};
    return droonga;
}

} // namespace matchbench::droonga
