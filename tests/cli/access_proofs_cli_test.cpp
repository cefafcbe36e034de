// Tests access-diff, its batch operation, and access-convert.
#include "core/text/json_writer.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <format>

using namespace matchbench;
using namespace matchbench::test;

namespace {

std::string makeNatsConfig(std::string_view permissions) {
    return std::format("authorization {{ users: [{{user: u, password: hunter2, permissions: {{{}}}}}] }}",
                       permissions);
}

std::string makeDynsecConfig(std::string_view type, std::string_view filter) {
    return std::format(
        R"({{"clients":[{{"username":"u","encoded_password":"hunter2","roles":[{{"rolename":"r"}}]}}],
"defaultACLAccess":{{"publishClientReceive":true}},
"roles":[{{"rolename":"r","acls":[{{"acltype":"{}","topic":"{}","allow":true}}]}}]}})",
        type, filter);
}

std::string makeZenohConfig(std::string_view expressions) {
    return std::format(R"({{access_control:{{enabled:true,subjects:[{{id:"s",usernames:["u"]}}],
rules:[{{id:"r",permission:"allow",messages:["declare_subscriber","put"],key_exprs:[{}]}}],
policies:[{{rules:["r"],subjects:["s"]}}]}}}})",
                       expressions);
}

} // namespace

class AccessProofsCliTest : public QObject {
    Q_OBJECT

    static void addColumns() {
        for (const char* name : {"config", "argument", "options", "expectedText"}) {
            QTest::addColumn<QString>(name);
        }
        QTest::addColumn<int>("exitCode");
    }

    static void addRow(const char* rowName, std::string_view config, std::string_view argument,
                       const char* options, int exitCode, const char* expectedText) {
        QTest::newRow(rowName) << toQString(config) << toQString(argument) << QString(options)
                               << QString(expectedText) << exitCode;
    }

    static void verifyCommand(const QStringList& arguments) {
        QFETCH(QString, options);
        QFETCH(QString, expectedText);
        const ProcessResult result = runCli(arguments + QProcess::splitCommand(options));
        const std::string output = result.standardOutput + result.standardError;
        VERIFY_CONTAINS(output, expectedText.toStdString());
        QTEST(result.exitCode, "exitCode");
        VERIFY_THAT(!output.contains("hunter2"), output);
    }

private slots:
    void testDiff_data() {
        addColumns();
        addRow("a redundant line changes nothing", "topic read a/#", "topic read a/#\ntopic read a/b", "", 0,
               "equal");
        addRow("a redundant pattern changes nothing for any client id", "pattern read d/%c/#",
               "pattern read d/%c/#\npattern read d/%c/x", "", 0, "equal");
        addRow("a wider grant names its line", "topic write a/b", "topic write a/b\ntopic write a/+", "", 1,
               "new:2: topic write a/+");
        addRow("a pattern reaches unlisted users", "user u\ntopic write d/u", "pattern write d/%u", "", 1,
               "newly allowed\tan unlisted user");
        addRow("a client id can equal a denied level", "pattern write d/%c/x\npattern deny d/admin/#",
               "pattern write d/%c/x", "", 1, R"("client_id":"admin")");
        addRow("a client id can add levels in 2.0", "pattern write d/+/x",
               "pattern write d/+/x\npattern write d/%c/x", "--broker-version 2.0", 1, "newly allowed");
        addRow("a client id adds no levels in 2.1", "pattern write d/+/x",
               "pattern write d/+/x\npattern write d/%c/x", "--broker-version 2.1", 0, "equal");
        addRow("a difference in one version is unknown", "pattern write d/+/x",
               "pattern write d/+/x\npattern write d/%c/x", "", 2, "may differ");
        addRow("a literal admits only its own text", makeDynsecConfig("subscribeLiteral", "a/#"),
               makeDynsecConfig("subscribePattern", "a/#"), "", 1,
               "newly allowed\tuser \"u\"\tsubscribe a\n");
        addRow("NATS compares wildcards as tokens", makeNatsConfig(R"(subscribe: "a.*")"),
               makeNatsConfig(R"(subscribe: {allow: "a.*", deny: "a.*.>"})"), "--broker-version 2.9", 1,
               "receive a.x.x through the subscription a.>");
        addRow("a NATS queue is part of the subscription", makeNatsConfig(R"(subscribe: "a q")"),
               makeNatsConfig(R"(subscribe: "a q.>")"), "", 1, "subscribe a q.queue");
        addRow("allow_responses is not compared", makeNatsConfig("publish: a"),
               makeNatsConfig("publish: a, allow_responses: true"), "", 2, "allow_responses");
        addRow("a change of account is unknown", "accounts { A { users: [{user: u}] } }",
               "accounts { B { users: [{user: u}] } }", "", 2, "account");
        addRow("an unmodelled config is not equal to itself", "operator: x", "operator: x", "", 2,
               "Operator mode");
        addRow("Zenoh needs one including expression", makeZenohConfig(R"("a/**")"),
               makeZenohConfig(R"("a","a/*/**")"), "", 1, "subscribe a/**");
        addRow("brokers must be the same", "topic read a", makeNatsConfig(""), "", 2, "different brokers");
    }

    void testDiff() {
        QFETCH(QString, config);
        QFETCH(QString, argument);
        const TemporaryDirectory directory;
        verifyCommand({"access-diff", directory.createFile("old", config.toStdString()),
                       directory.createFile("new", argument.toStdString())});
    }

    void batchReturnsWitnesses() {
        const auto runBatch = [](std::string_view newConfig) {
            return runCli({"batch"}, JsonObject()
                                             .add("op", "access-diff")
                                             .add("format", "mosquitto-acl")
                                             .add("old", "topic read a")
                                             .add("new", newConfig)
                                             .getText() +
                                         '\n')
                .standardOutput;
        };
        const std::string response = runBatch("topic read a\ntopic read b");
        VERIFY_CONTAINS(response, R"("result":"different")");
        VERIFY_CONTAINS(
            response,
            R"("witnesses":[{"client":{"username":null,"client_id":"client1"},"action":"receive","key":"b","subscription":"b","old":"deny","new":"allow")");
        VERIFY_CONTAINS(runBatch("topic read a"), R"("result":"equal")");
        VERIFY_CONTAINS(runBatch("topic read a/#/b"), "The new config is invalid at line 1.");
    }

    void testConvert_data() {
        addColumns();
        addRow("passwords are not copied", makeNatsConfig("publish: a, subscribe: a"), "mosquitto-dynsec", "",
               0, "Credentials must be added");
        addRow("a NATS > needs one more level", makeNatsConfig(R"(publish: "a.>", subscribe: b)"),
               "mosquitto-acl", "", 0, "topic write a/+/#");
        addRow("# would gain $ subjects", "user u\ntopic write #", "nats-config", "", 2, "starts with $");
        addRow("** would gain @ levels", makeZenohConfig(R"("a/**")"), "mosquitto-acl", "", 2,
               "starts with @");
        addRow("a literal star is not a wildcard", "user u\ntopic write a/*", "zenoh-config", "", 0,
               "cannot carry this key");
        addRow("a dot is not a separator", "user u\ntopic write a.b", "nats-config", "", 0,
               "cannot carry this key");
        addRow("a wildcard put would bypass a deny", "user u\ntopic write a/#\ntopic deny a/b",
               "zenoh-config", "", 2, "bypasses");
        addRow("anonymous grants do not reach Zenoh users", "topic write a\nuser u\ntopic write b",
               "zenoh-config", "", 0, "an anonymous client can no longer publish a");
        addRow("common grants reach every Zenoh client", "pattern write a", "zenoh-config", "", 0,
               R"({"id":"everyone"})");
        addRow("old NATS servers skip a deny", "user u\ntopic read a/#\ntopic deny a/b/#", "nats-config", "",
               2, "newer target version");
        addRow("new NATS servers apply a deny", "user u\ntopic read a/#\ntopic deny a/b/#", "nats-config",
               "--target-version 2.14", 0, R"(deny: ["a.b", "a.b.>"])");
        addRow("no user does not mean no restriction", "pattern write d/%c", "nats-config", "", 0,
               R"(publish: { deny: [">"] })");
        addRow("a literal subscription grants its keys", makeDynsecConfig("subscribeLiteral", "a/#"),
               "mosquitto-acl", "", 0, "topic read a/#");
        addRow("accounts are not merged", "accounts { A { users: [{user: a}] }, B { users: [{user: b}] } }",
               "mosquitto-acl", "", 2, "several NATS accounts");
    }

    void testConvert() {
        QFETCH(QString, config);
        QFETCH(QString, argument);
        const TemporaryDirectory directory;
        verifyCommand(
            {"access-convert", directory.createFile("config", config.toStdString()), "--to", argument});
    }

    void convertedZenohConfigKeepsUsersAndActions() {
        const TemporaryDirectory directory;
        const QString path = directory.filePath("zenoh.json5");
        QCOMPARE(runCli({"access-convert", getDataPath("access/acl-per-user.acl"), "--to", "zenoh-config",
                         "-o", path})
                     .exitCode,
                 0);
        const auto runAccess = [&](const QString& arguments) {
            return runCli(QStringList{"access", path} + QProcess::splitCommand(arguments)).exitCode;
        };
        QCOMPARE(runAccess("--user guest --action receive --subscription public/** public/a/b"), 0);
        QCOMPARE(runAccess("--user guest --action receive secret/keys"), 1);
        QCOMPARE(runAccess("--user admin --action receive secret/keys"), 0);
        for (const char* arguments :
             {"--all-users --action publish secret/keys", "--all-users --action publish **",
              "--user other --action publish secret/keys"}) {
            QCOMPARE(runAccess(arguments), 1);
        }
    }

    void convertNeverOverwritesAnInput() {
        const TemporaryDirectory directory;
        const QString includedPath = directory.createFile("users.conf", makeNatsConfig("publish: a"));
        const QString path = directory.createFile("nats.conf", "include users.conf\n");
        for (const QString& outputPath : {directory.filePath("./nats.conf"), includedPath}) {
            const std::string content = readFileContent(outputPath);
            const ProcessResult result =
                runCli({"access-convert", path, "--to", "mosquitto-acl", "-o", outputPath});
            VERIFY_CONTAINS(result.standardError, "is the input");
            QCOMPARE(result.exitCode, 2);
            COMPARE_TEXT(readFileContent(outputPath), content);
        }
    }
};

QTEST_GUILESS_MAIN(AccessProofsCliTest)
#include "access_proofs_cli_test.moc"
