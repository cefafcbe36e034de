#include "core/access/dynsec_config.h"

#include "core/access/mosquitto_policy.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <cstdlib>
#include <format>

namespace matchbench {
namespace {

std::string_view getAclTypeName(AccessAction action) {
    if (action == AccessAction::Subscribe) {
        return "subscribe";
    }
    return action == AccessAction::Publish ? "publishClientSend" : "publishClientReceive";
}

void compileDynsecAcl(DynsecAcl& acl) {
    acl.pattern =
        acl.type == "subscribeliteral" ? makeLiteralTopicPattern(acl.filter) : parseAclFilter(acl.filter);
    if (acl.type == "publishclientsend") {
        acl.action = AccessAction::Publish;
    } else if (acl.type == "publishclientreceive") {
        acl.action = AccessAction::Receive;
    } else if (acl.type == "subscribeliteral") {
        acl.action = AccessAction::Subscribe;
    } else if (acl.type == "subscribepattern") {
        acl.action = AccessAction::Subscribe;
        acl.unreservedPattern = {&getUnreservedMqttSyntax(), acl.pattern.segments};
    }
}

// Reads members as cJSON does: names ignore case, and the first duplicate wins.
class DynsecReader {
public:
    explicit DynsecReader(const ConfigFile& file) : m_file(file) {}

    const Literal* findValue(const Literal& object, std::string_view name, Kind kind) const {
        for (std::size_t i = 0; i < object.items.size(); i += 2) {
            if (toLowerCase(object.items[i].text) == toLowerCase(name)) {
                requireKind(object.items[i + 1], name, kind);
                return &object.items[i + 1];
            }
        }
        return nullptr;
    }

    const std::string& getString(const Literal& object, std::string_view name) const {
        const Literal* value = findValue(object, name, Kind::String);
        if (value == nullptr) {
            throwUnsupportedConfig(m_file.locateValue(object),
                                   std::format("An entry without \"{}\" is not modelled.", name));
        }
        return value->text;
    }

    bool isTrue(const Literal& object, std::string_view name) const {
        const Literal* value = findValue(object, name, Kind::Boolean);
        return value != nullptr && value->text == "true";
    }

    int getPriority(const Literal& object, int defaultPriority) const {
        const Literal* value = findValue(object, "priority", Kind::Integer);
        if (value == nullptr) {
            return defaultPriority;
        }
        if (value->text.size() > 6 || std::abs(std::stoi(value->text)) > 100'000) {
            throwUnsupportedConfig(m_file.locateValue(*value), "A priority beyond 100,000 is not modelled.");
        }
        return std::stoi(value->text);
    }

    std::span<const Literal> getObjects(const Literal& object, std::string_view name) const {
        const Literal* array = findValue(object, name, Kind::Array);
        if (array == nullptr) {
            return {};
        }
        for (const Literal& item : array->items) {
            requireKind(item, name, Kind::Object);
        }
        return array->items;
    }

    // Maps each name in the list to its priority.
    std::map<std::string, int> readPriorities(const Literal& object, std::string_view listName,
                                              std::string_view memberName) const {
        std::map<std::string, int> priorities;
        for (const Literal& item : getObjects(object, listName)) {
            addUniqueEntry(priorities, item, memberName) = getPriority(item, -1);
        }
        return priorities;
    }

    DynsecReferences readRoleReferences(const Literal& object) const {
        DynsecReferences references;
        for (const auto& [name, priority] : readPriorities(object, "roles", "rolename")) {
            references.emplace(-priority, name);
        }
        return references;
    }

    template <class T>
    T& addUniqueEntry(std::map<std::string, T>& entries, const Literal& object,
                      std::string_view memberName) const {
        const auto [entry, isInserted] = entries.try_emplace(getString(object, memberName));
        if (!isInserted) {
            throwUnsupportedConfig(m_file.locateValue(object),
                                   std::format("A duplicate \"{}\" is not modelled.", memberName));
        }
        return entry->second;
    }

    DynsecRole readRole(const Literal& object) const {
        DynsecRole role;
        const std::string roleName = quoteExcerpt(getString(object, "rolename"));
        std::map<std::string, int> literalFilters;
        for (const Literal& item : getObjects(object, "acls")) {
            const std::string& type = getString(item, "acltype");
            DynsecAcl acl{toLowerCase(type), getString(item, "topic"),
                          isTrue(item, "allow") ? AccessEffect::Allow : AccessEffect::Deny,
                          getPriority(item, 0)};
            acl.line = m_file.locateValue(item, std::format("role {}: {} {} {}", roleName,
                                                            getEffectName(acl.effect), type, acl.filter));
            if (!isValidAclFilter(acl.filter)) {
                throwUnsupportedConfig(m_file.locateValue(item),
                                       "An ACL with an invalid topic filter is not modelled.");
            }
            if (acl.type == "subscribeliteral") {
                addUniqueEntry(literalFilters, item, "topic");
            }
            compileDynsecAcl(acl);
            role.acls.push_back(std::move(acl));
        }
        std::ranges::stable_sort(role.acls, {}, [](const DynsecAcl& acl) {
            return std::pair(acl.type != "subscribeliteral", -acl.priority);
        });
        if (const Literal* value = findValue(object, "allowwildcardsubs", Kind::Boolean);
            value != nullptr && value->text == "false") {
            role.wildcardProhibition =
                m_file.locateValue(*value, std::format("role {}: allowwildcardsubs false", roleName));
        }
        return role;
    }

private:
    void requireKind(const Literal& value, std::string_view name, Kind kind) const {
        if (value.kind != kind) {
            throwUnsupportedConfig(m_file.locateValue(value),
                                   std::format("Expected {} in \"{}\"; other types are not modelled.",
                                               describeKind(kind), name));
        }
    }

    const ConfigFile& m_file;
};

} // namespace

KeyPattern makeLiteralTopicPattern(std::string_view filter) {
    KeyPattern pattern = parseAclFilter(filter);
    for (Segment& level : pattern.segments) {
        level.kind = Segment::Kind::Literal;
    }
    return pattern;
}

DynsecConfig parseDynsecConfig(const ConfigFile& file) {
    DynsecConfig config;
    const DynsecReader reader(file);
    const Literal root = file.parseObject(Syntax::Json);
    for (const Literal& item : reader.getObjects(root, "roles")) {
        reader.addUniqueEntry(config.roles, item, "rolename") = reader.readRole(item);
    }
    for (const Literal& item : reader.getObjects(root, "clients")) {
        DynsecClient& client = reader.addUniqueEntry(config.clients, item, "username");
        client.line = file.locateValue(item, "client " + quoteExcerpt(reader.getString(item, "username")));
        client.isDisabled = reader.isTrue(item, "disabled");
        client.hasPassword = (reader.findValue(item, "password", Kind::String) != nullptr &&
                              reader.findValue(item, "salt", Kind::String) != nullptr &&
                              reader.findValue(item, "iterations", Kind::Integer) != nullptr) ||
                             reader.findValue(item, "encoded_password", Kind::String) != nullptr;
        if (const Literal* clientId = reader.findValue(item, "clientid", Kind::String)) {
            client.clientId = clientId->text;
        }
        client.roles = reader.readRoleReferences(item);
    }
    for (const Literal& item : reader.getObjects(root, "groups")) {
        const std::string& groupName = reader.getString(item, "groupname");
        reader.addUniqueEntry(config.rolesByGroup, item, "groupname") = reader.readRoleReferences(item);
        for (const auto& [username, priority] : reader.readPriorities(item, "clients", "username")) {
            if (const auto client = config.clients.find(username); client != config.clients.end()) {
                client->second.groups.emplace(-priority, groupName);
            }
        }
    }
    if (const Literal* group = reader.findValue(root, "anonymousGroup", Kind::String)) {
        config.anonymousClient.groups.emplace(0, group->text);
    }
    const Literal* defaults = reader.findValue(root, "defaultACLAccess", Kind::Object);
    for (const AccessAction action :
         {AccessAction::Publish, AccessAction::Subscribe, AccessAction::Receive}) {
        const std::string_view type = getAclTypeName(action);
        AccessDecision& decision = config.defaults[action];
        decision = {
            AccessEffect::Deny,
            std::format("No {} ACL of the client's roles matches, so defaultACLAccess decides", type)};
        const Literal* value =
            defaults != nullptr ? reader.findValue(*defaults, type, Kind::Boolean) : nullptr;
        decision.reason += value != nullptr ? "." : "; an omitted member denies.";
        if (value != nullptr) {
            decision.effect = value->text == "true" ? AccessEffect::Allow : AccessEffect::Deny;
            decision.decidingLines = {
                file.locateValue(*value, std::format("defaultACLAccess {}: {}", type, value->text))};
        }
    }
    return config;
}

} // namespace matchbench
