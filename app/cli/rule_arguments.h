// Loads the rules given on the command line. Diagnostics are written to standard error, and fatal errors
// throw CommandError.
#pragma once

#include "app/cli/commands.h"
#include "core/rule_files/import.h"

namespace matchbench::cli {

const Dialect& getDialectById(std::string_view id);
// The dialect of the query subcommand and of the "query" operation in batch.
const Dialect& getQueryDialect();
Semantics getSemantics(const Arguments& arguments);
// Compiles the operand at `index` as one rule. Throws if it is invalid or is a query.
Rule compileRuleOperand(const Arguments& arguments, std::size_t index);
ImportOptions makeImportOptions(const Arguments& arguments, const std::string& path);
// Reports the notes of `file`, and substitutes --user and --client-id in its ACL patterns.
void prepareRuleFile(const Arguments& arguments, const std::string& path, RuleFile& file);
RuleFile loadRuleFile(const Arguments& arguments, const std::string& path);

struct LoadedRules {
    std::vector<SavedRule> saved;
    std::vector<RulePtr> compiled;
    std::span<const std::string> messageFiles; // The operands after the rule, or all of them with --rules.
    std::size_t unevaluableCount = 0;
    std::vector<SavedPlan> plans; // Set by loadRuleSource().
    bool mayLackRules = false;    // Set by loadRuleSource(), such as for an include that was not read.

    // Whether a message that no evaluated rule matches has an unknown verdict.
    bool isIncomplete() const { return unevaluableCount > 0 || mayLackRules; }
    // Returns the source text of the rule at `index`, without line breaks.
    std::string formatSingleLine(std::size_t index) const;
};

// Loads the --rules file if there is one, otherwise the first operand.
LoadedRules loadRules(const Arguments& arguments);
// `saved` are the rules of the --rules file if there is one, otherwise those of the first operand.
LoadedRules compileLoadedRules(const Arguments& arguments, std::vector<SavedRule> saved);

} // namespace matchbench::cli
