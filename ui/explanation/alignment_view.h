// Displays the segments of a key pattern above the aligned segments of a key. Selecting a column emits the
// span of its segment in the rule text.
#pragma once

#include "core/explain/alignment.h"

#include <QWidget>

namespace matchbench::ui {

class AlignmentView : public QWidget {
    Q_OBJECT

public:
    AlignmentView();

    void setAlignment(const Alignment& alignment, const KeyPattern& pattern, std::string_view ruleText,
                      std::string_view key);
    int heightForWidth(int width) const override;

signals:
    void spanSelected(matchbench::Span span);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Column {
        AlignmentStep::State state;
        QString ruleText;
        QString keyText;
        Span span;
    };

    // Columns that exceed `width` wrap to the next line.
    std::vector<QRect> computeColumnRects(int width) const;
    void selectColumn(int index);

    std::vector<Column> m_columns;
    int m_selectedIndex = -1;
};

} // namespace matchbench::ui
