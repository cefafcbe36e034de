// Shortcuts that differ between platforms.
#pragma once

#include <QKeySequence>

namespace matchbench::ui {

#ifdef Q_OS_MACOS
// Qt's CTRL is Command, and Command+Space is Spotlight. Option+3 types # on some keyboards.
constexpr QKeyCombination completionShortcut = Qt::META | Qt::Key_Space;
constexpr Qt::Modifiers viewModifiers = Qt::CTRL | Qt::ALT;
#else
constexpr QKeyCombination completionShortcut = Qt::CTRL | Qt::Key_Space;
constexpr Qt::Modifiers viewModifiers = Qt::ALT;
#endif

// `tabNumber` is 1-based.
constexpr QKeyCombination makeViewShortcut(int tabNumber) {
    return QKeyCombination(viewModifiers, static_cast<Qt::Key>(Qt::Key_0 + tabNumber));
}

} // namespace matchbench::ui
