#include "core/rule_files/broken_expectations.h"

#include "core/redis/query_checks.h"

#include <algorithm>
#include <iterator>

namespace matchbench {

std::vector<ExpectationResult> findBrokenExpectations(const Workspace& workspace,
                                                      const RuleDocumentPtr& diskDocument,
                                                      const RuleDocumentPtr& newDocument) {
    std::vector<ExpectationResult> results;
    // Several configs may refer to the file, so every config that has expectations is checked.
    for (const LinkedFile& file : workspace.files) {
        if (file.accessExpectations.empty()) {
            continue;
        }
        const LinkedFile& config = findRootConfig(workspace.files, file);
        const LinkedPolicy oldPolicy =
            loadLinkedPolicy(workspace, config, PolicyVersion::OnDisk, diskDocument);
        const LinkedPolicy newPolicy =
            loadLinkedPolicy(workspace, config, PolicyVersion::OnDisk, newDocument);
        for (const AccessExpectation& expectation : file.accessExpectations) {
            if (checkAccessExpectation(oldPolicy, expectation).failureMessage.empty()) {
                results.push_back(checkAccessExpectation(newPolicy, expectation));
            }
        }
    }
    for (const SavedRule& rule : workspace.rules) {
        if (rule.origin && rule.origin->filePath == newDocument->path && rule.hasUnwrittenEdit()) {
            std::ranges::move(checkExpectations({&rule, 1}), std::back_inserter(results));
            if (!rule.query.expectations.empty()) {
                std::ranges::move(WorkspaceQueryChecker(workspace).checkRule(rule),
                                  std::back_inserter(results));
            }
        }
    }
    std::erase_if(results, [](const ExpectationResult& result) { return result.failureMessage.empty(); });
    return results;
}

} // namespace matchbench
