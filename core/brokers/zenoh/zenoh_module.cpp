// Zenoh. A router reports neither a denied subscription nor a denied put, so neither is ever refused here.
#include "core/brokers/zenoh/client_session.h"
#include "core/sources/broker_module.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace matchbench {
namespace {

// Returns the only slice of `bytes`, or joins its slices in `buffer`.
std::string_view readBytes(const z_loaned_bytes_t* bytes, std::string& buffer) {
    buffer.clear();
    z_bytes_slice_iterator_t iterator = z_bytes_get_slice_iterator(bytes);
    for (z_view_slice_t view; z_bytes_slice_iterator_next(&iterator, &view);) {
        const z_loaned_slice_t* slice = z_view_slice_loan(&view);
        const std::string_view text(reinterpret_cast<const char*>(z_slice_data(slice)), z_slice_len(slice));
        if (text.size() == z_bytes_len(bytes)) {
            return text;
        }
        buffer += text;
    }
    return buffer;
}

z_moved_bytes_t* copyBytes(std::string_view text, z_owned_bytes_t& bytes) {
    if (text.empty()) {
        z_bytes_empty(&bytes);
    } else {
        z_bytes_copy_from_buf(&bytes, reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
    }
    return z_bytes_move(&bytes);
}

// The upper 32 bits are seconds since 1970, and the lower 32 bits are a fraction of a second.
std::chrono::system_clock::time_point convertTimestamp(const z_timestamp_t* timestamp) {
    const std::uint64_t time = z_timestamp_ntp64_time(timestamp);
    const std::chrono::nanoseconds fraction(((time & 0xffffffffU) * 1'000'000'000U) >> 32U);
    return std::chrono::system_clock::time_point(std::chrono::floor<std::chrono::system_clock::duration>(
        std::chrono::seconds(time >> 32U) + fraction));
}

// Called by Zenoh's threads, which may outlive the connection.
class SampleReceiver {
public:
    explicit SampleReceiver(MessageSink& sink) : m_sink(&sink) {}

    void detachSink() {
        const std::scoped_lock lock(m_mutex);
        m_sink = nullptr;
    }

    void deliverSample(const z_loaned_sample_t* sample) {
        const std::scoped_lock lock(m_mutex);
        if (m_sink == nullptr) {
            return;
        }
        m_fields.clear();
        if (z_sample_kind(sample) == Z_SAMPLE_KIND_DELETE) {
            m_fields.push_back({"kind", "delete"});
        }
        if (!z_encoding_equals(z_sample_encoding(sample), z_encoding_loan_default())) {
            z_owned_string_t encoding;
            z_encoding_to_string(z_sample_encoding(sample), &encoding);
            m_fields.push_back({"encoding", m_encoding.assign(makeStringView(z_string_loan(&encoding)))});
            z_string_drop(z_string_move(&encoding));
        }
        if (const z_loaned_bytes_t* attachment = z_sample_attachment(sample)) {
            m_fields.push_back({"attachment", readBytes(attachment, m_attachmentBuffer)});
        }
        z_view_string_t key;
        z_keyexpr_as_view_string(z_sample_keyexpr(sample), &key);
        MessageView message{.key = makeStringView(z_view_string_loan(&key)),
                            .payload = readBytes(z_sample_payload(sample), m_payloadBuffer),
                            .metadata = m_fields};
        if (const z_timestamp_t* timestamp = z_sample_timestamp(sample)) {
            message.time = convertTimestamp(timestamp);
        }
        m_sink->addMessage(message);
    }

private:
    std::mutex m_mutex;
    MessageSink* m_sink;
    // Reused for each sample.
    std::vector<MetadataView> m_fields;
    std::string m_encoding;
    std::string m_attachmentBuffer;
    std::string m_payloadBuffer;
};

std::optional<std::string_view> findField(const MessageView& message, std::string_view name) {
    const auto field = std::ranges::find(message.metadata, name, &MetadataView::name);
    return field == message.metadata.end() ? std::nullopt : std::optional(field->value);
}

// The default congestion control would drop the sample without a report.
BrokerResult<void> sendSample(const ClientSession& session, const z_loaned_keyexpr_t* key,
                              const MessageView& message) {
    if (findField(message, "kind") == "delete") {
        if (!message.payload.empty()) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings, "a Zenoh delete has no payload");
        }
        z_delete_options_t options;
        z_delete_options_default(&options);
        options.congestion_control = Z_CONGESTION_CONTROL_BLOCK;
        return checkZenohResult(z_delete(session.getHandle(), key, &options), "z_delete");
    }
    z_put_options_t options;
    z_put_options_default(&options);
    options.congestion_control = Z_CONGESTION_CONTROL_BLOCK;
    z_owned_encoding_t encoding;
    if (const std::string_view name = findField(message, "encoding").value_or(""); !name.empty()) {
        if (z_encoding_from_substr(&encoding, name.data(), name.size()) != Z_OK) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings, "the encoding is not valid UTF-8");
        }
        options.encoding = z_encoding_move(&encoding);
    }
    z_owned_bytes_t attachment;
    if (const auto text = findField(message, "attachment")) {
        options.attachment = copyBytes(*text, attachment);
    }
    z_owned_bytes_t payload;
    return checkZenohResult(z_put(session.getHandle(), key, copyBytes(message.payload, payload), &options),
                            "z_put");
}

class ZenohConnection final : public BrokerConnection {
public:
    ZenohConnection(const BrokerSettings& settings, MessageSink& sink)
        : m_settings(settings), m_session(settings), m_receiver(std::make_shared<SampleReceiver>(sink)) {}

    ~ZenohConnection() override { m_receiver->detachSink(); }

    BrokerResult<void> connectToRouter() { return m_session.connectToRouter(); }

    BrokerResult<void> subscribe(const std::string& filter, const std::stop_token& stopToken) override {
        const auto expression = parseKeyExpression(filter);
        if (!expression) {
            return std::unexpected(expression.error());
        }
        const auto handleSample = [](z_loaned_sample_t* sample, void* context) {
            getContextState<SampleReceiver>(context).deliverSample(sample);
        };
        z_owned_closure_sample_t closure;
        z_closure_sample(&closure, handleSample, deleteSharedContext<SampleReceiver>,
                         makeSharedContext(m_receiver));
        return checkZenohResult(z_declare_background_subscriber(m_session.getHandle(),
                                                                z_view_keyexpr_loan(&*expression),
                                                                z_closure_sample_move(&closure), nullptr),
                                "z_declare_background_subscriber")
            .and_then([&] { return m_session.waitForRouter(stopToken); });
    }

    // On a session of its own: within one session, a sample bypasses the router and its access control.
    BrokerResult<PublishConfirmation> publish(const MessageView& message,
                                              const std::stop_token& stopToken) override {
        const auto key = parseKeyExpression(message.key.value_or(""));
        if (!key) {
            return std::unexpected(key.error());
        }
        ClientSession publisher(m_settings);
        if (auto result = publisher.connectToRouter(); !result) {
            return std::unexpected(std::move(result.error()));
        }
        if (stopToken.stop_requested()) {
            return makeBrokerError(BrokerErrorKind::Cancelled);
        }
        return sendSample(publisher, z_view_keyexpr_loan(&*key), message)
            .and_then([&] { return publisher.waitForRouter(stopToken); })
            .transform([] { return PublishConfirmation::Sent; });
    }

    BrokerResult<void> receiveMessages(std::chrono::milliseconds duration,
                                       const std::stop_token& stopToken) override {
        constexpr std::chrono::milliseconds stopPollInterval(20);
        std::this_thread::sleep_for(std::min(duration, stopPollInterval));
        return stopToken.stop_requested() ? makeBrokerError(BrokerErrorKind::Cancelled)
                                          : m_session.checkConnection();
    }

private:
    const BrokerSettings& m_settings;
    ClientSession m_session;
    std::shared_ptr<SampleReceiver> m_receiver;
};

BrokerResult<std::unique_ptr<BrokerConnection>>
connectToZenoh(const BrokerSettings& settings, MessageSink& sink, const std::stop_token& stopToken) {
    auto connection = std::make_unique<ZenohConnection>(settings, sink);
    BrokerResult<void> result = connection->connectToRouter();
    if (stopToken.stop_requested()) {
        return makeBrokerError(BrokerErrorKind::Cancelled);
    }
    if (!result) {
        return std::unexpected(std::move(result.error()));
    }
    return connection;
}

} // namespace
} // namespace matchbench

const matchbench::BrokerModule* getMatchbenchBrokerModule() {
    static constexpr matchbench::BrokerModule brokerModule{.connect = matchbench::connectToZenoh};
    return &brokerModule;
}
