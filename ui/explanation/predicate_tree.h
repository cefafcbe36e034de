// The predicates of a content rule on one message, each with its verdict, the actual value and the number of
// messages that satisfy it.
#pragma once

#include "core/explain/explanation.h"

#include <QTreeWidget>

namespace matchbench::ui {

class PredicateTree : public QTreeWidget {
    Q_OBJECT

public:
    PredicateTree();

    void setSteps(std::vector<PredicateStep> steps);
    // `passCounts` is NearMisses::matchCountByNode, or empty until that has been computed.
    void setPassCounts(std::span<const std::size_t> passCounts);

signals:
    void stepSelected(const matchbench::PredicateStep& step);

private:
    std::vector<PredicateStep> m_steps;
    std::vector<QTreeWidgetItem*> m_items;
};

} // namespace matchbench::ui
