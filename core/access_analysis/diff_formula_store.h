// Interned access formulas and their derivatives. The derivative of a formula by a segment is the formula for
// the remainder of a key or subscription that starts with that segment. Formulas with equal ids are
// equivalent, so a search can skip the keys that an edit does not affect. A store belongs to one thread.
#pragma once

#include "core/access/access_formula.h"

#include <deque>
#include <map>
#include <tsl/robin_map.h>
#include <unordered_map>

namespace matchbench {

// Ascending. Conditional is Allow under AccessFormula::hasExternalCondition.
enum class FormulaOutcome : std::uint8_t { Deny, Unknown, Conditional, Allow };

using FormulaId = std::uint32_t;
using TokenId = std::uint32_t; // An interned segment text.
using RuleId = std::uint32_t;  // An interned pattern with an outcome.
inline constexpr std::uint32_t invalidId = ~0U;

// What the rules of a formula can distinguish in the next segment.
struct SegmentTests {
    std::vector<TokenId> literals;
    std::vector<const Segment*> globs;
    std::string reservedPrefixes;
    bool hasUndecidedRule = false;
};

class FormulaStore {
public:
    // `keySyntax` identifies the wildcards of an operand.
    explicit FormulaStore(const KeySyntax& keySyntax) : m_keySyntax(keySyntax) {}

    // The policy of `formula` must outlive the store.
    FormulaId addFormula(const AccessFormula& formula);
    void indexRuleLines(const AccessFormula& formula, std::map<RuleId, const ConfigLine*>& lines);
    // Operations on a tuple apply to each element.
    FormulaId makeTuple(std::vector<FormulaId> elements);
    const std::vector<FormulaId>& getElements(FormulaId tuple) const { return m_nodes[tuple].items; }

    TokenId internToken(const std::string& text);
    const std::string& getTokenText(TokenId token) const { return m_tokens[token].text; }

    FormulaId consumeToken(FormulaId formula, FormulaOperand operand, TokenId token, bool isFirst);
    // The formula after the last segment of `operand`.
    FormulaId finishOperand(FormulaId formula, FormulaOperand operand);
    void collectSegmentTests(FormulaId formula, FormulaOperand operand, bool isFirst, SegmentTests& tests);

    // Returns a symbolic rule whose necessary pattern has matched, or invalidId.
    RuleId findPendingRule(FormulaId formula) const;
    // Also decides the pending rules for which `isMatch` has a consequence.
    FormulaId assumeRuleMatch(FormulaId formula, RuleId rule, bool isMatch);
    const std::string& getSymbolicFilter(RuleId rule) const { return m_atoms[rule / 4].rule.symbolicFilter; }
    FormulaOperand getRuleOperand(RuleId rule) const { return m_atoms[rule / 4].operand; }

    // Bounds over all remainders. They are equal when both operands are finished and no rule is pending.
    FormulaOutcome getMinOutcome(FormulaId formula) const { return m_nodes[formula].minOutcome; }
    FormulaOutcome getMaxOutcome(FormulaId formula) const { return m_nodes[formula].maxOutcome; }
    bool mayBeUnknown(FormulaId formula) const { return m_nodes[formula].mayBeUnknown; }
    // For a finished formula. Returns invalidId if a default decides.
    RuleId findDecidingRule(FormulaId formula) const;

    // Approximately proportional to both time and memory.
    std::size_t getWorkUnits() const { return m_workUnits; }
    void addWorkUnits(std::size_t count) { m_workUnits += count; }

private:
    enum class NodeKind : std::uint8_t { FirstMatch, AllOf, AnyOf, Tuple };
    // The states of an atom are its segments, then End, Accepted and Pending. The last two are absorbing.
    enum class StateKind : std::uint8_t { Literal, Glob, One, ZeroOrMore, End, Accepted, Pending };
    using Entry = std::uint32_t; // 4 * state index + outcome.

    struct Token {
        std::string text;
        bool isSingleWildcard = false;
        bool isMultiWildcard = false;
    };
    // A pattern with its relation and operand.
    struct Atom {
        FormulaRule rule;
        FormulaOperand operand = FormulaOperand::Key;
        std::uint32_t firstState = 0;
        std::uint32_t endState = 0;
    };
    struct State {
        StateKind kind = StateKind::End;
        std::uint32_t atomIndex = 0;
        TokenId token = invalidId;
        const Segment* segment = nullptr;
        bool rejectsMultiWildcard = false;
        bool matchesEveryRemainder = false;
    };
    struct Node {
        NodeKind kind = NodeKind::FirstMatch;
        FormulaOperand operand = FormulaOperand::Key;
        FormulaOutcome defaultOutcome = FormulaOutcome::Deny;
        std::vector<std::uint32_t> items; // Entries for FirstMatch, and otherwise the ids of the children.
        FormulaOutcome minOutcome = FormulaOutcome::Allow;
        FormulaOutcome maxOutcome = FormulaOutcome::Deny;
        bool mayBeUnknown = false;
        std::array<bool, 2> testsOperand{};
        // For FirstMatch: the literal of each entry, or invalidId, with the entry's index. Ascending.
        std::vector<std::pair<TokenId, std::uint32_t>> entriesByToken;
    };
    struct KeyHash {
        std::size_t operator()(std::uint64_t key) const;
    };

    std::uint32_t internAtom(const FormulaRule& rule, FormulaOperand operand);
    void addAtomStates(Atom& atom, std::uint32_t atomIndex);
    void appendClosure(std::uint32_t state, std::uint32_t outcome, std::vector<Entry>& entries) const;
    void appendSuccessors(Entry entry, TokenId token, bool isFirst, std::vector<Entry>& entries) const;
    std::vector<Entry> computeSuccessors(Node& node, TokenId token, bool isFirst);
    FormulaId makeFirstMatch(FormulaOperand operand, FormulaOutcome defaultOutcome,
                             std::vector<Entry> entries);
    FormulaId makeParent(NodeKind kind, std::vector<FormulaId> children);
    FormulaId internNode(Node node);
    FormulaId computeAssumption(FormulaId formula, RuleId rule, bool isMatch);

    const KeySyntax& m_keySyntax;
    std::deque<Token> m_tokens;
    std::unordered_map<std::string, TokenId> m_tokenIds;
    std::deque<Atom> m_atoms;
    std::unordered_map<std::string, std::uint32_t> m_atomIndexesByText;
    tsl::robin_map<std::uint64_t, std::uint32_t, KeyHash> m_atomIndexesByAddress;
    std::vector<State> m_states;
    std::deque<Node> m_nodes;
    std::unordered_multimap<std::size_t, FormulaId> m_nodeIdsByHash;
    tsl::robin_map<std::uint64_t, FormulaId, KeyHash> m_derivatives;
    tsl::robin_map<std::uint64_t, FormulaId, KeyHash> m_assumptions;
    std::size_t m_workUnits = 0;
};

} // namespace matchbench
