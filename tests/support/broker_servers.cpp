#include "tests/support/broker_servers.h"

#include <QFile>

#include <format>

namespace matchbench::test {
namespace {

void runSetupProgram(const QString& name, const QStringList& arguments) {
    if (const ProcessResult result = runProgram(name, arguments); result.exitCode != 0) {
        qFatal("%s failed: %s", qPrintable(name), result.standardError.c_str());
    }
}

// Writes NAME.pem and NAME.key. The certificate is a self-signed CA if `subjectAltName` is empty.
void createCertificate(const TemporaryDirectory& directory, const QString& name,
                       const QString& subjectAltName = {}) {
    const QString keyPath = directory.filePath(name + ".key");
    QStringList arguments =
        QString("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes").split(' ');
    arguments << "-subj" << "/CN=" + name << "-keyout" << keyPath << "-out"
              << directory.filePath(name + ".pem");
    if (!subjectAltName.isEmpty()) {
        arguments << "-CA" << directory.filePath("ca.pem") << "-CAkey" << directory.filePath("ca.key")
                  << "-addext" << "basicConstraints=critical,CA:FALSE" << "-addext"
                  << "subjectAltName=" + subjectAltName;
    }
    runSetupProgram("openssl", arguments);
    QFile::setPermissions(keyPath, QFile::permissions(keyPath) | QFile::ReadOther);
}

BrokerSettings makeClientSettings(BrokerProtocol protocol, const BrokerServerOptions& options) {
    BrokerSettings settings{.protocol = protocol,
                            .host = "127.0.0.1",
                            .port = findFreePort(),
                            .username = options.username,
                            .password = options.password};
    if (options.usesTls) {
        settings.tls = {true, getTestCertificates().caCertificate.toStdString()};
    }
    if (options.requiresClientCertificate) {
        settings.tls.clientCertificatePath = getTestCertificates().clientCertificate.toStdString();
        settings.tls.clientKeyPath = getTestCertificates().clientKey.toStdString();
    }
    return settings;
}

QString writeMosquittoConfig(const TemporaryDirectory& directory, std::uint16_t port,
                             const BrokerServerOptions& options) {
    std::string config = std::format("listener {} 127.0.0.1\nallow_anonymous {}\nlog_dest none\n", port,
                                     options.username.empty());
    if (options.usesTls) {
        const TestCertificates& certificates = getTestCertificates();
        config += std::format("cafile {}\ncertfile {}\nkeyfile {}\nrequire_certificate {}\n",
                              certificates.caCertificate.toStdString(),
                              certificates.serverCertificate.toStdString(),
                              certificates.serverKey.toStdString(), options.requiresClientCertificate);
    }
    if (!options.username.empty()) {
        const QString path =
            directory.createFile("passwords", options.username + ':' + options.password + '\n');
        runSetupProgram("mosquitto_passwd", {"-U", path});
        config += std::format("password_file {}\n", path.toStdString());
    }
    if (!options.permissions.empty()) {
        config +=
            std::format("acl_file {}\n", directory.createFile("acl", options.permissions).toStdString());
    }
    return directory.createFile("mosquitto.conf", config + options.extraConfig + '\n');
}

QString writeNatsConfig(const TemporaryDirectory& directory, std::uint16_t port,
                        const BrokerServerOptions& options) {
    std::string config = std::format("listen: \"127.0.0.1:{}\"\n", port);
    if (options.usesTls) {
        const TestCertificates& certificates = getTestCertificates();
        config += std::format("tls {{ ca_file: \"{}\", cert_file: \"{}\", key_file: \"{}\", verify: {} }}\n",
                              certificates.caCertificate.toStdString(),
                              certificates.serverCertificate.toStdString(),
                              certificates.serverKey.toStdString(), options.requiresClientCertificate);
    }
    if (!options.username.empty()) {
        config += std::format("authorization {{ users = [{{ user: \"{}\", password: \"{}\"\n",
                              options.username, options.password);
        if (!options.permissions.empty()) {
            config += std::format("permissions: {{\n{}\n}}\n", options.permissions);
        }
        config += "}] }\n";
    }
    return directory.createFile("nats.conf", config + options.extraConfig + '\n');
}

} // namespace

const TestCertificates& getTestCertificates() {
    static const TemporaryDirectory directory;
    static const TestCertificates certificates = [] {
        createCertificate(directory, "ca");
        createCertificate(directory, "unrelated-ca");
        createCertificate(directory, "server", "DNS:localhost,IP:127.0.0.1");
        createCertificate(directory, "client", "DNS:client");
        return TestCertificates{directory.filePath("ca.pem"),     directory.filePath("server.pem"),
                                directory.filePath("server.key"), directory.filePath("client.pem"),
                                directory.filePath("client.key"), directory.filePath("unrelated-ca.pem")};
    }();
    return certificates;
}

BrokerServer::BrokerServer(BrokerProtocol protocol, const BrokerServerOptions& options)
    : settings(makeClientSettings(protocol, options)),
      configPath(protocol == BrokerProtocol::Mqtt ? writeMosquittoConfig(directory, settings.port, options)
                                                  : writeNatsConfig(directory, settings.port, options)),
      server(protocol == BrokerProtocol::Mqtt ? "mosquitto" : "nats-server", {"-c", configPath},
             settings.port) {}

} // namespace matchbench::test
