// mosquitto.conf: follows include_dir, acl_file, password_file and the dynamic security plugin.
#include "core/access/mosquitto_options.h"
#include "core/access/mosquitto_policy.h"
#include "core/text/strings.h"

#include <QDir>

#include <format>
#include <map>

namespace matchbench {
namespace {

// The options of versions 2.0 and 2.1.
constexpr std::string_view mosquittoOptionNames =
    "accept_protocol_versions acl_file address addresses allow_anonymous allow_duplicate_messages "
    "allow_zero_length_clientid auth_plugin auth_plugin_deny_special_chars auto_id_prefix autosave_interval "
    "autosave_on_changes bind_address bind_interface bridge_alpn bridge_attempt_unsubscribe "
    "bridge_bind_address bridge_cafile bridge_capath bridge_certfile bridge_ciphers bridge_ciphers_tls1.3 "
    "bridge_identity bridge_insecure bridge_keyfile bridge_max_packet_size bridge_max_topic_alias "
    "bridge_outgoing_retain bridge_protocol_version bridge_psk bridge_receive_maximum bridge_reload_type "
    "bridge_require_ocsp bridge_session_expiry_interval bridge_tcp_keepalive bridge_tcp_user_timeout "
    "bridge_tls_use_os_certs bridge_tls_version cafile capath certfile check_retain_source ciphers "
    "ciphers_tls1.3 cleansession clientid clientid_prefixes connection connection_messages crlfile "
    "dhparamfile disable_client_cert_date_checks enable_control_api enable_proxy_protocol global_max_clients "
    "global_max_connections global_plugin http_dir idle_timeout immediate include_dir keepalive_interval "
    "keyfile listener listener_allow_anonymous listener_auto_id_prefix local_cleansession local_clientid "
    "local_password local_username log_dest log_facility log_timestamp log_timestamp_format log_type "
    "max_connections max_inflight_bytes max_inflight_messages max_keepalive max_packet_size max_qos "
    "max_queued_bytes max_queued_messages max_topic_alias max_topic_alias_broker maximum_qos memory_limit "
    "message_size_limit mount_point notification_topic notifications notifications_local_only "
    "packet_buffer_size password password_file per_listener_settings persistence persistence_file "
    "persistence_location persistent_client_expiration pid_file plugin plugin_load plugin_use port protocol "
    "proxy_protocol_v2_require_tls psk_file psk_hint queue_qos0_messages remote_clientid remote_password "
    "remote_username require_certificate restart_timeout retain_available retain_expiry_interval "
    "retained_persistence retry_interval round_robin set_tcp_nodelay socket_domain start_type sys_interval "
    "threshold tls_engine tls_engine_kpass_sha1 tls_keyform tls_version topic try_private "
    "upgrade_outgoing_qos use_identity_as_username use_subject_as_username use_username_as_clientid user "
    "username websockets_headers_size websockets_log_level websockets_origin";

struct MosquittoOption {
    std::string value;
    ConfigLine line;

    bool operator==(const MosquittoOption& other) const { return value == other.value; }
};

using MosquittoOptions = std::map<std::string, MosquittoOption>;

struct ListenerOptions {
    ConfigLine line;           // Its number is 0 for the default listener.
    MosquittoOptions security; // Without per_listener_settings, only those of the default listener are used.
    std::optional<ConfigLine> identityLine; // use_identity_as_username or use_subject_as_username.
    bool requiresIdentity = false;          // By require_certificate or psk_hint.
    bool hasTls = false;
};

// mosquitto reads only the first word of a boolean value.
bool parseSecurityFlag(const MosquittoOptionLine& option) {
    const std::string_view word = std::string_view(option.value).substr(0, option.value.find(' '));
    if (!isListedWord("true 1 false 0", word)) {
        throwUnsupportedConfig(option.line,
                               std::format("The value of {} is not exactly true or false.", option.name));
    }
    return word == "true" || word == "1";
}

class MosquittoConfParser {
public:
    explicit MosquittoConfParser(const ConfigFile& file) : m_reader(file) {}

    std::unique_ptr<AccessPolicy> parsePolicy(const ConfigFile& file) {
        m_mainPath = file.getPath();
        std::map<std::size_t, std::size_t> listenerIndexByFile; // A listener ends with its file.
        for (const MosquittoOptionLine& option : readMosquittoOptions(file, m_reader)) {
            applyOption(option, listenerIndexByFile[option.fileIndex]);
        }
        std::vector<MosquittoListener> listeners;
        std::vector<std::pair<const MosquittoOptions*, bool>> visitedSettings;
        for (const ListenerOptions& listener :
             std::span(m_listeners).subspan(isDefaultListenerUsed() ? 0 : 1)) {
            const MosquittoOptions& options = m_isPerListener ? listener.security : m_listeners[0].security;
            if (std::ranges::none_of(visitedSettings, [&](const auto& settings) {
                    return *settings.first == options && !settings.second && !listener.identityLine;
                })) {
                visitedSettings.emplace_back(&options, listener.identityLine.has_value());
                listeners.push_back(loadListener(listener, options));
            }
        }
        for (MosquittoListener& listener : listeners) {
            listener.authentication.referencedPaths = m_reader.getPaths();
        }
        return makeMosquittoPolicy(std::move(listeners));
    }

private:
    // The options before the first listener belong to a default listener, which may not exist.
    bool isDefaultListenerUsed() const {
        return m_listeners.size() == 1 || m_hasDefaultListener || m_listeners[0].identityLine ||
               (m_isPerListener && !m_listeners[0].security.empty());
    }

    MosquittoListener loadListener(const ListenerOptions& listener, const MosquittoOptions& options) {
        MosquittoAuthentication authentication;
        const bool usesIdentity = listener.identityLine && listener.hasTls;
        if (listener.identityLine && !listener.hasTls) {
            authentication.warning = {"identity-without-tls",
                                      "The listener has neither certfile nor psk_hint, so mosquitto ignores "
                                      "this option and uses the username that the client sends.",
                                      *listener.identityLine};
        }
        authentication.anonymousEffect = m_hasListener ? AccessEffect::Deny : AccessEffect::Allow;
        if (const auto option = options.find("allow_anonymous"); option != options.end()) {
            const AccessEffect refusalEffect = m_hasListener ? AccessEffect::Deny : AccessEffect::Unknown;
            authentication.anonymousEffect =
                option->second.value == "true" ? AccessEffect::Allow : refusalEffect;
            authentication.anonymousLine = option->second.line;
        }
        std::unique_ptr<MosquittoAuthorizer> authorizer;
        if (options.contains("plugin")) {
            const ConfigLine& line = options.at("plugin").line;
            if (options.contains("acl_file") || options.contains("password_file")) {
                throwUnsupportedConfig(
                    line, "Dynamic security combined with acl_file or password_file is not modelled.");
            }
            if (usesIdentity) {
                throwUnsupportedConfig(*listener.identityLine,
                                       "Dynamic security with usernames from certificates is not modelled.");
            }
            if (!options.contains("plugin_opt_config_file")) {
                throwUnsupportedConfig(line, "The dynamic security plugin has no plugin_opt_config_file.");
            }
            authorizer = parseDynamicSecurity(
                readPermissionFile(options.at("plugin_opt_config_file"), "dynamic security"));
            authentication.authenticatesUsernames = true;
        } else if (options.contains("acl_file")) {
            authorizer = parseMosquittoAcl(readPermissionFile(options.at("acl_file"), "ACL"));
        }
        if (usesIdentity) {
            applyCertificateIdentity(listener, authentication);
        } else if (options.contains("password_file")) {
            readPasswordFile(options.at("password_file"), authentication);
        }
        if (m_hasRelativePath) {
            authentication.assumption +=
                " This assumes that mosquitto starts in the directory of the config, "
                "because it contains a relative path.";
        }
        return {listener.line, std::move(authorizer), std::move(authentication)};
    }

    // mosquitto then ignores the client's username and password, and the password file.
    static void applyCertificateIdentity(const ListenerOptions& listener,
                                         MosquittoAuthentication& authentication) {
        if (!listener.requiresIdentity) {
            throwUnsupportedConfig(
                *listener.identityLine,
                std::format("{} without require_certificate true or psk_hint is not modelled.",
                            listener.identityLine->description));
        }
        authentication.identityLine = listener.identityLine;
        authentication.assumption += std::format(
            " With {}, the user is taken as the name in the client's certificate or its PSK identity.",
            listener.identityLine->description);
    }

    ConfigFile readPermissionFile(const MosquittoOption& option, std::string_view fileKind) {
        try {
            return readOptionFile(option);
        } catch (ConfigError& error) {
            error.message += contains(option.value, " #")
                                 ? std::string(" Like an ACL file, this option has no trailing comments: the "
                                               "text after # is part of the path.")
                                 : std::format(" If the {} file is at another path on this machine, pass it "
                                               "directly as the config.",
                                               fileKind);
            throw;
        }
    }

    std::string resolveOptionPath(const MosquittoOption& option) {
        // Included files also resolve paths against the working directory, not their own.
        m_hasRelativePath = m_hasRelativePath || QDir::isRelativePath(QString::fromStdString(option.value));
        return resolveConfigPath(option.value, {m_mainPath, option.line.number});
    }

    ConfigFile readOptionFile(const MosquittoOption& option) {
        return m_reader.readReferencedFile(resolveOptionPath(option), option.line);
    }

    void readPasswordFile(const MosquittoOption& option, MosquittoAuthentication& authentication) {
        authentication.authenticatesUsernames = true;
        authentication.passwordFileLine = option.line;
        try {
            const ConfigFile file = readOptionFile(option);
            auto& usernames = authentication.passwordFileUsernames.emplace();
            for (const std::string_view line : splitString(file.getText(), '\n')) {
                if (!line.starts_with('#') && contains(line, ':')) {
                    usernames.emplace(trimWhitespace(line.substr(0, line.find(':'))));
                }
            }
        } catch (const ConfigError&) { // Usually only the broker's account may read the file.
            authentication.assumption =
                " The password file cannot be read; a named user is assumed to be in it.";
        }
    }

    static void rejectUnmodelledOption(const MosquittoOptionLine& option) {
        if (option.value != "false" &&
            isListedWord("mount_point use_username_as_clientid clientid_prefixes global_plugin plugin_load "
                         "plugin_use listener_allow_anonymous",
                         option.name)) {
            throwUnsupportedConfig(option.line, std::format("The option {} is not modelled.", option.name));
        }
        if (isListedWord("plugin auth_plugin", option.name) &&
            !contains(option.value, "mosquitto_dynamic_security.")) {
            throwUnsupportedConfig(
                option.line, "A plugin other than dynamic security may decide access, and is not modelled.");
        }
    }

    static void addSecurityOption(const MosquittoOptionLine& option, MosquittoOptions& options) {
        std::string name = option.name;
        if (name == "auth_plugin" || name == "auth_opt_config_file") {
            name = name == "auth_plugin" ? "plugin" : "plugin_opt_config_file";
        }
        if (option.value.empty()) {
            throwInvalidConfig(option.line, std::format("The option {} has no value.", name));
        }
        std::string value = option.value;
        if (name == "allow_anonymous") {
            value = parseSecurityFlag(option) ? "true" : "false";
        } else if (options.contains(name)) {
            throwUnsupportedConfig(
                option.line, std::format("A second {} is not modelled; mosquitto may refuse it.", name));
        }
        options[name] = {value, {option.line.path, option.line.number, name + ' ' + value}};
    }

    void applyOption(const MosquittoOptionLine& option, std::size_t& listenerIndex) {
        rejectUnmodelledOption(option);
        const std::string& name = option.name;
        ListenerOptions& listener = m_listeners[listenerIndex];
        if (name == "per_listener_settings" && parseSecurityFlag(option)) {
            if (!m_listeners[0].security.empty() || m_hasListener) {
                throwUnsupportedConfig(
                    option.line,
                    "per_listener_settings after a listener or a security option is not modelled.");
            }
            m_isPerListener = true;
        } else if (name == "include_dir" && option.fileIndex == 0) {
            resolveOptionPath({option.value, option.line});
        } else if (name == "port" || name == "bind_address") {
            m_hasListener = m_hasDefaultListener = true;
        } else if (name == "listener") {
            m_hasListener = true;
            listenerIndex = m_listeners.size();
            m_listeners.push_back({option.line});
        } else if (isListedWord("use_identity_as_username use_subject_as_username", name)) {
            if (parseSecurityFlag(option)) {
                listener.identityLine = {option.line.path, option.line.number, name};
            } else if (listener.identityLine && listener.identityLine->description == name) {
                listener.identityLine.reset();
            }
        } else if (name == "require_certificate") {
            listener.requiresIdentity = parseSecurityFlag(option);
        } else if (name == "certfile" || name == "psk_hint") {
            listener.hasTls = true;
            listener.requiresIdentity = listener.requiresIdentity || name == "psk_hint";
        } else if (isListedWord("allow_anonymous acl_file password_file plugin auth_plugin "
                                "plugin_opt_config_file auth_opt_config_file",
                                name)) {
            addSecurityOption(option, m_listeners[m_isPerListener ? listenerIndex : 0].security);
        }
    }

    ConfigFileReader m_reader;
    std::string m_mainPath;
    std::vector<ListenerOptions> m_listeners =
        std::vector<ListenerOptions>(1); // The first is the default listener.
    bool m_isPerListener = false;
    bool m_hasListener = false;
    bool m_hasDefaultListener = false;
    bool m_hasRelativePath = false;
};

} // namespace

bool isMosquittoOption(std::string_view name) {
    return name.starts_with("plugin_opt_") || name.starts_with("auth_opt_") ||
           isListedWord(mosquittoOptionNames, name);
}

std::unique_ptr<AccessPolicy> parseMosquittoConf(const ConfigFile& file) {
    return MosquittoConfParser(file).parsePolicy(file);
}

} // namespace matchbench
