// Parses and compares NATS subjects that may have wildcards. Pure functions.
#pragma once

#include "core/match/key_pattern.h"

#include <optional>

namespace matchbench {

struct NatsSubscription {
    std::string subject;
    std::string queue;
};

// Parses "SUBJECT" or "SUBJECT QUEUE". Returns nullopt if the subject is invalid.
std::optional<NatsSubscription> parseNatsSubscription(std::string_view text);
KeyPattern parseNatsPattern(std::string_view subject);
bool hasNatsWildcard(std::string_view subject);
// Whether `outer` matches every subject that `inner` matches.
bool includesNatsSubject(std::string_view outer, std::string_view inner);
// Whether some subject matches both.
bool intersectsNatsSubject(std::string_view left, std::string_view right);

} // namespace matchbench
