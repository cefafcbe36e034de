#include "ui/brokers/form_fields.h"

#include "ui/base/theme.h"
#include "ui/base/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace matchbench::ui {

QLineEdit* makeLineEdit(const char* objectName, const QString& accessibleName,
                        const QString& placeholderText) {
    auto* field = new QLineEdit;
    field->setObjectName(objectName);
    field->setAccessibleName(accessibleName);
    field->setPlaceholderText(placeholderText);
    field->setMaxLength(INT_MAX); // The default would truncate a long key or token.
    return field;
}

QComboBox* makeComboBox(const char* objectName, const QString& accessibleName, const QStringList& items) {
    auto* comboBox = new QComboBox;
    comboBox->setObjectName(objectName);
    comboBox->setAccessibleName(accessibleName);
    comboBox->addItems(items);
    return comboBox;
}

QCheckBox* makeCheckBox(const char* objectName, const QString& text) {
    auto* checkBox = new QCheckBox(text);
    checkBox->setObjectName(objectName);
    return checkBox;
}

QPlainTextEdit* makeTextEditor(const char* objectName, const QString& accessibleName, int lineCount) {
    auto* editor = new QPlainTextEdit;
    editor->setObjectName(objectName);
    editor->setAccessibleName(accessibleName);
    editor->setFont(getCodeFont());
    editor->setTabChangesFocus(true);
    editor->setFixedHeight(lineCount * QFontMetrics(getCodeFont()).lineSpacing() + 14);
    return editor;
}

QFormLayout* makeFormLayout() {
    auto* form = new QFormLayout;
    form->setHorizontalSpacing(12);
    form->setVerticalSpacing(8);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    return form;
}

void addFormRow(QFormLayout& form, const QString& title, std::initializer_list<QWidget*> fields) {
    auto* container = new QWidget;
    QHBoxLayout* row = makeRowLayout(fields);
    row->setContentsMargins({});
    row->setStretch(0, 1);
    container->setLayout(row);
    QLabel* label = makeLabel(title);
    label->setBuddy(*fields.begin());
    form.addRow(label, container);
}

void setFormRowVisible(QFormLayout& form, QWidget* field, bool isVisible) {
    form.setRowVisible(field->parentWidget(), isVisible);
}

void fitDialogToContent(QVBoxLayout& column, int width) {
    column.addStrut(width);
    column.setSizeConstraint(QLayout::SetFixedSize);
}

} // namespace matchbench::ui
