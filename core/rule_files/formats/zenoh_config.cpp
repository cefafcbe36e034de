// Reads Zenoh 1.x configuration files, in JSON5 or YAML.
#include "core/access/config_detection.h"
#include "core/access/zenoh_schema.h"
#include "core/dialects/zenoh/zenoh.h"
#include "core/rule_files/formats/config_reading.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>

namespace matchbench {
namespace {

constexpr std::string_view zenohIncludeId = "zenoh-include";

bool isZenohConfig(std::string_view text, const QString& path) {
    return hasZenohEvidence(text, path.toLower().toStdString());
}

std::vector<std::string> getArrayStrings(const Literal* list) {
    std::vector<std::string> texts;
    std::ranges::transform(getArrayItems(list), std::back_inserter(texts), &Literal::text);
    return texts;
}

std::vector<std::string> listMemberNames(const Literal& object) {
    std::vector<std::string> names;
    for (std::size_t i = 0; object.kind == Kind::Object && i < object.items.size(); i += 2) {
        names.push_back(object.items[i].text);
    }
    return names;
}

// The settings of an access_control block, and which subjects its policies give each rule.
class AccessControlIndex {
public:
    explicit AccessControlIndex(const Literal* block) {
        if (block == nullptr) {
            return;
        }
        m_isDisabled = getLiteralText(block->findMember("enabled")) != "true";
        const Literal* defaultPermission = block->findMember("default_permission");
        m_defaultPermission = defaultPermission != nullptr ? defaultPermission->text : "deny";
        for (const Literal& subject : getArrayItems(block->findMember("subjects"))) {
            m_subjectsById.emplace(getLiteralText(subject.findMember("id")),
                                   toJson(subject.toValue().getView()));
        }
        std::set<std::string> idsWithRules;
        for (const Literal& policy : getArrayItems(block->findMember("policies"))) {
            const std::vector<std::string>& subjectIds =
                m_subjectIdsByPolicy.emplace_back(getArrayStrings(policy.findMember("subjects")));
            const std::span<const Literal> ruleIds = getArrayItems(policy.findMember("rules"));
            for (const Literal& ruleId : ruleIds) {
                m_policiesByRuleId[ruleId.text].push_back(m_subjectIdsByPolicy.size() - 1);
            }
            idsWithRules.insert(subjectIds.begin(), ruleIds.empty() ? subjectIds.begin() : subjectIds.end());
        }
        std::vector<std::string> subjectsWithoutRules;
        for (const auto& [id, subject] : m_subjectsById) {
            if (m_defaultPermission == "allow" && !idsWithRules.contains(id)) {
                subjectsWithoutRules.push_back(subject);
            }
        }
        m_subjectsWithoutRules = SharedStringList(std::move(subjectsWithoutRules));
    }

    bool isDisabled() const { return m_isDisabled; }

    // Zenoh rejects an enabled block whose policies name an undefined rule or subject.
    void reportUndefinedIds(const std::set<std::string>& ruleIds, std::vector<std::string>& errors) const {
        for (const auto& [id, policyIndices] : m_policiesByRuleId) {
            if (!m_isDisabled && !ruleIds.contains(id)) {
                errors.push_back(
                    std::format("A policy names the rule {}, which is not defined.", quoteJsonString(id)));
            }
        }
        for (const std::string& id : m_subjectIdsByPolicy | std::views::join) {
            if (!m_isDisabled && !m_subjectsById.contains(id)) {
                errors.push_back(
                    std::format("A policy names the subject {}, which is not defined.", quoteJsonString(id)));
            }
        }
    }

    void setRuleAttributes(const std::string& ruleId, AccessRuleAttributes& attributes) {
        // Rules with the same policies share one list, so that a policy with n rules and n subjects costs
        // O(n).
        const auto [cached, isNew] = m_subjectsByPolicies.try_emplace(m_policiesByRuleId[ruleId]);
        if (isNew) {
            cached->second = collectSubjects(cached->first);
        }
        attributes.subjects = cached->second;
        attributes.defaultPermission = m_defaultPermission;
        attributes.isDisabled = m_isDisabled;
        attributes.subjectsWithoutRules = m_subjectsWithoutRules;
    }

private:
    SharedStringList collectSubjects(std::span<const std::size_t> policyIndices) const {
        std::set<std::string> subjects;
        for (const std::size_t policyIndex : policyIndices) {
            for (const std::string& id : m_subjectIdsByPolicy[policyIndex]) {
                for (auto [entry, end] = m_subjectsById.equal_range(id); entry != end; ++entry) {
                    subjects.insert(entry->second);
                }
            }
        }
        return SharedStringList({subjects.begin(), subjects.end()});
    }

    bool m_isDisabled = false;
    std::string m_defaultPermission;
    std::multimap<std::string, std::string> m_subjectsById;
    std::vector<std::vector<std::string>> m_subjectIdsByPolicy;
    std::map<std::string, std::vector<std::size_t>> m_policiesByRuleId;
    std::map<std::vector<std::size_t>, SharedStringList> m_subjectsByPolicies;
    SharedStringList m_subjectsWithoutRules;
};

bool isKeyExpressionMember(std::string_view name) {
    return name == "key_expr" || name == "key_exprs";
}

// Identifies an object in an array by its id, or else by its settings. Its index would change when another is
// inserted before it.
std::string formatElementSelector(const Literal& element) {
    if (const Literal* id = element.findMember("id")) {
        return std::format("[id={}]", id->text);
    }
    std::vector<std::string> settings;
    for (std::size_t i = 0; element.kind == Kind::Object && i < element.items.size(); i += 2) {
        if (!isKeyExpressionMember(element.items[i].text) && element.items[i].text != "rules") {
            settings.push_back(element.items[i].text + '=' +
                               toJson(element.items[i + 1].toValue().getView(), MemberOrder::Sorted));
        }
    }
    std::ranges::sort(settings);
    return formatHashSelector(joinStrings(settings, ","));
}

class ConfigReader {
public:
    ConfigReader(std::string_view text, const Literal& root, bool isYaml)
        : m_text(text), m_isYaml(isYaml), m_accessControl(root.findMember("access_control")) {
        visitValue(root, {}, {}, {}, {});
        if (const Literal* prefix = root.findMember("namespace");
            prefix != nullptr && !prefix->text.empty()) {
            addLineNote(
                m_document, m_text, prefix->span.begin,
                std::format("The namespace {} prefixes the keys of this node's own sessions. The rules "
                            "are listed without it.",
                            quoteExcerpt(prefix->text)));
        }
    }

    RuleDocument takeDocument() {
        m_accessControl.reportUndefinedIds(m_accessRuleIds, m_document.engineErrors);
        if (m_accessControl.isDisabled() && !m_accessRuleIds.empty()) {
            m_document.notes.emplace_back(
                "access_control is not enabled in this file, so its rules have no effect.");
        }
        return std::move(m_document);
    }

private:
    // The "id", "flows" and "messages" members of `object` are inherited by all of its descendants.
    SavedRule applyObjectAttributes(const Literal& object, SavedRule inherited) {
        AccessRuleAttributes& attributes = inherited.accessAttributes;
        if (const Literal* id = object.findMember("id")) {
            inherited.name = id->text;
        }
        if (const Literal* flows = object.findMember("flows")) {
            attributes.flows = getArrayStrings(flows);
        }
        if (const Literal* messageKinds = object.findMember("messages")) {
            attributes.messageKinds = getArrayStrings(messageKinds);
        }
        const Literal* keyExpressions = object.findMember("key_exprs");
        // An access rule that was copied without its block is still a permission.
        if (const Literal* permission = object.findMember("permission");
            permission != nullptr && keyExpressions != nullptr) {
            attributes.permission = toLowerCase(permission->text);
        }
        if (attributes.section == "access_control" && keyExpressions != nullptr) {
            m_accessRuleIds.insert(inherited.name);
            m_accessControl.setRuleAttributes(inherited.name, attributes);
            if (attributes.subjects.empty()) {
                m_document.notes.push_back(std::format("No policy names the rule {}, so it has no effect.",
                                                       quoteJsonString(inherited.name)));
            }
            if (keyExpressions->span.empty() ||
                (keyExpressions->kind == Kind::Array && keyExpressions->items.empty())) {
                m_document.engineErrors.push_back(
                    std::format("The rule {} has an empty key_exprs list, which Zenoh rejects.",
                                quoteJsonString(inherited.name)));
            }
        }
        return inherited;
    }

    ListItem makeListItem(const Literal& array, std::size_t index) const {
        return m_isYaml ? makeYamlListItem(m_text, array, index) : makeArrayItem(array, index);
    }

    void addRule(const Literal& value, SavedRule rule, const std::string& path, const ListItem& item) {
        if (value.kind != Kind::Null) {
            rule.dialect = &zenoh::getDialect();
            rule.text = value.kind == Kind::String ? value.text : value.span.getSubstring(m_text);
            // Of YAML's scalar styles, only the double-quoted one can hold any text in any position.
            const Quoting quoting =
                m_isYaml ? Quoting::DoubleQuoted : detectStringQuoting(m_text, value.span);
            m_document.addRule(std::move(rule), path, {value.span, quoting, item});
        }
    }

    // `objectItem` is the array element that a single key expression is a member of, if any.
    void addRules(const Literal& value, const SavedRule& rule, const std::string& path,
                  const ListItem& objectItem) {
        if (value.kind != Kind::Array) {
            addRule(value, rule, path, objectItem);
        }
        for (std::size_t i = 0; i < getArrayItems(&value).size(); ++i) {
            addRule(value.items[i], rule, path, makeListItem(value, i));
        }
    }

    void addInclude(const Literal& includePath, const Literal& object, const std::string& objectPath) {
        std::vector<std::string> siblingNames = listMemberNames(object);
        std::erase(siblingNames, "__config__");
        m_document.references.push_back({.path = includePath.text,
                                         .formatId = zenohIncludeId,
                                         .container = objectPath,
                                         .siblingNames = std::move(siblingNames)});
    }

    void visitValue(const Literal& value, std::string_view parentKey, const SavedRule& inherited,
                    const std::string& path, const ListItem& item) {
        for (std::size_t i = 0; i < getArrayItems(&value).size(); ++i) {
            if (const Literal& element = value.items[i]; !element.items.empty()) {
                ListItem elementItem = makeListItem(value, i);
                elementItem.canBeCopied = element.findMember("id") == nullptr; // An id must be unique.
                visitValue(element, parentKey, inherited, path + formatElementSelector(element), elementItem);
            }
        }
        if (value.kind != Kind::Object) {
            return;
        }
        const SavedRule objectContext = applyObjectAttributes(value, inherited);
        for (std::size_t i = 0; i < value.items.size(); i += 2) {
            const std::string& name = value.items[i].text;
            const std::string memberPath = path.empty() ? name : std::format("{}.{}", path, name);
            SavedRule memberContext = objectContext;
            if (parentKey.empty() || parentKey == "plugins") {
                memberContext.accessAttributes.section = name == "storages" ? "storage_manager" : name;
            } else if (parentKey == "storages") {
                memberContext.name = name;
            }
            const Literal& member = value.items[i + 1];
            if (isKeyExpressionMember(name) || isListedWord("generalise_subs generalise_pubs", name) ||
                (parentKey == "aggregation" && (name == "subscribers" || name == "publishers")) ||
                (parentKey == "filters" && name == "key" && path.starts_with("stats."))) {
                addRules(member, memberContext, memberPath, item);
            } else if (name == "__config__" && member.kind == Kind::String) {
                addInclude(member, value, path);
            } else {
                if (parentKey == "plugins" && isListedWord("ros2dds dds mqtt", name) &&
                    (member.findMember("allow") != nullptr || member.findMember("deny") != nullptr)) {
                    m_document.notes.push_back(
                        std::format("The allow and deny strings of the {} plugin are regular expressions, "
                                    "not key expressions, so they are not rules here.",
                                    name));
                }
                visitValue(member, name, memberContext, memberPath, {});
            }
        }
    }

    std::string_view m_text;
    bool m_isYaml;
    AccessControlIndex m_accessControl;
    std::set<std::string> m_accessRuleIds;
    RuleDocument m_document{.formatDescription = "a Zenoh configuration"};
};

RuleDocumentResult readConfig(std::string_view text, const Dialect* /*dialect*/) {
    const bool isYaml = isZenohYaml(text);
    const bool isSection = !isYaml && isJson5Section(text);
    LiteralResult root;
    if (isYaml) {
        root = readZenohYaml(text);
    } else {
        root = isSection ? readJson5Section(text) : readLiteral(text, Syntax::Json5);
    }
    if (!root) {
        return std::unexpected(formatDiagnosticWithPosition(root.error(), text));
    }
    RuleDocument document = ConfigReader(text, *root, isYaml).takeDocument();
    document.hasHashComments = isYaml;
    for (std::string& name : listMemberNames(*root)) {
        document.rootMemberNames.insert(std::move(name));
    }
    if (isSection) {
        document.notes.emplace_back("The text has no outer braces, so it is read as a section of a config.");
    }
    return document;
}

} // namespace

// A file that __config__ includes. It has the members of a plugin, so it is never detected.
RuleFormat makeZenohIncludeFormat() {
    return {zenohIncludeId, [](std::string_view, const QString&) { return false; }, readConfig};
}

RuleFormat makeZenohConfigFormat() {
    return {"zenoh-config", isZenohConfig, readConfig, false, [](const SavedRule& rule) {
                // Another plugin may give its key_expr any meaning.
                return std::ranges::contains(
                    std::array<std::string_view, 6>{"access_control", "aggregation", "downsampling",
                                                    "low_pass_filter", "qos", "storage_manager"},
                    rule.accessAttributes.section);
            }};
}

} // namespace matchbench
