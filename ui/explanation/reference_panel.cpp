#include "ui/explanation/reference_panel.h"

#include "core/explain/description.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"

#include <QFile>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextBrowser>
#include <utility>

namespace matchbench::ui {

ReferencePanel::ReferencePanel(RuleSelection& ruleSelection)
    : m_ruleSelection(ruleSelection), m_descriptionLabel(makeWrappingLabel("ruleDescription")),
      m_pageBrowser(new QTextBrowser) {
    m_pageBrowser->setObjectName("reference");
    m_pageBrowser->setAccessibleName(tr("Reference"));
    m_pageBrowser->setOpenLinks(false);
    m_pageBrowser->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_pageBrowser->document()->setDocumentMargin(10);
    m_pageBrowser->document()->setIndentWidth(16);
    QVBoxLayout* column = makeColumnLayout(this, 12, 8);
    column->addWidget(m_descriptionLabel);
    column->addWidget(m_pageBrowser, 1);
    setFocusProxy(m_pageBrowser);
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &ReferencePanel::refresh);
    connect(m_pageBrowser, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
        if (url.scheme() == "example") {
            m_ruleSelection.addRules({{{}, m_dialect, m_examples.value(url.path().toInt()).toStdString()}},
                                     tr("Add Example"));
        }
    });
}

void ReferencePanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void ReferencePanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        m_dialect = nullptr;
        refresh();
    }
}

void ReferencePanel::refresh() {
    if (!isVisible()) {
        return;
    }
    const RuleEntry* rule = m_ruleSelection.getSelectedRule();
    m_descriptionLabel->setText(
        rule != nullptr && rule->compiled->matcher ? toQString(describeRule(*rule->compiled)) : QString());
    m_descriptionLabel->setVisible(!m_descriptionLabel->text().isEmpty());
    const Dialect* fallbackDialect = m_dialect != nullptr ? m_dialect : getDialects().front();
    const Dialect* dialect = rule != nullptr ? rule->saved->dialect : fallbackDialect;
    if (std::exchange(m_dialect, dialect) != dialect) {
        loadPage();
    }
}

// An example is a list item that starts with code and a colon, or a fenced block.
void ReferencePanel::loadPage() {
    static const QRegularExpression exampleRegex(R"(^- `([^`\n]+)`:|^```\w*\n((?s).*?)\n```$)",
                                                 QRegularExpression::MultilineOption);
    QFile file(":/dialects/" + toQString(m_dialect->id) + ".md");
    const QString source = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    QString markdown;
    qsizetype copyOffset = 0;
    m_examples.clear();
    for (const QRegularExpressionMatch& match : exampleRegex.globalMatch(source)) {
        const QString link = "(example:" + QString::number(m_examples.size()) + ')';
        const bool isFencedBlock = match.captured(1).isEmpty();
        m_examples += match.captured(isFencedBlock ? 2 : 1);
        markdown += source.mid(copyOffset, match.capturedStart() - copyOffset) +
                    (isFencedBlock ? match.captured() + "\n\n[" + tr("Try it") + ']' + link
                                   : "- [`" + m_examples.back() + "`]" + link + ':');
        copyOffset = match.capturedEnd();
    }
    m_pageBrowser->setMarkdown(markdown + source.mid(copyOffset));
    applyPageStyle();
}

// Overrides Qt's Markdown defaults: large headings, no paragraph spacing, and code that does not wrap.
void ReferencePanel::applyPageStyle() {
    for (QTextBlock block = m_pageBrowser->document()->begin(); block.isValid(); block = block.next()) {
        QTextCursor cursor(block);
        QTextBlockFormat blockFormat = block.blockFormat();
        const bool isCode = blockFormat.hasProperty(QTextFormat::BlockCodeLanguage);
        blockFormat.setNonBreakableLines(false);
        blockFormat.setTopMargin(blockFormat.headingLevel() > 1 ? 12 : 0);
        blockFormat.setBottomMargin(isCode ? 0 : 5);
        cursor.setBlockFormat(blockFormat);
        for (const QTextLayout::FormatRange& range : block.textFormats()) {
            QTextCharFormat charFormat = range.format;
            charFormat.clearProperty(QTextFormat::FontPointSize);
            if (blockFormat.headingLevel() > 0) {
                charFormat.setProperty(QTextFormat::FontSizeAdjustment,
                                       blockFormat.headingLevel() == 1 ? 1 : 0);
            } else if (isCode || charFormat.fontFixedPitch() ||
                       charFormat.hasProperty(QTextFormat::FontFamilies)) {
                charFormat.setFontFamilies(getCodeFont().families());
                charFormat.setForeground(getForegroundColor(charFormat.isAnchor() ? Hue::Blue : Hue::Teal));
            }
            cursor.setPosition(block.position() + range.start);
            cursor.setPosition(block.position() + range.start + range.length, QTextCursor::KeepAnchor);
            cursor.setCharFormat(charFormat);
        }
    }
}

} // namespace matchbench::ui
