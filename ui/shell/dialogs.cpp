#include "ui/shell/dialogs.h"

#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/rules/code_edit.h"

#include <QShortcut>
#include <QTextBrowser>
#include <QTextTable>

namespace matchbench::ui {
namespace {

bool execWithButtonBox(QDialog& dialog, QVBoxLayout* column) {
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    new QShortcut(Qt::CTRL | Qt::Key_Return, &dialog, &dialog, &QDialog::accept);
    column->addWidget(buttons);
    return dialog.exec() == QDialog::Accepted;
}

} // namespace

std::optional<std::string> promptForMessages(QWidget* parent, const QString& title, const std::string& text) {
    QDialog dialog(parent);
    dialog.setWindowTitle(title);
    dialog.resize(640, 280);
    auto* editor = new CodeEdit("messageText");
    editor->setAccessibleName(title);
    editor->setPlaceholderText("fleet/r1/battery {\"level\": 87}");
    editor->setText(text);
    editor->setUndoRedoEnabled(true);
    QVBoxLayout* column = makeColumnLayout(&dialog, 12, 8);
    column->addWidget(editor);
    column->addWidget(
        makeLabel(QObject::tr("A key, a JSON value, or a key and its payload. Press %1 to confirm.")
                      .arg(QKeySequence(Qt::CTRL | Qt::Key_Return).toString(QKeySequence::NativeText)),
                  "muted"));
    return execWithButtonBox(dialog, column) ? std::optional(editor->getText()) : std::nullopt;
}

void showAboutDialog(QWidget* parent) {
    QDialog dialog(parent);
    dialog.setWindowTitle(QObject::tr("About Matchbench"));
    dialog.resize(560, 600);
    auto* icon = new QLabel;
    icon->setPixmap(getApplicationIcon().pixmap(56));
    auto* heading = new QHBoxLayout;
    heading->setSpacing(12);
    heading->addWidget(icon);
    heading->addWidget(
        makeLabel(QObject::tr("Matchbench %1\nFind out why a subscription does or does not fire.")
                      .arg(MATCHBENCH_VERSION)),
        1);
    auto* licenseBrowser = new QTextBrowser;
    licenseBrowser->setAccessibleName(QObject::tr("Licences"));
    licenseBrowser->document()->setDocumentMargin(10);
    licenseBrowser->setSource(QUrl("qrc:/licences.md"));
    for (QTextFrame* frame : licenseBrowser->document()->rootFrame()->childFrames()) {
        QTextTableFormat tableFormat = frame->frameFormat().toTableFormat();
        tableFormat.setBorder(0);
        tableFormat.setCellPadding(3);
        tableFormat.setMargin(6);
        frame->setFrameFormat(tableFormat);
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    QVBoxLayout* column = makeColumnLayout(&dialog, 12, 10);
    column->addLayout(heading);
    column->addWidget(licenseBrowser);
    column->addWidget(buttons);
    dialog.exec();
}

QMessageBox::StandardButton showQuestionDialog(QWidget* parent, const QString& question,
                                               const QString& detail, QMessageBox::StandardButtons buttons,
                                               QMessageBox::StandardButton defaultButton) {
    QMessageBox messageBox(QMessageBox::Question, "Matchbench", question + "\n\n" + detail, buttons, parent);
    messageBox.setTextFormat(Qt::PlainText);
    messageBox.setDefaultButton(defaultButton);
    return static_cast<QMessageBox::StandardButton>(messageBox.exec());
}

} // namespace matchbench::ui
