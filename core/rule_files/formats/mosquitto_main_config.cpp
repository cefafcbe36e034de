// mosquitto.conf: the subscriptions of its bridges, and the files that it refers to.
#include "core/access/config_detection.h"
#include "core/access/mosquitto_policy.h"
#include "core/dialects/mqtt/mqtt.h"
#include "core/rule_files/formats/formats.h"
#include "core/text/strings.h"

#include <QFileInfo>

#include <format>

namespace matchbench {
namespace {

std::vector<std::string_view> splitOptionWords(std::string_view line) {
    std::vector<std::string_view> words = splitString(trimWhitespace(line), ' ');
    std::erase(words, "");
    return words;
}

bool isMosquittoMainConfig(std::string_view text, const QString& path) {
    std::size_t optionCount = 0;
    std::size_t sharedOptionCount = 0; // An ACL file or a NATS config may also have these.
    std::size_t otherLineCount = 0;
    for (const std::string_view line : splitString(text.substr(0, limits::mebibyte / 4), '\n')) {
        const std::vector<std::string_view> words = splitOptionWords(line.substr(0, 200));
        if (words.empty() || words[0].starts_with('#')) {
            continue;
        }
        if (words.size() < 2 || contains(":={[", words[1][0]) || !isMosquittoOption(words[0])) {
            ++otherLineCount;
        } else if (isListedWord("user topic port password username pid_file max_connections", words[0])) {
            ++sharedOptionCount;
        } else {
            ++optionCount;
        }
    }
    // The distributed file has only comments.
    if (QFileInfo(path).fileName() == "mosquitto.conf" && otherLineCount == 0) {
        return true;
    }
    return optionCount >= (path.endsWith(".conf", Qt::CaseInsensitive) ? 1U : 2U) &&
           optionCount + sharedOptionCount > otherLineCount;
}

// The topic lines of a bridge without its other options, which mosquitto would not load on their own.
bool isBridgeTopicList(std::string_view text, const QString& path) {
    bool hasBridgeTopic = false;
    for (const std::string_view line : splitString(text.substr(0, limits::mebibyte / 16), '\n')) {
        const std::string_view content = trimWhitespace(line);
        if (!content.empty() && !content.starts_with('#') && !content.starts_with("topic ")) {
            return false;
        }
        hasBridgeTopic = hasBridgeTopic || isBridgeTopicLine(content);
    }
    return hasBridgeTopic && !path.endsWith(".acl", Qt::CaseInsensitive);
}

// `words` are: topic PATTERN [DIRECTION [QOS [LOCAL_PREFIX [REMOTE_PREFIX]]]]. The rule is the filter that
// the bridge subscribes to: on the remote broker for "in", otherwise on the local one.
void addBridgeSubscription(std::span<const std::string_view> words, const std::string& connectionName,
                           std::string_view text, Span lineSpan, RuleDocument& document) {
    const auto getWord = [&](std::size_t index) {
        return std::string(index < words.size() && words[index] != "\"\"" ? words[index] : "");
    };
    const std::string direction = words.size() > 2 ? toLowerCase(words[2]) : "out";
    const std::string prefix = getWord(direction == "in" ? 5 : 4);
    document.addRule(
        {{},
         &mqtt::getDialect(),
         prefix + getWord(1),
         Semantics::Manual,
         {std::format("bridge{}{}, {}", connectionName.empty() ? "" : " ", connectionName, direction)}},
        std::format("connections[name={}].topics[direction={}]", connectionName, direction),
        {computeSpan(words[1], text), Quoting::Line, {ListItem::Kind::Line, lineSpan}, {}, prefix});
}

RuleDocumentResult readMosquittoMainConfig(std::string_view text, const Dialect* /*dialect*/) {
    RuleDocument document{.formatDescription = "a mosquitto config"};
    std::string connectionName;
    bool hasDynsecPlugin = false;
    for (const std::string_view line : splitString(text, '\n')) {
        const std::vector<std::string_view> words = splitOptionWords(line);
        if (words.size() < 2) {
            continue;
        }
        const Span lineSpan = computeSpan(trimWhitespace(line), text);
        const Span valueSpan{computeSpan(words[1], text).begin, lineSpan.end};
        const std::string value(valueSpan.getSubstring(text));
        if (words[0] == "connection") {
            connectionName = words[1];
        } else if (words[0] == "topic") {
            addBridgeSubscription(words, connectionName, text, lineSpan, document);
        } else if (words[0] == "acl_file") {
            document.references.push_back({value, "mosquitto-acl", valueSpan});
        } else if (words[0] == "include_dir") {
            document.references.push_back({value, "mosquitto-conf", valueSpan, true});
        } else if (words[0] == "plugin" || words[0] == "auth_plugin") {
            hasDynsecPlugin = contains(value, "mosquitto_dynamic_security.");
        } else if (hasDynsecPlugin && isListedWord("plugin_opt_config_file auth_opt_config_file", words[0])) {
            document.references.push_back({value, "mosquitto-dynsec", valueSpan});
        }
    }
    return document;
}

} // namespace

RuleFormat makeMosquittoBridgeTopicsFormat() {
    return {"mosquitto-bridge-topics", isBridgeTopicList, readMosquittoMainConfig};
}

RuleFormat makeMosquittoConfFormat() {
    return {"mosquitto-conf", isMosquittoMainConfig, readMosquittoMainConfig};
}

} // namespace matchbench
