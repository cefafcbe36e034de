#include "ui/rules/change_notice.h"

#include "core/analysis/comparison.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"

namespace matchbench::ui {

struct ChangeNotice::Report {
    Comparison comparison; // A is the current rule and B is the saved rule.
    MatchDelta sampleDelta;
};

ChangeNotice::ChangeNotice(Document& document, const RuleSelection& ruleSelection,
                           const MatchController& matchController)
    : Notice("changeNotice"), m_document(document), m_matchController(matchController),
      m_ruleSelection(ruleSelection) {
    connect(&document, &Document::documentChanged, this, &ChangeNotice::refresh);
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, &ChangeNotice::refresh);
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, &Notice::clear);
    connect(&matchController, &MatchController::schemaChanged, this,
            [this] { m_job.runWhenIdle([this] { refresh(); }); });
}

void ChangeNotice::refresh() {
    const RulePtr currentRule =
        m_ruleSelection.getSelectedRule() != nullptr ? m_ruleSelection.getSelectedRule()->compiled : nullptr;
    const RulePtr baselineRule =
        currentRule ? m_document.findBaseline(*m_ruleSelection.getSelectedRuleIndex()) : nullptr;
    m_job.cancel();
    setEnabled(false);
    if (!baselineRule || !baselineRule->matcher || baselineRule->dialect != currentRule->dialect ||
        (baselineRule->text == currentRule->text && baselineRule->semantics == currentRule->semantics) ||
        currentRule->text.empty()) {
        clear();
    } else if (currentRule->matcher) {
        m_job.start(
            [currentRule, baselineRule,
             samples = m_matchController.getRuleSamples()](const JobRunner::Context& context) {
                const auto baselineEvaluation = evaluate(*baselineRule, samples->store, context.stopToken);
                const auto currentEvaluation = baselineEvaluation
                                                   ? evaluate(*currentRule, samples->store, context.stopToken)
                                                   : std::nullopt;
                const auto delta =
                    currentEvaluation
                        ? computeMatchDelta(*baselineEvaluation, *currentEvaluation, context.stopToken)
                        : std::nullopt;
                return delta ? Report{compareRules(*currentRule, *baselineRule), *delta} : Report();
            },
            [this](const Report& report) { showReport(report); }, 2 * debounceDelay);
    }
}

void ChangeNotice::showReport(const Report& report) {
    const Comparison& comparison = report.comparison;
    const auto [gainedCount, lostCount] = report.sampleDelta;
    setEnabled(true);
    if (!comparison.onlyAWitness && !comparison.onlyBWitness && comparison.reason.empty()) {
        showMessage(Severity::Note, tr("Proved equivalent to the saved rule on all possible messages."));
        return;
    }
    QString text;
    if (!comparison.reason.empty()) {
        text = tr("The relation to the saved rule is unknown: %1.").arg(toQString(comparison.reason));
    } else if (!comparison.onlyBWitness) {
        text = tr("Wider than the saved rule.");
    } else if (!comparison.onlyAWitness) {
        text = tr("Narrower than the saved rule.");
    } else {
        text = tr("Different from the saved rule.");
    }
    text += ' ' + (gainedCount + lostCount == 0
                       ? tr("No sample shows a difference")
                       : tr("On the samples: +%1 −%2")
                             .arg(formatGroupedInteger(gainedCount), formatGroupedInteger(lostCount)));
    const bool isGainedWitness = comparison.onlyAWitness && gainedCount == 0;
    std::optional<Message> witness;
    if (isGainedWitness) {
        witness = comparison.onlyAWitness;
    } else if (lostCount == 0) {
        witness = comparison.onlyBWitness;
    }
    if (witness) {
        showMessage(Severity::Note,
                    text +
                        (isGainedWitness ? tr("; it would also match %1") : tr("; it no longer matches %1"))
                            .arg(toQString(escapeAndTruncate(formatWitness(*witness), 80))),
                    tr("Add as sample"), [this, witness] { m_document.addSample(*witness); });
    } else {
        showMessage(Severity::Note, text + '.');
    }
}

} // namespace matchbench::ui
