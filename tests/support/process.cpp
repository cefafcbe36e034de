#include "tests/support/process.h"

#include "core/workspace/file_io.h"

#include <QStandardPaths>
#include <QTcpServer>
#include <QTcpSocket>
#include <QTest>

namespace matchbench::test {

QString findProgramPath(const QString& name) {
    const QString executablePath =
        QStandardPaths::findExecutable(name, {QCoreApplication::applicationDirPath(), "/usr/sbin"});
    return executablePath.isEmpty() ? name : executablePath;
}

ProcessResult runProgram(const QString& name, const QStringList& arguments, std::string_view input) {
    QProcess process;
    process.start(findProgramPath(name), arguments);
    process.write(input.data(), static_cast<qint64>(input.size()));
    process.closeWriteChannel();
    const bool hasExitedNormally =
        process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit;
    return {hasExitedNormally ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

ProcessResult runCli(const QStringList& arguments, std::string_view input) {
    return runProgram("matchbench-cli", arguments, input);
}

quint16 findFreePort() {
    QTcpServer listener;
    listener.listen(QHostAddress::LocalHost);
    return listener.serverPort();
}

TemporaryDirectory::TemporaryDirectory() {
    QFile::setPermissions(path(), QFile::permissions(path()) | QFile::ReadOther | QFile::ExeOther);
}

QString TemporaryDirectory::createFile(const QString& name, std::string_view content) const {
    if (!writeFile(filePath(name), content)) {
        qFatal("Could not write file %s", qPrintable(filePath(name)));
    }
    return filePath(name);
}

ServerProcess::ServerProcess(const QString& program, const QStringList& arguments, quint16 port)
    : m_port(port) {
    m_process.setWorkingDirectory(QDir::tempPath());
    m_process.setProgram(findProgramPath(program));
    m_process.setArguments(arguments);
    start();
}

void ServerProcess::start() {
    const quint16 port = m_port;
    m_process.start();
    const bool isListening =
        m_process.waitForStarted() && QTest::qWaitFor(
                                          [port] {
                                              QTcpSocket probeSocket;
                                              probeSocket.connectToHost(QHostAddress::LocalHost, port);
                                              return probeSocket.waitForConnected();
                                          },
                                          20'000);
    if (!isListening) {
        qFatal("%s is not listening on port %d; ./dev test installs it. Standard error: %s",
               qPrintable(m_process.program()), port, m_process.readAllStandardError().constData());
    }
}

ServerProcess::~ServerProcess() {
    kill();
}

void ServerProcess::kill() {
    m_process.kill();
    m_process.waitForFinished();
}

std::unique_ptr<ServerProcess> startRedis(const QStringList& options, const QString& program) {
    const quint16 port = findFreePort();
    const QStringList portOptions = options.contains("--tls-cert-file")
                                        ? QStringList{"--port", "0", "--tls-port"}
                                        : QStringList{"--port"};
    return std::make_unique<ServerProcess>(program,
                                           portOptions +
                                               QStringList{QString::number(port), "--bind", "127.0.0.1",
                                                           "--save", "", "--dbfilename",
                                                           "matchbench-none.rdb"} +
                                               options,
                                           port);
}

std::unique_ptr<ServerProcess> startMosquitto(const TemporaryDirectory& directory, const QString& options) {
    const quint16 port = findFreePort();
    const QString config =
        QString("listener %1 127.0.0.1\nallow_anonymous true\n%2\n").arg(port).arg(options);
    return std::make_unique<ServerProcess>(
        "mosquitto", QStringList{"-c", directory.createFile("mosquitto.conf", config.toStdString())}, port);
}

} // namespace matchbench::test
