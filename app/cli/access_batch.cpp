#include "app/cli/access_batch.h"

#include "app/cli/access_output.h"
#include "app/cli/console.h"
#include "core/access/policy_loader.h"

#include <algorithm>
#include <format>

namespace matchbench::cli {
namespace {

std::optional<std::string> findStringMember(const Literal& object, std::string_view name) {
    const Literal* value = object.findMember(name);
    if (value == nullptr || value->kind == Kind::Null) {
        return std::nullopt;
    }
    if (value->kind != Kind::String) {
        throw CommandError{std::format("\"{}\" must be a string.", name)};
    }
    return value->text;
}

std::string getStringMember(const Literal& object, std::string_view name) {
    std::optional<std::string> value = findStringMember(object, name);
    if (!value) {
        throw CommandError{std::format("The request needs \"{}\".", name)};
    }
    return std::move(*value);
}

AccessClient parseAccessClient(const Literal* client) {
    if (client == nullptr || client->kind == Kind::Null) {
        return {};
    }
    if (client->kind != Kind::Object) {
        throw CommandError{"\"client\" must be an object."};
    }
    // A misspelled member would otherwise yield the decision for a different client.
    for (std::size_t i = 0; i < client->items.size(); i += 2) {
        if (!isListedWord("username client_id interface link_protocol cert_common_name zid",
                          client->items[i].text)) {
            throw CommandError{"\"client\" may have only username, client_id, interface, link_protocol, "
                               "cert_common_name and zid."};
        }
    }
    return {.username = findStringMember(*client, "username"),
            .certCommonName = findStringMember(*client, "cert_common_name"),
            .clientId = findStringMember(*client, "client_id"),
            .interfaceName = findStringMember(*client, "interface"),
            .linkProtocol = findStringMember(*client, "link_protocol"),
            .zenohId = findStringMember(*client, "zid")};
}

std::string getFormatMember(const Literal& request) {
    std::string formatId = getStringMember(request, "format");
    if (std::ranges::find(accessFormatIds, formatId) == accessFormatIds.end()) {
        throw CommandError{"\"format\" must be mosquitto-acl, mosquitto-dynsec, mosquitto-conf, nats-config "
                           "or zenoh-config."};
    }
    return formatId;
}

} // namespace

AccessResponse answerAccessRequest(const Literal& request) {
    const std::string formatId = getFormatMember(request);
    AccessRequest accessRequest = unwrapOrThrow(makeAccessRequest(
        getStringMember(request, "action"), findStringMember(request, "flow").value_or("")));
    accessRequest.client = parseAccessClient(request.findMember("client"));
    accessRequest.key = getStringMember(request, "key");
    if (accessRequest.action == AccessAction::Receive) {
        accessRequest.subscription = findStringMember(request, "subscription");
    }
    if (const auto version = findStringMember(request, "version")) {
        accessRequest.version = unwrapOrThrow(parseBrokerVersion(*version));
    }
    const auto policy = loadAccessPolicy({"", getStringMember(request, "config")}, formatId);
    if (!policy) {
        return {"invalid-config", policy.error().message, getLineNumbers({policy.error().line}), {}};
    }
    const AccessDecision decision = (*policy)->decideAccess(accessRequest);
    return {getEffectName(decision.effect), decision.reason, getLineNumbers(decision.decidingLines),
            getLineNumbers(decision.overriddenLines)};
}

AccessDiffResponse answerAccessDiffRequest(const Literal& request) {
    const std::string formatId = getFormatMember(request);
    PolicyDiffOptions options;
    if (const auto version = findStringMember(request, "version")) {
        options.version = unwrapOrThrow(parseBrokerVersion(*version));
    }
    const auto oldPolicy = loadAccessPolicy({"", getStringMember(request, "old")}, formatId);
    const auto newPolicy = loadAccessPolicy({"", getStringMember(request, "new")}, formatId);
    if (!oldPolicy || !newPolicy) {
        const ConfigError& error = (oldPolicy ? newPolicy : oldPolicy).error();
        return {"unknown", std::format("The {} config is invalid at line {}. {}", oldPolicy ? "new" : "old",
                                       error.line.number, error.message)};
    }
    const PolicyDiff diff = diffPolicies(**oldPolicy, **newPolicy, options);
    return {getPolicyRelationName(diff.relation), explainPolicyDiff(diff),
            makeWitnessesJson(diff.differences), makeWitnessesJson(diff.possibleDifferences)};
}

} // namespace matchbench::cli
