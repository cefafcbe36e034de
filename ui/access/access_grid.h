// The decisions of the chosen action for each user of the config and each key of the messages. Computed only
// while it is visible.
#pragma once

#include "core/match/verdict.h"
#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"

#include <QAbstractTableModel>

class QTableView;

namespace matchbench::ui {

class AccessController;
class Samples;

struct AccessGridCells {
    std::vector<std::optional<std::string>> usernames; // Null is anonymous.
    std::vector<std::string> keys;
    std::vector<Verdict> verdicts; // One row of `usernames` for each of `keys`.
    std::size_t omittedUserCount = 0;
    bool hasOmittedKeys = false;
};

class AccessGridModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    const AccessGridCells& getCells() const { return m_cells; }
    void setCells(AccessGridCells cells);
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    AccessGridCells m_cells;
};

class AccessGrid : public QWidget {
    Q_OBJECT

public:
    AccessGrid(const Samples& samples, AccessController& accessController);

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitKeyColumn();
    void refresh();
    void showCells(AccessGridCells cells);

    const Samples& m_samples;
    AccessController& m_accessController;
    QLabel* m_heading;
    AccessGridModel* m_model;
    QTableView* m_view;
    QLabel* m_omissionLabel;
    JobRunner m_job;
};

} // namespace matchbench::ui
