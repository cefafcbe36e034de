// Exports rules in the file formats that engines load. Each export is verified by a round trip through the
// importer. Pure functions.
#pragma once

#include "core/rule_files/import.h"

#include <expected>

namespace matchbench {

struct ExportRequest {
    const Workspace& workspace;
    // Applied to rules without a permission if the format requires one: allow, deny, read, write or
    // readwrite.
    std::string fallbackPermission;
    QString outputDirectory; // The base of relative paths in the output.
    // Which rules to export; all if null. An imported plan is always exported whole.
    std::function<bool(const SavedRule&)> isSelected;
    // Exports a rule that its engine would reject with a warning, instead of omitting it.
    bool allowsEngineRejections = false;
};

// A rule ready for serialization, with normalized text and complete accessAttributes, or an error message.
using PreparedRuleResult = std::expected<SavedRule, std::string>;

using SerializedRulesResult = std::expected<std::string, std::string>;

struct ExportFormat {
    std::string_view id;
    std::string_view title;
    std::string_view extension;
    std::string_view dialectId;                             // Empty if the format supports any dialect.
    std::span<const std::string_view> supportedPermissions; // Empty if it stores no access attributes.
    // Returns the reason as an error if the format cannot represent `rule`.
    PreparedRuleResult (*prepareRule)(SavedRule rule);
    // Returns an error if the format cannot represent `rules` together.
    SerializedRulesResult (*serializeRules)(std::span<const SavedRule> rules);
    bool isLoadedByEngine = false; // Its rules are checked under the engine's semantics.
    bool isPlan = false;
};

struct ExportResult {
    std::string text;
    std::size_t ruleCount = 0;
    std::vector<std::string> omittedRules; // Each entry is a rule label and the reason.
    std::vector<std::string> warnings;
    bool needsPermission = false; // A rule was omitted because it has no permission.
};

std::span<const ExportFormat> getExportFormats();
const ExportFormat* findExportFormat(std::string_view id);
std::expected<ExportResult, std::string> exportRules(const ExportFormat& format,
                                                     const ExportRequest& request);

} // namespace matchbench
