// The editor for the selected rule's text, with completion and dialect detection on paste.
#pragma once

#include "core/assist/completion.h"
#include "ui/base/job_runner.h"
#include "ui/rules/code_edit.h"
#include "ui/session/document.h"

class QCompleter;
class QStringListModel;

namespace matchbench::ui {

class MatchController;
class Notifier;
class RuleSelection;

class RuleEditor : public CodeEdit {
    Q_OBJECT

public:
    RuleEditor(Document& document, const RuleSelection& ruleSelection, const MatchController& matchController,
               Notifier& notifier);

    void setKeyTree(std::shared_ptr<const KeyTree> tree) { m_keyTree = std::move(tree); }
    void requestCompletions(bool isExplicitRequest);

signals:
    // The pasted `text` is a whole plan, which must be imported as a rule file.
    void ruleFilePasted(const std::string& text);

protected:
    bool focusNextPrevChild(bool next) override;
    void keyPressEvent(QKeyEvent* event) override;
    void insertFromMimeData(const QMimeData* source) override;
    bool canInsertFromMimeData(const QMimeData* source) const override;

private:
    void showRule();
    void showCompletions(const Completions& completions, bool isExplicitRequest);
    void insertCompletion(const QString& completion);
    void replaceRuleWithPastedText(const std::string& pastedText);

    Document& m_document;
    const RuleSelection& m_ruleSelection;
    const MatchController& m_matchController;
    Notifier& m_notifier;
    std::shared_ptr<const KeyTree> m_keyTree;
    QStringListModel* m_completionModel;
    QCompleter* m_completer;
    Span m_completionSpan;
    Document::UndoMode m_undoMode = Document::UndoMode::Coalesced;
    JobRunner m_completionJob;
};

} // namespace matchbench::ui
