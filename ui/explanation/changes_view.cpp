#include "ui/explanation/changes_view.h"

#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"

#include <QHeaderView>
#include <QTreeWidget>

namespace matchbench::ui {

std::optional<ChangeReport> buildChangeReport(const SampleSet& samples, std::size_t row,
                                              const Message& message) {
    constexpr std::size_t maxChangeCount = 50;
    const auto previousRow =
        findPreviousRowWithKey(samples.store, samples.getSourceBeginRow(samples.getSourceIndex(row)), row);
    if (!previousRow) {
        return std::nullopt;
    }
    const auto isPayloadKnown = [](const Message& candidate) {
        return candidate.errorScope == ParseErrorScope::None && candidate.omittedPart == OmittedPart::None;
    };
    const Message previous = samples.store.getMessage(*previousRow);
    if (!isPayloadKnown(previous) || !isPayloadKnown(message) ||
        (previous.payloadKind == PayloadKind::None && message.payloadKind == PayloadKind::None)) {
        return std::nullopt;
    }
    return ChangeReport{samples.getLineNumber(*previousRow),
                        comparePayloads(previous, message, maxChangeCount)};
}

ChangesView::ChangesView()
    : m_heading(makeWrappingLabel("changesHeading", "heading")),
      m_list(makeTree("changeList", tr("Changes since the previous message with this key"), 2)) {
    setObjectName("changes");
    m_list->setFont(getCodeFont());
    m_list->header()->setSectionResizeMode(0, QHeaderView::Fixed);
    m_list->header()->setSectionResizeMode(1, QHeaderView::Stretch);
    QVBoxLayout* column = makeColumnLayout(this, 0, 8);
    column->addWidget(m_heading);
    column->addWidget(m_list);
    hide();
}

void ChangesView::showReport(const std::optional<ChangeReport>& report) {
    setVisible(report.has_value());
    m_list->clear();
    if (!report) {
        return;
    }
    const auto& [changes, omittedCount] = report->payloadChanges;
    m_heading->setText((changes.empty() ? tr("PAYLOAD UNCHANGED SINCE LINE %1") : tr("CHANGED SINCE LINE %1"))
                           .arg(report->previousLineNumber));
    int pathWidth = 0;
    for (const PayloadChange& change : changes) {
        const QString path = change.path.empty() ? tr("payload") : toQString(change.path);
        const QString text = (change.oldValue ? toQString(*change.oldValue) : tr("(absent)")) + " → " +
                             (change.newValue ? toQString(*change.newValue) : tr("(absent)"));
        auto* item = new QTreeWidgetItem(m_list, {path, text});
        item->setToolTip(0, toToolTipText(path));
        item->setToolTip(1, toToolTipText(text));
        pathWidth = std::max(pathWidth, m_list->fontMetrics().horizontalAdvance(path));
    }
    if (omittedCount > 0) {
        m_list->addTopLevelItem(
            new QTreeWidgetItem({"…", tr("%1 more").arg(formatGroupedInteger(omittedCount))}));
    }
    m_list->setColumnWidth(0, std::min(pathWidth + 18, 130));
    fitHeightToRows(m_list, 5);
}

} // namespace matchbench::ui
