#include "ui/query/script_editor.h"

#include "core/messages/redis_arguments.h"
#include "core/redis/lua/syntax.h"
#include "core/redis/placeholder_inference.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTableWidget>

#include <algorithm>
#include <format>

namespace matchbench::ui {
namespace {

enum PlaceholderColumn { PlaceholderKeyColumn, PlaceholderTypeColumn };

class FieldTypeDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                          const QModelIndex& /*index*/) const override {
        auto* comboBox = new QComboBox(parent);
        for (const std::string_view typeName : fieldTypeNames) {
            comboBox->addItem(toQString(typeName));
        }
        auto* delegate = const_cast<FieldTypeDelegate*>(this); // Signals are not const.
        connect(comboBox, &QComboBox::activated, delegate, [delegate, comboBox] {
            emit delegate->commitData(comboBox);
            emit delegate->closeEditor(comboBox);
        });
        return comboBox;
    }
};

void showScriptInputs(QLineEdit& field, const std::vector<std::string>& inputs) {
    if (splitRedisArguments(field.text().toStdString()) != inputs) {
        field.setText(toQString(ScriptCall{.arguments = inputs}.formatCommand()));
    }
}

} // namespace

ScriptEditor::ScriptEditor(Document& document, RuleSelection& ruleSelection, QuerySession& querySession,
                           CodeEdit& textEditor)
    : m_document(document), m_ruleSelection(ruleSelection), m_querySession(querySession),
      m_textEditor(textEditor), m_luaEdit(new LuaEdit("luaEditor")),
      m_placeholderTable(new QTableWidget(0, 2)), m_splitView(new QSplitter),
      m_notice(new Notice("scriptNotice")) {
    m_luaEdit->setAccessibleName(tr("Lua script"));
    m_luaEdit->setPlaceholderText(tr("Type or paste a Lua script or a query"));
    m_luaEdit->setLineRange(7, 10);
    m_luaEdit->setReplacementHandler([this](const std::string& text) { return forwardPastedRule(text); });
    m_splitView->addWidget(m_luaEdit);
    m_splitView->addWidget(makePlaceholderPane());
    m_splitView->setCollapsible(0, false);
    m_splitView->setStretchFactor(0, 4);
    m_splitView->setStretchFactor(1, 1);
    m_splitView->setSizes({450, 170});
    m_splitView->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    m_keysField = makeInputField("scriptKeys", tr("KEYS"), &QuerySettings::keys);
    m_argumentsField = makeInputField("scriptArguments", tr("ARGV"), &QuerySettings::arguments);
    m_textModeButton = makeButton(tr("As text"), "editQueryText", this, [this] { refresh(); });
    m_textModeButton->setCheckable(true);
    m_textModeButton->setToolTip(tr("Edit the script and its placeholders as one text"));
    QVBoxLayout* column = makeColumnLayout(this, 0, 5);
    column->addWidget(m_splitView);
    column->addLayout(makeRowLayout({makeLabel(tr("KEYS"), "muted"), m_keysField,
                                     makeLabel(tr("ARGV"), "muted"), m_argumentsField, m_textModeButton}));
    column->addWidget(m_notice);
    connect(&ruleSelection, &RuleSelection::ruleSelected, this,
            [this] { m_textModeButton->setChecked(false); });
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &ScriptEditor::refresh);
    connect(&ruleSelection, &RuleSelection::highlightRequested, this,
            [this](Span span) { m_luaEdit->setHighlight(toScriptSpan(span)); });
    connect(m_luaEdit, &CodeEdit::textEdited, this, [this] {
        const std::string text = formatQuery({m_luaEdit->getText(), {}, m_query.placeholders});
        m_document.editRule(
            *m_ruleSelection.getSelectedRuleIndex(), tr("Edit Script"),
            [&](SavedRule& rule) { rule.text = text; }, Document::UndoMode::Coalesced);
    });
    hide();
}

QWidget* ScriptEditor::makePlaceholderPane() {
    m_placeholderTable->setObjectName("placeholders");
    m_placeholderTable->setAccessibleName(tr("Placeholders"));
    m_placeholderTable->setHorizontalHeaderLabels({tr("Field"), tr("Type")});
    m_placeholderTable->setItemDelegateForColumn(PlaceholderTypeColumn, new FieldTypeDelegate(this));
    m_placeholderTable->setSelectionMode(QAbstractItemView::SingleSelection);
    m_placeholderTable->setEditTriggers(m_placeholderTable->editTriggers() |
                                        QAbstractItemView::SelectedClicked);
    m_placeholderTable->setShowGrid(false);
    m_placeholderTable->setWordWrap(false);
    m_placeholderTable->setTabKeyNavigation(false);
    m_placeholderTable->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_placeholderTable->verticalHeader()->hide();
    m_placeholderTable->verticalHeader()->setMinimumSectionSize(0);
    m_placeholderTable->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    m_placeholderTable->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    m_placeholderTable->horizontalHeader()->setSectionResizeMode(PlaceholderKeyColumn, QHeaderView::Stretch);
    m_placeholderTable->setColumnWidth(PlaceholderTypeColumn,
                                       fontMetrics().horizontalAdvance("BYTE_ARRAY") + 10);
    connect(m_placeholderTable, &QTableWidget::cellChanged, this, &ScriptEditor::commitPlaceholderRow);
    QToolButton* inferButton =
        makeButton(tr("Infer"), "inferPlaceholders", this, [this] { inferFromReply(); });
    inferButton->setToolTip(tr("Replace the placeholders with the fields and types of the reply"));
    auto* pane = new QWidget;
    QVBoxLayout* column = makeColumnLayout(pane, 0, 3);
    column->setContentsMargins(4, 0, 0, 0);
    column->addWidget(m_placeholderTable, 1);
    QToolButton* addButton = makeButton("+", "addPlaceholder", this, [this] { addPlaceholder(); });
    QToolButton* removeButton = makeButton("−", "removePlaceholder", this, [this] { removePlaceholder(); });
    for (const auto& [button, title] : {std::pair(addButton, tr("Add a placeholder")),
                                        std::pair(removeButton, tr("Remove the selected placeholder"))}) {
        button->setToolTip(title);
        button->setAccessibleName(title);
    }
    column->addLayout(makeRowLayout({inferButton, nullptr, addButton, removeButton}));
    return pane;
}

QLineEdit* ScriptEditor::makeInputField(const char* objectName, const QString& title,
                                        std::vector<std::string> QuerySettings::* member) {
    auto* field = new QLineEdit;
    field->setObjectName(objectName);
    field->setAccessibleName(title);
    field->setToolTip(tr("The elements of %1, separated by spaces and quoted as in redis-cli").arg(title));
    connect(field, &QLineEdit::textEdited, this, [this, title, member](const QString& text) {
        if (const auto inputs = splitRedisArguments(text.toStdString())) {
            m_document.editRule(
                *m_ruleSelection.getSelectedRuleIndex(), tr("Edit %1").arg(title),
                [&](SavedRule& rule) { rule.query.*member = *inputs; }, Document::UndoMode::Coalesced);
        } else {
            m_notice->showMessage(
                Severity::Error,
                tr("%1 has a quoted element that is unterminated or not followed by a space. "
                   "Its previous value is used.")
                    .arg(title));
        }
    });
    return field;
}

void ScriptEditor::refresh() {
    m_inferenceJob.cancel();
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    if (entry == nullptr || !entry->saved->dialect->isQuery()) {
        showEditors(false, true);
        return;
    }
    const SavedRule& rule = *entry->saved;
    Diagnostics ignoredDiagnostics;
    m_query = parseQueryLeniently(rule.text, ignoredDiagnostics);
    const bool canBeSplit = trimWhitespace(formatQuery(m_query)) == trimWhitespace(rule.text);
    // The button stays checked once the query is well-formed, so that the editor does not change while
    // typing.
    m_textModeButton->setChecked(m_textModeButton->isChecked() || !canBeSplit);
    m_textModeButton->setEnabled(canBeSplit);
    m_notice->clear();
    m_luaEdit->setText(m_query.script);
    m_luaEdit->setHighlight(std::nullopt);
    Diagnostics scriptDiagnostics;
    for (const Diagnostic& diagnostic : entry->compiled->diagnostics) {
        if (const auto span = toScriptSpan(diagnostic.span); span && !rule.text.empty()) {
            scriptDiagnostics.emplace_back(diagnostic).span = *span;
        }
    }
    m_luaEdit->setDiagnostics(std::move(scriptDiagnostics));
    showPlaceholders();
    showScriptInputs(*m_keysField, rule.query.keys);
    showScriptInputs(*m_argumentsField, rule.query.arguments);
    showEditors(true, m_textModeButton->isChecked());
}

void ScriptEditor::showEditors(bool isQuery, bool showsText) {
    QWidget* const activeEditor = showsText ? &m_textEditor : m_luaEdit;
    QWidget* const inactiveEditor = showsText ? m_luaEdit : &m_textEditor;
    const bool movesFocus = window()->focusWidget() == inactiveEditor;
    m_textEditor.setFocusProxy(nullptr); // A hidden text editor passes its focus to the Lua editor.
    QWidget* const splitView = m_splitView;
    (showsText ? &m_textEditor : splitView)->show();
    if (isQuery) {
        show();
    }
    if (movesFocus) {
        activeEditor->setFocus();
    }
    (showsText ? splitView : &m_textEditor)->hide();
    m_textEditor.setFocusProxy(showsText ? nullptr : m_luaEdit);
    setVisible(isQuery);
}

// Reuses the items, because it also runs while the table commits one of them.
void ScriptEditor::showPlaceholders() {
    const QSignalBlocker blocker(m_placeholderTable);
    m_placeholderTable->setRowCount(static_cast<int>(m_query.placeholders.size()));
    for (int row = 0; row < m_placeholderTable->rowCount(); ++row) {
        const Placeholder& placeholder = m_query.placeholders[static_cast<std::size_t>(row)];
        QAbstractItemModel& model = *m_placeholderTable->model();
        model.setData(model.index(row, PlaceholderKeyColumn), toQString(placeholder.key));
        model.setData(model.index(row, PlaceholderTypeColumn), toQString(getFieldTypeName(placeholder.type)));
    }
}

std::optional<Span> ScriptEditor::toScriptSpan(Span ruleSpan) const {
    const Span scriptSpan = m_query.scriptSpan;
    return ruleSpan.begin >= scriptSpan.begin && ruleSpan.end <= scriptSpan.end
               ? std::optional(Span{ruleSpan.begin - scriptSpan.begin, ruleSpan.end - scriptSpan.begin})
               : std::nullopt;
}

// A whole query, or a rule of another dialect, replaces the rule as it does in the text editor.
bool ScriptEditor::forwardPastedRule(const std::string& text) {
    const Dialect* dialect = detectDialect(text);
    const bool isRule =
        !isPlainScript(text) || (dialect != nullptr && !dialect->isQuery() && checkLuaSyntax(text));
    if (!isRule || replaceAll(QApplication::clipboard()->text().toStdString(), "\r\n", "\n") != text) {
        return false;
    }
    m_textEditor.selectAll();
    m_textEditor.paste();
    return true;
}

void ScriptEditor::setPlaceholders(std::vector<Placeholder> placeholders, const QString& undoText) {
    const std::string text = formatQuery({m_query.script, {}, std::move(placeholders)});
    const SavedRule& rule = *m_ruleSelection.getSelectedRule()->saved;
    // A .lua file cannot store placeholders, so they go into a new rule.
    if (const LinkedFile* file = m_document.getWorkspace().findFile(rule);
        file != nullptr && isPlainScript(rule.text) && file->formatId == "lua") {
        m_ruleSelection.addRules(
            {{.dialect = rule.dialect, .text = text, .query = {rule.query.keys, rule.query.arguments}}},
            undoText);
    } else {
        m_ruleSelection.setRuleText(text, undoText);
    }
}

void ScriptEditor::commitPlaceholderRow(int row) {
    // An open cell editor also commits when it is hidden because another kind of rule was selected.
    if (const RuleEntry* entry = m_ruleSelection.getSelectedRule();
        entry == nullptr || !entry->saved->dialect->isQuery()) {
        return;
    }
    const auto getCellText = [&](int column) {
        return m_placeholderTable->item(row, column)->text().toStdString();
    };
    const std::string key = getCellText(PlaceholderKeyColumn);
    if (!isValidPlaceholderKey(key)) {
        showPlaceholders();
        m_notice->showMessage(Severity::Error,
                              tr("%1 cannot be the key of a placeholder.").arg(toQString(quoteExcerpt(key))));
        return;
    }
    std::vector<Placeholder> placeholders = m_query.placeholders;
    Placeholder& placeholder = placeholders[static_cast<std::size_t>(row)];
    placeholder = {key, parseFieldType(getCellText(PlaceholderTypeColumn)).value_or(placeholder.type)};
    setPlaceholders(std::move(placeholders), tr("Edit Placeholder"));
}

void ScriptEditor::addPlaceholder() {
    std::vector<Placeholder> placeholders = m_query.placeholders;
    std::string key = "field";
    for (int suffix = 2; std::ranges::contains(placeholders, key, &Placeholder::key); ++suffix) {
        key = std::format("field{}", suffix);
    }
    placeholders.push_back({key});
    setPlaceholders(std::move(placeholders), tr("Add Placeholder"));
    m_placeholderTable->setCurrentCell(m_placeholderTable->rowCount() - 1, PlaceholderKeyColumn);
    m_placeholderTable->editItem(m_placeholderTable->currentItem());
}

void ScriptEditor::removePlaceholder() {
    const int row = m_placeholderTable->currentRow();
    if (row < 0) {
        m_notice->showMessage(Severity::Note, tr("Select the placeholder to remove."));
        return;
    }
    std::vector<Placeholder> placeholders = m_query.placeholders;
    placeholders.erase(placeholders.begin() + row);
    setPlaceholders(std::move(placeholders), tr("Remove Placeholder"));
}

void ScriptEditor::inferFromReply() {
    const std::shared_ptr<const RecordSet> records = m_querySession.getCurrentRecords();
    if (!records) {
        m_notice->showMessage(Severity::Note, tr("The script has no reply yet."));
        return;
    }
    m_inferenceJob.start(
        [records](const JobRunner::Context&) { return inferPlaceholders(records->getScriptResult()); },
        [this](std::expected<std::vector<Placeholder>, std::string> placeholders) {
            if (!placeholders) {
                m_notice->showMessage(Severity::Error,
                                      tr("No placeholders were inferred. %1")
                                          .arg(toQString(escapeAndTruncate(placeholders.error(), 600))));
            } else {
                setPlaceholders(std::move(*placeholders), tr("Infer Placeholders"));
            }
        });
}

} // namespace matchbench::ui
