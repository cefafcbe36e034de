#include "ui/base/widgets.h"

#include "ui/base/theme.h"

#include <QHeaderView>
#include <QPainter>
#include <QScrollArea>
#include <QTabBar>
#include <QTreeWidget>

namespace matchbench::ui {

QLabel* makeLabel(const QString& text, const char* styleRole) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", styleRole);
    return label;
}

QLabel* makeWrappingLabel(const char* objectName, const char* styleRole) {
    QLabel* label = makeLabel({}, styleRole);
    label->setObjectName(objectName);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setFocusPolicy(Qt::NoFocus);
    label->setMinimumWidth(40);
    return label;
}

QToolButton* makeButton(const QString& text, const char* objectName, const QObject* receiver,
                        const std::function<void()>& onClick) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setObjectName(objectName);
    button->setFocusPolicy(Qt::TabFocus);
    QObject::connect(button, &QToolButton::clicked, receiver, onClick);
    return button;
}

QTreeWidget* makeTree(const char* objectName, const QString& accessibleName, int columnCount) {
    auto* tree = new QTreeWidget;
    tree->setObjectName(objectName);
    tree->setAccessibleName(accessibleName);
    tree->setColumnCount(columnCount);
    tree->setHeaderHidden(true);
    tree->setRootIsDecorated(false);
    tree->setIndentation(14);
    tree->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    tree->header()->setStretchLastSection(false);
    tree->header()->setMinimumSectionSize(8);
    tree->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    tree->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    return tree;
}

void fitHeightToRows(QTreeWidget* tree, int maxRowCount) {
    int height = 0;
    int rowCount = 0;
    tree->ensurePolished();
    for (QTreeWidgetItem* item = tree->topLevelItem(0); item != nullptr && rowCount < maxRowCount;
         item = tree->itemBelow(item), ++rowCount) {
        height += tree->visualItemRect(item).height();
    }
    tree->setFixedHeight(height + tree->height() - tree->contentsRect().height() + 1);
    tree->setVisible(rowCount > 0);
}

QHBoxLayout* makeRowLayout(std::initializer_list<QWidget*> widgets) {
    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    for (QWidget* widget : widgets) {
        widget != nullptr ? row->addWidget(widget) : row->addStretch();
    }
    return row;
}

QVBoxLayout* makeColumnLayout(QWidget* parent, int margin, int spacing) {
    auto* column = new QVBoxLayout(parent);
    column->setContentsMargins(margin, margin, margin, margin);
    column->setSpacing(spacing);
    return column;
}

QWidget* wrapInScrollArea(QWidget* content) {
    auto* scrollArea = new QScrollArea;
    scrollArea->setWidget(content);
    scrollArea->setWidgetResizable(true);
    scrollArea->setFrameShape(QFrame::NoFrame);
    scrollArea->setFocusPolicy(Qt::NoFocus);
    scrollArea->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    return scrollArea;
}

void setTabAvailable(QTabBar& tabBar, int tabIndex, bool isAvailable) {
    if (tabBar.isTabVisible(tabIndex) != isAvailable) {
        tabBar.setTabVisible(tabIndex, isAvailable);
        tabBar.setTabEnabled(tabIndex, isAvailable); // Arrow keys skip only disabled tabs.
        tabBar.updateGeometry();
    }
}

Notice::Notice(const char* objectName)
    : m_label(makeWrappingLabel("text")),
      m_button(makeButton({}, "action", this, [this] { std::function<void()>{m_onAction}(); })) {
    setObjectName(objectName);
    QHBoxLayout* row = makeRowLayout({m_label, m_button});
    row->setStretch(0, 1);
    row->setAlignment(m_button, Qt::AlignVCenter);
    row->setContentsMargins(22, 1, 0, 1);
    setLayout(row);
    hide();
}

void Notice::showMessage(const QIcon& icon, const QString& text, const QString& actionText,
                         std::function<void()> onAction) {
    m_icon = icon;
    m_label->setText(text);
    m_button->setText(actionText);
    m_button->setVisible(!actionText.isEmpty());
    m_onAction = std::move(onAction);
    updateButtonPosition();
    setVisible(!text.isEmpty());
    update();
}

// In a narrow panel, the button goes below a text that would wrap beside it.
void Notice::updateButtonPosition() {
    auto* box = static_cast<QBoxLayout*>(layout());
    const bool wasBelow = box->direction() == QBoxLayout::TopToBottom;
    const int textWidth =
        width() - box->contentsMargins().left() - box->spacing() - m_button->sizeHint().width();
    // The hysteresis exceeds the width of a scroll bar, which the change of height can show or hide.
    const int minTextWidth = (wasBelow ? 46 : 42) * fontMetrics().averageCharWidth();
    const bool isBelow =
        !m_button->isHidden() &&
        textWidth < std::min(minTextWidth, m_label->fontMetrics().horizontalAdvance(m_label->text()));
    if (isBelow != wasBelow) {
        box->setDirection(isBelow ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
        box->setStretch(0, isBelow ? 0 : 1);
    }
}

void Notice::resizeEvent(QResizeEvent* event) {
    QFrame::resizeEvent(event);
    updateButtonPosition();
}

void Notice::showMessage(Severity severity, const QString& text, const QString& actionText,
                         std::function<void()> onAction) {
    showMessage(getIcon(severity), text, actionText, std::move(onAction));
}

void Notice::paintEvent(QPaintEvent* event) {
    QFrame::paintEvent(event);
    QPainter painter(this);
    const QFontMetrics metrics = m_label->fontMetrics();
    // heightForWidth() would lay out the label again, which requests another paint and so loops forever.
    const int top = std::max(
        m_label->y(),
        metrics.boundingRect(m_label->geometry(), Qt::TextWordWrap | Qt::AlignVCenter, m_label->text())
            .top());
    m_icon.paint(&painter, m_label->x() - 21, top + (metrics.height() - 16) / 2, 16, 16);
}

} // namespace matchbench::ui
