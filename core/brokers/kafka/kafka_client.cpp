#include "core/brokers/kafka/kafka_client.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

namespace matchbench {
namespace {

using KafkaProperties = std::vector<std::pair<const char*, std::string>>;

KafkaProperties makeProperties(rd_kafka_type_t type, const BrokerSettings& settings,
                               const std::string& saslMechanism) {
    const std::string host = settings.host.contains(':') ? '[' + settings.host + ']' : settings.host;
    const std::string transport = settings.tls.isEnabled ? "ssl" : "plaintext";
    KafkaProperties properties{{"bootstrap.servers", host + ':' + std::to_string(settings.port)},
                               {"client.id", settings.clientId},
                               {"security.protocol", saslMechanism.empty() ? transport : "sasl_" + transport},
                               {"allow.auto.create.topics", "false"},
                               {"socket.keepalive.enable", "true"},
                               {"socket.nagle.disable", "true"},
                               {"reconnect.backoff.ms", "20"}};
    if (type == RD_KAFKA_CONSUMER) {
        properties.insert(properties.end(),
                          {{"enable.auto.commit", "false"},
                           {"enable.auto.offset.store", "false"},
                           {"enable.partition.eof", "true"},
                           // The default skips expired records without a report.
                           {"auto.offset.reset", "error"},
                           {"fetch.wait.max.ms", "100"},
                           // A full queue pauses fetching for a second. Its bytes stay limited.
                           {"queued.min.messages", "1000000"}});
    } else {
        properties.insert(properties.end(), {{"acks", "all"},
                                             {"linger.ms", "0"},
                                             {"retries", "0"}, // A retry can duplicate the record.
                                             {"message.max.bytes", "1000000000"}, // The broker has the limit.
                                             {"partitioner", "murmur2_random"}}); // As in the Java client.
    }
    if (!saslMechanism.empty()) {
        properties.insert(properties.end(), {{"sasl.mechanism", saslMechanism},
                                             {"sasl.username", settings.username},
                                             {"sasl.password", settings.password}});
    }
    if (settings.tls.isEnabled) {
        const TlsSettings& tls = settings.tls;
        properties.emplace_back("ssl.endpoint.identification.algorithm", "https");
        if (!tls.caCertificatePath.empty()) {
            properties.emplace_back("ssl.ca.location", tls.caCertificatePath);
        }
        if (!tls.clientCertificatePath.empty()) {
            properties.emplace_back("ssl.certificate.location", tls.clientCertificatePath);
            properties.emplace_back("ssl.key.location", tls.clientKeyPath.empty() ? tls.clientCertificatePath
                                                                                  : tls.clientKeyPath);
        }
    }
    return properties;
}

BrokerErrorKind classifyConnectionError(rd_kafka_resp_err_t code, std::string_view reason) {
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
        return BrokerErrorKind::WrongCredentials;
    }
    if (code == RD_KAFKA_RESP_ERR__RESOLVE) {
        return BrokerErrorKind::HostNotFound;
    }
    if (reason.contains("certificate verify failed") || reason.contains("verify broker certificate")) {
        return BrokerErrorKind::UntrustedCertificate;
    }
    if (code == RD_KAFKA_RESP_ERR__SSL || reason.contains("SSL handshake") ||
        reason.contains("SSL routines")) {
        return BrokerErrorKind::TlsFailure;
    }
    return reason.contains("Connection refused") ? BrokerErrorKind::ClosedPort : BrokerErrorKind::Other;
}

// The second form is that of an immediate failure.
bool isTcpConnectError(std::string_view reason) {
    return reason.contains("Connect to ") || reason.contains("Failed to connect to ");
}

// Removes the broker's name, the connection's state and the advice about librdkafka's own properties.
std::string extractErrorCause(std::string_view reason) {
    if (const std::size_t index = reason.find(": "); index != std::string_view::npos) {
        reason.remove_prefix(index + 2);
    }
    if (reason.contains("security.protocol") || reason.contains("api.version.request")) {
        return "the broker closed the connection; it may require TLS or a user name and password";
    }
    for (const std::string_view suffix : {" (after ", ": broker certificate could not be verified"}) {
        reason = reason.substr(0, reason.find(suffix));
    }
    return std::string(reason);
}

} // namespace

BrokerResult<std::unique_ptr<KafkaClient>> KafkaClient::connectToCluster(rd_kafka_type_t type,
                                                                         const BrokerSettings& settings,
                                                                         const std::string& saslMechanism,
                                                                         const std::stop_token& stopToken) {
    auto client = std::make_unique<KafkaClient>(settings);
    const auto metadata = client->createHandle(type, saslMechanism).and_then([&] {
        return client->fetchMetadata(nullptr, stopToken);
    });
    if (!metadata) {
        return std::unexpected(metadata.error());
    }
    // Discards the errors of the host's other addresses.
    rd_kafka_poll(client->m_handle, 0);
    client->m_isConnected = true;
    client->m_areAllBrokersDown = false;
    client->m_lastError.reset();
    return client;
}

KafkaClient::~KafkaClient() {
    for (const auto& [name, topic] : m_topics) {
        rd_kafka_topic_destroy(topic);
    }
    if (m_handle != nullptr) {
        rd_kafka_destroy(m_handle);
    }
}

BrokerResult<void> KafkaClient::createHandle(rd_kafka_type_t type, const std::string& saslMechanism) {
    std::array<char, 512> errorText{};
    rd_kafka_conf_t* config = rd_kafka_conf_new();
    for (const auto& [name, value] : makeProperties(type, m_settings, saslMechanism)) {
        if (rd_kafka_conf_set(config, name, value.c_str(), errorText.data(), errorText.size()) !=
            RD_KAFKA_CONF_OK) {
            rd_kafka_conf_destroy(config);
            // `errorText` quotes the value, which may be the password.
            return makeBrokerError(BrokerErrorKind::InvalidSettings,
                                   std::string("librdkafka rejected ") + name);
        }
    }
    rd_kafka_conf_set_opaque(config, this);
    rd_kafka_conf_set_log_cb(config, nullptr);
    rd_kafka_conf_set_error_cb(config, [](rd_kafka_t*, int code, const char* reason, void* client) {
        static_cast<KafkaClient*>(client)->recordError(static_cast<rd_kafka_resp_err_t>(code), reason);
    });
    if (type == RD_KAFKA_PRODUCER) {
        rd_kafka_conf_set_dr_msg_cb(config, [](rd_kafka_t*, const rd_kafka_message_t* message, void* client) {
            static_cast<KafkaClient*>(client)->m_deliveryResult = message->err;
        });
    }
    if (saslMechanism == "OAUTHBEARER") {
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(
            config, [](rd_kafka_t* handle, const char*, void* client) {
                auto& self = *static_cast<KafkaClient*>(client);
                // The expiry only schedules the next call. The broker checks the token's own.
                const auto expiryTime = std::chrono::time_point_cast<std::chrono::milliseconds>(
                    std::chrono::system_clock::now() + std::chrono::hours(1));
                std::array<char, 512> tokenErrorText{};
                if (rd_kafka_oauthbearer_set_token(handle, self.m_settings.token.c_str(),
                                                   expiryTime.time_since_epoch().count(), "matchbench",
                                                   nullptr, 0, tokenErrorText.data(),
                                                   tokenErrorText.size()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
                    self.m_lastError = {BrokerErrorKind::InvalidSettings,
                                        "the token is not a valid OAuth bearer token"};
                }
            });
    }
    m_handle = rd_kafka_new(type, config, errorText.data(), errorText.size());
    if (m_handle == nullptr) {
        rd_kafka_conf_destroy(config);
        return makeBrokerError(BrokerErrorKind::InvalidSettings, errorText.data());
    }
    return {};
}

void KafkaClient::recordError(rd_kafka_resp_err_t code, const char* reason) {
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        m_areAllBrokersDown = true;
        return;
    }
    const std::string_view text = reason;
    // A SASL listener closes the connection at the first request of a client that has not authenticated.
    if (!m_isConnected && m_settings.username.empty() && m_settings.token.empty() &&
        text.contains(" in state UP")) {
        m_lastError = {BrokerErrorKind::WrongCredentials,
                       "the broker closed the connection, as a SASL listener does"};
        return;
    }
    // Of a host's addresses, one that answered says the most, and one of an unavailable family the least.
    if (m_isConnected || !m_lastError || !isTcpConnectError(text) ||
        (m_lastError->kind == BrokerErrorKind::Other && isTcpConnectError(m_lastError->message))) {
        m_lastError = {classifyConnectionError(code, text), extractErrorCause(text)};
    }
}

BrokerResult<void> KafkaClient::pollEvents(std::chrono::milliseconds timeout) {
    rd_kafka_poll(m_handle, static_cast<int>(timeout.count()));
    // While any broker is up, librdkafka resumes at the same offsets, and no record is lost.
    if (m_isConnected && m_areAllBrokersDown) {
        return makeBrokerError(BrokerErrorKind::ConnectionLost, "every broker of the cluster is down");
    }
    return {};
}

std::unexpected<BrokerError> KafkaClient::makeTimeoutError() const {
    return makeBrokerError(BrokerErrorKind::Timeout, m_lastError ? m_lastError->message : "");
}

// rd_kafka_metadata() cannot be interrupted, so it is repeated with a short timeout.
BrokerResult<KafkaClient::MetadataPointer> KafkaClient::fetchMetadata(rd_kafka_topic_t* topic,
                                                                      const std::stop_token& stopToken) {
    using namespace std::chrono_literals;
    // librdkafka tries one address of the host in each attempt.
    constexpr auto addressFallbackTimeout = 300ms;
    const auto startTime = std::chrono::steady_clock::now();
    for (auto attemptTimeout = m_isConnected ? 250ms : 25ms; !stopToken.stop_requested();) {
        const rd_kafka_metadata_t* metadata = nullptr;
        const rd_kafka_resp_err_t code =
            rd_kafka_metadata(m_handle, 0, topic, &metadata, static_cast<int>(attemptTimeout.count()));
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
            return MetadataPointer(metadata, rd_kafka_metadata_destroy);
        }
        if (auto result = pollEvents(code == RD_KAFKA_RESP_ERR__TIMED_OUT ? 0ms : 5ms); !result) {
            return std::unexpected(result.error());
        }
        const auto elapsedTime =
            std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - startTime);
        if (!m_isConnected && m_lastError &&
            (elapsedTime >= addressFallbackTimeout || !isTcpConnectError(m_lastError->message))) {
            return std::unexpected(*m_lastError);
        }
        if (elapsedTime >= m_settings.timeout) {
            return makeTimeoutError();
        }
        // The request was sent, so the round trip takes longer than the attempt.
        if (code == RD_KAFKA_RESP_ERR__TIMED_OUT) {
            attemptTimeout = std::min(attemptTimeout * 2, m_settings.timeout - elapsedTime);
        }
    }
    return makeBrokerError(BrokerErrorKind::Cancelled);
}

BrokerResult<rd_kafka_topic_t*> KafkaClient::getTopic(const std::string& name) {
    constexpr std::size_t maxNameLength = 249;
    constexpr std::string_view nameCharacters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (name.empty() || name.size() > maxNameLength ||
        name.find_first_not_of(nameCharacters) != std::string::npos) {
        return makeBrokerError(
            BrokerErrorKind::InvalidSettings,
            "a Kafka topic name has 1 to 249 letters, digits, '.', '_' or '-', and no wildcard");
    }
    if (!m_topics.contains(name)) {
        rd_kafka_topic_t* topic = rd_kafka_topic_new(m_handle, name.c_str(), nullptr);
        if (topic == nullptr) {
            return makeBrokerError(BrokerErrorKind::Other, rd_kafka_err2str(rd_kafka_last_error()));
        }
        m_topics[name] = topic;
    }
    return m_topics[name];
}

BrokerResult<int> KafkaClient::fetchPartitionCount(rd_kafka_topic_t* topic, BrokerErrorKind refusalKind,
                                                   const std::stop_token& stopToken) {
    return fetchMetadata(topic, stopToken)
        .and_then([&](const MetadataPointer& metadata) -> BrokerResult<int> {
            const rd_kafka_resp_err_t code =
                metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
            if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
                return makeBrokerError(refusalKind, rd_kafka_err2str(code));
            }
            return metadata->topics[0].partition_cnt;
        });
}

} // namespace matchbench
