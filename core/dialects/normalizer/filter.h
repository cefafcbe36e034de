// The syntax tree of a Normalizer filter, with its parsing, lowering and formatting functions. Pure
// functions.
#pragma once

#include "core/dialects/dialect.h"
#include "core/dialects/normalizer/classes.h"

#include <expected>

namespace matchbench::normalizer {

// Refers to the parsed literal, which must outlive it. Its properties have the types that the engine casts
// them to.
struct Filter {
    const Literal* source = nullptr;
    FilterClass filterClass = FilterClass::Skipped;
    bool passesMatches = true;
    std::vector<Filter> children;

    // Returns null if the property is absent or null; the engine does not distinguish the two.
    const Literal* findProperty(std::string_view name) const;
    bool isGreaterComparison() const;
};

// Returns nullopt if `out` contains an error after parsing. `isNested`: the filter is among the properties of
// another function.
std::optional<Filter> parseFilter(const Literal& literal, Semantics semantics, LoweringResult& out,
                                  bool isNested = false);
// Includes the engine's input guard, which drops a message with neither a key nor a JSON object payload.
Condition lowerFilter(const Filter& filter);
Condition lowerFilterWithoutInputGuard(const Filter& filter);
std::string printFilter(const Filter& filter);

// Parses a sequence of JSON values, optionally separated by commas.
std::expected<std::vector<Literal>, Diagnostic> readJsonValues(std::string_view text);
// Each of `values` is a filter, an array of filters, or a single-stream plan.
std::expected<std::vector<const Literal*>, Diagnostic> findFilters(const std::vector<Literal>& values);
std::string getFilterName(const Literal& filter);

std::optional<std::string> formatField(const Field& field);
std::optional<std::string> formatCondition(const Condition& condition);
std::string joinFilters(std::string_view left, bool isConjunction, std::string_view right);
// One item per line, indented by two spaces.
std::string formatJsonBlock(char openingDelimiter, const std::vector<std::string>& items,
                            char closingDelimiter);

// The hooks rewriteNode, removeNegation and copyIdentity of ContentSyntax.
std::optional<std::string> rewriteFilter(std::string_view originalText, std::string_view replacementText);
std::optional<std::string> removeFilterNegation(std::string_view text);
std::string copyFilterIdentity(std::string_view originalText, std::string_view wrapperText);

} // namespace matchbench::normalizer
