// Exports rules in an engine's file format. Shows a preview that has passed the round-trip check, and the
// omitted rules.
#pragma once

#include "core/rule_files/export.h"
#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"

#include <QDialog>
#include <expected>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;

namespace matchbench::ui {

class CodeEdit;
class Document;
class RuleSelection;
class Samples;

class ExportDialog : public QDialog {
    Q_OBJECT

public:
    // `configPath` is the broker config whose whole policy can be converted, or empty.
    ExportDialog(const Document& document, const Samples& samples, const RuleSelection& ruleSelection,
                 QString configPath, QWidget* parent);

private:
    // Null if a policy conversion is selected.
    const ExportFormat* findSelectedFormat() const;
    QLineEdit* addVersionField(const char* objectName, const QString& label);
    void addPolicyFormats();
    void startPolicyConversion();
    void onFormatSelected();
    void refresh();
    void showResult(const std::expected<ExportResult, std::string>& result);
    void updateButtons();
    void saveToFile();

    const Document& m_document;
    const Samples& m_samples;
    QString m_configPath;
    std::size_t m_selectedRuleId;
    QFormLayout* m_form;
    QComboBox* m_formatComboBox;
    QComboBox* m_scopeComboBox;
    QComboBox* m_permissionComboBox;
    QLabel* m_permissionLabel;
    CodeEdit* m_preview;
    Notice* m_omittedNotice;
    QCheckBox* m_partialCheckBox;
    Notice* m_warningNotice;
    QLineEdit* m_sourceVersionEdit = nullptr;
    QLineEdit* m_targetVersionEdit = nullptr;
    QPushButton* m_copyButton = nullptr;
    QPushButton* m_saveButton = nullptr;
    ExportResult m_export;
    JobRunner m_job;
};

} // namespace matchbench::ui
