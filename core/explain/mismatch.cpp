#include "core/explain/mismatch.h"

#include "core/text/literal.h"
#include "core/text/similarity.h"
#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

// Parses a string as a number, boolean or null. Returns any other value unchanged.
Value coerceStringToScalar(ValueView value) {
    constexpr std::size_t maxTextBytes = 40;
    const std::string_view text = value.getKind() == Kind::String ? trimWhitespace(value.getText()) : "";
    const bool mayBeLiteral = !text.empty() && text.size() <= maxTextBytes &&
                              (text == "true" || text == "false" || text == "null" ||
                               text.find_first_not_of("-0123456789.") == notFound);
    const auto literal = mayBeLiteral ? readLiteral(text, Syntax::Json) : Literal{Kind::Missing};
    return literal && literal->kind != Kind::Missing ? literal->toValue() : Value(value);
}

bool isSameKind(ValueView left, ValueView right) {
    return left.getKind() == right.getKind() || (left.isNumber() && right.isNumber());
}

MismatchKind classifyValueMismatch(ValueView expected, ValueView actual) {
    constexpr std::size_t maxInvisibleBytes = 6;
    if (expected.getKind() == Kind::String && actual.getKind() == Kind::String) {
        const auto [minSize, maxSize] = std::minmax({expected.getText().size(), actual.getText().size()});
        return maxSize - minSize <= maxInvisibleBytes &&
                       describeLookalikeDifference(expected.getText(), actual.getText())
                   ? MismatchKind::Lookalike
                   : MismatchKind::DifferentValue;
    }
    if ((expected.getKind() == Kind::Symbol && expected.getText() == actual.getText()) ||
        areValuesEqual(coerceStringToScalar(expected).getView(), coerceStringToScalar(actual).getView(),
                       Equality::ByValue)) {
        return MismatchKind::DifferentType;
    }
    return isSameKind(expected, actual) ? MismatchKind::DifferentValue : MismatchKind::WrongKind;
}

MismatchKind classifyElementMismatch(ValueView expected, ValueView array) {
    if (array.getKind() != Kind::Array) {
        return classifyValueMismatch(expected, array) == MismatchKind::DifferentType ||
                       areValuesEqual(expected, array, Equality::ByValue)
                   ? MismatchKind::DifferentType
                   : MismatchKind::WrongKind;
    }
    MismatchKind closest = MismatchKind::DifferentValue;
    for (auto items = array.getItems(); !items.empty();) {
        closest = std::min(closest, classifyValueMismatch(expected, items.readNext()));
    }
    return closest;
}

std::vector<std::string_view> getMemberNames(ValueView object) {
    std::vector<std::string_view> names;
    for (auto items = object.getItems(); object.getKind() == Kind::Object && !items.empty();
         items.readNext()) {
        names.push_back(items.readNext().getText());
    }
    return names;
}

std::optional<Path> findPathByEditDistance(ValueView value, const Path& expected) {
    Path path;
    for (const std::string& name : expected) {
        const auto closest =
            value.getMember(name).isAbsent() ? findClosestMatch(name, getMemberNames(value)) : name;
        if (!closest) {
            return std::nullopt;
        }
        path.emplace_back(*closest);
        value = value.getMember(*closest);
    }
    return path;
}

// The shallowest path that ends in `name`.
std::optional<Path> findPathByLeafName(ValueView root, const std::string& name) {
    constexpr std::size_t maxVisitedNodes = 2000;
    std::vector<std::pair<Path, ValueView>> queue{{{}, root}};
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const ValueView value = queue[next].second;
        for (auto items = value.getItems();
             value.getKind() == Kind::Object && !items.empty() && queue.size() < maxVisitedNodes;) {
            Path path = queue[next].first;
            path.emplace_back(items.readNext().getText());
            if (path.back() == name) {
                return path;
            }
            queue.emplace_back(std::move(path), items.readNext());
        }
    }
    return std::nullopt;
}

DecidingNode findDecidingDescendant(const Condition& condition, const FieldValues& values,
                                    DecidingNode context) {
    const Verdict verdict = evaluate(condition, values);
    context.node = &condition;
    if (condition.kind == Condition::Kind::Not) {
        context.negation = context.negation == nullptr ? &condition : nullptr;
        return findDecidingDescendant(condition.children.front(), values, context);
    }
    if (condition.kind != Condition::Kind::Group || condition.isImplied) {
        const bool isMismatch = condition.kind == Condition::Kind::Predicate && verdict == Verdict::NoMatch;
        context.distance = getMismatchDistance(
            isMismatch ? classifyMismatch(condition.predicate, values[condition.predicate.field])
                       : MismatchKind::DifferentValue);
        return context;
    }
    context.parent = &condition;
    std::optional<DecidingNode> selected;
    for (const Condition& child : condition.children) {
        if (evaluate(child, values) != verdict || (child.isImplied && verdict == Verdict::Match) ||
            (child.predicate.isErrorGuard() && verdict != Verdict::Error)) {
            continue;
        }
        const DecidingNode candidate = findDecidingDescendant(child, values, context);
        if (selected && verdict == condition.logicalOperator.getAbsorbingVerdict()) {
            selected->distance += candidate.distance;
        } else if (!selected || candidate.distance < selected->distance) {
            selected = candidate;
        }
    }
    return selected.value_or(context);
}

} // namespace

MismatchKind classifyMismatch(const FieldPredicate& predicate, ValueView value) {
    if (value.isAbsent()) {
        return MismatchKind::Absent;
    }
    const bool isString = value.getKind() == Kind::String;
    return predicate.visitOperator(
        [&](const OneOf& set) {
            constexpr std::size_t maxComparedValues = 32;
            MismatchKind closest =
                set.getValues().empty() ? MismatchKind::DifferentValue : MismatchKind::WrongKind;
            for (const Value& expected :
                 std::span(set.getValues()).first(std::min(set.getValues().size(), maxComparedValues))) {
                closest = std::min(closest, classifyValueMismatch(expected.getView(), value));
            }
            return closest;
        },
        [&](const HasElement& expected) {
            return classifyElementMismatch(expected.element.getView(), value);
        },
        [&](const StartsWith& expected) {
            if (!isString) {
                return expected.stringifiesOtherKinds && value.getKind() != Kind::Null
                           ? MismatchKind::DifferentValue
                           : MismatchKind::WrongKind;
            }
            return describeLookalikeDifference(expected.prefix,
                                               value.getText().substr(0, expected.prefix.size()))
                       ? MismatchKind::Lookalike
                       : MismatchKind::DifferentValue;
        },
        [&](const NumericComparison&) {
            if (value.isNumber()) {
                return MismatchKind::DifferentValue;
            }
            return coerceStringToScalar(value).getView().isNumber() ? MismatchKind::DifferentType
                                                                    : MismatchKind::WrongKind;
        },
        [&](const HasKind&) { return MismatchKind::WrongKind; },
        [&](const AnyOf<HasSubstring, SubstringOf, ThrowsOnKinds> auto&) {
            return isString ? MismatchKind::DifferentValue : MismatchKind::WrongKind;
        });
}

std::vector<Value> getExpectedValues(const FieldPredicate& predicate) {
    using Values = std::vector<Value>;
    return predicate.visitOperator(
        [](const OneOf& set) { return set.getValues(); },
        [](const HasElement& expected) { return Values{expected.element}; },
        [](const StartsWith& expected) { return Values{Value::fromString(expected.prefix)}; },
        [](const NumericComparison& expected) {
            return std::holds_alternative<Value>(expected.rightOperand)
                       ? Values{std::get<Value>(expected.rightOperand)}
                       : Values();
        },
        [](const AnyOf<HasKind, HasSubstring, SubstringOf, ThrowsOnKinds> auto&) { return Values(); });
}

std::optional<Path> findSimilarPath(ValueView root, const Path& expected) {
    if (expected.empty() || root.getKind() != Kind::Object) {
        return std::nullopt;
    }
    // A dot may have been intended as a path separator or as part of a member name.
    const std::string dottedPath = joinStrings(expected, ".");
    const std::vector<std::string_view> parts = splitString(dottedPath, '.');
    const Path splitPath(parts.begin(), parts.end());
    for (const Path& path : {splitPath, Path{dottedPath}}) {
        if (!root.resolvePath(path).isAbsent()) {
            return path;
        }
    }
    const auto correctedPath = findPathByEditDistance(root, splitPath);
    return correctedPath ? correctedPath : findPathByLeafName(root, splitPath.back());
}

DecidingNode findDecidingNode(const Condition& condition, const FieldValues& values) {
    return findDecidingDescendant(condition, values, {&condition, nullptr, nullptr});
}

} // namespace matchbench
