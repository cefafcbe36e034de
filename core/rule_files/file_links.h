// Keeps the rules of a workspace in step with its linked files. The file is the source of truth; the
// workspace adds expectations and unwritten edits. Safe on any thread.
#pragma once

#include "core/rule_files/rule_document.h"

namespace matchbench {

using RuleDocumentPtr = std::shared_ptr<const RuleDocument>;

// Reads `file` from disk. The error names the file.
std::expected<RuleDocumentPtr, std::string> readLinkedFile(const LinkedFile& file);

enum class MergeMode : std::uint8_t {
    ThreeWay, // Takes the file's changes and keeps unwritten edits. A rule changed in both is a conflict.
    KeepWorkspace, // Every difference from the file becomes an unwritten edit.
};

// Rebases the rules of workspace.files[fileIndex] on `document`. Returns the count of removed rules that are
// restored because the file changed them.
std::size_t mergeDocument(Workspace& workspace, std::size_t fileIndex, const RuleDocumentPtr& document,
                          MergeMode mode = MergeMode::ThreeWay);

// Restores the rules of workspace.files[fileIndex] to those of its document.
void discardUnwrittenEdits(Workspace& workspace, std::size_t fileIndex);
// Removes the link to `path`, with its rules and its plan.
void removeLinkedFile(Workspace& workspace, const QString& path);

// Reads and merges one file. If that fails, sets its readError and leaves its rules unchanged.
void reloadLinkedFile(Workspace& workspace, std::size_t fileIndex);
// Reloads all files, and links those that they refer to. Returns a note for each that could not be read.
std::vector<std::string> reloadLinkedFiles(Workspace& workspace);

} // namespace matchbench
