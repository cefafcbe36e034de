#include "ui/base/text_conversion.h"

#include "core/text/unicode.h"

#include <QLocale>

namespace matchbench::ui {

int Utf16PositionMapper::operator()(std::size_t offset) {
    if (offset < m_offset) {
        m_offset = 0;
        m_position = 0;
    }
    while (m_offset < std::min(offset, m_text.size())) {
        const Character character = decodeCharacterAt(m_text, m_offset);
        m_offset += character.size;
        m_position += QChar::requiresSurrogates(character.codePoint) ? 2 : 1;
    }
    return m_position;
}

std::size_t toUtf8Offset(const QString& text, int position) {
    return static_cast<std::size_t>(QStringView(text).left(position).toUtf8().size());
}

QString formatGroupedInteger(std::size_t value) {
    return QLocale(QLocale::English).toString(static_cast<qulonglong>(value));
}

QString toToolTipText(const QString& text) {
    return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString toActionLabel(std::string_view text) {
    return toQString(escapeAndTruncate(text, 80)).replace('&', "&&");
}

} // namespace matchbench::ui
