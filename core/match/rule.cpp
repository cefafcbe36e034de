#include "core/match/rule.h"

#include "core/match/undecided_rows.h"

namespace matchbench {

std::optional<Semantics> parseSemantics(std::string_view name) {
    for (const Semantics semantics : {Semantics::Manual, Semantics::Engine}) {
        if (name == getSemanticsName(semantics)) {
            return semantics;
        }
    }
    return std::nullopt;
}

std::vector<FieldRequest> Rule::getFields() const {
    std::vector<FieldRequest> requests;
    for (const Matcher* lowered : {matcher.get(), otherMatcher.get()}) {
        if (const auto* condition = std::get_if<Condition>(lowered)) {
            requestFields(requests, *condition);
        } else if (lowered != nullptr) {
            requestField(requests, Field::makeKey(), ProjectionLevel::Scalars);
        }
    }
    return requests;
}

Verdict evaluate(const Matcher& matcher, const Message& message) {
    if (!canEvaluate(matcher, message.errorScope) || dependsOnOmittedPart(matcher, message.omittedPart)) {
        return Verdict::Unknown;
    }
    const auto* pattern = std::get_if<KeyPattern>(&matcher);
    const Verdict verdict =
        pattern != nullptr
            ? toVerdict(message.key && pattern->matches(*message.key))
            : evaluate(std::get<Condition>(matcher), FieldValues(message.key, message.getPayloadValue()));
    if (verdict != Verdict::NoMatch) {
        return verdict;
    }
    const bool mayMatch =
        (pattern != nullptr && message.key && mayMatchKeyTemplate(*pattern, *message.key)) ||
        (message.alternative && mayBeMatch(evaluate(matcher, *message.alternative)));
    return mayMatch ? Verdict::Unknown : Verdict::NoMatch;
}

PackedVerdict evaluate(const Rule& rule, const Message& message) {
    const Verdict verdict = evaluate(*rule.matcher, message);
    return PackedVerdict(verdict, rule.otherMatcher && evaluate(*rule.otherMatcher, message) != verdict);
}

} // namespace matchbench
