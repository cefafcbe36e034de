#include "ui/shell/message_commands.h"

#include "core/assist/rule_synthesis.h"
#include "core/messages/credentials.h"
#include "core/sources/broker_record.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/session/session.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/format_dialog.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QMenu>

namespace matchbench::ui {
namespace {

// Returns the span of `row` in `text`, its whole input. With `includeLineEnding`, the span also covers the
// line ending if the row is alone on its lines, and otherwise a trailing comma.
Span computeSourceSpan(const Store& store, std::size_t row, std::string_view text, bool includeLineEnding) {
    const Store::RowLocation location = store.locateRow(row);
    const Block& block = *store.getParts()[location.partIndex].block;
    const Span spanInBlock = computeSpan(block.getSource(location.row), block.getBytes());
    Span span{block.getOffset() + spanInBlock.begin, block.getOffset() + spanInBlock.end};
    if (includeLineEnding && span.end <= text.size()) {
        const Line rest = getLineAt(text, span.end);
        span.end = trimWhitespace(rest.text).empty() && (span.begin == 0 || text[span.begin - 1] == '\n')
                       ? rest.nextOffset
                       : span.end + (rest.text.starts_with(',') ? 1 : 0);
    }
    return span;
}

} // namespace

MessageCommands::MessageCommands(Session& session, MessageTable& table, FileCommands& fileCommands,
                                 QuerySession& querySession, QWidget* window)
    : QObject(window), m_session(session), m_table(table), m_fileCommands(fileCommands), m_window(window),
      m_exports(session.getSamples(), session.getNotifier(), querySession, window) {
    table.setContextMenuPolicy(Qt::ActionsContextMenu);
    connect(&table, &QTableView::doubleClicked, this, &MessageCommands::editCurrentMessage);
    connect(&fileCommands, &FileCommands::followRequested, this, &MessageCommands::startFollowing);
}

void MessageCommands::populateEditMenu(QMenu& menu) {
    // A focused text editor overrides these shortcuts.
    QAction* copyAction = menu.addAction(tr("&Copy Messages"), this, [this] { copySelectedMessages(); });
    copyAction->setShortcut(QKeySequence::Copy);
    QAction* pasteAction = menu.addAction(tr("&Paste Messages"), this,
                                          [this] { addMessagesFromText(QApplication::clipboard()->text()); });
    pasteAction->setShortcuts({QKeySequence::Paste, Qt::CTRL | Qt::SHIFT | Qt::Key_V});
    m_table.addActions({copyAction, pasteAction});
}

void MessageCommands::populateMenu(QMenu& menu) {
    const auto addTableAction = [&](const QString& title, const QKeySequence& shortcut,
                                    const std::function<void()>& onTriggered) {
        QAction* action = menu.addAction(title, this, onTriggered);
        action->setShortcut(shortcut);
        action->setShortcutContext(Qt::WidgetShortcut);
        m_table.addAction(action);
        return action;
    };
    menu.addAction(tr("&Type Messages…"), this,
                   [this] {
                       addMessagesFromText(
                           toQString(promptForMessages(m_window, tr("Add Messages"), "").value_or("")));
                   })
        ->setShortcut(Qt::CTRL | Qt::Key_T);
    addTableAction(tr("&Edit Message…"), Qt::Key_Return, [this] { editCurrentMessage(); });
    addTableAction(tr("&Remove"), QKeySequence::Delete, [this] {
        rewriteRows(m_table.getSelectedStoreRows(), std::nullopt, tr("Remove Messages"));
    });
    menu.addAction(tr("Remove &All"), this, [this] { removeAllMessages(); });
    menu.addAction(tr("Read A&s…"), this, [this] { changeSourceFormat(); });
    m_table.addAction(menu.addSeparator());
    QAction* positiveAction = addTableAction(tr("Must &Match"), Qt::Key_M, [this] { setExpectation(true); });
    QAction* negativeAction =
        addTableAction(tr("Must &Not Match"), Qt::Key_N, [this] { setExpectation(false); });
    connect(&m_session.getMatchController(), &MatchController::snapshotChanged, this,
            [this, positiveAction, negativeAction] {
                const bool isAccessView = m_session.getMatchController().isAccessView();
                positiveAction->setText(isAccessView ? tr("&Must Be Allowed") : tr("Must &Match"));
                negativeAction->setText(isAccessView ? tr("Must Be De&nied") : tr("Must &Not Match"));
            });
    addTableAction(tr("N&o Expectation"), Qt::Key_U, [this] { setExpectation(std::nullopt); });
    m_table.addAction(menu.addSeparator());
    addTableAction(tr("Make a Rule That &Covers These"), Qt::Key_R, [this] { addCoveringRule(); });
    addTableAction(tr("Make a &Query from This Hash"), Qt::Key_Q, [this] { addHashQuery(); });
    menu.addSeparator();
    menu.addAction(tr("&Follow a File…"), this,
                   [this] { startFollowing(QFileDialog::getOpenFileName(m_window, tr("Follow a File"))); });
    LiveInputs& liveInputs = m_session.getSamples().getLiveInputs();
    QAction* pauseAction = menu.addAction(tr("&Pause"), &liveInputs, &LiveInputs::setPaused);
    pauseAction->setCheckable(true);
    pauseAction->setShortcut(Qt::CTRL | Qt::Key_P);
    QAction* stopAction =
        menu.addAction(tr("Stop Fo&llowing"), this, [&liveInputs] { liveInputs.stopFollowing(); });
    const auto updateLiveActions = [&liveInputs, pauseAction, stopAction] {
        pauseAction->setChecked(liveInputs.isPaused());
        pauseAction->setEnabled(!liveInputs.getInputs().empty());
        stopAction->setEnabled(
            std::ranges::contains(liveInputs.getInputs(), nullptr, &LiveInput::getBrokerRequest));
    };
    connect(&m_session.getSamples(), &Samples::statusChanged, this, updateLiveActions);
    updateLiveActions();
    menu.addSeparator();
    menu.addAction(tr("Export All Messa&ges…"), this,
                   [this] { m_exports.exportMessageRows(m_table.getSnapshot().samples, nullptr); });
    menu.addAction(tr("E&xport the Messages in View…"), this, [this] {
        m_exports.exportMessageRows(m_table.getSnapshot().samples, m_table.getSnapshot().rows);
    });
    addTableAction(tr("Export t&he Selected Messages…"), {}, [this] {
        const SampleSetPtr& samples = m_table.getSnapshot().samples;
        m_exports.exportMessageRows(samples, std::make_shared<const RowIndices>(
                                                 samples->sortForDisplay(m_table.getSelectedStoreRows())));
    });
    menu.addAction(tr("Export the Query's Recor&ds…"), this, [this] { m_exports.exportRecords(); });
}

void MessageCommands::addMessagesFromText(const QString& text) {
    if (const std::string utf8Text = text.toStdString(); isConfigText(utf8Text)) {
        m_fileCommands.importRuleText(replaceAll(utf8Text, "\r\n", "\n"));
    } else if (!text.trimmed().isEmpty()) {
        m_fileCommands.mergeWorkspace({{},
                                       {{tr("Pasted text").toStdString(),
                                         QByteArray::fromStdString(redactCredentials(text.toStdString()))}}},
                                      tr("Add Messages"));
    }
}

void MessageCommands::startFollowing(const QString& path, const FormatOptions& format) {
    if (!path.isEmpty()) {
        m_fileCommands.removeExampleMessages();
        m_session.getSamples().getLiveInputs().startFollowing(path, format);
    }
}

void MessageCommands::removeAllMessages() {
    LiveInputs& liveInputs = m_session.getSamples().getLiveInputs();
    Document& document = m_session.getDocument();
    document.getUndoStack().beginMacro(tr("Remove Messages"));
    while (!liveInputs.getInputs().empty()) {
        liveInputs.removeInput(liveInputs.getInputs().back()->getId());
    }
    document.editWorkspace(tr("Remove Messages"),
                           [](CompiledWorkspace& workspace) { workspace.samples.clear(); });
    document.getUndoStack().endMacro();
}

void MessageCommands::changeSourceFormat() {
    const std::vector<const Capture*> captures = m_session.getSamples().getCaptures();
    if (captures.empty()) {
        return;
    }
    // A source without rows takes priority, because it cannot be selected in the table.
    const auto emptyCapture =
        std::ranges::find_if(captures, [](const Capture* capture) { return capture->store.size() == 0; });
    const auto row = emptyCapture == captures.end() ? m_table.getCurrentStoreRow() : std::nullopt;
    const std::size_t sourceIndex = std::min(row ? m_table.getSnapshot().samples->getSourceIndex(*row)
                                                 : static_cast<std::size_t>(emptyCapture - captures.begin()),
                                             captures.size() - 1);
    changeFormatOfSource(sourceIndex);
}

void MessageCommands::changeFormatOfSource(std::size_t sourceIndex) {
    const std::vector<const Capture*> captures = m_session.getSamples().getCaptures();
    const std::vector<SampleSource>& sources = m_session.getDocument().getWorkspace().samples;
    LiveInputs& liveInputs = m_session.getSamples().getLiveInputs();
    const bool isLive = sourceIndex >= sources.size();
    const LiveInputs::InputPtr input =
        isLive ? liveInputs.getInputs()[sourceIndex - sources.size()] : nullptr;
    if (isLive && input->getBrokerRequest() != nullptr) {
        m_session.getNotifier().notify(Severity::Note,
                                       tr("Messages from a broker have no format to change."));
        return;
    }
    const std::optional<LiveSource> liveSource = isLive ? input->getLiveSource() : std::nullopt;
    if (isLive &&
        (liveSource ? !liveSource->canBeReadAgain() : resolveRegularFilePath(input->getPath()).isEmpty())) {
        m_session.getNotifier().notify(Severity::Note,
                                       tr("This input can be read only once. To change its format, select "
                                          "Stop Following first, or restart Matchbench with --format."));
        return;
    }
    FormatDialog dialog(
        isLive ? SampleSource{input->getPath().toStdString(), {}, input->getPath(), input->getFormatOptions()}
               : sources[sourceIndex],
        m_window);
    const auto format =
        dialog.exec() == QDialog::Accepted ? std::optional(dialog.getOptions()) : std::nullopt;
    if (format && isLive) {
        liveInputs.startFollowing(input->getPath(), *format);
    } else if (format) {
        m_session.getDocument().editWorkspace(tr("Change Format"), [&](CompiledWorkspace& workspace) {
            workspace.samples[sourceIndex].formatOptions = *format;
        });
    }
}

void MessageCommands::rewriteRows(const RowIndices& rows, const std::optional<std::string>& replacement,
                                  const QString& undoText) {
    const SampleSetPtr sampleSet = m_table.getSnapshot().samples;
    if (sampleSet->planInput) {
        m_session.getNotifier().notify(
            Severity::Note,
            tr("These are the records that reach the plan's filter. Select All rules to edit the messages."));
        return;
    }
    const std::vector<SampleSource>& sources = m_session.getDocument().getWorkspace().samples;
    const std::vector<const Capture*> captures = m_session.getSamples().getCaptures();
    if (rows.empty() || m_session.getSamples().isLoading() ||
        sampleSet->sourceEndRows != m_session.getSamples().getSampleSet()->sourceEndRows) {
        return;
    }
    std::vector<SampleSource> editedSources = sources;
    for (auto row = rows.begin(); row != rows.end();) {
        const std::size_t sourceIndex = sampleSet->getSourceIndex(*row);
        if (sourceIndex >= sources.size() || !sources[sourceIndex].path.isEmpty()) {
            m_session.getNotifier().notify(Severity::Note,
                                           tr("Messages from a large file or live input are read-only. Copy "
                                              "and paste them to get an editable copy."));
            return;
        }
        const std::string oldText =
            removeLineDecorations(readAll(makeMemoryInput(sources[sourceIndex].text), SIZE_MAX).value_or(""),
                                  sources[sourceIndex].formatOptions);
        std::string newText;
        std::size_t copyOffset = 0;
        for (; row != rows.end() && *row < sampleSet->sourceEndRows[sourceIndex]; ++row) {
            const Span span = computeSourceSpan(sampleSet->store, *row, oldText, !replacement);
            newText.append(oldText, copyOffset, span.begin - copyOffset).append(replacement.value_or(""));
            copyOffset = span.end;
        }
        editedSources[sourceIndex].text =
            QByteArray::fromStdString(redactCredentials(newText.append(oldText, copyOffset)));
        // Format detection may give another result on the edited text, so the previous format is made
        // explicit.
        if (editedSources[sourceIndex].formatOptions.format.empty() &&
            captures[sourceIndex]->detectedFormat.format != unknownFormatId &&
            loadCapture(newText, editedSources[sourceIndex].formatOptions).detectedFormat.format !=
                captures[sourceIndex]->detectedFormat.format &&
            !(replacement && captures[sourceIndex]->store.size() == 1)) {
            editedSources[sourceIndex].formatOptions.format = captures[sourceIndex]->detectedFormat.format;
        }
    }
    std::erase_if(editedSources, [](const SampleSource& source) {
        return source.path.isEmpty() && source.text.trimmed().isEmpty();
    });
    m_session.getDocument().editWorkspace(
        undoText, [&](CompiledWorkspace& workspace) { workspace.samples = std::move(editedSources); });
}

void MessageCommands::editCurrentMessage() {
    constexpr std::size_t maxEditableBytes = 200'000;
    const auto row = m_table.getCurrentStoreRow();
    if (row && m_table.getSnapshot().samples->findLiveRows(*row) != nullptr) {
        m_session.getNotifier().notify(
            Severity::Note, tr("Live messages are read-only. Copy and paste one to get an editable copy."));
        return;
    }
    const std::string source(
        row ? m_table.getSnapshot().samples->store.getSource(*row).substr(0, maxEditableBytes) : "");
    if (source.size() == maxEditableBytes || !isUtf8(source)) {
        m_session.getNotifier().notify(
            Severity::Note, tr("Only a message that is valid UTF-8 and smaller than %1 bytes can be edited.")
                                .arg(formatGroupedInteger(maxEditableBytes)));
    } else if (const auto text = row ? promptForMessages(m_window, tr("Edit Message"), source) : std::nullopt;
               text && *text != source) {
        rewriteRows({static_cast<std::uint32_t>(*row)}, text, tr("Edit Message"));
    }
}

void MessageCommands::copySelectedMessages() {
    const Store& store = m_table.getSnapshot().samples->store;
    const std::vector<const Capture*> captures = m_session.getSamples().getCaptures();
    std::string text;
    for (const std::uint32_t row : m_table.getSelectedStoreRows()) {
        // A row of a format with a header, such as CSV, cannot be parsed alone, so it is copied as JSON.
        const std::size_t sourceIndex = m_table.getSnapshot().samples->getSourceIndex(row);
        if (sourceIndex < captures.size() && captures[sourceIndex]->detectedFormat.preambleBytes > 0) {
            text += store.getMessage(row).toJsonLine();
        } else {
            const Store::RowLocation location = store.locateRow(row);
            appendPrintableSource(text, *store.getParts()[location.partIndex].block, location.row);
        }
        text += '\n';
    }
    if (!text.empty()) {
        QApplication::clipboard()->setText(toQString(text));
    }
}

std::vector<Message> MessageCommands::getSelectedMessages(std::size_t maxCount) {
    const RowIndices rows = m_table.getSelectedStoreRows();
    std::vector<Message> messages;
    if (rows.size() > maxCount) {
        m_session.getNotifier().notify(
            Severity::Note, tr("%1 messages are selected; the limit for this command is %2.")
                                .arg(formatGroupedInteger(rows.size()), formatGroupedInteger(maxCount)));
        return messages;
    }
    std::ranges::transform(rows, std::back_inserter(messages), [this](std::uint32_t row) {
        return m_table.getSnapshot().samples->store.getMessage(row);
    });
    const auto malformedMessage = std::ranges::find_if(
        messages, [](const Message& message) { return message.errorScope != ParseErrorScope::None; });
    if (malformedMessage != messages.end()) {
        const std::uint32_t row = rows[static_cast<std::size_t>(malformedMessage - messages.begin())];
        m_session.getNotifier().notify(Severity::Note,
                                       tr("The selected message at line %1 could not be read.")
                                           .arg(m_table.getSnapshot().samples->getLineNumber(row)));
        messages.clear();
    }
    return messages;
}

void MessageCommands::setAccessExpectation(std::optional<bool> mustBeAllowed) {
    std::vector<std::string> keys;
    for (const Message& message : getSelectedMessages(1000)) {
        if (!message.key) {
            m_session.getNotifier().notify(Severity::Note,
                                           tr("An access expectation requires a message with a key."));
            return;
        }
        keys.push_back(*message.key);
    }
    if (!keys.empty()) {
        m_session.getAccessController().setExpectations(keys, mustBeAllowed);
    }
}

void MessageCommands::setExpectation(std::optional<bool> mustMatch) {
    if (m_session.getMatchController().isAccessView()) {
        setAccessExpectation(mustMatch);
        return;
    }
    const RuleEntry* entry = m_session.getRuleSelection().getSelectedRule();
    if (entry == nullptr || entry->saved->dialect->isQuery()) {
        m_session.getNotifier().notify(Severity::Note,
                                       tr("To set an expectation, first select a rule that is not a query."));
    } else if (const std::vector<Message> messages = getSelectedMessages(1000); !messages.empty()) {
        m_session.getDocument().editRule(*m_session.getRuleSelection().getSelectedRuleIndex(),
                                         tr("Change Expectation"), [&](SavedRule& rule) {
                                             for (const Message& message : messages) {
                                                 std::erase_if(rule.expectations,
                                                               [&](const Expectation& existing) {
                                                                   return existing.hasSameMessage(message);
                                                               });
                                                 if (mustMatch) {
                                                     rule.expectations.push_back({message, *mustMatch});
                                                 }
                                             }
                                         });
    }
}

void MessageCommands::addCoveringRule() {
    const RuleEntry* entry = m_session.getRuleSelection().getSelectedRule();
    const SavedRule* currentRule =
        entry != nullptr && !entry->saved->dialect->isQuery() ? entry->saved.get() : nullptr;
    const Dialect& dialect = currentRule != nullptr ? *currentRule->dialect : *getDialects().front();
    const Semantics semantics = currentRule != nullptr ? currentRule->semantics : Semantics::Manual;
    const std::vector<Message> messages = getSelectedMessages(10'000);
    const auto text = makeCoveringRule(dialect, semantics, messages);
    if (text && currentRule != nullptr && currentRule->text.empty()) {
        m_session.getRuleSelection().setRuleText(*text, tr("Make Rule"));
    } else if (text) {
        m_session.getRuleSelection().addRules({{{}, &dialect, *text, semantics}}, tr("Make Rule"));
    } else if (!messages.empty()) {
        m_session.getNotifier().notify(Severity::Note,
                                       tr("No single %1 rule was found that matches all selected messages.")
                                           .arg(toQString(dialect.title)));
    }
}

void MessageCommands::addHashQuery() {
    const std::vector<Message> messages = getSelectedMessages(1);
    if (const auto text = messages.empty() ? std::nullopt : generateHashQuery(messages.front())) {
        m_session.getRuleSelection().addRules(
            {{{}, *std::ranges::find_if(getDialects(), &Dialect::isQuery), *text}}, tr("Make Query"));
    } else if (!messages.empty()) {
        m_session.getNotifier().notify(
            Severity::Note, tr("A hash query requires a message with a key and a JSON object payload."));
    }
}

} // namespace matchbench::ui
