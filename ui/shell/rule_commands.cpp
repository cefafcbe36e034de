#include "ui/shell/rule_commands.h"

#include "core/rule_files/file_update.h"
#include "ui/base/text_conversion.h"
#include "ui/session/document.h"
#include "ui/session/notifier.h"
#include "ui/session/rule_selection.h"

#include <QMenu>

namespace matchbench::ui {

RuleCommands::RuleCommands(Document& document, RuleSelection& ruleSelection, Notifier& notifier,
                           QWidget* window)
    : QObject(window), m_document(document), m_ruleSelection(ruleSelection), m_notifier(notifier) {}

void RuleCommands::populateMenu(QMenu& menu, QWidget& listView) {
    menu.addAction(tr("&New Rule"), this, [this] { addRule(); })->setShortcut(Qt::CTRL | Qt::Key_R);
    const auto addRuleAction = [&](const QString& title, const QKeySequence& shortcut,
                                   const std::function<void()>& onTriggered) {
        QAction* action = menu.addAction(title, this, onTriggered);
        action->setShortcut(shortcut);
        listView.addAction(action);
        return action;
    };
    addRuleAction(tr("&Duplicate"), Qt::CTRL | Qt::Key_D, [this] { duplicateSelectedRule(); });
    addRuleAction(tr("Move &Up"), Qt::CTRL | Qt::SHIFT | Qt::Key_Up, [this] { moveSelectedRule(-1); });
    addRuleAction(tr("Move Do&wn"), Qt::CTRL | Qt::SHIFT | Qt::Key_Down, [this] { moveSelectedRule(1); });
    addRuleAction(tr("&Remove"), QKeySequence::Delete, [this] {
        removeSelectedRule();
    })->setShortcutContext(Qt::WidgetShortcut);
    QAction* clearAction = addRuleAction(tr("Clear E&xpectations"), {}, [this] {
        m_document.editRule(*m_ruleSelection.getSelectedRuleIndex(), tr("Clear Expectations"),
                            [](SavedRule& rule) {
                                rule.expectations.clear();
                                rule.query.expectations.clear();
                                rule.previousAttributes.reset();
                            });
    });
    listView.setContextMenuPolicy(Qt::ActionsContextMenu);
    const auto updateActions = [this, actions = listView.actions(), clearAction] {
        const SavedRule* rule = m_ruleSelection.getSelectedRule() != nullptr
                                    ? m_ruleSelection.getSelectedRule()->saved.get()
                                    : nullptr;
        for (QAction* action : actions) {
            action->setEnabled(rule != nullptr && (action != clearAction || rule->hasExpectations()));
        }
    };
    connect(&m_ruleSelection, &RuleSelection::ruleChanged, this, updateActions);
    updateActions();
}

void RuleCommands::addRule() {
    const auto& rules = m_document.getWorkspace().rules;
    const SavedRule* templateRule = nullptr;
    if (const RuleEntry* entry = m_ruleSelection.getSelectedRule()) {
        templateRule = entry->saved.get();
    } else if (!rules.empty()) {
        templateRule = rules.back().saved.get();
    }
    const Dialect* dialect = templateRule != nullptr ? templateRule->dialect : getDialects().front();
    m_ruleSelection.addRules({{{},
                               m_nextDialect != nullptr ? m_nextDialect : dialect,
                               {},
                               templateRule != nullptr ? templateRule->semantics : Semantics::Manual}},
                             tr("New Rule"));
    m_nextDialect = nullptr;
    emit ruleAdded();
}

void RuleCommands::duplicateSelectedRule() {
    SavedRule copy = *m_ruleSelection.getSelectedRule()->saved;
    copy.origin.reset();
    copy.previousAttributes.reset();
    copy.planStep.reset();
    m_ruleSelection.addRules({std::move(copy)}, tr("Duplicate Rule"));
    emit ruleAdded();
}

void RuleCommands::moveSelectedRule(int offset) {
    const std::size_t sourceIndex = *m_ruleSelection.getSelectedRuleIndex();
    if (const std::size_t targetIndex = sourceIndex + static_cast<std::size_t>(offset);
        targetIndex < m_document.getWorkspace().rules.size()) {
        const LinkedFile* file = m_document.getWorkspace().findFile(*m_document.getRule(sourceIndex).saved);
        if (file != nullptr && isRuleOfFile(*m_document.getRule(targetIndex).saved, *file)) {
            m_notifier.notify(Severity::Note,
                              tr("The rules of a linked file are listed in the order of the file."));
            return;
        }
        m_document.editWorkspace(tr("Move Rule"), [&](CompiledWorkspace& workspace) {
            std::swap(workspace.rules[sourceIndex], workspace.rules[targetIndex]);
        });
    }
}

void RuleCommands::removeSelectedRule() {
    SavedRule rule = *m_ruleSelection.getSelectedRule()->saved;
    const LinkedFile* file = m_document.getWorkspace().findFile(rule);
    const bool isInFile =
        file != nullptr && file->document &&
        (rule.origin->state == LinkState::Present || rule.origin->state == LinkState::Conflict);
    if (const Status allowed = isInFile ? checkEditIsPossible(*file, rule, RuleEdit::Kind::Remove) : Status();
        !allowed) {
        m_notifier.notify(Severity::Error, toQString(allowed.error()));
        return;
    }
    m_document.editWorkspace(tr("Remove Rule"), [&](CompiledWorkspace& workspace) {
        workspace.rules.erase(workspace.rules.begin() +
                              static_cast<std::ptrdiff_t>(*m_ruleSelection.getSelectedRuleIndex()));
        if (isInFile) {
            std::ranges::find(workspace.files, file->path, &LinkedFile::path)
                ->removedRules.push_back(std::move(rule));
        }
    });
}

} // namespace matchbench::ui
