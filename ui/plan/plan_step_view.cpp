#include "ui/plan/plan_step_view.h"

#include "core/plan/filter_inputs.h"
#include "core/plan/plan_results.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/document.h"

#include <QComboBox>
#include <QEvent>
#include <QHeaderView>
#include <QInputDialog>
#include <QShortcut>
#include <QTreeWidget>

#include <algorithm>
#include <array>

namespace matchbench::ui {

std::optional<std::vector<normalizer::PlanRecord>>
promptForRecords(QWidget* parent, const QString& title, const QString& label,
                 std::span<const normalizer::PlanRecord> records) {
    QString text;
    for (const normalizer::PlanRecord& record : records) {
        text += toQString(formatRecordJson(record) + '\n');
    }
    QInputDialog dialog(parent);
    dialog.setWindowTitle(title);
    dialog.setOption(QInputDialog::UsePlainTextEditForTextInput);
    dialog.setLabelText(label);
    dialog.setTextValue(text);
    dialog.findChild<QLabel*>()->setTextFormat(Qt::PlainText);
    dialog.resize(640, 300);
    while (dialog.exec() == QDialog::Accepted) {
        const std::string json = dialog.textValue().toStdString();
        auto parsed = normalizer::parseRecords(json);
        if (parsed) {
            return std::move(*parsed);
        }
        dialog.setLabelText(PlanStepView::tr("%1\nLine %2: %3")
                                .arg(label,
                                     QString::number(computePosition(json, parsed.error().span.begin).line),
                                     toQString(parsed.error().message)));
    }
    return std::nullopt;
}

PlanStepView::PlanStepView(Document& document)
    : m_document(document), m_outcomeNotice(new Notice("planOutcome")),
      m_supplyButton(makeButton(
          tr("Supply Output…"), "planSupply", this,
          [this] {
              const auto path = m_path;
              const std::size_t entryIndex = m_entryIndex;
              const normalizer::TraceEntry& entry = path->result.trace[entryIndex];
              std::vector<normalizer::PlanRecord> initialRecords = entry.outputs;
              if (!entry.isSupplied) {
                  initialRecords.assign(1, {entry.filterKey, entry.input->payload});
              }
              const auto outputs = promptForRecords(
                  this, tr("Supply Output"),
                  tr("The records that this step emits for this input, one a line. Leave it empty for none."),
                  initialRecords);
              if (outputs) {
                  showEntry(path, entryIndex); // Live input may have changed the selection meanwhile.
                  setSuppliedOutput(outputs);
              }
          })),
      m_removeButton(makeButton(tr("Remove Output"), "planRemoveOutput", this,
                                [this] { setSuppliedOutput(std::nullopt); })),
      m_fixList(makeTree("planFixes", tr("Fixes"), 2)), m_outputComboBox(new QComboBox),
      m_memberTable(makeTree("planMembers", tr("The record before and after the step"), 3)) {
    QVBoxLayout* column = makeColumnLayout(this, 0, 6);
    column->addWidget(m_outcomeNotice);
    column->addLayout(makeRowLayout({m_supplyButton, m_removeButton, nullptr}));
    column->addWidget(m_fixList);
    column->addWidget(m_outputComboBox);
    column->addWidget(m_memberTable);
    m_outputComboBox->setAccessibleName(tr("Output record"));
    m_memberTable->setHeaderLabels({tr("Member"), tr("Before"), tr("After")});
    m_memberTable->setHeaderHidden(false);
    m_memberTable->header()->setSectionResizeMode(QHeaderView::Stretch);
    m_fixList->setCursor(Qt::PointingHandCursor);
    connect(m_outputComboBox, &QComboBox::activated, this, &PlanStepView::showRecords);
    connect(m_fixList, &QTreeWidget::clicked, this,
            [this](const QModelIndex& index) { applyFix(static_cast<std::size_t>(index.row())); });
    for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter}) {
        new QShortcut(
            key, m_fixList, this,
            [this] { applyFix(static_cast<std::size_t>(m_fixList->currentIndex().row())); },
            Qt::WidgetShortcut);
    }
    hide();
}

void PlanStepView::showEntry(std::shared_ptr<const MessagePath> path, std::size_t entryIndex) {
    m_path = std::move(path);
    m_entryIndex = entryIndex;
    m_fixJob.cancel();
    m_fixes.clear();
    m_fixList->clear();
    m_fixList->hide();
    setVisible(m_path != nullptr);
    if (!m_path) {
        return;
    }
    const normalizer::TraceEntry& entry = getEntry();
    m_outcomeNotice->showMessage(getIcon(entry.verdict),
                                 toQString(explainOutcome(*m_path->report->plan, entry)));
    m_supplyButton->setVisible(entry.input && (entry.verdict == Verdict::Unknown || entry.isSupplied));
    m_removeButton->setVisible(entry.isSupplied);
    m_outputComboBox->clear();
    for (std::size_t i = 0; i < std::min<std::size_t>(entry.outputs.size(), 1000); ++i) {
        m_outputComboBox->addItem(
            tr("Record %1 of %2")
                .arg(formatGroupedInteger(i + 1), formatGroupedInteger(entry.outputs.size())));
    }
    m_outputComboBox->setVisible(entry.outputs.size() > 1);
    showRecords();
    startFixSearch();
}

void PlanStepView::showRecords() {
    constexpr std::size_t maxRowCount = 1000;
    const normalizer::TraceEntry& entry = getEntry();
    const bool hasOutput = !entry.outputs.empty();
    m_memberTable->clear();
    m_memberTable->setColumnHidden(2, !hasOutput);
    auto changes =
        entry.input
            ? compareRecords(*entry.input,
                             hasOutput
                                 ? entry.outputs[static_cast<std::size_t>(m_outputComboBox->currentIndex())]
                                 : *entry.input)
            : std::vector<normalizer::MemberChange>();
    std::ranges::stable_partition(
        changes, [](const normalizer::MemberChange& change) { return change.before != change.after; });
    for (const auto& [name, before, after] :
         std::span(changes).first(std::min(changes.size(), maxRowCount))) {
        const bool isChanged = before != after;
        const char* marker = !before ? "+ " : (after ? "~ " : "− ");
        auto* item = new QTreeWidgetItem(m_memberTable);
        const std::array texts{(isChanged ? marker : "") + name, before.value_or(""), after.value_or("")};
        for (int columnIndex = 0; columnIndex < 3; ++columnIndex) {
            const std::string& text = texts[static_cast<std::size_t>(columnIndex)];
            item->setText(columnIndex, toQString(escapeAndTruncate(text, 200)));
            item->setToolTip(columnIndex, toToolTipText(toQString(escapeAndTruncate(text, 2000))));
            if (isChanged && columnIndex > 0 && !text.empty()) {
                item->setBackground(columnIndex,
                                    getBackgroundColor(columnIndex == 1 ? Hue::Red : Hue::Green));
            }
        }
    }
    fitHeightToRows(m_memberTable, 14);
    m_memberTable->setFixedHeight(m_memberTable->height() + m_memberTable->header()->sizeHint().height());
}

void PlanStepView::startFixSearch() {
    const normalizer::TraceEntry& entry = getEntry();
    const PlanReport& report = *m_path->report;
    const std::vector<RuleEntry>& rules = m_document.getWorkspace().rules;
    const auto rule = std::ranges::find(rules, report.ruleIdsByStep[entry.stepIndex], &RuleEntry::id);
    if (rule == rules.end() || entry.verdict != Verdict::NoMatch ||
        !isExplainedByFilter(*report.plan, entry)) {
        return;
    }
    m_fixJob.start(
        [path = m_path, entry, ruleEntry = *rule](const JobRunner::Context& context) {
            const Store inputs =
                collectFilterInputs(path->report->plan, entry.stepIndex, path->samples->store,
                                    context.stopToken, path->report->inputTopic)
                    .store;
            const auto evaluation = ruleEntry.compiled->matcher
                                        ? evaluate(*ruleEntry.compiled, inputs, context.stopToken)
                                        : std::nullopt;
            return evaluation ? findFixes({*ruleEntry.compiled, entry.getFilterInput(), true, &*evaluation,
                                           ruleEntry.saved->expectations},
                                          context.stopToken)
                              : std::vector<RuleFix>();
        },
        [this, compiled = rule->compiled](std::vector<RuleFix> fixes) {
            m_fixTargetRule = compiled;
            m_fixes = std::move(fixes);
            for (const RuleFix& fix : m_fixes) {
                auto* item =
                    new QTreeWidgetItem(m_fixList, {toQString(fix.title),
                                                    tr("+%1 −%2").arg(formatGroupedInteger(fix.gainedCount),
                                                                      formatGroupedInteger(fix.lostCount))});
                item->setForeground(0, palette().link());
                item->setToolTip(0, toToolTipText(toQString(fix.title)));
                item->setToolTip(1, tr("Records that the filter gains and loses"));
                if (fix.brokenExpectationCount > 0) {
                    item->setIcon(1, getIcon(Severity::Warning));
                    item->setText(
                        1, item->text(1) +
                               tr(", breaks %1").arg(formatGroupedInteger(fix.brokenExpectationCount)));
                }
            }
            fitHeightToRows(m_fixList, 4);
        },
        debounceDelay);
}

void PlanStepView::applyFix(std::size_t fixIndex) {
    const std::vector<RuleEntry>& rules = m_document.getWorkspace().rules;
    const auto rule = std::ranges::find(rules, m_fixTargetRule, &RuleEntry::compiled);
    if (fixIndex < m_fixes.size() && rule != rules.end()) {
        m_document.editRule(static_cast<std::size_t>(rule - rules.begin()), tr("Apply Fix"),
                            [text = m_fixes[fixIndex].text](SavedRule& saved) { saved.text = text; });
    }
}

void PlanStepView::setSuppliedOutput(const std::optional<std::vector<normalizer::PlanRecord>>& outputs) {
    const std::size_t planIndex = m_path->report->planIndex;
    const normalizer::SuppliedOutput supplied{m_path->report->plan->getFunctionJson(getEntry().stepIndex),
                                              *getEntry().input,
                                              outputs.value_or(std::vector<normalizer::PlanRecord>())};
    if (planIndex >= m_document.getWorkspace().plans.size()) {
        return;
    }
    m_document.editWorkspace(
        outputs ? tr("Supply Output") : tr("Remove Output"), [&](CompiledWorkspace& workspace) {
            std::vector<normalizer::SuppliedOutput>& suppliedOutputs =
                workspace.plans[planIndex].suppliedOutputs;
            std::erase_if(suppliedOutputs, [&](const normalizer::SuppliedOutput& other) {
                return minifyJson(other.function) == supplied.function &&
                       computeRecordIdentity(other.input) == computeRecordIdentity(supplied.input);
            });
            if (outputs) {
                suppliedOutputs.push_back(supplied);
            }
        });
}

void PlanStepView::changeEvent(QEvent* event) {
    if (m_path && event->type() == QEvent::PaletteChange) {
        showEntry(m_path, m_entryIndex);
    }
    QWidget::changeEvent(event);
}

} // namespace matchbench::ui
