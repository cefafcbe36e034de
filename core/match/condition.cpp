#include "core/match/condition.h"

#include <algorithm>

namespace matchbench {

Condition Condition::makeConstant(Verdict verdict, Span span, std::string_view reason) {
    Condition condition;
    condition.constant = verdict;
    condition.span = span;
    condition.note = reason;
    return condition;
}

Condition Condition::makePredicate(FieldPredicate predicate, Span span) {
    return {Kind::Predicate, Verdict::NoMatch, {}, false, span, std::move(predicate)};
}

Condition Condition::makeNegation(Condition child, Span span) {
    Condition condition{Kind::Not, Verdict::NoMatch, {}, false, span};
    condition.children.push_back(std::move(child));
    return condition;
}

Condition Condition::makeGroup(LogicalOperator logicalOperator, std::vector<Condition> children, Span span) {
    if (children.size() == 1) {
        return std::move(children.front());
    }
    return {Kind::Group, Verdict::NoMatch, logicalOperator, false, span, {}, std::move(children)};
}

void Condition::forEachPredicate(const std::function<void(const Condition&)>& visit) const {
    if (kind == Kind::Predicate) {
        visit(*this);
    }
    for (const Condition& child : children) {
        child.forEachPredicate(visit);
    }
}

Condition removeImpliedNodes(const Condition& condition) {
    std::vector<Condition> children;
    for (const Condition& child : condition.children) {
        if (!child.isImplied) {
            children.push_back(removeImpliedNodes(child));
        }
    }
    switch (condition.kind) {
    case Condition::Kind::Group:
        return Condition::makeGroup(condition.logicalOperator, std::move(children), condition.span);
    case Condition::Kind::Not: return Condition::makeNegation(std::move(children.front()), condition.span);
    default: return condition;
    }
}

FieldValues::FieldValues(const std::optional<std::string>& key, Value payload)
    : m_key(key ? Kind::String : Kind::Missing, key.value_or("")), m_payload(std::move(payload)) {}

Verdict FieldValues::evaluatePredicate(const FieldPredicate& predicate) const {
    const Field* otherField = predicate.getOtherField();
    return predicate.evaluate((*this)[predicate.field], otherField != nullptr
                                                            ? (*this)[*otherField]
                                                            : ValueView::makeEmpty(Kind::Missing));
}

Verdict evaluate(const Condition& condition, const FieldValues& values) {
    switch (condition.kind) {
    case Condition::Kind::Constant: return condition.constant;
    case Condition::Kind::Predicate: return values.evaluatePredicate(condition.predicate);
    case Condition::Kind::Not: return negateVerdict(evaluate(condition.children.front(), values));
    case Condition::Kind::Group: break;
    }
    Verdict verdict = condition.logicalOperator.getIdentityVerdict();
    for (const Condition& child : condition.children) {
        if (!condition.logicalOperator.isFinal(verdict)) {
            verdict = condition.logicalOperator.fold(verdict, evaluate(child, values));
        }
    }
    return verdict;
}

std::size_t requestField(std::vector<FieldRequest>& requests, const Field& field,
                         ProjectionLevel projectionLevel) {
    const auto existing = std::ranges::find(requests, field, &FieldRequest::field);
    if (existing == requests.end()) {
        requests.push_back({field, projectionLevel});
        return requests.size() - 1;
    }
    existing->projectionLevel = std::max(existing->projectionLevel, projectionLevel);
    return static_cast<std::size_t>(existing - requests.begin());
}

void requestFields(std::vector<FieldRequest>& requests, const Condition& condition) {
    condition.forEachPredicate([&](const Condition& leaf) {
        requestField(requests, leaf.predicate.field, leaf.predicate.getProjectionLevel());
        if (const Field* otherField = leaf.predicate.getOtherField()) {
            requestField(requests, *otherField, ProjectionLevel::Scalars);
        }
    });
}

} // namespace matchbench
