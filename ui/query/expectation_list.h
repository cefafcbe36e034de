// The expectations of the selected query with their results on the samples, and the menu that adds one.
#pragma once

#include "ui/query/query_session.h"

#include <QWidget>

class QMenu;
class QTreeWidget;

namespace matchbench::ui {

class QueryExpectationList : public QWidget {
    Q_OBJECT

public:
    QueryExpectationList(Document& document, const RuleSelection& ruleSelection, QuerySession& querySession);

    // `recordIndex` is that of the selected record of the current result.
    void populateMenu(QMenu& menu, std::optional<std::size_t> recordIndex);

private:
    void refresh();
    void addExpectation(const QueryExpectation& expectation);
    void removeCurrentExpectation();

    Document& m_document;
    const RuleSelection& m_ruleSelection;
    QuerySession& m_querySession;
    QTreeWidget* m_tree;
};

} // namespace matchbench::ui
