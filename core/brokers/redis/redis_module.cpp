// Redis pub/sub in RESP2. hiredis only parses replies, because Debian's version has no TLS.
#include "core/brokers/redis/tls_socket.h"
#include "core/sources/broker_module.h"

#include <hiredis/hiredis.h>

#include <array>
#include <initializer_list>
#include <string>

namespace matchbench {
namespace {

using ReplyPointer = std::unique_ptr<redisReply, void (*)(void*)>;

std::string_view getReplyText(const redisReply& reply) {
    return reply.str != nullptr ? std::string_view(reply.str, reply.len) : std::string_view();
}

// Returns `kind` for an error reply. The text of an unknown command is removed, because it echoes the
// arguments, which for AUTH include the password.
BrokerResult<void> checkReply(const redisReply& reply, BrokerErrorKind kind) {
    if (reply.type != REDIS_REPLY_ERROR) {
        return {};
    }
    const std::string_view text = getReplyText(reply);
    if (text.starts_with("DENIED") || text.starts_with("ERR max number of clients") ||
        text.starts_with("LOADING") || text.starts_with("BUSY")) {
        kind = BrokerErrorKind::Other;
    }
    return makeBrokerError(kind, text.contains("unknown command") ? "unknown command"
                                                                  : std::string(text.substr(0, 300)));
}

class RespClient {
public:
    BrokerResult<void> connectAndAuthenticate(const BrokerSettings& settings, const Deadline& deadline) {
        if (auto result = m_socket.connectToHost(settings, deadline); !result) {
            return result;
        }
        const std::string& password = settings.password.empty() ? settings.token : settings.password;
        if (settings.username.empty() && password.empty()) {
            return {};
        }
        return (settings.username.empty() ? executeCommand({"AUTH", password}, deadline)
                                          : executeCommand({"AUTH", settings.username, password}, deadline))
            .and_then([](const ReplyPointer& reply) {
                return checkReply(*reply, BrokerErrorKind::WrongCredentials);
            });
    }

    BrokerResult<void> sendCommand(std::initializer_list<std::string_view> arguments,
                                   const Deadline& deadline) {
        std::string request = "*" + std::to_string(arguments.size()) + "\r\n";
        for (const std::string_view argument : arguments) {
            request.append("$").append(std::to_string(argument.size())).append("\r\n");
            request.append(argument).append("\r\n");
        }
        return m_socket.sendBytes(request, deadline);
    }

    BrokerResult<ReplyPointer> receiveReply(const Deadline& deadline) {
        // A channel and a payload are each at most proto-max-bulk-len, 512 MiB by default.
        constexpr std::size_t maxReplyBytes = std::size_t{1} << 30;
        while (m_incompleteByteCount <= maxReplyBytes) {
            void* reply = nullptr;
            if (redisReaderGetReply(m_reader.get(), &reply) != REDIS_OK) {
                return makeBrokerError(BrokerErrorKind::Other,
                                       std::string("the reply is not valid RESP: ") +
                                           static_cast<const char*>(m_reader->errstr));
            }
            if (reply != nullptr) {
                m_incompleteByteCount = 0;
                return ReplyPointer(static_cast<redisReply*>(reply), freeReplyObject);
            }
            const auto size = m_socket.receiveBytes(m_buffer, deadline);
            if (!size) {
                return std::unexpected(size.error());
            }
            m_lastReceiveTime = std::chrono::steady_clock::now();
            m_incompleteByteCount += *size;
            redisReaderFeed(m_reader.get(), m_buffer.data(), *size);
        }
        return makeBrokerError(BrokerErrorKind::Other, "a reply is larger than 1 GiB");
    }

    BrokerResult<ReplyPointer> executeCommand(std::initializer_list<std::string_view> arguments,
                                              const Deadline& deadline) {
        return sendCommand(arguments, deadline).and_then([&] { return receiveReply(deadline); });
    }

    std::chrono::steady_clock::time_point getLastReceiveTime() const { return m_lastReceiveTime; }

private:
    TlsSocket m_socket;
    std::unique_ptr<redisReader, void (*)(redisReader*)> m_reader{redisReaderCreate(), redisReaderFree};
    // Small, because hiredis moves the unread bytes to the start of its buffer after each KiB.
    std::array<char, 16384> m_buffer{};
    std::size_t m_incompleteByteCount = 0;
    std::chrono::steady_clock::time_point m_lastReceiveTime;
};

class RedisConnection final : public BrokerConnection {
public:
    RedisConnection(const BrokerSettings& settings, MessageSink& sink) : m_settings(settings), m_sink(sink) {}

    BrokerResult<void> connectToServer(const std::stop_token& stopToken) {
        const Deadline deadline(m_settings.timeout, stopToken);
        // Without credentials, only a command shows whether the server requires them.
        const auto reply = m_client.connectAndAuthenticate(m_settings, deadline).and_then([&] {
            return m_client.executeCommand({"PING"}, deadline);
        });
        if (!reply) {
            return std::unexpected(reply.error());
        }
        const std::string_view text = getReplyText(**reply);
        m_canPing = !text.starts_with("NOPERM");
        if (!m_canPing) {
            return {};
        }
        return checkReply(**reply, text.starts_with("NOAUTH") ? BrokerErrorKind::WrongCredentials
                                                              : BrokerErrorKind::Other);
    }

    BrokerResult<void> subscribe(const std::string& filter, const std::stop_token& stopToken) override {
        const Deadline deadline(m_settings.timeout, stopToken);
        // An ACL matches a channel against its patterns, but compares a pattern literally.
        const bool isPattern = filter.find_first_of("*?[\\") != std::string::npos;
        BrokerResult<void> result =
            m_client.sendCommand({isPattern ? "PSUBSCRIBE" : "SUBSCRIBE", filter}, deadline);
        while (result) {
            const auto reply = m_client.receiveReply(deadline);
            if (!reply) {
                return std::unexpected(reply.error());
            }
            if (getReplyKind(**reply).ends_with("subscribe")) {
                break;
            }
            deliverMessage(**reply);
            result = checkReply(**reply, BrokerErrorKind::RefusedSubscription);
        }
        return result;
    }

    // A subscribed RESP2 connection cannot publish.
    BrokerResult<PublishConfirmation> publish(const MessageView& message,
                                              const std::stop_token& stopToken) override {
        if (!message.key) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings, "a Redis message requires a channel");
        }
        const Deadline deadline(m_settings.timeout, stopToken);
        RespClient publisher;
        return publisher.connectAndAuthenticate(m_settings, deadline)
            .and_then([&] {
                return publisher.executeCommand({"PUBLISH", *message.key, message.payload}, deadline);
            })
            .and_then(
                [](const ReplyPointer& reply) { return checkReply(*reply, BrokerErrorKind::RefusedPublish); })
            .transform([] { return PublishConfirmation::Accepted; });
    }

    BrokerResult<void> receiveMessages(std::chrono::milliseconds duration,
                                       const std::stop_token& stopToken) override {
        const Deadline deadline(duration, stopToken);
        do {
            const auto reply = m_client.receiveReply(deadline);
            if (!reply) {
                return reply.error().kind == BrokerErrorKind::Timeout ? checkLiveness(stopToken)
                                                                      : std::unexpected(reply.error());
            }
            deliverMessage(**reply);
        } while (m_client.getLastReceiveTime() < deadline.time);
        return {};
    }

private:
    static std::string_view getReplyKind(const redisReply& reply) {
        return reply.type == REDIS_REPLY_ARRAY && reply.elements > 0 ? getReplyText(*reply.element[0]) : "";
    }

    void deliverMessage(const redisReply& reply) {
        const std::string_view kind = getReplyKind(reply);
        if (kind == "message" && reply.elements == 3) {
            m_sink.addMessage(
                {.key = getReplyText(*reply.element[1]), .payload = getReplyText(*reply.element[2])});
        } else if (kind == "pmessage" && reply.elements == 4) {
            // Redis delivers a message once for each matching subscription, and the pattern tells them apart.
            const MetadataView pattern{"pattern", getReplyText(*reply.element[1])};
            m_sink.addMessage({.key = getReplyText(*reply.element[2]),
                               .payload = getReplyText(*reply.element[3]),
                               .metadata = {&pattern, pattern.value == "*" ? 0U : 1U}});
        }
    }

    // Detects a connection that failed without a FIN or RST.
    BrokerResult<void> checkLiveness(const std::stop_token& stopToken) {
        const auto now = std::chrono::steady_clock::now();
        if (m_pingTime > m_client.getLastReceiveTime()) {
            if (now - m_pingTime > m_settings.timeout) {
                return makeBrokerError(BrokerErrorKind::ConnectionLost, "the server did not answer PING");
            }
        } else if (m_canPing && now - m_client.getLastReceiveTime() > m_settings.timeout) {
            m_pingTime = now;
            return m_client.sendCommand({"PING"}, {m_settings.timeout, stopToken});
        }
        return {};
    }

    const BrokerSettings& m_settings;
    MessageSink& m_sink;
    RespClient m_client;
    // Each denied PING would be recorded in the server's ACL LOG.
    bool m_canPing = true;
    std::chrono::steady_clock::time_point m_pingTime;
};

BrokerResult<std::unique_ptr<BrokerConnection>>
connectToRedis(const BrokerSettings& settings, MessageSink& sink, const std::stop_token& stopToken) {
    auto connection = std::make_unique<RedisConnection>(settings, sink);
    if (auto result = connection->connectToServer(stopToken); !result) {
        return std::unexpected(std::move(result.error()));
    }
    return connection;
}

} // namespace
} // namespace matchbench

const matchbench::BrokerModule* getMatchbenchBrokerModule() {
    static constexpr matchbench::BrokerModule brokerModule{.connect = matchbench::connectToRedis};
    return &brokerModule;
}
