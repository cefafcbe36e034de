#include "ui/access/access_grid.h"

#include "core/access_tools/access_matcher.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/access_controller.h"
#include "ui/session/samples.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTableView>

#include <set>

namespace matchbench::ui {
namespace {

constexpr std::size_t maxGridUserCount = 50;
constexpr std::size_t maxGridKeyCount = 200;
constexpr int maxVisibleGridRowCount = 9;

class GridCellDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->decorationSize = {16, 16};
        option->decorationPosition = QStyleOptionViewItem::Top;
        option->decorationAlignment = Qt::AlignCenter;
    }
};

// The style clips the text of a vertical header instead of eliding it.
class GridKeyHeader : public QHeaderView {
public:
    explicit GridKeyHeader(QWidget* parent) : QHeaderView(Qt::Vertical, parent) {}

protected:
    void initStyleOptionForIndex(QStyleOptionHeader* option, int logicalIndex) const override {
        QHeaderView::initStyleOptionForIndex(option, logicalIndex);
        if (const int excessWidth = sectionSizeFromContents(logicalIndex).width() - width();
            excessWidth > 0) {
            option->text = fontMetrics().elidedText(
                option->text, Qt::ElideMiddle, fontMetrics().horizontalAdvance(option->text) - excessWidth);
        }
    }
};

void collectGridKeys(const Store& store, AccessGridCells& cells, const std::stop_token& stopToken) {
    std::set<std::string, std::less<>> keys;
    for (const Store::Part& part : store.getParts()) {
        if (cells.hasOmittedKeys || stopToken.stop_requested()) {
            break;
        }
        const ColumnPtr column = part.block->getKeyColumn();
        for (std::uint32_t code = 0; code < column->values.size() && !cells.hasOmittedKeys; ++code) {
            const ValueView key = column->values[code];
            if (key.getKind() == Kind::String && !keys.contains(key.getText())) {
                cells.hasOmittedKeys = keys.size() == maxGridKeyCount;
                if (!cells.hasOmittedKeys) {
                    keys.emplace(key.getText());
                }
            }
        }
    }
    cells.keys.assign(keys.begin(), keys.end());
}

AccessGridCells computeGridCells(const AccessContext& context, const Store& store,
                                 const std::stop_token& stopToken) {
    AccessGridCells cells;
    const std::vector<std::string>& usernames = context.config->usernames;
    const std::size_t userCount = std::min(usernames.size(), maxGridUserCount);
    cells.usernames.assign(usernames.begin(), usernames.begin() + static_cast<std::ptrdiff_t>(userCount));
    cells.usernames.emplace_back();
    cells.omittedUserCount = usernames.size() - userCount;
    collectGridKeys(store, cells, stopToken);
    AccessQuery query = context.query;
    for (std::size_t row = 0; row < cells.keys.size() && !stopToken.stop_requested(); ++row) {
        for (const auto& username : cells.usernames) {
            query.username = username;
            cells.verdicts.push_back(
                toVerdict(context.getPolicy().decideAccess(query, cells.keys[row]).effect));
        }
    }
    return cells;
}

} // namespace

void AccessGridModel::setCells(AccessGridCells cells) {
    // Without a reset, the current cell and the scroll position survive an edit.
    if (!cells.keys.empty() && cells.keys == m_cells.keys && cells.usernames == m_cells.usernames) {
        m_cells = std::move(cells);
        emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
        return;
    }
    beginResetModel();
    m_cells = std::move(cells);
    endResetModel();
}

int AccessGridModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_cells.keys.size());
}

int AccessGridModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_cells.usernames.size());
}

QVariant AccessGridModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const Verdict verdict =
        m_cells.verdicts[static_cast<std::size_t>(index.row()) * m_cells.usernames.size() +
                         static_cast<std::size_t>(index.column())];
    switch (role) {
    case Qt::DecorationRole: return getIcon(verdict, VerdictMeaning::Access);
    case Qt::AccessibleTextRole:
    case Qt::ToolTipRole: return getVerdictTitle(verdict, VerdictMeaning::Access);
    default: return {};
    }
}

QVariant AccessGridModel::headerData(int section, Qt::Orientation orientation, int role) const {
    const auto index = static_cast<std::size_t>(section);
    if ((role != Qt::DisplayRole && role != Qt::ToolTipRole) ||
        index >= (orientation == Qt::Vertical ? m_cells.keys.size() : m_cells.usernames.size())) {
        return {};
    }
    const std::optional<std::string> name =
        orientation == Qt::Vertical ? m_cells.keys[index] : m_cells.usernames[index];
    const QString anonymousText = role == Qt::ToolTipRole ? tr("An anonymous client") : tr("(anon)");
    const QString text = name ? toQString(escapeAndTruncate(*name, 300)) : anonymousText;
    return role == Qt::ToolTipRole ? toToolTipText(text) : text;
}

AccessGrid::AccessGrid(const Samples& samples, AccessController& accessController)
    : m_samples(samples), m_accessController(accessController), m_heading(makeLabel({}, "heading")),
      m_model(new AccessGridModel(this)), m_view(new QTableView),
      m_omissionLabel(makeWrappingLabel("accessGridNote", "muted")) {
    m_view->setObjectName("accessGrid");
    m_view->setAccessibleName(tr("Access of each user to each key"));
    m_view->setVerticalHeader(new GridKeyHeader(m_view));
    m_view->setModel(m_model);
    m_view->setItemDelegate(new GridCellDelegate(this));
    m_view->setSelectionMode(QAbstractItemView::SingleSelection);
    m_view->setTabKeyNavigation(false);
    m_view->setShowGrid(false);
    m_view->setCornerButtonEnabled(false);
    m_view->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 9);
    m_view->horizontalHeader()->setMaximumSectionSize(110);
    m_view->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_view->horizontalHeader()->setResizeContentsPrecision(1);
    for (QHeaderView* header : {m_view->horizontalHeader(), m_view->verticalHeader()}) {
        header->setTextElideMode(Qt::ElideMiddle);
        header->setSectionsClickable(false);
        header->setHighlightSections(false);
    }
    QVBoxLayout* column = makeColumnLayout(this, 0, 6);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_heading, m_view, m_omissionLabel}) {
        column->addWidget(widget);
    }
    hide();
    for (const auto signal : {&QTableView::clicked, &QTableView::activated}) {
        connect(m_view, signal, this, [this](const QModelIndex& index) {
            AccessQuery query = m_accessController.getQuery();
            query.username = m_model->getCells().usernames[static_cast<std::size_t>(index.column())];
            m_accessController.setQuery(std::move(query));
        });
    }
    connect(&accessController, &AccessController::contextChanged, this, [this] {
        const AccessContextPtr& context = m_accessController.getContext();
        setVisible(context && context->getPolicy().policy);
        refresh();
    });
    connect(&samples, &Samples::sampleSetChanged, this, [this] { m_job.runWhenIdle([this] { refresh(); }); });
}

void AccessGrid::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void AccessGrid::resizeEvent(QResizeEvent* /*event*/) {
    fitKeyColumn();
}

// Elides the keys, down to a third of the width, before the user columns scroll.
void AccessGrid::fitKeyColumn() {
    m_view->horizontalHeader()->resizeSections(QHeaderView::ResizeToContents);
    const int scrollBarWidth =
        m_model->rowCount() > maxVisibleGridRowCount ? m_view->verticalScrollBar()->sizeHint().width() : 0;
    const int remainingWidth =
        width() - m_view->horizontalHeader()->length() - 2 * m_view->frameWidth() - scrollBarWidth;
    m_view->verticalHeader()->setMaximumWidth(std::max(remainingWidth, width() / 3));
    m_view->doItemsLayout();
}

void AccessGrid::refresh() {
    const AccessContextPtr context = m_accessController.getContext();
    if (!context || !isVisible()) {
        m_job.cancel();
        m_model->setCells({});
        return;
    }
    m_job.start(
        [context, samples = m_samples.getSampleSet()](const JobRunner::Context& jobContext) {
            return computeGridCells(*context, samples->store, jobContext.stopToken);
        },
        [this, context](AccessGridCells cells) {
            m_heading->setText(
                tr("WHO MAY %1")
                    .arg(toQString(context->query.action + ' ' + context->query.flow).trimmed().toUpper()));
            showCells(std::move(cells));
        },
        2 * debounceDelay);
}

void AccessGrid::showCells(AccessGridCells cells) {
    QStringList notes;
    if (cells.keys.empty()) {
        notes += tr("Add messages to see which users have access to their keys.");
    }
    if (cells.hasOmittedKeys) {
        notes += tr("Only the first %1 distinct keys are listed.").arg(maxGridKeyCount);
    }
    if (cells.omittedUserCount > 0) {
        notes += tr("Users that are not listed: %1. matchbench-cli access --all-users lists them all.")
                     .arg(formatGroupedInteger(cells.omittedUserCount));
    }
    m_omissionLabel->setText(notes.join(' '));
    m_omissionLabel->setVisible(!notes.isEmpty());
    m_view->setVisible(!cells.keys.empty());
    m_model->setCells(std::move(cells));
    fitKeyColumn();
    m_view->setFixedHeight(m_view->horizontalHeader()->sizeHint().height() + 2 * m_view->frameWidth() +
                           m_view->horizontalScrollBar()->sizeHint().height() +
                           std::min(m_model->rowCount(), maxVisibleGridRowCount) *
                               m_view->verticalHeader()->defaultSectionSize());
}

} // namespace matchbench::ui
