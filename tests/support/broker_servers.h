// Certificates and brokers with TLS and authentication, on the loopback interface.
#pragma once

#include "core/sources/broker_settings.h"
#include "tests/support/process.h"

#include <memory>

namespace matchbench::test {

// Paths of PEM files. The server certificate is valid for localhost and 127.0.0.1.
struct TestCertificates {
    QString caCertificate;
    QString serverCertificate;
    QString serverKey;
    QString clientCertificate;
    QString clientKey;
    QString unrelatedCaCertificate; // Has signed none of the others.
};

// Generated on first use, and removed at exit.
const TestCertificates& getTestCertificates();

struct BrokerServerOptions {
    bool usesTls = false;
    bool requiresClientCertificate = false;
    // If set, the only user, with `password`. Otherwise, clients are anonymous.
    std::string username;
    std::string password;
    // For mosquitto, the text of an ACL file. For NATS, the members of the user's `permissions` block.
    std::string permissions;
    std::string extraConfig; // Appended to the server's config.
};

// A mosquitto or a nats-server. `server.kill()` and `server.start()` restart it on the same port.
struct BrokerServer {
    BrokerServer(BrokerProtocol protocol, const BrokerServerOptions& options = {});

    TemporaryDirectory directory;
    BrokerSettings settings; // With the credentials and certificates that the server accepts.
    QString configPath;
    ServerProcess server;
};

} // namespace matchbench::test
