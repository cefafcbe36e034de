// Widgets and layouts that the panels share. All of them display their text as plain text, never as markup.
#pragma once

#include "core/text/diagnostic.h"

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QToolButton>

#include <functional>

class QTabBar;
class QTreeWidget;

namespace matchbench::ui {

// `styleRole` is a style sheet selector: "heading", "muted" or "title".
QLabel* makeLabel(const QString& text = {}, const char* styleRole = "");
// A selectable, word-wrapped label that never increases the minimum width of its panel.
QLabel* makeWrappingLabel(const char* objectName, const char* styleRole = "");
QToolButton* makeButton(const QString& text, const char* objectName, const QObject* receiver,
                        const std::function<void()>& onClick);
QTreeWidget* makeTree(const char* objectName, const QString& accessibleName, int columnCount);
// Fits the height of `tree` to at most `maxRowCount` rows, and hides it if it is empty.
void fitHeightToRows(QTreeWidget* tree, int maxRowCount);
// A null element of `widgets` adds a stretch.
QHBoxLayout* makeRowLayout(std::initializer_list<QWidget*> widgets);
QVBoxLayout* makeColumnLayout(QWidget* parent, int margin, int spacing);
QWidget* wrapInScrollArea(QWidget* content);
void setTabAvailable(QTabBar& tabBar, int tabIndex, bool isAvailable);

// An icon, a message and an optional action button. Hidden while the message is empty.
class Notice : public QFrame {
    Q_OBJECT

public:
    explicit Notice(const char* objectName);
    void showMessage(const QIcon& icon, const QString& text, const QString& actionText = {},
                     std::function<void()> onAction = {});
    void showMessage(Severity severity, const QString& text, const QString& actionText = {},
                     std::function<void()> onAction = {});
    void clear() { showMessage(Severity::Note, {}); }
    QString getText() const { return m_label->text(); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void updateButtonPosition();

    QIcon m_icon;
    QLabel* m_label;
    QToolButton* m_button;
    std::function<void()> m_onAction;
};

} // namespace matchbench::ui
