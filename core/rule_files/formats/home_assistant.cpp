// Home Assistant YAML, whole or any part of it: the subscriptions of MQTT entities, under `mqtt:` (since
// 2022.6) or with `platform: mqtt`, and of MQTT triggers.
#include "core/dialects/mqtt/mqtt.h"
#include "core/rule_files/formats/config_reading.h"
#include "core/rule_files/formats/home_assistant_keys.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/yaml.h"
#include "core/workspace/placeholders.h"

#include <QRegularExpression>

#include <algorithm>
#include <array>
#include <cstdint>
#include <format>
#include <map>
#include <set>

namespace matchbench {
namespace {

bool isEntityDomain(std::string_view name) {
    return isListedWord("alarm_control_panel binary_sensor button camera climate cover date datetime "
                        "device_tracker event fan humidifier image infrared lawn_mower light lock notify "
                        "number scene select sensor siren switch text time update vacuum valve water_heater",
                        name);
}

// The members of a mapping as Home Assistant loads it: with merge keys, and the last of repeated keys.
class YamlMapping {
public:
    explicit YamlMapping(const Literal& mapping) { addMembers(mapping); }

    const Literal* findValue(std::string_view name) const {
        const auto entry = m_valuesByName.find(name);
        return entry != m_valuesByName.end() ? entry->second : nullptr;
    }
    // Returns the text of the first of the space-separated `names` that has any.
    std::string getText(std::string_view names) const {
        for (const std::string_view name : splitString(names, ' ')) {
            if (const Literal* value = findValue(name); value != nullptr && !value->text.empty()) {
                return value->text;
            }
        }
        return {};
    }
    template <class Predicate>
    bool hasName(Predicate predicate) const {
        return std::ranges::any_of(m_valuesByName, [&](const auto& entry) { return predicate(entry.first); });
    }
    const std::map<std::string_view, const Literal*>& getValuesByName() const { return m_valuesByName; }

private:
    void addMembers(const Literal& mapping) {
        if (mapping.kind != Kind::Object) {
            return;
        }
        for (std::size_t i = mapping.items.size(); i > 0; i -= 2) {
            if (mapping.items[i - 2].text != "<<") {
                m_valuesByName.emplace(mapping.items[i - 2].text, &mapping.items[i - 1]);
            }
        }
        for (std::size_t i = 0; i < mapping.items.size(); i += 2) {
            if (mapping.items[i].text == "<<") {
                addMembers(mapping.items[i + 1]);
                for (const Literal& merged : getArrayItems(&mapping.items[i + 1])) {
                    addMembers(merged);
                }
            }
        }
    }

    std::map<std::string_view, const Literal*> m_valuesByName;
};

class HomeAssistantReader {
public:
    HomeAssistantReader(std::string_view text, const Literal& root) : m_text(text) {
        visitValue(root, {}, {});
        const YamlMapping members(root);
        const Literal* core = members.findValue("homeassistant");
        m_hasEvidence = m_hasEvidence || members.findValue("default_config") != nullptr ||
                        (core != nullptr && YamlMapping(*core).hasName([](std::string_view name) {
                            return isListedWord("customize latitude packages unit_system", name);
                        }));
        // ESPHome has the same option names, but publishes to a state_topic.
        m_hasEvidence = m_hasEvidence && !members.hasName([&](std::string_view name) {
            return isListedWord("esphome esp32 esp8266 substitutions", name) &&
                   members.findValue(name)->kind == Kind::Object;
        });
    }

    // Whether the text has a structure that only Home Assistant's has.
    bool hasEvidence() const { return m_hasEvidence; }
    RuleDocument takeDocument() { return std::move(m_document); }

private:
    enum class Scope : std::uint8_t {
        Root,        // An entity, a domain or an integration may be here, because the text may be a fragment.
        MqttSection, // Its keys are domains.
        Domain,      // A mapping without a platform is an MQTT entity.
        Other,
    };

    struct Context {
        Scope scope = Scope::Root;
        std::string path;
        std::string domain;
        std::string automationName;
        bool mayIncludeMqtt = true;
    };

    void visitValue(const Literal& value, const Context& context, const ListItem& item) {
        if (value.kind == Kind::Symbol && context.mayIncludeMqtt) {
            addInclude(value, context);
        } else if (value.kind == Kind::Object) {
            visitMapping(value, context, item);
        }
        for (std::size_t i = 0; i < getArrayItems(&value).size(); ++i) {
            visitValue(value.items[i], context, makeYamlListItem(m_text, value, i));
        }
    }

    void addInclude(const Literal& tag, const Context& context) {
        const std::size_t spaceOffset = tag.text.find(' ');
        if (tag.text.starts_with("!include") && spaceOffset != notFound && !tag.text.ends_with(".json")) {
            m_document.references.push_back({tag.text.substr(spaceOffset + 1),
                                             homeAssistantId,
                                             {},
                                             tag.text.starts_with("!include_dir")});
            m_hasEvidence = m_hasEvidence || context.scope == Scope::MqttSection ||
                            context.path.starts_with("mqtt.") || context.path.starts_with("automation");
        }
    }

    void visitMapping(const Literal& mapping, Context context, const ListItem& item) {
        const YamlMapping members(mapping);
        reportRepeatedKeys(mapping, members);
        const std::string platform = members.getText("platform trigger");
        const bool isTrigger = members.getText("trigger") == "mqtt" ||
                               (platform == "mqtt" && members.findValue("topic") != nullptr &&
                                context.domain != "camera" && members.findValue("name") == nullptr);
        if (isTrigger) {
            readTrigger(members, context, item);
        } else if (platform.empty()
                       ? isMqttEntity(members, context)
                       : isListedWord("mqtt mqtt_json mqtt_template mqtt_room manual_mqtt", platform)) {
            readEntity(members, platform, context);
        } else {
            if (members.hasName(
                    [](std::string_view name) { return isListedWord("trigger triggers", name); })) {
                const std::string id = members.getText("id alias");
                context.automationName = members.getText("alias id");
                context.path += id.empty() ? "" : std::format("[id={}]", id);
            }
            for (const auto& [key, value] : members.getValuesByName()) {
                visitMember(key, *value, context);
            }
        }
    }

    void visitMember(std::string_view key, const Literal& value, const Context& parent) {
        // A key may have a label, as in "sensor kitchen".
        const std::string_view name = key.substr(0, key.find(' '));
        // The arguments of an action are data, such as a discovery payload to publish.
        if ((value.items.empty() && value.kind != Kind::Symbol) ||
            isListedWord("data data_template event_data variables", name)) {
            return;
        }
        Context context = parent;
        context.scope = Scope::Other;
        // The path is bounded, so that copying it is.
        context.path =
            escapeAndTruncate(parent.path + (parent.path.empty() ? "" : ".") + std::string(key), 300);
        if (name == "mqtt") {
            context.scope = Scope::MqttSection;
        } else if (isEntityDomain(name)) {
            context.domain = name;
            context.scope = parent.scope == Scope::Root || parent.scope == Scope::MqttSection ? Scope::Domain
                                                                                              : Scope::Other;
        } else if (isListedWord("mqtt_eventstream owntracks", name)) {
            const YamlMapping options(value);
            const Literal* topic = options.findValue(name == "owntracks" ? "mqtt_topic" : "subscribe_topic");
            addSubscription(topic, {}, std::string(name), context.path, {});
            m_hasEvidence = m_hasEvidence || topic != nullptr;
        }
        context.mayIncludeMqtt =
            parent.mayIncludeMqtt &&
            !isListedWord(
                "customize customize_domain customize_glob frontend group http input_boolean logbook "
                "logger lovelace recorder scene zone",
                parent.scope == Scope::MqttSection ? "mqtt" : name);
        visitValue(value, context, {});
    }

    static bool isMqttEntity(const YamlMapping& members, const Context& context) {
        const auto isTopicOption = [](std::string_view name) {
            return isSubscribedTopicOption(name) || isPublishedTopicOption(name);
        };
        if (context.scope == Scope::Domain) {
            return members.hasName(isTopicOption) ||
                   (context.domain == "camera" && members.findValue("topic") != nullptr) ||
                   members.hasName(isSubscribedTopicAbbreviation);
        }
        // The settings of another program may have a state_topic, to which it publishes.
        return context.scope == Scope::Root && members.hasName(isTopicOption) &&
               !members.hasName([](std::string_view name) {
                   return isListedWord("broker client_id host mqtt password port server url username", name);
               });
    }

    void reportRepeatedKeys(const Literal& mapping, const YamlMapping& members) {
        for (std::size_t i = 0; i < mapping.items.size(); i += 2) {
            const Literal& key = mapping.items[i];
            if (key.text != "<<" && members.findValue(key.text) != &mapping.items[i + 1]) {
                addLineNote(m_document, m_text, key.span.begin,
                            std::format("The key {} is repeated, and Home Assistant uses only the last.",
                                        quoteExcerpt(key.text)));
            }
        }
    }

    void readTrigger(const YamlMapping& members, const Context& context, const ListItem& item) {
        m_hasEvidence = true;
        const Literal* topic = members.findValue("topic");
        if (topic != nullptr && isListedWord("false no off", toLowerCase(members.getText("enabled")))) {
            addLineNote(m_document, m_text, topic->span.begin,
                        std::format("The trigger for {} is disabled, so it does not subscribe.",
                                    quoteExcerpt(topic->text)));
            return;
        }
        addSubscription(topic, context.automationName, std::string(homeAssistantTriggerSection), context.path,
                        item);
    }

    void readEntity(const YamlMapping& members, const std::string& platform, const Context& context) {
        m_hasEvidence = true;
        const std::string name = members.getText("name unique_id");
        const std::string path = m_containerNames.makeUniqueName(std::format(
            "{}[id={}]", context.path, escapeAndTruncate(members.getText("unique_id name"), 200)));
        // The manual_mqtt alarm panel is the device, so it has the opposite roles.
        const bool isDevice = platform == "manual_mqtt";
        for (const auto& [option, value] : members.getValuesByName()) {
            const std::string section(trimWhitespace(std::format("{} {}", context.domain, option)));
            const std::string container = std::format("{}.{}", path, option);
            const bool isSubscribed = isSubscribedTopicOption(option) || option == "topic";
            if (isDevice ? isPublishedTopicOption(option) : isSubscribed) {
                addSubscription(value, name, section, container, {}, platform == "mqtt_room" ? "/+" : "");
            } else if (option == "availability") {
                addSubscription(YamlMapping(*value).findValue("topic"), name, section, container, {});
                for (std::size_t i = 0; i < getArrayItems(value).size(); ++i) {
                    addSubscription(YamlMapping(value->items[i]).findValue("topic"), name, section, container,
                                    makeYamlListItem(m_text, *value, i));
                }
            } else if (option == "devices") {
                const YamlMapping devices(*value);
                for (const auto& [deviceId, topic] : devices.getValuesByName()) {
                    addSubscription(topic, std::string(deviceId), section,
                                    std::format("{}.{}", container, deviceId), {});
                }
            } else if (isSubscribedTopicAbbreviation(option) || option == "~") {
                addLineNote(m_document, m_text, value->span.begin,
                            std::format("{} is valid only in a discovery payload, so it is not read.",
                                        quoteExcerpt(option)));
            } else if (option.ends_with("_topic") && !isSubscribed && !isPublishedTopicOption(option)) {
                addLineNote(m_document, m_text, value->span.begin,
                            std::format("{} is not a known option of an MQTT entity, so it is not read.",
                                        quoteExcerpt(option)));
            }
        }
    }

    // Home Assistant appends `suffix` to the topic.
    void addSubscription(const Literal* topic, std::string name, std::string section, std::string container,
                         const ListItem& item, std::string_view suffix = "") {
        // The members of an alias are listed once, at its anchor.
        if (topic == nullptr || topic->kind == Kind::Null ||
            !m_listedOffsets.insert(topic->span.begin).second) {
            return;
        }
        if (topic->kind == Kind::Array || topic->kind == Kind::Object) {
            addLineNote(m_document, m_text, topic->span.begin,
                        "The topic is not a string, so it is not read.");
            return;
        }
        const bool isInItem = item.span.begin <= topic->span.begin && topic->span.end <= item.span.end;
        m_document.addRule({std::move(name),
                            &mqtt::getDialect(),
                            topic->text + std::string(suffix),
                            Semantics::Manual,
                            {.section = std::move(section), .application = std::string(homeAssistantId)}},
                           std::move(container),
                           {.span = topic->span,
                            .quoting = Quoting::TaggedYaml,
                            .item = isInItem ? item : ListItem(),
                            .textSuffix = std::string(suffix)});
    }

    std::string_view m_text;
    bool m_hasEvidence = false;
    std::set<std::size_t> m_listedOffsets;
    ContainerNames m_containerNames;
    RuleDocument m_document{.formatDescription = "a Home Assistant config", .hasHashComments = true};
};

bool isHomeAssistantConfig(std::string_view text, const QString& /*path*/) {
    // The first statement is a mapping entry, possibly in a sequence.
    static const QRegularExpression firstEntry(
        R"(\A(?:---\s++(?:#.*+\s++)*+)?(?:-\s++(?:&\S++\s++|\{ *+)?)?["']?[\w<.][\w <.-]*+["']?:(?:\s|\z))");
    static const QRegularExpression distinctiveEntry(
        R"(^[ \t-]*+(?:(?:state|command|availability)_topic:|(?:platform|trigger): ++["']?mqtt\b(?!_sub)))",
        QRegularExpression::MultilineOption);
    const std::string_view content = text.substr(skipWhitespaceAndComments(text, 0, Syntax::Ruby));
    if (!searchTextPrefix(content.substr(0, 4096), firstEntry) ||
        !std::ranges::any_of(std::array{"topic", "mqtt", "default_config", "homeassistant:", "!include"},
                             [&](const char* word) { return contains(content, word); })) {
        return false;
    }
    const LiteralResult root = readTaggedYaml(text);
    if (root) {
        return HomeAssistantReader(text, *root).hasEvidence();
    }
    // The reader then reports the error.
    return root.error().code != "extra-document" && !contains(text, "esphome:") &&
           searchTextPrefix(text, distinctiveEntry);
}

RuleDocumentResult readHomeAssistantConfig(std::string_view text, const Dialect* /*dialect*/) {
    const LiteralResult root = readTaggedYaml(text);
    if (!root) {
        return std::unexpected(formatDiagnosticWithPosition(root.error(), text));
    }
    return HomeAssistantReader(text, *root).takeDocument();
}

} // namespace

RuleFormat makeHomeAssistantFormat() {
    return {homeAssistantId, isHomeAssistantConfig, readHomeAssistantConfig};
}

} // namespace matchbench
