// Shows the diff of a rule file before it is written.
#pragma once

#include "core/workspace/rule_checks.h"

#include <QDialog>

#include <span>
#include <string>

namespace matchbench::ui {

class WriteDialog : public QDialog {
    Q_OBJECT

public:
    // With `engineRejections` or `brokenExpectations`, writing is not the default action.
    WriteDialog(const QString& path, const std::string& diff, const QStringList& accessChanges,
                std::span<const std::string> engineRejections,
                std::span<const ExpectationResult> brokenExpectations, QWidget* parent);
};

} // namespace matchbench::ui
