// Snapshots of unsaved changes, for crash recovery. Each running window locks its own snapshot, so a snapshot
// whose lock has no live process is orphaned and can be restored. The const members are thread-safe.
#pragma once

#include "core/workspace/workspace_file.h"

#include <QDateTime>

class QLockFile;

namespace matchbench {

class RecoveryManager {
public:
    struct RecoverySnapshot {
        Workspace workspace;
        QString workspacePath;                      // Empty if the workspace was never saved.
        std::optional<Fingerprint> diskFingerprint; // Of workspacePath, as last read or written.
    };

    struct OrphanedSnapshot {
        QString baseName;
        QDateTime modificationTime;
        QString workspacePath;
        std::optional<Fingerprint> diskFingerprint;
    };

    explicit RecoveryManager(QString directory);
    ~RecoveryManager();
    RecoveryManager(const RecoveryManager&) = delete;
    RecoveryManager& operator=(const RecoveryManager&) = delete;

    // Newest first.
    std::vector<OrphanedSnapshot> listOrphanedSnapshots() const;
    // Makes `orphan` this window's snapshot and discards the previous one. After a failure, both are
    // unchanged.
    std::expected<RecoverySnapshot, std::string> adoptOrphanedSnapshot(const OrphanedSnapshot& orphan);
    void discardOrphanedSnapshot(const OrphanedSnapshot& orphan) const;

    Status saveSnapshot(const RecoverySnapshot& snapshot);
    void discardSnapshot();

private:
    // Null if another window holds the lock.
    std::unique_ptr<QLockFile> tryAcquireLock(const QString& baseName) const;
    QString getFilePath(const QString& baseName, const char* suffix) const;
    void removeFiles(const QString& baseName) const;

    QString m_directory;
    QString m_baseName;
    std::unique_ptr<QLockFile> m_lockFile;
};

} // namespace matchbench
