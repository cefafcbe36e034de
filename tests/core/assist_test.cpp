#include "core/assist/completion.h"
#include "core/assist/fixes.h"
#include "core/assist/row_filter.h"
#include "core/assist/rule_synthesis.h"
#include "core/explain/description.h"
#include "core/explain/near_misses.h"
#include "core/messages/stream.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"

using namespace matchbench;
using namespace matchbench::test;

class AssistTest : public QObject {
    Q_OBJECT

    const Store m_store =
        loadCapture(readFileContent(getDataPath("samples/messages/mosquitto_sub-v.txt"))).store;

    // "|" marks the cursor offset in `textWithCursor`.
    std::string getCompletions(std::string_view dialectId, const std::string& textWithCursor) const {
        const Dialect& dialect = *findDialect(dialectId);
        const std::string text = replaceAll(textWithCursor, "|", "");
        const std::size_t offset = textWithCursor.find('|');
        return joinStrings(
            dialect.keySyntax != nullptr
                ? completeKey(*dialect.keySyntax, text, offset, *KeyTree::build(m_store, '/')).items
                : completeContent(*dialect.contentSyntax, text, offset, InferredSchema(m_store), m_store)
                      .items,
            " ");
    }

    std::string computeCoveringRule(std::string_view dialect, std::initializer_list<std::size_t> rows) const {
        std::vector<Message> messages;
        std::ranges::transform(rows, std::back_inserter(messages),
                               [this](std::size_t row) { return m_store.getMessage(row); });
        return makeCoveringRule(*findDialect(dialect), Semantics::Manual, messages).value_or("none");
    }

private slots:
    void testNearMissesAreGroupedByCauseAndSortedByDistance() {
        const Rule rule = compileRule(
            "normalizer",
            makeFilterJson(
                "And",
                "\"filters\": [" + makeFilterJson("Field", R"("dimension": "type", "value": "battery")") +
                    ',' +
                    makeFilterJson(
                        "NumberComparing",
                        R"("firstComparableDimension": "level", "secondComparable": 50, "condition": "LOWER")") +
                    ']'));
        const NearMisses nearMisses = *findNearMisses(rule, *evaluate(rule, m_store));
        COMPARE_TEXT(nearMisses.groups.at(0).cause, "level is a string");
        QCOMPARE(nearMisses.groups[0].rows, RowIndices{1});
        COMPARE_TEXT(nearMisses.groups.at(1).cause, "level is not lower than 50");
        QCOMPARE(nearMisses.matchCountByNode, (std::vector<std::size_t>{2, 4, 2}));
    }

    void testKeyTypoRanksBeforeDifferentSegment() {
        const Store store =
            loadCapture("fleet/r1/alarm\nx/y/z/w\nfleet/r1/Battery\nfleet/r1/battery/\n").store;
        const Rule rule = compileRule("mqtt", "fleet/+/battery");
        const NearMisses nearMisses = *findNearMisses(rule, *evaluate(rule, store));
        RowIndices rowOrder;
        std::ranges::transform(nearMisses.groups, std::back_inserter(rowOrder),
                               [](const NearMissGroup& group) { return group.rows.at(0); });
        QVERIFY(rowOrder == (RowIndices{2, 3, 0, 1}) || rowOrder == (RowIndices{3, 2, 0, 1}));
    }

    void testFixesCountMatchDeltaAndFailedExpectations() {
        const Rule rule = compileRule("mqtt", "fleet/+/battery");
        const Evaluation evaluation = *evaluate(rule, m_store);
        const std::vector<Expectation> expectations{{m_store.getMessage(0), true}};
        const std::vector<RuleFix> fixes =
            findFixes({rule, m_store.getMessage(3), true, &evaluation, expectations});
        QCOMPARE(fixes.size(), 2U);
        QVERIFY(fixes[0].text == "fleet/+/+" && fixes[0].gainedCount == 3 && fixes[0].lostCount == 0 &&
                fixes[0].brokenExpectationCount == 0);
        QVERIFY(fixes[1].text == "fleet/+/alarm" && fixes[1].gainedCount == 1 && fixes[1].lostCount == 3 &&
                fixes[1].brokenExpectationCount == 1);
    }

    void testFixCanExcludeMessage() {
        const Rule rule = compileRule("zenoh", "fleet/**/battery");
        const Evaluation evaluation = *evaluate(rule, m_store);
        const RuleFix firstFix = findFixes({rule, m_store.getMessage(2), false, &evaluation}).at(0);
        QVERIFY(firstFix.text == "fleet/*/battery" && firstFix.lostCount == 1);
    }

    void testCatchAllFixIsRejected() {
        const std::vector<RuleFix> fixes = findFixes({compileRule("mqtt", "a/+"), {"b/c"}});
        QCOMPARE(fixes.size(), 1U);
        COMPARE_TEXT(fixes[0].text, "b/+");
    }

    void testUnsatisfiableFixIsRejected() {
        const Message message = Message::withJson("k", R"({"type": "battery", "level": 87})");
        const Rule rule =
            compileRule("normalizer", R"({"className": "io.wizzie.normalizer.funcs.impl.FieldFilter",
            "name": "batteries", "properties": {"dimension": "type", "value": "battery"}})");
        const std::vector<RuleFix> fixes = findFixes({rule, message, false});
        QCOMPARE(fixes.size(), 1U);
        COMPARE_TEXT(fixes[0].title, "Also require that level is not 87");
    }

    void testSchemaLintDetectsWrongPathsAndTypes() {
        const auto applyFirstFix = [this](const std::string& text) {
            const Diagnostics warnings = InferredSchema(m_store).lintRule(compileRule("droonga", text));
            return warnings.empty() ? "no warnings" : warnings[0].fix.value().edit.applyTo(text);
        };
        COMPARE_TEXT(applyFirstFix(R"(["body.Tags", :include, "hot"])"), R"(["body.tags", :include, "hot"])");
        COMPARE_TEXT(applyFirstFix(R"(["tags", :include, "hot"])"), R"(["body.tags", :include, "hot"])");
        COMPARE_TEXT(applyFirstFix(R"(["robots", :equal, "3"])"), R"(["robots", :equal, 3])");
        COMPARE_TEXT(applyFirstFix(R"(["level", :equal, "12"])"), "no warnings");
    }

    void testCompletionUsesSamplesAndDialect() {
        COMPARE_TEXT(getCompletions("zenoh", "fleet/r|"), "r1 r2 r3");
        COMPARE_TEXT(getCompletions("zenoh", "fleet/**/a|"), "alarm arm");
        COMPARE_TEXT(getCompletions("droonga", R"(["body.|)"), R"("body.note" "body.tags")");
        COMPARE_TEXT(getCompletions("droonga", R"(["type", :in|])"), ":in :include");
        COMPARE_TEXT(getCompletions("droonga", R"(["type", :in, ["b|"]])"), R"("battery")");
        COMPARE_TEXT(getCompletions("droonga", R"([["ok", :exist], |)"), ":and :or");
        COMPARE_TEXT(getCompletions("normalizer", R"({"className": "IsL|"})"),
                     R"("io.wizzie.normalizer.funcs.impl.IsListFilter")");
        COMPARE_TEXT(getCompletions("normalizer", makeFilterJson("StartWith", R"("st|")")), R"("startWith")");
        COMPARE_TEXT(
            getCompletions("normalizer", makeFilterJson("Field", R"("dimension": "type", "value": "a|")")),
            R"("alarm")");
    }

    void testCoveringRuleIsMinimal() {
        COMPARE_TEXT(computeCoveringRule("zenoh", {0, 1}), "fleet/r$*/battery");
        COMPARE_TEXT(computeCoveringRule("zenoh", {0, 2}), "fleet/r$*/**/battery");
        COMPARE_TEXT(computeCoveringRule("mqtt", {0, 3, 4}), "fleet/r1/+");
        COMPARE_TEXT(computeCoveringRule("mqtt", {1, 2}), "fleet/r2/+/#");
        COMPARE_TEXT(computeCoveringRule("droonga", {0, 6}), R"(["type", :equal, "battery"])");
        COMPARE_TEXT(computeCoveringRule("droonga", {0, 4}), "none");
    }

    void testKeyTreeCountsAndRowFilters() {
        const auto tree = KeyTree::build(m_store, '/');
        const KeyTree::NodeId largestNode = tree->getChildren(tree->getChildren(KeyTree::rootId)[0])[0];
        const Evaluation evaluation = *evaluate(compileRule("mqtt", "fleet/+/battery"), m_store);
        COMPARE_TEXT(tree->getKey(largestNode), "fleet/r1");
        QCOMPARE(tree->getNode(largestNode).messageCount, 3U);
        QCOMPARE(tree->countMatchesPerNode(evaluation)[largestNode], 1U);
        const RowMask keyPrefixMask = *computeRowMask(m_store, {"", "fleet/r1"});
        const RowMask textMask = *computeRowMask(m_store, {"R2/"});
        QCOMPARE(getRowsForView(evaluation, RowView::Unmatched, &keyPrefixMask), (RowIndices{3, 4}));
        QCOMPARE(getRowsForView(evaluation, RowView::All, &textMask), (RowIndices{1, 2}));
    }

    void testRuleDescription() {
        COMPARE_TEXT(describeRule(compileRule("nats", "a.*.>")),
                     "Matches keys made of \"a\", then any one token, then one or more tokens.");
        COMPARE_TEXT(
            describeRule(compileRule(
                "droonga", "[['a', :exist], :and, [['b', :equal, 1], :or, ['c', :start_with, 'x']]]")),
            "Matches messages where a exists and (b is 1 or c starts with \"x\").");
    }
};

QTEST_GUILESS_MAIN(AssistTest)
#include "assist_test.moc"
