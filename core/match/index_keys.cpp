#include "core/match/index_keys.h"

#include "core/text/bytes.h"

#include <cmath>

namespace matchbench {
namespace {

void addKindKeys(IndexKeys& indexKeys, const Field& field, KindSet kinds) {
    for (unsigned kind = 0; kind < static_cast<unsigned>(Kind::Symbol); ++kind) {
        if (kinds.contains(static_cast<Kind>(kind))) {
            indexKeys.push_back({&field, IndexKey::Kind::IsOfKind, kind});
        }
    }
}

void addInfinityKeys(IndexKeys& indexKeys, const Field& field) {
    for (const double infinity : {HUGE_VAL, -HUGE_VAL}) {
        indexKeys.push_back(
            {&field, IndexKey::Kind::Equals, computeEquivalenceHash(Value::fromDouble(infinity).getView())});
    }
}

} // namespace

IndexKeys computeIndexKeys(const FieldPredicate& predicate) {
    IndexKeys indexKeys;
    const Field* field = &predicate.field;
    predicate.visitOperator(
        [&](const OneOf& set) {
            for (const Value& value : set.getValues()) {
                indexKeys.push_back({field, IndexKey::Kind::Equals, computeEquivalenceHash(value.getView())});
            }
            if (set.contains(ValueView::makeEmpty(Kind::Missing))) {
                addKindKeys(indexKeys, *field, {Kind::Missing});
            }
        },
        [&](const HasElement& operation) {
            indexKeys.push_back(
                {field, IndexKey::Kind::HasElement, computeEquivalenceHash(operation.element.getView())});
        },
        [&](const StartsWith& operation) {
            indexKeys.push_back(
                {field, IndexKey::Kind::HasPrefix, hashBytes(operation.prefix), operation.prefix.size()});
            if (operation.stringifiesOtherKinds) {
                addKindKeys(indexKeys, *field,
                            {Kind::Boolean, Kind::Integer, Kind::Float, Kind::Array, Kind::Object});
            }
        },
        [&](const HasKind& operation) { addKindKeys(indexKeys, *field, operation.kinds); },
        [&](const ThrowsOnKinds& throwsOnKinds) { addKindKeys(indexKeys, *field, throwsOnKinds.kinds); },
        [&](const NumericComparison&) { addKindKeys(indexKeys, *field, {Kind::Integer, Kind::Float}); },
        [&](const HasSubstring&) { addKindKeys(indexKeys, *field, {Kind::String}); },
        [&](const SubstringOf&) { addKindKeys(indexKeys, *field, {Kind::String}); });
    return indexKeys;
}

IndexKeys computeErrorIndexKeys(const FieldPredicate& predicate) {
    IndexKeys indexKeys;
    predicate.visitOperator(
        [&](const ThrowsOnKinds& throwsOnKinds) {
            addKindKeys(indexKeys, predicate.field, throwsOnKinds.kinds);
        },
        [&](const NumericComparison& comparison) {
            addInfinityKeys(indexKeys, predicate.field);
            if (const Field* otherField = predicate.getOtherField()) {
                addInfinityKeys(indexKeys, *otherField);
            } else if (std::isinf(std::get<Value>(comparison.rightOperand).getView().toDouble())) {
                addKindKeys(indexKeys, predicate.field, {Kind::Integer, Kind::Float});
            }
        },
        [](const AnyOf<OneOf, HasKind, HasElement, HasSubstring, SubstringOf, StartsWith> auto&) {});
    return indexKeys;
}

bool hasPreciseIndexKeys(const FieldPredicate& predicate) {
    return predicate.visitOperator(
        [](const StartsWith& operation) { return !operation.stringifiesOtherKinds; },
        [](const AnyOf<OneOf, HasKind, HasElement> auto&) { return true; },
        [](const AnyOf<HasSubstring, SubstringOf, NumericComparison, ThrowsOnKinds> auto&) { return false; });
}

} // namespace matchbench
