// Shortens a unified diff for a narrow panel. Safe on any thread.
#pragma once

#include <QString>

namespace matchbench::ui {

// Returns the removed and added lines of `diff`. Where one line replaces one other, their common prefix and
// suffix are elided.
QString makeDiffExcerpt(const QString& diff);

} // namespace matchbench::ui
