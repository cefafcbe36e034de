// Tests that the window neither loses live messages and recovery snapshots nor stores passwords.
#include "core/workspace/recovery.h"
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"

#include <QAbstractButton>
#include <QDirIterator>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QSettings>
#include <QStandardPaths>

#include <array>

#ifndef Q_OS_WIN
#include <unistd.h>
#endif

using namespace matchbench;
using namespace matchbench::test;

namespace {

// Replaces the standard input of this process with a pipe.
class StandardInputPipe {
public:
    StandardInputPipe() {
#ifndef Q_OS_WIN
        std::array<int, 2> descriptors{};
        QVERIFY(pipe(descriptors.data()) == 0 && dup2(descriptors[0], STDIN_FILENO) == STDIN_FILENO);
        QVERIFY(m_writeEnd.open(descriptors[1], QIODevice::WriteOnly | QIODevice::Unbuffered,
                                QFile::AutoCloseHandle));
#endif
    }
    void writeText(const char* text) { m_writeEnd.write(text); }
    void closeWriteEnd() { m_writeEnd.close(); }

private:
    QFile m_writeEnd;
};

} // namespace

class DataSafetyTest : public QObject {
    Q_OBJECT

    TemporaryDirectory m_homeDirectory;

    static ui::StartupOptions makeStartup(const QStringList& files, bool shouldFollow = false) {
        return {nullptr, std::nullopt, Semantics::Manual, files, {}, shouldFollow};
    }
    static void answerNextMessageBox(QMessageBox::StandardButton button) {
        WindowDriver::onNextDialog(
            [button](QWidget& messageBox) { static_cast<QMessageBox&>(messageBox).button(button)->click(); });
    }
    static void selectInNextFileDialog(const QString& path) {
        WindowDriver::onNextDialog([path](QWidget& dialog) {
            static_cast<QFileDialog&>(dialog).setOption(QFileDialog::DontConfirmOverwrite);
            dialog.findChild<QLineEdit*>("fileNameEdit")->setText(path);
            static_cast<QDialog&>(dialog).accept();
        });
    }
    static QString createWorkspaceFile(const TemporaryDirectory& directory, const std::string& rule = "a/+") {
        return directory.createFile(
            "w.matchbench", R"({"matchbench": 1, "rules": [{"dialect": "mqtt", "text": ")" + rule + "\"}]}");
    }
    static QString getRecoveryDirectory() {
        return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery";
    }
    static void createOrphanedSnapshot(const std::string& rule, const QString& workspacePath = {}) {
        QVERIFY(
            RecoveryManager(getRecoveryDirectory())
                .saveSnapshot({{.rules = {{.dialect = findDialect("mqtt"), .text = rule}}},
                               workspacePath,
                               workspacePath.isEmpty() ? std::nullopt : computeFingerprint(workspacePath)}));
    }
    static QString readRecoveryFiles() {
        QString text;
        for (QDirIterator fileIterator(getRecoveryDirectory(), {"*.matchbench"}); fileIterator.hasNext();) {
            text += toQString(readFileText(fileIterator.next(), SIZE_MAX).value_or(""));
        }
        return text;
    }
    static QString getKeys(WindowDriver& driver) {
        const Store& store = driver.window.getSession().getSamples().getSampleSet()->store;
        QStringList keys;
        for (std::size_t row = 0; row < store.size(); ++row) {
            keys += toQString(store.getMessage(row).key.value_or(""));
        }
        return keys.join(' ');
    }

private slots:
    void initTestCase() {
        WindowDriver::isolateUserData(m_homeDirectory.path());
        QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    }
    void init() {
        QDir(getRecoveryDirectory()).removeRecursively();
        QSettings().clear();
    }

    void testPipedMessagesAreSavedOnce() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString path = createWorkspaceFile(directory);
        StandardInputPipe input;
        input.writeText("12:00:00 a/1 {\"n\": 1.0}\n");
        WindowDriver driver(makeStartup({"-", path}));
        QTRY_VERIFY(driver.window.isWindowModified() && readRecoveryFiles().contains("a/1"));
        driver.pressKeys(QKeySequence::Save);
        QVERIFY(!driver.window.isWindowModified());
        QCOMPARE(getKeys(driver), "a/1");
        driver.window.openFiles({path});
        WindowDriver::waitUntilIdle();
        QCOMPARE(getKeys(driver), "a/1");
        driver.pressKeys(QKeySequence::Save);
        driver.pressKeys(Qt::CTRL | Qt::Key_P);
        input.writeText("12:00:01 a/2 text\n");
        QTRY_VERIFY(driver.window.isWindowModified());
        answerNextMessageBox(QMessageBox::Save);
        QVERIFY(driver.window.close());
        WindowDriver reopenedDriver(makeStartup({path}));
        QCOMPARE(getKeys(reopenedDriver), "a/1 a/2");
        const Message message =
            reopenedDriver.window.getSession().getSamples().getSampleSet()->store.getMessage(0);
        COMPARE_TEXT(message.time + message.payload, "12:00:00{\"n\": 1.0}");
    }

    void testStopFollowingKeepsMessagesAndQuittingAsks() {
        SKIP_ON_WINDOWS();
        StandardInputPipe input;
        input.writeText("a {}\nb {}\n");
        input.closeWriteEnd();
        WindowDriver driver(makeStartup({"-"}));
        QTRY_COMPARE(getKeys(driver), "a b");
        answerNextMessageBox(QMessageBox::Cancel);
        QVERIFY(!driver.window.close());
        driver.triggerAction("Stop Following");
        QCOMPARE(getKeys(driver), "a b");
        QVERIFY(driver.window.isWindowModified() &&
                driver.window.getSession().getSamples().getLiveInputs().getInputs().empty());
    }

    void testFifoMessagesAreSaved() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString path = createWorkspaceFile(directory);
        QFile fifo(directory.filePath("fifo"));
        QCOMPARE(runProgram("mkfifo", {fifo.fileName()}).exitCode, 0);
        QVERIFY(fifo.open(QIODevice::ReadWrite | QIODevice::Unbuffered) && fifo.write("a {}\n") > 0);
        WindowDriver driver(makeStartup({path, fifo.fileName()}));
        QTRY_VERIFY(driver.window.isWindowModified());
        driver.pressKeys(QKeySequence::Save);
        QCOMPARE(openWorkspace(path).value().samples.at(0).text, "a {}\n");
    }

    void testFollowedFileIsSavedAcrossTruncation() {
        const TemporaryDirectory directory;
        const QString path = createWorkspaceFile(directory);
        QFile file(directory.createFile("live", "first {}\n"));
        WindowDriver driver(makeStartup({path, file.fileName()}, true));
        QTRY_COMPARE(getKeys(driver), "first");
        QVERIFY(!driver.window.isWindowModified());
        QVERIFY(file.open(QIODevice::WriteOnly | QIODevice::Unbuffered) && file.write("b {}\n") > 0);
        QTRY_COMPARE(getKeys(driver), "first b");
        QVERIFY(driver.window.isWindowModified());
        driver.pressKeys(QKeySequence::Save);
        QCOMPARE(openWorkspace(path).value().samples.at(0).text, "first {}\nb {}\n");
    }

    void testSnapshotIsOfferedWhenFilesAreNamed() {
        const TemporaryDirectory directory;
        createOrphanedSnapshot("unsaved/rule");
        WindowDriver driver(makeStartup({directory.createFile("capture", "a {}\n")}));
        QCOMPARE(getKeys(driver), "a");
        QVERIFY(driver.getVisibleText("recoveryNotice").contains("an untitled workspace"));
        driver.pasteRule("newer/rule");
        QTRY_VERIFY(readRecoveryFiles().contains("newer/rule") &&
                    readRecoveryFiles().contains("unsaved/rule"));
        answerNextMessageBox(QMessageBox::Discard);
        driver.clickWidget("recoveryNotice");
        QCOMPARE(driver.getRuleText(), "unsaved/rule");
        QVERIFY(driver.getVisibleText("recoveryNotice").isEmpty() &&
                !readRecoveryFiles().contains("newer/rule"));
    }

    void testOpeningWorkspaceRecoversItsSnapshot() {
        const TemporaryDirectory directory;
        const QString path = createWorkspaceFile(directory);
        WindowDriver driver;
        createOrphanedSnapshot("unsaved/rule", path);
        driver.window.openFiles({path});
        WindowDriver::waitUntilIdle();
        QCOMPARE(driver.getRuleText(), "unsaved/rule");
        QVERIFY(driver.window.isWindowModified());
    }

    void testSnapshotOfChangedWorkspaceIsOfferedUntilDiscarded() {
        const TemporaryDirectory directory;
        createOrphanedSnapshot("unsaved/rule", createWorkspaceFile(directory));
        WindowDriver driver(makeStartup({createWorkspaceFile(directory, "changed")}));
        QCOMPARE(driver.getRuleText(), "changed");
        QVERIFY(driver.getVisibleText("recoveryNotice").contains("w.matchbench"));
        answerNextMessageBox(QMessageBox::Discard);
        driver.clickWidget("discardRecovery");
        QVERIFY(readRecoveryFiles().isEmpty());
    }

    void testPromptPasswordDoesNotEnterWorkspace() {
        const TemporaryDirectory directory;
        const char* text = "me@host:~$ mosquitto_sub -P sesame -t \"#\"\na {}\n";
        WindowDriver driver(makeStartup({directory.createFile("capture", text)}));
        driver.pasteMessages(text);
        QCOMPARE(getKeys(driver), "a a");
        for (const SampleSource& source : driver.window.getSession().getDocument().getWorkspace().samples) {
            QCOMPARE(source.text, QByteArray(text).replace("sesame", "***"));
        }
    }

    void testAmbiguousUserInfoIsNotStored() {
        QSettings().setValue("server", "redis://sesame@127.0.0.1:1");
        WindowDriver driver({findDialect("redis-query")});
        QCOMPARE(QSettings().value("server"), "redis://127.0.0.1:1");
        const QString hostAndPort = QString("127.0.0.1:%1").arg(findFreePort());
        for (const auto& [userInfo, storedUserInfo] :
             {std::pair("sesame@", ""), {"bob:sesame@", "bob:@"}, {"bob:@", "bob:@"}}) {
            driver.findWidget<QLineEdit>("serverAddress")
                .setText(QString("redis://") + userInfo + hostAndPort);
            driver.pressKeys(Qt::Key_F5);
            const QString expectedAddress = QString("redis://") + storedUserInfo + hostAndPort;
            QCOMPARE(QSettings().value("server").toString(), expectedAddress);
            QVERIFY(
                driver.getVisibleText("serverStatus").contains("Could not connect to " + expectedAddress));
        }
    }

    void testExportOntoOpenFileIsRejected() {
        const TemporaryDirectory directory;
        const QStringList paths{createWorkspaceFile(directory), directory.createFile("small.txt", "a {}\n"),
                                directory.createFile("large.txt", "b " + std::string(1 << 19, 'x')),
                                directory.createFile("live.txt", "c {}\n")};
        WindowDriver driver(makeStartup(paths, true));
        for (const QString& path : paths) {
            const std::string originalContent = readFileContent(path);
            selectInNextFileDialog(path);
            driver.triggerAction("Export the Messages in View…");
            QVERIFY(
                driver.getVisibleText("notice").contains(QFileInfo(path).fileName() + " was not written"));
            QVERIFY(readFileContent(path) == originalContent);
        }
    }
};

QTEST_MAIN(DataSafetyTest)
#include "data_safety_test.moc"
