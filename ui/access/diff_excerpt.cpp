#include "ui/access/diff_excerpt.h"

#include <QStringList>

#include <algorithm>

namespace matchbench::ui {
namespace {

// Both lines start with their diff marker.
void elideCommonText(QString& oldLine, QString& newLine) {
    constexpr qsizetype contextLength = 16;
    const QStringView oldText = QStringView(oldLine).sliced(1);
    const QStringView newText = QStringView(newLine).sliced(1);
    const qsizetype prefixLength = std::ranges::mismatch(oldText, newText).in1 - oldText.begin();
    const qsizetype suffixLength = std::min<qsizetype>(
        std::mismatch(oldText.rbegin(), oldText.rend(), newText.rbegin(), newText.rend()).first -
            oldText.rbegin(),
        std::min(oldText.size(), newText.size()) - prefixLength);
    for (QString* line : {&oldLine, &newLine}) {
        if (suffixLength > contextLength) {
            const qsizetype end = line->size() - suffixLength + contextLength;
            *line = line->first(line->at(end).isLowSurrogate() ? end + 1 : end) + u'…';
        }
        if (prefixLength > contextLength) {
            const qsizetype begin = 1 + prefixLength - contextLength;
            *line =
                line->first(1) + u'…' + line->sliced(line->at(begin).isLowSurrogate() ? begin - 1 : begin);
        }
    }
}

} // namespace

QString makeDiffExcerpt(const QString& diff) {
    QStringList lines = diff.split('\n');
    for (qsizetype i = 0; i + 1 < lines.size(); ++i) {
        if (lines[i].startsWith('-') && lines[i + 1].startsWith('+') && !lines.value(i - 1).startsWith('-') &&
            !lines.value(i + 2).startsWith('+')) {
            elideCommonText(lines[i], lines[i + 1]);
        }
    }
    lines.removeIf([](const QString& line) { return !line.startsWith('+') && !line.startsWith('-'); });
    return lines.join('\n');
}

} // namespace matchbench::ui
