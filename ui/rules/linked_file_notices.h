// Reports unreadable linked files, unwritten changes, and conflicts of the selected rule with its file.
#pragma once

#include "ui/base/widgets.h"

namespace matchbench::ui {

class Document;
class RuleSelection;

class LinkedFileNotices : public QWidget {
    Q_OBJECT

public:
    LinkedFileNotices(Document& document, RuleSelection& ruleSelection);

signals:
    void writeRequested(const QString& path);
    void unlinkRequested(const QString& path);

private:
    void refresh();
    void showFileState();
    void showRuleState();
    void resolveConflict(bool keepsEdit);

    Document& m_document;
    RuleSelection& m_ruleSelection;
    Notice* m_readErrorNotice;
    Notice* m_changesNotice;
    Notice* m_ruleNotice;
    Notice* m_keepEditNotice;
};

} // namespace matchbench::ui
