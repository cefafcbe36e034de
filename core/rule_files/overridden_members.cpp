#include "core/rule_files/overridden_members.h"

#include <QDir>
#include <QFileInfo>

#include <algorithm>
#include <format>

namespace matchbench {

OverriddenMembers::OverriddenMembers(std::span<const LinkedFile> files, const QString& path,
                                     const RuleDocument& document) {
    for (const FileReference& reference : document.references) {
        if (reference.siblingNames.empty()) {
            continue;
        }
        const QString includedPath =
            QDir::cleanPath(QFileInfo(path).dir().filePath(QString::fromStdString(reference.path)));
        const auto included = std::ranges::find(files, includedPath, &LinkedFile::path);
        if (included == files.end() || !included->document || includedPath == path) {
            continue;
        }
        for (const std::string& name : reference.siblingNames) {
            if (included->document->rootMemberNames.contains(name)) {
                m_paths.insert(reference.container.empty() ? name
                                                           : std::format("{}.{}", reference.container, name));
            }
        }
    }
}

bool OverriddenMembers::containsPath(std::string_view container) const {
    while (!m_paths.empty() && !container.empty()) {
        if (m_paths.contains(container)) {
            return true;
        }
        const std::size_t separatorOffset = container.find_last_of(".[");
        container = container.substr(0, separatorOffset == std::string_view::npos ? 0 : separatorOffset);
    }
    return false;
}

bool OverriddenMembers::shouldOmitRule(const SavedRule& rule) const {
    return containsPath(rule.origin->container) && !rule.hasExpectations() && !rule.hasUnwrittenEdit();
}

bool hasStaleOverrides(const Workspace& workspace, const LinkedFile& file) {
    const auto hasSiblings = [](const FileReference& reference) { return !reference.siblingNames.empty(); };
    if (!file.document || std::ranges::none_of(file.document->references, hasSiblings)) {
        return false;
    }
    const OverriddenMembers overridden(workspace.files, file.path, *file.document);
    std::set<std::string> identities;
    for (const SavedRule& rule : workspace.rules) {
        if (isRuleOfFile(rule, file) && rule.origin->state != LinkState::Missing) {
            if (overridden.shouldOmitRule(rule)) {
                return true;
            }
            identities.insert(rule.origin->formatIdentity());
        }
    }
    for (const SavedRule& rule : file.removedRules) {
        identities.insert(rule.origin->formatIdentity());
    }
    return !file.isPartial && std::ranges::any_of(file.document->rules, [&](const SavedRule& rule) {
        return !overridden.shouldOmitRule(rule) && !identities.contains(rule.origin->formatIdentity());
    });
}

} // namespace matchbench
