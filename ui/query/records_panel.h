// The typed records of the selected query, with their source, errors and warnings.
#pragma once

#include "ui/query/server_bar.h"

#include <QAbstractTableModel>

class QTableView;

namespace matchbench::ui {

class CodeEdit;
class RuleSelection;

class RecordsModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    void setRecords(std::shared_ptr<const RecordSet> records);
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::shared_ptr<const RecordSet> m_records;
};

class RecordsPanel : public QWidget {
    Q_OBJECT

public:
    RecordsPanel(Document& document, const RuleSelection& ruleSelection, QuerySession& querySession);
    ServerBar& getServerBar() { return *m_serverBar; }

private:
    void refresh();

    QuerySession& m_querySession;
    Notice* m_statusNotice;
    Notice* m_warningNotice;
    RecordsModel* m_model;
    QTableView* m_table;
    CodeEdit* m_replyView; // Replaces the table for a plain script.
    ServerBar* m_serverBar;
};

} // namespace matchbench::ui
