// Displays the message count and format, the match count, and the number of satisfied expectations.
#pragma once

#include "core/workspace/rule_checks.h"
#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"

#include <QStatusBar>

class QProgressBar;

namespace matchbench::ui {

class AccessController;
class Document;
class MatchController;
class Notifier;
class QuerySession;
class RuleSelection;
class Samples;

class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    StatusBar(const Document& document, Samples& samples, RuleSelection& ruleSelection,
              AccessController& accessController, const MatchController& matchController, Notifier& notifier);

    void watchQueryChecks(const QuerySession& querySession);

signals:
    void formatRequested();

private:
    void updateSampleStatus();
    void updateMatchStatus();
    void refreshSinkResults();
    void updateExpectationStatus();
    void showFirstBrokenExpectation();
    void showFirstBrokenAccessExpectation();
    bool showFirstBrokenQueryExpectation();

    const Document& m_document;
    Samples& m_samples;
    RuleSelection& m_ruleSelection;
    AccessController& m_accessController;
    const MatchController& m_matchController;
    Notifier& m_notifier;
    const QuerySession* m_querySession = nullptr;
    QLabel* m_sampleLabel;
    QToolButton* m_formatButton;
    QProgressBar* m_progressBar;
    QToolButton* m_loadControlButton; // Cancel while loading; Pause or Resume while following.
    QLabel* m_matchLabel;
    QToolButton* m_expectationButton;
    std::vector<ExpectationResult> m_sinkResults;
    JobRunner m_sinkJob;
};

} // namespace matchbench::ui
