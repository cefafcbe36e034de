#include "ui/brokers/send_dialog.h"

#include "core/sources/broker_url.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/brokers/form_fields.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

#include <utility>

namespace matchbench::ui {

SendDialog::SendDialog(std::vector<BrokerSettings> brokers, const QString& buttonText, QWidget* parent)
    : QDialog(parent), m_brokers(std::move(brokers)), m_formWidget(new QWidget(this)),
      m_form(makeFormLayout()), m_brokerComboBox(makeComboBox("broker", tr("Broker"))),
      m_keyField(makeLineEdit("key", tr("Key"))), m_summaryLabel(makeWrappingLabel("sendSummary", "muted")),
      m_statusNotice(new Notice("sendStatus")), m_sendButton(new QPushButton(buttonText)) {
    setAttribute(Qt::WA_DeleteOnClose);
    m_form->setContentsMargins({});
    m_formWidget->setLayout(m_form);
    for (const BrokerSettings& broker : m_brokers) {
        m_brokerComboBox->addItem(toQString(formatBrokerUrl(broker)));
    }
    addFormRow(*m_form, tr("&Broker"), {m_brokerComboBox});
}

void SendDialog::addKeyRow(const std::optional<std::string>& key) {
    m_initialKey = key;
    m_keyField->setFont(getCodeFont());
    m_keyField->setText(toQString(key.value_or("")));
    addFormRow(*m_form, tr("&Key"), {m_keyField});
}

void SendDialog::finishLayout(QWidget* resultView) {
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    buttons->addButton(m_sendButton, QDialogButtonBox::ActionRole);
    m_sendButton->setObjectName("send");
    m_sendButton->setAutoDefault(false);
    buttons->button(QDialogButtonBox::Close)->setAutoDefault(false);
    QVBoxLayout* column = makeColumnLayout(this, 16, 10);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_formWidget, m_summaryLabel, m_statusNotice, resultView, buttons}) {
        if (widget != nullptr) {
            column->addWidget(widget);
        }
    }
    fitDialogToContent(*column, 560);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_sendButton, &QPushButton::clicked, this, &SendDialog::sendMessage);
    connect(m_keyField, &QLineEdit::textChanged, this, &SendDialog::updateSummary);
    connect(m_brokerComboBox, &QComboBox::currentIndexChanged, this, &SendDialog::updateSummary);
    connect(m_brokerComboBox, &QComboBox::currentIndexChanged, this, &SendDialog::updateBrokerFields);
    m_keyField->setFocus();
    updateSummary();
}

const BrokerSettings& SendDialog::getBroker() const {
    return m_brokers[static_cast<std::size_t>(m_brokerComboBox->currentIndex())];
}

std::optional<std::string> SendDialog::getKey() const {
    if (m_keyField->text().isEmpty()) {
        return std::nullopt;
    }
    return m_initialKey && m_keyField->text() == toQString(*m_initialKey) ? m_initialKey
                                                                          : m_keyField->text().toStdString();
}

void SendDialog::updateSummary() {
    const std::optional<std::string> key = getKey();
    const QString url = toQString(formatBrokerUrl(getBroker()));
    const bool canSend = key || getBroker().protocol == BrokerProtocol::Kafka;
    QString text =
        key ? tr("Publishes one message with the key \"%1\" to %2. Its subscribers will receive it.")
                  .arg(toQString(escapeAndTruncate(*key, 300)), url)
            : tr("Publishes one message without a key to %1.").arg(url);
    if (!getBroker().clientId.empty()) {
        text += tr(" The broker will disconnect any other connection with the client id %1.")
                    .arg(toQString(quoteExcerpt(getBroker().clientId)));
    }
    m_summaryLabel->setText(canSend ? text : tr("Enter the key of the message."));
    m_sendButton->setEnabled(canSend);
    m_statusNotice->clear();
}

void SendDialog::showStatus(Severity severity, const QString& text) {
    m_statusNotice->showMessage(severity, text);
}

void SendDialog::setSending(bool isSending) {
    m_formWidget->setEnabled(!isSending);
    m_sendButton->setEnabled(!isSending);
    showStatus(Severity::Note, isSending ? tr("Waiting for the broker…") : QString());
    if (!isSending) {
        m_keyField->setFocus();
    }
}

} // namespace matchbench::ui
