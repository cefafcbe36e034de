// Tests that matchbench-cli accepts each form of userinfo and never prints one that may be a password.
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QTcpServer>

using namespace matchbench;
using namespace matchbench::test;

class ServerCredentialsTest : public QObject {
    Q_OBJECT

private slots:
    void cleanup() { qunsetenv("REDISCLI_AUTH"); }

    void testUserInfoAuthenticatesAsUserOrPassword() {
        SKIP_ON_WINDOWS();
        const auto server = startRedis({"--requirepass", "sesame", "--user", "ro", "on", ">other", "~*",
                                        "+@all", "--user", "guest", "on", "nopass", "~*", "+@all"});
        const auto runQuery = [&](const QString& userInfo) {
            return runCli({"query", "--server", "redis://" + userInfo + "@127.0.0.1:" + server->getPort(),
                           R"("return {'n', '1'}"||"n::LONG")"});
        };
        for (const char* userInfo : {"sesame", ":sesame", "ro:other", "guest", "guest:"}) {
            QVERIFY2(runQuery(userInfo).exitCode == 0, userInfo);
        }
        const ProcessResult rejection = runQuery("wrong-secret");
        VERIFY_CONTAINS(rejection.standardError, "rejected the user or password");
        QVERIFY(!rejection.standardError.contains("wrong-secret"));
        qputenv("REDISCLI_AUTH", "other");
        for (const char* userInfo : {"ro", "ro:", "sesame"}) {
            QVERIFY2(runQuery(userInfo).exitCode == 0, userInfo);
        }
    }

    void testErrorsOmitUserInfo() {
        const QString url = QString("redis://sesame@127.0.0.1:%1").arg(findFreePort());
        for (const QStringList& arguments :
             QList<QStringList>{{"copy-keys", "--server", url},
                                {"copy-keys", "--server", url, "--server", url},
                                {"copy-keys", "--server", url, "--timeout", url},
                                {"copy-keys", "--server", url, "-asesame"},
                                {"--server", url, "copy-keys", "--server", url},
                                {"query", url},
                                {"lint", url},
                                {"lint", "-u" + url}}) {
            const ProcessResult result = runCli(arguments);
            QCOMPARE(result.exitCode, 2);
            VERIFY_THAT(!result.standardError.empty() && !result.standardError.contains("sesame") &&
                            !result.standardError.contains("Success"),
                        result.standardError);
        }
    }

    void testCaCertificateWithoutTlsIsRejectedBeforeConnecting() {
        QTcpServer listener;
        QVERIFY(listener.listen(QHostAddress::LocalHost));
        const ProcessResult result = runCli({"copy-keys", "--cacert", "ca.pem", "--server",
                                             QString("redis://127.0.0.1:%1").arg(listener.serverPort())});
        QCOMPARE(result.exitCode, 2);
        VERIFY_CONTAINS(result.standardError, "--cacert requires a rediss:// address");
        QVERIFY(!listener.waitForNewConnection(0));
    }
};

QTEST_GUILESS_MAIN(ServerCredentialsTest)
#include "server_credentials_test.moc"
