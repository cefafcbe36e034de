#include "tests/ui/window_driver.h"

#include "ui/base/theme.h"
#include "ui/rules/code_edit.h"

#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QFileInfo>
#include <QLabel>
#include <QSettings>
#include <QStandardPaths>
#include <QTabWidget>
#include <QTextBrowser>
#include <QToolButton>
#include <QTreeWidget>

namespace matchbench::test {

void WindowDriver::isolateUserData(const QString& directory) {
    QCoreApplication::setOrganizationName("Matchbench");
    QCoreApplication::setApplicationName("Matchbench");
    qputenv("XDG_DATA_HOME", QFile::encodeName(directory));
    qputenv("XDG_CONFIG_HOME", QFile::encodeName(directory));
#ifndef Q_OS_LINUX
    // The XDG variables have no effect on this platform, so each test uses its own subdirectory of Qt's test
    // location.
    QStandardPaths::setTestModeEnabled(true);
    QCoreApplication::setApplicationName(QFileInfo(directory).fileName());
#endif
    QSettings::setDefaultFormat(QSettings::IniFormat);
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, directory);
    ui::applyTheme(ui::Theme::Light);
}

WindowDriver::WindowDriver(const ui::StartupOptions& startup, bool shouldCheckModels) {
    for (const char* viewName : {"messageTable", "ruleList", "keyTree", "records", "accessGrid"}) {
        if (shouldCheckModels) {
            new QAbstractItemModelTester(findWidget<QAbstractItemView>(viewName).model(),
                                         &findWidget<QAbstractItemView>(viewName));
        }
    }
    window.resize(1280, 720); // The offscreen platform's screen is smaller.
    window.runStartup(startup);
    window.show();
    window.activateWindow();
    if (!QTest::qWaitForWindowActive(&window)) {
        qFatal("The window did not become active");
    }
    waitUntilIdle();
}

void WindowDriver::waitUntilIdle() {
    constexpr int timeoutMilliseconds = 120'000;
    QCoreApplication::processEvents();
    if (!QTest::qWaitFor([] { return !ui::JobRunner::isAnyRunnerBusy(); }, timeoutMilliseconds)) {
        qFatal("A JobRunner is still busy after %d ms", timeoutMilliseconds);
    }
}

void WindowDriver::pressKeys(const QKeySequence& keys) {
    if (!window.isActiveWindow() && QApplication::activePopupWidget() == nullptr) {
        window.activateWindow();
        std::ignore = QTest::qWaitForWindowActive(&window);
    }
    QTest::keySequence(QApplication::activePopupWidget() != nullptr ? QApplication::activePopupWidget()
                                                                    : window.focusWidget(),
                       keys);
    waitUntilIdle();
}

void WindowDriver::typeText(const QString& text) {
    QTest::keyClicks(window.focusWidget(), text);
    waitUntilIdle();
}

void WindowDriver::pasteText(const QString& text) {
    QApplication::clipboard()->setText(text);
    pressKeys(QKeySequence::Paste);
}

void WindowDriver::pasteRule(const QString& text) {
    pressKeys(Qt::CTRL | Qt::Key_1);
    pressKeys(QKeySequence::SelectAll);
    pasteText(text);
}

void WindowDriver::pasteMessages(const QString& text) {
    pressKeys(Qt::CTRL | Qt::Key_2);
    pasteText(text);
}

void WindowDriver::clickWidget(const char* objectName) const {
    auto& widget = findWidget<QWidget>(objectName);
    auto* innerButton = widget.findChild<QToolButton*>();
    QTest::mouseClick(innerButton != nullptr ? innerButton : &widget, Qt::LeftButton);
    waitUntilIdle();
}

void WindowDriver::selectComboBoxItem(const char* comboBoxName, const QString& itemText) const {
    auto& comboBox = findWidget<QComboBox>(comboBoxName);
    const int index = comboBox.findText(itemText);
    if (index < 0) {
        qFatal("Combo box \"%s\" has no item \"%s\"", comboBoxName, qPrintable(itemText));
    }
    // Only user input emits activated(), so the item is reached by one Down key press.
    comboBox.setCurrentIndex(index - 1);
    QTest::keyClick(&comboBox, Qt::Key_Down);
    waitUntilIdle();
}

void WindowDriver::activateLink(const char* browserName, const QString& url) const {
    auto& browser = findWidget<QTextBrowser>(browserName);
    QTextCursor cursor(browser.document());
    while (cursor.charFormat().anchorHref() != url) {
        cursor.clearSelection();
        if (!cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor)) {
            qFatal("Text browser \"%s\" has no link to \"%s\"", browserName, qPrintable(url));
        }
    }
    browser.setTextCursor(cursor);
    QTest::keyClick(&browser, Qt::Key_Return);
    waitUntilIdle();
}

void WindowDriver::triggerAction(const QString& actionText) const {
    const QList<QAction*> actions = window.findChildren<QAction*>();
    (*std::ranges::find(actions, actionText, [](const QAction* action) {
        return action->text().remove('&');
    }))->trigger();
    waitUntilIdle();
}

void WindowDriver::showSideTab(const QString& tabTitle) const {
    auto& sideTabs = findWidget<QTabWidget>("side");
    for (int index = 0; index < sideTabs.count(); ++index) {
        if (sideTabs.tabText(index) == tabTitle) {
            sideTabs.setCurrentIndex(index);
        }
    }
    waitUntilIdle();
}

void WindowDriver::onNextDialog(std::function<void(QWidget&)> callback) {
    auto* timer = new QTimer(qApp);
    timer->callOnTimeout([timer, callback = std::move(callback)] {
        if (QWidget* dialog = QApplication::activeModalWidget()) {
            timer->stop();
            timer->deleteLater();
            callback(*dialog);
        }
    });
    timer->start(5);
}

QString WindowDriver::getRuleText() const {
    return toQString(findWidget<ui::CodeEdit>("ruleEditor").getText());
}

QString WindowDriver::getVisibleText(const char* objectName) const {
    QStringList texts;
    for (QWidget* rootWidget : window.findChildren<QWidget*>(objectName)) {
        for (const QWidget* widget : rootWidget->findChildren<QWidget*>() + QWidgetList{rootWidget}) {
            const QVariant text = widget->property(
                widget->inherits("QPlainTextEdit") || widget->inherits("QTextEdit") ? "plainText" : "text");
            texts += widget->isVisible() && text.isValid() ? QStringList(text.toString()) : QStringList();
        }
    }
    return texts.join('\n');
}

QStringList WindowDriver::getColumnTexts(const char* viewName, int column) const {
    const QAbstractItemModel& model = *findWidget<QAbstractItemView>(viewName).model();
    QStringList texts;
    const std::function<void(const QModelIndex&)> collectTexts = [&](const QModelIndex& parent) {
        for (int row = 0; row < model.rowCount(parent); ++row) {
            texts += model.index(row, column, parent).data().toString();
            collectTexts(model.index(row, 0, parent));
        }
    };
    collectTexts({});
    return texts;
}

QString WindowDriver::getVerdictCodes() const {
    QString verdictCodes;
    for (const QString& title : getColumnTexts("messageTable", 0)) {
        verdictCodes += title.startsWith("Match")      ? 'x'
                        : title.startsWith("Allowed")  ? 'a'
                        : title.startsWith("Denied")   ? 'd'
                        : title.startsWith("No match") ? '.'
                        : title.startsWith("Error")    ? 'e'
                        : title.isEmpty()              ? ' '
                                                       : '?';
    }
    return verdictCodes;
}

} // namespace matchbench::test
