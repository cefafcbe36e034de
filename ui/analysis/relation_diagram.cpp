#include "ui/analysis/relation_diagram.h"

#include "ui/base/theme.h"

#include <QPainter>
#include <QPainterPath>

namespace matchbench::ui {
namespace {

QPen makeRelationPen(Relation relation) {
    if (relation == Relation::Intersects || relation == Relation::Unknown) {
        return {getForegroundColor(relation == Relation::Unknown ? Hue::Muted : Hue::Amber), 1.4,
                relation == Relation::Unknown ? Qt::DotLine : Qt::DashLine};
    }
    return {getForegroundColor(relation == Relation::Equal ? Hue::Red : Hue::Blue),
            relation == Relation::Equal ? 3 : 1.4};
}

void drawArrowHead(QPainter& painter, QPointF tip) {
    painter.save();
    painter.setBrush(painter.pen().color());
    painter.setPen(Qt::NoPen);
    painter.drawPolygon(QPolygonF({tip, tip + QPointF(-8, -4), tip + QPointF(-8, 4)}));
    painter.restore();
}

} // namespace

RelationDiagram::RelationDiagram() {
    setObjectName("relations");
    setAccessibleName(tr("Which rules contain and overlap which"));
    hide();
}

void RelationDiagram::setRelations(QStringList ruleNames, std::vector<Edge> edges) {
    m_ruleNames = std::move(ruleNames);
    m_edges = std::move(edges);
    QStringList accessibleDescriptions;
    for (const Edge& edge : m_edges) {
        accessibleDescriptions += m_ruleNames[edge.firstRow] + ' ' +
                                  QString::fromUtf8(getRelationName(edge.relation)) + ' ' +
                                  m_ruleNames[edge.secondRow];
    }
    setAccessibleDescription(accessibleDescriptions.join("; "));
    setFixedHeight(static_cast<int>(m_ruleNames.size() + 1) * getRowHeight() + 4);
    setVisible(!m_edges.empty());
    update();
}

void RelationDiagram::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const double axisX = std::min(width() / 3.0, 24 + 10.0 * static_cast<double>(m_ruleNames.size()));
    const auto getRowPoint = [&](int row) { return QPointF(axisX, (row + 0.5) * getRowHeight()); };
    for (const Edge& edge : m_edges) {
        const QPointF controlPointOffset(-18 - (axisX - 10) * (edge.secondRow - edge.firstRow) /
                                                   static_cast<double>(m_ruleNames.size()),
                                         0);
        QPainterPath arc(getRowPoint(edge.firstRow));
        arc.cubicTo(getRowPoint(edge.firstRow) + controlPointOffset,
                    getRowPoint(edge.secondRow) + controlPointOffset, getRowPoint(edge.secondRow));
        painter.setPen(makeRelationPen(edge.relation));
        painter.drawPath(arc);
        if (edge.relation == Relation::Includes || edge.relation == Relation::Included) {
            drawArrowHead(painter,
                          getRowPoint(edge.relation == Relation::Includes ? edge.secondRow : edge.firstRow) +
                              QPointF(3, 0));
        }
    }
    painter.setPen(palette().text().color());
    for (int row = 0; row < m_ruleNames.size(); ++row) {
        const QRect labelRect(static_cast<int>(axisX) + 8, row * getRowHeight(),
                              width() - static_cast<int>(axisX) - 8, getRowHeight());
        painter.drawText(labelRect, Qt::AlignVCenter,
                         fontMetrics().elidedText(m_ruleNames[row], Qt::ElideRight, labelRect.width()));
    }
    QPointF legendPosition(0, getRowPoint(static_cast<int>(m_ruleNames.size())).y() + 4);
    for (const auto& [relation, legendLabel] : {std::pair(Relation::Includes, tr("contains")),
                                                {Relation::Intersects, tr("overlaps")},
                                                {Relation::Equal, tr("same")}}) {
        painter.setPen(makeRelationPen(relation));
        painter.drawLine(legendPosition, legendPosition + QPointF(20, 0));
        if (relation == Relation::Includes) {
            drawArrowHead(painter, legendPosition + QPointF(23, 0));
        }
        painter.setPen(getForegroundColor(Hue::Muted));
        painter.drawText(legendPosition + QPointF(28, fontMetrics().xHeight() / 2.0 + 1), legendLabel);
        legendPosition.rx() += 42 + fontMetrics().horizontalAdvance(legendLabel);
    }
}

} // namespace matchbench::ui
