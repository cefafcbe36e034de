// Checks a workspace's expectations against its rule files as they are on disk. Safe on any thread.
#pragma once

#include "core/workspace/rule_checks.h"

namespace matchbench {

struct WorkspaceCheck {
    std::vector<ExpectationResult> results;
    // Linked files that cannot be read or that their engine would not load. Each fails the check.
    std::vector<std::string> fileErrors;
    std::vector<std::string> notes;
};

// Unwritten edits are ignored. `semantics` overrides that of every rule; without it, a rule in an engine's
// own file has the engine's semantics.
WorkspaceCheck checkWorkspaceOnDisk(Workspace workspace, std::optional<Semantics> semantics = {});

} // namespace matchbench
