#include "core/workspace/recovery.h"

#include <QDir>
#include <QLockFile>
#include <QUuid>

namespace matchbench {

RecoveryManager::RecoveryManager(QString directory) : m_directory(std::move(directory)) {}

RecoveryManager::~RecoveryManager() = default;

QString RecoveryManager::getFilePath(const QString& baseName, const char* suffix) const {
    return QDir(m_directory).filePath(baseName + suffix);
}

std::unique_ptr<QLockFile> RecoveryManager::tryAcquireLock(const QString& baseName) const {
    auto lockFile = std::make_unique<QLockFile>(getFilePath(baseName, ".lock"));
    lockFile->setStaleLockTime(0); // The lock is stale only if its process has exited.
    return lockFile->tryLock() ? std::move(lockFile) : nullptr;
}

void RecoveryManager::removeFiles(const QString& baseName) const {
    QFile::remove(getFilePath(baseName, ".matchbench"));
    QFile::remove(getFilePath(baseName, ".home"));
}

std::vector<RecoveryManager::OrphanedSnapshot> RecoveryManager::listOrphanedSnapshots() const {
    std::vector<OrphanedSnapshot> orphans;
    for (const QFileInfo& snapshotFile :
         QDir(m_directory).entryInfoList({"*.matchbench"}, QDir::Files, QDir::Time)) {
        const QString baseName = snapshotFile.completeBaseName();
        if (!tryAcquireLock(baseName)) {
            continue;
        }
        const QString metadata = QString::fromUtf8(
            readFileBytes(getFilePath(baseName, ".home"), limits::mebibyte).value_or(QByteArray()));
        bool hasFingerprint = false;
        const Fingerprint diskFingerprint = metadata.section('\n', 0, 0).toULongLong(&hasFingerprint);
        orphans.push_back({baseName, snapshotFile.lastModified(), metadata.section('\n', 1),
                           hasFingerprint ? std::optional(diskFingerprint) : std::nullopt});
    }
    return orphans;
}

std::expected<RecoveryManager::RecoverySnapshot, std::string>
RecoveryManager::adoptOrphanedSnapshot(const OrphanedSnapshot& orphan) {
    auto lockFile = tryAcquireLock(orphan.baseName);
    if (!lockFile) {
        return std::unexpected("Another window has locked the snapshot.");
    }
    return openWorkspace(getFilePath(orphan.baseName, ".matchbench")).transform([&](Workspace workspace) {
        discardSnapshot();
        m_baseName = orphan.baseName;
        m_lockFile = std::move(lockFile);
        return RecoverySnapshot{std::move(workspace), orphan.workspacePath, orphan.diskFingerprint};
    });
}

void RecoveryManager::discardOrphanedSnapshot(const OrphanedSnapshot& orphan) const {
    if (const auto lockFile = tryAcquireLock(orphan.baseName)) {
        removeFiles(orphan.baseName);
    }
}

Status RecoveryManager::saveSnapshot(const RecoverySnapshot& snapshot) {
    if (!m_lockFile && QDir().mkpath(m_directory) &&
        QFile::setPermissions(m_directory, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner)) {
        m_baseName = QUuid::createUuid().toString(QUuid::WithoutBraces);
        m_lockFile = tryAcquireLock(m_baseName);
    }
    if (!m_lockFile) {
        return std::unexpected("The recovery directory " + formatNativePath(m_directory) +
                               " cannot be written.");
    }
    const std::string metadata = (snapshot.diskFingerprint ? std::to_string(*snapshot.diskFingerprint) : "") +
                                 '\n' + snapshot.workspacePath.toStdString();
    return writeFile(getFilePath(m_baseName, ".home"), metadata).and_then([&] {
        return saveWorkspace(snapshot.workspace, getFilePath(m_baseName, ".matchbench"));
    });
}

void RecoveryManager::discardSnapshot() {
    if (m_lockFile) {
        removeFiles(m_baseName);
        m_lockFile.reset();
    }
}

} // namespace matchbench
