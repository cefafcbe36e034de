// Classifies why a value does not match a predicate, and finds the node that determines a verdict. Pure
// functions.
#pragma once

#include "core/match/condition.h"

namespace matchbench {

// In ascending order of distance from a match.
enum class MismatchKind : std::uint8_t {
    DifferentType, // "12" instead of 12, or 1.0 instead of 1.
    Lookalike,     // Letter case, invisible characters.
    DifferentValue,
    WrongKind,
    Absent,
};

// Requires that `predicate` does not match `value`.
MismatchKind classifyMismatch(const FieldPredicate& predicate, ValueView value);
constexpr unsigned getMismatchDistance(MismatchKind mismatch) {
    if (mismatch <= MismatchKind::Lookalike) {
        return 2;
    }
    return mismatch == MismatchKind::Absent ? 8 : 6;
}

// The constants that `predicate` compares its field with.
std::vector<Value> getExpectedValues(const FieldPredicate& predicate);

// Returns the path in `root` that was most probably intended by `expected`, a path that `root` does not have.
std::optional<Path> findSimilarPath(ValueView root, const Path& expected);

struct DecidingNode {
    const Condition* node;   // A predicate, a constant or an implied check.
    const Condition* parent; // The innermost enclosing group, or null.
    const Condition* negation;
    unsigned distance = 0;
};

// Finds the node that determines the verdict: for example, the first failing child of a failed AND, or the
// closest child of a failed OR.
DecidingNode findDecidingNode(const Condition& condition, const FieldValues& values);

} // namespace matchbench
