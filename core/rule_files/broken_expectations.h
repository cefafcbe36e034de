// The expectations that writing a linked file would break. Safe on any thread.
#pragma once

#include "core/rule_files/linked_policy.h"

namespace matchbench {

// Returns the access expectations that pass with `diskDocument` and fail with `newDocument`, and the failing
// expectations of the file's edited rules. `workspace` has the edits of that file as unwritten edits.
std::vector<ExpectationResult> findBrokenExpectations(const Workspace& workspace,
                                                      const RuleDocumentPtr& diskDocument,
                                                      const RuleDocumentPtr& newDocument);

} // namespace matchbench
