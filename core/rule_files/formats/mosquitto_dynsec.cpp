// The ACLs of the roles in the JSON file of mosquitto's dynamic security plugin.
#include "core/access/config_file.h"
#include "core/dialects/mqtt/mqtt.h"
#include "core/rule_files/formats/formats.h"
#include "core/text/strings.h"

#include <format>

namespace matchbench {
namespace {

bool isDynsecFile(std::string_view text, const QString& /*path*/) {
    if (!trimWhitespace(text).starts_with('{') ||
        !(contains(text, "\"rolename\"") || contains(text, "\"defaultACLAccess\""))) {
        return false;
    }
    // A JSON Lines capture has several top-level values. A file that is truncated or damaged has none.
    const LiteralResult root = readLiteralAt(text, 0, Syntax::Json, 1);
    return !root || (trimWhitespace(text.substr(root->span.end)).empty() &&
                     (root->findMember("roles") != nullptr || root->findMember("clients") != nullptr ||
                      root->findMember("defaultACLAccess") != nullptr));
}

std::string getDynsecText(const Literal& object, std::string_view name) {
    const Literal* value = object.findMember(name);
    return value != nullptr ? value->text : "";
}

void addDynsecRole(const Literal& role, RuleDocument& document) {
    const Literal* acls = role.findMember("acls");
    for (std::size_t i = 0; acls != nullptr && acls->kind == Kind::Array && i < acls->items.size(); ++i) {
        const Literal& acl = acls->items[i];
        const Literal* topic = acl.findMember("topic");
        if (topic == nullptr || topic->kind != Kind::String) {
            continue;
        }
        const std::string roleName = getDynsecText(role, "rolename");
        const std::string type = getDynsecText(acl, "acltype");
        document.addRule({{},
                          &mqtt::getDialect(),
                          topic->text,
                          Semantics::Manual,
                          {std::format("role {}, {}", roleName, type),
                           getDynsecText(acl, "allow") == "true" ? "allow" : "deny"}},
                         std::format("roles[rolename={}].acls[acltype={}]", roleName, type),
                         {topic->span, Quoting::DoubleQuoted, makeArrayItem(*acls, i)});
    }
}

RuleDocumentResult readDynsecFile(std::string_view text, const Dialect* /*dialect*/) {
    RuleDocument document{.formatDescription = "a mosquitto dynamic security file"};
    try {
        const Literal root = ConfigFile({}, std::string(text)).parseObject(Syntax::Json);
        if (const Literal* roles = root.findMember("roles"); roles != nullptr && roles->kind == Kind::Array) {
            for (const Literal& role : roles->items) {
                addDynsecRole(role, document);
            }
        }
    } catch (const ConfigError& error) {
        return std::unexpected(std::format("Line {}: {}", error.line.number, error.message));
    }
    return document;
}

} // namespace

RuleFormat makeMosquittoDynsecFormat() {
    return {"mosquitto-dynsec", isDynsecFile, readDynsecFile};
}

} // namespace matchbench
