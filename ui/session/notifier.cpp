#include "ui/session/notifier.h"

#include <utility>

namespace matchbench::ui {

void Notifier::notify(Severity severity, const QString& text, std::function<bool()> isCurrent) {
    m_isCurrent = std::move(isCurrent);
    emit notificationRaised(severity, text);
}

void Notifier::clearNotification() {
    m_isCurrent = nullptr;
    emit notificationCleared();
}

void Notifier::clearStaleNotification() {
    if (m_isCurrent && !m_isCurrent()) {
        clearNotification();
    }
}

} // namespace matchbench::ui
