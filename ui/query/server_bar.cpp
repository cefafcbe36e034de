#include "ui/query/server_bar.h"

#include "ui/base/text_conversion.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QLineEdit>
#include <QSettings>

namespace matchbench::ui {
namespace {

// A previous version stored redis://PASSWORD@host, so the setting is rewritten without any ambiguous
// userinfo.
QString loadStoredAddress() {
    QSettings settings;
    QString storedText = settings.value("server").toString();
    if (storedText.contains('@')) {
        const auto address = ServerAddress::parse(storedText);
        storedText = address ? address->formatWithoutPassword() : QString();
        settings.setValue("server", storedText);
    }
    return storedText;
}

} // namespace

ServerBar::ServerBar(QuerySession& querySession)
    : m_querySession(querySession), m_addressField(new QLineEdit), m_passwordField(new QLineEdit),
      m_buttonRow(new QWidget), m_statusNotice(new Notice("serverStatus")) {
    m_addressField->setObjectName("serverAddress");
    m_addressField->setAccessibleName(tr("Server address"));
    m_addressField->setPlaceholderText("redis://host:6379/0");
    m_addressField->setText(loadStoredAddress());
    m_passwordField->setObjectName("serverPassword");
    m_passwordField->setAccessibleName(tr("Password"));
    m_passwordField->setPlaceholderText(tr("Password"));
    m_passwordField->setEchoMode(QLineEdit::Password);
    m_passwordField->setMaximumWidth(110);
    QToolButton* runButton = makeButton(tr("Run on server"), "runOnServer", this, [this] { runQuery(); });
    runButton->setToolTip(
        tr("Uses EVAL_RO, so the script cannot write. A slow script blocks every client of the server."));
    QToolButton* copyButton = makeButton(tr("Copy keys…"), "copyKeys", this, [this] { copyKeys(); });
    copyButton->setToolTip(tr("Copies keys to the samples with SCAN and read commands instead of a script. "
                              "Also works on servers older than 7.0."));
    m_buttonRow->setLayout(makeRowLayout({runButton, copyButton}));
    m_buttonRow->layout()->setContentsMargins({});
    QVBoxLayout* column = makeColumnLayout(this, 0, 4);
    column->addLayout(makeRowLayout({m_addressField, m_passwordField, m_buttonRow}));
    column->addWidget(m_statusNotice);
    connect(&querySession, &QuerySession::serverStatusChanged, this, &ServerBar::showStatus);
}

std::optional<ServerAddress> ServerBar::commitAddress() {
    auto parsed = ServerAddress::parse(m_addressField->text());
    if (!parsed) {
        m_statusNotice->showMessage(Severity::Error, toQString(parsed.error()));
        m_addressField->setFocus();
        return std::nullopt;
    }
    if (!parsed->password.empty()) {
        m_passwordField->setText(toQString(parsed->password));
    }
    parsed->password = m_passwordField->text().toStdString();
    parsed->caCertificatePath = parsed->usesTls ? m_caCertificatePath : QString();
    // The next request needs an ambiguous user too, so it remains in the field, although it is not stored.
    if (!parsed->isUserAmbiguous) {
        m_addressField->setText(parsed->formatWithoutPassword());
    }
    QSettings().setValue("server", parsed->formatWithoutPassword());
    return m_lastUsedAddress = *parsed;
}

void ServerBar::runQuery() {
    if (!m_querySession.canRun()) {
        m_statusNotice->showMessage(Severity::Error, tr("The selected rule is not a valid query."));
    } else if (const auto address = m_querySession.isServerJobRunning() ? std::nullopt : commitAddress()) {
        m_querySession.runOnServer(*address);
    }
}

void ServerBar::copyKeys() {
    const auto address = commitAddress();
    bool accepted = false;
    const QString pattern = address ? QInputDialog::getText(this, tr("Copy Keys to Samples"),
                                                            tr("Copy up to 10,000 keys that match:"),
                                                            QLineEdit::Normal, "*", &accepted)
                                    : QString();
    if (accepted) {
        m_querySession.copyKeys(*address, pattern);
    }
}

void ServerBar::showStatus(Severity severity, const QString& text, bool canKillScript) {
    m_buttonRow->setEnabled(!m_querySession.isServerJobRunning());
    if (m_querySession.isServerJobRunning()) {
        m_statusNotice->showMessage(severity, text, tr("Cancel"),
                                    [this] { m_querySession.cancelServerJob(); });
    } else if (canKillScript) {
        m_statusNotice->showMessage(severity, text, tr("Send SCRIPT KILL"),
                                    [this] { m_querySession.killScript(m_lastUsedAddress); });
    } else {
        const bool mayNeedCaCertificate = m_lastUsedAddress.usesTls && text.contains("certificate");
        m_statusNotice->showMessage(
            severity, text, mayNeedCaCertificate ? tr("Trust a certificate…") : QString(), [this] {
                m_caCertificatePath = QFileDialog::getOpenFileName(this, tr("Certificate to Trust (PEM)"));
            });
    }
}

} // namespace matchbench::ui
