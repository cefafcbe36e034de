// The side panel with the raw reply of the selected query and the Redis calls of its script.
#pragma once

#include "ui/query/query_session.h"

#include <QAbstractTableModel>
#include <QWidget>

class QLabel;
class QTreeView;

namespace matchbench::ui {

class CodeEdit;

class ScriptCallModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    void setRecords(std::shared_ptr<const RecordSet> records);
    const ScriptCall& getCall(const QModelIndex& index) const;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::shared_ptr<const RecordSet> m_records;
};

class ReplyPanel : public QWidget {
    Q_OBJECT

public:
    ReplyPanel(RuleSelection& ruleSelection, QuerySession& querySession);

private:
    void refresh();
    void showCall(const QModelIndex& index);

    RuleSelection& m_ruleSelection;
    QuerySession& m_querySession;
    CodeEdit* m_replyView;
    ScriptCallModel* m_callModel;
    QTreeView* m_callList;
    QLabel* m_callNote;
    CodeEdit* m_callView;
};

} // namespace matchbench::ui
