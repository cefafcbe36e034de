// A TCP connection with optional TLS, on POSIX sockets and OpenSSL. Used by one thread. Only the name lookup
// ignores a stop request.
#pragma once

#include "core/sources/broker_settings.h"

#include <memory>
#include <span>
#include <stop_token>
#include <string_view>

struct addrinfo; // NOLINT(readability-identifier-naming): POSIX names it.
struct ssl_st;

namespace matchbench {

struct Deadline {
    Deadline(std::chrono::milliseconds timeout, std::stop_token token)
        : time(std::chrono::steady_clock::now() + timeout), stopToken(std::move(token)) {}

    std::chrono::steady_clock::time_point time;
    std::stop_token stopToken;
};

// Each call returns Timeout at its deadline. After a Timeout of receiveBytes(), the socket remains usable.
class TlsSocket {
public:
    TlsSocket() = default;
    TlsSocket(const TlsSocket&) = delete;
    TlsSocket& operator=(const TlsSocket&) = delete;
    ~TlsSocket();

    BrokerResult<void> connectToHost(const BrokerSettings& settings, const Deadline& deadline);
    BrokerResult<void> sendBytes(std::string_view bytes, const Deadline& deadline);
    // Returns the number of bytes received, which is at least 1.
    BrokerResult<std::size_t> receiveBytes(std::span<char> buffer, const Deadline& deadline);

private:
    BrokerResult<void> createTlsSession(const BrokerSettings& settings);
    BrokerResult<void> connectToAddress(const addrinfo& address, const Deadline& deadline);
    BrokerResult<void> waitForEvents(short events, const Deadline& deadline) const;
    BrokerResult<void> sendTcpBytes(std::string_view bytes, const Deadline& deadline) const;
    BrokerResult<std::size_t> receiveTcpBytes(std::span<char> buffer, const Deadline& deadline) const;
    template <typename Operation>
    BrokerResult<void> runTlsOperation(const Operation& operation, const Deadline& deadline);
    template <typename Operation>
    BrokerResult<void> repeatTlsOperation(const Operation& operation, const Deadline& deadline);

    bool m_hasReceivedTlsData = false;
    int m_descriptor = -1;
    // Has memory BIOs, because a socket BIO raises SIGPIPE. Null without TLS.
    ssl_st* m_tls = nullptr;
};

} // namespace matchbench
