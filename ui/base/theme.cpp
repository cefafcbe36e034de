#include "ui/base/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSettings>
#include <QStyleFactory>

namespace matchbench::ui {
namespace {

bool isDarkTheme = false;

QColor selectThemeColor(QRgb light, QRgb dark) {
    return {isDarkTheme ? dark : light};
}

QPalette makePalette() {
    const QColor text = selectThemeColor(0x1c2330, 0xdde2ea);
    const QColor window = selectThemeColor(0xf3f5f8, 0x1b1f27);
    const QColor base = selectThemeColor(0xffffff, 0x12151b);
    const QColor border = selectThemeColor(0xd5dae2, 0x333a47);
    QPalette palette(text, selectThemeColor(0xffffff, 0x272d38), base, border, border, text, text, base,
                     window);
    palette.setColor(QPalette::AlternateBase, selectThemeColor(0xf8fafc, 0x171b22));
    palette.setColor(QPalette::Highlight, selectThemeColor(0xd9e7fd, 0x263c5f));
    palette.setColor(QPalette::HighlightedText, text);
    palette.setColor(QPalette::Link, getForegroundColor(Hue::Blue));
    palette.setColor(QPalette::PlaceholderText, getForegroundColor(Hue::Muted));
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::ToolTipText, text);
    for (const QPalette::ColorRole role :
         {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::HighlightedText}) {
        palette.setColor(QPalette::Disabled, role, selectThemeColor(0x9aa3b1, 0x667082));
    }
    return palette;
}

// Calls `drawIcon` with 16 by 16 coordinates on every paint, so the icon uses the current theme.
class VectorIconEngine : public QIconEngine {
public:
    using DrawFunction = std::function<void(QPainter&)>;
    explicit VectorIconEngine(DrawFunction drawIcon) : m_drawIcon(std::move(drawIcon)) {}

    QIconEngine* clone() const override { return new VectorIconEngine(m_drawIcon); }
    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
        constexpr double gridSize = 16;
        const double sideLength = std::min(rect.width(), rect.height());
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setOpacity(painter->opacity() * (mode == QIcon::Disabled ? 0.4 : 1));
        painter->translate(QRectF(rect).center() - QPointF(sideLength, sideLength) / 2);
        painter->scale(sideLength / gridSize, sideLength / gridSize);
        m_drawIcon(*painter);
        painter->restore();
    }
    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap image(size);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        paint(&painter, image.rect(), mode, state);
        return image;
    }

private:
    DrawFunction m_drawIcon;
};

void drawStroke(QPainter& painter, const QColor& color, const QPolygonF& points) {
    painter.setPen(QPen(color, 1.7, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    points.size() == 1 ? painter.drawPoint(points.front()) : painter.drawPolyline(points);
}

enum class IconShape { Checkmark, Cross, Triangle, Question, Info, Stop, Ring };

void drawShape(QPainter& painter, IconShape shape, Hue hue) {
    const QColor glyphColor = selectThemeColor(0xffffff, 0x12151b);
    painter.setPen(QPen(getForegroundColor(hue), 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.setBrush(getForegroundColor(hue));
    if (shape == IconShape::Cross) {
        drawStroke(painter, getForegroundColor(hue), QList<QPointF>{{4.5, 4.5}, {11.5, 11.5}});
        drawStroke(painter, getForegroundColor(hue), QList<QPointF>{{11.5, 4.5}, {4.5, 11.5}});
        return;
    }
    if (shape == IconShape::Ring) {
        painter.drawEllipse(QPointF(8, 8), 2, 2);
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(QPointF(8, 8), 5.8, 5.8);
        return;
    }
    shape == IconShape::Triangle
        ? painter.drawPolygon(QPolygonF(QList<QPointF>{{8, 2}, {14.5, 13.7}, {1.5, 13.7}}))
        : painter.drawEllipse(QPointF(8, 8), 6.2, 6.2);
    if (shape == IconShape::Checkmark) {
        drawStroke(painter, glyphColor, {{{4.8, 8.3}, {7, 10.5}, {11.2, 5.8}}});
    } else if (shape == IconShape::Stop) {
        drawStroke(painter, glyphColor, QList<QPointF>{{4.8, 8}, {11.2, 8}});
    } else if (shape == IconShape::Info) {
        drawStroke(painter, glyphColor, QList<QPointF>{{8, 7.6}, {8, 11.4}});
        drawStroke(painter, glyphColor, QList<QPointF>{{8, 4.7}});
    } else {
        drawStroke(
            painter, glyphColor,
            shape == IconShape::Triangle
                ? QPolygonF(QList<QPointF>{{8, 6}, {8, 9.2}})
                : QPolygonF(QList<QPointF>{{5.9, 5.8}, {7, 4.4}, {9.2, 4.4}, {10.1, 6.2}, {8, 8.1}, {8, 9}}));
        drawStroke(painter, glyphColor, QList<QPointF>{{8, 11.9}});
    }
}

QIcon makeShapeIcon(IconShape shape, Hue hue) {
    return QIcon(new VectorIconEngine([shape, hue](QPainter& painter) { drawShape(painter, shape, hue); }));
}

} // namespace

Theme getSavedTheme() {
    return static_cast<Theme>(std::clamp(QSettings().value("theme").toInt(), 0, 2));
}

void saveAndApplyTheme(Theme theme) {
    QSettings().setValue("theme", static_cast<int>(theme));
    applyTheme(theme);
}

void applyTheme(Theme theme) {
    static const bool isSystemThemeDark = QApplication::palette().color(QPalette::Window).lightness() < 128;
    isDarkTheme = theme == Theme::System ? isSystemThemeDark : theme == Theme::Dark;
    qApp->setStyleSheet({});
    QApplication::setStyle(QStyleFactory::create("Fusion"));
    QApplication::setPalette(makePalette());
    QFile styleSheetFile(":/style.qss");
    qApp->setStyleSheet(styleSheetFile.open(QIODevice::ReadOnly)
                            ? QString::fromUtf8(styleSheetFile.readAll())
                                  .replace("@muted", getForegroundColor(Hue::Muted).name())
                            : QString());
}

QColor getForegroundColor(Hue hue) {
    constexpr std::array<std::pair<QRgb, QRgb>, 7> foregroundColors{{{0x15803d, 0x4ac776},
                                                                     {0xc62f2f, 0xff7d76},
                                                                     {0xa35f00, 0xe8b04a},
                                                                     {0x1d5fd1, 0x74adff},
                                                                     {0x8139cf, 0xc79bff},
                                                                     {0x0b7480, 0x5ccfd6},
                                                                     {0x5f6a7b, 0x939daf}}};
    const auto [light, dark] = foregroundColors[static_cast<std::size_t>(hue)];
    return selectThemeColor(light, dark);
}

QColor getBackgroundColor(Hue hue) {
    QColor color = getForegroundColor(hue);
    color.setAlpha(isDarkTheme ? 56 : 34);
    return color;
}

Hue getHue(Verdict verdict) {
    constexpr std::array hues{Hue::Muted, Hue::Green, Hue::Red, Hue::Amber};
    return hues[static_cast<std::size_t>(verdict)];
}

Hue getHue(Severity severity) {
    return severity == Severity::Error ? Hue::Red : severity == Severity::Warning ? Hue::Amber : Hue::Blue;
}

Hue getHue(TokenRole role) {
    constexpr std::array hues{Hue::Muted, Hue::Violet, Hue::Violet, Hue::Blue,
                              Hue::Teal,  Hue::Amber,  Hue::Muted};
    return hues[static_cast<std::size_t>(role)];
}

QFont getCodeFont() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setFamilies({"Cascadia Mono", "Consolas", "Menlo", "DejaVu Sans Mono", font.family()});
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}

QIcon getIcon(Verdict verdict, VerdictMeaning meaning) {
    if (meaning == VerdictMeaning::Access && verdict == Verdict::NoMatch) {
        return makeShapeIcon(IconShape::Stop, Hue::Red);
    }
    if (meaning == VerdictMeaning::PermissionPattern && verdict == Verdict::Match) {
        return makeShapeIcon(IconShape::Ring, Hue::Blue);
    }
    constexpr std::array shapes{IconShape::Cross, IconShape::Checkmark, IconShape::Triangle,
                                IconShape::Question};
    return makeShapeIcon(shapes[static_cast<std::size_t>(verdict)], getHue(verdict));
}

QIcon getIcon(Severity severity) {
    return makeShapeIcon(severity == Severity::Error     ? IconShape::Stop
                         : severity == Severity::Warning ? IconShape::Triangle
                                                         : IconShape::Info,
                         getHue(severity));
}

QString getVerdictTitle(Verdict verdict, VerdictMeaning meaning) {
    if (meaning == VerdictMeaning::Access && (verdict == Verdict::Match || verdict == Verdict::NoMatch)) {
        return verdict == Verdict::Match ? QObject::tr("Allowed") : QObject::tr("Denied");
    }
    if (meaning == VerdictMeaning::PermissionPattern && verdict == Verdict::Match) {
        return QObject::tr("Matches the pattern");
    }
    const std::array titles{QObject::tr("No match"), QObject::tr("Match"), QObject::tr("Error"),
                            QObject::tr("Unknown")};
    return titles[static_cast<std::size_t>(verdict)];
}

QIcon getApplicationIcon() {
    QIcon icon;
    for (const int sideLength : {16, 32, 48, 128, 256}) {
        icon.addFile(QString(":/icons/matchbench-%1.png").arg(sideLength), {sideLength, sideLength});
    }
    return icon;
}

} // namespace matchbench::ui
