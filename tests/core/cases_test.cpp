// Runs the recorded cases in tests/data/cases and the examples from the dialects' manuals.
#include "core/analysis/comparison.h"
#include "core/match/rule_set.h"
#include "core/messages/stream.h"
#include "core/rule_files/import.h"
#include "core/text/value_text.h"
#include "tests/support/assertions.h"

using namespace matchbench;
using namespace matchbench::test;

class CasesTest : public QObject {
    Q_OBJECT

    static void addExampleRow(const char* rowName, const char* dialect, const std::string& rule,
                              const std::string& message, const char* manualVerdict,
                              const char* engineVerdict = nullptr) {
        QTest::newRow(rowName) << dialect << toQString(rule) << toQString(message) << manualVerdict
                               << (engineVerdict != nullptr ? engineVerdict : manualVerdict);
    }

    static void addKeyExamples() {
        addExampleRow("zenoh: * matches one chunk", "zenoh", "fleet/*/battery", "fleet/n7/battery", "match");
        addExampleRow("zenoh: * does not match two chunks", "zenoh", "fleet/*/battery",
                      "fleet/n7/rack/battery", "no-match");
        addExampleRow("zenoh: ** matches multiple chunks", "zenoh", "fleet/**", "fleet/n7/rack/battery",
                      "match");
        addExampleRow("zenoh: ** matches zero chunks", "zenoh", "fleet/**/battery", "fleet/battery", "match");
        addExampleRow("zenoh: non-canonical **/** matches", "zenoh", "fleet/**/**/battery", "fleet/battery",
                      "match");
        addExampleRow("zenoh: an empty chunk is invalid", "zenoh", "fleet//battery", "fleet/battery",
                      "invalid-rule");
        addExampleRow("topic: * matches one segment", "topic", "workflow.*", "workflow.started", "match");
        addExampleRow("topic: * does not match an empty segment", "topic", "workflow.*", "workflow.",
                      "no-match");
        addExampleRow("topic: * requires a separator after the prefix", "topic", "workflow.*", "workflow",
                      "no-match");
        addExampleRow("topic: * matches two segments only under engine semantics", "topic", "workflow.*",
                      "workflow.node.done", "no-match", "match");
        addExampleRow("topic: literal pattern matches an equal key", "topic", "workflow.started",
                      "workflow.started", "match");
        addExampleRow("topic: non-final wildcard is invalid", "topic", "workflow.*.events",
                      "workflow.a.events", "invalid-rule");
        addExampleRow("topic: direct usage example", "topic", "workflow.*", "workflow.completed", "match");
    }

    static void addDroongaExamples() {
        const std::string nestedRule =
            "pattern = [\n             [\"type\", :equal, \"table_create\"],\n        "
            "     :or,\n             [\"body.success\", :equal, true]\n          ]";
        const std::string deepPathRule = R"(pattern = ["body.success", :equal, true])";
        const std::string inRule = R"(["type", :in, ["search", "select"]])";
        const std::string existRule = R"(["body.comments", :exist, "News"])";
        addExampleRow("droonga: top-level field", "droonga", R"(pattern = ["type", :equal, "search"])",
                      R"({"type": "search"})", "match");
        addExampleRow("droonga: nested field is equal", "droonga", deepPathRule,
                      R"({"type": "add.result", "body": {"success": true}})", "match");
        addExampleRow("droonga: nested field differs", "droonga", deepPathRule,
                      R"({"type": "add.result", "body": {"success": false}})", "no-match");
        addExampleRow("droonga: :or matches by its left operand", "droonga", nestedRule,
                      R"({"type": "table_create"})", "match", "invalid-rule");
        addExampleRow("droonga: :or matches by its right operand", "droonga", nestedRule,
                      R"({"type": "column_create", "body": {"success": true}})", "match", "invalid-rule");
        addExampleRow("droonga: :equal", "droonga", R"(["type", :equal, "search"])", R"({"type": "search"})",
                      "match");
        addExampleRow("droonga: :in", "droonga", inRule, R"({"type": "select"})", "match");
        addExampleRow("droonga: :in with an unlisted value", "droonga", inRule, R"({"type": "find"})",
                      "no-match");
        addExampleRow("droonga: :include", "droonga", R"(["body.tags", :include, "News"])",
                      R"({"body": {"tags": ["News", "Groonga", "Droonga", "Fluentd"]}})", "match");
        addExampleRow("droonga: :exist", "droonga", existRule,
                      R"({"body": {"title": "Hello!", "comments": []}})", "match");
        addExampleRow("droonga: :exist with a missing field", "droonga", existRule,
                      R"({"body": {"title": "Hello!"}})", "no-match", "match");
        addExampleRow("droonga: :start_with", "droonga", R"(["body.path", :start_with, "/archive/"])",
                      R"({"body": {"path": "/archive/2014/02/28.html"}})", "match");
        addExampleRow(
            "droonga: nested pattern without an assignment", "droonga",
            "[\n  [\"type\", :equal, \"table_create\"],\n  :or,\n  [\"type\", :equal, \"column_create\"]\n]",
            R"({"type": "column_create"})", "match", "invalid-rule");
    }

    static void addNormalizerExamples() {
        const auto addNormalizerRow = [](const char* name, const std::string& rule,
                                         const std::string& message, const char* manualVerdict,
                                         const char* engineVerdict = nullptr) {
            addExampleRow(name, "normalizer", rule, message, manualVerdict, engineVerdict);
        };
        const std::string fieldFilter =
            makeFilterJson("Field", R"("dimension": "FILTER_DIMENSION", "value": "FILTER_VALUE")");
        const std::string multiValueFilter =
            R"({"name": "myFieldFilter", "className": "io.wizzie.normalizer.funcs.impl.MultiValueFieldfilter", "properties": {"dimension": "FILTER_DIMENSION", "values": ["FILTER_VALUE", "FILTER_VALUE_1"]}})";
        const std::string containsFilter =
            makeFilterJson("ContainsDimension", R"("dimensions": ["DIM-A", "DIM-B", "DIM-C"])");
        const std::string plan =
            R"({"inputs":{"topic":["stream"]}, "streams":{"stream":{"funcs":[)" +
            makeFilterJson("StartWith", R"("dimension": "DIM-B", "startWith": "FILTER")") +
            R"(], "sinks":[{"topic":"output"}]}}})";
        const std::string childrenProperty =
            "\"filters\": [" +
            makeFilterJson("Field", R"("dimension": "FILTER-DIMENSION", "value": "FILTER-VALUE")") + ',' +
            makeFilterJson("ContainsDimension", R"("dimensions": ["A", "B", "C"])") + ']';
        const std::string partialMatchPayload =
            R"({"dimension":"VALUE-1", "FILTER-DIMENSION":"FILTER-VALUE", "other":"currentValue"})";
        const auto makePayload = [](const std::string& name, const std::string& value) {
            return R"({"DIM-A":"VALUE-A", "DIM-B":10, ")" + name + "\": " + value + '}';
        };
        addNormalizerRow("FieldFilter: different value", fieldFilter,
                         makePayload("FILTER_DIMENSION", "\"FILTER_VAL\""), "no-match");
        addNormalizerRow("FieldFilter: equal value", fieldFilter,
                         makePayload("FILTER_DIMENSION", "\"FILTER_VALUE\""), "match");
        addNormalizerRow("MultiValueFieldfilter: unlisted value", multiValueFilter,
                         makePayload("FILTER_DIMENSION", "\"FILTER_VAL\""), "no-match", "match");
        addNormalizerRow("MultiValueFieldfilter: first listed value", multiValueFilter,
                         makePayload("FILTER_DIMENSION", "\"FILTER_VALUE\""), "match");
        addNormalizerRow("MultiValueFieldfilter: second listed value", multiValueFilter,
                         makePayload("FILTER_DIMENSION", "\"FILTER_VALUE_1\""), "match");
        addNormalizerRow("ContainsDimensionFilter: one dimension is missing", containsFilter,
                         R"({"DIM-A": "VALUE-A", "DIM-K": "VALUE-K", "DIM-C": "VALUE-C"})", "no-match");
        addNormalizerRow("ContainsDimensionFilter: all dimensions are present", containsFilter,
                         R"({"DIM-A": "VALUE-A", "DIM-B": "VALUE-B", "DIM-C": "VALUE-C"})", "match");
        addNormalizerRow("StartWithFilter in a plan: different prefix", plan,
                         R"({"DIM-A":"NOT-FILTER-A", "DIM-B":"NOT-FILTER-B"})", "no-match");
        addNormalizerRow("StartWithFilter in a plan: equal prefix", plan,
                         R"({"DIM-A":"NOT-FILTER-A", "DIM-B":"FILTER-B"})", "match");
        addNormalizerRow("AndFilter: one of two operands matches", makeFilterJson("And", childrenProperty),
                         partialMatchPayload, "no-match");
        addNormalizerRow("AndFilter: the manual's matching example lacks dimensions B and C",
                         makeFilterJson("And", childrenProperty),
                         R"({"dimension":"VALUE-1", "FILTER-DIMENSION":"FILTER-VALUE", "A":"currentValue"})",
                         "no-match");
        addNormalizerRow("OrFilter: one of two operands matches", makeFilterJson("Or", childrenProperty),
                         partialMatchPayload, "match");
        addNormalizerRow("IsStringFilter: number value",
                         makeFilterJson("IsString", R"("dimension":"string-dimension")"),
                         makePayload("string-dimension", "2"), "no-match");
        addNormalizerRow("IsStringFilter: string value",
                         makeFilterJson("IsString", R"("dimension":"string-dimension")"),
                         makePayload("string-dimension", "\"FILTER_VALUE\""), "match");
        addNormalizerRow("IsListFilter: number value",
                         makeFilterJson("IsList", R"("dimension":"list-dimension")"),
                         makePayload("list-dimension", "2"), "no-match");
        addNormalizerRow("IsListFilter: list value",
                         makeFilterJson("IsList", R"("dimension":"list-dimension")"),
                         makePayload("list-dimension", R"(["FILTER_VALUE", "b"])"), "match");
        addNormalizerRow(
            "NumberComparingFilter: two dimensions",
            makeFilterJson(
                "NumberComparing",
                R"("firstComparableDimension": "valueA", "secondComparable": "valueB", "condition": "GREATER")"),
            R"({"valueA": 2, "valueB": 1})", "match");
    }

    static std::vector<std::uint32_t> findMatchingRules(const std::vector<SavedRule>& rules,
                                                        std::string_view message) {
        const RuleSet ruleSet(compileRules(rules));
        return RuleSet::Cursor(ruleSet).findMatchingRules(loadCapture(message).store.getParts()[0].block, 0);
    }

private slots:
    void testRecordedCase_data() {
        QTest::addColumn<QByteArray>("line");
        for (const Dialect* dialect : getDialects()) {
            if (dialect->isQuery()) {
                continue;
            }
            const QString dialectId = toQString(dialect->id);
            int lineNumber = 0;
            for (const std::string& line :
                 splitIntoLines(readFileContent(getDataPath(QString("cases/%1.jsonl").arg(dialectId))))) {
                QTest::addRow("%s line %d", qPrintable(dialectId), ++lineNumber)
                    << QByteArray::fromStdString(line);
            }
        }
    }

    void testRecordedCase() {
        QFETCH(QByteArray, line);
        const std::string text = line.toStdString();
        const Literal request = readLiteral(text, Syntax::Json).value();
        const Literal* semanticsMember = request.findMember("reading");
        const std::string& operation = request.findMember("op")->text;
        const std::string& expected = request.findMember("expect")->text;
        for (const Semantics semantics : {Semantics::Manual, Semantics::Engine}) {
            const auto compileMember = [&](const char* memberName) {
                return compileRule(request.findMember("dialect")->text, request.findMember(memberName)->text,
                                   semantics);
            };
            if (semanticsMember != nullptr && semanticsMember->text != getSemanticsName(semantics)) {
                continue;
            }
            if (operation == "canon") {
                COMPARE_TEXT(getCanonicalForm(compileMember("rule")).value_or(""), expected);
            } else if (operation == "relate") {
                COMPARE_TEXT(getRelationName(compareRules(compileMember("a"), compileMember("b")).relation),
                             expected);
            } else {
                const Literal* key = request.findMember("message")->findMember("key");
                const Literal* payload = request.findMember("message")->findMember("payload");
                COMPARE_TEXT(
                    evaluateToVerdictName(
                        compileMember("rule"),
                        makeMessage(key != nullptr ? std::optional(key->text) : std::nullopt,
                                    std::string(payload != nullptr ? payload->span.getSubstring(text) : ""))),
                    expected);
            }
        }
    }

    void testManualExample_data() {
        for (const char* column : {"dialect", "rule", "message", "manualVerdict", "engineVerdict"}) {
            QTest::addColumn<QString>(column);
        }
        addKeyExamples();
        addDroongaExamples();
        addNormalizerExamples();
    }

    void testManualExample() {
        QFETCH(QString, dialect);
        QFETCH(QString, rule);
        QFETCH(QString, message);
        const Message parsedMessage = loadCapture(message.toStdString()).store.getMessage(0);
        QTEST(toQString(evaluateToVerdictName(
                  compileRule(dialect.toStdString(), rule.toStdString(), Semantics::Manual), parsedMessage)),
              "manualVerdict");
        QTEST(toQString(evaluateToVerdictName(
                  compileRule(dialect.toStdString(), rule.toStdString(), Semantics::Engine), parsedMessage)),
              "engineVerdict");
    }

    void testZenohManualCanonicalForm() {
        const Rule nonCanonicalRule = compileRule("zenoh", "fleet/**/**/battery");
        COMPARE_TEXT(nonCanonicalRule.diagnostics.at(0).code, "not-canonical");
        COMPARE_TEXT(*getCanonicalForm(nonCanonicalRule), "fleet/**/battery");
        QVERIFY(compileRule("zenoh", "fleet/**/battery").diagnostics.empty());
        QVERIFY(!getCanonicalForm(compileRule("zenoh", "fleet//battery")));
    }

    void testTopicManualRuleProperties() {
        const auto formatProperties = [](std::string_view pattern) {
            std::string result;
            for (const RuleProperty& ruleProperty : findDialect("topic")->getRuleProperties(pattern)) {
                result += toJson(ruleProperty.value.getView()) + ' ';
            }
            return result;
        };
        COMPARE_TEXT(formatProperties("workflow.*"), "\"workflow\" true 1 ");
        COMPARE_TEXT(formatProperties("workflow.execution.*"), "\"workflow.execution\" true 2 ");
        COMPARE_TEXT(formatProperties("workflow.started"), "\"workflow.started\" false 1 ");
    }

    void testTopicManualMatchingPatternOrder() {
        const auto parseRules = [](std::string_view listText) {
            return parseRuleFile(listText, {findDialect("topic")})->workspace.rules;
        };
        QCOMPARE(
            findMatchingRules(parseRules("['workflow.*', 'agent.*', 'workflow.started', 'notifications.*']"),
                              "workflow.started"),
            (std::vector<std::uint32_t>{0, 2}));
        QCOMPARE(
            findMatchingRules(parseRules("['workflow.*', 'hil.*', 'notifications.*']"), "workflow.completed"),
            std::vector<std::uint32_t>{0});
    }

    void testNormalizerManualComparisonsSplitIntoFiveRules() {
        std::string rulesText;
        for (const char* propertiesSuffix :
             {R"(2.5, "condition": "GREATER")", R"(2.5, "condition": "LOWER")",
              R"("MaxValue", "condition": "GREATER")", R"("MaxValue", "condition": "LOWER")", "2.5"}) {
            rulesText +=
                (rulesText.empty() ? "" : ",\n") +
                makeFilterJson("NumberComparing",
                               R"("firstComparableDimension": "ValueToCompare", "secondComparable": )" +
                                   std::string(propertiesSuffix));
        }
        const std::vector<SavedRule> rules =
            splitRules(*findDialect("normalizer"), rulesText, Semantics::Manual);
        QCOMPARE(rules.size(), 5U);
        QVERIFY(findMatchingRules(rules, R"({"ValueToCompare": "3.5", "MaxValue": 7.05, "required": true})")
                    .empty());
        QVERIFY(findMatchingRules(rules, R"({"ValueToCompare": "2.5", "MaxValue": 2.5, "required": true})")
                    .empty());
        QCOMPARE(findMatchingRules(rules, R"({"ValueToCompare": 3.5, "MaxValue": 7.05})"),
                 (std::vector<std::uint32_t>{0, 3, 4}));
    }
};

QTEST_GUILESS_MAIN(CasesTest)
#include "cases_test.moc"
