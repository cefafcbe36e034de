// Converts a rule to another dialect through the intermediate representation. The fidelity is proved by
// compiling the result and comparing it with the source rule. Pure functions.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench {

// In order of preference.
enum class Fidelity : std::uint8_t { Exact, Wider, Narrower, Different, Unknown, Impossible };

std::string_view getFidelityName(Fidelity fidelity);

struct Conversion {
    Fidelity fidelity = Fidelity::Impossible;
    std::vector<std::string> rules;       // A message matches if any of these rules matches.
    std::optional<Message> gainedWitness; // Its key is in the target dialect's syntax.
    std::optional<Message> lostWitness;   // Its key is in the source dialect's syntax.
    std::vector<std::string> notes;
};

// `rule` must have a matcher. The result uses the same semantics.
Conversion convertRule(const Rule& rule, const Dialect& target);

} // namespace matchbench
