#include "core/dialects/droonga/pattern.h"

#include "core/text/similarity.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench::droonga {
namespace {

constexpr auto basicOperatorNames = std::span(operatorNames).first(5);
constexpr auto logicalOperatorNames = std::span(operatorNames).last(2);

// Follows Ruby's String#split: trailing empty parts are dropped, and other empty parts refer to the key "".
Path splitPath(std::string_view text) {
    const std::size_t lastNonDotOffset = text.find_last_not_of('.');
    if (lastNonDotOffset == notFound) {
        return {};
    }
    const std::vector<std::string_view> parts = splitString(text.substr(0, lastNonDotOffset + 1), '.');
    return {parts.begin(), parts.end()};
}

class Parser {
public:
    Parser(std::string_view text, Diagnostics& diagnostics) : m_text(text), m_diagnostics(diagnostics) {}

    std::optional<Pattern> parse(Literal& literal) {
        if (literal.kind != Kind::Array || literal.items.size() < 2) {
            return reportError(
                makeError("not-a-pattern", literal.span,
                          "A pattern is an array of a path, an operator and its argument, such as "
                          "[\"type\", :equal, \"search\"]."));
        }
        return literal.items[0].kind == Kind::Array ? parseNested(literal) : parseBasic(literal);
    }

private:
    std::nullopt_t reportError(Diagnostic diagnostic) {
        m_diagnostics.push_back(std::move(diagnostic));
        return std::nullopt;
    }

    std::optional<Operator> parseOperator(const Literal& literal,
                                          std::span<const std::string_view> allowedNames) {
        const std::string_view name =
            std::string_view(literal.text).substr(literal.text.starts_with(':') ? 1 : 0);
        const auto exactMatch = std::ranges::find(allowedNames, name);
        if (literal.kind == Kind::Symbol && exactMatch != allowedNames.end() && name == literal.text) {
            return static_cast<Operator>(&*exactMatch - operatorNames.data());
        }
        const std::string allowedNamesText =
            allowedNames.size() == 2 ? ":and or :or" : ":equal, :in, :include, :exist or :start_with";
        Diagnostic error = exactMatch != allowedNames.end()
                               ? makeError("quoted-operator", literal.span,
                                           std::format("An operator is a symbol, not a string: :{}.", name))
                               : makeError("unknown-operator", literal.span,
                                           std::format("{} is not an operator here. Use {}.",
                                                       escapeAndTruncate(literal.span.getSubstring(m_text)),
                                                       allowedNamesText));
        const auto prefixMatch = std::ranges::find_if(allowedNames, [&](std::string_view allowedName) {
            return !name.empty() && allowedName.starts_with(name);
        });
        std::optional<std::string_view> suggestion;
        if (prefixMatch != allowedNames.end()) {
            suggestion = *prefixMatch;
        } else if (name.starts_with("contain") && allowedNames.size() > 2) {
            suggestion = "include";
        } else {
            suggestion = findClosestMatch(name, allowedNames);
        }
        return reportError(suggestion ? std::move(error).attachFix(std::format("Write :{}", *suggestion),
                                                                   std::format(":{}", *suggestion))
                                      : error);
    }

    std::optional<Pattern> parseBasic(Literal& literal) {
        const Literal& path = literal.items[0];
        if (path.kind != Kind::String) {
            Diagnostic error = makeError("bad-path", path.span,
                                         "The first element is the path, a string such as \"body.status\".");
            const bool isName = path.kind == Kind::Symbol && literal.items[1].kind == Kind::Symbol;
            return reportError(isName ? std::move(error).attachFix("Make it a string", '"' + path.text + '"')
                                      : error);
        }
        const auto op = parseOperator(literal.items[1], basicOperatorNames);
        if (!op) {
            return std::nullopt;
        }
        Pattern pattern{*op, literal.span, literal.items[1].span, splitPath(path.text), path.span};
        pattern.arguments.assign(std::make_move_iterator(literal.items.begin() + 2),
                                 std::make_move_iterator(literal.items.end()));
        return pattern;
    }

    // The fix is left-associative: [A, :and, B, :or, C] becomes [[A, :and, B], :or, C].
    Diagnostic makeLongChainError(const Literal& literal) const {
        Diagnostic error =
            makeError("long-chain", {literal.items[3].span.begin, literal.items.back().span.end},
                      "A nested pattern has exactly three elements; a longer chain has no defined meaning.");
        if (literal.items.size() % 2 == 1) {
            std::string chain(literal.items.size() / 2, '[');
            chain += literal.items[0].span.getSubstring(m_text);
            for (std::size_t i = 1; i < literal.items.size(); i += 2) {
                chain += std::format(", {}, {}]", literal.items[i].span.getSubstring(m_text),
                                     literal.items[i + 1].span.getSubstring(m_text));
            }
            error.fix = Fix{"Add brackets, from left to right", {literal.span, std::move(chain)}};
        }
        return error;
    }

    std::optional<Pattern> parseNested(Literal& literal) {
        if (literal.items.size() != 3) {
            return reportError(
                literal.items.size() > 3
                    ? makeLongChainError(literal)
                    : makeError("short-nested", literal.span,
                                "A nested pattern is [PATTERN, :and, PATTERN] or [PATTERN, :or, PATTERN]."));
        }
        auto left = parse(literal.items[0]);
        const auto op = parseOperator(literal.items[1], logicalOperatorNames);
        auto right = parse(literal.items[2]);
        if (!left || !op || !right) {
            return std::nullopt;
        }
        Pattern pattern{*op, literal.span, literal.items[1].span};
        pattern.operands.reserve(2);
        pattern.operands.push_back(std::move(*left));
        pattern.operands.push_back(std::move(*right));
        return pattern;
    }

    std::string_view m_text;
    Diagnostics& m_diagnostics;
};

// readLiteralToEnd suggests quoting any bare word. For an operator name, suggests a symbol instead.
Diagnostic addOperatorFix(Diagnostic error, std::string_view text) {
    const std::string_view token = error.span.getSubstring(text);
    if (error.code == "bare-word" && std::ranges::contains(operatorNames, token)) {
        error.message = std::format("An operator is a symbol: :{}.", token);
        return std::move(error).attachFix(std::format("Write :{}", token), std::format(":{}", token));
    }
    return error;
}

} // namespace

std::size_t findPatternStart(std::string_view text) {
    const std::size_t start = skipWhitespaceAndComments(text, 0, Syntax::Ruby);
    std::size_t offset = start;
    while (offset < text.size() &&
           (isWordCharacter(text[offset]) || text[offset] == '.' || text[offset] == '@')) {
        ++offset;
    }
    const std::size_t equalsSignOffset = text.find_first_not_of(" \t", offset);
    const bool isAssignment = offset > start && !isDigit(text[start]) && equalsSignOffset != notFound &&
                              text[equalsSignOffset] == '=';
    return isAssignment ? skipWhitespaceAndComments(text, equalsSignOffset + 1, Syntax::Ruby) : start;
}

std::optional<Pattern> parsePattern(std::string_view text, Diagnostics& diagnostics) {
    auto literal = readLiteralToEnd(text, findPatternStart(text), Syntax::Ruby);
    if (!literal) {
        diagnostics.push_back(addOperatorFix(std::move(literal.error()), text));
        return std::nullopt;
    }
    return Parser(text, diagnostics).parse(*literal);
}

} // namespace matchbench::droonga
