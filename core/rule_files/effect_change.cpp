#include "core/rule_files/effect_change.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

std::string formatSortedList(std::span<const std::string> items) {
    std::vector<std::string> sorted(items.begin(), items.end());
    std::ranges::sort(sorted);
    return '[' + joinStrings(sorted, ", ") + ']';
}

std::vector<std::pair<std::string_view, std::string>>
listEffectSettings(const AccessRuleAttributes& attributes) {
    return {{"permission", attributes.getAccessKeyword()},
            {"flows", formatSortedList(attributes.flows)},
            {"messages", formatSortedList(attributes.messageKinds)},
            {"subjects", formatSortedList(attributes.subjects.getItems())},
            {"default_permission", attributes.defaultPermission},
            {"enabled", attributes.isDisabled ? "false" : "true"}};
}

} // namespace

std::optional<AccessRuleAttributes> findPreviousAttributes(const SavedRule& local,
                                                           const SavedRule& fileRule) {
    if (local.expectations.empty() || local.origin->state == LinkState::Inserted) {
        return std::nullopt;
    }
    AccessRuleAttributes previous = local.previousAttributes.value_or(local.accessAttributes);
    if (local.origin->container.empty()) {
        // Version 1 did not store all of the settings, so only the permission is compared.
        previous = fileRule.accessAttributes;
        previous.permission = local.accessAttributes.permission;
        previous.access = local.accessAttributes.access;
    } else if (!local.previousAttributes && fileRule.origin->importedAccess == local.origin->importedAccess) {
        // Any other keyword is the user's own unwritten edit.
        previous.permission = fileRule.accessAttributes.permission;
        previous.access = fileRule.accessAttributes.access;
    }
    if (previous.subjects.empty()) {
        previous.subjects = fileRule.accessAttributes.subjects; // The workspace may have omitted them.
    }
    return listEffectSettings(previous) == listEffectSettings(fileRule.accessAttributes)
               ? std::nullopt
               : std::optional(previous);
}

std::string describeEffectChange(const SavedRule& rule) {
    const auto before = listEffectSettings(*rule.previousAttributes);
    const auto after = listEffectSettings(rule.accessAttributes);
    const auto [oldSetting, newSetting] = std::ranges::mismatch(before, after);
    if (oldSetting == before.end()) {
        return std::format("In the file, the rule's permission changed to {}.", rule.origin->importedAccess);
    }
    return std::format("In the file, the rule's {} changed from {} to {}.", oldSetting->first,
                       escapeAndTruncate(oldSetting->second, 200),
                       escapeAndTruncate(newSetting->second, 200));
}

} // namespace matchbench
