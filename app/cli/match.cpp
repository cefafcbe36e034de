// match, explain and messages: the subcommands that stream messages.
#include "app/cli/console.h"
#include "app/cli/match_access.h"
#include "app/cli/message_arguments.h"
#include "app/cli/plan_command.h"
#include "core/assist/fixes.h"
#include "core/assist/inferred_schema.h"
#include "core/explain/explanation.h"
#include "core/explain/near_misses.h"
#include "core/match/block_match.h"
#include "core/match/rule_set.h"
#include "core/plan/filter_inputs.h"
#include "core/sources/broker_record.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <ranges>

namespace matchbench::cli {
namespace {

void requireMatchingRule(const LoadedRules& rules) {
    if (rules.saved.empty()) {
        throw CommandError{"The file has no rules."};
    }
    if (rules.unevaluableCount == rules.saved.size()) {
        // loadRules() has already reported the errors of invalid rules.
        const bool isQuery = rules.compiled.front()->isValid();
        throw CommandError{
            isQuery ? "A query returns records and matches no messages. Use the query subcommand." : ""};
    }
    if (rules.unevaluableCount > 0) {
        reportMessage(std::format("{} of the {} cannot be evaluated.", rules.unevaluableCount,
                                  formatCount(rules.saved.size(), "rule")));
    }
}

class MatchCommand {
public:
    MatchCommand(const Arguments& arguments, const LoadedRules& rules)
        : m_arguments(arguments), m_rules(rules), m_cursors(getWorkerCount()),
          m_matchCountsByRule(rules.saved.size()) {
        if (std::vector<WorkspacePlan> plans = compilePlansOfRules(rules); !plans.empty()) {
            m_ruleSet.emplace(maskPlanFilters(rules.saved, rules.compiled, plans));
            m_planFilters.emplace(std::move(plans));
        } else if (rules.saved.size() > 1) {
            m_ruleSet.emplace(rules.compiled);
        }
        m_fields = m_ruleSet ? m_ruleSet->getFields() : rules.compiled.front()->getFields();
    }

    ExitCode run() {
        const ReadSummary summary = streamMessages(
            m_arguments, m_rules.messageFiles, {m_fields},
            [this](const BlockPtr& block, std::size_t workerIndex) -> NamedOrderedCallback {
                if (!m_planFilters) {
                    return processBlock(block, workerIndex);
                }
                // A plan may have state, so it needs the blocks in order.
                return [this, block](const std::string& inputName) { processBlock(block, 0)(inputName); };
            });
        const std::size_t selectedCount = m_arguments.invert ? m_counts.noMatchCount : m_counts.matchCount;
        if (m_arguments.perRule) {
            printPerRuleCounts();
        } else if (m_arguments.countOnly) {
            printLine(std::to_string(selectedCount));
        }
        return reportCountsAndGetExitCode(
            m_counts, selectedCount,
            summary.hasReadError || (m_rules.isIncomplete() && (selectedCount == 0 || m_arguments.invert)));
    }

private:
    NamedOrderedCallback processBlock(const BlockPtr& block, std::size_t workerIndex) {
        const auto result = std::make_shared<BlockVerdicts>(matchBlock(block, workerIndex));
        const auto text = std::make_shared<std::string>(
            m_arguments.countOnly || m_arguments.perRule ? "" : formatSelectedMessages(*result, workerIndex));
        return [this, result, text](const std::string&) {
            writeStdout(*text);
            m_counts += result->counts;
            for (const auto& [ruleIndex, matchCount] : result->matchCountByRule) {
                m_matchCountsByRule[ruleIndex] += matchCount;
            }
        };
    }

    BlockVerdicts matchBlock(const BlockPtr& block, std::size_t workerIndex) {
        if (!m_ruleSet) {
            BlockVerdicts result{block, evaluateBlock(*m_rules.compiled.front(), m_fields, *block)};
            result.counts = result.packedVerdicts.countVerdicts();
            result.matchCountByRule.emplace_back(0, result.counts.matchCount);
            return result;
        }
        if (!m_cursors[workerIndex]) {
            m_cursors[workerIndex].emplace(*m_ruleSet);
        }
        BlockVerdicts result = m_cursors[workerIndex]->evaluate(block);
        if (m_planFilters) {
            m_planRuleIndicesByRow = m_planFilters->addVerdicts(result);
        }
        return result;
    }

    void appendMessageJson(std::string& out, const BlockPtr& block, std::size_t row,
                           std::size_t workerIndex) {
        JsonObject object = block->getMessage(row).toJsonObject();
        if (m_ruleSet) {
            std::vector<std::uint32_t> ruleIndices = m_cursors[workerIndex]->findMatchingRules(block, row);
            if (m_planFilters) {
                std::ranges::copy(m_planRuleIndicesByRow[row], std::back_inserter(ruleIndices));
                std::ranges::sort(ruleIndices);
            }
            object.add("rules", ruleIndices | std::views::transform([this](std::uint32_t ruleIndex) {
                                    return std::string_view(m_rules.saved[ruleIndex].text);
                                }));
        } else {
            object.add("rules", std::span(&m_rules.saved.front().text, m_arguments.invert ? 0 : 1));
        }
        out += object.getText();
    }

    std::string formatSelectedMessages(const BlockVerdicts& result, std::size_t workerIndex) {
        std::string text;
        for (std::size_t row = 0; row < result.packedVerdicts.size(); ++row) {
            if (result.packedVerdicts[row].verdict() != toVerdict(!m_arguments.invert)) {
                continue;
            }
            if (m_arguments.json) {
                appendMessageJson(text, result.block, row, workerIndex);
            } else {
                appendPrintableSource(text, *result.block, row);
            }
            text += '\n';
        }
        return text;
    }

    void printPerRuleCounts() const {
        std::string text;
        for (std::size_t i = 0; i < m_matchCountsByRule.size(); ++i) {
            text.append(m_rules.compiled[i]->matcher ? std::to_string(m_matchCountsByRule[i]) : "invalid")
                .append("\t")
                .append(m_rules.formatSingleLine(i))
                .append("\n");
        }
        writeStdout(text);
    }

    const Arguments& m_arguments;
    const LoadedRules& m_rules;
    std::optional<RuleSet> m_ruleSet;
    std::vector<std::optional<RuleSet::Cursor>> m_cursors;
    std::optional<PlanFilterEvaluator> m_planFilters;
    std::vector<std::vector<std::uint32_t>> m_planRuleIndicesByRow; // Of the current block.
    std::vector<FieldRequest> m_fields;
    VerdictCounts m_counts;
    std::vector<std::size_t> m_matchCountsByRule;
};

std::string explainMessage(const Arguments& arguments, const LoadedRules& rules, const Message& message) {
    std::string text;
    std::size_t matchingRuleCount = 0;
    for (std::size_t i = 0; i < rules.compiled.size(); ++i) {
        const Rule& rule = *rules.compiled[i];
        if (!rule.matcher || rules.saved[i].planStep) {
            continue;
        }
        const Explanation explanation = explainVerdict(rule, message);
        matchingRuleCount += explanation.verdict == Verdict::Match ? 1 : 0;
        text += std::format("  {}{}: {}\n", rules.compiled.size() > 1 ? rules.saved[i].getLabel() + ": " : "",
                            nameOf(explanation.verdict), explanation.getFullText());
        for (const PredicateStep& step :
             explanation.steps.size() > 1 ? std::span(explanation.steps) : std::span<const PredicateStep>()) {
            text +=
                std::format("    {}[{}] {}{}\n", std::string(2 * static_cast<std::size_t>(step.depth), ' '),
                            step.wasEvaluated ? nameOf(step.verdict) : "not run", step.expected,
                            step.actual.empty() ? "" : ": " + step.actual);
        }
        for (const RuleFix& fix : arguments.suggestFixes&& explanation.verdict == Verdict::NoMatch
                                      ? findFixes({rule, message})
                                      : std::vector<RuleFix>()) {
            text += std::format("    try: {}\n",
                                contains(fix.text, '\n') ? fix.title : escapeNonPrintable(fix.text));
        }
    }
    return matchingRuleCount > 1
               ? text + std::format(
                            "  {} rules overlap on this message, so it may be delivered more than once.\n",
                            matchingRuleCount)
               : text;
}

ExitCode printNearMisses(const Arguments& arguments, const LoadedRules& rules) {
    const Store messages = loadMessages(arguments, rules.messageFiles);
    const InferredSchema messageSchema(messages);
    const std::vector<WorkspacePlan> plans = compilePlansOfRules(rules);
    VerdictCounts counts;
    for (std::size_t i = 0; i < rules.compiled.size(); ++i) {
        const Rule& rule = *rules.compiled[i];
        if (!rule.matcher) {
            continue;
        }
        const auto filterInputs = collectRuleInputs(plans, i, messages);
        const Store& store = filterInputs ? filterInputs->store : messages;
        for (const Diagnostic& warning :
             filterInputs ? InferredSchema(store).lintRule(rule) : messageSchema.lintRule(rule)) {
            writeStderr(renderDiagnostic(warning, rule.text, "rule"));
        }
        const Evaluation evaluation = *evaluate(rule, store);
        counts += evaluation.getCounts();
        printLine(std::format("{}: {} of {} match.", rules.saved[i].getLabel(),
                              evaluation.getCounts().matchCount, formatCount(store.size(), "message")));
        const NearMisses nearMisses = *findNearMisses(rule, evaluation);
        for (const NearMissGroup& group : nearMisses.groups) {
            printLine(std::format(
                "  {}: {} (such as line {})", formatCount(group.rows.size(), "message"), group.cause,
                messages.getLineNumber(filterInputs ? filterInputs->sourceRows[group.rows.front()]
                                                    : group.rows.front())));
        }
    }
    return reportCountsAndGetExitCode(counts, counts.matchCount,
                                      rules.isIncomplete() && counts.matchCount == 0);
}

} // namespace

ExitCode runMatch(const Arguments& arguments) {
    const RuleSource source = loadRuleSource(arguments);
    if (const auto* config = std::get_if<LoadedAccessConfig>(&source)) {
        return runAccessMatch(arguments, *config);
    }
    const auto& rules = std::get<LoadedRules>(source);
    requireMatchingRule(rules);
    MatchCommand command(arguments, rules);
    const ExitCode exitCode = command.run();
    if (rules.saved.size() > 10'000) {
        // Skips the destructors: freeing 100,000 rules took 10% of the run time.
        flushOutput();
        std::_Exit(static_cast<int>(exitCode));
    }
    return exitCode;
}

ExitCode runExplain(const Arguments& arguments) {
    const RuleSource source = loadRuleSource(arguments);
    if (const auto* config = std::get_if<LoadedAccessConfig>(&source)) {
        return runAccessExplain(arguments, *config);
    }
    const auto& rules = std::get<LoadedRules>(source);
    const std::vector<WorkspacePlan> plans = compilePlansOfRules(rules);
    const auto isPlanFilter = [](const SavedRule& rule) { return rule.planStep.has_value(); };
    if (plans.size() == 1 && !arguments.groupNearMisses && std::ranges::all_of(rules.saved, isPlanFilter)) {
        return printPlanTraces(arguments, plans[0].compiled, rules.messageFiles);
    }
    requireMatchingRule(rules);
    if (arguments.groupNearMisses) {
        return printNearMisses(arguments, rules);
    }
    if (!plans.empty()) {
        reportMessage("The filters of the workspace's plans are left out. plan --trace explains them.");
    }
    const RuleSet ruleSet(maskPlanFilters(rules.saved, rules.compiled, {}));
    VerdictCounts counts;
    const ReadSummary summary = streamMessages(
        arguments, rules.messageFiles, {ruleSet.getFields()}, [&](const BlockPtr& block, std::size_t) {
            auto explanations = std::make_shared<std::vector<std::string>>();
            for (std::size_t row = 0; row < block->size(); ++row) {
                explanations->push_back(formatSourceExcerpt(*block, row) + '\n' +
                                        explainMessage(arguments, rules, block->getMessage(row)));
            }
            return [&counts, block, explanations,
                    blockCounts =
                        RuleSet::Cursor(ruleSet).evaluate(block).counts](const std::string& inputName) {
                for (std::size_t row = 0; row < explanations->size(); ++row) {
                    writeStdout(
                        std::format("{}:{}: {}", inputName, block->getLineNumber(row), (*explanations)[row]));
                }
                counts += blockCounts;
            };
        });
    return reportCountsAndGetExitCode(
        counts, counts.matchCount, summary.hasReadError || (rules.isIncomplete() && counts.matchCount == 0));
}

ExitCode runMessages(const Arguments& arguments) {
    const ReadSummary summary =
        streamMessages(arguments, arguments.operands, {}, [](const BlockPtr& block, std::size_t) {
            auto text = std::make_shared<std::string>();
            for (std::size_t row = 0; row < block->size(); ++row) {
                // A malformed message would not round-trip, so it is only reported on standard error.
                if (const Message message = block->getMessage(row);
                    message.errorScope == ParseErrorScope::None) {
                    text->append(isBrokerBlock(*block) ? formatExactEnvelope(message) : message.toJsonLine())
                        .push_back('\n');
                }
            }
            return [text](const std::string&) { writeStdout(*text); };
        });
    if (summary.malformedCount > 0) {
        reportMessage(std::format("{} could not be read.", formatCount(summary.malformedCount, "message")));
    }
    return summary.hasReadError || summary.malformedCount > 0 ? ExitCode::Error : ExitCode::Success;
}

} // namespace matchbench::cli
