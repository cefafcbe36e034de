// Diagnostics, canonical forms, conversions and limits that the recorded cases do not cover.
#include "core/analysis/conversion.h"
#include "core/analysis/lint.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"

using namespace matchbench;
using namespace matchbench::test;

class RulesTest : public QObject {
    Q_OBJECT

    static void addColumns(std::initializer_list<const char*> names) {
        for (const char* name : names) {
            QTest::addColumn<QString>(name);
        }
    }
    static void addRow(const char* rowName, std::initializer_list<std::string> cells) {
        QTestData& data = QTest::newRow(rowName);
        for (const std::string& cell : cells) {
            data << toQString(cell);
        }
    }
    static Rule compileRowRule() {
        QFETCH(QString, dialect);
        QFETCH(QString, rule);
        return compileRule(dialect.toStdString(), rule.toStdString());
    }
    static std::string repeatText(const std::string& text, std::size_t count) {
        return joinStrings(std::vector(count, text), "");
    }

private slots:
    void testDiagnostic_data() {
        addColumns({"dialect", "rule", "expectedCode", "expectedSpanText", "expectedFixedRule"});
        const std::string script = "\"return {}\"";
        addRow("zenoh: * inside a chunk",
               {"zenoh", "fleet/r*/alarm", "star-in-chunk", "*", "fleet/r$*/alarm"});
        addRow("zenoh: MQTT wildcard #", {"zenoh", "fleet/#", "foreign-wildcard", "#", "fleet/**"});
        addRow("zenoh: leading slash", {"zenoh", "/a", "empty-segment", "/", "a"});
        addRow("zenoh: wildcard inside an @ chunk", {"zenoh", "@a$*", "never-matches", "@a$*", ""});
        addRow("mqtt: Zenoh wildcard *", {"mqtt", "a/*/b", "foreign-wildcard", "*", "a/+/b"});
        addRow("mqtt: # without a preceding separator", {"mqtt", "a/b#", "wildcard-in-level", "b#", "a/b/#"});
        addRow("mqtt: zero-width space", {"mqtt", "a\u200b/b", "invisible-character", "\u200b", "a/b"});
        addRow("mqtt: level count exceeds the limit",
               {"mqtt", repeatText("a/", 201) + "b", "too-many-levels", "b", ""});
        addRow("mqtt: shared subscription without a filter", {"mqtt", "$share/g", "missing-filter", "", ""});
        addRow("nats: whitespace", {"nats", "a b", "white-space", " ", "ab"});
        addRow("topic: * without a prefix", {"topic", "*", "lone-wildcard", "*", ""});
        addRow("droonga: null instead of nil",
               {"droonga", R"(["a", :equal, null])", "wrong-keyword", "null", R"(["a", :equal, nil])"});
        addRow("droonga: quoted operator",
               {"droonga", R"(["a", "equal", 1])", "quoted-operator", "\"equal\"", R"(["a", :equal, 1])"});
        addRow("droonga: curly quotes",
               {"droonga", "[“a”, :equal, ‘b’]", "curly-quote", "“", "[\"a\", :equal, 'b']"});
        addRow("droonga: more than two operands",
               {"droonga", "[['a', :exist], :and, ['b', :exist], :or, ['c', :exist]]", "long-chain",
                ":or, ['c', :exist]", "[[['a', :exist], :and, ['b', :exist]], :or, ['c', :exist]]"});
        addRow("droonga: a range is unsupported", {"droonga", "['a', :in, 1..5]", "unsupported", ".", ""});
        addRow("droonga: a regular expression is unsupported",
               {"droonga", "['a', :start_with, /x/]", "unsupported", "/", ""});
        addRow("droonga: interpolation is unsupported",
               {"droonga", R"(['a', :equal, "#{x}"])", "unsupported", "#{", ""});
        addRow("droonga: symbol as a hash key",
               {"droonga", "['a', :equal, {b: 1}]", "symbol-value", "b:", "['a', :equal, {\"b\" => 1}]"});
        addRow("droonga: nesting depth exceeds the limit",
               {"droonga", repeatText("[", 100'000), "too-deep", "[", ""});
        addRow("droonga: size exceeds maxRuleBytes",
               {"droonga", repeatText(" ", limits::maxRuleBytes) + "x", "too-long", "x", ""});
        addRow("normalizer: obsolete property name",
               {"normalizer", makeFilterJson("StartWith", R"("dimension": "a", "start_with": "b")"),
                "misspelt-property", "\"start_with\"",
                makeFilterJson("StartWith", R"("dimension": "a", "startWith": "b")")});
        addRow("normalizer: misspelled class name",
               {"normalizer", makeFilterJson("IsStrng", R"("dimension": "a")"), "unknown-class",
                "\"io.wizzie.normalizer.funcs.impl.IsStrngFilter\"",
                makeFilterJson("IsString", R"("dimension": "a")")});
        addRow("query: missing closing quote",
               {"redis-query", script + "||\"a::LONG", "missing-quote", "", script + "||\"a::LONG\""});
        addRow("query: missing quote after ||",
               {"redis-query", script + "||a::LONG\"", "missing-quote", "\"||", script + "||\"a::LONG\""});
        addRow("query: | instead of ||",
               {"redis-query", script + "|\"a::LONG\"", "single-bar", "\"|\"", script + "||\"a::LONG\""});
        addRow("query: : instead of ::",
               {"redis-query", script + "||\"a:LONG\"", "single-colon", ":", script + "||\"a::LONG\""});
        addRow("query: unknown type",
               {"redis-query", script + "||\"a::int\"", "unknown-type", "int", script + "||\"a::INTEGER\""});
        addRow("query: duplicate placeholder name", {"redis-query", script + R"(||"a::LONG"||"a::FLOAT")",
                                                     "repeated-key", "a", script + "||\"a::LONG\""});
        addRow("query: missing placeholder",
               {"redis-query", script, "no-placeholder", "", script + "||\"field::STRING\""});
        addRow("query: BOOLEAN is undocumented",
               {"redis-query", script + "||\"a::BOOLEAN\"", "undocumented-type", "BOOLEAN", ""});
        addRow("query: || inside the script",
               {"redis-query", R"("return {'a||b::c'}"||"a::b::LONG")", "separator-in-script", "||", ""});
        addRow("query: Lua syntax error",
               {"redis-query", "\"local x = 1\nreturn x then\"||\"a::LONG\"", "lua-syntax", "then", ""});
    }

    void testDiagnostic() {
        const Rule rule = compileRowRule();
        const Diagnostic& diagnostic = rule.diagnostics.at(0);
        QTEST(toQString(diagnostic.code), "expectedCode");
        QTEST(toQString(diagnostic.span.getSubstring(rule.text)), "expectedSpanText");
        QTEST(toQString(diagnostic.fix ? diagnostic.fix->edit.applyTo(rule.text) : ""), "expectedFixedRule");
    }

    void testCanonicalForm_data() {
        addColumns({"dialect", "rule", "expectedCanonicalForm"});
        addRow("droonga: formatting is normalized",
               {"droonga", "pattern = [ 'a.', # why\n :\"equal\", 0x10, ]", R"(["a", :equal, 16])"});
        addRow("droonga: duplicates are removed",
               {"droonga",
                "[['a', :in, %w[x y x], ['y']], :or, [['b', :exist, 1], :or, ['a', :in, ['x', 'y']]]]",
                R"([["a", :in, ["x", "y"]], :or, ["b", :exist]])"});
        addRow("droonga: interpolation syntax is escaped",
               {"droonga", R"(['a', :equal, {'#{b}' => 1e2, 'a' => nil}])",
                R"(["a", :equal, {"\#{b}" => 100.0, "a" => nil}])"});
        addRow(
            "normalizer: defaults become explicit",
            {"normalizer", makeFilterJson("MultiValueField", R"("values": [1, 1.0, 1], "x": 0)"),
             "{\n  \"className\": \"io.wizzie.normalizer.funcs.impl.MultiValueFieldFilter\",\n  "
             "\"properties\": {\n    \"dimension\": \"__KEY\",\n    \"values\": [1, 1.0],\n    \"__MATCH\": "
             "true\n  }\n}"});
        addRow("query: surrounding whitespace is removed",
               {"redis-query", " \"return {} \"||\"a::LONG\"\n", R"("return {} "||"a::LONG")"});
    }

    void testCanonicalForm() {
        QTEST(toQString(getCanonicalForm(compileRowRule()).value_or("invalid")), "expectedCanonicalForm");
    }

    void testCanonicalFloatNotation_data() {
        addColumns({"literal", "expectedLiteral"});
        addRow("100000.0 uses fixed notation", {"100000.0", "100000.0"});
        addRow("1e15 uses fixed notation", {"1e15", "1000000000000000.0"});
        addRow("0.0001 uses fixed notation", {"0.0001", "0.0001"});
        addRow("1e16 uses scientific notation", {"1e16", "1e+16"});
        addRow("0.00001 uses scientific notation", {"0.00001", "1e-05"});
    }

    // Canonical text uses fixed notation in the range [1e-4, 1e16). The format is close to that of Ruby, but
    // Ruby 3.1 prints 1e15 as 1.0e+15 and 1e-5 as 1.0e-05.
    void testCanonicalFloatNotation() {
        QFETCH(QString, literal);
        QFETCH(QString, expectedLiteral);
        const QString ruleTemplate = R"(["a", :equal, %1])";
        const Rule rule = compileRule("droonga", ruleTemplate.arg(literal).toStdString());
        QCOMPARE(toQString(getCanonicalForm(rule).value_or("invalid")), ruleTemplate.arg(expectedLiteral));
    }

    void testNumbersOverflowToInfinityAndUnderflowToZero() {
        QCOMPARE(Value::fromNumberText("1e999").getView().toDouble(), HUGE_VAL);
        QCOMPARE(Value::fromNumberText("-1" + repeatText("0", 400)).getView().toDouble(), -HUGE_VAL);
        QCOMPARE(Value::fromNumberText("0.1e" + repeatText("9", 400)).getView().toDouble(), HUGE_VAL);
        QCOMPARE(Value::fromNumberText("1000e-999").getView().toDouble(), 0.0);
        QVERIFY(Value::fromNumberText("5e-324").getView().toDouble() > 0);
    }

    void testZenohWildcardKeysMatchByIntersection() {
        const Rule rule = compileRule("zenoh", "yard/c$*/load/*");
        for (const auto& [key, expectedVerdict] : {std::pair("yard/**", "match"),
                                                   {"yard/$*e/**", "match"},
                                                   {"yard/d$*/**", "no-match"},
                                                   {"**/@a", "no-match"},
                                                   {"yard/c*/load/1", "no-match"}}) {
            COMPARE_TEXT(evaluateToVerdictName(rule, {key}), expectedVerdict);
        }
    }

    void testLongWildcardChainsTerminate() {
        const Rule chainRule = compileRule("zenoh", repeatText("**/a/", 60) + "b");
        COMPARE_TEXT(evaluateToVerdictName(chainRule, {repeatText("a/", 500) + "c"}), "no-match");
        COMPARE_TEXT(
            getRelationName(
                compareRules(chainRule, compileRule("zenoh", repeatText("**/a/", 59) + "**/b")).relation),
            "included");
    }

    void testDialectIsDetectedOnlyWhenUnambiguous() {
        for (const auto& [text, expectedDialectId] : {std::pair("a/**", "zenoh"),
                                                      {"a/+/b", "mqtt"},
                                                      {"a.>", "nats"},
                                                      {"a.*", ""},
                                                      {"a/b", ""},
                                                      {"a/*/#", ""},
                                                      {"pattern = ['a', :exist]", "droonga"},
                                                      {R"("x"||"a::LONG")", "redis-query"}}) {
            COMPARE_TEXT(detectDialect(text) != nullptr ? detectDialect(text)->id : "", expectedDialectId);
        }
    }

    void testConversion_data() {
        addColumns({"dialect", "rule", "target", "expectedConversion"});
        addRow("# converts to two NATS rules", {"mqtt", "a/#", "nats", "exact: a a.>"});
        addRow("> requires at least one level", {"nats", "a.>", "mqtt", "exact: a/+/#"});
        addRow("leading MQTT wildcard excludes $ topics", {"mqtt", "+/b", "nats", "wider: *.b"});
        addRow("Zenoh wildcards exclude @ chunks", {"mqtt", "a/+", "zenoh", "narrower: a/*"});
        addRow("non-final ** is widened", {"zenoh", "a/**/b", "mqtt", "wider: a/+/#"});
        addRow("literal * becomes a NATS wildcard", {"mqtt", "a/*", "nats", "wider: a.*"});
        addRow("empty level is invalid in NATS", {"mqtt", "/a", "nats", "impossible: "});
        addRow("final single-segment wildcard is exact", {"topic", "a.*", "nats", "exact: a.*"});
        addRow("topic dialect has no non-final wildcard", {"nats", "a.*.c", "topic", "different: a.*"});
        addRow("key rule does not convert to a content dialect", {"nats", "a", "droonga", "impossible: "});
        addRow("Normalizer has no nested paths",
               {"droonga", "['a.b', :equal, 1]", "normalizer", "impossible: "});
        addRow("string equality is exact",
               {"normalizer", makeFilterJson("Field", R"("dimension": "a", "value": "x")"), "droonga",
                R"(exact: ["a", :equal, "x"])"});
        addRow("Droonga treats 1.0 as equal to 1",
               {"normalizer", makeFilterJson("Field", R"("dimension": "a", "value": 1)"), "droonga",
                R"(wider: ["a", :equal, 1])"});
        addRow("StartWithFilter converts numbers to strings",
               {"normalizer", makeFilterJson("StartWith", R"("dimension": "a", "startWith": "1")"), "droonga",
                R"(narrower: ["a", :start_with, "1"])"});
    }

    void testConversion() {
        QFETCH(QString, target);
        const Conversion conversion = convertRule(compileRowRule(), *findDialect(target.toStdString()));
        QTEST(toQString(std::string(getFidelityName(conversion.fidelity)) + ": " +
                        joinStrings(conversion.rules, " ")),
              "expectedConversion");
    }

    void testSingleRuleLint_data() {
        addColumns({"dialect", "rule", "expectedCode"});
        const auto makeGreaterFilter = [](const std::string& first, const std::string& second) {
            return makeFilterJson("NumberComparing", R"("firstComparableDimension": ")" + first +
                                                         R"(", "secondComparable": ")" + second + '"');
        };
        addRow("conjunction of different values is unsatisfiable",
               {"droonga", "[['a', :equal, 1], :and, ['a', :equal, 2]]", "never-matches"});
        addRow("member of a string is unsatisfiable",
               {"droonga", "[['a', :equal, 'x'], :and, ['a.b', :exist]]", "never-matches"});
        addRow("longer prefix in a disjunction is redundant",
               {"droonga", "[['a', :start_with, 'x'], :or, ['a', :start_with, 'xy']]", "dead-branch"});
        addRow(":exist or nil is a tautology",
               {"droonga", "[['a', :exist], :or, ['a', :equal, nil]]", "always-matches"});
        addRow("two :include predicates are satisfiable",
               {"droonga", "[['a', :include, 1], :and, ['a', :include, 2]]", ""});
        addRow(
            "cyclic comparisons are unsatisfiable",
            {"normalizer",
             makeFilterJson("And", "\"filters\": [" + makeGreaterFilter("a", "b") + ',' +
                                       makeGreaterFilter("b", "c") + ',' + makeGreaterFilter("c", "a") + ']'),
             "never-matches"});
        addRow("acyclic comparisons are satisfiable",
               {"normalizer",
                makeFilterJson("And", "\"filters\": [" + makeGreaterFilter("a", "b") + ',' +
                                          makeGreaterFilter("b", "c") + ']'),
                ""});
    }

    void testSingleRuleLint() {
        const Diagnostics warnings = lintSingleRule(compileRowRule());
        QTEST(toQString(warnings.empty() ? "" : warnings[0].code), "expectedCode");
    }
};

QTEST_GUILESS_MAIN(RulesTest)
#include "rules_test.moc"
