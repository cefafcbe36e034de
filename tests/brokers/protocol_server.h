// A redis-server, a libzenohc router or librdkafka's mock cluster, on the loopback interface.
#pragma once

#include "core/sources/broker_settings.h"
#include "tests/support/process.h"

#include <QStringList>

#include <memory>

struct rd_kafka_s;
struct rd_kafka_mock_cluster_s;

namespace matchbench::test {

enum class ServerTls : std::uint8_t { Disabled, Enabled, WrongHostName, RequiresClientCertificate };

struct ProtocolServerOptions {
    ServerTls tls = ServerTls::Disabled;
    bool requiresPassword = false;
    QString saslMechanism = "SCRAM-SHA-512";
    QStringList redisPermissions{"allchannels", "allcommands"};
    std::string zenohConfig; // Additional members of the router's config.
};

// Has the topic "events", with two partitions.
class MockCluster {
public:
    explicit MockCluster(int brokerCount);
    rd_kafka_mock_cluster_s* getHandle() const { return m_cluster.get(); }
    std::uint16_t getBootstrapPort() const;

private:
    std::shared_ptr<rd_kafka_s> m_client;
    std::shared_ptr<rd_kafka_mock_cluster_s> m_cluster;
};

struct ProtocolServer {
    explicit ProtocolServer(BrokerProtocol protocol, const ProtocolServerOptions& options = {});
    // For Kafka: the API key of each request, and the name of each offered SASL mechanism.
    QStringList readRequestLog() const;

    TemporaryDirectory directory;
    BrokerSettings settings; // With the credentials and certificates that the server accepts.
    std::unique_ptr<MockCluster> cluster;
    std::unique_ptr<ServerProcess> process; // For Kafka, kafka_gateway.rb.
};

} // namespace matchbench::test
