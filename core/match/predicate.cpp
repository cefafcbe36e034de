#include "core/match/predicate.h"

#include "core/text/bytes.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <cmath>

namespace matchbench {
namespace {

// Fast path for the common case: strings are equal exactly if their packed bytes are equal.
bool isEqualToExpected(ValueView expected, ValueView actual, Equality equality) {
    return expected.getKind() == Kind::String
               ? areBytesEqual(expected.getPackedBytes(), actual.getPackedBytes())
               : areValuesEqual(expected, actual, equality);
}

bool hasElement(ValueView value, ValueView element) {
    if (value.getKind() == Kind::Array) {
        for (auto items = value.getItems(); !items.empty();) {
            if (isEqualToExpected(element, items.readNext(), Equality::ByValue)) {
                return true;
            }
        }
    }
    return false;
}

bool startsWith(ValueView value, const StartsWith& operation) {
    if (value.getKind() == Kind::String) {
        return areBytesEqual(value.getText().substr(0, operation.prefix.size()), operation.prefix);
    }
    return operation.stringifiesOtherKinds && !value.isAbsent() && value.getKind() != Kind::Null &&
           toJavaText(value).starts_with(operation.prefix);
}

Verdict compareNumbers(ValueView left, ValueView right, bool isGreaterThan) {
    if (!left.isNumber() || !right.isNumber()) {
        return Verdict::NoMatch;
    }
    const double leftNumber = left.toDouble();
    const double rightNumber = right.toDouble();
    if (std::isinf(leftNumber) || std::isinf(rightNumber)) {
        return Verdict::Error;
    }
    return toVerdict(isGreaterThan ? leftNumber > rightNumber : leftNumber < rightNumber);
}

constexpr Overloaded evaluateOperator{
    [](const OneOf& set, ValueView value, ValueView) { return toVerdict(set.contains(value)); },
    [](const HasKind& operation, ValueView value, ValueView) {
        return toVerdict(operation.kinds.contains(value.getKind()));
    },
    [](const HasElement& operation, ValueView value, ValueView) {
        return toVerdict(hasElement(value, operation.element.getView()));
    },
    [](const HasSubstring& operation, ValueView value, ValueView) {
        return toVerdict(value.getKind() == Kind::String && contains(value.getText(), operation.text));
    },
    [](const SubstringOf& operation, ValueView value, ValueView) {
        return toVerdict(value.getKind() == Kind::String && contains(operation.text, value.getText()));
    },
    [](const StartsWith& operation, ValueView value, ValueView) {
        return toVerdict(startsWith(value, operation));
    },
    [](const NumericComparison& operation, ValueView value, ValueView otherValue) {
        const Value* number = std::get_if<Value>(&operation.rightOperand);
        return compareNumbers(value, number != nullptr ? number->getView() : otherValue,
                              operation.isGreaterThan);
    },
    [](const ThrowsOnKinds& operation, ValueView value, ValueView) {
        return operation.kinds.contains(value.getKind()) ? Verdict::Error : Verdict::NoMatch;
    },
};

void appendLengthPrefixed(std::string& out, std::string_view part) {
    const std::size_t begin = beginItem(out);
    out += part;
    endItem(out, begin);
}

void appendField(std::string& out, const Field& field) {
    out += field.isKey ? 'k' : 'p';
    const std::size_t begin = beginItem(out);
    for (const std::string& name : field.path) {
        appendLengthPrefixed(out, name);
    }
    endItem(out, begin);
}

} // namespace

OneOf::OneOf(std::vector<Value> values, Equality equality, bool missingIsNull)
    : m_values(std::move(values)), m_equality(equality), m_missingIsNull(missingIsNull) {
    constexpr std::size_t maxLinearSearchSize = 8;
    for (std::size_t i = 0; m_values.size() > maxLinearSearchSize && i < m_values.size(); ++i) {
        m_indexesByHash.emplace_back(computeEquivalenceHash(m_values[i].getView()), i);
    }
    std::ranges::sort(m_indexesByHash);
}

bool OneOf::contains(ValueView value) const {
    if (value.getKind() == Kind::Missing && m_missingIsNull) {
        value = ValueView::makeEmpty(Kind::Null);
    }
    if (m_indexesByHash.empty()) {
        return std::ranges::any_of(m_values, [&](const Value& expected) {
            return isEqualToExpected(expected.getView(), value, m_equality);
        });
    }
    const auto candidates = std::ranges::equal_range(m_indexesByHash, computeEquivalenceHash(value), {},
                                                     &decltype(m_indexesByHash)::value_type::first);
    return std::any_of(candidates.begin(), candidates.end(), [&](const auto& entry) {
        return areValuesEqual(m_values[entry.second].getView(), value, m_equality);
    });
}

Verdict FieldPredicate::evaluate(ValueView value, ValueView otherValue) const {
    return std::visit(
        [&](const auto& alternative) { return evaluateOperator(alternative, value, otherValue); }, operation);
}

void FieldPredicate::evaluateEach(std::span<const std::string_view> packedValues, Verdict* out) const {
    const ValueView missingValue = ValueView::makeEmpty(Kind::Missing);
    std::visit(
        [&](const auto& alternative) {
            std::ranges::transform(packedValues, out, [&](std::string_view packed) {
                return evaluateOperator(alternative, ValueView(packed), missingValue);
            });
        },
        operation);
}

const Field* FieldPredicate::getOtherField() const {
    return visitOperator(
        [](const NumericComparison& comparison) { return std::get_if<Field>(&comparison.rightOperand); },
        [](const AnyOf<OneOf, HasKind, HasElement, HasSubstring, SubstringOf, StartsWith,
                       ThrowsOnKinds> auto&) -> const Field* { return nullptr; });
}

ProjectionLevel FieldPredicate::getProjectionLevel() const {
    return visitOperator(
        [](const OneOf& set) {
            const bool hasContainer = std::ranges::any_of(
                set.getValues(), [](const Value& value) { return value.getView().isContainer(); });
            return hasContainer ? ProjectionLevel::Full : ProjectionLevel::Scalars;
        },
        [](const StartsWith& prefixOperation) {
            const bool needsContainerContent =
                prefixOperation.stringifiesOtherKinds &&
                (prefixOperation.prefix.starts_with('[') || prefixOperation.prefix.starts_with('{'));
            return needsContainerContent ? ProjectionLevel::Full : ProjectionLevel::Scalars;
        },
        [](const HasElement&) { return ProjectionLevel::Arrays; },
        [](const AnyOf<HasKind, ThrowsOnKinds> auto&) { return ProjectionLevel::KindOnly; },
        [](const AnyOf<HasSubstring, SubstringOf, NumericComparison> auto&) {
            return ProjectionLevel::Scalars;
        });
}

bool FieldPredicate::mayThrow() const {
    return visitOperator(
        [](const AnyOf<NumericComparison, ThrowsOnKinds> auto&) { return true; },
        [](const AnyOf<OneOf, HasKind, HasElement, HasSubstring, SubstringOf, StartsWith> auto&) {
            return false;
        });
}

std::string FieldPredicate::computeIdentity() const {
    std::string out;
    appendIdentity(out);
    return out;
}

void FieldPredicate::appendIdentity(std::string& out) const {
    out += static_cast<char>(operation.index());
    appendField(out, field);
    visitOperator(
        [&](const OneOf& set) {
            out += {static_cast<char>(set.getEquality()), static_cast<char>(set.treatsMissingAsNull())};
            for (const Value& value : set.getValues()) {
                appendLengthPrefixed(out, value.getView().getPackedBytes());
            }
        },
        [&](const HasKind& alternative) { out += std::to_string(alternative.kinds.getBits()); },
        [&](const ThrowsOnKinds& alternative) { out += std::to_string(alternative.kinds.getBits()); },
        [&](const HasElement& alternative) { out += alternative.element.getView().getPackedBytes(); },
        [&](const HasSubstring& alternative) { out += alternative.text; },
        [&](const SubstringOf& alternative) { out += alternative.text; },
        [&](const StartsWith& alternative) {
            out += static_cast<char>(alternative.stringifiesOtherKinds) + alternative.prefix;
        },
        [&](const NumericComparison& alternative) {
            out += alternative.isGreaterThan ? '>' : '<';
            if (const Field* otherField = getOtherField()) {
                appendField(out, *otherField);
            } else {
                out += std::get<Value>(alternative.rightOperand).getView().getPackedBytes();
            }
        });
}

} // namespace matchbench
