#include "ui/session/linked_file_watcher.h"

#include "core/rule_files/linked_policy.h"
#include "core/rule_files/referenced_files.h"
#include "ui/session/document.h"
#include "ui/session/notifier.h"

#include <QFileInfo>

#include <utility>

namespace matchbench::ui {
namespace {

bool canReferToFiles(const LinkedFile& file) {
    return file.formatId == "mosquitto-conf" || (file.document && !file.document->references.empty());
}

} // namespace

struct LinkedFileWatcher::Reload {
    std::map<QString, DiskState> diskStates;
    QStringList changedFileNames;
    std::size_t restoredRuleCount = 0;
    bool isFirstRead = true;
    QStringList candidatePaths;
    ConfigFileOverlay::Dependencies dependencies;
    CompiledWorkspace workspace; // Only if a file has changed.
};

LinkedFileWatcher::LinkedFileWatcher(Document& document, Notifier& notifier)
    : m_document(document), m_notifier(notifier) {
    connect(&document, &Document::documentChanged, this, &LinkedFileWatcher::updateWatchedPaths);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, &LinkedFileWatcher::scheduleReload);
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, &LinkedFileWatcher::onDirectoryChanged);
}

void LinkedFileWatcher::followReferences(Workspace& workspace, Reload& reload) {
    if (linkReferencedFiles(workspace) && reload.changedFileNames.isEmpty()) {
        reload.changedFileNames += tr("the referenced files");
        reload.isFirstRead = false;
    }
    for (const LinkedFile& config : workspace.files) {
        reload.diskStates.try_emplace(config.path, DiskState{config.document, config.readError});
        const ReferencedFiles referenced =
            config.configPath.isEmpty() ? listReferencedFiles(workspace.files, config) : ReferencedFiles();
        reload.candidatePaths += referenced.directories;
        for (const LinkedFile& file : referenced.files) {
            if (!std::ranges::contains(workspace.files, file.path, &LinkedFile::path)) {
                reload.candidatePaths += file.path;
            }
        }
    }
}

// The policy loader also reads files that have no rules, such as a password_file.
void LinkedFileWatcher::collectDependencies(const Workspace& workspace, Reload& reload) {
    for (const LinkedFile& config : workspace.files) {
        if (config.configPath.isEmpty() && canReferToFiles(config)) {
            if (const LinkedPolicy policy = loadLinkedPolicy(workspace, config, PolicyVersion::OnDisk);
                policy.configFile) {
                reload.dependencies.merge(policy.configFile->getOverlay()->getDependencies());
            }
        }
    }
    for (const LinkedFile& file : workspace.files) {
        reload.dependencies.erase(file.path.toStdString());
    }
    for (const auto& [path, textHash] : reload.dependencies) {
        reload.candidatePaths += QString::fromStdString(path);
    }
    reload.candidatePaths.removeDuplicates();
}

// Returns the names of the known dependencies that have changed.
QStringList LinkedFileWatcher::updateDependencies(const Reload& reload) {
    QStringList changedFileNames;
    for (const auto& [path, textHash] : reload.dependencies) {
        if (const auto known = m_dependencies.find(path);
            known != m_dependencies.end() && known->second != textHash) {
            changedFileNames += QFileInfo(QString::fromStdString(path)).fileName();
        }
    }
    // A new dependency may have changed since the policy was loaded, so it also causes a reload.
    if (std::exchange(m_dependencies, reload.dependencies) != reload.dependencies) {
        m_document.notifyDependencyChanged();
    }
    return changedFileNames;
}

void LinkedFileWatcher::updateWatchedPaths() {
    const CompiledWorkspace& workspace = m_document.getWorkspace();
    QStringList paths;
    std::ranges::transform(workspace.files, std::back_inserter(paths), &LinkedFile::path);
    // A recovered workspace has not read its files yet.
    const bool hasUnreadFile = std::ranges::any_of(workspace.files, [&](const LinkedFile& file) {
        return !file.document && workspace.diskStates.at(file.path).readError.empty();
    });
    if (paths != m_linkedPaths || hasUnreadFile) {
        m_linkedPaths = paths;
        scheduleReload();
    }
}

// Editors and git replace a file instead of writing to it, which ends its watch.
void LinkedFileWatcher::onDirectoryChanged() {
    if (!m_candidatePaths.isEmpty() || std::ranges::any_of(m_linkedPaths, [this](const QString& path) {
            return !m_watcher.files().contains(path);
        })) {
        scheduleReload();
    }
}

void LinkedFileWatcher::watchPaths() {
    if (const QStringList watchedPaths = m_watcher.files() + m_watcher.directories();
        !watchedPaths.isEmpty()) {
        m_watcher.removePaths(watchedPaths);
    }
    for (const QString& path : m_linkedPaths + m_candidatePaths) {
        QString directory = QFileInfo(path).absolutePath();
        while (!QFileInfo::exists(directory) && !QFileInfo(directory).isRoot() &&
               QFileInfo(directory).absolutePath() != directory) {
            directory = QFileInfo(directory).absolutePath();
        }
        m_watcher.addPaths(QFileInfo::exists(path) ? QStringList{path, directory} : QStringList{directory});
    }
}

void LinkedFileWatcher::scheduleReload() {
    // Lets a program that truncates the file and then writes it finish.
    constexpr std::chrono::milliseconds settleDelay{150};
    if (m_linkedPaths.isEmpty()) {
        m_candidatePaths.clear();
        m_dependencies.clear();
    }
    watchPaths();
    if (m_linkedPaths.isEmpty()) {
        m_reloadJob.cancel();
        return;
    }
    const auto readFiles = [snapshot = m_document.getWorkspace()](const JobRunner::Context&) {
        Reload reload;
        std::optional<Workspace> workspace;
        for (std::size_t fileIndex = 0; fileIndex < snapshot.files.size(); ++fileIndex) {
            const LinkedFile& file = snapshot.files[fileIndex];
            DiskState& diskState = reload.diskStates[file.path] = snapshot.diskStates.at(file.path);
            const auto document = readLinkedFile(file);
            diskState.readError = document ? "" : document.error();
            if (document &&
                (!file.document || !diskState.document || diskState.document->text != (*document)->text)) {
                reload.isFirstRead = reload.isFirstRead && !diskState.document &&
                                     diskState.readError == snapshot.diskStates.at(file.path).readError;
                reload.restoredRuleCount += mergeDocument(
                    workspace ? *workspace : workspace.emplace(snapshot.toWorkspace()), fileIndex, *document);
                diskState.document = *document;
                reload.changedFileNames += QFileInfo(file.path).fileName();
            }
        }
        if (std::ranges::any_of(workspace ? workspace->files : snapshot.files, [](const LinkedFile& file) {
                return !file.configPath.isEmpty() || canReferToFiles(file);
            })) {
            followReferences(workspace ? *workspace : workspace.emplace(snapshot.toWorkspace()), reload);
            collectDependencies(*workspace, reload);
        }
        if (!reload.changedFileNames.isEmpty()) {
            reload.workspace = CompiledWorkspace::fromWorkspace(std::move(*workspace), snapshot.rules);
        }
        return reload;
    };
    m_reloadJob.start(
        readFiles,
        [this, revision = m_document.getRevision()](const Reload& reload) {
            // The merge must include edits that were made while it ran.
            revision == m_document.getRevision() || reload.changedFileNames.isEmpty() ? applyReload(reload)
                                                                                      : scheduleReload();
        },
        settleDelay);
}

void LinkedFileWatcher::applyReload(const Reload& reload) {
    const bool hasNewPaths = std::exchange(m_candidatePaths, reload.candidatePaths) != reload.candidatePaths;
    applyDiskStates(reload);
    if (const QStringList fileNames = updateDependencies(reload);
        !fileNames.isEmpty() && reload.changedFileNames.isEmpty()) {
        m_notifier.notify(Severity::Note,
                          tr("Reloaded the config, because %1 changed on disk.").arg(fileNames.join(", ")));
    }
    // A path may have changed between reading it and watching it.
    if (hasNewPaths) {
        scheduleReload();
    }
}

void LinkedFileWatcher::applyDiskStates(const Reload& reload) {
    for (const auto& [path, diskState] : reload.diskStates) {
        const auto& currentStates = m_document.getWorkspace().diskStates;
        if (!reload.changedFileNames.isEmpty()) {
            m_document.setDiskState(path, diskState);
        } else if (const auto current = currentStates.find(path);
                   current != currentStates.end() && current->second.readError != diskState.readError) {
            m_document.setDiskState(path, {current->second.document, diskState.readError});
        }
    }
    if (reload.changedFileNames.isEmpty()) {
        return;
    }
    m_document.applyReload(reload.workspace);
    const QString text = tr("Reloaded %1 from disk.").arg(reload.changedFileNames.join(", "));
    if (reload.restoredRuleCount > 0) {
        m_notifier.notify(Severity::Warning,
                          tr("%1 Rules that you removed but the file changed are restored: %2.")
                              .arg(text, QString::number(reload.restoredRuleCount)));
    } else if (!reload.isFirstRead) {
        m_notifier.notify(Severity::Note, text);
    }
}

} // namespace matchbench::ui
