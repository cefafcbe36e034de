#include "core/access/nats_mappings.h"

#include "core/access/nats_syntax.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <charconv>
#include <format>

namespace matchbench {
namespace {

// Returns a subject that matches every result of the destination `node`.
std::string widenMappingDestination(const NatsNode& node) {
    if (node.type != NatsNode::Type::String) {
        return ">";
    }
    std::vector<std::string> tokens;
    for (const std::string_view token : splitString(node.text, '.')) {
        const std::string lowerCaseToken = replaceAll(toLowerCase(token), " ", "");
        if ((token.size() > 1 && token[0] == '$' && !isLetter(token[1])) ||
            lowerCaseToken.starts_with("{{wildcard(") || lowerCaseToken.starts_with("{{partition(")) {
            tokens.emplace_back("*");
        } else if (contains(token, "{{")) { // The other functions may produce several tokens.
            tokens.emplace_back(">");
            break;
        } else {
            tokens.emplace_back(token);
        }
    }
    std::string subject = joinStrings(tokens, ".");
    return parseNatsSubscription(subject) && !contains(subject, ' ') ? subject : ">";
}

std::vector<std::string> collectMappingDestinations(const std::string& source, const NatsNode& node) {
    if (node.type != NatsNode::Type::Array && node.type != NatsNode::Type::Map) {
        return {widenMappingDestination(node)};
    }
    constexpr std::size_t maxDestinationCount = 100;
    if (node.items.size() > maxDestinationCount) {
        return {">"};
    }
    std::vector<std::string> destinations;
    std::int64_t totalWeight = 0;
    for (const NatsNode* item : node.type == NatsNode::Type::Array ? node.items : std::vector{&node}) {
        std::string destination = ">";
        int weight = 0;
        bool hasCluster = false;
        for (const auto& [name, member] : item->members) {
            const std::string& text = member.value->text;
            if (isListedWord("dest destination", toLowerCase(name))) {
                destination = widenMappingDestination(*member.value);
            } else if (toLowerCase(name) == "weight") {
                std::from_chars(text.data(), text.data() + text.size(), weight);
            } else {
                hasCluster = true;
            }
        }
        destinations.push_back(std::move(destination));
        // A cluster's destinations have their own total, whose remainder keeps the source subject.
        totalWeight += hasCluster ? -1'000'000 : weight;
    }
    if (totalWeight != 100) {
        destinations.push_back(source);
    }
    removeDuplicates(destinations);
    return destinations;
}

// `subject` may have wildcards. Returns Unknown unless one test settles every subject that it matches.
AccessDecision decidePublishToAll(const std::string& subject, const NatsPermissions& permissions) {
    const NatsPermission& permission = permissions.publish;
    const auto includesSubject = [&](const NatsEntry& entry) {
        return includesNatsSubject(entry.subject, subject);
    };
    const auto intersectsSubject = [&](std::string_view other) {
        return intersectsNatsSubject(other, subject);
    };
    if (const auto deny = std::ranges::find_if(*permission.deny, includesSubject);
        deny != permission.deny->end()) {
        return {AccessEffect::Deny, "A publish deny entry matches it.", {deny->line}};
    }
    if (permission.allow->empty() && permissions.responsesLine) {
        return {AccessEffect::Deny,
                "With allow_responses, only replies are allowed.",
                {*permissions.responsesLine}};
    }
    if (!permission.allow->empty() &&
        std::ranges::none_of(*permission.allow, intersectsSubject, &NatsEntry::subject)) {
        return {AccessEffect::Deny, "No entry of the publish allow list matches it.", {permission.allowLine}};
    }
    const auto allow = std::ranges::find_if(*permission.allow, includesSubject);
    if ((!permission.allow->empty() && allow == permission.allow->end()) ||
        std::ranges::any_of(*permission.deny, intersectsSubject, &NatsEntry::subject) ||
        std::ranges::any_of(std::array{"_GR_.>", "$NRG.>", "$MQTT.>"}, intersectsSubject)) {
        return {AccessEffect::Unknown,
                "Only some such subjects may be allowed; decide the mapped subject instead."};
    }
    return {AccessEffect::Allow, "The permissions allow it.",
            permission.allow->empty() ? std::vector<ConfigLine>() : std::vector{allow->line}};
}

} // namespace

NatsMappingList parseNatsMappings(const NatsNode& node, const ConfigLine& line) {
    std::vector<NatsMapping> mappings;
    if (node.type == NatsNode::Type::Environment) {
        mappings.push_back({parseNatsPattern(">"), {">"}, {line.path, line.number, "mappings"}});
    } else if (node.type != NatsNode::Type::Map) {
        throwInvalidConfig(line, "Expected a block in braces.");
    }
    for (const auto& [source, member] : node.members) {
        if (!parseNatsSubscription(source) || contains(source, ' ')) {
            throwInvalidConfig(member.line, "The source of a mapping is not a valid subject.");
        }
        mappings.push_back({parseNatsPattern(source),
                            collectMappingDestinations(source, *member.value),
                            {member.line.path, member.line.number, "mapping of " + source}});
    }
    return std::make_shared<const std::vector<NatsMapping>>(std::move(mappings));
}

AccessDecision decideMappedPublish(const NatsMapping& mapping, const NatsPermissions& permissions) {
    std::vector<ConditionalDecision> possibilities;
    for (const std::string& destination : mapping.destinations) {
        AccessDecision decision = decidePublishToAll(destination, permissions);
        decision.reason.insert(0, std::format("The subject is mapped to {} before permissions are checked. ",
                                              quoteExcerpt(destination)));
        decision.decidingLines.insert(decision.decidingLines.begin(), mapping.line);
        possibilities.push_back({"For " + quoteExcerpt(destination), std::move(decision)});
    }
    return mergeDecisions(possibilities, "The mapping has several destinations.");
}

AccessDecision applyNatsMappings(const NatsUser& user, const AccessRequest& request,
                                 AccessDecision unmappedDecision) {
    std::vector<ConditionalDecision> possibilities;
    for (const NatsMapping& mapping : *user.mappings) {
        if (request.action == AccessAction::Subscribe || !mapping.source.matches(request.key)) {
            continue;
        }
        if (request.action == AccessAction::Publish) {
            possibilities.push_back({std::format("With line {}", mapping.line.number),
                                     decideMappedPublish(mapping, user.permissions)});
        } else if (unmappedDecision.effect == AccessEffect::Allow) {
            return {
                AccessEffect::Unknown,
                "The permissions allow this, but a message that is published on the subject is mapped, so "
                "it may be delivered on another subject.",
                {mapping.line}};
        }
    }
    if (possibilities.empty()) {
        return unmappedDecision;
    }
    return mergeDecisions(possibilities,
                          "Several mappings match, and the server selects one in random order.");
}

AccessFormula makeMappedFormula(const NatsUser& user, AccessAction action, AccessFormula unmappedFormula) {
    if (user.mappings->empty() || action == AccessAction::Subscribe) {
        return unmappedFormula;
    }
    // ClientTraits::unmodelledSettings differs unless the external conditions of two configs are equal.
    AccessFormula isUnmapped{.defaultEffect = AccessEffect::Allow, .hasExternalCondition = true};
    AccessFormula someMappingMayAllow{.hasExternalCondition = true};
    AccessFormula everyMappingAllows;
    for (const NatsMapping& mapping : *user.mappings) {
        const auto makeRule = [&](AccessEffect effect) {
            return FormulaRule{borrowPattern(mapping.source), effect, &mapping.line};
        };
        if (action == AccessAction::Receive) {
            isUnmapped.rules.push_back(makeRule(AccessEffect::Unknown));
            continue;
        }
        isUnmapped.rules.push_back(makeRule(AccessEffect::Deny));
        const AccessEffect effect = decideMappedPublish(mapping, user.permissions).effect;
        if (effect != AccessEffect::Deny) {
            someMappingMayAllow.rules.push_back(makeRule(AccessEffect::Unknown));
        }
        everyMappingAllows.rules.push_back(
            makeRule(effect == AccessEffect::Allow ? effect : AccessEffect::Deny));
    }
    std::ranges::stable_partition(everyMappingAllows.rules,
                                  [](const FormulaRule& rule) { return rule.effect == AccessEffect::Deny; });
    AccessFormula formula =
        combineFormulas(AccessFormula::Kind::AllOf, std::move(isUnmapped), std::move(unmappedFormula));
    if (action == AccessAction::Receive) {
        return formula;
    }
    return combineFormulas(AccessFormula::Kind::AnyOf, std::move(everyMappingAllows),
                           std::move(someMappingMayAllow), std::move(formula));
}

} // namespace matchbench
