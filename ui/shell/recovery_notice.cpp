#include "ui/shell/recovery_notice.h"

#include "ui/shell/dialogs.h"

#include <QFileInfo>

namespace matchbench::ui {

RecoveryNotice::RecoveryNotice() : Notice("recoveryNotice") {
    layout()->addWidget(makeButton(tr("Discard…"), "discardRecovery", this, [this] { confirmDiscard(); }));
    layout()->addWidget(makeButton(tr("Later"), "postponeRecovery", this, [this] { clear(); }));
}

void RecoveryNotice::showOrphans(std::span<const OrphanedSnapshot> orphans) {
    if (orphans.empty()) {
        clear();
        return;
    }
    m_orphan = orphans.front();
    const QString text =
        tr("Unsaved changes to %1 from %2 can be recovered.")
            .arg(m_orphan.workspacePath.isEmpty() ? tr("an untitled workspace")
                                                  : QFileInfo(m_orphan.workspacePath).fileName(),
                 QLocale().toString(m_orphan.modificationTime, QLocale::ShortFormat));
    showMessage(Severity::Warning,
                orphans.size() == 1 ? text : tr("%1 (1 of %2)").arg(text).arg(orphans.size()), tr("Recover"),
                [this, orphan = m_orphan] { emit recoveryRequested(orphan); });
}

void RecoveryNotice::confirmDiscard() {
    const OrphanedSnapshot orphan = m_orphan; // m_orphan can change while the dialog is open.
    if (showQuestionDialog(
            window(), tr("Discard the recovery snapshot?"), tr("Its unsaved changes will be lost."),
            QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Cancel) == QMessageBox::Discard) {
        emit discardRequested(orphan);
    }
}

} // namespace matchbench::ui
