#include "core/explain/explanation.h"

#include "core/match/undecided_rows.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {
namespace {

// Replaces the explanation of a mismatch if the verdict is unknown because of what the capture leaves open.
void explainUndecidedMessage(const Rule& rule, const Message& message, Explanation& out) {
    const KeyPattern* pattern = rule.getKeyPattern();
    if (pattern != nullptr && message.key && mayMatchKeyTemplate(*pattern, *message.key)) {
        out.cause = "it depends on the domain, type or hash";
        out.sentence = "The verdict is unknown: it depends on the ROS domain id, the type or the type hash, "
                       "which the topic list does not give.";
    } else if (message.alternative && mayBeMatch(evaluate(*rule.matcher, *message.alternative))) {
        out.cause = "the line can be read in two ways";
        out.sentence = std::format(
            "The verdict is unknown: the key may be {} or {}, and the rule can match only the second. Choose "
            "where keys end (--key-end), or a line pattern, for this capture.",
            quoteExcerpt(message.key.value_or("")), quoteExcerpt(message.alternative->key.value_or("")));
    }
}

} // namespace

Explanation explainVerdict(const Rule& rule, const Message& message) {
    Explanation out{evaluate(*rule.matcher, message)};
    if (!canEvaluate(*rule.matcher, message.errorScope)) {
        out.cause = message.errorScope == ParseErrorScope::WholeMessage ? "the message could not be read"
                                                                        : "the payload could not be read";
        out.sentence = std::format("The verdict is unknown: {}. {}", out.cause, message.errorMessage);
        return out;
    }
    if (dependsOnOmittedPart(*rule.matcher, message.omittedPart)) {
        out.cause = std::format("the capture does not record the {}",
                                message.omittedPart == OmittedPart::Key ? "key" : "payload");
        out.sentence = std::format("The verdict is unknown: {}.", out.cause);
        return out;
    }
    const Verdict verdict = out.verdict;
    if (rule.getKeyPattern() != nullptr) {
        out.verdict = verdict == Verdict::Unknown ? Verdict::NoMatch : verdict;
        explainKey(rule, message.key, out);
    } else {
        explainContent(rule, message, out);
    }
    out.verdict = verdict;
    if (verdict == Verdict::Unknown) {
        explainUndecidedMessage(rule, message, out);
    }
    const Verdict otherVerdict = rule.otherMatcher ? evaluate(*rule.otherMatcher, message) : out.verdict;
    if (otherVerdict != out.verdict) {
        out.semanticsDifference =
            std::format("The readings differ: {} gives {}, {} gives {}. {}", getSemanticsName(rule.semantics),
                        nameOf(out.verdict), getSemanticsName(getOtherSemantics(rule.semantics)),
                        nameOf(otherVerdict), rule.semanticsNote);
    }
    return out;
}

} // namespace matchbench
