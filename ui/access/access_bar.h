// Chooses the client and the action that the message table decides, or else the view of pattern matches.
#pragma once

#include "ui/base/widgets.h"
#include "ui/session/access_context.h"

class QComboBox;
class QLineEdit;

namespace matchbench::ui {

class AccessController;
class MatchController;
class RuleSelection;

class AccessBar : public QWidget {
    Q_OBJECT

public:
    AccessBar(const RuleSelection& ruleSelection, AccessController& accessController,
              MatchController& matchController);

private:
    struct AttributeField {
        QLineEdit* lineEdit = nullptr;
        std::string AccessQuery::* member = nullptr;
    };

    QLineEdit* makeAttributeField(const char* objectName, const QString& title,
                                  std::string AccessQuery::* member);
    void editQuery(const std::function<void(AccessQuery&)>& modifyQuery);
    void refresh();
    void refreshConfigs();
    void refreshUsers();
    void refreshActions();
    void refreshAttributeFields();
    void refreshNotice();
    bool isAttributeRelevant(std::string AccessQuery::* member) const;

    const RuleSelection& m_ruleSelection;
    AccessController& m_accessController;
    MatchController& m_matchController;
    QComboBox* m_viewComboBox;
    QComboBox* m_configComboBox;
    QComboBox* m_userComboBox;
    QComboBox* m_actionComboBox;
    QLabel* m_patternLabel;
    std::vector<AttributeField> m_attributeFields;
    Notice* m_errorNotice;
    std::vector<std::string> m_listedUsernames;
};

} // namespace matchbench::ui
