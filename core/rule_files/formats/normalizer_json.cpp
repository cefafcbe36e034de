// Normalizer stream plans and standalone filters.
#include "core/dialects/normalizer/filter.h"
#include "core/dialects/normalizer/normalizer.h"
#include "core/dialects/normalizer/plan.h"
#include "core/plan/compiled_plan.h"
#include "core/rule_files/formats/formats.h"
#include "core/rule_files/indentation.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <map>

namespace matchbench {
namespace {

bool isNormalizerJson(std::string_view text, const QString& /*path*/) {
    // A leading comment is skipped, so that the reader reports it.
    text.remove_prefix(skipWhitespaceAndComments(text, 0, Syntax::Json5));
    std::string_view prefix = text.substr(0, limits::mebibyte / 16);
    if (contains(prefix, "\"inputs\"")) {
        prefix = text; // A long list of inputs may precede the streams.
    }
    const bool isJson = prefix.starts_with('{') ||
                        (prefix.starts_with('[') && trimWhitespace(prefix.substr(1)).starts_with('{'));
    return isJson && ((contains(prefix, "\"className\"") &&
                       (contains(prefix, "Filter\"") || contains(prefix, "io.wizzie."))) ||
                      (contains(prefix, "\"streams\"") && contains(prefix, "\"sinks\"")));
}

// Maps the offset of each function and sink filter of a plan to its list item.
std::map<std::size_t, ListItem> findPlanItems(const Literal& plan) {
    std::map<std::size_t, ListItem> items;
    const Literal emptyLiteral;
    const auto getMember = [&](const Literal& object, std::string_view name) -> const Literal& {
        return object.findMember(name) != nullptr ? *object.findMember(name) : emptyLiteral;
    };
    for (const Literal& stream : getMember(plan, "streams").items) {
        const Literal& functions = getMember(stream, "funcs");
        for (std::size_t i = 0; i < functions.items.size(); ++i) {
            items[functions.items[i].span.begin] = makeArrayItem(functions, i);
        }
        for (const Literal& sink : getMember(stream, "sinks").items) {
            if (const Literal* filter = sink.findMember("filter")) {
                // The item is the whole member, from its name.
                ListItem& item = items[filter->span.begin] =
                    makeArrayItem(sink, static_cast<std::size_t>(filter - sink.items.data()) - 1);
                item.span.end = filter->span.end;
                item.canBeCopied = false;
            }
        }
    }
    return items;
}

RuleDocument readPlan(std::string_view text) {
    constexpr std::size_t maxReportedCount = 100; // Computing a position takes linear time.
    RuleDocument file{.formatDescription = "a Normalizer stream plan", .isPlan = true};
    normalizer::Plan plan = normalizer::parsePlan(text);
    if (findFirstError(plan.diagnostics) == nullptr) {
        std::ranges::move(normalizer::findMapperErrors(std::string(text)),
                          std::back_inserter(plan.diagnostics));
    }
    for (const Diagnostic& diagnostic : plan.diagnostics) {
        std::vector<std::string>& messages =
            diagnostic.severity == Severity::Error ? file.engineErrors : file.notes;
        messages.push_back(messages.size() < maxReportedCount ? formatDiagnosticWithPosition(diagnostic, text)
                                                              : diagnostic.message);
    }
    std::map<std::size_t, ListItem> items =
        findPlanItems(readLiteral(text, Syntax::Json).value_or(Literal()));
    for (const std::size_t stepIndex : plan.getStepIndicesInFileOrder()) {
        const normalizer::PlanStep& step = plan.steps[stepIndex];
        if (!step.filterSpan) {
            continue;
        }
        std::string section = "stream " + step.stream;
        std::string container = std::format("streams.{}.funcs", step.stream);
        if (step.kind == normalizer::PlanStep::Kind::Sink) {
            section += ", sink " + step.name;
            container = std::format("streams.{}.sinks[topic={}].filter", step.stream, step.name);
        } else if (step.formatterIndex) {
            // It has no list item, because generators refer to it: it can only be replaced.
            section += ", mapper " + plan.steps[*step.formatterIndex].name;
            container += std::format("[name={}].filters", plan.steps[*step.formatterIndex].name);
        }
        file.addRule({.name = step.filterName,
                      .dialect = &normalizer::getDialect(),
                      .text = extractDedentedText(text, *step.filterSpan),
                      .accessAttributes = {std::move(section)},
                      .planStep = PlanStepRef{0, stepIndex, step.upstream}},
                     std::move(container), {*step.filterSpan, Quoting::Block, items[step.filterSpan->begin]});
    }
    return file;
}

RuleDocumentResult readNormalizerJson(std::string_view text, const Dialect* /*dialect*/) {
    if (normalizer::isPlan(text)) {
        return readPlan(text);
    }
    const auto values = normalizer::readJsonValues(text);
    if (!values) {
        return std::unexpected(formatDiagnosticWithPosition(values.error(), text));
    }
    RuleDocument file{.formatDescription = "Normalizer filters"};
    const auto addFilter = [&](const Literal& filter, const ListItem& item) {
        file.addRule({normalizer::getFilterName(filter), &normalizer::getDialect(),
                      extractDedentedText(text, filter.span)},
                     "filters", {filter.span, Quoting::Block, item});
    };
    for (const Literal& value : *values) {
        if (value.kind != Kind::Array) {
            // A second value would make a file of one filter invalid JSON.
            addFilter(value, {values->size() > 1 ? ListItem::Kind::Line : ListItem::Kind::None, value.span});
        }
        for (std::size_t i = 0; value.kind == Kind::Array && i < value.items.size(); ++i) {
            addFilter(value.items[i], makeArrayItem(value, i));
        }
    }
    return file;
}

PreparedRuleResult prepareNormalizerFilter(SavedRule rule) {
    return canonicalizeOrReject(std::move(rule)).transform([](SavedRule prepared) {
        if (!prepared.name.empty() && !prepared.text.starts_with("{\n  \"name\"")) {
            prepared.text.insert(1, std::format("\n  \"name\": {},", quoteJsonString(prepared.name)));
        }
        return prepared;
    });
}

std::string joinRuleTexts(std::span<const SavedRule> rules, std::string_view indent) {
    std::vector<std::string> texts;
    std::ranges::transform(rules, std::back_inserter(texts), &SavedRule::text);
    return replaceAll(joinStrings(texts, ",\n"), "\n", '\n' + std::string(indent));
}

SerializedRulesResult serializeFilters(std::span<const SavedRule> rules) {
    return rules.size() == 1 ? rules[0].text + '\n' : "[\n  " + joinRuleTexts(rules, "  ") + "\n]\n";
}

// Creates a stream that runs `rules` in sequence.
SerializedRulesResult serializePlan(std::span<const SavedRule> rules) {
    return std::format(R"({{
  "inputs": {{"input": ["filtered"]}},
  "streams": {{
    "filtered": {{
      "funcs": [
        {}
      ],
      "sinks": [{{"topic": "output"}}]
    }}
  }}
}}
)",
                       joinRuleTexts(rules, "        "));
}

} // namespace

RuleFormat makeNormalizerFormat() {
    return {"normalizer", isNormalizerJson, readNormalizerJson, true,
            [](const SavedRule& rule) { return rule.planStep.has_value(); }};
}

ExportFormat makeNormalizerFilterExportFormat() {
    return {"normalizer-filter",     "Normalizer filters", "json", "normalizer", {},
            prepareNormalizerFilter, serializeFilters,     true};
}

ExportFormat makeNormalizerPlanExportFormat() {
    return {"normalizer-plan",
            "Normalizer stream plan",
            "json",
            "normalizer",
            {},
            prepareNormalizerFilter,
            serializePlan,
            true,
            true};
}

} // namespace matchbench
