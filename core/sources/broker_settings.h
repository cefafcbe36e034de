// The settings of a broker connection, and the errors of one. Value types that depend only on the standard
// library, so that broker modules can use them.
#pragma once

#include <chrono>
#include <cstdint>
#include <expected>
#include <string>
#include <utility>
#include <vector>

namespace matchbench {

enum class BrokerProtocol : std::uint8_t { Mqtt, Nats, Zenoh, Kafka, Redis };

// Automatic tries version 5, then 3.1.1 if the broker refuses that version.
enum class MqttVersion : std::uint8_t { Automatic, V311, V5 };

// The server's certificate and host name are always verified. Paths are UTF-8 and name PEM files.
struct TlsSettings {
    bool isEnabled = false;
    std::string caCertificatePath; // If empty, the system's certificates are trusted.
    std::string clientCertificatePath;
    std::string clientKeyPath;

    bool operator==(const TlsSettings&) const = default;
};

struct BrokerSettings {
    BrokerProtocol protocol = BrokerProtocol::Mqtt;
    std::string host; // An IPv6 address has no brackets.
    std::uint16_t port = 0;
    std::string topic; // The path of a Kafka URL, without its leading slash.
    std::string username;
    // Secrets: never saved, printed or put in an error.
    std::string password;
    std::string token;
    TlsSettings tls;
    MqttVersion mqttVersion = MqttVersion::Automatic;
    // If empty, the core generates a random id, so a module always receives one.
    std::string clientId;
    // The filters to watch, in the protocol's own syntax. If empty, getDefaultSubscriptions() applies. A
    // module subscribes only in BrokerConnection::subscribe().
    std::vector<std::string> subscriptions;
    // For connecting, and for each confirmation.
    std::chrono::milliseconds timeout{5000};
    // The username is a URL's whole userinfo, which may have been meant as a token, so it is never printed.
    bool isUsernameSecret = false;

    bool operator==(const BrokerSettings&) const = default;
};

enum class BrokerErrorKind : std::uint8_t {
    InvalidSettings, // Also an invalid filter or key.
    ModuleUnavailable,
    HostNotFound,
    ClosedPort,
    Timeout,
    WrongCredentials,
    UntrustedCertificate, // Of the server: an unknown issuer, another host name, or expiry.
    TlsFailure,           // Any other handshake failure, such as a refused client certificate.
    RefusedSubscription,
    RefusedPublish,
    ConnectionLost,
    Cancelled,
    Other,
};

struct BrokerError {
    BrokerErrorKind kind = BrokerErrorKind::Other;
    // From a module: only the cause, such as the broker's own text; may be empty. From the core's functions:
    // complete sentences for the user, which name the broker and contain no secret.
    std::string message;

    bool operator==(const BrokerError&) const = default;
};

template <typename T>
using BrokerResult = std::expected<T, BrokerError>;

inline std::unexpected<BrokerError> makeBrokerError(BrokerErrorKind kind, std::string message = {}) {
    return std::unexpected(BrokerError{kind, std::move(message)});
}

} // namespace matchbench
