// The interface that each dialect implements, and the dialect registry. No code outside a dialect's directory
// branches on its id. Immutable and thread-safe.
#pragma once

#include "core/match/rule.h"
#include "core/text/token.h"

namespace matchbench {

struct LoweringResult {
    Diagnostics diagnostics;
    std::optional<Matcher> matcher;
    std::string semanticsNote; // Non-empty if the Manual and Engine semantics differ for the rule.
};

// One rule in a text that contains several.
struct RuleFragment {
    std::string name;
    Span span;
};

// A named property that the UI and `batch` report, such as TopicMatcher's level.
struct RuleProperty {
    std::string name;
    Value value;
};

// Formatting and completion functions of a content dialect, for fixes, conversion and the editor.
struct ContentSyntax {
    Syntax literalSyntax;
    Equality equality;
    std::string (*formatValue)(ValueView value);
    // Returns nullopt if the dialect cannot represent `field`.
    std::optional<std::string> (*formatField)(const Field& field);
    // Returns the closest rule in this dialect, which may not be equivalent, or nullopt if there is none.
    std::optional<std::string> (*formatCondition)(const Condition& condition);
    // Combines two valid rules and preserves their text.
    std::string (*joinRules)(std::string_view left, bool isConjunction, std::string_view right);
    // Returns the keywords that are valid at `offset`, formatted for insertion.
    std::vector<std::string> (*getKeywordCompletions)(std::string_view text, std::size_t offset);
    // Whether a field name is valid at `offset`.
    bool (*expectsFieldAt)(std::string_view text, std::size_t offset);

    // Optional hooks for a dialect whose nodes have members that a Condition does not represent, such as a
    // name. Returns `replacement`, a result of formatCondition, with those members of the node `original`.
    std::optional<std::string> (*rewriteNode)(std::string_view original,
                                              std::string_view replacement) = nullptr;
    std::optional<std::string> (*removeNegation)(std::string_view node) = nullptr;
    // Returns `wrapper`, a result of joinRules, with the members that identify the outermost node `original`.
    std::string (*copyIdentity)(std::string_view original, std::string_view wrapper) = nullptr;
};

// How strongly a dialect claims a list of rules that does not name its dialect, in ascending order.
enum class RuleListClaim : std::uint8_t {
    None,
    Fallback, // Applies only if detectDialect() identifies no rule of the list.
    Decisive, // Overrides detectDialect().
};

enum class RuleListFormat : std::uint8_t { PlainText, Json };

struct Dialect {
    std::string_view id;
    std::string_view title;
    LoweringResult (*lowerRule)(std::string_view text, Semantics semantics);
    // Requires valid `text`.
    std::string (*canonicalizeRule)(std::string_view text, Semantics semantics);
    Tokens (*tokenizeRule)(std::string_view text);
    // Whether `text` has syntax that is specific to this dialect.
    bool (*recognizesRule)(std::string_view text);
    bool hasAlternativeSemantics = false;

    // At most one is set. A query dialect has neither.
    const KeySyntax* keySyntax = nullptr;
    const ContentSyntax* contentSyntax = nullptr;

    // Optional hooks. splitRules returns an empty vector if `text` is a single rule.
    std::vector<RuleFragment> (*splitRules)(std::string_view text) = nullptr;
    std::vector<RuleProperty> (*getRuleProperties)(std::string_view text) = nullptr;
    RuleListClaim (*claimRuleList)(std::span<const std::string_view> rules, RuleListFormat format) = nullptr;

    bool isQuery() const { return keySyntax == nullptr && contentSyntax == nullptr; }
};

std::span<const Dialect* const> getDialects();
const Dialect* findDialect(std::string_view id);
// Returns null unless exactly one dialect recognizes `text`.
const Dialect* detectDialect(std::string_view text);
// In order of precedence: a dialect with a Decisive claim, the most frequent result of detectDialect(), a
// dialect with a Fallback claim, the first of getDialects().
const Dialect& detectRuleListDialect(std::span<const std::string_view> rules, RuleListFormat format);

Rule compile(const Dialect& dialect, std::string text, Semantics semantics = Semantics::Manual);
std::optional<std::string> getCanonicalForm(const Rule& rule);

} // namespace matchbench
