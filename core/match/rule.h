// A compiled rule: its text, diagnostics and matchers. Immutable and thread-safe.
#pragma once

#include "core/match/condition.h"
#include "core/match/key_pattern.h"
#include "core/messages/message.h"

#include <memory>

namespace matchbench {

struct Dialect;

// Selects whether to follow a dialect's manual or its engine where the two disagree.
enum class Semantics : std::uint8_t { Manual, Engine };

constexpr Semantics getOtherSemantics(Semantics semantics) {
    return semantics == Semantics::Manual ? Semantics::Engine : Semantics::Manual;
}
constexpr std::string_view getSemanticsName(Semantics semantics) {
    return semantics == Semantics::Manual ? "manual" : "engine";
}
std::optional<Semantics> parseSemantics(std::string_view name);

using Matcher = std::variant<KeyPattern, Condition>;
using MatcherPtr = std::shared_ptr<const Matcher>;

struct Rule {
    const Dialect* dialect = nullptr;
    std::string text;
    Semantics semantics = Semantics::Manual;
    Diagnostics diagnostics;
    MatcherPtr matcher; // Null if the rule is invalid, or is a query.
    // The matcher under getOtherSemantics(semantics). Null unless the rule is also valid under those
    // semantics and may give different verdicts.
    MatcherPtr otherMatcher;
    std::string semanticsNote; // How the two semantics differ on this rule.

    bool isValid() const { return findFirstError(diagnostics) == nullptr; }
    const KeyPattern* getKeyPattern() const { return std::get_if<KeyPattern>(matcher.get()); }
    const Condition* getCondition() const { return std::get_if<Condition>(matcher.get()); }
    // The fields that `matcher` and `otherMatcher` read.
    std::vector<FieldRequest> getFields() const;
};

using RulePtr = std::shared_ptr<const Rule>;

// A key pattern can still be evaluated if only the payload is malformed.
inline bool canEvaluate(const Matcher& matcher, ParseErrorScope errorScope) {
    return errorScope == ParseErrorScope::None ||
           (errorScope == ParseErrorScope::Payload && std::holds_alternative<KeyPattern>(matcher));
}

Verdict evaluate(const Matcher& matcher, const Message& message);
// The rule must have a matcher.
PackedVerdict evaluate(const Rule& rule, const Message& message);

} // namespace matchbench
