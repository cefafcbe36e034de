#include "ui/rules/rule_panel.h"

#include "core/analysis/lint.h"
#include "core/rule_files/export.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"
#include "ui/base/text_conversion.h"
#include "ui/rules/change_notice.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QFileInfo>
#include <QLineEdit>

namespace matchbench::ui {
namespace {

QString describeOrigin(const RuleEntry& entry) {
    const SavedRule& rule = *entry.saved;
    QStringList parts{toQString(rule.accessAttributes.describe())};
    if (rule.origin && !rule.origin->filePath.isEmpty()) {
        parts += (rule.origin->state == LinkState::Inserted ? RulePanel::tr("%1, new after line %2")
                                                            : RulePanel::tr("%1, line %2"))
                     .arg(QFileInfo(rule.origin->filePath).fileName())
                     .arg(rule.origin->line);
    }
    for (const RuleProperty& part : rule.dialect->getRuleProperties != nullptr && entry.compiled->isValid()
                                        ? rule.dialect->getRuleProperties(rule.text)
                                        : std::vector<RuleProperty>()) {
        parts += toQString(part.name + ' ' + toJson(part.value.getView()));
    }
    parts.removeAll(QString());
    return parts.join("  ·  ");
}

void setTextIfChanged(QLineEdit* lineEdit, const std::string& text) {
    if (lineEdit->text() != toQString(text)) {
        lineEdit->setText(toQString(text));
    }
}

} // namespace

RulePanel::RulePanel(Document& document, RuleSelection& ruleSelection, const MatchController& matchController,
                     Notifier& notifier)
    : m_document(document), m_ruleSelection(ruleSelection), m_matchController(matchController),
      m_editor(new RuleEditor(document, ruleSelection, matchController, notifier)),
      m_originLabel(makeWrappingLabel("ruleOrigin", "muted")) {
    QVBoxLayout* column = makeColumnLayout(this, 10, 5);
    column->addLayout(makeHeaderLayout());
    column->addWidget(m_editor);
    column->addWidget(makeCanonicalRow());
    column->addWidget(m_originLabel);
    for (Notice*& notice : m_diagnosticNotices) {
        notice = new Notice("diagnostic");
        column->addWidget(notice);
    }
    column->addWidget(new ChangeNotice(document, ruleSelection, matchController));
    setFocusProxy(m_editor);
    // An invalid rule keeps its own last canonical form, never that of the previous rule.
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, [this] { m_canonicalView->setText({}); });
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &RulePanel::refresh);
    connect(&matchController, &MatchController::viewOptionsChanged, this, &RulePanel::showPlaceholderFields);
    connect(&matchController, &MatchController::schemaChanged, this, &RulePanel::scheduleLint);
}

QLayout* RulePanel::makeHeaderLayout() {
    m_dialectComboBox = new QComboBox;
    m_dialectComboBox->setObjectName("dialect");
    m_dialectComboBox->setAccessibleName(tr("Dialect"));
    for (const Dialect* dialect : getDialects()) {
        m_dialectComboBox->addItem(toQString(dialect->title));
    }
    connect(m_dialectComboBox, &QComboBox::activated, this, [this](int index) {
        editSelectedRule(tr("Change Dialect"), [index](SavedRule& rule) {
            rule.dialect = getDialects()[static_cast<std::size_t>(index)];
        });
    });
    m_semanticsComboBox = new QComboBox;
    m_semanticsComboBox->setObjectName("reading");
    m_semanticsComboBox->setAccessibleName(tr("Reading"));
    m_semanticsComboBox->addItems({tr("Manual, where consistent"), tr("As the engine does")});
    m_semanticsComboBox->setToolTip(
        tr("The first reading follows the manual where that is clear, and the engine where the manual is "
           "silent or contradicts itself. The second is what the released engine does. Messages on which "
           "they differ are marked with ≠."));
    connect(m_semanticsComboBox, &QComboBox::activated, this, [this](int index) {
        editSelectedRule(tr("Change Reading"),
                         [index](SavedRule& rule) { rule.semantics = static_cast<Semantics>(index); });
    });
    const auto makeLineEdit = [this](const char* objectName, const QString& title,
                                     std::string& (*getMember)(SavedRule&)) {
        auto* lineEdit = new QLineEdit;
        lineEdit->setObjectName(objectName);
        lineEdit->setPlaceholderText(title);
        lineEdit->setAccessibleName(title);
        connect(lineEdit, &QLineEdit::textEdited, this, [this, getMember](const QString& text) {
            m_document.editRule(
                *m_ruleSelection.getSelectedRuleIndex(), tr("Edit Rule"),
                [&](SavedRule& rule) { getMember(rule) = text.toStdString(); },
                Document::UndoMode::Coalesced);
        });
        return lineEdit;
    };
    m_nameField =
        makeLineEdit("ruleName", tr("Name"), [](SavedRule& rule) -> std::string& { return rule.name; });
    m_userField = makeLineEdit("ruleUser", tr("User name for %u"),
                               [](SavedRule& rule) -> std::string& { return rule.accessAttributes.user; });
    m_clientIdField = makeLineEdit("ruleClient", tr("Client id for %c"), [](SavedRule& rule) -> std::string& {
        return rule.accessAttributes.clientId;
    });
    m_accessComboBox = new QComboBox;
    m_accessComboBox->setObjectName("ruleAccess");
    m_accessComboBox->setAccessibleName(tr("Access"));
    connect(m_accessComboBox, &QComboBox::activated, this, [this](int index) {
        editSelectedRule(tr("Change Access"),
                         [keyword = m_accessComboBox->itemText(index).toStdString()](SavedRule& rule) {
                             rule.accessAttributes.setAccessKeyword(keyword);
                         });
    });
    return makeRowLayout({m_dialectComboBox, m_accessComboBox, m_nameField, m_userField, m_clientIdField,
                          m_semanticsComboBox});
}

QWidget* RulePanel::makeCanonicalRow() {
    m_canonicalView = new CodeEdit("canonical");
    m_canonicalView->setAccessibleName(tr("Canonical form"));
    m_canonicalView->setReadOnly(true);
    m_canonicalView->setFocusPolicy(Qt::ClickFocus);
    m_canonicalView->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_expandButton = makeButton(tr("Unfold"), "expandCanonical", this, [this] { showCanonicalForm(); });
    m_expandButton->setCheckable(true);
    m_applyButton = makeButton(tr("Use"), "useCanonical", this, [this] { applyCanonicalForm(); });
    m_applyButton->setToolTip(tr("Replace the rule with its canonical form"));
    m_copyButton = makeButton(tr("Copy"), "copyCanonical", this, [this] { copyCanonicalForm(); });
    auto* row = new QWidget;
    row->setLayout(makeRowLayout(
        {makeLabel(tr("Canonical"), "muted"), m_canonicalView, m_expandButton, m_applyButton, m_copyButton}));
    row->layout()->setContentsMargins({});
    return row;
}

void RulePanel::editSelectedRule(const QString& undoText, const std::function<void(SavedRule&)>& modifyRule) {
    m_document.editRule(*m_ruleSelection.getSelectedRuleIndex(), undoText, modifyRule);
}

void RulePanel::insertBelowEditor(QWidget* widget) {
    static_cast<QBoxLayout*>(layout())->insertWidget(layout()->indexOf(m_editor) + 1, widget);
}

void RulePanel::focusNameField() {
    m_nameField->setFocus();
    m_nameField->selectAll();
}

void RulePanel::applyCanonicalForm() {
    if (m_applyButton->isEnabled()) {
        m_ruleSelection.setRuleText(*m_canonicalText, tr("Use Canonical Form"));
    }
}

void RulePanel::copyCanonicalForm() {
    if (m_copyButton->isEnabled()) {
        QApplication::clipboard()->setText(toQString(*m_canonicalText));
    }
}

bool RulePanel::applyFirstFix(Severity minSeverity) {
    const auto fixableDiagnostic = std::ranges::find_if(m_diagnostics, [&](const Diagnostic& diagnostic) {
        return diagnostic.fix && diagnostic.severity >= minSeverity;
    });
    if (fixableDiagnostic == m_diagnostics.end()) {
        return false;
    }
    m_ruleSelection.setRuleText(fixableDiagnostic->fix->edit.applyTo(m_editor->getText()), tr("Apply Fix"));
    return true;
}

void RulePanel::refresh() {
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    setVisible(entry != nullptr);
    if (entry == nullptr) {
        m_lintJob.cancel();
        m_diagnostics.clear();
        return;
    }
    const SavedRule& rule = *entry->saved;
    m_dialectComboBox->setCurrentIndex(
        static_cast<int>(std::ranges::find(getDialects(), rule.dialect) - getDialects().begin()));
    m_semanticsComboBox->setCurrentIndex(static_cast<int>(rule.semantics));
    m_semanticsComboBox->setVisible(rule.dialect->hasAlternativeSemantics);
    showAccessKeyword(rule);
    showPlaceholderFields();
    setTextIfChanged(m_nameField, rule.name);
    setTextIfChanged(m_userField, rule.accessAttributes.user);
    setTextIfChanged(m_clientIdField, rule.accessAttributes.clientId);
    m_originLabel->setText(describeOrigin(*entry));
    m_originLabel->setVisible(!m_originLabel->text().isEmpty());
    // Spans and fixes must refer to the editor's text, so a rule with substituted %u or %c is compiled again
    // without substitution.
    const Rule unsubstitutedRule = entry->compiled->text == rule.text && !rule.accessAttributes.isPattern
                                       ? Rule()
                                       : compile(*rule.dialect, rule.text, rule.semantics);
    const Rule& displayedRule = unsubstitutedRule.dialect != nullptr ? unsubstitutedRule : *entry->compiled;
    m_canonicalText = getCanonicalForm(displayedRule);
    showCanonicalForm();
    showDiagnostics(rule.text.empty() ? Diagnostics() : displayedRule.diagnostics);
    scheduleLint();
}

// Access decisions take the client from the access bar instead.
void RulePanel::showPlaceholderFields() {
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    const bool isPattern =
        entry != nullptr && entry->saved->accessAttributes.isPattern && !m_matchController.isAccessView();
    m_userField->setVisible(isPattern && contains(entry->saved->text, "%u"));
    m_clientIdField->setVisible(isPattern && contains(entry->saved->text, "%c"));
}

// Only a format with a keyword on each rule has an export format of the same id with permissions.
void RulePanel::showAccessKeyword(const SavedRule& rule) {
    const LinkedFile* file = m_document.getWorkspace().findFile(rule);
    const ExportFormat* format = file != nullptr ? findExportFormat(file->formatId) : nullptr;
    m_accessComboBox->clear();
    for (const std::string_view keyword :
         format != nullptr ? format->supportedPermissions : std::span<const std::string_view>()) {
        m_accessComboBox->addItem(toQString(keyword));
    }
    m_accessComboBox->setCurrentText(toQString(rule.accessAttributes.getAccessKeyword()));
    m_accessComboBox->setVisible(m_accessComboBox->count() > 0);
}

// A long canonical form is collapsed to one line by default, to leave space for the message table.
void RulePanel::showCanonicalForm() {
    const SavedRule& rule = *m_ruleSelection.getSelectedRule()->saved;
    const std::string text = m_canonicalText.value_or("");
    const bool isLong = contains(text, '\n') || text.size() > 150;
    const bool isCollapsed = isLong && !m_expandButton->isChecked();
    if (m_canonicalText || !m_matchController.isSnapshotStale()) {
        m_canonicalView->setLineWrapMode(isCollapsed ? QPlainTextEdit::NoWrap : QPlainTextEdit::WidgetWidth);
        m_canonicalView->setLineRange(1, isLong && !isCollapsed ? 10 : 3);
        m_canonicalView->setText(
            isCollapsed ? toQString(text.substr(0, findCharacterStart(text, 400))).simplified().toStdString()
                        : text);
        m_expandButton->setVisible(isLong);
    }
    m_canonicalView->setLexer(m_canonicalText ? rule.dialect->tokenizeRule : nullptr);
    m_canonicalView->setEnabled(m_canonicalText.has_value());
    m_applyButton->setEnabled(m_canonicalText && text != rule.text);
    m_copyButton->setEnabled(m_canonicalText.has_value());
}

void RulePanel::showDiagnostics(Diagnostics diagnostics) {
    constexpr std::size_t maxUnderlinedCount = 100;
    std::ranges::stable_sort(diagnostics, std::greater(), &Diagnostic::severity);
    const std::size_t diagnosticCount = diagnostics.size();
    diagnostics.resize(std::min(diagnosticCount, maxUnderlinedCount));
    m_diagnostics = std::move(diagnostics);
    m_editor->setDiagnostics(m_diagnostics);
    for (std::size_t i = 0; i < m_diagnosticNotices.size(); ++i) {
        if (i >= diagnosticCount) {
            m_diagnosticNotices[i]->clear();
            continue;
        }
        const Diagnostic& diagnostic = m_diagnostics[i];
        const QString overflowSuffix =
            i + 1 == m_diagnosticNotices.size() && diagnosticCount > m_diagnosticNotices.size()
                ? tr(" (and %1 more)").arg(formatGroupedInteger(diagnosticCount - m_diagnosticNotices.size()))
                : QString();
        const QString linePrefix =
            contains(m_editor->getText(), '\n')
                ? tr("Line %1: ").arg(computePosition(m_editor->getText(), diagnostic.span.begin).line)
                : QString();
        m_diagnosticNotices[i]->showMessage(
            diagnostic.severity, linePrefix + toQString(diagnostic.message) + overflowSuffix,
            diagnostic.fix ? toActionLabel(diagnostic.fix->title) : QString(), [this, fix = diagnostic.fix] {
                m_ruleSelection.setRuleText(fix->edit.applyTo(m_editor->getText()), tr("Apply Fix"));
            });
    }
}

void RulePanel::scheduleLint() {
    m_lintJob.cancel();
    const RulePtr rule =
        m_ruleSelection.getSelectedRule() != nullptr ? m_ruleSelection.getSelectedRule()->compiled : nullptr;
    if (rule && rule->getCondition() != nullptr) {
        m_lintJob.start(
            [rule, schema = m_matchController.getSchema()](const JobRunner::Context&) {
                Diagnostics diagnostics = schema->lintRule(*rule);
                for (const Diagnostics& additionalDiagnostics : {lintSingleRule(*rule), rule->diagnostics}) {
                    diagnostics.insert(diagnostics.end(), additionalDiagnostics.begin(),
                                       additionalDiagnostics.end());
                }
                return diagnostics;
            },
            [this](Diagnostics diagnostics) { showDiagnostics(std::move(diagnostics)); }, 2 * debounceDelay);
    }
}

} // namespace matchbench::ui
