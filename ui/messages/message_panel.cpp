#include "ui/messages/message_panel.h"

#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

#include <QLineEdit>
#include <QTabBar>
#include <QTreeWidget>

namespace matchbench::ui {
namespace {

constexpr std::array rowViewByTab{
    RowView::All,           RowView::Matched,   RowView::Unmatched,      RowView::Unmatched,
    RowView::MultipleRules, RowView::Undecided, RowView::SemanticsDiffer};

} // namespace

MessagePanel::MessagePanel(const Document& document, const Samples& samples,
                           const RuleSelection& ruleSelection, const AccessController& accessController,
                           MatchController& matchController)
    : m_samples(samples), m_ruleSelection(ruleSelection), m_matchController(matchController),
      m_tabBar(new QTabBar), m_searchField(new QLineEdit), m_keyFilterNotice(new Notice("keyFilter")),
      m_causeList(makeTree("causes", tr("Causes of misses"), 2)),
      m_table(new MessageTable(document, samples, ruleSelection, accessController, matchController)),
      m_warningNotice(new Notice("remarks")) {
    m_tabBar->setObjectName("views");
    m_tabBar->setAccessibleName(tr("Which messages to show"));
    m_tabBar->setDrawBase(false);
    m_tabBar->setExpanding(false);
    for (std::size_t tab = 0; tab < rowViewByTab.size(); ++tab) {
        m_tabBar->addTab({});
    }
    m_searchField->setObjectName("find");
    m_searchField->setPlaceholderText(tr("Find"));
    m_searchField->setAccessibleName(tr("Find in messages"));
    m_searchField->setClearButtonEnabled(true);
    m_searchField->setMinimumWidth(80);
    m_searchField->setMaximumWidth(170);
    QHBoxLayout* header = makeRowLayout({m_tabBar, nullptr, m_searchField});
    header->setContentsMargins(4, 0, 10, 0);
    header->setStretchFactor(m_searchField, 1); // So that it shrinks before the tabs do.
    QVBoxLayout* column = makeColumnLayout(this, 0, 0);
    column->addLayout(header);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_keyFilterNotice, m_causeList, m_table, m_warningNotice}) {
        column->addWidget(widget, widget == m_table ? 1 : 0);
    }
    setFocusProxy(m_table);

    connect(m_tabBar, &QTabBar::currentChanged, this, [this](int tab) { showTab(static_cast<Tab>(tab)); });
    connect(m_searchField, &QLineEdit::textChanged, this, [this](const QString& text) {
        updateViewOptions(
            [&](MessageViewOptions& viewOptions) { viewOptions.filter.text = text.toStdString(); });
    });
    connect(m_searchField, &QLineEdit::returnPressed, m_table, qOverload<>(&QWidget::setFocus));
    connect(m_causeList, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        updateViewOptions([item](MessageViewOptions& viewOptions) {
            viewOptions.nearMissCause =
                item != nullptr ? item->data(0, Qt::UserRole).toString().toStdString() : "";
        });
    });
    for (const auto signal : {&MatchController::snapshotChanged, &MatchController::viewOptionsChanged}) {
        connect(&matchController, signal, this, &MessagePanel::refreshTabs);
    }
    for (const auto signal : {&MatchController::nearMissesChanged, &MatchController::viewOptionsChanged}) {
        connect(&matchController, signal, this, &MessagePanel::refreshCauses);
    }
    connect(&samples, &Samples::sampleSetChanged, this, &MessagePanel::refreshReaderWarnings);
    refreshTabs();
    refreshCauses();
}

void MessagePanel::updateViewOptions(const std::function<void(MessageViewOptions&)>& modifyOptions) {
    MessageViewOptions viewOptions = m_matchController.getViewOptions();
    modifyOptions(viewOptions);
    m_matchController.setViewOptions(std::move(viewOptions));
}

void MessagePanel::showTab(Tab tab) {
    updateViewOptions([&](MessageViewOptions& viewOptions) {
        viewOptions.rowView = rowViewByTab[tab];
        viewOptions.showsNearMisses = tab == NearMissesTab && m_ruleSelection.getSelectedRule() != nullptr;
        viewOptions.nearMissCause.clear();
        viewOptions.showsPatternMatches = viewOptions.showsPatternMatches ||
                                          (viewOptions.showsNearMisses && m_matchController.isAccessView());
    });
}

void MessagePanel::focusSearchField() {
    m_searchField->setFocus();
    m_searchField->selectAll();
}

void MessagePanel::refreshTabs() {
    const MessageTableSnapshot& snapshot = *m_matchController.getSnapshot();
    const MessageViewOptions& viewOptions = m_matchController.getViewOptions();
    const VerdictCounts counts = snapshot.evaluation ? snapshot.evaluation->getCounts() : VerdictCounts();
    const int currentTab =
        viewOptions.showsNearMisses
            ? NearMissesTab
            : static_cast<int>(std::ranges::find(rowViewByTab, viewOptions.rowView) - rowViewByTab.begin());
    const QSignalBlocker blocker(m_tabBar);
    const auto updateTab = [&](Tab tab, bool isRelevant, const QString& title,
                               std::optional<std::size_t> messageCount) {
        const QString text = messageCount ? title + "  " + formatGroupedInteger(*messageCount) : title;
        if (m_tabBar->tabText(tab) != text) {
            m_tabBar->setTabText(tab, text);
        }
        setTabAvailable(*m_tabBar, tab,
                        tab == AllTab || (snapshot.evaluation && (isRelevant || tab == currentTab)));
    };
    updateTab(AllTab, true, tr("All"), snapshot.samples->store.size());
    updateTab(MatchedTab, true, snapshot.access ? tr("Allowed") : tr("Matched"), counts.matchCount);
    updateTab(MissedTab, true, snapshot.access ? tr("Denied") : tr("Missed"), counts.noMatchCount);
    updateTab(NearMissesTab, snapshot.rule != nullptr, tr("Near misses"), std::nullopt);
    updateTab(MultipleRulesTab, snapshot.ruleSet != nullptr, tr("Several rules"),
              m_matchController.getSummary() ? m_matchController.getSummary()->multiMatchCount : 0);
    updateTab(UndecidedTab, counts.getUndecidedCount() > 0,
              counts.unknownCount == 0 ? tr("Errors")
              : counts.errorCount == 0 ? tr("Unknown")
                                       : tr("Error or unknown"),
              counts.getUndecidedCount());
    updateTab(SemanticsDifferTab, counts.differingCount > 0, tr("Readings differ"), counts.differingCount);
    m_tabBar->setCurrentIndex(snapshot.evaluation ? currentTab : AllTab);
    m_keyFilterNotice->showMessage(
        Severity::Note,
        viewOptions.filter.keyPrefix
            ? tr("Only keys under %1").arg(toQString(quoteExcerpt(*viewOptions.filter.keyPrefix)))
            : QString(),
        tr("Show all"),
        [this] { updateViewOptions([](MessageViewOptions& options) { options.filter.keyPrefix.reset(); }); });
}

void MessagePanel::refreshCauses() {
    const NearMisses* nearMisses = m_matchController.getNearMisses();
    if (!m_matchController.getViewOptions().showsNearMisses || nearMisses == nullptr) {
        m_causeList->setVisible(m_matchController.getViewOptions().showsNearMisses &&
                                m_causeList->topLevelItemCount() > 0);
        return;
    }
    const QSignalBlocker blocker(m_causeList);
    const auto groupCount = static_cast<int>(nearMisses->groups.size());
    while (m_causeList->topLevelItemCount() != groupCount + 1) {
        if (m_causeList->topLevelItemCount() > groupCount) {
            delete m_causeList->topLevelItem(groupCount);
        } else {
            m_causeList->addTopLevelItem(new QTreeWidgetItem);
        }
    }
    for (int row = 0; row <= groupCount; ++row) {
        const NearMissGroup* group =
            row == 0 ? nullptr : &nearMisses->groups[static_cast<std::size_t>(row - 1)];
        const QString cause = group != nullptr ? toQString(group->cause) : QString();
        QTreeWidgetItem* item = m_causeList->topLevelItem(row);
        item->setText(0, group == nullptr
                             ? tr("Every miss, the nearest first")
                             : (group->rows.size() == 1 ? tr("%1 message: %2") : tr("%1 messages: %2"))
                                   .arg(formatGroupedInteger(group->rows.size()), cause));
        item->setData(0, Qt::UserRole, cause);
        if (cause == toQString(m_matchController.getViewOptions().nearMissCause)) {
            m_causeList->setCurrentItem(item);
        }
    }
    fitHeightToRows(m_causeList, 5);
}

void MessagePanel::refreshReaderWarnings() {
    constexpr qsizetype maxDisplayedLineCount = 3;
    const Store& store = m_samples.getSampleSet()->store;
    QStringList lines;
    const auto malformedPart = std::ranges::find_if(
        store.getParts(), [](const Store::Part& part) { return !part.block->getMalformedRows().empty(); });
    if (malformedPart != store.getParts().end()) {
        const MalformedRow& firstMalformedRow = malformedPart->block->getMalformedRows().front();
        const std::size_t otherMalformedCount = store.getMalformedRowCount() - 1;
        lines += (otherMalformedCount == 0 ? tr("Line %1 could not be read. %2")
                                           : tr("Line %1 and %3 more could not be read. %2")
                                                 .replace("%3", formatGroupedInteger(otherMalformedCount)))
                     .arg(QString::number(malformedPart->block->getLineNumber(firstMalformedRow.row)),
                          toQString(firstMalformedRow.errorMessage));
    }
    for (const Capture* capture : m_samples.getCaptures()) {
        for (const ReaderWarning& warning : capture->detectedFormat.warnings) {
            lines += toQString(warning.toString());
        }
    }
    lines.removeDuplicates();
    m_warningNotice->setToolTip(toToolTipText(lines.join('\n')));
    m_warningNotice->showMessage(malformedPart != store.getParts().end() ? Severity::Warning : Severity::Note,
                                 lines.mid(0, maxDisplayedLineCount).join('\n'), tr("Read as…"),
                                 [this] { emit formatRequested(); });
}

} // namespace matchbench::ui
