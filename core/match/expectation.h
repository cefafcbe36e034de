// A user's assertion that a message must, or must not, match a rule. Holds a copy of the message, so it
// remains valid when the samples change. A value type.
#pragma once

#include "core/match/rule.h"

namespace matchbench {

struct Expectation {
    Message message;
    bool mustMatch = true;

    // False for an invalid rule, Verdict::Error and Verdict::Unknown, regardless of `mustMatch`.
    bool isSatisfiedBy(const Rule& rule) const {
        return rule.matcher && evaluate(*rule.matcher, message) == toVerdict(mustMatch);
    }
    // Ignores the timestamp, because no rule can read it.
    bool hasSameMessage(const Message& other) const;
};

} // namespace matchbench
