#include "core/access/access_formula.h"

#include <algorithm>

namespace matchbench {

AccessFormula makeConstantFormula(AccessEffect effect) {
    return {.defaultEffect = effect};
}

AccessFormula makeConditionalFormula() {
    return {.defaultEffect = AccessEffect::Unknown, .hasExternalCondition = true};
}

std::shared_ptr<const KeyPattern> borrowPattern(const KeyPattern& pattern) {
    return {std::shared_ptr<const void>(), &pattern};
}

KeyPattern makeContainsPattern(std::string_view segment, const KeySyntax& keySyntax) {
    const Segment anySegments{Segment::Kind::ZeroOrMore, "**"};
    return {&keySyntax, {anySegments, {Segment::Kind::Literal, std::string(segment)}, anySegments}};
}

bool requiresWildcardSubscription(const FormulaRule& rule) {
    const KeySyntax& keySyntax = *rule.pattern->keySyntax;
    return rule.relation == PatternRelation::IsIncludedBy ||
           std::ranges::any_of(rule.pattern->segments, [&](const Segment& segment) {
               return segment.kind == Segment::Kind::Literal && !segment.text.empty() &&
                      (segment.text == keySyntax.singleWildcard ||
                       segment.text == keySyntax.zeroOrMoreWildcard ||
                       segment.text == keySyntax.oneOrMoreWildcard);
           });
}

void bindSubscriptionToKey(AccessFormula& formula) {
    formula.operand = FormulaOperand::Key;
    std::erase_if(formula.rules, requiresWildcardSubscription);
    for (FormulaRule& rule : formula.rules) {
        rule.relation = PatternRelation::Matches;
    }
    std::ranges::for_each(formula.children, bindSubscriptionToKey);
}

} // namespace matchbench
