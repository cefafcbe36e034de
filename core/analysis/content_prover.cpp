#include "core/analysis/content_prover.h"

#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <cadical.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <unordered_map>

namespace matchbench {
namespace {

using Category = CandidateValue::Category;

constexpr int satisfiableStatus = 10;
constexpr int unsatisfiableStatus = 20;
constexpr int maxConflictCount = 30'000;

// Returns nullopt if the values that `candidate` represents do not all give the same verdict.
std::optional<Verdict> evaluateOnCandidate(const FieldPredicate& predicate, const CandidateValue& candidate) {
    using Result = std::optional<Verdict>;
    const ValueView value = candidate.value.getView();
    const Verdict verdict = predicate.evaluate(value, ValueView::makeEmpty(Kind::Missing));
    if (candidate.category == Category::Exact) {
        return verdict;
    }
    const bool isAbstract = candidate.category == Category::Abstract;
    return predicate.visitOperator(
        [&](const HasElement&) { return value.getKind() == Kind::Array ? Result() : verdict; },
        [&](const HasSubstring&) {
            return value.getKind() == Kind::String && verdict != Verdict::Match ? Result() : verdict;
        },
        [&](const StartsWith& startsWith) -> Result {
            return isAbstract ? toVerdict(startsWith.stringifiesOtherKinds &&
                                          candidate.printedPrefix.starts_with(startsWith.prefix))
                              : verdict;
        },
        [&](const OneOf&) -> Result {
            if (!isAbstract) {
                return verdict;
            }
            // An object that equals a constant may still print its members in another order.
            return value.isContainer() && predicate.getProjectionLevel() == ProjectionLevel::Full
                       ? Result()
                       : Verdict::NoMatch;
        },
        [&](const NumericComparison&) { return isAbstract && value.isNumber() ? Result() : verdict; },
        [&](const AnyOf<HasKind, SubstringOf, ThrowsOnKinds> auto&) { return Result(verdict); });
}

bool implies(const HasElement& antecedent, const HasElement& consequent) {
    return areValuesEqual(antecedent.element.getView(), consequent.element.getView(), Equality::ByValue);
}

bool implies(const HasSubstring& antecedent, const HasSubstring& consequent) {
    return contains(antecedent.text, consequent.text);
}

} // namespace

ContentProver::ContentProver(std::span<const Condition* const> conditions)
    : m_solver(std::make_unique<CaDiCaL::Solver>()) {
    constexpr std::size_t maxPredicateCount = 2000;
    constexpr std::size_t maxPairCount = 3'000'000;
    m_solver->set("quiet", 1);
    addClause({trueLiteral});
    std::size_t predicateCount = 0;
    for (const Condition* condition : conditions) {
        condition->forEachPredicate([&](const Condition&) { ++predicateCount; });
    }
    if (predicateCount > maxPredicateCount) {
        m_inconclusiveReason =
            std::format("the rules have {} predicates; the limit is {}", predicateCount, maxPredicateCount);
        return;
    }
    m_domains = buildDomains(conditions);
    std::size_t pairCount = 0;
    for (const Domain& domain : m_domains.entries) {
        pairCount += domain.candidates.size() * (domain.predicates.size() + 1);
    }
    if (pairCount > maxPairCount) {
        m_inconclusiveReason =
            std::format("the proof needs {} predicate evaluations; the limit is {}", pairCount, maxPairCount);
        return;
    }
    for (std::size_t index = 0; index < m_domains.entries.size(); ++index) {
        encodeDomain(m_domains.entries[index]);
        encodeParentConstraints(index);
    }
}

ContentProver::~ContentProver() = default;

void ContentProver::addClause(std::initializer_list<SatLiteral> literals) {
    for (const SatLiteral literal : literals) {
        m_solver->add(literal);
    }
    m_solver->add(0);
}

ContentProver::SatLiteral ContentProver::encodeAnd(SatLiteral left, SatLiteral right) {
    if (left == -trueLiteral || right == -trueLiteral) {
        return -trueLiteral;
    }
    if (left == trueLiteral || right == trueLiteral) {
        return left == trueLiteral ? right : left;
    }
    SatLiteral& gate = m_andGates[std::minmax(left, right)];
    if (gate == 0) {
        gate = allocateVariable();
        addClause({-gate, left});
        addClause({-gate, right});
        addClause({gate, -left, -right});
    }
    return gate;
}

ContentProver::SatLiteral ContentProver::encodeRange(std::size_t domainIndex, std::size_t begin,
                                                     std::size_t end) {
    return begin >= end ? -trueLiteral
                        : encodeAnd(m_encodings[domainIndex].prefixLiterals[end],
                                    -m_encodings[domainIndex].prefixLiterals[begin]);
}

// Ladder encoding: selects exactly one candidate, and lets encodeRange() express numeric ranges.
void ContentProver::encodeDomain(const Domain& domain) {
    DomainEncoding encoding{{}, {-trueLiteral}, -trueLiteral};
    for (const CandidateValue& candidate : domain.candidates) {
        const SatLiteral previousPrefix = encoding.prefixLiterals.back();
        encoding.prefixLiterals.push_back(&candidate == &domain.candidates.back() ? trueLiteral
                                                                                  : allocateVariable());
        addClause({-previousPrefix, encoding.prefixLiterals.back()});
        encoding.selectors.push_back(encodeAnd(encoding.prefixLiterals.back(), -previousPrefix));
        if (candidate.category == Category::Abstract) {
            encoding.isAbstract = encodeOr(encoding.isAbstract, encoding.selectors.back());
        }
    }
    m_encodings.push_back(std::move(encoding));
}

void ContentProver::encodeParentConstraints(std::size_t index) {
    const Domain& domain = m_domains.entries[index];
    if (!domain.parentIndex) {
        return;
    }
    std::unordered_map<std::string_view, SatLiteral> selectorsByValue;
    for (std::size_t i = 0; i < domain.candidates.size(); ++i) {
        if (domain.candidates[i].category != Category::Abstract) {
            selectorsByValue.emplace(domain.candidates[i].value.getView().getPackedBytes(),
                                     m_encodings[index].selectors[i]);
        }
    }
    const std::vector<CandidateValue>& parentCandidates = m_domains.entries[*domain.parentIndex].candidates;
    const SatLiteral unreachableSelector =
        selectorsByValue.at(ValueView::makeEmpty(Kind::Unreachable).getPackedBytes());
    for (std::size_t i = 0; i < parentCandidates.size(); ++i) {
        const ValueView value = parentCandidates[i].value.getView();
        const bool hasUnconstrainedMembers =
            parentCandidates[i].category != Category::Exact && value.getKind() == Kind::Object;
        addClause({-m_encodings[*domain.parentIndex].selectors[i],
                   hasUnconstrainedMembers
                       ? -unreachableSelector
                       : selectorsByValue.at(value.getMember(domain.field.path.back()).getPackedBytes())});
    }
}

void ContentProver::encodeComparison(const FieldPredicate& predicate, bool isGreaterThan,
                                     VerdictLiterals verdictLiterals) {
    const std::size_t leftIndex = m_domains.findIndex(predicate.field);
    const std::size_t rightIndex = m_domains.findIndex(*predicate.getOtherField());
    const Domain& leftDomain = m_domains.entries[leftIndex];
    const auto rightNumbers =
        std::span(m_domains.entries[rightIndex].candidates).first(m_domains.entries[rightIndex].numberCount);
    const auto getNumber = [](const CandidateValue& candidate) {
        return candidate.value.getView().toDouble();
    };
    const auto findLowerBound = [&](double bound) {
        return static_cast<std::size_t>(std::ranges::lower_bound(rightNumbers, bound, {}, getNumber) -
                                        rightNumbers.begin());
    };
    const auto findUpperBound = [&](double bound) {
        return static_cast<std::size_t>(std::ranges::upper_bound(rightNumbers, bound, {}, getNumber) -
                                        rightNumbers.begin());
    };
    const SatLiteral isNumber = encodeRange(rightIndex, 0, rightNumbers.size());
    const SatLiteral isInfinite =
        encodeAnd(isNumber, -encodeRange(rightIndex, findUpperBound(-HUGE_VAL), findLowerBound(HUGE_VAL)));
    for (std::size_t i = 0; i < leftDomain.candidates.size(); ++i) {
        VerdictLiterals candidateLiterals{-trueLiteral, -trueLiteral};
        if (i < leftDomain.numberCount && std::isinf(getNumber(leftDomain.candidates[i]))) {
            candidateLiterals.error = isNumber;
        } else if (i < leftDomain.numberCount) {
            const double number = getNumber(leftDomain.candidates[i]);
            candidateLiterals = {
                isGreaterThan ? encodeRange(rightIndex, findUpperBound(-HUGE_VAL), findLowerBound(number))
                              : encodeRange(rightIndex, findUpperBound(number), findLowerBound(HUGE_VAL)),
                isInfinite};
        } else if (leftDomain.candidates[i].value.getView().isNumber()) {
            continue;
        }
        const SatLiteral isUndetermined =
            i < leftDomain.numberCount ? m_encodings[rightIndex].isAbstract : -trueLiteral;
        for (const auto& [literal, definition] :
             {std::pair(verdictLiterals.match, candidateLiterals.match),
              std::pair(verdictLiterals.error, candidateLiterals.error)}) {
            addClause({-m_encodings[leftIndex].selectors[i], isUndetermined, -literal, definition});
            addClause({-m_encodings[leftIndex].selectors[i], isUndetermined, literal, -definition});
        }
    }
}

// Two predicates that an open candidate leaves unconstrained may still imply each other.
template <class Operator>
void ContentProver::encodeImplications(const Operator& operation, const Domain& domain,
                                       SatLiteral matchLiteral) {
    for (const FieldPredicate* sibling : domain.predicates) {
        const auto* siblingOperation = std::get_if<Operator>(&sibling->operation);
        const auto cached = siblingOperation != nullptr
                                ? m_literalsByPredicate.find(sibling->computeIdentity())
                                : m_literalsByPredicate.end();
        if (cached == m_literalsByPredicate.end()) {
            continue;
        }
        if (implies(operation, *siblingOperation)) {
            addClause({-matchLiteral, cached->second.match});
        }
        if (implies(*siblingOperation, operation)) {
            addClause({matchLiteral, -cached->second.match});
        }
    }
}

ContentProver::VerdictLiterals ContentProver::encodePredicate(const FieldPredicate& predicate) {
    std::string identity = predicate.computeIdentity();
    if (const auto cached = m_literalsByPredicate.find(identity); cached != m_literalsByPredicate.end()) {
        return cached->second;
    }
    const bool mayThrow = predicate.mayThrow();
    const VerdictLiterals verdictLiterals{allocateVariable(), mayThrow ? allocateVariable() : -trueLiteral};
    addClause({-verdictLiterals.match, -verdictLiterals.error});
    const std::size_t index = m_domains.findIndex(predicate.field);
    const std::vector<CandidateValue>& candidates = m_domains.entries[index].candidates;
    for (std::size_t i = 0; i < candidates.size() && predicate.getOtherField() == nullptr; ++i) {
        if (const auto verdict = evaluateOnCandidate(predicate, candidates[i])) {
            addClause({-m_encodings[index].selectors[i],
                       *verdict == Verdict::Match ? verdictLiterals.match : -verdictLiterals.match});
            if (mayThrow) {
                addClause({-m_encodings[index].selectors[i],
                           *verdict == Verdict::Error ? verdictLiterals.error : -verdictLiterals.error});
            }
        }
    }
    predicate.visitOperator(
        [&](const NumericComparison& comparison) {
            if (predicate.getOtherField() != nullptr) {
                encodeComparison(predicate, comparison.isGreaterThan, verdictLiterals);
            }
        },
        [&](const HasElement& hasElement) {
            if (isRepresentableInMessage(hasElement.element.getView())) {
                encodeImplications(hasElement, m_domains.entries[index], verdictLiterals.match);
            } else {
                addClause({-verdictLiterals.match});
            }
        },
        [&](const HasSubstring& hasSubstring) {
            encodeImplications(hasSubstring, m_domains.entries[index], verdictLiterals.match);
        },
        [](const AnyOf<OneOf, HasKind, SubstringOf, StartsWith, ThrowsOnKinds> auto&) {});
    return m_literalsByPredicate[std::move(identity)] = verdictLiterals;
}

ContentProver::VerdictLiterals ContentProver::encodeCondition(const Condition& condition,
                                                              const Condition* omittedChild) {
    switch (condition.kind) {
    case Condition::Kind::Predicate: return encodePredicate(condition.predicate);
    case Condition::Kind::Constant:
        if (condition.constant == Verdict::Unknown) {
            m_inconclusiveReason = "a rule has a predicate whose verdict Matchbench cannot determine";
        }
        return {condition.constant == Verdict::Match ? trueLiteral : -trueLiteral, -trueLiteral};
    case Condition::Kind::Not: {
        const VerdictLiterals child = encodeCondition(condition.children.front(), omittedChild);
        return {encodeAnd(-child.match, -child.error), child.error};
    }
    case Condition::Kind::Group: break;
    }
    const LogicalOperator logicalOperator = condition.logicalOperator;
    SatLiteral isDecided = -trueLiteral;
    SatLiteral error = -trueLiteral;
    for (const Condition& child : condition.children) {
        if (&child != omittedChild) {
            const VerdictLiterals childLiterals = encodeCondition(child, omittedChild);
            error = encodeOr(error, encodeAnd(childLiterals.error,
                                              logicalOperator.shortCircuits ? -isDecided : trueLiteral));
            isDecided = encodeOr(isDecided,
                                 logicalOperator.isConjunction ? -childLiterals.match : childLiterals.match);
        }
    }
    return {encodeAnd(logicalOperator.isConjunction ? -isDecided : isDecided, -error), error};
}

ContentProver::SatLiteral ContentProver::encodeMatch(const Condition& condition,
                                                     const Condition* omittedChild) {
    return m_inconclusiveReason.empty() ? encodeCondition(condition, omittedChild).match : trueLiteral;
}

int ContentProver::runSolver(std::initializer_list<SatLiteral> assumptions, bool allowAbstract) {
    for (const SatLiteral literal : assumptions) {
        m_solver->assume(literal);
    }
    for (const DomainEncoding& encoding : m_encodings) {
        m_solver->assume(allowAbstract ? trueLiteral : -encoding.isAbstract);
    }
    m_solver->limit("conflicts", maxConflictCount);
    return m_solver->solve();
}

bool ContentProver::isProvedUnsatisfiable(std::initializer_list<SatLiteral> assumptions) {
    return m_inconclusiveReason.empty() && m_domains.incompletenessReason.empty() &&
           runSolver(assumptions, true) == unsatisfiableStatus;
}

SearchResult<Message> ContentProver::findWitness(std::initializer_list<SatLiteral> assumptions,
                                                 const WitnessValidator& validateWitness) {
    if (!m_inconclusiveReason.empty()) {
        return Inconclusive{m_inconclusiveReason};
    }
    int status = runSolver(assumptions, false);
    if (status == satisfiableStatus) {
        const auto message = buildWitness(validateWitness);
        return message ? SearchResult<Message>(*message)
                       : Inconclusive{"the evaluator rejected the witness message that the solver found"};
    }
    if (status == unsatisfiableStatus && std::ranges::any_of(m_encodings, [](const DomainEncoding& encoding) {
            return encoding.isAbstract != -trueLiteral;
        })) {
        status = runSolver(assumptions, true);
    }
    if (status != unsatisfiableStatus) {
        return Inconclusive{
            status == satisfiableStatus
                ? "the result depends on how Java converts a number, list or object to a string"
                : std::format("the SAT solver exceeded its budget of {} conflicts", maxConflictCount)};
    }
    return m_domains.incompletenessReason.empty() ? SearchResult<Message>()
                                                  : Inconclusive{m_domains.incompletenessReason};
}

Value ContentProver::buildValue(std::size_t index, const std::vector<bool>& isOmitted,
                                bool includePlaceholders) const {
    const auto isLiteralTrue = [this](SatLiteral literal) {
        return (m_solver->val(std::abs(literal)) > 0) == (literal > 0);
    };
    const Domain& domain = m_domains.entries[index];
    const std::vector<SatLiteral>& selectors = m_encodings[index].selectors;
    const CandidateValue& candidate = domain.candidates[static_cast<std::size_t>(
        std::ranges::find_if(selectors, isLiteralTrue) - selectors.begin())];
    const ValueView value = candidate.value.getView();
    if (isOmitted[index] || candidate.category == Category::Exact) {
        return isOmitted[index] ? Value(Kind::Missing, {}) : candidate.value;
    }
    std::string text(value.getText());
    std::vector<Value> items;
    for (auto placeholders = value.getItems();
         includePlaceholders && value.isContainer() && !placeholders.empty();) {
        items.emplace_back(placeholders.readNext());
    }
    for (const FieldPredicate* predicate : domain.predicates) {
        const auto cached = m_literalsByPredicate.find(predicate->computeIdentity());
        if (cached == m_literalsByPredicate.end() || !isLiteralTrue(cached->second.match)) {
            continue;
        }
        predicate->visitOperator(
            [&](const HasSubstring& hasSubstring) { text += hasSubstring.text + m_domains.freshCharacter; },
            [&](const HasElement& hasElement) {
                if (!std::ranges::contains(items, hasElement.element)) {
                    items.push_back(hasElement.element);
                }
            },
            // The selected candidate already satisfies these.
            [](const AnyOf<OneOf, HasKind, SubstringOf, StartsWith, NumericComparison, ThrowsOnKinds> auto&) {
            });
    }
    for (std::size_t childIndex = index + 1;
         value.getKind() == Kind::Object && childIndex < m_domains.entries.size(); ++childIndex) {
        if (Value member = m_domains.entries[childIndex].parentIndex == index
                               ? buildValue(childIndex, isOmitted, includePlaceholders)
                               : Value(Kind::Missing, {});
            !member.getView().isAbsent()) {
            items.push_back(Value::fromString(m_domains.entries[childIndex].field.path.back()));
            items.push_back(std::move(member));
        }
    }
    return value.getKind() == Kind::String ? Value::fromString(text)
                                           : Value::makeContainer(value.getKind(), items);
}

// The solver assigns a value to every field, so this minimizes the witness by omitting unnecessary fields.
std::optional<Message> ContentProver::buildWitness(const WitnessValidator& validateWitness) const {
    std::vector<bool> isOmitted(m_domains.entries.size());
    const std::size_t keyIndex = m_domains.findIndex(Field::makeKey());
    const auto buildMessage = [&](bool includePlaceholders) {
        const Value key =
            keyIndex < isOmitted.size() ? buildValue(keyIndex, isOmitted, includePlaceholders) : Value();
        return Message::withJson(key.getKind() == Kind::String
                                     ? std::optional(std::string(key.getView().getText()))
                                     : std::nullopt,
                                 toJson(buildValue(0, isOmitted, includePlaceholders).getView()));
    };
    const bool includePlaceholders = !validateWitness(buildMessage(false));
    if (includePlaceholders && !validateWitness(buildMessage(true))) {
        return std::nullopt;
    }
    constexpr std::size_t maxMinimizedFieldCount = 64;
    for (std::size_t index = 1; index < std::min(isOmitted.size(), maxMinimizedFieldCount); ++index) {
        isOmitted[index] = true;
        isOmitted[index] = validateWitness(buildMessage(includePlaceholders));
    }
    return buildMessage(includePlaceholders);
}

} // namespace matchbench
