// Diffs of broker configs without secrets. Text is masked unless it is on an allow list, because a secret can
// be in a comment or in a variable of any name. Pure functions.
#pragma once

#include "core/access/config_file.h"

namespace matchbench {

struct ConfigRevision {
    std::string_view text;
    std::vector<Span> ruleSpans; // Ascending. The key patterns that a parser found; not masked.
};

// Returns formatUnifiedDiff() of the texts, in which only punctuation, the names and values of access
// settings, and rules remain. `formatId` is that of any config other than an ACL file.
std::string formatRedactedConfigDiff(std::string_view formatId, const ConfigRevision& oldRevision,
                                     const ConfigRevision& newRevision);

} // namespace matchbench
