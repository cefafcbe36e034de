#include "ui/brokers/connect_dialog.h"

#include "core/sources/broker_url.h"
#include "core/sources/module_loader.h"
#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/base/widgets.h"
#include "ui/brokers/form_fields.h"
#include "ui/brokers/keychain.h"
#include "ui/session/live_input.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QTextDocument>

#include <algorithm>

namespace matchbench::ui {

ConnectDialog::ConnectDialog(const std::optional<BrokerProfile>& initialProfile, QWidget* parent)
    : QDialog(parent), m_form(makeFormLayout()), m_profileComboBox(makeComboBox("profile", tr("Profile"))),
      m_protocolComboBox(makeComboBox("protocol", tr("Protocol"))),
      m_mqttVersionComboBox(makeComboBox("mqttVersion", tr("MQTT version"),
                                         {tr("Version 5 or 3.1.1"), tr("Version 3.1.1"), tr("Version 5")})),
      m_hostField(makeLineEdit("host", tr("Host"), tr("Host name, address or URL"))),
      m_portField(makeLineEdit("port", tr("Port"))), m_topicField(makeLineEdit("topic", tr("Topic"))),
      m_userField(makeLineEdit("user", tr("User"), tr("Anonymous"))),
      m_secretKindComboBox(makeComboBox("secretKind", tr("Kind of secret"), {tr("Password"), tr("Token")})),
      m_secretField(makeLineEdit("secret", tr("Password or token"))),
      m_keychainCheckBox(makeCheckBox("storeSecret", tr("Store it in the system keychain"))),
      m_clientIdField(makeLineEdit("clientId", tr("Client id"), tr("Random"))),
      m_tlsCheckBox(makeCheckBox("usesTls", tr("Use TLS and verify the server's certificate"))),
      m_subscriptionsEditor(makeTextEditor("subscriptions", tr("Subscriptions, one a line"), 3)),
      m_nameField(makeLineEdit("profileName", tr("Profile name"), tr("A name, to save these settings"))),
      m_moduleNotice(new Notice("moduleError")), m_errorNotice(new Notice("connectError")) {
    setObjectName("connectDialog");
    setWindowTitle(tr("Connect to a Broker"));
    buildForm();
    connect(m_profileComboBox, &QComboBox::activated, this, [this](int index) {
        showProfile(index > 0 ? m_profiles[static_cast<std::size_t>(index - 1)] : BrokerProfile());
    });
    connect(m_protocolComboBox, &QComboBox::currentIndexChanged, this, &ConnectDialog::checkModule);
    for (const QComboBox* comboBox : {m_protocolComboBox, m_secretKindComboBox}) {
        connect(comboBox, &QComboBox::currentIndexChanged, this, &ConnectDialog::updateProtocolFields);
    }
    connect(m_tlsCheckBox, &QCheckBox::toggled, this, &ConnectDialog::updateProtocolFields);
    for (const QLineEdit* field : {m_hostField, m_portField, m_userField}) {
        connect(field, &QLineEdit::textChanged, this, &ConnectDialog::discardStoredSecret);
    }
    for (const QLineEdit* field : {m_hostField, m_portField}) {
        connect(field, &QLineEdit::textChanged, this, &ConnectDialog::detachSavedProfile);
    }
    connect(m_protocolComboBox, &QComboBox::currentIndexChanged, this, [this] {
        detachSavedProfile();
        // A prefilled filter of another protocol may be a valid literal that receives nothing.
        if (!m_subscriptionsEditor->document()->isModified()) {
            m_subscriptionsEditor->setPlainText({});
        }
    });
    connect(m_hostField, &QLineEdit::editingFinished, this, &ConnectDialog::applyPastedUrl);
    connect(m_secretField, &QLineEdit::textChanged, this, [this] { m_storedSecretKey.clear(); });
    reloadProfileList();
    showProfile(initialProfile.value_or(m_profiles.empty() ? BrokerProfile() : m_profiles.front()));
    checkModule();
}

void ConnectDialog::buildForm() {
    for (const ProtocolInfo& info : getProtocols()) {
        m_protocolComboBox->addItem(toQString(info.title), static_cast<int>(info.protocol));
    }
    m_deleteButton = makeButton(tr("Delete"), "deleteProfile", this, [this] {
        removeBrokerProfile(m_profileComboBox->currentText());
        reloadProfileList();
        showProfile({});
    });
    m_portField->setFixedWidth(70);
    m_clientIdField->setToolTip(tr("The broker disconnects any other client that has this id."));
    m_secretField->setEchoMode(QLineEdit::Password);
    m_keychainCheckBox->setEnabled(isKeychainBuilt());
    m_keychainCheckBox->setToolTip(isKeychainBuilt() ? tr("Otherwise, it is asked for each time.")
                                                     : tr("This build has no keychain support."));
    addFormRow(*m_form, tr("Pro&file"), {m_profileComboBox, m_deleteButton});
    addFormRow(*m_form, tr("P&rotocol"), {m_protocolComboBox, m_mqttVersionComboBox});
    addFormRow(*m_form, tr("&Host"), {m_hostField, makeLabel(tr("Port")), m_portField});
    addFormRow(*m_form, tr("T&opic"), {m_topicField});
    addFormRow(*m_form, tr("&Subscriptions"), {m_subscriptionsEditor});
    addFormRow(*m_form, tr("&User"), {m_userField});
    addFormRow(*m_form, tr("&Password"), {m_secretField, m_secretKindComboBox});
    addFormRow(*m_form, {}, {m_keychainCheckBox});
    addFormRow(*m_form, tr("Client &id"), {m_clientIdField});
    addFormRow(*m_form, {}, {m_tlsCheckBox});
    m_caField = addFileRow(tr("CA certificate"), "caCertificate", tr("The system's certificates"));
    m_certificateField = addFileRow(tr("Client certificate"), "clientCertificate", tr("None"));
    m_keyField = addFileRow(tr("Client key"), "clientKey", tr("None"));
    addFormRow(*m_form, tr("Save &as"), {m_nameField});
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_connectButton = buttons->addButton(tr("Connect"), QDialogButtonBox::AcceptRole);
    m_connectButton->setObjectName("connect");
    m_connectButton->setDefault(true);
    connect(buttons, &QDialogButtonBox::accepted, this, &ConnectDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    QVBoxLayout* column = makeColumnLayout(this, 16, 10);
    column->addLayout(m_form);
    column->addWidget(m_moduleNotice);
    column->addWidget(m_errorNotice);
    column->addWidget(buttons);
    fitDialogToContent(*column, 480);
}

QLineEdit* ConnectDialog::addFileRow(const QString& title, const char* objectName,
                                     const QString& placeholderText) {
    QLineEdit* field = makeLineEdit(objectName, title, placeholderText);
    QToolButton* browseButton = makeButton(tr("Browse…"), "browse", this, [this, field, title] {
        if (const QString path = QFileDialog::getOpenFileName(this, title, field->text()); !path.isEmpty()) {
            field->setText(path);
        }
    });
    addFormRow(*m_form, title, {field, browseButton});
    return field;
}

void ConnectDialog::reloadProfileList() {
    m_profiles = loadBrokerProfiles();
    m_profileComboBox->clear();
    m_profileComboBox->addItem(tr("New connection"));
    for (const BrokerProfile& profile : m_profiles) {
        m_profileComboBox->addItem(profile.name);
    }
    setFormRowVisible(*m_form, m_profileComboBox, !m_profiles.empty());
}

void ConnectDialog::showProfile(const BrokerProfile& profile) {
    const BrokerSettings& settings = profile.settings;
    const auto savedProfile = std::ranges::find(m_profiles, profile.name, &BrokerProfile::name);
    const bool isSaved = savedProfile != m_profiles.end();
    m_storedSecretKey.clear();
    m_errorNotice->clear();
    m_protocolComboBox->setCurrentIndex(m_protocolComboBox->findData(static_cast<int>(settings.protocol)));
    m_mqttVersionComboBox->setCurrentIndex(static_cast<int>(settings.mqttVersion));
    m_hostField->setText(toQString(settings.host));
    m_portField->setText(settings.port == 0 ? QString() : QString::number(settings.port));
    m_topicField->setText(toQString(settings.topic));
    m_subscriptionsEditor->setPlainText(toQString(joinStrings(settings.subscriptions, "\n")));
    // The username may be a token from a URL, and the field's text is displayed and saved.
    m_userField->setText(settings.isUsernameSecret ? QString() : toQString(settings.username));
    m_secretKindComboBox->setCurrentIndex(profile.usesToken ? 1 : 0);
    m_secretField->setText(toQString(profile.usesToken ? settings.token : settings.password));
    m_keychainCheckBox->setChecked(isSaved && savedProfile->hasStoredSecret);
    m_clientIdField->setText(toQString(settings.clientId));
    m_tlsCheckBox->setChecked(settings.tls.isEnabled);
    m_caField->setText(toQString(settings.tls.caCertificatePath));
    m_certificateField->setText(toQString(settings.tls.clientCertificatePath));
    m_keyField->setText(toQString(settings.tls.clientKeyPath));
    m_nameField->setText(profile.name);
    m_generatedName = formatBrokerTitle(settings);
    // After the address fields, whose changes call detachSavedProfile().
    m_profileComboBox->setCurrentIndex(isSaved ? static_cast<int>(savedProfile - m_profiles.begin()) + 1 : 0);
    m_deleteButton->setEnabled(isSaved);
    updateProtocolFields();
    (settings.username.empty() && !profile.usesToken ? m_hostField : m_secretField)->setFocus();
    const QString key = makeKeychainKey(getProfile());
    m_storedSecretKey = key;
    if (m_keychainCheckBox->isChecked() && m_secretField->text().isEmpty()) {
        readKeychainSecret(key, this, [this, key](const KeychainResult& secret) {
            if (key == m_storedSecretKey && secret) {
                m_secretField->setText(*secret);
                m_storedSecretKey = key;
            } else if (key == m_storedSecretKey) {
                m_errorNotice->showMessage(
                    Severity::Warning,
                    tr("The keychain could not be read, so enter the secret. %1").arg(secret.error()));
            }
        });
    }
}

// A secret that was filled in for one server must not be sent to another, or without TLS.
void ConnectDialog::discardStoredSecret() {
    if (!m_storedSecretKey.isEmpty() && m_storedSecretKey != makeKeychainKey(getProfile())) {
        m_storedSecretKey.clear();
        m_secretField->clear();
    }
}

// The dialog opens with the most recent profile, which the address of another broker must not overwrite.
void ConnectDialog::detachSavedProfile() {
    if (m_profileComboBox->currentIndex() <= 0) {
        return;
    }
    if (const QString name = m_nameField->text();
        name == m_profileComboBox->currentText() && name != m_generatedName) {
        m_nameField->clear();
    }
    m_profileComboBox->setCurrentIndex(0);
    m_deleteButton->setEnabled(false);
}

void ConnectDialog::applyPastedUrl() {
    const std::string text = m_hostField->text().trimmed().toStdString();
    if (!isBrokerUrl(text)) {
        return;
    }
    const auto parsed = parseBrokerUrl(text);
    if (!parsed) {
        m_errorNotice->showMessage(Severity::Error, toQString(parsed.error()));
        return;
    }
    m_protocolComboBox->setCurrentIndex(m_protocolComboBox->findData(static_cast<int>(parsed->protocol)));
    m_tlsCheckBox->setChecked(parsed->tls.isEnabled);
    m_hostField->setText(toQString(parsed->host));
    m_portField->setText(QString::number(parsed->port));
    m_topicField->setText(toQString(parsed->topic));
    if (!parsed->username.empty()) {
        m_userField->setText(toQString(parsed->username));
    }
    if (!parsed->password.empty() || !parsed->token.empty()) {
        m_secretKindComboBox->setCurrentIndex(parsed->token.empty() ? 0 : 1);
        m_secretField->setText(toQString(parsed->password + parsed->token));
    }
    m_errorNotice->clear();
}

BrokerProtocol ConnectDialog::getProtocol() const {
    return static_cast<BrokerProtocol>(m_protocolComboBox->currentData().toInt());
}

void ConnectDialog::updateProtocolFields() {
    const ProtocolInfo& info = getProtocolInfo(getProtocol());
    const bool isMqtt = info.protocol == BrokerProtocol::Mqtt;
    const bool isKafka = info.protocol == BrokerProtocol::Kafka;
    m_mqttVersionComboBox->setVisible(isMqtt);
    m_secretKindComboBox->setVisible(info.protocol == BrokerProtocol::Nats);
    m_userField->setEnabled(!getProfile().usesToken);
    m_portField->setPlaceholderText(
        QString::number(m_tlsCheckBox->isChecked() ? info.defaultTlsPort : info.defaultPort));
    m_subscriptionsEditor->setPlaceholderText(
        tr("One a line. Default: %1").arg(toQString(info.matchAllFilter)));
    m_subscriptionsEditor->viewport()->update(); // Qt 6.4 does not repaint a changed placeholder.
    setFormRowVisible(*m_form, m_topicField, isKafka);
    setFormRowVisible(*m_form, m_subscriptionsEditor, !isKafka);
    setFormRowVisible(*m_form, m_clientIdField, isMqtt);
    for (QLineEdit* field : {m_caField, m_certificateField, m_keyField}) {
        setFormRowVisible(*m_form, field, m_tlsCheckBox->isChecked());
    }
    discardStoredSecret();
}

void ConnectDialog::checkModule() {
    m_moduleNotice->clear();
    m_connectButton->setEnabled(true);
    m_moduleJob.start(
        [protocol = getProtocol()](const JobRunner::Context&) { return loadBrokerModule(protocol); },
        [this](const BrokerResult<const BrokerModule*>& brokerModule) {
            if (!brokerModule) {
                m_moduleNotice->showMessage(Severity::Error, toQString(brokerModule.error().message));
                m_connectButton->setEnabled(false);
            }
        });
}

BrokerProfile ConnectDialog::getProfile() const {
    const ProtocolInfo& info = getProtocolInfo(getProtocol());
    BrokerProfile profile{.name = m_nameField->text().trimmed(),
                          .usesToken = info.protocol == BrokerProtocol::Nats &&
                                       m_secretKindComboBox->currentIndex() == 1,
                          .hasStoredSecret = m_keychainCheckBox->isChecked()};
    BrokerSettings& settings = profile.settings;
    settings.protocol = info.protocol;
    settings.host = m_hostField->text().trimmed().remove('[').remove(']').toStdString();
    settings.port =
        (m_portField->text().isEmpty() ? m_portField->placeholderText() : m_portField->text()).toUShort();
    settings.username = profile.usesToken ? "" : m_userField->text().toStdString();
    (profile.usesToken ? settings.token : settings.password) = m_secretField->text().toStdString();
    if (m_tlsCheckBox->isChecked()) {
        settings.tls = {true, m_caField->text().toStdString(), m_certificateField->text().toStdString(),
                        m_keyField->text().toStdString()};
    }
    if (info.protocol == BrokerProtocol::Mqtt) {
        settings.mqttVersion = static_cast<MqttVersion>(m_mqttVersionComboBox->currentIndex());
        settings.clientId = m_clientIdField->text().toStdString();
    }
    if (info.protocol == BrokerProtocol::Kafka) {
        settings.topic = m_topicField->text().trimmed().toStdString();
    } else {
        for (const QString& line : m_subscriptionsEditor->toPlainText().split('\n', Qt::SkipEmptyParts)) {
            settings.subscriptions.push_back(line.toStdString());
        }
    }
    // A keychain entry belongs to a profile, through which it can be deleted.
    if (profile.name.isEmpty() ? profile.hasStoredSecret : profile.name == m_generatedName) {
        profile.name = formatBrokerTitle(settings);
    }
    return profile;
}

void ConnectDialog::accept() {
    applyPastedUrl();
    const BrokerSettings settings = getProfile().settings;
    const QString host = toQString(settings.host);
    const auto showError = [this](QWidget* field, const QString& text) {
        m_errorNotice->showMessage(Severity::Error, text);
        field->setFocus();
    };
    if (isBrokerUrl(settings.host)) {
        m_hostField->setFocus();
    } else if (host.isEmpty() || host.contains(QRegularExpression(R"([@/\s?#])")) || host.count(':') == 1) {
        showError(m_hostField,
                  tr("Enter a host name or an IP address without a user or a port, or a whole URL."));
    } else if (settings.port == 0) {
        showError(m_portField, tr("The port must be an integer from 1 to 65535."));
    } else if (settings.protocol == BrokerProtocol::Kafka && settings.topic.empty()) {
        showError(m_topicField, tr("Enter the topic to read."));
    } else {
        QDialog::accept();
    }
}

} // namespace matchbench::ui
