// Generates rule text from messages: a narrow rule that matches all of them, or an existing rule with one
// more condition. Pure functions.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench {

// Returns a limited number of the fields of `payload` whose values are neither objects nor arrays.
std::vector<Field> getScalarFields(ValueView payload);
// Returns predicates that match all `messages` and that `syntax` can express, the most specific first.
std::vector<FieldPredicate> findCommonPredicates(std::span<const Message> messages,
                                                 const ContentSyntax& syntax);
// Returns predicates to suggest for a `field` that has `value`.
std::vector<FieldPredicate> suggestPredicates(const Field& field, ValueView value,
                                              const ContentSyntax& syntax);

// Returns the text of `rule` in which the node at `span` is joined with the rule text `right`. Requires a
// valid content rule.
std::string joinAtSpan(const Rule& rule, Span span, bool isConjunction, std::string_view right);
// Returns the text of `rule` AND `condition`, or only `condition` if the rule is blank. Returns nullopt if
// the dialect cannot express `condition` or the rule is invalid.
std::optional<std::string> appendCondition(const Rule& rule, const Condition& condition);
// Returns rule text that is verified to match all `messages`, or nullopt.
std::optional<std::string> makeCoveringRule(const Dialect& dialect, Semantics semantics,
                                            std::span<const Message> messages);

} // namespace matchbench
