// The English description of the selected rule, and the manual page of its dialect. Clicking an example adds
// it as a rule.
#pragma once

#include "core/dialects/dialect.h"
#include "ui/base/widgets.h"

class QTextBrowser;

namespace matchbench::ui {

class RuleSelection;

class ReferencePanel : public QWidget {
    Q_OBJECT

public:
    explicit ReferencePanel(RuleSelection& ruleSelection);

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void refresh();
    void loadPage();
    void applyPageStyle();

    RuleSelection& m_ruleSelection;
    QLabel* m_descriptionLabel;
    QTextBrowser* m_pageBrowser;
    const Dialect* m_dialect = nullptr;
    QStringList m_examples;
};

} // namespace matchbench::ui
