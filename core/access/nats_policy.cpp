// nats-server's permission checks.
#include "core/access/access_formula.h"
#include "core/access/nats_mappings.h"
#include "core/dialects/nats/nats.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <set>

namespace matchbench {
namespace {

// The maintained series received these changes in different patch releases.
struct NatsBehavior {
    // A plain deny is checked on delivery for every wildcard subscription, and queue entries cannot cancel
    // it.
    bool enforcesPlainDenies = false;
    bool checksQueuesOnDelivery = false;
    bool starExcludesFullWildcard = false; // An entry's * does not match a subscription's >.
    bool hasSystemAccountBypass = false;   // See NatsConfig::hasSystemAccountBypass.

    explicit NatsBehavior(BrokerVersion version) {
        const auto isAtLeast = [&](int minorNumber, int patchNumber) {
            return version.minorNumber == minorNumber && version.patchNumber >= patchNumber;
        };
        enforcesPlainDenies = isAtLeast(11, 16) || isAtLeast(12, 7) || version.minorNumber >= 14;
        checksQueuesOnDelivery = isAtLeast(12, 14) || isAtLeast(14, 4) || version.minorNumber >= 15;
        starExcludesFullWildcard = isAtLeast(14, 11) || isAtLeast(15, 4);
        hasSystemAccountBypass = version.minorNumber <= 10 && !isAtLeast(9, 23) && !isAtLeast(10, 2);
    }
};

enum class QueueMatch : std::uint8_t { Plain, SameQueue, OtherQueue, NotApplicable };

QueueMatch classifyNatsQueue(const NatsEntry& entry, const std::string& queue) {
    if (entry.queue.empty()) {
        return QueueMatch::Plain;
    }
    if (queue.empty()) {
        return QueueMatch::NotApplicable;
    }
    return entry.queue == queue || includesNatsSubject(entry.queue, queue) ? QueueMatch::SameQueue
                                                                           : QueueMatch::OtherQueue;
}

struct NatsMatches {
    std::vector<ConfigLine> plainLines;
    std::vector<ConfigLine> sameQueueLines;
    std::vector<ConfigLine> otherQueueLines;

    bool hasQueueEntries() const { return !sameQueueLines.empty() || !otherQueueLines.empty(); }
    // Queue entries for the subject replace the plain entries.
    const std::vector<ConfigLine>& getEffectiveLines() const {
        return hasQueueEntries() ? sameQueueLines : plainLines;
    }
};

// Without `requiresInclusion`, the wildcards of `target` are compared as ordinary tokens.
NatsMatches findNatsMatches(const NatsEntryList& entries, const NatsSubscription& target,
                            bool requiresInclusion) {
    NatsMatches matches;
    for (const NatsEntry& entry : *entries) {
        if (!(requiresInclusion ? includesNatsSubject(entry.subject, target.subject)
                                : entry.pattern.matches(target.subject))) {
            continue;
        }
        if (entry.queue.empty()) {
            matches.plainLines.push_back(entry.line);
        } else if (!target.queue.empty()) {
            const bool isSameQueue = classifyNatsQueue(entry, target.queue) == QueueMatch::SameQueue;
            (isSameQueue ? matches.sameQueueLines : matches.otherQueueLines).push_back(entry.line);
        }
    }
    return matches;
}

AccessDecision applyNatsPermission(const NatsPermission& permission, std::string_view actionName,
                                   const NatsSubscription& target, NatsBehavior behavior) {
    const NatsMatches allows = findNatsMatches(permission.allow, target, behavior.starExcludesFullWildcard);
    const NatsMatches denies = findNatsMatches(permission.deny, target, behavior.starExcludesFullWildcard);
    const std::vector<ConfigLine>& denyLines = behavior.enforcesPlainDenies && !denies.plainLines.empty()
                                                   ? denies.plainLines
                                                   : denies.getEffectiveLines();
    if (!denyLines.empty()) {
        return {AccessEffect::Deny,
                std::format("A {} deny entry matches, which overrides allow entries.", actionName), denyLines,
                allows.getEffectiveLines()};
    }
    if (!permission.allow->empty() && allows.getEffectiveLines().empty()) {
        if (allows.hasQueueEntries()) {
            return {AccessEffect::Deny,
                    "The allow list has queue entries for the subject, and none matches the queue.",
                    allows.otherQueueLines, allows.plainLines};
        }
        std::string reason = std::format("No entry of the {} allow list matches.", actionName);
        if (const auto entry = std::ranges::find_if(*permission.allow,
                                                    [&](const NatsEntry& other) {
                                                        return target.queue.empty() && !other.queue.empty() &&
                                                               other.pattern.matches(target.subject);
                                                    });
            entry != permission.allow->end()) {
            reason += std::format(" The entry {} applies only to a queue subscription. Give one as 'SUBJECT "
                                  "QUEUE', or for receive with --subscription 'SUBJECT QUEUE'.",
                                  quoteExcerpt(entry->subject + ' ' + entry->queue));
        }
        return {AccessEffect::Deny, std::move(reason), {permission.allowLine}};
    }
    AccessDecision decision{
        AccessEffect::Allow,
        permission.allow->empty()
            ? std::format("The {} allow list is absent or empty, and no deny entry applies.", actionName)
            : std::format("A {} allow entry matches, and no deny entry applies.", actionName),
        allows.getEffectiveLines(), denies.plainLines};
    if (!denies.plainLines.empty()) {
        decision.reason += " Deny entries for other queues cancel the plain deny entry in this version.";
    }
    return decision;
}

AccessDecision decideNatsPublish(const NatsPermissions& permissions, const std::string& subject,
                                 NatsBehavior behavior) {
    if (subject.starts_with("_GR_.")) {
        return {AccessEffect::Deny, "Subjects under _GR_. are reserved for gateways."};
    }
    AccessDecision decision = applyNatsPermission(permissions.publish, "publish", {subject, {}}, behavior);
    if (permissions.responsesLine && decision.effect == AccessEffect::Allow &&
        permissions.publish.allow->empty()) {
        decision = {AccessEffect::Deny,
                    "With allow_responses, an absent or empty publish allow list matches nothing.",
                    {*permissions.responsesLine}};
    }
    if (permissions.responsesLine && decision.effect == AccessEffect::Deny) {
        decision.reason +=
            " allow_responses still permits the reply subject of a request that the client received.";
    }
    return decision;
}

AccessDecision decideNatsSubscribe(const NatsPermission& permission, const NatsSubscription& subscription,
                                   NatsBehavior behavior) {
    if (subscription.queue == "_sys_") {
        return {AccessEffect::Deny, "The queue name _sys_ is reserved."};
    }
    return applyNatsPermission(permission, "subscribe", subscription, behavior);
}

AccessDecision decideNatsReceive(const NatsPermission& permission, const std::string& subject,
                                 const NatsSubscription& subscription, NatsBehavior behavior) {
    if (!parseNatsPattern(subscription.subject).matches(subject)) {
        return {AccessEffect::Deny, "The subscription does not match the subject."};
    }
    AccessDecision decision = decideNatsSubscribe(permission, subscription, behavior);
    if (decision.effect == AccessEffect::Deny) {
        decision.reason.insert(0, "The subscription is refused. ");
        return decision;
    }
    NatsMatches denies = findNatsMatches(permission.deny, {subject, subscription.queue}, false);
    if (behavior.checksQueuesOnDelivery) {
        denies.plainLines.insert(denies.plainLines.end(), denies.sameQueueLines.begin(),
                                 denies.sameQueueLines.end());
    }
    // Older servers compare an entry's whole text, including its queue name.
    const bool isDeliveryChecked =
        behavior.enforcesPlainDenies ||
        (hasNatsWildcard(subscription.subject) &&
         std::ranges::any_of(*permission.deny, [&](const NatsEntry& entry) {
             return includesNatsSubject(subscription.subject, entry.queue.empty()
                                                                  ? entry.subject
                                                                  : entry.subject + ' ' + entry.queue);
         }));
    if (isDeliveryChecked && !denies.plainLines.empty()) {
        return {AccessEffect::Deny,
                "The subscription is accepted, but a subscribe deny entry matches the message, so it is not "
                "delivered.",
                denies.plainLines, decision.decidingLines};
    }
    if (!denies.plainLines.empty()) {
        decision.reason = "The subscription is accepted. A deny entry matches the message, but this version "
                          "checks deliveries "
                          "only if a wildcard subscription of the connection includes a whole deny entry.";
        decision.overriddenLines = denies.plainLines;
    }
    return decision;
}

// Builds the formulas that correspond to the decideNats functions.
class NatsFormulaBuilder {
public:
    explicit NatsFormulaBuilder(const FormulaContext& context)
        : m_behavior(context.version), m_queue(context.queue) {}

    AccessFormula makePublishFormula(const NatsPermissions& permissions) const {
        static const KeyPattern gatewayPattern = parseNatsPattern("_GR_.>");
        static const ConfigLine gatewayLine{.description = "built-in: _GR_.> is reserved for gateways"};
        if (permissions.responsesLine && permissions.publish.allow->empty()) {
            return makeConstantFormula(AccessEffect::Deny);
        }
        AccessFormula formula = makePermissionFormula(permissions.publish, FormulaOperand::Key);
        formula.children.back().rules.push_back(
            {borrowPattern(gatewayPattern), AccessEffect::Deny, &gatewayLine});
        return formula;
    }

    AccessFormula makeSubscribeFormula(const NatsPermission& permission) const {
        return m_queue == "_sys_" ? makeConstantFormula(AccessEffect::Deny)
                                  : makePermissionFormula(permission, FormulaOperand::Subscription);
    }

    AccessFormula makeDeliveryFormula(const NatsPermission& permission) const {
        static const std::array wildcardPatterns{makeContainsPattern("*", *nats::getDialect().keySyntax),
                                                 makeContainsPattern(">", *nats::getDialect().keySyntax)};
        static const ConfigLine wildcardLine{.description = "built-in: the subscription has a wildcard"};
        AccessFormula denies = makeConstantFormula(AccessEffect::Allow);
        appendRules(denies, permission.deny, QueueMatch::Plain, AccessEffect::Deny);
        if (m_behavior.checksQueuesOnDelivery) {
            appendRules(denies, permission.deny, QueueMatch::SameQueue, AccessEffect::Deny);
        }
        if (m_behavior.enforcesPlainDenies || denies.rules.empty()) {
            return denies;
        }
        AccessFormula hasNoWildcard{.operand = FormulaOperand::Subscription,
                                    .defaultEffect = AccessEffect::Allow};
        AccessFormula includesNoDeny = hasNoWildcard;
        for (const KeyPattern& pattern : wildcardPatterns) {
            hasNoWildcard.rules.push_back({borrowPattern(pattern), AccessEffect::Deny, &wildcardLine});
        }
        for (const NatsEntry& entry : *permission.deny) {
            includesNoDeny.rules.push_back({entry.queue.empty()
                                                ? borrowPattern(entry.pattern)
                                                : std::make_shared<const KeyPattern>(
                                                      parseNatsPattern(entry.subject + ' ' + entry.queue)),
                                            AccessEffect::Deny, &entry.line, PatternRelation::IsIncludedBy});
        }
        return combineFormulas(AccessFormula::Kind::AnyOf, std::move(denies), std::move(hasNoWildcard),
                               std::move(includesNoDeny));
    }

    static AccessFormula makeInternalSubjectFormula(FormulaOperand operand) {
        static const std::array patterns{parseNatsPattern("$NRG.>"), parseNatsPattern("$MQTT.>")};
        static const ConfigLine line{.description = "built-in: newer servers restrict $NRG.> and $MQTT.>"};
        AccessFormula formula{
            .operand = operand, .defaultEffect = AccessEffect::Allow, .hasExternalCondition = true};
        for (const KeyPattern& pattern : patterns) {
            formula.rules.push_back({borrowPattern(pattern), AccessEffect::Unknown, &line});
        }
        return formula;
    }

private:
    void appendRules(AccessFormula& formula, const NatsEntryList& entries, QueueMatch queueMatch,
                     AccessEffect effect) const {
        const bool requiresInclusion =
            formula.operand == FormulaOperand::Subscription && m_behavior.starExcludesFullWildcard;
        if (m_queue.empty() && queueMatch != QueueMatch::Plain) {
            return;
        }
        for (const NatsEntry& entry : *entries) {
            if (classifyNatsQueue(entry, m_queue) == queueMatch) {
                formula.rules.push_back(
                    {borrowPattern(entry.pattern), effect, &entry.line,
                     requiresInclusion ? PatternRelation::Includes : PatternRelation::Matches});
            }
        }
    }

    AccessFormula makePermissionFormula(const NatsPermission& permission, FormulaOperand operand) const {
        AccessFormula allows{.operand = operand,
                             .defaultEffect =
                                 permission.allow->empty() ? AccessEffect::Allow : AccessEffect::Deny};
        appendRules(allows, permission.allow, QueueMatch::SameQueue, AccessEffect::Allow);
        appendRules(allows, permission.allow, QueueMatch::OtherQueue, AccessEffect::Deny);
        appendRules(allows, permission.allow, QueueMatch::Plain, AccessEffect::Allow);
        AccessFormula denies{.operand = operand, .defaultEffect = AccessEffect::Allow};
        appendRules(denies, permission.deny, QueueMatch::SameQueue, AccessEffect::Deny);
        if (!m_behavior.enforcesPlainDenies) {
            appendRules(denies, permission.deny, QueueMatch::OtherQueue, AccessEffect::Allow);
        }
        appendRules(denies, permission.deny, QueueMatch::Plain, AccessEffect::Deny);
        return combineFormulas(AccessFormula::Kind::AllOf, std::move(allows), std::move(denies));
    }

    NatsBehavior m_behavior;
    std::string m_queue;
};

// The connection types of `user`, and its permissions if they affect a request that is not decided by them.
std::string formatUndecidedSettings(const NatsUser& user) {
    std::string text = joinStrings(user.connectionTypes, " ");
    if ((user.connectionTypes.empty() || !user.fixedDecision) &&
        std::ranges::none_of(*user.mappings, [&](const NatsMapping& mapping) {
            return decideMappedPublish(mapping, user.permissions).effect == AccessEffect::Unknown;
        })) {
        return text;
    }
    for (const NatsPermission* permission : {&user.permissions.publish, &user.permissions.subscribe}) {
        for (const NatsEntryList& list : {permission->allow, permission->deny}) {
            for (const NatsEntry& entry : *list) {
                text += '\n' + entry.line.description;
            }
        }
    }
    return text;
}

class NatsPolicy final : public AccessPolicy {
public:
    explicit NatsPolicy(const ConfigFile& file) : m_config(parseNatsConfig(file)) {}

    std::vector<std::string> getUsernames() const override {
        std::vector<std::string> usernames;
        usernames.reserve(m_config.users.size());
        for (const auto& [username, user] : m_config.users) {
            usernames.push_back(username);
        }
        return usernames;
    }

    std::vector<std::string> getReferencedPaths() const override { return m_config.includedPaths; }
    std::vector<ConfigWarning> getWarnings() const override { return m_config.warnings; }

    std::vector<PermissionEntry> getPermissionEntries() const override {
        std::map<NatsEntryList, PermissionScope> scopes;
        const auto getLists = [](const NatsPermissions& permissions) {
            return std::array{permissions.publish.allow, permissions.publish.deny,
                              permissions.subscribe.allow, permissions.subscribe.deny};
        };
        for (const auto& [username, user] : m_config.users) {
            for (const NatsEntryList& list : getLists(user.permissions)) {
                scopes[list].usernames.push_back(username);
            }
        }
        for (const NatsEntryList& list : getLists(m_config.anonymousUser.permissions)) {
            scopes[list].includesAnonymous = true;
        }
        std::vector<PermissionEntry> entries;
        std::set<NatsEntryList> visitedLists;
        const auto addEntries = [&](const NatsEntryList& list, AccessEffect effect,
                                    const std::vector<AccessOperation>& operations) {
            if (!visitedLists.insert(list).second) {
                return;
            }
            const auto scope = std::make_shared<const PermissionScope>(std::move(scopes[list]));
            for (const NatsEntry& entry : *list) {
                entries.push_back({entry.line, effect, operations, scope, entry.subject, entry.pattern, false,
                                   false, entry.queue});
            }
        };
        for (const NatsPermissions& permissions : m_config.permissionBlocks) {
            addEntries(permissions.publish.allow, AccessEffect::Allow, {{AccessAction::Publish}});
            addEntries(permissions.publish.deny, AccessEffect::Deny, {{AccessAction::Publish}});
            const std::vector<AccessOperation> operations{{AccessAction::Subscribe}, {AccessAction::Receive}};
            addEntries(permissions.subscribe.allow, AccessEffect::Allow, operations);
            addEntries(permissions.subscribe.deny, AccessEffect::Deny, operations);
        }
        std::ranges::stable_sort(entries, {}, [](const PermissionEntry& entry) {
            return std::tie(entry.line.path, entry.line.number);
        });
        return entries;
    }

    ClientTraits getClientTraits(const AccessClient& client) const override {
        const NatsUser& user = findUser(client.username.value_or(""));
        ClientTraits traits{user.account, user.permissions.responsesLine.has_value()};
        for (const NatsEntryList& list :
             {user.permissions.subscribe.allow, user.permissions.subscribe.deny}) {
            for (const NatsEntry& entry : *list) {
                if (!entry.queue.empty()) {
                    traits.queuePatterns.push_back(entry.queue);
                }
            }
        }
        traits.userLine = user.line;
        if (!user.mappings->empty()) {
            traits.mappingLine = user.mappings->front().line;
        }
        traits.unmodelledSettings = m_config.routingDigest + formatUndecidedSettings(user);
        return traits;
    }

    AccessFormula makeFormula(const AccessRequest& request, const FormulaContext& context) const override {
        const NatsUser& user = findUser(request.client.username.value_or(""));
        if (const auto decision = decideConnection(user, context.version)) {
            return makeConstantFormula(decision->effect);
        }
        const NatsFormulaBuilder builder(context);
        AccessFormula formula = combineFormulas(
            AccessFormula::Kind::AllOf,
            NatsFormulaBuilder::makeInternalSubjectFormula(request.action == AccessAction::Subscribe
                                                               ? FormulaOperand::Subscription
                                                               : FormulaOperand::Key),
            makeMappedFormula(user, request.action,
                              request.action == AccessAction::Publish
                                  ? builder.makePublishFormula(user.permissions)
                                  : builder.makeSubscribeFormula(user.permissions.subscribe)));
        if (request.action == AccessAction::Receive) {
            formula.children.push_back(builder.makeDeliveryFormula(user.permissions.subscribe));
        }
        return formula;
    }

protected:
    int getProcedureId(BrokerVersion version) const override {
        const NatsBehavior behavior(version);
        return (behavior.enforcesPlainDenies ? 1 : 0) + (behavior.checksQueuesOnDelivery ? 2 : 0) +
               (behavior.starExcludesFullWildcard ? 4 : 0) + (behavior.hasSystemAccountBypass ? 8 : 0);
    }

    BrokerModel getBrokerModel() const override {
        static constexpr auto versions = std::to_array<BrokerVersion>({{2, 9, 0},
                                                                       {2, 9, 23},
                                                                       {2, 10, 0},
                                                                       {2, 10, 2},
                                                                       {2, 11, 16},
                                                                       {2, 12, 0},
                                                                       {2, 12, 7},
                                                                       {2, 12, 14},
                                                                       {2, 14, 0},
                                                                       {2, 14, 4},
                                                                       {2, 14, 11},
                                                                       {2, 15, 0},
                                                                       {2, 15, 4}});
        return {"nats-server", versions, {2, 15, std::nullopt}, BrokerKind::Nats};
    }

    AccessDecision decideForVersion(const AccessRequest& request, BrokerVersion version) const override {
        const auto target = parseNatsSubscription(request.key);
        if (!target || (request.action != AccessAction::Subscribe &&
                        (target->subject != request.key || hasNatsWildcard(request.key)))) {
            return {AccessEffect::Unknown, "The key is not a valid NATS subject for this action."};
        }
        const auto subscription = parseNatsSubscription(request.subscription.value_or(request.key));
        if (!subscription) {
            return {AccessEffect::Unknown, "The subscription is not a valid NATS subject."};
        }
        const NatsUser& user = findUser(request.client.username.value_or(""));
        if (auto connectionDecision = decideConnection(user, version)) {
            return std::move(*connectionDecision);
        }
        const NatsBehavior behavior(version);
        AccessDecision decision;
        if (request.action == AccessAction::Publish) {
            decision = decideNatsPublish(user.permissions, request.key, behavior);
        } else if (request.action == AccessAction::Subscribe) {
            decision = decideNatsSubscribe(user.permissions.subscribe, *target, behavior);
        } else {
            decision = decideNatsReceive(user.permissions.subscribe, request.key, *subscription, behavior);
        }
        decision = applyNatsMappings(user, request, std::move(decision));
        if (decision.effect == AccessEffect::Allow &&
            (request.key.starts_with("$NRG.") || request.key.starts_with("$MQTT."))) {
            return {AccessEffect::Unknown, "Newer servers restrict the internal subjects under $NRG. and "
                                           "$MQTT., which is not modelled."};
        }
        if (decision.effect == AccessEffect::Allow && decision.decidingLines.empty() &&
            user.line.number != 0) {
            decision.decidingLines.push_back(user.line);
        }
        if (bypassesAuthentication(user, version)) {
            decision.reason +=
                " This version admits anonymous clients if the system account is the only account.";
        }
        if (user.defaultsLine) {
            decision.reason +=
                std::format(" The user has no permissions of its own, so the defaults at line {} apply.",
                            user.defaultsLine->number);
        }
        return decision;
    }

private:
    bool bypassesAuthentication(const NatsUser& user, BrokerVersion version) const {
        return &user == &m_config.anonymousUser && m_config.hasSystemAccountBypass &&
               NatsBehavior(version).hasSystemAccountBypass;
    }

    // Returns the decision for every request of `user`, if there is one.
    std::optional<AccessDecision> decideConnection(const NatsUser& user, BrokerVersion version) const {
        if (bypassesAuthentication(user, version)) {
            return std::nullopt;
        }
        if (m_config.hasSingleUser && !user.fixedDecision &&
            bypassesAuthentication(m_config.anonymousUser, version)) {
            return AccessDecision{AccessEffect::Deny,
                                  "The connection is refused: this version ignores a single user if the "
                                  "system account is the only account.",
                                  {user.line}};
        }
        return user.fixedDecision;
    }

    const NatsUser& findUser(const std::string& username) const {
        if (username.empty()) {
            return m_config.anonymousUser;
        }
        const auto user = m_config.users.find(username);
        return user == m_config.users.end() ? m_config.unlistedUser : user->second;
    }

    NatsConfig m_config;
};

} // namespace

std::unique_ptr<AccessPolicy> parseNatsPolicy(const ConfigFile& file) {
    return std::make_unique<NatsPolicy>(file);
}

} // namespace matchbench
