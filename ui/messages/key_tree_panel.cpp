#include "ui/messages/key_tree_panel.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/messages/message_text.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace matchbench::ui {
namespace {

// QTreeView lays out every child of an expanded node, so only the children with the most messages are listed.
constexpr std::size_t maxListedChildCount = KeyTree::maxListedChildCount;

KeyTree::NodeId getNodeId(const QModelIndex& index) {
    return index.isValid() ? static_cast<KeyTree::NodeId>(index.internalId()) : KeyTree::rootId;
}

// A live key has a second line for its last value and age.
class KeyDelegate : public QStyledItemDelegate {
public:
    explicit KeyDelegate(KeyTreeModel* model) : QStyledItemDelegate(model), m_model(*model) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        return {0, option.fontMetrics.height() * (m_model.isLiveKey(index) ? 2 : 1) + 2 * padding};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        constexpr int barWidth = 26;
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->fillRect(option.rect, option.palette.highlight());
        }
        const QRect lineRect(option.rect.left() + 2, option.rect.top() + padding, option.rect.width() - 12,
                             option.fontMetrics.height());
        const QRect barRect(lineRect.right() - barWidth + 1, lineRect.center().y() - 2, barWidth, 6);
        painter->fillRect(barRect, getBackgroundColor(Hue::Muted));
        painter->fillRect(
            QRect(barRect.topLeft(),
                  QSize(qCeil(index.data(KeyTreeModel::MatchRatioRole).toDouble() * barWidth),
                        barRect.height())),
            getForegroundColor(m_model.getStatistics()->verdictMeaning == VerdictMeaning::PermissionPattern
                                   ? Hue::Blue
                                   : Hue::Green));
        const QColor mutedColor = getForegroundColor(Hue::Muted);
        const auto drawText = [&](QRect& rect, const QString& text, const QColor& color, Qt::Alignment side) {
            const QString elidedText = option.fontMetrics.elidedText(text, Qt::ElideRight, rect.width());
            const int width = text.isEmpty() ? 0 : option.fontMetrics.horizontalAdvance(elidedText) + 6;
            painter->setPen(color);
            painter->drawText(rect, static_cast<int>(side | Qt::AlignVCenter), elidedText);
            side == Qt::AlignLeft ? rect.setLeft(rect.left() + width) : rect.setRight(rect.right() - width);
        };
        const QString name = index.data().toString();
        const QString rate = index.data(KeyTreeModel::RateRole).toString();
        const QString messageCount = index.data(Qt::StatusTipRole).toString();
        QRect textRect = lineRect.adjusted(0, 0, -barWidth - 6, 0);
        // The rate replaces the count where both would truncate the name.
        if (rate.isEmpty() ||
            option.fontMetrics.horizontalAdvance(name + rate + messageCount) + 14 < textRect.width()) {
            drawText(textRect, messageCount, mutedColor, Qt::AlignRight);
        }
        drawText(textRect, rate, getForegroundColor(Hue::Teal), Qt::AlignRight);
        drawText(textRect, name, option.palette.text().color(), Qt::AlignLeft);
        if (m_model.isLiveKey(index)) {
            textRect = lineRect.translated(0, lineRect.height());
            drawText(textRect, index.data(KeyTreeModel::AgeRole).toString(), mutedColor, Qt::AlignRight);
        }
        if (const int maxCharacterCount = textRect.width() / 3; maxCharacterCount > 15) {
            drawText(textRect, index.data(KeyTreeModel::LastValueRole).toString().left(maxCharacterCount),
                     mutedColor, Qt::AlignLeft);
        }
    }

private:
    static constexpr int padding = 3;

    const KeyTreeModel& m_model;
};

// Returns the separator of the rule's key syntax if it has one; otherwise detects it from the first keys in
// `store`.
char detectKeySeparator(const RuleEntry* rule, const Store& store) {
    if (rule != nullptr && rule->saved->dialect->keySyntax != nullptr) {
        return rule->saved->dialect->keySyntax->separator;
    }
    const ColumnPtr keys = store.size() > 0 ? store.getParts().front().block->getKeyColumn() : nullptr;
    for (const char separator : {'/', '.', ':'}) {
        for (std::uint32_t code = 0; keys && code < std::min(keys->values.size(), 10U); ++code) {
            if (contains(keys->values[code].getText(), separator)) {
                return separator;
            }
        }
    }
    return '/';
}

} // namespace

void KeyTreeModel::setStatistics(std::shared_ptr<const KeyStatistics> statistics) {
    if (m_statistics && m_statistics->tree == statistics->tree) {
        m_statistics = std::move(statistics);
        return;
    }
    beginResetModel();
    m_statistics = std::move(statistics);
    m_lastValueCache.clear();
    endResetModel();
}

bool KeyTreeModel::isLiveKey(const QModelIndex& index) const {
    return m_statistics->samples->findLiveRows(m_statistics->lastRows[getNodeId(index)]) != nullptr;
}

QString KeyTreeModel::formatLastValue(KeyTree::NodeId id) const {
    constexpr std::size_t maxDecodedBytes = 20'000;
    const std::uint32_t row = m_statistics->lastRows[id];
    if (row == KeyTree::noRow) {
        return {};
    }
    if (!m_lastValueCache.contains(id)) {
        const Store& store = m_statistics->samples->store;
        const std::size_t byteCount = store.getSource(row).size();
        m_lastValueCache.insert(id, new QString(byteCount > maxDecodedBytes
                                                    ? tr("(%1 bytes)").arg(formatGroupedInteger(byteCount))
                                                    : formatPayloadCell(store.getMessage(row))));
    }
    return *m_lastValueCache.object(id);
}

QString KeyTreeModel::describeNode(const QModelIndex& index) const {
    const KeyTree::NodeId id = getNodeId(index);
    QString text =
        (m_statistics->verdictMeaning == VerdictMeaning::Access ? tr("%1: %2 of %3 allowed")
                                                                : tr("%1: %2 of %3 match"))
            .arg(toQString(escapeAndTruncate(getTree().getKey(id), 200)),
                 formatGroupedInteger(m_statistics->matchCounts.empty() ? 0 : m_statistics->matchCounts[id]),
                 formatGroupedInteger(getTree().getNode(id).messageCount));
    for (const auto& [role, format] : {std::pair(LastValueRole, tr("Last value: %1")),
                                       {RateRole, tr("Rate: %1")},
                                       {AgeRole, tr("Age: %1")}}) {
        if (const QString value = data(index, role).toString(); !value.isEmpty()) {
            text += '\n' + format.arg(value);
        }
    }
    return text;
}

QModelIndex KeyTreeModel::findKeyIndex(std::string_view key) const {
    QModelIndex currentIndex;
    for (const std::string_view name : splitString(key, getTree().getSeparator())) {
        const auto children = getTree()
                                  .getChildren(getNodeId(currentIndex))
                                  .first(static_cast<std::size_t>(rowCount(currentIndex)));
        const auto child =
            std::ranges::find(children, name, [this](KeyTree::NodeId id) { return getTree().getName(id); });
        currentIndex = index(static_cast<int>(child - children.begin()), 0, currentIndex);
        if (!currentIndex.isValid()) {
            break;
        }
    }
    return currentIndex;
}

QModelIndex KeyTreeModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent)
               ? createIndex(row, column,
                             getTree().getChildren(getNodeId(parent))[static_cast<std::size_t>(row)])
               : QModelIndex();
}

QModelIndex KeyTreeModel::parent(const QModelIndex& child) const {
    const KeyTree::NodeId parentId =
        child.isValid() ? getTree().getNode(getNodeId(child)).parentId : KeyTree::rootId;
    return parentId == KeyTree::rootId
               ? QModelIndex()
               : createIndex(static_cast<int>(getTree().getNode(parentId).siblingIndex), 0, parentId);
}

int KeyTreeModel::rowCount(const QModelIndex& parent) const {
    return m_statistics ? static_cast<int>(
                              std::min(getTree().getChildren(getNodeId(parent)).size(), maxListedChildCount))
                        : 0;
}

int KeyTreeModel::columnCount(const QModelIndex& /*parent*/) const {
    return 1;
}

QVariant KeyTreeModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const KeyTree::NodeId id = getNodeId(index);
    const KeyTree::Node& node = getTree().getNode(id);
    const std::size_t omittedCount = node.siblingIndex + 1 == maxListedChildCount
                                         ? getTree().getNode(node.parentId).childCount - maxListedChildCount
                                         : 0;
    switch (role) {
    case Qt::DisplayRole:
        return (getTree().getName(id).empty() ? tr("(empty)")
                                              : toQString(escapeAndTruncate(getTree().getName(id)))) +
               (omittedCount > 0 ? tr("  (%1 keys with fewer messages are not listed)")
                                       .arg(formatGroupedInteger(omittedCount))
                                 : QString());
    case Qt::StatusTipRole: return formatGroupedInteger(node.messageCount);
    case MatchRatioRole:
        return m_statistics->matchCounts.empty()
                   ? 0.0
                   : static_cast<double>(m_statistics->matchCounts[id]) / node.messageCount;
    case LastValueRole: return formatLastValue(id);
    case RateRole:
        return m_statistics->rates.empty() || m_statistics->rates[id] == 0
                   ? QString()
                   : formatRate(m_statistics->rates[id]);
    case AgeRole:
        return isLiveKey(index)
                   ? formatAge(m_statistics->time -
                               m_statistics->samples->getDisplayOrder(m_statistics->lastRows[id]).first)
                   : QString();
    case Qt::ToolTipRole: return toToolTipText(describeNode(index));
    case Qt::AccessibleDescriptionRole: return describeNode(index);
    default: return {};
    }
}

KeyTreePanel::KeyTreePanel(const Samples& samples, const RuleSelection& ruleSelection,
                           MatchController& matchController)
    : m_samples(samples), m_ruleSelection(ruleSelection), m_matchController(matchController),
      m_model(new KeyTreeModel(this)), m_treeView(new QTreeView) {
    m_treeView->setObjectName("keyTree");
    m_treeView->setAccessibleName(tr("Keys"));
    m_treeView->setModel(m_model);
    m_treeView->setItemDelegate(new KeyDelegate(m_model));
    m_treeView->setHeaderHidden(true);
    m_treeView->setIndentation(14);
    QLabel* heading = makeLabel(tr("KEYS"), "heading");
    heading->setContentsMargins(12, 8, 0, 2);
    QVBoxLayout* column = makeColumnLayout(this, 0, 2);
    column->addWidget(heading);
    column->addWidget(m_treeView);
    setFocusProxy(m_treeView);

    connect(m_treeView, &QTreeView::expanded, this, [this](const QModelIndex& index) {
        m_expandedKeys.insert(m_model->getTree().getKey(getNodeId(index)));
    });
    connect(m_treeView, &QTreeView::collapsed, this, [this](const QModelIndex& index) {
        m_expandedKeys.erase(m_model->getTree().getKey(getNodeId(index)));
        m_collapsedKeys.insert(m_model->getTree().getKey(getNodeId(index)));
    });
    connect(m_treeView->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& selected) { applyKeyFilter(selected.indexes().value(0)); });
    connect(&matchController, &MatchController::viewOptionsChanged, this, [this] {
        if (!m_matchController.getViewOptions().filter.keyPrefix) {
            const QScopedValueRollback restoringGuard(m_isRestoring, true);
            m_treeView->clearSelection();
        }
    });
    connect(&matchController, &MatchController::snapshotChanged, this,
            [this] { m_job.runWhenIdle([this] { refresh(); }); });
    // Rates and ages change even if no message arrives.
    m_ageTimer.setSingleShot(true);
    m_ageTimer.callOnTimeout(this, [this] {
        if (!m_job.isBusy()) {
            refresh();
        }
    });
}

void KeyTreePanel::applyKeyFilter(const QModelIndex& index) {
    if (!m_isRestoring) {
        MessageViewOptions viewOptions = m_matchController.getViewOptions();
        viewOptions.filter.keyPrefix =
            index.isValid() ? std::optional(m_model->getTree().getKey(getNodeId(index))) : std::nullopt;
        viewOptions.filter.separator = m_model->getTree().getSeparator();
        m_matchController.setViewOptions(std::move(viewOptions));
    }
}

void KeyTreePanel::refresh() {
    if (m_samples.isLoading()) {
        return;
    }
    constexpr std::chrono::milliseconds largeLiveStoreDelay{1000};
    const auto snapshot = m_matchController.getSnapshot();
    const char separator = detectKeySeparator(m_ruleSelection.getSelectedRule(), snapshot->samples->store);
    m_job.start(
        [snapshot, separator, previous = m_model->getStatistics(),
         now = m_samples.getLiveInputs().getPublicationTime()](const JobRunner::Context& context) {
            return buildKeyStatistics(*snapshot, separator, now, previous.get(), context.stopToken);
        },
        [this](std::shared_ptr<const KeyStatistics> statistics) { showStatistics(std::move(statistics)); },
        m_samples.isReceiving() && snapshot->samples->store.size() > 50'000 ? largeLiveStoreDelay
                                                                            : 2 * debounceDelay);
}

void KeyTreePanel::showStatistics(std::shared_ptr<const KeyStatistics> statistics) {
    const std::shared_ptr<const KeyTree> tree = statistics->tree;
    const bool isSameTree = m_model->getStatistics() && m_model->getStatistics()->tree == tree;
    const bool isLive = !statistics->samples->liveRows.empty();
    const QScopedValueRollback restoringGuard(m_isRestoring, true);
    const int scrollPosition = m_treeView->verticalScrollBar()->value();
    m_model->setStatistics(std::move(statistics));
    if (isLive) {
        m_ageTimer.start(std::chrono::seconds(1));
    }
    if (isSameTree) {
        m_treeView->viewport()->update();
        return;
    }
    m_treeView->setUniformRowHeights(!isLive);
    for (const std::string& key : std::set(m_expandedKeys)) {
        m_treeView->expand(m_model->findKeyIndex(key));
    }
    // Expand the chain of single children below the root, which is uninformative when collapsed.
    for (QModelIndex onlyChild; m_model->rowCount(onlyChild) == 1;) {
        onlyChild = m_model->index(0, 0, onlyChild);
        if (!m_collapsedKeys.contains(tree->getKey(getNodeId(onlyChild)))) {
            m_treeView->expand(onlyChild);
        }
    }
    if (const auto& key = m_matchController.getViewOptions().filter.keyPrefix) {
        m_treeView->setCurrentIndex(m_model->findKeyIndex(*key));
    }
    m_treeView->doItemsLayout();
    m_treeView->verticalScrollBar()->setValue(scrollPosition);
    emit treeChanged(tree);
}

} // namespace matchbench::ui
