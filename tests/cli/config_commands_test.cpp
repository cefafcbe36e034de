// Tests match, explain and lint with a broker's config.
#include "tests/support/assertions.h"
#include "tests/support/process.h"

using namespace matchbench;
using namespace matchbench::test;

namespace {

constexpr const char* natsConfig = R"(authorization { users: [
  {user: a, password: hunter2, permissions: {publish: "x.*", subscribe: {deny: ["*.secret"]}}}
  {user: b, password: hunter2, permissions: {publish: {allow: ["y.1", "z.>"], deny: "z.>"}}}
]})";

constexpr const char* dynsecConfig = R"({"clients": [
  {"username": "a", "encoded_password": "hunter2", "roles": [{"rolename": "r"}]},
  {"username": "b", "encoded_password": "hunter2", "roles": [{"rolename": "r"}]}],
"defaultACLAccess": {"publishClientReceive": true, "subscribe": true},
"roles": [{"rolename": "r", "acls": [
  {"acltype": "publishClientSend", "topic": "x/#", "allow": true},
  {"acltype": "publishClientSend", "topic": "x/secret", "allow": false},
  {"acltype": "subscribePattern", "topic": "secret/#", "allow": false}]}]})";

QString makeZenohConfig(const char* settings, const char* subjects = "{id: 'all'}") {
    return QString(R"({downsampling: [{messages: ["put"], rules: [{key_expr: "slow/**", freq: 1}]}],
access_control: {%1,
rules: [{id: "no", permission: "deny", messages: ["put"], key_exprs: ["secret/**"]}],
subjects: [%2],
policies: [{rules: ["no"], subjects: ["all"]}]}})")
        .arg(settings, subjects);
}

QString readSampleConfig(const QString& name) {
    return toQString(readFileContent(getDataPath(name.contains('/') ? name : "access/" + name)));
}

} // namespace

class ConfigCommandsTest : public QObject {
    Q_OBJECT

    static void addColumns() {
        QTest::addColumn<QString>("config");
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("input");
        QTest::addColumn<int>("exitCode");
        QTest::addColumn<QString>("expectedText");
    }

    static void addRow(const char* rowName, const QString& config, const char* arguments, const char* input,
                       int exitCode, const char* expectedText) {
        QTest::newRow(rowName) << config << QString(arguments) << QString(input) << exitCode
                               << QString(expectedText);
    }

    // The path of the config is appended to the arguments. `expectedText` is in stdout followed by stderr.
    static void verifyRow() {
        QFETCH(QString, config);
        QFETCH(QString, arguments);
        QFETCH(QString, input);
        QFETCH(QString, expectedText);
        const TemporaryDirectory directory;
        directory.createFile("rules.acl", "user a\ntopic read x/%u\n");
        directory.createFile("passwd", "a:$7$101$hunter2$hunter2\n");
        directory.createFile("plaintext", "a:hunter2\n");
        const ProcessResult result =
            runCli(QProcess::splitCommand(arguments) << directory.createFile("config", config.toStdString()),
                   input.toStdString());
        const std::string output = result.standardOutput + result.standardError;
        VERIFY_CONTAINS(output, expectedText.toStdString());
        QTEST(result.exitCode, "exitCode");
        for (const char* forbiddenText : {"hunter2", "delivered more than once", "delivered twice"}) {
            VERIFY_THAT(!output.contains(forbiddenText), output);
        }
    }

private slots:
    void testMatch_data() {
        addColumns();
        const QString denyAcl = readSampleConfig("acl-deny.acl");
        const QString router = readSampleConfig("samples/rules/zenoh-router.json5");
        addRow("a denied message is not a match", denyAcl, "match -c --user pump --rules",
               "plant/valve/1 {}\n", 1, "0\n");
        addRow("another user's line does not apply", readSampleConfig("acl-other-user.acl"),
               "match --json --user pump --rules", "other/x {}\nplant/tank/level {}\n", 0,
               R"({"key":"plant/tank/level","payload":{},"rules":["plant/#"],"actions":["publish"]})");
        addRow("--action selects one action", denyAcl, "match -c --user pump --action receive --rules",
               "plant/a {}\n", 1, "0\n");
        addRow("--invert selects the denied messages", denyAcl, "match -v --user pump --rules",
               "plant/a 1\nplant/valve/1 2\n", 0, "plant/valve/1 2\n");
        addRow("the client is anonymous by default", denyAcl, "match --rules", "plant/a {}\n", 1,
               "anonymous. The config's users are \"pump\"");
        addRow("an undecided message names the cause", "pattern write d/%c", "match --rules", "d/x 1\n", 2,
               "no client id");
        addRow("an invalid config is an error", readSampleConfig("acl-indented-comment.acl"), "match --rules",
               "a/b 1\n", 2, "config:2: invalid");
        addRow("--per-rule with a client counts decisions", denyAcl, "match --per-rule --user pump --rules",
               "plant/valve/1 {}\n", 1, "config:2: topic write plant/#\n1\t");
        addRow("--per-rule without a client counts keys", router, "match --per-rule --rules",
               "fleet/r1/battery 1\n", 0, "1\tfleet/r1/battery\n1\tfleet/**/battery\n");
        addRow("a storage does not allow a message", router, "match -c --rules", "fleet/r2/battery 1\n", 1,
               "0\n");
        addRow("a disabled block leaves the other key expressions", makeZenohConfig("enabled: false"),
               "match -c --rules", "slow/a 1\nsecret/a 1\n", 0, "1\nmatchbench-cli: ");
        addRow("a disabled block allows every action", makeZenohConfig("enabled: false"),
               "match -c --action publish --rules", "slow/a 1\nsecret/a 1\n", 0, "2\n");
        addRow("NATS permissions decide", natsConfig, "match -c --user a --action publish --rules",
               "x.1 1\ny.1 1\n", 0, "1\n");
        addRow("a misspelled access_control selects nothing",
               makeZenohConfig("enabled: true, default_permission: 'deny'").replace("access_", "acces_"),
               "match -c --rules", "slow/a 1\n", 2, "should be access_control");
        addRow("a password file has no rules", "a:$7$101$hunter2$hunter2\n", "rules", "", 2, "password file");
        addRow("a rule list has no actions", "a/#\n", "match --action publish --rules", "a 1\n", 2,
               "require");
        addRow("a rule list may name the subject accounts", "accounts\nb.>\n", "match -c --rules",
               "accounts 1\n", 0, "1\n");
    }

    void testMatch() { verifyRow(); }

    void testExplain_data() {
        addColumns();
        const QString denyAcl = readSampleConfig("acl-deny.acl");
        const char* publishAsA = "explain --action publish --user a --rules";
        addRow("the deciding line is named", denyAcl, "explain --user pump --rules", "plant/valve/1 {}\n", 1,
               "config:3: topic deny plant/valve/#\n    overrides ");
        addRow("removing a deny opens other keys", denyAcl, "explain --user pump --rules",
               "plant/valve/1 {}\n", 1,
               "-topic deny plant/valve/#\n      also: Newly allowed for user \"pump\": publish");
        addRow("the allowed users are named", readSampleConfig("acl-other-user.acl"),
               "explain --user pump --rules", "other/x {}\n", 1, "allowed for \"writer\"");
        addRow("a grant is added to the user's section", readSampleConfig("acl-other-user.acl"),
               "explain --user pump --rules", "other/x {}\n", 1,
               "+topic write other/x\n      The edit changes no other decision.");
        addRow("a shared role is not widened", dynsecConfig, publishAsA, "y 1\n", 1,
               "in a new role \"a-grant\"");
        addRow("a single NATS subject becomes a list", natsConfig, publishAsA, "y.1 1\n", 1,
               R"(["y.1", "x.*"])");
        const QString users = "authorization { users = [{user: a, %1, permissions: {publish: \"x\"}}]}";
        for (const auto& [rowName, config] : std::initializer_list<std::pair<const char*, QString>>{
                 {"a comment is masked", users.arg("password: p") + " # was hunter2"},
                 {"a variable is masked", "PW: hunter2; " + users.arg("password: $PW")},
                 {"a variable with a public name is masked", "id: hunter2; " + users.arg("password: $id")},
                 {"a value without a colon is masked", users.arg(R"("Pass" 'hunter2 x')")}}) {
            addRow(rowName, config, publishAsA, "y 1\n", 1, R"(publish: ["y", "x"])");
        }
        addRow("a Zenoh deny is removed before a grant is added", makeZenohConfig("enabled: true"),
               publishAsA, "secret/a 1\n", 1, "Remove rule \"no\", and add a rule that allows ingress put");
        addRow("the edit is in the acl_file", "allow_anonymous true\nacl_file rules.acl\n", publishAsA,
               "y 1\n", 1, "rules.acl: Add \"topic write y\"");
        addRow("denials are grouped by cause", denyAcl, "explain --near-misses --user pump --rules",
               "plant/valve/1 1\nplant/valve/2 1\n", 1, "2 messages: Denied by ");
    }

    void testExplain() { verifyRow(); }

    void testLint_data() {
        addColumns();
        const auto addFinding = [](const char* rowName, const QString& config, const char* expectedText) {
            addRow(rowName, config, "lint", "", 1, expectedText);
        };
        for (const char* name :
             {"acl-valid-pattern.acl", "acl-overlap.json5", "acl-deny.acl", "acl-per-user.acl"}) {
            addRow(name, readSampleConfig(name), "lint", "", 0, "");
        }
        const QString patternUnderUser = readSampleConfig("acl-pattern-under-user.acl");
        addFinding("a pattern applies to every client", patternUnderUser, ":5: pattern-under-user");
        addFinding("a trailing deny applies to one user", patternUnderUser, ":8: deny-under-user");
        addFinding("a username has no wildcards", "user *\ntopic read a\n", ":1: wildcard-user");
        addFinding("%u is literal in a topic line", readSampleConfig("acl-placeholder-in-topic.acl"),
                   "Fix: Write pattern");
        addFinding("$share grants nothing", readSampleConfig("acl-shared-subscription.acl"),
                   ":1: shared-subscription");
        addFinding("an indented comment is refused", readSampleConfig("acl-indented-comment.acl"),
                   ":2: invalid-config");
        addFinding("a tab is refused", "user a\ntopic read b\ntopic\tread a\n", ":3: invalid-config");
        addFinding("a byte-order mark is refused", QChar(0xFEFF) + QString("topic a\ntopic b\n"),
                   "byte-order mark");
        addFinding("several denies shadow a grant", "topic read a/#\ntopic deny a\ntopic deny a/+/#\n",
                   ":1: shadowed-grant");
        addFinding("a grant inside another is redundant", "topic read a/#\ntopic read a/b\n", ":2: covered");
        addFinding("a topic grant bypasses a pattern deny", "pattern deny s/#\nuser a\ntopic read #\n",
                   ":1: bypassed-deny");
        addFinding("the acl_file is linted", "allow_anonymous true\nacl_file rules.acl\n",
                   "rules.acl:2: placeholder-in-topic");
        addFinding("a preceding ACL overrides a deny", dynsecConfig, ":7: ineffective-deny");
        addFinding("a wider filter bypasses a subscribe deny", dynsecConfig, ":8: bypassed-deny");
        addFinding("a NATS deny shadows a grant", natsConfig, ":3: shadowed-grant");
        addRow("old NATS servers deliver past a deny", natsConfig, "lint --json", "", 1,
               R"("action":"receive","subscription":"x.>","version":"2.9.0")");
        addRow("new NATS servers do not", QString(natsConfig).replace("deny: \"z.>\"", ""),
               "lint --broker-version 2.14", "", 0, "");
        addFinding("a second subject bypasses a deny",
                   makeZenohConfig("enabled: true, default_permission: 'allow'",
                                   "{id: 'all'}, {id: 'a', usernames: ['a']}"),
                   ":3: bypassed-deny");
        addFinding("a username has no trailing comment", "user a # ui\ntopic read a\n",
                   ":1: trailing-comment");
        addRow("a password file is refused", "a:$7$101$hunter2$hunter2\n", "lint", "", 2, "password file");
        addFinding("acl_file is not a password file", "listener 1\nacl_file passwd\n", "password file");
        addFinding("an invalid ACL line is not echoed", "listener 1\nacl_file plaintext\n",
                   "plaintext:1: invalid-config");
        addFinding("a misspelled access_control is unproved",
                   makeZenohConfig("enabled: true").replace("access_", "acces_"), ":2: unproved");
        addFinding("imports are unproved",
                   "accounts {A {exports: [{stream: t}]}\nB {imports: [{stream: {account: A, subject: t}}]}}",
                   ":2: unproved");
        addFinding("an identity requires TLS",
                   "listener 1\nrequire_certificate true\nuse_identity_as_username true\nacl_file rules.acl",
                   ":3: identity-without-tls");
        addFinding("an nkey user is unproved", "authorization {users: [{nkey: UA}]}", ":1: unproved");
        addFinding("an empty allow list is open",
                   "authorization {users: [{user: a, permissions: {publish: []}}]}", ":1: empty-allow-list");
        addFinding("a single user has no permissions", "authorization {user: a\npermissions: {publish: x}}",
                   ":2: ignored-permissions");
        addFinding("defaults do not apply to accounts",
                   "authorization {default_permissions: {publish: x}}\naccounts {A {users: [{user: a}]}}",
                   ":1: ignored-permissions");
        const QString systemOnly = "accounts {$SYS {users: [{user: a}]}}\n";
        addFinding("a system account alone is open", systemOnly, ":1: anonymous-access");
        addRow("an authorization block requires a user in new servers",
               systemOnly + "authorization {users: [{user: b}]}", "lint --broker-version 2.11", "", 0, "");
        addFinding("a disabled block has no effect", makeZenohConfig("enabled: false"),
                   "access-control-disabled");
        addFinding(
            "a rule without a policy has no effect",
            makeZenohConfig("enabled: true")
                .replace("rules: [{id",
                         "rules: [{id: 'u', permission: 'allow', messages: ['put'], key_exprs: ['a']}, {id"),
            "unused-permission: a");
    }

    void testLint() { verifyRow(); }

    void testWorkspaceUsesLinkedConfig() {
        const TemporaryDirectory directory;
        const QString aclPath =
            directory.createFile("a.acl", "user a\ntopic write x/#\ntopic deny x/1\nuser *\n");
        const QString workspacePath = directory.filePath("a.matchbench");
        QCOMPARE(runCli({"export", "--as", "workspace", "-o", workspacePath, aclPath}).exitCode, 0);
        COMPARE_TEXT(
            runCli({"match", "--user", "a", "--rules", workspacePath}, "x/1 1\nx/2 1\n").standardOutput,
            "x/2 1\n");
        VERIFY_CONTAINS(runCli({"lint", workspacePath}).standardOutput, "a.acl:4: wildcard-user");
    }

    void testUnlistedUserHasWarning() {
        const TemporaryDirectory directory;
        directory.createFile("a.acl", "user a\ntopic write x\n");
        const ProcessResult result = runCli(
            {"test", directory.createFile(
                         "a.matchbench",
                         R"({"matchbench":2,"rules":[],"files":[{"path":"a.acl","accessExpectations":[)"
                         R"({"mustBeAllowed":false,"user":"typo","action":"publish","key":"x"}]}]})")});
        QCOMPARE(result.exitCode, 0);
        VERIFY_CONTAINS(result.standardError, "does not name the user \"typo\"");
    }

    void testConfigOnStandardInput() {
        VERIFY_CONTAINS(runCli({"lint"}, "user *\ntopic read a\n").standardOutput, "-:1: wildcard-user");
    }
};

QTEST_GUILESS_MAIN(ConfigCommandsTest)
#include "config_commands_test.moc"
