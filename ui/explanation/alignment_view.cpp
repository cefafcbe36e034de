#include "ui/explanation/alignment_view.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"

#include <QKeyEvent>
#include <QPainter>

namespace matchbench::ui {
namespace {

using State = AlignmentStep::State;

constexpr int alignmentColumnSpacing = 3;
constexpr int alignmentCellPadding = 6;
constexpr int mismatchMarkerHeight = 9;

QString formatSegmentLabel(std::string_view segment) {
    return segment.empty() ? AlignmentView::tr("(empty)")
                           : toQString(replaceAll(escapeAndTruncate(segment, 80), " ", "␣"));
}

} // namespace

AlignmentView::AlignmentView() {
    setObjectName("alignment");
    setAccessibleName(tr("Alignment of the rule and the key"));
    setFont(getCodeFont());
    setFocusPolicy(Qt::StrongFocus);
    QSizePolicy sizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    sizePolicy.setHeightForWidth(true);
    setSizePolicy(sizePolicy);
}

void AlignmentView::setAlignment(const Alignment& alignment, const KeyPattern& pattern,
                                 std::string_view ruleText, std::string_view key) {
    constexpr std::size_t maxColumnCount = 200;
    m_columns.clear();
    m_selectedIndex = -1;
    QStringList accessibleDescriptions;
    for (const AlignmentStep& step :
         std::span(alignment.steps).first(std::min(alignment.steps.size(), maxColumnCount))) {
        const Segment* segment = step.state == State::Extra ? nullptr : &pattern.segments[step.segmentIndex];
        const bool hasNoKey = step.state == State::Missing || (step.keySpan.empty() && segment != nullptr &&
                                                               segment->isMultiSegmentWildcard());
        m_columns.push_back(
            {step.state, segment != nullptr ? formatSegmentLabel(segment->span.getSubstring(ruleText)) : "–",
             hasNoKey ? "–" : formatSegmentLabel(step.keySpan.getSubstring(key)),
             segment != nullptr ? segment->span : Span()});
        accessibleDescriptions += (step.isMismatch() ? tr("%1 does not match %2") : tr("%1 matches %2"))
                                      .arg(m_columns.back().ruleText, m_columns.back().keyText);
    }
    setAccessibleDescription(accessibleDescriptions.join("; "));
    updateGeometry();
    update();
}

std::vector<QRect> AlignmentView::computeColumnRects(int width) const {
    const QFontMetrics metrics = fontMetrics();
    const int left = metrics.horizontalAdvance(tr("rule")) + 8;
    const int height = 2 * (metrics.height() + 6);
    std::vector<QRect> columnRects;
    QPoint nextPosition(left, 1);
    for (const Column& column : m_columns) {
        const int columnWidth = std::min(
            std::max(metrics.horizontalAdvance(column.ruleText), metrics.horizontalAdvance(column.keyText)) +
                2 * alignmentCellPadding,
            width - left - 1);
        if (nextPosition.x() + columnWidth >= width && nextPosition.x() > left) {
            nextPosition = {left, nextPosition.y() + height + mismatchMarkerHeight + alignmentColumnSpacing};
        }
        columnRects.emplace_back(nextPosition, QSize(columnWidth, height));
        nextPosition.rx() += columnWidth + alignmentColumnSpacing;
    }
    return columnRects;
}

int AlignmentView::heightForWidth(int width) const {
    return m_columns.empty() ? 0 : computeColumnRects(width).back().bottom() + mismatchMarkerHeight + 1;
}

void AlignmentView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const std::vector<QRect> columnRects = computeColumnRects(width());
    for (std::size_t i = 0; i < columnRects.size(); ++i) {
        const Column& column = m_columns[i];
        const QRect& columnRect = columnRects[i];
        const Hue hue = column.state == State::LiteralMatch    ? Hue::Muted
                        : column.state == State::WildcardMatch ? Hue::Violet
                                                               : Hue::Red;
        const QRect ruleRect(columnRect.topLeft(), QSize(columnRect.width(), columnRect.height() / 2));
        const QRect keyRect = ruleRect.translated(0, ruleRect.height());
        const bool isSelected =
            static_cast<int>(i) == m_selectedIndex || (m_selectedIndex < 0 && i == 0 && hasFocus());
        painter.setPen(isSelected        ? QPen(getForegroundColor(Hue::Blue), 1.5)
                       : hue == Hue::Red ? QPen(getForegroundColor(hue))
                                         : Qt::NoPen);
        painter.setBrush(getBackgroundColor(hue));
        painter.drawRoundedRect(QRectF(columnRect).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
        for (const auto& [cellRect, text] :
             {std::pair(ruleRect, column.ruleText), std::pair(keyRect, column.keyText)}) {
            painter.setPen(hue == Hue::Muted ? palette().text().color() : getForegroundColor(hue));
            painter.drawText(
                cellRect, Qt::AlignCenter,
                fontMetrics().elidedText(text, Qt::ElideMiddle, cellRect.width() - alignmentCellPadding));
        }
        if (hue == Hue::Red) {
            const QPointF tip(columnRect.center().x() + 1, columnRect.bottom() + 3);
            painter.setPen(Qt::NoPen);
            painter.setBrush(getForegroundColor(hue));
            painter.drawPolygon(QPolygonF({tip, tip + QPointF(5, 6), tip + QPointF(-5, 6)}));
        }
        if (i == 0 || columnRects[i - 1].top() != columnRect.top()) {
            painter.setPen(getForegroundColor(Hue::Muted));
            painter.drawText(QRect(0, ruleRect.top(), columnRect.left(), ruleRect.height()), Qt::AlignVCenter,
                             tr("rule"));
            painter.drawText(QRect(0, keyRect.top(), columnRect.left(), ruleRect.height()), Qt::AlignVCenter,
                             tr("key"));
        }
    }
}

void AlignmentView::selectColumn(int index) {
    if (index >= 0 && index < std::ssize(m_columns)) {
        m_selectedIndex = index;
        update();
        emit spanSelected(m_columns[static_cast<std::size_t>(index)].span);
    }
}

void AlignmentView::mousePressEvent(QMouseEvent* event) {
    const std::vector<QRect> columnRects = computeColumnRects(width());
    selectColumn(static_cast<int>(
        std::ranges::find_if(columnRects,
                             [&](const QRect& columnRect) { return columnRect.contains(event->pos()); }) -
        columnRects.begin()));
}

void AlignmentView::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right) {
        selectColumn(m_selectedIndex + (event->key() == Qt::Key_Left ? -1 : 1));
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace matchbench::ui
