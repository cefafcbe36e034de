// Derives a line pattern from the key that a user selects in one line. Pure functions.
#pragma once

#include "core/text/diagnostic.h"

#include <span>

namespace matchbench {

// `keySpan` is a non-empty span of `line`. The result captures that span as `key`, and generalizes the text
// around it so that it fits as many of `sampleLines` as possible.
std::string proposeLinePattern(std::string_view line, Span keySpan,
                               std::span<const std::string_view> sampleLines);

} // namespace matchbench
