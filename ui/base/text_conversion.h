// Converts between core's UTF-8 byte offsets and Qt's UTF-16 positions, and escapes user text so that Qt does
// not interpret it as markup.
#pragma once

#include "core/text/diagnostic.h"

#include <QString>

namespace matchbench::ui {

inline QString toQString(std::string_view text) {
    // The '.' prefix preserves a leading byte-order mark, which QString::fromUtf8 would remove.
    return QString::fromUtf8('.' + QByteArray(text.data(), static_cast<qsizetype>(text.size()))).mid(1);
}

// Maps UTF-8 byte offsets to UTF-16 positions. Ascending offsets need only one pass over `text`.
class Utf16PositionMapper {
public:
    explicit Utf16PositionMapper(std::string_view text) : m_text(text) {}
    int operator()(std::size_t offset);

private:
    std::string_view m_text;
    std::size_t m_offset = 0;
    int m_position = 0;
};

std::size_t toUtf8Offset(const QString& text, int position);

// With thousands separators.
QString formatGroupedInteger(std::size_t value);
QString toToolTipText(const QString& text);
// Truncates `text` and escapes &, which marks a mnemonic in menus and buttons.
QString toActionLabel(std::string_view text);

} // namespace matchbench::ui
