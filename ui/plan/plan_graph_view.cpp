#include "ui/plan/plan_graph_view.h"

#include "core/plan/plan_results.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"

#include <QGraphicsItem>
#include <QMouseEvent>
#include <QPainterPath>
#include <QScrollBar>

#include <algorithm>
#include <utility>

namespace matchbench::ui {
namespace {

constexpr int planNodeGap = 10;

QString formatEdgeCount(const VerdictCounts& counts) {
    const QString text = formatGroupedInteger(counts.matchCount);
    return counts.unknownCount == 0 ? text
                                    : QString("%1 +%2?").arg(text, formatGroupedInteger(counts.unknownCount));
}

} // namespace

PlanGraphView::PlanGraphView() {
    setObjectName("planGraph");
    setAccessibleName(tr("Graph of the plan"));
    setScene(new QGraphicsScene(this));
    setRenderHint(QPainter::Antialiasing);
    setAlignment(Qt::AlignTop | Qt::AlignHCenter);
    setFrameShape(QFrame::StyledPanel);
}

void PlanGraphView::showPlan(normalizer::CompiledPlanPtr plan, normalizer::PlanCounts counts) {
    m_plan = std::move(plan);
    m_counts = std::move(counts);
    m_pathEdges.clear();
    computeLayout();
    QStringList lines;
    for (const std::size_t stepIndex : m_plan->graph.getStepIndicesInFileOrder()) {
        lines += toQString(m_plan->describeStep(stepIndex) + ": " +
                           normalizer::describeStepCounts(getCounts(stepIndex)));
    }
    setAccessibleDescription(lines.join('\n'));
    drawScene();
}

// A node's row is its longest distance from an input. Its first target continues in its column.
void PlanGraphView::computeLayout() {
    const normalizer::Plan& graph = m_plan->graph;
    m_nodes.assign(graph.steps.size(), {});
    std::vector<std::size_t> order;
    for (const normalizer::PlanInput& input : graph.inputs) {
        order.push_back(m_nodes.size());
        m_nodes.push_back({.targetIndices = input.successorIndices});
    }
    std::vector<std::size_t> pendingIndices(order.rbegin(), order.rend());
    for (const std::size_t stepIndex : graph.attachmentOrder) {
        m_nodes[stepIndex].targetIndices = graph.steps[stepIndex].successorIndices;
        std::ranges::copy(graph.steps[stepIndex].nestedFilterIndices,
                          std::back_inserter(m_nodes[stepIndex].targetIndices));
        order.push_back(stepIndex);
    }
    for (const std::size_t nodeIndex : order) {
        for (const std::size_t targetIndex : m_nodes[nodeIndex].targetIndices) {
            m_nodes[targetIndex].row = std::max(m_nodes[targetIndex].row, m_nodes[nodeIndex].row + 1);
        }
    }
    m_columnCount = 0;
    const auto isPlaced = [this](std::size_t nodeIndex) { return m_nodes[nodeIndex].column >= 0; };
    while (!pendingIndices.empty()) {
        Node& node = m_nodes[pendingIndices.back()];
        pendingIndices.pop_back();
        if (node.column < 0) {
            node.column = m_columnCount;
            m_columnCount += std::ranges::all_of(node.targetIndices, isPlaced) ? 1 : 0;
            pendingIndices.insert(pendingIndices.end(), node.targetIndices.rbegin(),
                                  node.targetIndices.rend());
        }
    }
}

QRectF PlanGraphView::getNodeRect(std::size_t nodeIndex) const {
    const double lineHeight = fontMetrics().height();
    const int availableWidth = width() - verticalScrollBar()->sizeHint().width() - planNodeGap;
    const double nodeWidth =
        std::clamp((static_cast<double>(availableWidth) / std::max(1, m_columnCount)) - planNodeGap,
                   7 * lineHeight, 16 * lineHeight);
    return {m_nodes[nodeIndex].column * (nodeWidth + planNodeGap),
            m_nodes[nodeIndex].row * ((2 * lineHeight) + 10), nodeWidth, lineHeight + 6};
}

const VerdictCounts& PlanGraphView::getCounts(std::size_t nodeIndex) const {
    const std::size_t stepCount = m_counts.byStep.size();
    return nodeIndex < stepCount ? m_counts.byStep[nodeIndex] : m_counts.byInput[nodeIndex - stepCount];
}

QString PlanGraphView::getNodeTitle(std::size_t nodeIndex) const {
    const normalizer::Plan& graph = m_plan->graph;
    if (nodeIndex >= graph.steps.size()) {
        return tr("topic %1")
            .arg(toQString(escapeAndTruncate(graph.inputs[nodeIndex - graph.steps.size()].topic)));
    }
    const normalizer::PlanStep& step = graph.steps[nodeIndex];
    QString name = toQString(escapeAndTruncate(step.name));
    if (step.kind != normalizer::PlanStep::Kind::Sink) {
        return name;
    }
    return (step.sinkType == normalizer::PlanStep::SinkType::Stream ? tr("stream %1") : tr("sink %1"))
        .arg(name);
}

void PlanGraphView::showPath(std::span<const normalizer::TraceEntry> trace,
                             std::optional<std::size_t> selectedStepIndex) {
    m_selectedStepIndex = selectedStepIndex;
    m_pathEdges.clear();
    for (Node& node : m_nodes) {
        node.pathVerdict.reset();
    }
    for (const normalizer::TraceEntry& entry : trace) {
        std::optional<Verdict>& verdict = m_nodes[entry.stepIndex].pathVerdict;
        verdict = entry.verdict == Verdict::NoMatch ? verdict.value_or(entry.verdict) : entry.verdict;
        if (const auto formatterIndex = m_plan->graph.steps[entry.stepIndex].formatterIndex) {
            m_pathEdges.emplace(*formatterIndex, entry.stepIndex);
        } else if (entry.parentIndex) {
            m_pathEdges.emplace(trace[*entry.parentIndex].stepIndex, entry.stepIndex);
        }
        for (std::size_t i = m_plan->steps.size(); !entry.parentIndex && i < m_nodes.size(); ++i) {
            if (getCounts(i).getTotalCount() > 0) {
                m_pathEdges.emplace(i, entry.stepIndex);
            }
        }
    }
    drawScene();
    if (selectedStepIndex) {
        ensureVisible(getNodeRect(*selectedStepIndex), planNodeGap, 3 * planNodeGap);
    }
}

void PlanGraphView::drawScene() {
    constexpr std::size_t maxNodeCount = 1000;
    const bool isTooLarge = m_nodes.size() > maxNodeCount;
    scene()->clear();
    if (isTooLarge) {
        drawText(tr("No graph above %1 steps.").arg(formatGroupedInteger(maxNodeCount)), {},
                 palette().text().color());
    }
    for (std::size_t nodeIndex = 0; nodeIndex < m_nodes.size() && !isTooLarge; ++nodeIndex) {
        if (m_nodes[nodeIndex].column >= 0) {
            for (const std::size_t targetIndex : m_nodes[nodeIndex].targetIndices) {
                drawEdge(nodeIndex, targetIndex);
            }
            drawNode(nodeIndex);
        }
    }
    setSceneRect(scene()->itemsBoundingRect().adjusted(-4, -4, 4, 4));
    const int maxHeight = 17 * fontMetrics().height();
    setFixedHeight(
        std::min(maxHeight, static_cast<int>(sceneRect().height()) + 4 +
                                (m_columnCount > 2 ? horizontalScrollBar()->sizeHint().height() : 0)));
}

QRectF PlanGraphView::drawText(const QString& text, QPointF leftCenter, const QColor& color) {
    QGraphicsSimpleTextItem* item = scene()->addSimpleText(text, font());
    item->setBrush(color);
    item->setPos(leftCenter - QPointF(0, item->boundingRect().height() / 2));
    item->setZValue(3);
    return item->sceneBoundingRect();
}

void PlanGraphView::drawEdge(std::size_t sourceIndex, std::size_t targetIndex) {
    const QRectF source = getNodeRect(sourceIndex);
    const QRectF target = getNodeRect(targetIndex);
    const QPointF start(source.center().x(), source.bottom());
    const QPointF end(target.center().x(), target.top());
    const bool skipsRows = m_nodes[targetIndex].row > m_nodes[sourceIndex].row + 1;
    QPainterPath path(start);
    path.lineTo(start + QPointF(0, 4));
    if (skipsRows) {
        // The gap between two columns is free of nodes.
        const double gapX = source.right() + (planNodeGap / 2.0);
        path.lineTo(gapX, start.y() + 4);
        path.lineTo(gapX, end.y() - 8);
    }
    path.lineTo(end.x(), path.currentPosition().y());
    path.lineTo(end);
    path.moveTo(end + QPointF(-3, -4));
    path.lineTo(end);
    path.lineTo(end + QPointF(3, -4));
    const bool isOnPath = m_pathEdges.contains({sourceIndex, targetIndex});
    const bool isNested = m_plan->graph.steps[targetIndex].formatterIndex.has_value();
    scene()
        ->addPath(path, QPen(getForegroundColor(isOnPath ? Hue::Blue : Hue::Muted), isOnPath ? 2 : 1,
                             isNested ? Qt::DotLine : Qt::SolidLine))
        ->setZValue(isOnPath ? 0.5 : 0);
    const bool isDirect = !skipsRows && (end.x() >= start.x());
    const QRectF labelRect = drawText(
        isNested ? formatGroupedInteger(getCounts(targetIndex).getTotalCount())
                 : formatEdgeCount(getCounts(sourceIndex)),
        QPointF((isDirect ? end.x() : start.x()) + 7, start.y() + 6 + (fontMetrics().height() / 2.0) - 2),
        palette().text().color());
    // Another edge may cross the label.
    scene()->addRect(labelRect.adjusted(-1, 2, 1, -2), Qt::NoPen, palette().base())->setZValue(1);
}

void PlanGraphView::drawNode(std::size_t nodeIndex) {
    const Node& node = m_nodes[nodeIndex];
    const QRectF rect = getNodeRect(nodeIndex);
    const VerdictCounts& counts = getCounts(nodeIndex);
    const bool isStep = nodeIndex < m_plan->steps.size();
    const bool isFunction = isStep && m_plan->graph.steps[nodeIndex].kind != normalizer::PlanStep::Kind::Sink;
    const Hue hue = node.pathVerdict ? getHue(*node.pathVerdict) : Hue::Muted;
    QPainterPath outline;
    const double radius = isFunction ? 3 : rect.height() / 2;
    outline.addRoundedRect(rect, radius, radius);
    QGraphicsPathItem* item =
        scene()->addPath(outline, QPen(getForegroundColor(hue), m_selectedStepIndex == nodeIndex ? 2.5 : 1),
                         node.pathVerdict ? QBrush(getBackgroundColor(hue)) : palette().base());
    item->setZValue(2);
    item->setToolTip(toToolTipText(
        tr("%1\nOut: %2. Dropped: %3. Errors: %4. Unknown: %5.")
            .arg(isStep ? tr("%1, in stream %2")
                              .arg(toQString(m_plan->describeStep(nodeIndex)),
                                   toQString(escapeAndTruncate(m_plan->graph.steps[nodeIndex].stream)))
                        : getNodeTitle(nodeIndex),
                 formatGroupedInteger(counts.matchCount), formatGroupedInteger(counts.noMatchCount),
                 formatGroupedInteger(counts.errorCount), formatGroupedInteger(counts.unknownCount))));
    QRectF textRect = rect.adjusted(7, 0, -7, 0);
    if (node.pathVerdict) {
        const int iconSize = fontMetrics().height() - 2;
        QGraphicsPixmapItem* icon = scene()->addPixmap(
            getIcon(*node.pathVerdict).pixmap(QSize(iconSize, iconSize), devicePixelRatioF()));
        icon->setPos(rect.left() + 4, rect.center().y() - (iconSize / 2.0));
        icon->setZValue(3);
        textRect.setLeft(textRect.left() + iconSize);
    }
    // A node without an outgoing edge shows its count itself.
    QString countText = node.targetIndices.empty() ? formatEdgeCount(counts) : QString();
    if (counts.errorCount > 0) {
        countText += QString(" %1!").arg(formatGroupedInteger(counts.errorCount));
    }
    textRect.setRight(textRect.right() - fontMetrics().horizontalAdvance(countText));
    drawText(countText, {textRect.right(), rect.center().y()},
             counts.errorCount > 0 ? getForegroundColor(getHue(Verdict::Error)) : palette().text().color());
    drawText(fontMetrics().elidedText(getNodeTitle(nodeIndex), Qt::ElideRight,
                                      static_cast<int>(textRect.width()) - 2),
             {textRect.left(), rect.center().y()}, palette().text().color());
}

void PlanGraphView::mousePressEvent(QMouseEvent* event) {
    for (std::size_t stepIndex = 0; m_plan && stepIndex < m_plan->steps.size(); ++stepIndex) {
        if (getNodeRect(stepIndex).contains(mapToScene(event->pos()))) {
            emit stepClicked(stepIndex);
            return;
        }
    }
    QGraphicsView::mousePressEvent(event);
}

void PlanGraphView::resizeEvent(QResizeEvent* event) {
    QGraphicsView::resizeEvent(event);
    if (m_plan && std::exchange(m_drawnWidth, width()) != width()) {
        drawScene();
    }
}

void PlanGraphView::changeEvent(QEvent* event) {
    if (m_plan && (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)) {
        drawScene();
    }
    QGraphicsView::changeEvent(event);
}

} // namespace matchbench::ui
