// Linked rule files: editing, reloading, writing, checking on disk, and exports that keep their meaning.
#include "core/dialects/normalizer/plan.h"
#include "core/rule_files/export.h"
#include "core/rule_files/file_update.h"
#include "core/rule_files/workspace_check.h"
#include "core/text/strings.h"
#include "core/workspace/workspace_file.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QStringEncoder>

#include <format>

using namespace matchbench;
using namespace matchbench::test;

class LinkedFilesTest : public QObject {
    Q_OBJECT

    TemporaryDirectory m_directory;
    QString m_path;

    Workspace linkFile(const QString& name, std::string_view text) {
        m_path = m_directory.createFile(name, text);
        return importRules({.path = m_path, .retainsDocument = true}).value().workspace;
    }
    Workspace linkSample(const QString& path) {
        return linkFile(QFileInfo(path).fileName(), readFileContent(getDataPath(path)));
    }
    void replaceInFile(std::string_view from, std::string_view to) {
        QVERIFY(readFileContent(m_path).contains(from));
        QVERIFY(writeFile(m_path, replaceAll(readFileContent(m_path), from, to)));
    }
    // As the window does after a restart.
    Workspace saveAndReopen(const Workspace& workspace) const {
        const QString path = m_directory.filePath("w.matchbench");
        saveWorkspace(workspace, path).value();
        return importRules({.path = path}).value().workspace;
    }
    static void writeChanges(Workspace& workspace) {
        FileUpdate update = prepareFileUpdate(workspace, 0).value();
        writeRuleDocument(*update.document, workspace.files[0].document->text).value();
        workspace = std::move(update.workspace);
    }
    static std::string formatRules(const Workspace& workspace) {
        std::string text;
        for (const SavedRule& rule : workspace.rules) {
            text += std::format("{}{}{} ",
                                std::array{"", "+", "!", "-"}.at(std::to_underlying(rule.origin->state)),
                                rule.text, std::string(rule.expectations.size(), '*'));
        }
        return text;
    }
    static std::string formatFailures(const Workspace& workspace) {
        std::string text;
        for (const ExpectationResult& result : checkWorkspaceOnDisk(workspace).results) {
            text += result.failureMessage;
        }
        return text;
    }
    static std::expected<ExportResult, std::string> exportAs(const Workspace& workspace,
                                                             std::string_view format) {
        return exportRules(*findExportFormat(format), {workspace});
    }

private slots:
    void testEditFollowsItsRuleWhenLinesShift() {
        Workspace workspace = linkSample("linked/write-back-twins.json5");
        const std::string original = readFileContent(m_path);
        COMPARE_TEXT(workspace.rules[1].origin->formatIdentity(),
                     "access_control.rules[id=block-out].key_exprs[0]");
        workspace.rules[1].text = "hidden/**";
        QVERIFY(writeFile(m_path, "// comment\n" + original));
        workspace = saveAndReopen(workspace);
        writeChanges(workspace);
        COMPARE_TEXT(readFileContent(m_path),
                     "// comment\n" + replaceAll(original,
                                                 R"(["egress"],  messages: ["put"], key_exprs: ["secret)",
                                                 R"(["egress"],  messages: ["put"], key_exprs: ["hidden)"));
    }

    void testEditDistinguishesEqualRulesOnOneLine() {
        Workspace workspace = linkSample("linked/write-back-one-line.json5");
        const std::string original = readFileContent(m_path);
        workspace.rules[1].text = "x";
        workspace = saveAndReopen(workspace);
        writeChanges(workspace);
        COMPARE_TEXT(readFileContent(m_path),
                     replaceAll(original, R"("fleet/**","freq":1})", R"("x","freq":1})"));
    }

    void testEditFollowsAnonymousRuleWhenEqualRulesAreReordered() {
        Workspace workspace = linkFile(
            "z.json5", "{downsampling: [{rules: [{key_expr: 'a', freq: 1}, {key_expr: 'a', freq: 2}]}]}");
        workspace.rules[0].text = "b";
        replaceInFile("freq: 1}, {key_expr: 'a', freq: 2}", "freq: 2}, {key_expr: 'a', freq: 1}");
        reloadLinkedFile(workspace, 0);
        writeChanges(workspace);
        VERIFY_CONTAINS(readFileContent(m_path), "{key_expr: 'a', freq: 2}, {key_expr: 'b', freq: 1}");
    }

    void testReload_data() {
        QTest::addColumn<QString>("fileText");
        QTest::addColumn<QString>("expected");
        // The workspace has an expectation on lab/a/+, and an unwritten edit of lab/b/+ to edited.
        QTest::newRow("insertion") << "new/#\nlab/a/+\nlab/b/+\nlab/c/+\n"
                                   << "new/# lab/a/+* edited lab/c/+ ";
        QTest::newRow("reordering") << "lab/c/+\nlab/b/+\nlab/a/+\n" << "lab/c/+ edited lab/a/+* ";
        QTest::newRow("changed text keeps the expectation") << "x/#\nlab/b/+\nlab/c/+\n"
                                                            << "x/#* edited lab/c/+ ";
        QTest::newRow("changed text beside an insertion") << "x/#\nlab/a/#\nlab/b/+\n"
                                                          << "x/# lab/a/#* edited ";
        QTest::newRow("removal keeps the expectation") << "lab/b/+\n" << "-lab/a/+* edited ";
        QTest::newRow("removal keeps the edit") << "lab/a/+\nlab/c/+\n" << "lab/a/+* -edited lab/c/+ ";
        QTest::newRow("change of the edited rule conflicts") << "lab/a/+\nlab/b/#\nlab/c/+\n"
                                                             << "lab/a/+* !edited lab/c/+ ";
        QTest::newRow("same edit in the file") << "lab/a/+\nedited\n" << "lab/a/+* edited ";
    }

    void testReload() {
        QFETCH(QString, fileText);
        const std::string original = "lab/a/+\nlab/b/+\nlab/c/+\n";
        Workspace workspace = linkFile("list.txt", original);
        workspace.rules[0].expectations.push_back({makeMessage("lab/a/1")});
        workspace.rules[1].text = "edited";
        QVERIFY(writeFile(m_path, fileText.toStdString()));
        workspace = saveAndReopen(workspace);
        QTEST(toQString(formatRules(workspace)), "expected");
        QCOMPARE(prepareFileUpdate(workspace, 0).has_value(), !formatRules(workspace).contains('!'));
        // As when a branch is checked out again.
        QVERIFY(writeFile(m_path, original));
        reloadLinkedFile(workspace, 0);
        VERIFY_THAT(formatRules(workspace).starts_with("lab/a/+* "), formatRules(workspace));
    }

    void testInsertionRemovalAndAccessChangeSurviveSaving() {
        Workspace workspace =
            linkFile("a.acl", "user a\r\ntopic x/#\r\n# note\r\ntopic read y\r\ntopic read z");
        SavedRule inserted = workspace.rules[1];
        inserted.text = "y/secret";
        inserted.accessAttributes.setAccessKeyword("deny");
        inserted.origin->state = LinkState::Inserted;
        workspace.files[0].removedRules.push_back(std::exchange(workspace.rules[1], inserted));
        workspace.rules[0].text = "x 1/#";
        workspace.rules[2].accessAttributes.setAccessKeyword("write");
        workspace = saveAndReopen(workspace);
        writeChanges(workspace);
        COMPARE_TEXT(readFileContent(m_path),
                     "user a\r\ntopic readwrite x 1/#\r\n# note\r\ntopic deny y/secret\r\ntopic write z");
        QVERIFY(std::ranges::none_of(workspace.rules, &SavedRule::hasUnwrittenEdit) &&
                workspace.files[0].removedRules.empty());
    }

    void testWriteKeepsEncodingAndRejectsChangedFile() {
        const auto encode = [](const QString& text) {
            return QByteArray(
                       QStringEncoder(QStringConverter::Utf16BE, QStringConverter::Flag::WriteBom)(text))
                .toStdString();
        };
        Workspace workspace = linkFile("z.json5", encode("{key_expr: 'a'}\r\n"));
        workspace.rules[0].text = "it's/é";
        const FileUpdate update = prepareFileUpdate(workspace, 0).value();
        QVERIFY(writeRuleDocument(*update.document, workspace.files[0].document->text));
        QVERIFY(readFileContent(m_path) == encode("{key_expr: 'it\\'s/é'}\r\n"));
        VERIFY_CONTAINS(writeRuleDocument(*update.document, workspace.files[0].document->text).error(),
                        "changed after the diff");
    }

    void testUpdateReportsInvalidAndEngineRejectedRules() {
        Workspace workspace = linkSample("samples/rules/droonga-plugin.rb");
        QVERIFY(workspace.rules[0].semantics == Semantics::Engine);
        workspace.rules[0].text = "[['a', :exist], :or, ['b', :exist]]";
        VERIFY_CONTAINS(prepareFileUpdate(workspace, 0).value().engineRejections.at(0), "line 11");
        workspace.rules[0].text = "['a', :exi";
        VERIFY_CONTAINS(prepareFileUpdate(workspace, 0).error(), "is invalid");
        workspace = linkSample("linked/write-back-twins.json5");
        workspace.rules[0].text = "a/**/**";
        VERIFY_CONTAINS(prepareFileUpdate(workspace, 0).value().engineRejections.at(0), "not canonical");
        workspace = linkFile("a.acl", "topic read a\n");
        workspace.rules[0].text = "a\ntopic readwrite b";
        QVERIFY(!prepareFileUpdate(workspace, 0));
    }

    void testCheckUsesFileOnDisk() {
        Workspace workspace = linkFile("a.acl", "user u\ntopic read lab/+/temp\ntopic read other\n");
        workspace.rules[0].expectations.push_back({makeMessage("lab/1/temp")});
        workspace.rules[0].text = "unwritten";
        workspace = saveAndReopen(workspace);
        COMPARE_TEXT(formatFailures(workspace), "");
        replaceInFile("read lab/+/temp", "read lab/+/humidity");
        VERIFY_CONTAINS(formatFailures(workspace), "Expected \"humidity\"");
        replaceInFile("read lab/+/humidity", "deny lab/+/temp");
        VERIFY_CONTAINS(formatFailures(workspace), "permission changed from read to deny");
        replaceInFile("topic deny lab/+/temp\n", "");
        VERIFY_CONTAINS(formatFailures(workspace), "is no longer in");
        QVERIFY(QFile::remove(m_path));
        QCOMPARE(runCli({"test", m_directory.filePath("w.matchbench")}).exitCode, 1);
    }

    void testCheckAfterFileEdit_data() {
        for (const char* column : {"file", "oldText", "newText", "expectedFailure"}) {
            QTest::addColumn<QString>(column);
        }
        const auto addRow = [](const char* name, const char* file, const char* oldText,
                               const QString& newText, const char* failure) {
            QTest::newRow(name) << file << oldText << newText << failure;
        };
        addRow("indented comment", "mosquitto.acl", "# No sub", " # No sub",
               "Line 11: mosquitto rejects a comment");
        addRow("byte-order mark", "mosquitto.acl", "# Invented",
               QChar(QChar::ByteOrderMark) + QString("# Invented"), "byte-order mark");
        addRow("trailing comment", "mosquitto.acl", "r2/#", "r2/# # note", "would not load it. Line 7");
        addRow("renamed user", "mosquitto.acl", "user dashboard", "user other",
               "(allow read, user dashboard)");
        addRow("disabled block", "zenoh-router.json5", "enabled: true", "enabled: false",
               "enabled changed from true to false");
        addRow("rule leaves its policy", "zenoh-router.json5", R"(["telemetry", "q)", R"(["q)",
               "subjects changed");
        addRow("policy names an old id", "zenoh-router.json5", R"(id: "telemetry")", R"(id: "t")",
               "\"telemetry\", which is not defined");
        addRow("non-canonical key expression", "zenoh-router.json5", "r2/**", "r2/**/**", "not canonical");
        addRow("reordered flows", "zenoh-router.json5", R"("ingress", "egress")", R"("egress", "ingress")",
               "");
        addRow("second assignment", "droonga-plugin.rb", "output_message",
               "input_message.pattern = ['a', :exist]\noutput_message", "Line 12 sets");
        addRow("renamed filter", "normalizer-plan.json", "isBattery", "battery", "");
        addRow("renamed stream", "normalizer-plan.json", "\"low\"", "\"weak\"", "");
    }

    void testCheckAfterFileEdit() {
        QFETCH(QString, file);
        QFETCH(QString, oldText);
        QFETCH(QString, newText);
        QFETCH(QString, expectedFailure);
        Workspace workspace = linkSample("samples/rules/" + file);
        const Message message = makeMessage("fleet/r1/battery", R"({"type": "battery"})");
        for (SavedRule& rule : workspace.rules) {
            if (const std::string verdict = evaluateToVerdictName(rule.compile(), message);
                verdict != "invalid-rule") {
                rule.expectations.push_back({message, verdict == "match"});
            }
        }
        saveAndReopen(workspace);
        const QStringList arguments{"test", m_directory.filePath("w.matchbench")};
        QCOMPARE(runCli(arguments).exitCode, 0);
        replaceInFile(oldText.toStdString(), newText.toStdString());
        const ProcessResult result = runCli(arguments);
        VERIFY_THAT(result.exitCode == (expectedFailure.isEmpty() ? 0 : 1), result.standardOutput);
        VERIFY_CONTAINS(result.standardOutput, expectedFailure.toStdString());
        QCOMPARE(runCli({"export", "--as", "workspace", "-o", arguments[1], m_path}).exitCode, 2);
    }

    void testExpectationsMoveToRemainingDuplicate() {
        Workspace workspace = linkFile("list.txt", "a/#\nb/#\na/#\n");
        workspace.rules[2].expectations.push_back({makeMessage("a/1")});
        replaceInFile("b/#\na/#", "b/#");
        COMPARE_TEXT(formatRules(saveAndReopen(workspace)), "a/#* b/# ");
    }

    void testLintAcceptsPlaceholdersAndOverlappingPermissions() {
        const Workspace workspace =
            linkFile("a.acl", "pattern read d/%u/#\ntopic read a/+\ntopic read +/b\n");
        QVERIFY(lintSavedRules(workspace.rules, compileRules(workspace.rules))->empty());
    }

    void testCheckFollowsVersionOneOrigins() {
        m_path = m_directory.createFile("v1.acl", "topic read first\nuser u\ntopic read lab/#\n");
        const QString path =
            m_directory.createFile("v1.matchbench", R"({"matchbench": 1, "rules": [{"dialect": "mqtt",
            "text": "lab/#", "role": {"permission": "allow", "access": "read", "user": "u"},
            "origin": {"file": "v1.acl", "line": 2, "text": "lab/#"}, "expectations": [{"mustMatch": true, "key": "lab/1"}]}]})");
        QCOMPARE(runCli({"test", path}).exitCode, 0);
        replaceInFile("lab/#", "x/#");
        VERIFY_CONTAINS(runCli({"test", path}).standardOutput, "Expected \"x\"");
        replaceInFile("topic read x/#", "");
        QCOMPARE(runCli({"test", path}).exitCode, 1);
        QVERIFY(QFile::remove(m_path));
        const ProcessResult result = runCli({"test", path});
        QCOMPARE(result.exitCode, 0);
        VERIFY_CONTAINS(result.standardError,
                        "v1.acl does not exist. The text stored in the workspace is used");
    }

    void testCheckReportsEngineDisagreement() {
        const QString path = getDataPath("linked/engine-disagrees.matchbench");
        QCOMPARE(toQString(runCli({"test", path}).standardOutput).count("fails in the real engine"), 2);
        QCOMPARE(runCli({"test", "--reading", "engine", path}).exitCode, 1);
        Workspace workspace = linkFile("p.rb", "message.pattern = ['zz', :exist]\n");
        workspace.rules[0].semantics = Semantics::Manual;
        workspace.rules[0].expectations.push_back({makeMessage({}, "{}"), false});
        QVERIFY(formatFailures(workspace).starts_with("match."));
    }

    void testWorkspaceDoesNotStoreOtherFileContent() {
        const Workspace workspace = linkFile(
            "z.json5",
            "{transport: {auth: {usrpwd: {password: 'sesame'}}}, q: [{key_exprs: ['a'], token: 'sesame'}]}");
        QCOMPARE(workspace.rules.size(), 1U);
        QVERIFY(!serializeWorkspace(workspace, {}).contains("sesame"));
    }

    void testOutputMustNotBeAnInput() {
        saveAndReopen(linkFile("a.acl", "# comment\ntopic read a\n"));
        const QString workspacePath = m_directory.filePath("w.matchbench");
        const std::string before = readFileContent(workspacePath) + readFileContent(m_path);
        for (const QStringList& arguments :
             {QStringList{"test", "--junit", workspacePath, workspacePath},
              {"test", "--junit", m_path, workspacePath},
              {"export", "--as", "mosquitto-acl", "-o", m_path, m_directory.path() + "/./a.acl"}}) {
            QCOMPARE(runCli(arguments).exitCode, 2);
        }
        COMPARE_TEXT(readFileContent(workspacePath) + readFileContent(m_path), before);
    }

    void testExportDoesNotWidenConvertedPermissions() {
        Workspace workspace = linkSample("linked/acl-per-user.acl");
        for (SavedRule& rule : workspace.rules) {
            rule = {{},
                    findDialect("zenoh"),
                    replaceAll(rule.text, "#", "**"),
                    Semantics::Manual,
                    rule.accessAttributes};
        }
        QCOMPARE(exportAs(workspace, "zenoh-acl").value().omittedRules.size(), 3U);
        // Version 1 kept only the permission of a converted rule.
        workspace.rules[0].accessAttributes = {.permission = "allow"};
        COMPARE_TEXT(exportAs(workspace, "zenoh-acl").value().text, "");
        workspace = linkFile("a.acl", "topic read a/#\ntopic deny $share/g/a/b\n");
        VERIFY_CONTAINS(exportAs(workspace, "mosquitto-acl").error(), "would allow more");
    }

    void testZenohExportKeepsBlockSettings() {
        linkSample("linked/write-back-twins.json5");
        replaceInFile("enabled: true", "enabled: false");
        replaceInFile(R"([{ id: "all" }])", R"([{ id: "all" }, { id: "admin", usernames: ["root"] }])");
        const std::string text =
            exportAs(saveAndReopen(linkFile("b.json5", readFileContent(m_path))), "zenoh-acl").value().text;
        VERIFY_CONTAINS(text, "enabled: false,\n    default_permission: \"allow\"");
        VERIFY_CONTAINS(text, R"("usernames": ["root"])");
    }

    void testPlanExportKeepsStructureAndOmitsRemovedFilters() {
        Workspace workspace = openWorkspace(getDataPath("linked/plan-plus-filter.matchbench")).value();
        const ExportResult result = exportAs(workspace, "normalizer-plan").value();
        COMPARE_TEXT(result.text, workspace.plans[0].text);
        VERIFY_CONTAINS(result.omittedRules.at(0), "new: it has no position in the plan");
        workspace.rules.erase(workspace.rules.begin() + 1, workspace.rules.end());
        const normalizer::Plan plan =
            normalizer::parsePlan(exportAs(workspace, "normalizer-plan").value().text);
        QVERIFY(plan.diagnostics.empty() && plan.steps.size() == 5);
        QCOMPARE(
            std::ranges::count_if(plan.steps, [](const auto& step) { return step.filterSpan.has_value(); }),
            1);
    }

    void testExportRejectsWhatTheEngineRejects() {
        const Workspace workspace{{{{}, findDialect("droonga"), "[['a', :exist], :or, ['b', :exist]]"}}};
        VERIFY_CONTAINS(exportAs(workspace, "droonga-ruby").value().omittedRules.at(0),
                        "its engine would not accept it");
    }
};

QTEST_GUILESS_MAIN(LinkedFilesTest)
#include "linked_files_test.moc"
