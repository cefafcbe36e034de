#include "core/messages/key_end.h"
#include "core/sources/broker_url.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/brokers/broker_options.h"
#include "ui/shell/main_window.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFileOpenEvent>

#include <cstdio>
#include <expected>

namespace matchbench::ui {
namespace {

// macOS delivers a double-clicked file as a QFileOpenEvent instead of an argument.
class FileOpenEventFilter : public QObject {
public:
    explicit FileOpenEventFilter(MainWindow& window) : m_window(window) { qApp->installEventFilter(this); }

    bool eventFilter(QObject* /*target*/, QEvent* event) override {
        if (event->type() == QEvent::FileOpen) {
            m_window.openFiles({static_cast<QFileOpenEvent*>(event)->file()});
        }
        return false;
    }

private:
    MainWindow& m_window;
};

std::expected<StartupOptions, QString> parseArguments(const QStringList& arguments) {
    QCommandLineParser parser;
    parser.setApplicationDescription("Find out why a subscription does or does not fire.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addOptions(
        {{{"d", "dialect"}, "The dialect of RULE, and of rule files that do not specify one.", "DIALECT"},
         {{"e", "rule"}, "A rule to start with.", "RULE"},
         {"reading", "manual or engine.", "READING", "manual"},
         {"format", "The format of the messages; detected if omitted.", "NAME"},
         {"line-pattern",
          "Read any log with a regular expression that has the named groups key, payload and time.", "REGEX"},
         {"key-end", "Where the key of a line with several spaces ends: first-space or last-space.", "END",
          "detect"},
         {"key-field", "The JSON member or CSV column that holds the key.", "NAME"},
         {"keep-envelopes", "Treat {\"key\",\"payload\"} objects as payloads, not envelopes."},
         {{"f", "follow"}, "Keep reading the last FILE as it grows."}});
    addBrokerOptions(parser);
    parser.addPositionalArgument(
        "FILE",
        "A workspace, a rule file, messages or a broker URL such as mqtt://user@host:1883; - follows "
        "standard input. A broker's password is read from MATCHBENCH_PASSWORD.",
        "[FILE...]");
    parser.process(arguments);
    const Dialect* dialect = findDialect(parser.value("dialect").toStdString());
    const auto semantics = parseSemantics(parser.value("reading").toStdString());
    if (parser.isSet("dialect") && dialect == nullptr) {
        QStringList dialectIds;
        for (const Dialect* knownDialect : getDialects()) {
            dialectIds += toQString(knownDialect->id);
        }
        return std::unexpected(QString("There is no dialect called \"%1\". Use one of: %2.")
                                   .arg(parser.value("dialect"), dialectIds.join(", ")));
    }
    if (!semantics) {
        return std::unexpected(
            QString(R"(--reading must be "manual" or "engine", found "%1".)").arg(parser.value("reading")));
    }
    const auto keyEnd = parseKeyEnd(parser.value("key-end").toStdString());
    if (!keyEnd) {
        return std::unexpected(QString(R"(--key-end must be "first-space" or "last-space", found "%1".)")
                                   .arg(parser.value("key-end")));
    }
    const auto brokers = parseBrokerOptions(parser);
    if (!brokers) {
        return std::unexpected(brokers.error());
    }
    QStringList filePaths = parser.positionalArguments();
    filePaths.removeIf([](const QString& argument) { return isBrokerUrl(argument.toStdString()); });
    return StartupOptions{
        dialect,
        parser.isSet("rule") ? std::optional(parser.value("rule").toStdString()) : std::nullopt,
        *semantics,
        filePaths,
        {parser.value("format").toStdString(), parser.value("key-field").toStdString(),
         !parser.isSet("keep-envelopes"), parser.value("line-pattern").toStdString(), *keyEnd},
        parser.isSet("follow"),
        *brokers};
}

} // namespace
} // namespace matchbench::ui

int main(int argc, char** argv) {
    using namespace matchbench::ui;
    QApplication::setOrganizationName("Matchbench");
    QApplication::setApplicationName("Matchbench");
    QApplication::setApplicationVersion(MATCHBENCH_VERSION);
    QApplication::setDesktopFileName("matchbench");
    // --version and --help must work without a display.
    if (const QByteArray singleArgument = argc == 2 ? argv[1] : "";
        singleArgument == "--version" || singleArgument == "--help") {
        const QCoreApplication consoleApplication(argc, argv);
        return parseArguments(QCoreApplication::arguments()) ? 0 : 2;
    }
    const QApplication application(argc, argv);
    const auto startup = parseArguments(QApplication::arguments());
    if (!startup) {
        std::fprintf(stderr, "matchbench: %s\n", qPrintable(startup.error()));
        return 2;
    }
    applyTheme(getSavedTheme());
    MainWindow window;
    const FileOpenEventFilter fileOpenFilter(window);
    window.runStartup(*startup);
    window.show();
    return QApplication::exec();
}
