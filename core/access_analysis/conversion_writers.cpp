#include "core/access_analysis/conversion_writers.h"

#include "core/dialects/mqtt/mqtt.h"
#include "core/dialects/nats/nats.h"
#include "core/dialects/zenoh/zenoh.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <set>

namespace matchbench {
namespace {

bool isWritableText(std::string_view text) {
    return isUtf8(text) && std::ranges::none_of(text, [](char c) {
               return static_cast<unsigned char>(c) < 0x20 || c == 0x7F;
           });
}

bool isWritableName(std::string_view text) {
    return !text.empty() && isWritableText(text) && trimWhitespace(text) == text;
}

// Returns the rules of `keySyntax` whose union is each pattern.
std::vector<std::string> formatGrantPatterns(const std::vector<GrantPattern>& grants,
                                             const KeySyntax& keySyntax) {
    std::vector<std::string> rules;
    for (const GrantPattern& grant : grants) {
        std::vector<std::string> segments;
        for (const Segment& segment : grant.pattern.segments) {
            if (segment.kind != Segment::Kind::ZeroOrMore) {
                segments.emplace_back(segment.kind == Segment::Kind::Literal ? segment.text
                                                                             : keySyntax.singleWildcard);
            } else if (!keySyntax.zeroOrMoreWildcard.empty()) {
                segments.emplace_back(keySyntax.zeroOrMoreWildcard);
            } else {
                if (!segments.empty() && segments.back() == keySyntax.singleWildcard) {
                    segments.pop_back();
                } else if (!segments.empty()) {
                    rules.push_back(joinStrings(segments, {&keySyntax.separator, 1}));
                }
                segments.emplace_back(keySyntax.oneOrMoreWildcard);
            }
        }
        rules.push_back(joinStrings(segments, {&keySyntax.separator, 1}));
    }
    removeDuplicates(rules);
    return rules;
}

// `indentation` is that of the line with the opening bracket.
std::string formatMultilineArray(std::span<const std::string> items, std::string_view indentation) {
    return items.empty() ? "[]"
                         : std::format("[\n{0}  {1}\n{0}]", indentation,
                                       joinStrings(items, std::format(",\n{}  ", indentation)));
}

std::string writeMosquittoAcl(std::span<const ClientGrants> clients) {
    const KeySyntax& keySyntax = *mqtt::getDialect().keySyntax;
    std::string text = "# Converted by Matchbench. Add each user to a password_file.\n";
    for (const ClientGrants& client : clients) {
        text += client.username ? std::format("\nuser {}\n", *client.username) : "\n# Anonymous clients\n";
        std::vector<std::string> denies = formatGrantPatterns(client.publish.denies, keySyntax);
        std::ranges::move(formatGrantPatterns(client.receive.denies, keySyntax), std::back_inserter(denies));
        removeDuplicates(denies);
        for (const std::string& filter : denies) {
            text += std::format("topic deny {}\n", filter);
        }
        const std::vector<std::string> writes = formatGrantPatterns(client.publish.allows, keySyntax);
        std::set<std::string> remainingWrites(writes.begin(), writes.end());
        for (const std::string& filter : formatGrantPatterns(client.receive.allows, keySyntax)) {
            text += std::format("topic {} {}\n", remainingWrites.erase(filter) != 0 ? "readwrite" : "read",
                                filter);
        }
        for (const std::string& filter : writes) {
            text += remainingWrites.contains(filter) ? std::format("topic write {}\n", filter) : "";
        }
    }
    return text;
}

std::string formatDynsecRole(const std::string& roleName, const ClientGrants& client) {
    std::vector<std::string> acls;
    for (const auto& [type, grants] : {std::pair{"publishClientSend", &client.publish},
                                       {"subscribePattern", &client.receive},
                                       {"publishClientReceive", &client.receive}}) {
        for (const bool isAllow : {false, true}) {
            for (const std::string& filter : formatGrantPatterns(isAllow ? grants->allows : grants->denies,
                                                                 *mqtt::getDialect().keySyntax)) {
                acls.push_back(JsonObject()
                                   .add("acltype", type)
                                   .add("topic", filter)
                                   .add("priority", isAllow ? 0 : 1)
                                   .add("allow", isAllow)
                                   .getText());
            }
        }
    }
    return std::format(R"({{"rolename":{},"acls":{}}})", quoteJsonString(roleName),
                       formatMultilineArray(acls, "    "));
}

std::string writeDynamicSecurity(std::span<const ClientGrants> clients) {
    std::vector<std::string> users;
    std::vector<std::string> groups;
    std::vector<std::string> roles;
    for (const ClientGrants& client : clients) {
        const std::string roleName = client.username ? "user-" + *client.username : "anonymous";
        const std::array roleReferences{JsonObject().add("rolename", roleName)};
        roles.push_back(formatDynsecRole(roleName, client));
        if (!client.username) {
            groups.push_back(
                JsonObject().add("groupname", "anonymous").add("roles", roleReferences).getText());
            continue;
        }
        // No known password has the all-zero PBKDF2 hash, so the user cannot connect until one is set.
        users.push_back(JsonObject()
                            .add("username", *client.username)
                            .add("roles", roleReferences)
                            .add("password", std::string(86, 'A') + "==")
                            .add("salt", std::string(16, 'A'))
                            .add("iterations", 101)
                            .getText());
    }
    return std::format(R"({{
  "defaultACLAccess": {{"publishClientSend":false,"publishClientReceive":false,"subscribe":false,"unsubscribe":true}},
  "clients": {},
  "groups": {},{}
  "roles": {}
}}
)",
                       formatMultilineArray(users, "  "), formatMultilineArray(groups, "  "),
                       groups.empty() ? "" : "\n  \"anonymousGroup\": \"anonymous\",",
                       formatMultilineArray(roles, "  "));
}

std::string quoteNatsString(std::string_view text) {
    return '"' + replaceAll(replaceAll(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::string formatNatsPermission(const Grants& grants) {
    if (grants.allows.empty()) { // An empty allow list would allow everything.
        return R"({ deny: [">"] })";
    }
    const auto formatList = [](const std::vector<GrantPattern>& patterns) {
        std::vector<std::string> subjects = formatGrantPatterns(patterns, *nats::getDialect().keySyntax);
        std::ranges::transform(subjects, subjects.begin(), quoteNatsString);
        return joinStrings(subjects, ", ");
    };
    return std::format("{{ allow: [{}]{} }}", formatList(grants.allows),
                       grants.denies.empty() ? "" : std::format(", deny: [{}]", formatList(grants.denies)));
}

std::string writeNatsConfig(std::span<const ClientGrants> clients) {
    // Without any user, the server would admit every client without restrictions.
    const std::array<ClientGrants, 1> anonymousOnly;
    clients = clients.empty() ? anonymousOnly : clients;
    const std::string anonymousName = quoteNatsString(selectAnonymousAlias(clients));
    std::string text = "# Converted by Matchbench. Each password is a malformed bcrypt hash that matches "
                       "nothing; replace it.\n"
                       "authorization {\n  users: [\n";
    for (const ClientGrants& client : clients) {
        text += std::format("    {{\n      user: {}\n{}      permissions: {{\n        publish: {}\n        "
                            "subscribe: {}\n      }}\n    }}\n",
                            client.username ? quoteNatsString(*client.username) : anonymousName,
                            client.username ? "      password: \"$2a$11$REPLACE\"\n" : "",
                            formatNatsPermission(client.publish), formatNatsPermission(client.receive));
    }
    return text + "  ]\n}\n" +
           (clients.front().username ? "" : std::format("no_auth_user: {}\n", anonymousName));
}

// Appends the rules of `client` to `rules`, and returns their ids.
std::vector<std::string> appendZenohRules(const std::string& subjectId, const ClientGrants& client,
                                          std::vector<std::string>& rules) {
    struct RuleKind {
        std::string_view name;
        const Grants& grants;
        std::string_view messageKind;
        std::string_view flow;
    };
    std::vector<std::string> ruleIds;
    // A declared publisher sends nothing unless it receives the declarations of matching subscribers.
    for (const RuleKind& kind : {RuleKind{"publish", client.publish, "put", "ingress"},
                                 {"discover-subscribers", client.publish, "declare_subscriber", "egress"},
                                 {"subscribe", client.receive, "declare_subscriber", "ingress"},
                                 {"receive", client.receive, "put", "egress"}}) {
        for (const std::string_view permission : {"deny", "allow"}) {
            const auto expressions =
                formatGrantPatterns(permission == "allow" ? kind.grants.allows : kind.grants.denies,
                                    *zenoh::getDialect().keySyntax);
            if (!expressions.empty()) {
                ruleIds.push_back(std::format("{} {} {}", subjectId, permission, kind.name));
                rules.push_back(JsonObject()
                                    .add("id", ruleIds.back())
                                    .add("permission", permission)
                                    .add("messages", std::array{kind.messageKind})
                                    .add("flows", std::array{kind.flow})
                                    .add("key_exprs", expressions)
                                    .getText());
            }
        }
    }
    return ruleIds;
}

std::string writeZenohConfig(std::span<const ClientGrants> clients) {
    std::vector<std::string> rules;
    std::vector<std::string> subjects;
    std::vector<std::string> policies;
    for (const ClientGrants& client : clients) {
        const std::string subjectId = client.username ? "user-" + *client.username : "everyone";
        JsonObject subject = JsonObject().add("id", subjectId);
        if (client.username) {
            subject.add("usernames", std::array{*client.username});
        }
        subjects.push_back(subject.getText());
        if (const auto ruleIds = appendZenohRules(subjectId, client, rules); !ruleIds.empty()) {
            policies.push_back(
                JsonObject().add("subjects", std::array{subjectId}).add("rules", ruleIds).getText());
        }
    }
    return std::format(
        R"(// Converted by Matchbench. Add each user to the file that transport.auth.usrpwd.dictionary_file names.
{{
  "access_control": {{
    "enabled": true,
    "default_permission": "deny",
    "rules": {},
    "subjects": {},
    "policies": {}
  }}
}}
)",
        formatMultilineArray(rules, "    "), formatMultilineArray(subjects, "    "),
        formatMultilineArray(policies, "    "));
}

} // namespace

const PolicyWriter* findPolicyWriter(std::string_view formatId) {
    static const std::array writers{
        // The parser trims a filter.
        PolicyWriter{
            "mosquitto-acl", BrokerKind::Mosquitto, mqtt::getDialect(), isWritableName,
            [](std::string_view text) { return isWritableText(text) && trimWhitespace(text) == text; },
            writeMosquittoAcl,
            "Credentials must be added: put each user in a password_file. Without one, any client can claim "
            "any username."},
        // Version 2.1 would substitute a placeholder.
        PolicyWriter{
            "mosquitto-dynsec", BrokerKind::Mosquitto, mqtt::getDialect(), isWritableName,
            [](std::string_view text) { return isWritableText(text) && text != "%u" && text != "%c"; },
            writeDynamicSecurity,
            "Credentials must be added: each password is a placeholder that matches nothing. Set it with "
            "mosquitto_ctrl dynsec setClientPassword, from an administrative client that you add."},
        PolicyWriter{"nats-config", BrokerKind::Nats, nats::getDialect(), isWritableName, isWritableText,
                     writeNatsConfig,
                     "Credentials must be added: each password is a placeholder that matches nothing. "
                     "Replace it with a bcrypt hash."},
        PolicyWriter{"zenoh-config", BrokerKind::Zenoh, zenoh::getDialect(), isWritableName, isWritableText,
                     writeZenohConfig,
                     "Credentials must be added: configure transport.auth.usrpwd with a dictionary_file. "
                     "Without it, no client has a username."}};
    const auto writer = std::ranges::find(writers, formatId, &PolicyWriter::formatId);
    return writer == writers.end() ? nullptr : &*writer;
}

std::string selectAnonymousAlias(std::span<const ClientGrants> clients) {
    std::string alias = "anonymous";
    while (std::ranges::contains(clients, alias, &ClientGrants::username)) {
        alias += '_';
    }
    return alias;
}

} // namespace matchbench
