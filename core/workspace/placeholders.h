// Parts of a rule that its application replaces before it subscribes, such as environment variables. Pure
// functions.
#pragma once

#include "core/workspace/workspace.h"

#include <optional>
#include <string_view>

namespace matchbench {

// The values of AccessRuleAttributes::application, which are also the ids of their rule file formats.
constexpr std::string_view homeAssistantId = "home-assistant";
constexpr std::string_view nodeRedId = "node-red";
constexpr std::string_view telegrafId = "telegraf";

// The section of a Home Assistant trigger, whose topic is a template.
constexpr std::string_view homeAssistantTriggerSection = "trigger";

// Whether `text` is a scalar with one of Home Assistant's YAML tags, such as "!secret name".
bool isHomeAssistantTag(std::string_view text);
// Returns an error at the first placeholder in the text of `rule`, or nullopt if it has none.
std::optional<Diagnostic> findPlaceholderError(const SavedRule& rule);

} // namespace matchbench
