#include "core/explain/description.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <format>

namespace matchbench {
namespace {

constexpr std::size_t maxListedItems = 12;

std::string formatValueExcerpt(const Value& value) {
    return escapeAndTruncate(toJson(value.getView()));
}

std::string joinTruncated(std::vector<std::string> items, std::string_view separator) {
    if (const std::size_t count = items.size(); count > maxListedItems) {
        items.resize(maxListedItems);
        items.push_back(std::format("{} more", count - maxListedItems));
    }
    return joinStrings(items, separator);
}

struct VerbForms {
    std::string_view affirmative;
    std::string_view negative;
    std::string_view infinitive;
};

constexpr VerbForms beVerb{"is", "is not", "to be"};
constexpr VerbForms existVerb{"exists", "does not exist", "to exist"};
constexpr VerbForms haveVerb{"has", "does not have", "to have"};
constexpr VerbForms startVerb{"starts", "does not start", "to start"};

struct OperatorPhrase {
    VerbForms verb;
    std::string complement;
};

OperatorPhrase makeOneOfPhrase(const OneOf& set) {
    std::vector<std::string> values;
    for (const Value& value : set.getValues()) {
        values.push_back(value.getKind() == Kind::Null && set.treatsMissingAsNull()
                             ? "null or missing"
                             : formatValueExcerpt(value));
    }
    if (values.empty()) {
        return {beVerb, "in an empty list"};
    }
    return {beVerb, (values.size() == 1 ? "" : "one of ") + joinTruncated(values, ", ")};
}

OperatorPhrase makeKindPhrase(KindSet kinds) {
    if (kinds.contains(Kind::Null)) {
        return kinds.contains(Kind::Missing) ? OperatorPhrase{haveVerb, "a parent object"}
                                             : OperatorPhrase{existVerb, ""};
    }
    for (const Kind kind : {Kind::Array, Kind::Object}) {
        if (kinds.contains(kind)) {
            return {beVerb, std::string(describeKind(kind))};
        }
    }
    return {beVerb, std::string(describeKind(Kind::String))};
}

OperatorPhrase makeOperatorPhrase(const FieldPredicate& predicate) {
    return predicate.visitOperator(
        [](const OneOf& set) { return makeOneOfPhrase(set); },
        [](const HasKind& operation) { return makeKindPhrase(operation.kinds); },
        [](const HasElement& operation) {
            return OperatorPhrase{beVerb, "an array containing " + formatValueExcerpt(operation.element)};
        },
        [](const HasSubstring& operation) {
            return OperatorPhrase{beVerb, "a string containing " + quoteExcerpt(operation.text)};
        },
        [](const SubstringOf& operation) {
            return OperatorPhrase{beVerb, "a substring of " + quoteExcerpt(operation.text)};
        },
        [](const StartsWith& operation) {
            return OperatorPhrase{startVerb, "with " + quoteExcerpt(operation.prefix)};
        },
        [&](const NumericComparison& operation) {
            const Field* otherField = predicate.getOtherField();
            const std::string operand = otherField != nullptr
                                            ? otherField->getDisplayName()
                                            : formatValueExcerpt(std::get<Value>(operation.rightOperand));
            return OperatorPhrase{beVerb,
                                  (operation.isGreaterThan ? "greater than " : "lower than ") + operand};
        },
        [](const ThrowsOnKinds&) { return OperatorPhrase{beVerb, "a value that the engine can evaluate"}; });
}

std::string formatOperatorPhrase(const FieldPredicate& predicate, std::string_view VerbForms::* verbForm) {
    const auto [verb, complement] = makeOperatorPhrase(predicate);
    return std::format("{}{}{}", verb.*verbForm, complement.empty() ? "" : " ", complement);
}

std::string describeSegment(const Segment& segment, std::string_view segmentNoun) {
    switch (segment.kind) {
    case Segment::Kind::Literal:
        return segment.text.empty() ? std::format("an empty {}", segmentNoun) : quoteExcerpt(segment.text);
    case Segment::Kind::One: return std::format("any one {}", segmentNoun);
    case Segment::Kind::ZeroOrMore: return std::format("zero or more {}s", segmentNoun);
    case Segment::Kind::OneOrMore: return std::format("one or more {}s", segmentNoun);
    case Segment::Kind::Glob: break;
    }
    return std::format("a {} of the form {}", segmentNoun, quoteExcerpt(joinStrings(segment.fragments, "…")));
}

std::string describePattern(const KeyPattern& pattern) {
    const KeySyntax& keySyntax = *pattern.keySyntax;
    std::vector<std::string> parts;
    bool isReservedPrefixRelevant = false;
    for (const Segment& segment : pattern.segments) {
        isReservedPrefixRelevant =
            isReservedPrefixRelevant || (segment.kind != Segment::Kind::Literal &&
                                         (parts.empty() || !keySyntax.reservesFirstSegmentOnly));
        parts.push_back(describeSegment(segment, keySyntax.segmentNoun));
    }
    const std::string text = std::format("Matches keys made of {}.", joinTruncated(parts, ", then "));
    return isReservedPrefixRelevant && keySyntax.reservedPrefix != '\0'
               ? std::format("{} No wildcard matches a {}{} that starts with {}.", text,
                             keySyntax.reservesFirstSegmentOnly ? "first " : "", keySyntax.segmentNoun,
                             keySyntax.reservedPrefix)
               : text;
}

} // namespace

std::string describeOperator(const FieldPredicate& predicate) {
    return formatOperatorPhrase(predicate, &VerbForms::affirmative);
}

std::string describeNegatedOperator(const FieldPredicate& predicate) {
    return formatOperatorPhrase(predicate, &VerbForms::negative);
}

std::string describeExpectedOperator(const FieldPredicate& predicate) {
    return formatOperatorPhrase(predicate, &VerbForms::infinitive);
}

std::string describeCondition(const Condition& condition, bool needsParentheses) {
    switch (condition.kind) {
    case Condition::Kind::Constant:
        if (condition.constant == Verdict::Match) {
            return "always true";
        }
        return condition.constant == Verdict::NoMatch ? "always false" : "undetermined";
    case Condition::Kind::Predicate:
        return condition.predicate.field.getDisplayName() + ' ' + describeOperator(condition.predicate);
    case Condition::Kind::Not:
        return std::format("not ({})", describeCondition(condition.children.front(), false));
    case Condition::Kind::Group: break;
    }
    std::vector<std::string> parts;
    for (const Condition& child : condition.children) {
        const bool hasSameOperator =
            child.kind == Condition::Kind::Group &&
            child.logicalOperator.isConjunction == condition.logicalOperator.isConjunction;
        if (!child.isImplied && !child.predicate.isErrorGuard()) {
            parts.push_back(describeCondition(child, !hasSameOperator));
        }
    }
    const std::string text = joinTruncated(parts, condition.logicalOperator.isConjunction ? " and " : " or ");
    return needsParentheses && parts.size() > 1 ? '(' + text + ')' : text;
}

std::string describeRule(const Rule& rule) {
    if (const KeyPattern* pattern = rule.getKeyPattern()) {
        return describePattern(*pattern);
    }
    const Condition& condition = *rule.getCondition();
    return condition.kind == Condition::Kind::Constant
               ? std::string(condition.note)
               : std::format("Matches messages where {}.", describeCondition(condition, false));
}

} // namespace matchbench
