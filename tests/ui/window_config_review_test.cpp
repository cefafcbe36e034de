// Tests how the window reloads, reviews, edits and exports a broker config that has several files.
#include "core/text/strings.h"
#include "core/workspace/file_io.h"
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"
#include "ui/access/diff_excerpt.h"

#include <QComboBox>
#include <QDir>
#include <QFile>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QStandardPaths>
#include <QTableView>

using namespace matchbench;
using namespace matchbench::test;

class WindowConfigReviewTest : public QObject {
    Q_OBJECT

    static constexpr std::string_view aclText =
        "user bob\ntopic read fleet/+/battery\nuser carol\ntopic read x\n";
    static constexpr std::string_view natsMessages = "fleet.r1.secrets.key {}\nfleet.r1.battery {}\n";

    TemporaryDirectory m_userDataDirectory;

    static ui::StartupOptions
    makeStartup(const TemporaryDirectory& directory, const QString& configPath,
                std::string_view messages = "fleet/r1/secrets/key {}\nfleet/r1/battery {}\n") {
        return {
            nullptr, std::nullopt, Semantics::Manual, {configPath, directory.createFile("m.txt", messages)}};
    }
    // Rule 0 is the bridge filter, and rule 1 is that of bob.
    static QString createMosquittoConfig(const TemporaryDirectory& directory) {
        directory.createFile("plant.acl", aclText);
        directory.createFile("passwd", "bob:x\ncarol:x\n");
        return directory.createFile(
            "mosquitto.conf",
            "listener 1883\nallow_anonymous false\npassword_file passwd\nacl_file plant.acl\n"
            "connection up\naddress 127.0.0.1:1\ntopic fleet/+/battery out 0\n");
    }
    static void replaceRule(WindowDriver& driver, std::size_t ruleIndex, const QString& text) {
        driver.window.getSession().getRuleSelection().selectRule(ruleIndex);
        WindowDriver::waitUntilIdle();
        driver.pasteRule(text);
    }
    // Returns the access changes and the broken expectations that the review shows.
    static std::string reviewWrite(WindowDriver& driver, bool shouldConfirm = false) {
        QString text;
        WindowDriver::onNextDialog([&](QWidget& dialog) {
            text = dialog.findChild<QPlainTextEdit*>("writeAccessChanges")->toPlainText() + '\n' +
                   dialog.findChild<QWidget*>("writeBrokenExpectations")->findChild<QLabel*>()->text();
            if (shouldConfirm) {
                dialog.findChild<QPushButton*>("writeConfirm")->click();
            } else {
                dialog.close();
            }
        });
        driver.pressKeys(Qt::CTRL | Qt::Key_B);
        return text.toStdString();
    }
    static void expectFirstMessageDenied(WindowDriver& driver) {
        driver.pressKeys(Qt::CTRL | Qt::Key_2);
        driver.pressKeys(Qt::Key_N);
    }

private slots:
    void initTestCase() { WindowDriver::isolateUserData(m_userDataDirectory.path()); }
    void init() {
        QDir(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)).removeRecursively();
    }

    void testPasswordFileIsWatched() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup(directory, createMosquittoConfig(directory)));
        QCOMPARE(driver.getVerdictCodes(), "da");
        QVERIFY(writeFile(directory.filePath("passwd"), "carol:x\n"));
        QTRY_COMPARE(driver.getVerdictCodes(), "dd");
        VERIFY_CONTAINS(driver.getVisibleText("notice").toStdString(), "passwd changed");
        QVERIFY(QFile::remove(directory.filePath("passwd")));
        QTRY_COMPARE(driver.getVerdictCodes(), "da");
        directory.createFile("passwd", "carol:x\n");
        QTRY_COMPARE(driver.getVerdictCodes(), "dd");
    }

    void testMissingIncludeDirectoryIsWatched() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup(
            directory, directory.createFile("mosquitto.conf",
                                            "listener 1883\nallow_anonymous true\ninclude_dir conf.d\n")));
        QCOMPARE(driver.getVerdictCodes(), "??");
        QVERIFY(QDir(directory.path()).mkdir("conf.d"));
        QTRY_COMPARE(driver.getVerdictCodes(), "aa");
    }

    void testEditOfNatsIncludeIsEvaluated() {
        const TemporaryDirectory directory;
        directory.createFile("perms.conf", "BOB = {subscribe: [\"fleet.*.battery\"]}\n");
        WindowDriver driver(
            makeStartup(directory,
                        directory.createFile("n.conf", "include \"perms.conf\"\nauthorization { users = "
                                                       "[{user: bob, password: p, permissions: $BOB}] }\n"),
                        natsMessages));
        QCOMPARE(driver.getVerdictCodes(), "da");
        replaceRule(driver, 0, "fleet.>");
        QCOMPARE(driver.getVerdictCodes(), "aa");
        VERIFY_CONTAINS(reviewWrite(driver), "Newly allowed");
    }

    void testEditOfReferencedDynamicSecurityIsEvaluated() {
        const TemporaryDirectory directory;
        directory.createFile("dynsec.json",
                             R"({"defaultACLAccess": {"subscribe": true, "publishClientReceive": false},
"clients": [{"username": "bob", "password": "cA==", "salt": "cw==", "iterations": 101, "roles": [{"rolename": "r"}]}],
"roles": [{"rolename": "r", "acls": [{"acltype": "publishClientReceive", "topic": "fleet/+/battery", "allow": true}]}]})");
        WindowDriver driver(makeStartup(
            directory,
            directory.createFile("mosquitto.conf",
                                 "listener 1883\nplugin "
                                 "mosquitto_dynamic_security.so\nplugin_opt_config_file dynsec.json\n")));
        QCOMPARE(driver.getVerdictCodes(), "da");
        replaceRule(driver, 0, "fleet/#");
        QCOMPARE(driver.getVerdictCodes(), "aa");
        VERIFY_CONTAINS(reviewWrite(driver), "Newly allowed");
    }

    void testReviewNamesBrokenExpectations() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup(directory, createMosquittoConfig(directory)));
        expectFirstMessageDenied(driver);
        replaceRule(driver, 1, "fleet/+/temp");
        QVERIFY(!contains(reviewWrite(driver), "expectation"));
        replaceRule(driver, 1, "fleet/#");
        VERIFY_CONTAINS(reviewWrite(driver),
                        "breaks 1 expectation:\nmosquitto.conf: bob must not receive fleet/r1/secrets/key");
    }

    void testStaleNotificationsAreCleared() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup(directory, createMosquittoConfig(directory)));
        expectFirstMessageDenied(driver);
        replaceRule(driver, 1, "fleet/#");
        reviewWrite(driver, true);
        VERIFY_CONTAINS(driver.getVisibleText("notice").toStdString(), "Written to");
        driver.clickWidget("expectations");
        VERIFY_CONTAINS(driver.getVisibleText("notice").toStdString(), "decided by plant.acl:2");
        QVERIFY(QFile::rename(directory.filePath("plant.acl"), directory.filePath("old.acl")));
        QTRY_COMPARE(driver.getVerdictCodes(), "??");
        QVERIFY(!driver.getVisibleText("notice").contains("plant.acl:2"));
    }

    void testNewWorkspaceClearsNotification() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup(directory, createMosquittoConfig(directory)));
        VERIFY_CONTAINS(driver.getVisibleText("notice").toStdString(), "mosquitto.conf");
        driver.pressKeys(QKeySequence::New);
        QCOMPARE(driver.getVisibleText("notice"), "");
    }

    void testExportConvertsPolicyForTargetVersion() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup(directory, createMosquittoConfig(directory)));
        QStringList outputs;
        WindowDriver::onNextDialog([&](QWidget& dialog) {
            const auto recordOutput = [&] {
                WindowDriver::waitUntilIdle();
                outputs += dialog.findChild<QWidget*>("omittedRules")->findChild<QLabel*>()->text() +
                           dialog.findChild<QPlainTextEdit*>("exportPreview")->toPlainText();
            };
            recordOutput();
            auto* formatComboBox = dialog.findChild<QComboBox*>("exportFormat");
            formatComboBox->setCurrentIndex(formatComboBox->findText("NATS server", Qt::MatchContains));
            auto* versionEdit = dialog.findChild<QLineEdit*>("exportTargetVersion");
            QTest::keyClicks(versionEdit, "x");
            recordOutput();
            versionEdit->clear();
            QTest::keyClicks(versionEdit, "2.15");
            recordOutput();
            dialog.close();
        });
        driver.pressKeys(Qt::CTRL | Qt::Key_E);
        QCOMPARE(outputs.size(), 3);
        VERIFY_CONTAINS(outputs[0].toStdString(), "user bob");
        QVERIFY2(!outputs[0].contains("Cannot"), qPrintable(outputs[0]));
        VERIFY_CONTAINS(outputs[1].toStdString(), "Target version: ");
        VERIFY_CONTAINS(outputs[2].toStdString(), "fleet.*.battery");
    }

    void testAnalysisFitsAndRelatesRulesOfOneUser() {
        const TemporaryDirectory directory;
        const QString path = createMosquittoConfig(directory);
        directory.createFile("plant.acl",
                             std::string(aclText) + "user alice\ntopic read fleet/#\ntopic deny fleet/a\n");
        WindowDriver driver(makeStartup(directory, path));
        driver.window.resize(1280, 720);
        driver.showSideTab("Analysis");
        QCOMPARE(driver.findWidget<QTableView>("accessGrid").model()->columnCount(), 4);
        QTRY_COMPARE(driver.findWidget<QTableView>("accessGrid").horizontalScrollBar()->maximum(), 0);
        QCOMPARE(driver.findWidget<QWidget>("relations").accessibleDescription(),
                 "alice: fleet/# (read) includes alice: fleet/a (deny)");
    }

    void testDiffExcerptElidesCommonText() {
        const QString padding(40, 'x');
        QCOMPARE(ui::makeDiffExcerpt(QString("@@\n a\n-%1[]%1\n+%1[b]%1\n").arg(padding)),
                 QString("-…%1[]%1…\n+…%1[b]%1…").arg(padding.first(15)));
        QCOMPARE(ui::makeDiffExcerpt("-a\n+aa\n c\n+d\n"), "-a\n+aa\n+d");
    }

    void testNatsSuggestionIsApplied() {
        const TemporaryDirectory directory;
        WindowDriver driver(makeStartup(
            directory,
            directory.createFile("n.conf",
                                 "authorization { users = [\n{user: u, password: p, permissions: "
                                 "{publish: [\"x\"], subscribe: {allow: [\"fleet.*.battery\"]}}}\n]}\n"),
            natsMessages));
        QCOMPARE(driver.getVerdictCodes(), "da");
        VERIFY_CONTAINS(driver.getVisibleText("allowingEdit").toStdString(), "Apply");
        driver.clickWidget("allowingEdit");
        QCOMPARE(driver.getVerdictCodes(), "aa");
    }

    void testMissingSuggestionHasReason() {
        const TemporaryDirectory directory;
        const QString path = createMosquittoConfig(directory);
        directory.createFile("passwd", "carol:x\n");
        WindowDriver driver(makeStartup(directory, path));
        driver.window.getSession().getAccessController().setQuery({.username = "bob"});
        QTRY_VERIFY(driver.getVisibleText("allowingEdit").contains("No edit is suggested, because"));
    }
};

QTEST_MAIN(WindowConfigReviewTest)
#include "window_config_review_test.moc"
