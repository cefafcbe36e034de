// Rules inside the configs of client applications and in source code, and the refusal of unknown files.
#include "core/rule_files/config_edits.h"
#include "core/rule_files/export.h"
#include "core/rule_files/file_update.h"
#include "core/rule_files/import.h"
#include "core/rule_files/referenced_files.h"
#include "core/text/strings.h"
#include "core/workspace/workspace_file.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <nlohmann/json.hpp>

#include <QDir>

#include <array>
#include <format>

using namespace matchbench;
using namespace matchbench::test;

namespace {

// "LINE:TEXT" for each rule, with "?" after one that cannot be evaluated.
std::string formatRules(std::span<const SavedRule> rules) {
    std::vector<std::string> parts;
    for (const SavedRule& rule : rules) {
        parts.push_back(
            std::format("{}:{}{}", rule.origin->line, rule.text, rule.compile().isValid() ? "" : "?"));
    }
    return joinStrings(parts, " ");
}

} // namespace

class ApplicationConfigsTest : public QObject {
    Q_OBJECT

private slots:
    void testRecordedFiles() {
        const std::vector<std::string> lines =
            splitIntoLines(readFileContent(getDataPath("configs/expected.jsonl")));
        QVERIFY(!lines.empty());
        for (const std::string& line : lines) {
            const auto expected = nlohmann::json::parse(line);
            const QString path = getDataPath("configs/" + toQString(expected["file"].get<std::string>()));
            VERIFY_THAT(isLikelyRuleFile(readFileContent(path), path), line);
            auto rules = nlohmann::json::array();
            for (const SavedRule& rule : importRules({.path = path}).value().workspace.rules) {
                rules.push_back(
                    {{"dialect", rule.dialect->id}, {"rule", rule.text}, {"line", rule.origin->line}});
            }
            COMPARE_TEXT(rules.dump(), expected["rules"].dump());
        }
    }

    void testRules_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expectedRules");
        QTest::addColumn<QString>("expectedNote");
        const auto addRow = [](const char* name, const char* text, const char* rules, const char* note = "") {
            QTest::newRow(name) << text << rules << note;
        };
        addRow(
            "published topics are not rules",
            "mqtt:\n  birth_message: {topic: x}\n  cover:\n  - command_topic: x\n    set_position_topic: x\n"
            "    position_topic: a\n    availability:\n    - topic: b\n  camera:\n  - topic: c\n",
            "6:a 8:b 10:c");
        addRow("legacy platforms",
               "sensor kitchen:\n- platform: mqtt\n  state_topic: a\n- platform: other\n  state_topic: x\n"
               "- platform: mqtt_room\n  state_topic: b\ndevice_tracker:\n  platform: mqtt_json\n  "
               "devices:\n    p: c\n",
               "3:a 7:b/+ 11:c");
        addRow("manual_mqtt subscribes to commands",
               "- platform: manual_mqtt\n  state_topic: x\n  command_topic: a\n", "3:a");
        addRow("mqtt section as a list",
               "mqtt:\n- sensor:\n    state_topic: a\n- light:\n    rgb_state_topic: b\n", "3:a 5:b");
        addRow("indented entity", "    - name: A\n      state_topic: a\n", "2:a");
        addRow("triggers but not actions",
               "- triggers:\n  - trigger: mqtt\n    topic: a\n  - platform: mqtt\n    topic: b/{{ x }}\n"
               "  - {trigger: mqtt, topic: x, enabled: false}\n  actions:\n  - action: mqtt.publish\n"
               "    data: {topic: x}\n  - wait_for_trigger: {platform: mqtt, topic: c}\n",
               "3:a 5:b/{{ x }}? 10:c", "Line 6: The trigger for \"x\" is disabled");
        addRow("secret", "mqtt:\n  sensor:\n  - state_topic: !secret t\n", "3:!secret t?");
        addRow("merged anchor is listed once",
               "sensor:\n- &a\n  platform: mqtt\n  availability_topic: a\n- <<: *a\n  state_topic: b\n",
               "4:a 6:b");
        addRow("repeated key", "mqtt:\n  sensor:\n  - state_topic: x\n  sensor:\n  - state_topic: a\n", "5:a",
               "Line 2: The key \"sensor\" is repeated");
        addRow("abbreviation in YAML", "mqtt:\n  sensor:\n  - stat_t: x\n", "",
               "only in a discovery payload");
        addRow("pasted include", "mqtt: !include mqtt.yaml\n", "", "is not followed");
        addRow("discovery payload", R"({"~":"h/k","stat_t":"~/s","cmd_t":"~/c","avty":[{"t":"tele/~"}]})",
               "1:h/k/s 1:tele/h/k");
        addRow("device discovery",
               R"({"dev":{},"stat_t":"a","cmps":{"x":{},"y":{},"z":{"~":"b","stat_t":"~/c"}}})", "1:a 1:b/c");
        addRow(
            "disabled nodes and flows",
            R"([{"id":"t","type":"tab","disabled":true},{"id":"1","type":"mqtt in","z":"t","topic":"x"},)"
            R"({"id":"2","type":"mqtt in","d":true,"topic":"y"},{"id":"3","type":"mqtt in","topic":"${T}"}])",
            "1:${T}?", "is in a disabled flow");
        addRow(
            "dynamic subscription",
            R"({"flows":[{"id":"1","type":"mqtt in","inputs":1,"topic":"x"},{"id":"2","type":"inject",)"
            R"("props":[{"p":"action","v":"subscribe","vt":"str"},{"p":"topic","vt":"str"}],"topic":"a/#",)"
            R"("wires":[["1"]]}]})",
            "1:a/#", "subscribes dynamically");
        addRow("consumers but not outputs",
               "[[outputs.mqtt]]\ntopics = ['x']\n[[inputs.mqtt_consumer]]\n# topics = [\"x\"]\n"
               "topics = ['é/a', \"$SYS/#\"]\n[[inputs.mqtt_consumer.topic_parsing]]\ntopic = \"x\"\n"
               "[[inputs.nats_consumer]]\nsubjects = [\"b.>\"]\njetstream_subjects = [\"c.*\"]\n",
               "5:é/a 5:$SYS/# 9:b.> 10:c.*");
        addRow("Telegraf variables",
               "[[inputs.mqtt_consumer]]\nqos = ${QOS}\ntopics = [\"${SITE}/#\", $TOPIC, \"a/$state\"]\n"
               "[[inputs.mqtt_consumer]]\ntopics = ${TOPICS}\n",
               "3:${SITE}/#? 3:$TOPIC? 3:a/$state 5:${TOPICS}?");
        addRow("header inside a string",
               "[[processors.starlark]]\nsource = '''\n[[inputs.mqtt_consumer]]\ntopics = [\"x\"]\n'''\n",
               "");
        addRow("nested Zenoh section", "storages: {\n  a: {key_expr: 'a/**'}, // c\n},", "2:a/**",
               "no outer braces");
        addRow("Zenoh namespace", "namespace: s\nqos:\n  publication:\n  - key_exprs: [a]\n", "4:a",
               "The namespace \"s\"");
        addRow("JavaScript list", "const topics = [\n  'a.*', // c\n  'b.*',\n];\n", "2:a.* 3:b.*");
        addRow("Python list", "PATTERNS = [\n  'a/#',  # c\n  \"b/+\",\n]\n", "2:a/# 3:b/+");
        addRow("Ruby regular expressions",
               "x = y.split /'/\nz = %r{\"{1}} ; w = a / b; q = ?\"; message.pattern = ['a', :exist]\n",
               "2:['a', :exist]");
        addRow("Ruby constants and variables",
               "TYPES = %w[a b].freeze\nclass A\n  message.pattern = ['t', :in, *TYPES]\nend\nclass B\n"
               "  pattern = ['u', :exist]\n  message.pattern = pattern\nend\n",
               R"(3:['t', :in, "a", "b"] 7:["u", :exist])");
        addRow("modified Ruby array", "t = ['a']\nmessage.pattern = ['t', :in, t]\nt << 'b'\n",
               "2:['t', :in, t]?");
        addRow("# inside a comment", "# Sensors\n#\na/+\n\n#\n# End\n", "3:a/+",
               "Line 2: The # is read as a comment");
        addRow("# as a filter", "a/+\n#\n", "1:a/+ 2:#");
        addRow("topics with spaces", "home/Living Room\nFront Door/+/state\n",
               "1:home/Living Room 2:Front Door/+/state");
    }

    void testRules() {
        QFETCH(QString, text);
        QFETCH(QString, expectedRules);
        QFETCH(QString, expectedNote);
        for (const std::string& variant :
             {text.toStdString(), replaceAll(text.toStdString(), "\n", "\r\n")}) {
            const RuleFileResult file = parseRuleFile(variant, {});
            VERIFY_THAT(file.has_value(), file.error_or(""));
            COMPARE_TEXT(formatRules(file->workspace.rules), expectedRules.toStdString());
            VERIFY_CONTAINS(joinStrings(file->notes, "\n"), expectedNote.toStdString());
        }
    }

    void testEdits_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<int>("kind");
        QTest::addColumn<QString>("newRule");
        QTest::addColumn<QString>("expectedText"); // Empty if the edit of the first rule is refused.
        const auto addRow = [](const char* name, const char* text, RuleEdit::Kind kind, const char* newRule,
                               const char* expectedText) {
            QTest::newRow(name) << text << static_cast<int>(kind) << newRule << expectedText;
        };
        using enum RuleEdit::Kind;
        addRow("replace a secret", "- state_topic: !secret t # c\n", Replace, "a/#",
               "- state_topic: \"a/#\" # c\n");
        addRow("write a tag", "- state_topic: a\n", Replace, "!secret t", "- state_topic: !secret t\n");
        addRow("keep the suffix implicit", "- {platform: mqtt_room, state_topic: a}", Replace, "b/+",
               "- {platform: mqtt_room, state_topic: \"b\"}");
        addRow("add a trigger", "triggers:\n- trigger: mqtt\n  topic: a\n", InsertAfter, "b",
               "triggers:\n- trigger: mqtt\n  topic: a\n- trigger: mqtt\n  topic: \"b\"\n");
        addRow("remove a state topic", "- name: n\n  state_topic: a\n", Remove, "", "");
        addRow("replace a based topic", R"({"~":"h","stat_t":"~/s"})", Replace, "h/t",
               R"({"~":"h","stat_t":"h/t"})");
        addRow("replace a node's topic", R"([{"type":"mqtt in","topic":"a"}])", Replace, "b",
               R"([{"type":"mqtt in","topic":"b"}])");
        addRow("add to a TOML array", "[[inputs.mqtt_consumer]]\ntopics = [\n  'a' # c\n]\n", InsertAfter,
               "b", "[[inputs.mqtt_consumer]]\ntopics = [\n  'a', # c\n  \"b\"\n]\n");
        addRow("remove from a TOML array", "[[inputs.mqtt_consumer]]\ntopics = [\"é\", \"b\"]\n", Remove, "",
               "[[inputs.mqtt_consumer]]\ntopics = [\"b\"]\n");
        addRow("replace an array variable", "[[inputs.mqtt_consumer]]\ntopics = ${T}\n", Replace, "a", "");
        addRow("edit a section", "aggregation: {subscribers: ['a']},", InsertAfter, "b",
               "aggregation: {subscribers: ['a', 'b']},");
        addRow("inline a Ruby variable", "t = ['a']\nmessage.pattern = ['t', :in, t]\n", Replace,
               "['t', :in, ['b']]", "t = ['a']\nmessage.pattern = ['t', :in, ['b']]\n");
    }

    void testEdits() {
        QFETCH(QString, text);
        QFETCH(int, kind);
        QFETCH(QString, newRule);
        QFETCH(QString, expectedText);
        const auto edited =
            applyRuleEdits(parseRuleDocument(text.toStdString(), {}).value(),
                           std::array{RuleEdit{static_cast<RuleEdit::Kind>(kind), 0, newRule.toStdString()}});
        COMPARE_TEXT(edited ? edited->document.text : "", expectedText.toStdString());
    }

    void testUnknownFilesAreRefused_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("text");
        const auto addRow = [](const char* name, const char* text) { QTest::newRow(name) << name << text; };
        addRow("compose.yaml", "#\nservices:\n  a:\n    password: hunter2\n");
        addRow("comments.yaml", "# a\n\n#\n");
        addRow("esphome.yaml", "esphome:\n  name: a\nsensor:\n- platform: dht\n  state_topic: a/b\n");
        addRow("bridge.yaml", "host: h\nstate_topic: a/b\n");
        addRow("authelia.yaml", "theme: dark\nlog: {}\naccess_control:\n  default_policy: deny\n");
        addRow("emqx.conf", "node {\n name = a\n}\ncluster {}\nauthorization {\n no_match = allow\n}\n");
        addRow("nginx.conf",
               "user www;\ninclude a.conf;\nevents {}\nhttp {\n server {\n  listen 80;\n }\n}\n");
        addRow("redis.conf", "port 6379\nsave 60 1\nappendonly yes\nlog_type x\ndir /a\n");
        addRow("users.acl", "user default on nopass ~* +@all\n");
        addRow("application.properties", "mqtt.topic=a/+/b\nmqtt.password=hunter2\n");
        addRow("eslint.json", "{\n  \"plugins\": [\"a\"],\n  \"mode\": \"b\"\n}\n");
        addRow("renovate.json5", "{extends: ['a']}\n");
        addRow("objects.json", "[{\"a\": 1}, {\"b\": 2}]\n");
        addRow("hivemq.xml", "<?xml version=\"1.0\"?>\n<topic>a/#</topic>\n");
        addRow("client.py", "import paho\nclient.subscribe('a/#')\n");
        addRow("tuples.txt", "[('a/#', 0), ('b', 1)]\n");
        addRow("script.rb", "puts 'a/#'\n");
        addRow("notes.txt", "Subscribe to a/# first.\nThen wait for the\nconnection lost\n");
        addRow("capture.txt", "a/b 21.5\na/c {\"x\": 1}\n");
    }

    void testUnknownFilesAreRefused() {
        QFETCH(QString, name);
        QFETCH(QString, text);
        const TemporaryDirectory directory;
        const QString path = directory.createFile(name, text.toStdString());
        for (const QStringList& arguments :
             {QStringList{"rules", path}, {"lint", path}, {"match", "--rules", path}}) {
            const ProcessResult result = runCli(arguments, "a/b 1\n");
            VERIFY_CONTAINS(result.standardError, "The format is not recognized");
            QCOMPARE(result.exitCode, 2);
            COMPARE_TEXT(result.standardOutput, "");
            QVERIFY(!result.standardError.contains("hunter2"));
        }
        QVERIFY(!importRules({.dialect = findDialect("mqtt"), .path = path, .isDialectHint = true}));
        QVERIFY(importRules({.dialect = findDialect("mqtt"), .path = path}));
        QCOMPARE(isLikelyRuleFile(text.toStdString(), path),
                 !name.endsWith(".txt") && !name.endsWith(".json") && !name.endsWith(".acl"));
    }

    void testSyntaxErrorNamesLineWithoutText() {
        for (const char* text : {"[[inputs.mqtt_consumer]]\n\npassword = hunter2\n",
                                 "mqtt:\n  sensor:\n    password: hunter2: x\n    state_topic: a\n",
                                 "[{\"type\": \"mqtt in\",\n\n\"password\": hunter2}]"}) {
            const std::string error = parseRuleFile(text, {}).error_or("");
            VERIFY_THAT(error.starts_with("Line 3") && !error.contains("hunter2"), error);
        }
    }

    void testIncludesAreLinked() {
        const TemporaryDirectory directory;
        QVERIFY(QDir(directory.path()).mkpath("packages/a"));
        directory.createFile("packages/a/p.yaml", "mqtt:\n  sensor: !include s.yaml\n");
        directory.createFile("packages/a/s.yaml", "- state_topic: a\n");
        const QString configPath = directory.createFile(
            "configuration.yaml",
            "homeassistant:\n  packages: !include_dir_named packages\nmqtt: !include m.yaml\n");
        const RuleFile file = importRules({.path = configPath}).value();
        COMPARE_TEXT(formatRules(file.workspace.rules), "1:a");
        VERIFY_CONTAINS(file.notes.at(0), "m.yaml, which does not exist");

        const QString routerPath =
            directory.createFile("router.json5", "{plugins: {storage_manager: {__config__: './s.json5'}}}");
        QCOMPARE(runCli({"match", "--rules", routerPath}, "b/c 1\n").exitCode, 2);
        directory.createFile("s.json5", "{storages: {a: {key_expr: 'b/**'}}}");
        const ProcessResult result = runCli({"match", "--rules", routerPath}, "b/c 1\nc 2\n");
        COMPARE_TEXT(result.standardOutput, "b/c 1\n");
    }

    void testZenohIncludeOverridesSiblingMembers() {
        const TemporaryDirectory directory;
        directory.createFile("s.json5", "{storages: {a: {key_expr: 'included'}}}");
        const QString path =
            directory.createFile("router.json5", "{plugins: {storage_manager: {__config__: 's.json5',\n"
                                                 "storages: {b: {key_expr: 'overridden'}},\n"
                                                 "storages2: {c: {key_expr: 'retained'}}}}}");
        Workspace workspace = importRules({.path = path}).value().workspace;
        COMPARE_TEXT(formatRules(workspace.rules), "3:retained 1:included");
        QVERIFY(!linkReferencedFiles(workspace));

        workspace.rules.at(0).text = "edited";
        const std::string newText = prepareFileUpdate(workspace, 0).value().document->text;
        VERIFY_CONTAINS(newText, "overridden");
        VERIFY_CONTAINS(newText, "edited");

        directory.createFile("s.json5", "{volumes: {}}");
        reloadLinkedFiles(workspace);
        COMPARE_TEXT(formatRules(workspace.rules), "2:overridden 3:edited");
    }

    void testIncompleteRulesNeverGiveNoMatch_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("text");
        QTest::newRow("missing !include")
            << "c.yaml" << "mqtt:\n  sensor:\n    - state_topic: a/b\n  switch: !include missing.yaml\n";
        QTest::newRow("!secret")
            << "c.yaml" << "mqtt:\n  sensor:\n    - state_topic: a/b\n    - state_topic: !secret topic\n";
        QTest::newRow("missing __config__") << "c.json5"
                                            << "{plugins: {storage_manager: {storages: {a: {key_expr: "
                                               "'a/b'}}, __config__: 'missing.json5'}}}";
        QTest::newRow("dynamic Node-RED subscription")
            << "flows.json"
            << R"([{"id":"1","type":"mqtt in","topic":"a/b"},{"id":"2","type":"mqtt in","inputs":1}])";
    }

    void testIncompleteRulesNeverGiveNoMatch() {
        QFETCH(QString, name);
        QFETCH(QString, text);
        const TemporaryDirectory directory;
        const QString configPath = directory.createFile(name, text.toStdString());
        const QString workspacePath = directory.createFile(
            "saved.matchbench",
            serializeWorkspace(importRules({.path = configPath}).value().workspace, directory.path()));
        for (const QString& path : {configPath, workspacePath}) {
            QCOMPARE(runCli({"match", "--rules", path}, "a/b 1\n").exitCode, 0);
            QCOMPARE(runCli({"match", "--rules", path}, "c/d 1\n").exitCode, 2);
            QCOMPARE(runCli({"explain", "--rules", path}, "c/d 1\n").exitCode, 2);
        }
    }

    void testEditFollowsItsEntityAndHidesPasswords() {
        const TemporaryDirectory directory;
        const std::string entities = "  - name: A\n    state_topic: a\n  - name: B\n    state_topic: a\n";
        const QString path =
            directory.createFile("c.yaml", "mqtt:\n  sensor:\n" + entities + "  password: hunter2\n");
        Workspace workspace = importRules({.path = path, .retainsDocument = true}).value().workspace;
        workspace.rules.at(1).text = "b";
        const std::string prefix = "mqtt:\n  sensor:\n  - name: C\n    state_topic: a\n";
        directory.createFile("c.yaml", prefix + entities + "  password: hunter2\n");
        reloadLinkedFile(workspace, 0);
        const std::string newText = prepareFileUpdate(workspace, 0).value().document->text;
        COMPARE_TEXT(newText, prefix +
                                  "  - name: A\n    state_topic: a\n  - name: B\n    state_topic: \"b\"\n"
                                  "  password: hunter2\n");
        const std::string diff = formatRedactedDiff(*workspace.files[0].document, newText);
        VERIFY_CONTAINS(diff, "+    state_topic: \"b\"");
        QVERIFY(!diff.contains("hunter2"));
        QVERIFY(!serializeWorkspace(workspace, directory.path()).contains("hunter2"));
        QCOMPARE(runCli({"lint", path}).exitCode, 0); // Entities may share a topic.
    }

    void testPlaceholderIsNeitherMatchedNorExported() {
        const std::string text = "[[inputs.mqtt_consumer]]\ntopics = [\"${SITE}/#\"]\n";
        const TemporaryDirectory directory;
        QCOMPARE(runCli({"match", "--rules", directory.createFile("t.conf", text)}, "a/b 1\n").exitCode, 2);
        const Workspace workspace =
            parseWorkspace(serializeWorkspace(parseRuleFile(text, {}).value().workspace, {}), {}).value();
        VERIFY_CONTAINS(exportRules(*findExportFormat("text"), {workspace}).value().omittedRules.at(0),
                        "placeholder");
    }

    void testListOperandIsSplit() {
        for (const QStringList& options : {QStringList(), QStringList{"-d", "nats"}}) {
            const ProcessResult result =
                runCli(QStringList{"match", "['workflow.*', 'agent.*']"} + options, "agent.a 1\nb.c 2\n");
            COMPARE_TEXT(result.standardOutput, "agent.a 1\n");
        }
    }
};

QTEST_GUILESS_MAIN(ApplicationConfigsTest)
#include "application_configs_test.moc"
