#include "ui/shell/file_commands.h"

#include "core/messages/credentials.h"
#include "core/rule_files/rule_document.h"
#include "core/sources/broker_url.h"
#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/session/session.h"
#include "ui/shell/export_dialog.h"

#include <QFileDialog>
#include <QMenu>
#include <QSettings>
#include <expected>
#include <format>
#include <utility>

namespace matchbench::ui {
namespace {

constexpr std::string_view exampleSourceName = "Example";

SampleSource makeSampleSource(const QFileInfo& file, const FormatOptions& format) {
    const auto text = file.isFile() && file.size() <= maxEmbeddedFileBytes
                          ? makeFileInput(file.filePath()).and_then([](const Input& input) {
                                return readAll(makeDecompressingInput(input), 4 * maxEmbeddedFileBytes);
                            })
                          : std::unexpected("");
    return {file.fileName().toStdString(), QByteArray::fromStdString(redactCredentials(text.value_or(""))),
            text ? QString() : resolveRegularFilePath(file.filePath()), format};
}

std::expected<std::string, std::string> readFilePrefix(const QString& path) {
    std::string prefix(limits::mebibyte / 4, '\0');
    return makeFileInput(path)
        .and_then(
            [&](const Input& input) { return makeDecodingInput(makeDecompressingInput(input))(prefix); })
        .transform([&](std::size_t byteCount) { return prefix.substr(0, byteCount); })
        .transform_error([&](const std::string& errorMessage) {
            return formatNativePath(path) + ": " + errorMessage + '.';
        });
}

std::string summarizeRuleFile(const RuleFile& file) {
    constexpr std::size_t maxNoteCount = 4;
    return std::format(
        "{}, read as {}. {}", formatCount(file.workspace.rules.size(), "rule"), file.formatDescription,
        joinStrings(std::span(file.notes).first(std::min(file.notes.size(), maxNoteCount)), " "));
}

} // namespace

struct FileCommands::OpenResult {
    QString path;
    CompiledWorkspace workspace;
    std::optional<Fingerprint> workspaceFingerprint; // Only for a workspace.
    QString notes;
    QString errorMessage;
};

FileCommands::FileCommands(Session& session, QWidget* window)
    : QObject(window), m_session(session), m_window(window),
      m_saveController(session.getDocument(), session.getSamples(), session.getRuleSelection(),
                       session.getNotifier(), window) {
    connect(&m_saveController, &SaveController::workspaceSaved, this, &FileCommands::addRecentFile);
}

void FileCommands::populateMenu(QMenu& menu) {
    menu.addAction(tr("&New"), this, [this] { createWorkspace(); })->setShortcut(QKeySequence::New);
    menu.addAction(tr("&Open…"), this,
                   [this] {
                       openFiles(QFileDialog::getOpenFileNames(
                           m_window, tr("Open a Workspace, Rule File or Messages")));
                   })
        ->setShortcut(QKeySequence::Open);
    QMenu* recentMenu = menu.addMenu(tr("Open &Recent"));
    connect(&menu, &QMenu::aboutToShow, this, [this, recentMenu] {
        recentMenu->clear();
        for (const QString& path : QSettings().value("recent").toStringList()) {
            recentMenu->addAction(QDir::toNativeSeparators(path).replace('&', "&&"), this,
                                  [this, path] { openFiles({path}); });
        }
        recentMenu->setEnabled(!recentMenu->isEmpty());
    });
    QMenu* examplesMenu = menu.addMenu(tr("Open E&xample"));
    examplesMenu->setObjectName("examples");
    for (const Dialect* dialect : getDialects()) {
        examplesMenu->addAction(toQString(dialect->title), this, [this, dialect] {
            if (confirmCloseWorkspace()) {
                loadExample(*dialect);
            }
        });
    }
    menu.addSeparator();
    menu.addAction(tr("&Save"), this, [this] { m_saveController.save(false); })
        ->setShortcut(QKeySequence::Save);
    menu.addAction(tr("Save &As…"), this, [this] { m_saveController.save(true); })
        ->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_S);
    menu.addSeparator();
    menu.addAction(tr("&Import Rules…"), this, [this] { promptAndImportRules(); })
        ->setShortcut(Qt::CTRL | Qt::Key_I);
    menu.addAction(tr("&Export Rules…"), this, [this] { showExportDialog(); })
        ->setShortcut(Qt::CTRL | Qt::Key_E);
}

void FileCommands::createWorkspace() {
    if (confirmCloseWorkspace()) {
        const RuleEntry* entry = m_session.getRuleSelection().getSelectedRule();
        const SavedRule blankRule{.dialect =
                                      entry != nullptr ? entry->saved->dialect : getDialects().front()};
        m_saveController.replaceWorkspace(CompiledWorkspace::fromWorkspace({.rules = {blankRule}}));
        m_session.getRuleSelection().selectRule(0);
    }
}

void FileCommands::showExportDialog() {
    if (m_session.getDocument().getWorkspace().rules.empty()) {
        m_session.getNotifier().notify(Severity::Note, tr("There are no rules to export."));
    } else {
        ExportDialog(m_session.getDocument(), m_session.getSamples(), m_session.getRuleSelection(),
                     m_session.getAccessController().getConfigPath(), m_window)
            .exec();
    }
}

void FileCommands::runStartup(const StartupOptions& options) {
    const bool hasNoSources = options.filePaths.isEmpty() && options.brokers.empty();
    const bool hasNoArguments = hasNoSources && !options.ruleText && options.dialect == nullptr;
    const QString lastWorkspacePath = QSettings().value("workspace").toString();
    const bool isRecovered = hasNoArguments && m_saveController.recoverNewestSnapshot();
    m_saveController.offerOrphanedSnapshots();
    if (isRecovered) {
        return;
    }
    if (hasNoSources && !options.ruleText && !(hasNoArguments && QFileInfo::exists(lastWorkspacePath))) {
        loadExample(options.dialect != nullptr ? *options.dialect : *getDialects().front());
        return;
    }
    const Dialect* detectedDialect =
        options.dialect != nullptr ? options.dialect : detectRuleTextDialect(options.ruleText.value_or(""));
    // A key rule is in the broker's own syntax, whatever other dialect it resembles.
    const Dialect* brokerDialect =
        options.brokers.empty() ? nullptr : getDefaultDialect(options.brokers.front().settings.protocol);
    if (options.dialect == nullptr && brokerDialect != nullptr &&
        (detectedDialect == nullptr ||
         (detectedDialect->keySyntax != nullptr && brokerDialect->keySyntax != nullptr))) {
        detectedDialect = brokerDialect;
    }
    m_startupBrokers = options.brokers;
    m_startupRules = splitRules(detectedDialect != nullptr ? *detectedDialect : *getDialects().front(),
                                options.ruleText.value_or(""), options.semantics);
    m_isStarting = true;
    openFiles(hasNoArguments ? QStringList(lastWorkspacePath) : options.filePaths, options);
}

// Command-line input is reproducible, so an untitled document built from it starts unmodified.
void FileCommands::finishStartup() {
    Document& document = m_session.getDocument();
    const bool shouldAddRules =
        !m_startupRules.front().text.empty() ||
        (document.getWorkspace().rules.empty() && document.getWorkspace().plans.empty() &&
         m_session.getAccessController().listConfigPaths().isEmpty());
    if (shouldAddRules) {
        m_session.getRuleSelection().addRules(std::move(m_startupRules), tr("New Rule"));
    }
    if (document.getPath().isEmpty()) {
        document.reset(CompiledWorkspace(document.getWorkspace()));
    }
    for (const BrokerConnectionRequest& request : std::exchange(m_startupBrokers, {})) {
        emit connectionRequested(request);
    }
    emit startupFinished();
}

void FileCommands::loadExample(const Dialect& dialect) {
    const QByteArray text =
        readFileBytes(":/examples/" + toQString(dialect.id) + ".matchbench", limits::mebibyte).value();
    m_saveController.replaceWorkspace(
        CompiledWorkspace::fromWorkspace(parseWorkspace(text.toStdString(), {}).value()));
    m_exampleRules = m_session.getDocument().getWorkspace().rules;
    m_session.getMatchController().setViewOptions({});
    m_session.getRuleSelection().selectRule(0);
}

FileCommands::OpenResult FileCommands::loadRequestedFile(const OpenRequest& request) {
    const auto& [path, options, isRuleImport] = request;
    if (const QFileInfo fileInfo(path); fileInfo.exists() && !fileInfo.isFile() && !fileInfo.isDir()) {
        return {path, {}, {}, {}, tr("%1 is a pipe or a device, so its rules cannot be imported.").arg(path)};
    }
    const auto prefix = readFilePrefix(path);
    if (!prefix) {
        return {path, {}, {}, {}, toQString(prefix.error())};
    }
    // With a capture format, the name and the syntax of a config are no reason to refuse the file.
    const bool hasCaptureFormat = !options.format.format.empty() || !options.format.linePattern.empty();
    if (!isRuleImport &&
        (!isLikelyRuleFile(*prefix, path) || (hasCaptureFormat && !isWorkspaceFile(*prefix, path) &&
                                              detectRuleFormat(*prefix, path) == nullptr))) {
        return {path, {{}, {makeSampleSource(QFileInfo(path), options.format)}}};
    }
    const bool isWorkspace = isWorkspaceFile(*prefix, path);
    const auto fileFingerprint = isWorkspace && !isRuleImport ? computeFingerprint(path) : std::nullopt;
    auto file = importRules(
        {.dialect = options.dialect, .path = path, .retainsDocument = true, .isDialectHint = isRuleImport});
    if (!file) {
        return {path, {}, {}, {}, toQString(file.error())};
    }
    const std::string summary = isWorkspace ? "" : summarizeRuleFile(*file);
    return {path, CompiledWorkspace::fromWorkspace(std::move(file->workspace)), fileFingerprint,
            summary.empty() ? QString() : QFileInfo(path).fileName() + ": " + toQString(summary)};
}

void FileCommands::openFiles(const QStringList& paths, const StartupOptions& options) {
    for (const QString& path : paths) {
        const QFileInfo file(path);
        if (path == "-" || (options.shouldFollow && &path == &paths.back()) ||
            (file.exists() && !file.isFile() && !file.isDir())) {
            m_pendingFollowRequests.push_back({path, options});
        } else {
            m_pendingRequests.push_back({path, options});
        }
    }
    openNextFile();
}

void FileCommands::promptAndImportRules() {
    const RuleEntry* entry = m_session.getRuleSelection().getSelectedRule();
    const Dialect* dialect = entry != nullptr && entry->saved->text.empty() ? entry->saved->dialect : nullptr;
    for (const QString& path : QFileDialog::getOpenFileNames(m_window, tr("Import Rules"))) {
        m_pendingRequests.push_back({path, {dialect}, true});
    }
    openNextFile();
}

void FileCommands::openNextFile() {
    if (m_pendingRequests.empty() && !m_openJob.isBusy() && std::exchange(m_isStarting, false)) {
        finishStartup();
    }
    if (m_pendingRequests.empty() && !m_openJob.isBusy()) {
        for (const OpenRequest& followRequest : std::exchange(m_pendingFollowRequests, {})) {
            emit followRequested(followRequest.path, followRequest.options.format);
        }
    }
    if (m_pendingRequests.empty() || m_openJob.isBusy()) {
        return;
    }
    const OpenRequest request = m_pendingRequests.front();
    m_pendingRequests.erase(m_pendingRequests.begin());
    m_openJob.start([request](const JobRunner::Context&) { return loadRequestedFile(request); },
                    [this](OpenResult openResult) {
                        applyOpenResult(std::move(openResult));
                        openNextFile();
                    });
}

void FileCommands::applyOpenResult(OpenResult openResult) {
    if (!openResult.errorMessage.isEmpty()) {
        m_session.getNotifier().notify(Severity::Error, openResult.errorMessage);
        return;
    }
    const auto isOpen = [this](const SampleSource& source) {
        return std::ranges::contains(m_session.getDocument().getWorkspace().samples, source);
    };
    if (!openResult.workspaceFingerprint && openResult.workspace.rules.empty() &&
        std::ranges::any_of(openResult.workspace.samples, isOpen)) {
        openResult.notes = tr("%1 is already open.").arg(QFileInfo(openResult.path).fileName());
    } else if (!openResult.workspaceFingerprint) {
        m_session.getSamples().registerEmbeddedFile(QFileInfo(openResult.path).absoluteFilePath());
        mergeWorkspace(openResult.workspace, tr("Open File"));
    } else if (confirmCloseWorkspace()) {
        openWorkspaceFile(openResult);
    }
    addRecentFile(openResult.path);
    if (!openResult.notes.isEmpty()) {
        m_session.getNotifier().notify(Severity::Note, openResult.notes);
    }
}

// A recovery snapshot that is based on the file's current content is opened instead; any other is offered.
void FileCommands::openWorkspaceFile(OpenResult& openResult) {
    const QString path = QFileInfo(openResult.path).absoluteFilePath();
    if (!m_saveController.recoverSnapshotOf(path, *openResult.workspaceFingerprint)) {
        const bool hasRules = !openResult.workspace.rules.empty();
        m_saveController.replaceWorkspace(std::move(openResult.workspace), path,
                                          openResult.workspaceFingerprint);
        m_session.getRuleSelection().selectRule(hasRules ? std::optional<std::size_t>(0) : std::nullopt);
    }
    m_saveController.offerOrphanedSnapshots();
}

void FileCommands::importRuleText(const std::string& text) {
    if (auto file = parseRuleFile(text, {})) {
        const QString summary = toQString(summarizeRuleFile(*file));
        mergeWorkspace(CompiledWorkspace::fromWorkspace(std::move(file->workspace)), tr("Paste Rules"));
        m_session.getNotifier().notify(Severity::Note, summary);
    } else {
        m_session.getNotifier().notify(Severity::Error, toQString(file.error()));
    }
}

void FileCommands::mergeWorkspace(const CompiledWorkspace& addition, const QString& undoText) {
    std::size_t firstNewIndex = 0;
    m_session.getDocument().editWorkspace(undoText, [&](CompiledWorkspace& workspace) {
        std::erase_if(workspace.samples, [&](const SampleSource& source) {
            return !addition.samples.empty() && source.name == exampleSourceName;
        });
        std::erase_if(workspace.rules, [&](const RuleEntry& entry) {
            return (!addition.rules.empty() || !addition.files.empty() || !addition.plans.empty()) &&
                   isReplaceableRule(entry);
        });
        firstNewIndex = workspace.rules.size();
        workspace.append(addition);
    });
    const CompiledWorkspace& merged = m_session.getDocument().getWorkspace();
    // A file that was already linked adds no rules.
    if (const LinkedFile* file =
            addition.files.empty() ? nullptr : merged.findFileAt(addition.files.front().path)) {
        firstNewIndex = static_cast<std::size_t>(
            std::ranges::find_if(
                merged.rules, [file](const RuleEntry& entry) { return isRuleOfFile(*entry.saved, *file); }) -
            merged.rules.begin());
        if (firstNewIndex == merged.rules.size() && isAccessConfig(*file)) {
            m_session.getAccessController().selectConfig(file->path);
        }
    }
    // Selecting a filter would hide the messages that its plan drops before it.
    if (!addition.plans.empty() &&
        (addition.rules.empty() ||
         addition.rules.front()
             .saved->planStep.transform([](const PlanStepRef& step) { return step.stepIndex > 0; })
             .value_or(false))) {
        m_session.getRuleSelection().selectRule(std::nullopt);
    } else if (!addition.rules.empty() && firstNewIndex < merged.rules.size()) {
        m_session.getRuleSelection().selectRule(firstNewIndex);
    }
}

bool FileCommands::isReplaceableRule(const RuleEntry& entry) const {
    const bool isBlank = entry.saved->text.empty() && entry.saved->name.empty() &&
                         !entry.saved->hasExpectations() && !entry.saved->origin;
    return isBlank || std::ranges::contains(m_exampleRules, entry.saved, &RuleEntry::saved);
}

bool FileCommands::hasOnlyReplaceableRules() const {
    return std::ranges::all_of(m_session.getDocument().getWorkspace().rules,
                               [this](const RuleEntry& entry) { return isReplaceableRule(entry); });
}

void FileCommands::removeExampleMessages() {
    if (std::ranges::contains(m_session.getDocument().getWorkspace().samples, exampleSourceName,
                              &SampleSource::name)) {
        m_session.getDocument().editWorkspace(tr("Remove Messages"), [](CompiledWorkspace& workspace) {
            std::erase_if(workspace.samples,
                          [](const SampleSource& source) { return source.name == exampleSourceName; });
        });
    }
}

void FileCommands::addRecentFile(const QString& path) {
    constexpr qsizetype maxRecentFileCount = 10;
    QSettings settings;
    QStringList recentPaths =
        QStringList(QFileInfo(path).absoluteFilePath()) + settings.value("recent").toStringList();
    recentPaths.removeDuplicates();
    settings.setValue("recent", recentPaths.mid(0, maxRecentFileCount));
}

void FileCommands::prepareShutdown() {
    // A later message would schedule another snapshot.
    m_session.getSamples().getLiveInputs().discardAllInputs();
    m_saveController.discardRecoverySnapshot();
    QSettings().setValue("workspace", m_session.getDocument().getPath());
}

} // namespace matchbench::ui
