// The result of a search over all possible messages. Inconclusive is a separate type from Unsatisfiable, so
// that an unfinished search cannot be mistaken for a proof.
#pragma once

#include "core/messages/message.h"

#include <variant>

namespace matchbench {

struct Unsatisfiable {};

struct Inconclusive {
    std::string reason;
};

template <class Witness>
using SearchResult = std::variant<Unsatisfiable, Witness, Inconclusive>;

template <class Witness>
bool isUnsatisfiable(const SearchResult<Witness>& result) {
    return std::holds_alternative<Unsatisfiable>(result);
}

} // namespace matchbench
