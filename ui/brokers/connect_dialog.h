// Edits the settings of a broker connection, and selects or deletes saved profiles. It connects to nothing.
#pragma once

#include "ui/base/job_runner.h"
#include "ui/brokers/broker_profiles.h"

#include <QDialog>

#include <optional>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;
class QToolButton;

namespace matchbench::ui {

class Notice;

class ConnectDialog : public QDialog {
    Q_OBJECT

public:
    // Shows `initialProfile`, or else the most recently used profile.
    ConnectDialog(const std::optional<BrokerProfile>& initialProfile, QWidget* parent);

    // Its settings include the secret. Its name is empty unless it is to be saved.
    BrokerProfile getProfile() const;
    void accept() override;

private:
    void buildForm();
    QLineEdit* addFileRow(const QString& title, const char* objectName, const QString& placeholderText);
    void reloadProfileList();
    void showProfile(const BrokerProfile& profile);
    void applyPastedUrl();
    void updateProtocolFields();
    void checkModule();
    void discardStoredSecret();
    void detachSavedProfile();
    BrokerProtocol getProtocol() const;

    std::vector<BrokerProfile> m_profiles;
    QFormLayout* m_form;
    QComboBox* m_profileComboBox;
    QToolButton* m_deleteButton = nullptr;
    QComboBox* m_protocolComboBox;
    QComboBox* m_mqttVersionComboBox;
    QLineEdit* m_hostField;
    QLineEdit* m_portField;
    QLineEdit* m_topicField;
    QLineEdit* m_userField;
    QComboBox* m_secretKindComboBox;
    QLineEdit* m_secretField;
    QCheckBox* m_keychainCheckBox;
    QLineEdit* m_clientIdField;
    QCheckBox* m_tlsCheckBox;
    QLineEdit* m_caField = nullptr;
    QLineEdit* m_certificateField = nullptr;
    QLineEdit* m_keyField = nullptr;
    QPlainTextEdit* m_subscriptionsEditor;
    QLineEdit* m_nameField;
    Notice* m_moduleNotice;
    Notice* m_errorNotice;
    QPushButton* m_connectButton = nullptr;
    QString m_storedSecretKey; // Not empty while the secret field has a secret that the user did not type.
    QString m_generatedName;   // Of the current profile. A name that equals it follows the edited address.
    JobRunner m_moduleJob;
};

} // namespace matchbench::ui
