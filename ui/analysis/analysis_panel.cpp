#include "ui/analysis/analysis_panel.h"

#include "core/plan/plan_results.h"
#include "core/rule_files/workspace_plans.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/access/access_grid.h"
#include "ui/analysis/lint_section.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/document.h"
#include "ui/session/notifier.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

#include <QComboBox>

#include <algorithm>

namespace matchbench::ui {
namespace {

QComboBox* makeAnalysisComboBox(const char* objectName, const QString& accessibleName) {
    auto* comboBox = new QComboBox;
    comboBox->setObjectName(objectName);
    comboBox->setAccessibleName(accessibleName);
    comboBox->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    comboBox->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    return comboBox;
}

// The access attributes of `source` are copied, so that an export cannot apply its permission to other users
// or actions.
std::vector<SavedRule> makeConvertedRules(const SavedRule& source, const Conversion& conversion,
                                          const Dialect& target) {
    std::vector<SavedRule> rules;
    for (const std::string& text : conversion.rules) {
        const std::string fidelitySuffix =
            conversion.fidelity == Fidelity::Exact
                ? ""
                : " (" + std::string(getFidelityName(conversion.fidelity)) + ')';
        rules.push_back(
            {source.name.empty() && fidelitySuffix.empty() ? "" : source.getLabel() + fidelitySuffix, &target,
             text, source.semantics, source.accessAttributes});
    }
    return rules;
}

// Returns one verdict for each row of `store`. A message matches a filter of a plan if one of its records
// reaches and passes that filter. The result is incomplete if stopped.
std::vector<Verdict> computeSampleVerdicts(const CompiledWorkspace& workspace, std::size_t ruleIndex,
                                           const Store& store, const std::stop_token& stopToken) {
    std::vector<Verdict> verdicts(store.size(), Verdict::Unknown);
    const RuleEntry& entry = workspace.rules[ruleIndex];
    if (!entry.saved->planStep) {
        const auto evaluation = evaluate(*entry.compiled, store, stopToken);
        for (std::size_t row = 0; evaluation && row < verdicts.size(); ++row) {
            verdicts[row] = evaluation->at(row).verdict();
        }
        return verdicts;
    }
    const WorkspacePlanResult plan =
        compileWorkspacePlan(workspace.toUnrebasedWorkspace(), entry.saved->planStep->planIndex);
    if (!plan) {
        return verdicts;
    }
    const auto& ruleIndices = plan->ruleIndicesByStep;
    const auto stepIndex = static_cast<std::size_t>(std::ranges::find(ruleIndices, std::optional(ruleIndex)) -
                                                    ruleIndices.begin());
    if (stepIndex < ruleIndices.size()) {
        normalizer::runPlan(
            plan->compiled, store, {}, stopToken,
            [&](std::size_t partIndex, std::size_t row, const normalizer::MessageResult& result) {
                verdicts[store.getParts()[partIndex].firstRow + row] = result.stepVerdicts[stepIndex];
            });
    }
    return verdicts;
}

} // namespace

AnalysisPanel::AnalysisPanel(Document& document, const Samples& samples, RuleSelection& ruleSelection,
                             AccessController& accessController, Notifier& notifier)
    : m_document(document), m_samples(samples), m_ruleSelection(ruleSelection), m_notifier(notifier),
      m_ruleSection(new QWidget),
      m_otherRuleComboBox(makeAnalysisComboBox("compareWith", tr("Compare with"))),
      m_relationLabel(makeWrappingLabel("relation")),
      m_targetDialectComboBox(makeAnalysisComboBox("convertTo", tr("Convert to"))),
      m_conversionNotice(new Notice("converted")),
      m_notesLabel(makeWrappingLabel("conversionNotes", "muted")) {
    QVBoxLayout* ruleSectionLayout = makeColumnLayout(m_ruleSection, 0, 6);
    ruleSectionLayout->addLayout(
        makeRowLayout({makeLabel(tr("COMPARE WITH"), "heading"), m_otherRuleComboBox}));
    ruleSectionLayout->addWidget(m_relationLabel);
    for (Notice*& notice : m_witnessNotices) {
        ruleSectionLayout->addWidget(notice = new Notice("witness"));
    }
    ruleSectionLayout->addSpacing(12);
    QToolButton* convertAllButton =
        makeButton(tr("All rules"), "convertAll", this, [this] { convertAllRules(); });
    convertAllButton->setToolTip(tr("Add a conversion of every rule of this dialect"));
    ruleSectionLayout->addLayout(
        makeRowLayout({makeLabel(tr("CONVERT TO"), "heading"), m_targetDialectComboBox, convertAllButton}));
    ruleSectionLayout->addWidget(m_conversionNotice);
    for (Notice*& notice : m_differenceNotices) {
        ruleSectionLayout->addWidget(notice = new Notice("difference"));
    }
    ruleSectionLayout->addWidget(m_notesLabel);
    QVBoxLayout* column = makeColumnLayout(this, 12, 18);
    column->addWidget(new AccessGrid(samples, accessController));
    column->addWidget(new LintSection(document, ruleSelection));
    column->addWidget(m_ruleSection);
    column->addStretch();
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &AnalysisPanel::populateComboBoxes);
    connect(&document, &Document::documentChanged, this, &AnalysisPanel::populateComboBoxes);
    connect(&samples, &Samples::sampleSetChanged, this, [this] {
        m_compareJob.runWhenIdle([this] {
            const RuleEntry* selectedRule = m_ruleSelection.getSelectedRule();
            if (isVisible() && selectedRule != nullptr && selectedRule->compiled->matcher) {
                refreshComparison();
            }
        });
    });
    connect(m_otherRuleComboBox, &QComboBox::activated, this, &AnalysisPanel::refreshComparison);
    connect(m_targetDialectComboBox, &QComboBox::activated, this, &AnalysisPanel::refreshConversion);
}

void AnalysisPanel::showEvent(QShowEvent* /*event*/) {
    populateComboBoxes();
}

void AnalysisPanel::populateComboBoxes() {
    constexpr int maxItemCount = 200;
    const RuleEntry* selectedRule = m_ruleSelection.getSelectedRule();
    m_compareJob.cancel();
    m_convertJob.cancel();
    m_ruleSection->setVisible(selectedRule != nullptr);
    m_ruleSection->setEnabled(selectedRule != nullptr && selectedRule->compiled->matcher);
    if (!isVisible() || !m_ruleSection->isEnabled()) {
        return;
    }
    const Dialect& sourceDialect = *selectedRule->saved->dialect;
    const QVariant previousOtherRuleId = m_otherRuleComboBox->currentData();
    const QVariant previousTargetId = m_targetDialectComboBox->currentData();
    m_otherRuleComboBox->clear();
    m_targetDialectComboBox->clear();
    const auto& rules = m_document.getWorkspace().rules;
    for (const RuleEntry& entry : std::span(rules).subspan(
             *m_ruleSelection.getSelectedRuleIndex() -
             std::min<std::size_t>(*m_ruleSelection.getSelectedRuleIndex(), maxItemCount / 2))) {
        if (m_otherRuleComboBox->count() < maxItemCount && entry.id != selectedRule->id &&
            entry.compiled->matcher && entry.saved->dialect->keySyntax == sourceDialect.keySyntax) {
            m_otherRuleComboBox->addItem(toQString(entry.saved->getLabel()), qulonglong{entry.id});
        }
    }
    for (const Dialect* dialect : getDialects()) {
        if (dialect != &sourceDialect && !dialect->isQuery() &&
            (dialect->keySyntax == nullptr) == (sourceDialect.keySyntax == nullptr)) {
            m_targetDialectComboBox->addItem(toQString(dialect->title), toQString(dialect->id));
        }
    }
    m_otherRuleComboBox->setCurrentIndex(std::max(0, m_otherRuleComboBox->findData(previousOtherRuleId)));
    m_otherRuleComboBox->setEnabled(m_otherRuleComboBox->count() > 0);
    m_targetDialectComboBox->setCurrentIndex(
        std::max(0, m_targetDialectComboBox->findData(previousTargetId)));
    refreshComparison();
    refreshConversion();
}

void AnalysisPanel::showWitness(Notice* notice, const QString& labelTemplate,
                                const std::optional<Message>& witness) {
    notice->showMessage(
        QIcon(),
        witness ? labelTemplate.arg(toQString(escapeAndTruncate(matchbench::formatWitness(*witness), 200)))
                : QString(),
        tr("Add as sample"), [this, witness] { m_document.addSample(*witness); });
}

void AnalysisPanel::refreshComparison() {
    const auto& rules = m_document.getWorkspace().rules;
    const auto otherEntry =
        std::ranges::find(rules, m_otherRuleComboBox->currentData().toULongLong(), &RuleEntry::id);
    if (otherEntry == rules.end()) {
        showComparison({}, {});
        m_relationLabel->setText(tr("Add another rule of this kind to compare with."));
        return;
    }
    m_compareJob.start(
        [workspace = m_document.getWorkspace(), selectedIndex = *m_ruleSelection.getSelectedRuleIndex(),
         otherIndex = static_cast<std::size_t>(otherEntry - rules.begin()),
         samples = m_samples.getSampleSet()](const JobRunner::Context& context) {
            const RuleEntry& selected = workspace.rules[selectedIndex];
            const RuleEntry& other = workspace.rules[otherIndex];
            const std::vector<Verdict> selectedVerdicts =
                computeSampleVerdicts(workspace, selectedIndex, samples->store, context.stopToken);
            const std::vector<Verdict> otherVerdicts =
                computeSampleVerdicts(workspace, otherIndex, samples->store, context.stopToken);
            SampleCounts counts;
            counts.hasPlanFilter = selected.saved->planStep || other.saved->planStep;
            for (std::size_t row = 0; row < selectedVerdicts.size(); ++row) {
                const bool matchesSelected = selectedVerdicts[row] == Verdict::Match;
                if (selectedVerdicts[row] == Verdict::Unknown || otherVerdicts[row] == Verdict::Unknown) {
                    ++counts.unknownCount;
                } else if (matchesSelected != (otherVerdicts[row] == Verdict::Match)) {
                    ++(matchesSelected ? counts.onlySelectedCount : counts.onlyOtherCount);
                }
            }
            return std::pair(context.stopToken.stop_requested()
                                 ? Comparison()
                                 : compareRules(*selected.compiled, *other.compiled),
                             counts);
        },
        [this](const std::pair<Comparison, SampleCounts>& result) {
            showComparison(result.first, result.second);
        },
        debounceDelay);
}

void AnalysisPanel::showComparison(const Comparison& comparison, const SampleCounts& sampleCounts) {
    const std::array relationDescriptions{
        tr("Proved equivalent on all possible messages."),
        tr("Proved: this rule matches every message that the other matches, and more."),
        tr("Proved: the other rule matches every message that this one matches, and more."),
        tr("Proved: they overlap, and each matches a message that the other does not."),
        tr("Proved: no message matches both."),
        tr("Unknown: %1.").arg(toQString(comparison.reason))};
    QString sampleText;
    // Equivalent filters at different steps of a plan receive different records.
    if ((comparison.relation != Relation::Equal || sampleCounts.hasPlanFilter) &&
        m_samples.getSampleSet()->store.size() > 0) {
        if (sampleCounts.hasPlanFilter) {
            sampleText = tr("A plan's filter is evaluated on the records that reach it.") + ' ';
        }
        sampleText +=
            sampleCounts.onlySelectedCount + sampleCounts.onlyOtherCount + sampleCounts.unknownCount == 0
                ? tr("Both rules match the same samples.")
                : tr("Samples that only this one matches: %1; only the other: %2.")
                      .arg(formatGroupedInteger(sampleCounts.onlySelectedCount),
                           formatGroupedInteger(sampleCounts.onlyOtherCount));
        if (sampleCounts.unknownCount > 0) {
            sampleText += ' ' + tr("Samples with an unknown verdict: %1.")
                                    .arg(formatGroupedInteger(sampleCounts.unknownCount));
        }
    }
    m_relationLabel->setText(relationDescriptions[static_cast<std::size_t>(comparison.relation)] + ' ' +
                             sampleText);
    showWitness(m_witnessNotices[0], tr("Both: %1"), comparison.sharedWitness);
    showWitness(m_witnessNotices[1], tr("Only this: %1"), comparison.onlyAWitness);
    showWitness(m_witnessNotices[2], tr("Only the other: %1"), comparison.onlyBWitness);
}

void AnalysisPanel::refreshConversion() {
    const Dialect* target = findDialect(m_targetDialectComboBox->currentData().toString().toStdString());
    m_convertJob.start([rule = m_ruleSelection.getSelectedRule()->compiled,
                        target](const JobRunner::Context&) { return convertRule(*rule, *target); },
                       [this, target](const Conversion& conversion) { showConversion(conversion, *target); },
                       debounceDelay);
}

void AnalysisPanel::showConversion(const Conversion& conversion, const Dialect& target) {
    const std::array fidelityLabels{tr("Exact"),     tr("Wider"),      tr("Narrower"),
                                    tr("Different"), tr("Not proved"), tr("Impossible")};
    QString text = fidelityLabels[static_cast<std::size_t>(conversion.fidelity)];
    for (const std::string& rule : conversion.rules) {
        text += contains(rule, '\n') ? tr(": a filter of %1 lines").arg(splitString(rule, '\n').size())
                                     : '\n' + toQString(escapeAndTruncate(rule, 300));
    }
    m_conversionNotice->showMessage(
        conversion.fidelity == Fidelity::Exact
            ? getIcon(Verdict::Match)
            : getIcon(conversion.rules.empty() ? Severity::Error : Severity::Warning),
        text, conversion.rules.empty() ? QString() : tr("Add to rules"), [this, conversion, &target] {
            m_ruleSelection.addRules(
                makeConvertedRules(*m_ruleSelection.getSelectedRule()->saved, conversion, target),
                tr("Convert Rule"));
        });
    showWitness(m_differenceNotices[0], tr("Also matches: %1"), conversion.gainedWitness);
    showWitness(m_differenceNotices[1], tr("No longer matches: %1"), conversion.lostWitness);
    m_notesLabel->setText(toQString(joinStrings(conversion.notes, " ")));
}

void AnalysisPanel::convertAllRules() {
    struct BatchConversionResult {
        std::vector<SavedRule> rules;
        std::size_t inexactCount = 0;
        QStringList failedLabels;
    };
    const Dialect* target = findDialect(m_targetDialectComboBox->currentData().toString().toStdString());
    m_convertAllJob.start(
        [entries = m_document.getWorkspace().rules,
         sourceDialect = m_ruleSelection.getSelectedRule()->saved->dialect,
         target](const JobRunner::Context& context) {
            BatchConversionResult result;
            for (const RuleEntry& entry : entries) {
                if (entry.saved->dialect != sourceDialect || context.stopToken.stop_requested()) {
                    continue;
                }
                const Conversion conversion =
                    entry.compiled->matcher ? convertRule(*entry.compiled, *target) : Conversion();
                std::ranges::move(makeConvertedRules(*entry.saved, conversion, *target),
                                  std::back_inserter(result.rules));
                result.inexactCount +=
                    conversion.fidelity != Fidelity::Exact && !conversion.rules.empty() ? 1 : 0;
                result.failedLabels += conversion.rules.empty()
                                           ? QStringList(toQString(entry.saved->getLabel()))
                                           : QStringList();
            }
            return result;
        },
        [this](BatchConversionResult result) {
            const QString failedText =
                result.failedLabels.isEmpty()
                    ? QString()
                    : tr(" Could not be converted (%1): %2.")
                          .arg(formatGroupedInteger(static_cast<std::size_t>(result.failedLabels.size())),
                               result.failedLabels.mid(0, 8).join(", "));
            const QString inexactText = result.inexactCount == 0
                                            ? QString()
                                            : tr(" Inexact conversions, marked in the rule names: %1.")
                                                  .arg(formatGroupedInteger(result.inexactCount));
            m_notifier.notify(result.inexactCount > 0 || !result.failedLabels.isEmpty() ? Severity::Warning
                                                                                        : Severity::Note,
                              tr("Rules added: %1.").arg(formatGroupedInteger(result.rules.size())) +
                                  inexactText + failedText);
            if (!result.rules.empty()) {
                m_ruleSelection.addRules(std::move(result.rules), tr("Convert Rules"));
            }
        });
}

} // namespace matchbench::ui
