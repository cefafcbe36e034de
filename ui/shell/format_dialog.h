// Chooses how one source is read, with a preview. Selecting the key in a sample line proposes a line pattern.
#pragma once

#include "core/workspace/workspace.h"
#include "ui/base/job_runner.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;
class QTreeWidget;

namespace matchbench::ui {

class Notice;

class FormatDialog : public QDialog {
    Q_OBJECT

public:
    FormatDialog(const SampleSource& source, QWidget* parent);

    FormatOptions getOptions() const;

private:
    void showSample(std::string sample);
    void proposePatternFromSelection();
    void updatePreview();
    void showPreview(const Capture& capture);

    std::string m_sample; // The first lines of the source.
    QPlainTextEdit* m_sampleView;
    QComboBox* m_formatComboBox;
    QComboBox* m_keyEndComboBox;
    QLineEdit* m_patternEdit;
    QLineEdit* m_keyFieldEdit;
    QCheckBox* m_unwrapCheckBox;
    QTreeWidget* m_preview;
    Notice* m_statusNotice;
    QPushButton* m_okButton = nullptr;
    JobRunner m_sampleJob;
    JobRunner m_previewJob;
};

} // namespace matchbench::ui
