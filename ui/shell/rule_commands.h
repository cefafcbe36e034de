// Commands on whole rules: add, duplicate, reorder and remove.
#pragma once

#include <QObject>

class QMenu;

namespace matchbench {
struct Dialect;
}

namespace matchbench::ui {

class Document;
class Notifier;
class RuleSelection;

class RuleCommands : public QObject {
    Q_OBJECT

public:
    RuleCommands(Document& document, RuleSelection& ruleSelection, Notifier& notifier, QWidget* window);

    // The actions on the selected rule are also added to the context menu of `listView`.
    void populateMenu(QMenu& menu, QWidget& listView);
    void addRule();
    // The next addRule() uses `dialect` instead of that of the selected rule.
    void setNextDialect(const Dialect* dialect) { m_nextDialect = dialect; }

signals:
    void ruleAdded();

private:
    void duplicateSelectedRule();
    void moveSelectedRule(int offset);
    void removeSelectedRule();

    Document& m_document;
    RuleSelection& m_ruleSelection;
    Notifier& m_notifier;
    const Dialect* m_nextDialect = nullptr;
};

} // namespace matchbench::ui
