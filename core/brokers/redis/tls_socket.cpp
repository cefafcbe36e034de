#include "core/brokers/redis/tls_socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <system_error>

namespace matchbench {
namespace {

std::string formatSystemError(int errorNumber) {
    return std::generic_category().message(errorNumber);
}

std::string takeTlsError() {
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code)) {
        return formatSystemError(ERR_GET_REASON(code));
    }
    const char* reason = ERR_reason_error_string(code);
    return reason != nullptr ? reason : "unknown TLS error";
}

std::unexpected<BrokerError> makeTlsFileError(const std::string& description, const std::string& path) {
    return makeBrokerError(BrokerErrorKind::InvalidSettings,
                           "could not load the " + description + " " + path + ": " + takeTlsError());
}

} // namespace

TlsSocket::~TlsSocket() {
    SSL_free(m_tls);
    if (m_descriptor >= 0) {
        close(m_descriptor);
    }
}

BrokerResult<void> TlsSocket::createTlsSession(const BrokerSettings& settings) {
    const TlsSettings& tls = settings.tls;
    const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()),
                                                               SSL_CTX_free);
    if (!context) {
        return makeBrokerError(BrokerErrorKind::TlsFailure, takeTlsError());
    }
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    // The default callback would prompt on the terminal for the passphrase of an encrypted key.
    SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
    if (tls.caCertificatePath.empty()) {
        SSL_CTX_set_default_verify_paths(context.get());
    } else if (SSL_CTX_load_verify_locations(context.get(), tls.caCertificatePath.c_str(), nullptr) != 1) {
        return makeTlsFileError("CA certificate", tls.caCertificatePath);
    }
    if (!tls.clientCertificatePath.empty()) {
        const std::string& keyPath =
            tls.clientKeyPath.empty() ? tls.clientCertificatePath : tls.clientKeyPath;
        if (SSL_CTX_use_certificate_chain_file(context.get(), tls.clientCertificatePath.c_str()) != 1) {
            return makeTlsFileError("client certificate", tls.clientCertificatePath);
        }
        if (SSL_CTX_use_PrivateKey_file(context.get(), keyPath.c_str(), SSL_FILETYPE_PEM) != 1) {
            return makeTlsFileError("client key", keyPath);
        }
    }
    m_tls = SSL_new(context.get());
    if (m_tls == nullptr) {
        return makeBrokerError(BrokerErrorKind::TlsFailure, takeTlsError());
    }
    SSL_set_bio(m_tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    const char* host = settings.host.c_str();
    const bool isAddress = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(m_tls), host) == 1;
    if (!isAddress &&
        (settings.host.empty() || X509_VERIFY_PARAM_set1_host(SSL_get0_param(m_tls), host, 0) != 1 ||
         SSL_set_tlsext_host_name(m_tls, host) != 1)) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings, "the host name is not valid for TLS");
    }
    return {};
}

BrokerResult<void> TlsSocket::connectToAddress(const addrinfo& address, const Deadline& deadline) {
    if (m_descriptor >= 0) {
        close(m_descriptor);
    }
    m_descriptor = socket(address.ai_family, address.ai_socktype, address.ai_protocol);
    if (m_descriptor < 0) {
        return makeBrokerError(BrokerErrorKind::Other, formatSystemError(errno));
    }
    constexpr int enabled = 1;
    fcntl(m_descriptor, F_SETFD, FD_CLOEXEC);
    fcntl(m_descriptor, F_SETFL, O_NONBLOCK);
    setsockopt(m_descriptor, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    setsockopt(m_descriptor, SOL_SOCKET, SO_KEEPALIVE, &enabled, sizeof enabled);
    int errorNumber = connect(m_descriptor, address.ai_addr, address.ai_addrlen) == 0 ? 0 : errno;
    if (errorNumber == EINPROGRESS) {
        if (auto result = waitForEvents(POLLOUT, deadline); !result) {
            return result;
        }
        socklen_t size = sizeof errorNumber;
        getsockopt(m_descriptor, SOL_SOCKET, SO_ERROR, &errorNumber, &size);
    }
    if (errorNumber != 0) {
        return makeBrokerError(errorNumber == ECONNREFUSED ? BrokerErrorKind::ClosedPort
                                                           : BrokerErrorKind::Other,
                               formatSystemError(errorNumber));
    }
    return {};
}

BrokerResult<void> TlsSocket::connectToHost(const BrokerSettings& settings, const Deadline& deadline) {
    if (settings.tls.isEnabled) {
        if (auto result = createTlsSession(settings); !result) {
            return result;
        }
    }
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* addresses = nullptr;
    if (const int code =
            getaddrinfo(settings.host.c_str(), std::to_string(settings.port).c_str(), &hints, &addresses);
        code != 0) {
        return makeBrokerError(BrokerErrorKind::HostNotFound, gai_strerror(code));
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addressOwner(addresses, freeaddrinfo);
    BrokerResult<void> result = connectToAddress(*addresses, deadline);
    for (const addrinfo* address = addresses->ai_next; !result && address != nullptr;
         address = address->ai_next) {
        // An unavailable address family says less than the result of another address.
        if (auto nextResult = connectToAddress(*address, deadline);
            nextResult || nextResult.error().kind != BrokerErrorKind::Other) {
            result = std::move(nextResult);
        }
    }
    if (!result || m_tls == nullptr) {
        return result;
    }
    return runTlsOperation([&] { return SSL_connect(m_tls); }, deadline);
}

BrokerResult<void> TlsSocket::waitForEvents(short events, const Deadline& deadline) const {
    using std::chrono::milliseconds;
    constexpr milliseconds stopPollInterval(20);
    while (!deadline.stopToken.stop_requested()) {
        const auto remainingTime =
            std::chrono::ceil<milliseconds>(deadline.time - std::chrono::steady_clock::now());
        pollfd request{.fd = m_descriptor, .events = events};
        if (poll(&request, 1,
                 static_cast<int>(std::clamp(remainingTime, milliseconds(0), stopPollInterval).count())) >
            0) {
            return {};
        }
        if (std::chrono::steady_clock::now() >= deadline.time) {
            return makeBrokerError(BrokerErrorKind::Timeout);
        }
    }
    return makeBrokerError(BrokerErrorKind::Cancelled);
}

BrokerResult<void> TlsSocket::sendTcpBytes(std::string_view bytes, const Deadline& deadline) const {
    while (!bytes.empty()) {
        if (auto result = waitForEvents(POLLOUT, deadline); !result) {
            return result;
        }
        const ssize_t size = send(m_descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (size >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(size));
        } else if (errno != EAGAIN && errno != EINTR) {
            return makeBrokerError(BrokerErrorKind::ConnectionLost, formatSystemError(errno));
        }
    }
    return {};
}

BrokerResult<std::size_t> TlsSocket::receiveTcpBytes(std::span<char> buffer, const Deadline& deadline) const {
    while (true) {
        if (auto result = waitForEvents(POLLIN, deadline); !result) {
            return std::unexpected(result.error());
        }
        const ssize_t size = recv(m_descriptor, buffer.data(), buffer.size(), 0);
        if (size > 0) {
            return static_cast<std::size_t>(size);
        }
        if (size == 0) {
            return makeBrokerError(BrokerErrorKind::ConnectionLost, "the server closed the connection");
        }
        if (errno != EAGAIN && errno != EINTR) {
            return makeBrokerError(BrokerErrorKind::ConnectionLost, formatSystemError(errno));
        }
    }
}

// In TLS 1.3, a server refuses a client certificate after the client's handshake has completed, and the RST
// of its close may discard the alert. So the handshake has succeeded only when data arrives.
template <typename Operation>
BrokerResult<void> TlsSocket::runTlsOperation(const Operation& operation, const Deadline& deadline) {
    BrokerResult<void> result = repeatTlsOperation(operation, deadline);
    if (!result && result.error().kind == BrokerErrorKind::ConnectionLost && !m_hasReceivedTlsData) {
        return makeBrokerError(
            BrokerErrorKind::TlsFailure,
            "the server closed the connection; it may require a client certificate, or not use TLS");
    }
    return result;
}

// Repeats `operation`, and moves bytes between the memory BIOs and the socket, until it returns 1.
template <typename Operation>
BrokerResult<void> TlsSocket::repeatTlsOperation(const Operation& operation, const Deadline& deadline) {
    std::array<char, 16384> buffer;
    constexpr int bufferSize = static_cast<int>(buffer.size());
    while (true) {
        ERR_clear_error();
        const int error = SSL_get_error(m_tls, operation());
        if (error == SSL_ERROR_ZERO_RETURN) {
            return makeBrokerError(BrokerErrorKind::ConnectionLost, "the server closed the connection");
        }
        if (error != SSL_ERROR_NONE && error != SSL_ERROR_WANT_READ) {
            const long verifyResult = SSL_get_verify_result(m_tls);
            return verifyResult == X509_V_OK ? makeBrokerError(BrokerErrorKind::TlsFailure, takeTlsError())
                                             : makeBrokerError(BrokerErrorKind::UntrustedCertificate,
                                                               X509_verify_cert_error_string(verifyResult));
        }
        while (BIO_ctrl_pending(SSL_get_wbio(m_tls)) > 0) {
            const int size = BIO_read(SSL_get_wbio(m_tls), buffer.data(), bufferSize);
            if (auto result = sendTcpBytes({buffer.data(), static_cast<std::size_t>(size)}, deadline);
                !result) {
                return result;
            }
        }
        if (error == SSL_ERROR_NONE) {
            return {};
        }
        const auto size = receiveTcpBytes(buffer, deadline);
        if (!size) {
            return std::unexpected(size.error());
        }
        BIO_write(SSL_get_rbio(m_tls), buffer.data(), static_cast<int>(*size));
    }
}

BrokerResult<void> TlsSocket::sendBytes(std::string_view bytes, const Deadline& deadline) {
    if (m_tls == nullptr) {
        return sendTcpBytes(bytes, deadline);
    }
    std::size_t size = 0;
    return runTlsOperation([&] { return SSL_write_ex(m_tls, bytes.data(), bytes.size(), &size); }, deadline);
}

BrokerResult<std::size_t> TlsSocket::receiveBytes(std::span<char> buffer, const Deadline& deadline) {
    if (m_tls == nullptr) {
        return receiveTcpBytes(buffer, deadline);
    }
    std::size_t size = 0;
    return runTlsOperation([&] { return SSL_read_ex(m_tls, buffer.data(), buffer.size(), &size); }, deadline)
        .transform([&] {
            m_hasReceivedTlsData = true;
            return size;
        });
}

} // namespace matchbench
