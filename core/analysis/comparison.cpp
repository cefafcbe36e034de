#include "core/analysis/comparison.h"

#include "core/analysis/content_prover.h"
#include "core/analysis/key_search.h"
#include "core/dialects/key_rule_parsing.h"
#include "core/text/unicode.h"

namespace matchbench {
namespace {

ContentProver::WitnessValidator makeWitnessValidator(const Rule& rule, const Rule* otherRule,
                                                     bool mustMatchOther) {
    return [&rule, otherRule, mustMatchOther](const Message& message) {
        const auto matchesRule = [&](const Rule& testedRule) {
            return evaluate(*testedRule.matcher, message) == Verdict::Match;
        };
        return matchesRule(rule) && (otherRule == nullptr || matchesRule(*otherRule) == mustMatchOther);
    };
}

SearchResult<Message> findKeyMessage(const Rule& rule, const Rule* otherRule, bool mustMatchOther) {
    const std::array patterns{rule.getKeyPattern(),
                              otherRule != nullptr ? otherRule->getKeyPattern() : nullptr};
    const auto searchResult =
        findKey(std::span(patterns).first(1), std::span(patterns).last(otherRule != nullptr ? 1 : 0),
                otherRule != nullptr && mustMatchOther);
    if (const auto* segments = std::get_if<Segments>(&searchResult)) {
        const Message message{joinSegments(*segments, *patterns[0]->keySyntax)};
        return makeWitnessValidator(rule, otherRule, mustMatchOther)(message)
                   ? SearchResult<Message>(message)
                   : Inconclusive{"the evaluator rejected the witness key that the search found"};
    }
    return isUnsatisfiable(searchResult) ? SearchResult<Message>() : std::get<Inconclusive>(searchResult);
}

bool areComparable(const Rule& a, const Rule& b) {
    return a.dialect->keySyntax == b.dialect->keySyntax;
}

Relation classifyOverlap(bool hasOnlyInA, bool hasOnlyInB) {
    if (hasOnlyInA) {
        return hasOnlyInB ? Relation::Intersects : Relation::Includes;
    }
    return hasOnlyInB ? Relation::Included : Relation::Equal;
}

constexpr const char* incomparableReason =
    "the dialects of the rules differ in key syntax or in the message part "
    "that they match; convert one rule first";

} // namespace

std::string_view getRelationName(Relation relation) {
    constexpr std::array<std::string_view, 6> names{"equal",      "includes", "included",
                                                    "intersects", "disjoint", "unknown"};
    return names[static_cast<std::size_t>(relation)];
}

Comparison Comparison::fromSearchResults(const SearchResult<Message>& sharedResult,
                                         const SearchResult<Message>& onlyAResult,
                                         const SearchResult<Message>& onlyBResult) {
    Comparison comparison;
    const auto extractWitness = [&](const SearchResult<Message>& result) {
        if (const auto* inconclusive = std::get_if<Inconclusive>(&result)) {
            comparison.reason = inconclusive->reason;
        }
        return std::holds_alternative<Message>(result) ? std::optional(std::get<Message>(result))
                                                       : std::nullopt;
    };
    comparison.sharedWitness = extractWitness(sharedResult);
    comparison.onlyAWitness = extractWitness(onlyAResult);
    comparison.onlyBWitness = extractWitness(onlyBResult);
    if (isUnsatisfiable(sharedResult)) {
        comparison.relation = Relation::Disjoint;
    } else if (comparison.reason.empty()) {
        comparison.relation =
            classifyOverlap(comparison.onlyAWitness.has_value(), comparison.onlyBWitness.has_value());
    }
    return comparison;
}

SearchResult<Message> findMessage(const Rule& rule, const Rule* otherRule, bool mustMatchOther) {
    if (otherRule != nullptr && !areComparable(rule, *otherRule)) {
        return Inconclusive{incomparableReason};
    }
    if (rule.getKeyPattern() != nullptr) {
        return findKeyMessage(rule, otherRule, mustMatchOther);
    }
    const std::array conditions{rule.getCondition(),
                                (otherRule != nullptr ? *otherRule : rule).getCondition()};
    ContentProver prover(conditions);
    const ContentProver::SatLiteral otherMatches = prover.encodeMatch(*conditions[1]);
    return prover.findWitness({prover.encodeMatch(*conditions[0]),
                               mustMatchOther || otherRule == nullptr ? otherMatches : -otherMatches},
                              makeWitnessValidator(rule, otherRule, mustMatchOther));
}

Comparison compareRules(const Rule& a, const Rule& b) {
    if (a.getKeyPattern() != nullptr || !areComparable(a, b)) {
        return Comparison::fromSearchResults(findMessage(a, &b, true), findMessage(a, &b, false),
                                             findMessage(b, &a, false));
    }
    const std::array conditions{a.getCondition(), b.getCondition()};
    ContentProver prover(conditions);
    const ContentProver::SatLiteral aMatches = prover.encodeMatch(*conditions[0]);
    const ContentProver::SatLiteral bMatches = prover.encodeMatch(*conditions[1]);
    const auto sharedResult = prover.findWitness({aMatches, bMatches}, makeWitnessValidator(a, &b, true));
    const auto onlyAResult = prover.findWitness({aMatches, -bMatches}, makeWitnessValidator(a, &b, false));
    return Comparison::fromSearchResults(
        sharedResult, onlyAResult,
        prover.findWitness({-aMatches, bMatches}, makeWitnessValidator(b, &a, false)));
}

Relation computeRelation(const Rule& a, const Rule& b) {
    const bool areDisjointPatterns = a.getKeyPattern() != nullptr && areComparable(a, b) &&
                                     !patternsIntersect(*a.getKeyPattern(), *b.getKeyPattern());
    return areDisjointPatterns ? Relation::Disjoint : compareRules(a, b).relation;
}

std::string formatWitness(const Message& message) {
    if (message.payloadKind == PayloadKind::None && message.key) {
        return escapeNonPrintable(*message.key);
    }
    return message.key ? message.toJsonLine() : message.payload;
}

} // namespace matchbench
