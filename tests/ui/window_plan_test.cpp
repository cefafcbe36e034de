// Tests the Plan tab, and the table of a filter that comes after a mapper.
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"
#include "ui/messages/message_table.h"

#include <QInputDialog>
#include <QMenu>
#include <QToolButton>
#include <QTreeWidget>

using namespace matchbench;
using namespace matchbench::test;

class WindowPlanTest : public QObject {
    Q_OBJECT

    TemporaryDirectory m_directory;

    // `secondFunction` follows a mapper that renames "old" to "v".
    ui::StartupOptions makeStartup(const std::string& secondFunction) const {
        const std::string plan = R"({"inputs": {"in": ["s"]}, "streams": {"s": {"funcs": [{"name": "rename",
            "className": "io.wizzie.normalizer.funcs.impl.RenameMapper", "properties": {"maps": [{"dimPath": ["old"], "as": "v"}]}}, )" +
                                 secondFunction + R"(], "sinks": [{"topic": "out"}]}}})";
        return makeStartupWithPlan(plan);
    }
    ui::StartupOptions makeStartupWithPlan(const std::string& plan) const {
        return {nullptr,
                std::nullopt,
                Semantics::Manual,
                {m_directory.createFile("plan.json", plan),
                 m_directory.createFile("messages.txt", "a {\"old\": 1}\nb {\"old\": 2}\n")}};
    }
    static void selectRow(QAbstractItemView& view, int row) {
        view.setCurrentIndex(view.model()->index(row, 0));
        WindowDriver::waitUntilIdle();
    }
    static void selectMessage(const WindowDriver& driver, int row) {
        selectRow(*driver.window.findChild<ui::MessageTable*>(), row);
    }
    static void answerNextPrompt(const QString& text) {
        WindowDriver::onNextDialog([text](QWidget& widget) {
            auto& dialog = static_cast<QInputDialog&>(widget);
            dialog.setTextValue(text);
            dialog.accept();
        });
    }
    static QString getGraphText(const WindowDriver& driver) {
        return driver.findWidget<QWidget>("planGraph").accessibleDescription();
    }

private slots:
    void initTestCase() { WindowDriver::isolateUserData(m_directory.path()); }

    void testDroppedMessageIsExplainedAndFixed() {
        WindowDriver driver(makeStartup(makeFilterJson("Field", R"("dimension": "v", "value": 1)")));
        QCOMPARE(getGraphText(driver), "mapper rename: 2\nfilter FieldFilter: 1\nsink out: 1");
        QCOMPARE(driver.getVerdictCodes(), "x.");
        selectMessage(driver, 1);
        QCOMPARE(driver.getColumnTexts("planPath", 1), (QStringList{"changed", "dropped here"}));
        VERIFY_CONTAINS(driver.getVisibleText("planOutcome").toStdString(), "2");
        auto& path = driver.findWidget<QTreeWidget>("planPath");
        selectRow(path, 0);
        QCOMPARE(driver.getColumnTexts("planMembers", 0), (QStringList{"− old", "+ v", "__KEY"}));
        selectRow(path, 1);
        auto& fixes = driver.findWidget<QTreeWidget>("planFixes");
        QVERIFY(fixes.topLevelItemCount() > 0);
        QTest::mouseClick(fixes.viewport(), Qt::LeftButton, {},
                          fixes.visualItemRect(fixes.topLevelItem(0)).center());
        WindowDriver::waitUntilIdle();
        QCOMPARE(driver.getColumnTexts("planPath", 1), (QStringList{"changed", "passed", "delivered"}));
        // The fix selects the filter, so the table now shows the records that reach it.
        COMPARE_TEXT(
            driver.window.findChild<ui::MessageTable*>()->getSnapshot().samples->store.getMessage(1).payload,
            R"({"v":2})");
        QVERIFY(driver.getVerdictCodes().endsWith('x'));
    }

    void testSuppliedOutputAndExpectationInPlanWithoutFilters() {
        WindowDriver driver(makeStartup(R"({"name": "own", "className": "com.example.Enricher"})"));
        QVERIFY(driver.window.getSession().getDocument().getWorkspace().rules.empty());
        QVERIFY(driver.findWidget<QWidget>("planGraph").isVisible());
        selectMessage(driver, 0);
        VERIFY_CONTAINS(driver.getVisibleText("planOutcome").toStdString(), "user-defined class");
        answerNextPrompt(R"({"key": "z", "payload": {"w": 1}})");
        driver.clickWidget("planSupply");
        QCOMPARE(driver.getColumnTexts("planPath", 1),
                 (QStringList{"changed", "changed (supplied)", "delivered"}));
        QVERIFY(getGraphText(driver).endsWith("sink out: 1, and unknown (1 in)"));
        answerNextPrompt(R"({"key": "z", "payload": {"w": 2}})");
        driver.findWidget<QToolButton>("planExpect").menu()->actions().front()->trigger();
        QTRY_VERIFY(
            driver.getVisibleText("planFailure").contains(R"(received {"key":"z","payload":{"w":1}})"));
        QTRY_COMPARE(driver.findWidget<QToolButton>("expectations").text(), "0 of 1 expectation met");
        const Workspace saved = driver.window.getSession().getDocument().getWorkspace().toWorkspace();
        const Workspace reopened =
            parseWorkspace(serializeWorkspace(saved, m_directory.path()), m_directory.path()).value();
        QVERIFY(reopened.plans[0].suppliedOutputs.size() == 1 &&
                reopened.plans[0].suppliedOutputs == saved.plans[0].suppliedOutputs);
        QVERIFY(reopened.plans[0].expectations.size() == 1 &&
                reopened.plans[0].expectations == saved.plans[0].expectations);
        driver.clickWidget("planRemoveExpectation");
        QVERIFY(driver.getColumnTexts("planExpectations", 0).isEmpty());
        driver.pressKeys(QKeySequence::Undo);
        QCOMPARE(driver.getColumnTexts("planExpectations", 0).size(), 1);
    }

    void testComparisonCountsRecordsThatReachFilters_data() {
        QTest::addColumn<QString>("functions");
        QTest::addColumn<QString>("expectedText");
        const std::string existsFilter = makeFilterJson("ContainsDimension", R"("dimensions": ["v"])") + ", ";
        const std::string equalityFilter = makeFilterJson("Field", R"("dimension": "v", "value": 1)");
        QTest::newRow("after a mapper") << toQString(existsFilter + equalityFilter)
                                        << QString("only this one matches: 1; only the other: 0.");
        QTest::newRow("after an unknown step")
            << toQString(existsFilter + R"({"name": "own", "className": "com.example.Enricher"}, )" +
                         equalityFilter)
            << QString("only the other: 0. Samples with an unknown verdict: 2.");
    }
    void testComparisonCountsRecordsThatReachFilters() {
        QFETCH(QString, functions);
        QFETCH(QString, expectedText);
        WindowDriver driver(makeStartup(functions.toStdString()));
        driver.window.getSession().getRuleSelection().selectRule(0);
        driver.showSideTab("Analysis");
        VERIFY_CONTAINS(driver.getVisibleText("relation").toStdString(), expectedText.toStdString());
    }

    void testDefaultSuppliedOutputHasPartitionKey() {
        WindowDriver driver(
            makeStartupWithPlan(R"({"inputs": {"in": ["s"]}, "streams": {"s": {"sinks": [{"topic": "out",
            "partitionBy": "old", "filter": {"name": "own", "className": "com.example.Own", "properties": {"a": 1}}}]}}})"));
        selectMessage(driver, 0);
        WindowDriver::onNextDialog([](QWidget& widget) { static_cast<QInputDialog&>(widget).accept(); });
        driver.clickWidget("planSupply");
        const auto& supplied =
            driver.window.getSession().getDocument().getWorkspace().plans[0].suppliedOutputs;
        QVERIFY(supplied.size() == 1 && supplied[0].outputs.size() == 1);
        COMPARE_TEXT(supplied[0].outputs[0].key.value_or(""), "1");
    }

    void testFixCountsUseSelectedTopic() {
        WindowDriver driver(
            makeStartupWithPlan(R"({"inputs": {"t1": ["s"], "t2": ["s"]}, "streams": {"s": {"funcs": [)" +
                                makeFilterJson("Field", R"("dimension": "old", "value": 1)") +
                                R"(], "sinks": [{"topic": "out"}]}}})"));
        driver.selectComboBoxItem("planTopic", "Messages arrive on t1");
        // The table has a row for each record that reaches the filter, from either topic.
        QCOMPARE(driver.getVerdictCodes(), "xx..");
        selectMessage(driver, 3);
        const QStringList counts = driver.getColumnTexts("planFixes", 1);
        QVERIFY(!counts.isEmpty());
        QCOMPARE(counts.filter("+1 ").size(), counts.size());
    }

    void testAnalysisTabListsPlanFindings() {
        WindowDriver driver(makeStartup(makeFilterJson("Field", R"("dimension": "v", "value": 1)") + ", " +
                                        makeFilterJson("Field", R"("dimension": "v", "value": 2)")));
        driver.showSideTab("Analysis");
        QVERIFY(driver.getColumnTexts("findings", 1).contains("unreachable-sink"));
    }
};

QTEST_MAIN(WindowPlanTest)
#include "window_plan_test.moc"
