// Upgrades workspaces of previous format versions. Opens no file. Pure functions.
#pragma once

#include "core/workspace/workspace.h"

namespace matchbench {

// Version 1 copied rules out of files. Links each file that an origin names, as a partial link, so that the
// workspace keeps exactly its rules.
void migrateFromVersion1(Workspace& workspace);

// Before version 3, the expectations of a plan's filter held input messages. Now they hold the record that
// reaches the filter, so this applies each partitionBy before it to their keys.
void migratePlanExpectations(Workspace& workspace);

} // namespace matchbench
