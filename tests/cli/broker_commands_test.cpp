// Broker URLs, publish and probe on the command line, against mosquitto and nats-server.
#include "core/sources/broker_url.h"
#include "tests/support/assertions.h"
#include "tests/support/broker_servers.h"

#include <nlohmann/json.hpp>

#ifndef Q_OS_WIN
#include <csignal>
#endif

using namespace matchbench;
using namespace matchbench::test;

namespace {

QString getUrl(const BrokerServer& broker) {
    return toQString(formatBrokerUrl(broker.settings));
}

// A matchbench-cli that watches a broker.
class WatchProcess : public QProcess {
public:
    explicit WatchProcess(const QStringList& arguments) {
        start(findProgramPath("matchbench-cli"), arguments);
    }

    bool waitForReport(const QByteArray& text) {
        return QTest::qWaitFor([&] { return m_reports.append(readAllStandardError()).contains(text); },
                               20'000);
    }

private:
    QByteArray m_reports;
};

} // namespace

class BrokerCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { SKIP_ON_WINDOWS(); }
    void init() { qputenv("MATCHBENCH_PASSWORD", "s3cret"); }

    void testMatchPrintsEnvelopesAcrossARestart() {
        BrokerServer broker(BrokerProtocol::Mqtt, {true, false, "ann", "s3cret"});
        const QString caOption = "--cacert=" + getTestCertificates().caCertificate;
        const QString url = getUrl(broker);
        WatchProcess watcher({"match", "-d", "mqtt", "--subscribe", "a/#", "a/+", "--subscribe", "b", url,
                              caOption, "--max-messages", "3"});
        QVERIFY(watcher.waitForReport("Subscribed"));
        QCOMPARE(runCli({"publish", caOption, url, "a/1", "{\"n\": 1.0}", "--header", "h=v"}).exitCode, 0);
        QVERIFY(watcher.waitForReadyRead());
        broker.server.kill();
        QVERIFY(watcher.waitForReport("Reconnecting"));
        broker.server.start();
        QVERIFY(watcher.waitForReport("are missing"));
        for (const char* key : {"not/subscribed", "b", "a/2"}) {
            QCOMPARE(runCli({"publish", caOption, "--hex", url, key, "00ff"}).exitCode, 0);
        }
        QVERIFY(watcher.waitForFinished());
        QCOMPARE(watcher.exitCode(), 0);
        const std::string output = watcher.readAll().toStdString();
        const std::vector<std::string> lines = splitIntoLines(output);
        QCOMPARE(lines.size(), 2U);
        VERIFY_CONTAINS(lines[0], "header.h");
        VERIFY_CONTAINS(lines[1], "\"payload_hex\":\"00ff\"");
        COMPARE_TEXT(runCli({"match", "-d", "mqtt", "-c", "a/+"}, output).standardOutput, "2\n");
    }

    void testDurationAndInterruptEndTheStream() {
        const BrokerServer broker(BrokerProtocol::Nats, {false, false, "ann", "s3cret"});
        const QString url = "nats://ann@127.0.0.1:" + broker.server.getPort();
        const ProcessResult result = runCli({"match", "-d", "nats", "-c", ">", url, "--duration", "0.05"});
        VERIFY_THAT(result.exitCode == 1 && result.standardOutput == "0\n", result.standardError);
#ifndef Q_OS_WIN
        WatchProcess watcher({"match", "-d", "nats", "-c", ">", url});
        QVERIFY(watcher.waitForReport("Subscribed"));
        ::kill(static_cast<pid_t>(watcher.processId()), SIGINT);
        QVERIFY(watcher.waitForFinished());
        QCOMPARE(watcher.readAll(), "0\n");
#endif
    }

    void testErrorsHaveNoPassword() {
        const BrokerServer broker(BrokerProtocol::Mqtt, {false, false, "ann", "another"});
        const QString url = "mqtt://ann:s3cret@127.0.0.1:" + broker.server.getPort();
        const std::vector<std::pair<QStringList, std::string>> cases{
            {{"messages", url}, "refused the username, password or token"},
            {{"publish", url, "a", "1"}, "refused the username, password or token"},
            {{"probe", url, "a", "a"}, "refused the username, password or token"},
            {{"probe", url, "a/#/b", "a"}, "rule is not valid"},
            {{"probe", "a", url, "a"}, "A broker URL starts with"},
            {{"messages", "mqtt://ann:s3cret"}, "port"},
            {{"messages", url, url}, "only input"},
            {{"messages", url, "--max-messages", "0"}, "--max-messages"},
            {{"messages", "--duration", "1"}, "require a broker URL"},
            {{"match", "-d", "mqtt", url, "a"}, "must be the rule"},
            {{"explain", "-d", "mqtt", "--near-misses", "a", url}, "--max-messages or --duration"}};
        for (const auto& [arguments, expectedText] : cases) {
            const ProcessResult result = runCli(arguments);
            VERIFY_CONTAINS(result.standardError, expectedText);
            VERIFY_THAT(result.exitCode == 2 &&
                            !(result.standardOutput + result.standardError).contains("s3cret"),
                        result.standardError);
        }
    }

    void testPasswordWithoutUsernameKeepsTheConnectionError() {
        const BrokerServer broker(BrokerProtocol::Mqtt, {.usesTls = true});
        const QString url = "mqtt://127.0.0.1:" + broker.server.getPort();
        VERIFY_CONTAINS(runCli({"publish", url, "a", "1"}).standardError, "may require TLS");
    }

    void testProbe_data() {
        QTest::addColumn<BrokerProtocol>("protocol");
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("expectedOutcome");
        QTest::addColumn<int>("expectedLine"); // The first deciding line, or 0 for none.
        const auto mqtt = BrokerProtocol::Mqtt;
        const auto nats = BrokerProtocol::Nats;
        QTest::newRow("MQTT delivery") << mqtt << "open/+ open/a" << "delivered" << 2;
        QTest::newRow("MQTT mismatch") << mqtt << "open/+ open/a/b" << "not matched" << 0;
        QTest::newRow("MQTT 5 reports a denial") << mqtt << "open/+ open/x" << "publish refused" << 3;
        QTest::newRow("MQTT 3.1.1 does not")
            << mqtt << "open/+ open/x --mqtt-version 3.1.1" << "accepted and withheld" << 3;
        QTest::newRow("MQTT write-only topic") << mqtt << "# drop" << "accepted and withheld" << 0;
        QTest::newRow("MQTT client id pattern") << mqtt << "# id/c1 --client-id c1" << "delivered" << 5;
        QTest::newRow("NATS delivery") << nats << "open.* open.a" << "delivered" << 5;
        QTest::newRow("NATS mismatch") << nats << "open.* open.a.b" << "not matched" << 0;
        QTest::newRow("NATS subscription") << nats << "open.y open.y" << "subscription refused" << 5;
        QTest::newRow("NATS publish") << nats << "open.* open.x" << "publish refused" << 4;
        QTest::newRow("NATS wildcard over a denied subject")
            << nats << "open.* open.y" << "accepted and withheld" << 5;
    }

    void testProbe() {
        QFETCH(BrokerProtocol, protocol);
        QFETCH(QString, arguments);
        QFETCH(QString, expectedOutcome);
        QFETCH(int, expectedLine);
        const bool isMqtt = protocol == BrokerProtocol::Mqtt;
        const BrokerServer broker(
            protocol,
            {false, false, "ann", "s3cret",
             isMqtt ? "user ann\ntopic readwrite open/#\ntopic deny open/x\ntopic write drop\npattern id/%c\n"
                    : "publish: { allow: \"open.>\", deny: \"open.x\" }\n"
                      "subscribe: { allow: \"open.>\", deny: \"open.y\" }"});
        const bool isDelivered = expectedOutcome == "delivered";
        const ProcessResult result =
            runCli(QStringList{"probe", "--json", "--config", broker.configPath, "--broker-version",
                               isMqtt ? "2.0.11" : "2.9.10", "--duration", isDelivered ? "20" : "0.2",
                               getUrl(broker)} +
                   arguments.split(' '));
        VERIFY_THAT(result.exitCode == (isDelivered ? 0 : 1), result.standardOutput + result.standardError);
        const auto object = nlohmann::json::parse(result.standardOutput);
        VERIFY_THAT(object["result"] == expectedOutcome.toStdString() &&
                        object["predicted"] == object["result"] &&
                        (object["lines"].empty() ? 0 : object["lines"][0]["line"].get<int>()) == expectedLine,
                    result.standardOutput);
    }

    void testProbeWithCertificateUsername_data() {
        QTest::addColumn<QString>("option");
        QTest::addColumn<bool>("hasPlainListener"); // Only in the config that the probe reads.
        QTest::addColumn<QString>("expectedPrediction");
        QTest::addColumn<int>("expectedLineCount");
        QTest::newRow("common name") << "use_identity_as_username" << false << "delivered" << 1;
        QTest::newRow("subject") << "use_subject_as_username" << false << "unknown" << 0;
        QTest::newRow("second listener") << "use_identity_as_username" << true << "unknown" << 0;
    }

    void testProbeWithCertificateUsername() {
        QFETCH(QString, option);
        QFETCH(bool, hasPlainListener);
        QFETCH(QString, expectedPrediction);
        QFETCH(int, expectedLineCount);
        const BrokerServer broker(
            BrokerProtocol::Mqtt,
            {.usesTls = true,
             .requiresClientCertificate = true,
             .permissions = "user client\ntopic readwrite a\nuser CN=client\ntopic readwrite a\n",
             .extraConfig = option.toStdString() + " true\nallow_anonymous false"});
        const QString configPath =
            broker.directory.createFile("probe.conf", (hasPlainListener ? "listener 1883 127.0.0.1\n" : "") +
                                                          readFileContent(broker.configPath));
        const TestCertificates& certificates = getTestCertificates();
        qunsetenv("MATCHBENCH_PASSWORD");
        const ProcessResult result =
            runCli({"probe", "--json", "--config", configPath, "--duration", "20", "--cacert",
                    certificates.caCertificate, "--cert", certificates.clientCertificate, "--cert-key",
                    certificates.clientKey, getUrl(broker), "a", "a"});
        VERIFY_THAT(result.exitCode == 0, result.standardOutput + result.standardError);
        const auto object = nlohmann::json::parse(result.standardOutput);
        VERIFY_THAT(object["predicted"] == expectedPrediction.toStdString() &&
                        static_cast<int>(object["lines"].size()) == expectedLineCount,
                    result.standardOutput);
    }

    void testProbeWithoutTheRunningConfigBlamesTheBroker() {
        const BrokerServer broker(BrokerProtocol::Mqtt, {.permissions = "topic write a\n"});
        const QStringList arguments{"probe", getUrl(broker), "a", "a", "--duration", "0.2"};
        qunsetenv("MATCHBENCH_PASSWORD");
        const std::string output = runCli(arguments).standardOutput;
        VERIFY_CONTAINS(output, "predicted\tdelivered\n");
        VERIFY_CONTAINS(output, "observed\taccepted and withheld\n");
        VERIFY_CONTAINS(output, "The broker is the cause");
        const QString otherConfig = broker.directory.createFile("other.acl", "topic readwrite a\n");
        VERIFY_CONTAINS(runCli(arguments + QStringList{"--config", otherConfig}).standardOutput,
                        "The config does not explain it");
    }
};

QTEST_GUILESS_MAIN(BrokerCommandsTest)
#include "broker_commands_test.moc"
