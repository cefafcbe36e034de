// Drives the real MainWindow by keyboard, mouse and clipboard.
#pragma once

#include "tests/support/assertions.h"
#include "ui/shell/main_window.h"

#include <QtTest/QtTestWidgets>

namespace matchbench::test {

class WindowDriver {
public:
    // Redirects settings and recovery snapshots to `directory`. Call it before the first window is created.
    static void isolateUserData(const QString& directory);

    explicit WindowDriver(const ui::StartupOptions& startup = {}, bool shouldCheckModels = true);

    ui::MainWindow window;

    template <class Widget>
    Widget& findWidget(const char* objectName) const {
        auto* widget = window.findChild<Widget*>(objectName);
        if (widget == nullptr) {
            qFatal("The window has no widget named \"%s\"", objectName);
        }
        return *widget;
    }

    // Each of these returns when no JobRunner is busy.
    static void waitUntilIdle();
    void pressKeys(const QKeySequence& keys);
    void typeText(const QString& text);
    void pasteText(const QString& text);
    void pasteRule(const QString& text);
    void pasteMessages(const QString& text);
    void clickWidget(const char* objectName) const;
    void selectComboBoxItem(const char* comboBoxName, const QString& itemText) const;
    void activateLink(const char* browserName, const QString& url) const;
    void triggerAction(const QString& actionText) const;
    void showSideTab(const QString& tabTitle) const;
    // Calls `callback` with the next modal dialog.
    static void onNextDialog(std::function<void(QWidget&)> callback);

    QString getRuleText() const;
    // The visible text of the widgets named `objectName` and their descendants.
    QString getVisibleText(const char* objectName) const;
    QStringList getColumnTexts(const char* viewName, int column) const;
    // One character per row: x match, . no match, a allowed, d denied, e error, ? unknown, space not
    // evaluated.
    QString getVerdictCodes() const;
};

} // namespace matchbench::test
