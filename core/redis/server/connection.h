// A blocking connection to a Redis server; every wait has a timeout. Confined to its creating thread.
#pragma once

#include "core/jobs/parallel.h"
#include "core/redis/reply.h"
#include "core/redis/server/address.h"

#include <expected>

class QSslSocket;
struct redisReader; // NOLINT(readability-identifier-naming): hiredis names it.

namespace matchbench {

struct ServerError {
    std::string message;
    bool isResponsePending = false; // The server may still be executing the command.
};

template <class Result>
using ServerResult = std::expected<Result, ServerError>;

class Connection {
public:
    Connection(ServerAddress address, std::stop_token stopToken);
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    // Connects and authenticates. `shouldSelectDatabase` can be false because a busy server rejects SELECT.
    ServerResult<void> open(bool shouldSelectDatabase = true);
    // A Redis error reply is returned as a Value, not as a ServerError.
    ServerResult<Value> executeCommand(std::span<const std::string> command);
    void sendCommand(std::span<const std::string> command);
    ServerResult<Value> receiveReply();

private:
    ServerResult<void> connectSocket();
    ServerResult<void> authenticate();
    ServerResult<void> executeCheckedCommand(std::span<const std::string> command,
                                             std::string_view errorPrefix);

    ServerAddress m_address;
    std::stop_token m_stopToken;
    std::unique_ptr<QSslSocket> m_socket;
    std::unique_ptr<redisReader, void (*)(redisReader*)> m_reader;
};

} // namespace matchbench
