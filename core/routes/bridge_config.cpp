#include "core/routes/bridge_config.h"

#include "core/access/mosquitto_options.h"
#include "core/access/mosquitto_policy.h"
#include "core/text/strings.h"

#include <charconv>
#include <format>
#include <map>
#include <set>

namespace matchbench {
namespace {

// Removes the next token from `text`, like strtok(). Returns an empty string at the end.
std::string_view takeToken(std::string_view& text, char separator = ' ') {
    text.remove_prefix(std::min(text.find_first_not_of(separator), text.size()));
    const std::string_view token = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(token.size() + 1, text.size()));
    return token;
}

// Each string is empty if it is omitted or written as "".
struct TopicLine {
    std::string pattern;
    std::string direction = "out";
    std::uint8_t qos = 0;
    std::string localPrefix;
    std::string remotePrefix;
    ConfigLine line;
};

std::string takePattern(std::string_view& text, const ConfigLine& line, bool isVersion21) {
    const std::string_view token = takeToken(text);
    if (token.empty()) {
        throwInvalidConfig(line, "The topic option has no value.");
    }
    if (!isVersion21 || !token.starts_with('"') || token.starts_with("\"\"")) {
        return std::string(token == "\"\"" ? "" : token);
    }
    // Version 2.1 looks for the closing quote only after the first space.
    if (!contains(text, '"')) {
        throwInvalidConfig(line, "A quoted topic must contain a space and end with a quote.");
    }
    return std::format("{} {}", token.substr(1), takeToken(text, '"'));
}

void validateTopicLine(const TopicLine& topic) {
    if (topic.pattern.empty() && (topic.localPrefix.empty() || topic.remotePrefix.empty())) {
        throwInvalidConfig(topic.line, "The topic \"\" requires a local and a remote prefix.");
    }
    for (const std::string& prefix : {topic.localPrefix, topic.remotePrefix}) {
        if (!prefix.empty() &&
            (prefix.find_first_of("+#") != notFound || !isValidAclFilter(prefix + topic.pattern))) {
            throwInvalidConfig(topic.line,
                               "A prefix must have no wildcard, and form a valid filter with the topic.");
        }
    }
    if (!topic.pattern.empty() && !isValidAclFilter(topic.pattern)) {
        throwUnsupportedConfig(topic.line,
                               "The topic is not a valid filter, which may disconnect the bridge.");
    }
}

TopicLine parseTopicLine(const MosquittoOptionLine& option, bool isVersion21) {
    std::string_view text = option.value;
    TopicLine topic{.pattern = takePattern(text, option.line, isVersion21), .line = option.line};
    if (const std::string_view direction = takeToken(text); !direction.empty()) {
        topic.direction = toLowerCase(direction);
    }
    if (!isListedWord("in out both", topic.direction)) {
        throwInvalidConfig(option.line, "The direction of a topic must be in, out or both.");
    }
    // After the direction, # starts a comment.
    const auto takeField = [&] {
        const std::string_view token = takeToken(text);
        text = token.starts_with('#') ? std::string_view() : text;
        return std::string(token.starts_with('#') || token == "\"\"" ? "" : token);
    };
    // mosquitto uses atoi(), so a prefix in this position is QoS 0 and has no other effect.
    const std::string qosText = takeField();
    int qos = 0;
    std::from_chars(qosText.data() + (qosText.starts_with('+') ? 1 : 0), qosText.data() + qosText.size(),
                    qos);
    topic.qos = static_cast<std::uint8_t>(qos);
    if (topic.qos > 2) {
        throwInvalidConfig(option.line, "The QoS of a topic must be 0, 1 or 2.");
    }
    topic.localPrefix = takeField();
    topic.remotePrefix = takeField();
    validateTopicLine(topic);
    const auto formatField = [](const std::string& field) {
        return field.empty() || contains(field, ' ') ? '"' + field + '"' : field;
    };
    topic.line.description =
        std::format("topic {} {} {}", formatField(topic.pattern), topic.direction, topic.qos);
    if (!topic.localPrefix.empty() || !topic.remotePrefix.empty()) {
        topic.line.description +=
            std::format(" {} {}", formatField(topic.localPrefix), formatField(topic.remotePrefix));
    }
    return topic;
}

// Version 2.1 compares a pattern or prefix only if both lines have one. Each kept line is filed under every
// subset of its three fields, so that a lookup need not scan the preceding lines.
class DuplicateTopicDetector {
public:
    // Returns false, and does not store `topic`, if it is a duplicate.
    bool insertTopic(const TopicLine& topic) {
        const std::array stored{topic.pattern, topic.localPrefix, topic.remotePrefix};
        // The pattern of the new line is compared before "" is interpreted.
        const std::array compared{topic.pattern.empty() ? "\"\"" : topic.pattern, stored[1], stored[2]};
        std::vector<std::string> newKeys;
        for (unsigned mask = 0; mask < 8; ++mask) {
            std::string lookupKey = std::format("{} {}", topic.direction, topic.qos);
            std::string newKey = lookupKey;
            for (std::size_t i = 0; i < stored.size(); ++i) {
                const bool isSelected = ((mask >> i) & 1U) != 0;
                lookupKey += compared[i].empty() ? "\n*" : "\n=" + (isSelected ? compared[i] : "");
                newKey += isSelected ? "\n=" + stored[i] : "\n*";
            }
            if (m_keys.contains(lookupKey)) {
                return false;
            }
            newKeys.push_back(std::move(newKey));
        }
        m_keys.insert(newKeys.begin(), newKeys.end());
        return true;
    }

private:
    std::set<std::string> m_keys;
};

struct ConnectionSettings {
    Bridge bridge;
    std::vector<TopicLine> topics;
    bool attemptsUnsubscribe = true;
    bool usesMqtt5 = false;
};

bool parseBooleanOption(const MosquittoOptionLine& option) {
    std::string_view text = option.value;
    const std::string_view token = takeToken(text);
    if (!isListedWord("true 1 false 0", token)) {
        throwInvalidConfig(option.line, std::format("The value of {} must be true or false.", option.name));
    }
    return token == "true" || token == "1";
}

void applyBridgeOption(const MosquittoOptionLine& option, ConnectionSettings& settings, bool isVersion21) {
    std::string_view text = option.value;
    const std::string_view token = takeToken(text);
    if (option.name == "topic") {
        settings.topics.push_back(parseTopicLine(option, isVersion21));
    } else if (option.name == "try_private") {
        const ConfigLine line{option.line.path, option.line.number, "try_private false"};
        settings.bridge.echoLine = parseBooleanOption(option) ? std::nullopt : std::optional(line);
    } else if (option.name == "bridge_attempt_unsubscribe") {
        settings.attemptsUnsubscribe = parseBooleanOption(option);
    } else if (option.name == "bridge_protocol_version") {
        if (!isListedWord("mqttv31 mqttv311 mqttv50", token)) {
            throwInvalidConfig(option.line, "bridge_protocol_version must be mqttv31, mqttv311 or mqttv50.");
        }
        settings.usesMqtt5 = token == "mqttv50";
    } else if (token.empty() || token.starts_with('#') || !settings.bridge.address.empty()) {
        throwInvalidConfig(option.line, "A connection must have exactly one address line, with a value.");
    } else {
        settings.bridge.address = toLowerCase(token) + (contains(token, ':') ? "" : ":1883");
    }
}

Bridge buildBridge(ConnectionSettings settings, bool isVersion21) {
    Bridge& bridge = settings.bridge;
    if (!bridge.name.empty() && (bridge.address.empty() || settings.topics.empty())) {
        throwInvalidConfig(bridge.line, "A connection requires an address and a topic.");
    }
    if (settings.usesMqtt5) {
        bridge.echoLine.reset(); // Its subscriptions have the No Local option.
    }
    DuplicateTopicDetector duplicates;
    std::multimap<std::string, std::size_t> subscribedIndexes;
    for (const TopicLine& topic : settings.topics) {
        const bool isSkipped = isVersion21 && !duplicates.insertTopic(topic);
        const auto makeMapping = [&](const std::string& sourcePrefix, const std::string& targetPrefix) {
            const std::string filter = sourcePrefix + topic.pattern;
            return BridgeMapping{sourcePrefix, targetPrefix, filter,   parseAclFilter(filter),
                                 topic.line,   {},           isSkipped};
        };
        const std::string remoteFilter = topic.remotePrefix + topic.pattern;
        if (topic.direction != "in") {
            bridge.outMappings.push_back(makeMapping(topic.localPrefix, topic.remotePrefix));
        }
        if (topic.direction != "out") {
            subscribedIndexes.emplace(remoteFilter, bridge.inMappings.size());
            bridge.inMappings.push_back(makeMapping(topic.remotePrefix, topic.localPrefix));
        } else if (settings.attemptsUnsubscribe && !isSkipped) {
            for (auto [entry, end] = subscribedIndexes.equal_range(remoteFilter); entry != end; ++entry) {
                bridge.inMappings[entry->second].unsubscribingLine = topic.line;
            }
            subscribedIndexes.erase(remoteFilter);
        }
    }
    return std::move(bridge);
}

} // namespace

std::vector<Bridge> parseBridges(const ConfigFile& file, bool isVersion21) {
    ConfigFileReader fileReader(file);
    const std::vector<MosquittoOptionLine> options = readMosquittoOptions(file, fileReader);
    std::vector<ConnectionSettings> connections;
    std::map<std::size_t, std::size_t> currentIndexByFile; // A connection ends with its file.
    std::set<std::string_view> names;
    if (!options.empty() && std::ranges::all_of(options, [](const MosquittoOptionLine& option) {
            return option.name == "topic";
        })) {
        connections.emplace_back();
        currentIndexByFile[0] = 0;
    }
    for (const MosquittoOptionLine& option : options) {
        if (option.name == "connection") {
            std::string_view text = option.value;
            const std::string_view name = takeToken(text);
            if (name.empty() || !names.insert(name).second) {
                throwInvalidConfig(option.line, "The name of a connection must be unique and not empty.");
            }
            currentIndexByFile[option.fileIndex] = connections.size();
            connections.push_back(
                {{std::string(name),
                  {option.line.path, option.line.number, std::format("connection {}", name)}}});
        } else if (isListedWord("topic address addresses try_private bridge_attempt_unsubscribe "
                                "bridge_protocol_version",
                                option.name)) {
            if (!currentIndexByFile.contains(option.fileIndex)) {
                throwInvalidConfig(
                    option.line,
                    std::format("{} must follow a connection line in the same file.", option.name));
            }
            applyBridgeOption(option, connections[currentIndexByFile[option.fileIndex]], isVersion21);
        }
    }
    std::vector<Bridge> bridges;
    bridges.reserve(connections.size());
    for (ConnectionSettings& settings : connections) {
        bridges.push_back(buildBridge(std::move(settings), isVersion21));
    }
    return bridges;
}

} // namespace matchbench
