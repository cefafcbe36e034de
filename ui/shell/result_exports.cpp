#include "ui/shell/result_exports.h"

#include "core/dialects/dialect.h"
#include "ui/base/text_conversion.h"
#include "ui/session/notifier.h"
#include "ui/session/samples.h"

#include <QFileDialog>

#include <numeric>

namespace matchbench::ui {

std::optional<std::pair<QString, MessageExportFormat>>
ResultExports::promptForExportTarget(const QString& title) {
    QString selectedFilter;
    const QString path = QFileDialog::getSaveFileName(
        m_window, title, {}, tr("JSON Lines (*.jsonl);;CSV (*.csv)"), &selectedFilter);
    if (const auto overwriteError = m_samples.findOverwriteError(path)) {
        m_notifier.notify(Severity::Error, *overwriteError);
        return std::nullopt;
    }
    const bool isCsv = path.endsWith(".csv", Qt::CaseInsensitive) ||
                       (selectedFilter.contains(".csv") && !path.endsWith(".jsonl"));
    return path.isEmpty() ? std::nullopt
                          : std::optional(std::pair(path, isCsv ? MessageExportFormat::Csv
                                                                : MessageExportFormat::JsonLines));
}

void ResultExports::reportWriteStatus(const Status& writeStatus) {
    m_notifier.notify(writeStatus ? Severity::Note : Severity::Error,
                      writeStatus ? tr("Exported.") : toQString(writeStatus.error()));
}

void ResultExports::exportMessageRows(SampleSetPtr samples, std::shared_ptr<const RowIndices> rows) {
    const std::size_t rowCount = rows ? rows->size() : samples->store.size();
    if (rowCount == 0) {
        m_notifier.notify(Severity::Note, tr("There are no messages to export."));
    } else if (const auto target =
                   promptForExportTarget(tr("Export %1 Messages").arg(formatGroupedInteger(rowCount)))) {
        m_exportJob.start(
            [samples = std::move(samples), rows = std::move(rows),
             target](const JobRunner::Context& context) {
                RowIndices allRows(rows ? 0 : samples->store.size());
                std::iota(allRows.begin(), allRows.end(), 0);
                allRows = samples->sortForDisplay(allRows);
                return writeFile(target->first, [&](const ByteWriter& writer) {
                    return exportMessages(samples->store, rows ? *rows : allRows, target->second, writer,
                                          context.stopToken);
                });
            },
            [this](const Status& writeStatus) { reportWriteStatus(writeStatus); });
    }
}

void ResultExports::exportRecords() {
    const auto records = m_querySession.canRun() ? m_querySession.getResult().records : nullptr;
    if (!records || !records->getError().empty()) {
        const Dialect* queryDialect = *std::ranges::find_if(getDialects(), &Dialect::isQuery);
        m_notifier.notify(
            Severity::Note,
            tr("Only a %1 that succeeded has records to export.").arg(toQString(queryDialect->title)));
    } else if (const auto target = promptForExportTarget(tr("Export Records"))) {
        m_exportJob.start(
            [records, target](const JobRunner::Context&) {
                return writeFile(target->first, target->second == MessageExportFormat::Csv
                                                    ? records->toCsv()
                                                    : records->toJsonLines());
            },
            [this](const Status& writeStatus) { reportWriteStatus(writeStatus); });
    }
}

} // namespace matchbench::ui
