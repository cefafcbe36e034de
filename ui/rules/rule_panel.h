// The selected rule's dialect, name, semantics, editor, canonical form and diagnostics.
#pragma once

#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"
#include "ui/rules/rule_editor.h"

class QComboBox;
class QLineEdit;

namespace matchbench::ui {

class Document;
class MatchController;
class Notifier;
class RuleSelection;

class RulePanel : public QWidget {
    Q_OBJECT

public:
    RulePanel(Document& document, RuleSelection& ruleSelection, const MatchController& matchController,
              Notifier& notifier);

    RuleEditor& getEditor() { return *m_editor; }
    void insertBelowEditor(QWidget* widget);
    void focusNameField();
    void applyCanonicalForm();
    void copyCanonicalForm();
    // Returns false if no diagnostic of at least `minSeverity` has a fix.
    bool applyFirstFix(Severity minSeverity);

private:
    QLayout* makeHeaderLayout();
    QWidget* makeCanonicalRow();
    void editSelectedRule(const QString& undoText, const std::function<void(SavedRule&)>& modifyRule);
    void refresh();
    void showAccessKeyword(const SavedRule& rule);
    void showPlaceholderFields();
    void showCanonicalForm();
    void showDiagnostics(Diagnostics diagnostics);
    void scheduleLint();

    Document& m_document;
    RuleSelection& m_ruleSelection;
    const MatchController& m_matchController;
    RuleEditor* m_editor;
    QComboBox* m_dialectComboBox = nullptr;
    QComboBox* m_accessComboBox = nullptr;
    QComboBox* m_semanticsComboBox = nullptr;
    QLineEdit* m_nameField = nullptr;
    QLineEdit* m_userField = nullptr;
    QLineEdit* m_clientIdField = nullptr;
    QLabel* m_originLabel;
    CodeEdit* m_canonicalView = nullptr;
    std::optional<std::string> m_canonicalText;
    QToolButton* m_expandButton = nullptr;
    QToolButton* m_applyButton = nullptr;
    QToolButton* m_copyButton = nullptr;
    std::array<Notice*, 3> m_diagnosticNotices{};
    Diagnostics m_diagnostics;
    JobRunner m_lintJob;
};

} // namespace matchbench::ui
