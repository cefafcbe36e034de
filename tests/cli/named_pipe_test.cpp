#include "core/sources/live_capture.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <ctime>

using namespace matchbench;
using namespace matchbench::test;

class NamedPipeTest : public QObject {
    Q_OBJECT

    // "$0" is matchbench-cli, and "$1" is `path`.
    static std::string runScript(const QString& script, const QString& path = {}) {
        return runProgram("bash", {"-c", script, findProgramPath("matchbench-cli"), path}).standardOutput;
    }

    static QString createFifo(const TemporaryDirectory& directory) {
        runProgram("mkfifo", {directory.filePath("fifo")});
        return directory.filePath("fifo");
    }

    // The delay is the measurement interval.
    static bool isProcessIdle() {
        const std::clock_t start = std::clock();
        QThread::msleep(300);
        return std::clock() - start < CLOCKS_PER_SEC / 20;
    }

private slots:
    void initTestCase() { SKIP_ON_WINDOWS(); }

    void testCommandLineReadsPipe_data() {
        QTest::addColumn<QString>("script");
        QTest::newRow("process substitution") << R"("$0" match -d mqtt a <(printf 'a 1\nb 2\na 3'))";
        QTest::newRow("process substitution with --follow")
            << R"("$0" match -d mqtt a --follow <(printf 'a 1\nb 2\n'; sleep 0.1; printf 'a 3'))";
        QTest::newRow("a FIFO whose writer starts later")
            << R"((sleep 0.3; printf 'a 1\nb 2\na 3' > "$1") & "$0" match -d mqtt a "$1")";
        QTest::newRow("a FIFO whose writer is waiting")
            << R"(printf 'a 1\nb 2\na 3' > "$1" & sleep 0.1; "$0" match -d mqtt a "$1")";
        QTest::newRow("a FIFO whose writer has exited")
            << R"(printf 'a 1\nb 2\na 3' > "$1" & exec 3< "$1"; wait; "$0" match -d mqtt a "$1")";
    }

    void testCommandLineReadsPipe() {
        QFETCH(QString, script);
        const TemporaryDirectory directory;
        COMPARE_TEXT(runScript(script + "; echo $?", createFifo(directory)), "a 1\na 3\n0\n");
    }

    void testLiveCaptureReadsEveryWriterOfFifo() {
        const TemporaryDirectory directory;
        const QString path = createFifo(directory);
        const LiveCapture capture(path, {}, {});
        QVERIFY(isProcessIdle());
        runScript(R"(printf 'a 1\nb 2' > "$1")", path);
        QTRY_COMPARE(capture.getSnapshot().getReceivedCount(), 2U);
        QVERIFY(isProcessIdle());
        runScript(R"(for i in {1..200}; do echo "c $i" > "$1"; done)", path);
        QTRY_COMPARE(capture.getSnapshot().getReceivedCount(), 202U);
        COMPARE_TEXT(capture.getSnapshot().capture.store.getSource(201), "c 200");
        QVERIFY(!capture.getSnapshot().hasEnded);
    }

    void testLiveCaptureStopsWhileWaiting() {
        const TemporaryDirectory directory;
        const QString path = createFifo(directory);
        const auto measureStopMilliseconds = [&path] {
            auto capture =
                std::make_unique<LiveCapture>(path, FormatOptions(), LiveCapture::RetentionLimits());
            const bool isIdle = isProcessIdle();
            QElapsedTimer timer;
            timer.start();
            capture.reset();
            return isIdle ? timer.elapsed() : INT_MAX;
        };
        QCOMPARE_LT(measureStopMilliseconds(), 2000);
        QFile idleWriter(path);
        QVERIFY(idleWriter.open(QIODevice::ReadWrite));
        QCOMPARE_LT(measureStopMilliseconds(), 2000);
    }

    void testLiveCaptureEndsWithDevice() {
        const LiveCapture capture("/dev/null", {}, {});
        QTRY_VERIFY(capture.getSnapshot().hasEnded);
    }
};

QTEST_GUILESS_MAIN(NamedPipeTest)
#include "named_pipe_test.moc"
