// Keeps the match results up to date with the rules, samples, selection and view options. It runs the jobs;
// panels only read the results. GUI thread only.
#pragma once

#include "core/assist/inferred_schema.h"
#include "ui/base/job_runner.h"
#include "ui/session/match_results.h"

namespace matchbench::ui {

class AccessController;
class Document;
class RuleSelection;
class Samples;

class MatchController : public QObject {
    Q_OBJECT

public:
    MatchController(const Document& document, const Samples& samples, const RuleSelection& ruleSelection,
                    const AccessController& accessController);

    const MessageViewOptions& getViewOptions() const { return m_viewOptions; }
    void setViewOptions(MessageViewOptions viewOptions);

    // Whether the table is to show access decisions instead of matches.
    bool isAccessView() const;
    const std::shared_ptr<const MessageTableSnapshot>& getSnapshot() const { return m_snapshot; }
    // True if the selected rule or an edit of the config is invalid, and getSnapshot() is the last valid
    // result.
    bool isSnapshotStale() const;
    // Null until the first summary job has finished.
    const std::shared_ptr<const RuleSetSummary>& getSummary() const { return m_summary; }
    // Null until the near misses of getSnapshot()->rule have been computed.
    const NearMisses* getNearMisses() const;
    const std::shared_ptr<const InferredSchema>& getSchema() const { return m_schema; }

    // The records that reach the selected filter of a plan, and otherwise all messages.
    const SampleSetPtr& getRuleSamples() const;

    // Slots that Session connects.
    void onDocumentChanged();
    void invalidateSummary();
    void onRuleSelected();
    void onSelectedRuleEdited();
    void onAccessContextChanged();
    void onSamplesChanged(bool isAppendOnly);

signals:
    void snapshotChanged();
    // Evaluating `rule` has exceeded slowMatchThreshold. The table can evaluate its visible rows meanwhile.
    void slowMatchDetected(const matchbench::RulePtr& rule);
    void summaryChanged();
    void nearMissesChanged();
    void schemaChanged();
    void viewOptionsChanged();

private:
    VerdictMeaning getVerdictMeaning() const;
    void updatePlanFilter();
    void refreshSnapshot();
    void refreshSummary(std::chrono::milliseconds delay = {});
    void refreshNearMisses();
    void refreshSchema();

    const Document& m_document;
    const Samples& m_samples;
    const RuleSelection& m_ruleSelection;
    const AccessController& m_accessController;
    RulePtr m_lastValidRule;
    std::shared_ptr<const PlanFilterSelection> m_planFilter;
    std::vector<SavedPlan> m_plans; // As last evaluated.
    MessageViewOptions m_viewOptions;
    std::shared_ptr<const MessageTableSnapshot> m_snapshot = std::make_shared<MessageTableSnapshot>();
    std::shared_ptr<const RuleSetSummary> m_summary;
    bool m_isSummaryStale = true;
    std::shared_ptr<const NearMissResult> m_nearMissResult;
    std::shared_ptr<const InferredSchema> m_schema = std::make_shared<InferredSchema>();
    QTimer m_slowMatchTimer;
    JobRunner m_snapshotJob;
    JobRunner m_summaryJob;
    JobRunner m_nearMissJob;
    JobRunner m_schemaJob;
};

} // namespace matchbench::ui
