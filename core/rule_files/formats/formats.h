// The importer and exporters of each rule file format in this directory.
#pragma once

#include "core/rule_files/export.h"
#include "core/rule_files/rule_document.h"
#include "core/text/literal.h"

namespace matchbench {

struct RuleFormat {
    std::string_view id; // Saved in workspaces.
    // `text` may be only a prefix of the file.
    bool (*canRead)(std::string_view text, const QString& path);
    // parseRuleDocument() adds the text, the origins and the semantics. `dialect` may be null.
    RuleDocumentResult (*readRules)(std::string_view text, const Dialect* dialect);
    bool isEngineSource = false;
    // Whether the engine refuses the whole file if `rule` is invalid. Null if it never does.
    bool (*isValidatedOnLoad)(const SavedRule& rule) = nullptr;
    bool rejectsByteOrderMark = false;
};

RuleFormat makeNormalizerFormat();
RuleFormat makeZenohConfigFormat();
RuleFormat makeRubyFormat();
RuleFormat makeMosquittoAclFormat();
RuleFormat makeMosquittoDynsecFormat();
RuleFormat makeMosquittoConfFormat();
RuleFormat makeNatsConfigFormat();
RuleFormat makeLuaScriptFormat();
RuleFormat makeMosquittoBridgeTopicsFormat();
RuleFormat makeZenohIncludeFormat();
RuleFormat makeHomeAssistantFormat();
RuleFormat makeHomeAssistantDiscoveryFormat();
RuleFormat makeNodeRedFormat();
RuleFormat makeTelegrafFormat();
RuleFormat makeJsonListFormat();
RuleFormat makePlainTextFormat();

// Whether a file of `format` has settings besides its rules, which may include passwords.
bool isConfigFormat(const RuleFormat& format);
// Returns the number of the first line of `text` that is not a rule, unless `text` is a plausible list with
// one rule per line. With `isStrict`, a list has no mistyped rule, and more than "#" lines.
std::optional<std::size_t> findNonListLine(std::string_view text, bool isStrict);

ExportFormat makeNormalizerFilterExportFormat();
ExportFormat makeNormalizerPlanExportFormat();
ExportFormat makeZenohAclExportFormat();
ExportFormat makeZenohListExportFormat();
ExportFormat makeRubyExportFormat();
ExportFormat makeMosquittoAclExportFormat();
ExportFormat makeTopicListExportFormat();
ExportFormat makeRedisQueryExportFormat();
ExportFormat makePlainTextExportFormat();

ListItem makeArrayItem(const Literal& array, std::size_t index);
Quoting detectStringQuoting(std::string_view text, Span span);
// "Line 3, column 7: ..."
std::string formatDiagnosticWithPosition(const Diagnostic& diagnostic, std::string_view text);
// The same without the diagnostic's message, which may quote a password.
std::string formatJsonErrorWithoutText(const Diagnostic& diagnostic, std::string_view text);
// For formats that store a rule as a string, and so can store an invalid rule.
PreparedRuleResult canonicalizeIfValid(SavedRule rule);
// For formats that store a rule as code, which must be valid.
PreparedRuleResult canonicalizeOrReject(SavedRule rule);

} // namespace matchbench
