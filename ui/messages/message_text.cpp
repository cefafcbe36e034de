#include "ui/messages/message_text.h"

#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"

#include <QObject>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace matchbench::ui {

QString formatPayloadCell(const Message& message) {
    const std::string_view prefix =
        std::string_view(message.payload).substr(0, findCharacterStart(message.payload, 2 * maxCellBytes));
    if (message.payloadKind == PayloadKind::Binary) {
        return "hex " + toQString(escapeAndTruncate(toHex(prefix), maxCellBytes));
    }
    return toQString(escapeAndTruncate(message.payloadKind == PayloadKind::Json ? minifyJson(prefix) : prefix,
                                       maxCellBytes));
}

QString formatTimeOfDay(const QString& time) {
    static const QRegularExpression pattern(R"(^\d{4}-\d\d-\d\d[T ](\d\d:\d\d:\d\d(?:\.\d{1,3})?)\d*(.*))");
    const QRegularExpressionMatch match = pattern.match(time);
    return match.hasMatch() ? match.captured(1) + match.captured(2) : time;
}

QString formatRate(double messagesPerSecond) {
    if (messagesPerSecond > 0 && messagesPerSecond < 9.95) {
        return QObject::tr("%1/s").arg(messagesPerSecond, 0, 'f', 1);
    }
    const auto rounded = static_cast<std::size_t>(std::llround(messagesPerSecond));
    return rounded < 10'000 ? QObject::tr("%1/s").arg(formatGroupedInteger(rounded))
                            : QObject::tr("%1k/s").arg(formatGroupedInteger((rounded + 500) / 1000));
}

QString formatAge(std::chrono::steady_clock::duration age) {
    const auto seconds = std::max<qint64>(0, std::chrono::floor<std::chrono::seconds>(age).count());
    if (seconds < 120) {
        return QObject::tr("%1 s").arg(seconds);
    }
    return seconds < 7200 ? QObject::tr("%1 min").arg(seconds / 60) : QObject::tr("%1 h").arg(seconds / 3600);
}

bool hasMetadataFlag(const Message& message, std::string_view name) {
    return std::ranges::any_of(message.metadata, [name](const MetadataField& field) {
        return field.name == name && field.value != "false" && field.value != "0";
    });
}

} // namespace matchbench::ui
