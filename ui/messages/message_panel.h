// The message table with its view tabs, search field and list of near-miss causes.
#pragma once

#include "ui/base/widgets.h"
#include "ui/messages/message_table.h"

class QLineEdit;
class QTabBar;
class QTreeWidget;

namespace matchbench::ui {

class Document;
class MatchController;
class RuleSelection;
class Samples;

class MessagePanel : public QWidget {
    Q_OBJECT

public:
    enum Tab {
        AllTab,
        MatchedTab,
        MissedTab,
        NearMissesTab,
        MultipleRulesTab,
        UndecidedTab,
        SemanticsDifferTab
    };

    MessagePanel(const Document& document, const Samples& samples, const RuleSelection& ruleSelection,
                 const AccessController& accessController, MatchController& matchController);

    MessageTable& getTable() { return *m_table; }
    void showTab(Tab tab);
    void focusSearchField();

signals:
    void formatRequested();

private:
    void refreshTabs();
    void refreshCauses();
    void refreshReaderWarnings();
    void updateViewOptions(const std::function<void(MessageViewOptions&)>& modifyOptions);

    const Samples& m_samples;
    const RuleSelection& m_ruleSelection;
    MatchController& m_matchController;
    QTabBar* m_tabBar;
    QLineEdit* m_searchField;
    Notice* m_keyFilterNotice;
    QTreeWidget* m_causeList;
    MessageTable* m_table;
    Notice* m_warningNotice;
};

} // namespace matchbench::ui
