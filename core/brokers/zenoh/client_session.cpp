#include "core/brokers/zenoh/client_session.h"

#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace matchbench {
namespace {

// z_open() returns one code for every network error. It logs the cause, on the calling thread.
class ConnectLog {
public:
    static ConnectLog& getInstance() {
        // Never destroyed, because Zenoh's threads run until the process exits.
        static auto* const instance = new ConnectLog;
        return *instance;
    }

    void startRecording() {
        const std::scoped_lock lock(m_mutex);
        m_firstEntries[std::this_thread::get_id()].clear();
    }

    std::string stopRecording() {
        const std::scoped_lock lock(m_mutex);
        return std::move(m_firstEntries.extract(std::this_thread::get_id()).mapped());
    }

private:
    ConnectLog() {
        zc_owned_closure_log_t closure;
        zc_closure_log(&closure, recordEntry, nullptr, this);
        zc_init_log_with_callback(ZC_LOG_SEVERITY_WARN, zc_closure_log_move(&closure));
    }

    static void recordEntry(zc_log_severity_t /*severity*/, const z_loaned_string_t* text, void* context) {
        auto& log = *static_cast<ConnectLog*>(context);
        const std::scoped_lock lock(log.m_mutex);
        const auto entry = log.m_firstEntries.find(std::this_thread::get_id());
        if (entry != log.m_firstEntries.end() && entry->second.empty() &&
            makeStringView(text).starts_with("Unable to connect to")) {
            entry->second = makeStringView(text);
        }
    }

    std::mutex m_mutex;
    std::map<std::thread::id, std::string> m_firstEntries;
};

// Zenoh appends " at FILE.rs:LINE." to each error.
std::string removeSourceLocation(std::string_view text) {
    const std::size_t extensionIndex = text.find(".rs:");
    return std::string(
        extensionIndex == std::string_view::npos ? text : text.substr(0, text.rfind(" at ", extensionIndex)));
}

BrokerError classifyConnectError(std::string_view logEntry) {
    if (const std::size_t index = logEntry.find("! "); index != std::string_view::npos) {
        logEntry.remove_prefix(index + 2);
    }
    const std::string cause = removeSourceLocation(logEntry);
    if (cause.contains("Cannot create a new TLS listener")) {
        return {BrokerErrorKind::InvalidSettings,
                "a certificate or key file is not valid: " + cause.substr(cause.rfind(": ") + 2)};
    }
    if (cause.contains("Connection refused")) {
        return {BrokerErrorKind::ClosedPort};
    }
    if (cause.contains("lookup address") || cause.contains("t resolve")) {
        return {BrokerErrorKind::HostNotFound};
    }
    if (const std::size_t index = cause.find("invalid peer certificate"); index != std::string::npos) {
        return {BrokerErrorKind::UntrustedCertificate, cause.substr(index)};
    }
    if (cause.contains("deadline has elapsed") || cause.contains("timed out")) {
        return {BrokerErrorKind::Timeout};
    }
    if (cause.contains("fatal alert") || cause.contains("new TLS link")) {
        return {BrokerErrorKind::TlsFailure, cause};
    }
    // The protocol has no code for failed authentication.
    if (cause.contains("close message") && !cause.contains("MAX_")) {
        return {BrokerErrorKind::WrongCredentials, "the router closed the session during the handshake"};
    }
    return {BrokerErrorKind::Other, cause};
}

std::string quoteJsonString(std::string_view text) {
    constexpr std::string_view hexDigits = "0123456789abcdef";
    std::string result = "\"";
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if (byte < 0x20 || character == '"' || character == '\\') {
            result.append("\\u00").append({hexDigits[byte / 16], hexDigits[byte % 16]});
        } else {
            result += character;
        }
    }
    return result + '"';
}

std::vector<std::pair<const char*, std::string>> makeConfigEntries(const BrokerSettings& settings) {
    const std::string host = settings.host.contains(':') ? '[' + settings.host + ']' : settings.host;
    const std::string endpoint =
        (settings.tls.isEnabled ? "tls/" : "tcp/") + host + ':' + std::to_string(settings.port);
    std::vector<std::pair<const char*, std::string>> entries{
        {"mode", R"("client")"},
        {"connect/endpoints", '[' + quoteJsonString(endpoint) + ']'},
        {"listen/endpoints", "[]"},
        {"scouting/multicast/enabled", "false"},
        {"scouting/gossip/enabled", "false"},
        {"transport/shared_memory/enabled", "false"},
        {"transport/unicast/open_timeout", std::to_string(settings.timeout.count())}};
    if (!settings.username.empty()) {
        entries.emplace_back("transport/auth/usrpwd", "{user:" + quoteJsonString(settings.username) +
                                                          ",password:" + quoteJsonString(settings.password) +
                                                          '}');
    }
    const TlsSettings& tls = settings.tls;
    if (tls.isEnabled && !tls.caCertificatePath.empty()) {
        entries.emplace_back("transport/link/tls/root_ca_certificate",
                             quoteJsonString(tls.caCertificatePath));
    }
    if (tls.isEnabled && !tls.clientCertificatePath.empty()) {
        entries.emplace_back("transport/link/tls/enable_mtls", "true");
        entries.emplace_back("transport/link/tls/connect_certificate",
                             quoteJsonString(tls.clientCertificatePath));
        entries.emplace_back(
            "transport/link/tls/connect_private_key",
            quoteJsonString(tls.clientKeyPath.empty() ? tls.clientCertificatePath : tls.clientKeyPath));
    }
    return entries;
}

} // namespace

std::string_view makeStringView(const z_loaned_string_t* text) {
    return {z_string_data(text), z_string_len(text)};
}

BrokerResult<z_view_keyexpr_t> parseKeyExpression(std::string_view text) {
    z_view_keyexpr_t expression;
    if (text.empty() || z_view_keyexpr_from_substr(&expression, text.data(), text.size()) != Z_OK) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings,
                               "it is not a canonical Zenoh key expression");
    }
    return expression;
}

BrokerResult<void> checkZenohResult(z_result_t code, const char* operation) {
    if (code != Z_OK) {
        return makeBrokerError(BrokerErrorKind::Other,
                               std::string(operation) + " returned " + std::to_string(code));
    }
    return {};
}

ClientSession::ClientSession(const BrokerSettings& settings) : m_settings(settings) {
    z_internal_session_null(&m_session);
}

ClientSession::~ClientSession() {
    z_session_drop(z_session_move(&m_session));
}

BrokerResult<void> ClientSession::connectToRouter() {
    // These characters would start the metadata or the configuration of the endpoint.
    if (m_settings.host.find_first_of("/?#") != std::string::npos) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings, "the host contains '/', '?' or '#'");
    }
    if (!m_settings.token.empty() || (m_settings.username.empty() && !m_settings.password.empty())) {
        return makeBrokerError(BrokerErrorKind::InvalidSettings,
                               "Zenoh accepts a password only with a user name, and no token");
    }
    ConnectLog& log = ConnectLog::getInstance();
    z_owned_config_t config;
    z_config_default(&config);
    for (const auto& [key, value] : makeConfigEntries(m_settings)) {
        if (zc_config_insert_json5(z_config_loan_mut(&config), key, value.c_str()) != Z_OK) {
            z_config_drop(z_config_move(&config));
            return makeBrokerError(BrokerErrorKind::InvalidSettings,
                                   std::string("libzenohc rejected ") + key);
        }
    }
    log.startRecording();
    const z_result_t code = z_open(&m_session, z_config_move(&config), nullptr);
    const std::string logEntry = log.stopRecording();
    if (code != Z_OK && !logEntry.empty()) {
        return std::unexpected(classifyConnectError(logEntry));
    }
    return checkZenohResult(code, "z_open").and_then([&] { return subscribeToTransportEvents(); });
}

// libzenohc reconnects at once and has no option against it, so polling could miss a gap. The session's admin
// space deletes a key when its transport closes. The subscriber is local, so the router does not see it.
BrokerResult<void> ClientSession::subscribeToTransportEvents() {
    const z_id_t id = z_info_zid(getHandle());
    z_owned_string_t idText;
    z_id_to_string(&id, &idText);
    const std::string key =
        "@/" + std::string(makeStringView(z_string_loan(&idText))) + "/session/transport/unicast/*";
    z_string_drop(z_string_move(&idText));
    return parseKeyExpression(key).and_then([&](const z_view_keyexpr_t& expression) {
        const auto handleEvent = [](z_loaned_sample_t* sample, void* context) {
            if (z_sample_kind(sample) == Z_SAMPLE_KIND_DELETE) {
                getContextState<std::atomic<bool>>(context) = true;
            }
        };
        z_owned_closure_sample_t closure;
        z_closure_sample(&closure, handleEvent, deleteSharedContext<std::atomic<bool>>,
                         makeSharedContext(m_wasTransportClosed));
        z_subscriber_options_t options;
        z_subscriber_options_default(&options);
        options.allowed_origin = Z_LOCALITY_SESSION_LOCAL;
        return checkZenohResult(z_declare_background_subscriber(getHandle(), z_view_keyexpr_loan(&expression),
                                                                z_closure_sample_move(&closure), &options),
                                "z_declare_background_subscriber");
    });
}

BrokerResult<void> ClientSession::checkConnection() const {
    // The transport may also have closed before the subscription to its events.
    bool hasTransport = false;
    for (const auto listIds : {z_info_routers_zid, z_info_peers_zid}) {
        z_owned_closure_zid_t closure;
        z_closure_zid(
            &closure, [](const z_id_t*, void* context) { *static_cast<bool*>(context) = true; }, nullptr,
            &hasTransport);
        listIds(getHandle(), z_closure_zid_move(&closure));
    }
    if (!hasTransport || *m_wasTransportClosed) {
        return makeBrokerError(BrokerErrorKind::ConnectionLost, "the link to the router closed");
    }
    return {};
}

// Zenoh acknowledges neither a declaration nor a put, but the router finalizes every query, even a denied
// one. No wildcard matches a chunk that starts with '@', so the query reaches no queryable.
BrokerResult<void> ClientSession::waitForRouter(const std::stop_token& stopToken) const {
    const auto deadline = std::chrono::steady_clock::now() + m_settings.timeout;
    const auto isFinalized = std::make_shared<std::atomic<bool>>(false);
    const auto markFinalized = [](void* context) {
        getContextState<std::atomic<bool>>(context) = true;
        deleteSharedContext<std::atomic<bool>>(context);
    };
    z_owned_closure_reply_t closure;
    z_closure_reply(&closure, [](z_loaned_reply_t*, void*) {}, markFinalized, makeSharedContext(isFinalized));
    z_get_options_t options;
    z_get_options_default(&options);
    // Expiry also finalizes the query, so it must follow the deadline.
    options.timeout_ms = static_cast<std::uint64_t>((m_settings.timeout + std::chrono::seconds(10)).count());
    const z_view_keyexpr_t key = *parseKeyExpression("@matchbench/barrier");
    BrokerResult<void> result = checkZenohResult(
        z_get(getHandle(), z_view_keyexpr_loan(&key), "", z_closure_reply_move(&closure), &options), "z_get");
    while (result && !*isFinalized) {
        if (stopToken.stop_requested()) {
            return makeBrokerError(BrokerErrorKind::Cancelled);
        }
        if (std::chrono::steady_clock::now() >= deadline) {
            return makeBrokerError(BrokerErrorKind::Timeout);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return result.and_then([&] { return checkConnection(); });
}

} // namespace matchbench
