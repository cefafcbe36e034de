// Tests the window with a linked rule file that the user and another program both edit.
#include "core/text/strings.h"
#include "core/workspace/file_io.h"
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"

#include <QAbstractButton>
#include <QDialog>
#include <QPlainTextEdit>
#include <QStandardPaths>

using namespace matchbench;
using namespace matchbench::test;

class WindowLinkedFilesTest : public QObject {
    Q_OBJECT

    static constexpr std::string_view aclText = "# fleet\nuser a\ntopic read x/+\ntopic write y\n";

    TemporaryDirectory m_directory;

    static ui::StartupOptions makeStartup(const QStringList& files) {
        return {nullptr, std::nullopt, Semantics::Manual, files};
    }

    // Returns the diff that the dialog displayed.
    static QString confirmWrite(WindowDriver& driver) {
        QString diff;
        WindowDriver::onNextDialog([&](QWidget& dialog) {
            diff = dialog.findChild<QPlainTextEdit*>("writeDiff")->toPlainText();
            dialog.findChild<QAbstractButton*>("writeConfirm")->click();
        });
        driver.pressKeys(Qt::CTRL | Qt::Key_B);
        return diff;
    }
    static void clickNoticeAction(WindowDriver& driver, const char* noticeName) {
        driver.findWidget<QWidget>(noticeName).findChild<QAbstractButton*>()->click();
        WindowDriver::waitUntilIdle();
    }
    static const ui::CompiledWorkspace& getWorkspace(WindowDriver& driver) {
        return driver.window.getSession().getDocument().getWorkspace();
    }

private slots:
    void initTestCase() { WindowDriver::isolateUserData(m_directory.path()); }
    void init() {
        QDir(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)).removeRecursively();
    }

    void testEditsAreWrittenAndCanBeUndoneAfterwards() {
        const QString path = m_directory.createFile("a.acl", aclText);
        WindowDriver driver(makeStartup({path}));
        driver.pressKeys(Qt::CTRL | Qt::SHIFT | Qt::Key_R);
        driver.pasteRule("x/secret");
        driver.selectComboBoxItem("ruleAccess", "deny");
        driver.window.getSession().getRuleSelection().selectRule(2);
        driver.triggerAction("Remove");
        VERIFY_CONTAINS(driver.getVisibleText("fileChanges").toStdString(), "a.acl has unwritten changes");
        QVERIFY(confirmWrite(driver).endsWith("-topic write y\n+topic deny x/secret\n"));
        COMPARE_TEXT(readFileContent(path), "# fleet\nuser a\ntopic read x/+\ntopic deny x/secret\n");
        QCOMPARE(driver.getVisibleText("fileChanges"), "");

        driver.pressKeys(QKeySequence::Undo);
        const Workspace saved = getWorkspace(driver).toWorkspace();
        QVERIFY(saved.rules.size() == 3 && saved.rules[2].origin->state == LinkState::Inserted);
        while (driver.window.getSession().getDocument().getUndoStack().canUndo()) {
            driver.pressKeys(QKeySequence::Undo);
        }
        confirmWrite(driver);
        COMPARE_TEXT(readFileContent(path), aclText);
    }

    void testExternalChangeKeepsExpectationsAndShowsConflict() {
        const QString path = m_directory.createFile("b.acl", aclText);
        WindowDriver driver(makeStartup({path, m_directory.createFile("m.txt", "x/1 {}\n")}));
        driver.selectComboBoxItem("accessView", "Pattern matches");
        driver.pressKeys(Qt::CTRL | Qt::Key_2);
        driver.pressKeys(Qt::Key_M);
        QVERIFY(writeFile(path, replaceAll(aclText, "x/+", "z/+")));
        QTRY_COMPARE(driver.getRuleText(), "z/+");
        WindowDriver::waitUntilIdle();
        VERIFY_CONTAINS(driver.getVisibleText("expectations").toStdString(), "0 of 1");

        driver.pasteRule("x/#");
        QVERIFY(writeFile(path, replaceAll(aclText, "x/+", "w/+")));
        QTRY_VERIFY(driver.getVisibleText("ruleLinkState").contains("Line 3 now has: read w/+"));
        QCOMPARE(driver.getRuleText(), "x/#");
        driver.pressKeys(Qt::CTRL | Qt::Key_B);
        VERIFY_CONTAINS(driver.getVisibleText("notice").toStdString(), "b.acl was not written");
        clickNoticeAction(driver, "keepEdit");
        confirmWrite(driver);
        COMPARE_TEXT(readFileContent(path), replaceAll(aclText, "x/+", "x/#"));

        QVERIFY(QFile::remove(path));
        QTRY_VERIFY(driver.getVisibleText("fileReadError").contains("does not exist"));
        QVERIFY(writeFile(path, aclText));
        QTRY_COMPARE(driver.getRuleText(), "x/+");
        QCOMPARE(driver.getVisibleText("fileReadError"), "");
    }

    void testUndoDoesNotRemoveExternalChanges() {
        const QString path = m_directory.createFile("d.acl", aclText);
        WindowDriver driver(makeStartup({path}));
        driver.pasteRule("typo");
        QVERIFY(writeFile(path, std::string(aclText) + "topic deny hr/#\n"));
        QTRY_COMPARE(getWorkspace(driver).rules.size(), 3U);
        driver.pressKeys(QKeySequence::Undo);
        QVERIFY(getWorkspace(driver).rules.size() == 3 && driver.window.isWindowModified());
        driver.triggerAction("Discard Its File's Unwritten Changes");
        QCOMPARE(driver.getRuleText(), "x/+");
        QCOMPARE(driver.getVisibleText("fileChanges"), "");
    }

    void testChangedPermissionFailsExpectationsUntilAccepted() {
        const QString path = m_directory.createFile("e.acl", aclText);
        const QString workspacePath = m_directory.filePath("e.matchbench");
        QCOMPARE(runCli({"export", "--as", "workspace", "-o", workspacePath, path}).exitCode, 0);
        WindowDriver driver(makeStartup({workspacePath, m_directory.createFile("m.txt", "x/1 {}\n")}));
        driver.selectComboBoxItem("accessView", "Pattern matches");
        driver.pressKeys(Qt::CTRL | Qt::Key_2);
        driver.pressKeys(Qt::Key_M);
        QVERIFY(writeFile(path, replaceAll(aclText, "read", "deny")));
        QTRY_VERIFY(driver.getVisibleText("ruleLinkState").contains("permission changed from read to deny"));
        VERIFY_CONTAINS(driver.getVisibleText("expectations").toStdString(), "0 of 1");
        driver.pressKeys(QKeySequence::Save);
        QCOMPARE(runCli({"test", workspacePath}).exitCode, 1);
        clickNoticeAction(driver, "ruleLinkState");
        driver.pressKeys(QKeySequence::Save);
        QCOMPARE(runCli({"test", workspacePath}).exitCode, 0);
    }

    void testOpeningFileTwiceDoesNotDuplicateIt() {
        const QString path = m_directory.createFile("c.acl", aclText);
        WindowDriver driver(makeStartup({path, m_directory.path() + "/./c.acl"}));
        const QString capturePath = m_directory.createFile("m.txt", "x/1 {}\n");
        driver.window.openFiles({path, capturePath, capturePath});
        WindowDriver::waitUntilIdle();
        QVERIFY(getWorkspace(driver).rules.size() == 2 && getWorkspace(driver).samples.size() == 1);
        driver.triggerAction("Close This File");
        QVERIFY(getWorkspace(driver).rules.empty() && getWorkspace(driver).files.empty());
        COMPARE_TEXT(readFileContent(path), aclText);
    }

    void testEngineRejectionIsNotWrittenByDefault() {
        const std::string text = "message.pattern = ['a', :exist]\n";
        const QString path = m_directory.createFile("p.rb", text);
        WindowDriver driver(makeStartup({path}));
        driver.pasteRule("[['a', :exist], :or, ['b', :exist]]");
        QString buttonText;
        WindowDriver::onNextDialog([&](QWidget& dialog) {
            buttonText = dialog.findChild<QAbstractButton*>("writeConfirm")->text();
            QTest::keyClick(&dialog, Qt::Key_Return);
        });
        driver.pressKeys(Qt::CTRL | Qt::Key_B);
        QCOMPARE(buttonText, "&Write Anyway");
        COMPARE_TEXT(readFileContent(path), text);
    }
};

QTEST_MAIN(WindowLinkedFilesTest)
#include "window_linked_files_test.moc"
