#include "ui/shell/main_window.h"

#include "ui/access/access_bar.h"
#include "ui/analysis/analysis_panel.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/brokers/broker_commands.h"
#include "ui/brokers/source_list.h"
#include "ui/explanation/explanation_panel.h"
#include "ui/explanation/reference_panel.h"
#include "ui/messages/key_tree_panel.h"
#include "ui/messages/message_panel.h"
#include "ui/plan/plan_panel.h"
#include "ui/query/keyspace_panel.h"
#include "ui/query/records_panel.h"
#include "ui/query/reply_panel.h"
#include "ui/query/script_editor.h"
#include "ui/rules/linked_file_notices.h"
#include "ui/rules/rule_list.h"
#include "ui/rules/rule_panel.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/linked_file_commands.h"
#include "ui/shell/message_commands.h"
#include "ui/shell/platform_shortcuts.h"
#include "ui/shell/rule_commands.h"
#include "ui/shell/status_bar.h"

#include <QActionGroup>
#include <QCloseEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QTabWidget>

namespace matchbench::ui {
namespace {

enum SideTab { ExplanationTab, ReplyTab, KeyspaceTab, AnalysisTab, PlanTab, ReferenceTab };

QSplitter* makeSplitter(Qt::Orientation orientation, const QString& objectName,
                        std::initializer_list<std::pair<QWidget*, int>> panes, int stretchIndex) {
    auto* splitter = new QSplitter(orientation);
    QList<int> sizes;
    for (const auto& [widget, size] : panes) {
        splitter->addWidget(widget);
        sizes += size;
    }
    splitter->setObjectName(objectName);
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->setStretchFactor(stretchIndex, 1);
    splitter->setSizes(sizes);
    splitter->restoreState(QSettings().value("layout/" + objectName).toByteArray());
    return splitter;
}

} // namespace

MainWindow::MainWindow()
    : m_notice(new Notice("notice")),
      m_ruleList(new RuleList(m_session.getDocument(), m_session.getRuleSelection(),
                              m_session.getMatchController())),
      m_keyTreePanel(new KeyTreePanel(m_session.getSamples(), m_session.getRuleSelection(),
                                      m_session.getMatchController())),
      m_rulePanel(new RulePanel(m_session.getDocument(), m_session.getRuleSelection(),
                                m_session.getMatchController(), m_session.getNotifier())),
      m_accessBar(new AccessBar(m_session.getRuleSelection(), m_session.getAccessController(),
                                m_session.getMatchController())),
      m_recordsPanel(new RecordsPanel(m_session.getDocument(), m_session.getRuleSelection(), m_querySession)),
      m_messagePanel(new MessagePanel(m_session.getDocument(), m_session.getSamples(),
                                      m_session.getRuleSelection(), m_session.getAccessController(),
                                      m_session.getMatchController())),
      m_explanationPanel(new ExplanationPanel(m_session.getDocument(), m_session.getSamples(),
                                              m_session.getRuleSelection(), m_session.getAccessController(),
                                              m_session.getMatchController(), m_messagePanel->getTable())),
      m_sideTabs(new QTabWidget), m_fileCommands(new FileCommands(m_session, this)),
      m_ruleCommands(new RuleCommands(m_session.getDocument(), m_session.getRuleSelection(),
                                      m_session.getNotifier(), this)),
      m_linkedFileCommands(new LinkedFileCommands(m_session.getDocument(), m_session.getRuleSelection(),
                                                  m_session.getNotifier(), this)),
      m_messageCommands(
          new MessageCommands(m_session, m_messagePanel->getTable(), *m_fileCommands, m_querySession, this)) {
    setWindowIcon(getApplicationIcon());
    setAcceptDrops(true);
    buildLayout();
    addMenus();
    auto* statusWidget = new StatusBar(m_session.getDocument(), m_session.getSamples(),
                                       m_session.getRuleSelection(), m_session.getAccessController(),
                                       m_session.getMatchController(), m_session.getNotifier());
    setStatusBar(statusWidget);
    statusWidget->watchQueryChecks(m_querySession);

    connect(statusWidget, &StatusBar::formatRequested, m_messageCommands,
            &MessageCommands::changeSourceFormat);
    connect(m_messagePanel, &MessagePanel::formatRequested, m_messageCommands,
            &MessageCommands::changeSourceFormat);
    connect(m_ruleList, &RuleList::addRequested, m_ruleCommands, &RuleCommands::addRule);
    connect(m_fileCommands, &FileCommands::startupFinished, m_rulePanel, qOverload<>(&QWidget::setFocus));
    connect(m_ruleList, &RuleList::ruleActivated, m_rulePanel, qOverload<>(&QWidget::setFocus));
    connect(m_ruleCommands, &RuleCommands::ruleAdded, m_rulePanel, qOverload<>(&QWidget::setFocus));
    connect(m_linkedFileCommands, &LinkedFileCommands::ruleAdded, m_rulePanel,
            qOverload<>(&QWidget::setFocus));
    connect(m_keyTreePanel, &KeyTreePanel::treeChanged, &m_rulePanel->getEditor(), &RuleEditor::setKeyTree);
    connect(&m_rulePanel->getEditor(), &RuleEditor::ruleFilePasted, m_fileCommands,
            &FileCommands::importRuleText);
    connect(&m_session.getRuleSelection(), &RuleSelection::ruleChanged, this,
            &MainWindow::updatePanelVisibility);
    connect(&m_session.getNotifier(), &Notifier::notificationRaised, this,
            [this](Severity severity, const QString& text) {
                m_notice->showMessage(severity, text, tr("Dismiss"), [this] { m_notice->clear(); });
            });
    connect(&m_session.getNotifier(), &Notifier::notificationCleared, m_notice, &Notice::clear);
    connect(&m_session.getDocument(), &Document::documentChanged, this, &MainWindow::updateWindowTitle);
    connect(&m_session.getDocument().getUndoStack(), &QUndoStack::cleanChanged, this,
            &MainWindow::updateWindowTitle);
    m_session.getRuleSelection().selectRule(std::nullopt);
    updateWindowTitle();
}

// The panels and commands hold references into m_session, so they must be destroyed before it.
MainWindow::~MainWindow() {
    m_session.getDocument().getUndoStack().disconnect(this);
    qDeleteAll(std::initializer_list<QObject*>{m_brokerCommands, m_messageCommands, m_linkedFileCommands,
                                               m_ruleCommands, m_fileCommands, statusBar(),
                                               takeCentralWidget()});
}

void MainWindow::buildLayout() {
    m_sideTabs->setObjectName("side");
    m_sideTabs->setDocumentMode(true);
    m_sideTabs->tabBar()->setDrawBase(false);
    m_sideTabs->setMinimumWidth(260);
    m_sideTabs->addTab(wrapInScrollArea(m_explanationPanel), tr("Why"));
    m_sideTabs->addTab(new ReplyPanel(m_session.getRuleSelection(), m_querySession), tr("Reply"));
    m_sideTabs->addTab(makeKeyspacePanel(m_session.getDocument()), tr("Keyspace"));
    m_sideTabs->addTab(wrapInScrollArea(new AnalysisPanel(
                           m_session.getDocument(), m_session.getSamples(), m_session.getRuleSelection(),
                           m_session.getAccessController(), m_session.getNotifier())),
                       tr("Analysis"));
    auto* planPanel =
        new PlanPanel(m_session.getDocument(), m_session.getSamples(), m_session.getRuleSelection(),
                      m_session.getMatchController(), m_messagePanel->getTable());
    m_sideTabs->addTab(wrapInScrollArea(planPanel), tr("Plan"));
    connect(planPanel, &PlanPanel::planOpened, this, [this] {
        updatePanelVisibility();
        m_sideTabs->setCurrentIndex(PlanTab);
    });
    m_sideTabs->addTab(new ReferencePanel(m_session.getRuleSelection()), tr("Reference"));
    QSplitter* leftSplitter =
        makeSplitter(Qt::Vertical, "left", {{m_ruleList, 280}, {m_keyTreePanel, 280}}, 0);
    m_sourceList = new SourceList(m_session.getDocument(), m_session.getSamples());
    auto* leftPane = new QWidget;
    QVBoxLayout* leftColumn = makeColumnLayout(leftPane, 0, 0);
    leftColumn->addWidget(m_sourceList);
    leftColumn->addWidget(leftSplitter, 1);
    QSplitter* resultsSplitter =
        makeSplitter(Qt::Vertical, "results", {{m_recordsPanel, 260}, {m_messagePanel, 200}}, 1);
    resultsSplitter->setStretchFactor(0, 1);
    auto* centerPane = new QWidget;
    QVBoxLayout* column = makeColumnLayout(centerPane, 0, 0);
    column->addWidget(m_notice);
    column->addWidget(m_rulePanel);
    m_rulePanel->insertBelowEditor(new ScriptEditor(m_session.getDocument(), m_session.getRuleSelection(),
                                                    m_querySession, m_rulePanel->getEditor()));
    auto* fileNotices = new LinkedFileNotices(m_session.getDocument(), m_session.getRuleSelection());
    connect(fileNotices, &LinkedFileNotices::writeRequested, m_linkedFileCommands,
            &LinkedFileCommands::reviewAndWrite);
    connect(fileNotices, &LinkedFileNotices::unlinkRequested, m_linkedFileCommands,
            &LinkedFileCommands::unlinkFile);
    column->addWidget(fileNotices);
    column->addWidget(m_accessBar);
    column->addWidget(makePlanRecordNotice(m_session.getRuleSelection(), m_session.getMatchController()));
    column->addWidget(resultsSplitter, 1);
    m_splitters = {
        leftSplitter, resultsSplitter,
        makeSplitter(Qt::Horizontal, "columns", {{leftPane, 240}, {centerPane, 660}, {m_sideTabs, 380}}, 1)};
    setCentralWidget(m_splitters.back());
    constexpr QSize frameSize(8, 48); // The title bar and borders are unknown until the window is shown.
    resize(QSize(1280, 720).boundedTo(screen()->availableSize() - frameSize));
    restoreGeometry(QSettings().value("layout/window").toByteArray());
}

void MainWindow::addMenus() {
    QMenu& fileMenu = *menuBar()->addMenu(tr("&File"));
    m_fileCommands->populateMenu(fileMenu);
    fileMenu.addSeparator();
    fileMenu.addAction(tr("&Quit"), this, &QWidget::close)->setShortcut(Qt::CTRL | Qt::Key_Q);

    QMenu& editMenu = *menuBar()->addMenu(tr("&Edit"));
    QAction* undoAction = m_session.getDocument().getUndoStack().createUndoAction(this, tr("&Undo"));
    QAction* redoAction = m_session.getDocument().getUndoStack().createRedoAction(this, tr("&Redo"));
    undoAction->setShortcuts(QKeySequence::Undo);
    redoAction->setShortcuts(QKeySequence::Redo);
    editMenu.addActions({undoAction, redoAction});
    editMenu.addSeparator();
    m_messageCommands->populateEditMenu(editMenu);
    editMenu.addAction(tr("&Find"), m_messagePanel, &MessagePanel::focusSearchField)
        ->setShortcut(QKeySequence::Find);

    addRuleMenu();
    m_messageCommands->populateMenu(*menuBar()->addMenu(tr("&Messages")));
    addBrokerMenu();
    addViewMenu();
    addHelpMenu();
}

void MainWindow::addRuleMenu() {
    QMenu& menu = *menuBar()->addMenu(tr("&Rule"));
    m_ruleCommands->populateMenu(menu, m_ruleList->getListView());
    menu.addSeparator();
    m_linkedFileCommands->populateMenu(menu, m_ruleList->getListView());
    menu.addSeparator();
    const auto addRuleAction = [&](const QString& title, const QKeySequence& shortcut,
                                   const std::function<void()>& onTriggered) {
        menu.addAction(title, this,
                       [this, onTriggered] {
                           if (m_session.getRuleSelection().getSelectedRule() != nullptr) {
                               onTriggered();
                           }
                       })
            ->setShortcut(shortcut);
    };
    addRuleAction(tr("R&ename"), Qt::Key_F2, [this] { m_rulePanel->focusNameField(); });
    addRuleAction(tr("&Complete"), completionShortcut,
                  [this] { m_rulePanel->getEditor().requestCompletions(true); });
    addRuleAction(tr("Apply the First &Fix"), Qt::CTRL | Qt::Key_Period, [this] {
        std::ignore = m_rulePanel->applyFirstFix(Severity::Warning) || m_explanationPanel->applyFirstFix();
    });
    addRuleAction(tr("Use Can&onical Form"), Qt::CTRL | Qt::Key_K,
                  [this] { m_rulePanel->applyCanonicalForm(); });
    addRuleAction(tr("Cop&y Canonical Form"), Qt::CTRL | Qt::SHIFT | Qt::Key_C,
                  [this] { m_rulePanel->copyCanonicalForm(); });
    addRuleAction(tr("Run Query on &Server"), Qt::Key_F5,
                  [this] { m_recordsPanel->getServerBar().runQuery(); });
}

void MainWindow::addBrokerMenu() {
    m_brokerCommands = new BrokerCommands(m_session, m_messagePanel->getTable(), *m_fileCommands, this);
    m_brokerCommands->populateMenu(*menuBar()->addMenu(tr("&Broker")));
    connect(m_brokerCommands, &BrokerCommands::dialectSuggested, m_ruleCommands,
            &RuleCommands::setNextDialect);
    connect(m_sourceList, &SourceList::connectRequested, m_brokerCommands, &BrokerCommands::promptAndConnect);
    connect(m_sourceList, &SourceList::reconnectRequested, m_brokerCommands,
            &BrokerCommands::promptAndReconnect);
    connect(m_sourceList, &SourceList::formatRequested, m_messageCommands,
            &MessageCommands::changeFormatOfSource);
}

void MainWindow::addViewMenu() {
    QMenu& menu = *menuBar()->addMenu(tr("&View"));
    const std::array<std::pair<QString, QWidget*>, 4> focusTargets{
        {{tr("Go to the &Editor"), m_rulePanel},
         {tr("Go to the &Messages"), m_messagePanel},
         {tr("Go to the &Rules"), m_ruleList},
         {tr("Go to the &Keys"), m_keyTreePanel}}};
    for (std::size_t i = 0; i < focusTargets.size(); ++i) {
        menu.addAction(focusTargets[i].first, focusTargets[i].second, qOverload<>(&QWidget::setFocus))
            ->setShortcut(QKeySequence(QString("Ctrl+%1").arg(i + 1)));
    }
    menu.addAction(tr("Go to the &Side Panel"), m_sideTabs, qOverload<>(&QWidget::setFocus))
        ->setShortcut(Qt::CTRL | Qt::Key_5);
    menu.addAction(tr("Go to the A&ccess Bar"), m_accessBar,
                   [this] {
                       if (m_accessBar->isVisible()) {
                           m_accessBar->setFocus();
                       }
                   })
        ->setShortcut(Qt::CTRL | Qt::Key_6);
    menu.addAction(tr("Go to the S&ources"), m_sourceList, qOverload<>(&QWidget::setFocus))
        ->setShortcut(Qt::CTRL | Qt::Key_7);
    menu.addSeparator();
    const QStringList viewTitles{tr("&All Messages"), tr("Ma&tched or Allowed"), tr("M&issed or Denied"),
                                 tr("&Near Misses")};
    for (int tab = 0; tab < viewTitles.size(); ++tab) {
        menu.addAction(viewTitles[tab], this,
                       [this, tab] { m_messagePanel->showTab(static_cast<MessagePanel::Tab>(tab)); })
            ->setShortcut(makeViewShortcut(tab + 1));
    }
    menu.addSeparator();
    auto* themeGroup = new QActionGroup(this);
    for (const auto& [theme, title] : {std::pair(Theme::System, tr("S&ystem Theme")),
                                       {Theme::Light, tr("&Light")},
                                       {Theme::Dark, tr("&Dark")}}) {
        QAction* action = themeGroup->addAction(
            menu.addAction(title, this, [selectedTheme = theme] { saveAndApplyTheme(selectedTheme); }));
        action->setCheckable(true);
        action->setChecked(theme == getSavedTheme());
    }
}

void MainWindow::addHelpMenu() {
    QMenu& menu = *menuBar()->addMenu(tr("&Help"));
    menu.addAction(tr("&Reference"), this, [this] { m_sideTabs->setCurrentIndex(ReferenceTab); })
        ->setShortcut(QKeySequence::HelpContents);
    menu.addMenu(findChild<QMenu*>("examples"));
    menu.addAction(tr("&About Matchbench"), this, [this] { showAboutDialog(this); })
        ->setMenuRole(QAction::AboutRole);
    menu.addAction(tr("About &Qt"), this, [this] { QMessageBox::aboutQt(this); })
        ->setMenuRole(QAction::AboutQtRole);
}

void MainWindow::updatePanelVisibility() {
    const RuleEntry* entry = m_session.getRuleSelection().getSelectedRule();
    const bool isQuery = entry != nullptr && entry->saved->dialect->isQuery();
    const std::array tabAvailability{!isQuery,
                                     isQuery,
                                     isQuery,
                                     !isQuery,
                                     !isQuery && !m_session.getDocument().getWorkspace().plans.empty(),
                                     true};
    const bool isCurrentTabAvailable = tabAvailability[static_cast<std::size_t>(m_sideTabs->currentIndex())];
    m_recordsPanel->setVisible(isQuery);
    for (int tab = 0; tab < m_sideTabs->count(); ++tab) {
        setTabAvailable(*m_sideTabs->tabBar(), tab, tabAvailability[static_cast<std::size_t>(tab)]);
    }
    if (!isCurrentTabAvailable) {
        m_sideTabs->setCurrentIndex(isQuery ? ReplyTab : ExplanationTab);
    }
}

void MainWindow::updateWindowTitle() {
    const QString& path = m_session.getDocument().getPath();
    setWindowTitle(
        (path.isEmpty() ? tr("Untitled") : QFileInfo(path).completeBaseName().replace("[*]", "[*][*]")) +
        "[*] – Matchbench");
    setWindowModified(m_session.getDocument().isModified());
}

void MainWindow::runStartup(const StartupOptions& options) {
    m_fileCommands->runStartup(options);
    m_rulePanel->setFocus();
}

void MainWindow::openFiles(const QStringList& paths) {
    m_fileCommands->openFiles(paths);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(m_fileCommands->confirmCloseWorkspace());
    if (event->isAccepted()) {
        QSettings settings;
        settings.setValue("layout/window", saveGeometry());
        for (const QSplitter* splitter : m_splitters) {
            settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
        }
        m_fileCommands->prepareShutdown();
    }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (event->mimeData()->hasUrls() || event->mimeData()->hasText()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    QStringList paths;
    for (const QUrl& url : event->mimeData()->urls()) {
        paths += url.isLocalFile() ? QStringList(url.toLocalFile()) : QStringList();
    }
    if (paths.isEmpty()) {
        m_messageCommands->addMessagesFromText(event->mimeData()->text());
    } else {
        openFiles(paths);
    }
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace matchbench::ui
