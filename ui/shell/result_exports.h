// Exports messages, or the records of a query, to a file that the user selects.
#pragma once

#include "core/assist/row_filter.h"
#include "core/workspace/message_export.h"
#include "ui/base/job_runner.h"
#include "ui/query/query_session.h"
#include "ui/session/sample_set.h"

namespace matchbench::ui {

class Notifier;
class Samples;

class ResultExports : public QObject {
    Q_OBJECT

public:
    ResultExports(const Samples& samples, Notifier& notifier, QuerySession& querySession, QWidget* window)
        : m_samples(samples), m_notifier(notifier), m_querySession(querySession), m_window(window) {}

    // Null `rows` exports all messages. The arguments are copies, because live input continues during the
    // prompt.
    void exportMessageRows(SampleSetPtr samples, std::shared_ptr<const RowIndices> rows);
    void exportRecords();

private:
    // Nullopt if the user cancels, or selects the workspace or a source of messages.
    std::optional<std::pair<QString, MessageExportFormat>> promptForExportTarget(const QString& title);
    void reportWriteStatus(const Status& writeStatus);

    const Samples& m_samples;
    Notifier& m_notifier;
    QuerySession& m_querySession;
    QWidget* m_window;
    JobRunner m_exportJob;
};

} // namespace matchbench::ui
