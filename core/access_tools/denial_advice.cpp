#include "core/access_tools/denial_advice.h"

#include "core/access/policy_loader.h"
#include "core/access_analysis/diff.h"
#include "core/access_tools/authorizer_file.h"
#include "core/access_tools/edit_candidates.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {
namespace {

struct EditedConfig {
    std::vector<std::string> titles;
    ConfigFile file;
    std::shared_ptr<const AccessPolicy> policy;
    AccessDecision decision;
};

std::vector<EditCandidate> generateEditCandidates(std::string_view formatId, const DeniedRequest& denied) {
    try {
        if (formatId == "mosquitto-acl") {
            return generateAclFileEdits(denied);
        }
        if (formatId == "mosquitto-dynsec") {
            return generateDynsecEdits(denied);
        }
        return formatId == "nats-config" ? generateNatsEdits(denied) : generateZenohEdits(denied);
    } catch (const ConfigError&) { // A Zenoh config in YAML.
        return {};
    }
}

// Ignores line numbers, which an edit shifts.
bool hasSameCause(const AccessDecision& left, const AccessDecision& right) {
    return left.reason == right.reason &&
           std::ranges::equal(left.decidingLines, right.decidingLines, {}, &ConfigLine::description,
                              &ConfigLine::description);
}

// Breadth-first search, because a request may need both a deny removed and a grant added. Returns the
// allowing configs with the fewest steps.
std::vector<EditedConfig> searchAllowingConfigs(const EditedConfig& original, std::string_view formatId,
                                                const AccessRequest& request,
                                                const std::stop_token& stopToken) {
    constexpr std::size_t maxLoadCount = 64;
    std::size_t loadCount = 0;
    std::vector<EditedConfig> allowingConfigs;
    for (std::vector<EditedConfig> deniedConfigs{original};
         allowingConfigs.empty() && !deniedConfigs.empty();) {
        for (const EditedConfig& parent : std::exchange(deniedConfigs, {})) {
            for (EditCandidate& candidate :
                 generateEditCandidates(formatId, {parent.file, *parent.policy, request, parent.decision})) {
                if (++loadCount > maxLoadCount || stopToken.stop_requested()) {
                    return allowingConfigs;
                }
                EditedConfig edited{
                    parent.titles,
                    {parent.file.getPath(), std::move(candidate.text), parent.file.getOverlay()}};
                auto policy = loadAccessPolicy(edited.file, formatId);
                if (!policy) {
                    continue;
                }
                edited.titles.push_back(std::move(candidate.title));
                edited.policy = std::move(*policy);
                edited.decision = edited.policy->decideAccess(request);
                if (edited.decision.effect == AccessEffect::Allow) {
                    allowingConfigs.push_back(std::move(edited));
                } else if (edited.decision.effect == AccessEffect::Deny &&
                           !hasSameCause(edited.decision, parent.decision)) {
                    deniedConfigs.push_back(std::move(edited));
                }
            }
        }
    }
    return allowingConfigs;
}

Edit computeMinimalEdit(std::string_view oldText, std::string_view newText) {
    const auto isContinuationAt = [&](std::size_t offset) {
        return offset < oldText.size() && (static_cast<unsigned char>(oldText[offset]) & 0xC0U) == 0x80;
    };
    auto begin = static_cast<std::size_t>(std::ranges::mismatch(oldText, newText).in1 - oldText.begin());
    while (begin > 0 && isContinuationAt(begin)) {
        --begin;
    }
    std::size_t oldEnd = oldText.size();
    std::size_t newEnd = newText.size();
    while (oldEnd > begin && newEnd > begin && oldText[oldEnd - 1] == newText[newEnd - 1]) {
        --oldEnd;
        --newEnd;
    }
    while (isContinuationAt(oldEnd)) {
        ++oldEnd;
        ++newEnd;
    }
    return {{begin, oldEnd}, std::string(newText.substr(begin, newEnd - begin))};
}

// Whether `other` has the user of `client`, and neither policy distinguishes the attributes that it
// specifies.
bool isSameClient(const AccessClient& other, const AccessClient& client, const AccessPolicy& oldPolicy,
                  const AccessPolicy& newPolicy) {
    const auto isSameClass = [&](ClientAttribute attribute) {
        const bool isUnspecified = !(client.*attribute) && attribute != &AccessClient::certCommonName;
        const auto isListed = [&](const std::string& value) {
            return other.*attribute == value || client.*attribute == value;
        };
        return isUnspecified || other.*attribute == client.*attribute ||
               (std::ranges::none_of(oldPolicy.getListedValues(attribute, other), isListed) &&
                std::ranges::none_of(newPolicy.getListedValues(attribute, other), isListed));
    };
    return other.username == client.username &&
           std::ranges::all_of(std::array{&AccessClient::certCommonName, &AccessClient::clientId,
                                          &AccessClient::interfaceName, &AccessClient::linkProtocol,
                                          &AccessClient::zenohId},
                               isSameClass);
}

// Whether `other` is `request`, or one of the checks that `request` consists of. Ignores the clients.
bool isPartOfRequest(const AccessRequest& other, const AccessRequest& request) {
    if (request.action == AccessAction::Receive && other.action == AccessAction::Subscribe) {
        return other.key == request.subscription.value_or(request.key);
    }
    const bool isDelivery =
        request.action == AccessAction::Receive && other.messageKind == "put" && other.flow == "egress";
    return other.key == request.key &&
           (isDelivery || std::tie(other.action, other.messageKind, other.flow) ==
                              std::tie(request.action, request.messageKind, request.flow));
}

// A difference represents all keys that the same lines decide, which is one key if a line has no wildcard.
bool isSingleKeyDifference(const AccessDifference& difference, const AccessPolicy& oldPolicy,
                           const AccessPolicy& newPolicy) {
    const auto hasLiteralLine = [&](const AccessPolicy& policy, const AccessDecision& decision) {
        return std::ranges::any_of(
            policy.getDecisionPatterns(difference.request), [&](const DecisionPattern& entry) {
                return std::ranges::all_of(
                           entry.pattern.segments,
                           [](const Segment& part) { return part.kind == Segment::Kind::Literal; }) &&
                       entry.pattern.matches(difference.request.key) &&
                       std::ranges::contains(decision.decidingLines, entry.line);
            });
    };
    return hasLiteralLine(newPolicy, difference.newDecision) ||
           hasLiteralLine(oldPolicy, difference.oldDecision);
}

std::string describeSideEffect(const AccessDifference& difference, bool isCertain) {
    const AccessRequest& request = difference.request;
    const bool isGained = difference.newDecision.effect == AccessEffect::Allow ||
                          difference.oldDecision.effect == AccessEffect::Deny;
    return std::format("{} {} for {}: {}{}, for example {}{}.", isCertain ? "Newly" : "Possibly",
                       isGained ? "allowed" : "denied", difference.clientDescription, getActionName(request),
                       request.flow.empty() ? "" : " on " + request.flow, quoteExcerpt(request.key),
                       request.subscription && request.subscription != request.key
                           ? " with the subscription " + quoteExcerpt(*request.subscription)
                           : "");
}

AllowingEdit assessEdit(const EditedConfig& original, const EditedConfig& edited,
                        const AccessRequest& request, const std::stop_token& stopToken) {
    constexpr std::size_t maxListedCount = 10;
    const PolicyDiff diff = diffPolicies(
        *original.policy, *edited.policy,
        {.version = request.version, .maxWorkUnits = 20'000'000, .maxDifferenceCount = 1000}, stopToken);
    std::string title = joinStrings(edited.titles, ", and ");
    title.replace(0, 1, toUpperCase(title.substr(0, 1)));
    AllowingEdit edit{original.file.getPath(),
                      {std::move(title), computeMinimalEdit(original.file.getText(), edited.file.getText())}};
    edit.areSideEffectsComplete = diff.unknownReasons.empty();
    for (const auto* differences : {&diff.differences, &diff.possibleDifferences}) {
        for (const AccessDifference& difference : *differences) {
            if (!isSameClient(difference.request.client, request.client, *original.policy, *edited.policy) ||
                !isPartOfRequest(difference.request, request)) {
                edit.sideEffects.push_back(describeSideEffect(difference, differences == &diff.differences));
            } else if (!isSingleKeyDifference(difference, *original.policy, *edited.policy)) {
                edit.areSideEffectsComplete = false;
            }
        }
    }
    removeDuplicates(edit.sideEffects);
    if (edit.sideEffects.size() > maxListedCount) {
        edit.sideEffects.resize(maxListedCount);
        edit.areSideEffectsComplete = false;
    }
    return edit;
}

// mosquitto checks the connection, and then asks the ACL or dynamic security file. If that file is what
// denies the request, its decision on its own is also that of the whole config.
std::optional<AllowingEdit> findAuthorizerEdit(const EditedConfig& config, const AccessRequest& request,
                                               const std::stop_token& stopToken) {
    const std::vector<AuthorizerFile> authorizers = readAuthorizerFiles(config.file, *config.policy);
    if (authorizers.size() != 1) {
        return std::nullopt;
    }
    const AuthorizerFile& authorizer = authorizers.front();
    const auto policy = loadAccessPolicy(authorizer.file, authorizer.formatId);
    if (!policy || !config.decision.reason.starts_with((*policy)->decideAccess(request).reason)) {
        return std::nullopt;
    }
    return findAllowingEdit(authorizer.file, authorizer.formatId, request, stopToken);
}

} // namespace

std::vector<std::optional<std::string>> findAllowedUsers(const AccessPolicy& policy, AccessRequest request,
                                                         const std::stop_token& stopToken) {
    const std::vector<std::string> listedUsernames = policy.getUsernames();
    std::vector<std::optional<std::string>> usernames(listedUsernames.begin(), listedUsernames.end());
    usernames.emplace_back();
    std::erase(usernames, request.client.username);
    std::erase_if(usernames, [&](const std::optional<std::string>& username) {
        request.client.username = username;
        return stopToken.stop_requested() || policy.decideAccess(request).effect != AccessEffect::Allow;
    });
    return usernames;
}

std::optional<AllowingEdit> findAllowingEdit(const ConfigFile& file, std::string_view formatId,
                                             const AccessRequest& request, const std::stop_token& stopToken) {
    auto policy = loadAccessPolicy(file, formatId);
    if (!policy) {
        return std::nullopt;
    }
    EditedConfig original{{}, file, std::move(*policy)};
    original.decision = original.policy->decideAccess(request);
    if (original.decision.effect != AccessEffect::Deny) {
        return std::nullopt;
    }
    if (formatId == "mosquitto-conf") {
        return findAuthorizerEdit(original, request, stopToken);
    }
    const auto getRank = [](const AllowingEdit& edit) {
        return std::pair(edit.sideEffects.size(), !edit.areSideEffectsComplete);
    };
    std::optional<AllowingEdit> bestEdit;
    for (const EditedConfig& edited : searchAllowingConfigs(original, formatId, request, stopToken)) {
        if (AllowingEdit edit = assessEdit(original, edited, request, stopToken);
            !bestEdit || getRank(edit) < getRank(*bestEdit)) {
            bestEdit = std::move(edit);
        }
        if (bestEdit->sideEffects.empty() && bestEdit->areSideEffectsComplete) {
            break;
        }
    }
    return stopToken.stop_requested() ? std::nullopt : bestEdit;
}

} // namespace matchbench
