// Runs Normalizer plans through matchbench-cli.
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <array>
#include <format>

using namespace matchbench;
using namespace matchbench::test;

namespace {

std::string makeFunction(std::string_view className, std::string_view properties,
                         std::string_view name = "") {
    return std::format(
        R"({{"name": "{}", "className": "io.wizzie.normalizer.funcs.impl.{}", "properties": {{{}}}}})",
        name.empty() ? className : name, className, properties);
}

std::string makeLinearPlan(const std::vector<std::string>& functions) {
    return R"({"inputs": {"in": ["s"]}, "streams": {"s": {"funcs": [)" + joinStrings(functions, ",\n") +
           R"(], "sinks": [{"topic": "out"}]}}})";
}

std::string makeComparison(std::string_view condition, std::string_view bound) {
    return makeFunction(
        "NumberComparingFilter",
        std::format(R"("firstComparableDimension": "v", "secondComparable": {}, "condition": "{}")", bound,
                    condition),
        condition);
}

std::string makeConversion(std::string_view from, std::string_view to) {
    return makeFunction(
        "FieldTypeConverterMapper",
        std::format(R"("conversions": [{{"dimension": "v", "from": "{}", "to": "{}"}}])", from, to),
        "convert");
}

std::string makeEqualityFilter(std::string_view value) {
    return makeFunction("FieldFilter", std::format(R"("dimension": "v", "value": {})", value), "equal");
}

std::string makeRenameMapper() {
    return makeFunction("RenameMapper", R"("maps": [{"dimPath": ["old"], "as": "v"}])", "rename");
}

std::string makeCounterMapper() {
    return replaceAll(
        makeFunction("DiffCounterStoreMapper", R"("counters": ["v"], "timestamp": "t")", "diff"),
        R"("properties")", R"("stores": ["counter-store"], "properties")");
}

// Two streams read one topic. The first ends in the sink "other", and the second in "out".
std::string makeBranchingPlan(std::string_view firstFunction, std::string_view secondFunction) {
    return std::format(R"({{"inputs": {{"in": ["a", "b"]}}, "streams": {{
        "a": {{"funcs": [{}], "sinks": [{{"topic": "other"}}]}},
        "b": {{"funcs": [{}], "sinks": [{{"topic": "out"}}]}}}}}})",
                       firstFunction, secondFunction);
}

constexpr std::string_view userFunction = R"({"name":"own","className":"com.example.Enricher"})";

} // namespace

class PlanTest : public QObject {
    Q_OBJECT

private slots:
    void testRecordedCases() {
        const std::string requestText = readFileContent(getDataPath("cases/normalizer-plans.jsonl"));
        const std::vector<std::string> requests = splitIntoLines(requestText);
        const std::vector<std::string> responses =
            splitIntoLines(runCli({"batch"}, requestText).standardOutput);
        QCOMPARE(responses.size(), requests.size());
        std::size_t messageCount = 0;
        std::size_t decidedCount = 0;
        for (std::size_t i = 0; i < requests.size(); ++i) {
            const Literal request = readLiteral(requests[i], Syntax::Json).value();
            const Literal response = readLiteral(responses[i], Syntax::Json).value();
            const Literal& expected = *request.findMember("expect");
            const Literal& actual = *response.findMember("result");
            const std::string detail = std::format("Line {}: {}", i + 1, responses[i]);
            VERIFY_THAT(actual.text == expected.text && actual.items.size() == expected.items.size(), detail);
            const std::size_t weight = requests[i].contains("JqFlatMapper") ? 0 : 1;
            for (std::size_t j = 0; j < expected.items.size(); ++j) {
                messageCount += weight;
                if (actual.items[j].text != "unknown") {
                    decidedCount += weight;
                    VERIFY_THAT(areValuesEqual(actual.items[j].toValue().getView(),
                                               expected.items[j].toValue().getView(), Equality::Typed),
                                detail);
                }
            }
        }
        QVERIFY(messageCount > 4000);
        VERIFY_THAT(decidedCount * 100 >= messageCount * 97,
                    std::format("{} of {} are decided", decidedCount, messageCount));
    }

    void testCommand_data() {
        QTest::addColumn<QString>("plan");
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("messages");
        QTest::addColumn<int>("exitCode");
        QTest::addColumn<QString>("expectedOutput");
        const auto addRow = [](const char* name, const std::string& plan, const char* command,
                               const char* messages, int exitCode, const char* expectedOutput) {
            QTest::newRow(name) << toQString(plan) << QString(command) << QString(messages) << exitCode
                                << QString(expectedOutput);
        };
        const std::string mergePlan = readFileContent(getDataPath("linked/plan-merge.json"));
        const std::string renamePlan = makeLinearPlan({makeRenameMapper(), makeEqualityFilter("1")});
        const char* oldMessages = "k {\"old\": 1, \"big\": 123456789012345678901234567890}\nk {\"old\": 2}\n";
        addRow("a join before the sinks bypasses the filter", mergePlan, "plan --topic t1",
               "k {\"type\": \"y\"}\n", 0, "b\tfilter\tFieldFilter\t0\nb\tsink\tout\t1\n");
        addRow("the other topic passes through the filter", mergePlan, "plan --topic t2",
               "k {\"type\": \"y\"}\n", 0, "b\tsink\tout\t0\n");
        addRow("a late join delivers nothing", readFileContent(getDataPath("linked/plan-uneven.json")),
               "plan", "k {}\n", 0, "d\tsink\tout\t1\n");
        addRow("an unknown topic is an error", mergePlan, "plan --topic t3", "", 2, "no input topic \"t3\"");
        addRow("output keeps digits and member order", renamePlan, "plan --output out", oldMessages, 0,
               "{\"key\":\"k\",\"payload\":{\"big\":123456789012345678901234567890,\"v\":1}}\n");
        addRow("an unknown sink lists the others", renamePlan, "plan --output put", "", 2,
               "Its sinks: \"out\"");
        addRow("no record is status 1", renamePlan, "plan --output out", "k {}\n", 1, "");
        addRow("a trace shows the change", renamePlan, "plan --trace", oldMessages, 0,
               "v: (absent) -> 2\n  s: filter equal: dropped here\n");
        addRow("a trace offers fixes", renamePlan, "explain --rules", oldMessages, 0, "try: ");
        addRow("a JSON trace has the records", renamePlan, "plan --trace --json", oldMessages, 0,
               R"("outcome":"dropped here","input":{"key":"k","payload":{"v":2}})");
        addRow("a filter is evaluated after the mapper", renamePlan, "match -c --rules", oldMessages, 0,
               "1\n");
        addRow("near misses are those of the records", renamePlan, "explain --near-misses --rules",
               oldMessages, 0, "equal: 1 of 2 messages match");
        addRow("a Long explains its drop",
               makeLinearPlan({makeConversion("string", "number"), makeEqualityFilter("42")}), "plan --trace",
               "k {\"v\": \"42\"}\n", 1, "a Long never equals");
        addRow("a user's class is unknown", makeLinearPlan({std::string(userFunction)}), "plan --output out",
               "k {}\n", 2, "com.example.Enricher is a user-defined class");
        addRow("a delivery beside an unknown branch is status 0", makeBranchingPlan("", userFunction),
               "plan --trace", "k {}\n", 0, "sink other: delivered");
        addRow("the clock is unknown",
               makeLinearPlan({makeFunction("TimeMapper",
                                            R"("dimension": "t", "fromFormat": "secs", "toFormat": "ISO")")}),
               "plan --trace", "k {}\n", 2, "current time");
        addRow("an unreadable message makes the state unknown", makeLinearPlan({makeCounterMapper()}),
               "plan --format json", "{\"v\": 1, \"t\": 1}\n{\"v\": 2, \n{\"v\": 5, \"t\": 3}\n", 0,
               "out\t1, and unknown (2 in)");
        addRow("a nested filter is a rule",
               makeLinearPlan(
                   {makeRenameMapper(),
                    makeFunction("FormatterFlatMapper", "\"filters\": [" + makeEqualityFilter("2") + ']')}),
               "match --per-rule --rules", oldMessages, 0, "1\t{\"name\": \"equal\"");
        addRow("lint finds contradictory filters",
               makeLinearPlan({makeComparison("GREATER", "2.5"), makeComparison("LOWER", "2.5")}), "lint", "",
               1,
               ":2: unreachable-sink: sink out: No message can reach this sink: nothing from filter GREATER "
               "passes filter LOWER.");
        addRow("lint accepts a range",
               makeLinearPlan({makeComparison("GREATER", "2"), makeComparison("LOWER", "3")}), "lint", "", 0,
               "");
        addRow("lint forgets a rewritten dimension",
               makeLinearPlan(
                   {makeComparison("GREATER", "2.5"), makeRenameMapper(), makeComparison("LOWER", "2.5")}),
               "lint", "", 0, "");
        addRow("lint finds a bypass", mergePlan, "lint", "", 1,
               "join-bypass: stream sink b: The join bypasses filter FieldFilter");
        addRow("lint finds a Long compared with an Integer",
               makeLinearPlan({makeConversion("string", "number"), makeEqualityFilter("42")}), "lint", "", 1,
               "dead-after-conversion: filter equal");
        addRow("lint finds a string compared as a number",
               makeLinearPlan({makeConversion("number", "string"), makeComparison("LOWER", "5")}), "lint", "",
               1, "dead-after-conversion: filter LOWER");
        addRow("lint accepts a converted fraction",
               makeLinearPlan({makeConversion("string", "number"), makeEqualityFilter("4.5")}), "lint", "", 0,
               "");
        addRow("lint finds an invalid mapper", makeLinearPlan({makeFunction("JoinMapper", "")}), "lint", "",
               1, "invalid: plan: The property \"dimensionName\" is required");
    }
    void testCommand() {
        QFETCH(QString, plan);
        QFETCH(QString, command);
        QFETCH(QString, messages);
        QFETCH(int, exitCode);
        QFETCH(QString, expectedOutput);
        const TemporaryDirectory directory;
        const ProcessResult result =
            runCli(command.split(' ') << directory.createFile("plan.json", plan.toStdString()),
                   messages.toStdString());
        VERIFY_CONTAINS(result.standardOutput + result.standardError, expectedOutput.toStdString());
        VERIFY_THAT(result.exitCode == exitCode, result.standardOutput + result.standardError);
    }

    void testStateSpansBlocks() {
        const TemporaryDirectory directory;
        constexpr int messageCount = 3000;
        std::string messages;
        for (int i = 0; i < messageCount; ++i) {
            messages += std::format("k {{\"v\": {}, \"t\": {}, \"padding\": \"{}\"}}\n", 3 * i, i,
                                    std::string(1000, 'x'));
        }
        const std::string plan = makeLinearPlan(
            {makeCounterMapper(), makeComparison("GREATER", "2"), makeComparison("LOWER", "4")});
        VERIFY_CONTAINS(runCli({"plan", directory.createFile("plan.json", plan),
                                directory.createFile("messages.txt", messages)})
                            .standardOutput,
                        std::format("out\t{}\n", messageCount - 1));
    }

    void testExpectationUsesSuppliedOutputAndFileOnDisk() {
        const TemporaryDirectory directory;
        const std::string plan = makeLinearPlan({std::string(userFunction), makeRenameMapper()});
        directory.createFile("plan.json", plan);
        const QString path = directory.createFile(
            "w.matchbench",
            R"({"matchbench": 3, "rules": [], "files": [{"path": "plan.json"}], "plans": [{"name": "p", "file": "plan.json", "text": "",
              "suppliedOutputs": [{"function": )" +
                quoteJsonString(userFunction) + R"(, "input": {"key": "k", "payload": "{\"a\":1,\"b\":2}"},
                                   "outputs": [{"key": "k", "payload": "{\"old\":7}"}]}],
              "expectations": [{"messages": [{"key": "k", "payload": "{\"b\":2,\"a\":1}"}], "sink": "out",
                                "records": [{"key": "k", "payload": "{\"v\":7}"}]}]}]})");
        VERIFY_CONTAINS(runCli({"test", path}).standardError, "1 of 1 expectation met");
        for (const auto& [from, to, expectedFailure] :
             {std::array{"\"v\"", "\"w\"", "The sink received {\"key\":\"k\",\"payload\":{\"w\":7}}"},
              std::array{"Enricher", "Other", "unknown. mapper own"},
              std::array{"\"out\"", "\"other\"", "no Kafka sink"}}) {
            directory.createFile("plan.json", replaceAll(plan, from, to));
            const ProcessResult result = runCli({"test", path});
            VERIFY_CONTAINS(result.standardOutput, expectedFailure);
            QCOMPARE(result.exitCode, 1);
        }
    }

    void testFailedExpectationNamesDropOnPathToItsSink() {
        const TemporaryDirectory directory;
        directory.createFile("plan.json",
                             makeBranchingPlan(makeEqualityFilter("1"), makeComparison("GREATER", "5")));
        const QString path = directory.createFile(
            "w.matchbench",
            R"({"matchbench": 3, "rules": [], "files": [{"path": "plan.json"}], "plans": [{"name": "p", "file": "plan.json", "text": "",
              "expectations": [{"messages": [{"key": "k", "payload": "{\"v\":2}"}], "sink": "out",
                                "records": [{"key": "k", "payload": "{\"v\":2}"}]}]}]})");
        VERIFY_CONTAINS(runCli({"test", path}).standardOutput, "Dropped at filter GREATER");
    }

    void testVersion2ExpectationAfterPartitionBy() {
        const TemporaryDirectory directory;
        const QString path = directory.createFile(
            "w.matchbench",
            R"({"matchbench": 2, "plans": [{"text": "{}"}], "rules": [{"dialect": "normalizer", "text": )" +
                quoteJsonString(makeFilterJson("Field", R"("dimension": "__KEY", "value": "alarm")")) +
                R"(, "place": {"partitionedBy": ["type"]},
              "expectations": [{"mustMatch": true, "key": "k", "payload": "{\"type\":\"alarm\"}"}]}]})");
        VERIFY_CONTAINS(runCli({"test", path}).standardError, "1 of 1 expectation met");
    }
};

QTEST_GUILESS_MAIN(PlanTest)
#include "plan_test.moc"
