// Tests `access` and its batch operation: the recorded cases, the sample configs, and configs that are
// invalid or not modelled.
#include "core/text/json_writer.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QDir>

using namespace matchbench;
using namespace matchbench::test;

class AccessTest : public QObject {
    Q_OBJECT

    // Returns standard output followed by standard error in `standardOutput`.
    static ProcessResult runAccess(const QString& path, const QString& arguments) {
        ProcessResult result = runCli(QStringList{"access", path} + QProcess::splitCommand(arguments));
        result.standardOutput += result.standardError;
        return result;
    }

    static void addColumns() {
        QTest::addColumn<QString>("config");
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<int>("exitCode");
        QTest::addColumn<QString>("expectedText");
    }

    static void addRow(const char* rowName, const QString& config, const char* arguments, int exitCode,
                       const char* expectedText) {
        QTest::newRow(rowName) << config << QString(arguments) << exitCode << QString(expectedText);
    }

    static void verifyRow(const QString& path) {
        QFETCH(QString, arguments);
        QFETCH(QString, expectedText);
        const ProcessResult result = runAccess(path, arguments);
        VERIFY_CONTAINS(result.standardOutput, expectedText.toStdString());
        QTEST(result.exitCode, "exitCode");
        VERIFY_THAT(!result.standardOutput.contains("hunter2"), result.standardOutput);
    }

    static void addMosquittoRows() {
        addRow("%c without a client id is unknown", "pattern write d/%c/#", "--action publish d/x/1", 2,
               "no client id");
        addRow("%c is irrelevant to another prefix", "pattern write d/%c/#", "--action publish e/x/1", 1,
               "deny");
        addRow("%c is the client id", "pattern write d/%c/#", "--action publish --client-id x d/x/1", 0,
               "allow");
        addRow("%u inside a level depends on the version", "pattern write d-%u",
               "--action publish --user a d-a", 2, "From mosquitto 2.1.0: deny");
        addRow("a named version decides", "pattern write d-%u",
               "--action publish --user a --broker-version 2.0 d-a", 0, "allow");
        addRow("an old version is unknown", "topic a", "--action publish --broker-version 1.6.9 a", 2,
               "not modelled");
        addRow("a filter is not a topic name", "topic #", "--action publish a/+", 2, "not a valid");
        addRow("a tab is refused", "user a\ntopic\tread a", "--action publish a", 2, "config:2: invalid");
        addRow("a byte-order mark is refused", QChar(0xFEFF) + QString("topic a"), "--action publish a", 2,
               "byte-order mark");
        addRow("a password file is not echoed", "a:hunter2", "--format mosquitto-acl --action publish a", 2,
               "config:1: invalid");
        addRow("a JSON error is not echoed", "{\"clients\":[\n{\"password\":hunter2}]}", "--action publish a",
               2, "config:2: invalid");
        addRow(
            "allowwildcardsubs depends on the version",
            R"({"anonymousGroup":"g","groups":[{"groupname":"g","roles":[{"rolename":"r"}]}],"roles":[{"rolename":"r","allowwildcardsubs":false}],"defaultACLAccess":{"subscribe":true}})",
            "--action subscribe a/#", 2, "From mosquitto 2.1.0: deny");
        addRow("include_dir leads to acl_file", "listener 1883\nallow_anonymous true\ninclude_dir conf.d",
               "--action publish --user a t", 0, "rules.acl:2");
        addRow("a listener refuses anonymous clients by default", "listener 1883\nacl_file rules.acl",
               "--action publish t", 1, "allow_anonymous");
        addRow("a user must be in the password file", "listener 1883\npassword_file passwd",
               "--action publish --user b t", 1, "not in the password file");
        addRow("the password file lists users", "listener 1883\npassword_file passwd",
               "--action publish --all-users t", 0, "allow\ta\tt");
        addRow("a missing acl_file is named", "acl_file missing.acl", "--action publish t", 2,
               "missing.acl is not");
        addRow("another plugin is unknown", "plugin go-auth.so\nplugin_opt_password hunter2",
               "--action publish t", 2, "plugin");
        const QString listeners =
            "per_listener_settings true\nlistener 1\nallow_anonymous true\nacl_file rules.acl\n"
            "listener 2\npassword_file passwd\nacl_file rules.acl";
        addRow("listeners that agree are decided", listeners, "--action publish --user a t", 0,
               "Every listener");
        addRow("listeners that deny for different causes are decided", listeners, "--action publish t", 1,
               "deny");
        addRow("listeners that disagree are unknown",
               "per_listener_settings true\nlistener 1\nallow_anonymous true\nlistener 2",
               "--action publish t", 2, "On the listener at line 4: deny");
        const QString identity =
            "listener 1\ncertfile c\nrequire_certificate true\nuse_identity_as_username true\n"
            "acl_file rules.acl\n";
        addRow("the user is the certificate's name", identity, "--action publish --user a t", 0,
               "the client's certificate");
        addRow("a certificate's name needs no password", identity + "password_file passwd",
               "--action subscribe --user b t", 0, "allow");
        addRow("an identity is ignored without TLS",
               QString(identity).remove("certfile c\n") + "password_file passwd",
               "--action subscribe --user b t", 1, "password file");
        addRow("an identity is required", identity + "allow_anonymous true", "--action subscribe t", 1,
               "must have a certificate");
        addRow("an identity applies to one listener", identity + "listener 2", "--action publish --user a t",
               2, "line 6: deny");
        addRow("an unreadable acl_file has a remedy", "acl_file missing.acl", "--action publish t", 2,
               "pass it directly");
        addRow("a path has no trailing comment", "allow_anonymous true # dev\nacl_file rules.acl # acl",
               "--action publish t", 2, "no trailing comments");
        addRow("a boolean is one word", "listener 1\nallow_anonymous true # dev", "--action publish t", 0,
               "allow");
        addRow("a filter has no trailing comment", "topic write a/b # note", "--action publish a/b", 2,
               "no trailing comments");
        addRow("a password file is refused by name", "a:$7$101$hunter2$hunter2", "--action publish t", 2,
               "password file");
        addRow(
            "equal listeners are decided",
            "per_listener_settings true\nlistener 1\nallow_anonymous true\nlistener 2\nallow_anonymous true",
            "--action publish t", 0, "allow");
    }

    static void addNatsRows() {
        const auto makeConfig = [](const char* userMembers) {
            return QString("authorization {\nusers = [{user: a, %1}]\n}").arg(userMembers);
        };
        const char* publish = "--action publish --user a t";
        addRow("an include defines a variable", "include role.conf\n" + makeConfig("permissions: $ROLE"),
               publish, 1, "role.conf:1: publish deny t");
        addRow("an include cycle is bounded", "include config", publish, 2, "nesting limit");
        addRow("nesting is bounded", "accounts " + QString(100'000, '['), publish, 2, "nesting limit");
        addRow("permissions from the environment are unknown", makeConfig("permissions: $ROLE"), publish, 2,
               "environment");
        addRow("a password may come from the environment", makeConfig("password: $hunter2"), publish, 0,
               "allow");
        addRow("a deciding line omits its password", makeConfig("password: hunter2, permissions: {pub: t}"),
               publish, 0, "publish allow t");
        addRow("a syntax error omits its password", makeConfig("password: x hunter2"), publish, 2,
               "config:2: invalid");
        addRow("an unknown name is not echoed", makeConfig("password: x,hunter2 y"), publish, 2,
               "config:2: invalid");
        addRow("a numeric password is refused", makeConfig("password: 123"), publish, 2, "config:2: invalid");
        addRow("a password that starts like a date is unknown", makeConfig("password: 12-hunter2"), publish,
               2, "quote it");
        addRow("a duplicate user is refused", makeConfig("password: x}, {user: a"), publish, 2, "twice");
        addRow("two spellings are unknown", makeConfig("permissions: {pub: t, publish: u}"), publish, 2,
               "random order");
        addRow("operator mode is unknown", "operator: op.jwt", publish, 2, "JWT");
        addRow("auth callout is unknown", "authorization { auth_callout {} }", publish, 2, "callout");
        addRow("a token is not echoed", "authorization { token: hunter2 }", publish, 2, "Token");
        addRow("an nkey is unknown", "authorization { users: [{nkey: UA}] }", "--action publish --user UA t",
               2, "nkey");
        addRow("exports do not affect a decision",
               "accounts { A { users: [{user: a}], exports: [{stream: t}] } }", publish, 0, "allow");
        const auto makeMapped = [&](const char* mappings) {
            return QString("mappings {%1}\n").arg(mappings) +
                   makeConfig("permissions: {pub: [t, 'n.1', 'w.*']}");
        };
        addRow("another subject's mapping has no effect", makeMapped("u: v"), publish, 0, "allow");
        addRow("a mapping to a denied subject denies", makeMapped("t: v"), publish, 1, "mapped to \"v\"");
        addRow("a mapping to an allowed subject allows", makeMapped("'u.*': 'w.$1'"),
               "--action publish --user a u.1", 0, "allow");
        addRow("a partly allowed destination is unknown", makeMapped("'u.*': 'n.$1'"),
               "--action publish --user a u.1", 2, "mapped subject");
        addRow("a weight below 100 may keep the subject", makeMapped("t: [{dest: v, weight: 50}]"), publish,
               2, "several destinations");
        addRow("a mapped subject may not be delivered", makeMapped("t: v"), "--action receive --user a t", 2,
               "another subject");
        addRow("STANDARD connections are decided", makeConfig("allowed_connection_types: [standard]"),
               publish, 0, "allow");
        addRow("other connection types refuse the client",
               makeConfig("allowed_connection_types: [WEBSOCKET]"), publish, 1, "limited to WEBSOCKET");
        addRow("a misspelled option lists the valid names", makeConfig("permissions: {pub: {alow: t}}"),
               publish, 2, "allow, deny.");
        addRow("a queue entry has a hint", makeConfig("permissions: {sub: 't q'}"),
               "--action receive --user a t", 1, "--subscription 'SUBJECT QUEUE'");
        const QString systemOnly = makeConfig("password: x") + "\naccounts { $SYS { users: [{user: b}] } }";
        addRow("2.9.22 ignores the authorization block", systemOnly,
               "--action publish --broker-version 2.9.22 t", 0, "allow");
        addRow("2.9.10 refuses a single user beside a system account",
               "authorization {user: a}\naccounts {$SYS {}}",
               "--action publish --user a --broker-version 2.9.10 t", 1, "ignores a single user");
        addRow("2.9.23 requires a user", systemOnly, "--action publish --broker-version 2.9.23 t", 1, "deny");
        addRow("2.10.1 ignores the authorization block", systemOnly,
               "--action publish --broker-version 2.10.1 t", 0, "allow");
        addRow("2.10.2 requires a user", systemOnly, "--action publish --broker-version 2.10.2 t", 1, "deny");
        addRow("a system account alone admits anonymous clients", "accounts { $SYS { users: [{user: a}] } }",
               "--action publish t", 0, "allow");
        const QString partialDeny = makeConfig("permissions: {sub: {deny: \"*.secret\"}}");
        addRow("the delivery check depends on the version", partialDeny,
               "--action receive --user a --subscription hr.* hr.secret", 2,
               "From nats-server 2.11.16: deny");
        addRow("a series may span a change", partialDeny,
               "--action receive --user a --subscription hr.* --broker-version 2.12 hr.secret", 2,
               "2.12.7: deny");
        addRow("* admits > only in older versions", makeConfig("permissions: {sub: \"a.*\"}"),
               "--action subscribe --user a a.>", 2, "2.14.11: deny");
    }

    static void addZenohRows() {
        const auto makeConfig = [](const char* keyExpression, const char* subjectMembers) {
            return QString("{access_control: {enabled: true,\nrules: [{id: 'r', permission: 'allow', "
                           "messages: ['query'], "
                           "flows: ['egress'], key_exprs: ['%1']}],\nsubjects: [{id: 's', %2}], policies: "
                           "[{rules: ['r'], subjects: ['s']}]}}")
                .arg(keyExpression, subjectMembers);
        };
        const char* query = "--action query --flow egress a";
        addRow("a message kind and flow are decided", makeConfig("a", ""), query, 0, "config:2");
        addRow("the other flow is denied", makeConfig("a", ""), "--action query --flow ingress a", 1,
               "default_permission");
        addRow("a message kind requires a flow", makeConfig("a", ""), "--action query a", 2,
               "requires the flow");
        addRow("an omitted interface is unknown", makeConfig("a", "interfaces: ['lo']"), query, 2,
               "interface \"lo\": allow");
        addRow("an irrelevant interface may be omitted", makeConfig("b", "interfaces: ['lo']"), query, 1,
               "deny");
        addRow(
            "all attributes match",
            makeConfig("a",
                       "interfaces: ['lo'], zids: ['a1'], cert_common_names: ['c'], link_protocols: ['tls']"),
            "--action query --flow egress --interface lo --zid a1 --cert-common-name c --link-protocol tls a",
            0, "allow");
        addRow("a non-canonical expression is refused", makeConfig("**/**", ""), query, 2,
               "config:2: invalid");
        addRow("YAML tag is unknown", "access_control:\n  enabled: !flag true", query, 2, "YAML tag");
    }

private slots:
    void testRecordedCases_data() {
        QTest::addColumn<int>("caseCount");
        QTest::newRow("mosquitto") << 449;
        QTest::newRow("nats") << 374;
        QTest::newRow("zenoh") << 270;
    }

    void testRecordedCases() {
        const std::string text =
            readFileContent(getDataPath(QString("cases/access-%1.jsonl").arg(QTest::currentDataTag())));
        const std::vector<std::string> requests = splitIntoLines(text);
        const std::vector<std::string> responses = splitIntoLines(runCli({"batch"}, text).standardOutput);
        QTEST(static_cast<int>(requests.size()), "caseCount");
        QCOMPARE(responses.size(), requests.size());
        for (std::size_t i = 0; i < requests.size(); ++i) {
            VERIFY_THAT(readLiteral(responses[i], Syntax::Json).value().findMember("result")->text ==
                            readLiteral(requests[i], Syntax::Json).value().findMember("expect")->text,
                        "Line " + std::to_string(i + 1) + ": " + responses[i]);
        }
    }

    void testSampleConfig_data() {
        addColumns();
        addRow("a deny line decides", "acl-deny.acl", "--action publish --user pump plant/valve/1", 1,
               "acl-deny.acl:3: topic deny plant/valve/#\n  overrides");
        addRow("JSON names the line", "acl-deny.acl", "--json --action publish --user pump plant/valve/1", 1,
               "\"line\":3,\"rule\":\"topic deny plant/valve/#\"}],\"overridden_lines\":[{");
        addRow("the user's own line allows", "acl-other-user.acl",
               "--action publish --user pump plant/tank/level", 0, "allow");
        addRow("another user's line does not apply", "acl-other-user.acl",
               "--action publish --user pump plant/tank/level other/x", 1, "deny\tother/x");
        addRow("guest cannot read the secret", "acl-per-user.acl", "--action receive --all-users secret/keys",
               0, "deny\tguest");
        addRow("nobody can write the secret", "acl-per-user.acl", "--action publish --all-users secret/keys",
               1, "deny\tadmin");
        addRow("%u is substituted in a pattern", "acl-valid-pattern.acl",
               "--action publish --user a lockers/a/1", 0, "allow");
        addRow("a pattern applies to every client", "acl-pattern-under-user.acl",
               "--action publish --user collector x", 0, ".acl:5");
        addRow("a topic deny applies to its user", "acl-pattern-under-user.acl",
               "--action publish --user keeper x", 1, ".acl:8");
        addRow("%u is literal in a topic line", "acl-placeholder-in-topic.acl",
               "--action publish --user phone inbox/phone/new", 1, "deny");
        addRow("an indented comment is refused", "acl-indented-comment.acl", "--action receive a/b", 2,
               ".acl:2: invalid");
        addRow("$share grants nothing", "acl-shared-subscription.acl",
               "--action receive --subscription $share/g/a/# a/b", 1, "deny");
        addRow("overlapping permissions allow", "acl-overlap.json5", "--action publish cart/1/speed/tick", 0,
               "allow");
    }

    void testSampleConfig() {
        QFETCH(QString, config);
        verifyRow(getDataPath("access/" + config));
    }

    void testInlineConfig_data() {
        addColumns();
        addMosquittoRows();
        addNatsRows();
        addZenohRows();
    }

    void testInlineConfig() {
        QFETCH(QString, config);
        const TemporaryDirectory directory;
        QVERIFY(QDir(directory.path()).mkdir("conf.d"));
        directory.createFile("conf.d/acl.conf", "acl_file rules.acl\n");
        directory.createFile("rules.acl", "user a\ntopic t\n");
        directory.createFile("passwd", "a:hunter2\n");
        directory.createFile("role.conf", "ROLE = {publish: {deny: t}}\n");
        verifyRow(directory.createFile("config", config.toStdString()));
    }

    void testDiffOfRoutedAccounts() {
        const TemporaryDirectory directory;
        const std::string text = "accounts { A { users: [{user: a, permissions: {pub: 'n.1'}}, "
                                 "{user: b, connection_types: [MQTT], permissions: {pub: m}}]\nexports: "
                                 "[{stream: e}], mappings {'u.*': 'n.$1'} } }";
        const QString oldPath = directory.createFile("old.conf", text);
        QCOMPARE(runCli({"access-diff", oldPath, oldPath}).exitCode, 0);
        for (const char* changedText : {"stream: e", "pub: m"}) {
            const std::string newText = replaceAll(text, changedText, std::string(changedText) + 'x');
            QCOMPARE(runCli({"access-diff", oldPath, directory.createFile("new.conf", newText)}).exitCode, 2);
        }
    }

    void testRefusedConversionNamesLine() {
        const TemporaryDirectory directory;
        VERIFY_CONTAINS(runCli({"access-convert", directory.createFile("a.acl", "user a\ntopic write #\n"),
                                "--to", "nats-config"})
                            .standardError,
                        "Line 2 (topic write #) is the grant in the original. Replace the wildcard");
    }

    void testBatchResponse() {
        const auto sendRequest = [](std::string_view formatId, std::string_view config) {
            return runCli({"batch"}, JsonObject()
                                         .add("op", "access")
                                         .add("format", formatId)
                                         .add("config", config)
                                         .add("action", "publish")
                                         .add("key", "a")
                                         .getText())
                .standardOutput;
        };
        VERIFY_CONTAINS(sendRequest("mosquitto-acl", "topic a\ntopic deny a"),
                        "\"lines\":[2],\"overridden_lines\":[1]");
        VERIFY_CONTAINS(sendRequest("mosquitto-acl", "topic a\ntopic"),
                        "\"invalid-config\",\"diagnostics\":[],\"lines\":[2]");
        VERIFY_CONTAINS(sendRequest("nats-config", "include other.conf"), "\"unknown\"");
        VERIFY_CONTAINS(sendRequest("kafka", ""), "\"bad-request\"");
    }
};

QTEST_GUILESS_MAIN(AccessTest)
#include "access_test.moc"
