// Compares the selected rule with its saved version, on the samples and on all possible messages.
#pragma once

#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"

namespace matchbench::ui {

class Document;
class MatchController;
class RuleSelection;

class ChangeNotice : public Notice {
    Q_OBJECT

public:
    ChangeNotice(Document& document, const RuleSelection& ruleSelection,
                 const MatchController& matchController);

private:
    struct Report;

    void refresh();
    void showReport(const Report& report);

    Document& m_document;
    const MatchController& m_matchController;
    const RuleSelection& m_ruleSelection;
    JobRunner m_job;
};

} // namespace matchbench::ui
