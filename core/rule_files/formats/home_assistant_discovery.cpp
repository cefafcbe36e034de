// The payload of a Home Assistant MQTT discovery message, for one entity or for a device with components.
#include "core/dialects/mqtt/mqtt.h"
#include "core/rule_files/formats/config_reading.h"
#include "core/rule_files/formats/home_assistant_keys.h"
#include "core/text/strings.h"
#include "core/workspace/placeholders.h"

#include <algorithm>
#include <array>
#include <format>
#include <set>
#include <utility>

namespace matchbench {
namespace {

// The subscriptions that a component inherits from its device, each with its abbreviation.
constexpr auto sharedDiscoveryOptions = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"state_topic", "stat_t"}, {"availability_topic", "avty_t"}, {"availability", "avty"}});

const Literal* findDiscoveryOption(const Literal& object, std::string_view name,
                                   std::string_view abbreviation) {
    const Literal* value = object.findMember(abbreviation);
    return value != nullptr ? value : object.findMember(name);
}

bool hasDiscoveryTopic(const Literal& object) {
    for (std::size_t i = 0; object.kind == Kind::Object && i < object.items.size(); i += 2) {
        const std::string& name = object.items[i].text;
        if (isSubscribedTopicOption(name) || isSubscribedTopicAbbreviation(name) ||
            isPublishedTopicOption(name) || name.ends_with("cmd_t")) {
            return true;
        }
    }
    return findDiscoveryOption(object, "automation_type", "atype") != nullptr;
}

bool isDiscoveryPayload(std::string_view text, const QString& /*path*/) {
    if (!trimWhitespace(text).starts_with('{') || !(contains(text, "_t\"") || contains(text, "topic\""))) {
        return false;
    }
    const LiteralResult root = readLiteral(text, Syntax::Json, 3);
    if (!root) {
        return false;
    }
    if (const Literal* components = findDiscoveryOption(*root, "components", "cmps")) {
        return findDiscoveryOption(*root, "device", "dev") != nullptr && components->kind == Kind::Object &&
               (hasDiscoveryTopic(*root) || std::ranges::any_of(components->items, hasDiscoveryTopic));
    }
    return hasDiscoveryTopic(*root) &&
           std::ranges::any_of(std::array{"~", "name", "unique_id", "uniq_id", "device", "dev", "stat_t"},
                               [&](const char* name) { return root->findMember(name) != nullptr; });
}

class DiscoveryReader {
public:
    explicit DiscoveryReader(std::string_view text) : m_text(text) {}

    RuleDocument readPayload(const Literal& root) {
        const Literal* components = findDiscoveryOption(root, "components", "cmps");
        if (components == nullptr || components->kind != Kind::Object) {
            readComponent(root, "", Literal());
            return std::move(m_document);
        }
        for (std::size_t i = 0; i < components->items.size(); i += 2) {
            readComponent(components->items[i + 1], std::format("components.{}.", components->items[i].text),
                          root);
        }
        return std::move(m_document);
    }

private:
    void readComponent(const Literal& component, const std::string& pathPrefix, const Literal& device) {
        for (std::size_t i = 0; component.kind == Kind::Object && i < component.items.size(); i += 2) {
            readOption(component, component.items[i].text, component.items[i + 1], pathPrefix);
        }
        for (const auto& [name, abbreviation] : sharedDiscoveryOptions) {
            if (const Literal* value = findDiscoveryOption(device, name, abbreviation);
                value != nullptr && findDiscoveryOption(component, name, abbreviation) == nullptr) {
                readOption(component, name, *value, "");
            }
        }
    }

    void readOption(const Literal& component, std::string_view name, const Literal& value,
                    const std::string& pathPrefix) {
        const std::string container = pathPrefix + std::string(name);
        if (isSubscribedTopicOption(name) || isSubscribedTopicAbbreviation(name) ||
            isListedWord("topic t", name)) {
            addSubscription(component, name, &value, container, {});
        } else if (isListedWord("availability avty", name)) {
            addSubscription(component, name, findDiscoveryOption(value, "topic", "t"), container, {});
            for (std::size_t i = 0; i < getArrayItems(&value).size(); ++i) {
                addSubscription(component, name, findDiscoveryOption(value.items[i], "topic", "t"), container,
                                makeArrayItem(value, i));
            }
        }
    }

    void addSubscription(const Literal& component, std::string_view optionName, const Literal* topic,
                         const std::string& container, const ListItem& item) {
        if (topic == nullptr || topic->kind != Kind::String) {
            return;
        }
        // Only the component's own base applies, even to a topic of its device. At both ends, the last wins.
        std::string text = topic->text;
        const Literal* base = component.findMember("~");
        if (base != nullptr && text.ends_with('~')) {
            text.replace(text.size() - 1, 1, base->text);
        } else if (base != nullptr && text.starts_with('~')) {
            text.replace(0, 1, base->text);
        }
        if (!m_listedTopics.emplace(topic->span.begin, text).second) {
            return;
        }
        if (base == nullptr && (text.starts_with('~') || text.ends_with('~'))) {
            addLineNote(m_document, m_text, topic->span.begin,
                        "The entity has no \"~\" option of its own, so the ~ in its topic is literal.");
        }
        m_document.addRule(
            {getLiteralText(component.findMember("name")),
             &mqtt::getDialect(),
             std::move(text),
             Semantics::Manual,
             {.section = std::string(optionName), .application = std::string(homeAssistantId)}},
            container, {topic->span, Quoting::DoubleQuoted, item});
    }

    std::string_view m_text;
    std::set<std::pair<std::size_t, std::string>> m_listedTopics;
    RuleDocument m_document{.formatDescription = "a Home Assistant discovery payload"};
};

RuleDocumentResult readDiscoveryPayload(std::string_view text, const Dialect* /*dialect*/) {
    const LiteralResult root = readLiteral(text, Syntax::Json);
    if (!root) {
        return std::unexpected(formatJsonErrorWithoutText(root.error(), text));
    }
    return DiscoveryReader(text).readPayload(*root);
}

} // namespace

RuleFormat makeHomeAssistantDiscoveryFormat() {
    return {"home-assistant-discovery", isDiscoveryPayload, readDiscoveryPayload};
}

} // namespace matchbench
