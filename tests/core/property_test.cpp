// Property tests: invariants of every non-query dialect, checked on random rules and messages.
#include "core/analysis/comparison.h"
#include "core/analysis/conversion.h"
#include "core/analysis/key_search.h"
#include "core/analysis/lint.h"
#include "core/assist/fixes.h"
#include "core/explain/explanation.h"
#include "core/explain/near_misses.h"
#include "core/match/rule_set.h"
#include "core/messages/stream.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/generator.h"

#include <format>

using namespace matchbench;
using namespace matchbench::test;

class PropertyTest : public QObject {
    Q_OBJECT

    struct PropertyFixture {
        const Dialect& dialect = fetchRowDialect();
        Generator generator;
        std::vector<Message> messages;
        Store store;

        explicit PropertyFixture(std::size_t messageCount, std::size_t blockCount = 3) {
            for (std::size_t block = 0; block < blockCount; ++block) {
                std::string text;
                for (std::size_t i = 0; i < messageCount / blockCount; ++i) {
                    text += messages.emplace_back(generator.generateMessage(dialect)).toJsonLine() + '\n';
                }
                store.append(loadCapture(text).store);
            }
        }
        std::string describeCase(const Rule& rule, std::size_t row) const {
            return std::format("rule: {}; semantics: {}; message: {}", rule.text,
                               getSemanticsName(rule.semantics), messages[row].toJsonLine());
        }
    };

    // Returns all keys of 0 to 4 segments over a fixed segment set.
    static std::vector<std::vector<std::string>> enumerateShortKeys() {
        std::vector<std::vector<std::string>> keys(1);
        for (std::size_t prefixIndex = 0; keys[prefixIndex].size() < 4; ++prefixIndex) {
            for (const char* segment : {"a", "b", "ab", "c", "@a", "$a", ""}) {
                keys.push_back(keys[prefixIndex]);
                keys.back().emplace_back(segment);
            }
        }
        return keys;
    }

    static Store makeMessageUniverse(const Dialect& dialect) {
        if (dialect.keySyntax == nullptr) {
            return PropertyFixture(3000, 1).store;
        }
        std::string text;
        for (const auto& key : enumerateShortKeys()) {
            text += Message{joinStrings(key, {&dialect.keySyntax->separator, 1})}.toJsonLine() + '\n';
        }
        return loadCapture(text).store;
    }

    static bool matchesMessage(const Rule& rule, const Message& message) {
        return evaluate(*rule.matcher, message) == Verdict::Match;
    }

    // Returns the index of the expected lint code in {none, overlap, covered, duplicate}.
    static int getFindingSeverity(Relation relation, bool hasLowerOtherIndex) {
        if (relation == Relation::Equal && hasLowerOtherIndex) {
            return 3;
        }
        if (relation == Relation::Included) {
            return 2;
        }
        return relation == Relation::Intersects ? 1 : 0;
    }

private slots:
    void initTestCase_data() { addDialectRows(); }

    void testCanonicalFormRoundTripsAndPreservesVerdicts() {
        PropertyFixture fixture(60);
        for (int round = 0; round < 200; ++round) {
            const Rule rule = fixture.generator.generateRule(fixture.dialect);
            const Rule recompiled = compile(fixture.dialect, *getCanonicalForm(rule), rule.semantics);
            VERIFY_THAT(recompiled.isValid(), rule.text);
            COMPARE_TEXT(*getCanonicalForm(recompiled), recompiled.text);
            for (std::size_t row = 0; row < fixture.messages.size(); ++row) {
                VERIFY_THAT(evaluateToVerdictName(recompiled, fixture.messages[row]) ==
                                evaluateToVerdictName(rule, fixture.messages[row]),
                            fixture.describeCase(rule, row));
            }
        }
    }

    void testBulkAndIndexedEvaluationAgreeWithReferenceEvaluator() {
        PropertyFixture fixture(150);
        Store sharedKeyStore = fixture.store;
        sharedKeyStore.buildSharedKeyDictionary();
        std::vector<RulePtr> rules;
        std::generate_n(std::back_inserter(rules), 150, [&] {
            return std::make_shared<const Rule>(fixture.generator.generateRule(fixture.dialect));
        });
        const RuleSet ruleSet(rules);
        const Evaluation ruleSetEvaluation = *evaluate(ruleSet, fixture.store);
        const std::vector<VerdictCounts> countsByRule = countVerdictsByRule(ruleSet, ruleSetEvaluation);
        std::vector<bool> semanticsDifferByRow(fixture.messages.size());
        for (std::size_t ruleIndex = 0; ruleIndex < rules.size(); ++ruleIndex) {
            const Evaluation bulkEvaluation =
                *evaluate(*rules[ruleIndex], ruleIndex % 2 == 0 ? sharedKeyStore : fixture.store);
            for (std::size_t row = 0; row < fixture.messages.size(); ++row) {
                VERIFY_THAT(bulkEvaluation.at(row) == evaluate(*rules[ruleIndex], fixture.messages[row]),
                            fixture.describeCase(*rules[ruleIndex], row));
                semanticsDifferByRow[row] =
                    semanticsDifferByRow[row] || bulkEvaluation.at(row).hasSemanticsDifference();
            }
            VerdictCounts singleRuleCounts = bulkEvaluation.getCounts();
            singleRuleCounts.differingCount = 0;
            VERIFY_THAT(countsByRule[ruleIndex] == singleRuleCounts, rules[ruleIndex]->text);
        }
        QCOMPARE(ruleSetEvaluation.getCounts().differingCount,
                 static_cast<std::size_t>(std::ranges::count(semanticsDifferByRow, true)));
    }

    void testExplanationsAndFixesAgreeWithEvaluation() {
        PropertyFixture fixture(45);
        std::size_t fixCount = 0;
        for (int round = 0; round < 100; ++round) {
            const Rule rule = fixture.generator.generateRule(fixture.dialect);
            const Evaluation baseline = *evaluate(rule, fixture.store);
            for (std::size_t row = 0; row < fixture.messages.size(); ++row) {
                const Message& message = fixture.messages[row];
                const Explanation explanation = explainVerdict(rule, message);
                VERIFY_THAT(
                    explanation.verdict == baseline.at(row).verdict() && !explanation.sentence.empty() &&
                        explanation.semanticsDifference.empty() != baseline.at(row).hasSemanticsDifference(),
                    fixture.describeCase(rule, row));
                VERIFY_THAT(explanation.steps.empty() ||
                                explanation.steps.front().verdict == explanation.verdict,
                            fixture.describeCase(rule, row));
                const bool hasAlignment = !explanation.alignment.steps.empty() &&
                                          fixture.dialect.keySyntax->validateKey(*message.key).empty();
                VERIFY_THAT(!hasAlignment || (explanation.alignment.findFirstMismatch() == nullptr) ==
                                                 (explanation.verdict == Verdict::Match),
                            fixture.describeCase(rule, row));
                const bool shouldMatch = explanation.verdict != Verdict::Match;
                for (const RuleFix& fix :
                     row < 3 ? findFixes({rule, message, shouldMatch, &baseline}) : std::vector<RuleFix>()) {
                    const Rule fixedRule = compile(fixture.dialect, fix.text, rule.semantics);
                    VERIFY_THAT(evaluateToVerdictName(fixedRule, message) == nameOf(toVerdict(shouldMatch)),
                                fix.text);
                    QCOMPARE(fix.gainedCount, static_cast<std::size_t>(std::ranges::count_if(
                                                  fixture.messages, [&](const Message& sample) {
                                                      return matchesMessage(fixedRule, sample) &&
                                                             !matchesMessage(rule, sample);
                                                  })));
                    QCOMPARE(fix.lostCount, static_cast<std::size_t>(std::ranges::count_if(
                                                fixture.messages, [&](const Message& sample) {
                                                    return !matchesMessage(fixedRule, sample) &&
                                                           matchesMessage(rule, sample);
                                                })));
                    ++fixCount;
                }
            }
            const NearMisses nearMisses = *findNearMisses(rule, baseline);
            std::size_t groupedRowCount = 0;
            for (const NearMissGroup& group : nearMisses.groups) {
                groupedRowCount += group.rows.size();
                VERIFY_THAT(!group.cause.empty(), fixture.describeCase(rule, group.rows.front()));
            }
            QCOMPARE(groupedRowCount, baseline.getCounts().noMatchCount);
        }
        QVERIFY(fixCount > 20);
    }

    // Each witness is verified by evaluation. If a witness is absent, `universe` must contain no message that
    // could be one.
    void testRelationsAgreeWithBruteForce() {
        PropertyFixture fixture(0, 0);
        const Store universe = makeMessageUniverse(fixture.dialect);
        for (int round = 0; round < 250; ++round) {
            const Rule a = fixture.generator.generateRule(fixture.dialect);
            const Rule b = fixture.generator.generateRule(fixture.dialect);
            const Comparison comparison = compareRules(a, b);
            const Evaluation evaluationB = *evaluate(b, universe);
            const MatchDelta delta = *computeMatchDelta(evaluationB, *evaluate(a, universe));
            const std::string failureContext =
                std::format("rule A: {}; rule B: {}; reason: {}", a.text, b.text, comparison.reason);
            VERIFY_THAT(comparison.reason.empty(), failureContext);
            VERIFY_THAT(comparison.sharedWitness ? matchesMessage(a, *comparison.sharedWitness) &&
                                                       matchesMessage(b, *comparison.sharedWitness)
                                                 : evaluationB.getCounts().matchCount == delta.lostCount,
                        failureContext);
            VERIFY_THAT(comparison.onlyAWitness ? matchesMessage(a, *comparison.onlyAWitness) &&
                                                      !matchesMessage(b, *comparison.onlyAWitness)
                                                : delta.gainedCount == 0,
                        failureContext);
            VERIFY_THAT(comparison.onlyBWitness ? !matchesMessage(a, *comparison.onlyBWitness) &&
                                                      matchesMessage(b, *comparison.onlyBWitness)
                                                : delta.lostCount == 0,
                        failureContext);
        }
    }

    void testComputedRelationAgreesWithWitnessSearch() {
        PropertyFixture fixture(0, 0);
        for (int round = 0; round < (fixture.dialect.keySyntax != nullptr ? 5000 : 20); ++round) {
            const Rule a = fixture.generator.generateRule(fixture.dialect);
            const Rule b = fixture.generator.generateRule(fixture.dialect);
            VERIFY_THAT(computeRelation(a, b) == compareRules(a, b).relation,
                        std::format("rule A: {}; rule B: {}", a.text, b.text));
        }
    }

    void testConversionFidelityAgreesWithBruteForce() {
        PropertyFixture fixture(0, 0);
        const Store universe = makeMessageUniverse(fixture.dialect);
        const auto keys = enumerateShortKeys();
        std::size_t convertedCount = 0;
        for (int round = 0; round < 80; ++round) {
            const Rule rule = fixture.generator.generateRule(
                fixture.dialect,
                fixture.dialect.keySyntax != nullptr ? std::nullopt : std::optional(Semantics::Manual));
            const Dialect& target = fixture.generator.pickConversionTarget(fixture.dialect);
            const Conversion conversion = convertRule(rule, target);
            VERIFY_THAT(conversion.fidelity != Fidelity::Unknown,
                        std::format("rule: {}; target: {}; notes: {}", rule.text, target.id,
                                    joinStrings(conversion.notes, " ")));
            MatchDelta delta;
            if (target.contentSyntax != nullptr && !conversion.rules.empty()) {
                delta = *computeMatchDelta(*evaluate(rule, universe),
                                           *evaluate(compile(target, conversion.rules[0]), universe));
            }
            std::vector<Rule> convertedRules;
            std::ranges::transform(
                conversion.rules, std::back_inserter(convertedRules),
                [&](const std::string& text) { return compile(target, text, rule.semantics); });
            for (const auto& key : target.keySyntax != nullptr && !convertedRules.empty()
                                       ? std::span(keys)
                                       : std::span(keys).first(0)) {
                if (std::ranges::all_of(key, [&](const std::string& segment) {
                        return isValidSegment(*target.keySyntax, segment) &&
                               isValidSegment(*fixture.dialect.keySyntax, segment);
                    })) {
                    const bool matchesSource =
                        matchesMessage(rule, {joinStrings(key, {&fixture.dialect.keySyntax->separator, 1})});
                    const bool matchesTarget =
                        std::ranges::any_of(convertedRules, [&](const Rule& convertedRule) {
                            return matchesMessage(convertedRule,
                                                  {joinStrings(key, {&target.keySyntax->separator, 1})});
                        });
                    delta.gainedCount += matchesTarget && !matchesSource ? 1 : 0;
                    delta.lostCount += matchesSource && !matchesTarget ? 1 : 0;
                }
            }
            VERIFY_THAT((conversion.gainedWitness || delta.gainedCount == 0) &&
                            (conversion.lostWitness || delta.lostCount == 0),
                        std::format("rule: {}; target: {}; converted rules: {}", rule.text, target.id,
                                    joinStrings(conversion.rules, " ")));
            convertedCount += convertedRules.empty() ? 0 : 1;
        }
        QVERIFY(convertedCount > 20);
    }

    void testLintAgreesWithPairwiseComparison() {
        PropertyFixture fixture(0, 0);
        for (int round = 0; round < 8; ++round) {
            std::vector<RulePtr> rules;
            std::generate_n(std::back_inserter(rules), 8, [&] {
                return std::make_shared<const Rule>(fixture.generator.generateRule(fixture.dialect));
            });
            const auto findings =
                *lintRules({rules, [](std::size_t) { return ""; }, [](std::size_t) { return ""; }});
            for (std::size_t i = 0; i < rules.size(); ++i) {
                int maxSeverity = 0;
                for (std::size_t j = 0; j < rules.size(); ++j) {
                    const Relation relation =
                        i == j ? Relation::Disjoint : compareRules(*rules[i], *rules[j]).relation;
                    maxSeverity = std::max(maxSeverity, getFindingSeverity(relation, j < i));
                }
                const auto findingIterator = std::ranges::find_if(findings, [&](const Finding& finding) {
                    return finding.ruleIndex == i && finding.otherRuleIndex;
                });
                COMPARE_TEXT(findingIterator == findings.end() ? "" : findingIterator->code,
                             (std::array{"", "overlap", "covered",
                                         "duplicate"}[static_cast<std::size_t>(maxSeverity)]));
            }
        }
    }
};

QTEST_GUILESS_MAIN(PropertyTest)
#include "property_test.moc"
