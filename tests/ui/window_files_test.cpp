// Tests the window with external resources: files, crash recovery, live input and servers.
#include "core/workspace/workspace_file.h"
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QClipboard>
#include <QComboBox>
#include <QDirIterator>
#include <QLineEdit>
#include <QMessageBox>
#include <QSettings>
#include <QStandardPaths>
#include <QTcpServer>

using namespace matchbench;
using namespace matchbench::test;

#define VERIFY_VISIBLE_TEXT(name, part) VERIFY_CONTAINS(driver.getVisibleText(name).toStdString(), part)

class WindowFilesTest : public QObject {
    Q_OBJECT

    TemporaryDirectory m_homeDirectory;

    static ui::StartupOptions makeStartup(const QStringList& files) {
        return {nullptr, std::nullopt, Semantics::Manual, files};
    }
    static void answerNextMessageBox(QMessageBox::StandardButton button) {
        WindowDriver::onNextDialog(
            [button](QWidget& messageBox) { static_cast<QMessageBox&>(messageBox).button(button)->click(); });
    }
    static QString createWorkspaceFile(const TemporaryDirectory& directory) {
        return directory.createFile(
            "w.matchbench",
            R"({"matchbench": 1, "rules": [{"dialect": "mqtt", "text": "a/+"}], "samples": [{"text": ["a/b", "c"]}]})");
    }
    static QString getDataDirectory() {
        return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation);
    }

    QString readAllUserData() const {
        QString text;
        for (const QString& directory : {m_homeDirectory.path(), getDataDirectory()}) {
            for (QDirIterator fileIterator(directory, QDir::Files, QDirIterator::Subdirectories);
                 fileIterator.hasNext();) {
                text += toQString(readFileText(fileIterator.next(), SIZE_MAX).value_or(""));
            }
        }
        return text;
    }

private slots:
    void initTestCase() { WindowDriver::isolateUserData(m_homeDirectory.path()); }
    void init() { QDir(getDataDirectory()).removeRecursively(); }

    void testExpectationsUpdateOnEditAndAreSaved() {
        const TemporaryDirectory directory;
        const QString path = createWorkspaceFile(directory);
        WindowDriver driver(makeStartup({path}));
        for (const QKeySequence& key :
             QList<QKeySequence>{Qt::CTRL | Qt::Key_2, Qt::Key_M, Qt::Key_Down, Qt::Key_N}) {
            driver.pressKeys(key);
        }
        VERIFY_VISIBLE_TEXT("expectations", "2 of 2");
        driver.pasteRule("#");
        VERIFY_VISIBLE_TEXT("expectations", "1 of 2");
        QCOMPARE(driver.getColumnTexts("messageTable", 0)[1], "Match; must not match (broken)");
        QVERIFY(driver.window.isWindowModified());
        driver.pressKeys(QKeySequence::Save);
        QVERIFY(!driver.window.isWindowModified());
        QCOMPARE(runCli({"test", path}).exitCode, 1);
    }

    void testOverwritingExternallyModifiedFileRequiresConfirmation() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup({createWorkspaceFile(directory)}));
        const QString path = directory.createFile("w.matchbench", "external modification");
        driver.pasteRule("b");
        answerNextMessageBox(QMessageBox::Cancel);
        driver.pressKeys(QKeySequence::Save);
        COMPARE_TEXT(readFileContent(path), "external modification");
        answerNextMessageBox(QMessageBox::Yes);
        driver.pressKeys(QKeySequence::Save);
        COMPARE_TEXT(openWorkspace(path).value().rules.at(0).text, "b");
    }

    void testInvalidWorkspaceIsRejectedWithoutDialog() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup({directory.createFile("new.matchbench", R"({"matchbench": 9})")}));
        VERIFY_VISIBLE_TEXT("notice", "new.matchbench: The workspace has format version 9");
        QVERIFY(driver.window.getSession().getDocument().getPath().isEmpty());
    }

    // Run in a child process by testUnsavedChangesAreRecoveredAfterKill.
    void typeUntilKilled() {
        const QString path = qEnvironmentVariable("MATCHBENCH_TEST_WORKSPACE");
        if (path.isEmpty()) {
            QSKIP("MATCHBENCH_TEST_WORKSPACE is set only by testUnsavedChangesAreRecoveredAfterKill.");
        }
        WindowDriver::isolateUserData(qEnvironmentVariable("MATCHBENCH_HOME"));
        WindowDriver driver(makeStartup({path}));
        driver.pasteRule("unsaved/work");
        for (int keystroke = 0; keystroke < 2000; ++keystroke) {
            driver.typeText("x");
        }
        QFAIL("The parent test did not kill this process within 2000 keystrokes.");
    }

    void testUnsavedChangesAreRecoveredAfterKill() {
        const TemporaryDirectory directory;
        const QString path = createWorkspaceFile(directory);
        QProcess childProcess;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("MATCHBENCH_TEST_WORKSPACE", path);
        environment.insert("MATCHBENCH_HOME", m_homeDirectory.path());
        childProcess.setProcessEnvironment(environment);
        childProcess.start(QCoreApplication::applicationFilePath(), {"typeUntilKilled"});
        QTRY_VERIFY_WITH_TIMEOUT(readAllUserData().contains("unsaved/workx"), 30'000);
        QVERIFY(!WindowDriver().getRuleText().startsWith("unsaved"));
        childProcess.kill();
        childProcess.waitForFinished();
        WindowDriver driver;
        QVERIFY(driver.getRuleText().startsWith("unsaved/workx") && driver.window.isWindowModified());
        QCOMPARE(driver.window.getSession().getDocument().getPath(), path);
        COMPARE_TEXT(openWorkspace(path).value().rules.at(0).text, "a/+");
        answerNextMessageBox(QMessageBox::Discard);
        QVERIFY(driver.window.close());
        QTRY_VERIFY(!readAllUserData().contains("unsaved/work"));
        QSettings().remove("workspace");
    }

    void testPlanImportExecutionAndWriteBack() {
        const TemporaryDirectory directory;
        const QString originalText =
            toQString(readFileContent(getDataPath("samples/rules/normalizer-plan.json")));
        const QString path = directory.createFile("plan.json", originalText.toStdString());
        WindowDriver driver(makeStartup({path, getDataPath("samples/messages/generic.csv")}));
        driver.showSideTab("Plan");
        const QWidget& graph = driver.findWidget<QWidget>("planGraph");
        QCOMPARE(graph.accessibleDescription(),
                 "filter isBattery: 4\nfilter below50: 2\nfilter notDock: 1\nsink low-battery: 1");
        driver.window.getSession().getRuleSelection().selectRule(1);
        driver.pasteRule(driver.getRuleText().replace(": 50", ": 90"));
        QVERIFY(graph.accessibleDescription().endsWith("sink low-battery: 2"));
        WindowDriver::onNextDialog(
            [](QWidget& dialog) { dialog.findChild<QAbstractButton*>("writeConfirm")->click(); });
        driver.pressKeys(Qt::CTRL | Qt::Key_B);
        QCOMPARE(toQString(readFileContent(path)), QString(originalText).replace(": 50", ": 90"));
    }

    void testExportRequiresPermissionBeforeCopy() {
        WindowDriver driver({findDialect("mqtt"), "a/+"});
        WindowDriver::onNextDialog([](QWidget& dialog) {
            WindowDriver::waitUntilIdle();
            auto* copyButton = dialog.findChild<QAbstractButton*>("exportCopy");
            const bool wasCopyInitiallyEnabled = copyButton->isEnabled();
            dialog.findChild<QComboBox*>("exportPermission")->setCurrentText("deny");
            WindowDriver::waitUntilIdle();
            copyButton->click();
            dialog.close();
            QVERIFY(!wasCopyInitiallyEnabled);
        });
        driver.pressKeys(Qt::CTRL | Qt::Key_E);
        QVERIFY(QApplication::clipboard()->text().endsWith("topic deny a/+\n"));
    }

    void testLiveCapturePausesAndResumes() {
        const TemporaryDirectory directory;
        QFile file(directory.createFile("live", "a {}\n"));
        QVERIFY(file.open(QIODevice::Append | QIODevice::Unbuffered));
        WindowDriver driver({findDialect("mqtt"), "a", Semantics::Manual, {file.fileName()}, {}, true});
        QTRY_COMPARE(driver.getVerdictCodes(), "x");
        driver.pressKeys(Qt::CTRL | Qt::Key_P);
        file.write("b {}\na {}\n");
        VERIFY_VISIBLE_TEXT("sampleStatus",
                            "1 message, read as key and payload lines (mosquitto_sub -v) · paused");
        driver.clickWidget("loadControl");
        QTRY_COMPARE(driver.getVerdictCodes(), "x.x");
    }

    void testCaptureSurvivesFileDeletionAndLargePayloadIsTruncated() {
        const TemporaryDirectory directory;
        const QString path =
            directory.createFile("big", "a {\"x\":\"" + std::string(10 << 20, 'y') + "\"}\nb {\"x\":1}\n");
        WindowDriver driver({findDialect("droonga"), "['z', :exist]", Semantics::Manual, {path}});
        QVERIFY(QFile::remove(path));
        driver.pasteRule("['x', :start_with, 'y']");
        QCOMPARE(driver.getVerdictCodes(), "x.");
        QVERIFY(driver.getColumnTexts("messageTable", 5)[0].size() < 1000 &&
                driver.getVisibleText("explanationSummary").size() < 1000);
    }

    void testQueryRunsOnSamplesAndMarksTypeErrors() {
        WindowDriver driver(makeStartup({getDataPath("samples/messages/mosquitto_sub-v.txt")}));
        driver.pressKeys(Qt::CTRL | Qt::Key_2);
        driver.pressKeys(Qt::Key_Q);
        QCOMPARE(driver.getColumnTexts("records", 1), QStringList{"87"});
        QCOMPARE(driver.getColumnTexts("redisCalls", 1), QStringList{"HGETALL fleet/r1/battery"});
        VERIFY_VISIBLE_TEXT("rawReply", "4) \"87\"");
        driver.pasteRule(driver.getRuleText().replace("r1/", "r2/arm/"));
        VERIFY_VISIBLE_TEXT("queryStatus", "\"40.0\" is not a whole number");
        QCOMPARE(driver.findWidget<QAbstractItemView>("records").model()->index(0, 1).data(Qt::ToolTipRole),
                 "This value is not a whole number.");
        driver.pasteRule(R"("while true do end"||"a::STRING")");
        VERIFY_VISIBLE_TEXT("queryStatus", "stopped after");
    }

    void testServerIsContactedOnlyOnRunAndPasswordIsNotStored() {
        SKIP_ON_WINDOWS();
        QTcpServer listener;
        QVERIFY(listener.listen(QHostAddress::LocalHost));
        const auto server = startRedis({"--requirepass", "sesame"});
        WindowDriver driver({findDialect("redis-query")});
        auto& addressEdit = driver.findWidget<QLineEdit>("serverAddress");
        addressEdit.setText(QString("redis://127.0.0.1:%1").arg(listener.serverPort()));
        driver.pasteRule(R"("return {'keys', tostring(redis.call('DBSIZE'))}"||"keys::LONG")");
        QCOMPARE(driver.getColumnTexts("records", 0), QStringList{"4"});
        QVERIFY(!listener.waitForNewConnection(0));
        addressEdit.setText("redis://:sesame@127.0.0.1:" + server->getPort());
        driver.pressKeys(Qt::Key_F5);
        QCOMPARE(driver.getColumnTexts("records", 0), QStringList{"0"});
        QTRY_VERIFY(readAllUserData().contains("DBSIZE") && readAllUserData().contains(server->getPort()));
        QVERIFY(!readAllUserData().contains("sesame") && !addressEdit.text().contains("sesame"));
    }
};

QTEST_MAIN(WindowFilesTest)
#include "window_files_test.moc"
