// Node-RED flows: flows.json, an export from the editor, or a reply of the admin API. The rules are the
// subscriptions of the "mqtt in" nodes.
#include "core/dialects/mqtt/mqtt.h"
#include "core/rule_files/formats/config_reading.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/placeholders.h"

#include <QRegularExpression>

#include <algorithm>
#include <format>
#include <map>
#include <set>

namespace matchbench {
namespace {

bool isNodeRedFlow(std::string_view text, const QString& /*path*/) {
    static const QRegularExpression nodeMember(
        R"re("type"\s*+:\s*+"mqtt(?: in| out|-broker)"|"wires"\s*+:\s*+\[\s*+[\[\]])re");
    const std::string_view content =
        trimWhitespace(text.substr(skipWhitespaceAndComments(text, 0, Syntax::Json5)));
    if (!(content.starts_with('[') || content.starts_with('{')) || !searchTextPrefix(text, nodeMember)) {
        return false;
    }
    // A JSON Lines capture has several top-level values. A file that is truncated or damaged has none.
    const LiteralResult root = readLiteralAt(content, 0, Syntax::Json, 2);
    if (!root) {
        return true;
    }
    const Literal& first = getArrayItems(&*root).empty() ? *root : root->items[0];
    return root->span.end == content.size() &&
           (first.findMember("type") != nullptr || root->findMember("flows") != nullptr ||
            root->findMember("nodes") != nullptr);
}

class NodeRedReader {
public:
    explicit NodeRedReader(std::string_view text) : m_text(text) {}

    RuleDocument readFlows(const Literal& root) {
        collectNodes(root);
        for (const Literal* node : m_nodes) {
            if (getText(*node, "type") == "mqtt in") {
                readMqttNode(*node);
            }
        }
        for (const Literal* node : m_nodes) {
            if (getText(*node, "type") == "inject" && !findDisabledCause(*node)) {
                readInjectNode(*node);
            }
        }
        return std::move(m_document);
    }

private:
    static std::string getText(const Literal& node, std::string_view name) {
        return getLiteralText(node.findMember(name));
    }

    void collectNodes(const Literal& value) {
        for (const Literal& element : getArrayItems(&value)) {
            collectNodes(element);
        }
        if (value.kind != Kind::Object) {
            return;
        }
        m_nodes.push_back(&value);
        if (const Literal* id = value.findMember("id")) {
            m_nodesById.emplace(id->text, &value);
        }
        for (const std::string_view name : {"flows", "nodes", "configs", "subflows"}) {
            for (const Literal& element : getArrayItems(value.findMember(name))) {
                collectNodes(element);
            }
        }
    }

    // Returns the node whose id is the member `name` of `node`, or null.
    const Literal* findLinkedNode(const Literal& node, std::string_view name) const {
        const auto entry = m_nodesById.find(getText(node, name));
        return entry != m_nodesById.end() ? entry->second : nullptr;
    }

    std::optional<std::string_view> findDisabledCause(const Literal& node) const {
        const Literal* flow = findLinkedNode(node, "z");
        const Literal* broker = findLinkedNode(node, "broker");
        if (getText(node, "d") == "true") {
            return "is disabled";
        }
        if (flow != nullptr && getText(*flow, "disabled") == "true") {
            return "is in a disabled flow";
        }
        if (broker != nullptr && getText(*broker, "d") == "true") {
            return "has a disabled broker node";
        }
        return std::nullopt;
    }

    void readMqttNode(const Literal& node) {
        const Literal* topic = node.findMember("topic");
        const std::size_t offset = (topic != nullptr ? topic : &node)->span.begin;
        if (const auto cause = findDisabledCause(node)) {
            addLineNote(m_document, m_text, offset,
                        std::format("The mqtt in node for {} {}, so it does not subscribe.",
                                    quoteExcerpt(getLiteralText(topic)), *cause));
        } else if (getText(node, "inputs") == "1") {
            m_dynamicNodeIds.insert(getText(node, "id"));
            m_document.hasUnlistedRules = true;
            addLineNote(m_document, m_text, offset,
                        "The mqtt in node subscribes dynamically, to the msg.topic of its input. Only the "
                        "topics of inject nodes that are wired directly to it are listed.");
        } else if (topic != nullptr && topic->kind == Kind::String) {
            addSubscription(node, *topic);
        } else {
            addLineNote(m_document, m_text, offset, "The mqtt in node has no topic.");
        }
    }

    bool isWiredToDynamicNode(const Literal& node) const {
        return std::ranges::any_of(getArrayItems(node.findMember("wires")), [&](const Literal& output) {
            return std::ranges::any_of(getArrayItems(&output),
                                       [&](const Literal& id) { return m_dynamicNodeIds.contains(id.text); });
        });
    }

    void readInjectNode(const Literal& node) {
        bool isSubscribeAction = false;
        const Literal* topic = nullptr;
        for (const Literal& property : getArrayItems(node.findMember("props"))) {
            const bool isString = getText(property, "vt") == "str";
            if (isString && getText(property, "p") == "action") {
                isSubscribeAction = getText(property, "v") == "subscribe";
            } else if (isString && getText(property, "p") == "topic") {
                // The editor stores a string topic in the node, and omits it from the property.
                topic =
                    property.findMember("v") != nullptr ? property.findMember("v") : node.findMember("topic");
            }
        }
        if (isSubscribeAction && topic != nullptr && topic->kind == Kind::String &&
            isWiredToDynamicNode(node)) {
            addSubscription(node, *topic);
        }
    }

    void addSubscription(const Literal& node, const Literal& topic) {
        std::string section;
        if (const Literal* flow = findLinkedNode(node, "z")) {
            section = getText(*flow, "type") == "subflow" ? "subflow " + getText(*flow, "name")
                                                          : "flow " + getText(*flow, "label");
        }
        m_document.addRule(
            {getText(node, "name"),
             &mqtt::getDialect(),
             topic.text,
             Semantics::Manual,
             {.section = std::move(section), .application = std::string(nodeRedId)}},
            m_containerNames.makeUniqueName(std::format("nodes[id={}].topic", getText(node, "id"))),
            {topic.span, Quoting::DoubleQuoted});
    }

    std::string_view m_text;
    std::vector<const Literal*> m_nodes;
    std::map<std::string, const Literal*> m_nodesById;
    std::set<std::string> m_dynamicNodeIds;
    ContainerNames m_containerNames;
    RuleDocument m_document{.formatDescription = "a Node-RED flow"};
};

RuleDocumentResult readNodeRedFlow(std::string_view text, const Dialect* /*dialect*/) {
    const LiteralResult root = readLiteral(text, Syntax::Json);
    if (!root) {
        return std::unexpected(formatJsonErrorWithoutText(root.error(), text));
    }
    return NodeRedReader(text).readFlows(*root);
}

} // namespace

RuleFormat makeNodeRedFormat() {
    return {nodeRedId, isNodeRedFlow, readNodeRedFlow};
}

} // namespace matchbench
