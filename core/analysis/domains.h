// For each field that the conditions read, a finite list of candidate values that covers every combination of
// predicate verdicts. A proof over these lists is therefore a proof over all messages. Pure functions.
#pragma once

#include "core/match/condition.h"

namespace matchbench {

struct CandidateValue {
    enum class Category : std::uint8_t {
        Exact,
        // Represents a set of values: an object with any members, an array with any elements, or a string
        // with any suffix.
        Open,
        // Represents values whose Java text starts with `printedPrefix` and of which no instance is known.
        // These keep proofs sound, but a witness that requires one cannot be built.
        Abstract,
    };

    Value value;
    Category category = Category::Exact;
    std::string printedPrefix;
};

struct Domain {
    Field field;
    std::optional<std::size_t> parentIndex; // The parent precedes this domain in Domains::entries.
    std::vector<const FieldPredicate*> predicates;
    std::vector<CandidateValue> candidates; // Exact numbers first, in ascending order.
    std::size_t numberCount = 0;
};

struct Domains {
    std::vector<Domain> entries;      // entries[0] is the payload root.
    std::string freshCharacter;       // A character that occurs in no predicate.
    std::string incompletenessReason; // Why the candidates may be incomplete; empty if they are complete.

    std::size_t findIndex(const Field& field) const;
};

// False if `value` is or contains a Ruby symbol or a hash with a non-string key, which equals no value in a
// message.
bool isRepresentableInMessage(ValueView value);

// The conditions must outlive the result.
Domains buildDomains(std::span<const Condition* const> conditions);

} // namespace matchbench
