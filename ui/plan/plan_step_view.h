// One step on a message's path: why it has its outcome, the fixes of a filter that drops the record, and the
// record before and after the step.
#pragma once

#include "core/assist/fixes.h"
#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"
#include "ui/plan/plan_report.h"

class QComboBox;

namespace matchbench::ui {

class Document;

// Asks for records until they are valid or the user cancels. `label` must not contain the user's text.
std::optional<std::vector<normalizer::PlanRecord>>
promptForRecords(QWidget* parent, const QString& title, const QString& label,
                 std::span<const normalizer::PlanRecord> records);

class PlanStepView : public QWidget {
    Q_OBJECT

public:
    explicit PlanStepView(Document& document);

    // Hides the view if `path` is null.
    void showEntry(std::shared_ptr<const MessagePath> path, std::size_t entryIndex = 0);

protected:
    void changeEvent(QEvent* event) override;

private:
    const normalizer::TraceEntry& getEntry() const { return m_path->result.trace[m_entryIndex]; }
    void showRecords();
    void startFixSearch();
    void applyFix(std::size_t fixIndex);
    // Nullopt removes the supplied output.
    void setSuppliedOutput(const std::optional<std::vector<normalizer::PlanRecord>>& outputs);

    Document& m_document;
    std::shared_ptr<const MessagePath> m_path;
    std::size_t m_entryIndex = 0;
    Notice* m_outcomeNotice;
    QToolButton* m_supplyButton;
    QToolButton* m_removeButton;
    QTreeWidget* m_fixList;
    QComboBox* m_outputComboBox;
    QTreeWidget* m_memberTable;
    std::vector<RuleFix> m_fixes;
    RulePtr m_fixTargetRule;
    JobRunner m_fixJob;
};

} // namespace matchbench::ui
