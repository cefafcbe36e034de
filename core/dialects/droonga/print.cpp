#include "core/dialects/droonga/pattern.h"

#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>
#include <unordered_set>
#include <utility>

namespace matchbench::droonga {
namespace {

std::string printBasic(std::string_view path, Operator op, std::span<const std::string> arguments) {
    return std::format("[{}, :{}{}{}]", path, operatorNames[std::to_underlying(op)],
                       arguments.empty() ? "" : ", ", joinStrings(arguments, ", "));
}

std::string printList(std::vector<std::string> elements) {
    removeDuplicates(elements);
    return '[' + joinStrings(elements, ", ") + ']';
}

std::vector<std::string> printCanonicalArguments(const Pattern& pattern) {
    std::vector<std::string> arguments;
    const auto isList = [&](std::size_t i) {
        return pattern.op == Operator::In && i < pattern.arguments.size() &&
               pattern.arguments[i].kind == Kind::Array;
    };
    std::vector<std::string> elements;
    for (std::size_t i = 0; i < pattern.arguments.size() && pattern.op != Operator::Exist; ++i) {
        if (!isList(i)) {
            arguments.push_back(toRuby(pattern.arguments[i].toValue().getView()));
            continue;
        }
        // Adjacent array arguments of :in are merged.
        for (const Literal& element : pattern.arguments[i].items) {
            elements.push_back(toRuby(element.toValue().getView()));
        }
        if (!isList(i + 1)) {
            arguments.push_back(printList(std::exchange(elements, {})));
        }
    }
    if (pattern.op != Operator::Equal) {
        removeDuplicates(arguments);
    }
    return arguments;
}

std::string printPattern(const Pattern& pattern);

// Removes duplicate operands from a chain of `op`, because they cannot change the verdict. Preserves the
// grouping, so the nesting depth never increases.
std::string printChain(const Pattern& pattern, Operator op, std::unordered_set<std::string>& seenPatterns) {
    if (pattern.op != op) {
        std::string text = printPattern(pattern);
        return seenPatterns.insert(text).second ? text : "";
    }
    const std::string left = printChain(pattern.operands[0], op, seenPatterns);
    const std::string right = printChain(pattern.operands[1], op, seenPatterns);
    return left.empty() || right.empty() ? left + right : joinPatterns(left, op == Operator::And, right);
}

std::string printPattern(const Pattern& pattern) {
    std::unordered_set<std::string> seenPatterns;
    return pattern.isNested() ? printChain(pattern, pattern.op, seenPatterns)
                              : printBasic(quoteRubyString(joinStrings(pattern.path, ".")), pattern.op,
                                           printCanonicalArguments(pattern));
}

std::string formatBasicPattern(std::string_view path, Operator op, std::string argument) {
    return printBasic(path, op, {&argument, argument.empty() ? 0U : 1U});
}

std::optional<std::string> formatPredicate(const FieldPredicate& predicate) {
    const auto path = formatField(predicate.field);
    if (!path) {
        return std::nullopt;
    }
    using OptionalText = std::optional<std::string>;
    return std::visit(
        Overloaded{
            [&](const OneOf& oneOf) -> OptionalText {
                std::vector<std::string> values;
                for (const Value& value : oneOf.getValues()) {
                    values.push_back(toRuby(value.getView()));
                }
                return values.size() == 1 ? formatBasicPattern(*path, Operator::Equal, values[0])
                                          : formatBasicPattern(*path, Operator::In, printList(values));
            },
            [&](const HasKind& operation) -> OptionalText {
                return operation.kinds == KindSet{Kind::String}
                           ? formatBasicPattern(*path, Operator::StartWith, "\"\"")
                           : formatBasicPattern(*path, Operator::Exist, "");
            },
            [&](const HasElement& operation) -> OptionalText {
                return formatBasicPattern(*path, Operator::Include, toRuby(operation.element.getView()));
            },
            [&](const StartsWith& operation) -> OptionalText {
                return formatBasicPattern(*path, Operator::StartWith, quoteRubyString(operation.prefix));
            },
            [](const HasSubstring&) -> OptionalText { return std::nullopt; },
            [](const SubstringOf&) -> OptionalText { return std::nullopt; },
            [](const NumericComparison&) -> OptionalText { return std::nullopt; },
            [](const ThrowsOnKinds&) -> OptionalText { return std::nullopt; },
        },
        predicate.operation);
}

// Builds a balanced tree, so that large groups stay within the nesting depth limit.
std::string formatGroup(std::span<const std::string> children, bool isConjunction) {
    const std::size_t leftCount = (children.size() + 1) / 2;
    return children.size() == 1
               ? children[0]
               : joinPatterns(formatGroup(children.first(leftCount), isConjunction), isConjunction,
                              formatGroup(children.subspan(leftCount), isConjunction));
}

} // namespace

std::string canonicalizeRule(std::string_view text, Semantics /*semantics*/) {
    // Iterates to a fixed point: removing a duplicate can merge two chains and expose another duplicate.
    for (std::string current(text);;) {
        Diagnostics ignoredDiagnostics;
        const auto pattern = parsePattern(current, ignoredDiagnostics);
        std::string printed = pattern ? printPattern(*pattern) : current;
        if (printed == current || !pattern->isNested()) {
            return printed;
        }
        current = std::move(printed);
    }
}

std::optional<std::string> formatField(const Field& field) {
    const bool hasDot =
        std::ranges::any_of(field.path, [](const std::string& name) { return contains(name, '.'); });
    if (field.isKey || hasDot || (!field.path.empty() && field.path.back().empty())) {
        return std::nullopt;
    }
    return quoteRubyString(joinStrings(field.path, "."));
}

std::string joinPatterns(std::string_view left, bool isConjunction, std::string_view right) {
    return std::format("[{}, :{}, {}]", left, isConjunction ? "and" : "or", right);
}

std::optional<std::string> formatCondition(const Condition& condition) {
    if (condition.kind == Condition::Kind::Predicate) {
        return formatPredicate(condition.predicate);
    }
    if (condition.kind == Condition::Kind::Constant && condition.constant <= Verdict::Match) {
        return condition.constant == Verdict::Match ? formatBasicPattern("\"\"", Operator::Exist, "")
                                                    : formatBasicPattern("\"\"", Operator::In, "[]");
    }
    std::vector<std::string> children;
    for (const Condition& child : condition.children) {
        const auto text = condition.kind == Condition::Kind::Group ? formatCondition(child) : std::nullopt;
        if (!text) {
            return std::nullopt;
        }
        children.push_back(*text);
    }
    return children.empty() ? std::nullopt
                            : std::optional(formatGroup(children, condition.logicalOperator.isConjunction));
}

} // namespace matchbench::droonga
