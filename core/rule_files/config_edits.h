// Text edits of a linked broker config: as unwritten rule edits, and as a diff without passwords. Safe on any
// thread.
#pragma once

#include "core/rule_files/linked_policy.h"

namespace matchbench {

// Returns `workspace` with the unwritten edits that give the linked file at `path` the effect of `newText`.
// Returns nullopt if that takes more than replacing, removing and adding rules in existing lists.
std::optional<Workspace> convertToRuleEdits(Workspace workspace, const QString& path, std::string newText);

// formatUnifiedDiff(), with the secrets of a broker config masked.
std::string formatRedactedDiff(const RuleDocument& oldDocument, std::string_view newText);

} // namespace matchbench
