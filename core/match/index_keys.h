// Necessary conditions for a predicate to return a verdict other than Verdict::NoMatch. ConditionIndex stores
// each predicate under these keys, so that a lookup skips most predicates. Pure functions.
#pragma once

#include "core/match/predicate.h"

namespace matchbench {

struct IndexKey {
    enum class Kind : std::uint8_t { Equals, HasElement, HasPrefix, IsOfKind };

    const Field* field;
    Kind kind;
    // computeEquivalenceHash() of the value, hashBytes() of the prefix, or the value's Kind.
    std::uint64_t hash;
    std::size_t prefixSize = 0;
};

using IndexKeys = std::vector<IndexKey>;

// Every value that `predicate` matches has at least one of the returned keys.
IndexKeys computeIndexKeys(const FieldPredicate& predicate);
// Every message on which `predicate` throws has at least one of the returned keys.
IndexKeys computeErrorIndexKeys(const FieldPredicate& predicate);
// Whether `predicate` matches almost every value that has one of its index keys, so that evaluating it on
// each such value is rarely wasted.
bool hasPreciseIndexKeys(const FieldPredicate& predicate);

} // namespace matchbench
