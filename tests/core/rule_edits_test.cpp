// Seeded properties of edits, exports and diffs, on generated files of every rule file format.
#include "core/rule_files/export.h"
#include "core/rule_files/rule_edits.h"
#include "core/text/json_writer.h"
#include "core/text/line_diff.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"

#include <format>
#include <random>

using namespace matchbench;
using namespace matchbench::test;

namespace {

// Writes a file with random rules, layout and comments. Comments and settings contain the word "keep".
class FileGenerator {
public:
    FileGenerator(const QString& format, unsigned seed) : m_format(format.toStdString()), m_random(seed) {}

    std::size_t generateIndex(std::size_t count) { return m_random() % count; }

    std::string generateRule() {
        const std::string name = pickText({"a", "b", "c"});
        if (m_format == "droonga-ruby") {
            return std::format("[\"{}\",{}:equal, {}]", name, pickText({" ", "\n  "}), generateIndex(2));
        }
        if (m_format.starts_with("normalizer")) {
            return replaceAll(makeFilterJson("Field", std::format(R"("dimension": "{}", "value": {})", name,
                                                                  generateIndex(2))),
                              ", ", pickText({", ", ",\n  "}));
        }
        if (m_format == "topic-list") {
            return name + pickText({"", ".*"});
        }
        return name + (m_format.starts_with("zenoh") ? pickText({"", "/*", "/**", "/it's"})
                                                     : pickText({"", "/+", "/#"}));
    }

    std::string generateFile() { return replaceAll(generateText(), "\n", pickText({"\n", "\r\n"})); }

    const Dialect* getListDialect() const {
        return findDialect(m_format == "text" ? "mqtt" : m_format.substr(0, m_format.find('-')));
    }

private:
    std::string pickText(std::initializer_list<const char*> texts) {
        return std::data(texts)[generateIndex(texts.size())];
    }

    // `comment` is empty for strict JSON, which also has no trailing comma.
    std::string generateArray(const std::string& comment, const std::function<std::string()>& generateItem) {
        const auto generateSpace = [&] {
            return comment.empty() || generateIndex(4) > 0 ? pickText({"", " ", "\n", "\n    "})
                                                           : ' ' + comment + "keep, ]\n";
        };
        std::string text = '[' + generateSpace();
        for (std::size_t count = 2 + generateIndex(4); count > 0; --count) {
            text += generateItem();
            text += count > 1 || (!comment.empty() && generateIndex(2) == 0) ? "," : "";
            text += generateSpace();
        }
        return text + ']';
    }

    std::string generateLines(const std::function<std::string()>& generateLine) {
        std::string text = generateLine();
        for (std::size_t count = generateIndex(6); count > 0; --count) {
            text += pickText({"\n", "\n\n", "\n# keep\n"});
            text += generateLine();
        }
        return text + pickText({"", "\n"});
    }

    std::string generateText() {
        const auto generateString = [this] { return quoteJsonString(generateRule()); };
        const auto generateBlock = [this] { return generateRule(); };
        if (m_format == "zenoh-acl") {
            const std::string first = generateArray("//", generateString);
            return std::format(
                "{{access_control: {{enabled: {}, rules: [{{id: 'r', permission: 'allow', messages: ['put'], "
                "key_exprs: {}}},\n"
                "{{id: 's', permission: 'deny', messages: ['put'], key_exprs: {}}}],\n"
                "subjects: [{{id: 'keep'}}], policies: [{{rules: ['r', 's'], subjects: ['keep']}}]}}}}",
                generateIndex(2) == 0, first, generateArray("//", generateString));
        }
        if (m_format == "zenoh-list") {
            return std::format("{{downsampling: [{{id: 'keep', rules: {}}}]}}", generateArray("//", [&] {
                                   return "{key_expr: " + generateString() + ", freq: 1}";
                               }));
        }
        if (m_format == "mosquitto-acl") {
            return generateLines([this] {
                std::string line = pickText({"", "", "user keep\n"});
                line += pickText({"topic ", "topic read  ", "topic deny ", "pattern write "});
                return line + generateRule();
            });
        }
        if (m_format == "droonga-ruby") {
            return "message.pattern = ['a', :exist] # keep\nPATTERNS = " + generateArray("#", generateBlock) +
                   '\n';
        }
        if (m_format == "normalizer-plan") {
            const std::string functions = generateArray("", generateBlock);
            return std::format(
                R"({{"inputs": {{"keep": ["s"]}}, "streams": {{"s": {{"funcs": {}, "sinks": [{{"topic": "keep", "filter": {}}}]}}}}}})",
                functions, generateRule());
        }
        if (m_format == "text") {
            return generateLines(generateBlock);
        }
        return m_format == "topic-list" ? generateArray("//", generateString)
                                        : generateArray("", generateBlock);
    }

    std::string m_format;
    std::mt19937 m_random;
};

std::string formatVerdicts(std::span<const SavedRule> rules) {
    std::vector<std::string> lines;
    for (const SavedRule& rule : rules) {
        std::string& line =
            lines.emplace_back(rule.accessAttributes.getAccessKeyword() + rule.accessAttributes.user);
        line += rule.accessAttributes.isDisabled ? " disabled" : "";
        const Rule compiled = rule.compile();
        for (const char* key : {"a", "b", "a/x", "b/x/y", "c/it's", "a.x", "c.x"}) {
            line += ' ' + evaluateToVerdictName(compiled,
                                                makeMessage(key, std::format(R"({{"{}": {}}})", key[0],
                                                                             std::strlen(key) > 1 ? 1 : 0)));
        }
    }
    std::ranges::sort(lines);
    return joinStrings(lines, "\n");
}

} // namespace

class RuleEditsTest : public QObject {
    Q_OBJECT

    static constexpr unsigned seedCount = 120;

    static void addFormatRows() {
        QTest::addColumn<QString>("format");
        for (const char* format : {"zenoh-acl", "zenoh-list", "mosquitto-acl", "topic-list", "droonga-ruby",
                                   "normalizer-filter", "normalizer-plan", "text"}) {
            QTest::newRow(format) << format;
        }
    }

private slots:
    void testReplacementChangesOnlyItsSpan_data() { addFormatRows(); }
    void testReplacementChangesOnlyItsSpan() {
        QFETCH(QString, format);
        for (unsigned seed = 0; seed < seedCount; ++seed) {
            FileGenerator generator(format, seed);
            const std::string text = generator.generateFile();
            const RuleDocument document = parseRuleDocument(text, {generator.getListDialect()}).value();
            const RuleEdit edit{RuleEdit::Kind::Replace, generator.generateIndex(document.rules.size()),
                                generator.generateRule()};
            const auto edited = applyRuleEdits(document, {&edit, 1});
            VERIFY_THAT(edited.has_value(), std::format("seed {}: {}\n{}", seed, edited.error_or(""), text));
            const Span span = document.locations[edit.ruleIndex].span;
            VERIFY_THAT(edited->document.text.starts_with(text.substr(0, span.begin)) &&
                            edited->document.text.ends_with(text.substr(span.end)) &&
                            toQString(edited->document.rules[edit.ruleIndex].text).simplified() ==
                                toQString(edit.text).simplified(),
                        std::format("seed {}: {}", seed, edited->document.text));
        }
    }

    void testCombinedEditsGiveRequestedRulesAndKeepOtherText_data() { addFormatRows(); }
    void testCombinedEditsGiveRequestedRulesAndKeepOtherText() {
        QFETCH(QString, format);
        for (unsigned seed = 0; seed < seedCount; ++seed) {
            FileGenerator generator(format, seed);
            const RuleDocument document =
                parseRuleDocument(generator.generateFile(), {generator.getListDialect()}).value();
            std::vector<RuleEdit> edits;
            std::vector<std::string> expectedTexts;
            for (std::size_t index = 0; index < document.rules.size(); ++index) {
                const std::size_t choice = generator.generateIndex(3);
                if (choice == 0) {
                    edits.push_back({RuleEdit::Kind::Remove, index});
                } else {
                    expectedTexts.push_back(choice == 1 ? document.rules[index].text
                                                        : generator.generateRule());
                    edits.push_back({RuleEdit::Kind::Replace, index, expectedTexts.back()});
                }
                while (generator.generateIndex(3) == 0 &&
                       validateEdit(document, {RuleEdit::Kind::InsertAfter, index})) {
                    expectedTexts.push_back(generator.generateRule());
                    edits.push_back({RuleEdit::Kind::InsertAfter, index, expectedTexts.back()});
                }
            }
            const auto edited = applyRuleEdits(document, edits);
            VERIFY_THAT(edited.has_value(),
                        std::format("seed {}: {}\n{}", seed, edited.error_or(""), document.text));
            std::vector<std::string> actualTexts;
            std::ranges::transform(edited->document.rules, std::back_inserter(actualTexts), &SavedRule::text);
            QCOMPARE(toQString(joinStrings(actualTexts, " | ")).simplified(),
                     toQString(joinStrings(expectedTexts, " | ")).simplified());
            const QString newText = toQString(edited->document.text);
            // In a Ruby list, a comment on the line above a pattern is its name, and is copied and removed
            // with it.
            VERIFY_THAT(format == "droonga-ruby" ||
                            newText.count("keep") == toQString(document.text).count("keep"),
                        std::format("seed {}: {}", seed, edited->document.text));
            QVERIFY(!document.text.contains('\r') || newText.count('\n') == newText.count("\r\n"));
        }
    }

    void testExportThenImportKeepsVerdicts_data() { addFormatRows(); }
    void testExportThenImportKeepsVerdicts() {
        QFETCH(QString, format);
        for (unsigned seed = 0; seed < seedCount / 4; ++seed) {
            FileGenerator generator(format, seed);
            const Workspace workspace =
                parseRuleFile(generator.generateFile(), {generator.getListDialect()}).value().workspace;
            const ExportResult exported =
                exportRules(*findExportFormat(format.toStdString()), {workspace}).value();
            COMPARE_TEXT(joinStrings(exported.omittedRules, " "), "");
            COMPARE_TEXT(
                formatVerdicts(
                    parseRuleFile(exported.text, {generator.getListDialect()}).value().workspace.rules),
                formatVerdicts(workspace.rules));
        }
    }

    void testLayoutFollowsTheFile_data() {
        for (const char* column : {"text", "afterInsertion", "afterRemoval"}) {
            QTest::addColumn<QString>(column);
        }
        QTest::newRow("one line") << R"(["a", 'b'])" << R"(["a", 'b', 'c'])" << R"(["a"])";
        QTest::newRow("one item a line")
            << "[\n  \"a\",\n  \"b\"\n]" << "[\n  \"a\",\n  \"b\",\n  \"c\"\n]" << "[\n  \"a\"\n]";
        QTest::newRow("trailing commas and comments")
            << "[\n  'a', // 1\n  'b', // 2\n]" << "[\n  'a', // 1\n  'b', // 2\n  'c',\n]"
            << "[\n  'a', // 1\n  // 2\n]";
    }

    void testLayoutFollowsTheFile() {
        QFETCH(QString, text);
        const RuleDocument document = parseRuleDocument(text.toStdString(), {}).value();
        QTEST(toQString(applyRuleEdits(document, std::array{RuleEdit{RuleEdit::Kind::InsertAfter, 1, "c"}})
                            ->document.text),
              "afterInsertion");
        QTEST(toQString(
                  applyRuleEdits(document, std::array{RuleEdit{RuleEdit::Kind::Remove, 1}})->document.text),
              "afterRemoval");
    }

    void testQueryFileIsReplacedExactly() {
        const RuleDocument document = parseRuleDocument("# keep\n\"return 1\"||\"a::LONG\"\n", {}).value();
        const std::array edits{RuleEdit{RuleEdit::Kind::Replace, 0, R"("return 2"||"b::LONG")"}};
        COMPARE_TEXT(applyRuleEdits(document, edits).value().document.text,
                     "# keep\n\"return 2\"||\"b::LONG\"\n");
    }

    void testDiffTransformsOldTextIntoNew() {
        COMPARE_TEXT(formatUnifiedDiff("1\n2\n3\n4\n5\n", "1\n2\n3\n4\nx\n"),
                     "@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n+x\n");
        for (unsigned seed = 0; seed < 3 * seedCount; ++seed) {
            std::mt19937 random(seed);
            std::string oldText;
            std::string newText;
            for (std::size_t count = random() % 30; count > 0; --count) {
                const std::string line = std::format("{}\n", random() % 4);
                const auto choice = random() % 10;
                oldText += choice != 0 ? line : "";
                newText += choice != 1 ? line : "";
            }
            std::string patched;
            std::size_t copiedSize = 0; // Every line has two bytes.
            for (const std::string& line : splitIntoLines(formatUnifiedDiff(oldText, newText))) {
                if (line.starts_with('@')) {
                    const std::size_t hunkOffset = 2 * (std::stoul(line.substr(4)) - 1);
                    patched += oldText.substr(copiedSize, hunkOffset - copiedSize);
                    copiedSize = hunkOffset;
                    continue;
                }
                QVERIFY(line[0] == '+' || oldText[copiedSize] == line[1]);
                patched += line[0] != '-' ? line.substr(1) + '\n' : "";
                copiedSize += line[0] != '+' ? 2 : 0;
            }
            COMPARE_TEXT(patched + oldText.substr(copiedSize), newText);
        }
    }
};

QTEST_GUILESS_MAIN(RuleEditsTest)
#include "rule_edits_test.moc"
