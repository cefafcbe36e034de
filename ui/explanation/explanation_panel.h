// Explains the verdict of the current message, and lists the rule edits that would change it.
#pragma once

#include "core/assist/fixes.h"
#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"
#include "ui/messages/message_table.h"

namespace matchbench::ui {

class AccessController;
class AccessExplanation;
class AlignmentView;
class ChangesView;
class Document;
class MatchController;
class PayloadTree;
class PredicateTree;
class RuleSelection;
class Samples;

class ExplanationPanel : public QWidget {
    Q_OBJECT

public:
    ExplanationPanel(Document& document, const Samples& samples, RuleSelection& ruleSelection,
                     AccessController& accessController, const MatchController& matchController,
                     MessageTable& table);

    // Returns false if no fix is available.
    bool applyFirstFix();

protected:
    void changeEvent(QEvent* event) override;

private:
    struct MessageSelection;
    struct Report;

    void refresh();
    void showReport(const MessageSelection& selection, Report report);
    void showMatchingRules(const MessageSelection& selection, const Report& report);
    void showPassCounts();
    void startFixSearch(const MessageSelection& selection, const Report& report);
    void showFixes(std::vector<RuleFix> fixes, bool shouldMatch);
    void activateListRow(int row);

    const Document& m_document;
    const Samples& m_samples;
    RuleSelection& m_ruleSelection;
    const MatchController& m_matchController;
    MessageTable& m_table;
    AccessExplanation* m_accessExplanation;
    Notice* m_verdictNotice;
    QLabel* m_summaryLabel;
    Notice* m_semanticsNotice;
    AlignmentView* m_alignmentView;
    PredicateTree* m_predicateTree;
    QLabel* m_actionListHeading;
    QTreeWidget* m_actionList; // Fixes or, for "All rules", the matching rules.
    ChangesView* m_changesView;
    QLabel* m_messageHeading;
    PayloadTree* m_payloadTree;

    std::vector<RuleFix> m_fixes;
    std::vector<std::uint32_t> m_matchingRuleIds;
    RulePtr m_explainedRule;
    RulePtr m_fixTargetRule; // The rule to which m_fixes apply.
    std::tuple<const void*, std::size_t, const void*, const void*, const void*, const void*>
        m_lastSelectionKey;
    JobRunner m_explainJob;
    JobRunner m_fixSearchJob;
};

} // namespace matchbench::ui
