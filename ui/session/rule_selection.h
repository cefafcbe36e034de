// The selected rule of a Document, and the edits that apply to it or change the selection. GUI thread only.
#pragma once

#include "core/workspace/workspace.h"

#include <QObject>

namespace matchbench::ui {

class Document;
struct RuleEntry;

class RuleSelection : public QObject {
    Q_OBJECT

public:
    explicit RuleSelection(Document& document) : m_document(document) {}

    // Nullopt and null, respectively, while "All rules" is selected.
    std::optional<std::size_t> getSelectedRuleIndex() const { return m_selectedRuleIndex; }
    const RuleEntry* getSelectedRule() const;
    void selectRule(std::optional<std::size_t> index);
    // Appends `rules` to the document and selects the first of them.
    void addRules(std::vector<SavedRule> rules, const QString& undoText);
    // Requires a selected rule.
    void setRuleText(const std::string& text, const QString& undoText);
    // `span` is a byte range of the selected rule's text.
    void requestHighlight(Span span);

    // Slots that Session connects.
    void onRulesReplaced();
    void onRuleEdited(std::size_t index);

signals:
    void ruleSelected();
    void selectedRuleEdited();
    void ruleChanged(); // Emitted after each ruleSelected and selectedRuleEdited.
    void highlightRequested(matchbench::Span span);

private:
    Document& m_document;
    std::optional<std::size_t> m_selectedRuleIndex;
    std::size_t m_selectedRuleId = 0;
};

} // namespace matchbench::ui
