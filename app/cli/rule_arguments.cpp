#include "app/cli/rule_arguments.h"

#include "app/cli/console.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>

namespace matchbench::cli {
namespace {

const std::string& getOperand(const Arguments& arguments, std::size_t index) {
    if (index >= arguments.operands.size()) {
        throw CommandError{"A rule is missing. See --help."};
    }
    return arguments.operands[index];
}

const Dialect& resolveDialect(const Arguments& arguments, std::string_view ruleText) {
    const Dialect* dialect =
        arguments.dialectId.empty() ? detectRuleTextDialect(ruleText) : &getDialectById(arguments.dialectId);
    if (dialect == nullptr) {
        throw CommandError{"The dialect of the rule cannot be detected. Specify it with -d."};
    }
    if (arguments.dialectId.empty()) {
        reportMessage(std::format("Parsed as a {} rule; use -d to select another dialect.", dialect->title));
    }
    return *dialect;
}

// Reports every error, but only `maxReportsPerCode` other diagnostics per code, because a large file can
// repeat one warning thousands of times.
void reportDiagnostics(const LoadedRules& rules, const std::string& sourceName) {
    constexpr std::size_t maxReportsPerCode = 3;
    std::map<std::string_view, std::size_t> countsByCode;
    for (std::size_t i = 0; i < rules.compiled.size(); ++i) {
        const Rule& rule = *rules.compiled[i];
        const std::size_t line = rules.saved[i].origin ? rules.saved[i].origin->line : 1;
        for (const Diagnostic& diagnostic : rule.diagnostics) {
            if (diagnostic.severity == Severity::Error ||
                ++countsByCode[diagnostic.code] <= maxReportsPerCode) {
                writeStderr(renderDiagnostic(diagnostic, rule.text, sourceName, line));
            }
        }
    }
    for (const auto& [code, count] : countsByCode) {
        if (count > maxReportsPerCode) {
            reportMessage(std::format("Suppressed {} with the code \"{}\".",
                                      formatCount(count - maxReportsPerCode, "more diagnostic"), code));
        }
    }
}

} // namespace

const Dialect& getDialectById(std::string_view id) {
    if (const Dialect* dialect = findDialect(id)) {
        return *dialect;
    }
    std::vector<std::string> ids;
    for (const Dialect* dialect : getDialects()) {
        ids.emplace_back(dialect->id);
    }
    throw CommandError{std::format("There is no dialect called {}. Use one of: {}.", quoteExcerpt(id),
                                   joinStrings(ids, ", "))};
}

const Dialect& getQueryDialect() {
    return **std::ranges::find_if(getDialects(), &Dialect::isQuery);
}

Semantics getSemantics(const Arguments& arguments) {
    return parseSemantics(arguments.semanticsName).value_or(Semantics::Manual);
}

Rule compileRuleOperand(const Arguments& arguments, std::size_t index) {
    Rule rule = compile(resolveDialect(arguments, getOperand(arguments, index)), getOperand(arguments, index),
                        getSemantics(arguments));
    for (const Diagnostic& diagnostic : rule.diagnostics) {
        writeStderr(renderDiagnostic(diagnostic, rule.text, "rule"));
    }
    if (!rule.matcher) {
        throw CommandError{rule.isValid()
                               ? "A query returns records and matches no messages. Use the query subcommand."
                               : ""};
    }
    return rule;
}

ImportOptions makeImportOptions(const Arguments& arguments, const std::string& path) {
    return {arguments.dialectId.empty() ? nullptr : &getDialectById(arguments.dialectId),
            parseSemantics(arguments.semanticsName), QString::fromStdString(path)};
}

void prepareRuleFile(const Arguments& arguments, const std::string& path, RuleFile& file) {
    for (const std::string& note : file.notes) {
        reportMessage(std::format("{}: {}", path, note));
    }
    for (SavedRule& rule : file.workspace.rules) {
        if (rule.origin && rule.origin->state == LinkState::Missing) {
            reportMessage(std::format("{}: The rule {} is no longer in {}; its stored text is used.", path,
                                      quoteExcerpt(rule.getLabel()),
                                      formatNativePath(rule.origin->filePath)));
        }
        if (AccessRuleAttributes& attributes = rule.accessAttributes; attributes.isPattern) {
            attributes.user = arguments.access.client.username.value_or(attributes.user);
            attributes.clientId = arguments.access.client.clientId.value_or(attributes.clientId);
        }
    }
}

RuleFile loadRuleFile(const Arguments& arguments, const std::string& path) {
    RuleFile file = unwrapOrThrow(importRules(makeImportOptions(arguments, path)));
    prepareRuleFile(arguments, path, file);
    return file;
}

std::string LoadedRules::formatSingleLine(std::size_t index) const {
    const SavedRule& rule = saved[index];
    if (!rule.text.contains('\n')) {
        return rule.text;
    }
    const bool isJson =
        rule.dialect->contentSyntax != nullptr && rule.dialect->contentSyntax->literalSyntax == Syntax::Json;
    return isJson ? minifyJson(rule.text) : replaceAll(rule.text, "\n", " ");
}

LoadedRules loadRules(const Arguments& arguments) {
    return compileLoadedRules(arguments, arguments.rulesFile.empty()
                                             ? splitRules(resolveDialect(arguments, getOperand(arguments, 0)),
                                                          getOperand(arguments, 0), getSemantics(arguments))
                                             : loadRuleFile(arguments, arguments.rulesFile).workspace.rules);
}

LoadedRules compileLoadedRules(const Arguments& arguments, std::vector<SavedRule> saved) {
    LoadedRules rules{std::move(saved)};
    rules.messageFiles = std::span(arguments.operands).subspan(arguments.rulesFile.empty() ? 1 : 0);
    rules.compiled = compileRules(rules.saved);
    reportDiagnostics(rules, arguments.rulesFile.empty() ? "rule" : arguments.rulesFile);
    rules.unevaluableCount =
        static_cast<std::size_t>(std::ranges::count(rules.compiled, nullptr, &Rule::matcher));
    if (rules.saved.size() > 1 && rules.saved.front().dialect->splitRules != nullptr &&
        !rules.saved.front().planStep) {
        reportMessage(std::format("Each of the {} is evaluated as a separate rule. The plan subcommand runs "
                                  "a plan's filters in sequence.",
                                  formatCount(rules.saved.size(), "filter")));
    }
    return rules;
}

} // namespace matchbench::cli
