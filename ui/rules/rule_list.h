// The list of rules with their match counts, and the summary rows for the whole rule set.
#pragma once

#include "core/match/verdict.h"

#include <QAbstractListModel>
#include <QWidget>

class QTableView;
class QTreeWidget;

namespace matchbench::ui {

class Document;
class MatchController;
class RuleSelection;

class RuleListModel : public QAbstractListModel {
    Q_OBJECT

public:
    enum ExtraRole { DetailRole = Qt::UserRole, CountRole, HasNameRole, IsPermissionRole };

    RuleListModel(const Document& document, const RuleSelection& ruleSelection,
                  const MatchController& matchController, QObject* parent);
    int rowCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    const VerdictCounts* findVerdictCounts(std::size_t index) const;
    void refreshSelectedRow();
    void refreshAllRows();

    const Document& m_document;
    const RuleSelection& m_ruleSelection;
    const MatchController& m_matchController;
};

class RuleList : public QWidget {
    Q_OBJECT

public:
    RuleList(const Document& document, RuleSelection& ruleSelection, MatchController& matchController);
    QWidget& getListView();

signals:
    void addRequested();
    void ruleActivated();

private:
    void syncSelection();
    void showSummary();
    void selectSummaryRow(int row);

    RuleSelection& m_ruleSelection;
    MatchController& m_matchController;
    QTableView* m_ruleView;
    QTreeWidget* m_summaryList;
    bool m_isSyncing = false;
};

} // namespace matchbench::ui
