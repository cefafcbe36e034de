// Writes a candidate config, loads it as any other config, and returns it only if the proof succeeds.
#include "core/access_analysis/conversion.h"

#include "core/access/policy_loader.h"
#include "core/access_analysis/conversion_proof.h"
#include "core/access_analysis/conversion_writers.h"
#include "core/access_analysis/diff_search.h"
#include "core/dialects/dialect.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <ranges>
#include <set>

namespace matchbench {
namespace {

bool hasGrants(const ClientGrants& client) {
    return !client.publish.allows.empty() || !client.receive.allows.empty();
}

bool isBuiltInGrant(const GrantPattern& grant) {
    return grant.line != nullptr && grant.line->number == 0;
}

// Most NATS versions accept the subscription a.> for the allow entry a.*, so a.*.> must be denied.
std::vector<ClientGrants> addNatsDepthLimits(std::vector<ClientGrants> clients) {
    for (ClientGrants& client : clients) {
        for (GrantPattern limit : client.receive.allows) {
            if (limit.pattern.segments.back().kind != Segment::Kind::One) {
                continue;
            }
            limit.pattern.segments.insert(limit.pattern.segments.end(),
                                          {{Segment::Kind::One}, {Segment::Kind::ZeroOrMore}});
            if (std::ranges::none_of(client.receive.allows, [&](const GrantPattern& allow) {
                    return includesGrantPattern(allow.pattern, limit.pattern);
                })) {
                client.receive.denies.push_back(std::move(limit));
            }
        }
    }
    return clients;
}

// Zenoh denies a put only if one deny rule includes its key expression.
std::optional<std::string> checkZenohPublishDenies(std::span<const ClientGrants> clients) {
    for (const ClientGrants& client : clients) {
        if (const auto deny = std::ranges::find_if_not(client.publish.denies, isBuiltInGrant);
            deny != client.publish.denies.end()) {
            return std::format("The result would grant more than the original. {} denies a part of what {} "
                               "may publish. In Zenoh, a put on a key expression with wildcards bypasses "
                               "such a deny rule and reaches the subscribers of the denied keys. Replace the "
                               "deny and the wider grant with grants of only the allowed keys.",
                               describeSourceLine(*deny->line),
                               client.username ? "user " + quoteExcerpt(*client.username)
                                               : "an anonymous client");
        }
    }
    return std::nullopt;
}

class PolicyConverter {
public:
    PolicyConverter(const AccessPolicy& source, const PolicyWriter& writer, const ConversionProver& prover,
                    std::vector<ClientClass> classes)
        : m_source(source), m_writer(writer), m_prover(prover), m_classes(std::move(classes)) {
        std::erase_if(m_classes, isWildcardIdClass);
    }

    std::expected<PolicyConversion, std::string> convertClasses(const std::stop_token& stopToken) {
        const auto haveSameUser = [](const ClientClass& left, const ClientClass& right) {
            return left.client.username == right.client.username;
        };
        for (const auto userClasses : m_classes | std::views::chunk_by(haveSameUser)) {
            if (stopToken.stop_requested()) {
                return std::unexpected("The conversion was cancelled.");
            }
            if (auto reason = addUser(userClasses)) {
                return std::unexpected(std::move(*reason));
            }
        }
        std::expected<PolicyConversion, std::string> result;
        for (const std::vector<ClientGrants>& clients : makeCandidates()) {
            result = verifyCandidate(clients);
            if (result) {
                break;
            }
        }
        return result;
    }

private:
    // Returns the reason if the conversion must be refused.
    std::optional<std::string> addUser(std::span<const ClientClass> classes) {
        const ClientClass& first = classes.front();
        const bool isNamed = first.kind == ClientClass::Kind::Named;
        if (isNamed && !m_writer.canWriteUsername(*first.client.username)) {
            return std::format("The name of {} cannot be written in {}. Rename the user.", first.description,
                               m_writer.formatId);
        }
        ClientGrants client{isNamed ? first.client.username : std::nullopt,
                            collectGrants(classes, AccessAction::Publish),
                            collectGrants(classes, AccessAction::Receive)};
        const ClientTraits traits = m_source.getClientTraits(first.client);
        if (hasGrants(client) && m_accounts.insert(traits.account).second && m_accounts.size() > 1) {
            return std::format(
                "The result would grant more than the original: the users are in several NATS accounts, "
                "which isolate their subjects, and the result would have one namespace. {} is in a second "
                "account. Convert a config with one account at a time.",
                describeSourceLine(traits.userLine));
        }
        if (hasGrants(client) && traits.mappingLine) {
            return std::format("{} renames published subjects, which the result cannot do. Convert a copy "
                               "without the mappings.",
                               describeSourceLine(*traits.mappingLine));
        }
        if (traits.allowsResponses) {
            m_notes.push_back(std::format("The replies that allow_responses permits {} are not converted.",
                                          first.description));
        }
        if (classes.size() > 1) {
            m_notes.emplace_back("Only usernames are converted. Access that requires a particular client id, "
                                 "certificate or link is omitted.");
        }
        if (isNamed) {
            m_users.push_back(std::move(client));
        } else {
            (first.kind == ClientClass::Kind::Anonymous ? m_anonymousClient : m_unlistedUser) =
                std::move(client);
        }
        return std::nullopt;
    }

    Grants collectGrants(std::span<const ClientClass> classes, AccessAction action) {
        AccessFormula formula{.kind = AccessFormula::Kind::AllOf};
        for (const ClientClass& clientClass : classes) {
            formula.children.push_back(m_prover.makeLowerBound(clientClass, action, m_notes));
        }
        std::vector<const ConfigLine*> omittedLines;
        Grants grants = flattenFormula(formula, omittedLines);
        std::erase_if(grants.allows, [&](const GrantPattern& allow) {
            const bool isOmitted = !canWritePattern(allow.pattern);
            if (isOmitted && allow.line != nullptr) {
                omittedLines.push_back(allow.line);
            }
            return isOmitted;
        });
        for (const ConfigLine* line : omittedLines) {
            m_notes.push_back(std::format("{} cannot be expressed in {}, so it is omitted.",
                                          describeSourceLine(*line), m_writer.formatId));
        }
        adaptDenies(grants);
        return grants;
    }

    bool canWritePattern(const KeyPattern& pattern) const {
        return std::ranges::all_of(pattern.segments, [&](const Segment& segment) {
            return segment.kind != Segment::Kind::Literal ||
                   (isConcreteSegment(m_writer.dialect, segment.text) &&
                    m_writer.canWriteSegment(segment.text));
        });
    }

    void adaptDenies(Grants& grants) const {
        std::vector<GrantPattern> denies;
        for (GrantPattern& deny : grants.denies) {
            // Widening a built-in prefix such as $SYS would deny everything. The proof decides if it matters.
            if (isBuiltInGrant(deny) && deny.pattern.segments.front().kind == Segment::Kind::Glob) {
                continue;
            }
            for (Segment& segment : deny.pattern.segments) {
                segment.kind = segment.kind == Segment::Kind::Glob ? Segment::Kind::One : segment.kind;
            }
            if (canWritePattern(deny.pattern)) {
                denies.push_back(std::move(deny));
            }
        }
        grants.denies = std::move(denies);
        simplifyGrants(grants);
        // The wildcards of a deny rule do not match the segments that the target reserves.
        const KeySyntax* keySyntax = m_writer.dialect.keySyntax;
        std::vector<GrantPattern> reservedDenies;
        for (const GrantPattern& deny : grants.denies) {
            const KeyPattern targetDeny{keySyntax, deny.pattern.segments};
            for (const GrantPattern& allow : grants.allows) {
                auto overlap = intersectGrantPatterns(deny.pattern, allow.pattern);
                if (overlap && !includesGrantPattern(targetDeny, {keySyntax, overlap->segments})) {
                    reservedDenies.push_back({std::move(*overlap), deny.line});
                }
            }
        }
        std::ranges::move(reservedDenies, std::back_inserter(grants.denies));
    }

    // In descending order of granted access.
    std::vector<std::vector<ClientGrants>> makeCandidates() const {
        const auto prependClient = [&](const ClientGrants& client) {
            std::vector<ClientGrants> clients = m_users;
            if (hasGrants(client)) {
                clients.insert(clients.begin(), client);
            }
            return clients;
        };
        std::vector<std::vector<ClientGrants>> candidates{prependClient(m_anonymousClient)};
        if (m_writer.brokerKind == BrokerKind::Nats) {
            candidates.push_back(addNatsDepthLimits(candidates.front()));
        } else if (m_writer.brokerKind == BrokerKind::Zenoh && hasGrants(m_anonymousClient)) {
            // A subject without usernames matches every client, not only the anonymous ones.
            candidates.push_back(prependClient(m_unlistedUser));
            candidates.push_back(m_users);
        }
        return candidates;
    }

    std::expected<PolicyConversion, std::string>
    verifyCandidate(std::span<const ClientGrants> clients) const {
        if (auto reason =
                m_writer.brokerKind == BrokerKind::Zenoh ? checkZenohPublishDenies(clients) : std::nullopt) {
            return std::unexpected(std::move(*reason));
        }
        PolicyConversion conversion{m_writer.writeConfig(clients)};
        const auto target = loadAccessPolicy({"", conversion.text}, m_writer.formatId);
        if (!target) {
            return std::unexpected(std::format("The result would be invalid. {}", target.error().message));
        }
        const bool hasAnonymousClient = !clients.empty() && !clients.front().username;
        const auto alias = m_writer.brokerKind == BrokerKind::Nats && hasAnonymousClient
                               ? std::optional(selectAnonymousAlias(clients))
                               : std::nullopt;
        if (auto reason = m_prover.findExcessGrant(**target, alias)) {
            return std::unexpected(std::move(*reason));
        }
        conversion.notes = makeNotes(hasAnonymousClient, alias);
        m_prover.appendLosses(**target, m_classes, conversion);
        return conversion;
    }

    std::vector<std::string> makeNotes(bool hasAnonymousClient,
                                       const std::optional<std::string>& alias) const {
        std::vector<std::string> notes{
            std::format("Passwords are never copied. {}", m_writer.credentialsNote)};
        if (alias) {
            notes.push_back(std::format("Anonymous clients are the user {}, which has no password.",
                                        quoteExcerpt(*alias)));
        } else if (hasAnonymousClient && m_writer.brokerKind == BrokerKind::Mosquitto) {
            notes.emplace_back("Anonymous clients require allow_anonymous true.");
        }
        if (m_writer.brokerKind == BrokerKind::Zenoh && hasGrants(m_anonymousClient)) {
            notes.emplace_back("A Zenoh subject cannot select only anonymous clients, so they get at most "
                               "what every user has.");
        }
        if (m_writer.formatId != "mosquitto-acl") {
            notes.emplace_back(
                "A subscription is accepted only if it is within one pattern that the client may receive.");
        }
        if (m_writer.brokerKind != m_source.getBrokerKind()) {
            notes.push_back(std::format("A key that only {} can carry is not converted. A segment that only "
                                        "{} can carry is matched by the converted wildcards.",
                                        m_source.getKeyDialect()->title, m_writer.dialect.title));
        }
        if (m_source.getBrokerKind() == BrokerKind::Zenoh) {
            notes.emplace_back(
                "Only put and declare_subscriber are converted, not the other Zenoh message kinds.");
        }
        notes.insert(notes.end(), m_notes.begin(), m_notes.end());
        removeDuplicates(notes);
        return notes;
    }

    const AccessPolicy& m_source;
    const PolicyWriter& m_writer;
    const ConversionProver& m_prover;
    std::vector<ClientClass> m_classes;
    std::vector<ClientGrants> m_users;
    ClientGrants m_anonymousClient;
    ClientGrants m_unlistedUser;
    std::set<std::string> m_accounts;
    std::vector<std::string> m_notes;
};

} // namespace

std::expected<PolicyConversion, std::string> convertPolicy(const AccessPolicy& source,
                                                           const PolicyConversionOptions& options,
                                                           const std::stop_token& stopToken) {
    const PolicyWriter* writer = findPolicyWriter(options.formatId);
    if (writer == nullptr) {
        return std::unexpected(
            std::format("The target format {} is not supported.", quoteExcerpt(options.formatId)));
    }
    auto versions = source.getDistinctVersions(options.sourceVersion);
    if (!versions) {
        return std::unexpected(versions.error());
    }
    auto classes = enumerateClientClasses(source);
    if (!classes) {
        return std::unexpected("The config distinguishes too many classes of clients to convert.");
    }
    const ConversionProver prover(source, options, std::move(*versions), stopToken);
    return PolicyConverter(source, *writer, prover, std::move(*classes)).convertClasses(stopToken);
}

} // namespace matchbench
