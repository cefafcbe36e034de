// Workspace serialization, and the import and export of rule files.
#include "core/match/evaluation.h"
#include "core/plan/plan_results.h"
#include "core/rule_files/export.h"
#include "core/rule_files/file_update.h"
#include "core/text/strings.h"
#include "core/workspace/message_export.h"
#include "core/workspace/rule_checks.h"
#include "core/workspace/workspace_file.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QStringEncoder>

#include <format>

using namespace matchbench;
using namespace matchbench::test;

class WorkspaceTest : public QObject {
    Q_OBJECT

    const Store m_store =
        loadCapture(readFileContent(getDataPath("samples/messages/mosquitto_sub-v.txt"))).store;

    static RuleFile importSample(const QString& name) {
        return importRules({nullptr, std::nullopt, getDataPath("samples/rules/" + name)}).value();
    }

    std::string formatVerdicts(const SavedRule& savedRule) const {
        const Rule rule = savedRule.compile();
        std::string verdictCodes;
        for (std::size_t row = 0; rule.matcher && row < m_store.size(); ++row) {
            verdictCodes +=
                ".xe?"[static_cast<std::size_t>(evaluate(rule, m_store.getMessage(row)).verdict())];
        }
        return rule.isValid() ? verdictCodes : "invalid";
    }

    std::string formatRuleListing(const RuleFile& file) const {
        std::string text;
        for (const SavedRule& rule : file.workspace.rules) {
            text += std::format("{} {} [{}] {} {}\n", rule.origin->line, rule.dialect->id, rule.name,
                                rule.accessAttributes.describe(), formatVerdicts(rule));
        }
        return text;
    }

    static ExportResult exportWorkspace(const Workspace& workspace, std::string_view format,
                                        std::string permission = {}) {
        return exportRules(*findExportFormat(format), {.workspace = workspace,
                                                       .fallbackPermission = std::move(permission),
                                                       .allowsEngineRejections = true})
            .value();
    }
    static Workspace makeWorkspace(std::string_view dialect, std::initializer_list<std::string> texts) {
        Workspace workspace;
        for (const std::string& text : texts) {
            workspace.rules.push_back({{}, findDialect(dialect), text});
        }
        return workspace;
    }

private slots:
    void testVersionTwoWorkspaceOpensWhole() {
        const QString path = getDataPath("version-2.matchbench");
        COMPARE_TEXT(serializeWorkspace(openWorkspace(path).value(), getDataPath("")),
                     replaceAll(readFileContent(path), R"("matchbench": 2)", R"("matchbench": 3)"));
    }

    void testVersionOneWorkspaceMigratesWhole() {
        const QString path = getDataPath("version-1.matchbench");
        const Workspace workspace = openWorkspace(path).value();
        // The migration only adds the link.
        COMPARE_TEXT(serializeWorkspace(workspace, getDataPath("")),
                     replaceAll(readFileContent(path), "\"matchbench\": 1,", R"("matchbench": 3,
  "files": [
    {
      "path": "samples/rules/zenoh-router.json5",
      "dialect": "zenoh",
      "isPartial": true
    }
  ],)"));
        QCOMPARE(importRules({.path = path})->workspace.rules.size(), workspace.rules.size());
        COMPARE_TEXT(workspace.rules.at(1).compile().text, "fleet/r1/c1/#");
        COMPARE_TEXT(workspace.rules.at(2).text, "[\"type\",\n  :equ");
        QCOMPARE(workspace.samples.at(0).text, "fleet/r1/battery {\"level\":40.0}\r\nb \xff\n");
        COMPARE_TEXT(*workspace.samples.at(1).load().store.getMessage(0).key, "telemetry");
        const auto results = checkExpectations(workspace.rules);
        QVERIFY(results.size() == 2 && results[0].failureMessage.empty() &&
                results[1].failureMessage.empty());
    }

    void testInvalidFilesAreRejected() {
        const auto getParseError = [](std::string_view text) { return parseWorkspace(text, {}).error(); };
        VERIFY_CONTAINS(parseRuleFile("a/b\n\x1b[1ma/c\n", {}).error(),
                        "Line 2 contains terminal colour codes");
        VERIFY_CONTAINS(parseRuleFile("```json\n[\"a\"]\n```\n", {}).error(), "Markdown code fence");
        VERIFY_CONTAINS(parseRuleFile("a\n<<<<<<< HEAD\nb\n", {}).error(),
                        "Line 2 starts an unresolved merge conflict");
        VERIFY_CONTAINS(
            parseRuleFile("// plan\n" + readFileContent(getDataPath("samples/rules/normalizer-plan.json")),
                          {})
                .error(),
            "Line 1");
        VERIFY_CONTAINS(getParseError(R"({"matchbench": 4, "rules": []})"), "format version 4");
        VERIFY_CONTAINS(getParseError("{\"matchbench\": 1,\n\"rules\": ["), "invalid at line 2");
        VERIFY_CONTAINS(getParseError(R"({"matchbench": 1, "rules": [{"dialect": "amqp", "text": ""}]})"),
                        "/rules/0/dialect");
        VERIFY_CONTAINS(getParseError(R"({"matchbench": 1, "rules": [], "note": 1})"),
                        "unknown member \"note\"");
        VERIFY_CONTAINS(getParseError(R"({"rules": []})"), "not a Matchbench workspace");
    }

    void testImport_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("expected");
        const auto addRow = [](const char* file, const char* expected) {
            QTest::newRow(file) << file << expected;
        };
        addRow(
            "zenoh-router.json5",
            "9 zenoh [] downsampling, egress x.......\n10 zenoh [] downsampling, egress xxx...x.\n"
            "18 zenoh [telemetry] access_control, allow, ingress and egress xx....x.\n18 zenoh [telemetry] "
            "access_control, allow, ingress and egress ...x....\n"
            "19 zenoh [quarantine] access_control, deny .xx.....\n21 zenoh [poses] access_control, allow "
            ".......x\n27 zenoh [latest] storage_manager xxxxxxxx\n");
        addRow("zenoh-bridge-ros2dds.json5", "");
        addRow("normalizer-plan.json",
               "10 normalizer [isBattery] stream low xxx...x.\n18 normalizer [below50] "
               "stream low ..x...x.\n27 normalizer [notDock] stream low xxxxxx.x\n");
        addRow("normalizer-plan-branches.json",
               "10 normalizer [hasType] stream split xxxx.xxx\n24 normalizer [keyIsAlarm] stream split, sink "
               "alarms ........\n55 normalizer [low] stream renamed ........\n");
        addRow("droonga-plugin.rb", "11 droonga [Adapter input_message] input_message xxxx..x.\n12 droonga "
                                    "[Adapter output_message] output_message ...x....\n");
        addRow(
            "mosquitto.acl",
            "2 mqtt [] anonymous clients, allow read .....x..\n5 mqtt [] allow read, user dashboard "
            "xx....x.\n6 mqtt [] allow read, user dashboard ......x.\n"
            "7 mqtt [] deny, user dashboard .xx.....\n10 mqtt [] allow write, user loader xxxxxxxx\n12 mqtt "
            "[] allow read, user loader ........\n15 mqtt [] allow readwrite, every user invalid\n");
        addRow("topicmatcher-patterns.json",
               "1 topic []  ........\n1 topic []  ........\n1 topic []  ........\n1 topic []  invalid\n");
        addRow("redis-query.txt", "1 redis-query []  \n");
    }

    void testImport() {
        QFETCH(QString, file);
        const TemporaryDirectory directory;
        const std::string crlfText =
            replaceAll(readFileContent(getDataPath("samples/rules/" + file)), "\n", "\r\n");
        const std::string utf16Text =
            QByteArray(QStringEncoder(QStringConverter::Utf16LE,
                                      QStringConverter::Flag::WriteBom)(toQString(crlfText)))
                .toStdString();
        QTEST(toQString(formatRuleListing(importSample(file))), "expected");
        QVERIFY(isLikelyRuleFile(crlfText, "no-extension"));
        for (const std::string& variant : {crlfText, "\xEF\xBB\xBF" + crlfText, utf16Text}) {
            QTEST(toQString(formatRuleListing(
                      importRules({nullptr, std::nullopt, directory.createFile("no-extension", variant)})
                          .value())),
                  "expected");
        }
    }

    void testCapturesAreNotDetectedAsRuleFiles() {
        for (const QFileInfo& file : QDir(getDataPath("samples/messages")).entryInfoList(QDir::Files)) {
            VERIFY_THAT(!isLikelyRuleFile(readFileText(file.filePath(), SIZE_MAX).value(), file.filePath()),
                        file.fileName().toStdString());
        }
        VERIFY_CONTAINS(importSample("zenoh-bridge-ros2dds.json5").notes.at(0), "regular expressions");
    }

    void testRubyImportSkipsCommentsAndStringsAndReportsVariables() {
        const RuleFile file =
            parseRuleFile("# message.pattern = ['a', :exist]\n=begin\nmessage.pattern = ['b', "
                          ":exist]\n=end\nx = <<~END\n message.pattern = ['c', :exist]\nEND\n"
                          "y = \"message.pattern = []\"\nmessage.pattern = ['type', :in,\n  commands] # "
                          "why\nmessage.pattern = ['d', :exist] + more\n",
                          {})
                .value();
        QCOMPARE(file.workspace.rules.size(), 2U);
        VERIFY_CONTAINS(findFirstError(file.workspace.rules[0].compile().diagnostics)->message,
                        "Ruby variable");
        QVERIFY(!file.workspace.rules[1].compile().isValid());
    }

    void testExportRoundTrips_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("format");
        for (const auto& [file, format] : {std::pair("zenoh-router.json5", "zenoh-acl"),
                                           {"zenoh-router.json5", "zenoh-list"},
                                           {"mosquitto.acl", "mosquitto-acl"},
                                           {"mosquitto.acl", "workspace"},
                                           {"normalizer-plan.json", "normalizer-filter"},
                                           {"normalizer-plan.json", "text"},
                                           {"normalizer-plan-branches.json", "normalizer-plan"},
                                           {"droonga-plugin.rb", "droonga-ruby"},
                                           {"droonga-plugin.rb", "text"},
                                           {"topicmatcher-patterns.json", "topic-list"},
                                           {"redis-query.txt", "redis-query"}}) {
            QTest::addRow("%s as %s", file, format) << file << format;
        }
    }

    void testExportRoundTrips() {
        QFETCH(QString, file);
        QFETCH(QString, format);
        Workspace original = importSample(file).workspace;
        std::erase_if(original.rules, [&](const SavedRule& rule) {
            return format.startsWith("zenoh") &&
                   rule.accessAttributes.permission.empty() == (format == "zenoh-acl");
        });
        const ExportResult exportResult = exportWorkspace(original, format.toStdString());
        COMPARE_TEXT(joinStrings(exportResult.omittedRules, " "), "");
        const Workspace reimported =
            parseRuleFile(exportResult.text, {original.rules[0].dialect, original.rules[0].semantics})
                .value()
                .workspace;
        QCOMPARE(reimported.rules.size(), original.rules.size());
        for (std::size_t i = 0; i < reimported.rules.size(); ++i) {
            COMPARE_TEXT(getCanonicalForm(reimported.rules[i].compile()).value_or(reimported.rules[i].text),
                         getCanonicalForm(original.rules[i].compile()).value_or(original.rules[i].text));
            COMPARE_TEXT(formatVerdicts(reimported.rules[i]), formatVerdicts(original.rules[i]));
            QVERIFY(reimported.rules[i].accessAttributes == original.rules[i].accessAttributes ||
                    QStringList({"text", "zenoh-list", "normalizer-filter"}).contains(format));
        }
    }

    void testExportReportsUnsupportedRules() {
        VERIFY_CONTAINS(exportWorkspace(importSample("mosquitto.acl").workspace, "text").omittedRules.at(0),
                        "fleet/r2/#: it is a deny rule");
        QVERIFY(exportWorkspace(makeWorkspace("zenoh", {"a"}), "zenoh-acl").needsPermission);
        VERIFY_CONTAINS(exportWorkspace(makeWorkspace("zenoh", {"a"}), "zenoh-acl", "deny").text,
                        "permission: \"deny\"");
        VERIFY_CONTAINS(
            exportWorkspace(makeWorkspace("zenoh", {"a"}), "mosquitto-acl", "read").omittedRules.at(0),
            "its dialect is Zenoh");
        const ExportResult aclExport = exportWorkspace(
            makeWorkspace("mqtt", {"a\ntopic readwrite #", "b ", "read c"}), "mosquitto-acl", "read");
        QVERIFY(aclExport.omittedRules.size() == 2 && aclExport.text.ends_with("\ntopic read read c\n"));
        VERIFY_CONTAINS(
            exportWorkspace(makeWorkspace("droonga", {"[['a', :exist], :or, ['b', :exist]]"}), "droonga-ruby")
                .warnings.at(0),
            "rejects");
    }

    void testRubyExportEvaluatesToEqualArrays() {
        SKIP_ON_WINDOWS();
        const std::string patterns =
            R"(['a#{1}', :in, ['#$0', "\e\u{1F600}\\", 1e2, 0x10, nil, {'k' => [true]}]])";
        Workspace workspace = makeWorkspace("droonga", {patterns, "[['a', :exist], :or, ['b', :equal, :c]]"});
        workspace.rules[0].name = "x\nraise 'the rule name was executed as code'";
        // Passes the script as a file, because Ruby decodes source files as UTF-8 regardless of the locale.
        const TemporaryDirectory directory;
        const ProcessResult rubyResult = runProgram(
            "ruby", {directory.createFile("patterns.rb", exportWorkspace(workspace, "droonga-ruby").text +
                                                             "print PATTERNS.eql?([" + patterns + ", " +
                                                             workspace.rules[1].text + "])")});
        COMPARE_TEXT(rubyResult.standardOutput + rubyResult.standardError, "true");
    }

    void testMosquittoEnforcesExportedAcl() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const Workspace workspace = importSample("mosquitto.acl").workspace;
        const auto broker = startMosquitto(
            directory, "acl_file " + directory.createFile("exported.acl",
                                                          exportWorkspace(workspace, "mosquitto-acl").text));
        std::vector<std::string> expectedTopics;
        for (std::size_t row = 0; row < m_store.size(); ++row) {
            const Message message = m_store.getMessage(row);
            const auto hasMatchingRule = [&](std::string_view permission) {
                return std::ranges::any_of(workspace.rules, [&](const SavedRule& rule) {
                    return rule.accessAttributes.user == "dashboard" &&
                           rule.accessAttributes.permission == permission &&
                           evaluateToVerdictName(rule.compile(), message) == "match";
                });
            };
            if (hasMatchingRule("allow") && !hasMatchingRule("deny")) {
                expectedTopics.push_back(*message.key);
            }
            QCOMPARE(runProgram("mosquitto_pub", {"-h", "127.0.0.1", "-p", broker->getPort(), "-u", "loader",
                                                  "-q", "1", "-r", "-t", toQString(*message.key), "-m", "x"})
                         .exitCode,
                     0);
        }
        std::vector<std::string> actualTopics =
            splitIntoLines(runProgram("mosquitto_sub", {"-h", "127.0.0.1", "-p", broker->getPort(), "-u",
                                                        "dashboard", "-t", "#", "-F", "%t", "-W", "1"})
                               .standardOutput);
        std::ranges::sort(actualTopics);
        std::ranges::sort(expectedTopics);
        QCOMPARE(expectedTopics.size(), 2U);
        COMPARE_TEXT(joinStrings(actualTopics, " "), joinStrings(expectedTopics, " "));
    }

    void testPlanExecution() {
        const auto formatPlanFlow = [this](const Workspace& workspace) {
            const std::string text = buildEditedPlan(workspace, 0).value().text;
            std::vector<std::string> counts;
            std::ranges::transform(normalizer::runPlan(normalizer::compilePlan(text).value(), m_store).byStep,
                                   std::back_inserter(counts), normalizer::describeStepCounts);
            return joinStrings(counts, " | ");
        };
        Workspace linearPlan = importSample("normalizer-plan.json").workspace;
        COMPARE_TEXT(formatPlanFlow(linearPlan), "4 | 2 | 1 | 1");
        linearPlan.rules[1].text = replaceAll(linearPlan.rules[1].text, "50", "90");
        COMPARE_TEXT(formatPlanFlow(linearPlan), "4 | 3 | 2 | 2");
        COMPARE_TEXT(formatPlanFlow(importSample("normalizer-plan-branches.json").workspace),
                     "7 | 1 | 7 | 7 | 2 | 2");
        VERIFY_CONTAINS(
            normalizer::parsePlan(
                R"({"inputs": {"t": ["a"]}, "streams": {"a": {"sinks": [{"topic": "a", "type": "stream"}]}}})")
                .diagnostics.at(0)
                .message,
            "as a loop");
    }

    void testMessageExport() {
        const Store store = loadCapture("=cmd {\"a\": 1.50}\n@b -2\n").store;
        for (const auto& [format, expected] :
             {std::pair(
                  MessageExportFormat::Csv,
                  "key,time,payload,matchbench_encoding\r\n'=cmd,,\"{\"\"a\"\": 1.50}\",key:apostrophe\r\n"
                  "'@b,,-2,key:apostrophe\r\n"),
              {MessageExportFormat::JsonLines,
               "{\"key\":\"=cmd\",\"payload\":{\"a\":1.50}}\n{\"key\":\"@b\",\"payload\":-2}\n"}}) {
            std::string text;
            QVERIFY(exportMessages(store, std::vector<std::uint32_t>{0, 1}, format,
                                   [&](std::string_view fragment) { text += fragment; }));
            COMPARE_TEXT(text, expected);
        }
    }
};

QTEST_GUILESS_MAIN(WorkspaceTest)
#include "workspace_test.moc"
