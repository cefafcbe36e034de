// Tests broker configs as linked rule files, their policies, and access expectations.
#include "core/rule_files/config_edits.h"
#include "core/rule_files/export.h"
#include "core/rule_files/file_update.h"
#include "core/rule_files/workspace_check.h"
#include "core/text/strings.h"
#include "core/workspace/workspace_file.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QDir>

#include <format>

using namespace matchbench;
using namespace matchbench::test;

class ConfigDocumentsTest : public QObject {
    Q_OBJECT

    static constexpr const char* natsText = R"(port: 4222
authorization {
  users = [
    {user: clerk, password: hunter2, permissions: {
      publish: ["loans.new", "loans.*.renew"]
      subscribe: {allow: "_INBOX.>", deny: "loans.audit.>"}
    }}
  ]
}
)";
    static constexpr const char* dynsecText = R"({
  "clients": [{"username": "scale", "encoded_password": "hunter2", "roles": [{"rolename": "weigh"}]}],
  "roles": [{"rolename": "weigh", "acls": [
    {"acltype": "publishClientSend", "topic": "dock/+/kg", "allow": true},
    {"acltype": "subscribePattern",
     "topic": "dock/admin/#", "allow": false}
  ]}]
}
)";
    static constexpr const char* bridgeText =
        "connection up\naddress 127.0.0.1:1883\nremote_password hunter2\n"
        "topic meters/# out 1 \"\" site7/\ntopic orders/# in 1 \"\" site7/\n";

    static Workspace openConfig(const QString& path) {
        Workspace workspace = importRules({.path = path, .retainsDocument = true}).value().workspace;
        for (std::size_t i = 0; i < workspace.rules.size(); ++i) {
            workspace.rules[i].id = i + 1;
        }
        return workspace;
    }
    static std::string formatRules(const Workspace& workspace) {
        std::string text;
        for (const SavedRule& rule : workspace.rules) {
            text +=
                std::format("{} {} ({})\n", rule.origin->line, rule.text, rule.accessAttributes.describe());
        }
        return text;
    }
    static std::string decidePublish(const Workspace& workspace, PolicyVersion version, const char* username,
                                     const std::string& key) {
        const LinkedPolicy policy = loadLinkedPolicy(workspace, workspace.files.front(), version);
        const AccessDecision decision = policy.decideAccess({.action = "publish", .username = username}, key);
        return std::format("{} {}", getEffectName(decision.effect),
                           decision.decidingLines.empty() ? ""
                                                          : policy.formatLine(decision.decidingLines[0]));
    }

private slots:
    void testRulesAreViewsOfEntries_data() {
        QTest::addColumn<QString>("fileName");
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expectedRules");
        QTest::addColumn<QString>("newRuleText");
        QTest::addColumn<QString>("expectedFragment");
        QTest::newRow("NATS entries")
            << "nats.conf" << natsText
            << "5 loans.new (publish, allow, user clerk)\n5 loans.*.renew (publish, allow, user clerk)\n"
               "6 _INBOX.> (subscribe, allow, user clerk)\n6 loans.audit.> (subscribe, deny, user clerk)\n"
            << "x.>" << "deny: \"x.>\"}";
        QTest::newRow("a NATS variable is listed once, at its definition")
            << "server"
            << "R = {sub: [a, 'b q']}\nauthorization { users: [{user: u, permissions: $R}, {user: v, "
               "permissions: $R}] }\n"
            << "1 a (subscribe, allow)\n1 b (subscribe as queue q, allow)\n"
            << "c" << "[a, 'c q']";
        QTest::newRow("a NATS subject may equal a name on its line")
            << "nats.conf"
            << "authorization {users: [{user: pub, permissions {pub: pub}}]} # include absent.conf\n"
            << "1 pub (publish, allow, user pub)\n"
            << "$SYS.x" << "{user: pub, permissions {pub: \"$SYS.x\"}}";
        QTest::newRow("dynamic security ACLs") << "security.json" << dynsecText
                                               << "4 dock/+/kg (role weigh, publishClientSend, allow)\n6 "
                                                  "dock/admin/# (role weigh, subscribePattern, deny)\n"
                                               << "x/#" << "\"topic\": \"x/#\", \"allow\": false";
        QTest::newRow("a bridge subscribes with its prefix")
            << "mosquitto.conf" << bridgeText
            << "4 meters/# (bridge up, out)\n5 site7/orders/# (bridge up, in)\n"
            << "site7/x/+" << "topic x/+ in 1";
    }
    void testRulesAreViewsOfEntries() {
        QFETCH(QString, fileName);
        QFETCH(QString, text);
        QFETCH(QString, expectedRules);
        QFETCH(QString, newRuleText);
        QFETCH(QString, expectedFragment);
        const TemporaryDirectory directory;
        const QString path = directory.createFile(fileName, text.toStdString());
        QVERIFY(isLikelyRuleFile(text.toStdString(), path));
        Workspace workspace = openConfig(path);
        COMPARE_TEXT(formatRules(workspace), expectedRules.toStdString());
        workspace.rules.back().text = newRuleText.toStdString();
        const std::string newText = prepareFileUpdate(workspace, 0).value().document->text;
        VERIFY_CONTAINS(newText, expectedFragment.toStdString());
        QVERIFY(!contains(serializeWorkspace(workspace, directory.path()), "hunter2"));
        QVERIFY(!contains(formatRedactedDiff(*workspace.files[0].document, newText), "hunter2"));
        QVERIFY(!contains(formatRedactedDiff(*workspace.files[0].document, ""), "hunter2"));
    }

    void testCapturesAreNotConfigs() {
        for (const char* text : {"{\"accounts\": [1]}\n{\"accounts\": [2]}\n", "{\"authorization\": \"x\"}",
                                 "{\"rolename\": \"a\", \"roles\": []}\n{\"roles\": []}\n",
                                 "connection lost\n", "listen 1\naccounts {\"id\":1}\n"}) {
            QVERIFY2(!isLikelyRuleFile(text, "capture.txt"), text);
        }
    }

    void testConfigOfOnlyCommentsIsMosquittos() {
        COMPARE_TEXT(
            getFormatId(parseRuleDocument("# See: man\n#port 1883\n", {.path = "/mosquitto.conf"}).value()),
            "mosquitto-conf");
    }

    void testPermissionsOfOtherConfigsAreNotExportedAsRules() {
        const TemporaryDirectory directory;
        const auto result = exportRules(*findExportFormat("mosquitto-acl"),
                                        {openConfig(directory.createFile("security.json", dynsecText))});
        QVERIFY(result && result->text.empty() && result->omittedRules.size() == 2);
    }

    void testMosquittoConfigLinksItsFiles() {
        const TemporaryDirectory directory;
        QVERIFY(QDir(directory.path()).mkdir("conf.d"));
        directory.createFile("conf.d/bridge.conf", bridgeText);
        directory.createFile("plant.acl", "user pump\ntopic write a/#\ntopic deny a/valve\n");
        const std::string text = "listener 1883\nallow_anonymous true\nacl_file plant.acl\n";
        const QString path = directory.createFile("mosquitto.conf", text + "include_dir conf.d\n");
        Workspace workspace = openConfig(path);
        QVERIFY(workspace.files.size() == 3 && workspace.rules.size() == 4);
        QCOMPARE(workspace.files[1].configPath, path);
        VERIFY_CONTAINS(runCli({"rules", path}).standardOutput, "plant.acl:3\tmqtt");

        workspace.rules[1].text = "a/door";
        COMPARE_TEXT(decidePublish(workspace, PolicyVersion::OnDisk, "pump", "a/valve"),
                     "deny plant.acl:3: topic deny a/valve");
        COMPARE_TEXT(decidePublish(workspace, PolicyVersion::WithUnwrittenEdits, "pump", "a/valve"),
                     "allow plant.acl:2: topic write a/#");

        QVERIFY(writeFile(path, text));
        reloadLinkedFiles(workspace);
        QVERIFY(workspace.files.size() == 2 && workspace.rules.size() == 2);
    }

    void testNatsConfigLinksItsIncludes() {
        const TemporaryDirectory directory;
        directory.createFile("users.inc", "users = [{user: u, permissions: {publish: a}}]\n");
        Workspace workspace =
            openConfig(directory.createFile("n.conf", "authorization { include 'users.inc'; }\n"));
        COMPARE_TEXT(formatRules(workspace), "1 a (publish, allow, user u)\n");
        COMPARE_TEXT(decidePublish(workspace, PolicyVersion::WithUnwrittenEdits, "u", "a"),
                     "allow users.inc:1: publish allow a");
        workspace.rules[0].text = "b";
        COMPARE_TEXT(decidePublish(workspace, PolicyVersion::WithUnwrittenEdits, "u", "b"),
                     "allow users.inc:1: publish allow b");
        COMPARE_TEXT(decidePublish(workspace, PolicyVersion::OnDisk, "u", "a"),
                     "allow users.inc:1: publish allow a");
    }

    void testDecidingLineFindsItsRule() {
        const TemporaryDirectory directory;
        const auto findDecidingRule = [&](const char* text, const AccessQuery& query, const char* key) {
            const Workspace workspace = openConfig(directory.createFile("broker.conf", text));
            const LinkedPolicy policy =
                loadLinkedPolicy(workspace, workspace.files[0], PolicyVersion::OnDisk);
            return policy.findRuleId(policy.decideAccess(query, key).decidingLines.at(0)).value_or(0);
        };
        QCOMPARE(findDecidingRule(natsText, {.action = "publish", .username = "clerk"}, "loans.1.renew"), 2U);
        QCOMPARE(findDecidingRule(dynsecText, {.action = "subscribe", .username = "scale"}, "dock/admin/x"),
                 2U);
    }

    void testTextEditBecomesRuleEditsOnlyWithinExistingLists() {
        const TemporaryDirectory directory;
        const std::string text = "user a\ntopic read x\ntopic deny y\n";
        const QString path = directory.createFile("a.acl", text);
        const auto edited =
            convertToRuleEdits(openConfig(path), path, "user a\ntopic read x\ntopic write z/1\n");
        QVERIFY(edited);
        COMPARE_TEXT(prepareFileUpdate(*edited, 0).value().document->text,
                     "user a\ntopic read x\ntopic write z/1\n");
        QVERIFY(!convertToRuleEdits(openConfig(path), path, text + "user b\ntopic read x\n"));
    }

    void testDenialMustHoldForWiderSubscriptions_data() {
        QTest::addColumn<QString>("config");
        QTest::addColumn<QString>("key");
        QTest::addColumn<QString>("version");
        QTest::addColumn<QString>("expectedFailure");
        const QString nats = "authorization {users: [{user: bob, permissions: {subscribe: %1}}]}";
        QTest::newRow("nats wildcard")
            << nats.arg(R"({allow: "f.>", deny: "f.*.s.>"})") << "f.r.s.k" << "2.10"
            << R"(allow. With the subscription "f.r.>")";
        QTest::newRow("nats queue") << nats.arg(R"(["f.a q"])") << "f.a" << "2.10"
                                    << R"(allow. With the subscription "f.a q")";
        QTest::newRow("nats filtered") << nats.arg(R"({allow: "f.>", deny: "f.s"})") << "f.s" << "2.10" << "";
        QTest::newRow("dynamic security")
            << R"({"defaultACLAccess": {"publishClientReceive": true, "subscribe": false},
                   "clients": [{"username": "bob", "roles": [{"rolename": "r"}], "iterations": 101,
                                "password": "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA==",
                                "salt": "AAAAAAAAAAAAAAAA"}],
                   "roles": [{"rolename": "r",
                   "acls": [{"acltype": "subscribeLiteral", "topic": "+/+/c", "allow": true}]}]})"
            << "a/b/c" << "2.0" << R"(allow. With the subscription "+/+/c")";
    }

    void testDenialMustHoldForWiderSubscriptions() {
        QFETCH(QString, config);
        QFETCH(QString, key);
        QFETCH(QString, version);
        QFETCH(QString, expectedFailure);
        const TemporaryDirectory directory;
        Workspace workspace = openConfig(directory.createFile("a.conf", config.toStdString()));
        const AccessQuery query{.username = "bob", .brokerVersion = version.toStdString()};
        AccessQuery literalQuery = query;
        literalQuery.subscription = key.toStdString();
        workspace.files[0].accessExpectations = {{query, key.toStdString(), false},
                                                 {literalQuery, key.toStdString(), false}};
        const auto results = checkWorkspaceOnDisk(workspace).results;
        COMPARE_TEXT(results.at(0).failureMessage.substr(0, results.at(0).failureMessage.find(':')),
                     expectedFailure.toStdString());
        COMPARE_TEXT(results.at(1).failureMessage, "");
    }

    void testExpectationsAreCheckedOnDisk() {
        const TemporaryDirectory directory;
        const std::string text = "user bob\ntopic read a/#\ntopic deny a/secret\npattern read c/%c\n";
        const QString path = directory.createFile("a.acl", text);
        const QString workspacePath = directory.filePath("a.matchbench");
        Workspace workspace = openConfig(path);
        workspace.files[0].accessExpectations = {{{.username = "bob"}, "a/secret", false},
                                                 {{.username = "bob"}, "a/1", true}};
        workspace.rules[1].text = "unwritten";
        QVERIFY(saveWorkspace(workspace, workspacePath));
        QCOMPARE(runCli({"test", workspacePath}).exitCode, 0);

        QVERIFY(writeFile(path, replaceAll(text, "a/secret", "a/other")));
        const auto results = checkWorkspaceOnDisk(openWorkspace(workspacePath).value()).results;
        COMPARE_TEXT(results.at(0).description, "bob must not receive a/secret");
        VERIFY_CONTAINS(results.at(0).failureMessage, "decided by a.acl:2: topic read a/#");
        QCOMPARE(runCli({"test", workspacePath}).exitCode, 1);

        // The decision depends on the client id, which is not given.
        workspace.files[0].accessExpectations = {{{.username = "bob"}, "c/1", false},
                                                 {{.username = "bob"}, "c/1", true}};
        const WorkspaceCheck check = checkWorkspaceOnDisk(workspace);
        QCOMPARE(check.results.size(), 2U);
        for (const ExpectationResult& result : check.results) {
            QVERIFY(result.failureMessage.starts_with("unknown"));
        }
    }

    void testRefusedConfigFailsWithItsLine() {
        const TemporaryDirectory directory;
        const Workspace workspace =
            openConfig(directory.createFile("n.conf", replaceAll(natsText, "loans.new", "a..b")));
        VERIFY_CONTAINS(checkWorkspaceOnDisk(workspace).fileErrors.at(0), "n.conf:5: ");
    }
};

QTEST_GUILESS_MAIN(ConfigDocumentsTest)
#include "config_documents_test.moc"
