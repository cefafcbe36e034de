#include "ui/session/match_controller.h"

#include "ui/session/access_controller.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

namespace matchbench::ui {

MatchController::MatchController(const Document& document, const Samples& samples,
                                 const RuleSelection& ruleSelection, const AccessController& accessController)
    : m_document(document), m_samples(samples), m_ruleSelection(ruleSelection),
      m_accessController(accessController) {
    constexpr std::chrono::milliseconds slowMatchThreshold{12};
    m_slowMatchTimer.setSingleShot(true);
    m_slowMatchTimer.setInterval(slowMatchThreshold);
    m_slowMatchTimer.callOnTimeout([this] { emit slowMatchDetected(m_lastValidRule); });
}

void MatchController::setViewOptions(MessageViewOptions viewOptions) {
    m_viewOptions = std::move(viewOptions);
    refreshSnapshot();
    emit viewOptionsChanged();
}

bool MatchController::isAccessView() const {
    return !m_accessController.getConfigPath().isEmpty() && !m_viewOptions.showsPatternMatches;
}

VerdictMeaning MatchController::getVerdictMeaning() const {
    if (isAccessView()) {
        return VerdictMeaning::Access;
    }
    const auto isPermission = [](const RuleEntry& entry) {
        return !entry.saved->accessAttributes.permission.empty();
    };
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    return (entry != nullptr ? isPermission(*entry)
                             : std::ranges::any_of(m_document.getWorkspace().rules, isPermission))
               ? VerdictMeaning::PermissionPattern
               : VerdictMeaning::Match;
}

bool MatchController::isSnapshotStale() const {
    if (m_snapshot->access) {
        return !m_accessController.getInvalidEditMessage().empty();
    }
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    return entry != nullptr && m_snapshot->rule && !entry->compiled->matcher;
}

const NearMisses* MatchController::getNearMisses() const {
    return m_nearMissResult && m_nearMissResult->rule == m_snapshot->rule ? &m_nearMissResult->nearMisses
                                                                          : nullptr;
}

const SampleSetPtr& MatchController::getRuleSamples() const {
    return m_snapshot->samples->planInput ? m_snapshot->samples : m_samples.getSampleSet();
}

void MatchController::updatePlanFilter() {
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    m_planFilter =
        m_lastValidRule && entry != nullptr && entry->saved->planStep
            ? std::make_shared<const PlanFilterSelection>(m_document.getWorkspace().toUnrebasedWorkspace(),
                                                          *m_ruleSelection.getSelectedRuleIndex())
            : nullptr;
    if (m_planFilter) {
        m_nearMissJob.cancel();
        m_nearMissResult = nullptr;
    }
}

// A plan's mappers and supplied outputs change without any rule changing.
void MatchController::onDocumentChanged() {
    const std::vector<SavedPlan>& plans = m_document.getWorkspace().plans;
    if (!std::ranges::equal(plans, m_plans, [](const SavedPlan& left, const SavedPlan& right) {
            return left.text == right.text && left.suppliedOutputs == right.suppliedOutputs;
        })) {
        m_plans = plans;
        invalidateSummary();
        updatePlanFilter();
        refreshSnapshot();
    }
}

void MatchController::invalidateSummary() {
    m_isSummaryStale = true;
    refreshSummary(3 * debounceDelay);
}

void MatchController::onRuleSelected() {
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    m_lastValidRule = entry != nullptr && entry->compiled->matcher ? entry->compiled : nullptr;
    updatePlanFilter();
    if ((!m_lastValidRule && m_viewOptions.showsNearMisses) ||
        (entry != nullptr && m_viewOptions.rowView == RowView::MultipleRules)) {
        setViewOptions(
            {.filter = m_viewOptions.filter, .showsPatternMatches = m_viewOptions.showsPatternMatches});
    }
    refreshSnapshot();
}

void MatchController::onAccessContextChanged() {
    const bool isMatchOnlyView = m_viewOptions.showsNearMisses ||
                                 m_viewOptions.rowView == RowView::MultipleRules ||
                                 m_viewOptions.rowView == RowView::SemanticsDiffer;
    // A config opens with its access decisions, whatever view the previous selection had.
    if ((isAccessView() && isMatchOnlyView) ||
        (m_accessController.getConfigPath().isEmpty() && m_viewOptions.showsPatternMatches)) {
        setViewOptions({.filter = m_viewOptions.filter});
    } else {
        refreshSnapshot();
    }
}

void MatchController::onSelectedRuleEdited() {
    const RulePtr& compiled = m_ruleSelection.getSelectedRule()->compiled;
    if (compiled->matcher || compiled->text.empty() ||
        (m_lastValidRule && m_lastValidRule->dialect != compiled->dialect)) {
        m_lastValidRule = compiled->matcher ? compiled : nullptr;
        updatePlanFilter();
        m_nearMissJob.cancel();
        refreshSnapshot();
    }
}

void MatchController::onSamplesChanged(bool isAppendOnly) {
    if (!isAppendOnly) {
        m_snapshotJob.cancel();
        m_summaryJob.cancel();
    }
    m_snapshotJob.runWhenIdle([this] { refreshSnapshot(); });
    if (!m_samples.isLoading() || !m_ruleSelection.getSelectedRuleIndex()) {
        m_summaryJob.runWhenIdle([this] { refreshSummary(); });
    }
    m_schemaJob.runWhenIdle([this] { refreshSchema(); });
}

void MatchController::refreshSnapshot() {
    MessageTableSnapshot next{m_samples.getSampleSet(), m_lastValidRule};
    if (isAccessView()) {
        next.rule = nullptr;
        next.access = m_accessController.getContext();
    } else if (!m_ruleSelection.getSelectedRuleIndex() && m_summary && !m_isSummaryStale &&
               m_summary->ruleSet->hasMatcher()) {
        next = {m_summary->samples, nullptr, m_summary->ruleSet, m_summary->evaluation};
        next.planFilterMatches = m_summary->planFilterMatches;
    }
    next.planFilter = m_planFilter;
    next.verdictMeaning = getVerdictMeaning();
    // Ranked rows index the SampleSet that was ranked, which may be older than the current one.
    const auto nearMissResult =
        m_viewOptions.showsNearMisses && m_nearMissResult && m_nearMissResult->rule == next.rule
            ? m_nearMissResult
            : nullptr;
    next.samples = nearMissResult ? nearMissResult->samples : next.samples;
    if (next.rule && next.rule != m_snapshot->rule && !next.planFilter && !m_snapshot->planFilter) {
        m_slowMatchTimer.start();
    } else if (isAccessView()) {
        m_slowMatchTimer.stop();
    }
    m_snapshotJob.start(
        [next, previous = m_snapshot, viewOptions = m_viewOptions,
         nearMissResult](const JobRunner::Context& context) {
            return buildSnapshot(next, *previous, viewOptions, nearMissResult.get(), context.stopToken);
        },
        [this](std::shared_ptr<const MessageTableSnapshot> snapshot) {
            m_slowMatchTimer.stop();
            const SampleSetPtr previousRuleSamples = getRuleSamples();
            m_snapshot = std::move(snapshot);
            if (getRuleSamples() != previousRuleSamples) {
                m_schemaJob.runWhenIdle([this] { refreshSchema(); });
            }
            m_nearMissJob.runWhenIdle([this] { refreshNearMisses(); });
            emit snapshotChanged();
        });
}

void MatchController::refreshSummary(std::chrono::milliseconds delay) {
    const CompiledWorkspace& compiled = m_document.getWorkspace();
    const auto planWorkspace =
        compiled.plans.empty() ? nullptr : std::make_shared<const Workspace>(compiled.toUnrebasedWorkspace());
    const auto previous = m_isSummaryStale || planWorkspace ? nullptr : m_summary;
    const auto computeSummary = [previous, planWorkspace,
                                 rules = previous ? std::vector<RulePtr>() : compiled.getCompiledRules(),
                                 samples = m_samples.getSampleSet()](const JobRunner::Context& context) {
        if (planWorkspace) {
            return std::make_shared<const RuleSetSummary>(
                buildSummaryWithPlans(*planWorkspace, rules, samples, context.stopToken));
        }
        return std::make_shared<const RuleSetSummary>(
            buildSummary(previous ? previous->ruleSet : std::make_shared<const RuleSet>(rules), samples,
                         previous ? &previous->evaluation : nullptr, context.stopToken));
    };
    m_summaryJob.start(
        computeSummary,
        [this](std::shared_ptr<const RuleSetSummary> summary) {
            m_summary = std::move(summary);
            m_isSummaryStale = false;
            if (!m_ruleSelection.getSelectedRuleIndex()) {
                refreshSnapshot();
            }
            emit summaryChanged();
        },
        delay);
}

void MatchController::refreshNearMisses() {
    const SampleSetPtr samples = getRuleSamples();
    const bool isCached = m_nearMissResult && m_nearMissResult->rule == m_snapshot->rule &&
                          m_nearMissResult->samples == samples;
    if (!m_snapshot->rule || m_snapshot->planFilter != m_planFilter || isCached || m_samples.isLoading()) {
        return;
    }
    // Ranking scans all messages, so it is rate-limited during live input.
    constexpr std::chrono::milliseconds liveRefreshInterval{1500};
    const bool isAppendOnly =
        m_nearMissResult && m_nearMissResult->rule == m_snapshot->rule && m_samples.isReceiving();
    m_nearMissJob.start(
        [snapshot = m_snapshot, samples](const JobRunner::Context& context) {
            const auto evaluation =
                evaluate(*snapshot->rule, samples->store, context.stopToken, &*snapshot->evaluation);
            auto nearMisses =
                evaluation ? findNearMisses(*snapshot->rule, *evaluation, context.stopToken) : std::nullopt;
            return std::make_shared<const NearMissResult>(
                NearMissResult{snapshot->rule, samples, std::move(nearMisses).value_or(NearMisses())});
        },
        [this](std::shared_ptr<const NearMissResult> nearMissResult) {
            m_nearMissResult = std::move(nearMissResult);
            if (!std::ranges::contains(m_nearMissResult->nearMisses.groups, m_viewOptions.nearMissCause,
                                       &NearMissGroup::cause)) {
                m_viewOptions.nearMissCause.clear();
            }
            if (m_viewOptions.showsNearMisses) {
                refreshSnapshot();
            }
            emit nearMissesChanged();
        },
        isAppendOnly ? liveRefreshInterval : debounceDelay);
}

void MatchController::refreshSchema() {
    m_schemaJob.start(
        [samples = getRuleSamples()](const JobRunner::Context&) {
            return std::make_shared<const InferredSchema>(samples->store);
        },
        [this](std::shared_ptr<const InferredSchema> schema) {
            m_schema = std::move(schema);
            emit schemaChanged();
        },
        std::chrono::seconds(m_samples.isReceiving() ? 1 : 0));
}

} // namespace matchbench::ui
