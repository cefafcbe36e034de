// The address of a Redis server, and the buttons that send requests to it. It connects only on a user action,
// and never saves the password.
#pragma once

#include "ui/base/widgets.h"
#include "ui/query/query_session.h"

class QLineEdit;

namespace matchbench::ui {

class ServerBar : public QWidget {
    Q_OBJECT

public:
    explicit ServerBar(QuerySession& querySession);
    void runQuery();

private:
    std::optional<ServerAddress> commitAddress();
    void copyKeys();
    void showStatus(Severity severity, const QString& text, bool canKillScript);

    QuerySession& m_querySession;
    QLineEdit* m_addressField;
    QLineEdit* m_passwordField;
    QWidget* m_buttonRow;
    Notice* m_statusNotice;
    QString m_caCertificatePath;
    ServerAddress m_lastUsedAddress;
};

} // namespace matchbench::ui
