#include "tests/brokers/protocol_server.h"

#include "tests/support/assertions.h"
#include "tests/support/broker_servers.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <format>

namespace matchbench::test {
namespace {

struct ServerCredentials {
    QString certificate;
    QString key;
};

ServerCredentials getServerCredentials(ServerTls tls) {
    const TestCertificates& certificates = getTestCertificates();
    if (tls == ServerTls::WrongHostName) {
        return {certificates.clientCertificate, certificates.clientKey};
    }
    return {certificates.serverCertificate, certificates.serverKey};
}

QStringList makeRedisArguments(const BrokerSettings& settings, const ProtocolServerOptions& options) {
    const QString port = QString::number(settings.port);
    QStringList arguments{
        "--bind",       "127.0.0.1",           "--save", "",
        "--dbfilename", "matchbench-none.rdb", "--port", settings.tls.isEnabled ? "0" : port};
    if (settings.tls.isEnabled) {
        const auto [certificate, key] = getServerCredentials(options.tls);
        arguments << "--tls-port" << port << "--tls-cert-file" << certificate << "--tls-key-file" << key
                  << "--tls-ca-cert-file" << getTestCertificates().caCertificate << "--tls-auth-clients"
                  << (options.tls == ServerTls::RequiresClientCertificate ? "yes" : "no");
    }
    if (options.requiresPassword) {
        arguments << "--requirepass" << "admin-password" << "--user" << toQString(settings.username) << "on"
                  << '>' + toQString(settings.password) << options.redisPermissions;
    }
    return arguments;
}

std::string formatZenohConfig(const ProtocolServer& server, const ProtocolServerOptions& options) {
    const BrokerSettings& settings = server.settings;
    std::string transport = "shared_memory: {enabled: false},";
    if (settings.tls.isEnabled) {
        const auto [certificate, key] = getServerCredentials(options.tls);
        transport += std::format("link: {{tls: {{listen_certificate: '{}', listen_private_key: '{}', "
                                 "root_ca_certificate: '{}', enable_mtls: {}}}}},",
                                 certificate.toStdString(), key.toStdString(), settings.tls.caCertificatePath,
                                 options.tls == ServerTls::RequiresClientCertificate);
    }
    if (options.requiresPassword) {
        const QString path =
            server.directory.createFile("users", settings.username + ':' + settings.password + '\n');
        transport += std::format("auth: {{usrpwd: {{dictionary_file: '{}'}}}},", path.toStdString());
    }
    return std::format("{{mode: 'router', listen: {{endpoints: ['{}/127.0.0.1:{}']}}, transport: {{{}}}, {}"
                       "scouting: {{delay: 0, multicast: {{enabled: false}}, gossip: {{enabled: false}}}}}}",
                       settings.tls.isEnabled ? "tls" : "tcp", settings.port, transport, options.zenohConfig);
}

std::string formatGatewayConfig(const ProtocolServer& server, const ProtocolServerOptions& options) {
    QJsonObject config{{"port", server.settings.port},
                       {"upstream_port", server.cluster->getBootstrapPort()},
                       {"log", server.directory.createFile("requests", "")},
                       {"mechanism", options.requiresPassword ? options.saslMechanism : ""},
                       {"username", toQString(server.settings.username)},
                       {"password", toQString(server.settings.password)}};
    if (server.settings.tls.isEnabled) {
        config["certificate"] = getServerCredentials(options.tls).certificate;
        config["key"] = getServerCredentials(options.tls).key;
    }
    if (options.tls == ServerTls::RequiresClientCertificate) {
        config["client_ca"] = getTestCertificates().caCertificate;
    }
    return QJsonDocument(config).toJson().toStdString();
}

} // namespace

MockCluster::MockCluster(int brokerCount) {
    rd_kafka_conf_t* config = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(config, nullptr);
    m_client.reset(rd_kafka_new(RD_KAFKA_PRODUCER, config, nullptr, 0), rd_kafka_destroy);
    m_cluster.reset(rd_kafka_mock_cluster_new(m_client.get(), brokerCount), rd_kafka_mock_cluster_destroy);
    // Before version 4, a Metadata request always creates its topics.
    constexpr std::int16_t metadataApiKey = 3;
    rd_kafka_mock_set_apiversion(getHandle(), metadataApiKey, 0, 4);
    rd_kafka_mock_topic_create(getHandle(), "events", 2, brokerCount);
}

std::uint16_t MockCluster::getBootstrapPort() const {
    return QString(rd_kafka_mock_cluster_bootstraps(getHandle()))
        .section(',', 0, 0)
        .section(':', 1)
        .toUShort();
}

ProtocolServer::ProtocolServer(BrokerProtocol protocol, const ProtocolServerOptions& options)
    : settings{.protocol = protocol, .host = "127.0.0.1", .port = findFreePort(), .clientId = "test"} {
    if (options.requiresPassword) {
        settings.username = "ann";
        settings.password = "s3cret~Value";
    }
    if (options.tls != ServerTls::Disabled) {
        settings.tls = {true, getTestCertificates().caCertificate.toStdString()};
    }
    if (options.tls == ServerTls::RequiresClientCertificate) {
        settings.tls.clientCertificatePath = getTestCertificates().clientCertificate.toStdString();
        settings.tls.clientKeyPath = getTestCertificates().clientKey.toStdString();
    }
    if (protocol == BrokerProtocol::Redis) {
        process = std::make_unique<ServerProcess>("redis-server", makeRedisArguments(settings, options),
                                                  settings.port);
    } else if (protocol == BrokerProtocol::Zenoh) {
        const QString configPath = directory.createFile("router.json5", formatZenohConfig(*this, options));
        process = std::make_unique<ServerProcess>("zenoh-node", QStringList{configPath}, settings.port);
    } else {
        settings.topic = "events";
        cluster = std::make_unique<MockCluster>(1);
        const QStringList arguments{
            "--disable-gems", getDataPath("../brokers/kafka_gateway.rb"),
            directory.createFile("gateway.json", formatGatewayConfig(*this, options))};
        process = std::make_unique<ServerProcess>("ruby", arguments, settings.port);
    }
}

QStringList ProtocolServer::readRequestLog() const {
    return toQString(readFileContent(directory.filePath("requests"))).split('\n', Qt::SkipEmptyParts);
}

} // namespace matchbench::test
