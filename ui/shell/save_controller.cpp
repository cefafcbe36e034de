#include "ui/shell/save_controller.h"

#include "ui/base/text_conversion.h"
#include "ui/session/document.h"
#include "ui/session/notifier.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/recovery_notice.h"

#include <QCoreApplication>
#include <QFileDialog>
#include <QStandardPaths>
#include <expected>

namespace matchbench::ui {
namespace {

Workspace makeWorkspaceToSave(const CompiledWorkspace& compiledWorkspace,
                              const std::vector<LiveSource>& liveSources) {
    Workspace workspace = compiledWorkspace.toWorkspace();
    std::ranges::transform(liveSources, std::back_inserter(workspace.samples), &LiveSource::toSampleSource);
    return workspace;
}

// Only the newest messages of a broker, because writing its whole buffer would delay the snapshots of rule
// edits by minutes, double the memory usage and delay quitting.
std::vector<LiveSource> getRecoverySources(const LiveInputs& liveInputs) {
    constexpr std::size_t maxBrokerBytes = 4 * limits::mebibyte;
    std::vector<LiveSource> sources = liveInputs.getLiveSources();
    for (LiveSource& source : sources) {
        source.capture.store.evictOldestBlocks(SIZE_MAX, source.path.isEmpty() ? maxBrokerBytes : SIZE_MAX);
    }
    std::erase_if(sources, [](const LiveSource& source) { return source.capture.store.size() == 0; });
    return sources;
}

} // namespace

SaveController::SaveController(Document& document, Samples& samples, RuleSelection& ruleSelection,
                               Notifier& notifier, QWidget* window)
    : m_document(document), m_samples(samples), m_ruleSelection(ruleSelection), m_notifier(notifier),
      m_window(window),
      m_recovery(std::make_shared<RecoveryManager>(
          QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery")) {
    m_ioThreadPool.setMaxThreadCount(1);
    m_autosaveTimer.setSingleShot(true);
    m_autosaveTimer.callOnTimeout(this, &SaveController::writeRecoverySnapshot);
    connect(&document, &Document::documentChanged, this, &SaveController::scheduleRecoverySnapshot);
    connect(&samples.getLiveInputs(), &LiveInputs::unsavedMessagesReceived, this,
            &SaveController::scheduleRecoverySnapshot);
}

SaveController::~SaveController() {
    m_stopSource.request_stop();
}

void SaveController::save(bool isSaveAs) {
    if (m_saveJob.isBusy()) {
        m_saveJob.runWhenIdle([this, isSaveAs] { save(isSaveAs); });
    } else {
        startSaveJob(resolveSavePath(isSaveAs));
    }
}

// Empty if the user cancels.
QString SaveController::resolveSavePath(bool isSaveAs) {
    QString path = m_document.getPath();
    if (isSaveAs || path.isEmpty()) {
        QFileDialog fileDialog(m_window, tr("Save Workspace"), path.isEmpty() ? "untitled.matchbench" : path,
                               tr("Workspaces (*.matchbench)"));
        fileDialog.setAcceptMode(QFileDialog::AcceptSave);
        fileDialog.setDefaultSuffix("matchbench");
        return fileDialog.exec() == QDialog::Accepted ? fileDialog.selectedFiles().value(0) : QString();
    }
    if (const auto fileFingerprint = computeFingerprint(path);
        fileFingerprint && fileFingerprint != m_document.getFileFingerprint()) {
        const auto clickedButton = showQuestionDialog(
            m_window, tr("%1 has changed on disk since it was opened.").arg(QFileInfo(path).fileName()),
            tr("Overwrite it? Select No to save under another name."),
            QMessageBox::Yes | QMessageBox::No | QMessageBox::Cancel, QMessageBox::No);
        if (clickedButton != QMessageBox::Yes) {
            return clickedButton == QMessageBox::No ? resolveSavePath(true) : QString();
        }
    }
    return path;
}

void SaveController::startSaveJob(const QString& path) {
    if (path.isEmpty()) {
        return;
    }
    if (const auto overwriteError =
            isSameFile(path, m_document.getPath()) ? std::nullopt : m_samples.findOverwriteError(path)) {
        m_notifier.notify(Severity::Error, *overwriteError);
        return;
    }
    const std::vector<LiveSource> liveSources = m_samples.getLiveInputs().getLiveSources();
    m_saveJob.start(
        [workspace = m_document.getWorkspace(), liveSources, path](const JobRunner::Context&) {
            return saveWorkspace(makeWorkspaceToSave(workspace, liveSources), path).transform([&] {
                return computeFingerprint(path);
            });
        },
        [this, path, liveSources, revision = m_document.getRevision()](
            const std::expected<std::optional<Fingerprint>, std::string>& fileFingerprint) {
            if (fileFingerprint) {
                m_savedRevision = revision;
                m_document.markSaved(path, *fileFingerprint, revision);
                m_samples.getLiveInputs().markSourcesSaved(liveSources);
                m_samples.getLiveInputs().updateModifiedState();
                emit workspaceSaved(path);
            } else {
                m_notifier.notify(Severity::Error, toQString(fileFingerprint.error()));
            }
        });
}

// The workspace must not be closed or replaced during a save.
void SaveController::waitForSave() {
    while (m_saveJob.isBusy()) {
        QCoreApplication::processEvents(QEventLoop::ExcludeUserInputEvents | QEventLoop::WaitForMoreEvents);
    }
}

bool SaveController::confirmCloseWorkspace() {
    waitForSave();
    m_samples.getLiveInputs().updateModifiedState();
    if (!m_document.isModified()) {
        return true;
    }
    const auto clickedButton =
        showQuestionDialog(m_window, tr("Save the changes to this workspace?"),
                           !m_samples.getLiveInputs().getLiveSources().empty()
                               ? tr("Unsaved changes, including live messages, will be lost.")
                               : tr("Unsaved changes will be lost."),
                           QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
    if (clickedButton == QMessageBox::Save) {
        m_savedRevision.reset();
        startSaveJob(resolveSavePath(false));
        waitForSave();
        // Not isModified(), which running live input would set again after every save.
        return m_savedRevision == m_document.getRevision();
    }
    return clickedButton == QMessageBox::Discard;
}

void SaveController::replaceWorkspace(CompiledWorkspace workspace, const QString& path,
                                      std::optional<Fingerprint> fileFingerprint) {
    m_samples.getLiveInputs().prepareWorkspaceReplacement(workspace);
    m_notifier.clearNotification();
    m_document.reset(std::move(workspace), path, fileFingerprint);
}

bool SaveController::recoverSnapshot(const RecoveryManager::OrphanedSnapshot& orphan) {
    m_ioThreadPool.waitForDone(); // A pending write or discard applies to the previous snapshot.
    auto snapshot = m_recovery->adoptOrphanedSnapshot(orphan);
    if (snapshot) {
        replaceWorkspace(CompiledWorkspace::fromWorkspace(std::move(snapshot->workspace)),
                         snapshot->workspacePath, snapshot->diskFingerprint);
        m_document.getUndoStack().resetClean();
        m_ruleSelection.selectRule(m_document.getWorkspace().rules.empty() ? std::nullopt
                                                                           : std::optional<std::size_t>(0));
        m_notifier.notify(Severity::Note, tr("Recovered unsaved changes from the previous session."));
    } else {
        m_notifier.notify(Severity::Error,
                          tr("Unsaved changes could not be recovered. %1").arg(toQString(snapshot.error())));
    }
    return snapshot.has_value();
}

bool SaveController::recoverNewestSnapshot() {
    return std::ranges::any_of(m_recovery->listOrphanedSnapshots(),
                               [this](const auto& orphan) { return recoverSnapshot(orphan); });
}

bool SaveController::recoverSnapshotOf(const QString& path, Fingerprint fileFingerprint) {
    return std::ranges::any_of(m_recovery->listOrphanedSnapshots(), [&](const auto& orphan) {
        return orphan.diskFingerprint == fileFingerprint && isSameFile(orphan.workspacePath, path) &&
               recoverSnapshot(orphan);
    });
}

void SaveController::offerOrphanedSnapshots() {
    auto orphans = m_recovery->listOrphanedSnapshots();
    std::ranges::stable_partition(orphans, [this](const auto& orphan) {
        return isSameFile(orphan.workspacePath, m_document.getPath());
    });
    if (!m_recoveryNotice && !orphans.empty()) {
        createRecoveryNotice();
    }
    if (m_recoveryNotice) {
        m_recoveryNotice->showOrphans(orphans);
    }
}

void SaveController::createRecoveryNotice() {
    m_recoveryNotice = new RecoveryNotice;
    auto* generalNotice = m_window->findChild<Notice*>("notice");
    qobject_cast<QBoxLayout*>(generalNotice->parentWidget()->layout())->insertWidget(0, m_recoveryNotice);
    connect(m_recoveryNotice, &RecoveryNotice::recoveryRequested, this,
            [this](const RecoveryManager::OrphanedSnapshot& orphan) {
                if (confirmCloseWorkspace()) {
                    recoverSnapshot(orphan);
                    offerOrphanedSnapshots();
                }
            });
    connect(m_recoveryNotice, &RecoveryNotice::discardRequested, this,
            [this](const RecoveryManager::OrphanedSnapshot& orphan) {
                m_recovery->discardOrphanedSnapshot(orphan);
                offerOrphanedSnapshots();
            });
}

// The delay grows with the size of the snapshot, which limits the write rate to about 4 MiB/s.
void SaveController::scheduleRecoverySnapshot() {
    using namespace std::chrono_literals;
    constexpr std::size_t largeWorkspaceRuleCount = 5000;
    if (m_autosaveTimer.isActive()) {
        return;
    }
    std::size_t embeddedBytes = 0;
    for (const LiveSource& source : getRecoverySources(m_samples.getLiveInputs())) {
        embeddedBytes += source.isSavedByPath() ? 0 : source.capture.store.getByteCount();
    }
    for (const SampleSource& source : m_document.getWorkspace().samples) {
        embeddedBytes += static_cast<std::size_t>(source.text.size());
    }
    m_autosaveTimer.start(
        (m_document.getWorkspace().rules.size() > largeWorkspaceRuleCount ? 10'000ms : 700ms) +
        250ms * static_cast<int>(embeddedBytes / limits::mebibyte));
}

void SaveController::writeRecoverySnapshot() {
    if (!m_document.isModified()) {
        discardRecoverySnapshot();
        return;
    }
    // Snapshots of a large capture would otherwise accumulate in the queue.
    if (m_ioThreadPool.activeThreadCount() > 0) {
        scheduleRecoverySnapshot();
        return;
    }
    m_ioThreadPool.start([this, recovery = m_recovery, context = JobRunner::Context{m_stopSource.get_token()},
                          workspace = m_document.getWorkspace(),
                          liveSources = getRecoverySources(m_samples.getLiveInputs()),
                          path = m_document.getPath(), fileFingerprint = m_document.getFileFingerprint()] {
        if (const Status writeStatus =
                recovery->saveSnapshot({makeWorkspaceToSave(workspace, liveSources), path, fileFingerprint});
            !writeStatus) {
            context.post([this, errorMessage = toQString(writeStatus.error())] {
                m_notifier.notify(
                    Severity::Warning,
                    tr("The crash recovery snapshot could not be written: %1").arg(errorMessage));
            });
        }
    });
}

void SaveController::discardRecoverySnapshot() {
    m_autosaveTimer.stop();
    m_ioThreadPool.start([recovery = m_recovery] { recovery->discardSnapshot(); });
}

} // namespace matchbench::ui
