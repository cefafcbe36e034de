#include "core/access/zenoh_config.h"

#include "core/access/zenoh_schema.h"
#include "core/dialects/zenoh/zenoh.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>

namespace matchbench {
namespace {

class ZenohAccessParser : ZenohSchemaReader {
public:
    explicit ZenohAccessParser(const ConfigFile& file) : ZenohSchemaReader(file) {}

    ZenohAccessConfig parseConfig() {
        const Literal root = parseRoot();
        const Literal* dictionary = &root;
        for (const std::string_view name : {"transport", "auth", "usrpwd", "dictionary_file"}) {
            dictionary = dictionary != nullptr ? dictionary->findMember(name) : nullptr;
        }
        if (dictionary != nullptr && dictionary->kind == Kind::String) {
            m_config.passwordDictionaryLines = {m_file.locateValue(*dictionary, "dictionary_file")};
        }
        if (const Literal* accessControl = findValue(root, "access_control", Kind::Object)) {
            parseAccessControl(*accessControl);
        }
        return std::move(m_config);
    }

private:
    using IndexById = std::map<std::string, std::size_t>;

    AccessEffect parsePermission(const Literal& value) const {
        if (value.text != "allow" && value.text != "deny") {
            rejectValue(value, "A permission must be allow or deny.");
        }
        return value.text == "allow" ? AccessEffect::Allow : AccessEffect::Deny;
    }

    void registerId(IndexById& indexes, const Literal& object) const {
        const Literal& id = getValue(object, "id", Kind::String);
        if (m_validatesReferences &&
            (trimWhitespace(id.text).empty() || !indexes.emplace(id.text, indexes.size()).second)) {
            rejectValue(id, "An id must be unique and not empty.");
        }
    }

    ZenohAccessRule parseRule(const Literal& object) {
        checkMembers(object, "id permission messages flows key_exprs");
        registerId(m_ruleIndexes, object);
        ZenohAccessRule rule{parsePermission(getValue(object, "permission", Kind::String))};
        for (const Literal& kind : getStrings(object, "messages", true)) {
            if (std::ranges::find(zenohMessageKinds, kind.text) == zenohMessageKinds.end()) {
                rejectValue(kind, "An entry of \"messages\" is not a message kind.");
            }
            rule.messageKinds.insert(kind.text);
        }
        for (const Literal& flow : getStrings(object, "flows", false)) {
            if (flow.text != "ingress" && flow.text != "egress") {
                rejectValue(flow, "A flow must be ingress or egress.");
            }
            rule.flows.insert(flow.text);
        }
        if (rule.flows.empty()) {
            rule.flows = {"ingress", "egress"};
        }
        const std::string label = std::format("rule {}: {} ", quoteExcerpt(object.findMember("id")->text),
                                              getEffectName(rule.effect));
        for (const Literal& expression : getStrings(object, "key_exprs", true)) {
            auto pattern = parseCanonicalKeyExpression(expression.text);
            if (!pattern) {
                rejectValue(expression, "A key expression is invalid or not in canonical form.");
            }
            rule.keyExpressions.emplace_back(std::move(*pattern),
                                             m_file.locateValue(expression, label + expression.text));
        }
        return rule;
    }

    ZenohSubject parseSubject(const Literal& object) {
        checkMembers(object, "id usernames cert_common_names interfaces link_protocols zids");
        registerId(m_subjectIndexes, object);
        ZenohSubject subject{
            m_file.locateValue(object, "subject " + quoteExcerpt(object.findMember("id")->text))};
        for (std::size_t i = 0; i < zenohAttributes.size(); ++i) {
            const std::string_view name = zenohAttributes[i].listName;
            for (const Literal& value : getStrings(object, name, false)) {
                if ((m_validatesReferences && trimWhitespace(value.text).empty()) ||
                    (name == "link_protocols" && !isZenohLinkProtocol(value.text))) {
                    rejectValue(value, std::format("An entry of \"{}\" is empty or invalid.", name));
                }
                if (name == "zids" && !isZenohId(value.text)) {
                    throwUnsupportedConfig(
                        m_file.locateValue(value),
                        "Only a zid in lowercase hexadecimal without leading zeros is modelled.");
                }
                subject.attributeValues[i].insert(value.text);
            }
        }
        return subject;
    }

    std::size_t resolveId(const IndexById& indexes, const Literal& id) const {
        if (!indexes.contains(id.text)) {
            rejectValue(id, "A policy refers to an id that is not defined.");
        }
        return indexes.at(id.text);
    }

    void parsePolicy(const Literal& object) {
        checkMembers(object, "id rules subjects");
        const auto ruleIds = getStrings(object, "rules", true, !m_validatesReferences);
        const auto subjectIds = getStrings(object, "subjects", true, !m_validatesReferences);
        const Literal* policyId = findValue(object, "id", Kind::String);
        if (!m_validatesReferences) {
            return;
        }
        if (policyId != nullptr && !m_policyIds.insert(policyId->text).second) {
            rejectValue(*policyId, "A policy id must be unique.");
        }
        for (const Literal& id : subjectIds) {
            m_config.subjects[resolveId(m_subjectIndexes, id)].policyIndexes.insert(
                m_config.ruleIndexesByPolicy.size());
        }
        std::vector<std::size_t>& ruleIndexes = m_config.ruleIndexesByPolicy.emplace_back();
        for (const Literal& id : ruleIds) {
            ruleIndexes.push_back(resolveId(m_ruleIndexes, id));
        }
    }

    void parseAccessControl(const Literal& object) {
        checkMembers(object, "enabled default_permission rules subjects policies");
        if (const Literal* enabled = findValue(object, "enabled", Kind::Boolean)) {
            m_config.isEnabled = enabled->text == "true";
            m_config.enabledLines = {m_file.locateValue(*enabled, "enabled: " + enabled->text)};
        }
        if (const Literal* permission = findValue(object, "default_permission", Kind::String)) {
            m_config.defaultEffect = parsePermission(*permission);
            m_config.defaultLines = {
                m_file.locateValue(*permission, "default_permission: " + permission->text)};
        }
        const auto getList = [&](std::string_view name) {
            const Literal* list = m_config.isEnabled ? &getValue(object, name, Kind::Array)
                                                     : findValue(object, name, Kind::Array);
            return list != nullptr ? std::span(list->items) : std::span<const Literal>();
        };
        m_validatesReferences = m_config.isEnabled && !getList("rules").empty() &&
                                !getList("subjects").empty() && !getList("policies").empty();
        for (const Literal& rule : getList("rules")) {
            m_config.rules.push_back(parseRule(rule));
        }
        for (const Literal& subject : getList("subjects")) {
            m_config.subjects.push_back(parseSubject(subject));
        }
        for (const Literal& policy : getList("policies")) {
            parsePolicy(policy);
        }
    }

    ZenohAccessConfig m_config;
    // Zenoh checks only the schema if access control is disabled or one of its lists is empty.
    bool m_validatesReferences = false;
    IndexById m_ruleIndexes;
    IndexById m_subjectIndexes;
    std::set<std::string> m_policyIds;
};

} // namespace

ZenohAccessConfig parseZenohAccessConfig(const ConfigFile& file) {
    return ZenohAccessParser(file).parseConfig();
}

bool isZenohTopLevelMember(std::string_view name) {
    return isListedWord("access_control adminspace aggregation connect downsampling gateway id listen "
                        "low_pass_filter metadata mode "
                        "namespace open plugins plugins_loading qos queries_default_timeout region_name "
                        "routing scouting stats "
                        "timestamping transport",
                        name);
}

bool isZenohLinkProtocol(std::string_view name) {
    return isListedWord("tcp udp tls quic serial unixpipe unixsock-stream vsock ws", name);
}

bool isZenohId(std::string_view text) {
    return !text.empty() && text.size() <= 32 && text[0] != '0' &&
           text.find_first_not_of("0123456789abcdef") == notFound;
}

std::optional<KeyPattern> parseCanonicalKeyExpression(const std::string& text) {
    const Rule rule = compile(zenoh::getDialect(), text);
    return rule.isValid() && getCanonicalForm(rule) == text ? std::optional(*rule.getKeyPattern())
                                                            : std::nullopt;
}

} // namespace matchbench
