#include "core/access/access_policy.h"

#include "core/access/access_formula.h"
#include "core/dialects/mqtt/mqtt.h"
#include "core/dialects/nats/nats.h"
#include "core/dialects/zenoh/zenoh.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>
#include <set>

namespace matchbench {
namespace {

BrokerVersion getVersionSeries(const BrokerVersion& version) {
    return {version.majorNumber, version.minorNumber, std::nullopt};
}

// Omits the rules for the subscription unless `includesSubscription`.
void collectFormulaRules(const AccessFormula& formula, bool includesSubscription,
                         std::vector<FormulaRule>& rules) {
    for (const FormulaRule& rule : formula.rules) {
        if ((includesSubscription || formula.operand == FormulaOperand::Key) &&
            !requiresWildcardSubscription(rule)) {
            rules.push_back(rule);
        }
    }
    for (const AccessFormula& child : formula.children) {
        collectFormulaRules(child, includesSubscription, rules);
    }
}

} // namespace

AccessDecision AccessPolicy::decideAccess(const AccessRequest& request) const {
    const BrokerModel model = getBrokerModel();
    if (model.procedureVersions.empty()) {
        return decideForVersion(request, {});
    }
    if (request.action == AccessAction::ZenohMessage && model.kind != BrokerKind::Zenoh) {
        return {AccessEffect::Unknown, std::format("{} has no action {}; use publish, subscribe or receive.",
                                                   model.name, request.messageKind)};
    }
    const auto versions = getAdmittedVersions(request.version);
    if (!versions) {
        return {AccessEffect::Unknown, versions.error()};
    }
    std::map<int, AccessDecision> decisionsByProcedure;
    std::vector<ConditionalDecision> possibilities;
    for (const BrokerVersion& version : *versions) {
        const auto [entry, isNew] = decisionsByProcedure.try_emplace(getProcedureId(version));
        if (isNew) {
            entry->second = decideForVersion(request, version);
        }
        if (possibilities.empty() || possibilities.back().decision.effect != entry->second.effect) {
            possibilities.push_back(
                {std::format("From {} {}", model.name, formatBrokerVersion(version)), entry->second});
        }
    }
    return mergeDecisions(possibilities, "The decision depends on the broker version.");
}

std::expected<std::vector<BrokerVersion>, std::string>
AccessPolicy::getAdmittedVersions(const std::optional<BrokerVersion>& version) const {
    const BrokerModel model = getBrokerModel();
    if (model.procedureVersions.empty()) {
        return std::unexpected(decideForVersion({}, {}).reason);
    }
    std::vector<BrokerVersion> versions;
    if (version) {
        const BrokerVersion series = getVersionSeries(*version);
        const BrokerVersion oldestSeries = getVersionSeries(model.procedureVersions.front());
        if (series < oldestSeries || series > model.newestSeries) {
            return std::unexpected(std::format(
                "{} {} is not modelled; versions {} to {} are.", model.name, formatBrokerVersion(*version),
                formatBrokerVersion(oldestSeries), formatBrokerVersion(model.newestSeries)));
        }
        versions.push_back({series.majorNumber, series.minorNumber, version->patchNumber.value_or(0)});
    }
    for (const BrokerVersion& procedureVersion : model.procedureVersions) {
        if (!version || getVersionSeries(procedureVersion) == *version) {
            versions.push_back(procedureVersion);
        }
    }
    return versions;
}

std::expected<std::vector<BrokerVersion>, std::string>
AccessPolicy::getDistinctVersions(const std::optional<BrokerVersion>& version) const {
    return getAdmittedVersions(version).transform([this](const std::vector<BrokerVersion>& versions) {
        std::set<int> procedureIds;
        std::vector<BrokerVersion> distinctVersions;
        for (const BrokerVersion& candidate : versions) {
            if (procedureIds.insert(getProcedureId(candidate)).second) {
                distinctVersions.push_back(candidate);
            }
        }
        return distinctVersions;
    });
}

const Dialect* AccessPolicy::getKeyDialect() const {
    switch (getBrokerKind()) {
    case BrokerKind::Mosquitto: return &mqtt::getDialect();
    case BrokerKind::Nats: return &nats::getDialect();
    case BrokerKind::Zenoh: return &zenoh::getDialect();
    case BrokerKind::Unmodelled: break;
    }
    return nullptr;
}

bool AccessPolicy::isConcreteKey(std::string_view key) const {
    const Dialect* dialect = getKeyDialect();
    if (dialect == nullptr || dialect->keySyntax->mayBeKeySet(key) ||
        !dialect->keySyntax->validateKey(key).empty()) {
        return false;
    }
    const Rule rule = compile(*dialect, std::string(key));
    return rule.isValid() && std::ranges::all_of(rule.getKeyPattern()->segments, [](const Segment& segment) {
               return segment.kind == Segment::Kind::Literal;
           });
}

std::vector<AccessOperation> AccessPolicy::getOperations() const {
    std::vector<AccessOperation> operations{
        {AccessAction::Publish}, {AccessAction::Subscribe}, {AccessAction::Receive}};
    if (getBrokerKind() == BrokerKind::Zenoh) {
        for (const std::string_view kind : zenohMessageKinds) {
            if (kind != "put" && kind != "declare_subscriber") {
                operations.push_back({AccessAction::ZenohMessage, kind, "ingress"});
            }
            operations.push_back({AccessAction::ZenohMessage, kind, "egress"});
        }
    }
    return operations;
}

std::vector<DecisionPattern> AccessPolicy::getDecisionPatterns(const AccessRequest& request) const {
    const auto versions = getDistinctVersions(request.version);
    if (!versions) {
        return {};
    }
    std::vector<DecisionPattern> patterns;
    FormulaContext context;
    const bool hasSubscription = request.action == AccessAction::Receive && request.subscription;
    if (hasSubscription) {
        std::string filter = *request.subscription;
        if (const std::size_t offset = filter.find_first_of(" \t\n\v\f\r");
            getBrokerKind() == BrokerKind::Nats && offset != notFound) {
            context.queue = trimWhitespace(std::string_view(filter).substr(offset));
            filter.resize(offset);
        }
        if (const Rule rule = compile(*getKeyDialect(), filter); rule.isValid()) {
            patterns.push_back(
                {*rule.getKeyPattern(), AccessEffect::Allow, {.description = "subscription " + filter}});
        }
    }
    std::vector<FormulaRule> rules;
    for (const BrokerVersion& version : *versions) {
        context.version = version;
        collectFormulaRules(makeFormula(request, context), !hasSubscription, rules);
    }
    std::set<std::tuple<const ConfigLine*, AccessEffect, const KeySyntax*, std::string>> visitedRules;
    for (const FormulaRule& rule : rules) {
        std::string text;
        for (const Segment& segment : rule.pattern->segments) {
            text.append(segment.text).push_back(rule.pattern->keySyntax->separator);
        }
        if (visitedRules.emplace(rule.line, rule.effect, rule.pattern->keySyntax, std::move(text)).second) {
            patterns.push_back({*rule.pattern, rule.effect, *rule.line});
        }
    }
    return patterns;
}

AccessFormula AccessPolicy::makeFormula(const AccessRequest& /*request*/,
                                        const FormulaContext& /*context*/) const {
    return makeConstantFormula(AccessEffect::Unknown);
}

AccessDecision mergeDecisions(std::span<const ConditionalDecision> possibilities, std::string_view cause) {
    const AccessDecision& first = possibilities.front().decision;
    if (std::ranges::all_of(possibilities, [&](const ConditionalDecision& possibility) {
            return possibility.decision.effect == first.effect;
        })) {
        return first;
    }
    AccessDecision merged{AccessEffect::Unknown, std::string(cause)};
    for (const auto& [condition, decision] : possibilities) {
        merged.reason +=
            std::format(" {}: {}. {}", condition, getEffectName(decision.effect), decision.reason);
        for (const ConfigLine& line : decision.decidingLines) {
            if (std::ranges::find(merged.decidingLines, line) == merged.decidingLines.end()) {
                merged.decidingLines.push_back(line);
            }
        }
    }
    return merged;
}

std::string_view getEffectName(AccessEffect effect) {
    switch (effect) {
    case AccessEffect::Allow: return "allow";
    case AccessEffect::Deny: return "deny";
    case AccessEffect::Unknown: break;
    }
    return "unknown";
}

std::string_view getActionName(const AccessRequest& request) {
    switch (request.action) {
    case AccessAction::Publish: return "publish";
    case AccessAction::Subscribe: return "subscribe";
    case AccessAction::Receive: return "receive";
    case AccessAction::ZenohMessage: break;
    }
    return request.messageKind;
}

AccessRequest makeAccessRequest(const AccessOperation& operation, AccessClient client) {
    return {std::move(client), operation.action, std::string(operation.messageKind),
            std::string(operation.flow)};
}

std::string formatBrokerVersion(const BrokerVersion& version) {
    return std::format("{}.{}{}", version.majorNumber, version.minorNumber,
                       version.patchNumber ? std::format(".{}", *version.patchNumber) : "");
}

std::expected<BrokerVersion, std::string> parseBrokerVersion(std::string_view text) {
    const std::vector<std::string_view> parts = splitString(text.substr(text.starts_with('v') ? 1 : 0), '.');
    std::vector<int> numbers;
    for (const std::string_view part : parts) {
        if (!part.empty() && part.size() <= 4 && std::ranges::all_of(part, isDigit)) {
            numbers.push_back(std::stoi(std::string(part)));
        }
    }
    if (numbers.size() != parts.size() || numbers.size() < 2 || numbers.size() > 3) {
        return std::unexpected(std::format("The version must be MAJOR.MINOR or MAJOR.MINOR.PATCH, found {}.",
                                           quoteExcerpt(text)));
    }
    return BrokerVersion{numbers[0], numbers[1],
                         numbers.size() == 3 ? std::optional(numbers[2]) : std::nullopt};
}

std::expected<AccessRequest, std::string> makeAccessRequest(std::string_view actionName,
                                                            std::string_view flow) {
    AccessRequest request;
    if (std::ranges::find(zenohMessageKinds, actionName) != zenohMessageKinds.end()) {
        if (flow != "ingress" && flow != "egress") {
            return std::unexpected(
                std::format("The action {} requires the flow ingress or egress.", actionName));
        }
        request.action = AccessAction::ZenohMessage;
        request.messageKind = actionName;
        request.flow = flow;
        return request;
    }
    if (actionName == "subscribe") {
        request.action = AccessAction::Subscribe;
    } else if (actionName == "receive") {
        request.action = AccessAction::Receive;
    } else if (actionName != "publish") {
        return std::unexpected(
            std::format("The action must be publish, subscribe, receive or a Zenoh message kind, found {}.",
                        quoteExcerpt(actionName)));
    }
    if (!flow.empty()) {
        return std::unexpected(
            std::format("A flow applies only to a Zenoh message kind, not to {}.", actionName));
    }
    return request;
}

} // namespace matchbench
