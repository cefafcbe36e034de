// rules, export and test: the subcommands that work on a rule file or a workspace.
#include "app/cli/console.h"
#include "app/cli/rule_arguments.h"
#include "core/rule_files/export.h"
#include "core/rule_files/workspace_check.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/file_io.h"
#include "core/workspace/workspace_file.h"

#include <QFileInfo>

#include <format>
#include <ranges>

namespace matchbench::cli {
namespace {

std::string getFileOperand(const Arguments& arguments) {
    return arguments.operands.empty() ? "-" : arguments.operands[0];
}

// Empty unless `rule` is in a file that a broker config refers to.
std::string getReferencedPath(const Workspace& workspace, const SavedRule& rule) {
    const bool isReferenced = std::ranges::any_of(workspace.files, [&](const LinkedFile& file) {
        return !file.configPath.isEmpty() && isRuleOfFile(rule, file);
    });
    return isReferenced ? formatNativePath(rule.origin->filePath) : "";
}

std::string formatRuleJson(const SavedRule& rule, const std::string& path, const Diagnostic* error) {
    const AccessRuleAttributes& attributes = rule.accessAttributes;
    JsonObject object;
    object.add("dialect", rule.dialect->id)
        .add("rule", rule.text)
        .add("name", rule.name.empty() ? std::nullopt : std::optional(rule.name))
        .add("line", rule.origin ? std::optional(rule.origin->line) : std::nullopt)
        .addIfNotEmpty("file", path)
        .addIfNotEmpty("section", attributes.section)
        .addIfNotEmpty("permission", attributes.permission)
        .addIfNotEmpty("access", attributes.access)
        .addIfNotEmpty("user", attributes.user)
        .addIfNotEmpty("problem", error != nullptr ? error->message : std::string())
        .addIfNotEmpty("flows", attributes.flows)
        .addIfNotEmpty("messages", attributes.messageKinds);
    if (attributes.isPattern) {
        object.add("pattern", true);
    }
    return object.getText();
}

// The input is the operand, and the rule and capture files that `workspace` refers to.
void rejectOverwritingInput(const Arguments& arguments, const Workspace& workspace) {
    QStringList inputPaths{QString::fromStdString(getFileOperand(arguments))};
    std::ranges::transform(workspace.files, std::back_inserter(inputPaths), &LinkedFile::path);
    std::ranges::transform(workspace.samples, std::back_inserter(inputPaths), &SampleSource::path);
    for (const QString& inputPath : inputPaths) {
        if (!inputPath.isEmpty() && isSameFile(inputPath, QString::fromStdString(arguments.outputPath))) {
            throw CommandError{
                std::format("Nothing was written: the output {} is the input {}. Name another output file.",
                            arguments.outputPath, formatNativePath(inputPath))};
        }
    }
}

std::size_t countExpectations(const Workspace& workspace) {
    std::size_t count = 0;
    for (const SavedRule& rule : workspace.rules) {
        count += rule.expectations.size() + rule.query.expectations.size();
    }
    for (const LinkedFile& file : workspace.files) {
        count += file.accessExpectations.size();
    }
    for (const SavedPlan& plan : workspace.plans) {
        count += plan.expectations.size();
    }
    return count;
}

// Expectations exist only in their workspace, so they cannot be exported again.
void rejectDiscardingExpectations(const QString& outputPath, const Workspace& exported) {
    const auto existing = QFileInfo(outputPath).isFile() ? openWorkspace(outputPath) : Workspace();
    if (existing && countExpectations(*existing) > countExpectations(exported)) {
        throw CommandError{std::format(
            "Nothing was written: {} is a workspace with {}. Delete it first, or name another output file.",
            formatNativePath(outputPath), formatCount(countExpectations(*existing), "expectation"))};
    }
}

void printExpectationResults(std::span<const ExpectationResult> results) {
    for (const ExpectationResult& result : results) {
        if (!result.failureMessage.empty()) {
            printLine(
                std::format("{}: {}\n  {}", result.ruleLabel, result.description, result.failureMessage));
        } else if (!result.engineFailureMessage.empty()) {
            printLine(
                std::format("{}: {}\n  Met under the manual's reading, but fails in the real engine: {}",
                            result.ruleLabel, result.description, result.engineFailureMessage));
        }
    }
}

} // namespace

ExitCode runRules(const Arguments& arguments) {
    Workspace workspace = loadRuleFile(arguments, getFileOperand(arguments)).workspace;
    LoadedRules rules{std::move(workspace.rules)};
    rules.compiled = compileRules(rules.saved);
    for (std::size_t i = 0; i < rules.saved.size(); ++i) {
        const SavedRule& rule = rules.saved[i];
        const Diagnostic* error = findFirstError(rules.compiled[i]->diagnostics);
        const std::string path = getReferencedPath(workspace, rule);
        printLine(arguments.json
                      ? formatRuleJson(rule, path, error)
                      : std::format("{}{}\t{}\t{}\t{}\t{}{}",
                                    path.empty() ? "" : escapeNonPrintable(path) + ':',
                                    rule.origin ? std::to_string(rule.origin->line) : "-", rule.dialect->id,
                                    escapeNonPrintable(rule.name), rule.accessAttributes.describe(),
                                    escapeNonPrintable(rules.formatSingleLine(i)),
                                    error != nullptr ? "\tcannot be evaluated: " + error->message : ""));
    }
    if (rules.saved.empty()) {
        reportMessage("The file has no rules.");
    }
    return rules.saved.empty() ? ExitCode::NegativeResult : ExitCode::Success;
}

ExitCode runExport(const Arguments& arguments) {
    const RuleFile file = loadRuleFile(arguments, getFileOperand(arguments));
    const ExportFormat& format = *findExportFormat(arguments.targetId);
    const bool writesToFile = !arguments.outputPath.empty() && arguments.outputPath != "-";
    const QString outputPath = QString::fromStdString(writesToFile ? arguments.outputPath : "out");
    if (writesToFile) {
        rejectOverwritingInput(arguments, file.workspace);
        rejectDiscardingExpectations(outputPath,
                                     format.serializeRules == nullptr ? file.workspace : Workspace());
    }
    const ExportResult result = unwrapOrThrow(exportRules(
        format, {.workspace = file.workspace,
                 .fallbackPermission = arguments.permission,
                 .outputDirectory = QFileInfo(outputPath).absolutePath(),
                 .allowsEngineRejections = parseSemantics(arguments.semanticsName) == Semantics::Manual}));
    for (const std::string& warning : result.warnings) {
        reportMessage("warning: " + warning);
    }
    for (const std::string& omittedRule : result.omittedRules) {
        reportMessage("cannot export " + omittedRule);
    }
    if (result.needsPermission) {
        reportMessage(std::format("Set a default permission for those rules with --permission: {}.",
                                  joinStrings(std::vector<std::string>(format.supportedPermissions.begin(),
                                                                       format.supportedPermissions.end()),
                                              ", ")));
    }
    if (result.text.empty() || (!result.omittedRules.empty() && !arguments.allowPartialExport)) {
        throw CommandError{
            result.text.empty()
                ? std::format("Nothing was written: the format \"{}\" can represent none of the rules.",
                              format.id)
                : "Nothing was written. --partial writes the other rules."};
    }
    writesToFile ? unwrapOrThrow(writeFile(outputPath, result.text)) : writeStdout(result.text);
    return ExitCode::Success;
}

ExitCode runTest(const Arguments& arguments) {
    Workspace workspace = unwrapOrThrow(openWorkspace(QString::fromStdString(getFileOperand(arguments))));
    if (!arguments.outputPath.empty()) {
        rejectOverwritingInput(arguments, workspace);
    }
    WorkspaceCheck check =
        checkWorkspaceOnDisk(std::move(workspace), parseSemantics(arguments.semanticsName));
    std::ranges::for_each(check.notes, reportMessage);
    const std::size_t expectationCount = check.results.size();
    const auto metCount =
        static_cast<std::size_t>(std::ranges::count(check.results, "", &ExpectationResult::failureMessage));
    const auto engineFailureCount = std::ranges::count_if(
        check.results, [](const ExpectationResult& result) { return !result.engineFailureMessage.empty(); });
    for (std::string& fileError : check.fileErrors | std::views::reverse) {
        check.results.insert(check.results.begin(), {"Linked file", "must load", std::move(fileError)});
    }
    printExpectationResults(check.results);
    if (!arguments.outputPath.empty()) {
        unwrapOrThrow(writeFile(QString::fromStdString(arguments.outputPath),
                                toJUnitXml(getFileOperand(arguments), check.results)));
    }
    const std::string engineSummary =
        engineFailureCount == 0
            ? ""
            : std::format(
                  " {} of those would fail in the real engine; --reading engine makes that a failure.",
                  engineFailureCount);
    reportMessage(expectationCount == 0
                      ? "The workspace has no expectations."
                      : std::format("{} of {} met.{}", metCount, formatCount(expectationCount, "expectation"),
                                    engineSummary));
    return metCount == check.results.size() ? ExitCode::Success : ExitCode::NegativeResult;
}

} // namespace matchbench::cli
