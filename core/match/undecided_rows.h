// Verdicts that depend on what a capture does not say: an omitted key or payload, the other interpretation
// of an ambiguous line, or the placeholders of a key template. Pure functions.
#pragma once

#include "core/match/rule.h"

namespace matchbench {

// Whether `verdict`, of a message's alternative, turns the message's "no match" into "unknown".
constexpr bool mayBeMatch(Verdict verdict) {
    return verdict == Verdict::Match || verdict == Verdict::Unknown;
}
// Whether `matcher` reads the part that is omitted.
bool dependsOnOmittedPart(const Matcher& matcher, OmittedPart omittedPart);
// Whether `key` is a template (see key_template.h) and `pattern` matches it for some placeholder values.
bool mayMatchKeyTemplate(const KeyPattern& pattern, std::string_view key);

} // namespace matchbench
