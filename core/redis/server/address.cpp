#include "core/redis/server/address.h"

#include <QUrl>
#include <expected>

namespace matchbench {

std::expected<ServerAddress, std::string> ServerAddress::parse(const QString& text) {
    const QUrl url(text.trimmed(), QUrl::StrictMode);
    if (!url.isValid() || (url.scheme() != "redis" && url.scheme() != "rediss") || url.host().isEmpty() ||
        url.hasQuery() || url.hasFragment()) {
        return std::unexpected(
            "Expected an address of the form redis://[USER@]HOST:PORT[/DATABASE], or rediss:// for TLS.");
    }
    ServerAddress address{url.host()};
    address.port = static_cast<quint16>(url.port(address.port));
    address.usesTls = url.scheme() == "rediss";
    address.user = url.userName().toStdString();
    address.password = url.password().toStdString();
    address.isUserAmbiguous = !address.user.empty() && !url.userInfo(QUrl::FullyEncoded).contains(':');
    bool isNumber = true;
    if (const QString path = url.path().mid(1); !path.isEmpty()) {
        address.database = path.toInt(&isNumber);
    }
    if (!isNumber || address.database < 0) {
        return std::unexpected("The path of the address must be a database number, such as /0.");
    }
    return address;
}

QString ServerAddress::formatWithoutPassword() const {
    QUrl url;
    url.setScheme(usesTls ? "rediss" : "redis");
    if (!user.empty() && !isUserAmbiguous) {
        url.setUserInfo(QString::fromLatin1(QUrl::toPercentEncoding(QString::fromStdString(user))) + ':');
    }
    url.setHost(host);
    url.setPort(port);
    url.setPath(database == 0 ? QString() : '/' + QString::number(database));
    return url.toString(QUrl::FullyEncoded);
}

} // namespace matchbench
