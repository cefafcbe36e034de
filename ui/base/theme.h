// The light and dark themes, and the colours and icons of verdicts, severities and tokens. GUI thread only.
#pragma once

#include "core/match/verdict.h"
#include "core/text/token.h"
#include "ui/base/verdict_meaning.h"

#include <QColor>
#include <QFont>
#include <QIcon>

namespace matchbench::ui {

enum class Theme { System, Light, Dark };

Theme getSavedTheme();
void applyTheme(Theme theme);
void saveAndApplyTheme(Theme theme);

enum class Hue { Green, Red, Amber, Blue, Violet, Teal, Muted };

// The colour of text and markers, and the translucent background colour of the same hue.
QColor getForegroundColor(Hue hue);
QColor getBackgroundColor(Hue hue);
Hue getHue(Verdict verdict);
Hue getHue(Severity severity);
Hue getHue(TokenRole role);

QFont getCodeFont();
// Icons differ in shape as well as colour. They are vector icons that use the current theme.
QIcon getIcon(Verdict verdict, VerdictMeaning meaning = VerdictMeaning::Match);
QIcon getIcon(Severity severity);
QString getVerdictTitle(Verdict verdict, VerdictMeaning meaning = VerdictMeaning::Match);
QIcon getApplicationIcon();

} // namespace matchbench::ui
