// An arc diagram of the inclusion and overlap relations among a few rules.
#pragma once

#include "core/analysis/comparison.h"

#include <QWidget>

namespace matchbench::ui {

class RelationDiagram : public QWidget {
    Q_OBJECT

public:
    struct Edge {
        int firstRow;
        int secondRow;
        Relation relation; // Of firstRow to secondRow.
    };

    RelationDiagram();
    void setRelations(QStringList ruleNames, std::vector<Edge> edges);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    int getRowHeight() const { return fontMetrics().height() + 8; }

    QStringList m_ruleNames;
    std::vector<Edge> m_edges;
};

} // namespace matchbench::ui
