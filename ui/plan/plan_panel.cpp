#include "ui/plan/plan_panel.h"

#include "core/plan/plan_results.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/messages/message_table.h"
#include "ui/plan/plan_graph_view.h"
#include "ui/plan/plan_step_view.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

#include <QComboBox>
#include <QMenu>
#include <QTreeWidget>

#include <algorithm>
#include <format>
#include <utility>

namespace matchbench::ui {
namespace {

// The entry that most likely answers "what happened to it?".
std::size_t findDecisiveEntry(const MessagePath& path) {
    const std::vector<normalizer::TraceEntry>& trace = path.result.trace;
    const auto entry = std::ranges::find_if(trace, [&](const normalizer::TraceEntry& candidate) {
        const normalizer::PlanStep& step = path.report->plan->graph.steps[candidate.stepIndex];
        return candidate.verdict == path.result.verdict && !step.formatterIndex &&
               (candidate.verdict != Verdict::Match ||
                step.sinkType == normalizer::PlanStep::SinkType::Kafka ||
                (step.kind == normalizer::PlanStep::Kind::Mapper &&
                 candidate.outputs.front() != candidate.input));
    });
    return entry == trace.end() ? trace.size() - 1 : static_cast<std::size_t>(entry - trace.begin());
}

QComboBox* makePlanComboBox(const char* objectName, const QString& accessibleName) {
    auto* comboBox = new QComboBox;
    comboBox->setObjectName(objectName);
    comboBox->setAccessibleName(accessibleName);
    comboBox->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    comboBox->hide();
    return comboBox;
}

} // namespace

Notice* makePlanRecordNotice(RuleSelection& ruleSelection, const MatchController& matchController) {
    auto* notice = new Notice("planRecords");
    QObject::connect(
        &matchController, &MatchController::snapshotChanged, notice, [=, &ruleSelection, &matchController] {
            notice->showMessage(Severity::Note,
                                matchController.getSnapshot()->samples->planInput
                                    ? PlanPanel::tr("These records reach the filter in its plan.")
                                    : QString(),
                                PlanPanel::tr("Show Input"),
                                [&ruleSelection] { ruleSelection.selectRule(std::nullopt); });
        });
    return notice;
}

PlanPanel::PlanPanel(Document& document, const Samples& samples, RuleSelection& ruleSelection,
                     const MatchController& matchController, const MessageTable& table)
    : m_document(document), m_samples(samples), m_ruleSelection(ruleSelection), m_table(table),
      m_planComboBox(makePlanComboBox("planName", tr("Plan"))),
      m_topicComboBox(makePlanComboBox("planTopic", tr("Input topic of the messages"))),
      m_errorNotice(new Notice("planError")), m_graphView(new PlanGraphView),
      m_hintLabel(makeWrappingLabel("planHint", "muted")),
      m_pathList(makeTree("planPath", tr("Path of the message"), 2)), m_stepView(new PlanStepView(document)),
      m_expectButton(makeButton(tr("Expect at Sink"), "planExpect", this, [] {})),
      m_removeButton(makeButton(tr("Remove Expectation"), "planRemoveExpectation", this,
                                [this] { removeCurrentExpectation(); })),
      m_expectationList(makeTree("planExpectations", tr("Sink expectations"), 1)),
      m_failureNotice(new Notice("planFailure")) {
    QVBoxLayout* column = makeColumnLayout(this, 10, 6);
    column->addLayout(makeRowLayout({m_planComboBox, m_topicComboBox}));
    column->addWidget(m_errorNotice);
    for (Notice*& notice : m_findingNotices) {
        notice = new Notice("planFinding");
        column->addWidget(notice);
    }
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_graphView, m_hintLabel, m_pathList, m_stepView}) {
        column->addWidget(widget);
    }
    column->addLayout(makeRowLayout({m_expectButton, m_removeButton, nullptr}));
    column->addWidget(m_expectationList);
    column->addWidget(m_failureNotice);
    column->addStretch(1);
    m_expectButton->setMenu(new QMenu(this));
    m_expectButton->setPopupMode(QToolButton::InstantPopup);

    connect(&document, &Document::documentChanged, this, &PlanPanel::onDocumentChanged);
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, &PlanPanel::onRuleSelected);
    connect(&samples, &Samples::sampleSetChanged, this,
            [this] { m_reportJob.runWhenIdle([this] { refreshReport(); }); });
    connect(&table, &MessageTable::currentMessageChanged, this, &PlanPanel::refreshPath);
    connect(
        &matchController, &MatchController::snapshotChanged, this,
        [this] { m_pathJob.runWhenIdle([this] { refreshPath(); }); }, Qt::QueuedConnection);
    connect(m_planComboBox, &QComboBox::activated, this, [this](int index) {
        m_planIndex = static_cast<std::size_t>(index);
        refreshReport();
    });
    connect(m_topicComboBox, &QComboBox::activated, this, [this](int index) {
        m_inputTopic = index == 0
                           ? std::nullopt
                           : std::optional(m_topicComboBox->itemData(index).toByteArray().toStdString());
        refreshReport();
    });
    connect(m_graphView, &PlanGraphView::stepClicked, this, &PlanPanel::selectStep);
    connect(m_pathList, &QTreeWidget::currentItemChanged, this, &PlanPanel::showCurrentEntry);
    connect(m_pathList, &QTreeWidget::activated, this, [this](const QModelIndex& index) {
        selectFilterOfStep(m_path->result.trace[static_cast<std::size_t>(index.row())].stepIndex);
    });
    connect(m_expectationList, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        m_removeButton->setVisible(item != nullptr);
        m_failureNotice->showMessage(Severity::Error,
                                     item != nullptr ? item->data(0, Qt::UserRole).toString() : QString());
    });
    m_removeButton->hide();
    m_expectationList->hide();
    showPath(nullptr);
}

void PlanPanel::showEvent(QShowEvent* /*event*/) {
    refreshReport();
}

void PlanPanel::onDocumentChanged() {
    const std::size_t planCount = m_document.getWorkspace().plans.size();
    if (std::exchange(m_planCount, planCount) < planCount) {
        m_planIndex = planCount - 1;
        emit planOpened();
    }
    refreshReport();
}

void PlanPanel::onRuleSelected() {
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    if (entry != nullptr && entry->saved->planStep && entry->saved->planStep->planIndex != m_planIndex) {
        m_planIndex = entry->saved->planStep->planIndex;
        refreshReport();
    }
}

void PlanPanel::refreshReport() {
    const CompiledWorkspace& workspace = m_document.getWorkspace();
    if (!isVisible() || workspace.plans.empty()) {
        m_reportJob.cancel();
        return;
    }
    m_planIndex = std::min(m_planIndex, workspace.plans.size() - 1);
    m_reportJob.start(
        [workspace, planIndex = m_planIndex, topic = m_inputTopic,
         samples = m_samples.getSampleSet()](const JobRunner::Context& context) {
            return std::make_shared<const PlanReport>(
                buildPlanReport(workspace, planIndex, topic, samples, context.stopToken));
        },
        [this](PlanReportPtr report) { showReport(std::move(report)); }, debounceDelay);
}

void PlanPanel::showReport(PlanReportPtr report) {
    m_errorNotice->showMessage(Severity::Error, toQString(report->errorMessage));
    for (QWidget* widget : std::initializer_list<QWidget*>{
             m_graphView, m_pathList, m_stepView, m_expectButton, m_removeButton, m_expectationList}) {
        widget->setEnabled(report->plan != nullptr);
    }
    m_report = report->plan ? std::move(report) : nullptr;
    showSelectors();
    if (!m_report) {
        m_pathJob.cancel();
        return;
    }
    m_graphView->showPlan(m_report->plan, m_report->counts);
    const std::vector<normalizer::PlanFinding>& findings = m_report->findings;
    for (std::size_t i = 0; i < m_findingNotices.size(); ++i) {
        QString text =
            i < findings.size()
                ? toQString(std::format("{}: {}", m_report->plan->describeStep(findings[i].stepIndex),
                                        findings[i].message))
                : QString();
        if (i + 1 == m_findingNotices.size() && findings.size() > m_findingNotices.size()) {
            text += tr(" matchbench-cli lint lists %1 more.")
                        .arg(formatGroupedInteger(findings.size() - m_findingNotices.size()));
        }
        m_findingNotices[i]->showMessage(Severity::Warning, text);
    }
    const int currentRow = m_expectationList->currentIndex().row();
    m_expectationList->clear();
    for (const auto& [expectation, failure] : m_report->expectationResults) {
        const std::string description = describeSinkExpectation(expectation);
        auto* item = new QTreeWidgetItem(m_expectationList, {toQString(description)});
        item->setIcon(0, failure.empty() ? getIcon(Verdict::Match) : getIcon(Severity::Error));
        item->setToolTip(0, toToolTipText(toQString(description)));
        item->setData(0, Qt::UserRole, toQString(failure));
        if (m_expectationList->currentItem() == nullptr &&
            (!failure.empty() || m_expectationList->indexOfTopLevelItem(item) == currentRow)) {
            m_expectationList->setCurrentItem(item);
        }
    }
    fitHeightToRows(m_expectationList, 6);
    refreshPath();
}

void PlanPanel::showSelectors() {
    QStringList planNames;
    for (const SavedPlan& plan : m_document.getWorkspace().plans) {
        planNames += toQString(escapeAndTruncate(plan.name));
    }
    m_planComboBox->clear();
    m_planComboBox->addItems(planNames);
    m_planComboBox->setCurrentIndex(static_cast<int>(m_planIndex));
    m_planComboBox->setVisible(planNames.size() > 1);
    if (!m_report) {
        return;
    }
    m_topicComboBox->clear();
    m_topicComboBox->addItem(tr("Messages arrive on every topic"));
    for (const normalizer::PlanInput& input : m_report->plan->graph.inputs) {
        if (const QByteArray topic = QByteArray::fromStdString(input.topic);
            m_topicComboBox->findData(topic) < 0) {
            m_topicComboBox->addItem(
                tr("Messages arrive on %1").arg(toQString(escapeAndTruncate(input.topic))), topic);
        }
        if (input.topic == m_report->inputTopic) {
            m_topicComboBox->setCurrentIndex(m_topicComboBox->count() - 1);
        }
    }
    m_topicComboBox->setVisible(m_topicComboBox->count() > 2);
    std::vector<std::string> sinks;
    for (const normalizer::PlanStep& step : m_report->plan->graph.steps) {
        if (step.sinkType == normalizer::PlanStep::SinkType::Kafka) {
            sinks.push_back(step.name);
        }
    }
    removeDuplicates(sinks);
    m_expectButton->menu()->clear();
    for (const std::string& sink : sinks) {
        // Queued, because a refresh during the dialog deletes the action.
        connect(
            m_expectButton->menu()->addAction(toActionLabel(sink) + "…"), &QAction::triggered, this,
            [this, sink] { addExpectation(sink); }, Qt::QueuedConnection);
    }
}

void PlanPanel::refreshPath() {
    const SampleSetPtr& tableSamples = m_table.getSnapshot().samples;
    const SampleSetPtr samples = tableSamples->planInput ? tableSamples->planInput : tableSamples;
    const auto tableRow = m_table.getCurrentStoreRow();
    if (!isVisible() || !m_report) {
        return;
    }
    if (!tableRow) {
        m_pathJob.cancel();
        showPath(nullptr);
        return;
    }
    const std::size_t row = tableSamples->planInput ? tableSamples->planInputRows[*tableRow] : *tableRow;
    m_pathJob.start(
        [report = m_report, samples, row](const JobRunner::Context& context) {
            return std::make_shared<const MessagePath>(
                buildMessagePath(report, samples, row, context.stopToken));
        },
        [this, sequenceNumber = samples->toSequenceNumber(row)](std::shared_ptr<const MessagePath> path) {
            const bool keepsEntry = std::exchange(m_pathSequenceNumber, sequenceNumber) == sequenceNumber &&
                                    m_path && m_path->result.trace.size() == path->result.trace.size();
            const int currentRow = m_pathList->currentIndex().row();
            showPath(std::move(path));
            if (!m_path->result.trace.empty()) {
                m_pathList->setCurrentItem(m_pathList->topLevelItem(
                    keepsEntry ? currentRow : static_cast<int>(findDecisiveEntry(*m_path))));
            }
        });
}

void PlanPanel::showPath(std::shared_ptr<const MessagePath> path) {
    m_path = nullptr;
    m_pathList->clear();
    m_path = std::move(path);
    m_expectButton->setVisible(m_path && !m_path->messages.empty());
    QString hint = m_path ? QString() : tr("Select a message to see its path through the plan.");
    if (m_path) {
        const normalizer::CompiledPlan& plan = *m_path->report->plan;
        const normalizer::MessageResult& result = m_path->result;
        const std::vector<std::size_t> depths = computeBranchDepths(plan, result.trace);
        for (std::size_t i = 0; i < result.trace.size(); ++i) {
            const normalizer::TraceEntry& entry = result.trace[i];
            auto* item = new QTreeWidgetItem(
                m_pathList, {toQString(std::string(2 * depths[i], ' ') + plan.describeStep(entry.stepIndex)),
                             toQString(describeOutcome(plan, entry))});
            item->setIcon(0, getIcon(entry.verdict));
            item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        }
        if (result.trace.empty()) {
            hint = toQString(describeEmptyTrace(result));
        } else if (result.isTraceTruncated) {
            hint = tr("Only the first %1 steps of the path are listed.")
                       .arg(formatGroupedInteger(result.trace.size()));
        }
    }
    m_hintLabel->setText(hint);
    m_hintLabel->setVisible(!hint.isEmpty());
    fitHeightToRows(m_pathList, 5);
    showCurrentEntry();
}

void PlanPanel::showCurrentEntry() {
    const int row = m_path && m_pathList->currentItem() != nullptr
                        ? m_pathList->indexOfTopLevelItem(m_pathList->currentItem())
                        : -1;
    m_stepView->showEntry(row < 0 ? nullptr : m_path, static_cast<std::size_t>(row));
    if (row >= 0 && m_path->report == m_report) {
        m_graphView->showPath(m_path->result.trace,
                              m_path->result.trace[static_cast<std::size_t>(row)].stepIndex);
    } else if (m_report) {
        m_graphView->showPath({}, std::nullopt);
    }
}

// Shows the step on the selected message's path, or else opens its filter.
void PlanPanel::selectStep(std::size_t stepIndex) {
    const auto trace = m_path ? std::span(m_path->result.trace) : std::span<const normalizer::TraceEntry>();
    const auto entry = std::ranges::find(trace, stepIndex, &normalizer::TraceEntry::stepIndex);
    QTreeWidgetItem* item = m_pathList->topLevelItem(static_cast<int>(entry - trace.begin()));
    item != nullptr&& item != m_pathList->currentItem() ? m_pathList->setCurrentItem(item)
                                                        : selectFilterOfStep(stepIndex);
}

void PlanPanel::selectFilterOfStep(std::size_t stepIndex) {
    const std::vector<RuleEntry>& rules = m_document.getWorkspace().rules;
    const auto rule = m_report && stepIndex < m_report->ruleIdsByStep.size()
                          ? std::ranges::find(rules, m_report->ruleIdsByStep[stepIndex], &RuleEntry::id)
                          : rules.end();
    if (rule != rules.end()) {
        m_ruleSelection.selectRule(static_cast<std::size_t>(rule - rules.begin()));
    }
}

void PlanPanel::addExpectation(const std::string& sink) {
    const std::shared_ptr<const MessagePath> path = m_path;
    const auto records = path ? promptForRecords(this, tr("Expect at Sink"),
                                                 tr("The records that the sink must receive for this "
                                                    "message, one a line. Leave it empty for none."),
                                                 getSinkRecords(*path->report->plan, path->result, sink))
                              : std::nullopt;
    if (!records || path->report->planIndex >= m_document.getWorkspace().plans.size()) {
        return;
    }
    const normalizer::SinkExpectation expectation{path->report->inputTopic, path->messages, sink, *records};
    m_document.editWorkspace(tr("Expect at Sink"), [&](CompiledWorkspace& workspace) {
        std::vector<normalizer::SinkExpectation>& expectations =
            workspace.plans[path->report->planIndex].expectations;
        std::erase_if(expectations, [&](const normalizer::SinkExpectation& other) {
            return other.sink == sink && other.inputTopic == expectation.inputTopic &&
                   other.messages == expectation.messages;
        });
        expectations.push_back(expectation);
    });
}

void PlanPanel::removeCurrentExpectation() {
    const int row = m_expectationList->currentIndex().row();
    if (row >= 0 && m_report && m_report->planIndex < m_document.getWorkspace().plans.size()) {
        m_document.editWorkspace(tr("Remove Expectation"), [&](CompiledWorkspace& workspace) {
            std::erase(workspace.plans[m_report->planIndex].expectations,
                       m_report->expectationResults[static_cast<std::size_t>(row)].first);
        });
    }
}

} // namespace matchbench::ui
