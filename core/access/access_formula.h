// The decision for one client, operation and broker version, as a function of the key and the subscription.
// AccessPolicy::makeFormula() builds it for searches over all keys. It refers to the policy's patterns and
// lines, so the policy must outlive it. Plain values.
#pragma once

#include "core/access/access_policy.h"

namespace matchbench {

enum class FormulaOperand : std::uint8_t { Key, Subscription };

// How a pattern is compared with an operand that has wildcards.
enum class PatternRelation : std::uint8_t {
    Matches,     // The operand's wildcards are ordinary segments.
    Includes,    // As Matches, but a single-segment wildcard does not match a multi-segment wildcard.
    IsIncludedBy // The operand's wildcards match the text of the pattern's segments.
};

// Substituted for %u and %c in FormulaRule::symbolicFilter. No valid MQTT filter contains either.
inline constexpr std::string_view symbolicUsername = "+u";
inline constexpr std::string_view symbolicClientId = "+c";

struct FormulaRule {
    std::shared_ptr<const KeyPattern> pattern;
    AccessEffect effect = AccessEffect::Deny;
    const ConfigLine* line = nullptr; // Never null. Its number is 0 for a built-in rule.
    PatternRelation relation = PatternRelation::Matches;
    // If not empty, the rule's filter depends on a symbolic identifier, and matching `pattern` is necessary
    // but not sufficient.
    std::string symbolicFilter;
};

struct AccessFormula {
    // AllOf is the minimum and AnyOf the maximum of `children`, in the order Deny, Unknown, Allow.
    enum class Kind : std::uint8_t { FirstMatch, AllOf, AnyOf };

    Kind kind = Kind::FirstMatch;
    // For FirstMatch: the first rule that matches `operand` decides, and otherwise `defaultEffect`.
    FormulaOperand operand = FormulaOperand::Key;
    AccessEffect defaultEffect = AccessEffect::Deny;
    std::vector<FormulaRule> rules;
    // For FirstMatch: Unknown means "Allow if a condition outside the config holds", which is the same
    // condition for every config of the broker.
    bool hasExternalCondition = false;
    std::vector<AccessFormula> children;
};

struct FormulaContext {
    BrokerVersion version;
    std::string queue; // Of a NATS subscription.
    // A symbolic identifier represents every value that has no + or # and that the policy does not list. The
    // request must contain one such value.
    bool isUsernameSymbolic = false;
    bool isClientIdSymbolic = false;
};

AccessFormula makeConstantFormula(AccessEffect effect);
// Allow if an external condition holds, and Deny otherwise.
AccessFormula makeConditionalFormula();

template <class... Children>
AccessFormula combineFormulas(AccessFormula::Kind kind, Children... children) {
    AccessFormula formula{.kind = kind};
    (formula.children.push_back(std::move(children)), ...);
    return formula;
}

// Returns a non-owning pointer.
std::shared_ptr<const KeyPattern> borrowPattern(const KeyPattern& pattern);
// Returns a pattern that matches any segments before and after `segment`.
KeyPattern makeContainsPattern(std::string_view segment, const KeySyntax& keySyntax);
// Whether `rule` can match only a subscription that has a wildcard.
bool requiresWildcardSubscription(const FormulaRule& rule);
// Specializes `formula` for a subscription that equals the concrete key.
void bindSubscriptionToKey(AccessFormula& formula);

} // namespace matchbench
