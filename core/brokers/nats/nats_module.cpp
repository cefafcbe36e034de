// Core NATS through libnats. Subscriptions are synchronous, so the sink is called only by the calling thread.
#include "core/sources/broker_module.h"

#include <nats/nats.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <format>
#include <ranges>
#include <string>
#include <thread>
#include <vector>

namespace matchbench {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::string_view headerPrefix = "header.";

template <auto DestroyFunction>
struct NatsDeleter {
    void operator()(auto* object) const { DestroyFunction(object); }
};
using OptionsPointer = std::unique_ptr<natsOptions, NatsDeleter<natsOptions_Destroy>>;
using ConnectionPointer = std::unique_ptr<natsConnection, NatsDeleter<natsConnection_Destroy>>;
using SubscriptionPointer = std::unique_ptr<natsSubscription, NatsDeleter<natsSubscription_Destroy>>;
using MessagePointer = std::unique_ptr<natsMsg, NatsDeleter<natsMsg_Destroy>>;

bool isSpaceOrControl(char c) {
    return static_cast<unsigned char>(c) <= ' ';
}

// libnats copies a subject into the protocol line unchecked, where a space would start a queue group's name.
bool isValidSubject(std::string_view subject, bool allowsWildcards) {
    for (const auto part : std::views::split(subject, '.')) {
        const std::string_view token(part);
        const bool isWildcard = token == "*" || token == ">";
        if (token.empty() || (isWildcard && !allowsWildcards) ||
            (token == ">" && part.end() != subject.end())) {
            return false;
        }
    }
    return !subject.empty() && std::ranges::none_of(subject, isSpaceOrControl);
}

// The calling thread's last error, without its "(file.c:123): " prefix.
std::string getLastErrorText(natsStatus status) {
    natsStatus lastStatus = NATS_OK;
    const char* lastText = nats_GetLastError(&lastStatus);
    std::string_view text =
        lastText == nullptr || lastStatus != status ? natsStatus_GetText(status) : lastText;
    if (const std::size_t prefixEnd = text.find("): "); text.starts_with('(') && prefixEnd != text.npos) {
        text.remove_prefix(prefixEnd + 3);
    }
    return std::string(text);
}

BrokerError convertConnectError(natsStatus status, const BrokerSettings& settings, bool hasTimedOut) {
    const std::string text = getLastErrorText(status);
    if (status == NATS_CONNECTION_AUTH_FAILED) {
        return {BrokerErrorKind::WrongCredentials, text};
    }
    if (status == NATS_SECURE_CONNECTION_WANTED) {
        return {BrokerErrorKind::TlsFailure, "The server does not require TLS"};
    }
    // A verification failure reads "SSL handshake error: CODE:REASON:...:cert=SUBJECT".
    if (const std::size_t end = std::min(text.find(":depth="), text.find(":expected="));
        status == NATS_SSL_ERROR && end != text.npos) {
        const std::size_t begin = text.rfind(':', end - 1) + 1;
        return {BrokerErrorKind::UntrustedCertificate, text.substr(begin, end - begin)};
    }
    if (status == NATS_SSL_ERROR || text.contains("SSL_")) {
        return {BrokerErrorKind::TlsFailure, text};
    }
    if (status == NATS_TIMEOUT || hasTimedOut) {
        return {BrokerErrorKind::Timeout};
    }
    if (text.contains("getaddrinfo")) {
        return {BrokerErrorKind::HostNotFound};
    }
    if (status == NATS_NO_SERVER) {
        return {BrokerErrorKind::ClosedPort};
    }
    if (status == NATS_CONNECTION_CLOSED || status == NATS_IO_ERROR || text.ends_with("got ''")) {
        // In TLS 1.3, a server refuses a client certificate after the client has finished its handshake.
        return settings.tls.isEnabled ? BrokerError{BrokerErrorKind::TlsFailure,
                                                    "The server closed the connection. It may require a "
                                                    "client certificate, or another one"}
                                      : BrokerError{BrokerErrorKind::ConnectionLost, text};
    }
    return {BrokerErrorKind::Other, text};
}

BrokerResult<OptionsPointer> makeOptions(const BrokerSettings& settings) {
    natsOptions* options = nullptr;
    natsStatus status = natsOptions_Create(&options);
    OptionsPointer owner(options);
    const auto setOption = [&](auto setter, auto... values) {
        status = status == NATS_OK ? setter(options, values...) : status;
    };
    const std::string host = settings.host.contains(':') ? '[' + settings.host + ']' : settings.host;
    setOption(natsOptions_SetURL, std::format("nats://{}:{}", host, settings.port).c_str());
    setOption(natsOptions_SetName, settings.clientId.c_str());
    setOption(natsOptions_SetTimeout, settings.timeout.count());
    setOption(natsOptions_SetWriteDeadline, settings.timeout.count());
    setOption(natsOptions_SetAllowReconnect, false);
    // Otherwise, after a refusal, the credentials would go to the other servers that this one advertises.
    setOption(natsOptions_SetIgnoreDiscoveredServers, true);
    setOption(natsOptions_SetPingInterval, std::int64_t{10'000});
    setOption(natsOptions_SetMaxPendingMsgs, 250'000);
    // The default handler writes to standard error.
    setOption(
        natsOptions_SetErrorHandler, +[](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
    if (!settings.username.empty()) {
        setOption(natsOptions_SetUserInfo, settings.username.c_str(), settings.password.c_str());
    } else if (const std::string& token = settings.token.empty() ? settings.password : settings.token;
               !token.empty()) {
        setOption(natsOptions_SetToken, token.c_str());
    }
    const TlsSettings& tls = settings.tls;
    if (tls.isEnabled) {
        setOption(natsOptions_SetSecure, true);
        if (!tls.caCertificatePath.empty()) {
            setOption(natsOptions_LoadCATrustedCertificates, tls.caCertificatePath.c_str());
        }
        if (!tls.clientCertificatePath.empty()) {
            setOption(natsOptions_LoadCertificatesChain, tls.clientCertificatePath.c_str(),
                      tls.clientKeyPath.c_str());
        }
        // Without this, a build option of the library decides whether the host name is verified.
        setOption(natsOptions_SetExpectedHostname, settings.host.c_str());
    }
    if (status != NATS_OK) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings, getLastErrorText(status));
    }
    return owner;
}

BrokerResult<MessagePointer> makeNatsMessage(const MessageView& message) {
    const std::string subject(message.key.value_or(""));
    const auto replyField = std::ranges::find(message.metadata, "reply", &MetadataView::name);
    const std::string reply(replyField == message.metadata.end() ? "" : replyField->value);
    if (!isValidSubject(subject, false) || (!reply.empty() && !isValidSubject(reply, false))) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings,
                               "A NATS subject has non-empty tokens without wildcards or whitespace");
    }
    natsMsg* natsMessage = nullptr;
    natsStatus status =
        natsMsg_Create(&natsMessage, subject.c_str(), reply.empty() ? nullptr : reply.c_str(),
                       std::to_address(message.payload.begin()),
                       static_cast<int>(std::min<std::size_t>(message.payload.size(), INT_MAX)));
    MessagePointer owner(natsMessage);
    for (const MetadataView& field : message.metadata) {
        if (status != NATS_OK || !field.name.starts_with(headerPrefix)) {
            continue;
        }
        const std::string name(field.name.substr(headerPrefix.size()));
        if (name.contains(':') || std::ranges::any_of(name, isSpaceOrControl) ||
            field.value.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings,
                                   "The header " + name + " is not valid in NATS");
        }
        status = natsMsgHeader_Add(natsMessage, name.c_str(), std::string(field.value).c_str());
    }
    if (status != NATS_OK) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings, getLastErrorText(status));
    }
    return owner;
}

class NatsConnection final : public BrokerConnection {
public:
    NatsConnection(const BrokerSettings& settings, MessageSink& sink, natsConnection* connection)
        : m_settings(settings), m_sink(sink), m_connection(connection) {}
    NatsConnection(const NatsConnection&) = delete;
    NatsConnection& operator=(const NatsConnection&) = delete;
    ~NatsConnection() override { natsConnection_Close(m_connection.get()); }

    BrokerResult<void> subscribe(const std::string& filter, const std::stop_token& /*stopToken*/) override {
        if (!isValidSubject(filter, true)) {
            return makeBrokerError(
                BrokerErrorKind::InvalidSettings,
                "A NATS subject has non-empty tokens without whitespace, and > only at its end");
        }
        natsSubscription* subscription = nullptr;
        const natsStatus status =
            natsConnection_SubscribeSync(&subscription, m_connection.get(), filter.c_str());
        if (status == NATS_OK) {
            m_subscriptions.emplace_back(subscription);
        }
        return confirmRequest(status, BrokerErrorKind::RefusedSubscription);
    }

    BrokerResult<PublishConfirmation> publish(const MessageView& message,
                                              const std::stop_token& /*stopToken*/) override {
        return makeNatsMessage(message)
            .and_then([this](const MessagePointer& natsMessage) {
                return confirmRequest(natsConnection_PublishMsg(m_connection.get(), natsMessage.get()),
                                      BrokerErrorKind::RefusedPublish);
            })
            .transform([] { return PublishConfirmation::Accepted; });
    }

    BrokerResult<void> receiveMessages(std::chrono::milliseconds duration,
                                       const std::stop_token& /*stopToken*/) override {
        // The library can wait on only one subscription.
        const auto timeout = m_subscriptions.size() > 1 ? std::chrono::milliseconds(5) : duration;
        bool hasDelivered = false;
        for (const SubscriptionPointer& subscription : m_subscriptions) {
            hasDelivered = deliverPendingMessages(subscription.get(), {}) || hasDelivered;
        }
        if (m_subscriptions.empty()) {
            std::this_thread::sleep_for(duration);
        } else if (!hasDelivered) {
            deliverPendingMessages(m_subscriptions.front().get(), timeout);
        }
        const bool isClosed = natsConnection_IsClosed(m_connection.get());
        reportDroppedMessages(isClosed);
        if (isClosed) {
            return makeBrokerError(BrokerErrorKind::ConnectionLost, getServerErrorText());
        }
        // A reload of the server's config can revoke a subscription.
        return checkPermissionError(BrokerErrorKind::RefusedSubscription);
    }

private:
    std::string getServerErrorText() const {
        const char* text = nullptr;
        natsConnection_GetLastError(m_connection.get(), &text);
        return text == nullptr ? "" : text;
    }

    BrokerResult<void> checkPermissionError(BrokerErrorKind refusalKind) const {
        std::string text = getServerErrorText();
        if (text.starts_with(refusalKind == BrokerErrorKind::RefusedPublish
                                 ? "Permissions Violation for Publish"
                                 : "Permissions Violation for Subscription")) {
            return makeBrokerError(refusalKind, std::move(text));
        }
        return {};
    }

    // The server sends the -ERR for a request before the PONG of a later PING.
    BrokerResult<void> confirmRequest(natsStatus status, BrokerErrorKind refusalKind) const {
        if (status == NATS_OK) {
            status = natsConnection_FlushTimeout(m_connection.get(), m_settings.timeout.count());
        }
        if (status == NATS_OK) {
            return checkPermissionError(refusalKind);
        }
        if (status == NATS_TIMEOUT) {
            return makeBrokerError(BrokerErrorKind::Timeout);
        }
        if (natsConnection_IsClosed(m_connection.get())) {
            return makeBrokerError(BrokerErrorKind::ConnectionLost, getServerErrorText());
        }
        return makeBrokerError(status == NATS_MAX_PAYLOAD ? refusalKind : BrokerErrorKind::Other,
                               getLastErrorText(status));
    }

    // Waits up to `timeout` for the first message, and returns whether there was one.
    bool deliverPendingMessages(natsSubscription* subscription, std::chrono::milliseconds timeout) {
        constexpr int maxMessageCount = 4096;
        for (int count = 0; count < maxMessageCount; ++count) {
            natsMsg* message = nullptr;
            if (natsSubscription_NextMsg(&message, subscription, count == 0 ? timeout.count() : 0) !=
                NATS_OK) {
                return count > 0;
            }
            deliverMessage(MessagePointer(message).get());
        }
        return true;
    }

    void deliverMessage(natsMsg* message) {
        m_metadata.clear();
        if (const char* reply = natsMsg_GetReply(message); reply != nullptr) {
            m_metadata.push_back({"reply", reply});
        }
        std::vector<std::string> headerNames;
        const char** keys = nullptr;
        int keyCount = 0;
        if (natsMsgHeader_Keys(message, &keys, &keyCount) == NATS_OK) {
            const std::span keySpan(keys, static_cast<std::size_t>(keyCount));
            // The library returns them in the order of its hash table.
            std::ranges::sort(keySpan, {}, [](const char* key) { return std::string_view(key); });
            headerNames.reserve(keySpan.size()); // m_metadata has views into the elements.
            for (const char* key : keySpan) {
                appendHeaderValues(message, key, headerNames.emplace_back(std::string(headerPrefix) + key));
            }
            std::free(static_cast<void*>(keys));
        }
        ++m_deliveredCount;
        m_sink.addMessage(
            {natsMsg_GetSubject(message),
             {natsMsg_GetData(message), static_cast<std::size_t>(natsMsg_GetDataLength(message))},
             m_metadata});
    }

    void appendHeaderValues(natsMsg* message, const char* key, std::string_view name) {
        const char** values = nullptr;
        int valueCount = 0;
        if (natsMsgHeader_Values(message, key, &values, &valueCount) == NATS_OK) {
            for (const char* value : std::span(values, static_cast<std::size_t>(valueCount))) {
                m_metadata.push_back({name, value});
            }
            std::free(static_cast<void*>(values));
        }
    }

    // The library drops messages above a subscription's pending limit, and all pending ones when it closes.
    void reportDroppedMessages(bool isClosed) {
        std::uint64_t droppedCount = 0;
        if (isClosed) {
            natsStatistics* statistics = nullptr;
            std::uint64_t receivedCount = 0;
            natsStatistics_Create(&statistics);
            natsConnection_GetStats(m_connection.get(), statistics);
            natsStatistics_GetCounts(statistics, &receivedCount, nullptr, nullptr, nullptr, nullptr);
            natsStatistics_Destroy(statistics);
            droppedCount = receivedCount - std::min(receivedCount, m_deliveredCount);
        } else {
            for (const SubscriptionPointer& subscription : m_subscriptions) {
                std::int64_t count = 0;
                natsSubscription_GetDropped(subscription.get(), &count);
                droppedCount += static_cast<std::uint64_t>(count);
            }
        }
        if (droppedCount > m_reportedDropCount) {
            m_sink.addDroppedMessages(droppedCount - m_reportedDropCount);
            m_reportedDropCount = droppedCount;
        }
    }

    const BrokerSettings& m_settings;
    MessageSink& m_sink;
    ConnectionPointer m_connection;
    std::vector<SubscriptionPointer> m_subscriptions;
    std::vector<MetadataView> m_metadata;
    std::uint64_t m_deliveredCount = 0;
    std::uint64_t m_reportedDropCount = 0;
};

BrokerResult<std::unique_ptr<BrokerConnection>> connectNats(const BrokerSettings& settings, MessageSink& sink,
                                                            const std::stop_token& /*stopToken*/) {
    const auto options = makeOptions(settings);
    if (!options) {
        return std::unexpected(options.error());
    }
    // The library reports a TCP timeout and a refused connection with the same status.
    const auto deadline = SteadyClock::now() + settings.timeout * 9 / 10;
    natsConnection* connection = nullptr;
    if (const natsStatus status = natsConnection_Connect(&connection, options->get()); status != NATS_OK) {
        return std::unexpected(convertConnectError(status, settings, SteadyClock::now() >= deadline));
    }
    return std::make_unique<NatsConnection>(settings, sink, connection);
}

} // namespace
} // namespace matchbench

const matchbench::BrokerModule* getMatchbenchBrokerModule() {
    static constexpr matchbench::BrokerModule brokerModule{.connect = matchbench::connectNats};
    return &brokerModule;
}
