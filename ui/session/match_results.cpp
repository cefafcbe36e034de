#include "ui/session/match_results.h"

#include "core/access_tools/access_matcher.h"
#include "core/rule_files/workspace_plans.h"

#include <QElapsedTimer>

#include <numeric>

namespace matchbench::ui {
namespace {

RowIndices collectNearMissRows(const NearMisses& nearMisses, std::string_view cause, const RowMask* mask) {
    RowIndices rows;
    for (const NearMissGroup& group : nearMisses.groups) {
        if (cause.empty() || group.cause == cause) {
            std::ranges::copy_if(group.rows, std::back_inserter(rows),
                                 [mask](std::uint32_t row) { return mask == nullptr || (*mask)[row] != 0; });
        }
    }
    return rows;
}

RowIndices collectMaskedRows(const RowMask& mask) {
    RowIndices rows;
    for (std::uint32_t row = 0; row < mask.size(); ++row) {
        if (mask[row] != 0) {
            rows.push_back(row);
        }
    }
    return rows;
}

void evaluateAccess(MessageTableSnapshot& next, const MessageTableSnapshot& previous,
                    const std::stop_token& stopToken) {
    const Store& store = next.samples->store;
    const auto& policy = next.access->getPolicy().policy;
    const auto request = buildAccessRequest(next.access->query);
    if (!policy || !request) {
        next.evaluation =
            Evaluation::compute(store, nullptr, stopToken, [&](std::size_t partIndex, std::size_t) {
                return BlockVerdicts{nullptr,
                                     PackedVerdicts(std::vector(store.getParts()[partIndex].block->size(),
                                                                PackedVerdict(Verdict::Unknown)))};
            });
        return;
    }
    const bool isSameContext = previous.access == next.access;
    next.accessMatcher = isSameContext ? previous.accessMatcher
                                       : std::make_shared<const AccessMatcher>(policy, std::vector{*request});
    next.evaluation =
        evaluate(*next.accessMatcher, store, stopToken, isSameContext ? &*previous.evaluation : nullptr);
}

// Replaces the samples of `next` with the records that reach its filter.
void selectFilterInputs(MessageTableSnapshot& next, const MessageTableSnapshot& previous,
                        const std::stop_token& stopToken) {
    if (previous.planFilter == next.planFilter && previous.samples->planInput == next.samples) {
        next.samples = previous.samples;
        return;
    }
    const auto& [workspace, ruleIndex] = *next.planFilter;
    const SavedRule& rule = workspace.rules[ruleIndex];
    const WorkspacePlanResult plan = compileWorkspacePlan(workspace, rule.planStep->planIndex);
    if (!plan) {
        next.rule = maskPlanFilters({&rule, 1}, {next.rule}, {}).front();
    } else if (auto inputs = collectRuleInputs({&*plan, 1}, ruleIndex, next.samples->store, stopToken)) {
        next.samples = std::make_shared<const SampleSet>(SampleSet::fromPlanRecords(
            next.samples, std::move(inputs->store), std::move(inputs->sourceRows)));
    }
}

void countRuleMatches(RuleSetSummary& summary) {
    summary.countsByRule = countVerdictsByRule(*summary.ruleSet, summary.evaluation);
    for (const Evaluation::PartPtr& part : summary.evaluation.getParts()) {
        summary.multiMatchCount += static_cast<std::size_t>(std::ranges::count_if(
            part->matchCountByRow, [](std::uint8_t matchingRuleCount) { return matchingRuleCount > 1; }));
    }
}

} // namespace

std::vector<std::uint32_t> MessageTableSnapshot::findMatchingRules(RuleSet::Cursor& cursor,
                                                                   std::size_t storeRow) const {
    const Store::RowLocation location = samples->store.locateRow(storeRow);
    std::vector<std::uint32_t> ruleIndices =
        cursor.findMatchingRules(samples->store.getParts()[location.partIndex].block, location.row);
    if (planFilterMatches) {
        std::ranges::copy((*planFilterMatches)[storeRow], std::back_inserter(ruleIndices));
        std::ranges::sort(ruleIndices);
    }
    return ruleIndices;
}

std::shared_ptr<const MessageTableSnapshot> buildSnapshot(MessageTableSnapshot next,
                                                          const MessageTableSnapshot& previous,
                                                          const MessageViewOptions& viewOptions,
                                                          const NearMissResult* nearMissResult,
                                                          const std::stop_token& stopToken) {
    if (next.rule && next.planFilter && !next.samples->planInput) {
        selectFilterInputs(next, previous, stopToken);
    }
    const Store& store = next.samples->store;
    if (next.rule) {
        QElapsedTimer timer;
        timer.start();
        const bool isSameRule = previous.rule == next.rule;
        next.evaluation =
            evaluate(*next.rule, store, stopToken, isSameRule ? &*previous.evaluation : nullptr);
        next.elapsedMilliseconds = isSameRule && previous.samples == next.samples
                                       ? previous.elapsedMilliseconds
                                       : static_cast<double>(timer.nsecsElapsed()) / 1e6;
    }
    if (next.access) {
        evaluateAccess(next, previous, stopToken);
    }
    next.filter = viewOptions.filter;
    next.rowView = viewOptions.rowView;
    if (previous.samples == next.samples && previous.filter == next.filter) {
        next.mask = previous.mask;
    } else if (!next.filter.acceptsAllRows()) {
        next.mask = std::make_shared<const RowMask>(
            computeRowMask(store, next.filter, stopToken).value_or(RowMask()));
    }
    if (stopToken.stop_requested()) {
        return nullptr;
    }
    next.isRanked = nearMissResult != nullptr;
    if (nearMissResult != nullptr) {
        next.rows = std::make_shared<const RowIndices>(
            collectNearMissRows(nearMissResult->nearMisses, viewOptions.nearMissCause, next.mask.get()));
    } else if (next.evaluation && (viewOptions.rowView != RowView::All || next.mask)) {
        next.rows = std::make_shared<const RowIndices>(
            getRowsForView(*next.evaluation, viewOptions.rowView, next.mask.get()));
    } else if (next.mask) {
        next.rows = std::make_shared<const RowIndices>(collectMaskedRows(*next.mask));
    }
    if (!next.isRanked && next.samples->isInterleaved()) {
        RowIndices allRows(next.rows ? 0 : store.size());
        std::iota(allRows.begin(), allRows.end(), 0);
        next.rows = std::make_shared<const RowIndices>(
            next.samples->sortForDisplay(next.rows ? *next.rows : allRows));
    }
    return std::make_shared<const MessageTableSnapshot>(std::move(next));
}

RuleSetSummary buildSummary(std::shared_ptr<const RuleSet> ruleSet, SampleSetPtr samples,
                            const Evaluation* previous, const std::stop_token& stopToken) {
    RuleSetSummary summary{std::move(ruleSet), std::move(samples)};
    summary.evaluation =
        evaluate(*summary.ruleSet, summary.samples->store, stopToken, previous).value_or(Evaluation());
    countRuleMatches(summary);
    return summary;
}

RuleSetSummary buildSummaryWithPlans(const Workspace& workspace, std::vector<RulePtr> rules,
                                     SampleSetPtr samples, const std::stop_token& stopToken) {
    std::vector<WorkspacePlan> plans;
    for (WorkspacePlanResult& plan : compileWorkspacePlans(workspace)) {
        if (plan) {
            plans.push_back(std::move(*plan));
        }
    }
    RuleSetSummary summary{std::make_shared<const RuleSet>(maskPlanFilters(workspace.rules, rules, plans)),
                           std::move(samples)};
    const Store& store = summary.samples->store;
    RuleSet::Cursor cursor(*summary.ruleSet);
    PlanFilterEvaluator evaluator(std::move(plans));
    std::vector<BlockVerdicts> parts;
    const auto matches = std::make_shared<PlanFilterMatches>();
    for (std::size_t i = 0; i < store.getParts().size() && !stopToken.stop_requested(); ++i) {
        parts.push_back(cursor.evaluate(store.getParts()[i].block));
        std::ranges::move(evaluator.addVerdicts(parts.back()), std::back_inserter(*matches));
    }
    summary.evaluation =
        Evaluation::compute(store, nullptr, stopToken, [&](std::size_t partIndex, std::size_t) {
            return std::move(parts[partIndex]);
        }).value_or(Evaluation());
    summary.unmaskedRules = std::move(rules);
    summary.planFilterMatches = matches;
    countRuleMatches(summary);
    return summary;
}

} // namespace matchbench::ui
