#include "ui/rules/rule_editor.h"

#include "core/rule_files/import.h"
#include "core/rule_files/rule_document.h"
#include "core/rule_files/string_list.h"
#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/notifier.h"
#include "ui/session/rule_selection.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QMimeData>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStringListModel>
#include <expected>

namespace matchbench::ui {
namespace {

const Dialect& selectPastedDialect(const std::string& pastedText, const SavedRule& currentRule) {
    const Dialect* dialect = detectDialect(pastedText);
    // The items of a list suggest a dialect too weakly to replace a chosen one.
    if (dialect == nullptr && currentRule.dialect->keySyntax == nullptr) {
        dialect = detectRuleTextDialect(pastedText);
    }
    if (dialect == nullptr && !readStringList(pastedText)) {
        dialect = detectDialect(getLineAt(pastedText, 0).text);
    }
    const bool keepsDialect =
        dialect == nullptr || (dialect->keySyntax != nullptr && currentRule.dialect->keySyntax != nullptr &&
                               !currentRule.text.empty());
    return keepsDialect ? *currentRule.dialect : *dialect;
}

// One line is a rule, unless it may be JSON. Other text must be a rule file, such as a list with comments.
std::expected<std::vector<SavedRule>, std::string>
splitPastedLines(const Dialect& dialect, const std::string& pastedText, Semantics semantics) {
    std::vector<std::string_view> lines = splitString(pastedText, '\n');
    std::erase(lines, "");
    if (lines.size() == 1 && !lines.front().starts_with('{')) {
        return std::vector{SavedRule{{}, &dialect, std::string(lines.front()), semantics}};
    }
    return parseRuleDocument(pastedText, {.dialect = &dialect, .isDialectHint = true})
        .transform([&](const RuleDocument& document) {
            std::vector<SavedRule> rules;
            rules.reserve(document.rules.size());
            for (const SavedRule& rule : document.rules) {
                rules.push_back({rule.name, rule.dialect, rule.text, semantics});
            }
            return rules;
        });
}

} // namespace

RuleEditor::RuleEditor(Document& document, const RuleSelection& ruleSelection,
                       const MatchController& matchController, Notifier& notifier)
    : CodeEdit("ruleEditor"), m_document(document), m_ruleSelection(ruleSelection),
      m_matchController(matchController), m_notifier(notifier), m_completionModel(new QStringListModel(this)),
      m_completer(new QCompleter(m_completionModel, this)) {
    setAccessibleName(tr("Rule"));
    QFont largerFont = font();
    largerFont.setPointSizeF(largerFont.pointSizeF() * 1.15);
    setFont(largerFont);
    m_completer->setWidget(this);
    m_completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    m_completer->setMaxVisibleItems(8);
    connect(m_completer, qOverload<const QString&>(&QCompleter::activated), this,
            &RuleEditor::insertCompletion);
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &RuleEditor::showRule);
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, [this] { setHighlight(std::nullopt); });
    connect(&ruleSelection, &RuleSelection::highlightRequested, this,
            [this](Span span) { setHighlight(span); });
    connect(this, &CodeEdit::textEdited, this, [this] {
        m_document.editRule(
            *m_ruleSelection.getSelectedRuleIndex(), tr("Edit Rule"),
            [this](SavedRule& rule) { rule.text = getText(); }, m_undoMode);
    });
}

void RuleEditor::showRule() {
    m_completionJob.cancel();
    if (m_ruleSelection.getSelectedRule() == nullptr) {
        return;
    }
    const SavedRule& rule = *m_ruleSelection.getSelectedRule()->saved;
    if (rule.text != getText()) {
        setHighlight(std::nullopt);
        setText(rule.text);
    }
    setLexer(rule.dialect->tokenizeRule);
    setLineRange(rule.dialect->keySyntax != nullptr ? 1 : 2, 11);
    setPlaceholderText(tr("Type or paste a %1 rule").arg(toQString(rule.dialect->title)));
}

// While the completion popup is visible, Tab inserts a completion instead of moving the focus.
bool RuleEditor::focusNextPrevChild(bool next) {
    return !m_completer->popup()->isVisible() && CodeEdit::focusNextPrevChild(next);
}

void RuleEditor::keyPressEvent(QKeyEvent* event) {
    QAbstractItemView* popup = m_completer->popup();
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (popup->isVisible() && (event->key() == Qt::Key_Tab || (isEnter && popup->currentIndex().isValid()))) {
        const QModelIndex selectedIndex =
            popup->currentIndex().isValid() ? popup->currentIndex() : popup->model()->index(0, 0);
        popup->hide();
        insertCompletion(selectedIndex.data().toString());
        return;
    }
    if (popup->isVisible() && event->key() == Qt::Key_Escape) {
        event->ignore();
        return;
    }
    if (!isEnter || m_ruleSelection.getSelectedRule()->saved->dialect->keySyntax == nullptr) {
        CodeEdit::keyPressEvent(event);
    }
    const bool isPrintableInput = !event->text().isEmpty() && event->text().front().isPrint() &&
                                  !event->modifiers().testFlag(Qt::ControlModifier);
    if (isPrintableInput || (popup->isVisible() && event->key() == Qt::Key_Backspace)) {
        requestCompletions(false);
    } else if (event->key() != Qt::Key_Shift) {
        popup->hide();
    }
}

void RuleEditor::requestCompletions(bool isExplicitRequest) {
    const auto computeCompletions = [dialect = m_ruleSelection.getSelectedRule()->saved->dialect,
                                     ruleText = getText(), offset = getCursorOffset(), tree = m_keyTree,
                                     schema = m_matchController.getSchema(),
                                     samples =
                                         m_matchController.getRuleSamples()](const JobRunner::Context&) {
        if (dialect->keySyntax != nullptr && tree && tree->getSeparator() == dialect->keySyntax->separator) {
            return completeKey(*dialect->keySyntax, ruleText, offset, *tree);
        }
        return dialect->contentSyntax != nullptr
                   ? completeContent(*dialect->contentSyntax, ruleText, offset, *schema, samples->store)
                   : Completions();
    };
    m_completionJob.start(computeCompletions, [this, isExplicitRequest](const Completions& completions) {
        showCompletions(completions, isExplicitRequest);
    });
}

void RuleEditor::showCompletions(const Completions& completions, bool isExplicitRequest) {
    QAbstractItemView* popup = m_completer->popup();
    const bool isAlreadyComplete =
        std::ranges::contains(completions.items, completions.replacementSpan.getSubstring(getText()));
    const bool hasNoContentPrefix = completions.replacementSpan.empty() &&
                                    m_ruleSelection.getSelectedRule()->saved->dialect->keySyntax == nullptr;
    if (completions.items.empty() || !hasFocus() ||
        (!isExplicitRequest && (isAlreadyComplete || hasNoContentPrefix))) {
        popup->hide();
        return;
    }
    QStringList items;
    std::ranges::transform(completions.items, std::back_inserter(items), toQString);
    m_completionModel->setStringList(items);
    m_completionSpan = completions.replacementSpan;
    popup->setFont(getCodeFont());
    QRect popupRect =
        cursorRect(makeSpanCursor({m_completionSpan.begin, m_completionSpan.begin})).translated(-2, 6);
    popupRect.setWidth(std::clamp(
        popup->sizeHintForColumn(0) + popup->verticalScrollBar()->sizeHint().width() + 12, 120, 640));
    m_completer->complete(popupRect);
    popup->setCurrentIndex(isExplicitRequest ? popup->model()->index(0, 0) : QModelIndex());
}

void RuleEditor::insertCompletion(const QString& completion) {
    QTextCursor cursor = makeSpanCursor(m_completionSpan);
    cursor.insertText(completion);
    setTextCursor(cursor);
}

bool RuleEditor::canInsertFromMimeData(const QMimeData* source) const {
    return source->hasText() && !source->hasUrls();
}

void RuleEditor::insertFromMimeData(const QMimeData* source) {
    const std::string pastedText = replaceAll(source->text().toStdString(), "\r\n", "\n");
    if (textCursor().selectedText().size() == document()->characterCount() - 1 && !pastedText.empty()) {
        replaceRuleWithPastedText(pastedText);
    } else {
        const QScopedValueRollback undoModeGuard(m_undoMode, Document::UndoMode::Separate);
        insertPlainText(toQString(pastedText));
    }
}

// Text that replaces the whole rule may be in another dialect or contain several rules.
void RuleEditor::replaceRuleWithPastedText(const std::string& pastedText) {
    if (isConfigText(pastedText)) {
        emit ruleFilePasted(pastedText);
        return;
    }
    const SavedRule& currentRule = *m_ruleSelection.getSelectedRule()->saved;
    const Dialect& dialect = selectPastedDialect(pastedText, currentRule);
    std::vector<SavedRule> rules = splitRules(dialect, pastedText, currentRule.semantics);
    if (dialect.keySyntax != nullptr && !readStringList(pastedText)) {
        auto lineRules = splitPastedLines(dialect, pastedText, currentRule.semantics);
        if (!lineRules) {
            m_notifier.notify(Severity::Error, toQString(lineRules.error()));
            return;
        }
        rules = std::move(*lineRules);
    } else if (const Rule compiledRule = compile(dialect, pastedText);
               std::ranges::contains(compiledRule.diagnostics, "whole-plan", &Diagnostic::code)) {
        emit ruleFilePasted(pastedText);
        return;
    }
    if (rules.empty()) {
        return;
    }
    const std::size_t index = *m_ruleSelection.getSelectedRuleIndex();
    m_document.getUndoStack().beginMacro(tr("Paste Rule"));
    m_document.editRule(index, {}, [&](SavedRule& rule) {
        rule.dialect = rules.front().dialect;
        rule.text = rules.front().text;
        rule.name = rules.front().name.empty() ? rule.name : rules.front().name;
    });
    if (rules.size() > 1) {
        const std::vector<RuleEntry> additionalRules =
            CompiledWorkspace::fromWorkspace({{rules.begin() + 1, rules.end()}}).rules;
        m_document.editWorkspace({}, [&](CompiledWorkspace& workspace) {
            workspace.rules.insert(workspace.rules.begin() + static_cast<std::ptrdiff_t>(index) + 1,
                                   additionalRules.begin(), additionalRules.end());
        });
        m_notifier.notify(
            Severity::Note,
            tr("The pasted text was split into %1 rules.").arg(formatGroupedInteger(rules.size())));
    }
    m_document.getUndoStack().endMacro();
    moveCursor(QTextCursor::End);
}

} // namespace matchbench::ui
