// Checks the expectations of queries and scripts. Any thread.
#pragma once

#include "core/redis/record_set.h"
#include "core/redis/script_runner.h"
#include "core/workspace/rule_checks.h"

namespace matchbench {

std::string describeQueryExpectation(const QueryExpectation& expectation);
// Returns "" if `records` satisfies `expectation`.
std::string findQueryFailure(const RecordSet& records, const QueryExpectation& expectation);

// Runs the query of `rule` and returns one result for each of its expectations. Without expectations, the
// only result is whether it runs without an error.
std::vector<ExpectationResult> checkQuery(const SavedRule& rule,
                                          const std::shared_ptr<const KeyspaceSource>& keyspace,
                                          ScriptRunner& runner, const std::stop_token& stopToken = {});

// Checks the queries of one workspace. Loads its samples when the first query is checked.
class WorkspaceQueryChecker {
public:
    explicit WorkspaceQueryChecker(const Workspace& workspace) : m_workspace(workspace) {}
    // Returns no results for a rule that is not a query, or is blank and has no expectations.
    std::vector<ExpectationResult> checkRule(const SavedRule& rule);

private:
    const Workspace& m_workspace;
    std::shared_ptr<const KeyspaceSource> m_keyspace;
    ScriptRunner m_runner;
};

} // namespace matchbench
