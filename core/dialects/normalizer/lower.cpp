// Filter semantics follow Normalizer 0.7.4 on Java 17.
#include "core/dialects/normalizer/filter.h"

#include <algorithm>

namespace matchbench::normalizer {
namespace {

constexpr KindSet presentKinds = KindSet{Kind::Unreachable, Kind::Missing}.getComplement();
constexpr LogicalOperator eagerAnd{true, false};
constexpr LogicalOperator eagerOr{false, false};

Span getSpanOrEmpty(const Literal* literal) {
    return literal != nullptr ? literal->span : Span{};
}

Condition makeImpliedCondition(FieldPredicate predicate, Span span, std::string_view note) {
    Condition condition = Condition::makePredicate(std::move(predicate), span);
    condition.isImplied = true;
    condition.note = note;
    return condition;
}

Condition makeGuardedCondition(Condition guard, Condition guarded, Span span) {
    std::vector<Condition> children;
    children.push_back(std::move(guard));
    children.push_back(std::move(guarded));
    return Condition::makeGroup(logicalAnd, std::move(children), span);
}

// For FieldFilter, MultiValueFieldFilter and StartWithFilter, which accept __KEY. Even a predicate on the key
// is false if the payload is not an object.
Condition lowerDimensionOrKeyPredicate(const Filter& filter,
                                       const std::function<PredicateOperator(bool)>& makeOperation,
                                       const Literal* value) {
    const Literal* dimension = filter.findProperty("dimension");
    const Span span = filter.source->span;
    const bool isKey = dimension == nullptr || dimension->text == keyDimension;
    Condition condition =
        Condition::makePredicate({isKey ? Field::makeKey() : Field{{dimension->text}}, makeOperation(isKey),
                                  getSpanOrEmpty(dimension), getSpanOrEmpty(value)},
                                 span);
    if (!isKey) {
        return condition;
    }
    return makeGuardedCondition(
        makeImpliedCondition(
            {{}, HasKind{{Kind::Object}}}, span,
            "Every predicate is false if the payload is not a JSON object, even one on the key."),
        std::move(condition), span);
}

Condition lowerMultiValue(const Filter& filter) {
    const Literal* list = filter.findProperty("values");
    return lowerDimensionOrKeyPredicate(
        filter,
        [list](bool isKey) -> PredicateOperator {
            if (list == nullptr) {
                return ThrowsOnKinds{
                    isKey ? KindSet().getComplement()
                          : KindSet{Kind::Unreachable, Kind::Missing, Kind::Null}.getComplement(),
                    "the filter has no \"values\" property"};
            }
            // A null in "values" matches a missing key, but never a null or absent dimension.
            std::vector<Value> values;
            for (const Literal& item : list->items) {
                if (isKey || item.kind != Kind::Null) {
                    values.push_back(item.toValue());
                }
            }
            return OneOf(std::move(values), Equality::Typed, isKey);
        },
        list);
}

Condition lowerContains(const Filter& filter) {
    const Span span = filter.source->span;
    const Literal* list = filter.findProperty("dimensions");
    const auto isStringOrNull = [](const Literal& item) {
        return item.kind == Kind::String || item.kind == Kind::Null;
    };
    if (list == nullptr || !std::ranges::all_of(list->items, isStringOrNull)) {
        return Condition::makePredicate(
            {{}, ThrowsOnKinds{{Kind::Object}, "\"dimensions\" is not a list of strings"}}, span);
    }
    std::vector<Condition> conditions;
    for (const Literal& item : list->items) {
        conditions.push_back(item.kind == Kind::Null
                                 ? Condition::makeConstant(Verdict::NoMatch, item.span,
                                                           "No message has a dimension called null.")
                                 : Condition::makePredicate({{{item.text}}, HasKind{presentKinds}, item.span},
                                                            list->items.size() == 1 ? span : item.span));
        if (list->items.size() > 1) {
            conditions.back().note =
                "Every listed dimension is needed; the manual's AndFilter example, which "
                "passes with one of three, differs from the engine.";
        }
    }
    return conditions.empty()
               ? Condition::makeConstant(Verdict::NoMatch, span,
                                         "The predicate is false because \"dimensions\" is empty.")
               : Condition::makeGroup(eagerAnd, std::move(conditions), span);
}

Condition lowerTypePredicate(const Filter& filter, Kind kind) {
    const Literal* dimension = filter.findProperty("dimension");
    return dimension == nullptr
               ? Condition::makeConstant(Verdict::NoMatch, filter.source->span,
                                         "The predicate is false because \"dimension\" is missing.")
               : Condition::makePredicate({{{dimension->text}}, HasKind{{kind}}, dimension->span},
                                          filter.source->span);
}

Condition lowerComparison(const Filter& filter) {
    const Literal& leftOperand = *filter.findProperty("firstComparableDimension");
    const Literal& rightOperand = *filter.findProperty("secondComparable");
    NumericComparison comparison{filter.isGreaterComparison(), rightOperand.toValue()};
    if (rightOperand.kind == Kind::String) {
        comparison.rightOperand = Field{{rightOperand.text}};
    }
    Condition condition = Condition::makePredicate(
        {{{leftOperand.text}}, std::move(comparison), leftOperand.span, rightOperand.span},
        filter.source->span);
    condition.note = "The manual's example compares the string \"3.5\" as a number; the engine does not.";
    return condition;
}

Condition lowerWithNegation(const Filter& filter);

Condition lowerGroup(const Filter& filter) {
    std::vector<Condition> children;
    for (const Filter& child : filter.children) {
        if (child.filterClass != FilterClass::Skipped) {
            children.push_back(lowerWithNegation(child));
        }
    }
    const Span span = filter.source->span;
    if (children.empty()) {
        return Condition::makeConstant(
            Verdict::NoMatch, span,
            "The predicate is false because \"filters\" has no class that the engine supports.");
    }
    Condition group = Condition::makeGroup(filter.filterClass == FilterClass::And ? eagerAnd : eagerOr,
                                           std::move(children), span);
    if (evaluate(group, FieldValues(std::nullopt, {})) == Verdict::NoMatch) {
        return group;
    }
    return makeGuardedCondition(makeImpliedCondition({{}, HasKind{{Kind::Object}}}, span,
                                                     "AndFilter and OrFilter are false if the payload is not "
                                                     "a JSON object, even if a filter in them is negated."),
                                std::move(group), span);
}

Condition lowerWithoutNegation(const Filter& filter) {
    switch (filter.filterClass) {
    case FilterClass::Field: {
        const Literal* value = filter.findProperty("value");
        return lowerDimensionOrKeyPredicate(
            filter,
            [value](bool isKey) {
                return OneOf({value != nullptr ? value->toValue() : Value()}, Equality::Typed, !isKey);
            },
            value);
    }
    case FilterClass::StartWith: {
        const Literal* prefix = filter.findProperty("startWith");
        return lowerDimensionOrKeyPredicate(
            filter, [text = prefix->text](bool isKey) { return StartsWith{text, !isKey}; }, prefix);
    }
    case FilterClass::MultiValueField: return lowerMultiValue(filter);
    case FilterClass::ContainsDimension: return lowerContains(filter);
    case FilterClass::IsString: return lowerTypePredicate(filter, Kind::String);
    case FilterClass::IsList: return lowerTypePredicate(filter, Kind::Array);
    case FilterClass::NumberComparing: return lowerComparison(filter);
    case FilterClass::And:
    case FilterClass::Or: return lowerGroup(filter);
    case FilterClass::Mapper:
        return Condition::makeConstant(
            Verdict::Unknown, filter.source->span,
            "A mapper rewrites messages, so it has no verdict. Open its plan to run it.");
    case FilterClass::Skipped: break;
    }
    return Condition::makeConstant(Verdict::Match, filter.source->span,
                                   "The engine skips a class that it does not know, so everything passes.");
}

Condition lowerWithNegation(const Filter& filter) {
    if (filter.passesMatches) {
        return lowerWithoutNegation(filter);
    }
    Condition negation = Condition::makeNegation(lowerWithoutNegation(filter), filter.source->span);
    negation.note =
        "__MATCH: false drops the messages that satisfy the predicate, contrary to the manual's wording.";
    return negation;
}

Condition makeInputGuard(Span span) {
    std::vector<Condition> alternatives;
    alternatives.push_back(Condition::makePredicate({{}, HasKind{{Kind::Object}}}, span));
    alternatives.push_back(Condition::makePredicate({Field::makeKey(), HasKind{presentKinds}}, span));
    Condition inputGuard = Condition::makeGroup(logicalOr, std::move(alternatives), span);
    inputGuard.isImplied = true;
    inputGuard.note = "Normalizer drops a message with neither a key nor a JSON object before any filter.";
    return inputGuard;
}

} // namespace

Condition lowerFilterWithoutInputGuard(const Filter& filter) {
    return lowerWithNegation(filter);
}

Condition lowerFilter(const Filter& filter) {
    Condition condition = lowerWithNegation(filter);
    if (evaluate(condition, FieldValues(std::nullopt, {})) == Verdict::NoMatch) {
        return condition;
    }
    return makeGuardedCondition(makeInputGuard(filter.source->span), std::move(condition),
                                filter.source->span);
}

} // namespace matchbench::normalizer
