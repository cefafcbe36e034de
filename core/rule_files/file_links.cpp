#include "core/rule_files/file_links.h"

#include "core/rule_files/effect_change.h"
#include "core/rule_files/overridden_members.h"
#include "core/rule_files/referenced_files.h"
#include "core/rule_files/rule_matching.h"
#include "core/text/limits.h"
#include "core/workspace/file_io.h"

#include <QFileInfo>

#include <algorithm>
#include <format>
#include <unordered_map>
#include <utility>

namespace matchbench {
namespace {

class DocumentMerger {
public:
    DocumentMerger(Workspace& workspace, std::size_t fileIndex, const RuleDocument& document, MergeMode mode)
        : m_workspace(workspace), m_file(workspace.files[fileIndex]), m_document(document), m_mode(mode),
          m_overridden(workspace.files, m_file.path, document), m_counterparts(document.rules.size()),
          m_followers(document.rules.size() + 1) {}

    // Returns the count of removals that were cancelled.
    std::size_t merge() {
        updatePlan();
        extractRules();
        const auto matches = matchRules(m_rules, m_document.rules);
        for (std::size_t i = 0; i < m_rules.size(); ++i) {
            if (matches[i]) {
                m_counterparts[matches[i]->index] = {i, matches[i]->isAmbiguous};
            }
        }
        moveExpectationsOfRemovedDuplicates(matches);
        positionUnmatchedRules(matches);
        m_merged = std::move(m_followers.front());
        for (std::size_t index = 0; index < m_document.rules.size(); ++index) {
            mergeFileRule(index);
            std::ranges::move(m_followers[index + 1], std::back_inserter(m_merged));
        }
        storeRules();
        return m_restoredCount;
    }

private:
    void updatePlan() {
        std::vector<SavedPlan>& plans = m_workspace.plans;
        m_planIndex = static_cast<std::size_t>(std::ranges::find(plans, m_file.path, &SavedPlan::filePath) -
                                               plans.begin());
        if (m_planIndex == plans.size() && m_document.isPlan) {
            plans.push_back({QFileInfo(m_file.path).fileName().toStdString(), {}, m_file.path});
        }
        if (m_planIndex < plans.size()) {
            plans[m_planIndex].text = m_document.text;
        }
    }

    // Moves the file's rules, including the removed ones, to m_rules in file order.
    void extractRules() {
        std::vector<std::pair<SavedRule, bool>> entries;
        for (SavedRule& rule : std::exchange(m_file.removedRules, {})) {
            // Without its removed rules the list is what the file should contain.
            if (m_mode == MergeMode::ThreeWay) {
                entries.emplace_back(std::move(rule), true);
            }
        }
        for (std::size_t i = 0; i < m_workspace.rules.size(); ++i) {
            if (isRuleOfFile(m_workspace.rules[i], m_file)) {
                m_slots.push_back(i);
                entries.emplace_back(std::move(m_workspace.rules[i]), false);
            }
        }
        std::ranges::stable_sort(entries, {}, [](const auto& entry) {
            const RuleOrigin& origin = *entry.first.origin;
            return std::tuple(origin.line, origin.indexInContainer, origin.state == LinkState::Inserted);
        });
        for (auto& [rule, isRemoved] : entries) {
            m_rules.push_back(std::move(rule));
            m_isRemoved.push_back(isRemoved);
        }
    }

    SavedRule copyFileRule(std::size_t index) const {
        SavedRule rule = m_document.rules[index];
        if (rule.planStep) {
            rule.planStep->planIndex = m_planIndex;
        }
        return rule;
    }

    // Returns rule `index` of the file with the workspace's additions from `local`.
    SavedRule rebaseRule(std::size_t index, SavedRule local) const {
        SavedRule rule = copyFileRule(index);
        rule.previousAttributes =
            m_mode == MergeMode::ThreeWay ? findPreviousAttributes(local, rule) : local.previousAttributes;
        const bool isVersion1 = local.origin->container.empty();
        const bool keepsAll =
            m_mode == MergeMode::KeepWorkspace || local.origin->state == LinkState::Inserted;
        const std::string keyword = local.accessAttributes.getAccessKeyword();
        if (m_document.locations[index].accessSpan &&
            (keepsAll || (!isVersion1 && keyword != local.origin->importedAccess))) {
            rule.accessAttributes.setAccessKeyword(keyword);
        }
        if (rule.accessAttributes.isPattern) {
            rule.accessAttributes.user = std::move(local.accessAttributes.user);
            rule.accessAttributes.clientId = std::move(local.accessAttributes.clientId);
        }
        if (keepsAll || local.text != local.origin->importedText) {
            rule.text = std::move(local.text);
        }
        if (local.name != local.origin->importedName) {
            rule.name = std::move(local.name);
        }
        // Version 1 gave every imported rule the manual's semantics.
        if (!isVersion1 || !isEngineSource(m_document)) {
            rule.semantics = local.semantics;
        }
        rule.dialect = local.dialect;
        rule.expectations = std::move(local.expectations);
        rule.query = std::move(local.query);
        rule.id = local.id;
        return rule;
    }

    void mergeFileRule(std::size_t index) {
        const bool keepsWorkspace = m_mode == MergeMode::KeepWorkspace;
        if (!m_counterparts[index]) {
            // A plan is only meaningful with all of its filters.
            if ((!m_file.isPartial || m_document.isPlan) &&
                !m_overridden.shouldOmitRule(m_document.rules[index])) {
                (keepsWorkspace ? m_file.removedRules : m_merged).push_back(copyFileRule(index));
            }
            return;
        }
        SavedRule& local = m_rules[m_counterparts[index]->index];
        const RuleOrigin& fileOrigin = *m_document.rules[index].origin;
        const bool hasChangedInFile =
            m_counterparts[index]->isAmbiguous || fileOrigin.importedText != local.origin->importedText ||
            (!local.origin->container.empty() && fileOrigin.importedAccess != local.origin->importedAccess);
        if (m_isRemoved[m_counterparts[index]->index]) {
            // A removal applies only to the rule that the user saw.
            (hasChangedInFile ? m_merged : m_file.removedRules).push_back(copyFileRule(index));
            m_restoredCount += hasChangedInFile ? 1 : 0;
            return;
        }
        const bool mayConflict =
            (hasChangedInFile && !keepsWorkspace) || local.origin->state == LinkState::Conflict;
        SavedRule& rule = m_merged.emplace_back(rebaseRule(index, std::move(local)));
        rule.origin->state =
            mayConflict && rule.hasUnwrittenEdit() ? LinkState::Conflict : LinkState::Present;
        if (m_overridden.shouldOmitRule(rule)) {
            m_merged.pop_back();
        }
    }

    // If one of two identical rules was removed from the file, the other still serves its expectations.
    void moveExpectationsOfRemovedDuplicates(std::span<const std::optional<RuleMatch>> matches) {
        const auto makeKey = [](const RuleOrigin& origin) {
            return origin.container + '\n' + origin.importedAccess + '\n' + origin.importedText;
        };
        std::unordered_map<std::string, std::size_t> survivorsByKey;
        for (std::size_t i = 0; i < m_rules.size(); ++i) {
            if (matches[i] && matches[i]->isAmbiguous && !m_isRemoved[i]) {
                survivorsByKey.emplace(makeKey(*m_rules[i].origin), i);
            }
        }
        for (std::size_t i = 0; i < m_rules.size() && !survivorsByKey.empty(); ++i) {
            if (const auto survivor = survivorsByKey.find(makeKey(*m_rules[i].origin));
                !matches[i] && m_rules[i].origin->state == LinkState::Present &&
                survivor != survivorsByKey.end()) {
                std::ranges::move(std::exchange(m_rules[i].expectations, {}),
                                  std::back_inserter(m_rules[survivor->second].expectations));
            }
        }
    }

    void positionUnmatchedRules(std::span<const std::optional<RuleMatch>> matches) {
        // An insertion follows the nearest preceding rule of its container, or else the container's first
        // rule.
        std::unordered_map<std::string, std::size_t> anchorsByContainer;
        for (std::size_t index = 0; index < m_document.rules.size(); ++index) {
            anchorsByContainer.emplace(m_document.rules[index].origin->container, index);
        }
        std::size_t position = 0;
        for (std::size_t i = 0; i < m_rules.size(); ++i) {
            SavedRule& rule = m_rules[i];
            if (matches[i]) {
                anchorsByContainer[rule.origin->container] = matches[i]->index;
                position = matches[i]->index + 1;
                continue;
            }
            const bool isInsertion =
                rule.origin->state == LinkState::Inserted ||
                (m_mode == MergeMode::KeepWorkspace && rule.origin->state != LinkState::Missing);
            if (const auto anchor = anchorsByContainer.find(rule.origin->container);
                isInsertion && anchor != anchorsByContainer.end()) {
                SavedRule& inserted =
                    m_followers[anchor->second + 1].emplace_back(rebaseRule(anchor->second, std::move(rule)));
                inserted.origin->state = LinkState::Inserted;
            } else if (!m_isRemoved[i] &&
                       (isInsertion || m_file.isPartial || rule.origin->state == LinkState::Missing ||
                        rule.hasUnwrittenEdit() || rule.hasExpectations())) {
                rule.origin->state = LinkState::Missing;
                rule.planStep.reset();
                m_followers[position].push_back(std::move(rule));
            }
        }
    }

    // Refills the positions that the file's rules had among the others. Additional rules follow the last one.
    void storeRules() {
        std::vector<SavedRule> rules;
        auto next = m_merged.begin();
        auto slot = m_slots.begin();
        for (std::size_t i = 0; i < m_workspace.rules.size(); ++i) {
            if (slot == m_slots.end() || *slot != i) {
                rules.push_back(std::move(m_workspace.rules[i]));
                continue;
            }
            const auto end = ++slot == m_slots.end() || next == m_merged.end() ? m_merged.end() : next + 1;
            std::move(next, end, std::back_inserter(rules));
            next = end;
        }
        std::move(next, m_merged.end(), std::back_inserter(rules));
        m_workspace.rules = std::move(rules);
    }

    Workspace& m_workspace;
    LinkedFile& m_file;
    const RuleDocument& m_document;
    MergeMode m_mode;
    OverriddenMembers m_overridden;
    std::size_t m_planIndex = 0;
    std::size_t m_restoredCount = 0;
    std::vector<std::size_t> m_slots; // The indices in m_workspace.rules of the file's rules.
    std::vector<SavedRule> m_rules;
    std::vector<bool> m_isRemoved; // Parallel to m_rules.
    std::vector<std::optional<RuleMatch>>
        m_counterparts;                              // For each rule of the document, an index into m_rules.
    std::vector<std::vector<SavedRule>> m_followers; // Element i follows the first i rules of the document.
    std::vector<SavedRule> m_merged;
};

} // namespace

std::expected<RuleDocumentPtr, std::string> readLinkedFile(const LinkedFile& file) {
    // Reading a pipe or a device could block forever.
    if (const QFileInfo fileInfo(file.path); !fileInfo.isFile()) {
        return std::unexpected(std::format("{} {}.", formatNativePath(file.path),
                                           fileInfo.exists() ? "is not a regular file" : "does not exist"));
    }
    return readFileText(file.path, limits::maxRuleFileBytes).and_then([&](std::string text) {
        return parseRuleDocument(std::move(text), {file.dialect, file.path, file.formatId})
            .transform([](RuleDocument document) {
                return std::make_shared<const RuleDocument>(std::move(document));
            })
            .transform_error([&](const std::string& errorMessage) {
                return formatNativePath(file.path) + ": " + errorMessage;
            });
    });
}

std::size_t mergeDocument(Workspace& workspace, std::size_t fileIndex, const RuleDocumentPtr& document,
                          MergeMode mode) {
    const std::size_t restoredCount = DocumentMerger(workspace, fileIndex, *document, mode).merge();
    LinkedFile& file = workspace.files[fileIndex];
    file.formatId = getFormatId(*document);
    file.dialect = document->listDialect;
    file.document = document;
    file.readError.clear();
    return restoredCount;
}

void discardUnwrittenEdits(Workspace& workspace, std::size_t fileIndex) {
    LinkedFile& file = workspace.files[fileIndex];
    std::erase_if(workspace.rules, [&](const SavedRule& rule) {
        return isRuleOfFile(rule, file) && rule.origin->state == LinkState::Inserted;
    });
    std::ranges::move(std::exchange(file.removedRules, {}), std::back_inserter(workspace.rules));
    for (SavedRule& rule : workspace.rules) {
        if (isRuleOfFile(rule, file)) {
            rule.discardUnwrittenEdit();
        }
    }
    if (const RuleDocumentPtr document = file.document) {
        mergeDocument(workspace, fileIndex, document);
    }
}

void removeLinkedFile(Workspace& workspace, const QString& path) {
    const auto planIndex = static_cast<std::size_t>(
        std::ranges::find(workspace.plans, path, &SavedPlan::filePath) - workspace.plans.begin());
    std::erase_if(workspace.plans, [&](const SavedPlan& plan) { return plan.filePath == path; });
    std::erase_if(workspace.files, [&](const LinkedFile& file) { return file.path == path; });
    std::erase_if(workspace.rules, [&](const SavedRule& rule) {
        return (rule.origin && rule.origin->filePath == path) ||
               (rule.planStep && rule.planStep->planIndex == planIndex);
    });
    for (SavedRule& rule : workspace.rules) {
        if (rule.planStep && rule.planStep->planIndex > planIndex) {
            --rule.planStep->planIndex;
        }
    }
}

void reloadLinkedFile(Workspace& workspace, std::size_t fileIndex) {
    if (const auto document = readLinkedFile(workspace.files[fileIndex])) {
        mergeDocument(workspace, fileIndex, *document);
    } else {
        workspace.files[fileIndex].readError = document.error();
    }
}

std::vector<std::string> reloadLinkedFiles(Workspace& workspace) {
    std::vector<std::string> notes;
    for (std::size_t fileIndex = 0; fileIndex < workspace.files.size(); ++fileIndex) {
        reloadLinkedFile(workspace, fileIndex);
        if (const std::string& readError = workspace.files[fileIndex].readError; !readError.empty()) {
            notes.push_back(readError + " The text stored in the workspace is used for its rules.");
        }
    }
    linkReferencedFiles(workspace);
    return notes;
}

} // namespace matchbench
