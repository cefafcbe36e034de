#include "core/access/nats_config.h"

#include "core/access/nats_mappings.h"
#include "core/access/nats_syntax.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QCryptographicHash>

#include <format>

namespace matchbench {
namespace {

// The top-level options of versions 2.9 to 2.15.
constexpr std::string_view natsOptionNames =
    "account_resolver accounts accounts_resolver allow_non_tls allowed_algorithms authorization "
    "client_advertise cluster connect_error_reports debug default_js_domain default_sentinel "
    "disable_sublist_cache feature_flags gateway host http http_base_path http_port https https_port "
    "jetstream lame_duck_duration lame_duck_grace_period leaf leafnodes listen log_file log_max_num "
    "log_size_limit logfile logfile_max_num logfile_size_limit logtime logtime_utc mappings maps "
    "max_closed_clients max_conn max_connect_line max_connections max_control_line max_payload max_pending "
    "max_sub_tokens max_subs max_subscription_tokens max_subscriptions max_traced_msg_len monitor_port mqtt "
    "net no_auth_user no_fast_producer_stall no_header_support no_sublist_cache no_sys_acc no_system "
    "no_system_account ocsp ocsp_cache operator operators pid_file pidfile ping_interval ping_max port "
    "ports_file_dir prof_block_rate prof_port proxies proxy_protocol reconnect_error_reports remote_syslog "
    "resolver resolver_pinned_accounts resolver_preload resolver_tls root root_operator root_operators roots "
    "server_metadata server_name server_tags store_dir storedir syslog system system_account tls trace "
    "trace_headers trace_verbose trusted trusted_keys websocket write_deadline write_timeout ws";

using NatsType = NatsNode::Type;

void requireNatsType(const NatsNode& node, NatsType type, std::string_view expected) {
    if (node.type == NatsType::Environment) {
        // The name is omitted, because it may be an unquoted password that starts with $.
        throwUnsupportedConfig(node.line,
                               "A variable is not defined earlier in this file, so its value comes "
                               "from the server's environment. Quote the text if $ is literal.");
    }
    if (node.type == NatsType::Numeric && type == NatsType::String &&
        !std::ranges::all_of(node.text, isDigit)) {
        throwUnsupportedConfig(node.line,
                               "Unquoted text that starts like a number is not modelled; quote it.");
    }
    if (node.type != type) {
        throwInvalidConfig(node.line, std::format("Expected {}.", expected));
    }
}

const std::map<std::string, NatsMember>& getNatsMembers(const NatsNode& node) {
    requireNatsType(node, NatsType::Map, "a block in braces");
    return node.members;
}

const std::string& getNatsString(const NatsNode& node) {
    requireNatsType(node, NatsType::String, "a string");
    return node.text;
}

// `aliases` are space-separated and lowercase.
const NatsMember* findNatsMember(const NatsNode& map, std::string_view aliases) {
    const NatsMember* result = nullptr;
    for (const auto& [name, member] : getNatsMembers(map)) {
        if (isListedWord(aliases, toLowerCase(name))) {
            if (result != nullptr) {
                throwUnsupportedConfig(
                    member.line,
                    "An option is set under two spellings, and the server applies them in random order.");
            }
            result = &member;
        }
    }
    return result;
}

void rejectUnknownNatsMembers(const NatsNode& map, std::string_view knownNames, std::string_view blockName) {
    for (const auto& [name, member] : getNatsMembers(map)) {
        if (!member.isUsedAsVariable && !isListedWord(knownNames, toLowerCase(name))) {
            throwInvalidConfig(
                member.line,
                std::format("A name in {} is neither an option nor a variable that is used.{}", blockName,
                            knownNames == natsOptionNames
                                ? ""
                                : std::format(" The options are: {}.", replaceAll(knownNames, " ", ", "))));
        }
    }
}

void rejectUnmodelledNatsMember(const NatsNode& map, std::string_view aliases, std::string_view feature) {
    const NatsMember* member = findNatsMember(map, aliases);
    if (member != nullptr && member->value->text != "false") {
        throwUnsupportedConfig(member->line, std::format("{} is not modelled.", feature));
    }
}

ConfigLine describeNatsLine(ConfigLine line, std::string description) {
    line.description = std::move(description);
    return line;
}

std::vector<std::string> parseNatsConnectionTypes(const NatsNode& node) {
    constexpr std::string_view typeNames = "STANDARD WEBSOCKET LEAFNODE LEAFNODE_WS MQTT MQTT_WS IN_PROCESS";
    std::vector<std::string> types;
    for (const NatsNode* item : node.type == NatsType::Array ? node.items : std::vector{&node}) {
        types.push_back(toUpperCase(getNatsString(*item)));
        if (!isListedWord(typeNames, types.back())) {
            throwInvalidConfig(item->line, std::format("A connection type must be one of: {}.",
                                                       replaceAll(typeNames, " ", ", ")));
        }
    }
    std::ranges::sort(types);
    return types;
}

void checkNatsPasswordType(const NatsNode& map) {
    const NatsMember* member = findNatsMember(map, "pass password");
    // No decision depends on the value, so it may come from the environment.
    if (member == nullptr || member->value->type == NatsType::Environment) {
        return;
    }
    // Digits followed by a letter are a string, unless the letter is a size suffix.
    const std::string& text = member->value->text;
    const std::size_t index = text.find_first_not_of("0123456789");
    if (member->value->type != NatsType::Numeric || index == notFound || !isLetter(text[index]) ||
        contains("kmgtpeKMGTPE", text[index])) {
        getNatsString(*member->value);
    }
}

class NatsConfigParser {
public:
    NatsConfig parseConfig(const NatsNode& root) {
        for (const std::string_view name : splitString(
                 "operator operators root roots root_operator root_operators trusted trusted_keys", ' ')) {
            rejectUnmodelledNatsMember(root, name, "Operator mode, in which JWTs hold the permissions,");
        }
        rejectUnmodelledNatsMember(root, "max_sub_tokens max_subscription_tokens", "max_subscription_tokens");
        if (const NatsMember* tls = findNatsMember(root, "tls")) {
            rejectUnmodelledNatsMember(*tls->value, "verify_and_map",
                                       "Mapping certificates to users (verify_and_map)");
        }
        rejectUnknownNatsMembers(root, natsOptionNames, "the top level");
        m_globalMappings = parseRouting(root, "");
        const NatsMember* authorization = findNatsMember(root, "authorization");
        if (const NatsMember* accounts = findNatsMember(root, "accounts")) {
            parseAccounts(*accounts->value);
        }
        if (authorization != nullptr) {
            parseAuthorization(*authorization->value);
        }
        m_config.unlistedUser.mappings = m_globalMappings;
        m_config.anonymousUser = m_config.unlistedUser;
        if (!m_config.users.empty()) {
            m_config.unlistedUser.fixedDecision = {
                AccessEffect::Deny, "The connection is refused: the user is not in the config."};
            const NatsMember* alias = findNatsMember(root, "no_auth_user");
            if (alias == nullptr || getNatsString(*alias->value).empty()) {
                applyAnonymousAccess(root, authorization != nullptr);
            }
        }
        if (const NatsMember* member = findNatsMember(root, "no_auth_user");
            member != nullptr && !getNatsString(*member->value).empty()) {
            const auto user = m_config.users.find(member->value->text);
            if (user == m_config.users.end() || m_config.hasSingleUser) {
                throwInvalidConfig(member->line, "no_auth_user must name an entry of a users list.");
            }
            m_config.anonymousUser = user->second;
        }
        return std::move(m_config);
    }

private:
    void applyAnonymousAccess(const NatsNode& root, bool hasAuthorization) {
        const NatsMember* member = findNatsMember(root, "system_account system");
        const std::string systemAccount = member != nullptr ? getNatsString(*member->value) : "$SYS";
        // If the system account is the only account, the server admits anonymous clients to the global one.
        const AccessDecision refusal{
            AccessEffect::Deny,
            "The connection is refused: the config requires a user and has no no_auth_user."};
        if (m_accountNames != std::vector{systemAccount}) {
            m_config.anonymousUser.fixedDecision = refusal;
            return;
        }
        if (const NatsMember* option = findNatsMember(root, "no_system_account no_system no_sys_acc")) {
            m_config.anonymousUser.fixedDecision = {
                AccessEffect::Unknown,
                "The system account is the only account, which admits anonymous clients. The effect of "
                "no_system_account on that is not modelled.",
                {option->line}};
            addWarning("unproved", m_config.anonymousUser.fixedDecision->reason, option->line);
            return;
        }
        // Versions 2.9.23 and 2.10.2 added the condition authBlockDefined to server.go.
        if (hasAuthorization) {
            m_config.anonymousUser.fixedDecision = refusal;
            m_config.hasSystemAccountBypass = true;
        }
        m_config.warnings.push_back(
            {"anonymous-access",
             std::format(
                 "The system account is the only account, so a client without credentials may publish and "
                 "subscribe in the global account{}. Define a second account.",
                 hasAuthorization ? " before version 2.9.23, and in 2.10.0 and 2.10.1" : ""),
             findNatsMember(root, "accounts")->line,
             AccessRequest{.action = AccessAction::Subscribe, .key = ">"}});
    }

    void addWarning(std::string code, std::string message, ConfigLine line) {
        m_config.warnings.push_back({std::move(code), std::move(message), std::move(line)});
    }

    // Cached, because variables can make the expanded tree exponentially large.
    const std::string& computeDigest(const NatsNode& node, std::size_t depth = 0) {
        if (const auto entry = m_digests.find(&node); entry != m_digests.end()) {
            return entry->second;
        }
        if (depth > 64) {
            throwUnsupportedConfig(node.line, "The value exceeds the nesting limit of 64 levels.");
        }
        std::string text =
            std::format("{} {} {}", std::to_underlying(node.type), node.text.size(), node.text);
        for (const NatsNode* item : node.items) {
            text += computeDigest(*item, depth + 1);
        }
        for (const auto& [name, member] : node.members) {
            text += name + computeDigest(*member.value, depth + 1);
        }
        return m_digests[&node] =
                   QCryptographicHash::hash(QByteArrayView(text), QCryptographicHash::Sha256).toStdString();
    }

    // Imports and exports do not take part in a client's permission checks.
    NatsMappingList parseRouting(const NatsNode& account, const std::string& accountName) {
        NatsMappingList mappings = std::make_shared<const std::vector<NatsMapping>>();
        for (const std::string_view aliases : {"imports", "exports", "mappings maps"}) {
            const NatsMember* member = findNatsMember(account, aliases);
            if (member == nullptr || (member->value->type != NatsType::Environment &&
                                      member->value->items.empty() && member->value->members.empty())) {
                continue;
            }
            m_config.routingDigest =
                QCryptographicHash::hash(QByteArray::fromStdString(m_config.routingDigest + accountName +
                                                                   std::string(aliases) +
                                                                   computeDigest(*member->value)),
                                         QCryptographicHash::Sha256)
                    .toStdString();
            if (aliases == "imports") {
                addWarning("unproved",
                           "Permissions are checked within each account. Whether an import delivers denied "
                           "messages under another subject is not checked.",
                           member->line);
            } else if (aliases != "exports") {
                NatsMappingList& cachedList = m_mappingLists[member->value];
                cachedList = cachedList ? cachedList : parseNatsMappings(*member->value, member->line);
                mappings = cachedList;
                addWarning("unproved",
                           "Whether a mapping delivers denied messages under another subject is not checked.",
                           member->line);
            }
        }
        return mappings;
    }

    NatsEntryList parseEntries(const NatsNode& node, const std::string& label) {
        NatsEntryList& cachedList = m_entryLists[{&node, label}];
        if (cachedList) {
            return cachedList;
        }
        std::vector<NatsEntry> entries;
        for (const NatsNode* item : node.type == NatsType::Array ? node.items : std::vector{&node}) {
            const auto entry = parseNatsSubscription(getNatsString(*item));
            if (!entry && trimWhitespace(item->text) != item->text) {
                throwUnsupportedConfig(item->line, "An entry with leading or trailing whitespace is not "
                                                   "modelled; the server may refuse it.");
            }
            if (!entry) {
                throwInvalidConfig(item->line, std::format("An entry of {} is not a valid subject.", label));
            }
            if (!entry->queue.empty() &&
                (label.starts_with("publish") || !parseNatsSubscription(entry->queue))) {
                throwUnsupportedConfig(item->line, "Newer servers refuse an invalid queue name or a queue in "
                                                   "a publish permission; it is not modelled.");
            }
            // Variables could otherwise repeat a long subject until memory is exhausted.
            m_entryByteCount += item->text.size();
            if (m_entryByteCount > 16 * limits::mebibyte) {
                throwUnsupportedConfig(item->line, "The permission subjects exceed the limit of 16 MiB.");
            }
            entries.push_back({entry->subject, entry->queue, parseNatsPattern(entry->subject),
                               describeNatsLine(item->line, label + ' ' + item->text)});
        }
        cachedList = std::make_shared<const std::vector<NatsEntry>>(std::move(entries));
        return cachedList;
    }

    NatsPermission parsePermission(const NatsMember* member, const std::string& actionName) {
        if (member == nullptr) {
            return {};
        }
        const auto [cacheEntry, isInserted] = m_permissions.try_emplace({member->value, actionName});
        NatsPermission& permission = cacheEntry->second;
        if (!isInserted) {
            return permission;
        }
        const NatsMember* allow = member;
        if (member->value->type == NatsType::Map) {
            rejectUnknownNatsMembers(*member->value, "allow deny", "a permission");
            allow = findNatsMember(*member->value, "allow");
            if (const NatsMember* deny = findNatsMember(*member->value, "deny")) {
                permission.deny = parseEntries(*deny->value, actionName + " deny");
            }
        }
        if (allow != nullptr) {
            permission.allow = parseEntries(*allow->value, actionName + " allow");
            permission.allowLine = describeNatsLine(allow->value->line, actionName + " allow list");
        }
        return permission;
    }

    NatsPermissions parsePermissions(const NatsNode& map) {
        if (const auto cacheEntry = m_permissionBlocks.find(&map); cacheEntry != m_permissionBlocks.end()) {
            return cacheEntry->second;
        }
        rejectUnknownNatsMembers(
            map, "pub publish import sub subscribe export allow_responses publish_allow_responses",
            "permissions");
        NatsPermissions permissions{
            parsePermission(findNatsMember(map, "pub publish import"), "publish"),
            parsePermission(findNatsMember(map, "sub subscribe export"), "subscribe")};
        const NatsMember* responses = findNatsMember(map, "allow_responses publish_allow_responses");
        if (responses != nullptr && responses->value->type != NatsType::Boolean) {
            rejectUnknownNatsMembers(*responses->value,
                                     "max max_msgs max_messages max_responses expires expiration ttl",
                                     "allow_responses");
        }
        if (responses != nullptr && responses->value->text != "false") {
            permissions.responsesLine = describeNatsLine(responses->line, "allow_responses");
        }
        for (const NatsPermission* permission : {&permissions.publish, &permissions.subscribe}) {
            if (permission->allow->empty() && permission->allowLine.number != 0 &&
                (permission == &permissions.subscribe || !permissions.responsesLine)) {
                addWarning(
                    "empty-allow-list",
                    std::format("An empty {} allows every subject. To allow none, write {{deny: \">\"}}.",
                                permission->allowLine.description),
                    permission->allowLine);
            }
        }
        m_config.permissionBlocks.push_back(permissions);
        return m_permissionBlocks[&map] = permissions;
    }

    void applyConnectionOptions(const NatsNode& map, NatsUser& user) {
        for (const std::string_view option : {"nkey", "proxy_required"}) {
            if (findNatsMember(map, option) != nullptr) {
                user.fixedDecision = {
                    AccessEffect::Unknown,
                    std::format("The user has the option {}, which is not modelled.", option),
                    {user.line}};
            }
        }
        if (const NatsMember* types =
                findNatsMember(map, "allowed_connection_types connection_types clients")) {
            user.connectionTypes = parseNatsConnectionTypes(*types->value);
            if (!user.connectionTypes.empty() && !std::ranges::contains(user.connectionTypes, "STANDARD")) {
                const std::string typeList = joinStrings(user.connectionTypes, ", ");
                user.fixedDecision = {
                    AccessEffect::Deny,
                    std::format("A STANDARD connection (the NATS protocol over TCP) is refused: the user is "
                                "limited to {}, which is not modelled.",
                                typeList),
                    {describeNatsLine(types->line, "allowed_connection_types " + typeList)}};
            }
        }
        if (user.fixedDecision) {
            addWarning("unproved",
                       std::format("The permissions of {} could not be checked. {}", user.line.description,
                                   user.fixedDecision->reason),
                       user.line);
        }
    }

    void parseUser(const NatsNode& map, NatsUser user) {
        rejectUnknownNatsMembers(map,
                                 "nkey user username pass password permission permissions authorization "
                                 "allowed_connection_types connection_types clients proxy_required",
                                 "a user");
        checkNatsPasswordType(map);
        const NatsMember* name = findNatsMember(map, "user username");
        const NatsMember* nkey = findNatsMember(map, "nkey");
        if ((name == nullptr) == (nkey == nullptr) ||
            getNatsString(*(name != nullptr ? name : nkey)->value).empty()) {
            throwInvalidConfig(map.line, "A user entry requires either a user or an nkey.");
        }
        std::string username = (name != nullptr ? name : nkey)->value->text;
        if (nkey != nullptr && !username.starts_with('U')) { // It may be a private seed, which is a secret.
            throwInvalidConfig(nkey->line, "The nkey is not a public user key.");
        }
        user.line = describeNatsLine(map.line, "user " + quoteExcerpt(username));
        if (const NatsMember* permissions = findNatsMember(map, "permission permissions authorization")) {
            user.permissions = parsePermissions(*permissions->value);
            user.defaultsLine.reset();
        }
        if (!user.account.empty() && !user.defaultsLine &&
            findNatsMember(map, "permission permissions authorization") == nullptr) {
            m_unrestrictedAccountUser = user.line.description;
        }
        applyConnectionOptions(map, user);
        if (!m_config.users.emplace(std::move(username), std::move(user)).second) {
            throwInvalidConfig(map.line, "The user is defined twice.");
        }
    }

    void parseUsers(const NatsNode& block, std::string_view defaultsAliases, const NatsMappingList& mappings,
                    const std::string& account) {
        NatsUser prototype{.account = account, .mappings = mappings};
        if (const NatsMember* defaults = findNatsMember(block, defaultsAliases)) {
            prototype.permissions = parsePermissions(*defaults->value);
            prototype.defaultsLine = defaults->line;
        }
        if (const NatsMember* users = findNatsMember(block, "users")) {
            requireNatsType(*users->value, NatsType::Array, "a list of users");
            for (const NatsNode* user : users->value->items) {
                parseUser(*user, prototype);
            }
        }
    }

    void parseAuthorization(const NatsNode& map) {
        rejectUnmodelledNatsMember(map, "auth_callout auth_hook",
                                   "Auth callout, in which a service sets the permissions,");
        rejectUnmodelledNatsMember(
            map, "token", "Token authentication, which allows everything to a client that has the token,");
        rejectUnmodelledNatsMember(map, "proxy_required", "proxy_required");
        rejectUnknownNatsMembers(map,
                                 "user username pass password timeout users default_permission "
                                 "default_permissions permissions proxy_required",
                                 "authorization");
        checkNatsPasswordType(map);
        constexpr std::string_view defaultsAliases = "default_permission default_permissions permissions";
        parseUsers(map, defaultsAliases, m_globalMappings, "");
        const NatsMember* name = findNatsMember(map, "user username");
        const bool hasSingleUser = name != nullptr && !getNatsString(*name->value).empty();
        if (const NatsMember* defaults = findNatsMember(map, defaultsAliases);
            defaults != nullptr && (findNatsMember(map, "users") == nullptr || m_unrestrictedAccountUser)) {
            std::string message = "These permissions apply only to the entries of a users list in this block";
            if (hasSingleUser) {
                message += ", so the single user is unrestricted. Move the user into a users list";
            } else if (m_unrestrictedAccountUser) {
                message += std::format(", so {} is unrestricted. Set default_permissions in its account",
                                       *m_unrestrictedAccountUser);
            }
            addWarning("ignored-permissions", message + '.', defaults->line);
        }
        if (!hasSingleUser) {
            return;
        }
        if (!m_config.users.empty() || findNatsMember(map, "users") != nullptr) {
            throwInvalidConfig(name->line, "A single user cannot be combined with a users list.");
        }
        m_config.hasSingleUser = true;
        // The server ignores permissions beside a single user.
        m_config.users[name->value->text] = {
            .line = describeNatsLine(name->line, "single user, to which no permissions apply"),
            .mappings = m_globalMappings};
    }

    void parseAccounts(const NatsNode& accounts) {
        if (accounts.type == NatsType::Array) {
            for (const NatsNode* name : accounts.items) {
                m_accountNames.push_back(getNatsString(*name));
            }
            return;
        }
        for (const auto& [name, member] : getNatsMembers(accounts)) {
            if (member.isUsedAsVariable) {
                continue;
            }
            if (name == "$G") {
                throwInvalidConfig(member.line, "The account name $G is reserved.");
            }
            m_accountNames.push_back(name);
            rejectUnknownNatsMembers(*member.value,
                                     "nkey imports exports jetstream users default_permissions mappings maps "
                                     "limits msg_trace trace_dest",
                                     "an account");
            parseUsers(*member.value, "default_permissions", parseRouting(*member.value, name), name);
        }
    }

    NatsConfig m_config;
    NatsMappingList m_globalMappings;
    std::optional<std::string> m_unrestrictedAccountUser; // The description of one such user.
    std::vector<std::string> m_accountNames;
    std::size_t m_entryByteCount = 0;
    // Each node is converted once, however many variables refer to it.
    std::map<std::pair<const NatsNode*, std::string>, NatsEntryList> m_entryLists;
    std::map<std::pair<const NatsNode*, std::string>, NatsPermission> m_permissions;
    std::map<const NatsNode*, NatsPermissions> m_permissionBlocks;
    std::map<const NatsNode*, NatsMappingList> m_mappingLists;
    std::map<const NatsNode*, std::string> m_digests;
};

} // namespace

bool isNatsOption(std::string_view lowercaseName) {
    return isListedWord(natsOptionNames, lowercaseName);
}

NatsConfig parseNatsConfig(const ConfigFile& file) {
    std::deque<NatsNode> nodes;
    ConfigFileReader reader(file);
    NatsConfig config = NatsConfigParser().parseConfig(parseNatsSyntax(file, nodes, reader));
    config.includedPaths = reader.getPaths();
    return config;
}

} // namespace matchbench
