// Offers to recover or delete an orphaned recovery snapshot. It is separate from the window's general notice,
// so that no notification replaces it.
#pragma once

#include "core/workspace/recovery.h"
#include "ui/base/widgets.h"

namespace matchbench::ui {

class RecoveryNotice : public Notice {
    Q_OBJECT

public:
    using OrphanedSnapshot = RecoveryManager::OrphanedSnapshot;

    RecoveryNotice();
    // Offers the first of `orphans`, or hides the notice if there is none.
    void showOrphans(std::span<const OrphanedSnapshot> orphans);

signals:
    void recoveryRequested(const matchbench::RecoveryManager::OrphanedSnapshot& orphan);
    void discardRequested(const matchbench::RecoveryManager::OrphanedSnapshot& orphan);

private:
    void confirmDiscard();

    OrphanedSnapshot m_orphan;
};

} // namespace matchbench::ui
