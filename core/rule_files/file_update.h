// Turns the unwritten edits of a linked file into its new text, and writes that. Safe on any thread.
#pragma once

#include "core/rule_files/file_links.h"
#include "core/rule_files/rule_edits.h"
#include "core/workspace/file_io.h"

namespace matchbench {

// Whether the format of `file` allows an edit of this kind at `rule`.
Status checkEditIsPossible(const LinkedFile& file, const SavedRule& rule, RuleEdit::Kind kind);

struct FileUpdate {
    Workspace workspace;      // As it is once the file has been written.
    RuleDocumentPtr document; // The new content.
    // Why the engine would reject or skip an edited rule, or the edited file. Writing needs confirmation.
    std::vector<std::string> engineRejections;
};

// Applies the unwritten edits of workspace.files[fileIndex] to its document. Fails if a rule is invalid or
// has a conflict, or if the format cannot represent an edit.
std::expected<FileUpdate, std::string> prepareFileUpdate(Workspace workspace, std::size_t fileIndex);

// Writes `document` in the file's own encoding. Fails unless the file still contains `expectedText`.
Status writeRuleDocument(const RuleDocument& document, std::string_view expectedText);

struct EditedPlan {
    std::string text;
    std::vector<std::optional<std::size_t>> ruleIndicesByStep; // Into the workspace's rules.
    std::vector<std::string> engineErrors;
};

// Returns plans[planIndex] with its filters replaced, inserted and removed as the workspace's rules are.
std::expected<EditedPlan, std::string> buildEditedPlan(const Workspace& workspace, std::size_t planIndex);

} // namespace matchbench
