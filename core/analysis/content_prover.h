// Uses a SAT solver to find a message on which conditions give specified verdicts. A predicate is encoded by
// evaluating it on each candidate value of its field's domain. Not thread-safe.
#pragma once

#include "core/analysis/domains.h"
#include "core/analysis/search_result.h"

#include <map>
#include <memory>

namespace CaDiCaL {
class Solver;
}

namespace matchbench {

class ContentProver {
public:
    // A variable number; a negative value denotes the negated variable.
    using SatLiteral = int;
    using WitnessValidator = std::function<bool(const Message&)>;

    // The conditions must outlive the prover.
    explicit ContentProver(std::span<const Condition* const> conditions);
    ~ContentProver();
    ContentProver(const ContentProver&) = delete;
    ContentProver& operator=(const ContentProver&) = delete;

    // Returns a literal that is true if `condition`, one of the constructor's conditions, matches.
    // `omittedChild`, if not null, is excluded from its group.
    SatLiteral encodeMatch(const Condition& condition, const Condition* omittedChild = nullptr);
    // Returns a witness only if `validateWitness`, which runs the evaluator, accepts it.
    SearchResult<Message> findWitness(std::initializer_list<SatLiteral> assumptions,
                                      const WitnessValidator& validateWitness);
    // False if `assumptions` are satisfiable or the search is inconclusive.
    bool isProvedUnsatisfiable(std::initializer_list<SatLiteral> assumptions);

private:
    struct VerdictLiterals {
        SatLiteral match;
        SatLiteral error;
    };
    // selectors[i] is true if the field has candidate i, and prefixLiterals[i] if it has one of the first i
    // candidates.
    struct DomainEncoding {
        std::vector<SatLiteral> selectors;
        std::vector<SatLiteral> prefixLiterals;
        SatLiteral isAbstract;
    };

    SatLiteral allocateVariable() { return ++m_variableCount; }
    void addClause(std::initializer_list<SatLiteral> literals);
    SatLiteral encodeAnd(SatLiteral left, SatLiteral right);
    SatLiteral encodeOr(SatLiteral left, SatLiteral right) { return -encodeAnd(-left, -right); }
    SatLiteral encodeRange(std::size_t domainIndex, std::size_t begin, std::size_t end);

    void encodeDomain(const Domain& domain);
    void encodeParentConstraints(std::size_t index);
    VerdictLiterals encodePredicate(const FieldPredicate& predicate);
    void encodeComparison(const FieldPredicate& predicate, bool isGreaterThan,
                          VerdictLiterals verdictLiterals);
    template <class Operator>
    void encodeImplications(const Operator& operation, const Domain& domain, SatLiteral matchLiteral);
    VerdictLiterals encodeCondition(const Condition& condition, const Condition* omittedChild);

    int runSolver(std::initializer_list<SatLiteral> assumptions, bool allowAbstract);
    Value buildValue(std::size_t index, const std::vector<bool>& isOmitted, bool includePlaceholders) const;
    std::optional<Message> buildWitness(const WitnessValidator& validateWitness) const;

    static constexpr SatLiteral trueLiteral = 1;

    std::unique_ptr<CaDiCaL::Solver> m_solver;
    Domains m_domains;
    int m_variableCount = trueLiteral;
    std::vector<DomainEncoding> m_encodings;
    std::map<std::string, VerdictLiterals> m_literalsByPredicate; // Keyed by computeIdentity().
    std::map<std::pair<SatLiteral, SatLiteral>, SatLiteral> m_andGates;
    std::string m_inconclusiveReason; // If not empty, every search is inconclusive for this reason.
};

} // namespace matchbench
