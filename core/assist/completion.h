// Completions at a cursor offset, derived from the samples and the dialect's syntax. Pure functions.
#pragma once

#include "core/assist/inferred_schema.h"
#include "core/assist/key_tree.h"
#include "core/dialects/dialect.h"

namespace matchbench {

struct Completions {
    Span replacementSpan;
    std::vector<std::string> items; // The text to insert, most probable first.
};

// Returns the key segments that follow a prefix matched by the rule text before `offset`.
Completions completeKey(const KeySyntax& keySyntax, std::string_view text, std::size_t offset,
                        const KeyTree& tree);
// Paths, values, operators, class names and properties.
Completions completeContent(const ContentSyntax& syntax, std::string_view text, std::size_t offset,
                            const InferredSchema& schema, const Store& store);

} // namespace matchbench
