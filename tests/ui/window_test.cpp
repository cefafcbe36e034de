// Tests rule editing, verdicts and explanations in the real window.
#include "tests/support/common_errors.h"
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"
#include "ui/shell/platform_shortcuts.h"

#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QMenu>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QStandardPaths>
#include <QTabBar>
#include <QTableView>
#include <QTreeWidget>

using namespace matchbench;
using namespace matchbench::test;

#define VERIFY_VISIBLE_TEXT(name, part) VERIFY_CONTAINS(driver.getVisibleText(name).toStdString(), part)

class WindowTest : public QObject {
    Q_OBJECT

    TemporaryDirectory m_homeDirectory;

    static ui::StartupOptions makeStartupWithCapture(const char* dialect, const std::string& rule) {
        return {findDialect(dialect),
                rule,
                Semantics::Manual,
                {getDataPath("samples/messages/mosquitto_sub-v.txt")}};
    }

private slots:
    void initTestCase() { WindowDriver::isolateUserData(m_homeDirectory.path()); }
    // A window that starts without arguments would recover the unsaved edits of a slow previous test.
    void init() {
        QDir(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)).removeRecursively();
    }

    void testEveryDialectHasValidExampleAndReference() {
        for (const Dialect* dialect : getDialects()) {
            WindowDriver driver({dialect});
            QVERIFY(dialect->isQuery()
                        ? driver.getColumnTexts("records", 0).size() == 3
                        : driver.getVerdictCodes().contains('x') && driver.getVerdictCodes().contains('.'));
            driver.showSideTab("Reference");
            driver.activateLink("reference", "example:0");
            QVERIFY(driver.window.getSession().getRuleSelection().getSelectedRule()->compiled->isValid() &&
                    driver.window.getSession().getRuleSelection().getSelectedRule()->saved->name.empty());
            QCOMPARE(driver.getVisibleText("ruleDescription").startsWith("Matches"), !dialect->isQuery());
        }
    }

    void testTypingUpdatesVerdictsCountsAndCanonicalForm() {
        WindowDriver driver;
        driver.pasteMessages("a/b/c {}\na/c {}\nx {}\n");
        driver.pressKeys(Qt::CTRL | Qt::Key_R);
        driver.typeText("a/**/**/c");
        QCOMPARE(driver.getVerdictCodes(), "xx.");
        QCOMPARE(driver.getVisibleText("canonical"), "a/**/c");
        VERIFY_VISIBLE_TEXT("matchStatus", "2 matched");
        VERIFY_VISIBLE_TEXT("sampleStatus", "3 messages, read as key and payload lines");
        driver.clickWidget("useCanonical");
        QCOMPARE(driver.getRuleText(), "a/**/c");
        driver.pressKeys(QKeySequence::Undo);
        QCOMPARE(driver.getRuleText(), "a/**/**/c");
    }

    void testInvalidRuleRetainsPreviousResultAndOffersFix() {
        WindowDriver driver(makeStartupWithCapture("zenoh", "fleet/r1/**"));
        driver.pasteRule("fleet/r*/alarm");
        QCOMPARE(driver.getVerdictCodes(), "x..xx...");
        VERIFY_VISIBLE_TEXT("matchStatus", "invalid");
        driver.clickWidget("diagnostic");
        QCOMPARE(driver.getRuleText(), "fleet/r$*/alarm");
        QCOMPARE(driver.getVerdictCodes(), "...x....");
    }

    void testPasteDetectsDialectAndSplitsRules() {
        WindowDriver driver(makeStartupWithCapture("zenoh", ""));
        driver.pasteRule("fleet/+/battery\n");
        QCOMPARE(driver.findWidget<QComboBox>("dialect").currentText(), "MQTT");
        QCOMPARE(driver.getVerdictCodes(), "xx....x.");
        driver.pasteRule(toQString(readFileContent(getDataPath("samples/rules/normalizer-plan.json"))));
        QCOMPARE(driver.getColumnTexts("ruleList", 0), (QStringList{"isBattery", "below50", "notDock"}));
        driver.pressKeys(QKeySequence::Undo);
        QCOMPARE(driver.getColumnTexts("ruleList", 0), QStringList{"fleet/+/battery"});
    }

    void testPastedListKeepsDialect() {
        WindowDriver driver(makeStartupWithCapture("nats", ""));
        driver.pasteRule("['workflow.*', 'agent.*']");
        QCOMPARE(driver.findWidget<QComboBox>("dialect").currentText(), "NATS");
        QCOMPARE(driver.getColumnTexts("ruleList", 0), (QStringList{"workflow.*", "agent.*"}));
    }

    void testPastedConfigBecomesRulesOrIsRefused() {
        WindowDriver driver(makeStartupWithCapture("mqtt", ""));
        const QString verdictCodes = driver.getVerdictCodes();
        driver.pasteRule("services:\n  broker:\n    image: mosquitto\n");
        QVERIFY(driver.getVisibleText("notice").contains("YAML of an unknown kind"));
        driver.pasteMessages("[server]\nport = 1\n");
        QVERIFY(driver.getVisibleText("notice").contains("TOML or INI of an unknown kind"));
        QCOMPARE(driver.getVerdictCodes(), verdictCodes);
        driver.pasteMessages("# Fleet\n#\nmqtt:\n  sensor:\n    - state_topic: fleet/+/battery\n");
        QCOMPARE(driver.getRuleText(), "fleet/+/battery");
        QCOMPARE(driver.getVerdictCodes(), "xx....x.");
    }

    void testSemanticsSelection() {
        WindowDriver driver({findDialect("topic")});
        QCOMPARE(driver.getColumnTexts("messageTable", 0)[2], "No match, but the readings differ");
        driver.selectComboBoxItem("reading", "As the engine does");
        QCOMPARE(driver.getVerdictCodes(), "xxx...");
    }

    void testEditPreservesSelectionAndScrollPosition() {
        WindowDriver driver({findDialect("mqtt"), "a/#"}, false);
        driver.pasteMessages(QString("a/1\nb/2\na/2\n").repeated(200));
        driver.pressKeys(ui::makeViewShortcut(2));
        auto& table = driver.findWidget<QTableView>("messageTable");
        table.selectRow(201);
        table.verticalScrollBar()->setValue(199);
        const QString line = table.currentIndex().siblingAtColumn(1).data().toString();
        driver.pasteRule("+/2");
        QCOMPARE(table.currentIndex().siblingAtColumn(1).data().toString(), line);
        QCOMPARE(table.selectionModel()->selectedRows().size(), 1);
        QCOMPARE(table.verticalScrollBar()->value(), 199);
    }

    void testMessageEditRemovalAndFormatChange() {
        WindowDriver driver({findDialect("mqtt"), "a/+"});
        driver.pasteMessages("a/1 {}\nb/2 {\n \"x\": 1\n}\n{oops\nc d\n");
        QCOMPARE(driver.getVerdictCodes(), "x.?.");
        VERIFY_VISIBLE_TEXT("remarks", "Line 5 could not be read");
        driver.pressKeys(Qt::Key_Down);
        WindowDriver::onNextDialog([](QWidget& dialog) {
            dialog.findChild<QPlainTextEdit*>()->setPlainText("a/2 {}");
            static_cast<QDialog&>(dialog).accept();
        });
        driver.pressKeys(Qt::Key_Return);
        driver.pressKeys(Qt::Key_Down);
        driver.pressKeys(Qt::Key_Delete);
        QCOMPARE(driver.getColumnTexts("messageTable", 3), (QStringList{"a/1", "a/2", "c"}));
        WindowDriver::onNextDialog([](QWidget& dialog) {
            dialog.findChild<QComboBox*>()->setCurrentText("keys: bare keys");
            static_cast<QDialog&>(dialog).accept();
        });
        driver.clickWidget("changeFormat");
        QCOMPARE(driver.getColumnTexts("messageTable", 3).last(), "c d");
        for (int step = 0; step < 3; ++step) {
            driver.pressKeys(QKeySequence::Undo);
        }
        QCOMPARE(driver.getVerdictCodes(), "x.?.");
    }

    void testSelectingAKeyDefinesALinePattern() {
        WindowDriver driver({findDialect("mqtt"), "a/+"});
        driver.pasteMessages("I (12) got topic=a/1 data=on\nI (13) up\nI (104) got topic=b/2 data=off\n");
        QCOMPARE(driver.getVerdictCodes(), "???");
        WindowDriver::onNextDialog([](QWidget& dialog) {
            auto* sampleView = dialog.findChild<QPlainTextEdit*>("sampleLines");
            QTRY_VERIFY(!sampleView->toPlainText().isEmpty());
            QVERIFY(sampleView->find("a/1"));
            QTRY_COMPARE(dialog.findChild<QTreeWidget*>("formatPreview")->topLevelItemCount(), 2);
            static_cast<QDialog&>(dialog).accept();
        });
        driver.clickWidget("changeFormat");
        QCOMPARE(driver.getVerdictCodes(), "x.");
        QCOMPARE(driver.getColumnTexts("messageTable", 3), (QStringList{"a/1", "b/2"}));
    }

    void testCommonErrorIsExplainedAndFixed_data() { addCommonErrorRows(); }

    void testCommonErrorIsExplainedAndFixed() {
        QFETCH(QString, dialect);
        QFETCH(QString, rule);
        QFETCH(QString, message);
        QFETCH(QString, cause);
        QFETCH(QString, fix);
        WindowDriver driver({findDialect(dialect.toStdString()), rule.toStdString()}, false);
        driver.pasteMessages(message);
        VERIFY_CONTAINS((driver.getVisibleText("explanationSummary") +
                         driver.getVisibleText("semanticsDifference") + driver.getVisibleText("diagnostic") +
                         driver.getVisibleText("queryWarnings"))
                            .toStdString(),
                        cause.toStdString());
        auto& fixList = driver.findWidget<QTreeWidget>("actionList");
        for (int row = 0; !fix.isEmpty() && driver.getRuleText() != fix; ++row) {
            if (row > 0) {
                driver.pressKeys(QKeySequence::Undo);
            }
            QVERIFY(row < fixList.topLevelItemCount());
            QTest::mouseClick(fixList.viewport(), Qt::LeftButton, {},
                              fixList.visualItemRect(fixList.topLevelItem(row)).center());
            WindowDriver::waitUntilIdle();
            QCOMPARE(driver.getVerdictCodes(), "x");
        }
    }

    void testLetterCaseNearMissIsExplainedAndFixed() {
        WindowDriver driver({findDialect("mqtt"), "fleet/+/battery"});
        driver.pasteMessages("fleet/r1/battery 80\nfleet/r1/alarm hot\nfleet/r2/Battery 12\n");
        driver.pressKeys(ui::makeViewShortcut(4));
        QCOMPARE(driver.getColumnTexts("causes", 0).at(1),
                 "1 message: \"battery\" differs only by letter case");
        QCOMPARE(driver.getColumnTexts("messageTable", 3),
                 (QStringList{"fleet/r2/Battery", "fleet/r1/alarm"}));
        VERIFY_VISIBLE_TEXT("explanationSummary", "letter case");
        driver.pressKeys(Qt::CTRL | Qt::Key_Period);
        QCOMPARE(driver.getRuleText(), "fleet/+/Battery");
        driver.pressKeys(QKeySequence::Undo);
        QCOMPARE(driver.getRuleText(), "fleet/+/battery");
    }

    void testPredicateTreeHighlightsSpanAndShowsPassCounts() {
        WindowDriver driver(makeStartupWithCapture(
            "droonga", R"([["type", :equal, "battery"], :and, ["level", :equal, 99]])"));
        auto& predicateTree = driver.findWidget<QTreeWidget>("predicateTree");
        QTreeWidgetItem* secondPredicateItem = predicateTree.topLevelItem(0)->child(1);
        QCOMPARE(predicateTree.topLevelItem(0)->child(0)->statusTip(0), "4 pass");
        QCOMPARE(secondPredicateItem->statusTip(0), "0 pass");
        predicateTree.setCurrentItem(secondPredicateItem);
        QCOMPARE(driver.findWidget<QPlainTextEdit>("ruleEditor")
                     .extraSelections()
                     .at(driver.findWidget<QPlainTextEdit>("ruleEditor").extraSelections().size() - 2)
                     .cursor.selectedText(),
                 R"(["level", :equal, 99])");
        QCOMPARE(driver.findWidget<QTreeWidget>("payloadTree").currentItem()->text(0), "level");
    }

    void testIdleWindowDoesNotRepaint() {
        struct PaintCounter : QObject {
            int paintCount = 0;
            bool eventFilter(QObject* /*watched*/, QEvent* event) override {
                paintCount += event->type() == QEvent::Paint ? 1 : 0;
                return false;
            }
        };
        for (const Dialect* dialect : getDialects()) {
            WindowDriver driver({dialect});
            driver.pressKeys(Qt::CTRL | Qt::Key_2); // The editor's cursor blinks.
            QTest::qWait(100);
            PaintCounter counter;
            QCoreApplication::instance()->installEventFilter(&counter);
            QTest::qWait(50);
            QCOMPARE(counter.paintCount, 0);
        }
    }

    void testInvalidRuleIsExcludedFromSummaryCounts() {
        WindowDriver driver({findDialect("mqtt"), "barn/#/x"});
        driver.pasteMessages("barn/gate\nyard\n");
        QCOMPARE(driver.getColumnTexts("overview", 1), (QStringList{"–", "–", "–"}));
        driver.pressKeys(Qt::CTRL | Qt::Key_R);
        driver.pasteRule("yard");
        QCOMPARE(driver.getColumnTexts("overview", 0)[1], "No valid rule matches");
        QCOMPARE(driver.getColumnTexts("overview", 1), (QStringList{"1", "1", "0"}));
    }

    void testOverlappingRulesReportDuplicateDelivery() {
        WindowDriver driver({findDialect("mqtt"), "barn/#"});
        driver.pasteMessages("barn/gate\nbarn/door\nyard\n");
        driver.pressKeys(Qt::CTRL | Qt::Key_R);
        driver.pasteRule("barn/gate");
        QCOMPARE(driver.getColumnTexts("overview", 1), (QStringList{"2", "1", "1"}));
        auto& summaryTree = driver.findWidget<QTreeWidget>("overview");
        summaryTree.setCurrentItem(summaryTree.topLevelItem(2));
        WindowDriver::waitUntilIdle();
        QCOMPARE(driver.getColumnTexts("messageTable", 4), QStringList{"2: barn/#, barn/gate"});
        VERIFY_VISIBLE_TEXT("explanationSummary", "2 rules overlap");
        driver.showSideTab("Analysis");
        VERIFY_VISIBLE_TEXT("finding", "may be delivered twice");
        QCOMPARE(driver.findWidget<QWidget>("relations").accessibleDescription(),
                 "barn/# includes barn/gate");
    }

    void testEditIsComparedWithSavedRuleAndWitnessIsAddedAsSample() {
        WindowDriver driver(makeStartupWithCapture("mqtt", "fleet/r1/battery"));
        driver.pasteRule("+/r1/battery");
        VERIFY_VISIBLE_TEXT(
            "changeNotice",
            "Wider than the saved rule. No sample shows a difference; it would also match x/r1/battery");
        driver.clickWidget("changeNotice");
        QCOMPARE(driver.getVerdictCodes(), "x.......x");
        driver.showSideTab("Analysis");
        driver.selectComboBoxItem("convertTo", "NATS");
        VERIFY_VISIBLE_TEXT("converted", "Wider\n*.r1.battery");
        driver.clickWidget("converted");
        QCOMPARE(driver.getRuleText(), "*.r1.battery");
    }

    void testRuleGenerationFromCompletionFieldMenuAndSelection() {
        WindowDriver driver(makeStartupWithCapture("droonga", ""));
        driver.typeText("[\"ty");
        driver.pressKeys(Qt::Key_Tab);
        driver.typeText(", :exist]");
        QCOMPARE(driver.getRuleText(), R"(["type", :exist])");
        auto& payloadTree = driver.findWidget<QTreeWidget>("payloadTree");
        payloadTree.setCurrentItem(payloadTree.findItems("ok", Qt::MatchRecursive).at(0));
        QContextMenuEvent contextMenuEvent(QContextMenuEvent::Keyboard, {}, {});
        QApplication::sendEvent(&payloadTree, &contextMenuEvent);
        payloadTree.findChild<QMenu*>()->actions().at(0)->trigger();
        payloadTree.findChild<QMenu*>()->close();
        QCOMPARE(driver.getRuleText(), R"([["type", :exist], :and, ["ok", :equal, true]])");
        driver.selectComboBoxItem("dialect", "Zenoh");
        driver.pressKeys(Qt::CTRL | Qt::Key_2);
        driver.pressKeys(Qt::SHIFT | Qt::Key_Down);
        driver.pressKeys(Qt::Key_R);
        QCOMPARE(driver.getRuleText(), "fleet/r$*/battery");
    }

    void testKeyTreeAndSearchFieldFilterTable() {
        WindowDriver driver(makeStartupWithCapture("mqtt", "fleet/+/battery"));
        auto& tree = driver.findWidget<QTreeView>("keyTree");
        tree.setCurrentIndex(tree.model()->index(0, 0, tree.model()->index(0, 0)));
        WindowDriver::waitUntilIdle();
        QCOMPARE(driver.getVerdictCodes(), "x..");
        driver.pressKeys(QKeySequence::Find);
        driver.typeText("ALARM");
        QCOMPARE(driver.getColumnTexts("messageTable", 3), QStringList{"fleet/r1/alarm"});
    }

    void testArrowKeysSkipHiddenTabs() {
        WindowDriver driver(makeStartupWithCapture("mqtt", "fleet/#"));
        for (QTabBar* tabBar : driver.window.findChildren<QTabBar*>()) {
            for (int step = 0; step < tabBar->count(); ++step) {
                QTest::keyClick(tabBar, Qt::Key_Right);
                WindowDriver::waitUntilIdle();
                QVERIFY(tabBar->isTabVisible(tabBar->currentIndex()));
            }
        }
    }

    void testUserTextIsNotRenderedAsMarkup() {
        WindowDriver driver({findDialect("mqtt"), "<b>a</b>"});
        driver.pasteMessages("<i>x</i> {}");
        for (const QLabel* label : driver.window.findChildren<QLabel*>()) {
            QVERIFY(label->textFormat() == Qt::PlainText || !label->text().contains('<'));
        }
        VERIFY_CONTAINS(driver.findWidget<QTableView>("messageTable")
                            .model()
                            ->index(0, 3)
                            .data(Qt::ToolTipRole)
                            .toString()
                            .toStdString(),
                        "&lt;i&gt;");
    }
};

QTEST_MAIN(WindowTest)
#include "window_test.moc"
