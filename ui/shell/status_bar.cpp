#include "ui/shell/status_bar.h"

#include "core/rule_files/workspace_plans.h"
#include "core/text/strings.h"
#include "core/workspace/rule_checks.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/query/query_session.h"
#include "ui/session/access_controller.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/notifier.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

#include <QProgressBar>

namespace matchbench::ui {

StatusBar::StatusBar(const Document& document, Samples& samples, RuleSelection& ruleSelection,
                     AccessController& accessController, const MatchController& matchController,
                     Notifier& notifier)
    : m_document(document), m_samples(samples), m_ruleSelection(ruleSelection),
      m_accessController(accessController), m_matchController(matchController), m_notifier(notifier),
      m_sampleLabel(makeLabel()),
      m_formatButton(makeButton(tr("Change…"), "changeFormat", this, [this] { emit formatRequested(); })),
      m_progressBar(new QProgressBar),
      m_loadControlButton(makeButton({}, "loadControl", this,
                                     [this] {
                                         m_samples.isLoading() ? m_samples.cancelLoading()
                                                               : m_samples.getLiveInputs().setPaused(
                                                                     !m_samples.getLiveInputs().isPaused());
                                     })),
      m_matchLabel(makeLabel()),
      m_expectationButton(makeButton({}, "expectations", this, [this] { showFirstBrokenExpectation(); })) {
    setSizeGripEnabled(false);
    setContentsMargins(8, 0, 8, 0);
    m_sampleLabel->setObjectName("sampleStatus");
    m_sampleLabel->setMinimumWidth(60);
    m_matchLabel->setObjectName("matchStatus");
    m_matchLabel->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_formatButton->setAccessibleName(tr("Change how the messages are read"));
    m_progressBar->setFixedSize(120, 8);
    m_progressBar->setTextVisible(false);
    m_expectationButton->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_sampleLabel, m_formatButton, m_progressBar, m_loadControlButton,
                                         m_matchLabel, m_expectationButton}) {
        addPermanentWidget(widget, widget == m_matchLabel ? 1 : 0);
    }
    connect(&samples, &Samples::statusChanged, this, &StatusBar::updateSampleStatus);
    connect(&matchController, &MatchController::snapshotChanged, this, &StatusBar::updateMatchStatus);
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &StatusBar::updateMatchStatus);
    connect(&document, &Document::documentChanged, this, &StatusBar::updateExpectationStatus);
    connect(&document, &Document::documentChanged, this, &StatusBar::refreshSinkResults);
    connect(&accessController, &AccessController::checksChanged, this, &StatusBar::updateExpectationStatus);
    updateSampleStatus();
    updateExpectationStatus();
}

void StatusBar::updateSampleStatus() {
    const LiveInputs& liveInputs = m_samples.getLiveInputs();
    QStringList formatDescriptions;
    for (const Capture* capture : m_samples.getCaptures()) {
        formatDescriptions += toQString(capture->detectedFormat.description);
    }
    formatDescriptions.removeDuplicates();
    formatDescriptions.removeAll(QString());
    QString text = toQString(formatCount(m_samples.getSampleSet()->store.size(), "message"));
    text += formatDescriptions.isEmpty()
                ? QString()
                : tr(", read as %1")
                      .arg(formatDescriptions.size() > 2 ? tr("%1 formats").arg(formatDescriptions.size())
                                                         : formatDescriptions.join(tr(" and ")));
    if (!liveInputs.getInputs().empty()) {
        text += liveInputs.isPaused()       ? tr(" · paused, still reading")
                : liveInputs.isAnyRunning() ? tr(" · live")
                                            : tr(" · the input has ended");
    }
    std::size_t evictedCount = 0;
    for (const LiveRows& live : m_samples.getSampleSet()->liveRows) {
        evictedCount += live.evictedCount;
    }
    if (evictedCount > 0) {
        text += tr(" · %1 older messages dropped").arg(formatGroupedInteger(evictedCount));
    }
    m_sampleLabel->setText(text);
    m_formatButton->setVisible(
        !m_document.getWorkspace().samples.empty() ||
        std::ranges::contains(liveInputs.getInputs(), nullptr, &LiveInput::getBrokerRequest));
    m_progressBar->setVisible(m_samples.isLoading());
    m_progressBar->setValue(static_cast<int>(100 * m_samples.getLoadProgress()));
    m_loadControlButton->setVisible(m_samples.isLoading() || liveInputs.isAnyRunning() ||
                                    liveInputs.isPaused());
    m_loadControlButton->setText(m_samples.isLoading()   ? tr("Cancel")
                                 : liveInputs.isPaused() ? tr("Resume")
                                                         : tr("Pause"));
}

void StatusBar::updateMatchStatus() {
    const MessageTableSnapshot& snapshot = *m_matchController.getSnapshot();
    if (m_matchController.isSnapshotStale()) {
        m_matchLabel->setText(snapshot.access ? tr("An edit is invalid; showing the last valid result")
                                              : tr("The rule is invalid; showing its last valid result"));
    } else if (snapshot.access) {
        const VerdictCounts& counts = snapshot.evaluation->getCounts();
        m_matchLabel->setText(
            tr("%1 allowed, %2 denied")
                .arg(formatGroupedInteger(counts.matchCount), formatGroupedInteger(counts.noMatchCount)) +
            (counts.getUndecidedCount() > 0
                 ? tr(", %1 unknown").arg(formatGroupedInteger(counts.getUndecidedCount()))
                 : QString()));
    } else if (snapshot.evaluation) {
        const std::size_t matchCount = snapshot.evaluation->getCounts().matchCount;
        m_matchLabel->setText(
            tr("%1 matched").arg(formatGroupedInteger(matchCount)) +
            (snapshot.rule ? tr(" in %1 ms").arg(std::max(snapshot.elapsedMilliseconds, 0.1), 0, 'f', 1)
                           : tr(" by some rule")));
    } else {
        m_matchLabel->clear();
    }
}

void StatusBar::refreshSinkResults() {
    const CompiledWorkspace& workspace = m_document.getWorkspace();
    if (workspace.plans.empty() && m_sinkResults.empty()) {
        m_sinkJob.cancel();
        return;
    }
    m_sinkJob.start(
        [workspace](const JobRunner::Context&) {
            return checkEditedSinkExpectations(workspace.toUnrebasedWorkspace());
        },
        [this](std::vector<ExpectationResult> results) {
            m_sinkResults = std::move(results);
            updateExpectationStatus();
        },
        debounceDelay);
}

void StatusBar::updateExpectationStatus() {
    std::size_t totalCount = m_sinkResults.size();
    std::size_t brokenCount =
        totalCount -
        static_cast<std::size_t>(std::ranges::count(m_sinkResults, "", &ExpectationResult::failureMessage));
    for (const RuleEntry& entry : m_document.getWorkspace().rules) {
        totalCount += entry.expectationCount;
        brokenCount += entry.brokenExpectationCount;
    }
    for (const AccessCheck& check : m_accessController.getChecks()) {
        ++totalCount;
        brokenCount += check.result.failureMessage.empty() ? 0 : 1;
    }
    for (const QuerySession::Check& check : m_querySession != nullptr
                                                ? std::span(m_querySession->getChecks())
                                                : std::span<const QuerySession::Check>()) {
        for (const ExpectationResult& result : check.results) {
            ++totalCount;
            brokenCount += result.failureMessage.empty() ? 0 : 1;
        }
    }
    m_expectationButton->setVisible(totalCount > 0);
    m_expectationButton->setIcon(brokenCount > 0 ? getIcon(Severity::Warning) : getIcon(Verdict::Match));
    m_expectationButton->setText(tr("%1 of %2 met")
                                     .arg(formatGroupedInteger(totalCount - brokenCount),
                                          toQString(formatCount(totalCount, "expectation"))));
}

// Uses a notification instead of selecting a row, because the expectation's message may no longer be in the
// samples.
void StatusBar::showFirstBrokenExpectation() {
    for (const ExpectationResult& result : m_sinkResults) {
        if (!result.failureMessage.empty()) {
            m_notifier.notify(Severity::Warning, toQString(result.ruleLabel + ": " + result.description +
                                                           ". " + result.failureMessage));
            return;
        }
    }
    if (showFirstBrokenQueryExpectation()) {
        return;
    }
    const auto& rules = m_document.getWorkspace().rules;
    const auto entry = std::ranges::find_if(
        rules, [](const RuleEntry& candidate) { return candidate.brokenExpectationCount > 0; });
    if (entry == rules.end()) {
        showFirstBrokenAccessExpectation();
        return;
    }
    m_ruleSelection.selectRule(static_cast<std::size_t>(entry - rules.begin()));
    for (const ExpectationResult& result : checkExpectations({entry->saved.get(), 1})) {
        if (!result.failureMessage.empty()) {
            m_notifier.notify(
                Severity::Warning,
                toQString(result.ruleLabel + ' ' + result.description + ": " + result.failureMessage),
                [this, saved = entry->saved] {
                    return std::ranges::contains(m_document.getWorkspace().rules, saved, &RuleEntry::saved);
                });
            return;
        }
    }
}

void StatusBar::watchQueryChecks(const QuerySession& querySession) {
    m_querySession = &querySession;
    connect(&querySession, &QuerySession::checksChanged, this, &StatusBar::updateExpectationStatus);
}

// Selects the query, whose panel lists the failures.
bool StatusBar::showFirstBrokenQueryExpectation() {
    const auto& rules = m_document.getWorkspace().rules;
    for (const QuerySession::Check& check : m_querySession->getChecks()) {
        const auto entry = std::ranges::find(rules, check.rule, &RuleEntry::saved);
        if (entry != rules.end() && std::ranges::any_of(check.results, [](const ExpectationResult& result) {
                return !result.failureMessage.empty();
            })) {
            m_ruleSelection.selectRule(static_cast<std::size_t>(entry - rules.begin()));
            return true;
        }
    }
    return false;
}

void StatusBar::showFirstBrokenAccessExpectation() {
    const std::vector<AccessCheck>& checks = m_accessController.getChecks();
    const auto iterator = std::ranges::find_if(
        checks, [](const AccessCheck& check) { return !check.result.failureMessage.empty(); });
    if (iterator != checks.end()) {
        AccessCheck check = *iterator; // Selecting its config may replace `checks`.
        m_accessController.selectConfig(check.configPath);
        m_accessController.setQuery(check.expectation.query);
        const QString text = toQString(check.result.description + ": " + check.result.failureMessage);
        m_notifier.notify(Severity::Warning, text, [this, check = std::move(check)] {
            return std::ranges::any_of(m_accessController.getChecks(), [&](const AccessCheck& current) {
                return current.configPath == check.configPath && current.expectation == check.expectation &&
                       current.result.failureMessage == check.result.failureMessage;
            });
        });
    }
}

} // namespace matchbench::ui
