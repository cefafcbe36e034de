#include "ui/brokers/source_list.h"

#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/brokers/source_summary.h"
#include "ui/session/document.h"
#include "ui/session/samples.h"

#include <QHeaderView>
#include <QMenu>
#include <QPainter>
#include <QShortcut>
#include <QStyledItemDelegate>
#include <QTreeWidget>

#include <algorithm>

namespace matchbench::ui {
namespace {

enum SourceRole { SourceStateRole = Qt::UserRole, SourceCountRole };

// The display text has the title, the status and any losses on separate lines.
class SourceDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const auto lineCount = static_cast<int>(index.data().toString().count('\n')) + 1;
        return {0, lineCount * option.fontMetrics.height() + 2 * padding};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        if (option.state.testFlag(QStyle::State_Selected) && option.widget->hasFocus()) {
            painter->fillRect(option.rect, option.palette.highlight());
        }
        if (index.column() > 0) {
            return;
        }
        const auto state = static_cast<SourceState>(index.data(SourceStateRole).toInt());
        const QStringList lines = index.data().toString().split('\n');
        const QString countText = index.data(SourceCountRole).toString();
        const QFontMetrics& metrics = option.fontMetrics;
        QRect lineRect(option.rect.left() + 30, option.rect.top() + padding, option.rect.width() - 32,
                       metrics.height());
        paintStateIcon(*painter, {option.rect.left() + 10, lineRect.center().y() - 7, 16, 16}, state);
        for (qsizetype line = 0; line < lines.size(); ++line) {
            QRect textRect = lineRect;
            // A failure's text has priority over a count of zero.
            if (line == 1 && countText != "0") {
                painter->setPen(getForegroundColor(Hue::Muted));
                painter->drawText(lineRect, Qt::AlignRight | Qt::AlignVCenter, countText);
                textRect.setRight(lineRect.right() - metrics.horizontalAdvance(countText) - 6);
            }
            painter->setPen(line == 0 ? option.palette.text().color()
                                      : getForegroundColor(getLineHue(line, state)));
            painter->drawText(textRect, Qt::AlignVCenter,
                              metrics.elidedText(lines[line], Qt::ElideMiddle, textRect.width()));
            lineRect.translate(0, metrics.height());
        }
    }

private:
    static constexpr int padding = 3;

    static Hue getLineHue(qsizetype line, SourceState state) {
        if (line > 1 || state == SourceState::Interrupted) {
            return Hue::Amber;
        }
        return state == SourceState::Failed ? Hue::Red : Hue::Muted;
    }

    static void paintStateIcon(QPainter& painter, const QRect& rect, SourceState state) {
        if (state == SourceState::Failed || state == SourceState::Interrupted) {
            getIcon(state == SourceState::Failed ? Severity::Error : Severity::Warning).paint(&painter, rect);
            return;
        }
        const QColor color = getForegroundColor(state == SourceState::Receiving ? Hue::Green : Hue::Muted);
        const QPointF center = QRectF(rect).center();
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(color, 1.3, state == SourceState::Pending ? Qt::DotLine : Qt::SolidLine));
        painter.setBrush(state == SourceState::Receiving ? QBrush(color) : QBrush());
        if (state == SourceState::Loaded) {
            painter.drawRoundedRect(QRectF(center - QPointF(4, 5), QSizeF(8, 10)), 1.5, 1.5);
        } else {
            painter.drawEllipse(center, 4, 4);
        }
        painter.restore();
    }
};

} // namespace

SourceList::SourceList(Document& document, Samples& samples)
    : m_document(document), m_samples(samples), m_list(makeTree("sourceList", tr("Sources of messages"), 2)) {
    QToolButton* connectButton =
        makeButton(tr("Connect…"), "connectBroker", this, [this] { emit connectRequested(); });
    connectButton->setAccessibleName(tr("Connect to a broker"));
    QHBoxLayout* header = makeRowLayout({makeLabel(tr("SOURCES"), "heading"), nullptr, connectButton});
    header->setContentsMargins(12, 10, 6, 2);
    m_list->setItemDelegate(new SourceDelegate(this));
    m_list->header()->setSectionResizeMode(1, QHeaderView::Fixed);
    m_list->setColumnWidth(1, 28);
    m_list->setContextMenuPolicy(Qt::CustomContextMenu);
    QVBoxLayout* column = makeColumnLayout(this, 0, 2);
    column->addLayout(header);
    column->addWidget(m_list);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    setFocusProxy(m_list);

    new QShortcut(
        QKeySequence::Delete, m_list, this,
        [this] {
            if (m_list->currentIndex().isValid()) {
                stopOrRemoveSource(static_cast<std::size_t>(m_list->currentIndex().row()));
            }
        },
        Qt::WidgetShortcut);
    connect(m_list, &QWidget::customContextMenuRequested, this, &SourceList::showContextMenu);
    connect(m_list, &QTreeWidget::activated, this,
            [this](const QModelIndex& index) { activateSource(static_cast<std::size_t>(index.row())); });
    connect(&samples, &Samples::statusChanged, this, &SourceList::refresh);
    connect(
        &samples.getLiveInputs(), &LiveInputs::inputStarted, this, [this] { m_list->scrollToBottom(); },
        Qt::QueuedConnection);
    refresh();
}

const LiveInput* SourceList::findLiveInput(std::size_t sourceIndex) const {
    const std::size_t staticCount = m_document.getWorkspace().samples.size();
    const auto& inputs = m_samples.getLiveInputs().getInputs();
    return sourceIndex >= staticCount && sourceIndex - staticCount < inputs.size()
               ? inputs[sourceIndex - staticCount].get()
               : nullptr;
}

void SourceList::refresh() {
    constexpr int maxVisibleRowCount = 4;
    const std::vector<const Capture*> captures = m_samples.getCaptures();
    const std::vector<SampleSource>& sources = m_document.getWorkspace().samples;
    const auto rowCount = static_cast<int>(captures.size());
    if (sources.size() + m_samples.getLiveInputs().getInputs().size() != captures.size()) {
        return; // Samples has not processed the document's change yet.
    }
    bool hasHeightChanged = m_list->topLevelItemCount() != rowCount || rowCount == 0;
    while (m_list->topLevelItemCount() > rowCount) {
        delete m_list->topLevelItem(rowCount);
    }
    for (int row = 0; row < rowCount; ++row) {
        const auto sourceIndex = static_cast<std::size_t>(row);
        if (row == m_list->topLevelItemCount()) {
            QToolButton* newButton = makeButton({}, "sourceAction", this,
                                                [this, sourceIndex] { stopOrRemoveSource(sourceIndex); });
            newButton->setFocusPolicy(Qt::NoFocus);
            m_list->setItemWidget(new QTreeWidgetItem(m_list), 1, newButton);
        }
        const LiveInput* input = findLiveInput(sourceIndex);
        const SourceSummary summary =
            input != nullptr ? summarizeLiveInput(*input, m_samples.getLiveInputs().getPublicationTime())
                             : summarizeSource(sources[sourceIndex], *captures[sourceIndex],
                                               m_samples.isSourceLoading(sourceIndex));
        QTreeWidgetItem* item = m_list->topLevelItem(row);
        const QString text =
            (QStringList{summary.title.simplified(), summary.statusText} + summary.lossTexts).join('\n');
        hasHeightChanged = hasHeightChanged || item->text(0).count('\n') != text.count('\n');
        item->setText(0, text);
        item->setData(0, SourceStateRole, static_cast<int>(summary.state));
        item->setData(0, SourceCountRole, formatGroupedInteger(summary.messageCount));
        item->setData(0, Qt::AccessibleDescriptionRole,
                      tr("%1 messages. %2").arg(formatGroupedInteger(summary.messageCount), summary.details));
        item->setToolTip(0, toToolTipText(summary.details));
        auto* button = static_cast<QToolButton*>(m_list->itemWidget(item, 1));
        if (button->toolTip() != summary.actionText) {
            button->setText(input != nullptr && input->isRunning() ? "■" : "✕");
            button->setToolTip(summary.actionText);
            button->setAccessibleName(summary.actionText);
        }
    }
    if (hasHeightChanged) {
        m_list->doItemsLayout();
        fitHeightToRows(m_list, maxVisibleRowCount);
    }
}

void SourceList::showContextMenu(const QPoint& position) {
    const QModelIndex index =
        m_list->indexAt(position).isValid() ? m_list->indexAt(position) : m_list->currentIndex();
    if (!index.isValid()) {
        return;
    }
    const auto sourceIndex = static_cast<std::size_t>(index.row());
    const LiveInput* input = findLiveInput(sourceIndex);
    QMenu menu;
    menu.addAction(input != nullptr && input->getBrokerRequest() != nullptr ? tr("Connect Again…")
                                                                            : tr("Read As…"),
                   this, [this, sourceIndex] { activateSource(sourceIndex); });
    menu.addAction(m_list->indexWidget(index.siblingAtColumn(1))->toolTip(), this,
                   [this, sourceIndex] { stopOrRemoveSource(sourceIndex); });
    menu.exec(m_list->viewport()->mapToGlobal(position));
}

void SourceList::activateSource(std::size_t sourceIndex) {
    if (const LiveInput* input = findLiveInput(sourceIndex);
        input != nullptr && input->getBrokerRequest() != nullptr) {
        emit reconnectRequested(input->getId());
    } else if (sourceIndex < m_samples.getCaptures().size()) {
        emit formatRequested(sourceIndex);
    }
}

void SourceList::stopOrRemoveSource(std::size_t sourceIndex) {
    LiveInputs& liveInputs = m_samples.getLiveInputs();
    if (const LiveInput* input = findLiveInput(sourceIndex)) {
        if (!input->isRunning()) {
            liveInputs.removeInput(input->getId());
        } else if (input->getBrokerRequest() != nullptr) {
            liveInputs.disconnectBroker(input->getId());
        } else {
            liveInputs.stopFollowing(input->getId());
        }
    } else if (sourceIndex < m_document.getWorkspace().samples.size()) {
        m_document.editWorkspace(tr("Remove Source"), [sourceIndex](CompiledWorkspace& workspace) {
            workspace.samples.erase(workspace.samples.begin() + static_cast<std::ptrdiff_t>(sourceIndex));
        });
    }
}

} // namespace matchbench::ui
