// Saves the workspace, confirms before unsaved changes are discarded, and writes crash recovery snapshots.
#pragma once

#include "core/workspace/recovery.h"
#include "ui/base/job_runner.h"

#include <QPointer>
#include <QThreadPool>

namespace matchbench::ui {

class Document;
class Notifier;
class RecoveryNotice;
class RuleSelection;
class Samples;
struct CompiledWorkspace;

class SaveController : public QObject {
    Q_OBJECT

public:
    SaveController(Document& document, Samples& samples, RuleSelection& ruleSelection, Notifier& notifier,
                   QWidget* window);
    ~SaveController() override;

    void save(bool isSaveAs);
    // Prompts to save unsaved changes. Returns false if the user cancels or the save fails.
    bool confirmCloseWorkspace();
    // Replaces the document's workspace. Call confirmCloseWorkspace() first.
    void replaceWorkspace(CompiledWorkspace workspace, const QString& path = {},
                          std::optional<Fingerprint> fileFingerprint = {});
    // Opens the newest orphaned recovery snapshot. Returns false if there is none or it is unreadable.
    bool recoverNewestSnapshot();
    // Likewise, but only a snapshot of the workspace `path` that was taken when the file had
    // `fileFingerprint`.
    bool recoverSnapshotOf(const QString& path, Fingerprint fileFingerprint);
    // Shows a non-modal notice while orphaned snapshots remain, those of the open workspace first.
    void offerOrphanedSnapshots();
    void discardRecoverySnapshot();

signals:
    void workspaceSaved(const QString& path);

private:
    QString resolveSavePath(bool isSaveAs);
    void startSaveJob(const QString& path);
    void waitForSave();
    bool recoverSnapshot(const RecoveryManager::OrphanedSnapshot& orphan);
    void createRecoveryNotice();
    void scheduleRecoverySnapshot();
    void writeRecoverySnapshot();

    Document& m_document;
    Samples& m_samples;
    RuleSelection& m_ruleSelection;
    Notifier& m_notifier;
    QWidget* m_window;
    QPointer<RecoveryNotice> m_recoveryNotice;  // Created at the first offer.
    std::optional<std::size_t> m_savedRevision; // Empty if the last save failed.
    std::shared_ptr<RecoveryManager> m_recovery;
    QThreadPool m_ioThreadPool; // One thread, so that snapshots are written and discarded in order.
    QTimer m_autosaveTimer;
    JobRunner m_saveJob;
    std::stop_source m_stopSource;
};

} // namespace matchbench::ui
