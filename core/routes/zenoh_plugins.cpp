#include "core/routes/zenoh_plugins.h"

#include "core/access/mosquitto_policy.h"
#include "core/access/zenoh_config.h"
#include "core/access/zenoh_schema.h"
#include "core/routes/rust_regex.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>

namespace matchbench {
namespace {

struct RegexEntry {
    RustRegex regex;
    ConfigLine line;
};

RegexEntry compileRegexEntry(const ConfigFile& file, const Literal& value, std::string_view label,
                             std::string_view pattern) {
    ConfigLine line = file.locateValue(value, std::format("{}: {}", label, value.text));
    auto regex = RustRegex::compilePattern(pattern);
    if (!regex) {
        throwUnsupportedConfig(line, regex.error());
    }
    return {std::move(*regex), std::move(line)};
}

// Throws ConfigError if the result is not known.
bool matchesRegexEntry(const RegexEntry& entry, std::string_view text) {
    const auto isMatch = entry.regex.searchText(text);
    if (!isMatch) {
        throwUnsupportedConfig(entry.line, isMatch.error());
    }
    return *isMatch;
}

PluginCrossing makeStoppedCrossing(RouteFinding::Kind kind, std::string reason,
                                   std::vector<ConfigLine> lines = {}) {
    return {std::nullopt, {{kind, std::move(reason), std::move(lines)}}};
}

// The key prefix of a plugin: `scope` in mqtt, and `namespace` in ros2dds.
struct KeyPrefix {
    std::string text; // Empty, or ends with a slash.
    std::vector<ConfigLine> lines;

    PluginCrossing makeMismatch() const {
        return makeStoppedCrossing(
            RouteFinding::Kind::Blocked,
            std::format("The key does not start with the plugin's prefix {}.", quoteExcerpt(text)), lines);
    }
};

KeyPrefix parseKeyPrefix(const ConfigFile& file, const Literal& value, std::string_view label,
                         const std::string& key) {
    const ConfigLine line = file.locateValue(value, std::format("{}: {}", label, value.text));
    if (contains(key, '*') || !parseCanonicalKeyExpression(key)) {
        throwUnsupportedConfig(line, std::format("The {} is not a valid key without wildcards.", label));
    }
    return {key + '/', {line}};
}

// Reports a ConfigError from a regular expression as Unknown.
class RegexPlugin : public ZenohPlugin {
public:
    PluginCrossing translateName(const RouteRequest& request) const final {
        try {
            return translateOrThrow(request);
        } catch (const ConfigError& error) {
            return makeStoppedCrossing(RouteFinding::Kind::Unknown, error.message, {error.line});
        }
    }

protected:
    virtual PluginCrossing translateOrThrow(const RouteRequest& request) const = 0;
};

class MqttPlugin final : public RegexPlugin {
public:
    MqttPlugin(const ConfigFile& file, const Literal& settings) {
        const ZenohSchemaReader reader(file);
        if (const Literal* scope = reader.findValue(settings, "scope", Kind::String)) {
            m_scope = parseKeyPrefix(file, *scope, "scope", scope->text);
        }
        // Unlike those of ros2dds, these are not anchored.
        if (const Literal* allow = reader.findValue(settings, "allow", Kind::String)) {
            m_allow = compileRegexEntry(file, *allow, "allow", allow->text);
        }
        if (const Literal* deny = reader.findValue(settings, "deny", Kind::String)) {
            m_deny = compileRegexEntry(file, *deny, "deny", deny->text);
        }
    }

private:
    PluginCrossing translateOrThrow(const RouteRequest& request) const override {
        const bool isIncoming = request.direction == RouteDirection::In;
        if (request.messageKind != "put") {
            return makeStoppedCrossing(RouteFinding::Kind::Unknown,
                                       "The mqtt plugin is modelled only for put.");
        }
        if (isIncoming && !request.key.starts_with(m_scope.text)) {
            return m_scope.makeMismatch();
        }
        const std::string topic = request.key.substr(isIncoming ? m_scope.text.size() : 0);
        // For incoming messages, the plugin tests the text of the client's filter, never the topic.
        const std::string tested = isIncoming ? request.subscription.value_or(topic) : topic;
        if (topic.find_first_of("+#*") != notFound || contains(tested, '*') || !isValidAclFilter(tested)) {
            return makeStoppedCrossing(
                RouteFinding::Kind::Unknown,
                "The topic has a wildcard, or the subscription is not a valid MQTT filter.");
        }
        if (!parseCanonicalKeyExpression(topic)) {
            return makeStoppedCrossing(RouteFinding::Kind::Blocked,
                                       "The topic is not a valid Zenoh key: it has an empty level, $ or ?.");
        }
        const std::string subject =
            std::format("the {} {}", isIncoming ? "subscription" : "topic", quoteExcerpt(tested));
        const auto filter = parseCanonicalKeyExpression(replaceAll(replaceAll(tested, "+", "*"), "#", "**"));
        if (!filter || !filter->matches(topic)) {
            return makeStoppedCrossing(
                RouteFinding::Kind::Blocked,
                std::format("As a key expression, {} is invalid or does not match.", subject));
        }
        if (m_deny && matchesRegexEntry(*m_deny, tested)) {
            return makeStoppedCrossing(RouteFinding::Kind::Blocked,
                                       std::format("The mqtt plugin's deny expression matches {}.", subject),
                                       {m_deny->line});
        }
        if (m_allow && !matchesRegexEntry(*m_allow, tested)) {
            return makeStoppedCrossing(
                RouteFinding::Kind::Blocked,
                std::format("The mqtt plugin's allow expression does not match {}.", subject),
                {m_allow->line});
        }
        RouteFinding finding{RouteFinding::Kind::Crosses, std::format("The mqtt plugin routes {}.", subject),
                             m_scope.lines};
        if (m_allow) {
            finding.lines.push_back(m_allow->line);
        }
        return {isIncoming ? topic : m_scope.text + topic, {finding}};
    }

    KeyPrefix m_scope;
    std::optional<RegexEntry> m_allow;
    std::optional<RegexEntry> m_deny;
};

class Ros2Plugin final : public RegexPlugin {
public:
    Ros2Plugin(const ConfigFile& file, const Literal& settings) {
        const ZenohSchemaReader reader(file);
        if (const Literal* prefix = reader.findValue(settings, "namespace", Kind::String);
            prefix != nullptr && prefix->text != "/") {
            m_namespace = parseKeyPrefix(file, *prefix, "namespace",
                                         prefix->text.starts_with('/') ? prefix->text.substr(1) : "");
        }
        const Literal* allow = reader.findValue(settings, "allow", Kind::Object);
        const Literal* deny = reader.findValue(settings, "deny", Kind::Object);
        if (allow != nullptr && deny != nullptr) {
            reader.rejectValue(*deny, "The ros2dds plugin takes allow or deny, not both.");
        }
        m_isAllowList = allow != nullptr;
        if (const Literal* lists = m_isAllowList ? allow : deny) {
            m_listLines = {file.locateValue(*lists, m_isAllowList ? "allow" : "deny")};
            for (const std::string_view name : splitString(
                     "publishers subscribers service_servers service_clients action_servers action_clients",
                     ' ')) {
                parseList(file, *lists, name);
            }
        }
        parseFrequencies(file, settings);
    }

private:
    void parseList(const ConfigFile& file, const Literal& lists, std::string_view name) {
        const Literal* list = lists.findMember(name);
        if (list == nullptr) {
            return;
        }
        const std::span<const Literal> values =
            list->kind == Kind::String ? std::span(list, 1)
                                       : ZenohSchemaReader(file).getStrings(lists, name, true, true);
        for (const Literal& value : values) {
            if (contains(value.text, "(?i)") && &value != &values.back()) {
                throwUnsupportedConfig(
                    file.locateValue(value),
                    "The flag (?i) may also apply to the later entries, which is not modelled.");
            }
            // The plugin adds no parentheses, so a|b means ^a or b$.
            m_entriesByList[std::string(name)].push_back(
                compileRegexEntry(file, value, name, '^' + value.text + '$'));
        }
    }

    void parseFrequencies(const ConfigFile& file, const Literal& settings) {
        constexpr std::string_view name = "pub_max_frequencies";
        const ZenohSchemaReader reader(file);
        const Literal* list = settings.findMember(name);
        if (list != nullptr && (list->kind == Kind::Integer || list->kind == Kind::Float)) {
            m_frequencies.emplace_back(compileRegexEntry(file, *list, name, ""),
                                       list->toValue().getView().toDouble());
        } else {
            for (const Literal& entry : reader.getStrings(settings, name, false, true)) {
                const std::size_t separatorOffset = entry.text.find('=');
                const QString number = QString::fromStdString(entry.text.substr(separatorOffset + 1));
                m_frequencies.emplace_back(
                    compileRegexEntry(file, entry, name, entry.text.substr(0, separatorOffset)),
                    separatorOffset != notFound && !number.contains(' ') ? number.toDouble() : 0);
            }
        }
        for (const auto& [entry, frequency] : m_frequencies) {
            if (!(frequency > 0)) {
                throwUnsupportedConfig(entry.line, "Expected REGEX=FREQUENCY with a positive frequency.");
            }
        }
    }

    static std::string selectList(const RouteRequest& request, bool isAction) {
        // A server sends publications and replies, and receives queries.
        const bool isServer = (request.direction == RouteDirection::Out) != (request.messageKind == "query");
        if (!isAction && request.messageKind == "put") {
            return isServer ? "publishers" : "subscribers";
        }
        return std::format("{}_{}", isAction ? "action" : "service", isServer ? "servers" : "clients");
    }

    RouteFinding checkList(const std::string& listName, const std::string& name) const {
        if (m_listLines.empty()) {
            return {RouteFinding::Kind::Crosses, "The ros2dds plugin has no allow or deny list."};
        }
        const std::string label = std::format("{}.{}", m_isAllowList ? "allow" : "deny", listName);
        if (const auto list = m_entriesByList.find(listName); list != m_entriesByList.end()) {
            for (const RegexEntry& entry : list->second) {
                if (matchesRegexEntry(entry, name)) {
                    return {m_isAllowList ? RouteFinding::Kind::Crosses : RouteFinding::Kind::Blocked,
                            std::format("An entry of the ros2dds plugin's {} matches {}.", label,
                                        quoteExcerpt(name)),
                            {entry.line}};
                }
            }
        }
        return {m_isAllowList ? RouteFinding::Kind::Blocked : RouteFinding::Kind::Crosses,
                std::format("No entry of the ros2dds plugin's {} matches the whole name {}.", label,
                            quoteExcerpt(name)),
                m_listLines};
    }

    PluginCrossing translateOrThrow(const RouteRequest& request) const override {
        const bool isIncoming = request.direction == RouteDirection::In;
        if (isIncoming && !request.key.starts_with(m_namespace.text)) {
            return m_namespace.makeMismatch();
        }
        const std::size_t slashSize = request.key.starts_with('/') ? 1 : 0;
        const std::string relativeName = request.key.substr(isIncoming ? m_namespace.text.size() : slashSize);
        if (request.messageKind == "delete" || contains(relativeName, '*') ||
            !parseCanonicalKeyExpression(relativeName)) {
            return makeStoppedCrossing(
                RouteFinding::Kind::Unknown,
                "The ros2dds plugin is modelled only for put, query and reply, on a valid name.");
        }
        const std::string name = '/' + relativeName;
        const std::size_t actionOffset = name.rfind("/_action/");
        std::vector findings{
            checkList(selectList(request, actionOffset != notFound), name.substr(0, actionOffset))};
        if (findings[0].kind == RouteFinding::Kind::Blocked) {
            return {std::nullopt, findings};
        }
        findings[0].lines.insert(findings[0].lines.end(), m_namespace.lines.begin(), m_namespace.lines.end());
        for (const auto& [entry, frequency] : m_frequencies) { // Not anchored; the first match applies.
            if (!isIncoming && request.messageKind == "put" && matchesRegexEntry(entry, name)) {
                findings.push_back({RouteFinding::Kind::Limited,
                                    std::format("Limited to {} Hz by line {}.", frequency, entry.line.number),
                                    {entry.line}});
                break;
            }
        }
        return {isIncoming ? name : m_namespace.text + relativeName, findings};
    }

    KeyPrefix m_namespace;
    bool m_isAllowList = false;
    std::vector<ConfigLine> m_listLines; // Empty if there is neither allow nor deny.
    std::map<std::string, std::vector<RegexEntry>> m_entriesByList;
    std::vector<std::pair<RegexEntry, double>> m_frequencies;
};

class UnmodelledPlugin final : public ZenohPlugin {
public:
    explicit UnmodelledPlugin(ConfigError error) : m_error(std::move(error)) {}
    PluginCrossing translateName(const RouteRequest& /*request*/) const override {
        return makeStoppedCrossing(RouteFinding::Kind::Unknown, m_error.message, {m_error.line});
    }

private:
    ConfigError m_error;
};

} // namespace

std::unique_ptr<ZenohPlugin> parseZenohPlugin(const ConfigFile& file, const Literal& root,
                                              std::string_view name, const Literal& settings) {
    try {
        const ZenohSchemaReader reader(file);
        if (settings.kind != Kind::Object) {
            reader.rejectValue(settings, "The settings of a plugin must be an object.");
        }
        reader.rejectDuplicateMembers(settings);
        if (const Literal* include = settings.findMember("__config__")) {
            throwUnsupportedConfig(file.locateValue(*include),
                                   "Plugin settings from __config__ are not modelled.");
        }
        if (const Literal* sessionNamespace = reader.findValue(root, "namespace", Kind::String)) {
            throwUnsupportedConfig(file.locateValue(*sessionNamespace),
                                   "A plugin combined with the top-level namespace is not modelled.");
        }
        if (name == "mqtt") {
            return std::make_unique<MqttPlugin>(file, settings);
        }
        return std::make_unique<Ros2Plugin>(file, settings);
    } catch (const ConfigError& error) {
        return std::make_unique<UnmodelledPlugin>(error);
    }
}

} // namespace matchbench
