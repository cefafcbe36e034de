// Tests that live messages convert to a SampleSource that loads as the same messages.
#include "core/workspace/live_source.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <format>

using namespace matchbench;
using namespace matchbench::test;

class LiveSourceTest : public QObject {
    Q_OBJECT

    static std::string describeMessages(const Store& store) {
        std::string text;
        for (std::size_t row = 0; row < store.size(); ++row) {
            const Message message = store.getMessage(row);
            text += std::format("{}|{}|{}|{}\n", message.key.value_or("(none)"), message.time,
                                message.errorScope == ParseErrorScope::None ? message.payload : "",
                                static_cast<int>(message.errorScope));
        }
        return text;
    }

private slots:
    void testOriginalTextIsEmbeddedWithoutCredentials() {
        const LiveSource liveSource{
            "live", "-", {}, loadCapture("$ mosquitto_sub -P s3\na { \"n\": 1.0 }\nb {\"n\":\n")};
        QCOMPARE(liveSource.toSampleSource().text, "$ mosquitto_sub -P ***\na { \"n\": 1.0 }\nb {\"n\":\n");
    }

    void testMixedFormatsAreEmbeddedAsEnvelopes() {
        LiveSource liveSource{
            "live", "-", {}, loadCapture("key,time,payload\na,12:00:00,\"{ \"\"n\"\": 1.0 }\"\n")};
        for (const char* text : {"b \xff\nc {\"n\":\nd (null)\n", "{\"n\":\n 1}\n{oops\n", "[1,\n2]",
                                 "redis> AUTH s3cret\nOK\nredis> HGETALL k\n1) \"f\"\n2) \"v\"\n"}) {
            liveSource.capture.store.append(loadCapture(text).store);
        }
        const SampleSource source = liveSource.toSampleSource();
        QVERIFY(describeMessages(source.load().store) == describeMessages(liveSource.capture.store));
        QVERIFY(!source.text.contains("s3cret"));
    }

    void testLargeFileIsSavedByPathUntilItIsRewritten() {
        const TemporaryDirectory directory;
        const std::string text = "a " + std::string(maxEmbeddedFileBytes, 'x') + '\n';
        const LiveSource liveSource{"live", directory.createFile("live", text), {}, loadCapture(text)};
        QCOMPARE(liveSource.toSampleSource().path, liveSource.path);
        directory.createFile("live", std::string(2 * text.size(), '\n'));
        QVERIFY(liveSource.toSampleSource().text.toStdString() == text);
    }
};

QTEST_GUILESS_MAIN(LiveSourceTest)
#include "live_source_test.moc"
