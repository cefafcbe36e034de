#include "core/sources/module_loader.h"

#include "core/sources/broker_url.h"

#include <QCoreApplication>
#include <QDir>
#include <QFileInfo>
#include <QLibrary>

#include <format>

namespace matchbench {
namespace {

// Only directories of the installation are searched, because a module receives the user's passwords.
QString findModulePath(std::string_view protocolId) {
#ifdef Q_OS_WIN
    constexpr std::string_view suffix = "dll";
#else
    constexpr std::string_view suffix = "so";
#endif
    const QDir programDirectory(QCoreApplication::applicationDirPath());
    for (const std::string_view directory : {"modules", "../lib/matchbench"}) {
        const QFileInfo file(programDirectory, QString::fromStdString(std::format(
                                                   "{}/matchbench-{}.{}", directory, protocolId, suffix)));
        if (file.isAbsolute() && file.isFile()) {
            return file.canonicalFilePath();
        }
    }
    return {};
}

} // namespace

BrokerResult<const BrokerModule*> loadBrokerModule(BrokerProtocol protocol) {
    const ProtocolInfo& info = getProtocolInfo(protocol);
    const auto makeUnavailableError = [&](const std::string& reason) {
        return makeBrokerError(BrokerErrorKind::ModuleUnavailable,
                               std::format("{} is unavailable: {}.", info.title, reason));
    };
    const QString path = findModulePath(info.id);
    if (path.isEmpty()) {
        return makeUnavailableError(std::format("the module matchbench-{} is not installed", info.id));
    }
    // QLibrary caches a loaded library, and its destructor does not unload it.
    QLibrary library(path);
    library.setLoadHints(QLibrary::PreventUnloadHint);
    const auto getModule =
        reinterpret_cast<decltype(&getMatchbenchBrokerModule)>(library.resolve("getMatchbenchBrokerModule"));
    if (getModule == nullptr) {
        return makeUnavailableError(library.errorString().toStdString());
    }
    if (getModule()->version != brokerModuleVersion) {
        return makeUnavailableError(path.toStdString() + " belongs to another version of Matchbench");
    }
    return getModule();
}

} // namespace matchbench
