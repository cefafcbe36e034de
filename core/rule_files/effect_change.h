// Detects that a rule's file changed what a match of the rule means, as when "read" becomes "deny". Its
// expectations would otherwise still be met. Pure functions.
#pragma once

#include "core/workspace/workspace.h"

namespace matchbench {

// Returns the attributes that the expectations of `local` were set for, if those of `fileRule` have another
// effect.
std::optional<AccessRuleAttributes> findPreviousAttributes(const SavedRule& local, const SavedRule& fileRule);
// One sentence. Requires rule.previousAttributes.
std::string describeEffectChange(const SavedRule& rule);

} // namespace matchbench
