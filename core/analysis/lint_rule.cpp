#include "core/analysis/content_prover.h"
#include "core/analysis/lint.h"

#include <algorithm>

namespace matchbench {
namespace {

// Reports only the first dead branch, because only one of two mutually redundant branches can be removed.
void findDeadBranches(ContentProver& prover, const Condition& root, const Condition& node,
                      Diagnostics& warnings) {
    const auto isExplicit = [&](const Condition& child) {
        return !child.isImplied && child.span != node.span;
    };
    for (auto child = node.children.rbegin();
         node.kind == Condition::Kind::Group && child != node.children.rend(); ++child) {
        if (!isExplicit(*child)) {
            continue;
        }
        const ContentProver::SatLiteral matchesWithChild = prover.encodeMatch(root);
        const ContentProver::SatLiteral matchesWithoutChild = prover.encodeMatch(root, &*child);
        if (prover.isProvedUnsatisfiable({matchesWithChild, -matchesWithoutChild}) &&
            prover.isProvedUnsatisfiable({-matchesWithChild, matchesWithoutChild})) {
            warnings.push_back(
                makeWarning("dead-branch", child->span,
                            "This branch has no effect: the rule matches the same messages without it."));
            return;
        }
    }
    for (auto child = node.children.begin(); child != node.children.end() && warnings.empty(); ++child) {
        if (!child->isImplied) {
            findDeadBranches(prover, root, *child, warnings);
        }
    }
}

} // namespace

Diagnostics lintSingleRule(const Rule& rule) {
    constexpr std::size_t maxPredicatesForDeadBranchCheck = 200;
    const Condition* condition = rule.getCondition();
    if (condition == nullptr || std::ranges::contains(rule.diagnostics, "never-matches", &Diagnostic::code)) {
        return {};
    }
    // "always-matches" considers only messages whose payload is an object, which is the intended input of a
    // content rule.
    const Condition isObject = Condition::makePredicate({{}, HasKind{{Kind::Object}}});
    const std::array conditions{condition, &isObject};
    ContentProver prover(conditions);
    const ContentProver::SatLiteral matchLiteral = prover.encodeMatch(*condition);
    if (prover.isProvedUnsatisfiable({matchLiteral})) {
        return {makeWarning("never-matches", condition->span, "No message can match this rule.")};
    }
    if (prover.isProvedUnsatisfiable({-matchLiteral, prover.encodeMatch(isObject)})) {
        return {makeWarning("always-matches", condition->span,
                            "Every message whose payload is an object matches this rule.")};
    }
    std::size_t predicateCount = 0;
    condition->forEachPredicate([&](const Condition&) { ++predicateCount; });
    Diagnostics warnings;
    if (predicateCount <= maxPredicatesForDeadBranchCheck) {
        findDeadBranches(prover, *condition, *condition, warnings);
    }
    return warnings;
}

} // namespace matchbench
