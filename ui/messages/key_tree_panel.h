// The message keys as a tree, with the message count, match ratio and last value of each node, and for live
// input its rate and age. Selecting a node filters the table by its key prefix.
#pragma once

#include "ui/base/job_runner.h"
#include "ui/messages/key_statistics.h"

#include <QAbstractItemModel>
#include <QCache>
#include <QTreeView>

#include <set>

namespace matchbench::ui {

class MatchController;
class RuleSelection;
class Samples;

class KeyTreeModel : public QAbstractItemModel {
    Q_OBJECT

public:
    // The last three are display texts, and empty where they do not apply.
    enum Role { MatchRatioRole = Qt::UserRole, LastValueRole, RateRole, AgeRole };

    using QAbstractItemModel::QAbstractItemModel;

    // Null until the first setStatistics().
    const std::shared_ptr<const KeyStatistics>& getStatistics() const { return m_statistics; }
    const KeyTree& getTree() const { return *m_statistics->tree; }
    // Resets the model if the tree is another one. Otherwise, the caller must repaint the view.
    void setStatistics(std::shared_ptr<const KeyStatistics> statistics);
    // Whether the last message with exactly the key of `index` is from a live input.
    bool isLiveKey(const QModelIndex& index) const;
    QModelIndex findKeyIndex(std::string_view key) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    QString formatLastValue(KeyTree::NodeId id) const;
    QString describeNode(const QModelIndex& index) const;

    std::shared_ptr<const KeyStatistics> m_statistics;
    mutable QCache<KeyTree::NodeId, QString> m_lastValueCache{200};
};

class KeyTreePanel : public QWidget {
    Q_OBJECT

public:
    KeyTreePanel(const Samples& samples, const RuleSelection& ruleSelection,
                 MatchController& matchController);

signals:
    void treeChanged(const std::shared_ptr<const matchbench::KeyTree>& tree);

private:
    void refresh();
    void showStatistics(std::shared_ptr<const KeyStatistics> statistics);
    void applyKeyFilter(const QModelIndex& index);

    const Samples& m_samples;
    const RuleSelection& m_ruleSelection;
    MatchController& m_matchController;
    KeyTreeModel* m_model;
    QTreeView* m_treeView;
    std::set<std::string> m_expandedKeys;
    std::set<std::string> m_collapsedKeys; // Not expanded automatically.
    QTimer m_ageTimer;
    bool m_isRestoring = false;
    JobRunner m_job;
};

} // namespace matchbench::ui
