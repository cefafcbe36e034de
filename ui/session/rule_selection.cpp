#include "ui/session/rule_selection.h"

#include "ui/session/document.h"

namespace matchbench::ui {

const RuleEntry* RuleSelection::getSelectedRule() const {
    return m_selectedRuleIndex ? &m_document.getRule(*m_selectedRuleIndex) : nullptr;
}

void RuleSelection::selectRule(std::optional<std::size_t> index) {
    m_selectedRuleIndex = index;
    m_selectedRuleId = index ? getSelectedRule()->id : 0;
    emit ruleSelected();
    emit ruleChanged();
}

void RuleSelection::addRules(std::vector<SavedRule> rules, const QString& undoText) {
    for (SavedRule& rule : rules) {
        rule.id = 0; // It may be a copy of another rule.
    }
    const std::size_t firstNewIndex = m_document.getWorkspace().rules.size();
    m_document.editWorkspace(undoText, [&](CompiledWorkspace& workspace) {
        workspace.append(CompiledWorkspace::fromWorkspace({std::move(rules)}));
    });
    selectRule(firstNewIndex);
}

void RuleSelection::setRuleText(const std::string& text, const QString& undoText) {
    m_document.editRule(*m_selectedRuleIndex, undoText, [&](SavedRule& saved) { saved.text = text; });
}

void RuleSelection::requestHighlight(Span span) {
    emit highlightRequested(span);
}

void RuleSelection::onRulesReplaced() {
    const std::vector<RuleEntry>& rules = m_document.getWorkspace().rules;
    if (const auto entry = std::ranges::find(rules, m_selectedRuleId, &RuleEntry::id); entry != rules.end()) {
        selectRule(static_cast<std::size_t>(entry - rules.begin()));
    } else if (m_selectedRuleIndex && !rules.empty()) {
        selectRule(std::min(*m_selectedRuleIndex, rules.size() - 1));
    } else {
        selectRule(std::nullopt);
    }
}

void RuleSelection::onRuleEdited(std::size_t index) {
    if (index != m_selectedRuleIndex) {
        selectRule(index);
        return;
    }
    emit selectedRuleEdited();
    emit ruleChanged();
}

} // namespace matchbench::ui
