// Times the real window on a generated workload. Run it through ./dev bench.
#include "core/messages/stream.h"
#include "core/redis/server/server.h"
#include "core/sources/broker_url.h"
#include "core/text/strings.h"
#include "tests/benchmarks/timing.h"
#include "tests/support/process.h"
#include "tests/ui/window_driver.h"
#include "ui/shell/platform_shortcuts.h"

#include <QComboBox>
#include <QLineEdit>
#include <QScrollBar>
#include <QTableView>
#include <QTreeView>

#include <format>
#include <print>
#include <thread>

using namespace matchbench;
using namespace matchbench::test;

namespace {

std::string formatResidentMemory() {
    const std::string status = readAll(makeFileInput("/proc/self/status").value(), SIZE_MAX).value();
    return std::to_string(std::stoul(status.substr(status.find("VmRSS:") + 6)) / 1024) + " MB";
}

void benchmarkOpening(WindowDriver& driver, const QString& path) {
    ui::Session& session = driver.window.getSession();
    const auto& snapshot = session.getMatchController().getSnapshot();
    const std::size_t initialRowCount = snapshot->size();
    const StallMeter stallMeter;
    const double firstRowsDuration = measureMillisecondsUntil(
        [&] { driver.window.openFiles({path}); }, [&] { return snapshot->size() > initialRowCount; });
    const double remainingLoadDuration =
        measureMillisecondsUntil([] {},
                                 [&] {
                                     return !session.getSamples().isLoading() &&
                                            snapshot->samples == session.getSamples().getSampleSet();
                                 });
    const double keyTreeDuration = measureMilliseconds(WindowDriver::waitUntilIdle);
    std::print("open: {:.0f} ms, first rows in {:.0f}, key tree and near misses {:.0f} later, longest stall "
               "{} ms, {}\n",
               firstRowsDuration + remainingLoadDuration, firstRowsDuration, keyTreeDuration,
               stallMeter.getMaxStallMilliseconds(), formatResidentMemory());
}

void closePopup() {
    WindowDriver::waitUntilIdle();
    if (QWidget* popup = QApplication::activePopupWidget()) {
        popup->hide();
    }
}

void benchmarkCompletion(WindowDriver& driver, const char* dialect, const QString& rulePrefix) {
    driver.selectComboBoxItem("dialect", dialect);
    driver.pasteRule(rulePrefix);
    std::vector<double> durations;
    for (int i = 0; i < 20; ++i) {
        closePopup();
        driver.pressKeys(Qt::CTRL | Qt::Key_1);
        durations.push_back(measureMillisecondsUntil(
            [&] {
                QTest::keyClick(driver.window.focusWidget(), ui::completionShortcut.key(),
                                ui::completionShortcut.keyboardModifiers());
            },
            [] { return QApplication::activePopupWidget() != nullptr; }));
    }
    closePopup();
    printTimings("completing " + rulePrefix.toStdString(), durations);
}

// Deletes and retypes the last character of `prefix`. The rule must be valid with and without it.
void benchmarkTyping(WindowDriver& driver, const char* dialect, const QString& prefix,
                     const QString& suffix) {
    ui::Session& session = driver.window.getSession();
    driver.selectComboBoxItem("dialect", dialect);
    driver.pasteRule(prefix + suffix);
    QWidget* editor = driver.window.focusWidget();
    for (qsizetype i = 0; i < suffix.size(); ++i) {
        QTest::keyClick(editor, Qt::Key_Left);
    }
    std::vector<double> durations;
    std::vector<double> matchDurations;
    const auto pressKey = [&](int i) {
        i % 2 == 0 ? QTest::keyClick(editor, Qt::Key_Backspace) : QTest::keyClicks(editor, prefix.back());
    };
    const auto isSnapshotCurrent = [&] {
        return session.getMatchController().getSnapshot()->rule ==
               session.getRuleSelection().getSelectedRule()->compiled;
    };
    for (int i = 0; i < 60; ++i) {
        durations.push_back(measureMillisecondsUntil([&] { pressKey(i); }, isSnapshotCurrent));
        matchDurations.push_back(session.getMatchController().getSnapshot()->elapsedMilliseconds);
        QTest::qWait(80);
    }
    std::println("{} matches {}", driver.getRuleText().toStdString(),
                 session.getMatchController().getSnapshot()->evaluation->getCounts().matchCount);
    printTimings("  keystroke to paint", durations);
    printTimings("  matching alone", matchDurations);
    closePopup();

    auto& table = driver.findWidget<QTableView>("messageTable");
    durations.clear();
    for (int row = 1; row <= 20; ++row) {
        durations.push_back(measureMillisecondsUntil([&] { table.selectRow(row); }, [] { return true; }));
        WindowDriver::waitUntilIdle();
    }
    printTimings("  row to Why", durations);
    session.getMatchController().setViewOptions({.showsNearMisses = true});
    durations.clear();
    for (int i = 0; i < 6; ++i) {
        durations.push_back(measureMillisecondsUntil(
            [&] { pressKey(i); },
            [&] { return isSnapshotCurrent() && session.getMatchController().getNearMisses() != nullptr; }));
        WindowDriver::waitUntilIdle();
    }
    printTimings("  keystroke to near misses", durations);
    closePopup();
    session.getMatchController().setViewOptions({});
    WindowDriver::waitUntilIdle();
}

void benchmarkLiveCapture(const TemporaryDirectory& directory, int durationSeconds) {
    constexpr int batchesPerSecond = 100;
    constexpr int batchSize = 1000;
    const QString path = directory.createFile("live", "");
    WindowDriver driver({findDialect("mqtt"), "fleet/+/7", Semantics::Manual, {path}, {}, true}, false);
    const StallMeter stallMeter;
    std::thread writer([&] {
        QFile file(path);
        if (!file.open(QIODevice::Append | QIODevice::Unbuffered)) {
            qFatal("%s", qPrintable(file.errorString()));
        }
        auto deadline = std::chrono::steady_clock::now();
        for (int batch = 0; batch < durationSeconds * batchesPerSecond; ++batch) {
            std::string text;
            for (int i = 0; i < batchSize; ++i) {
                text += std::format("fleet/r{}/{} {{\"n\":{}}}\n", i, batch % 10, batch);
            }
            file.write(text.data(), static_cast<qint64>(text.size()));
            std::this_thread::sleep_until(deadline += std::chrono::milliseconds(1000 / batchesPerSecond));
        }
    });
    ui::Session& session = driver.window.getSession();
    std::vector<double> durations;
    for (int interval = 1; interval <= 6; ++interval) {
        for (int second = 0; second < durationSeconds / 6; ++second) {
            QTest::qWait(1000);
            durations.push_back(measureMillisecondsUntil(
                [&] { session.getRuleSelection().setRuleText(std::format("fleet/+/{}", second), "Edit"); },
                [&] {
                    return session.getMatchController().getSnapshot()->rule ==
                           session.getRuleSelection().getSelectedRule()->compiled;
                }));
        }
        std::println("following, after {} s: {}", durationSeconds * interval / 6, formatResidentMemory());
    }
    writer.join();
    QTest::qWait(500);
    printTimings("  edit to paint", durations);
    std::println("wrote {}; longest stall {} ms; {}", durationSeconds * batchesPerSecond * batchSize,
                 stallMeter.getMaxStallMilliseconds(), driver.getVisibleText("sampleStatus").toStdString());
}

// Types in the rule while the broker at `url` sends `messageCount` messages.
void benchmarkBroker(const QString& url, std::size_t messageCount) {
    WindowDriver driver({findDialect("mqtt"), ""}, false);
    driver.pasteRule("fleet/+/battery");
    QWidget* editor = driver.window.focusWidget();
    ui::Session& session = driver.window.getSession();
    ui::LiveInputs& inputs = session.getSamples().getLiveInputs();
    const StallMeter stallMeter;
    QElapsedTimer timer;
    timer.start();
    inputs.connectBroker({parseBrokerUrl(url.toStdString()).value()});
    const LiveCapture::Snapshot& snapshot = inputs.getInputs().front()->getLatestSnapshot();
    const auto getDroppedCount = [&] {
        return snapshot.brokerStatus ? snapshot.brokerStatus->droppedCount : 0;
    };
    const auto getArrivedCount = [&] { return snapshot.getReceivedCount() + getDroppedCount(); };
    const auto isSnapshotCurrent = [&] {
        return session.getMatchController().getSnapshot()->rule ==
               session.getRuleSelection().getSelectedRule()->compiled;
    };
    std::vector<double> paintDurations;
    std::vector<double> resultDurations;
    std::string memoryReport;
    constexpr std::size_t intervalCount = 8;
    for (std::size_t interval = 1; interval <= intervalCount; ++interval) {
        while (getArrivedCount() < messageCount * interval / intervalCount) {
            if (snapshot.hasEnded) {
                qFatal("The connection ended after %zu messages", getArrivedCount());
            }
            const auto pressKey = [&] {
                paintDurations.size() % 2 == 0 ? QTest::keyClick(editor, Qt::Key_Backspace)
                                               : QTest::keyClick(editor, 'y');
            };
            paintDurations.push_back(measureMillisecondsUntil(pressKey, [] { return true; }));
            resultDurations.push_back(paintDurations.back() +
                                      measureMillisecondsUntil([] {}, isSnapshotCurrent));
            QTest::qWait(80);
        }
        memoryReport.append(" ").append(formatResidentMemory());
    }
    std::println("received in {} ms; {} dropped; longest stall {} ms", timer.elapsed(), getDroppedCount(),
                 stallMeter.getMaxStallMilliseconds());
    printTimings("  keystroke to paint", paintDurations);
    printTimings("  keystroke to painted matches", resultDurations);
    std::println("  memory after each eighth:{}", memoryReport);
}

void benchmarkQueries(const TemporaryDirectory& directory) {
    std::string samples;
    std::string commands;
    for (int i = 0; i < 100'000; ++i) {
        samples += std::format("s:{0} {{\"name\":\"n{0}\",\"temp\":{1}}}\n", i, i % 90);
        commands += std::format("HSET s:{0} name n{0} temp {1}\r\n", i, i % 90);
    }
    const auto redis = startRedis();
    runProgram("redis-cli", {"-p", redis->getPort(), "--pipe"}, commands);
    const ServerAddress address = ServerAddress::parse("redis://127.0.0.1:" + redis->getPort()).value();
    const auto keyspace = KeyspaceSource::fromSamples(loadCapture(samples).store, {});
    const std::string readAllScript =
        "local out = {} for _, key in ipairs(redis.call('KEYS', 's:*')) do for _, item in "
        "ipairs(redis.call('HGETALL', key)) do out[#out + 1] = item end end return out";
    ScriptRunner runner;
    std::vector<double> embeddedDurations;
    std::vector<double> serverDurations;
    for (int round = 0; round < 7; ++round) {
        ScriptResult embeddedRun;
        ScriptResult serverRun;
        embeddedDurations.push_back(measureMillisecondsUntil(
            [&] { embeddedRun = runner.run(keyspace, readAllScript); }, [] { return true; }));
        serverDurations.push_back(measureMillisecondsUntil(
            [&] { serverRun = runScriptOnServer(address, readAllScript).value(); }, [] { return true; }));
        if (formatReplyJson(embeddedRun.reply.getView()).size() !=
            formatReplyJson(serverRun.reply.getView()).size()) {
            qFatal("The JSON replies of the embedded runner and redis-server differ in size");
        }
    }
    printTimings("query over 100,000 hashes", embeddedDurations);
    printTimings("  on redis-server", serverDurations);

    const std::string singleHashQuery =
        R"q("return redis.call('HGETALL', 's:1')"||"name::STRING"||"temp::LONG")q";
    WindowDriver driver({findDialect("redis-query"),
                         singleHashQuery,
                         Semantics::Manual,
                         {directory.createFile("hashes", samples)}},
                        false);
    const QAbstractItemModel& records = *driver.findWidget<QTableView>("records").model();
    std::vector<double> editDurations;
    for (int keyIndex = 2; keyIndex < 42; ++keyIndex) {
        const std::string text = replaceAll(singleHashQuery, "s:1", std::format("s:{}", keyIndex));
        editDurations.push_back(measureMillisecondsUntil(
            [&] { driver.window.getSession().getRuleSelection().setRuleText(text, "Edit"); },
            [&] { return records.index(0, 0).data() == QString("n%1").arg(keyIndex); }));
        QTest::qWait(80);
    }
    printTimings("edit of a one-hash query to records", editDurations);
}

double measureScrollMilliseconds(QAbstractItemView& view) {
    QScrollBar& scrollBar = *view.verticalScrollBar();
    std::vector<double> durations;
    for (int step = 1; step <= 40; ++step) {
        durations.push_back(measureMillisecondsUntil(
            [&] { scrollBar.setValue(scrollBar.maximum() / 40 * step); }, [] { return true; }));
    }
    return computePercentile(durations, 95);
}

// The window starts with an empty rule, so the first edit includes the first extraction of the fields of
// `rule`.
void benchmarkBrowsing(const QString& path, const QString& dialect, const std::string& rule) {
    WindowDriver driver({findDialect(dialect.toStdString()), ""}, false);
    ui::Session& session = driver.window.getSession();
    std::print("  ");
    benchmarkOpening(driver, path);
    std::vector<double> editDurations;
    for (int i = 0; i < 21; ++i) {
        session.getRuleSelection().setRuleText("", "Edit");
        WindowDriver::waitUntilIdle();
        editDurations.push_back(
            measureMillisecondsUntil([&] { session.getRuleSelection().setRuleText(rule, "Edit"); },
                                     [&] {
                                         return session.getMatchController().getSnapshot()->rule ==
                                                session.getRuleSelection().getSelectedRule()->compiled;
                                     }));
    }
    const double nearMissDuration = measureMilliseconds(WindowDriver::waitUntilIdle);
    const double scrollDuration = measureScrollMilliseconds(driver.findWidget<QTableView>("messageTable"));
    const double findDuration = measureMillisecondsUntil(
        [&] { driver.findWidget<QLineEdit>("find").setText("N2062"); },
        [&] { return !session.getMatchController().getSnapshot()->filter.acceptsAllRows(); });
    std::println("  first edit {:.0f} ms, later ones {:.1f}, near misses {:.0f}, scroll {:.1f}, find {:.0f}",
                 editDurations[0], computePercentile(editDurations, 50), nearMissDuration, scrollDuration,
                 findDuration);
}

void benchmarkRuleList(const TemporaryDirectory& directory, const QString& messagesPath,
                       const QString& rulesPath) {
    WindowDriver driver({nullptr, std::nullopt, Semantics::Manual, {messagesPath}}, false);
    ui::Session& session = driver.window.getSession();
    const auto measureOperation = [](std::string_view label, const std::function<void()>& operation) {
        const StallMeter stallMeter;
        const double duration = measureMilliseconds([&] {
            operation();
            WindowDriver::waitUntilIdle();
        });
        std::println("  {}: {:.0f} ms, longest stall {} ms", label, duration,
                     stallMeter.getMaxStallMilliseconds());
    };
    measureOperation("import, and count for each rule", [&] { driver.window.openFiles({rulesPath}); });
    std::println("  scroll the list: {:.1f} ms",
                 measureScrollMilliseconds(driver.findWidget<QAbstractItemView>("ruleList")));
    session.getRuleSelection().selectRule(session.getDocument().getWorkspace().rules.size() / 2);
    WindowDriver::waitUntilIdle();
    measureOperation("edit one, and count again", [&] {
        session.getRuleSelection().setRuleText(
            session.getRuleSelection().getSelectedRule()->saved->text + ' ', "Edit");
    });
    measureOperation("export preview", [&] {
        WindowDriver::onNextDialog([](QWidget& dialog) {
            WindowDriver::waitUntilIdle();
            dialog.close();
        });
        driver.triggerAction("Export Rules…");
    });
    session.getDocument().markSaved(directory.filePath("saved.matchbench"), std::nullopt, 0);
    measureOperation("save", [&] { driver.triggerAction("Save"); });
    measureOperation("open what was saved",
                     [&] { driver.window.openFiles({directory.filePath("saved.matchbench")}); });
}

void benchmarkEditing(WindowDriver& driver) {
    benchmarkTyping(driver, "Zenoh", "fleet/*/*/motor/**/temp", "");
    benchmarkTyping(driver, "Droonga", R"(["body.status", :equal, "error)", R"("])");
    benchmarkTyping(
        driver, "Droonga",
        R"([[["body.status", :in, ["error", "warn"]], :and, ["body.tags", :include, "canary"]], :and, )"
        R"(["source.firmware", :start_with, "4.)",
        R"("]])");
    benchmarkTyping(driver, "Droonga", R"(["body.message", :start_with, "temp)", R"(é"])");
    benchmarkCompletion(driver, "Zenoh", "fleet/");
    benchmarkCompletion(driver, "Droonga", R"(["body.status", :equal, "e)");
}

} // namespace

int main(int argc, char** argv) {
    QElapsedTimer startupTimer;
    startupTimer.start();
    const QApplication application(argc, argv);
    const TemporaryDirectory homeDirectory;
    WindowDriver::isolateUserData(homeDirectory.path());
    const QStringList arguments = QApplication::arguments();
    const QString benchmarkName = arguments.value(1);
    if (benchmarkName == "redis") {
        benchmarkQueries(homeDirectory);
    } else if (benchmarkName == "follow") {
        benchmarkLiveCapture(homeDirectory, arguments.value(2, "60").toInt());
    } else if (benchmarkName == "broker") {
        benchmarkBroker(arguments.value(2), arguments.value(3).toULongLong());
    } else if (benchmarkName == "browse") {
        benchmarkBrowsing(arguments.value(2), arguments.value(3), arguments.value(4).toStdString());
    } else if (benchmarkName == "rules") {
        benchmarkRuleList(homeDirectory, arguments.value(2), arguments.value(3));
    } else {
        WindowDriver driver({findDialect("zenoh"), "fleet/**"}, false);
        const qint64 startupDuration = startupTimer.elapsed();
        benchmarkOpening(driver, arguments.value(2));
        if (benchmarkName == "typing") {
            std::println("start: {} ms", startupDuration);
            benchmarkEditing(driver);
        }
    }
}
