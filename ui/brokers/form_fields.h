// The fields and layouts of the broker dialogs.
#pragma once

#include <QStringList>

#include <initializer_list>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;
class QPlainTextEdit;
class QVBoxLayout;
class QWidget;

namespace matchbench::ui {

QLineEdit* makeLineEdit(const char* objectName, const QString& accessibleName,
                        const QString& placeholderText = {});
QComboBox* makeComboBox(const char* objectName, const QString& accessibleName, const QStringList& items = {});
QCheckBox* makeCheckBox(const char* objectName, const QString& text);
QPlainTextEdit* makeTextEditor(const char* objectName, const QString& accessibleName, int lineCount);
QFormLayout* makeFormLayout();
// The first of `fields` takes the spare width, and the mnemonic of `title`.
void addFormRow(QFormLayout& form, const QString& title, std::initializer_list<QWidget*> fields);
void setFormRowVisible(QFormLayout& form, QWidget* field, bool isVisible);
// The dialog of `column` then follows the height of its visible rows.
void fitDialogToContent(QVBoxLayout& column, int width);

} // namespace matchbench::ui
