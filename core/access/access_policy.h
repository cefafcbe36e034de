// Decides whether a broker lets a client publish, subscribe or receive. A decision assumes that a named
// client presents valid credentials and has at most one subscription. Immutable and thread-safe.
#pragma once

#include "core/match/key_pattern.h"

#include <array>
#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

struct AccessFormula;
struct Dialect;
struct FormulaContext;

enum class BrokerKind : std::uint8_t { Unmodelled, Mosquitto, Nats, Zenoh };
enum class AccessEffect : std::uint8_t { Allow, Deny, Unknown };
enum class AccessAction : std::uint8_t { Publish, Subscribe, Receive, ZenohMessage };

inline constexpr auto zenohMessageKinds = std::to_array<std::string_view>(
    {"put", "delete", "declare_subscriber", "query", "declare_queryable", "reply", "liveliness_token",
     "declare_liveliness_subscriber", "liveliness_query"});

struct BrokerVersion {
    int majorNumber = 0;
    int minorNumber = 0;
    std::optional<int> patchNumber; // Absent for every release of the series.

    auto operator<=>(const BrokerVersion&) const = default;
};

struct AccessClient {
    // If absent, the client has none.
    std::optional<std::string> username;
    std::optional<std::string> certCommonName;
    // If absent, the value is unspecified, and a decision that depends on it is Unknown.
    std::optional<std::string> clientId;
    std::optional<std::string> interfaceName;
    std::optional<std::string> linkProtocol;
    std::optional<std::string> zenohId;

    auto operator<=>(const AccessClient&) const = default;
};

using ClientAttribute = std::optional<std::string> AccessClient::*;

// The action of a request. The views refer to static strings, and are empty except for ZenohMessage.
struct AccessOperation {
    AccessAction action = AccessAction::Publish;
    std::string_view messageKind;
    std::string_view flow;

    auto operator<=>(const AccessOperation&) const = default;
};

struct AccessRequest {
    AccessClient client;
    AccessAction action = AccessAction::Publish;
    std::string messageKind; // For ZenohMessage: one of zenohMessageKinds.
    std::string flow;        // For ZenohMessage: "ingress" or "egress".
    std::string key;
    std::optional<std::string> subscription; // For Receive; the default is `key`.
    std::optional<BrokerVersion> version;
};

struct ConfigLine {
    std::string path;
    std::size_t number = 0; // 1-based; 0 refers to the whole file.
    // Built from the parsed rule. The source line is never copied, because it may also contain a password.
    std::string description;

    bool operator==(const ConfigLine&) const = default;
};

struct AccessDecision {
    AccessEffect effect = AccessEffect::Unknown;
    std::string reason;
    std::vector<ConfigLine> decidingLines; // Empty if a built-in default decided.
    std::vector<ConfigLine> overriddenLines;
};

struct DecisionPattern {
    // Test keys with pattern.matches(). A built-in pattern may have a glob that its dialect cannot express,
    // and a KeySyntax in which wildcards match reserved segments.
    KeyPattern pattern;
    // The effect that a match favors. Unknown if it depends on an unspecified or unmodelled value.
    AccessEffect effect = AccessEffect::Unknown;
    ConfigLine line; // For a built-in pattern, has only a description.
};

// The clients to which a permission entry can apply. Other Zenoh attributes may restrict it further.
struct PermissionScope {
    std::vector<std::string> usernames; // Ascending.
    bool includesAnonymous = false;
    bool includesEveryUser = false; // Listed or not.
};

struct PermissionEntry {
    ConfigLine line;
    AccessEffect effect = AccessEffect::Deny;
    std::vector<AccessOperation> operations;
    // Never null. Shared by the entries of a section, role or list. Empty if no client has the entry.
    std::shared_ptr<const PermissionScope> scope;
    std::string filter;          // As written, without a NATS queue name.
    KeyPattern pattern;          // `filter`, in which %u and %c are literal text.
    bool hasPlaceholder = false; // Whether some version substitutes %u or %c in `filter`.
    bool isLiteral = false;      // A subscribeLiteral, which is compared as a string.
    std::string queue;
};

// Properties of a NATS user that affect what it can do, but that are not part of a request's decision.
struct ClientTraits {
    std::string account;
    bool allowsResponses = false;
    std::vector<std::string> queuePatterns; // Of the user's subscribe entries.
    ConfigLine userLine;
    std::optional<ConfigLine> mappingLine; // The first subject mapping of the account.
    // Differs if imports, exports, mappings, connection types or permissions that no decision covers differ.
    std::string unmodelledSettings;
};

// A setting that has no effect, or whose effect is not modelled.
struct ConfigWarning {
    std::string code; // A lint code.
    std::string message;
    ConfigLine line;
    // If present, the warning applies only to the versions that allow this request.
    std::optional<AccessRequest> witness;
};

// The client classes of a policy are in client_classes.h.
class AccessPolicy {
public:
    virtual ~AccessPolicy() = default;

    // Unknown if the versions that `request.version` admits disagree.
    AccessDecision decideAccess(const AccessRequest& request) const;
    virtual std::vector<std::string> getUsernames() const = 0;

    // The other files that were read for this policy, such as includes and password files.
    virtual std::vector<std::string> getReferencedPaths() const { return {}; }

    BrokerKind getBrokerKind() const { return getBrokerModel().kind; }
    // Null for BrokerKind::Unmodelled.
    const Dialect* getKeyDialect() const;
    // Whether `key` is valid for every action and has no wildcard.
    bool isConcreteKey(std::string_view key) const;
    // Publish, Subscribe and Receive, then each Zenoh message kind and flow that is not an alias of those.
    std::vector<AccessOperation> getOperations() const;
    // Ignores `request.key`. Contract: two keys for which isConcreteKey() is true and that match the same
    // subset of the result get the same effect from decideAccess(). Does not scan other users' rules.
    std::vector<DecisionPattern> getDecisionPatterns(const AccessRequest& request) const;
    // Every entry of the config, including those that apply to no client.
    virtual std::vector<PermissionEntry> getPermissionEntries() const { return {}; }
    virtual std::vector<ConfigWarning> getWarnings() const { return {}; }

    // One version for each distinct procedure that `version` admits, or the reason that it is not modelled.
    std::expected<std::vector<BrokerVersion>, std::string>
    getDistinctVersions(const std::optional<BrokerVersion>& version) const;
    // The values of `attribute` that can change a decision for `client`. Of `client`, only the members that
    // precede `attribute` in AccessClient must be set.
    virtual std::vector<std::string> getListedValues(ClientAttribute /*attribute*/,
                                                     const AccessClient& /*client*/) const {
        return {};
    }
    virtual ClientTraits getClientTraits(const AccessClient& /*client*/) const { return {}; }
    // Uses only the operation and the client of `request`. The formula for Receive assumes that the
    // subscription matches the key, and the formula for Subscribe tests FormulaOperand::Subscription. If
    // the client has an unspecified attribute, only the set of patterns is reliable.
    virtual AccessFormula makeFormula(const AccessRequest& request, const FormulaContext& context) const;

protected:
    struct BrokerModel {
        std::string_view name;
        // Ascending: the oldest modelled version, then each version in which the procedure changes.
        std::span<const BrokerVersion> procedureVersions;
        BrokerVersion newestSeries;
        BrokerKind kind = BrokerKind::Unmodelled;
    };

    virtual BrokerModel getBrokerModel() const = 0;
    virtual AccessDecision decideForVersion(const AccessRequest& request, BrokerVersion version) const = 0;
    // Versions with equal ids make equal decisions.
    virtual int getProcedureId(BrokerVersion /*version*/) const { return 0; }

private:
    std::expected<std::vector<BrokerVersion>, std::string>
    getAdmittedVersions(const std::optional<BrokerVersion>& version) const;
};

std::string_view getEffectName(AccessEffect effect);
// "publish", "subscribe", "receive" or the Zenoh message kind.
std::string_view getActionName(const AccessRequest& request);
AccessRequest makeAccessRequest(const AccessOperation& operation, AccessClient client);
std::string formatBrokerVersion(const BrokerVersion& version);
// Accepts MAJOR.MINOR and MAJOR.MINOR.PATCH.
std::expected<BrokerVersion, std::string> parseBrokerVersion(std::string_view text);
// Returns a request with `action`, `messageKind` and `flow` set. `flow` is empty if it is not given.
std::expected<AccessRequest, std::string> makeAccessRequest(std::string_view actionName,
                                                            std::string_view flow);

struct ConditionalDecision {
    std::string condition;
    AccessDecision decision;
};

// Returns the first decision if all effects are equal. Otherwise returns Unknown, with `cause` and each
// possibility as the reason. `possibilities` must not be empty.
AccessDecision mergeDecisions(std::span<const ConditionalDecision> possibilities, std::string_view cause);

} // namespace matchbench
