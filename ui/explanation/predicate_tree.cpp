#include "ui/explanation/predicate_tree.h"

#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace matchbench::ui {
namespace {

constexpr int actualValueRole = Qt::UserRole;

class PredicateDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        return {0,
                (index.data(actualValueRole).toString().isEmpty() ? 1 : 2) * option.fontMetrics.height() + 8};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->fillRect(option.rect, option.palette.highlight());
        }
        const int lineHeight = option.fontMetrics.height();
        QRect lineRect(option.rect.left() + 26, option.rect.top() + 4, option.rect.width() - 32, lineHeight);
        const auto drawElidedText = [&](const QString& text, const QColor& color, Qt::Alignment alignment) {
            painter->setPen(color);
            painter->drawText(lineRect, static_cast<int>(alignment),
                              option.fontMetrics.elidedText(text, Qt::ElideRight, lineRect.width()));
        };
        index.data(Qt::DecorationRole)
            .value<QIcon>()
            .paint(painter, option.rect.left() + 5, lineRect.center().y() - 7, 16, 16);
        const QString actualText = index.data(actualValueRole).toString();
        const QString passCountText = index.data(Qt::StatusTipRole).toString();
        if (!actualText.isEmpty()) {
            drawElidedText(index.data().toString(), option.palette.text().color(), Qt::AlignLeft);
            lineRect.translate(0, lineHeight);
        }
        drawElidedText(passCountText,
                       getForegroundColor(passCountText.startsWith('0') ? Hue::Red : Hue::Muted),
                       Qt::AlignRight);
        lineRect.setRight(lineRect.right() - option.fontMetrics.horizontalAdvance(passCountText) - 8);
        drawElidedText(actualText.isEmpty() ? index.data().toString() : actualText,
                       actualText.isEmpty() ? option.palette.text().color() : getForegroundColor(Hue::Muted),
                       Qt::AlignLeft);
    }
};

} // namespace

PredicateTree::PredicateTree() {
    setObjectName("predicateTree");
    setAccessibleName(tr("The rule's predicates on this message"));
    setHeaderHidden(true);
    setRootIsDecorated(false);
    setItemsExpandable(false);
    setIndentation(14);
    setItemDelegate(new PredicateDelegate(this));
    connect(this, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        if (const auto iterator = std::ranges::find(m_items, item); iterator != m_items.end()) {
            emit stepSelected(m_steps[static_cast<std::size_t>(iterator - m_items.begin())]);
        }
    });
}

void PredicateTree::setSteps(std::vector<PredicateStep> steps) {
    constexpr std::size_t maxStepCount = 500;
    m_items.clear();
    clear();
    m_steps = std::move(steps);
    m_steps.resize(std::min(m_steps.size(), maxStepCount));
    std::vector<QTreeWidgetItem*> parents{invisibleRootItem()};
    for (const PredicateStep& step : m_steps) {
        parents.resize(static_cast<std::size_t>(step.depth) + 1);
        auto* item = new QTreeWidgetItem(parents.back(), {toQString(step.expected)});
        const QString actualText = step.actual.empty()        ? QString()
                                   : step.actual == "missing" ? tr("it is missing")
                                                              : tr("found %1").arg(toQString(step.actual));
        const QString detail =
            step.wasEvaluated || actualText.isEmpty() ? actualText : tr("not evaluated; %1").arg(actualText);
        item->setIcon(0, getIcon(step.verdict));
        item->setData(0, actualValueRole, detail);
        item->setData(0, Qt::AccessibleDescriptionRole, getVerdictTitle(step.verdict) + ", " + detail);
        item->setToolTip(0, toToolTipText((toQString(step.expected) + '\n' + detail).trimmed()));
        m_items.push_back(item);
        parents.push_back(item);
    }
    expandAll();
    fitHeightToRows(this, 7);
}

void PredicateTree::setPassCounts(std::span<const std::size_t> passCounts) {
    for (std::size_t i = 0; i < m_items.size(); ++i) {
        m_items[i]->setStatusTip(
            0, m_steps[i].nodeIndex < passCounts.size()
                   ? tr("%1 pass").arg(formatGroupedInteger(passCounts[m_steps[i].nodeIndex]))
                   : QString());
    }
}

} // namespace matchbench::ui
