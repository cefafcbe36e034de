// The Broker menu: connect, disconnect, publish and probe.
#pragma once

#include "ui/brokers/broker_profiles.h"
#include "ui/session/live_input.h"

#include <QObject>
#include <QPointer>

#include <optional>

class QDialog;
class QMenu;

namespace matchbench::ui {

class FileCommands;
class MessageTable;
class Session;

class BrokerCommands : public QObject {
    Q_OBJECT

public:
    BrokerCommands(Session& session, MessageTable& table, FileCommands& fileCommands, QWidget* window);
    ~BrokerCommands() override;

    void populateMenu(QMenu& menu);
    // Offers the settings of the last connection if that one failed.
    void promptAndConnect();
    void promptAndReconnect(std::size_t inputId);
    void connectBroker(const BrokerConnectionRequest& request);

signals:
    // The dialect for the next new rule.
    void dialectSuggested(const matchbench::Dialect* dialect);

private:
    void showConnectDialog(const std::optional<BrokerProfile>& initialProfile);
    void saveProfile(BrokerProfile profile);
    void selectDialect(const Dialect& dialect);
    // The broker of the current message is first. Notifies the user if the result is empty.
    std::vector<BrokerSettings> listBrokers();
    void showPublishDialog(bool usesCurrentMessage);
    void showProbeDialog();
    void showSendDialog(QDialog* dialog);

    Session& m_session;
    MessageTable& m_table;
    FileCommands& m_fileCommands;
    QWidget* m_window;
    QPointer<QDialog> m_sendDialog;
};

} // namespace matchbench::ui
