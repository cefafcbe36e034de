// Opens a rule file or a workspace as a Workspace. Safe on any thread.
#pragma once

#include "core/workspace/file_io.h"
#include "core/workspace/workspace.h"

#include <expected>

namespace matchbench {

struct RuleFile {
    std::string_view formatDescription; // Completes "read as ...".
    Workspace workspace;                // For a rule file on disk, it links that file.
    std::vector<std::string> notes;
    bool isWorkspace = false;
    bool hasUnreadInclude = false; // A note names it.
    bool hasUnlistedRules = false; // See RuleDocument.
};

struct ImportOptions {
    const Dialect* dialect = nullptr; // Used if the file format does not determine the dialect.
    std::optional<Semantics> semantics;
    QString path;
    // Sets LinkedFile::document of a rule file, which editing requires and which doubles the memory.
    bool retainsDocument = false;
    bool isDialectHint = false; // See DocumentOptions.
};

using RuleFileResult = std::expected<RuleFile, std::string>;

// Whether `prefix`, the start of the file at `path`, indicates a workspace or rule file rather than a
// capture.
bool isLikelyRuleFile(std::string_view prefix, const QString& path);
// Whether pasted `text` is a config, of a known application or not, rather than rules or messages.
bool isConfigText(std::string_view text);
// Does not read the linked files of a workspace.
RuleFileResult parseRuleFile(std::string_view text, const ImportOptions& options);
// Reads the linked files of a workspace from parseRuleFile(), and replaces its notes.
void reloadWorkspaceFiles(RuleFile& file);
// Also reloads the linked files of a workspace.
RuleFileResult importRules(const ImportOptions& options);
// detectDialect(), or for a list of strings the dialect of its items. May return null.
const Dialect* detectRuleTextDialect(std::string_view text);
// Splits `text` with Dialect::splitRules or, for a key dialect, as a list of strings. Otherwise returns one
// rule.
std::vector<SavedRule> splitRules(const Dialect& dialect, std::string_view text, Semantics semantics);

} // namespace matchbench
