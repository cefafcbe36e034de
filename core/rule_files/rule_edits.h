// Replaces, inserts and removes rules in a RuleDocument. Every byte outside the affected list items and their
// separators is preserved. Pure functions.
#pragma once

#include "core/rule_files/rule_document.h"

namespace matchbench {

struct RuleEdit {
    enum class Kind : std::uint8_t { Replace, InsertAfter, Remove };

    Kind kind = Kind::Replace;
    std::size_t ruleIndex = 0; // Into RuleDocument::rules.
    std::string text;
    // For a rule with an accessSpan; see getAccessKeyword(). Empty keeps that of the rule at `ruleIndex`.
    std::string accessKeyword;
};

struct EditedDocument {
    RuleDocument document;
    // For each rule of `document`: its previous index, or the previous rule count plus the index of the edit
    // that inserted it.
    std::vector<std::size_t> sourceIndices;
};

// Fails if `edit` adds or removes a rule where the format has exactly one.
std::expected<void, std::string> validateEdit(const RuleDocument& document, const RuleEdit& edit);

// The result is parsed again, and is an error unless its rules are exactly the requested ones. Insertions
// after the same rule keep their order. Takes linear time.
std::expected<EditedDocument, std::string> applyRuleEdits(const RuleDocument& document,
                                                          std::span<const RuleEdit> edits);

} // namespace matchbench
