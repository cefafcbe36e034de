// The syntax tree of a Droonga pattern, with its parsing, lowering and formatting functions. Pure functions.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench::droonga {

enum class Operator : std::uint8_t { Equal, In, Include, Exist, StartWith, And, Or };

constexpr std::array<std::string_view, 7> operatorNames{"equal",      "in",  "include", "exist",
                                                        "start_with", "and", "or"};

struct Pattern {
    Operator op = Operator::Equal;
    Span span;
    Span operatorSpan;
    // Basic patterns only.
    Path path;
    Span pathSpan;
    std::vector<Literal> arguments;
    // Nested patterns only: exactly two.
    std::vector<Pattern> operands;

    bool isNested() const { return !operands.empty(); }
};

// Returns nullopt if it adds an error to `diagnostics`.
std::optional<Pattern> parsePattern(std::string_view text, Diagnostics& diagnostics);
// Returns the offset of the array literal, after any comments and an assignment such as "pattern =".
std::size_t findPatternStart(std::string_view text);
LoweringResult lowerRule(std::string_view text, Semantics semantics);
std::string canonicalizeRule(std::string_view text, Semantics semantics);

std::optional<std::string> formatField(const Field& field);
std::optional<std::string> formatCondition(const Condition& condition);
std::string joinPatterns(std::string_view left, bool isConjunction, std::string_view right);

} // namespace matchbench::droonga
