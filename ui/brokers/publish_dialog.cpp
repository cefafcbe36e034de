#include "ui/brokers/publish_dialog.h"

#include "core/sources/broker_url.h"
#include "core/sources/publish.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/brokers/form_fields.h"

#include <QCheckBox>
#include <QComboBox>
#include <QPlainTextEdit>
#include <QTime>

#include <algorithm>
#include <utility>

namespace matchbench::ui {
namespace {

constexpr std::string_view headerFieldPrefix = "header.";

bool isHeaderField(const MetadataField& field) {
    return field.name.starts_with(headerFieldPrefix);
}

bool supportsHeaders(const BrokerSettings& broker) {
    return broker.protocol != BrokerProtocol::Redis && broker.protocol != BrokerProtocol::Zenoh &&
           (broker.protocol != BrokerProtocol::Mqtt || broker.mqttVersion != MqttVersion::V311);
}

// Unlike toPlainText(), preserves non-breaking spaces.
QString getEditorText(const QPlainTextEdit& editor) {
    return editor.document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
}

} // namespace

PublishDialog::PublishDialog(std::vector<BrokerSettings> brokers, Message initialMessage, QWidget* parent)
    : SendDialog(std::move(brokers), tr("Publis&h"), parent), m_initialMessage(std::move(initialMessage)),
      m_payloadEditor(makeTextEditor("payload", tr("Payload"), 6)),
      m_hexCheckBox(makeCheckBox("isHex", tr("The payload is in hexadecimal"))),
      m_headersEditor(makeTextEditor("headers", tr("Headers"), 2)),
      m_qosComboBox(makeComboBox("qos", tr("QoS"),
                                 {tr("0: at most once"), tr("1: at least once"), tr("2: exactly once")})),
      m_retainCheckBox(makeCheckBox("retain", tr("Replace the key's retained message"))) {
    setObjectName("publishDialog");
    setWindowTitle(tr("Publish a Message"));
    m_headersEditor->setPlaceholderText(tr("name: value, one a line"));
    addKeyRow(m_initialMessage.key);
    addFormRow(getForm(), tr("&Payload"), {m_payloadEditor});
    addFormRow(getForm(), {}, {m_hexCheckBox});
    addFormRow(getForm(), tr("H&eaders"), {m_headersEditor});
    addFormRow(getForm(), tr("&QoS"), {m_qosComboBox, m_retainCheckBox});
    finishLayout(nullptr);
    showInitialMessage();
    PublishDialog::updateBrokerFields();
}

// The retain flag is not copied, because it would replace state on the broker.
void PublishDialog::showInitialMessage() {
    constexpr std::size_t maxEditableBytes = 20'000;
    const std::string& payload = m_initialMessage.payload;
    m_hexCheckBox->setChecked(m_initialMessage.payloadKind == PayloadKind::Binary);
    if (payload.size() > maxEditableBytes) {
        m_payloadEditor->setPlainText(
            tr("(The %1 bytes of the selected message)").arg(formatGroupedInteger(payload.size())));
        m_payloadEditor->setEnabled(false);
        m_hexCheckBox->setEnabled(false);
    } else {
        m_payloadEditor->setPlainText(toQString(m_hexCheckBox->isChecked() ? toHex(payload) : payload));
    }
    m_qosComboBox->setCurrentIndex(1);
    QStringList headerLines;
    for (const MetadataField& field : m_initialMessage.metadata) {
        if (isHeaderField(field)) {
            headerLines += toQString(escapeNonPrintable(field.name.substr(headerFieldPrefix.size())) + ": " +
                                     escapeNonPrintable(field.value));
        } else if (field.name == "qos") {
            m_qosComboBox->setCurrentIndex(std::clamp(toQString(field.value).toInt(), 0, 2));
        }
    }
    m_headersEditor->setPlainText(headerLines.join('\n'));
    m_payloadEditor->document()->setModified(false);
    m_headersEditor->document()->setModified(false);
}

void PublishDialog::updateBrokerFields() {
    setFormRowVisible(getForm(), m_headersEditor, supportsHeaders(getBroker()));
    setFormRowVisible(getForm(), m_qosComboBox, getBroker().protocol == BrokerProtocol::Mqtt);
}

std::expected<Message, QString> PublishDialog::buildMessage() const {
    Message message{.key = getKey(), .payloadKind = PayloadKind::Text, .payload = m_initialMessage.payload};
    if (m_payloadEditor->document()->isModified() ||
        m_hexCheckBox->isChecked() != (m_initialMessage.payloadKind == PayloadKind::Binary)) {
        const QString text = getEditorText(*m_payloadEditor);
        const auto payload = m_hexCheckBox->isChecked() ? fromHex(text.simplified().remove(' ').toStdString())
                                                        : std::optional(text.toStdString());
        if (!payload) {
            return std::unexpected(tr("The payload must consist of pairs of hexadecimal digits."));
        }
        message.payload = *payload;
    }
    if (getBroker().protocol == BrokerProtocol::Mqtt) {
        message.metadata.push_back({"qos", std::to_string(m_qosComboBox->currentIndex())});
        if (m_retainCheckBox->isChecked()) {
            message.metadata.push_back({"retain", "true"});
        }
    }
    if (!supportsHeaders(getBroker())) {
        return message;
    }
    if (!m_headersEditor->document()->isModified()) {
        std::ranges::copy_if(m_initialMessage.metadata, std::back_inserter(message.metadata), isHeaderField);
        return message;
    }
    for (const QString& line : getEditorText(*m_headersEditor).split('\n', Qt::SkipEmptyParts)) {
        const QString name = line.section(':', 0, 0).trimmed();
        if (name.isEmpty() || !line.contains(':')) {
            return std::unexpected(tr("The header %1 must have the form \"name: value\".")
                                       .arg(toQString(quoteExcerpt(line.toStdString()))));
        }
        message.metadata.push_back({std::string(headerFieldPrefix) + name.toStdString(),
                                    line.section(':', 1).trimmed().toStdString()});
    }
    return message;
}

void PublishDialog::sendMessage() {
    auto message = buildMessage();
    if (!message) {
        showStatus(Severity::Error, message.error());
        return;
    }
    startSendJob(
        [broker = getBroker(), outgoingMessage = std::move(*message)](const JobRunner::Context& context) {
            return publishMessage(broker, outgoingMessage, context.stopToken);
        },
        [this](const BrokerResult<PublishConfirmation>& confirmation) {
            if (!confirmation) {
                showStatus(Severity::Error, toQString(confirmation.error().message));
                return;
            }
            showStatus(Severity::Note, (*confirmation == PublishConfirmation::Accepted
                                            ? tr("The broker accepted the message at %1.")
                                            : tr("Sent at %1. The broker would not have reported a refusal."))
                                           .arg(QTime::currentTime().toString("HH:mm:ss")));
        });
}

} // namespace matchbench::ui
