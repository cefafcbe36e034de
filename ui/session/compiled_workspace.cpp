#include "ui/session/compiled_workspace.h"

#include "core/workspace/file_io.h"

#include <algorithm>
#include <atomic>
#include <unordered_map>

namespace matchbench::ui {
namespace {

std::atomic<std::size_t> lastRuleId = 0;

bool compilesAlike(const SavedRule& left, const SavedRule& right) {
    return left.text == right.text && left.dialect == right.dialect && left.semantics == right.semantics &&
           left.accessAttributes == right.accessAttributes && left.planStep == right.planStep;
}

bool isAtDiskVersion(const LinkedFile& file, const DiskState& diskState) {
    return !file.document || !diskState.document || file.document == diskState.document ||
           file.document->text == diskState.document->text;
}

template <class Item>
void appendMissingItems(std::vector<Item>& items, const std::vector<Item>& additions) {
    for (const Item& item : additions) {
        if (!std::ranges::contains(items, item)) {
            items.push_back(item);
        }
    }
}

// Returns whether `added` was already linked. A partial link becomes complete when its file is opened.
bool relinkFile(CompiledWorkspace& workspace, const LinkedFile& added) {
    const LinkedFile* existing = workspace.findFileAt(added.path);
    if (existing == nullptr) {
        return false;
    }
    const auto fileIndex = static_cast<std::size_t>(existing - workspace.files.data());
    LinkedFile& file = workspace.files[fileIndex];
    if (file.configPath.isEmpty() && file.path == added.path) {
        file.configPath = added.configPath;
    }
    appendMissingItems(file.accessExpectations, added.accessExpectations);
    if (existing->isPartial && !added.isPartial) {
        Workspace completed = workspace.toWorkspace();
        completed.files[fileIndex].isPartial = false;
        reloadLinkedFile(completed, fileIndex);
        workspace = CompiledWorkspace::fromWorkspace(std::move(completed), workspace.rules);
    }
    return true;
}

} // namespace

RuleEntry RuleEntry::fromSavedRule(SavedRule rule, RulePtr compiled) {
    const LinkState state = rule.origin ? rule.origin->state : LinkState::Present;
    const auto brokenCount = std::ranges::count_if(rule.expectations, [&](const Expectation& expectation) {
        return state == LinkState::Missing || rule.previousAttributes ||
               !expectation.isSatisfiedBy(*compiled);
    });
    rule.id = rule.id != 0 ? rule.id : ++lastRuleId;
    const auto saved = std::make_shared<const SavedRule>(std::move(rule));
    return {saved,
            std::move(compiled),
            saved->id,
            saved->expectations.size(),
            static_cast<std::size_t>(brokenCount),
            saved->hasUnwrittenEdit() && state != LinkState::Missing,
            state == LinkState::Missing || state == LinkState::Conflict || saved->previousAttributes};
}

CompiledWorkspace CompiledWorkspace::fromWorkspace(Workspace workspace, std::span<const RuleEntry> previous) {
    CompiledWorkspace result{{},
                             std::move(workspace.samples),
                             std::move(workspace.plans),
                             std::move(workspace.keyspace),
                             std::move(workspace.files)};
    for (const LinkedFile& file : result.files) {
        result.diskStates[file.path] = {file.document, file.readError};
    }
    std::unordered_map<std::size_t, const RuleEntry*> previousById;
    for (const RuleEntry& entry : previous) {
        previousById.emplace(entry.id, &entry);
    }
    std::vector<RulePtr> compiled = previous.empty() ? compileRules(workspace.rules) : std::vector<RulePtr>();
    for (std::size_t i = 0; i < workspace.rules.size(); ++i) {
        SavedRule& rule = workspace.rules[i];
        if (i == compiled.size()) {
            const auto entry = previousById.find(rule.id);
            const bool isUnchanged =
                entry != previousById.end() && compilesAlike(*entry->second->saved, rule);
            compiled.push_back(isUnchanged ? entry->second->compiled
                                           : std::make_shared<const Rule>(rule.compile()));
        }
        result.rules.push_back(RuleEntry::fromSavedRule(std::move(rule), compiled[i]));
    }
    return result;
}

Workspace CompiledWorkspace::toUnrebasedWorkspace() const {
    Workspace workspace{{}, samples, plans, keyspace, files};
    workspace.rules.reserve(rules.size());
    std::ranges::transform(rules, std::back_inserter(workspace.rules),
                           [](const RuleEntry& entry) { return *entry.saved; });
    for (LinkedFile& file : workspace.files) {
        file.readError = diskStates.at(file.path).readError;
    }
    return workspace;
}

Workspace CompiledWorkspace::toWorkspace() const {
    Workspace workspace = toUnrebasedWorkspace();
    for (std::size_t fileIndex = 0; fileIndex < files.size(); ++fileIndex) {
        if (const DiskState& diskState = diskStates.at(files[fileIndex].path);
            !isAtDiskVersion(files[fileIndex], diskState)) {
            mergeDocument(workspace, fileIndex, diskState.document, MergeMode::KeepWorkspace);
            workspace.files[fileIndex].readError = diskState.readError;
        }
    }
    return workspace;
}

std::vector<RulePtr> CompiledWorkspace::getCompiledRules() const {
    std::vector<RulePtr> compiled(rules.size());
    std::ranges::transform(rules, compiled.begin(), &RuleEntry::compiled);
    return compiled;
}

const LinkedFile* CompiledWorkspace::findFile(const SavedRule& rule) const {
    const auto file = std::ranges::find_if(
        files, [&](const LinkedFile& candidate) { return isRuleOfFile(rule, candidate); });
    return file == files.end() ? nullptr : &*file;
}

const LinkedFile* CompiledWorkspace::findFileAt(const QString& path) const {
    const auto file = std::ranges::find_if(files, [&](const LinkedFile& candidate) {
        return candidate.path == path || isSameFile(candidate.path, path);
    });
    return file == files.end() ? nullptr : &*file;
}

bool CompiledWorkspace::hasUnwrittenChanges(const LinkedFile& file) const {
    return !file.removedRules.empty() || !isAtDiskVersion(file, diskStates.at(file.path)) ||
           std::ranges::any_of(rules, [&](const RuleEntry& entry) {
               return entry.hasUnwrittenEdit && isRuleOfFile(*entry.saved, file);
           });
}

void CompiledWorkspace::append(const CompiledWorkspace& other) {
    QStringList duplicatePaths;
    for (const LinkedFile& file : other.files) {
        if (relinkFile(*this, file)) {
            duplicatePaths += file.path;
        } else {
            files.push_back(file);
            diskStates[file.path] = other.diskStates.at(file.path);
        }
    }
    std::vector<std::size_t> planIndices;
    for (const SavedPlan& plan : other.plans) {
        planIndices.push_back(plans.size());
        if (!duplicatePaths.contains(plan.filePath)) {
            plans.push_back(plan);
        } else if (const auto existing =
                       std::ranges::find(plans, findFileAt(plan.filePath)->path, &SavedPlan::filePath);
                   existing != plans.end()) {
            appendMissingItems(existing->suppliedOutputs, plan.suppliedOutputs);
            appendMissingItems(existing->expectations, plan.expectations);
        }
    }
    for (const RuleEntry& entry : other.rules) {
        const bool isDuplicate =
            entry.saved->origin && duplicatePaths.contains(entry.saved->origin->filePath);
        if (!isDuplicate && !entry.saved->planStep) {
            rules.push_back(entry);
        } else if (!isDuplicate) {
            SavedRule rule = *entry.saved;
            rule.planStep->planIndex = planIndices[rule.planStep->planIndex];
            rules.push_back(RuleEntry::fromSavedRule(std::move(rule), entry.compiled));
        } else if (entry.saved->hasExpectations() || entry.hasUnwrittenEdit) {
            // What another workspace added to a rule of the same file is retained as an unlinked copy.
            SavedRule rule = *entry.saved;
            rule.origin.reset();
            rule.previousAttributes.reset();
            rule.planStep.reset();
            const auto compiled = std::make_shared<const Rule>(rule.compile());
            rules.push_back(RuleEntry::fromSavedRule(std::move(rule), compiled));
        }
    }
    samples.insert(samples.end(), other.samples.begin(), other.samples.end());
    keyspace +=
        (keyspace.empty() || keyspace.ends_with('\n') || other.keyspace.empty() ? "" : "\n") + other.keyspace;
}

} // namespace matchbench::ui
