// Edits, runs and checks Redis queries and scripts in the window.
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"

#include <QDialog>
#include <QLineEdit>
#include <QMenu>
#include <QTableWidget>

using namespace matchbench;
using namespace matchbench::test;

class WindowQueryTest : public QObject {
    Q_OBJECT

    TemporaryDirectory m_directory;

private slots:
    void initTestCase() { WindowDriver::isolateUserData(m_directory.filePath("home")); }

    void testScriptAndPlaceholdersAreEditedSeparately() {
        WindowDriver driver({findDialect("redis-query")});
        QCOMPARE(driver.getColumnTexts("placeholders", 0), (QStringList{"name", "temp", "humidity"}));
        driver.pasteRule("-- comment\nreturn {'n', '1',\n  'n', '2.5'}");
        QVERIFY(driver.getRuleText().endsWith("\"humidity::INTEGER\""));
        driver.clickWidget("inferPlaceholders");
        QCOMPARE(driver.getVisibleText("canonical"), R"("return {'n', '1', 'n', '2.5'}"||"n::DOUBLE")");
        QCOMPARE(driver.getColumnTexts("records", 0), (QStringList{"1", "2.5"}));
        driver.findWidget<QTableWidget>("placeholders").item(0, 1)->setText("LONG");
        WindowDriver::waitUntilIdle();
        QVERIFY(driver.getVisibleText("queryStatus").contains("not a whole number"));
        driver.pressKeys(QKeySequence::Undo);
        QCOMPARE(driver.getColumnTexts("placeholders", 1), QStringList{"DOUBLE"});
    }

    void testTypedQueryUsesTextEditor() {
        WindowDriver driver({findDialect("redis-query")});
        driver.pressKeys(QKeySequence::New);
        driver.pressKeys(Qt::CTRL | Qt::Key_1);
        const QString query = R"("return {'a', '1', 'b', '2'}"||"a::LONG"||"b::LONG")";
        driver.typeText(query.left(1)); // It moves the focus to the text editor.
        driver.typeText(query.mid(1));
        QCOMPARE(driver.getRuleText(), query);
        driver.clickWidget("editQueryText");
        QCOMPARE(driver.getVisibleText("luaEditor"), "return {'a', '1', 'b', '2'}");
    }

    void testLuaFileRunsWithKeysAndArguments() {
        const std::string script = "-- header\nreturn {'v', redis.call('ECHO', KEYS[1] .. ARGV[1])}\n";
        ui::StartupOptions startup;
        startup.filePaths += m_directory.createFile("script.lua", script);
        WindowDriver driver(startup);
        QTest::keyClicks(&driver.findWidget<QLineEdit>("scriptKeys"), "k");
        QTest::keyClicks(&driver.findWidget<QLineEdit>("scriptArguments"), "\"a b\"");
        WindowDriver::waitUntilIdle();
        QCOMPARE(driver.getVisibleText("scriptReply"), "1) \"v\"\n2) \"ka b\"");
        QCOMPARE(driver.getColumnTexts("redisCalls", 0), QStringList{"2"});
        QCOMPARE(driver.getColumnTexts("redisCalls", 1), QStringList{"ECHO \"ka b\""});
        driver.clickWidget("inferPlaceholders");
        QCOMPARE(driver.getColumnTexts("records", 0), QStringList{"ka b"});
        const auto& rules = driver.window.getSession().getDocument().getWorkspace().rules;
        QVERIFY(rules.size() == 2 && !rules[0].hasUnwrittenEdit);
    }

    void testExpectationFollowsEdits() {
        WindowDriver driver({findDialect("redis-query")});
        driver.clickWidget("expectRecords");
        auto& menu = driver.findWidget<QMenu>("expectMenu");
        menu.actions().at(1)->trigger();
        menu.close();
        WindowDriver::waitUntilIdle();
        QCOMPARE(driver.getVisibleText("expectations"), "1 of 1 expectation met");
        driver.pasteRule("return {}");
        QCOMPARE(driver.getVisibleText("expectations"), "0 of 1 expectation met");
        QVERIFY(driver.getColumnTexts("queryExpectations", 0).at(0).contains("0 records, expected 3"));
    }

    void testCopiedKeysBecomeSamples() {
        SKIP_ON_WINDOWS();
        const auto server = startRedis();
        runProgram("redis-cli", {"-p", server->getPort()}, "RPUSH queue a b\nHSET user:1 name ann\n");
        WindowDriver driver({findDialect("redis-query")});
        driver.pasteRule(R"("return {'n', tostring(redis.call('LLEN', 'queue'))}"||"n::LONG")");
        driver.findWidget<QLineEdit>("serverAddress").setText("redis://127.0.0.1:" + server->getPort());
        for (int copyIndex = 0; copyIndex < 2; ++copyIndex) {
            WindowDriver::onNextDialog([](QWidget& dialog) { static_cast<QDialog&>(dialog).accept(); });
            driver.clickWidget("copyKeys");
            QCOMPARE(driver.getColumnTexts("records", 0), QStringList{"2"});
            QVERIFY(driver.getVisibleText("sampleStatus").startsWith("5 messages"));
        }
    }
};

QTEST_MAIN(WindowQueryTest)
#include "window_query_test.moc"
