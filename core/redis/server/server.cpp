#include "core/redis/server/server.h"

#include "core/messages/redis_arguments.h"
#include "core/redis/keyspace_source.h"
#include "core/redis/script_protocol.h"
#include "core/redis/server/script_guard.h"
#include "core/redis/server/topology.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <set>

namespace matchbench {
namespace {

using ServerCommand = std::vector<std::string>;

struct CopyableType {
    std::string_view name;
    std::string_view sizeCommand;
    ServerCommand readCommand; // The key is inserted after the command name.
    std::string_view writeCommand;
};

const std::vector<CopyableType>& getCopyableTypes() {
    static const std::vector<CopyableType> types{
        {"hash", "HLEN", {"HGETALL"}, "HSET"},
        {"string", "STRLEN", {"GET"}, "SET"},
        {"list", "LLEN", {"LRANGE", "0", "-1"}, "RPUSH"},
        {"set", "SCARD", {"SMEMBERS"}, "SADD"},
        {"zset", "ZCARD", {"ZRANGE", "0", "-1", "WITHSCORES"}, "ZADD"},
    };
    return types;
}

class KeyCopier {
public:
    explicit KeyCopier(const CopyLimits& limits) : m_limits(limits) {}

    bool hasReachedLimit() const { return m_hasReachedLimit; }

    // The limits apply to the total of all calls.
    ServerResult<void> copyMatchingKeys(Connection& connection, std::string_view pattern) {
        m_connection = &connection;
        std::string cursor = "0";
        for (std::size_t iteration = 0; iteration == 0 || cursor != "0"; ++iteration) {
            if (iteration == m_limits.maxScanIterations) {
                return finishAtLimit(formatCount(m_limits.maxScanIterations, "SCAN call"));
            }
            const auto page =
                executeCommand({"SCAN", cursor, "MATCH", std::string(pattern), "COUNT", "500"}, Kind::Array);
            const std::vector<std::string> parts =
                page ? protocol::unpackStrings(page->getView()) : ServerCommand();
            if (parts.size() != 2) {
                return std::unexpected(page ? ServerError{"The reply to SCAN is not a cursor and a list."}
                                            : page.error());
            }
            auto items = page->getView().getItems();
            cursor = items.readNext().getText();
            const ValueView keys = items.readNext();
            for (const std::string& key :
                 keys.getKind() == Kind::Array ? protocol::unpackStrings(keys) : ServerCommand()) {
                if (m_result.copiedKeyCount >= m_limits.maxKeyCount) {
                    return finishAtLimit(formatCount(m_limits.maxKeyCount, "key"));
                }
                if (m_result.commands.size() >= m_limits.maxBytes) {
                    return finishAtLimit(formatCount(m_limits.maxBytes, "byte"));
                }
                if (const auto copyStatus =
                        m_seenKeys.insert(key).second ? copyKey(key) : ServerResult<void>();
                    !copyStatus) {
                    return std::unexpected(copyStatus.error());
                }
            }
        }
        return {};
    }

    KeyCopyResult buildResult() {
        for (const auto& [keys, reason] : {std::pair(&m_oversizedKeys, "exceeding the size limit"),
                                           std::pair(&m_unsupportedTypeKeys, "of an unsupported type")}) {
            for (const std::string& key : *keys) {
                m_result.commands += formatOmittedKeyLine(key) + '\n';
            }
            if (!keys->empty()) {
                m_result.warnings.push_back(std::format("Omitted {} {}, such as {}.",
                                                        formatCount(keys->size(), "key"), reason,
                                                        quoteExcerpt(keys->front())));
            }
        }
        return std::move(m_result);
    }

private:
    ServerResult<Value> executeCommand(const ServerCommand& command, Kind expectedKind) {
        auto reply = m_connection->executeCommand(command);
        if (reply && (getReplyError(reply->getView()) ||
                      (reply->getKind() != expectedKind && reply->getKind() != Kind::Null))) {
            return std::unexpected(ServerError{std::format("The server answered {} with {}", command[0],
                                                           formatReplyText(reply->getView(), 200))});
        }
        return reply;
    }

    ServerResult<void> copyKey(const std::string& key) {
        return executeCommand({"TYPE", key}, Kind::Object)
            .and_then([&](const Value& reply) -> ServerResult<void> {
                const std::string_view typeName = reply.getView().getMember("status").getText();
                if (typeName == "none") { // The key was deleted after the SCAN command.
                    return {};
                }
                const auto type = std::ranges::find(getCopyableTypes(), typeName, &CopyableType::name);
                if (type == getCopyableTypes().end()) {
                    m_unsupportedTypeKeys.push_back(key);
                    return {};
                }
                return executeCommand({std::string(type->sizeCommand), key}, Kind::Integer)
                    .and_then([&](const Value& size) -> ServerResult<void> {
                        if (size.getView().toDouble() > static_cast<double>(type->name == "string"
                                                                                ? m_limits.maxBytes
                                                                                : m_limits.maxItemsPerKey)) {
                            m_oversizedKeys.push_back(key);
                            return {};
                        }
                        ServerCommand command = type->readCommand;
                        command.insert(command.begin() + 1, key);
                        return executeCommand(command, type->name == "string" ? Kind::String : Kind::Array)
                            .transform([&](const Value& content) {
                                appendWriteCommand(*type, key, content.getView());
                            });
                    });
            });
    }

    void appendWriteCommand(const CopyableType& type, const std::string& key, ValueView content) {
        ServerCommand arguments = content.getKind() == Kind::String
                                      ? ServerCommand{std::string(content.getText())}
                                      : protocol::unpackStrings(content);
        for (std::size_t i = 1; type.name == "zset" && i < arguments.size(); i += 2) {
            std::swap(arguments[i - 1], arguments[i]);
        }
        if (!arguments.empty()) { // Empty if the key was deleted after the TYPE command.
            std::ranges::transform(arguments, arguments.begin(), formatRedisArgument);
            m_result.commands += std::format("DEL {1}\n{0} {1} {2}\n", type.writeCommand,
                                             formatRedisArgument(key), joinStrings(arguments, " "));
            ++m_result.copiedKeyCount;
        }
    }

    ServerResult<void> finishAtLimit(std::string_view limitText) {
        m_result.warnings.push_back(std::format(
            "Copying stopped at the limit of {}, so there may be more keys. Narrow the pattern.", limitText));
        m_hasReachedLimit = true;
        return {};
    }

    Connection* m_connection = nullptr;
    bool m_hasReachedLimit = false;
    const CopyLimits& m_limits;
    KeyCopyResult m_result;
    std::set<std::string> m_seenKeys; // SCAN may return a key more than once.
    std::vector<std::string> m_oversizedKeys;
    std::vector<std::string> m_unsupportedTypeKeys;
};

// Returns the master that `reply` redirects to. A script can forge a MOVED error, so the target receives the
// credentials only if the cluster lists it.
std::optional<ServerAddress> findKeyOwner(Connection& connection, const ServerAddress& address,
                                          ValueView reply) {
    const auto target = parseRedirection(reply, address);
    const auto masters = target ? fetchClusterMasters(connection, address) : ClusterMasters();
    return masters && std::ranges::any_of(masters->addresses,
                                          [&](const ServerAddress& master) {
                                              return master.host == target->host &&
                                                     master.port == target->port;
                                          })
               ? target
               : std::nullopt;
}

ServerResult<ScriptResult> runScriptOnNode(const ServerAddress& address, const ScriptRequest& request,
                                           const std::stop_token& stopToken, bool followsRedirection) {
    Connection connection(address, stopToken);
    if (const auto openStatus = connection.open(); !openStatus) {
        return std::unexpected(openStatus.error());
    }
    auto reply = connection.executeCommand(makeGuardedEvalCommand(request));
    if (!reply) {
        ServerError error = reply.error();
        error.message +=
            error.isResponsePending
                ? " The script may still be running and blocking the server for all its clients; "
                  "disconnecting does not end it. SCRIPT KILL can."
                : "";
        return std::unexpected(error);
    }
    const std::string_view error = getReplyError(reply->getView()).value_or("");
    if (error.starts_with("ERR unknown command")) {
        return std::unexpected(
            ServerError{"This server does not support EVAL_RO, which requires Redis 7.0. Matchbench never "
                        "uses EVAL, which can write data. Copy the server's keys to the samples instead."});
    }
    if (error.starts_with("BUSY ")) {
        return std::unexpected(
            ServerError{"The server is busy with a script. SCRIPT KILL can end it.", true});
    }
    if (error.starts_with("NOAUTH ")) {
        return std::unexpected(ServerError{"The server needs a password."});
    }
    const ServerIdentity identity = fetchServerIdentity(connection);
    if (const auto target = identity.isCluster && followsRedirection
                                ? findKeyOwner(connection, address, reply->getView())
                                : std::nullopt) {
        return runScriptOnNode(*target, request, stopToken, false);
    }
    ScriptResult result{.reply = std::move(*reply), .version = identity.version};
    if (identity.isCluster && request.keys.empty()) {
        result.warnings.emplace_back(
            "The server is one node of a cluster, and a script reads only that node's keys. "
            "Copy the keys to run it on those of all masters.");
    }
    return result;
}

} // namespace

ServerResult<ScriptResult> runScriptOnServer(const ServerAddress& address, const ScriptRequest& request,
                                             const std::stop_token& stopToken) {
    return runScriptOnNode(address, request, stopToken, true);
}

ServerResult<std::string> killScript(const ServerAddress& address) {
    // A server that is running a script replies to no client for the first five seconds.
    ServerAddress extendedTimeoutAddress = address;
    extendedTimeoutAddress.timeout += std::chrono::seconds(6);
    Connection connection(extendedTimeoutAddress, {});
    return connection.open(false)
        .and_then([&] { return connection.executeCommand(ServerCommand{"SCRIPT", "KILL"}); })
        .transform([](const Value& reply) -> std::string {
            const auto error = getReplyError(reply.getView());
            if (!error) {
                return "The script was killed.";
            }
            if (error->starts_with("NOTBUSY")) {
                return "No script is running any more.";
            }
            return "The server rejected SCRIPT KILL: " + escapeAndTruncate(*error, 300);
        });
}

ServerResult<KeyCopyResult> copyKeys(const ServerAddress& address, std::string_view pattern,
                                     const std::stop_token& stopToken, const CopyLimits& limits) {
    Connection connection(address, stopToken);
    if (const auto openStatus = connection.open(); !openStatus) {
        return std::unexpected(openStatus.error());
    }
    const ServerIdentity identity = fetchServerIdentity(connection);
    const auto masters =
        identity.isCluster ? fetchClusterMasters(connection, address) : ClusterMasters{{address}};
    if (!masters) {
        return std::unexpected(masters.error());
    }
    KeyCopier copier(limits);
    for (const ServerAddress& master : masters->addresses) {
        Connection masterConnection(master, stopToken);
        auto status = masterConnection.open().and_then(
            [&] { return copier.copyMatchingKeys(masterConnection, pattern); });
        if (!status) {
            status.error().message.insert(
                0, identity.isCluster
                       ? std::format("Cluster master {}:{}: ", master.host.toStdString(), master.port)
                       : "");
            return std::unexpected(status.error());
        }
        if (copier.hasReachedLimit()) {
            break;
        }
    }
    KeyCopyResult result = copier.buildResult();
    result.version = identity.version;
    if (masters->unassignedSlotCount > 0) {
        result.warnings.push_back(std::format("The cluster has no master for {}, so keys may be missing.",
                                              formatCount(masters->unassignedSlotCount, "slot")));
    }
    return result;
}

} // namespace matchbench
