// Forwards notifications from panels and commands to the main window. GUI thread only.
#pragma once

#include "core/text/diagnostic.h"

#include <QObject>

#include <functional>

namespace matchbench::ui {

class Notifier : public QObject {
    Q_OBJECT

public:
    // Replaces the previous notification. If `isCurrent` is given, the notification is cleared once it
    // returns false.
    void notify(Severity severity, const QString& text, std::function<bool()> isCurrent = {});
    void clearNotification();
    // Session calls this after each change of the document, its files or its expectation results.
    void clearStaleNotification();

signals:
    void notificationRaised(matchbench::Severity severity, const QString& text);
    void notificationCleared();

private:
    std::function<bool()> m_isCurrent;
};

} // namespace matchbench::ui
