// The base of the dialogs that send a message to a broker. It shows the broker and the key beside the only
// button that sends, which is never the default button.
#pragma once

#include "core/sources/broker_settings.h"
#include "core/text/diagnostic.h"
#include "ui/base/job_runner.h"

#include <QDialog>

#include <optional>
#include <vector>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;

namespace matchbench::ui {

class Notice;

class SendDialog : public QDialog {
    Q_OBJECT

protected:
    // `brokers` must not be empty. The first is selected.
    SendDialog(std::vector<BrokerSettings> brokers, const QString& buttonText, QWidget* parent);

    // Call it after the last row is added to getForm(). `resultView` may be null.
    void finishLayout(QWidget* resultView);
    QFormLayout& getForm() { return *m_form; }
    const BrokerSettings& getBroker() const;
    void addKeyRow(const std::optional<std::string>& key);
    // Nullopt for an empty key.
    std::optional<std::string> getKey() const;
    void showStatus(Severity severity, const QString& text);
    // Runs `task` with the button disabled.
    template <class Task, class Callback>
    void startSendJob(Task task, Callback onFinished) {
        setSending(true);
        m_job.start(std::move(task), [this, onFinished = std::move(onFinished)](const auto& result) {
            setSending(false);
            onFinished(result);
        });
    }

    virtual void sendMessage() = 0;
    virtual void updateBrokerFields() = 0;

private:
    void updateSummary();
    void setSending(bool isSending);

    std::vector<BrokerSettings> m_brokers;
    std::optional<std::string> m_initialKey; // May have bytes that the key field cannot represent.
    QWidget* m_formWidget;
    QFormLayout* m_form;
    QComboBox* m_brokerComboBox;
    QLineEdit* m_keyField;
    QLabel* m_summaryLabel;
    Notice* m_statusNotice;
    QPushButton* m_sendButton;
    JobRunner m_job;
};

} // namespace matchbench::ui
