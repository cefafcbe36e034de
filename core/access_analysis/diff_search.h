// A breadth-first search over all keys and subscriptions of a broker for those on which two access formulas
// disagree. A DivergenceFinder belongs to one thread.
#pragma once

#include "core/access_analysis/diff_formula_store.h"
#include "core/access_analysis/diff_identifiers.h"

#include <stop_token>

namespace matchbench {

enum class SearchDomain : std::uint8_t {
    ConcreteKeys,
    KeyExpressions, // Zenoh keys, which may have wildcards.
    Subscriptions,
    Deliveries // A subscription and a concrete key that it matches.
};

enum class SearchGoal : std::uint8_t { AnyDifference, RightAllowsMore };

// The two formulas for one broker version.
struct FormulaPair {
    AccessFormula left;
    AccessFormula right;
};

struct Divergence {
    std::string key;
    std::string subscription;
    bool isDefinite = false; // Every pair has the same outcomes, one of them Allow and the other Deny.
    // Of the first pair that diverges. A line is null if a default decides.
    bool rightAllowsMore = false;
    const ConfigLine* leftLine = nullptr;
    const ConfigLine* rightLine = nullptr;
    // The assumptions about symbolic rules under which the formulas diverge. They may be unsatisfiable.
    std::vector<SymbolicMatch> symbolicMatches;
};

struct DivergenceList {
    // One for each combination of deciding rules and outcomes. The definite ones are first.
    std::vector<Divergence> divergences;
    bool isComplete = true;
};

class DivergenceFinder {
public:
    // Searches the keys of the broker of `policy`. One search may use a quarter of `maxWorkUnits`.
    DivergenceFinder(const AccessPolicy& policy, std::size_t maxWorkUnits, std::stop_token stopToken);

    // The policies of the formulas must outlive the finder.
    DivergenceList findDivergences(std::span<const FormulaPair> pairs, SearchDomain domain, SearchGoal goal);
    // A fast sufficient condition for findDivergences() to find nothing.
    bool areIdentical(std::span<const FormulaPair> pairs);
    // Whether a stop is requested or the total budget is exceeded.
    bool isExhausted() const;

private:
    class Search;

    FormulaId addPairs(std::span<const FormulaPair> pairs);
    bool isValidToken(const std::string& text, bool allowsGlob);
    // One token for each class of literal segments that `tests` distinguish, or nullopt past `workUnitLimit`.
    std::optional<std::vector<TokenId>> selectTokens(SegmentTests tests, bool allowsGlob,
                                                     std::size_t workUnitLimit);
    TokenId selectFreshToken(const SegmentTests& tests);

    BrokerKind m_brokerKind;
    const Dialect& m_dialect;
    std::size_t m_maxWorkUnits;
    std::stop_token m_stopToken;
    FormulaStore m_store;
    std::unordered_map<std::string, bool> m_validityByText;
    std::map<std::vector<std::vector<std::string>>, std::vector<TokenId>> m_instancesByGlobs;
};

// Whether a concrete key of `dialect` can have the segment `text`.
bool isConcreteSegment(const Dialect& dialect, const std::string& text);

} // namespace matchbench
