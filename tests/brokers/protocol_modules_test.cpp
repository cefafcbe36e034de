// The Kafka, Zenoh and Redis modules against servers on the loopback interface.
#include "core/sources/live_capture.h"
#include "core/sources/module_loader.h"
#include "tests/brokers/protocol_server.h"
#include "tests/support/assertions.h"
#include "tests/support/broker_servers.h"

#include <QDeadlineTimer>
#include <QDir>
#include <QFile>
#include <QTcpServer>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <array>
#include <functional>
#include <mutex>
#include <thread>

using namespace matchbench;
using namespace matchbench::test;
using namespace std::chrono_literals;
using namespace std::string_literals;
using ErrorKind = BrokerErrorKind;

namespace {

constexpr std::int16_t produceApiKey = 0;
constexpr std::int16_t fetchApiKey = 1;

// Formats a message as "KEY|PAYLOAD|NAME=VALUE|...", without Kafka's coordinates, which depend on the key.
std::string formatMessage(const MessageView& message) {
    std::string text = std::string(message.key.value_or("(null)")).append("|").append(message.payload);
    for (const auto& [name, value] : message.metadata) {
        if (name != "topic" && name != "partition" && name != "offset") {
            text.append("|").append(name).append("=").append(value);
        }
    }
    return text;
}

// One connection and its sink.
class TestClient final : public MessageSink {
public:
    explicit TestClient(BrokerSettings settings, const std::stop_token& stopToken = {})
        : m_settings(std::move(settings)),
          m_connection(loadBrokerModule(m_settings.protocol).value()->connect(m_settings, *this, stopToken)) {
    }

    void addMessage(const MessageView& message) override {
        const std::scoped_lock lock(m_mutex);
        m_messages.push_back(formatMessage(message));
        m_lastMetadata.clear();
        for (const auto& [name, value] : message.metadata) {
            m_lastMetadata.append(name).append("=").append(value).append(" ");
        }
        m_lastTime = message.time;
    }
    void addDroppedMessages(std::size_t /*messageCount*/) override { QFAIL("The module dropped messages"); }

    BrokerResult<void> getConnectResult() const {
        return m_connection ? BrokerResult<void>() : std::unexpected(m_connection.error());
    }
    BrokerResult<void> subscribe(const std::string& filter) {
        return getConnectResult().and_then([&] { return (*m_connection)->subscribe(filter, {}); });
    }
    BrokerResult<void> subscribeToAll() {
        if (m_settings.protocol == BrokerProtocol::Kafka) {
            return subscribe(m_settings.topic);
        }
        return subscribe(m_settings.protocol == BrokerProtocol::Zenoh ? "**" : "*");
    }
    BrokerResult<PublishConfirmation> publish(const MessageView& message) {
        return getConnectResult().and_then([&] { return (*m_connection)->publish(message, {}); });
    }
    // Returns after `messageCount` messages in total, an error, or a timeout.
    BrokerResult<void> receiveMessages(std::size_t messageCount, const std::stop_token& stopToken = {}) {
        BrokerResult<void> result = getConnectResult();
        for (const QDeadlineTimer deadline(10s); result && getMessages().size() < messageCount;) {
            result = deadline.hasExpired() ? makeBrokerError(ErrorKind::Other, "the test timed out")
                                           : (*m_connection)->receiveMessages(10ms, stopToken);
        }
        return result;
    }
    std::vector<std::string> getMessages() const {
        const std::scoped_lock lock(m_mutex);
        return m_messages;
    }
    const std::string& getLastMetadata() const { return m_lastMetadata; }
    auto getLastTime() const { return m_lastTime; }

private:
    BrokerSettings m_settings;
    mutable std::mutex m_mutex;
    std::vector<std::string> m_messages;
    std::string m_lastMetadata;
    std::optional<std::chrono::system_clock::time_point> m_lastTime;
    BrokerResult<std::unique_ptr<BrokerConnection>> m_connection;
};

template <typename T>
std::string describeResult(const BrokerResult<T>& result) {
    return result ? "success"
                  : "error kind " + std::to_string(std::to_underlying(result.error().kind)) + ": " +
                        result.error().message;
}

void addProtocolRows() {
    QTest::addColumn<BrokerProtocol>("protocol");
    QTest::newRow("Kafka") << BrokerProtocol::Kafka;
    QTest::newRow("Redis") << BrokerProtocol::Redis;
    if (loadBrokerModule(BrokerProtocol::Zenoh)) {
        QTest::newRow("Zenoh") << BrokerProtocol::Zenoh;
    }
}

std::string runRedisCommand(const ProtocolServer& server, const QStringList& arguments) {
    return runProgram("redis-cli", QStringList{"-p", server.process->getPort()} + arguments).standardOutput;
}

} // namespace

#define VERIFY_SUCCESS(expression) COMPARE_TEXT(describeResult(expression), "success")
#define VERIFY_ERROR(expression, expectedKind)                                                               \
    do {                                                                                                     \
        const auto actualResult = expression;                                                                \
        VERIFY_THAT(!actualResult && actualResult.error().kind == (expectedKind),                            \
                    describeResult(actualResult));                                                           \
        VERIFY_THAT(!actualResult.error().message.contains("s3cret"), describeResult(actualResult));         \
    } while (false)
// CMake requires the module under MATCHBENCH_WERROR.
#define SKIP_WITHOUT_ZENOH()                                                                                 \
    if (!loadBrokerModule(BrokerProtocol::Zenoh))                                                            \
    QSKIP("The Zenoh module is not built; ./dev builds it if micromamba is on PATH.")

class ProtocolModulesTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        for (const BrokerProtocol protocol : {BrokerProtocol::Kafka, BrokerProtocol::Redis}) {
            VERIFY_SUCCESS(loadBrokerModule(protocol));
        }
        if (QFile::exists(QCoreApplication::applicationDirPath() + "/zenoh-node")) {
            VERIFY_SUCCESS(loadBrokerModule(BrokerProtocol::Zenoh));
        }
    }

    void testEverySubscriberReceivesExactBytes_data() { addProtocolRows(); }
    void testEverySubscriberReceivesExactBytes() {
        QFETCH(const BrokerProtocol, protocol);
        ProtocolServer server(protocol,
                              {.tls = ServerTls::RequiresClientCertificate, .requiresPassword = true});
        server.settings.host = "localhost";
        TestClient first(server.settings);
        TestClient second(server.settings);
        VERIFY_SUCCESS(first.subscribeToAll());
        VERIFY_SUCCESS(second.subscribeToAll());
        std::vector<std::string> expectedMessages;
        for (const std::string& payload : {"\0\xff\r\n"s, ""s, std::string(300'000, 'x') + 'y'}) {
            const MessageView message{"lab/größe", payload};
            VERIFY_SUCCESS(first.publish(message));
            expectedMessages.push_back(formatMessage(message));
        }
        for (TestClient* client : {&first, &second}) {
            VERIFY_SUCCESS(client->receiveMessages(3));
            QVERIFY(client->getMessages() == expectedMessages);
        }
    }

    void testConnectErrorsAreDistinct_data() { addProtocolRows(); }
    void testConnectErrorsAreDistinct() {
        QFETCH(const BrokerProtocol, protocol);
        const ProtocolServer server(protocol,
                                    {.tls = ServerTls::RequiresClientCertificate, .requiresPassword = true});
        const auto connectWith = [&](const std::function<void(BrokerSettings&)>& changeSettings) {
            BrokerSettings settings = server.settings;
            changeSettings(settings);
            return TestClient(settings).getConnectResult();
        };
        const std::string unrelatedCa = getTestCertificates().unrelatedCaCertificate.toStdString();
        VERIFY_ERROR(connectWith([](auto& settings) { settings.password = "s3cret\"\\"; }),
                     ErrorKind::WrongCredentials);
        VERIFY_ERROR(connectWith([](auto& settings) { settings.username = "bob"; }),
                     ErrorKind::WrongCredentials);
        VERIFY_ERROR(connectWith([](auto& settings) { settings.username = settings.password = ""; }),
                     ErrorKind::WrongCredentials);
        VERIFY_ERROR(connectWith([&](auto& settings) { settings.tls.caCertificatePath = unrelatedCa; }),
                     ErrorKind::UntrustedCertificate);
        VERIFY_ERROR(connectWith([](auto& settings) { settings.tls.caCertificatePath = ""; }),
                     ErrorKind::UntrustedCertificate);
        VERIFY_ERROR(connectWith([](auto& settings) { settings.tls.clientCertificatePath = ""; }),
                     ErrorKind::TlsFailure);
        VERIFY_ERROR(connectWith([](auto& settings) { settings.tls.caCertificatePath += ".missing"; }),
                     ErrorKind::InvalidSettings);
        server.process->kill();
        VERIFY_ERROR(connectWith([](auto&) {}), ErrorKind::ClosedPort);
    }

    void testHostNameIsVerified_data() { addProtocolRows(); }
    void testHostNameIsVerified() {
        QFETCH(const BrokerProtocol, protocol);
        ProtocolServer server(protocol, {.tls = ServerTls::WrongHostName});
        for (const char* host : {"127.0.0.1", "localhost"}) {
            server.settings.host = host;
            VERIFY_ERROR(TestClient(server.settings).getConnectResult(), ErrorKind::UntrustedCertificate);
        }
    }

    void testUnresponsiveServer_data() { addProtocolRows(); }
    void testUnresponsiveServer() {
        QFETCH(const BrokerProtocol, protocol);
        QTcpServer listener;
        QVERIFY(listener.listen(QHostAddress::LocalHost));
        const BrokerSettings settings{.protocol = protocol,
                                      .host = "127.0.0.1",
                                      .port = listener.serverPort(),
                                      .clientId = "test",
                                      .timeout = 300ms};
        VERIFY_ERROR(TestClient(settings).getConnectResult(), ErrorKind::Timeout);
        const std::stop_source stopSource;
        const std::jthread stopper([source = stopSource]() mutable {
            std::this_thread::sleep_for(20ms);
            source.request_stop();
        });
        BrokerSettings slowSettings = settings;
        // z_open() cannot be interrupted, and the core abandons its thread.
        slowSettings.timeout = protocol == BrokerProtocol::Zenoh ? 1000ms : 1h;
        VERIFY_ERROR(TestClient(slowSettings, stopSource.get_token()).getConnectResult(),
                     ErrorKind::Cancelled);
    }

    void testRestartIsMarkedAsGap_data() { addProtocolRows(); }
    void testRestartIsMarkedAsGap() {
        QFETCH(const BrokerProtocol, protocol);
        const ProtocolServer server(protocol);
        LiveCapture capture(server.settings, {});
        const auto getState = [&] {
            return capture.getSnapshot().brokerStatus.value_or(BrokerStatus{}).state;
        };
        for (std::size_t messageCount = 1; messageCount <= 2; ++messageCount) {
            QTRY_COMPARE_WITH_TIMEOUT(getState(), ConnectionState::Connected, 20'000);
            VERIFY_SUCCESS(TestClient(server.settings).publish({"a", "1"}));
            QTRY_COMPARE(capture.getSnapshot().getReceivedCount(), messageCount);
            QCOMPARE(capture.getSnapshot().brokerStatus->gapCount, messageCount - 1);
            server.process->kill();
            QTRY_COMPARE(getState(), ConnectionState::Reconnecting);
            if (messageCount == 1) {
                server.process->start();
            }
        }
        capture.requestStop();
        QTRY_VERIFY(capture.getSnapshot().hasEnded);
    }

    void testKafkaRecordFields() {
        const ProtocolServer server(BrokerProtocol::Kafka);
        TestClient client(server.settings);
        VERIFY_SUCCESS(client.publish({"k", "before the subscription"}));
        VERIFY_SUCCESS(client.subscribe("events"));
        const auto startTime =
            std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
        const std::array<MetadataView, 5> headers{{{"header.a", "\xff"},
                                                   {"header.a", "2"},
                                                   {"header.empty", ""},
                                                   {"header.b", ""},
                                                   {"null_header", "b"}}};
        const std::array<MetadataView, 1> tombstone{{{"tombstone", "true"}}};
        std::size_t messageCount = 0;
        for (const MessageView& message :
             {MessageView{"k", "", tombstone}, {std::nullopt, "1"}, {"", "2", headers}}) {
            QVERIFY(client.publish(message) == PublishConfirmation::Accepted);
            VERIFY_SUCCESS(client.receiveMessages(++messageCount));
            COMPARE_TEXT(client.getMessages().back(), formatMessage(message));
            QVERIFY(client.getLastTime() >= startTime &&
                    client.getLastTime() <= std::chrono::system_clock::now());
            if (messageCount == 1) {
                VERIFY_CONTAINS(client.getLastMetadata(), "topic=events partition=");
                VERIFY_CONTAINS(client.getLastMetadata(), " offset=1 ");
            }
        }
    }

    void testKafkaUsesNoGroupAndCreatesNoTopic() {
        ProtocolServer server(BrokerProtocol::Kafka);
        server.settings.topic = "missing";
        {
            TestClient client(server.settings);
            VERIFY_ERROR(client.subscribe("missing"), ErrorKind::RefusedSubscription);
            VERIFY_ERROR(client.publish({"k", "1"}), ErrorKind::RefusedPublish);
            VERIFY_ERROR(client.subscribe("missing"), ErrorKind::RefusedSubscription);
            VERIFY_ERROR(client.subscribe("events.*"), ErrorKind::InvalidSettings);
            VERIFY_SUCCESS(client.subscribe("events"));
            server.settings.topic = "events";
            VERIFY_SUCCESS(TestClient(server.settings).publish({"k", "1"}));
            VERIFY_SUCCESS(client.receiveMessages(1));
        }
        QStringList apiKeys = server.readRequestLog();
        apiKeys.removeDuplicates();
        apiKeys.sort();
        // Produce, Fetch, ApiVersions, ListOffsets and Metadata.
        QCOMPARE(apiKeys.join(' '), "0 1 18 2 3");
    }

    void testKafkaRefusals() {
        const ProtocolServer server(BrokerProtocol::Kafka);
        constexpr auto denial = RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
        rd_kafka_mock_cluster_t* cluster = server.cluster->getHandle();
        rd_kafka_mock_push_request_errors(cluster, produceApiKey, 1, denial);
        rd_kafka_mock_topic_set_error(cluster, "hidden", denial);
        TestClient client(server.settings);
        VERIFY_ERROR(client.publish({"k", "1"}), ErrorKind::RefusedPublish);
        VERIFY_ERROR(client.subscribe("hidden"), ErrorKind::RefusedSubscription);
        // The mock's denial of a first fetch has a high watermark, so librdkafka reports it as the
        // partition's end.
        VERIFY_SUCCESS(client.subscribe("events"));
        rd_kafka_mock_push_request_errors(cluster, fetchApiKey, 1, denial);
        VERIFY_ERROR(client.receiveMessages(1), ErrorKind::RefusedSubscription);
    }

    void testKafkaSaslMechanisms_data() {
        QTest::addColumn<QString>("mechanism");
        for (const char* mechanism : {"SCRAM-SHA-256", "PLAIN", "OAUTHBEARER"}) {
            QTest::newRow(mechanism) << mechanism;
        }
    }
    void testKafkaSaslMechanisms() {
        QFETCH(const QString, mechanism);
        ProtocolServer server(BrokerProtocol::Kafka, {.requiresPassword = true, .saslMechanism = mechanism});
        if (mechanism == "OAUTHBEARER") {
            server.settings.token = std::exchange(server.settings.password, "");
        }
        VERIFY_SUCCESS(TestClient(server.settings).publish({"k", "1"}));
        (mechanism == "OAUTHBEARER" ? server.settings.token : server.settings.password) += "x";
        VERIFY_ERROR(TestClient(server.settings).getConnectResult(), ErrorKind::WrongCredentials);
        QCOMPARE(server.readRequestLog().contains("PLAIN"), mechanism == "PLAIN");
    }

    void testKafkaSurvivesLossOfOneBroker() {
        const MockCluster cluster(2);
        const BrokerSettings settings{.protocol = BrokerProtocol::Kafka,
                                      .host = "127.0.0.1",
                                      .port = cluster.getBootstrapPort(),
                                      .topic = "events",
                                      .clientId = "test"};
        const auto setLeader = [&](int brokerId) {
            for (const int partition : {0, 1}) {
                rd_kafka_mock_partition_set_leader(cluster.getHandle(), "events", partition, brokerId);
            }
        };
        setLeader(2);
        TestClient client(settings);
        VERIFY_SUCCESS(client.subscribe("events"));
        setLeader(1);
        rd_kafka_mock_broker_set_down(cluster.getHandle(), 2);
        VERIFY_SUCCESS(client.publish({"k", "1"}));
        VERIFY_SUCCESS(client.receiveMessages(1));
    }

    void testStalledServerIsLostConnection() {
        ProtocolServer kafka(BrokerProtocol::Kafka);
        ProtocolServer redis(BrokerProtocol::Redis);
        kafka.settings.timeout = 1500ms;
        redis.settings.timeout = 500ms;
        TestClient kafkaClient(kafka.settings);
        TestClient redisClient(redis.settings);
        VERIFY_SUCCESS(kafkaClient.subscribeToAll());
        VERIFY_SUCCESS(redisClient.subscribeToAll());
        rd_kafka_mock_broker_set_rtt(kafka.cluster->getHandle(), 1, 60'000);
        COMPARE_TEXT(runRedisCommand(redis, {"CLIENT", "PAUSE", "60000"}), "OK\n");
        VERIFY_ERROR(redisClient.receiveMessages(1), ErrorKind::ConnectionLost);
        VERIFY_ERROR(kafkaClient.receiveMessages(1), ErrorKind::ConnectionLost);
    }

    void testRedisChannelsAndPatterns() {
        const ProtocolServer server(BrokerProtocol::Redis);
        TestClient client(server.settings);
        VERIFY_SUCCESS(client.subscribe("a\0\xff"s));
        VERIFY_SUCCESS(client.subscribe("b.?"));
        COMPARE_TEXT(runRedisCommand(server, {"PUBLISH", "b.12", "unmatched"}), "0\n");
        COMPARE_TEXT(runRedisCommand(server, {"PUBLISH", "b.1", "1"}), "1\n");
        QVERIFY(client.publish({"a\0\xff"s, "2"}) == PublishConfirmation::Accepted);
        VERIFY_ERROR(client.publish({std::nullopt, "3"}), ErrorKind::InvalidSettings);
        VERIFY_SUCCESS(client.receiveMessages(2));
        QVERIFY(client.getMessages() == (std::vector{"b.1|1|pattern=b.?"s, "a\0\xff|2"s}));
        COMPARE_TEXT(runRedisCommand(server, {"DBSIZE"}), "0\n");
    }

    void testRedisAclRefusals() {
        const ProtocolServer server(
            BrokerProtocol::Redis,
            {.requiresPassword = true, .redisPermissions = {"resetchannels", "&a.*", "+@pubsub"}});
        TestClient client(server.settings);
        VERIFY_ERROR(client.subscribe("*"), ErrorKind::RefusedSubscription);
        VERIFY_ERROR(client.subscribe("b"), ErrorKind::RefusedSubscription);
        VERIFY_SUCCESS(client.subscribe("a.1"));
        VERIFY_ERROR(client.publish({"b", "1"}), ErrorKind::RefusedPublish);
        VERIFY_SUCCESS(client.publish({"a.1", "1"}));
        VERIFY_SUCCESS(client.receiveMessages(1));
    }

    void testRedisErrorDoesNotEchoPassword() {
        const auto server = startRedis({"--rename-command", "AUTH", ""});
        const BrokerSettings settings{.protocol = BrokerProtocol::Redis,
                                      .host = "127.0.0.1",
                                      .port = server->getPort().toUShort(),
                                      .password = "s3cret"};
        VERIFY_ERROR(TestClient(settings).getConnectResult(), ErrorKind::WrongCredentials);
    }

    void testZenohSampleFieldsAndInvalidExpressions() {
        SKIP_WITHOUT_ZENOH();
        const ProtocolServer server(BrokerProtocol::Zenoh);
        TestClient client(server.settings);
        for (const char* expression :
             {"a$*$*", "$*$*", "a/$*", "", "/a", "a//b", "a*", "a/**/**", "a#", "\xff"}) {
            VERIFY_ERROR(client.subscribe(expression), ErrorKind::InvalidSettings);
            VERIFY_ERROR(client.publish({expression, "1"}), ErrorKind::InvalidSettings);
        }
        VERIFY_SUCCESS(client.subscribe("a$*/*"));
        const auto startTime = std::chrono::system_clock::now() - 1ms;
        const std::array<MetadataView, 2> putFields{
            {{"encoding", "application/json"}, {"attachment", "\xff"}}};
        const std::array<MetadataView, 1> deleteFields{{{"kind", "delete"}}};
        std::size_t messageCount = 0;
        for (const MessageView& message : {MessageView{"ab/c", "{}", putFields}, {"a/c", "", deleteFields}}) {
            QVERIFY(client.publish(message) == PublishConfirmation::Sent);
            VERIFY_SUCCESS(client.receiveMessages(++messageCount));
            COMPARE_TEXT(client.getMessages().back(), formatMessage(message));
            // A router adds a timestamp only to a put.
            if (messageCount == 1) {
                QVERIFY(client.getLastTime() >= startTime &&
                        client.getLastTime() <= std::chrono::system_clock::now());
            }
        }
    }

    void testZenohOwnSamplesPassAccessControl() {
        SKIP_WITHOUT_ZENOH();
        const ProtocolServer server(
            BrokerProtocol::Zenoh,
            {.zenohConfig =
                 "access_control: {enabled: true, default_permission: 'allow', subjects: [{id: 's'}], "
                 "rules: [{id: 'r', permission: 'deny', messages: ['put'], key_exprs: ['denied']}], "
                 "policies: [{rules: ['r'], subjects: ['s']}]},"});
        TestClient client(server.settings);
        VERIFY_SUCCESS(client.subscribeToAll());
        VERIFY_SUCCESS(client.publish({"denied", "1"}));
        VERIFY_SUCCESS(client.publish({"allowed", "2"}));
        VERIFY_SUCCESS(client.receiveMessages(1));
        COMPARE_TEXT(client.getMessages().front(), "allowed|2");
    }

    void testZenohReportsLossAfterLibraryReconnects() {
        SKIP_WITHOUT_ZENOH();
        const ProtocolServer server(BrokerProtocol::Zenoh);
        TestClient client(server.settings);
        VERIFY_SUCCESS(client.subscribeToAll());
        server.process->kill();
        server.process->start();
        QTRY_VERIFY_WITH_TIMEOUT(client.publish({"a", "1"}) && !client.getMessages().empty(), 20'000);
        VERIFY_ERROR(client.receiveMessages(SIZE_MAX), ErrorKind::ConnectionLost);
    }

    // Scouting uses UDP. A socket's inode appears in both the descriptor table and the protocol's table.
    void testZenohOpensNoUdpSocket() {
        SKIP_WITHOUT_ZENOH();
        if (!QFile::exists("/proc/self/net/udp")) {
            QSKIP("This test requires Linux's /proc.");
        }
        const ProtocolServer server(BrokerProtocol::Zenoh);
        TestClient client(server.settings);
        VERIFY_SUCCESS(client.subscribeToAll());
        const std::string udpSockets =
            runProgram("cat", {"/proc/self/net/udp", "/proc/self/net/udp6"}).standardOutput;
        int socketCount = 0;
        for (const QFileInfo& descriptor : QDir("/proc/self/fd").entryInfoList(QDir::System | QDir::Files)) {
            if (const QString inode = descriptor.symLinkTarget().section("socket:[", 1).section(']', 0, 0);
                !inode.isEmpty()) {
                ++socketCount;
                QVERIFY(!udpSockets.contains(' ' + inode.toStdString() + ' '));
            }
        }
        QVERIFY(socketCount > 0);
    }
};

QTEST_GUILESS_MAIN(ProtocolModulesTest)
#include "protocol_modules_test.moc"
