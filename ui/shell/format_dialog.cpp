#include "ui/shell/format_dialog.h"

#include "core/messages/credentials.h"
#include "core/messages/line_decorations.h"
#include "core/messages/logs/pattern_proposal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QShortcut>
#include <QTextBlock>
#include <QTreeWidget>

#include <algorithm>
#include <utility>

namespace matchbench::ui {
namespace {

constexpr std::size_t maxPreviewRowCount = 200;

// Returns the first complete lines of `source`, as a line pattern sees them.
std::string readLeadingLines(const SampleSource& source) {
    constexpr std::size_t maxSampleBytes = 65536;
    const InputResult rawInput =
        source.path.isEmpty() ? makeMemoryInput(source.text) : makeFileInput(source.path);
    if (!rawInput) {
        return {};
    }
    const Input input = makeDecodingInput(makeDecompressingInput(*rawInput));
    std::string text;
    std::string buffer(maxSampleBytes, '\0');
    for (std::size_t byteCount = 1; byteCount > 0 && text.size() < maxSampleBytes;) {
        byteCount = input(buffer).value_or(0);
        text.append(buffer, 0, byteCount);
    }
    if (text.size() >= maxSampleBytes && contains(text, '\n')) {
        text.resize(text.rfind('\n') + 1);
    }
    return redactCredentials(LineDecorations{hasTerminalEscapeSequences(text)}.removeFrom(text));
}

QStringList formatPreviewRow(const Message& message, std::size_t lineNumber) {
    constexpr std::size_t maxCellBytes = 200;
    QStringList metadata;
    for (const auto& [name, value] : message.metadata) {
        metadata += toQString(escapeAndTruncate(name) + '=' + escapeAndTruncate(value));
    }
    const bool isReadable = message.errorScope == ParseErrorScope::None;
    return {QString::number(lineNumber), toQString(escapeAndTruncate(message.time)),
            toQString(escapeAndTruncate(message.key.value_or(""), maxCellBytes)),
            toQString(isReadable ? escapeAndTruncate(message.payload, maxCellBytes) : message.errorMessage),
            metadata.join(", ")};
}

} // namespace

FormatDialog::FormatDialog(const SampleSource& source, QWidget* parent)
    : QDialog(parent), m_sampleView(new QPlainTextEdit), m_formatComboBox(new QComboBox),
      m_keyEndComboBox(new QComboBox),
      m_patternEdit(new QLineEdit(toQString(source.formatOptions.linePattern))),
      m_keyFieldEdit(new QLineEdit(toQString(source.formatOptions.keyField))),
      m_unwrapCheckBox(new QCheckBox(tr("&Take payloads out of their envelopes"))),
      m_preview(makeTree("formatPreview", tr("The messages as they will be read"), 5)),
      m_statusNotice(new Notice("formatStatus")) {
    setWindowTitle(tr("Read As"));
    resize(860, 600);
    m_sampleView->setObjectName("sampleLines");
    m_sampleView->setAccessibleName(tr("The first lines. Select the key in one of them."));
    m_sampleView->setReadOnly(true);
    m_sampleView->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    m_sampleView->setTabChangesFocus(true);
    m_sampleView->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_sampleView->setFont(getCodeFont());

    m_formatComboBox->setObjectName("format");
    m_formatComboBox->addItem(tr("Detect it"), QString());
    for (const Format& format : getFormats()) {
        m_formatComboBox->addItem(toQString(format.id) + ": " + toQString(format.title),
                                  toQString(format.id));
    }
    m_formatComboBox->setCurrentIndex(
        std::max(0, m_formatComboBox->findData(toQString(source.formatOptions.format))));
    m_formatComboBox->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_keyEndComboBox->setObjectName("keyEnd");
    m_keyEndComboBox->addItems(
        {tr("Detect it"), tr("At the first space"), tr("Before the JSON, or at the last space")});
    m_keyEndComboBox->setCurrentIndex(std::to_underlying(source.formatOptions.keyEnd));
    m_patternEdit->setObjectName("linePattern");
    m_patternEdit->setFont(getCodeFont());
    m_patternEdit->setClearButtonEnabled(true);
    m_patternEdit->setPlaceholderText(tr("A regular expression with the named groups key, payload and time"));
    m_keyFieldEdit->setObjectName("keyField");
    m_keyFieldEdit->setPlaceholderText(tr("key, topic or subject"));
    m_unwrapCheckBox->setChecked(source.formatOptions.unwrapEnvelopes);
    m_preview->setHeaderLabels({tr("Line"), tr("Time"), tr("Key"), tr("Payload"), tr("Metadata")});
    m_preview->setHeaderHidden(false);
    m_preview->setRootIsDecorated(false);

    auto* grid = new QGridLayout;
    const auto addField = [grid](const QString& labelText, QWidget* field, int row, int column,
                                 int columnSpan) {
        auto* label = new QLabel(labelText);
        label->setBuddy(field);
        grid->addWidget(label, row, column);
        grid->addWidget(field, row, column + 1, 1, columnSpan);
    };
    addField(tr("Line &pattern:"), m_patternEdit, 0, 0, 3);
    addField(tr("&Format:"), m_formatComboBox, 1, 0, 1);
    addField(tr("Key &end:"), m_keyEndComboBox, 1, 2, 1);
    addField(tr("&Key field:"), m_keyFieldEdit, 2, 0, 1);
    grid->addWidget(m_unwrapCheckBox, 2, 2, 1, 2);
    grid->setColumnStretch(1, 1);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    m_okButton = buttons->button(QDialogButtonBox::Ok);
    QVBoxLayout* column = makeColumnLayout(this, 12, 8);
    column->addWidget(makeLabel(tr("%1. For a log that is not recognized, select the key in one line.")
                                    .arg(toQString(escapeAndTruncate(source.name)))));
    column->addWidget(m_sampleView, 2);
    column->addLayout(grid);
    column->addWidget(m_statusNotice);
    column->addWidget(m_preview, 3);
    column->addWidget(buttons);

    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    new QShortcut(Qt::CTRL | Qt::Key_Return, this, m_okButton, &QPushButton::click);
    connect(m_sampleView, &QPlainTextEdit::selectionChanged, this,
            &FormatDialog::proposePatternFromSelection);
    for (QLineEdit* edit : {m_patternEdit, m_keyFieldEdit}) {
        connect(edit, &QLineEdit::textChanged, this, &FormatDialog::updatePreview);
    }
    for (QComboBox* comboBox : {m_formatComboBox, m_keyEndComboBox}) {
        connect(comboBox, &QComboBox::currentIndexChanged, this, &FormatDialog::updatePreview);
    }
    connect(m_unwrapCheckBox, &QCheckBox::toggled, this, &FormatDialog::updatePreview);
    m_sampleJob.start([source](const JobRunner::Context&) { return readLeadingLines(source); },
                      [this](std::string sample) { showSample(std::move(sample)); });
}

FormatOptions FormatDialog::getOptions() const {
    return {m_formatComboBox->currentData().toString().toStdString(), m_keyFieldEdit->text().toStdString(),
            m_unwrapCheckBox->isChecked(), m_patternEdit->text().toStdString(),
            static_cast<KeyEnd>(m_keyEndComboBox->currentIndex())};
}

void FormatDialog::showSample(std::string sample) {
    m_sample = std::move(sample);
    m_sampleView->setPlainText(toQString(m_sample));
    updatePreview();
}

void FormatDialog::proposePatternFromSelection() {
    const QTextCursor cursor = m_sampleView->textCursor();
    const QTextBlock block = m_sampleView->document()->findBlock(cursor.selectionStart());
    if (!cursor.hasSelection() || cursor.selectionEnd() >= block.position() + block.length()) {
        return;
    }
    const QString text = block.text();
    const Span keySpan{toUtf8Offset(text, cursor.selectionStart() - block.position()),
                       toUtf8Offset(text, cursor.selectionEnd() - block.position())};
    std::vector<std::string_view> lines = splitString(m_sample, '\n');
    lines.resize(std::min(lines.size(), maxPreviewRowCount));
    for (std::string_view& line : lines) {
        line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    }
    m_patternEdit->setText(toQString(proposeLinePattern(text.toStdString(), keySpan, lines)));
}

void FormatDialog::updatePreview() {
    const FormatOptions options = getOptions();
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_formatComboBox, m_keyEndComboBox, m_unwrapCheckBox}) {
        widget->setEnabled(options.linePattern.empty());
    }
    m_previewJob.start(
        [sample = m_sample, options](const JobRunner::Context&) { return loadCapture(sample, options); },
        [this](const Capture& capture) { showPreview(capture); });
}

void FormatDialog::showPreview(const Capture& capture) {
    m_preview->clear();
    for (std::size_t row = 0; row < std::min(capture.store.size(), maxPreviewRowCount); ++row) {
        const Message message = capture.store.getMessage(row);
        auto* item =
            new QTreeWidgetItem(m_preview, formatPreviewRow(message, capture.store.getLineNumber(row)));
        if (message.errorScope != ParseErrorScope::None) {
            item->setIcon(3, getIcon(Severity::Warning));
        }
    }
    constexpr int maxColumnWidth = 320;
    for (int column = 0; column < 4; ++column) {
        m_preview->header()->setSectionResizeMode(column, QHeaderView::Interactive);
        m_preview->resizeColumnToContents(column);
        m_preview->setColumnWidth(column, std::min(m_preview->columnWidth(column) + 8, maxColumnWidth));
    }
    // Without a reader the options are invalid. With one, a later part of the source may have messages.
    m_okButton->setEnabled(capture.detectedFormat.reader != nullptr || m_patternEdit->text().isEmpty());
    const std::size_t malformedCount = capture.store.getMalformedRowCount();
    if (capture.error) {
        m_statusNotice->showMessage(Severity::Error, toQString(*capture.error));
    } else if (capture.detectedFormat.format == unknownFormatId) {
        m_statusNotice->showMessage(
            Severity::Warning,
            tr("The format was not recognized. Select the key in a line above, or choose a format."));
    } else {
        QString text = tr("These lines give %1, read as %2.")
                           .arg(toQString(formatCount(capture.store.size() - malformedCount, "message")),
                                toQString(capture.detectedFormat.description));
        text += malformedCount > 0
                    ? tr(" %1 could not be read.").arg(toQString(formatCount(malformedCount, "line")))
                    : QString();
        for (const ReaderWarning& warning : capture.detectedFormat.warnings) {
            text += ' ' + toQString(warning.toString());
        }
        m_statusNotice->showMessage(malformedCount > 0 ? Severity::Warning : Severity::Note, text);
    }
}

} // namespace matchbench::ui
