#include "core/redis/server/connection.h"

#include "core/text/limits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QDeadlineTimer>
#include <QNetworkProxy>
#include <QSslConfiguration>
#include <QSslSocket>
#include <hiredis/hiredis.h>

#include <format>

namespace matchbench {
namespace {

std::unexpected<ServerError> makeServerError(std::string message, bool isResponsePending = false) {
    return std::unexpected(ServerError{std::move(message), isResponsePending});
}

void writeHiredisReply(const redisReply& reply, ReplyWriter& out) {
    switch (reply.type) {
    case REDIS_REPLY_STRING: out.writeString({reply.str, reply.len}); break;
    case REDIS_REPLY_STATUS: out.writeStatus({reply.str, reply.len}); break;
    case REDIS_REPLY_ERROR: out.writeError({reply.str, reply.len}); break;
    case REDIS_REPLY_INTEGER: out.writeInteger(reply.integer); break;
    case REDIS_REPLY_ARRAY:
        out.beginArray();
        for (const redisReply* element : std::span(reply.element, reply.elements)) {
            writeHiredisReply(*element, out);
        }
        out.endArray();
        break;
    default: out.writeNil();
    }
}

} // namespace

Connection::Connection(ServerAddress address, std::stop_token stopToken)
    : m_address(std::move(address)), m_stopToken(std::move(stopToken)),
      m_socket(std::make_unique<QSslSocket>()), m_reader(redisReaderCreate(), redisReaderFree) {}

Connection::~Connection() = default;

ServerResult<void> Connection::connectSocket() {
    const auto timeoutMilliseconds = static_cast<int>(m_address.timeout.count());
    if (!m_address.usesTls && !m_address.caCertificatePath.isEmpty()) {
        return makeServerError(
            "A CA certificate requires a rediss:// address, because redis:// does not use TLS.");
    }
    m_socket->setProxy(QNetworkProxy::NoProxy);
    if (m_address.usesTls) {
        QSslConfiguration tlsConfiguration = QSslConfiguration::defaultConfiguration();
        tlsConfiguration.setPeerVerifyMode(QSslSocket::VerifyPeer);
        if (!m_address.caCertificatePath.isEmpty() &&
            !tlsConfiguration.addCaCertificates(m_address.caCertificatePath)) {
            return makeServerError(std::format("No PEM certificate could be read from {}.",
                                               m_address.caCertificatePath.toStdString()));
        }
        m_socket->setSslConfiguration(tlsConfiguration);
        m_socket->connectToHostEncrypted(m_address.host, m_address.port);
    } else {
        m_socket->connectToHost(m_address.host, m_address.port);
    }
    if (m_address.usesTls ? m_socket->waitForEncrypted(timeoutMilliseconds)
                          : m_socket->waitForConnected(timeoutMilliseconds)) {
        return {};
    }
    return makeServerError(std::format("Could not connect to {}: {}.",
                                       m_address.formatWithoutPassword().toStdString(),
                                       m_socket->errorString().toStdString()));
}

ServerResult<void> Connection::executeCheckedCommand(std::span<const std::string> command,
                                                     std::string_view errorPrefix) {
    const auto reply = executeCommand(command);
    if (!reply) {
        return makeServerError(reply.error().message);
    }
    if (const auto error = getReplyError(reply->getView())) {
        // The "unknown command" error echoes the arguments, which for AUTH include the password.
        const bool echoesArguments = contains(*error, "unknown command");
        return makeServerError(std::format(
            "{}: {}", errorPrefix, echoesArguments ? "unknown command" : escapeAndTruncate(*error, 200)));
    }
    return {};
}

ServerResult<void> Connection::authenticate() {
    std::vector<std::string> command{"AUTH", m_address.password};
    if (!m_address.user.empty()) {
        command.insert(command.begin() + 1, m_address.user);
    }
    // An ambiguous user is tried as both a user and a password. Without a separate password it is tried as
    // the password first, because the server's ACL LOG records a rejected user name.
    std::vector<std::string> fallbackCommand{"AUTH", m_address.user};
    if (m_address.isUserAmbiguous && m_address.password.empty()) {
        std::swap(command, fallbackCommand);
    }
    constexpr std::string_view errorPrefix = "The server rejected the user or password";
    const ServerResult<void> result = executeCheckedCommand(command, errorPrefix);
    const bool wasRejected = !result && result.error().message.starts_with(errorPrefix);
    return wasRejected && m_address.isUserAmbiguous && executeCheckedCommand(fallbackCommand, errorPrefix)
               ? ServerResult<void>()
               : result;
}

ServerResult<void> Connection::open(bool shouldSelectDatabase) {
    ServerResult<void> result = connectSocket();
    if (result && (!m_address.password.empty() || !m_address.user.empty())) {
        result = authenticate();
    }
    if (result && shouldSelectDatabase && m_address.database != 0) {
        result = executeCheckedCommand(std::vector<std::string>{"SELECT", std::to_string(m_address.database)},
                                       std::format("The server rejected database {}", m_address.database));
    }
    return result;
}

void Connection::sendCommand(std::span<const std::string> command) {
    std::string request = std::format("*{}\r\n", command.size());
    for (const std::string& argument : command) {
        request += std::format("${}\r\n{}\r\n", argument.size(), argument);
    }
    m_socket->write(request.data(), static_cast<qint64>(request.size()));
}

ServerResult<Value> Connection::receiveReply() {
    constexpr int pollIntervalMilliseconds = 20;
    const QDeadlineTimer deadline(m_address.timeout);
    for (std::size_t receivedBytes = 0; receivedBytes <= limits::maxScriptBytes;) {
        void* rawReply = nullptr;
        if (redisReaderGetReply(m_reader.get(), &rawReply) != REDIS_OK) {
            return makeServerError(
                std::format("The server's reply could not be read: {}.",
                            escapeAndTruncate(static_cast<const char*>(m_reader->errstr), 100)));
        }
        if (rawReply != nullptr) {
            const std::unique_ptr<void, void (*)(void*)> replyOwner(rawReply, freeReplyObject);
            ReplyWriter out;
            writeHiredisReply(*static_cast<redisReply*>(rawReply), out);
            return Value(out.getView());
        }
        if (m_stopToken.stop_requested()) {
            return makeServerError("Cancelled.", true);
        }
        if (deadline.hasExpired()) {
            // The default format would print 100000 as 1e+05.
            return makeServerError(std::format("The server did not answer within {:.15g} s.",
                                               std::chrono::duration<double>(m_address.timeout).count()),
                                   true);
        }
        if (m_socket->bytesAvailable() == 0 && !m_socket->waitForReadyRead(pollIntervalMilliseconds) &&
            m_socket->state() != QAbstractSocket::ConnectedState) {
            return makeServerError("The server closed the connection before its reply was complete.");
        }
        const QByteArray bytes = m_socket->readAll();
        receivedBytes += static_cast<std::size_t>(bytes.size());
        redisReaderFeed(m_reader.get(), bytes.constData(), static_cast<std::size_t>(bytes.size()));
    }
    return makeServerError(std::format("The reply is larger than the limit of {} MiB.",
                                       limits::maxScriptBytes / limits::mebibyte));
}

ServerResult<Value> Connection::executeCommand(std::span<const std::string> command) {
    sendCommand(command);
    return receiveReply();
}

} // namespace matchbench
