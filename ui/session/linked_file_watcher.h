// Reloads a linked rule file, or the policy of a config that depends on a file, when that changes on disk.
// GUI thread only.
#pragma once

#include "core/access/config_file.h"
#include "ui/base/job_runner.h"

#include <QFileSystemWatcher>

namespace matchbench {
struct Workspace;
}

namespace matchbench::ui {

class Document;
class Notifier;

class LinkedFileWatcher : public QObject {
    Q_OBJECT

public:
    LinkedFileWatcher(Document& document, Notifier& notifier);

private:
    struct Reload;

    static void followReferences(Workspace& workspace, Reload& reload);
    static void collectDependencies(const Workspace& workspace, Reload& reload);
    QStringList updateDependencies(const Reload& reload);
    void updateWatchedPaths();
    void onDirectoryChanged();
    void watchPaths();
    void scheduleReload();
    void applyReload(const Reload& reload);
    void applyDiskStates(const Reload& reload);

    Document& m_document;
    Notifier& m_notifier;
    QStringList m_linkedPaths;
    QStringList m_candidatePaths; // Each include_dir, and each referenced file that is not linked.
    ConfigFileOverlay::Dependencies m_dependencies; // Only those that are not linked.
    QFileSystemWatcher m_watcher;
    JobRunner m_reloadJob;
};

} // namespace matchbench::ui
