// Lint findings for the whole rule set, recomputed only while the section is visible.
#pragma once

#include "core/analysis/lint.h"
#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"

namespace matchbench {
struct LinkedFile;
struct Workspace;
} // namespace matchbench

namespace matchbench::ui {

class Document;
class RelationDiagram;
class RuleSelection;
struct CompiledWorkspace;

class LintSection : public QWidget {
    Q_OBJECT

public:
    LintSection(Document& document, RuleSelection& ruleSelection);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    struct Report;
    struct ListedFinding {
        QString label;
        std::string code;
        std::string message;
        std::optional<std::size_t> ruleId;
        std::optional<Message> witness;
    };

    static void addAccessFindings(const Workspace& workspace, const LinkedFile& config, Report& report,
                                  const std::stop_token& stopToken);
    static void addPlanFindings(const CompiledWorkspace& workspace, Report& report,
                                const std::stop_token& stopToken);

    static Report computeReport(const CompiledWorkspace& workspace, std::size_t selectedIndex,
                                const std::stop_token& stopToken);
    void refresh();
    void showReport(Report report);
    void showFinding(int row);

    Document& m_document;
    RuleSelection& m_ruleSelection;
    Notice* m_statusNotice;
    QTreeWidget* m_findingList;
    Notice* m_detailNotice;
    RelationDiagram* m_diagram;
    std::vector<ListedFinding> m_findings;
    JobRunner m_job;
};

} // namespace matchbench::ui
