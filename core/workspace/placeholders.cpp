#include "core/workspace/placeholders.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <format>

namespace matchbench {
namespace {

// Telegraf leaves an undefined $NAME as it is. Lowercase names ($share, $state) and the brokers' reserved
// prefixes are assumed to be undefined.
std::optional<Span> findTelegrafVariable(std::string_view text) {
    static constexpr auto reservedNames =
        std::to_array<std::string_view>({"CONTROL", "JS", "KV", "MQTT", "O", "SRV", "SYS"});
    for (std::size_t offset = text.find('$'); offset != notFound; offset = text.find('$', offset + 1)) {
        const std::string_view rest = text.substr(offset + 1);
        if (rest.starts_with('{')) {
            const std::size_t closingOffset = text.find('}', offset);
            return closingOffset != notFound ? std::optional(Span{offset, closingOffset + 1}) : std::nullopt;
        }
        const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, isWordCharacter));
        if (!name.empty() && !isDigit(name[0]) && name == toUpperCase(name) &&
            !std::ranges::contains(reservedNames, name)) {
            return Span{offset, offset + 1 + name.size()};
        }
    }
    return std::nullopt;
}

// Node-RED substitutes only a property that is a variable as a whole.
bool isNodeRedVariable(std::string_view text) {
    return !contains(text, ' ') && ((text.starts_with("${") && text.ends_with('}')) ||
                                    (text.starts_with("$(") && text.ends_with(')')));
}

} // namespace

bool isHomeAssistantTag(std::string_view text) {
    return std::ranges::any_of(std::array{"!secret ", "!input ", "!env_var ", "!include "},
                               [&](const char* tag) { return text.starts_with(tag); });
}

std::optional<Diagnostic> findPlaceholderError(const SavedRule& rule) {
    const std::string_view text = rule.text;
    const std::string& application = rule.accessAttributes.application;
    const auto makePlaceholderError = [&](Span span, std::string_view description) {
        return makeError("placeholder", span,
                         std::format("{} is {}. Replace it with its value to evaluate the rule.",
                                     quoteExcerpt(span.getSubstring(text)), description));
    };
    if (application == telegrafId) {
        return findTelegrafVariable(text).transform(
            [&](Span span) { return makePlaceholderError(span, "an environment variable of Telegraf"); });
    }
    if (application == nodeRedId && isNodeRedVariable(text)) {
        return makePlaceholderError({0, text.size()}, "an environment variable of Node-RED");
    }
    if (application == homeAssistantId && isHomeAssistantTag(text)) {
        return makePlaceholderError({0, text.size()}, "a value that Home Assistant loads from elsewhere");
    }
    if (application == homeAssistantId && rule.accessAttributes.section == homeAssistantTriggerSection) {
        if (const std::size_t offset = std::min(text.find("{{"), text.find("{%")); offset != notFound) {
            return makePlaceholderError({offset, text.size()}, "a template that Home Assistant renders");
        }
    }
    return std::nullopt;
}

} // namespace matchbench
