// Publishes a typed message, or a copy of a selected one.
#pragma once

#include "core/messages/message.h"
#include "ui/brokers/send_dialog.h"

#include <expected>

class QCheckBox;
class QPlainTextEdit;

namespace matchbench::ui {

class PublishDialog : public SendDialog {
    Q_OBJECT

public:
    PublishDialog(std::vector<BrokerSettings> brokers, Message initialMessage, QWidget* parent);

private:
    void sendMessage() override;
    void updateBrokerFields() override;
    void showInitialMessage();
    std::expected<Message, QString> buildMessage() const;

    // An editor alters line endings and invalid UTF-8, so an unedited part is taken from this message.
    Message m_initialMessage;
    QPlainTextEdit* m_payloadEditor;
    QCheckBox* m_hexCheckBox;
    QPlainTextEdit* m_headersEditor;
    QComboBox* m_qosComboBox;
    QCheckBox* m_retainCheckBox;
};

} // namespace matchbench::ui
