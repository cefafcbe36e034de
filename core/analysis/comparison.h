// Computes the set relation of two rules over all possible messages, with a witness for the intersection and
// for each difference that is not empty. The evaluator verifies every witness. Pure functions.
#pragma once

#include "core/analysis/search_result.h"
#include "core/match/rule.h"

namespace matchbench {

// The relation of rule A to rule B. Rules with no common message are Disjoint, even if both match nothing.
enum class Relation : std::uint8_t { Equal, Includes, Included, Intersects, Disjoint, Unknown };

std::string_view getRelationName(Relation relation);

struct Comparison {
    Relation relation = Relation::Unknown;
    std::optional<Message> sharedWitness;
    std::optional<Message> onlyAWitness;
    std::optional<Message> onlyBWitness;
    std::string reason; // Why a search was inconclusive; set for Relation::Unknown.

    static Comparison fromSearchResults(const SearchResult<Message>& sharedResult,
                                        const SearchResult<Message>& onlyAResult,
                                        const SearchResult<Message>& onlyBResult);
};

// Both rules must have a matcher.
Comparison compareRules(const Rule& a, const Rule& b);
// Like compareRules() without witnesses. Much faster for disjoint key rules, which are the common case.
Relation computeRelation(const Rule& a, const Rule& b);
// Finds a message that `rule` matches and that `otherRule` matches if and only if `mustMatchOther`.
// `otherRule` may be null.
SearchResult<Message> findMessage(const Rule& rule, const Rule* otherRule, bool mustMatchOther);

// Formats only the key or only the payload if `message` has just one of them, and otherwise a JSON line.
std::string formatWitness(const Message& message);

} // namespace matchbench
