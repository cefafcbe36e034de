// Joda-Time 2.9's date formats in UTC and US English. Instants are milliseconds since 1970. Each function
// throws EngineException where Joda-Time throws, and UnknownResult for what is not reproduced. Pure
// functions.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench::normalizer {

// A run of one pattern letter, or literal text if `letter` is 0.
struct TimePatternToken {
    char letter = 0;
    std::size_t count = 0;
    std::string literal;
};

std::vector<TimePatternToken> tokenizeTimePattern(std::string_view pattern);
std::string formatInstant(std::int64_t instant, std::span<const TimePatternToken> pattern);
std::int64_t parseInstant(std::string_view text, std::span<const TimePatternToken> pattern);
std::int64_t parseIsoInstant(std::string_view text);

} // namespace matchbench::normalizer
