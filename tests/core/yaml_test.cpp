// The YAML reader, and Zenoh configs in YAML as rule files.
#include "core/access/policy_loader.h"
#include "core/rule_files/rule_edits.h"
#include "core/text/json_writer.h"
#include "core/text/value_text.h"
#include "core/text/yaml.h"
#include "tests/support/assertions.h"

#include <format>

using namespace matchbench;
using namespace matchbench::test;

class YamlTest : public QObject {
    Q_OBJECT

private slots:
    void testValues_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected"); // JSON, or the code of the error.
        QTest::newRow("empty") << "" << "null";
        QTest::newRow("plain scalars")
            << "[1, -2.5, True, ~, yes, 1/2, '3', !!str 4]" << R"([1,-2.5,true,null,"yes","1/2","3","4"])";
        QTest::newRow("string members") << "id: 007\na: {id: [1, true]}\nb: {id: }"
                                        << R"({"id":"007","a":{"id":["1","true"]},"b":{"id":null}})";
        QTest::newRow("alias") << "a: &x [1]\nb: *x" << R"({"a":[1],"b":[1]})";
        QTest::newRow("recursive alias") << "&x [*x]" << "yaml-syntax";
        QTest::newRow("tab indentation") << "a:\n\tb: 1" << "yaml-syntax";
        QTest::newRow("second document") << "a: 1\n---\nb: 2" << "extra-document";
        QTest::newRow("tag") << "a: !x 1" << "unsupported";
        QTest::newRow("collection key") << "[a]: 1" << "unsupported";
        QTest::newRow("nesting") << QString(100'000, '[') << "too-deep";
        const QString nested = QString(300, '[') + "%1" + QString(300, ']');
        QTest::newRow("nesting through an alias")
            << "a: &x " + nested.arg(1) + "\nb: " + nested.arg("*x") << "too-deep";
        QString doubling = "- &a0 x\n";
        for (int i = 1; i < 40; ++i) {
            doubling += QString("- &a%1 [*a%2, *a%2]\n").arg(i).arg(i - 1);
        }
        QTest::newRow("alias expansion") << doubling << "unsupported";
    }

    void testValues() {
        QFETCH(QString, text);
        QFETCH(QString, expected);
        const auto root = readYaml(text.toStdString(), std::array<std::string_view, 1>{"id"});
        COMPARE_TEXT(root ? minifyJson(toJson(root->toValue().getView())) : root.error().code,
                     expected.toStdString());
    }

    void testSpansCountBytes() {
        const std::string text =
            "\xEF\xBB\xBF# größe 🚗\r\né: [温度, 'a''b']\r\nc:\r\n  - >-\r\n    d\r\n\r\n# end\r\n";
        const Literal root = readYaml(text).value();
        COMPARE_TEXT(root.items[1].span.getSubstring(text), "[温度, 'a''b']");
        COMPARE_TEXT(root.items[1].items[1].span.getSubstring(text), "'a''b'");
        COMPARE_TEXT(root.items[3].span.getSubstring(text), "- >-\r\n    d");
    }

    void testRuleFileDetection() {
        const auto document = parseRuleDocument("mode: router\nplugins:\n  storage_manager:\n    storages:\n "
                                                "     yard:\n        key_expr: \"yard/*/pose\"\n",
                                                {});
        QCOMPARE(document.value().rules.size(), 1U);
        COMPARE_TEXT(document->rules[0].text, "yard/*/pose");
        QCOMPARE(document->rules[0].origin->line, 6U);
        const auto other = parseRuleDocument("mqtt:\n  sensor:\n    - state_topic: a/b\n", {});
        QVERIFY(!other || getFormatId(*other) != "zenoh-config");
    }

    void testRuleEdits_data() {
        QTest::addColumn<QString>("list");
        QTest::addColumn<int>("kind");
        QTest::addColumn<QString>("expected"); // Empty if the edit of the first rule is refused.
        const auto addRow = [](const char* name, const char* list, RuleEdit::Kind kind,
                               const char* expected) {
            QTest::newRow(name) << list << static_cast<int>(kind) << expected;
        };
        using enum RuleEdit::Kind;
        addRow("replace plain", "\n  - é/a # c\n  - b", Replace, "\n  - \"**/it's\" # c\n  - b");
        addRow("replace single-quoted", " ['a', b]", Replace, " [\"**/it's\", b]");
        addRow("replace folded", "\n  - >-\n    a\n  - b", Replace, "\n  - \"**/it's\"\n  - b");
        addRow("replace an aliased scalar", " [&k a, *k]", Replace, "");
        addRow("replace in an aliased list", " &k [a]\n  publishers: *k", Replace, "");
        addRow("insert in a block", "\n  - a\n  - b", InsertAfter, "\n  - a\n  - \"**/it's\"\n  - b");
        addRow("insert in a flow", " [a, b]", InsertAfter, " [a, \"**/it's\", b]");
        addRow("insert after a scalar", " a", InsertAfter, "");
        addRow("remove from a block", "\n  - a # c\n  - b", Remove, "\n  - b");
        addRow("remove from a flow", " [a, b]", Remove, " [b]");
        addRow("remove a mapping",
               "\n    []\ndownsampling:\n- rules:\n  - key_expr: a\n    freq: 1\n  - {key_expr: b}", Remove,
               "\n    []\ndownsampling:\n- rules:\n  - {key_expr: b}");
    }

    void testRuleEdits() {
        QFETCH(QString, list);
        QFETCH(int, kind);
        QFETCH(QString, expected);
        const auto makeConfig = [](const QString& text) {
            return std::format("# größe\naggregation:\n  subscribers:{}\nmode: peer\n", text.toStdString());
        };
        const auto edited =
            applyRuleEdits(parseRuleDocument(makeConfig(list), {}).value(),
                           std::array{RuleEdit{static_cast<RuleEdit::Kind>(kind), 0, "**/it's"}});
        COMPARE_TEXT(edited ? edited->document.text : "", expected.isEmpty() ? "" : makeConfig(expected));
    }

    void testAccessDecisionNamesLine() {
        const ConfigFile file({},
                              "access_control:\n  enabled: true\n  rules:\n  - id: 1\n    permission: allow\n"
                              "    messages: [put]\n    key_exprs:\n    - é/**\n  subjects: [{id: s}]\n"
                              "  policies: [{rules: [1], subjects: [s]}]\n");
        const AccessDecision decision =
            loadAccessPolicy(file, detectAccessFormat(file).value()).value()->decideAccess({.key = "é/a"});
        QCOMPARE(decision.effect, AccessEffect::Allow);
        QCOMPARE(decision.decidingLines.at(0).number, 8U);
    }

    void testSyntaxErrorOmitsPassword() {
        const ConfigError error =
            loadAccessPolicy({"a.yaml", "mode: peer\npassword: hunter2: x\n"}, "zenoh-config").error();
        QCOMPARE(error.line.number, 2U);
        QVERIFY(!error.message.contains("hunter2"));
    }
};

QTEST_GUILESS_MAIN(YamlTest)
#include "yaml_test.moc"
