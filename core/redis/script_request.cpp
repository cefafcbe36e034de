#include "core/redis/script_request.h"

#include <QCryptographicHash>

namespace matchbench {

std::string ScriptRequest::computeSha1() const {
    return QCryptographicHash::hash(QByteArray::fromStdString(script), QCryptographicHash::Sha1)
        .toHex()
        .toStdString();
}

} // namespace matchbench
