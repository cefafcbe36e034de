#include "core/assist/fixes.h"
#include "core/assist/rule_synthesis.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"

using namespace matchbench;
using namespace matchbench::test;

namespace {

std::string addMembers(const std::string& members, std::string filter) {
    return filter.insert(1, members + ", ");
}

std::string addName(const std::string& name, const std::string& filter) {
    return addMembers(R"("name": ")" + name + '"', filter);
}

std::string makeEqualityFilter(const std::string& dimension, const std::string& extraProperties = {}) {
    return makeFilterJson("Field", R"("dimension": ")" + dimension + R"(", "value": 1)" + extraProperties);
}

std::string makeGroupFilter(std::string_view shortClassName, const std::vector<std::string>& children,
                            const std::string& extraProperties = {}) {
    return makeFilterJson(shortClassName,
                          R"("filters": [)" + joinStrings(children, ", ") + ']' + extraProperties);
}

std::string getOutermostName(const std::string& text) {
    const Literal filter = readLiteral(text, Syntax::Json).value();
    const Literal* name = filter.findMember("name");
    return name != nullptr ? name->text : "";
}

} // namespace

class FilterEditsTest : public QObject {
    Q_OBJECT

    static void addRow(const char* rowName, const std::string& filter, const char* payload, bool shouldMatch,
                       const char* expectedTitle, const QStringList& expectedSubstrings) {
        QTest::newRow(rowName) << toQString(addMembers(R"("name": "outer", "stores": ["s"])", filter))
                               << QString(payload) << shouldMatch << QString(expectedTitle)
                               << expectedSubstrings;
    }

private slots:
    void testFixKeepsMembers_data() {
        QTest::addColumn<QString>("rule");
        QTest::addColumn<QString>("payload");
        QTest::addColumn<bool>("shouldMatch");
        QTest::addColumn<QString>("expectedTitle");
        QTest::addColumn<QStringList>("expectedSubstrings");
        const std::string negation = R"(, "__MATCH": false)";
        const std::string prefixFilter = makeFilterJson("StartWith", R"("dimension": "a", "startWith": "x")");
        const std::string sibling = addName("sibling", makeEqualityFilter("b"));
        addRow("the class changes", makeEqualityFilter("a", R"(, "remark": "why")"), R"({"a": 2})", true,
               "Also accept 2", {R"("remark": "why")"});
        addRow("the filter becomes a group", makeEqualityFilter("a"), R"({"a": null})", true,
               "Also accept null", {});
        addRow("the filter is wrapped in OrFilter", prefixFilter, R"({"a": 2})", true, "Also accept 2", {});
        addRow("the filter is wrapped in AndFilter", makeEqualityFilter("a"), R"({"a": 1, "b": 2})", false,
               "Also require that b is not 2", {});
        addRow("a nested filter changes its class",
               makeGroupFilter("And",
                               {addMembers(R"("name": "inner", "remark": [1])", makeEqualityFilter("a"))}),
               R"({"a": 2})", true, "Also accept 2", {R"("name": "inner")", R"("remark": [1])"});
        addRow("a nested filter is wrapped", makeGroupFilter("And", {addName("inner", prefixFilter)}),
               R"({"a": 2})", true, "Also accept 2", {R"("name": "inner")"});
        addRow("the negation of a group is removed",
               makeGroupFilter("And", {addName("inner", makeEqualityFilter("a"))}, negation), R"({"a": 1})",
               true, "Remove the negation", {R"("name": "inner")"});
        addRow("one of two children is removed", makeGroupFilter("And", {makeEqualityFilter("a"), sibling}),
               R"({"b": 1})", true, "Remove the predicate on a", {R"("name": "sibling")"});
        addRow("the only child of a nested group is removed",
               makeGroupFilter("And", {addName("wrapper", makeGroupFilter("Or", {sibling})),
                                       makeGroupFilter("Or", {makeEqualityFilter("a")})}),
               R"({"b": 1})", true, "Remove the predicate on a",
               {R"("name": "wrapper")", R"("name": "sibling")"});
    }

    void testFixKeepsMembers() {
        QFETCH(QString, rule);
        QFETCH(QString, payload);
        QFETCH(bool, shouldMatch);
        QFETCH(QString, expectedTitle);
        QFETCH(QStringList, expectedSubstrings);
        QStringList titles;
        for (const RuleFix& fix : findFixes({compileRule("normalizer", rule.toStdString()),
                                             makeMessage("k", payload.toStdString()), shouldMatch})) {
            titles += toQString(fix.title);
            COMPARE_TEXT(getOutermostName(fix.text), "outer");
            VERIFY_THAT(readLiteral(fix.text, Syntax::Json)->findMember("stores") != nullptr, fix.text);
            for (const QString& substring : expectedSubstrings) {
                VERIFY_CONTAINS(fix.text, substring.toStdString());
            }
        }
        VERIFY_THAT(titles.contains(expectedTitle), titles.join(" | ").toStdString());
    }

    void testAppendedConditionKeepsNameOfFilterInPlan() {
        const std::string plan =
            R"({"streams": {"s": {"funcs": [)" + addName("outer", makeEqualityFilter("a")) + "]}}}";
        const Rule condition = compileRule("normalizer", makeEqualityFilter("b"));
        const Rule rule =
            compileRule("normalizer",
                        appendCondition(compileRule("normalizer", plan), *condition.getCondition()).value());
        COMPARE_TEXT(rule.dialect->splitRules(rule.text).at(0).name, "outer");
        COMPARE_TEXT(evaluateToVerdictName(rule, makeMessage("k", R"({"a": 1, "b": 1})")), "match");
        COMPARE_TEXT(evaluateToVerdictName(rule, makeMessage("k", R"({"a": 1})")), "no-match");
    }

    void testCanonicalFormKeepsNamesAndMembers() {
        const std::string filter = makeEqualityFilter("a");
        const std::string text =
            addName("outer", makeGroupFilter("Or", {addName("first", filter), addName("second", filter),
                                                    filter, addName("first", filter),
                                                    addMembers(R"("remark": "why")", filter)}));
        const std::string canonical = getCanonicalForm(compileRule("normalizer", text)).value();
        COMPARE_TEXT(getOutermostName(canonical), "outer");
        for (const char* member : {R"("name": "first")", R"("name": "second")", R"("remark": "why")"}) {
            VERIFY_CONTAINS(canonical, member);
        }
        QCOMPARE(toQString(canonical).count("FieldFilter"), 3);
        COMPARE_TEXT(getCanonicalForm(compileRule("normalizer", canonical)).value(), canonical);
    }

    void testSpellingFixDoesNotOverrideExistingMember() {
        const Rule rule = compileRule("normalizer", addMembers(R"("name": "a", "nme": "b")",
                                                               makeEqualityFilter("a", R"(, "valu": 2)")));
        QCOMPARE(rule.diagnostics.size(), 2U);
        QVERIFY(!rule.diagnostics[0].fix && !rule.diagnostics[1].fix);
    }
};

QTEST_GUILESS_MAIN(FilterEditsTest)
#include "filter_edits_test.moc"
