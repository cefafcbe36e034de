// The intermediate representation of Droonga and Normalizer rules: a tree of AND, OR and NOT nodes over field
// predicates. Immutable after lowering.
#pragma once

#include "core/match/predicate.h"

#include <functional>

namespace matchbench {

// Defines how a group combines the verdicts of its children. Every evaluator uses it.
struct LogicalOperator {
    bool isConjunction = true;
    // Ruby short-circuits. Normalizer evaluates every child, so an error in any child propagates.
    bool shortCircuits = true;

    constexpr Verdict getIdentityVerdict() const { return toVerdict(isConjunction); }
    constexpr Verdict getAbsorbingVerdict() const { return toVerdict(!isConjunction); }
    constexpr bool isFinal(Verdict accumulated) const {
        return accumulated == Verdict::Error || (shortCircuits && accumulated == getAbsorbingVerdict());
    }
    constexpr Verdict fold(Verdict accumulated, Verdict next) const {
        return next == Verdict::Error ||
                       (accumulated != getAbsorbingVerdict() && next != getIdentityVerdict())
                   ? next
                   : accumulated;
    }
};

constexpr Verdict negateVerdict(Verdict verdict) {
    return verdict == Verdict::Match     ? Verdict::NoMatch
           : verdict == Verdict::NoMatch ? Verdict::Match
                                         : verdict;
}

struct Condition {
    enum class Kind : std::uint8_t { Constant, Predicate, Not, Group };

    Kind kind = Kind::Constant;
    Verdict constant = Verdict::NoMatch;
    LogicalOperator logicalOperator;
    // A check that the engine performs but the rule text does not contain. Displayed only if it determines
    // the verdict.
    bool isImplied = false;
    Span span;
    FieldPredicate predicate;
    std::vector<Condition> children;
    // For a constant, the reason that it is constant. Otherwise, a hint to display when this node rejects a
    // message.
    std::string_view note;

    static Condition makeConstant(Verdict verdict, Span span, std::string_view reason);
    static Condition makePredicate(FieldPredicate predicate, Span span = {});
    static Condition makeNegation(Condition child, Span span = {});
    // Returns the child itself if `children` has one element.
    static Condition makeGroup(LogicalOperator logicalOperator, std::vector<Condition> children,
                               Span span = {});

    void forEachPredicate(const std::function<void(const Condition&)>& visit) const;
};

constexpr LogicalOperator logicalAnd{true, true};
constexpr LogicalOperator logicalOr{false, true};

// Returns only the nodes that the rule text contains, for formatting the rule.
Condition removeImpliedNodes(const Condition& condition);

// The field values of one message.
class FieldValues {
public:
    FieldValues(const std::optional<std::string>& key, Value payload);
    ValueView operator[](const Field& field) const {
        return field.isKey ? m_key.getView() : m_payload.getView().resolvePath(field.path);
    }
    Verdict evaluatePredicate(const FieldPredicate& predicate) const;

private:
    Value m_key;
    Value m_payload;
};

// The reference evaluator, against which the optimized evaluators are tested.
Verdict evaluate(const Condition& condition, const FieldValues& values);

// Adds `field` to `requests`, or increases the projection level of its existing entry. Returns the entry's
// index.
std::size_t requestField(std::vector<FieldRequest>& requests, const Field& field,
                         ProjectionLevel projectionLevel);
void requestFields(std::vector<FieldRequest>& requests, const Condition& condition);

} // namespace matchbench
