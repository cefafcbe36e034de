#include "ui/rules/code_edit.h"

#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"

#include <QAbstractTextDocumentLayout>
#include <QMimeData>
#include <QPainter>
#include <QScopedValueRollback>
#include <QTextBlock>
#include <QToolTip>
#include <utility>

namespace matchbench::ui {
namespace {

// Highlighting a longer text would take more than one frame per keystroke.
constexpr std::size_t maxSyntaxHighlightBytes = 50'000;

bool isUndoOrRedo(const QEvent* event) {
    const auto* keyEvent = static_cast<const QKeyEvent*>(event);
    return keyEvent->matches(QKeySequence::Undo) || keyEvent->matches(QKeySequence::Redo);
}

} // namespace

CodeEdit::CodeEdit(const char* objectName) {
    setObjectName(objectName);
    setFont(getCodeFont());
    setTabStopDistance(4 * QFontMetricsF(getCodeFont()).horizontalAdvance(' '));
    setUndoRedoEnabled(false);
    setTabChangesFocus(true);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    document()->setDocumentMargin(6);
    connect(this, &QPlainTextEdit::textChanged, this, &CodeEdit::onTextChanged);
    connect(this, &QPlainTextEdit::cursorPositionChanged, this, &CodeEdit::updateExtraSelections);
}

QString CodeEdit::getRawText() const {
    return document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
}

QMimeData* CodeEdit::createMimeDataFromSelection() const {
    auto* mimeData = new QMimeData;
    mimeData->setText(textCursor().selectedText().replace(QChar::ParagraphSeparator, '\n'));
    return mimeData;
}

void CodeEdit::setText(const std::string& text) {
    if (text == m_text) {
        return;
    }
    const QString oldText = getRawText();
    const QString newText = toQString(text);
    const auto commonSuffixLength =
        std::mismatch(oldText.rbegin(), oldText.rend(), newText.rbegin(), newText.rend()).first -
        oldText.rbegin();
    const QScopedValueRollback updatingGuard(m_isUpdating, true);
    setPlainText(newText);
    m_text = text;
    if (!isReadOnly()) {
        QTextCursor cursor = textCursor();
        cursor.setPosition(std::min(static_cast<int>(newText.size() - commonSuffixLength),
                                    document()->characterCount() - 1));
        setTextCursor(cursor);
    }
    applySyntaxHighlighting();
    fitHeightToContent();
}

void CodeEdit::onTextChanged() {
    if (std::string text = m_isUpdating ? m_text : getRawText().toStdString(); text != m_text) {
        m_text = std::move(text);
        m_highlight.reset();
        applySyntaxHighlighting();
        fitHeightToContent();
        emit textEdited();
    }
}

void CodeEdit::setLexer(Lexer lexer) {
    if (std::exchange(m_lexer, lexer) != lexer) {
        applySyntaxHighlighting();
    }
}

void CodeEdit::setDiagnostics(Diagnostics diagnostics) {
    m_diagnostics = std::move(diagnostics);
    updateExtraSelections();
}

void CodeEdit::setHighlight(std::optional<Span> span) {
    m_highlight = span;
    updateExtraSelections();
    if (span && !hasFocus()) {
        setTextCursor(makeSpanCursor({span->begin, span->begin}));
    }
}

void CodeEdit::setLineRange(int minLineCount, int maxLineCount) {
    m_minLineCount = minLineCount;
    m_maxLineCount = maxLineCount;
    fitHeightToContent();
}

void CodeEdit::fitHeightToContent() {
    if (m_maxLineCount > 0) {
        // Qt counts a block as one line until it has been laid out.
        int requiredLineCount = 0;
        for (QTextBlock block = document()->begin(); block.isValid() && requiredLineCount <= m_maxLineCount;
             block = block.next()) {
            document()->documentLayout()->blockBoundingRect(block);
            requiredLineCount += std::max(1, block.layout()->lineCount());
        }
        const int visibleLineCount = std::clamp(requiredLineCount, m_minLineCount, m_maxLineCount);
        setVerticalScrollBarPolicy(requiredLineCount > visibleLineCount ? Qt::ScrollBarAsNeeded
                                                                        : Qt::ScrollBarAlwaysOff);
        setFixedHeight(visibleLineCount * qCeil(QFontMetricsF(font()).lineSpacing()) +
                       2 * (frameWidth() + static_cast<int>(document()->documentMargin())) + 2);
    }
}

std::size_t CodeEdit::getCursorOffset() const {
    return std::min(toUtf8Offset(getRawText(), textCursor().position()), m_text.size());
}

QTextCursor CodeEdit::makeSpanCursor(Span span) const {
    Utf16PositionMapper toPosition(m_text);
    const int lastPosition = document()->characterCount() - 1;
    QTextCursor cursor(document());
    cursor.setPosition(std::min(toPosition(span.begin), lastPosition));
    cursor.setPosition(std::min(toPosition(span.end), lastPosition), QTextCursor::KeepAnchor);
    return cursor;
}

void CodeEdit::applySyntaxHighlighting() {
    const bool hadTokens = !m_tokens.empty();
    m_tokens = m_lexer != nullptr && m_text.size() <= maxSyntaxHighlightBytes ? m_lexer(m_text) : Tokens();
    if (m_tokens.empty() && !hadTokens) {
        return;
    }
    std::vector<QList<QTextLayout::FormatRange>> formatsByBlock(static_cast<std::size_t>(blockCount()));
    Utf16PositionMapper toPosition(m_text);
    for (const Token& token : m_tokens) {
        QTextCharFormat format;
        format.setForeground(getForegroundColor(getHue(token.role)));
        format.setFontWeight(token.role == TokenRole::Wildcard ? QFont::Bold : QFont::Normal);
        const int begin = toPosition(token.span.begin);
        const int end = toPosition(token.span.end);
        for (QTextBlock block = document()->findBlock(begin); block.isValid() && block.position() < end;
             block = block.next()) {
            const int rangeBegin = std::max(begin, block.position());
            formatsByBlock[static_cast<std::size_t>(block.blockNumber())].append(
                {rangeBegin - block.position(), end - rangeBegin, format});
        }
    }
    const QScopedValueRollback updatingGuard(m_isUpdating, true);
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
        if (const auto& formats = formatsByBlock[static_cast<std::size_t>(block.blockNumber())];
            formats != block.layout()->formats()) {
            block.layout()->setFormats(formats);
            document()->markContentsDirty(block.position(), block.length());
        }
    }
}

std::vector<Span> CodeEdit::findBracketPairAtCursor() const {
    const std::size_t offset = m_tokens.empty() ? 0 : getCursorOffset();
    std::vector<Span> openBrackets;
    for (const Token& token : m_tokens) {
        const std::string_view text = token.role == TokenRole::Punctuation && token.span.end <= m_text.size()
                                          ? token.span.getSubstring(m_text)
                                          : "";
        if (text.size() == 1 && contains("([{", text[0])) {
            openBrackets.push_back(token.span);
        } else if (text.size() == 1 && contains(")]}", text[0]) && !openBrackets.empty()) {
            if (openBrackets.back().begin == offset || openBrackets.back().end == offset ||
                token.span.begin == offset || token.span.end == offset) {
                return {openBrackets.back(), token.span};
            }
            openBrackets.pop_back();
        }
    }
    return {};
}

void CodeEdit::updateExtraSelections() {
    QList<QTextEdit::ExtraSelection> selections;
    const auto addSelection = [&](Span span) -> QTextCharFormat& {
        return selections.emplace_back(QTextEdit::ExtraSelection{makeSpanCursor(span), {}}).format;
    };
    for (const Span bracket : hasFocus() && !isReadOnly() ? findBracketPairAtCursor() : std::vector<Span>()) {
        addSelection(bracket).setBackground(getBackgroundColor(Hue::Muted));
    }
    if (m_highlight) {
        addSelection(*m_highlight).setBackground(getBackgroundColor(Hue::Blue));
    }
    for (const Diagnostic& diagnostic : m_diagnostics) {
        QTextCharFormat& format = addSelection(diagnostic.span);
        format.setUnderlineStyle(diagnostic.severity == Severity::Note ? QTextCharFormat::DotLine
                                                                       : QTextCharFormat::WaveUnderline);
        format.setUnderlineColor(getForegroundColor(getHue(diagnostic.severity)));
        if (diagnostic.severity != Severity::Note && diagnostic.span.size() < 8) {
            format.setBackground(getBackgroundColor(getHue(diagnostic.severity)));
        }
    }
    setExtraSelections(selections);
    viewport()->update();
}

// A diagnostic span of zero width cannot be underlined, so it is marked with a triangle.
void CodeEdit::paintEvent(QPaintEvent* event) {
    QPlainTextEdit::paintEvent(event);
    QPainter painter(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    for (const Diagnostic& diagnostic : m_diagnostics) {
        const QRect caretRect = cursorRect(makeSpanCursor({diagnostic.span.begin, diagnostic.span.begin}));
        if (caretRect == cursorRect(makeSpanCursor({diagnostic.span.end, diagnostic.span.end}))) {
            const QPointF tip = caretRect.bottomLeft();
            painter.setBrush(getForegroundColor(getHue(diagnostic.severity)));
            painter.drawPolygon(QPolygonF({tip + QPointF(0, -2), tip + QPointF(4, 4), tip + QPointF(-4, 4)}));
        }
    }
}

bool CodeEdit::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && !isUndoRedoEnabled() && isUndoOrRedo(event)) {
        return false;
    }
    if (event->type() == QEvent::ToolTip) {
        const auto* helpEvent = static_cast<QHelpEvent*>(event);
        const std::size_t offset = toUtf8Offset(getRawText(), cursorForPosition(helpEvent->pos()).position());
        const auto hoveredDiagnostic = std::ranges::find_if(m_diagnostics, [&](const Diagnostic& diagnostic) {
            return diagnostic.span.begin <= offset && offset <= diagnostic.span.end;
        });
        QToolTip::showText(helpEvent->globalPos(),
                           hoveredDiagnostic == m_diagnostics.end()
                               ? QString()
                               : toToolTipText(toQString(hoveredDiagnostic->message)),
                           this);
        return true;
    }
    const bool handled = QPlainTextEdit::event(event);
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange) {
        applySyntaxHighlighting();
        fitHeightToContent();
    }
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FocusOut) {
        updateExtraSelections();
    }
    return handled;
}

void CodeEdit::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    fitHeightToContent();
}

void CodeEdit::keyPressEvent(QKeyEvent* event) {
    const bool isLineBreak = event->matches(QKeySequence::InsertParagraphSeparator) ||
                             event->matches(QKeySequence::InsertLineSeparator);
    if (!isLineBreak || isReadOnly()) {
        QPlainTextEdit::keyPressEvent(event);
        return;
    }
    const QString line = textCursor().block().text();
    insertPlainText('\n' +
                    line.left(std::ranges::find_if(line, [](QChar c) { return c != ' '; }) - line.begin()));
}

} // namespace matchbench::ui
