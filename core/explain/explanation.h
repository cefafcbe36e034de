// Explains the verdict of one rule on one message. Pure functions over value types.
#pragma once

#include "core/explain/alignment.h"
#include "core/match/rule.h"

namespace matchbench {

// One displayed node of a content rule's condition tree.
struct PredicateStep {
    int depth = 0;
    std::size_t nodeIndex = 0; // Pre-order index among all nodes of the condition.
    Verdict verdict = Verdict::NoMatch;
    bool wasEvaluated = true; // False if short-circuit evaluation skipped the node.
    std::string expected;
    std::string actual;
    Span span;
    std::optional<Field> field;
};

struct Explanation {
    Verdict verdict = Verdict::Unknown;
    std::string sentence;
    // A short form of `sentence` without message-specific values, used as the label of a near-miss group.
    std::string cause;
    // Both verdicts and the reason if the two semantics differ on this message; otherwise empty.
    std::string semanticsDifference;
    Alignment alignment;
    std::vector<PredicateStep> steps;
    Span span; // The part of the rule text that determined the verdict.

    std::string getFullText() const {
        return semanticsDifference.empty() ? sentence : sentence + ' ' + semanticsDifference;
    }
};

// The rule must have a matcher.
Explanation explainVerdict(const Rule& rule, const Message& message);

void explainKey(const Rule& rule, const std::optional<std::string>& key, Explanation& out);
void explainContent(const Rule& rule, const Message& message, Explanation& out);

} // namespace matchbench
