// The Plan tab: the graph of a Normalizer plan, its lint findings and sink expectations, and the path of the
// selected message.
#pragma once

#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"
#include "ui/plan/plan_report.h"

#include <array>

class QComboBox;

namespace matchbench::ui {

class Document;
class MatchController;
class MessageTable;
class PlanGraphView;
class PlanStepView;
class RuleSelection;
class Samples;

// Visible while the table shows the records that reach a plan's filter instead of the messages.
Notice* makePlanRecordNotice(RuleSelection& ruleSelection, const MatchController& matchController);

class PlanPanel : public QWidget {
    Q_OBJECT

public:
    PlanPanel(Document& document, const Samples& samples, RuleSelection& ruleSelection,
              const MatchController& matchController, const MessageTable& table);

signals:
    void planOpened();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void onDocumentChanged();
    void onRuleSelected();
    void refreshReport();
    void showReport(PlanReportPtr report);
    void showSelectors();
    void refreshPath();
    void showPath(std::shared_ptr<const MessagePath> path);
    void showCurrentEntry();
    void selectStep(std::size_t stepIndex);
    void selectFilterOfStep(std::size_t stepIndex);
    void addExpectation(const std::string& sink);
    void removeCurrentExpectation();

    Document& m_document;
    const Samples& m_samples;
    RuleSelection& m_ruleSelection;
    const MessageTable& m_table;
    QComboBox* m_planComboBox;
    QComboBox* m_topicComboBox;
    Notice* m_errorNotice;
    std::array<Notice*, 3> m_findingNotices{};
    PlanGraphView* m_graphView;
    QLabel* m_hintLabel;
    QTreeWidget* m_pathList;
    PlanStepView* m_stepView;
    QToolButton* m_expectButton;
    QToolButton* m_removeButton;
    QTreeWidget* m_expectationList;
    Notice* m_failureNotice;
    std::size_t m_planCount = 0;
    std::size_t m_planIndex = 0;
    std::optional<std::string> m_inputTopic;
    PlanReportPtr m_report;
    std::shared_ptr<const MessagePath> m_path;
    std::optional<std::size_t> m_pathSequenceNumber;
    JobRunner m_reportJob;
    JobRunner m_pathJob;
};

} // namespace matchbench::ui
