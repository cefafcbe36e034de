// Kafka. A filter is a topic name, and a message's key is the record's key. librdkafka's simple consumer
// reads each partition directly: unlike rd_kafka_assign(), it needs no group id and contacts no coordinator.
#include "core/brokers/kafka/kafka_client.h"
#include "core/sources/broker_module.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace matchbench {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view headerPrefix = "header.";

std::string_view makeByteView(const void* data, std::size_t size) {
    return {static_cast<const char*>(data), size};
}

// librdkafka sends a null pointer as a null value, which differs from an empty one.
const char* getNonNullData(std::string_view bytes) {
    return bytes.empty() ? "" : &bytes.front();
}

bool hasField(const MessageView& message, std::string_view name, std::string_view value) {
    return std::ranges::any_of(message.metadata, [&](const MetadataView& field) {
        return field.name == name && field.value == value;
    });
}

rd_kafka_resp_err_t produceRecord(rd_kafka_t* handle, rd_kafka_topic_t* topic, const MessageView& message) {
    rd_kafka_headers_t* headers = rd_kafka_headers_new(message.metadata.size());
    for (const MetadataView& field : message.metadata) {
        if (field.name.starts_with(headerPrefix)) {
            const std::string_view name = field.name.substr(headerPrefix.size());
            const bool isNull = field.value.empty() && hasField(message, "null_header", name);
            rd_kafka_header_add(headers, getNonNullData(name), std::ssize(name),
                                isNull ? nullptr : getNonNullData(field.value), std::ssize(field.value));
        }
    }
    const bool isTombstone = message.payload.empty() && hasField(message, "tombstone", "true");
    // The RD_KAFKA_V_ macros use statement expressions, which are not standard C++.
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        handle, RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY,
        message.key ? getNonNullData(*message.key) : nullptr, message.key.value_or("").size(),
        RD_KAFKA_VTYPE_VALUE, isTombstone ? nullptr : getNonNullData(message.payload), message.payload.size(),
        RD_KAFKA_VTYPE_HEADERS, headers, RD_KAFKA_VTYPE_END);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        rd_kafka_headers_destroy(headers);
    }
    return code;
}

class KafkaConnection final : public BrokerConnection {
public:
    KafkaConnection(const BrokerSettings& settings, MessageSink& sink, std::unique_ptr<KafkaClient> consumer,
                    std::string saslMechanism)
        : m_settings(settings), m_sink(sink), m_saslMechanism(std::move(saslMechanism)),
          m_consumer(std::move(consumer)), m_queue(rd_kafka_queue_new(m_consumer->getHandle())) {}

    ~KafkaConnection() override {
        for (const auto& [topic, partitionCount] : m_partitionCounts) {
            for (int partition = 0; partition < partitionCount; ++partition) {
                rd_kafka_consume_stop(topic, partition);
            }
        }
        rd_kafka_queue_destroy(m_queue);
    }

    // Waits for the first fetch of each partition, which fixes its start offset and checks the Read
    // permission.
    BrokerResult<void> subscribe(const std::string& filter, const std::stop_token& stopToken) override {
        const auto deadline = std::chrono::steady_clock::now() + m_settings.timeout;
        BrokerResult<void> result = m_consumer->getTopic(filter).and_then([&](rd_kafka_topic_t* topic) {
            return startNewPartitions(topic, RD_KAFKA_OFFSET_END, stopToken);
        });
        while (result && !m_unconfirmedPartitions.empty()) {
            if (std::chrono::steady_clock::now() >= deadline) {
                return m_consumer->makeTimeoutError();
            }
            result = consumeRecords(10ms, stopToken);
        }
        return result;
    }

    BrokerResult<PublishConfirmation> publish(const MessageView& message,
                                              const std::stop_token& stopToken) override {
        // A producer for each message, so that a message that timed out is not sent later.
        const auto producer =
            KafkaClient::connectToCluster(RD_KAFKA_PRODUCER, m_settings, m_saslMechanism, stopToken);
        if (!producer) {
            return std::unexpected(producer.error());
        }
        KafkaClient& client = **producer;
        const auto topic = client.getTopic(m_settings.topic);
        if (!topic) {
            return std::unexpected(topic.error());
        }
        // A producer waits 30 s for an unknown topic to appear.
        if (const auto count = client.fetchPartitionCount(*topic, BrokerErrorKind::RefusedPublish, stopToken);
            !count) {
            return std::unexpected(count.error());
        }
        if (const auto code = produceRecord(client.getHandle(), *topic, message);
            code != RD_KAFKA_RESP_ERR_NO_ERROR) {
            return makeBrokerError(BrokerErrorKind::Other, rd_kafka_err2str(code));
        }
        return waitForDelivery(client, stopToken);
    }

    BrokerResult<void> receiveMessages(std::chrono::milliseconds duration,
                                       const std::stop_token& stopToken) override {
        // Finds added partitions, and a connection that failed without a FIN or RST.
        if (std::chrono::steady_clock::now() - m_metadataTime >= m_settings.timeout) {
            for (const auto& [topic, partitionCount] : m_partitionCounts) {
                if (auto result = startNewPartitions(topic, RD_KAFKA_OFFSET_BEGINNING, stopToken); !result) {
                    if (result.error().kind == BrokerErrorKind::Timeout) {
                        return makeBrokerError(BrokerErrorKind::ConnectionLost,
                                               "no broker answered a metadata request");
                    }
                    return result;
                }
            }
        }
        return consumeRecords(duration, stopToken);
    }

private:
    BrokerResult<void> startNewPartitions(rd_kafka_topic_t* topic, std::int64_t offset,
                                          const std::stop_token& stopToken) {
        const auto count =
            m_consumer->fetchPartitionCount(topic, BrokerErrorKind::RefusedSubscription, stopToken);
        if (!count) {
            return std::unexpected(count.error());
        }
        m_metadataTime = std::chrono::steady_clock::now();
        for (int& partition = m_partitionCounts[topic]; partition < *count; ++partition) {
            if (rd_kafka_consume_start_queue(topic, partition, offset, m_queue) != 0) {
                return makeBrokerError(BrokerErrorKind::Other, rd_kafka_err2str(rd_kafka_last_error()));
            }
            m_unconfirmedPartitions.emplace(topic, partition);
        }
        return {};
    }

    BrokerResult<void> consumeRecords(std::chrono::milliseconds duration, const std::stop_token& stopToken) {
        constexpr int stopPollMilliseconds = 10;
        const auto deadline = std::chrono::steady_clock::now() + duration;
        while (!stopToken.stop_requested()) {
            const std::unique_ptr<rd_kafka_message_t, void (*)(rd_kafka_message_t*)> record(
                rd_kafka_consume_queue(m_queue, stopPollMilliseconds), rd_kafka_message_destroy);
            if (record) {
                if (auto result = handleRecord(*record); !result) {
                    return result;
                }
            } else if (auto result = m_consumer->pollEvents(0ms); !result) {
                // Checked only when the queue is empty, so that every fetched record is delivered.
                return result;
            }
            if (std::chrono::steady_clock::now() >= deadline) {
                return {};
            }
        }
        return makeBrokerError(BrokerErrorKind::Cancelled);
    }

    BrokerResult<void> handleRecord(const rd_kafka_message_t& record) {
        if (record.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
            deliverRecord(record);
        } else if (record.err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
            return makeBrokerError(record.err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED
                                       ? BrokerErrorKind::RefusedSubscription
                                       : BrokerErrorKind::ConnectionLost,
                                   rd_kafka_message_errstr(&record));
        }
        m_unconfirmedPartitions.erase({record.rkt, record.partition});
        return {};
    }

    void deliverRecord(const rd_kafka_message_t& record) {
        const std::string partition = std::to_string(record.partition);
        const std::string offset = std::to_string(record.offset);
        m_fields = {{"topic", rd_kafka_topic_name(record.rkt)}, {"partition", partition}, {"offset", offset}};
        if (record.payload == nullptr) {
            m_fields.push_back({"tombstone", "true"});
        }
        rd_kafka_headers_t* headers = nullptr;
        if (rd_kafka_message_headers(&record, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
            const std::size_t headerCount = rd_kafka_header_cnt(headers);
            m_headerNames.resize(std::max(m_headerNames.size(), headerCount));
            for (std::size_t index = 0; index < headerCount; ++index) {
                const char* name = nullptr;
                const void* value = nullptr;
                std::size_t size = 0;
                rd_kafka_header_get_all(headers, index, &name, &value, &size);
                m_fields.push_back(
                    {m_headerNames[index].assign(headerPrefix).append(name), makeByteView(value, size)});
                if (value == nullptr) {
                    m_fields.push_back({"null_header", name});
                }
            }
        }
        MessageView message{.payload = makeByteView(record.payload, record.len), .metadata = m_fields};
        if (record.key != nullptr) {
            message.key = makeByteView(record.key, record.key_len);
        }
        // The producer chooses the timestamp, so it may exceed the clock's range.
        constexpr auto maxTimestamp =
            std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::duration::max());
        if (const std::chrono::milliseconds timestamp(rd_kafka_message_timestamp(&record, nullptr));
            timestamp >= 0ms && timestamp <= maxTimestamp) {
            message.time = std::chrono::system_clock::time_point(timestamp);
        }
        m_sink.addMessage(message);
    }

    BrokerResult<PublishConfirmation> waitForDelivery(KafkaClient& producer,
                                                      const std::stop_token& stopToken) const {
        const auto deadline = std::chrono::steady_clock::now() + m_settings.timeout;
        while (!stopToken.stop_requested()) {
            const BrokerResult<void> pollResult = producer.pollEvents(10ms);
            if (const auto code = producer.takeDeliveryResult()) {
                if (*code == RD_KAFKA_RESP_ERR_NO_ERROR) {
                    return PublishConfirmation::Accepted;
                }
                // The broker's codes are positive, and librdkafka's own are negative.
                return makeBrokerError(*code > 0 ? BrokerErrorKind::RefusedPublish : BrokerErrorKind::Other,
                                       rd_kafka_err2str(*code));
            }
            if (!pollResult) {
                return std::unexpected(pollResult.error());
            }
            if (std::chrono::steady_clock::now() >= deadline) {
                return producer.makeTimeoutError();
            }
        }
        return makeBrokerError(BrokerErrorKind::Cancelled);
    }

    const BrokerSettings& m_settings;
    MessageSink& m_sink;
    std::string m_saslMechanism;
    std::unique_ptr<KafkaClient> m_consumer;
    rd_kafka_queue_t* m_queue;
    std::map<rd_kafka_topic_t*, int> m_partitionCounts; // Of the started partitions.
    std::set<std::pair<rd_kafka_topic_t*, int>> m_unconfirmedPartitions;
    std::chrono::steady_clock::time_point m_metadataTime;
    // Reused for each record.
    std::vector<MetadataView> m_fields;
    std::vector<std::string> m_headerNames;
};

// In the order in which they are tried. A cluster stores the credentials of each mechanism separately.
std::vector<std::string> getSaslMechanisms(const BrokerSettings& settings) {
    if (!settings.token.empty()) {
        return {"OAUTHBEARER"};
    }
    if (settings.username.empty()) {
        return {""};
    }
    return {"SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"};
}

BrokerResult<std::unique_ptr<BrokerConnection>>
connectToKafka(const BrokerSettings& settings, MessageSink& sink, const std::stop_token& stopToken) {
    if (settings.token.empty() && settings.username.empty() != settings.password.empty()) {
        return makeBrokerError(BrokerErrorKind::WrongCredentials,
                               "SASL requires both a user name and a password");
    }
    std::optional<BrokerError> error;
    bool wasPasswordRejected = false;
    for (const std::string& mechanism : getSaslMechanisms(settings)) {
        // PLAIN sends the password itself, so without TLS it is no fallback for a rejected SCRAM proof.
        if (mechanism == "PLAIN" && wasPasswordRejected && !settings.tls.isEnabled) {
            break;
        }
        auto consumer = KafkaClient::connectToCluster(RD_KAFKA_CONSUMER, settings, mechanism, stopToken);
        if (consumer) {
            return std::make_unique<KafkaConnection>(settings, sink, std::move(*consumer), mechanism);
        }
        if (consumer.error().kind != BrokerErrorKind::WrongCredentials) {
            return std::unexpected(std::move(consumer.error()));
        }
        const bool isSupported = !consumer.error().message.contains("mechanism handshake failed");
        if (isSupported || !wasPasswordRejected) {
            error = std::move(consumer.error());
        }
        wasPasswordRejected = wasPasswordRejected || isSupported;
    }
    return std::unexpected(std::move(*error));
}

} // namespace
} // namespace matchbench

const matchbench::BrokerModule* getMatchbenchBrokerModule() {
    static constexpr matchbench::BrokerModule brokerModule{.connect = matchbench::connectToKafka};
    return &brokerModule;
}
