// The main window. It only lays out the panels and connects them to the commands.
#pragma once

#include "ui/query/query_session.h"
#include "ui/session/session.h"
#include "ui/shell/startup_options.h"

#include <QMainWindow>

class QSplitter;
class QTabWidget;

namespace matchbench::ui {

class AccessBar;
class BrokerCommands;
class FileCommands;
class KeyTreePanel;
class LinkedFileCommands;
class MessageCommands;
class MessagePanel;
class Notice;
class RecordsPanel;
class RuleCommands;
class RuleList;
class RulePanel;
class SourceList;
class ExplanationPanel;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    void runStartup(const StartupOptions& options);
    void openFiles(const QStringList& paths);
    Session& getSession() { return m_session; }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void buildLayout();
    void addMenus();
    void addRuleMenu();
    void addBrokerMenu();
    void addViewMenu();
    void addHelpMenu();
    void updatePanelVisibility();
    void updateWindowTitle();

    Session m_session;
    QuerySession m_querySession{m_session.getDocument(), m_session.getSamples(),
                                m_session.getRuleSelection()};
    Notice* m_notice;
    SourceList* m_sourceList = nullptr;
    RuleList* m_ruleList;
    KeyTreePanel* m_keyTreePanel;
    RulePanel* m_rulePanel;
    AccessBar* m_accessBar;
    RecordsPanel* m_recordsPanel;
    MessagePanel* m_messagePanel;
    ExplanationPanel* m_explanationPanel;
    QTabWidget* m_sideTabs;
    std::vector<QSplitter*> m_splitters;
    FileCommands* m_fileCommands;
    RuleCommands* m_ruleCommands;
    LinkedFileCommands* m_linkedFileCommands;
    MessageCommands* m_messageCommands;
    BrokerCommands* m_brokerCommands = nullptr;
};

} // namespace matchbench::ui
