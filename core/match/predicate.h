// A predicate on one field. Its meaning is defined once, in predicate.cpp, for the single-message evaluator,
// the trace, bulk matching and the rule index. Immutable.
#pragma once

#include "core/match/verdict.h"
#include "core/messages/field.h"
#include "core/text/diagnostic.h"

#include <concepts>
#include <variant>

namespace matchbench {

class OneOf {
public:
    OneOf(std::vector<Value> values, Equality equality, bool missingIsNull);
    bool contains(ValueView value) const;
    const std::vector<Value>& getValues() const { return m_values; }
    Equality getEquality() const { return m_equality; }
    bool treatsMissingAsNull() const { return m_missingIsNull; }

private:
    std::vector<Value> m_values;
    std::vector<std::pair<std::uint64_t, std::size_t>> m_indexesByHash; // Sorted; only for long lists.
    Equality m_equality;
    bool m_missingIsNull;
};

struct HasKind {
    KindSet kinds;
};

// Matches an array that has an element equal to `element` under Equality::ByValue.
struct HasElement {
    Value element;
};

struct HasSubstring {
    std::string text;
};

struct SubstringOf {
    std::string text;
};

struct StartsWith {
    std::string prefix;
    // Non-null values of other kinds are first converted with toJavaText().
    bool stringifiesOtherKinds = false;
};

// Strict comparison as doubles. Does not match unless both operands are numbers; throws if either is outside
// the range of a double.
struct NumericComparison {
    bool isGreaterThan = true;
    std::variant<Value, Field> rightOperand;
};

// The engine throws on values of these kinds. Values of other kinds do not match.
struct ThrowsOnKinds {
    KindSet kinds;
    std::string reason;
};

using PredicateOperator = std::variant<OneOf, HasKind, HasElement, HasSubstring, SubstringOf, StartsWith,
                                       NumericComparison, ThrowsOnKinds>;

template <class... Callables>
struct Overloaded : Callables... {
    using Callables::operator()...;
};

// For a handler that several operators share.
template <class T, class... Types>
concept AnyOf = (std::same_as<T, Types> || ...);

struct FieldPredicate {
    Field field;
    PredicateOperator operation = HasKind{};
    // Spans of the field name and the expected value in the rule text, for diagnostics and fixes.
    Span fieldSpan;
    Span valueSpan;

    // `otherValue` is the value of getOtherField(), if there is one.
    Verdict evaluate(ValueView value, ValueView otherValue) const;
    // Requires that getOtherField() is null.
    void evaluateEach(std::span<const std::string_view> packedValues, Verdict* out) const;
    // The field that the operator compares `field` with, or null.
    const Field* getOtherField() const;
    ProjectionLevel getProjectionLevel() const;
    // Whether any value gives Verdict::Error.
    bool mayThrow() const;
    // True for ThrowsOnKinds, which models an engine error and never matches.
    bool isErrorGuard() const { return std::holds_alternative<ThrowsOnKinds>(operation); }
    // Equal for predicates with the same field and operator, regardless of their spans.
    std::string computeIdentity() const;
    void appendIdentity(std::string& out) const;

    // Calls the handler for the operator's type. Every operation on predicates (index keys, proof candidates,
    // descriptions, fixes) goes through this, so a new operator does not compile until each defines it.
    template <class... Handlers>
    decltype(auto) visitOperator(Handlers... handlers) const {
        struct UnknownOperator {};
        static_assert(
            !std::invocable<Overloaded<Handlers...>, const UnknownOperator&>,
            "A catch-all handler would give a new operator a wrong result. List the types with AnyOf.");
        return std::visit(Overloaded<Handlers...>{handlers...}, operation);
    }
};

} // namespace matchbench
