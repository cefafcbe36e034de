// A librdkafka handle, with its configuration and its errors. Used by one thread.
#pragma once

#include "core/sources/broker_settings.h"

#include <librdkafka/rdkafka.h>

#include <map>
#include <memory>
#include <optional>
#include <stop_token>

namespace matchbench {

class KafkaClient {
public:
    // `saslMechanism` is empty for no SASL. `settings` outlives the client.
    static BrokerResult<std::unique_ptr<KafkaClient>> connectToCluster(rd_kafka_type_t type,
                                                                       const BrokerSettings& settings,
                                                                       const std::string& saslMechanism,
                                                                       const std::stop_token& stopToken);
    explicit KafkaClient(const BrokerSettings& settings) : m_settings(settings) {}
    KafkaClient(const KafkaClient&) = delete;
    KafkaClient& operator=(const KafkaClient&) = delete;
    ~KafkaClient();

    rd_kafka_t* getHandle() const { return m_handle; }
    // The client owns the result.
    BrokerResult<rd_kafka_topic_t*> getTopic(const std::string& name);
    // An error that the broker reports for the topic, such as an unknown name, has the kind `refusalKind`.
    BrokerResult<int> fetchPartitionCount(rd_kafka_topic_t* topic, BrokerErrorKind refusalKind,
                                          const std::stop_token& stopToken);
    // Runs librdkafka's callbacks. Returns ConnectionLost if every broker is down.
    BrokerResult<void> pollEvents(std::chrono::milliseconds timeout);
    // Includes the latest connection error, which shows for example an unreachable advertised listener.
    std::unexpected<BrokerError> makeTimeoutError() const;
    // The result of the latest produced message, once it is known.
    std::optional<rd_kafka_resp_err_t> takeDeliveryResult() {
        return std::exchange(m_deliveryResult, std::nullopt);
    }

private:
    using MetadataPointer = std::unique_ptr<const rd_kafka_metadata_t, void (*)(const rd_kafka_metadata_t*)>;

    BrokerResult<void> createHandle(rd_kafka_type_t type, const std::string& saslMechanism);
    BrokerResult<MetadataPointer> fetchMetadata(rd_kafka_topic_t* topic, const std::stop_token& stopToken);
    void recordError(rd_kafka_resp_err_t code, const char* reason);

    const BrokerSettings& m_settings;
    rd_kafka_t* m_handle = nullptr;
    std::map<std::string, rd_kafka_topic_t*> m_topics;
    bool m_isConnected = false;
    bool m_areAllBrokersDown = false;
    std::optional<BrokerError> m_lastError;
    std::optional<rd_kafka_resp_err_t> m_deliveryResult;
};

} // namespace matchbench
