// Commands on a linked rule file: add a rule to it, review and write its changes, and unlink it.
#pragma once

#include "ui/base/job_runner.h"

class QMenu;

namespace matchbench {
struct Workspace;
}

namespace matchbench::ui {

class Document;
class Notifier;
class RuleSelection;

class LinkedFileCommands : public QObject {
    Q_OBJECT

public:
    LinkedFileCommands(Document& document, RuleSelection& ruleSelection, Notifier& notifier, QWidget* window);

    // The actions are also added to the context menu of `listView`.
    void populateMenu(QMenu& menu, QWidget& listView);
    // Shows the diff of the linked file at `path`, and writes it if the user confirms.
    void reviewAndWrite(const QString& path);
    // Removes the file and its rules from the workspace. The file on disk is unchanged.
    void unlinkFile(const QString& path);

signals:
    void ruleAdded();

private:
    struct PreparedWrite;

    QString findSelectedPath() const;
    QString findPathToWrite() const;
    void insertRuleAfterSelected();
    void discardChanges(const QString& path);
    void replaceRules(const QString& undoText, Workspace replacement);
    void confirmAndWrite(const PreparedWrite& write);

    Document& m_document;
    RuleSelection& m_ruleSelection;
    Notifier& m_notifier;
    QWidget* m_window;
    JobRunner m_prepareJob;
};

} // namespace matchbench::ui
