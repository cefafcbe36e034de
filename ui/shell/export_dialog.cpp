#include "ui/shell/export_dialog.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/access/policy_export.h"
#include "ui/base/text_conversion.h"
#include "ui/rules/code_edit.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <expected>

namespace matchbench::ui {
namespace {

enum ExportScope { DialectScope, SelectedRuleScope };
enum ExportFormatRole { PolicyFormatRole = Qt::UserRole + 1, ExtensionRole };

constexpr std::size_t maxNoticeLineCount = 6;

QString joinTruncatedLines(std::span<const std::string> lines) {
    const QString overflowSuffix =
        lines.size() > maxNoticeLineCount
            ? ExportDialog::tr("\n… and %1 more").arg(formatGroupedInteger(lines.size() - maxNoticeLineCount))
            : QString();
    return toQString(joinStrings(lines.first(std::min(lines.size(), maxNoticeLineCount)), "\n")) +
           overflowSuffix;
}

} // namespace

ExportDialog::ExportDialog(const Document& document, const Samples& samples,
                           const RuleSelection& ruleSelection, QString configPath, QWidget* parent)
    : QDialog(parent), m_document(document), m_samples(samples), m_configPath(std::move(configPath)),
      m_selectedRuleId(ruleSelection.getSelectedRule() != nullptr ? ruleSelection.getSelectedRule()->id : 0),
      m_form(new QFormLayout), m_formatComboBox(new QComboBox), m_scopeComboBox(new QComboBox),
      m_permissionComboBox(new QComboBox), m_permissionLabel(new QLabel(tr("&Permission:"))),
      m_preview(new CodeEdit("exportPreview")), m_omittedNotice(new Notice("omittedRules")),
      m_partialCheckBox(new QCheckBox(tr("Export the &other rules without these"))),
      m_warningNotice(new Notice("exportWarnings")) {
    setWindowTitle(tr("Export Rules"));
    resize(720, 560);
    const Dialect& dialect =
        *(ruleSelection.getSelectedRule() != nullptr ? *ruleSelection.getSelectedRule() : document.getRule(0))
             .saved->dialect;
    m_formatComboBox->setObjectName("exportFormat");
    for (const ExportFormat& exportFormat : getExportFormats()) {
        if (exportFormat.serializeRules != nullptr &&
            (exportFormat.dialectId.empty() || exportFormat.dialectId == dialect.id)) {
            m_formatComboBox->addItem(toQString(exportFormat.title), toQString(exportFormat.id));
            m_formatComboBox->setItemData(m_formatComboBox->count() - 1, toQString(exportFormat.extension),
                                          ExtensionRole);
        }
    }
    addPolicyFormats();
    m_scopeComboBox->addItem(tr("All %1 rules").arg(toQString(dialect.title)), toQString(dialect.id));
    if (ruleSelection.getSelectedRule() != nullptr) {
        m_scopeComboBox->addItem(
            tr("Only %1").arg(toQString(ruleSelection.getSelectedRule()->saved->getLabel())));
    }
    m_permissionComboBox->setObjectName("exportPermission");
    m_permissionLabel->setBuddy(m_permissionComboBox);
    m_preview->setReadOnly(true);
    m_preview->setAccessibleName(tr("Preview"));
    m_preview->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_form->addRow(tr("&Format:"), m_formatComboBox);
    m_form->addRow(tr("&Rules:"), m_scopeComboBox);
    m_form->addRow(m_permissionLabel, m_permissionComboBox);
    m_sourceVersionEdit = addVersionField("exportSourceVersion", tr("Source &version:"));
    m_targetVersionEdit = addVersionField("exportTargetVersion", tr("&Target version:"));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    m_copyButton = buttons->addButton(tr("&Copy"), QDialogButtonBox::ActionRole);
    m_copyButton->setObjectName("exportCopy");
    m_saveButton = buttons->addButton(tr("&Save…"), QDialogButtonBox::ActionRole);
    QVBoxLayout* column = makeColumnLayout(this, 12, 8);
    column->addLayout(m_form);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_preview, m_omittedNotice, m_partialCheckBox,
                                                           m_warningNotice, buttons}) {
        column->addWidget(widget, widget == m_preview ? 1 : 0);
    }
    connect(m_formatComboBox, &QComboBox::currentIndexChanged, this, &ExportDialog::onFormatSelected);
    connect(m_scopeComboBox, &QComboBox::currentIndexChanged, this, &ExportDialog::refresh);
    connect(m_permissionComboBox, &QComboBox::currentIndexChanged, this, &ExportDialog::refresh);
    connect(m_partialCheckBox, &QCheckBox::toggled, this, &ExportDialog::updateButtons);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_copyButton, &QPushButton::clicked, this,
            [this] { QApplication::clipboard()->setText(toQString(m_export.text)); });
    connect(m_saveButton, &QPushButton::clicked, this, &ExportDialog::saveToFile);
    onFormatSelected();
}

QLineEdit* ExportDialog::addVersionField(const char* objectName, const QString& label) {
    auto* lineEdit = new QLineEdit;
    lineEdit->setObjectName(objectName);
    lineEdit->setPlaceholderText(tr("Every modelled version of the broker, or one such as 2.1"));
    m_form->addRow(label, lineEdit);
    connect(lineEdit, &QLineEdit::textEdited, this, &ExportDialog::refresh);
    return lineEdit;
}

void ExportDialog::addPolicyFormats() {
    const LinkedFile* config =
        m_configPath.isEmpty() ? nullptr : m_document.getWorkspace().findFileAt(m_configPath);
    if (config == nullptr) {
        return;
    }
    for (const auto& [formatId, title, extension] : std::initializer_list<std::array<QString, 3>>{
             {"mosquitto-acl", tr("a mosquitto ACL"), "acl"},
             {"mosquitto-dynsec", tr("mosquitto dynamic security"), "json"},
             {"nats-config", tr("a NATS server config"), "conf"},
             {"zenoh-config", tr("a Zenoh config"), "json5"}}) {
        if (formatId != toQString(config->formatId)) {
            m_formatComboBox->addItem(tr("The whole policy, converted to %1").arg(title));
            m_formatComboBox->setItemData(m_formatComboBox->count() - 1, formatId, PolicyFormatRole);
            m_formatComboBox->setItemData(m_formatComboBox->count() - 1, extension, ExtensionRole);
        }
    }
    // No list format can hold the permissions of these, and the bridge filters of a mosquitto.conf have none.
    if (isListedWord("nats-config mosquitto-dynsec mosquitto-conf", config->formatId)) {
        m_formatComboBox->setCurrentIndex(m_formatComboBox->findData("mosquitto-acl", PolicyFormatRole));
    }
}

const ExportFormat* ExportDialog::findSelectedFormat() const {
    return findExportFormat(m_formatComboBox->currentData().toString().toStdString());
}

void ExportDialog::startPolicyConversion() {
    using Result = std::expected<ExportResult, std::string>;
    showResult(ExportResult());
    m_warningNotice->showMessage(Severity::Note,
                                 tr("Converting the policy, and proving that it grants no more…"));
    m_job.start(
        [snapshot = m_document.getWorkspace(), path = m_configPath,
         request =
             PolicyExportRequest{m_formatComboBox->currentData(PolicyFormatRole).toString().toStdString(),
                                 m_sourceVersionEdit->text().toStdString(),
                                 m_targetVersionEdit->text().toStdString()}](
            const JobRunner::Context& context) -> Result {
            const Workspace workspace = snapshot.toWorkspace();
            const auto config = std::ranges::find(workspace.files, path, &LinkedFile::path);
            if (config == workspace.files.end()) {
                return std::unexpected(formatNativePath(path) + " is no longer open.");
            }
            return exportLinkedPolicy(loadLinkedPolicy(workspace, *config, PolicyVersion::WithUnwrittenEdits),
                                      request, context.stopToken);
        },
        [this](const Result& result) { showResult(result); });
}

void ExportDialog::onFormatSelected() {
    const QSignalBlocker blocker(m_permissionComboBox);
    m_permissionComboBox->clear();
    m_permissionComboBox->addItem(tr("Choose one for the rules that have none"), QString());
    const ExportFormat* format = findSelectedFormat();
    m_form->setRowVisible(m_scopeComboBox, format != nullptr);
    m_form->setRowVisible(m_sourceVersionEdit, format == nullptr);
    m_form->setRowVisible(m_targetVersionEdit, format == nullptr);
    m_targetVersionEdit->clear(); // It was a version of another broker.
    for (const std::string_view permission :
         format != nullptr ? format->supportedPermissions : std::span<const std::string_view>()) {
        m_permissionComboBox->addItem(toQString(permission), toQString(permission));
    }
    refresh();
}

void ExportDialog::refresh() {
    const ExportFormat* format = findSelectedFormat();
    if (format == nullptr) {
        startPolicyConversion();
        return;
    }
    const Dialect* dialect = findDialect(m_scopeComboBox->itemData(DialectScope).toString().toStdString());
    const std::size_t ruleId = m_scopeComboBox->currentIndex() == SelectedRuleScope ? m_selectedRuleId : 0;
    const auto isSelected = [dialect, ruleId](const SavedRule& rule) {
        return ruleId != 0 ? rule.id == ruleId : rule.dialect == dialect;
    };
    m_export = {};
    updateButtons();
    m_job.start(
        [workspace = m_document.getWorkspace(), isSelected, format,
         permission =
             m_permissionComboBox->currentData().toString().toStdString()](const JobRunner::Context&) {
            return exportRules(*format, {workspace.toWorkspace(), permission, {}, isSelected});
        },
        [this](const std::expected<ExportResult, std::string>& result) { showResult(result); });
}

void ExportDialog::showResult(const std::expected<ExportResult, std::string>& result) {
    constexpr std::size_t maxPreviewBytes = 200'000;
    m_export = result.value_or(ExportResult());
    m_preview->setText(m_export.text.size() > maxPreviewBytes
                           ? m_export.text.substr(0, findCharacterStart(m_export.text, maxPreviewBytes)) +
                                 "\n…"
                           : m_export.text);
    QString errorMessage;
    if (!result) {
        errorMessage = toQString(result.error());
    } else if (!m_export.omittedRules.empty()) {
        errorMessage = tr("Cannot be exported:\n") + joinTruncatedLines(m_export.omittedRules);
    }
    if (!errorMessage.isEmpty() && !m_configPath.isEmpty() && findSelectedFormat() != nullptr) {
        errorMessage += tr("\nTo keep users and actions, choose a format that converts the whole policy.");
    }
    m_omittedNotice->showMessage(Severity::Error, errorMessage);
    const bool hasHiddenWarnings = m_export.warnings.size() > maxNoticeLineCount;
    m_warningNotice->showMessage(
        Severity::Warning, joinTruncatedLines(m_export.warnings),
        hasHiddenWarnings ? tr("Copy all") : QString(),
        [this] { QApplication::clipboard()->setText(toQString(joinStrings(m_export.warnings, "\n"))); });
    const bool shouldShowPermission = m_export.needsPermission || m_permissionComboBox->currentIndex() > 0;
    m_permissionComboBox->setVisible(shouldShowPermission);
    m_permissionLabel->setVisible(shouldShowPermission);
    m_partialCheckBox->setChecked(false);
    updateButtons();
}

void ExportDialog::updateButtons() {
    const bool isReady =
        !m_export.text.empty() && (m_export.omittedRules.empty() || m_partialCheckBox->isChecked());
    m_partialCheckBox->setVisible(!m_export.text.empty() && !m_export.omittedRules.empty());
    m_copyButton->setEnabled(isReady);
    m_saveButton->setEnabled(isReady);
}

void ExportDialog::saveToFile() {
    const QString path = QFileDialog::getSaveFileName(
        this, windowTitle(), "rules." + m_formatComboBox->currentData(ExtensionRole).toString());
    if (path.isEmpty()) {
        return;
    }
    // An export has only the rules of a file, so it would destroy the rest.
    if (const auto overwriteError = m_samples.findOverwriteError(path)) {
        m_warningNotice->showMessage(Severity::Error, *overwriteError);
    } else if (const Status writeStatus = writeFile(path, m_export.text); writeStatus) {
        accept();
    } else {
        m_warningNotice->showMessage(Severity::Error, toQString(writeStatus.error()));
    }
}

} // namespace matchbench::ui
