#include "ui/shell/linked_file_commands.h"

#include "core/rule_files/broken_expectations.h"
#include "core/rule_files/config_edits.h"
#include "core/rule_files/file_update.h"
#include "core/rule_files/linked_policy.h"
#include "core/rule_files/rule_edits.h"
#include "ui/access/policy_reports.h"
#include "ui/base/text_conversion.h"
#include "ui/session/document.h"
#include "ui/session/notifier.h"
#include "ui/session/rule_selection.h"
#include "ui/shell/write_dialog.h"

#include <QFileInfo>
#include <QMenu>

namespace matchbench::ui {

struct LinkedFileCommands::PreparedWrite {
    RuleDocumentPtr oldDocument;
    RuleDocumentPtr newDocument;
    std::string diff;
    QStringList accessChanges;
    std::vector<std::string> engineRejections;
    std::vector<ExpectationResult> brokenExpectations;
    CompiledWorkspace workspace;
};

LinkedFileCommands::LinkedFileCommands(Document& document, RuleSelection& ruleSelection, Notifier& notifier,
                                       QWidget* window)
    : QObject(window), m_document(document), m_ruleSelection(ruleSelection), m_notifier(notifier),
      m_window(window) {}

void LinkedFileCommands::populateMenu(QMenu& menu, QWidget& listView) {
    QAction* insertAction =
        menu.addAction(tr("New Rule &in This File"), this, [this] { insertRuleAfterSelected(); });
    insertAction->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_R);
    QAction* writeAction =
        menu.addAction(tr("Write &Back to Its File…"), this, [this] { reviewAndWrite(findPathToWrite()); });
    writeAction->setShortcut(Qt::CTRL | Qt::Key_B);
    QAction* discardAction = menu.addAction(tr("Disc&ard Its File's Unwritten Changes"), this,
                                            [this] { discardChanges(findPathToWrite()); });
    QAction* unlinkAction =
        menu.addAction(tr("Close This Fi&le"), this, [this] { unlinkFile(findSelectedPath()); });
    listView.addActions({insertAction, writeAction, discardAction, unlinkAction});
    const auto updateActions = [this, insertAction, writeAction, discardAction, unlinkAction] {
        insertAction->setEnabled(m_ruleSelection.getSelectedRule() != nullptr &&
                                 !findSelectedPath().isEmpty());
        unlinkAction->setEnabled(!findSelectedPath().isEmpty());
        writeAction->setEnabled(!findPathToWrite().isEmpty());
        discardAction->setEnabled(writeAction->isEnabled());
    };
    connect(&m_ruleSelection, &RuleSelection::ruleSelected, this, updateActions);
    connect(&m_document, &Document::documentChanged, this, updateActions);
    updateActions();
}

// With "All rules" selected, the only linked file that no config refers to.
QString LinkedFileCommands::findSelectedPath() const {
    const CompiledWorkspace& workspace = m_document.getWorkspace();
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    if (entry == nullptr) {
        const auto isRoot = [](const LinkedFile& file) { return file.configPath.isEmpty(); };
        return std::ranges::count_if(workspace.files, isRoot) == 1
                   ? std::ranges::find_if(workspace.files, isRoot)->path
                   : QString();
    }
    const LinkedFile* file = workspace.findFile(*entry->saved);
    return file != nullptr ? file->path : QString();
}

// Prefers the file of the selected rule.
QString LinkedFileCommands::findPathToWrite() const {
    QString path;
    for (const LinkedFile& file : m_document.getWorkspace().files) {
        if ((path.isEmpty() || file.path == findSelectedPath()) &&
            m_document.getWorkspace().hasUnwrittenChanges(file)) {
            path = file.path;
        }
    }
    return path;
}

void LinkedFileCommands::insertRuleAfterSelected() {
    SavedRule rule = *m_ruleSelection.getSelectedRule()->saved;
    if (const Status allowed =
            checkEditIsPossible(*m_document.getWorkspace().findFile(rule), rule, RuleEdit::Kind::InsertAfter);
        !allowed) {
        m_notifier.notify(Severity::Error, toQString(allowed.error()));
        return;
    }
    rule.id = 0;
    rule.text.clear();
    rule.expectations.clear();
    rule.query = {};
    rule.previousAttributes.reset();
    rule.name.clear();
    rule.origin->importedName.clear();
    rule.origin->state = LinkState::Inserted;
    const auto compiled = std::make_shared<const Rule>(rule.compile());
    const std::size_t index = *m_ruleSelection.getSelectedRuleIndex() + 1;
    m_document.editWorkspace(tr("New Rule"), [&](CompiledWorkspace& workspace) {
        workspace.rules.insert(workspace.rules.begin() + static_cast<std::ptrdiff_t>(index),
                               RuleEntry::fromSavedRule(std::move(rule), compiled));
    });
    m_ruleSelection.selectRule(index);
    emit ruleAdded();
}

void LinkedFileCommands::replaceRules(const QString& undoText, Workspace replacement) {
    m_document.editWorkspace(undoText, [&](CompiledWorkspace& workspace) {
        CompiledWorkspace result = CompiledWorkspace::fromWorkspace(std::move(replacement), workspace.rules);
        result.diskStates = std::move(workspace.diskStates);
        workspace = std::move(result);
    });
}

void LinkedFileCommands::unlinkFile(const QString& path) {
    Workspace workspace = m_document.getWorkspace().toUnrebasedWorkspace();
    // A config would link the files that it refers to again, so they are closed together.
    const auto file = std::ranges::find(workspace.files, path, &LinkedFile::path);
    const QString rootPath = file != workspace.files.end() && QFileInfo::exists(path)
                                 ? findRootConfig(workspace.files, *file).path
                                 : path;
    for (const LinkedFile& candidate : m_document.getWorkspace().files) {
        if (candidate.path == rootPath || candidate.configPath == rootPath) {
            removeLinkedFile(workspace, candidate.path);
        }
    }
    m_notifier.clearNotification();
    replaceRules(tr("Close File"), std::move(workspace));
}

void LinkedFileCommands::discardChanges(const QString& path) {
    Workspace workspace = m_document.getWorkspace().toWorkspace();
    discardUnwrittenEdits(
        workspace, static_cast<std::size_t>(std::ranges::find(workspace.files, path, &LinkedFile::path) -
                                            workspace.files.begin()));
    replaceRules(tr("Discard Changes"), std::move(workspace));
}

void LinkedFileCommands::reviewAndWrite(const QString& path) {
    using Result = std::expected<PreparedWrite, std::string>;
    const auto prepareWrite = [snapshot = m_document.getWorkspace(),
                               path](const JobRunner::Context& context) -> Result {
        const auto fileIndex = static_cast<std::size_t>(
            std::ranges::find(snapshot.files, path, &LinkedFile::path) - snapshot.files.begin());
        return readLinkedFile(snapshot.files.at(fileIndex))
            .and_then([&](const RuleDocumentPtr& diskDocument) {
                // After an undo, the older document restores the exact bytes, unless the file has changed
                // since.
                const RuleDocumentPtr& knownDocument = snapshot.diskStates.at(path).document;
                const bool hasChanged = !snapshot.files[fileIndex].document || !knownDocument ||
                                        knownDocument->text != diskDocument->text;
                Workspace workspace = hasChanged ? snapshot.toWorkspace() : snapshot.toUnrebasedWorkspace();
                if (hasChanged) {
                    mergeDocument(workspace, fileIndex, diskDocument);
                }
                return prepareFileUpdate(workspace, fileIndex).transform([&](FileUpdate update) {
                    return PreparedWrite{
                        diskDocument,
                        update.document,
                        formatRedactedDiff(*diskDocument, update.document->text),
                        describeAccessChanges(update.workspace, diskDocument, update.document,
                                              context.stopToken),
                        std::move(update.engineRejections),
                        findBrokenExpectations(workspace, diskDocument, update.document),
                        CompiledWorkspace::fromWorkspace(std::move(update.workspace), snapshot.rules)};
                });
            });
    };
    m_prepareJob.start(prepareWrite, [this, path, revision = m_document.getRevision()](const Result& write) {
        if (revision != m_document.getRevision()) {
            if (std::ranges::contains(m_document.getWorkspace().files, path, &LinkedFile::path)) {
                reviewAndWrite(path);
            }
        } else if (write) {
            confirmAndWrite(*write);
        } else {
            m_notifier.notify(
                Severity::Error,
                tr("%1 was not written. %2").arg(QFileInfo(path).fileName(), toQString(write.error())));
        }
    });
}

void LinkedFileCommands::confirmAndWrite(const PreparedWrite& write) {
    const QString& path = write.newDocument->path;
    const std::size_t revision = m_document.getRevision();
    if (!write.diff.empty() && WriteDialog(path, write.diff, write.accessChanges, write.engineRejections,
                                           write.brokenExpectations, m_window)
                                       .exec() != QDialog::Accepted) {
        return;
    }
    // A file was reloaded while the dialog was open, so the user must see the new diff.
    if (revision != m_document.getRevision()) {
        m_notifier.notify(
            Severity::Warning,
            tr("Nothing was written, because a file changed during the review. Review the diff again."));
        reviewAndWrite(path);
        return;
    }
    if (const Status status =
            write.diff.empty() ? Status() : writeRuleDocument(*write.newDocument, write.oldDocument->text);
        !status) {
        m_notifier.notify(Severity::Error, toQString(status.error()));
        return;
    }
    m_document.setDiskState(path, {write.newDocument});
    m_document.applyWrite(tr("Write File"), write.workspace);
    m_notifier.notify(Severity::Note,
                      (write.diff.empty() ? tr("%1 already has these rules.") : tr("Written to %1."))
                          .arg(toQString(formatNativePath(path))),
                      [this, writtenDocument = write.newDocument] {
                          const CompiledWorkspace& workspace = m_document.getWorkspace();
                          if (workspace.findFileAt(writtenDocument->path) == nullptr) {
                              return false;
                          }
                          const DiskState& diskState = workspace.diskStates.at(writtenDocument->path);
                          return diskState.readError.empty() && diskState.document == writtenDocument;
                      });
}

} // namespace matchbench::ui
