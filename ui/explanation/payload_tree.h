// One message as a tree of fields. A field's context menu adds a predicate on that field to the selected
// rule.
#pragma once

#include "core/messages/field.h"
#include "core/messages/message.h"
#include "core/text/literal.h"

#include <QTreeWidget>

namespace matchbench::ui {

class RuleSelection;

// Built on a worker thread, with limits on row count and text size, so that a large payload does not block
// the GUI thread.
struct FieldRow {
    int depth = 0;
    QString name;
    QString text;
    Kind kind = Kind::Null;
    std::optional<Field> field; // Nullopt inside an array, which a path cannot address.
    Value value;
};

std::vector<FieldRow> makeFieldRows(const Message& message);

class PayloadTree : public QTreeWidget {
    Q_OBJECT

public:
    explicit PayloadTree(RuleSelection& ruleSelection);

    void setRows(std::vector<FieldRow> rows);
    // Selects `field`, or its nearest ancestor that exists.
    void selectField(const Field& field);

protected:
    void contextMenuEvent(QContextMenuEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void applyValueColors();

    RuleSelection& m_ruleSelection;
    std::vector<FieldRow> m_rows;
    std::vector<QTreeWidgetItem*> m_items;
};

} // namespace matchbench::ui
