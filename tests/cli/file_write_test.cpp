#include "core/workspace/file_io.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QScopeGuard>

#include <csignal>

#ifdef Q_OS_LINUX
#include <sys/xattr.h>
#endif
#ifndef Q_OS_WIN
#include <sys/stat.h>
#include <unistd.h>
#endif

using namespace matchbench;
using namespace matchbench::test;

class FileWriteTest : public QObject {
    Q_OBJECT

    // "$0" is matchbench-cli, and the working directory is `directory`.
    static ProcessResult runScript(const TemporaryDirectory& directory, const QString& script) {
        return runProgram("sh", {"-c", "cd \"$1\" || exit; " + script, findProgramPath("matchbench-cli"),
                                 directory.path()});
    }

#ifndef Q_OS_WIN
    static struct stat getStatus(const QString& path) {
        struct stat status{};
        stat(qPrintable(path), &status);
        return status;
    }
#endif

private slots:
    void testSameFile() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString path = directory.createFile("file", "x");
        runScript(directory, "ln file hard; ln -s file symbolic; cp file copy");
        for (const char* name : {"file", "./file", "hard", "symbolic"}) {
            QVERIFY2(isSameFile(path, directory.filePath(name)), name);
        }
        QVERIFY(!isSameFile(path, directory.filePath("copy")));
        QVERIFY(!isSameFile(directory.filePath("missing"), directory.filePath("missing")));
        QVERIFY(!isSameFile(path, "-"));
        QVERIFY(std::freopen(qPrintable(path), "r", stdin) != nullptr);
        QVERIFY(isSameFile(path, "-"));
    }

    void testReplacementHasSameOwnerGroupAndMode() {
        SKIP_ON_WINDOWS();
#ifndef Q_OS_WIN
        const TemporaryDirectory directory;
        const QString path = directory.createFile("file", "old");
        QVERIFY(geteuid() != 0 || chown(qPrintable(path), 1234, 5678) == 0);
        QCOMPARE(chmod(qPrintable(path), 0640), 0);
        const struct stat before = getStatus(path);
        QVERIFY(writeFile(path, "new"));
        const struct stat after = getStatus(path);
        COMPARE_TEXT(readFileContent(path), "new");
        QVERIFY(after.st_ino != before.st_ino);
        QCOMPARE(after.st_uid, before.st_uid);
        QCOMPARE(after.st_gid, before.st_gid);
        QCOMPARE(after.st_mode, before.st_mode);
#endif
    }

    void testExtendedAttributesAreKeptAndNotInherited() {
#ifdef Q_OS_LINUX
        const TemporaryDirectory directory;
        const QByteArray withAcl = directory.createFile("with", "old").toLocal8Bit();
        const QByteArray withoutAcl = directory.createFile("without", "old").toLocal8Bit();
        // user::rw-, user:1234:r--, group::---, mask::r--, other::---
        const QByteArray acl = QByteArray::fromHex(
            "02000000 01000600ffffffff 02000400d2040000 04000000ffffffff 10000400ffffffff 20000000ffffffff");
        const auto setAttribute = [](const QByteArray& path, const char* name, const QByteArray& value) {
            return setxattr(path.constData(), name, value.constData(), static_cast<std::size_t>(value.size()),
                            0) == 0;
        };
        const auto getAttribute = [](const QByteArray& path, const char* name) {
            QByteArray value(256, '\0');
            return value.left(std::max<ssize_t>(0, getxattr(path.constData(), name, value.data(), 256)));
        };
        if (!setAttribute(withAcl, "system.posix_acl_access", acl) ||
            !setAttribute(withAcl, "user.note", "value")) {
            QSKIP("The file system does not support ACLs or extended attributes.");
        }
        QVERIFY(writeFile(withAcl, "new"));
        QCOMPARE(getAttribute(withAcl, "system.posix_acl_access"), acl);
        QCOMPARE(getAttribute(withAcl, "user.note"), "value");
        QVERIFY(setAttribute(directory.path().toLocal8Bit(), "system.posix_acl_default", acl));
        QVERIFY(writeFile(withoutAcl, "new"));
        QCOMPARE(getAttribute(withoutAcl, "system.posix_acl_access"), "");
#else
        QSKIP("This test uses the extended attribute API of Linux.");
#endif
    }

    void testHardLinkSharesNewContent() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString path = directory.createFile("file", "old");
        runScript(directory, "ln file link");
        QVERIFY(!writeFile(path, [](const ByteWriter& writeBytes) {
            writeBytes("cancelled");
            return false;
        }));
        COMPARE_TEXT(readFileContent(path), "old");
        for (const char* content : {"longer content", "short", ""}) {
            QVERIFY(writeFile(path, content));
            COMPARE_TEXT(readFileContent(directory.filePath("link")), content);
        }
    }

    void testSymbolicLinksAreFollowed() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        runScript(directory, "mkdir -p a/b; ln -s a/b alias; ln -s ../target a/b/link");
        for (const char* content : {"the link is dangling", "the target exists"}) {
            QVERIFY(writeFile(directory.filePath("alias/link"), content));
            COMPARE_TEXT(readFileContent(directory.filePath("a/target")), content);
            QVERIFY(QFileInfo(directory.filePath("a/b/link")).isSymLink());
        }
    }

    void testFileInUnwritableDirectoryIsOverwritten() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString path = directory.createFile("file", "old");
        runScript(directory, "chmod 555 .");
        const auto restoreMode = qScopeGuard([&] { runScript(directory, "chmod 755 ."); });
        QVERIFY(writeFile(path, "new"));
        COMPARE_TEXT(readFileContent(path), "new");
    }

    void testReadOnlyFileIsAnError() {
        const TemporaryDirectory directory;
        const QString path = directory.createFile("file", "old");
        QVERIFY(QFile::setPermissions(path, QFile::ReadOwner));
        VERIFY_CONTAINS(writeFile(path, "new").error(), "read-only");
        COMPARE_TEXT(readFileContent(path), "old");
    }

    void testFailedOverwritePreservesContent() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString path = directory.createFile("file", "old");
        directory.createFile("rules.txt", std::string(2000, 'a') + "/+\n");
        const ProcessResult result =
            runScript(directory, R"(ln file link; ulimit -f 1; "$0" export --as text -o file rules.txt)");
        QCOMPARE(result.exitCode, 2);
        VERIFY_CONTAINS(result.standardError, "Any existing file is unchanged");
        COMPARE_TEXT(readFileContent(path), "old");
    }

    void testStreamsAreNotReplaced() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        directory.createFile("rules.txt", "a/+\n");
        const QString command = R"("$0" export --as text rules.txt -o )";
        COMPARE_TEXT(runScript(directory, command + "/dev/stdout").standardOutput, "a/+\n");
        COMPARE_TEXT(runScript(directory, "echo first > log; " + command + "/dev/stdout >> log; cat log")
                         .standardOutput,
                     "first\na/+\n");
        COMPARE_TEXT(runScript(directory,
                               "mkfifo fifo; " + command + "fifo & cat fifo; wait; test -p fifo && echo kept")
                         .standardOutput,
                     "a/+\nkept\n");
    }

    void testClosedPipeIsAnError() {
#ifdef Q_OS_LINUX
        std::array<int, 2> descriptors{};
        QCOMPARE(pipe(descriptors.data()), 0);
        close(descriptors[0]);
        const auto previousHandler = std::signal(SIGPIPE, SIG_DFL);
        const Status status = writeFile(QString("/dev/fd/%1").arg(descriptors[1]), "x");
        std::signal(SIGPIPE, previousHandler);
        close(descriptors[1]);
        VERIFY_CONTAINS(status.error(), "Broken pipe");
#else
        QSKIP("Only Linux sends SIGPIPE to the writing thread.");
#endif
    }
};

QTEST_GUILESS_MAIN(FileWriteTest)
#include "file_write_test.moc"
