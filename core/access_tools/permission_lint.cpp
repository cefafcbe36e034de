// Key searches only propose requests. Every finding rests on what decideAccess() returns for them.
#include "core/access/client_classes.h"
#include "core/access_tools/lint_checks.h"
#include "core/access_tools/subscription_search.h"
#include "core/analysis/key_search.h"
#include "core/dialects/key_rule_parsing.h"
#include "core/jobs/parallel.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>

namespace matchbench {
namespace {

constexpr std::size_t maxBypassClientCount = 1000; // For each deny entry.
constexpr std::size_t maxSearchCount = 64;         // For each entry, client and operation.

struct OverriddenRequest {
    AccessRequest request;
    AccessDecision decision;
};

std::optional<std::string> findKeyText(const KeyPattern& pattern, PatternUnion others = {},
                                       bool mustMatchOther = false) {
    const auto result = findKey(std::array{&pattern}, others, mustMatchOther);
    const auto* segments = std::get_if<Segments>(&result);
    return segments != nullptr ? std::optional(joinSegments(*segments, *pattern.keySyntax)) : std::nullopt;
}

std::string describeLintedLine(const ConfigLine& line) {
    return std::format("line {} ({})", line.number, escapeAndTruncate(line.description, 120));
}

class PermissionLinter {
public:
    PermissionLinter(const AccessPolicy& policy, std::span<const PermissionEntry> entries,
                     std::span<const BrokerVersion> versions, std::vector<ClientClass> clients,
                     const std::stop_token& stopToken)
        : m_policy(policy), m_versions(versions), m_clients(std::move(clients)), m_stopToken(stopToken) {
        std::map<std::string_view, std::vector<std::size_t>> clientsByUsername;
        for (std::size_t index = 0; index < m_clients.size(); ++index) {
            if (m_clients[index].kind == ClientClass::Kind::Named) {
                clientsByUsername[*m_clients[index].client.username].push_back(index);
            }
        }
        for (const PermissionEntry& entry : entries) {
            const PermissionScope& scope = *entry.scope;
            const auto [iterator, isNew] = m_clientsByScope.try_emplace(&scope);
            for (std::size_t index = 0; isNew && scope.includesAnonymous && index < m_clients.size();
                 ++index) {
                if (scope.includesEveryUser || m_clients[index].kind == ClientClass::Kind::Anonymous) {
                    iterator->second.push_back(index);
                }
            }
            for (std::size_t i = 0; isNew && !scope.includesEveryUser && i < scope.usernames.size(); ++i) {
                std::ranges::copy(clientsByUsername[scope.usernames[i]],
                                  std::back_inserter(iterator->second));
            }
        }
    }

    std::optional<AccessFinding> lintEntry(const PermissionEntry& entry) const {
        const bool isDeny = entry.effect == AccessEffect::Deny;
        // A Zenoh deny is overridden only by another subject, which findBypass() reports.
        if (entry.queue.empty() && !(isDeny && m_policy.getBrokerKind() == BrokerKind::Zenoh)) {
            if (auto finding = findOverride(entry)) {
                return finding;
            }
        }
        return isDeny && entry.queue.empty() ? findBypass(entry) : std::nullopt;
    }

private:
    // Returns nullopt unless the opposite effect results, and `entry` is among the overridden lines.
    std::optional<OverriddenRequest> checkOverridden(const PermissionEntry& entry, AccessRequest request,
                                                     std::string key) const {
        request.key = std::move(key);
        AccessDecision decision = m_policy.decideAccess(request);
        if (decision.effect == entry.effect || decision.effect == AccessEffect::Unknown ||
            decision.decidingLines.empty() || !std::ranges::contains(decision.overriddenLines, entry.line)) {
            return std::nullopt;
        }
        return OverriddenRequest{std::move(request), std::move(decision)};
    }

    // Returns the pattern of `entry` with the client's identifiers, or nullopt if it does not apply.
    std::optional<KeyPattern> resolvePattern(const PermissionEntry& entry,
                                             const AccessRequest& request) const {
        if (!entry.hasPlaceholder) {
            return entry.pattern;
        }
        const std::vector<DecisionPattern> patterns = m_policy.getDecisionPatterns(request);
        const auto match = std::ranges::find(patterns, entry.line, &DecisionPattern::line);
        return match != patterns.end() ? std::optional(match->pattern) : std::nullopt;
    }

    // Returns a witness if `entry` is overridden for every key of `pattern`. Each iteration searches for a
    // key outside the lines that have overridden it so far.
    std::optional<OverriddenRequest> proveOverridden(const PermissionEntry& entry, const KeyPattern& pattern,
                                                     const AccessRequest& request) const {
        const bool isSubscribe = request.action == AccessAction::Subscribe;
        const auto firstKey = isSubscribe ? std::optional(formatPatternText(pattern)) : findKeyText(pattern);
        auto witness = firstKey ? checkOverridden(entry, request, *firstKey) : std::nullopt;
        if (!witness || entry.isLiteral) {
            return witness;
        }
        const std::vector<DecisionPattern> patterns = m_policy.getDecisionPatterns(request);
        std::vector<const KeyPattern*> overridingPatterns;
        std::optional<OverriddenRequest> current = witness;
        for (std::size_t count = 0; current && count < maxSearchCount; ++count) {
            for (const DecisionPattern& other : patterns) {
                if (std::ranges::contains(current->decision.decidingLines, other.line)) {
                    overridingPatterns.push_back(&other.pattern);
                }
            }
            const auto result = findKey(std::array{&pattern}, overridingPatterns, false);
            if (isUnsatisfiable(result)) {
                return hasWinningSubject(entry, pattern, request, patterns) ? std::nullopt : witness;
            }
            const auto* segments = std::get_if<Segments>(&result);
            current = segments != nullptr
                          ? checkOverridden(entry, request, joinSegments(*segments, *pattern.keySyntax))
                          : std::nullopt;
        }
        return std::nullopt;
    }

    // A Zenoh grant may belong to several subjects of the client, each with its own deny rules.
    bool hasWinningSubject(const PermissionEntry& entry, const KeyPattern& pattern, AccessRequest request,
                           std::span<const DecisionPattern> patterns) const {
        return m_policy.getBrokerKind() == BrokerKind::Zenoh &&
               std::ranges::any_of(patterns, [&](const DecisionPattern& other) {
                   const auto key = other.effect != entry.effect && patternsIntersect(pattern, other.pattern)
                                        ? findKeyText(pattern, std::array{&other.pattern})
                                        : std::nullopt;
                   request.key = key.value_or("");
                   return key &&
                          std::ranges::contains(m_policy.decideAccess(request).decidingLines, entry.line);
               });
    }

    // Calls `visit` with each request, without a key, that `entry` may decide, until it returns false.
    template <class Visitor>
    bool visitRequests(const PermissionEntry& entry, const ClientClass& client, const Visitor& visit) const {
        for (const AccessOperation& operation : entry.operations) {
            // In Zenoh, receiving also needs a subscription; the egress put is checked on its own.
            if (operation.action == AccessAction::Receive && m_policy.getBrokerKind() == BrokerKind::Zenoh) {
                continue;
            }
            AccessRequest request = makeAccessRequest(operation, client.client);
            for (const BrokerVersion& version : m_versions) {
                request.version = version;
                if (m_stopToken.stop_requested() || !visit(request)) {
                    return false;
                }
            }
        }
        return true;
    }

    std::optional<AccessFinding> findOverride(const PermissionEntry& entry) const {
        std::optional<OverriddenRequest> witness;
        const ClientClass* witnessClient = nullptr;
        for (const std::size_t clientIndex : m_clientsByScope.at(entry.scope.get())) {
            const ClientClass& client = m_clients[clientIndex];
            const bool isOverridden = visitRequests(entry, client, [&](const AccessRequest& request) {
                const auto pattern = resolvePattern(entry, request);
                auto result = pattern ? proveOverridden(entry, *pattern, request) : std::nullopt;
                if (result && !witness) {
                    witness = result;
                    witnessClient = &client;
                }
                return result || !pattern || !appliesToClient(entry, *pattern, request);
            });
            if (!isOverridden) {
                return std::nullopt;
            }
        }
        if (!witness) {
            return std::nullopt;
        }
        const bool isDeny = entry.effect == AccessEffect::Deny;
        const ConfigLine& otherLine = witness->decision.decidingLines.front();
        return makeFinding(
            entry, isDeny ? "ineffective-deny" : "shadowed-grant",
            std::format("This {} never decides: it is overridden for every key, for example by {}.",
                        isDeny ? "deny" : "grant", describeLintedLine(otherLine)),
            *witnessClient, *witness, otherLine);
    }

    // A scope lists users, but a Zenoh attribute or a client id may exclude one of a user's classes.
    bool appliesToClient(const PermissionEntry& entry, const KeyPattern& pattern,
                         AccessRequest request) const {
        request.key = findKeyText(pattern).value_or("");
        // The first test is the common case, and is much faster for a client with many entries.
        return std::ranges::contains(m_policy.decideAccess(request).decidingLines, entry.line) ||
               std::ranges::contains(m_policy.getDecisionPatterns(request), entry.line,
                                     &DecisionPattern::line) ||
               entry.isLiteral;
    }

    std::optional<AccessFinding> findBypass(const PermissionEntry& entry) const {
        // In dynamic security, a preceding ACL that allows is the intended way to make an exception.
        const bool checksOverrides =
            m_policy.getBrokerKind() == BrokerKind::Zenoh || entry.scope->includesEveryUser;
        const std::vector<std::size_t>& clientIndexes = m_clientsByScope.at(entry.scope.get());
        std::optional<AccessFinding> finding;
        for (std::size_t i = 0; !finding && i < std::min(clientIndexes.size(), maxBypassClientCount); ++i) {
            const ClientClass& client = m_clients[clientIndexes[i]];
            visitRequests(entry, client, [&](const AccessRequest& request) {
                const bool isSubscribe = request.action == AccessAction::Subscribe;
                const auto pattern =
                    checksOverrides || isSubscribe ? resolvePattern(entry, request) : std::nullopt;
                if (!pattern) {
                    return true;
                }
                const std::vector<DecisionPattern> grants = findIntersectingGrants(*pattern, request);
                for (const std::string& key : generateKeys(*pattern, grants)) {
                    finding =
                        checksOverrides ? checkOverridingGrant(entry, client, request, key) : std::nullopt;
                    if (!finding && isSubscribe) {
                        finding = checkWiderSubscriptions(entry, client, request, key, grants);
                    }
                    if (finding) {
                        return false;
                    }
                }
                return true;
            });
        }
        return finding;
    }

    // Empty for publishing and receiving in mosquitto: a grant of only some denied keys is an exception.
    std::vector<DecisionPattern> findIntersectingGrants(const KeyPattern& pattern,
                                                        AccessRequest request) const {
        if (request.action == AccessAction::Subscribe) {
            request.action = AccessAction::Receive;
        } else if (m_policy.getBrokerKind() != BrokerKind::Zenoh) {
            return {};
        }
        std::vector<DecisionPattern> grants = m_policy.getDecisionPatterns(request);
        std::erase_if(grants, [&](const DecisionPattern& other) {
            return other.effect != AccessEffect::Allow || !patternsIntersect(pattern, other.pattern);
        });
        grants.resize(std::min(grants.size(), maxSearchCount));
        return grants;
    }

    static std::vector<std::string> generateKeys(const KeyPattern& pattern,
                                                 std::span<const DecisionPattern> grants) {
        std::vector<std::string> keys{findKeyText(pattern).value_or("")};
        for (const DecisionPattern& grant : grants) {
            keys.push_back(findKeyText(pattern, std::array{&grant.pattern}, true).value_or(""));
        }
        std::erase(keys, "");
        removeDuplicates(keys);
        return keys;
    }

    std::optional<AccessFinding> checkOverridingGrant(const PermissionEntry& entry, const ClientClass& client,
                                                      const AccessRequest& request,
                                                      const std::string& key) const {
        const auto witness = checkOverridden(entry, request, key);
        if (!witness) {
            return std::nullopt;
        }
        const ConfigLine& otherLine = witness->decision.decidingLines.back();
        const std::string_view cause = m_policy.getBrokerKind() == BrokerKind::Zenoh
                                           ? "one allowing subject is sufficient"
                                           : "topic lines take precedence over pattern lines";
        return makeFinding(
            entry, "bypassed-deny",
            std::format("This deny is bypassed by {}, because {}.", describeLintedLine(otherLine), cause),
            client, *witness, otherLine);
    }

    std::optional<AccessFinding> checkWiderSubscriptions(const PermissionEntry& entry,
                                                         const ClientClass& client, AccessRequest request,
                                                         const std::string& key,
                                                         std::span<const DecisionPattern> grants) const {
        request.key = key;
        if (const AccessDecision decision = m_policy.decideAccess(request);
            decision.effect != AccessEffect::Deny ||
            !std::ranges::contains(decision.decidingLines, entry.line)) {
            return std::nullopt;
        }
        request.action = AccessAction::Receive;
        for (const std::string& subscription :
             generateWiderSubscriptions(key, *entry.pattern.keySyntax, grants)) {
            request.subscription = subscription;
            if (AccessDecision decision = m_policy.decideAccess(request);
                decision.effect == AccessEffect::Allow) {
                return makeFinding(entry, "bypassed-deny",
                                   "A wider subscription bypasses this deny, because it is accepted and the "
                                   "messages are delivered.",
                                   client, {request, std::move(decision)}, std::nullopt);
            }
        }
        return std::nullopt;
    }

    AccessFinding makeFinding(const PermissionEntry& entry, std::string code, const std::string& cause,
                              const ClientClass& client, OverriddenRequest witness,
                              std::optional<ConfigLine> otherLine) const {
        AccessRequest& request = witness.request;
        const std::optional<BrokerVersion> version = std::exchange(request.version, std::nullopt);
        if (m_policy.decideAccess(request).effect != witness.decision.effect) {
            request.version = version;
        }
        std::string message = std::format(
            "{} Witness: {} {} {}{}{} {}{}{}.", cause, client.description,
            witness.decision.effect == AccessEffect::Allow ? "may" : "may not", getActionName(request),
            request.flow.empty() ? "" : " on ", request.flow, quoteExcerpt(request.key),
            request.subscription ? " with the subscription " + quoteExcerpt(*request.subscription) : "",
            request.version ? std::format(" in version {}, though not in every version",
                                          formatBrokerVersion(*request.version))
                            : "");
        return {std::move(code), std::move(message),   entry.line,
                entry.filter,    std::move(otherLine), std::move(request)};
    }

    const AccessPolicy& m_policy;
    std::span<const BrokerVersion> m_versions;
    std::vector<ClientClass> m_clients;
    const std::stop_token& m_stopToken;
    std::map<const PermissionScope*, std::vector<std::size_t>> m_clientsByScope;
};

} // namespace

std::vector<AccessFinding> lintPermissionEntries(const AccessPolicy& policy,
                                                 std::span<const PermissionEntry> entries,
                                                 std::span<const BrokerVersion> versions,
                                                 const std::stop_token& stopToken) {
    const auto firstDeny = std::ranges::find(entries, AccessEffect::Deny, &PermissionEntry::effect);
    if (firstDeny == entries.end()) {
        return {};
    }
    auto clients = enumerateClientClasses(policy);
    if (!clients) {
        return {{"unproved",
                 "The permissions could not be checked: the config distinguishes too many clients.",
                 firstDeny->line, firstDeny->filter}};
    }
    const PermissionLinter linter(policy, entries, versions, std::move(*clients), stopToken);
    std::vector<std::optional<AccessFinding>> findingsByEntry(entries.size());
    parallelFor(entries.size(), stopToken, [&](std::size_t index, std::size_t) {
        findingsByEntry[index] = linter.lintEntry(entries[index]);
    });
    std::vector<AccessFinding> findings;
    for (std::optional<AccessFinding>& finding : findingsByEntry) {
        if (finding) {
            findings.push_back(std::move(*finding));
        }
    }
    return findings;
}

} // namespace matchbench
