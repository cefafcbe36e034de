// Size and depth limits for user input. Keep docs/limits.md in sync with these values.
#pragma once

#include <cstddef>

namespace matchbench::limits {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

constexpr std::size_t maxRuleBytes = mebibyte;
constexpr std::size_t maxKeyRuleBytes = 65535;
constexpr int maxNestingDepth = 512;
constexpr std::size_t maxMessageBytes = 64 * mebibyte;
constexpr std::size_t maxScriptBytes = 512 * mebibyte;
constexpr std::size_t maxRuleFileBytes = 256 * mebibyte;

} // namespace matchbench::limits
