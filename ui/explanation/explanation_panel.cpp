#include "ui/explanation/explanation_panel.h"

#include "core/explain/explanation.h"
#include "core/text/strings.h"
#include "ui/access/access_explanation.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/explanation/alignment_view.h"
#include "ui/explanation/changes_view.h"
#include "ui/explanation/payload_tree.h"
#include "ui/explanation/predicate_tree.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

#include <QEvent>
#include <QShortcut>
#include <utility>

namespace matchbench::ui {

struct ExplanationPanel::MessageSelection {
    std::shared_ptr<const MessageTableSnapshot> snapshot;
    std::size_t storeRow = 0;
};

struct ExplanationPanel::Report {
    Message message;
    std::vector<FieldRow> fieldRows;
    Explanation explanation;
    std::vector<std::uint32_t> matchingRuleIds;
    std::optional<ChangeReport> changes;
};

ExplanationPanel::ExplanationPanel(Document& document, const Samples& samples, RuleSelection& ruleSelection,
                                   AccessController& accessController, const MatchController& matchController,
                                   MessageTable& table)
    : m_document(document), m_samples(samples), m_ruleSelection(ruleSelection),
      m_matchController(matchController), m_table(table),
      m_accessExplanation(new AccessExplanation(document, accessController)),
      m_verdictNotice(new Notice("verdict")), m_summaryLabel(makeWrappingLabel("explanationSummary")),
      m_semanticsNotice(new Notice("semanticsDifference")), m_alignmentView(new AlignmentView),
      m_predicateTree(new PredicateTree), m_actionListHeading(makeLabel({}, "heading")),
      m_actionList(makeTree("actionList", tr("Fixes"), 2)), m_changesView(new ChangesView),
      m_messageHeading(makeLabel(tr("MESSAGE"), "heading")), m_payloadTree(new PayloadTree(ruleSelection)) {
    QVBoxLayout* column = makeColumnLayout(this, 12, 8);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_accessExplanation, m_verdictNotice,
                                                           m_summaryLabel, m_semanticsNotice, m_alignmentView,
                                                           m_predicateTree, m_actionListHeading, m_actionList,
                                                           m_changesView, m_messageHeading, m_payloadTree}) {
        column->addWidget(widget, widget == m_payloadTree ? 100 : 0);
    }
    column->addStretch(1);
    m_actionList->setCursor(Qt::PointingHandCursor);

    connect(&table, &MessageTable::currentMessageChanged, this, &ExplanationPanel::refresh);
    connect(&matchController, &MatchController::snapshotChanged, this, &ExplanationPanel::refresh);
    connect(&matchController, &MatchController::nearMissesChanged, this, &ExplanationPanel::showPassCounts);
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, [this] {
        m_fixSearchJob.cancel();
        m_actionList->setEnabled(false);
        if (m_ruleSelection.getSelectedRule() != nullptr &&
            !m_ruleSelection.getSelectedRule()->compiled->matcher) {
            refresh();
        }
    });
    connect(m_alignmentView, &AlignmentView::spanSelected, &ruleSelection, &RuleSelection::requestHighlight);
    connect(m_predicateTree, &PredicateTree::stepSelected, this, [this](const PredicateStep& step) {
        m_ruleSelection.requestHighlight(step.span);
        if (step.field) {
            m_payloadTree->selectField(*step.field);
        }
    });
    connect(m_actionList, &QTreeWidget::clicked, this,
            [this](const QModelIndex& index) { activateListRow(index.row()); });
    for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter}) {
        new QShortcut(
            key, m_actionList, this, [this] { activateListRow(m_actionList->currentIndex().row()); },
            Qt::WidgetShortcut);
    }
    refresh();
}

void ExplanationPanel::refresh() {
    const auto row = m_table.getCurrentStoreRow();
    const MessageSelection selection{m_matchController.getSnapshot(), row.value_or(0)};
    // Appended live messages do not change the explanation of the current message.
    const SampleSet& samples = *selection.snapshot->samples;
    const bool isLiveRow = row && samples.findLiveRows(*row) != nullptr;
    const decltype(m_lastSelectionKey) selectionKey{
        row && !isLiveRow ? samples.store.getSource(*row).data() : nullptr,
        isLiveRow ? samples.toSequenceNumber(*row) : 0,
        selection.snapshot->rule.get(),
        selection.snapshot->ruleSet.get(),
        selection.snapshot->access.get(),
        m_ruleSelection.getSelectedRule() != nullptr ? m_ruleSelection.getSelectedRule()->compiled.get()
                                                     : nullptr};
    if (std::exchange(m_lastSelectionKey, selectionKey) == selectionKey && m_samples.isReceiving()) {
        return;
    }
    m_fixSearchJob.cancel();
    m_actionList->setEnabled(false);
    if (!row) {
        m_explainJob.cancel();
        showReport({std::make_shared<MessageTableSnapshot>()}, {});
        m_summaryLabel->setText(m_matchController.isAccessView()
                                    ? tr("Select a message to see why it is allowed or denied.")
                                    : tr("Select a message to see why it does or does not match."));
        return;
    }
    m_explainJob.start(
        [selection](const JobRunner::Context&) {
            const MessageTableSnapshot& snapshot = *selection.snapshot;
            Report report{snapshot.samples->store.getMessage(selection.storeRow)};
            report.fieldRows = makeFieldRows(report.message);
            report.changes = buildChangeReport(*snapshot.samples, selection.storeRow, report.message);
            if (snapshot.rule) {
                report.explanation = explainVerdict(*snapshot.rule, report.message);
            } else if (snapshot.ruleSet) {
                RuleSet::Cursor cursor(*snapshot.ruleSet);
                report.matchingRuleIds = snapshot.findMatchingRules(cursor, selection.storeRow);
            }
            return report;
        },
        [this, selection](Report report) {
            startFixSearch(selection, report);
            showReport(selection, std::move(report));
        });
}

void ExplanationPanel::showReport(const MessageSelection& selection, Report report) {
    const MessageTableSnapshot& snapshot = *selection.snapshot;
    const Explanation& explanation = report.explanation;
    const Verdict verdict =
        snapshot.evaluation ? snapshot.evaluation->at(selection.storeRow).verdict() : Verdict::Unknown;
    m_explainedRule = snapshot.rule;
    m_verdictNotice->showMessage(getIcon(verdict, snapshot.verdictMeaning),
                                 snapshot.evaluation && !snapshot.access
                                     ? getVerdictTitle(verdict, snapshot.verdictMeaning)
                                     : QString());
    if (snapshot.access) {
        m_accessExplanation->explainKey(
            snapshot.access,
            report.message.errorScope == ParseErrorScope::WholeMessage ? std::nullopt : report.message.key);
    } else {
        m_accessExplanation->clear();
    }
    m_summaryLabel->setVisible(snapshot.verdictMeaning != VerdictMeaning::Access ||
                               !report.message.errorMessage.empty());
    if (snapshot.rule) {
        m_summaryLabel->setText(toQString(explanation.sentence));
    } else if (!report.message.errorMessage.empty()) {
        m_summaryLabel->setText(toQString(report.message.errorMessage));
    } else {
        m_summaryLabel->setText(tr("Write a valid rule to see why this message does or does not match."));
    }
    m_semanticsNotice->showMessage(Severity::Warning, toQString(explanation.semanticsDifference));
    m_alignmentView->setVisible(!explanation.alignment.steps.empty());
    if (!explanation.alignment.steps.empty()) {
        m_alignmentView->setAlignment(explanation.alignment, *snapshot.rule->getKeyPattern(),
                                      snapshot.rule->text, *report.message.key);
    }
    m_predicateTree->setSteps(std::move(report.explanation.steps));
    showPassCounts();
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_accessExplanation, m_verdictNotice, m_summaryLabel,
                                         m_semanticsNotice, m_alignmentView, m_predicateTree}) {
        widget->setEnabled(!m_matchController.isSnapshotStale());
    }
    if (snapshot.ruleSet) {
        showMatchingRules(selection, report);
    } else if (!m_fixSearchJob.isBusy()) {
        showFixes({}, true);
    }
    m_changesView->showReport(report.changes);
    if (!report.fieldRows.empty() && m_samples.getCaptures().size() > 1) {
        report.fieldRows.insert(
            report.fieldRows.begin(),
            {0, tr("source"), m_samples.getSourceName(*snapshot.samples, selection.storeRow)});
    }
    m_messageHeading->setVisible(!report.fieldRows.empty());
    m_payloadTree->setVisible(!report.fieldRows.empty());
    m_payloadTree->setRows(std::move(report.fieldRows));
}

void ExplanationPanel::showPassCounts() {
    const NearMisses* nearMisses = m_explainedRule == m_matchController.getSnapshot()->rule
                                       ? m_matchController.getNearMisses()
                                       : nullptr;
    m_predicateTree->setPassCounts(nearMisses != nullptr ? std::span(nearMisses->matchCountByNode)
                                                         : std::span<const std::size_t>());
}

void ExplanationPanel::showMatchingRules(const MessageSelection& selection, const Report& report) {
    constexpr std::size_t maxListedRuleCount = 500;
    const bool hasPermissions = selection.snapshot->verdictMeaning == VerdictMeaning::PermissionPattern;
    showFixes({}, true);
    m_matchingRuleIds = report.matchingRuleIds;
    for (const std::uint32_t ruleId :
         std::span(m_matchingRuleIds).first(std::min(m_matchingRuleIds.size(), maxListedRuleCount))) {
        m_actionList->addTopLevelItem(
            new QTreeWidgetItem({m_document.getRuleLabel(*selection.snapshot->ruleSet, ruleId)}));
    }
    if (report.message.errorMessage.empty()) {
        const bool isDefiniteNoMatch =
            selection.snapshot->evaluation->at(selection.storeRow).verdict() == Verdict::NoMatch &&
            !selection.snapshot->ruleSet->hasInvalidRule();
        if (hasPermissions && !m_matchingRuleIds.empty()) {
            m_summaryLabel->setText(
                tr("Patterns that match this message: %1. A match does not mean that the broker allows it.")
                    .arg(formatGroupedInteger(m_matchingRuleIds.size())));
        } else if (m_matchingRuleIds.size() > 1) {
            m_summaryLabel->setText(
                tr("%1 rules overlap on this message, so it may be delivered more than once.")
                    .arg(formatGroupedInteger(m_matchingRuleIds.size())));
        } else if (!m_matchingRuleIds.empty()) {
            m_summaryLabel->setText(tr("One rule matches this message."));
        } else if (isDefiniteNoMatch) {
            m_summaryLabel->setText(tr("No rule matches this message. Select a rule to see why."));
        } else {
            m_summaryLabel->setText(tr("No rule is known to match this message, but some rules are invalid "
                                       "or could not be evaluated on it. Select a rule to see why."));
        }
    }
    m_actionListHeading->setText(hasPermissions ? tr("MATCHING PATTERNS") : tr("RECEIVED BY"));
    m_actionListHeading->setVisible(!m_matchingRuleIds.empty());
    fitHeightToRows(m_actionList, 10);
}

void ExplanationPanel::startFixSearch(const MessageSelection& selection, const Report& report) {
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    if (entry == nullptr || selection.snapshot->verdictMeaning == VerdictMeaning::Access ||
        entry->saved->dialect->isQuery() || entry->compiled->text != entry->saved->text ||
        report.message.errorScope == ParseErrorScope::WholeMessage) {
        return;
    }
    const bool isSnapshotCurrent = selection.snapshot->rule == entry->compiled;
    const bool shouldMatch = !isSnapshotCurrent || report.explanation.verdict != Verdict::Match;
    m_fixSearchJob.start(
        [entry = *entry, selection, isSnapshotCurrent, shouldMatch,
         message = report.message](const JobRunner::Context& context) {
            // The gained and lost counts of an invalid rule's fixes are relative to an evaluation without
            // matches.
            const Store& store = selection.snapshot->samples->store;
            const auto makeNoMatchVerdicts = [&](std::size_t partIndex, std::size_t) {
                return BlockVerdicts{nullptr, PackedVerdicts(std::vector<PackedVerdict>(
                                                  store.getParts()[partIndex].block->size()))};
            };
            const auto evaluation = isSnapshotCurrent ? selection.snapshot->evaluation
                                                      : Evaluation::compute(store, nullptr, context.stopToken,
                                                                            makeNoMatchVerdicts);
            return evaluation ? findFixes({*entry.compiled, message, shouldMatch, &*evaluation,
                                           entry.saved->expectations},
                                          context.stopToken)
                              : std::vector<RuleFix>();
        },
        [this, shouldMatch, rule = entry->compiled,
         messageCount = selection.snapshot->samples->store.size()](std::vector<RuleFix> fixes) {
            m_fixTargetRule = rule;
            showFixes(std::move(fixes), shouldMatch);
            // The counts are not updated when more messages arrive.
            if (m_samples.isReceiving()) {
                m_actionListHeading->setText(
                    tr("%1 (OF %2)").arg(m_actionListHeading->text(), formatGroupedInteger(messageCount)));
            }
        },
        debounceDelay);
}

void ExplanationPanel::showFixes(std::vector<RuleFix> fixes, bool shouldMatch) {
    m_fixes = std::move(fixes);
    m_matchingRuleIds.clear();
    m_actionList->clear();
    m_actionList->setEnabled(true);
    for (const RuleFix& fix : m_fixes) {
        const QString brokenExpectationsSuffix =
            fix.brokenExpectationCount > 0
                ? tr(", breaks %1").arg(formatGroupedInteger(fix.brokenExpectationCount))
                : QString();
        auto* item = new QTreeWidgetItem(
            m_actionList, {toQString(fix.title), tr("+%1 −%2").arg(formatGroupedInteger(fix.gainedCount),
                                                                   formatGroupedInteger(fix.lostCount)) +
                                                     brokenExpectationsSuffix});
        item->setFont(0, m_fixTargetRule->dialect->keySyntax != nullptr ? getCodeFont() : font());
        item->setForeground(0, palette().link());
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        item->setToolTip(0, toToolTipText(toQString(fix.text.substr(0, 2000))));
        item->setToolTip(1, tr("Messages that it gains and loses, and expectations that it breaks"));
        if (fix.brokenExpectationCount > 0) {
            item->setIcon(1, getIcon(Severity::Warning));
        }
    }
    m_actionListHeading->setText(shouldMatch ? tr("TO MAKE IT MATCH") : tr("TO STOP IT MATCHING"));
    m_actionListHeading->setVisible(!m_fixes.empty());
    fitHeightToRows(m_actionList, 5);
}

void ExplanationPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        for (int row = 0; row < static_cast<int>(m_fixes.size()); ++row) {
            m_actionList->topLevelItem(row)->setForeground(0, palette().link());
        }
    }
    QWidget::changeEvent(event);
}

void ExplanationPanel::activateListRow(int row) {
    const auto index = static_cast<std::size_t>(row);
    if (index < m_fixes.size() && m_ruleSelection.getSelectedRule() != nullptr &&
        m_ruleSelection.getSelectedRule()->compiled == m_fixTargetRule) {
        m_ruleSelection.setRuleText(std::string(m_fixes[index].text), tr("Apply Fix"));
    } else if (index < m_matchingRuleIds.size() &&
               m_matchingRuleIds[index] < m_document.getWorkspace().rules.size()) {
        m_ruleSelection.selectRule(m_matchingRuleIds[index]);
    }
}

bool ExplanationPanel::applyFirstFix() {
    const bool hasFix = !m_fixes.empty() && m_actionList->isEnabled();
    if (hasFix) {
        activateListRow(0);
    }
    return hasFix || m_accessExplanation->applySuggestedEdit();
}

} // namespace matchbench::ui
