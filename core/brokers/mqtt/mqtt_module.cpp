// MQTT 3.1.1 and 5 through libmosquitto, whose event loop and callbacks run on the calling thread.
#include "core/brokers/mqtt/bulk_reader.h"
#include "core/brokers/mqtt/mqtt_properties.h"

#include <mqtt_protocol.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <format>
#include <system_error>

namespace matchbench {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr int keepAliveSeconds = 10;
constexpr int firstFailureReasonCode = 0x80;
constexpr std::string_view qosDigits = "012";

std::optional<std::string_view> findMetadataValue(const MessageView& message, std::string_view name) {
    const auto field = std::ranges::find(message.metadata, name, &MetadataView::name);
    return field == message.metadata.end() ? std::nullopt : std::optional(field->value);
}

// libmosquitto takes NUL-terminated strings, and would truncate any other.
bool isValidMqttString(const std::string& text) {
    return !text.empty() && text.size() <= UINT16_MAX &&
           mosquitto_validate_utf8(text.c_str(), static_cast<int>(text.size())) == MOSQ_ERR_SUCCESS;
}

std::string describeReasonCode(int code) {
    return std::format("{} (reason code 0x{:02X})", mosquitto_reason_string(code), code);
}

const char* toNullableString(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
}

class MqttConnection final : public BrokerConnection {
public:
    MqttConnection(const BrokerSettings& settings, MessageSink& sink, bool usesVersion5)
        : m_settings(settings), m_sink(sink), m_usesVersion5(usesVersion5),
          m_client(mosquitto_new(settings.clientId.c_str(), true, this)) {}
    MqttConnection(const MqttConnection&) = delete;
    MqttConnection& operator=(const MqttConnection&) = delete;

    ~MqttConnection() override {
        mosquitto_disconnect(m_client);
        mosquitto_destroy(m_client);
    }

    BrokerResult<void> connectToServer(const std::stop_token& stopToken) {
        if (m_client == nullptr) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings, "The client id is not valid in MQTT");
        }
        setCallbacks();
        if (auto result = applySettings(); !result) {
            return result;
        }
        // mosquitto_connect_async() tries only a host's first address, so "localhost" would miss a broker
        // that listens on IPv4 alone. This call blocks only until TCP is connected.
        const int code =
            mosquitto_connect(m_client, m_settings.host.c_str(), m_settings.port, keepAliveSeconds);
        if (code != MOSQ_ERR_SUCCESS) {
            return std::unexpected(convertLibraryError(code, errno));
        }
        const auto reasonCode = waitForAcknowledgement(stopToken);
        // With a log callback, the library formats a line for each message.
        mosquitto_log_callback_set(m_client, nullptr);
        if (!reasonCode) {
            return std::unexpected(reasonCode.error());
        }
        m_isConnected = *reasonCode == 0;
        return m_isConnected ? BrokerResult<void>() : std::unexpected(convertRefusal(*reasonCode));
    }

    // Some 3.1.1 brokers close the connection without a CONNACK.
    bool mayRequireOlderVersion() const {
        // Otherwise, the settings error of the second attempt would replace the cause of the disconnect.
        const bool areCredentialsValidInV311 =
            !m_settings.username.empty() || (m_settings.password.empty() && m_settings.token.empty());
        return m_reasonCode == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION ||
               m_reasonCode == CONNACK_REFUSED_PROTOCOL_VERSION ||
               (m_isDisconnected && !m_reasonCode && areCredentialsValidInV311);
    }

    BrokerResult<void> subscribe(const std::string& filter, const std::stop_token& stopToken) override {
        if (!isValidMqttString(filter) || mosquitto_sub_topic_check(filter.c_str()) != MOSQ_ERR_SUCCESS) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings, "It is not an MQTT topic filter");
        }
        if (filter.starts_with("$share/") || filter.starts_with("$queue/")) {
            return makeBrokerError(
                BrokerErrorKind::InvalidSettings,
                "A shared subscription would take messages from the group's other clients. "
                "Use the filter without its prefix");
        }
        // The highest QoS and this option make a message arrive with its publisher's QoS and retain flag.
        m_reasonCode.reset();
        return waitForRequest(mosquitto_subscribe_v5(m_client, nullptr, filter.c_str(), m_maxQos,
                                                     m_usesVersion5 ? MQTT_SUB_OPT_RETAIN_AS_PUBLISHED : 0,
                                                     nullptr),
                              BrokerErrorKind::RefusedSubscription, stopToken);
    }

    BrokerResult<PublishConfirmation> publish(const MessageView& message,
                                              const std::stop_token& stopToken) override {
        const std::string topic(message.key.value_or(""));
        if (!isValidMqttString(topic) || mosquitto_pub_topic_check(topic.c_str()) != MOSQ_ERR_SUCCESS) {
            return makeBrokerError(
                BrokerErrorKind::InvalidSettings,
                "An MQTT topic is non-empty UTF-8 without wildcards or control characters");
        }
        const std::string_view qosText =
            findMetadataValue(message, "qos").value_or(m_maxQos == 0 ? "0" : "1");
        if (qosText.size() != 1 || !qosDigits.contains(qosText)) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings, "The QoS must be 0, 1 or 2");
        }
        const int qos = qosText.front() - '0';
        const std::string_view retainText = findMetadataValue(message, "retain").value_or("false");
        const auto properties = makeProperties(message.metadata);
        if (!properties) {
            return std::unexpected(properties.error());
        }
        if (*properties && !m_usesVersion5) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings,
                                   "Headers and other properties require MQTT 5");
        }
        m_reasonCode.reset();
        const int code =
            mosquitto_publish_v5(m_client, nullptr, topic.c_str(),
                                 static_cast<int>(std::min<std::size_t>(message.payload.size(), INT_MAX)),
                                 std::to_address(message.payload.begin()), qos,
                                 retainText == "true" || retainText == "1", properties->get());
        return waitForRequest(code, BrokerErrorKind::RefusedPublish, stopToken).transform([&] {
            return m_usesVersion5 && qos > 0 ? PublishConfirmation::Accepted : PublishConfirmation::Sent;
        });
    }

    BrokerResult<void> receiveMessages(std::chrono::milliseconds duration,
                                       const std::stop_token& /*stopToken*/) override {
        const auto deadline = SteadyClock::now() + duration;
        std::size_t previousCount = m_messageCount;
        int code = mosquitto_loop(m_client, static_cast<int>(duration.count()), 1);
        // mosquitto_loop() reads one packet for each select() call. This reads until the socket is empty.
        bool isAtPacketBoundary = false;
        while (code == MOSQ_ERR_SUCCESS && !m_isDisconnected && m_messageCount != previousCount &&
               SteadyClock::now() < deadline) {
            previousCount = m_messageCount;
            if (isAtPacketBoundary && m_canReadInBulk && m_wasLastMessageSimple) {
                m_messageCount +=
                    m_bulkReader.readMessages(mosquitto_socket(m_client), m_usesVersion5, m_sink);
            }
            if (m_messageCount == previousCount) {
                errno = 0;
                code = mosquitto_loop_read(m_client, 1);
                // The library leaves a packet partially read only after EAGAIN or EINTR.
                isAtPacketBoundary = errno == 0;
            }
        }
        if (code != MOSQ_ERR_SUCCESS || m_isDisconnected) {
            return std::unexpected(convertLibraryError(code, errno));
        }
        return {};
    }

private:
    static MqttConnection& getSelf(void* userData) { return *static_cast<MqttConnection*>(userData); }

    void setCallbacks() {
        mosquitto_connect_v5_callback_set(
            m_client, [](mosquitto*, void* userData, int code, int, const mosquitto_property* properties) {
                getSelf(userData).m_reasonCode = code;
                mosquitto_property_read_byte(properties, MQTT_PROP_MAXIMUM_QOS, &getSelf(userData).m_maxQos,
                                             false);
            });
        mosquitto_disconnect_callback_set(m_client, [](mosquitto*, void* userData, int code) {
            getSelf(userData).m_isDisconnected = true;
            getSelf(userData).m_disconnectCode = code;
        });
        mosquitto_subscribe_callback_set(
            m_client, [](mosquitto*, void* userData, int, int codeCount, const int* codes) {
                getSelf(userData).m_reasonCode = codeCount > 0 ? codes[0] : firstFailureReasonCode;
            });
        mosquitto_publish_v5_callback_set(
            m_client, [](mosquitto*, void* userData, int, int code, const mosquitto_property*) {
                getSelf(userData).m_reasonCode = code;
            });
        mosquitto_message_v5_callback_set(m_client,
                                          [](mosquitto*, void* userData, const mosquitto_message* message,
                                             const mosquitto_property* properties) {
                                              getSelf(userData).deliverMessage(*message, properties);
                                          });
        // The library reports the cause of a TLS failure only in its log.
        mosquitto_log_callback_set(m_client, [](mosquitto*, void* userData, int level, const char* text) {
            if (std::string& errorLog = getSelf(userData).m_errorLog; level == MOSQ_LOG_ERR) {
                errorLog.append(errorLog.empty() ? "" : " ").append(text);
            }
        });
    }

    BrokerResult<void> applySettings() {
        mosquitto_int_option(m_client, MOSQ_OPT_PROTOCOL_VERSION,
                             m_usesVersion5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
        // At the default of 20 unacknowledged messages, a broker queues and then discards the rest.
        mosquitto_int_option(m_client, MOSQ_OPT_RECEIVE_MAXIMUM, UINT16_MAX);
        mosquitto_int_option(m_client, MOSQ_OPT_TCP_NODELAY, 1);
        const std::string& password = m_settings.password.empty() ? m_settings.token : m_settings.password;
        if (mosquitto_username_pw_set(m_client, toNullableString(m_settings.username),
                                      toNullableString(password)) != MOSQ_ERR_SUCCESS) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings,
                                   m_settings.username.empty()
                                       ? "MQTT 3.1.1 requires a username with a password"
                                       : "The username is not valid in MQTT");
        }
        const TlsSettings& tls = m_settings.tls;
        if (!tls.isEnabled) {
            return {};
        }
        if (tls.caCertificatePath.empty()) {
            mosquitto_int_option(m_client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
        }
        // mosquitto_tls_set() requires a CA file or directory, even with the system's certificates. The
        // callback keeps OpenSSL from prompting for the passphrase of a key.
        const int code =
            mosquitto_tls_set(m_client, toNullableString(tls.caCertificatePath),
                              tls.caCertificatePath.empty() ? X509_get_default_cert_dir() : nullptr,
                              toNullableString(tls.clientCertificatePath),
                              toNullableString(tls.clientKeyPath), [](char*, int, int, void*) { return 0; });
        if (code != MOSQ_ERR_SUCCESS) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings, mosquitto_strerror(code));
        }
        return {};
    }

    void deliverMessage(const mosquitto_message& message, const mosquitto_property* properties) {
        ++m_messageCount;
        m_metadata.clear();
        m_metadata.push_back({"qos", qosDigits.substr(static_cast<std::size_t>(message.qos), 1)});
        if (message.retain) {
            m_metadata.push_back({"retain", "true"});
        }
        const OwnedMetadata propertyFields = readProperties(properties);
        for (const auto& [name, value] : propertyFields) {
            m_metadata.push_back({name, value});
        }
        m_wasLastMessageSimple = message.qos == 0 && m_metadata.size() == 1;
        m_sink.addMessage(
            {message.topic,
             {static_cast<const char*>(message.payload), static_cast<std::size_t>(message.payloadlen)},
             m_metadata});
    }

    SSL* getTlsSession() const { return static_cast<SSL*>(mosquitto_ssl_get(m_client)); }

    // Returns the reason code of the next CONNACK, SUBACK or final acknowledgement of a publish.
    BrokerResult<int> waitForAcknowledgement(const std::stop_token& stopToken) {
        const auto deadline = SteadyClock::now() + m_settings.timeout;
        while (!m_reasonCode) {
            if (stopToken.stop_requested() || SteadyClock::now() >= deadline) {
                return makeBrokerError(stopToken.stop_requested() ? BrokerErrorKind::Cancelled
                                                                  : BrokerErrorKind::Timeout);
            }
            if (const auto result = receiveMessages(std::chrono::milliseconds(20), stopToken);
                !result && !m_reasonCode) {
                return std::unexpected(result.error());
            }
            // libmosquitto 2.0.11 retries forever a handshake whose connection was reset.
            if (const SSL* session = getTlsSession(); session != nullptr && SSL_in_init(session) != 0 &&
                                                      SSL_get_error(session, -1) == SSL_ERROR_SYSCALL) {
                return makeBrokerError(BrokerErrorKind::TlsFailure,
                                       "The broker closed the connection. The port may not use TLS");
            }
        }
        return *m_reasonCode;
    }

    // `code` is the result of the library call that sent the request.
    BrokerResult<void> waitForRequest(int code, BrokerErrorKind refusalKind,
                                      const std::stop_token& stopToken) {
        if (code == MOSQ_ERR_QOS_NOT_SUPPORTED || code == MOSQ_ERR_OVERSIZE_PACKET) {
            return makeBrokerError(refusalKind, mosquitto_strerror(code));
        }
        if (code != MOSQ_ERR_SUCCESS) {
            return std::unexpected(convertLibraryError(code, errno));
        }
        const auto reasonCode = waitForAcknowledgement(stopToken);
        // Some brokers refuse a request by disconnecting.
        if (!reasonCode && m_disconnectCode != MQTT_RC_NOT_AUTHORIZED) {
            return std::unexpected(reasonCode.error());
        }
        if (const int finalCode = reasonCode.value_or(m_disconnectCode);
            finalCode >= firstFailureReasonCode) {
            return makeBrokerError(refusalKind, m_usesVersion5 ? describeReasonCode(finalCode) : "");
        }
        return {};
    }

    static BrokerError convertRefusal(int code) {
        const bool isCredentialsError =
            code == CONNACK_REFUSED_BAD_USERNAME_PASSWORD || code == CONNACK_REFUSED_NOT_AUTHORIZED ||
            code == MQTT_RC_BAD_USERNAME_OR_PASSWORD || code == MQTT_RC_NOT_AUTHORIZED;
        return {isCredentialsError ? BrokerErrorKind::WrongCredentials : BrokerErrorKind::Other,
                code < firstFailureReasonCode ? mosquitto_connack_string(code) : describeReasonCode(code)};
    }

    BrokerError convertTlsError() const {
        if (m_errorLog.contains("host name verification failed")) {
            return {BrokerErrorKind::UntrustedCertificate, "It was issued for another host name"};
        }
        if (m_errorLog.contains("certificate verify failed")) {
            const SSL* session = getTlsSession();
            return {BrokerErrorKind::UntrustedCertificate,
                    session == nullptr ? "" : X509_verify_cert_error_string(SSL_get_verify_result(session))};
        }
        if (m_errorLog.contains("Unable to load")) {
            return {BrokerErrorKind::InvalidSettings, m_errorLog};
        }
        // In TLS 1.3, a server refuses a client certificate after the client has finished its handshake.
        const bool mayRefuseCertificate =
            m_isDisconnected || m_errorLog.empty() || m_errorLog.contains("alert");
        return {BrokerErrorKind::TlsFailure,
                mayRefuseCertificate
                    ? "The server closed the connection. It may require a client certificate, or another one"
                    : m_errorLog + ". The port may not use TLS"};
    }

    BrokerError convertLibraryError(int code, int errorNumber) const {
        if (m_disconnectCode == MQTT_RC_SESSION_TAKEN_OVER) {
            // A reconnection would disconnect the other client in turn.
            return {BrokerErrorKind::InvalidSettings, "Another client connected with the same client id"};
        }
        if (m_disconnectCode >= firstFailureReasonCode) {
            return {BrokerErrorKind::ConnectionLost, describeReasonCode(m_disconnectCode)};
        }
        if (code == MOSQ_ERR_EAI) {
            return {BrokerErrorKind::HostNotFound};
        }
        const std::string cause = code == MOSQ_ERR_ERRNO ? std::generic_category().message(errorNumber) : "";
        if (code == MOSQ_ERR_ERRNO && errorNumber == ECONNREFUSED) {
            return {BrokerErrorKind::ClosedPort};
        }
        const bool wasClosed = m_isDisconnected || code == MOSQ_ERR_CONN_LOST || code == MOSQ_ERR_NO_CONN;
        if (m_isConnected && wasClosed) {
            return {BrokerErrorKind::ConnectionLost,
                    m_disconnectCode == MOSQ_ERR_KEEPALIVE ? "The broker did not answer a ping" : cause};
        }
        if (code == MOSQ_ERR_PROTOCOL || code == MOSQ_ERR_MALFORMED_PACKET) {
            return {BrokerErrorKind::Other, "The server's reply is not valid MQTT"};
        }
        // libmosquitto reports a TLS alert that arrives during a write through errno.
        const bool isTlsRejection =
            code == MOSQ_ERR_ERRNO &&
            (errorNumber == EPROTO || errorNumber == EPIPE || errorNumber == ECONNRESET);
        if (!m_isConnected && m_settings.tls.isEnabled &&
            (code == MOSQ_ERR_TLS || wasClosed || isTlsRejection)) {
            return convertTlsError();
        }
        if (wasClosed) {
            return {BrokerErrorKind::ConnectionLost,
                    "The server closed it before an MQTT reply. The port may require TLS (mqtts://)"};
        }
        return {BrokerErrorKind::Other, cause.empty() ? mosquitto_strerror(code) : cause};
    }

    const BrokerSettings& m_settings;
    MessageSink& m_sink;
    bool m_usesVersion5;
    mosquitto* m_client;
    bool m_isConnected = false;
    bool m_isDisconnected = false;
    int m_disconnectCode = 0; // A reason code from the broker, or a library error code below 0x80.
    std::uint8_t m_maxQos = 2;
    std::optional<int> m_reasonCode; // Of the only outstanding request.
    std::size_t m_messageCount = 0;
    std::vector<MetadataView> m_metadata;
    std::string m_errorLog;
    BulkPublishReader m_bulkReader;
    bool m_canReadInBulk = !m_settings.tls.isEnabled && BulkPublishReader::isSupported();
    bool m_wasLastMessageSimple = false;
};

BrokerResult<std::unique_ptr<BrokerConnection>> connectMqtt(const BrokerSettings& settings, MessageSink& sink,
                                                            const std::stop_token& stopToken) {
    [[maybe_unused]] static const int initializationCode = mosquitto_lib_init();
    auto connection =
        std::make_unique<MqttConnection>(settings, sink, settings.mqttVersion != MqttVersion::V311);
    BrokerResult<void> result = connection->connectToServer(stopToken);
    if (!result && settings.mqttVersion == MqttVersion::Automatic && !stopToken.stop_requested() &&
        connection->mayRequireOlderVersion()) {
        connection = std::make_unique<MqttConnection>(settings, sink, false);
        result = connection->connectToServer(stopToken);
    }
    if (!result) {
        return std::unexpected(result.error());
    }
    return connection;
}

} // namespace
} // namespace matchbench

const matchbench::BrokerModule* getMatchbenchBrokerModule() {
    static constexpr matchbench::BrokerModule brokerModule{.connect = matchbench::connectMqtt};
    return &brokerModule;
}
