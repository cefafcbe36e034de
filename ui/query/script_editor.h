// Edits the selected query as a Lua script, a table of placeholders, KEYS and ARGV. It replaces the rule's
// text editor, unless the user selects that one or the query is too malformed to be split.
#pragma once

#include "ui/base/widgets.h"
#include "ui/query/lua_edit.h"
#include "ui/query/query_session.h"

class QLineEdit;
class QSplitter;
class QTableWidget;

namespace matchbench::ui {

class ScriptEditor : public QWidget {
    Q_OBJECT

public:
    ScriptEditor(Document& document, RuleSelection& ruleSelection, QuerySession& querySession,
                 CodeEdit& textEditor);

private:
    QWidget* makePlaceholderPane();
    QLineEdit* makeInputField(const char* objectName, const QString& title,
                              std::vector<std::string> QuerySettings::* member);
    void refresh();
    void showEditors(bool isQuery, bool showsText);
    void showPlaceholders();
    std::optional<Span> toScriptSpan(Span ruleSpan) const;
    bool forwardPastedRule(const std::string& text);
    void setPlaceholders(std::vector<Placeholder> placeholders, const QString& undoText);
    void commitPlaceholderRow(int row);
    void addPlaceholder();
    void removePlaceholder();
    void inferFromReply();

    Document& m_document;
    RuleSelection& m_ruleSelection;
    QuerySession& m_querySession;
    CodeEdit& m_textEditor;
    Query m_query;
    LuaEdit* m_luaEdit;
    QTableWidget* m_placeholderTable;
    QSplitter* m_splitView;
    Notice* m_notice;
    QToolButton* m_textModeButton = nullptr;
    QLineEdit* m_keysField = nullptr;
    QLineEdit* m_argumentsField = nullptr;
    JobRunner m_inferenceJob;
};

} // namespace matchbench::ui
