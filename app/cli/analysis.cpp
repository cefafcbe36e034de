// canon, compare, convert and lint: the subcommands that need no messages.
#include "app/cli/access_output.h"
#include "app/cli/console.h"
#include "app/cli/plan_command.h"
#include "app/cli/rule_source.h"
#include "core/access/policy_loader.h"
#include "core/access_tools/access_lint.h"
#include "core/analysis/conversion.h"
#include "core/rule_files/linked_policy.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/rule_checks.h"

#include <format>
#include <set>

namespace matchbench::cli {
namespace {

void printWitness(std::string_view label, const std::optional<Message>& witness) {
    if (witness) {
        printLine(std::format("{}: {}", label, witness->toJsonLine()));
    }
}

JsonObject makeWitnessRequestJson(const AccessRequest& request) {
    const AccessClient& client = request.client;
    return JsonObject()
        .add("key", request.key)
        .add("client", JsonObject()
                           .add("username", client.username)
                           .addIfPresent("client_id", client.clientId)
                           .addIfPresent("cert_common_name", client.certCommonName)
                           .addIfPresent("interface", client.interfaceName)
                           .addIfPresent("link_protocol", client.linkProtocol)
                           .addIfPresent("zid", client.zenohId))
        .add("action", getActionName(request))
        .addIfNotEmpty("flow", request.flow)
        .addIfPresent("subscription", request.subscription)
        .addIfPresent("version", request.version.transform(formatBrokerVersion));
}

// Returns the count of findings. `linkedPolicy` is null unless `config` is linked by a workspace.
std::size_t printAccessFindings(const Arguments& arguments, const ConfigFile& config,
                                std::string_view formatId, const LinkedPolicy* linkedPolicy = nullptr) {
    const auto version = arguments.access.brokerVersion.transform(
        [](const std::string& text) { return unwrapOrThrow(parseBrokerVersion(text)); });
    std::vector<AccessFinding> findings = *lintAccessConfig(config, formatId, {}, version);
    for (AccessFinding& finding : findings) {
        if (linkedPolicy != nullptr) {
            finding.line.path = formatNativePath(QString::fromStdString(finding.line.path));
        }
        if (!arguments.json) {
            printLine(std::format("{}: {}: {}{}{}{}", formatConfigLocation(finding.line), finding.code,
                                  escapeAndTruncate(finding.ruleText), finding.ruleText.empty() ? "" : ": ",
                                  finding.message, finding.fix ? " Fix: " + finding.fix->title + '.' : ""));
            continue;
        }
        printLine(JsonObject()
                      .add("code", finding.code)
                      .add("rule", finding.ruleText)
                      .add("line", finding.line.number)
                      .add("message", finding.message)
                      .addIfPresent("other_line", finding.otherLine.transform(
                                                      [](const ConfigLine& line) { return line.number; }))
                      .addIfPresent("witness", finding.witness.transform(makeWitnessRequestJson))
                      .add("file", finding.line.path)
                      .addIfPresent("fix", finding.fix.transform([](const Fix& fix) { return fix.title; }))
                      .getText());
    }
    return findings.size();
}

std::size_t printLinkedConfigFindings(const Arguments& arguments, const Workspace& workspace,
                                      const LinkedFile& config) {
    const LinkedPolicy policy = loadLinkedPolicy(workspace, config, PolicyVersion::WithUnwrittenEdits);
    if (!policy.configFile) {
        throw CommandError{std::format("{}: The permissions could not be checked. {}",
                                       formatNativePath(config.path), policy.error)};
    }
    return printAccessFindings(arguments, *policy.configFile, policy.formatId, &policy);
}

// Omits the rules for which `isLintedPermission` is true. Returns the count of findings.
std::size_t printRuleFindings(const Arguments& arguments, const std::string& path, const RuleFile& file,
                              const std::function<bool(const SavedRule&)>& isLintedPermission) {
    const std::vector<SavedRule>& rules = file.workspace.rules;
    if (std::ranges::all_of(rules, isLintedPermission)) {
        return 0;
    }
    std::vector<Finding> findings = *lintSavedRules(rules, compileRules(rules));
    std::erase_if(findings,
                  [&](const Finding& finding) { return isLintedPermission(rules[finding.ruleIndex]); });
    const auto getLineNumber = [&](std::size_t index) {
        return file.isWorkspace ? index + 1 : rules[index].origin->line;
    };
    for (const Finding& finding : findings) {
        const SavedRule& rule = rules[finding.ruleIndex];
        if (arguments.json) {
            JsonObject object;
            object.add("code", finding.code)
                .add("rule", rule.text)
                .add("line", getLineNumber(finding.ruleIndex))
                .add("message", finding.message)
                .addIfPresent("other_line", finding.otherRuleIndex.transform(getLineNumber))
                .addIfPresent("witness", finding.witness.transform(&Message::toJsonObject));
            printLine(object.getText());
        } else {
            printLine(std::format("{}:{}: {}: {}: {}", path, getLineNumber(finding.ruleIndex), finding.code,
                                  rule.getLabel(), finding.message));
        }
    }
    if (static_cast<std::size_t>(std::ranges::count_if(rules, [](const SavedRule& rule) {
            return rule.dialect->contentSyntax != nullptr;
        })) > maxContentRulesForFullOverlapCheck) {
        reportMessage(std::format("With more than {} content rules, the overlap check is incomplete. "
                                  "Duplicates and covered rules are still detected.",
                                  maxContentRulesForFullOverlapCheck));
    }
    return findings.size();
}

} // namespace

ExitCode runCanon(const Arguments& arguments) {
    const LoadedRules rules = loadRules(arguments);
    bool allValid = true;
    for (const RulePtr& rule : rules.compiled) {
        allValid = allValid && rule->isValid();
        if (const auto canonical = getCanonicalForm(*rule)) {
            printLine(*canonical);
        }
    }
    return allValid ? ExitCode::Success : ExitCode::Error;
}

ExitCode runCompare(const Arguments& arguments) {
    const Rule ruleA = compileRuleOperand(arguments, 0);
    const Comparison comparison = compareRules(ruleA, compileRuleOperand(arguments, 1));
    printLine(getRelationName(comparison.relation));
    printWitness("both", comparison.sharedWitness);
    printWitness("only A", comparison.onlyAWitness);
    printWitness("only B", comparison.onlyBWitness);
    if (comparison.relation == Relation::Unknown) {
        throw CommandError{std::format("The relation is unknown: {}.", comparison.reason)};
    }
    return ExitCode::Success;
}

ExitCode runConvert(const Arguments& arguments) {
    const Dialect& targetDialect = getDialectById(arguments.targetId);
    const Conversion conversion = convertRule(compileRuleOperand(arguments, 0), targetDialect);
    std::ranges::for_each(conversion.rules, printLine);
    printLine(getFidelityName(conversion.fidelity));
    printWitness("gained", conversion.gainedWitness);
    printWitness("lost", conversion.lostWitness);
    std::ranges::for_each(conversion.notes, reportMessage);
    if (conversion.fidelity == Fidelity::Unknown) {
        return ExitCode::Error;
    }
    return conversion.fidelity == Fidelity::Impossible ? ExitCode::NegativeResult : ExitCode::Success;
}

ExitCode runLint(const Arguments& arguments) {
    const std::string path = arguments.operands.empty() ? "-" : arguments.operands[0];
    const RuleFileInput input(path);
    std::optional<std::string_view> formatId = input.detectConfigFormat();
    RuleFileResult parsedFile = input.parseRules(arguments);
    // The rule importer rejects some invalid configs, which are a finding rather than an error.
    const RuleFile file = formatId && !parsedFile ? RuleFile() : unwrapOrThrow(std::move(parsedFile));
    const std::vector<LinkedFile>& files = file.workspace.files;
    if (!formatId && !file.isWorkspace && !files.empty() &&
        std::ranges::contains(accessFormatIds, files.front().formatId)) {
        formatId = files.front().formatId;
    }
    std::size_t findingCount = formatId ? printAccessFindings(arguments, input.getFile(), *formatId) : 0;
    std::set<QString> lintedPaths;
    for (const LinkedFile& linkedFile : file.isWorkspace ? std::span(files) : std::span<const LinkedFile>()) {
        if (!linkedFile.document || !isAccessConfig(findRootConfig(files, linkedFile))) {
            continue;
        }
        lintedPaths.insert(linkedFile.path);
        if (linkedFile.configPath.isEmpty()) {
            findingCount += printLinkedConfigFindings(arguments, file.workspace, linkedFile);
        }
    }
    findingCount += printPlanFindings(arguments, path, file.workspace);
    findingCount += printRuleFindings(arguments, path, file, [&](const SavedRule& rule) {
        return !rule.accessAttributes.permission.empty() &&
               (formatId || (rule.origin && lintedPaths.contains(rule.origin->filePath)));
    });
    return findingCount == 0 ? ExitCode::Success : ExitCode::NegativeResult;
}

} // namespace matchbench::cli
