// Black-box tests of matchbench-cli: standard output, standard error and exit code.
#include "core/messages/stream.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/workspace/workspace_file.h"
#include "tests/support/assertions.h"
#include "tests/support/common_errors.h"
#include "tests/support/process.h"

#include <format>

using namespace matchbench;
using namespace matchbench::test;

class CommandLineTest : public QObject {
    Q_OBJECT

    const QString m_capturePath = getDataPath("samples/messages/mosquitto_sub-v.txt");

    static ProcessResult runShellScript(const QString& script) {
        return runProgram("sh", {"-c", script, findProgramPath("matchbench-cli")});
    }

private slots:
    void testSubcommand_data() {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("input");
        QTest::addColumn<int>("expectedExitCode");
        QTest::addColumn<QString>("expectedOutput");
        QTest::addColumn<QString>("expectedErrorSubstring");
        const auto addRow = [](const char* rowName, const QStringList& arguments, const char* input,
                               int expectedExitCode, const char* expectedOutput,
                               const char* expectedErrorSubstring = "") {
            QTest::newRow(rowName) << arguments << input << expectedExitCode << expectedOutput
                                   << expectedErrorSubstring;
        };
        const QString aclPath = getDataPath("samples/rules/mosquitto.acl");
        addRow("match prints the source text of messages", {"match", "-d", "mqtt", "+/+/pose", m_capturePath},
               "", 0, "fleet/r3/pose {\n  \"type\": \"pose\",\n  \"x\": 1.5\n}\n");
        addRow("no match exits with code 1", {"match", "-d", "mqtt", "x", "--count", m_capturePath}, "", 1,
               "0\n");
        addRow("rule with commas is a single operand",
               {"match", "-c", "-d", "droonga", R"(["level", :in, [87, 5]])", m_capturePath, m_capturePath},
               "", 0, "4\n");
        addRow(
            "invalid rule is reported with a caret", {"match", "-d", "zenoh", "a/b*"}, "", 2, "",
            "rule:1:4: error: * and ** must be a whole chunk. Inside a chunk the wildcard is $*.\n  a/b*\n   "
            "  ^\n");
        addRow("--invert excludes error verdicts", {"match", "--invert", "-d", "droonga", "['a', :in, 'xy']"},
               "{\"a\":\"z\"}\n{\"a\":1}\n", 0, "{\"a\":\"z\"}\n", "throw on 1 message");
        addRow("malformed line is reported and skipped", {"match", "-d", "droonga", "['a', :exist]", "-"},
               "{\"a\":1}\n{oops\n{\"a\":2}\n", 0, "{\"a\":1}\n{\"a\":2}\n",
               "(standard input):2: Invalid JSON");
        addRow("unknown verdict exits with code 2", {"match", "-d", "droonga", "['a', :exist]"}, "{\"a\":\n",
               2, "", "unknown: 1 message");
        addRow("semantics differences are counted", {"match", "-d", "topic", "--reading", "engine", "a.*"},
               "a.b.c\n", 0, "a.b.c\n", "readings differ on 1 message");
        addRow("a missing file is an error", {"match", "-c", "-d", "mqtt", "#", "no such file"}, "", 2, "0\n",
               "no such file: ");
        addRow("--json lists only the rules that allow the user",
               {"match", "--json", "--rules", aclPath, "--user", "r2"}, "fleet/r2/x 1.50\nq 1\n", 0,
               "{\"key\":\"fleet/r2/x\",\"payload\":1.50,\"rules\":[\"fleet/%u/"
               "#\"],\"actions\":[\"publish\",\"receive\"]}\n");
        addRow("--per-rule prints one count per rule",
               {"match", "--per-rule", "--rules", getDataPath("samples/rules/topicmatcher-patterns.json")},
               "fleet.r1.battery\n", 0,
               "0\tfleet.*\n1\tfleet.r1.*\n1\tfleet.r1.battery\ninvalid\tfleet.*.battery\n",
               "only at the end");
        addRow("rule after -- may start with a dash", {"match", "-d", "nats", "--", "-a"}, "-a\n", 0, "-a\n");
        addRow("unknown option is rejected", {"match", "--cuont", "-d", "nats", "a"}, "", 2, "",
               "no option --cuont");
        addRow("canon prints the canonical form", {"canon", "-d", "zenoh", "a/**/**/*"}, "", 0, "a/*/**\n",
               "strict constructor");
        addRow(
            "messages prints JSON Lines", {"messages"}, "12:00:00 a \"x\"\n12:00:01 b x\n", 0,
            "{\"key\":\"a\",\"time\":\"12:00:00\",\"payload_text\":\"\\\"x\\\"\"}\n{\"key\":\"b\",\"time\":"
            "\"12:00:01\",\"payload_text\":\"x\"}\n");
        addRow("--format overrides format detection", {"messages", "--format", "keys"}, "a b\n", 0,
               "{\"key\":\"a b\"}\n");
        addRow(
            "--near-misses groups messages by cause", {"explain", "--near-misses", "-d", "mqtt", "a/b"},
            "a/b\n/a/b\n", 0,
            "a/b: 1 of 2 messages match.\n  1 message: the key has a leading slash that the rule lacks (such "
            "as line 2)\n");
        addRow("compare prints witnesses for intersecting rules",
               {"compare", "-d", "zenoh", "*/cam/ir/**", "**/Image/*"}, "", 0,
               "intersects\nboth: {\"key\":\"x/cam/ir/Image/x\"}\nonly A: {\"key\":\"x/cam/ir\"}\nonly B: "
               "{\"key\":\"Image/x\"}\n");
        addRow("convert prints the rules and the fidelity", {"convert", "-d", "mqtt", "--to", "nats", "a/#"},
               "", 0, "a\na.>\nexact\n", "valid in both dialects");
        addRow("lint reports a covered rule", {"lint", "-d", "mqtt"}, "barn/#\n# why\nbarn/gate\n", 1,
               "-:3: covered: barn/gate: It is redundant: barn/# (line 1) matches all that it does, so a "
               "message such as barn/gate may be delivered twice.\n");
        addRow("lint prints nothing for disjoint rules", {"lint", "-d", "mqtt"}, "a/#\nb/#\n", 0, "");
        addRow("rules --json uses the detected dialect", {"rules", "--json"}, "a/+\n", 0,
               "{\"dialect\":\"mqtt\",\"rule\":\"a/+\",\"name\":null,\"line\":1}\n", "MQTT was assumed");
        addRow("ACL export requires --permission", {"export", "--as", "mosquitto-acl"}, "a/+\n", 2, "",
               "--permission");
        addRow("export fails if it would omit a deny rule", {"export", "--as", "text", aclPath}, "", 2, "",
               "it is a deny rule");
        addRow("plan prints a count per step",
               {"plan", getDataPath("samples/rules/normalizer-plan.json"), m_capturePath}, "", 0,
               "low\tfilter\tisBattery\t4\nlow\tfilter\tbelow50\t2\nlow\tfilter\tnotDock\t1\nlow\tsink\tlow-"
               "battery\t1\n");
        addRow("query prints a table",
               {"query",
                toQString(trimWhitespace(readFileContent(getDataPath("samples/rules/redis-query.txt")))),
                getDataPath("samples/messages/redis-cli-hgetall-tty.txt")},
               "", 0, "type     level  ok\nbattery  87     true\n");
    }

    void testSubcommand() {
        QFETCH(QStringList, arguments);
        QFETCH(QString, input);
        QFETCH(QString, expectedErrorSubstring);
        const ProcessResult result = runCli(arguments, input.toStdString());
        QTEST(toQString(result.standardOutput), "expectedOutput");
        QTEST(result.exitCode, "expectedExitCode");
        VERIFY_CONTAINS(result.standardError, expectedErrorSubstring.toStdString());
    }

    void testCommonErrorIsExplained_data() { addCommonErrorRows(); }

    void testCommonErrorIsExplained() {
        QFETCH(QString, dialect);
        QFETCH(QString, rule);
        QFETCH(QString, message);
        QFETCH(QString, cause);
        QFETCH(QString, fix);
        const bool isQuery = dialect == "redis-query";
        const ProcessResult result =
            runCli(isQuery ? QStringList{"query", rule} : QStringList{"explain", "-d", dialect, rule},
                   message.toStdString());
        VERIFY_CONTAINS(result.standardOutput + result.standardError, cause.toStdString());
        const std::string request =
            std::format(R"({{"op":"{}","dialect":"{}","rule":{},"message":{}}})", isQuery ? "query" : "match",
                        dialect.toStdString(), quoteJsonString(rule.toStdString()),
                        loadCapture(message.toStdString()).store.getMessage(0).toJsonLine());
        const Literal response = readLiteral(runCli({"batch"}, request).standardOutput, Syntax::Json).value();
        QTEST(toQString(response.findMember("result")->text), "verdict");
        QVERIFY(fix.isEmpty() || std::ranges::count(response.findMember("fixes")->items, fix.toStdString(),
                                                    &Literal::text) == 1);
        VERIFY_CONTAINS(isQuery ? cause.toStdString() : response.findMember("why")->text,
                        cause.toStdString());
    }

    void testExplainReportsOverlappingRules() {
        const TemporaryDirectory directory;
        VERIFY_CONTAINS(runCli({"explain", "-d", "zenoh", "--rules",
                                directory.createFile("rules", "*/cam/ir/**\n**/Image/*\n")},
                               "3/cam/ir/Image/H")
                            .standardOutput,
                        "2 rules overlap on this message");
    }

    void testBatchRespondsInRequestOrder() {
        const std::vector<std::string> responses =
            splitIntoLines(runCli({"batch"}, R"({"op":"canon","dialect":"topic","rule":"a.b.*","other":1}
{"op":
{"op":"canon","dialect":"zenoh","rule":"a//b"}
{"op":"match","dialect":"droonga","rule":"['', :equal, '{}']","message":{"payload":"{}"}}
{"op":"relate","dialect":"droonga","a":"['a', :equal, 9007199254740993]","b":"['a', :exist]"}
{"op":"convert","dialect":"nats","rule":"a.*","to":"mqtt"}
{"op":"query","rule":"\"return redis.call('HGETALL','k')\"||\"f::LONG\"","setup":[["HSET","k","f","1"]]}
{"op":"match","dialect":"amqp","rule":"a","message":{}})")
                               .standardOutput);
        const std::vector<std::string> expected{
            R"({"result":"a.b.*","diagnostics":[],"parts":{"prefix":"a.b","isWildcard":true,"level":2}})",
            R"({"result":"bad-request")",
            R"({"result":null,"diagnostics":[{"severity":"error","code":"empty-segment")",
            R"({"result":"match")",
            R"({"result":"included","diagnostics":[],"witnesses":{"both":{"payload":{"a":9007199254740993}},"only_b":)",
            R"({"result":"exact","diagnostics":[],"rules":["a/+"])",
            R"({"result":"records","diagnostics":[],"records":[{"f":1}],"reply":["f","1"]})",
            R"({"result":"bad-request")"};
        QCOMPARE(responses.size(), expected.size());
        for (std::size_t i = 0; i < responses.size(); ++i) {
            COMPARE_TEXT(responses[i].substr(0, expected[i].size()), expected[i]);
        }
    }

    void testTestSubcommandChecksExpectationsAndWritesJUnit() {
        const TemporaryDirectory directory;
        QCOMPARE(runCli({"test", getDataPath("version-1.matchbench")}).exitCode, 0);
        const QString failingWorkspacePath = directory.createFile(
            "w.matchbench",
            replaceAll(readFileContent(getDataPath("version-1.matchbench")), "fleet/*/battery", "fleet/<b>"));
        const ProcessResult result =
            runCli({"test", failingWorkspacePath, "--junit", directory.filePath("out.xml")});
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.standardOutput, "batteries: must match");
        VERIFY_CONTAINS(readFileContent(directory.filePath("out.xml")), "tests=\"2\" failures=\"1\"");
        VERIFY_CONTAINS(readFileContent(directory.filePath("out.xml")), "&lt;b&gt;");
    }

    void testNonAsciiPathsAndText() {
        const TemporaryDirectory directory;
        const QString path = directory.createFile("dossier ü 東京.txt", "flotte/été 1\r\n東京/駅 2\r\n");
        COMPARE_TEXT(runCli({"match", "-d", "mqtt", "東京/+", path}).standardOutput, "東京/駅 2\n");
    }

    void testShellCompletion() {
        VERIFY_CONTAINS(runCli({"--complete", "ma"}).standardOutput, "match\nexplain\n");
        VERIFY_CONTAINS(runCli({"--complete", "match", "--p"}).standardOutput, "--per-rule\n");
        COMPARE_TEXT(runCli({"--complete", "canon", "--reading", ""}).standardOutput, "manual\nengine\n");
        VERIFY_CONTAINS(runCli({"--complete", "match", "-d", ""}).standardOutput, "zenoh\n");
        COMPARE_TEXT(runCli({"--complete", "match", "-d", "mqtt", "cap"}).standardOutput, "");
    }

    void testPasswordIsReadFromEnvironment() {
        SKIP_ON_WINDOWS();
        const auto server = startRedis({"--requirepass", "sesame"});
        COMPARE_TEXT(runShellScript(R"(REDISCLI_AUTH=sesame "$0" query --json --server redis://127.0.0.1:)" +
                                    server->getPort() + R"( '"return {[[a]], [[1]]}"||"a::LONG"')")
                         .standardOutput,
                     "{\"a\":1}\n");
    }

    void testLiveMatchingAgreesWithBroker() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const auto broker = startMosquitto(directory);
        const QStringList connectionOptions{"-h", "127.0.0.1", "-p", broker->getPort()};
        const auto publishMessage = [&](const QString& topic, const QStringList& extraOptions = {}) {
            runProgram("mosquitto_pub", connectionOptions + extraOptions +
                                            QStringList{"-q", "1", "-t", topic, "-m", "{\n \"a\": 1\n}"});
        };
        QProcess wildcardSubscriber;
        QProcess cliProcess;
        QProcess referenceSubscriber;
        publishMessage("fleet/first/battery", {"-r"});
        wildcardSubscriber.setStandardOutputProcess(&cliProcess);
        wildcardSubscriber.start("mosquitto_sub", connectionOptions + QStringList{"-v", "-t", "#"});
        cliProcess.start(findProgramPath("matchbench-cli"), {"match", "-d", "mqtt", "fleet/+/battery"});
        referenceSubscriber.start("mosquitto_sub",
                                  connectionOptions + QStringList{"-v", "-t", "fleet/+/battery"});
        QTRY_VERIFY_WITH_TIMEOUT(cliProcess.bytesAvailable() > 0 && referenceSubscriber.bytesAvailable() > 0,
                                 20'000);
        for (const char* topic : {"fleet/r1/battery", "fleet//battery", "fleet/a/b/battery",
                                  "/fleet/r1/battery", "fleet/dock 2/battery", "fleet/last/battery"}) {
            publishMessage(topic);
        }
        QTRY_VERIFY_WITH_TIMEOUT(referenceSubscriber.peek(1 << 16).count("}\n") == 5, 20'000);
        QTRY_COMPARE_WITH_TIMEOUT(cliProcess.peek(1 << 16), referenceSubscriber.peek(1 << 16), 20'000);
        for (QProcess* process : {&wildcardSubscriber, &referenceSubscriber, &cliProcess}) {
            process->kill();
            process->waitForFinished();
        }
    }

    void testGigabyteLineIsSkippedWithinMemoryLimit() {
#if defined(__SANITIZE_ADDRESS__) || !defined(Q_OS_LINUX)
        QSKIP("Only Linux enforces the memory limit, and AddressSanitizer cannot run under it.");
#endif
        const ProcessResult result = runShellScript(
            R"((echo '{"a":1}'; head -c 1000000000 /dev/zero | tr '\0' x; printf '\n{"a":2}\n{"a":') | (ulimit -d 700000; timeout 100 "$0" match -c -d droonga '["a", :exist]'))");
        COMPARE_TEXT(result.standardOutput, "2\n");
        VERIFY_CONTAINS(result.standardError, ":2: The message is larger than the limit");
        VERIFY_CONTAINS(result.standardError, ":4: Truncated JSON");
    }

    void testFailedSavePreservesExistingFile() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString path = directory.createFile("w.matchbench", "old");
        const ProcessResult result =
            runShellScript(QString(R"(trap '' XFSZ; ulimit -f 1; "$0" export --as workspace -o '%1' '%2')")
                               .arg(path, getDataPath("version-1.matchbench")));
        QCOMPARE(result.exitCode, 2);
        VERIFY_CONTAINS(result.standardError, "could not be written");
        COMPARE_TEXT(readFileContent(path), "old");
        VERIFY_CONTAINS(runCli({"export", "--as", "workspace", "-o", path + "/inside",
                                getDataPath("version-1.matchbench")})
                            .standardError,
                        "could not be written");
    }

    // `ulimit -f 1` terminates the process with SIGXFSZ at its first write beyond 512 bytes.
    void testInterruptedSavePreservesExistingFile() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString path = directory.createFile("w.matchbench", "old");
        COMPARE_TEXT(
            runShellScript(
                QString(R"(ulimit -c 0; ulimit -f 1; "$0" export --as workspace -o '%1' '%2'; kill -l $?)")
                    .arg(path, getDataPath("version-1.matchbench")))
                .standardOutput,
            "XFSZ\n");
        COMPARE_TEXT(readFileContent(path), "old");
    }
};

QTEST_GUILESS_MAIN(CommandLineTest)
#include "command_line_test.moc"
