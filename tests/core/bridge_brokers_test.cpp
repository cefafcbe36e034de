// Compares routes with two mosquitto brokers on 127.0.0.1 that a generated config bridges. A message on
// $sync, which no wildcard matches, is the barrier after which every previous message has crossed.
#include "core/routes/route_table.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QRegularExpression>
#include <QTcpSocket>

#include <format>
#include <map>
#include <random>

using namespace matchbench;
using namespace matchbench::test;

namespace {

// An MQTT 3.1.1 client that subscribes to # and to `barrierTopic`. Every packet is shorter than 128 bytes.
class TopicObserver {
public:
    TopicObserver(const ServerProcess& server, std::string barrierTopic)
        : m_barrierTopic(std::move(barrierTopic)) {
        m_socket.connectToHost(QHostAddress::LocalHost, server.getPort().toUShort());
        if (!m_socket.waitForConnected()) {
            qFatal("The broker did not accept a connection.");
        }
        m_socket.setSocketOption(QAbstractSocket::LowDelayOption, 1);
        sendPacket(0x10, encodeString("MQTT") + std::string{4, 2, 0, 0} + encodeString("observer"));
        sendPacket(0x82, std::string{0, 1} + encodeString("#") + '\0' + encodeString(m_barrierTopic) + '\0');
    }

    // The payload is the topic, which identifies the message after it is renamed.
    void publishTopic(const std::string& topic, bool isRetained = false) {
        sendPacket(isRetained ? 0x31 : 0x30, encodeString(topic) + topic);
    }

    // Returns the topic and the payload.
    std::pair<std::string, std::string> readMessage() {
        while (true) {
            const std::string header = readBytes(2);
            const std::string body = readBytes(header[1]);
            if ((header[0] & 0xF0) == 0x30) {
                const std::size_t topicSize = static_cast<unsigned char>(body[1]);
                return {body.substr(2, topicSize), body.substr(2 + topicSize)};
            }
        }
    }

    // Returns the topics of the messages by their payload. `peer` is connected to the other broker.
    std::map<std::string, std::vector<std::string>> readUntilBarrier(TopicObserver& peer) {
        peer.publishTopic(m_barrierTopic);
        std::map<std::string, std::vector<std::string>> topicsByPayload;
        for (auto message = readMessage(); message.first != m_barrierTopic; message = readMessage()) {
            topicsByPayload[message.second].push_back(message.first);
        }
        return topicsByPayload;
    }

private:
    static std::string encodeString(const std::string& text) {
        return std::string{'\0', static_cast<char>(text.size())} + text;
    }

    void sendPacket(int type, const std::string& body) {
        m_socket.write(QByteArray::fromStdString(
            std::string{static_cast<char>(type), static_cast<char>(body.size())} + body));
        m_socket.flush();
    }

    std::string readBytes(qint64 byteCount) {
        while (m_socket.bytesAvailable() < byteCount) {
            if (!m_socket.waitForReadyRead()) {
                qFatal("No packet arrived before the timeout.");
            }
        }
        return m_socket.read(byteCount).toStdString();
    }

    QTcpSocket m_socket;
    std::string m_barrierTopic;
};

class BridgeFixture {
public:
    // Each of `connections` has the options of one bridge. The last one carries the barriers.
    explicit BridgeFixture(const std::vector<std::string>& connections)
        : m_remoteBroker(startMosquitto(m_remoteDirectory, "set_tcp_nodelay true")),
          m_remote(*m_remoteBroker, "$sync/out") {
        // The bridge subscribes in config order, so this retained message arrives after its last
        // subscription.
        m_remote.publishTopic("$sync/in", true);
        std::string text;
        for (std::size_t i = 0; i < connections.size(); ++i) {
            text += std::format(
                "connection c{}\naddress 127.0.0.1:{}\nnotifications false\nrestart_timeout 1\n{}", i,
                m_remoteBroker->getPort().toStdString(), connections[i]);
        }
        m_includeDirectory.createFile("bridge.conf", text + "topic $sync/out out\ntopic $sync/in in\n");
        m_localBroker = startMosquitto(m_localDirectory,
                                       "set_tcp_nodelay true\ninclude_dir " + m_includeDirectory.path());
        m_local.emplace(*m_localBroker, "$sync/in");
        m_local->readMessage();
    }

    RouteDecision routeTopic(const RouteRequest& request) const {
        const QString path = m_localDirectory.filePath("mosquitto.conf");
        return loadRouteTable({path.toStdString(), readFileContent(path)}, "mosquitto-conf")
            .value()
            ->routeKey(request);
    }

    TopicObserver& getSender(RouteDirection direction) {
        return direction == RouteDirection::In ? m_remote : *m_local;
    }
    TopicObserver& getReceiver(RouteDirection direction) {
        return direction == RouteDirection::In ? *m_local : m_remote;
    }
    std::string readBridgeConfig() const {
        return readFileContent(m_includeDirectory.filePath("bridge.conf"));
    }

private:
    TemporaryDirectory m_remoteDirectory;
    TemporaryDirectory m_localDirectory;
    TemporaryDirectory m_includeDirectory;
    std::unique_ptr<ServerProcess> m_remoteBroker;
    TopicObserver m_remote;
    std::unique_ptr<ServerProcess> m_localBroker;
    std::optional<TopicObserver> m_local;
};

class BridgeGenerator {
public:
    explicit BridgeGenerator(unsigned seed) : m_random(seed) {}

    std::string pickOption(std::string_view options) {
        const std::vector<std::string_view> parts = splitString(options, '|');
        return std::string(parts[m_random() % parts.size()]);
    }

    std::string generateConnection(bool hasQuotes) {
        std::string text = pickOption("|try_private false\n|try_private false\n");
        text += pickOption("||bridge_protocol_version mqttv50\n|bridge_attempt_unsubscribe false\n");
        for (int i = 0; i < 5; ++i) {
            const std::string pattern =
                pickOption(hasQuotes ? R"(#|a/#|"a b/+")" : R"(#|a/#|a/#|+/b|a/+|b|"")");
            text += "topic " + pattern + pickOption(" in| out| both| OUT");
            text += pattern == "\"\""
                        ? " 0 a b"
                        : pickOption(R"(|| 1| 0 l/| 0 "" r/| 1 l/ r/| 0 l/ ""| l/ r/| 0 # l/ r/| 0 a/ #r/)");
            text += '\n';
        }
        return text;
    }

private:
    std::mt19937 m_random;
};

} // namespace

class BridgeBrokersTest : public QObject {
    Q_OBJECT

private slots:
    void testGeneratedBridges() {
        SKIP_ON_WINDOWS();
        const QString helpText = toQString(runProgram("mosquitto", {"-h"}).standardOutput);
        const BrokerVersion version =
            parseBrokerVersion(
                QRegularExpression("\\d+\\.\\d+\\.\\d+").match(helpText).captured().toStdString())
                .value();
        std::vector<std::string> topics;
        for (const std::string prefix : {"", "l/", "r/"}) {
            for (const char* suffix : {"a", "b", "a/b", "a/a/b", "l", "r", "a b/c"}) {
                topics.push_back(prefix + suffix);
            }
        }
        int loopCount = 0;
        int renamedCount = 0;
        for (int seed = 1; seed <= std::max(20, qEnvironmentVariableIntValue("ACCESS_SEED_COUNT")); ++seed) {
            BridgeGenerator generator(static_cast<unsigned>(seed));
            BridgeFixture fixture({generator.generateConnection(version.minorNumber > 0 && seed % 4 == 0)});
            for (const RouteDirection direction : {RouteDirection::In, RouteDirection::Out}) {
                TopicObserver& sender = fixture.getSender(direction);
                TopicObserver& receiver = fixture.getReceiver(direction);
                for (const std::string& topic : topics) {
                    sender.publishTopic(topic);
                }
                auto namesByTopic = receiver.readUntilBarrier(sender);
                auto copiesByTopic = sender.readUntilBarrier(receiver);
                for (const std::string& topic : topics) {
                    const RouteDecision decision = fixture.routeTopic({direction, topic, version});
                    const bool hasLoop = std::ranges::contains(decision.findings, RouteFinding::Kind::Loop,
                                                               &RouteFinding::kind);
                    std::vector<std::string>& names = namesByTopic[topic];
                    removeDuplicates(names); // Overlapping subscriptions may each deliver a copy.
                    const bool hasReturned = copiesByTopic[topic].size() > 1; // The first is the original.
                    VERIFY_THAT(decision.effect != RouteEffect::Unknown && names == decision.names &&
                                    hasLoop == hasReturned,
                                std::format("seed {}, {} {}: arrived as [{}], hasReturned is {}. {}\n{}",
                                            seed, direction == RouteDirection::In ? "in" : "out", topic,
                                            joinStrings(names, ", "), hasReturned,
                                            decision.findings.back().reason, fixture.readBridgeConfig()));
                    loopCount += hasLoop ? 1 : 0;
                    renamedCount += !names.empty() && names[0] != topic ? 1 : 0;
                }
            }
        }
        QVERIFY(loopCount > 0);
        QVERIFY(renamedCount > 0);
    }

    void testTwoConnectionsLoopDespiteTryPrivate() {
        SKIP_ON_WINDOWS();
        // The retained message reaches the remote broker whenever the first bridge connects.
        BridgeFixture fixture({"topic # out 0 l/ r/\n", "topic # in 0 l/ r/\n"});
        VERIFY_CONTAINS(fixture.routeTopic({RouteDirection::Out, "l/a"}).findings[1].reason, "endlessly");
        fixture.getSender(RouteDirection::Out).publishTopic("l/a", true);
        for (int i = 0; i < 20; ++i) {
            COMPARE_TEXT(fixture.getReceiver(RouteDirection::Out).readMessage().first, "r/a");
        }
    }
};

QTEST_GUILESS_MAIN(BridgeBrokersTest)
#include "bridge_brokers_test.moc"
