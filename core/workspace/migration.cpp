#include "core/workspace/migration.h"

#include "core/text/value_text.h"

#include <algorithm>

namespace matchbench {
namespace {

// Version 1 added a second plan when a file was opened twice. Only the first is linked.
void linkPlans(Workspace& workspace) {
    for (SavedRule& rule : workspace.rules) {
        if (rule.origin && !rule.origin->filePath.isEmpty() && rule.planStep) {
            QString& planPath = workspace.plans[rule.planStep->planIndex].filePath;
            if (planPath.isEmpty() &&
                !std::ranges::contains(workspace.plans, rule.origin->filePath, &SavedPlan::filePath)) {
                planPath = rule.origin->filePath;
            }
            rule.origin->filePath = planPath;
        }
    }
}

} // namespace

void migrateFromVersion1(Workspace& workspace) {
    linkPlans(workspace);
    for (const SavedRule& rule : workspace.rules) {
        if (rule.origin && !rule.origin->filePath.isEmpty() &&
            !std::ranges::contains(workspace.files, rule.origin->filePath, &LinkedFile::path)) {
            workspace.files.push_back(
                {.path = rule.origin->filePath, .dialect = rule.dialect, .isPartial = true});
        }
    }
}

void migratePlanExpectations(Workspace& workspace) {
    for (SavedRule& rule : workspace.rules) {
        for (Expectation& expectation :
             rule.planStep ? std::span(rule.expectations) : std::span<Expectation>()) {
            const Value payload = expectation.message.getPayloadValue();
            for (const std::string& dimension : rule.planStep->upstream.partitionedBy) {
                const ValueView value = payload.getView().resolvePath({&dimension, 1});
                if (!value.isAbsent() && value.getKind() != Kind::Null) {
                    expectation.message.key = toJavaText(value);
                }
            }
        }
    }
}

} // namespace matchbench
