// A text editor with syntax highlighting, diagnostic underlines, bracket matching and a height that fits its
// text. Its own undo is disabled by default, because edits go through the Document's undo stack.
#pragma once

#include "core/text/token.h"

#include <QPlainTextEdit>

namespace matchbench::ui {

class CodeEdit : public QPlainTextEdit {
    Q_OBJECT

public:
    using Lexer = Tokens (*)(std::string_view);

    explicit CodeEdit(const char* objectName);

    // Unlike toPlainText(), preserves non-breaking spaces.
    const std::string& getText() const { return m_text; }
    // Does not emit textEdited. Moves the cursor to the end of the changed range.
    void setText(const std::string& text);
    void setLexer(Lexer lexer);
    void setDiagnostics(Diagnostics diagnostics);
    void setHighlight(std::optional<Span> span);
    // If `maxLineCount` is 0, the layout determines the height.
    void setLineRange(int minLineCount, int maxLineCount);
    std::size_t getCursorOffset() const;
    QTextCursor makeSpanCursor(Span span) const;

signals:
    void textEdited();

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    QMimeData* createMimeDataFromSelection() const override;

private:
    QString getRawText() const;
    void onTextChanged();
    void applySyntaxHighlighting();
    void updateExtraSelections();
    void fitHeightToContent();
    std::vector<Span> findBracketPairAtCursor() const;

    std::string m_text;
    Lexer m_lexer = nullptr;
    Tokens m_tokens;
    Diagnostics m_diagnostics;
    std::optional<Span> m_highlight;
    int m_minLineCount = 1;
    int m_maxLineCount = 0;
    bool m_isUpdating = false;
};

} // namespace matchbench::ui
