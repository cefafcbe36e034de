// Small modal dialogs.
#pragma once

#include <QDialogButtonBox>
#include <QMessageBox>

#include <optional>
#include <string>

namespace matchbench::ui {

// Returns nullopt if the user cancels.
std::optional<std::string> promptForMessages(QWidget* parent, const QString& title, const std::string& text);
void showAboutDialog(QWidget* parent);
QMessageBox::StandardButton showQuestionDialog(QWidget* parent, const QString& question,
                                               const QString& detail, QMessageBox::StandardButtons buttons,
                                               QMessageBox::StandardButton defaultButton);

} // namespace matchbench::ui
