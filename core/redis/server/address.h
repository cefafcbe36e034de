// The location and credentials of a Redis server. No returned text contains the password.
#pragma once

#include <QString>

#include <chrono>
#include <expected>
#include <string>

namespace matchbench {

struct ServerAddress {
    QString host;
    quint16 port = 6379;
    bool usesTls = false;
    int database = 0;
    std::string user;
    std::string password;
    // The userinfo had no colon. redis-cli reads that as the password, so `user` is as secret as `password`.
    bool isUserAmbiguous = false;
    QString caCertificatePath; // A CA certificate to trust in addition to the system certificates.
    std::chrono::milliseconds timeout{5000};

    // Parses redis[s]://[user[:password]@]host[:port][/database]. Error messages never include `text`.
    static std::expected<ServerAddress, std::string> parse(const QString& text);
    // Omits an ambiguous user, and formats any other as "user:@", which parses as unambiguous.
    QString formatWithoutPassword() const;
};

} // namespace matchbench
