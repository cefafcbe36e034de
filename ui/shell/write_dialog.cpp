#include "ui/shell/write_dialog.h"

#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QFileInfo>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSyntaxHighlighter>

namespace matchbench::ui {
namespace {

class DiffHighlighter : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    void highlightBlock(const QString& text) override {
        QTextCharFormat lineFormat;
        if (text.startsWith('+') || text.startsWith('-')) {
            lineFormat.setBackground(getBackgroundColor(text.startsWith('+') ? Hue::Green : Hue::Red));
        } else if (text.startsWith('@')) {
            lineFormat.setForeground(getForegroundColor(Hue::Muted));
        }
        setFormat(0, static_cast<int>(text.size()), lineFormat);
    }
};

QString describeBrokenExpectations(std::span<const ExpectationResult> results) {
    constexpr std::size_t maxListedCount = 8;
    if (results.empty()) {
        return {};
    }
    QStringList lines{
        WriteDialog::tr("This edit breaks %1:").arg(toQString(formatCount(results.size(), "expectation")))};
    for (const ExpectationResult& result : results.first(std::min(results.size(), maxListedCount))) {
        lines += toQString(result.ruleLabel + ": " + result.description);
    }
    if (results.size() > maxListedCount) {
        lines += WriteDialog::tr("… and %1 more").arg(formatGroupedInteger(results.size() - maxListedCount));
    }
    return lines.join('\n');
}

} // namespace

WriteDialog::WriteDialog(const QString& path, const std::string& diff, const QStringList& accessChanges,
                         std::span<const std::string> engineRejections,
                         std::span<const ExpectationResult> brokenExpectations, QWidget* parent)
    : QDialog(parent) {
    constexpr std::size_t maxRejectionCount = 5;
    setWindowTitle(tr("Write %1").arg(QFileInfo(path).fileName()));
    resize(760, 480);
    QLabel* heading = makeWrappingLabel("writeHeading");
    heading->setText(tr("These lines of %1 will change. All others stay as they are.")
                         .arg(QDir::toNativeSeparators(path)));
    auto* diffView = new QPlainTextEdit(toQString(diff));
    diffView->setObjectName("writeDiff");
    diffView->setAccessibleName(tr("Changes"));
    diffView->setReadOnly(true);
    diffView->setFont(getCodeFont());
    diffView->setTabStopDistance(4 * QFontMetricsF(getCodeFont()).horizontalAdvance(' '));
    new DiffHighlighter(diffView->document());
    auto* rejectionNotice = new Notice("writeRejections");
    auto* expectationNotice = new Notice("writeBrokenExpectations");
    const bool hasWarning = !engineRejections.empty() || !brokenExpectations.empty();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* writeButton =
        buttons->addButton(hasWarning ? tr("&Write Anyway") : tr("&Write"), QDialogButtonBox::AcceptRole);
    writeButton->setObjectName("writeConfirm");
    QVBoxLayout* column = makeColumnLayout(this, 12, 8);
    column->addWidget(heading);
    column->addWidget(diffView, 3);
    if (!accessChanges.isEmpty()) {
        auto* accessView = new QPlainTextEdit(accessChanges.join('\n'));
        accessView->setObjectName("writeAccessChanges");
        accessView->setAccessibleName(tr("Changes of access"));
        accessView->setReadOnly(true);
        column->addWidget(makeLabel(tr("EFFECT ON ACCESS"), "heading"));
        column->addWidget(accessView, 2);
    }
    column->addWidget(expectationNotice);
    column->addWidget(rejectionNotice);
    column->addWidget(buttons);
    expectationNotice->showMessage(Severity::Warning, describeBrokenExpectations(brokenExpectations));
    if (!engineRejections.empty()) {
        rejectionNotice->showMessage(
            Severity::Warning,
            tr("The engine would reject or skip this. Write it anyway?\n") +
                toQString(joinStrings(
                    engineRejections.first(std::min(engineRejections.size(), maxRejectionCount)), "\n")));
    }
    QPushButton* defaultButton = hasWarning ? buttons->button(QDialogButtonBox::Cancel) : writeButton;
    defaultButton->setDefault(true);
    defaultButton->setFocus();
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

} // namespace matchbench::ui
