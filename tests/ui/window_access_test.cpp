// Tests access decisions in the window.
#include "core/text/strings.h"
#include "core/workspace/file_io.h"
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"

#include <QAbstractButton>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QStandardPaths>
#include <QTabBar>
#include <QTableView>
#include <QTreeWidget>

using namespace matchbench;
using namespace matchbench::test;

class WindowAccessTest : public QObject {
    Q_OBJECT

    static constexpr std::string_view aclText = "user alice\ntopic read fleet/#\ntopic deny fleet/+/key\n"
                                                "user root\ntopic readwrite #\npattern write home/%u\n";
    static constexpr std::string_view messagesText = "fleet/r1/key {}\nfleet/r1/battery {}\nhome/alice {}\n";

    TemporaryDirectory m_directory;

    ui::StartupOptions makeStartup(const QString& configPath,
                                   std::string_view messages = messagesText) const {
        return {nullptr,
                std::nullopt,
                Semantics::Manual,
                {configPath, m_directory.createFile("m.txt", messages)}};
    }
    static void enterText(WindowDriver& driver, const char* objectName, const QString& text) {
        driver.findWidget<QWidget>(objectName).setFocus();
        driver.pressKeys(QKeySequence::SelectAll);
        driver.typeText(text);
    }
    static void selectRule(WindowDriver& driver, std::optional<std::size_t> index) {
        driver.window.getSession().getRuleSelection().selectRule(index);
        WindowDriver::waitUntilIdle();
    }
    static void activateFirstRow(WindowDriver& driver, const char* listName) {
        auto& list = driver.findWidget<QTreeWidget>(listName);
        list.setFocus();
        list.setCurrentItem(list.topLevelItem(0));
        driver.pressKeys(Qt::Key_Return);
    }
    static std::string getText(const WindowDriver& driver, const char* objectName) {
        return driver.getVisibleText(objectName).toStdString();
    }

private slots:
    void initTestCase() { WindowDriver::isolateUserData(m_directory.path()); }
    void init() {
        QDir(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)).removeRecursively();
    }

    void testDecisionsFollowTheClientAndTheEdits() {
        WindowDriver driver(makeStartup(m_directory.createFile("a.acl", aclText)));
        QCOMPARE(driver.getVerdictCodes(), "dad");
        QCOMPARE(driver.findWidget<QTabBar>("views").tabText(2), "Denied  2");
        driver.selectComboBoxItem("accessAction", "publish");
        QCOMPARE(driver.getVerdictCodes(), "dda");
        enterText(driver, "accessUser", "ro");
        QCOMPARE(driver.getVerdictCodes(), "ddd");
        driver.typeText("ot");
        QCOMPARE(driver.getVerdictCodes(), "aaa");

        enterText(driver, "accessUser", "alice");
        driver.selectComboBoxItem("accessAction", "receive");
        selectRule(driver, 1);
        driver.pasteRule("fleet/+/battery");
        QCOMPARE(driver.getVerdictCodes(), "add");
        driver.pasteRule("fleet/#/x");
        QCOMPARE(driver.getVerdictCodes(), "add");
        VERIFY_CONTAINS(getText(driver, "matchStatus"), "last valid result");

        driver.triggerAction("Close This File");
        QVERIFY(!driver.findWidget<QWidget>("accessBar").isVisible());
        QCOMPARE(driver.getVerdictCodes(), "   ");
        COMPARE_TEXT(getText(driver, "accessExplanation"), "");
    }

    void testPatternViewClaimsNoDelivery() {
        WindowDriver driver(makeStartup(m_directory.createFile("b.acl", aclText)));
        QVERIFY(
            driver.findWidget<QTableView>("ruleList").model()->index(3, 0).data(Qt::DecorationRole).isNull());
        selectRule(driver, 3);
        COMPARE_TEXT(getText(driver, "diagnostic"), "");
        driver.selectComboBoxItem("accessView", "Pattern matches");
        selectRule(driver, 1);
        QCOMPARE(driver.getVerdictCodes(), "x..");
        COMPARE_TEXT(getText(driver, "verdict"), "Matches the pattern");
        selectRule(driver, std::nullopt);
        const QString text = driver.getVisibleText("side");
        QVERIFY2(text.contains("MATCHING PATTERNS") && !text.contains("delivered") &&
                     !text.contains("RECEIVED"),
                 qPrintable(text));
    }

    void testExplanationNamesLinesUsersAndAnEdit() {
        const QString path = m_directory.createFile("c.acl", aclText);
        WindowDriver driver(makeStartup(path));
        COMPARE_TEXT(getText(driver, "accessVerdict"), "Denied");
        QCOMPARE(driver.getColumnTexts("decidingLines", 1), QStringList{"line 3"});
        QCOMPARE(driver.getColumnTexts("overriddenLines", 1), QStringList{"line 2"});
        QCOMPARE(driver.getColumnTexts("allowedUsers", 0), QStringList{"root"});
        activateFirstRow(driver, "decidingLines");
        QCOMPARE(driver.getRuleText(), "fleet/+/key");

        VERIFY_CONTAINS(getText(driver, "allowingEdit"), "Apply");
        driver.findWidget<QWidget>("accessUser").setFocus();
        driver.clickWidget("allowingEdit");
        QCOMPARE(driver.getVerdictCodes(), "aad");
        COMPARE_TEXT(readFileContent(path), aclText);
        QString changes;
        WindowDriver::onNextDialog([&](QWidget& dialog) {
            changes = dialog.findChild<QPlainTextEdit*>("writeAccessChanges")->toPlainText();
            dialog.close();
        });
        driver.pressKeys(Qt::CTRL | Qt::Key_B);
        QVERIFY2(changes.startsWith("Newly allowed") && changes.contains("alice") &&
                     !changes.contains("denied"),
                 qPrintable(changes));
        driver.pressKeys(QKeySequence::Undo);
        QCOMPARE(driver.getVerdictCodes(), "dad");

        enterText(driver, "accessUser", "carol");
        VERIFY_CONTAINS(getText(driver, "allowingDiff"), "+user carol");
        activateFirstRow(driver, "allowedUsers");
        QCOMPARE(driver.findWidget<QComboBox>("accessUser").currentText(), "root");
    }

    void testExpectationsAreCountedAndSaved() {
        const QString path = m_directory.createFile("d.acl", aclText);
        const QString workspacePath = m_directory.filePath("d.matchbench");
        QCOMPARE(runCli({"export", "--as", "workspace", "-o", workspacePath, path}).exitCode, 0);
        WindowDriver driver(makeStartup(workspacePath));
        driver.pressKeys(Qt::CTRL | Qt::Key_2);
        driver.pressKeys(Qt::Key_M);
        COMPARE_TEXT(getText(driver, "expectations"), "0 of 1 expectation met");
        driver.pressKeys(Qt::Key_U);
        COMPARE_TEXT(getText(driver, "expectations"), "");
        driver.pressKeys(Qt::Key_N);
        QCOMPARE(driver.getColumnTexts("messageTable", 0).first(), "Denied; must be denied");
        driver.pressKeys(QKeySequence::Save);
        QCOMPARE(runCli({"test", workspacePath}).exitCode, 0);

        QVERIFY(writeFile(path, replaceAll(aclText, "+/key", "+/other")));
        QTRY_COMPARE(driver.getVisibleText("expectations"), "0 of 1 expectation met");
        VERIFY_CONTAINS(runCli({"test", workspacePath}).standardOutput,
                        "alice must not receive fleet/r1/key");
    }

    void testGridAndLintKnowPermissions() {
        WindowDriver driver(
            makeStartup(m_directory.createFile("e.acl", std::string(aclText) + "topic read x/%u\n")));
        driver.showSideTab("Analysis");
        const QAbstractItemModel& grid = *driver.findWidget<QTableView>("accessGrid").model();
        QVERIFY(grid.rowCount() == 3 && grid.columnCount() == 3);
        QCOMPARE(grid.headerData(1, Qt::Vertical), "fleet/r1/key");
        QCOMPARE(grid.index(1, 0).data(Qt::AccessibleTextRole), "Denied");
        QCOMPARE(grid.index(1, 1).data(Qt::AccessibleTextRole), "Allowed");
        QVERIFY(driver.getColumnTexts("findings", 0).contains("x/%u"));
        QVERIFY(!driver.getColumnTexts("findings", 1).contains("overlap"));
        QString keys;
        for (int i = 0; i < 300; ++i) {
            keys += QString("k/%1 {}\n").arg(i);
        }
        driver.pasteMessages(keys);
        QCOMPARE(grid.rowCount(), 200);
        VERIFY_CONTAINS(getText(driver, "accessGridNote"), "first 200");
    }

    void testReferencedFilesAreWatchedAndEditedLive() {
        QVERIFY(QDir(m_directory.path()).mkdir("conf.d"));
        const QString aclPath = m_directory.createFile("f.acl", aclText);
        WindowDriver driver(makeStartup(m_directory.createFile(
            "mosquitto.conf", "listener 1883\nallow_anonymous true\nacl_file f.acl\ninclude_dir conf.d\n")));
        QCOMPARE(driver.getVerdictCodes(), "dad");
        QVERIFY(writeFile(aclPath, replaceAll(aclText, "read fleet/#", "read #")));
        QTRY_COMPARE(driver.getVerdictCodes(), "daa");
        selectRule(driver, 1);
        driver.pasteRule("home/#");
        QCOMPARE(driver.getVerdictCodes(), "aad");
        m_directory.createFile("conf.d/b.conf",
                               "connection up\naddress 127.0.0.1:1\ntopic fleet/# out 0 \"\" site/\n");
        QTRY_VERIFY(driver.getVisibleText("route").contains("site/fleet/r1/key"));
        QCOMPARE(driver.getColumnTexts("ruleList", 0).size(), 5);
    }

    void testRefusedConfigAndMissingAttributesAreUnknown() {
        const QString path = m_directory.createFile("g.acl", "pattern read fleet/%c/#\n");
        WindowDriver driver(makeStartup(path));
        QCOMPARE(driver.getVerdictCodes(), "??d");
        enterText(driver, "accessClientId", "r1");
        QCOMPARE(driver.getVerdictCodes(), "aad");
        QVERIFY(writeFile(path, "pattern read fleet/%c/#\ntopic read a/#/b\n"));
        QTRY_COMPARE(driver.getVerdictCodes(), "???");
        VERIFY_CONTAINS(getText(driver, "accessError"), "g.acl:2");
    }

    void testNatsConfigIsConvertedWithoutItsPassword() {
        WindowDriver driver(makeStartup(
            m_directory.createFile("n.conf",
                                   "authorization { users = [\n"
                                   "{user: u, password: hunter2, permissions: {sub: \"a.>\", pub: b}}]}\n"),
            "a.1 {}\nb {}\n"));
        QCOMPARE(driver.getVerdictCodes(), "ad");
        QString preview;
        WindowDriver::onNextDialog([&](QWidget& dialog) {
            WindowDriver::waitUntilIdle();
            preview = dialog.findChild<QPlainTextEdit*>("exportPreview")->toPlainText();
            dialog.close();
        });
        driver.pressKeys(Qt::CTRL | Qt::Key_E);
        QVERIFY2(preview.contains("user u") && preview.contains("topic write b") &&
                     !preview.contains("hunter2"),
                 qPrintable(preview));
    }
};

QTEST_MAIN(WindowAccessTest)
#include "window_access_test.moc"
