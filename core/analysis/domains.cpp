#include "core/analysis/domains.h"

#include "core/analysis/number_points.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <unordered_set>

namespace matchbench {
namespace {

using Category = CandidateValue::Category;

// Whether `predicate` can give different verdicts on 1 and 1.0, at any depth of a value.
bool distinguishesNumberTypes(const FieldPredicate& predicate) {
    return predicate.visitOperator(
        [](const OneOf& oneOf) { return oneOf.getEquality() == Equality::Typed; },
        [](const StartsWith& startsWith) { return startsWith.stringifiesOtherKinds; },
        [](const AnyOf<HasKind, HasElement, HasSubstring, SubstringOf, NumericComparison,
                       ThrowsOnKinds> auto&) { return false; });
}

class DomainBuilder {
public:
    Domains buildAllDomains(std::span<const Condition* const> conditions) {
        getOrCreateDomain(Field());
        std::string predicateIdentities;
        for (const Condition* condition : conditions) {
            condition->forEachPredicate([&](const Condition& leaf) {
                const FieldPredicate& predicate = leaf.predicate;
                m_result.entries[getOrCreateDomain(predicate.field)].predicates.push_back(&predicate);
                predicateIdentities += predicate.computeIdentity();
                if (const Field* otherField = predicate.getOtherField()) {
                    m_comparedDomains.emplace_back(getOrCreateDomain(predicate.field),
                                                   getOrCreateDomain(*otherField));
                }
                m_distinguishesNumberTypes =
                    m_distinguishesNumberTypes || distinguishesNumberTypes(predicate);
            });
        }
        m_result.freshCharacter = findUnusedCharacter(predicateIdentities);
        m_seenValues.resize(m_result.entries.size());
        for (std::size_t index = 0; index < m_result.entries.size(); ++index) {
            populateDomain(index);
        }
        addNumberPoints();
        for (Domain& domain : m_result.entries) {
            const auto isExactNumber = [](const CandidateValue& candidate) {
                return candidate.category == Category::Exact && candidate.value.getView().isNumber();
            };
            const auto numbersEnd = std::ranges::stable_partition(domain.candidates, isExactNumber).begin();
            std::ranges::stable_sort(
                domain.candidates.begin(), numbersEnd, {},
                [](const CandidateValue& candidate) { return candidate.value.getView().toDouble(); });
            domain.numberCount = static_cast<std::size_t>(numbersEnd - domain.candidates.begin());
        }
        return std::move(m_result);
    }

private:
    std::size_t getOrCreateDomain(const Field& field) {
        if (const std::size_t index = m_result.findIndex(field); index < m_result.entries.size()) {
            return index;
        }
        const auto parentIndex =
            field.path.empty()
                ? std::nullopt
                : std::optional(getOrCreateDomain({Path(field.path.begin(), field.path.end() - 1)}));
        m_result.entries.push_back({field, parentIndex});
        return m_result.entries.size() - 1;
    }

    void addCandidate(std::size_t index, Value value, Category category = Category::Exact,
                      std::string printedPrefix = {}) {
        Domain& domain = m_result.entries[index];
        const bool isValidForField =
            !domain.field.isKey || value.getKind() == Kind::String || value.getKind() == Kind::Missing;
        if (isValidForField && (category == Category::Abstract ||
                                m_seenValues[index].emplace(value.getView().getPackedBytes()).second)) {
            domain.candidates.push_back({std::move(value), category, std::move(printedPrefix)});
        }
    }

    // Returns every variant of `value` in which numbers are replaced by representations that are equal by
    // value.
    std::vector<Value> getEquivalentValues(ValueView value) {
        constexpr std::size_t maxEquivalentCount = 256;
        std::vector<Value> equivalents = getEquivalentNumbers(value);
        equivalents.emplace(equivalents.begin(), value);
        if (!value.isContainer()) {
            return equivalents;
        }
        std::vector<std::vector<Value>> combinations(1);
        for (auto items = value.getItems(); !items.empty();) {
            std::vector<std::vector<Value>> extendedCombinations;
            for (const Value& equivalent : getEquivalentValues(items.readNext())) {
                for (std::vector<Value> combination : combinations) {
                    combination.push_back(equivalent);
                    extendedCombinations.push_back(std::move(combination));
                }
            }
            if (extendedCombinations.size() > maxEquivalentCount) {
                m_result.incompletenessReason =
                    std::format("a value exceeds the limit of {} combinations of integer and decimal "
                                "representations of its numbers",
                                maxEquivalentCount);
                extendedCombinations.resize(maxEquivalentCount);
            }
            combinations = std::move(extendedCombinations);
        }
        equivalents.clear();
        std::ranges::transform(combinations, std::back_inserter(equivalents), [&](const auto& combination) {
            return Value::makeContainer(value.getKind(), combination);
        });
        return equivalents;
    }

    void addConstant(std::size_t index, const Value& value, bool isByValue) {
        if (!isRepresentableInMessage(value.getView())) {
            return;
        }
        const bool needsEquivalents = isByValue && m_distinguishesNumberTypes;
        for (Value& equivalent :
             needsEquivalents ? getEquivalentValues(value.getView()) : std::vector{value}) {
            addCandidate(index, std::move(equivalent));
        }
    }

    Value makeOpenContainer(Kind kind, const std::string& prefix = {}) const {
        const std::array items{Value::fromString(prefix + m_result.freshCharacter), Value()};
        return Value::makeContainer(kind, std::span(items).first(kind == Kind::Array ? 1 : 2));
    }

    void addValuesWithPrintedPrefix(std::size_t index, const std::string& prefix) {
        if (prefix.size() > 1 && contains("[{", prefix[0])) {
            const Kind kind = prefix[0] == '[' ? Kind::Array : Kind::Object;
            addCandidate(index, makeOpenContainer(kind, prefix.substr(1)));
            addCandidate(index, makeOpenContainer(kind), Category::Abstract, prefix);
        }
        for (Value& number : findNumbersWithPrintedPrefix(prefix)) {
            addCandidate(index, std::move(number));
        }
        if (isPossibleNumberPrefix(prefix)) {
            for (const std::string& printedPrefix : {prefix, std::string()}) {
                addCandidate(index, Value::fromDouble(0.5), Category::Abstract, printedPrefix);
            }
        }
    }

    void addSubstrings(std::size_t index, std::string_view text) {
        constexpr std::size_t maxTextBytes = 200;
        if (text.size() > maxTextBytes) {
            m_result.incompletenessReason = std::format("the string argument of :in has {} bytes; the limit "
                                                        "for enumerating its substrings is {} bytes",
                                                        text.size(), maxTextBytes);
            text = text.substr(0, findCharacterStart(text, maxTextBytes));
        }
        for (std::size_t begin = 0; begin <= text.size(); ++begin) {
            for (std::size_t end = begin; end <= text.size(); ++end) {
                if (const std::string_view substring = Span{begin, end}.getSubstring(text);
                    isUtf8(substring)) {
                    addCandidate(index, Value::fromString(substring));
                }
            }
        }
    }

    void populateDomain(std::size_t index) {
        const Domain& domain = m_result.entries[index];
        if (index > 0) {
            addCandidate(index, Value(Kind::Missing, {}));
            addCandidate(index, Value(Kind::Unreachable, {}));
        }
        addCandidate(index, makeOpenContainer(Kind::Object), Category::Open);
        addCandidate(index, makeOpenContainer(Kind::Array), Category::Open);
        addCandidate(index, Value::fromString(m_result.freshCharacter), Category::Open);
        for (const Value& scalar : {Value(), Value::fromBoolean(true), Value::fromBoolean(false)}) {
            addCandidate(index, scalar);
        }
        for (const CandidateValue& parentCandidate :
             domain.parentIndex ? std::span(m_result.entries[*domain.parentIndex].candidates)
                                : std::span<CandidateValue>()) {
            if (parentCandidate.category == Category::Exact) {
                addCandidate(index,
                             Value(parentCandidate.value.getView().getMember(domain.field.path.back())));
            }
        }
        for (const FieldPredicate* predicate : domain.predicates) {
            addOperatorCandidates(index, *predicate);
        }
    }

    // Adds the values that `predicate` distinguishes from the default candidates of each kind.
    void addOperatorCandidates(std::size_t index, const FieldPredicate& predicate) {
        predicate.visitOperator(
            [&](const OneOf& oneOf) {
                for (const Value& value : oneOf.getValues()) {
                    addConstant(index, value, oneOf.getEquality() == Equality::ByValue);
                }
            },
            [&](const StartsWith& startsWith) {
                addCandidate(index, Value::fromString(startsWith.prefix + m_result.freshCharacter),
                             Category::Open);
                if (startsWith.stringifiesOtherKinds) {
                    addValuesWithPrintedPrefix(index, startsWith.prefix);
                }
            },
            [&](const SubstringOf& substringOf) { addSubstrings(index, substringOf.text); },
            [&](const NumericComparison& comparison) {
                m_orderedDomains.insert(index);
                if (const auto* bound = std::get_if<Value>(&comparison.rightOperand)) {
                    addConstant(index, *bound, false);
                }
            },
            // The verdict depends only on the kind.
            [](const AnyOf<HasKind, ThrowsOnKinds> auto&) {},
            // The prover leaves these unconstrained on the open array and the open string.
            [](const AnyOf<HasElement, HasSubstring> auto&) {});
    }

    // Fields that are compared with each other share their number points, with enough points per interval for
    // every ordering of those fields.
    void addNumberPoints() {
        std::vector<std::size_t> groupIds(m_result.entries.size());
        std::iota(groupIds.begin(), groupIds.end(), 0);
        for (const auto& [left, right] : m_comparedDomains) {
            std::ranges::replace(groupIds, std::size_t{groupIds[left]}, std::size_t{groupIds[right]});
        }
        for (std::size_t groupId = 0; groupId < groupIds.size(); ++groupId) {
            std::vector<std::size_t> memberIndices;
            std::vector<Value> constants;
            bool isCompared = false;
            for (std::size_t index = 0; index < groupIds.size(); ++index) {
                if (groupIds[index] != groupId) {
                    continue;
                }
                memberIndices.push_back(index);
                const Domain& domain = m_result.entries[index];
                for (const CandidateValue& candidate : domain.candidates) {
                    if (candidate.category == Category::Exact && candidate.value.getView().isNumber()) {
                        constants.push_back(candidate.value);
                    }
                }
                isCompared = isCompared || m_orderedDomains.contains(index);
            }
            for (const Value& point :
                 memberIndices.empty()
                     ? std::vector<Value>()
                     : computeNumberPoints(constants, isCompared ? memberIndices.size() : 0)) {
                for (const std::size_t index : memberIndices) {
                    addCandidate(index, point);
                }
            }
        }
    }

    Domains m_result;
    std::vector<std::unordered_set<std::string>> m_seenValues;
    std::vector<std::pair<std::size_t, std::size_t>> m_comparedDomains;
    std::unordered_set<std::size_t> m_orderedDomains; // Those with a NumericComparison.
    bool m_distinguishesNumberTypes = false;
};

} // namespace

bool isRepresentableInMessage(ValueView value) {
    bool isRepresentable = value.getKind() != Kind::Symbol;
    for (auto items = value.getItems(); value.isContainer() && !items.empty();) {
        isRepresentable = (value.getKind() != Kind::Object || items.readNext().getKind() == Kind::String) &&
                          isRepresentable;
        isRepresentable = isRepresentableInMessage(items.readNext()) && isRepresentable;
    }
    return isRepresentable;
}

std::size_t Domains::findIndex(const Field& field) const {
    return static_cast<std::size_t>(std::ranges::find(entries, field, &Domain::field) - entries.begin());
}

Domains buildDomains(std::span<const Condition* const> conditions) {
    return DomainBuilder().buildAllDomains(conditions);
}

} // namespace matchbench
