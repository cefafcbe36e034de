// Lists what changed in the payload since the previous message with the same key in the same source.
#pragma once

#include "core/assist/payload_changes.h"
#include "ui/session/sample_set.h"

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace matchbench::ui {

struct ChangeReport {
    std::size_t previousLineNumber = 0;
    PayloadChanges payloadChanges;
};

// `message` is that of `row`. Nullopt if there is no previous message, or either payload is unknown. Any
// thread.
std::optional<ChangeReport> buildChangeReport(const SampleSet& samples, std::size_t row,
                                              const Message& message);

class ChangesView : public QWidget {
    Q_OBJECT

public:
    ChangesView();

    // Hides the view if `report` is nullopt.
    void showReport(const std::optional<ChangeReport>& report);

private:
    QLabel* m_heading;
    QTreeWidget* m_list;
};

} // namespace matchbench::ui
