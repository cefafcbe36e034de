// Draws a plan from its input topics downwards, with the count of records on each edge, and highlights the
// path of one message.
#pragma once

#include "core/plan/plan_runner.h"

#include <QGraphicsView>

#include <set>

namespace matchbench::ui {

class PlanGraphView : public QGraphicsView {
    Q_OBJECT

public:
    PlanGraphView();

    void showPlan(normalizer::CompiledPlanPtr plan, normalizer::PlanCounts counts);
    // `trace` must belong to the displayed plan.
    void showPath(std::span<const normalizer::TraceEntry> trace,
                  std::optional<std::size_t> selectedStepIndex);

signals:
    void stepClicked(std::size_t stepIndex);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    // Nodes are the steps, followed by the inputs.
    struct Node {
        int row = 0;
        int column = -1;
        std::vector<std::size_t> targetIndices;
        std::optional<Verdict> pathVerdict; // Nullopt if the message does not reach the node.
    };

    void computeLayout();
    QRectF getNodeRect(std::size_t nodeIndex) const;
    const VerdictCounts& getCounts(std::size_t nodeIndex) const;
    QString getNodeTitle(std::size_t nodeIndex) const;
    void drawScene();
    void drawNode(std::size_t nodeIndex);
    void drawEdge(std::size_t sourceIndex, std::size_t targetIndex);
    QRectF drawText(const QString& text, QPointF leftCenter, const QColor& color);

    normalizer::CompiledPlanPtr m_plan;
    normalizer::PlanCounts m_counts;
    std::vector<Node> m_nodes;
    std::set<std::pair<std::size_t, std::size_t>> m_pathEdges;
    std::optional<std::size_t> m_selectedStepIndex;
    int m_columnCount = 0;
    int m_drawnWidth = 0;
};

} // namespace matchbench::ui
