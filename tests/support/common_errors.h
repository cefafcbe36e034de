// Common user errors, as data rows shared by the UI tests and the CLI tests.
#pragma once

namespace matchbench::test {

// Adds the columns dialect, rule, message (capture text), verdict (expected), cause (expected substring of
// the explanation) and fix (rule text that must be among the suggested fixes; empty to skip the check).
void addCommonErrorRows();

} // namespace matchbench::test
