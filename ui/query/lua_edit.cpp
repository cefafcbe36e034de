#include "ui/query/lua_edit.h"

#include "core/redis/lua/tokens.h"
#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"

#include <QMimeData>
#include <QPainter>
#include <QTextBlock>

namespace matchbench::ui {

LuaEdit::LuaEdit(const char* objectName) : CodeEdit(objectName), m_gutter(new QWidget(this)) {
    setLexer(tokenizeLua);
    m_gutter->installEventFilter(this);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &LuaEdit::updateGutterGeometry);
    connect(this, &QPlainTextEdit::updateRequest, m_gutter, qOverload<>(&QWidget::update));
}

void LuaEdit::updateGutterGeometry() {
    const int gutterWidth = fontMetrics().horizontalAdvance(QString::number(std::max(10, blockCount()))) + 6;
    if (viewportMargins().left() != gutterWidth) {
        setViewportMargins(gutterWidth, 0, 0, 0);
    }
    const QRect viewportRect = viewport()->geometry();
    m_gutter->setGeometry(viewportRect.left() - gutterWidth, viewportRect.top(), gutterWidth,
                          viewportRect.height());
}

void LuaEdit::paintLineNumbers() {
    QPainter painter(m_gutter);
    painter.setFont(font());
    painter.setPen(getForegroundColor(Hue::Muted));
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const int top = cursorRect(QTextCursor(block)).top();
        if (top > m_gutter->height()) {
            break;
        }
        painter.drawText(0, top, m_gutter->width() - 2, fontMetrics().height(), Qt::AlignRight,
                         QString::number(block.blockNumber() + 1));
    }
}

bool LuaEdit::eventFilter(QObject* watched, QEvent* event) {
    if (watched == m_gutter && event->type() == QEvent::Paint) {
        paintLineNumbers();
        return true;
    }
    return CodeEdit::eventFilter(watched, event);
}

void LuaEdit::resizeEvent(QResizeEvent* event) {
    CodeEdit::resizeEvent(event);
    updateGutterGeometry();
}

bool LuaEdit::canInsertFromMimeData(const QMimeData* source) const {
    return source->hasText() && !source->hasUrls();
}

void LuaEdit::insertFromMimeData(const QMimeData* source) {
    const std::string text = replaceAll(source->text().toStdString(), "\r\n", "\n");
    const bool replacesScript = textCursor().selectedText().size() == document()->characterCount() - 1;
    if (!replacesScript || !m_replacementHandler || !m_replacementHandler(text)) {
        insertPlainText(toQString(text));
    }
}

} // namespace matchbench::ui
