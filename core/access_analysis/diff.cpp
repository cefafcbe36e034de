#include "core/access_analysis/diff.h"

#include "core/access/client_classes.h"
#include "core/access_analysis/diff_queues.h"
#include "core/access_analysis/diff_search.h"
#include "core/dialects/dialect.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <set>

namespace matchbench {
namespace {

bool hasSymbolicRule(const AccessFormula& formula) {
    return std::ranges::any_of(formula.rules,
                               [](const FormulaRule& rule) { return !rule.symbolicFilter.empty(); }) ||
           std::ranges::any_of(formula.children, hasSymbolicRule);
}

class PolicyComparer {
public:
    PolicyComparer(const AccessPolicy& oldPolicy, const AccessPolicy& newPolicy,
                   const PolicyDiffOptions& options, std::vector<BrokerVersion> versions,
                   const std::stop_token& stopToken)
        : m_oldPolicy(oldPolicy), m_newPolicy(newPolicy), m_options(options), m_versions(std::move(versions)),
          m_stopToken(stopToken), m_finder(oldPolicy, options.maxWorkUnits, stopToken) {}

    PolicyDiff compareClasses(std::span<const ClientClass> classes) {
        const std::vector<AccessOperation> operations = m_oldPolicy.getOperations();
        std::optional<AccessClient> previousClient;
        for (const ClientClass& clientClass : classes) {
            // Classes that differ only in the client id share their witnesses.
            AccessClient client = clientClass.client;
            client.clientId.reset();
            if (client != previousClient) {
                m_reportedKinds.clear();
                m_changedOperations.clear();
                previousClient = std::move(client);
            }
            const std::vector<std::string> queueNames = compareTraits(clientClass);
            for (const AccessOperation& operation : operations) {
                for (const std::string& queue :
                     std::span(queueNames)
                         .first(operation.action == AccessAction::Publish ? 1 : queueNames.size())) {
                    if (!checkLimits()) {
                        return finishDiff();
                    }
                    compareOperation(clientClass, operation, queue);
                }
            }
        }
        return finishDiff();
    }

private:
    using DifferenceKind = std::tuple<AccessOperation, bool, const ConfigLine*, const ConfigLine*>;

    static DifferenceKind getDifferenceKind(const AccessOperation& operation, const Divergence& divergence) {
        return {operation, divergence.rightAllowsMore, divergence.leftLine, divergence.rightLine};
    }

    bool checkLimits() {
        if (m_stopToken.stop_requested()) {
            addUnknownReason("The comparison was cancelled.");
        } else if (m_finder.isExhausted()) {
            addUnknownReason(
                std::format("The comparison exceeded its budget of {} work units.", m_options.maxWorkUnits));
        } else if (m_diff.differences.size() + m_diff.possibleDifferences.size() >=
                   m_options.maxDifferenceCount) {
            addUnknownReason(std::format("The comparison stopped at the limit of {} differences.",
                                         m_options.maxDifferenceCount));
        } else {
            return true;
        }
        return false;
    }

    void addUnknownReason(std::string reason) { m_diff.unknownReasons.push_back(std::move(reason)); }

    PolicyDiff finishDiff() {
        removeDuplicates(m_diff.unknownReasons);
        if (!m_diff.differences.empty()) {
            m_diff.relation = PolicyRelation::Different;
        } else if (m_diff.possibleDifferences.empty() && m_diff.unknownReasons.empty()) {
            m_diff.relation = PolicyRelation::Equal;
        }
        return std::move(m_diff);
    }

    // Returns the queue names to compare.
    std::vector<std::string> compareTraits(const ClientClass& clientClass) {
        ClientTraits traits = m_oldPolicy.getClientTraits(clientClass.client);
        const ClientTraits newTraits = m_newPolicy.getClientTraits(clientClass.client);
        // A client that only one policy admits differs in its decisions instead.
        const auto isAdmitted = [&](const AccessPolicy& policy) {
            const AccessFormula formula = policy.makeFormula({clientClass.client}, {m_versions.front()});
            return formula.kind != AccessFormula::Kind::FirstMatch ||
                   formula.defaultEffect != AccessEffect::Deny;
        };
        if (traits.account != newTraits.account && isAdmitted(m_oldPolicy) && isAdmitted(m_newPolicy)) {
            addUnknownReason(
                std::format("The account of {} changes, so it may exchange messages with other clients.",
                            clientClass.description));
        }
        if (traits.unmodelledSettings != newTraits.unmodelledSettings) {
            addUnknownReason("Imports, exports, mappings, connection types, or permissions that depend on "
                             "them change; which messages they route or admit is not compared.");
        }
        if (traits.allowsResponses != newTraits.allowsResponses) {
            addUnknownReason(
                std::format("allow_responses changes for {}; the replies that it permits are not compared.",
                            clientClass.description));
        }
        traits.queuePatterns.insert(traits.queuePatterns.end(), newTraits.queuePatterns.begin(),
                                    newTraits.queuePatterns.end());
        auto queueNames = enumerateQueueNames(std::move(traits.queuePatterns));
        if (!queueNames) {
            addUnknownReason(std::format("The queue entries of {} have too many combinations to compare.",
                                         clientClass.description));
        }
        return std::move(queueNames).value_or(std::vector<std::string>(1));
    }

    std::vector<FormulaPair> makeFormulaPairs(const AccessRequest& request, FormulaContext context) const {
        std::vector<FormulaPair> pairs;
        pairs.reserve(m_versions.size());
        for (const BrokerVersion& version : m_versions) {
            context.version = version;
            pairs.push_back(
                {m_oldPolicy.makeFormula(request, context), m_newPolicy.makeFormula(request, context)});
        }
        return pairs;
    }

    std::vector<Divergence> searchDivergences(std::span<const FormulaPair> pairs,
                                              const AccessRequest& request,
                                              const std::string& clientDescription) {
        SearchDomain domain = m_oldPolicy.getBrokerKind() == BrokerKind::Zenoh ? SearchDomain::KeyExpressions
                                                                               : SearchDomain::ConcreteKeys;
        if (request.action == AccessAction::Subscribe) {
            domain = SearchDomain::Subscriptions;
        } else if (request.action == AccessAction::Receive) {
            domain = SearchDomain::Deliveries;
        }
        DivergenceList result = m_finder.findDivergences(pairs, domain, SearchGoal::AnyDifference);
        if (!result.isComplete && checkLimits()) {
            addUnknownReason(
                std::format("The search for {} and the action {} exceeded its budget of {} work units.",
                            clientDescription, getActionName(request), m_options.maxWorkUnits / 4));
        }
        return std::move(result.divergences);
    }

    void compareOperation(const ClientClass& clientClass, const AccessOperation& operation,
                          const std::string& queue) {
        const AccessRequest request = makeAccessRequest(operation, clientClass.client);
        const std::vector<FormulaPair> pairs =
            makeFormulaPairs(request, {.queue = queue,
                                       .isUsernameSymbolic = clientClass.kind == ClientClass::Kind::Unlisted,
                                       .isClientIdSymbolic = clientClass.hasUnlistedClientId});
        if (std::ranges::none_of(pairs, [](const FormulaPair& pair) {
                return hasSymbolicRule(pair.left) || hasSymbolicRule(pair.right);
            })) {
            reportDivergences(pairs, clientClass, operation, queue);
        } else if (!m_finder.areIdentical(pairs)) {
            reportDivergences(makeFormulaPairs(request, {}), clientClass, operation, queue);
            if (clientClass.hasUnlistedClientId || clientClass.kind == ClientClass::Kind::Unlisted) {
                for (const Divergence& divergence :
                     searchDivergences(pairs, request, clientClass.description)) {
                    instantiateDivergence(divergence, clientClass, operation);
                }
            }
        }
    }

    // Searches for identifiers with which a divergence of symbolic formulas occurs.
    void instantiateDivergence(const Divergence& divergence, const ClientClass& clientClass,
                               const AccessOperation& operation) {
        const DifferenceKind kind = getDifferenceKind(operation, divergence);
        const auto isReported = [&] {
            const auto entry = m_reportedKinds.find(kind);
            return entry != m_reportedKinds.end() && (entry->second || !divergence.isDefinite);
        };
        if (isReported()) {
            return;
        }
        for (const AccessClient& client : solveIdentifiers(clientClass.client, divergence.symbolicMatches)) {
            if (isReported() || !checkLimits()) {
                return;
            }
            if (client.username != clientClass.client.username && isListedUsername(*client.username)) {
                continue;
            }
            ClientClass instance = clientClass;
            instance.client = client;
            reportDivergences(makeFormulaPairs(makeAccessRequest(operation, client), {}), instance, operation,
                              "");
        }
        if (!m_reportedKinds.contains(kind)) {
            const auto describeRule = [](const ConfigLine* line) {
                return line != nullptr ? quoteExcerpt(line->description) : "the default";
            };
            addUnknownReason(
                std::format("For some username or client id, {} in the old config and {} in the new config "
                            "may decide a request differently; no witness and no proof was found.",
                            describeRule(divergence.leftLine), describeRule(divergence.rightLine)));
        }
    }

    bool isListedUsername(const std::string& username) {
        if (!m_usernames) {
            m_usernames.emplace();
            for (const AccessPolicy* policy : {&m_oldPolicy, &m_newPolicy}) {
                std::ranges::move(policy->getUsernames(), std::inserter(*m_usernames, m_usernames->end()));
            }
        }
        return m_usernames->contains(username);
    }

    void reportDivergences(std::span<const FormulaPair> pairs, const ClientClass& clientClass,
                           const AccessOperation& operation, const std::string& queue) {
        AccessRequest request = makeAccessRequest(operation, clientClass.client);
        request.version = m_options.version;
        const std::string queueSuffix = queue.empty() ? "" : ' ' + queue;
        for (const Divergence& divergence : searchDivergences(pairs, request, clientClass.description)) {
            // An unmodelled client id adds nothing to a difference that the user has with other client ids.
            if (!divergence.symbolicMatches.empty() && m_changedOperations.contains(operation)) {
                continue;
            }
            const auto [entry, isNew] =
                m_reportedKinds.try_emplace(getDifferenceKind(operation, divergence), false);
            if (!isNew && (entry->second || !divergence.isDefinite)) {
                continue;
            }
            entry->second = divergence.isDefinite && divergence.symbolicMatches.empty();
            request.key = operation.action == AccessAction::Subscribe ? divergence.subscription + queueSuffix
                                                                      : divergence.key;
            if (operation.action == AccessAction::Receive) {
                request.subscription = divergence.subscription + queueSuffix;
            }
            if (m_stopToken.stop_requested() || m_diff.differences.size() >= m_options.maxDifferenceCount) {
                checkLimits();
                return;
            }
            replayWitness(request, operation, clientClass.description);
        }
    }

    void replayWitness(const AccessRequest& request, const AccessOperation& operation,
                       const std::string& clientDescription) {
        AccessDifference difference{request, clientDescription, m_oldPolicy.decideAccess(request),
                                    m_newPolicy.decideAccess(request)};
        const AccessEffect oldEffect = difference.oldDecision.effect;
        const AccessEffect newEffect = difference.newDecision.effect;
        if (oldEffect == AccessEffect::Unknown || newEffect == AccessEffect::Unknown) {
            m_diff.possibleDifferences.push_back(std::move(difference));
        } else if (oldEffect != newEffect) {
            m_changedOperations.insert(operation);
            m_diff.differences.push_back(std::move(difference));
        } else {
            addUnknownReason(
                std::format("The decisions did not confirm the witness {} for {} and the action {}.",
                            quoteExcerpt(request.key), clientDescription, getActionName(request)));
        }
    }

    const AccessPolicy& m_oldPolicy;
    const AccessPolicy& m_newPolicy;
    const PolicyDiffOptions& m_options;
    std::vector<BrokerVersion> m_versions;
    std::stop_token m_stopToken;
    DivergenceFinder m_finder;
    std::optional<std::set<std::string>> m_usernames;
    // Both are for the current user. The value is whether the witness is definite.
    std::map<DifferenceKind, bool> m_reportedKinds;
    std::set<AccessOperation> m_changedOperations;
    PolicyDiff m_diff;
};

} // namespace

PolicyDiff diffPolicies(const AccessPolicy& oldPolicy, const AccessPolicy& newPolicy,
                        const PolicyDiffOptions& options, const std::stop_token& stopToken) {
    auto versions = oldPolicy.getDistinctVersions(options.version);
    if (!versions) {
        return {.unknownReasons = {"The old config cannot be compared. " + versions.error()}};
    }
    if (const auto newVersions = newPolicy.getDistinctVersions(options.version); !newVersions) {
        return {.unknownReasons = {"The new config cannot be compared. " + newVersions.error()}};
    }
    if (oldPolicy.getBrokerKind() != newPolicy.getBrokerKind()) {
        return {.unknownReasons = {std::format("The configs are for different brokers, with {} and {} keys.",
                                               oldPolicy.getKeyDialect()->title,
                                               newPolicy.getKeyDialect()->title)}};
    }
    const auto classes = enumerateClientClasses(std::array{&oldPolicy, &newPolicy});
    if (!classes) {
        return {.unknownReasons = {"The configs distinguish too many classes of clients to compare."}};
    }
    return PolicyComparer(oldPolicy, newPolicy, options, std::move(*versions), stopToken)
        .compareClasses(*classes);
}

std::string_view getPolicyRelationName(PolicyRelation relation) {
    switch (relation) {
    case PolicyRelation::Equal: return "equal";
    case PolicyRelation::Different: return "different";
    case PolicyRelation::Unknown: break;
    }
    return "unknown";
}

} // namespace matchbench
