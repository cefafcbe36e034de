// Watching, publishing and saving, against mosquitto and nats-server on the loopback interface.
#include "core/messages/block_builder.h"
#include "core/sources/broker_connection.h"
#include "core/sources/broker_stream.h"
#include "core/sources/broker_url.h"
#include "core/sources/live_capture.h"
#include "core/sources/message_queue.h"
#include "core/sources/publish.h"
#include "core/workspace/live_source.h"
#include "core/workspace/message_export.h"
#include "tests/support/assertions.h"
#include "tests/support/broker_servers.h"

#include <QTcpServer>
#include <QTcpSocket>

#include <algorithm>
#include <future>
#include <numeric>
#include <random>
#include <utility>

using namespace matchbench;
using namespace matchbench::test;
using namespace std::chrono_literals;
using namespace std::string_literals;

namespace {

bool waitForState(const LiveCapture& capture, ConnectionState state) {
    return QTest::qWaitFor([&] { return capture.getSnapshot().brokerStatus->state == state; }, 20'000);
}

bool waitForMessages(const LiveCapture& capture, std::size_t messageCount) {
    return QTest::qWaitFor([&] { return capture.getSnapshot().getReceivedCount() >= messageCount; }, 20'000);
}

// Returns Other with an empty message if the broker accepts the connection and the subscriptions.
BrokerError getWatchError(const BrokerSettings& settings) {
    return streamBroker(settings, {.duration = 1ms}, [](const BlockPtr&) {}).error.value_or(BrokerError());
}

Message makeRawMessage(std::string key, std::string payload, std::vector<MetadataField> metadata = {}) {
    return {.key = std::move(key), .payload = std::move(payload), .metadata = std::move(metadata)};
}

void verifyStoresAreEqual(const Store& actualStore, const Store& expectedStore) {
    QCOMPARE(actualStore.size(), expectedStore.size());
    for (std::size_t row = 0; row < actualStore.size(); ++row) {
        const Message actual = actualStore.getMessage(row);
        const Message expected = expectedStore.getMessage(row);
        VERIFY_THAT(actual.key == expected.key && actual.time == expected.time &&
                        actual.payload == expected.payload && actual.payloadKind == expected.payloadKind &&
                        actual.errorScope == expected.errorScope && actual.metadata == expected.metadata,
                    std::string(actualStore.getSource(row)));
    }
}

void publishNatsBurst(const BrokerSettings& settings, qsizetype messageCount) {
    QTcpSocket socket;
    socket.connectToHost(QHostAddress::LocalHost, settings.port);
    socket.write("CONNECT {\"verbose\":false}\r\n" +
                 QByteArray("PUB a 7\r\n{\"n\":1}\r\n").repeated(messageCount) + "PING\r\n");
    for (QByteArray reply; !reply.contains("PONG"); reply += socket.readAll()) {
        QVERIFY(socket.waitForReadyRead());
    }
}

void addProtocolRows() {
    QTest::addColumn<BrokerProtocol>("protocol");
    QTest::newRow("MQTT") << BrokerProtocol::Mqtt;
    QTest::newRow("NATS") << BrokerProtocol::Nats;
}

} // namespace

class LiveBrokersTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { SKIP_ON_WINDOWS(); }

    void testUrlParsing_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expectedUrl"); // Empty for an error.
        QTest::addColumn<QString>("expectedSecret");
        QTest::newRow("default port") << "mqtt://host" << "mqtt://host:1883" << "";
        QTest::newRow("default TLS port") << "MQTTS://host/" << "mqtts://host:8883" << "";
        QTest::newRow("IPv6") << "zenoh://[::1]:1" << "zenoh://[::1]:1" << "";
        QTest::newRow("@ and : in a password")
            << "mqtt://a%40b:s3@c:r%2F@host" << "mqtt://a%40b@host:1883" << "s3@c:r/";
        QTest::newRow("NATS token") << "tls://s3cret@host" << "natss://host:4222" << "s3cret";
        QTest::newRow("NATS user") << "nats://ann:s3cret@host" << "nats://ann:@host:4222" << "s3cret";
        QTest::newRow("Redis password and database")
            << "redis://s3cret@host/2" << "redis://host:6379" << "s3cret";
        QTest::newRow("Kafka topic") << "kafka://host/a.b" << "kafka://host:9092/a.b" << "";
        for (const char* text : {"mqtt://ann:s3cret", "mqtt://ann:s3/cret@host", "mqtt://ann:s3%zz@host",
                                 "http://ann:s3cret@host", "mqtt://host:0", "mqtt://host:65536", "mqtt://",
                                 "mqtt://host/a/b", "nats://host?token=s3cret", "mqtt://::1", "host:1883"}) {
            QTest::newRow(text) << text << "" << "";
        }
    }

    void testUrlParsing() {
        QFETCH(QString, text);
        QFETCH(QString, expectedUrl);
        QFETCH(QString, expectedSecret);
        const auto settings = parseBrokerUrl(text.toStdString());
        QVERIFY(!redactBrokerUrl(text.toStdString()).contains("s3"));
        QCOMPARE(settings.has_value(), !expectedUrl.isEmpty());
        if (!settings) {
            QVERIFY(!settings.error().contains("s3"));
            return;
        }
        QCOMPARE(toQString(formatBrokerUrl(*settings)), expectedUrl);
        QCOMPARE(toQString(settings->password + settings->token), expectedSecret);
        BrokerSettings publicSettings = *settings;
        publicSettings.password = publicSettings.token = "";
        QVERIFY(parseBrokerUrl(expectedUrl.toStdString()) == publicSettings);
    }

    void testErrorOmitsACauseThatContainsASecret() {
        const BrokerError error = describeBrokerError({BrokerErrorKind::Other, "bad s3cret"},
                                                      {.host = "host", .password = "s3cret"});
        COMPARE_TEXT(error.message, "The request to mqtt://host:0 failed.");
    }

    void testAnyBytesAreStoredAndSavedExactly() {
        std::string allBytes(256, '\0');
        std::iota(allBytes.begin(), allBytes.end(), '\0');
        const std::vector<std::string> texts{"",       "a",          "\x10-", "\t",          "a\r\n",
                                             allBytes, " [1.0,\n2]", "[1e2]", "\"\\u0041\"", "null"};
        const std::size_t messageCount = texts.size() * (texts.size() + 1);
        MessageQueue queue(SIZE_MAX, SIZE_MAX);
        std::vector<Message> expectedMessages;
        for (std::size_t i = 0; i < messageCount; ++i) {
            Message message{.payload = texts[i % texts.size()]};
            std::vector<MetadataView> metadata;
            if (i / texts.size() < texts.size()) {
                message.key = texts[i / texts.size()];
            }
            if (i % 3 != 0) {
                message.metadata = {{"header.a", "1"}, {"qos", "0"}, {"header.a", texts[i % 7]}};
                metadata = {{"header.a", "1"}, {"qos", "0"}, {"header.a", texts[i % 7]}};
            }
            queue.addMessage({std::optional<std::string_view>(message.key), message.payload, metadata});
            expectedMessages.push_back(message);
        }
        std::string records;
        QVERIFY(queue.takeBatch(records));
        const BlockOptions options = BlockOptions::makeForStore();
        BlockBuilder builder(QByteArray::fromStdString(records), getBrokerRecordFormat().reader, options);
        LiveSource source{.capture = {.detectedFormat = getBrokerRecordFormat()}};
        Store& store = source.capture.store;
        store.append(builder.build(builder.readMessages(0, true)));
        QCOMPARE(store.size(), messageCount);
        for (std::size_t row = 0; row < messageCount; ++row) {
            const Message actual = store.getMessage(row);
            const Message& expected = expectedMessages[row];
            QVERIFY(actual.key == expected.key && actual.payload == expected.payload &&
                    actual.metadata == expected.metadata);
            QCOMPARE(store.getLineNumber(row), row + 1);
        }
        verifyStoresAreEqual(source.toSampleSource().load().store, store);
        std::vector<std::uint32_t> rows(messageCount);
        std::iota(rows.begin(), rows.end(), 0);
        std::string exportedText;
        exportMessages(store, rows, MessageExportFormat::JsonLines,
                       [&](std::string_view bytes) { exportedText += bytes; });
        verifyStoresAreEqual(loadCapture(exportedText).store, store);
    }

    void testMessagesArriveWithMetadataOverMutualTls_data() { addProtocolRows(); }
    void testMessagesArriveWithMetadataOverMutualTls() {
        QFETCH(BrokerProtocol, protocol);
        const BrokerServer broker(protocol, {true, true, "ann", "s3cret"});
        std::vector<MetadataField> metadata{{"reply", "inbox"}, {"header.a", "1"}, {"header.a", "2"}};
        if (protocol == BrokerProtocol::Mqtt) {
            metadata.insert(metadata.begin(), {{"qos", "2"}, {"retain", "true"}});
            metadata.push_back({"correlation-data", "\0\xFF"s});
        }
        LiveCapture capture(broker.settings, {});
        QVERIFY(waitForState(capture, ConnectionState::Connected));
        QVERIFY(publishMessage(broker.settings, makeRawMessage("a", "\0\n\xFF"s, metadata)) ==
                PublishConfirmation::Accepted);
        QVERIFY(waitForMessages(capture, 1));
        capture.requestStop();
        QVERIFY(waitForState(capture, ConnectionState::Stopped));
        const Message message = capture.getSnapshot().capture.store.getMessage(0);
        QVERIFY(message.key == "a" && message.payload == "\0\n\xFF"s);
        QVERIFY(message.payloadKind == PayloadKind::Binary && message.time.ends_with('Z'));
        VERIFY_THAT(std::ranges::is_permutation(message.metadata, metadata), message.toJsonLine());
    }

    void testEachFailureHasItsOwnError_data() { addProtocolRows(); }
    void testEachFailureHasItsOwnError() {
        QFETCH(BrokerProtocol, protocol);
        BrokerServer broker(protocol, {true, true, "ann", "s3cret"});
        const auto verifyError = [&](BrokerErrorKind kind, std::string_view text, auto changeSettings) {
            BrokerSettings settings = broker.settings;
            changeSettings(settings);
            const BrokerError error = getWatchError(settings);
            VERIFY_THAT(error.kind == kind && error.message.contains(text) &&
                            !error.message.contains("s3cret"),
                        "Expected \"" + std::string(text) + "\", actual: " + error.message);
        };
        using enum BrokerErrorKind;
        COMPARE_TEXT(getWatchError(broker.settings).message, "");
        verifyError(WrongCredentials, "password", [](auto& settings) { settings.password = "s3cret2"; });
        verifyError(UntrustedCertificate, "not trusted", [](auto& settings) {
            settings.tls.caCertificatePath = getTestCertificates().unrelatedCaCertificate.toStdString();
        });
        verifyError(UntrustedCertificate, "not trusted",
                    [](auto& settings) { settings.tls.caCertificatePath = ""; });
        // Another name of 127.0.0.1, which the certificate does not list.
        verifyError(UntrustedCertificate, "name", [](auto& settings) { settings.host = "127.1"; });
        verifyError(TlsFailure, "certificate", [](auto& settings) {
            settings.tls.clientCertificatePath = settings.tls.clientKeyPath = "";
        });
        verifyError(InvalidSettings, "cannot be read",
                    [](auto& settings) { settings.tls.clientKeyPath += "x"; });
        // Each would join a group and take its messages.
        verifyError(InvalidSettings, "is invalid", [&](auto& settings) {
            settings.subscriptions = {protocol == BrokerProtocol::Mqtt ? "$share/workers/a" : "a workers"};
        });
        broker.server.kill();
        verifyError(ClosedPort, "Nothing is listening", [](auto&) {});
        QTcpServer silentServer;
        QVERIFY(silentServer.listen(QHostAddress::LocalHost, broker.settings.port));
        verifyError(Timeout, "0.1 s", [](auto& settings) { settings.timeout = 100ms; });
    }

    void testNatsTokenAndPermissions() {
        BrokerServer tokenBroker(BrokerProtocol::Nats, {.extraConfig = "authorization { token: s3cret }"});
        QVERIFY(getWatchError(tokenBroker.settings).kind == BrokerErrorKind::WrongCredentials);
        tokenBroker.settings.token = "s3cret";
        COMPARE_TEXT(getWatchError(tokenBroker.settings).message, "");
        BrokerServer broker(BrokerProtocol::Nats,
                            {false, false, "ann", "s3cret", "publish: a, subscribe: a"});
        broker.settings.subscriptions = {"a", "b"};
        VERIFY_CONTAINS(getWatchError(broker.settings).message, "refused the subscription \"b\"");
        QVERIFY(publishMessage(broker.settings, makeRawMessage("b", "")).error().kind ==
                BrokerErrorKind::RefusedPublish);
        QVERIFY(publishMessage(broker.settings, makeRawMessage("a 0\r\n\r\nPUB a", "")).error().kind ==
                BrokerErrorKind::InvalidSettings);
    }

    // mosquitto accepts version 5, and with an ACL file every subscription, so this server is a mock.
    void testMqttFallsBackToVersion311WithRandomIdAndCleanSession() {
        QTcpServer server;
        QVERIFY(server.listen(QHostAddress::LocalHost));
        QList<QByteArray> connectPackets;
        connect(&server, &QTcpServer::newConnection, [&] {
            QTcpSocket* socket = server.nextPendingConnection();
            connect(socket, &QTcpSocket::readyRead, [&connectPackets, socket] {
                const QByteArray packet = socket->readAll();
                if (packet.startsWith('\x10')) {
                    connectPackets.append(packet);
                    socket->write(QByteArray::fromHex(packet[8] == 5 ? "20020001" : "20020000"));
                } else if (packet.startsWith('\x82')) {
                    socket->write("\x90\x03" + packet.sliced(2, 2) + '\x80');
                }
            });
        });
        for (int i = 0; i < 2; ++i) {
            const LiveCapture capture(BrokerSettings{.host = "localhost", .port = server.serverPort()}, {});
            QVERIFY(waitForState(capture, ConnectionState::Failed));
            VERIFY_CONTAINS(capture.getSnapshot().brokerStatus->error->message,
                            "refused the subscription \"#\"");
        }
        QCOMPARE(connectPackets.size(), 4);
        QCOMPARE(connectPackets[1].sliced(8, 2).toHex(), "0402"); // The version, and only the clean flag.
        QVERIFY(connectPackets[1] != connectPackets[3]);
    }

    // Runs of simple packets bypass libmosquitto. The others, and packets split across reads, must not.
    void testMixedMqttBurstArrivesWhole_data() {
        QTest::addColumn<bool>("usesVersion5");
        QTest::newRow("MQTT 3.1.1") << false;
        QTest::newRow("MQTT 5") << true;
    }
    void testMixedMqttBurstArrivesWhole() {
        QFETCH(bool, usesVersion5);
        std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test is reproducible.
        std::vector<Message> expectedMessages;
        std::string stream;
        for (int i = 0; i < 3000; ++i) {
            const std::size_t kind = random() % 16;
            const std::size_t payloadSize = kind == 0 ? 16300 + random() % 100 : random() % 140;
            Message message = makeRawMessage("k/" + std::to_string(i), std::string(payloadSize, '0'),
                                             {{"qos", kind == 1 ? "1" : "0"}});
            std::string body = std::string{0, static_cast<char>(message.key->size())} + *message.key;
            body += kind == 1 ? "\0\1"s : ""; // The packet id.
            if (kind == 2) {
                message.metadata.push_back({"retain", "true"});
            }
            if (usesVersion5 && kind == 3) {
                message.metadata.push_back({"content-type", "x"});
                body += "\4\3\0\1x"s;
            } else if (usesVersion5) {
                body += '\0';
            }
            body += message.payload;
            stream += static_cast<char>(0x30 + (kind == 1 ? 2 : 0) + (kind == 2 ? 1 : 0));
            for (std::size_t size = body.size(); size > 0; size /= 128) {
                stream += static_cast<char>(size % 128 + (size >= 128 ? 128 : 0));
            }
            stream += body;
            expectedMessages.push_back(std::move(message));
        }
        QTcpServer server;
        QVERIFY(server.listen(QHostAddress::LocalHost));
        const LiveCapture capture(
            BrokerSettings{.host = "127.0.0.1",
                           .port = server.serverPort(),
                           .mqttVersion = usesVersion5 ? MqttVersion::V5 : MqttVersion::V311},
            {});
        QVERIFY(server.waitForNewConnection(20'000));
        QTcpSocket* socket = server.nextPendingConnection();
        for (const char* reply :
             {usesVersion5 ? "2003000000" : "20020000", usesVersion5 ? "900400010000" : "9003000100"}) {
            QVERIFY(socket->waitForReadyRead() && !socket->readAll().isEmpty());
            socket->write(QByteArray::fromHex(reply));
        }
        for (std::size_t offset = 0; offset < stream.size();) {
            const std::size_t chunkSize = 1 + random() % 5000;
            socket->write(QByteArray::fromStdString(stream.substr(offset, chunkSize)));
            socket->flush();
            offset += chunkSize;
        }
        QVERIFY(waitForMessages(capture, expectedMessages.size()));
        const Store store = capture.getSnapshot().capture.store;
        QCOMPARE(store.size(), expectedMessages.size());
        for (std::size_t row = 0; row < store.size(); ++row) {
            const Message actual = store.getMessage(row);
            const Message& expected = expectedMessages[row];
            VERIFY_THAT(actual.key == expected.key && actual.payload == expected.payload &&
                            actual.metadata == expected.metadata,
                        *expected.key);
        }
    }

    void testRestartIsMarkedAsAGap_data() { addProtocolRows(); }
    void testRestartIsMarkedAsAGap() {
        QFETCH(BrokerProtocol, protocol);
        BrokerServer broker(protocol, {true, false, "ann", "s3cret"});
        const LiveCapture capture(broker.settings, {});
        QVERIFY(waitForState(capture, ConnectionState::Connected));
        QVERIFY(publishMessage(broker.settings, makeRawMessage("before", "1")));
        QVERIFY(waitForMessages(capture, 1));
        broker.server.kill();
        QTRY_VERIFY(capture.getSnapshot().brokerStatus->failedAttemptCount > 0);
        QVERIFY(capture.getSnapshot().brokerStatus->state == ConnectionState::Reconnecting);
        broker.server.start();
        QVERIFY(waitForState(capture, ConnectionState::Connected));
        QVERIFY(publishMessage(broker.settings, makeRawMessage("after", "2")));
        QVERIFY(waitForMessages(capture, 2));
        const LiveCapture::Snapshot snapshot = capture.getSnapshot();
        const BrokerStatus& status = *snapshot.brokerStatus;
        QVERIFY(status.gapCount == 1 && status.gaps[0].nextMessageIndex == 1 && status.gaps[0].endTime);
        QVERIFY(!status.error && status.droppedCount == 0);
        QVERIFY(snapshot.capture.store.getMessage(1).metadata.back() ==
                MetadataField("gap", formatBrokerTime(status.gaps[0].startTime)));
    }

    // The timeout exceeds that of the test, so a stop that waited for the connection would fail it.
    void testStopEndsAHangingConnect_data() { addProtocolRows(); }
    void testStopEndsAHangingConnect() {
        QFETCH(BrokerProtocol, protocol);
        QTcpServer server;
        QVERIFY(server.listen(QHostAddress::LocalHost));
        const BrokerSettings settings{
            .protocol = protocol, .host = "127.0.0.1", .port = server.serverPort(), .timeout = 1h};
        LiveCapture capture(settings, {});
        QVERIFY(server.waitForNewConnection(20'000));
        capture.requestStop();
        QVERIFY(waitForState(capture, ConnectionState::Stopped));
        std::stop_source stopSource;
        auto result = std::async(std::launch::async, [&] {
            return publishMessage(settings, makeRawMessage("a", ""), stopSource.get_token());
        });
        const bool hasConnected = server.waitForNewConnection(20'000);
        stopSource.request_stop();
        QVERIFY(hasConnected && result.get().error().kind == BrokerErrorKind::Cancelled);
    }

    void testFullQueueCountsAndMarksEachDroppedMessage() {
        MessageQueue queue(1, SIZE_MAX);
        for (int i = 0; i < 4; ++i) {
            queue.addMessage({"a", "1"});
        }
        std::string records;
        QVERIFY(queue.takeBatch(records) && records.ends_with("Z\ta\t1\n"));
        queue.addMessage({"a", "2"});
        QVERIFY(queue.takeBatch(records) && records.ends_with("Z\ta\t2\tdropped\t3\n"));
        queue.addMessage({"a", "3"});
        queue.discardBatches();
        QVERIFY(queue.getCounts().acceptedCount == 2 && queue.getCounts().droppedCount == 4);
    }

    void testBurstIsStoredOrCounted() {
        constexpr std::size_t messageCount = 30'000;
        const BrokerServer broker(BrokerProtocol::Nats);
        const LiveCapture capture(broker.settings, {.maxMessageCount = 10'000});
        QVERIFY(waitForState(capture, ConnectionState::Connected));
        std::stop_source stopSource;
        std::size_t storedCount = 0;
        bool hasPublished = false;
        BrokerStreamOptions options{
            .stopToken = stopSource.get_token(), .duration = 20s, .maxQueuedBytes = 1000};
        options.onStatus = [&](const BrokerStatus& status) {
            if (status.state == ConnectionState::Connected && !std::exchange(hasPublished, true)) {
                publishNatsBurst(broker.settings, messageCount);
            } else if (storedCount + status.droppedCount >= messageCount) {
                stopSource.request_stop();
            }
        };
        const BrokerStatus status = streamBroker(
            broker.settings, options, [&](const BlockPtr& block) { storedCount += block->size(); });
        QVERIFY(status.droppedCount > 0);
        QCOMPARE(storedCount + status.droppedCount, messageCount);
        QVERIFY(waitForMessages(capture, messageCount));
        const LiveCapture::Snapshot snapshot = capture.getSnapshot();
        QCOMPARE(snapshot.getReceivedCount(), messageCount);
        QVERIFY(snapshot.capture.store.size() <= 10'000 && snapshot.brokerStatus->droppedCount == 0);
    }
};

QTEST_GUILESS_MAIN(LiveBrokersTest)
#include "live_brokers_test.moc"
