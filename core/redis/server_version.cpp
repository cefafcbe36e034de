#include "core/redis/server_version.h"

#include "core/text/unicode.h"

#include <QRegularExpression>

#include <format>

namespace matchbench {

std::expected<ServerVersion, std::string> ServerVersion::parse(std::string_view text) {
    static const QRegularExpression pattern(
        R"(^\s*(?:(redis|valkey)[ -])?(\d{1,3})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?\s*$)",
        QRegularExpression::CaseInsensitiveOption);
    const QRegularExpressionMatch match = pattern.match(QString::fromStdString(std::string(text)));
    if (!match.hasMatch()) {
        return std::unexpected(std::format("Expected a server version such as 7.0 or valkey-9.1, found {}.",
                                           quoteExcerpt(text)));
    }
    return ServerVersion{match.captured(1).toLower() == "valkey",
                         {match.captured(2).toInt(), match.captured(3).toInt(), match.captured(4).toInt()}};
}

std::string ServerVersion::formatNumber() const {
    return std::format("{}.{}.{}", number[0], number[1], number[2]);
}

std::string ServerVersion::format() const {
    return (isValkey ? "Valkey " : "Redis ") + formatNumber();
}

} // namespace matchbench
