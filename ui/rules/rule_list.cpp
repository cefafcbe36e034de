#include "ui/rules/rule_list.h"

#include "core/explain/description.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QTreeWidget>

namespace matchbench::ui {
namespace {

constexpr std::array summaryRowViews{RowView::All, RowView::Unmatched, RowView::MultipleRules};

// JSON rules all start with the same boilerplate, so they are summarized by their English description.
QString summarizeRule(const RuleEntry& entry) {
    const Rule& rule = *entry.compiled;
    if (rule.getCondition() != nullptr && rule.dialect->contentSyntax->literalSyntax == Syntax::Json) {
        return toQString(escapeAndTruncate(describeCondition(*rule.getCondition()), 200));
    }
    const std::string& text = entry.saved->text;
    return rule.dialect->keySyntax != nullptr
               ? toQString(escapeAndTruncate(text, 200))
               : toQString(std::string_view(text).substr(0, findCharacterStart(text, 400))).simplified();
}

// An ACL pattern cannot be evaluated without values for %u and %c, but it is valid.
const Diagnostic* findSyntaxError(const Rule& rule) {
    const Diagnostic* error = findFirstError(rule.diagnostics);
    return error != nullptr && error->code == "needs-user" && compile(*rule.dialect, rule.text).isValid()
               ? nullptr
               : error;
}

QString formatLinkPrefix(const RuleEntry& entry) {
    if (entry.needsAttention) {
        return entry.saved->origin->state == LinkState::Missing ? RuleList::tr("not in file · ")
                                                                : RuleList::tr("changed in file · ");
    }
    return entry.hasUnwrittenEdit && !entry.saved->origin->filePath.isEmpty() ? RuleList::tr("unwritten · ")
                                                                              : QString();
}

class RuleDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        painter->save();
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->setRenderHint(QPainter::Antialiasing);
            painter->setPen(option.state.testFlag(QStyle::State_HasFocus)
                                ? QPen(getForegroundColor(Hue::Blue))
                                : Qt::NoPen);
            painter->setBrush(option.palette.highlight());
            painter->drawRoundedRect(QRectF(option.rect).adjusted(4.5, 1.5, -4.5, -1.5), 5, 5);
        }
        const QRect contentRect = option.rect.adjusted(12, 5, -12, -5);
        QRect titleRect(contentRect.topLeft(), QSize(contentRect.width(), contentRect.height() / 2));
        const auto drawElidedText = [&](const QRect& rect, const QString& text, const QFont& font,
                                        const QColor& color, Qt::Alignment alignment) {
            painter->setFont(font);
            painter->setPen(color);
            painter->drawText(rect, static_cast<int>(alignment | Qt::AlignVCenter),
                              QFontMetrics(font).elidedText(text, Qt::ElideRight, rect.width()));
        };
        const bool hasName = index.data(RuleListModel::HasNameRole).toBool();
        drawElidedText(titleRect.translated(0, titleRect.height()),
                       index.data(RuleListModel::DetailRole).toString(), hasName ? m_codeFont : option.font,
                       getForegroundColor(Hue::Muted), Qt::AlignLeft);
        const QString countText = index.data(RuleListModel::CountRole).toString();
        drawElidedText(
            titleRect, countText, option.font,
            getForegroundColor(countText == "0" || index.data(RuleListModel::IsPermissionRole).toBool()
                                   ? Hue::Muted
                                   : Hue::Green),
            Qt::AlignRight);
        titleRect.setRight(titleRect.right() - option.fontMetrics.horizontalAdvance(countText) - 6);
        if (const auto icon = index.data(Qt::DecorationRole).value<QIcon>(); !icon.isNull()) {
            icon.paint(painter, titleRect.left(), titleRect.center().y() - 6, 14, 14);
            titleRect.setLeft(titleRect.left() + 19);
        }
        drawElidedText(titleRect, index.data().toString(), hasName ? option.font : m_codeFont,
                       option.palette.text().color(), Qt::AlignLeft);
        painter->restore();
    }

private:
    QFont m_codeFont = getCodeFont();
};

} // namespace

RuleListModel::RuleListModel(const Document& document, const RuleSelection& ruleSelection,
                             const MatchController& matchController, QObject* parent)
    : QAbstractListModel(parent), m_document(document), m_ruleSelection(ruleSelection),
      m_matchController(matchController) {
    connect(&document, &Document::rulesAboutToBeReplaced, this, &RuleListModel::beginResetModel);
    connect(&document, &Document::rulesSwapped, this, &RuleListModel::endResetModel);
    connect(&matchController, &MatchController::summaryChanged, this, &RuleListModel::refreshAllRows);
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &RuleListModel::refreshSelectedRow);
    connect(&matchController, &MatchController::snapshotChanged, this, &RuleListModel::refreshSelectedRow);
}

void RuleListModel::refreshSelectedRow() {
    if (const auto row = m_ruleSelection.getSelectedRuleIndex()) {
        emit dataChanged(index(static_cast<int>(*row)), index(static_cast<int>(*row)));
    }
}

void RuleListModel::refreshAllRows() {
    if (rowCount() > 0) {
        emit dataChanged(index(0), index(rowCount() - 1));
    }
}

int RuleListModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_document.getWorkspace().rules.size());
}

const VerdictCounts* RuleListModel::findVerdictCounts(std::size_t index) const {
    const RulePtr& rule = m_document.getRule(index).compiled;
    const auto& summary = m_matchController.getSummary();
    if (m_matchController.getSnapshot()->rule == rule) {
        return &m_matchController.getSnapshot()->evaluation->getCounts();
    }
    return rule->matcher && summary && index < summary->countsByRule.size() &&
                   summary->getRules()[index] == rule
               ? &summary->countsByRule[index]
               : nullptr;
}

QVariant RuleListModel::data(const QModelIndex& index, int role) const {
    const auto row = static_cast<std::size_t>(index.row());
    const RuleEntry& entry = m_document.getRule(row);
    const SavedRule& rule = *entry.saved;
    const Diagnostic* error = rule.text.empty() ? nullptr : findSyntaxError(*entry.compiled);
    const VerdictCounts* counts = findVerdictCounts(row);
    const auto formatPermissionPrefix = [&] {
        return rule.accessAttributes.permission.empty() ? QString()
                                                        : toQString(rule.accessAttributes.permission) + " · ";
    };
    switch (role) {
    case Qt::DisplayRole:
        if (!rule.name.empty()) {
            return toQString(escapeAndTruncate(rule.name));
        }
        return rule.text.empty() ? tr("New rule") : summarizeRule(entry);
    case HasNameRole: return !rule.name.empty();
    case IsPermissionRole: return !rule.accessAttributes.permission.empty();
    case DetailRole:
        if (!rule.name.empty()) {
            return formatLinkPrefix(entry) + formatPermissionPrefix() + summarizeRule(entry);
        }
        return formatLinkPrefix(entry) + toQString(rule.accessAttributes.describe().empty()
                                                       ? std::string(rule.dialect->title)
                                                       : rule.accessAttributes.describe());
    case CountRole:
        if (counts == nullptr) {
            return QString();
        }
        return counts->matchCount == 0 && counts->noMatchCount == 0 && counts->unknownCount > 0
                   ? "?"
                   : formatGroupedInteger(counts->matchCount);
    case Qt::DecorationRole:
        if (error != nullptr) {
            return getIcon(Severity::Error);
        }
        return entry.brokenExpectationCount > 0 || entry.needsAttention ? getIcon(Severity::Warning)
                                                                        : QVariant();
    case Qt::ToolTipRole:
        if (error != nullptr) {
            return toToolTipText(toQString(error->message));
        }
        return toToolTipText(entry.brokenExpectationCount > 0
                                 ? tr("Broken expectations: %1 of %2.")
                                       .arg(formatGroupedInteger(entry.brokenExpectationCount),
                                            formatGroupedInteger(entry.expectationCount))
                                 : toQString(escapeAndTruncate(rule.text, 300)));
    case Qt::AccessibleDescriptionRole:
        if (error != nullptr) {
            return tr("Invalid");
        }
        return counts != nullptr ? tr("%1 match").arg(formatGroupedInteger(counts->matchCount)) : QString();
    default: return {};
    }
}

RuleList::RuleList(const Document& document, RuleSelection& ruleSelection, MatchController& matchController)
    : m_ruleSelection(ruleSelection), m_matchController(matchController), m_ruleView(new QTableView),
      m_summaryList(makeTree("overview", tr("All rules"), 2)) {
    // QTableView, because QListView lays out every row, and there may be 100,000.
    m_ruleView->setObjectName("ruleList");
    m_ruleView->setAccessibleName(tr("Rules"));
    m_ruleView->setModel(new RuleListModel(document, ruleSelection, matchController, this));
    m_ruleView->setItemDelegate(new RuleDelegate(this));
    m_ruleView->setSelectionMode(QAbstractItemView::SingleSelection);
    m_ruleView->setShowGrid(false);
    m_ruleView->setTabKeyNavigation(false);
    m_ruleView->horizontalHeader()->hide();
    m_ruleView->horizontalHeader()->setStretchLastSection(true);
    m_ruleView->verticalHeader()->hide();
    m_ruleView->verticalHeader()->setDefaultSectionSize(2 * fontMetrics().height() + 14);
    for (const QString& title : {tr("All rules"), tr("No rule matches"), tr("Several rules match")}) {
        m_summaryList->addTopLevelItem(new QTreeWidgetItem({title}));
    }
    QToolButton* addButton = makeButton(tr("+ New"), "addRule", this, [this] { emit addRequested(); });
    addButton->setAccessibleName(tr("New rule"));
    QHBoxLayout* header = makeRowLayout({makeLabel(tr("RULES"), "heading"), nullptr, addButton});
    header->setContentsMargins(12, 10, 6, 2);
    QVBoxLayout* column = makeColumnLayout(this, 0, 2);
    column->addLayout(header);
    column->addWidget(m_ruleView, 1);
    column->addWidget(m_summaryList);
    setFocusProxy(m_ruleView);

    connect(m_ruleView->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& selected) {
                if (!m_isSyncing && !selected.isEmpty()) {
                    m_ruleSelection.selectRule(static_cast<std::size_t>(selected.first().top()));
                }
            });
    connect(m_ruleView, &QTableView::activated, this, &RuleList::ruleActivated);
    connect(m_summaryList, &QTreeWidget::itemSelectionChanged, this, [this] {
        selectSummaryRow(m_summaryList->indexOfTopLevelItem(m_summaryList->selectedItems().value(0)));
    });
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, &RuleList::syncSelection);
    connect(&matchController, &MatchController::viewOptionsChanged, this, &RuleList::syncSelection);
    connect(&matchController, &MatchController::summaryChanged, this, &RuleList::showSummary);
    fitHeightToRows(m_summaryList, 3);
}

QWidget& RuleList::getListView() {
    return *m_ruleView;
}

void RuleList::selectSummaryRow(int row) {
    if (!m_isSyncing && row >= 0) {
        const QScopedValueRollback syncingGuard(m_isSyncing, true);
        m_ruleView->clearSelection();
        m_ruleSelection.selectRule(std::nullopt);
        m_matchController.setViewOptions({summaryRowViews[static_cast<std::size_t>(row)],
                                          false,
                                          {},
                                          m_matchController.getViewOptions().filter,
                                          row > 0});
    }
}

void RuleList::syncSelection() {
    if (m_isSyncing) {
        return;
    }
    const QScopedValueRollback syncingGuard(m_isSyncing, true);
    if (const auto index = m_ruleSelection.getSelectedRuleIndex()) {
        m_summaryList->clearSelection();
        m_ruleView->setCurrentIndex(m_ruleView->model()->index(static_cast<int>(*index), 0));
    } else {
        const auto row = std::ranges::find(summaryRowViews, m_matchController.getViewOptions().rowView) -
                         summaryRowViews.begin();
        m_ruleView->clearSelection();
        m_summaryList->setCurrentItem(m_summaryList->topLevelItem(
            m_matchController.isAccessView() ? 0 : static_cast<int>(row % std::ssize(summaryRowViews))));
    }
}

void RuleList::showSummary() {
    const RuleSetSummary& summary = *m_matchController.getSummary();
    const std::array counts{summary.evaluation.getCounts().matchCount,
                            summary.evaluation.getCounts().noMatchCount, summary.multiMatchCount};
    for (std::size_t row = 0; row < counts.size(); ++row) {
        QTreeWidgetItem* item = m_summaryList->topLevelItem(static_cast<int>(row));
        item->setText(1, summary.ruleSet->hasMatcher() ? formatGroupedInteger(counts[row]) : "–");
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    }
    QString unmatchedTitle = tr("No rule matches");
    if (summary.ruleSet->hasInvalidRule()) {
        const bool hasSyntaxError = std::ranges::any_of(summary.ruleSet->getRules(), [](const RulePtr& rule) {
            return findSyntaxError(*rule) != nullptr;
        });
        unmatchedTitle = hasSyntaxError ? tr("No valid rule matches") : tr("No evaluated rule matches");
    }
    m_summaryList->topLevelItem(1)->setText(0, unmatchedTitle);
    fitHeightToRows(m_summaryList, 3);
}

} // namespace matchbench::ui
