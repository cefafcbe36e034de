// English descriptions of rules and predicates. Pure functions.
#pragma once

#include "core/match/rule.h"

namespace matchbench {

// The phrase that follows the field name, such as `is "error"` or `is greater than 50`.
std::string describeOperator(const FieldPredicate& predicate);
// For example, `is not "error"` or `does not start with "a"`.
std::string describeNegatedOperator(const FieldPredicate& predicate);
// For example, `to be "error"` or `to start with "a"`.
std::string describeExpectedOperator(const FieldPredicate& predicate);
// A clause, such as `type is "alarm" and ok exists`.
std::string describeCondition(const Condition& condition, bool needsParentheses = false);
// One sentence. The rule must have a matcher.
std::string describeRule(const Rule& rule);

} // namespace matchbench
