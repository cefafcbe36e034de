#include "core/rule_files/referenced_files.h"

#include "core/rule_files/file_links.h"
#include "core/rule_files/overridden_members.h"
#include "core/workspace/placeholders.h"

#include <QDir>
#include <QDirIterator>
#include <QFileInfo>

#include <set>
#include <utility>

namespace matchbench {
namespace {

bool hasWorkspaceAdditions(const Workspace& workspace, const LinkedFile& file) {
    return !file.removedRules.empty() || !file.accessExpectations.empty() ||
           std::ranges::any_of(workspace.rules, [&](const SavedRule& rule) {
               return isRuleOfFile(rule, file) && (rule.hasUnwrittenEdit() || rule.hasExpectations());
           });
}

// The files of Home Assistant's !include_dir_* tags: recursive, and without hidden files and secrets.
QStringList listIncludedYamlFiles(const QString& directory, std::size_t maxFileCount) {
    QStringList paths;
    for (QDirIterator iterator(directory, {"*.yaml"}, QDir::Files | QDir::CaseSensitive,
                               QDirIterator::Subdirectories);
         iterator.hasNext() && static_cast<std::size_t>(paths.size()) < maxFileCount;) {
        if (const QFileInfo file = iterator.nextFileInfo(); file.fileName() != "secrets.yaml") {
            paths += file.filePath();
        }
    }
    paths.sort();
    return paths;
}

// Returns whether a link was added or changed, which may reveal more references.
bool addReferencedLinks(Workspace& workspace, const QString& configPath, std::set<QString>& referencedPaths) {
    bool hasChanged = false;
    const LinkedFile& config = *std::ranges::find(workspace.files, configPath, &LinkedFile::path);
    for (LinkedFile& file : listReferencedFiles(workspace.files, config).files) {
        // Of several configs that refer to one file, the first applies.
        if (!referencedPaths.insert(file.path).second) {
            continue;
        }
        const auto linked = std::ranges::find(workspace.files, file.path, &LinkedFile::path);
        if (linked != workspace.files.end()) {
            hasChanged = std::exchange(linked->configPath, configPath) != configPath || hasChanged;
        } else if (QFileInfo(file.path).isFile()) {
            file.configPath = configPath;
            workspace.files.push_back(std::move(file));
            reloadLinkedFile(workspace, workspace.files.size() - 1);
            hasChanged = true;
        }
    }
    return hasChanged;
}

} // namespace

ReferencedFiles listReferencedFiles(std::span<const LinkedFile> files, const LinkedFile& config) {
    constexpr std::size_t maxFileCount = 1000;
    ReferencedFiles result;
    std::set<QString> visitedPaths{config.path};
    std::vector<const LinkedFile*> pendingFiles{&config};
    const auto addFile = [&](const QString& path, std::string_view formatId) {
        if (result.files.size() < maxFileCount && visitedPaths.insert(path).second) {
            result.files.push_back({path, std::string(formatId)});
            if (const auto file = std::ranges::find(files, path, &LinkedFile::path); file != files.end()) {
                pendingFiles.push_back(&*file);
            }
        }
    };
    while (!pendingFiles.empty()) {
        const LinkedFile& file = *pendingFiles.back();
        pendingFiles.pop_back();
        if (!file.document) {
            continue;
        }
        // mosquitto resolves every path against its working directory, assumed to be that of `config`.
        const QDir baseDirectory =
            QFileInfo(file.formatId == "mosquitto-conf" ? config.path : file.path).dir();
        const OverriddenMembers overridden(files, file.path, *file.document);
        for (const FileReference& reference : file.document->references) {
            if (overridden.containsPath(reference.container)) {
                continue;
            }
            const QString path =
                QDir::cleanPath(baseDirectory.filePath(QString::fromStdString(reference.path)));
            if (!reference.isDirectory) {
                addFile(path, reference.formatId);
            } else if (reference.formatId == homeAssistantId) {
                result.directories += path;
                for (const QString& yamlPath : listIncludedYamlFiles(path, maxFileCount)) {
                    addFile(yamlPath, reference.formatId);
                }
            } else if (&file == &config) { // mosquitto ignores include_dir in an included file.
                result.directories += path;
                for (const QString& name : QDir(path).entryList(
                         {"?*.conf"}, QDir::Files | QDir::Hidden | QDir::CaseSensitive, QDir::Name)) {
                    addFile(QDir(path).filePath(name), reference.formatId);
                }
            }
        }
    }
    return result;
}

bool linkReferencedFiles(Workspace& workspace) {
    bool hasChanged = false;
    std::set<QString> referencedPaths;
    for (bool isIncomplete = true; std::exchange(isIncomplete, false);) {
        referencedPaths.clear();
        for (std::size_t i = 0; i < workspace.files.size(); ++i) {
            if (workspace.files[i].configPath.isEmpty() &&
                addReferencedLinks(workspace, QString(workspace.files[i].path), referencedPaths)) {
                isIncomplete = hasChanged = true;
            }
        }
    }
    for (std::size_t i = workspace.files.size(); i-- > 0;) {
        LinkedFile& file = workspace.files[i];
        const auto config = std::ranges::find(workspace.files, file.configPath, &LinkedFile::path);
        // The references of a config that cannot be read are unknown.
        if (file.configPath.isEmpty() || referencedPaths.contains(file.path) ||
            (config != workspace.files.end() && !config->document)) {
            continue;
        }
        hasChanged = true;
        file.configPath.clear();
        if (!hasWorkspaceAdditions(workspace, file)) {
            removeLinkedFile(workspace, QString(file.path));
        }
    }
    for (std::size_t i = 0; i < workspace.files.size(); ++i) {
        if (LinkedFile& file = workspace.files[i]; hasStaleOverrides(workspace, file)) {
            std::string readError = file.readError; // mergeDocument() clears it.
            mergeDocument(workspace, i, RuleDocumentPtr(file.document));
            file.readError = std::move(readError);
            hasChanged = true;
        }
    }
    return hasChanged;
}

} // namespace matchbench
