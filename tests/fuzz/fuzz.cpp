// libFuzzer harnesses for the parsers of user input. FUZZ_GROUP selects the harness at compile time.
#include "core/access/policy_loader.h"
#include "core/analysis/comparison.h"
#include "core/explain/explanation.h"
#include "core/messages/stream.h"
#include "core/plan/plan_runner.h"
#include "core/routes/route_table.h"
#include "core/rule_files/export.h"
#include "core/rule_files/import.h"
#include "core/rule_files/rule_edits.h"
#include "core/text/strings.h"
#include "core/text/yaml.h"
#include "core/workspace/workspace_file.h"

#include <array>
#include <cstdio>
#include <cstdlib>

namespace matchbench::fuzz {

void assertInvariant(bool condition, const char* description) {
    if (!condition) {
        std::fprintf(stderr, "Invariant violated: %s\n", description);
        std::abort();
    }
}

// Parses the last line of `input` as a message, and compiles the preceding text as a rule of each dialect.
void fuzzRules(std::string_view input) {
    const std::size_t splitOffset = std::min(input.rfind('\n'), input.size());
    const Store store = loadCapture(input.substr(splitOffset)).store;
    for (const Dialect* dialect : getDialects()) {
        for (const Semantics semantics : {Semantics::Manual, Semantics::Engine}) {
            const Rule rule = compile(*dialect, std::string(input.substr(0, splitOffset)), semantics);
            const auto canonical = getCanonicalForm(rule);
            if (!rule.matcher || !canonical || store.size() == 0) {
                continue;
            }
            const Message message = store.getMessage(0);
            const Verdict verdict = evaluate(*rule.matcher, message);
            assertInvariant(explainVerdict(rule, message).verdict == verdict,
                            "explainVerdict() and evaluate() return the same verdict");
            const Rule recompiled = compile(*dialect, *canonical, semantics);
            assertInvariant(recompiled.matcher != nullptr, "the canonical form is valid");
            assertInvariant(getCanonicalForm(recompiled) == canonical, "canonicalization is idempotent");
        }
    }
}

// A first line that starts with "(" is a line pattern.
void fuzzCaptures(std::string_view input) {
    const std::string_view linePattern = input.starts_with('(') ? input.substr(0, input.find('\n')) : "";
    const Store store = loadCapture(input, {.linePattern = std::string(linePattern)}).store;
    for (std::size_t row = 0; row < store.size(); ++row) {
        assertInvariant(!store.getMessage(row).toJsonLine().empty(),
                        "every message serializes to a non-empty JSON line");
    }
}

void checkSpans(const Literal& literal, std::size_t textSize) {
    assertInvariant(literal.span.begin <= literal.span.end && literal.span.end <= textSize,
                    "every span is within the text");
    for (const Literal& item : literal.items) {
        checkSpans(item, textSize);
    }
}

void fuzzBrokerConfigs(std::string_view input) {
    if (const auto root = readYaml(input)) {
        checkSpans(*root, input.size());
    }
    const ConfigFile file({}, std::string(input)); // Without a path, it cannot refer to other files.
    std::ignore = detectRouteFormat(file);
    for (const std::string_view formatId : accessFormatIds) {
        if (const auto policy = loadAccessPolicy(file, formatId)) {
            for (const AccessAction action : {AccessAction::Publish, AccessAction::Receive}) {
                std::ignore =
                    (*policy)->decideAccess({.client = {.username = "a"}, .action = action, .key = "a/b"});
            }
        }
    }
    for (const std::string_view formatId : routeFormatIds) {
        if (const auto table = loadRouteTable(file, formatId)) {
            for (const RouteDirection direction : {RouteDirection::In, RouteDirection::Out}) {
                const RouteDecision decision = (*table)->routeKey({direction, "a/b"});
                assertInvariant(!decision.findings.empty(), "every route decision has a finding");
                assertInvariant(decision.effect == RouteEffect::Unknown ||
                                    decision.names.empty() == (decision.effect == RouteEffect::Blocked),
                                "a key has a name exactly if it crosses");
            }
        }
    }
}

void fuzzRuleFiles(std::string_view input) {
    fuzzBrokerConfigs(input);
    std::ignore = isConfigText(input);
    // A linked file is parsed in its stored format, without detection.
    for (const std::string_view formatId : {"home-assistant", "home-assistant-discovery", "node-red",
                                            "telegraf", "zenoh-config", "droonga-ruby", "json-list"}) {
        const auto document = parseRuleDocument(std::string(input), {.formatId = formatId});
        if (!document || document->rules.empty()) {
            continue;
        }
        for (const RuleLocation& location : document->locations) {
            assertInvariant(location.span.begin <= location.span.end && location.span.end <= input.size(),
                            "a rule's span is within its document");
        }
        for (const RuleEdit::Kind kind :
             {RuleEdit::Kind::Replace, RuleEdit::Kind::InsertAfter, RuleEdit::Kind::Remove}) {
            std::ignore = applyRuleEdits(*document, std::array{RuleEdit{kind, 0, "a/b"}});
        }
    }
    if (const auto file = parseRuleFile(input, {})) {
        for (const ExportFormat& format : getExportFormats()) {
            std::ignore = exportRules(format, {file->workspace});
        }
    }
    if (const auto plan = normalizer::compilePlan(std::string(input))) {
        normalizer::PlanRunner runner(*plan, {.collectsRecords = true, .tracesAllSteps = true});
        runner.runMessage(
            Message::withJson("k", R"({"a": 1, "b": "2", "c": [{"d": 1.5}], "e": {"f": null}})"));
    }
}

void fuzzWorkspaces(std::string_view input) {
    if (const auto workspace = parseWorkspace(input, {})) {
        const std::string serialized = serializeWorkspace(*workspace, {});
        const auto reparsed = parseWorkspace(serialized, {});
        assertInvariant(reparsed && serializeWorkspace(*reparsed, {}) == serialized,
                        "workspace serialization round-trips");
    }
}

// The values of FUZZ_GROUP, which are also the suffixes of the executable names.
inline constexpr auto rules = fuzzRules;
inline constexpr auto captures = fuzzCaptures;
inline constexpr auto ruleFiles = fuzzRuleFiles;
inline constexpr auto workspaces = fuzzWorkspaces;

} // namespace matchbench::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    matchbench::fuzz::FUZZ_GROUP({data, size});
    return 0;
}
