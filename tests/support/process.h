// Child processes for tests: matchbench-cli, external tools, and servers bound to the loopback interface.
#pragma once

#include <QProcess>
#include <QTemporaryDir>

namespace matchbench::test {

struct ProcessResult {
    int exitCode = -1;
    std::string standardOutput;
    std::string standardError;
};

QString findProgramPath(const QString& name);
ProcessResult runProgram(const QString& name, const QStringList& arguments, std::string_view input = {});
ProcessResult runCli(const QStringList& arguments, std::string_view input = {});
quint16 findFreePort();

// Readable by all users, because mosquitto drops root privileges before it reads its files.
class TemporaryDirectory : public QTemporaryDir {
public:
    TemporaryDirectory();
    QString createFile(const QString& name, std::string_view content) const;
};

// The constructor blocks until `port` accepts connections. The destructor kills the process.
class ServerProcess {
public:
    ServerProcess(const QString& program, const QStringList& arguments, quint16 port);
    ~ServerProcess();
    // start() after kill() restarts the server with the same arguments, and blocks like the constructor.
    void start();
    void kill();
    QString getPort() const { return QString::number(m_port); }

private:
    QProcess m_process;
    quint16 m_port;
};

std::unique_ptr<ServerProcess> startRedis(const QStringList& options = {},
                                          const QString& program = "redis-server");
std::unique_ptr<ServerProcess> startMosquitto(const TemporaryDirectory& directory,
                                              const QString& options = {});

} // namespace matchbench::test

// For tests that require redis-server, mosquitto, ruby or a POSIX shell. On other platforms, a missing
// program fails the test.
#ifdef Q_OS_WIN
#define SKIP_ON_WINDOWS() QSKIP("This test requires programs that are unavailable on Windows.")
#else
#define SKIP_ON_WINDOWS() static_cast<void>(0)
#endif
