// The File menu: opens workspaces, and imports rules and messages into the open one.
#pragma once

#include "core/rule_files/import.h"
#include "ui/session/document.h"
#include "ui/shell/save_controller.h"
#include "ui/shell/startup_options.h"

class QMenu;

namespace matchbench::ui {

class Session;

class FileCommands : public QObject {
    Q_OBJECT

public:
    FileCommands(Session& session, QWidget* window);

    void populateMenu(QMenu& menu);
    // If `options` has no files, brokers, rule or dialect, opens the first available of: a recovery snapshot,
    // the last workspace, an example. Any other recovery snapshot is offered in a notice.
    void runStartup(const StartupOptions& options);
    void loadExample(const Dialect& dialect);
    // Each of `paths` may be a workspace, a rule file or a capture file. "-" is standard input.
    void openFiles(const QStringList& paths, const StartupOptions& options = {});
    void importRuleText(const std::string& text);
    // The rules of `addition` replace blank and unedited example rules; its samples replace the example's.
    void mergeWorkspace(const CompiledWorkspace& addition, const QString& undoText);
    void removeExampleMessages();
    // Whether every rule is blank or an unedited example.
    bool hasOnlyReplaceableRules() const;
    bool confirmCloseWorkspace() { return m_saveController.confirmCloseWorkspace(); }
    void prepareShutdown();

signals:
    void startupFinished();
    void connectionRequested(const matchbench::ui::BrokerConnectionRequest& request);
    void followRequested(const QString& path, const matchbench::FormatOptions& format);

private:
    struct OpenResult;

    struct OpenRequest {
        QString path;
        StartupOptions options;
        bool isRuleImport = false;
    };

    static OpenResult loadRequestedFile(const OpenRequest& request);
    bool isReplaceableRule(const RuleEntry& entry) const;
    void createWorkspace();
    void showExportDialog();
    void openNextFile();
    void finishStartup();
    void openWorkspaceFile(OpenResult& openResult);
    void applyOpenResult(OpenResult openResult);
    void promptAndImportRules();
    void addRecentFile(const QString& path);

    Session& m_session;
    QWidget* m_window;
    std::vector<RuleEntry> m_exampleRules;
    std::vector<OpenRequest> m_pendingRequests;
    std::vector<OpenRequest> m_pendingFollowRequests;      // Started once the files are open.
    std::vector<BrokerConnectionRequest> m_startupBrokers; // Connected once the files are open.
    std::vector<SavedRule> m_startupRules;                 // Added once the files are open.
    bool m_isStarting = false;
    SaveController m_saveController;
    JobRunner m_openJob;
};

} // namespace matchbench::ui
