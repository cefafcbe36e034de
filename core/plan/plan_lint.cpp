// A data-flow analysis: each path to a step carries the facts that hold for its records, and a mapper removes
// the facts about dimensions that it may write.
#include "core/plan/plan_lint.h"

#include "core/analysis/content_prover.h"
#include "core/plan/java_value.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <format>
#include <functional>
#include <set>
#include <utility>

namespace matchbench::normalizer {
namespace {

struct PathFact {
    std::size_t stepIndex;
    const Condition* condition;
    // Set if a type conversion gives the fact, whose condition is then one HasKind predicate.
    bool isConversion = false;
    bool makesLongs = false; // Its whole numbers are Longs.
};

using PathFacts = std::vector<PathFact>;

void collectStrings(const Literal& literal, std::set<std::string>& strings) {
    strings.insert(literal.text);
    for (const Literal& item : literal.items) {
        collectStrings(item, strings);
    }
}

// Removes from `condition` the expected values of `field` that a Long from a conversion never equals.
void removeSmallWholeNumbers(Condition& condition, const Field& field) {
    const auto* set = std::get_if<OneOf>(&condition.predicate.operation);
    if (condition.kind == Condition::Kind::Predicate && set != nullptr &&
        condition.predicate.field == field) {
        std::vector<Value> values = set->getValues();
        std::erase_if(values, [](const Value& value) {
            const double number = value.getView().isNumber() ? value.getView().toDouble() : 0.5;
            return number == std::trunc(number) && std::in_range<std::int32_t>(truncateToLong(number)) &&
                   (number != 0 || !std::signbit(number));
        });
        condition.predicate.operation =
            OneOf(std::move(values), set->getEquality(), set->treatsMissingAsNull());
    }
    for (Condition& child : condition.children) {
        removeSmallWholeNumbers(child, field);
    }
}

class PlanLinter {
public:
    explicit PlanLinter(const CompiledPlan& plan)
        : m_plan(plan), m_graph(plan.graph), m_pathsByStep(plan.steps.size()),
          m_causesByStep(plan.steps.size()) {}

    std::vector<PlanFinding> findProblems(const std::stop_token& stopToken) {
        for (const PlanInput& input : m_graph.inputs) {
            propagatePaths(input.successorIndices, std::vector<PathFacts>(1));
        }
        for (const std::size_t stepIndex : m_graph.attachmentOrder) {
            if (!stopToken.stop_requested()) {
                analyzeStep(stepIndex);
                checkJoin(stepIndex);
            }
        }
        std::ranges::stable_sort(m_findings, {}, [&](const PlanFinding& finding) {
            return m_graph.steps[finding.stepIndex].span.begin;
        });
        return std::move(m_findings);
    }

private:
    void analyzeStep(std::size_t stepIndex) {
        const PlanStep& step = m_graph.steps[stepIndex];
        std::vector<PathFacts> paths = std::move(m_pathsByStep[stepIndex]);
        for (PathFacts& facts : paths) {
            if (step.partitionDimension) {
                removeFacts(facts, [](const Field& field) { return field.isKey; });
            }
        }
        for (const std::size_t nestedIndex : step.nestedFilterIndices) {
            applyFilter(nestedIndex, paths);
        }
        if (step.kind == PlanStep::Kind::Mapper) {
            for (PathFacts& facts : paths) {
                removeOverwrittenFacts(facts, stepIndex);
                addConversionFacts(facts, stepIndex);
            }
        } else {
            paths = applyFilter(stepIndex, std::move(paths));
        }
        if (paths.empty() && step.sinkType == PlanStep::SinkType::Kafka) {
            m_findings.push_back({stepIndex, "unreachable-sink",
                                  "No message can reach this sink: " + m_causesByStep[stepIndex]});
        }
        for (const std::size_t successorIndex : step.successorIndices) {
            if (paths.empty()) {
                m_causesByStep[successorIndex] = m_causesByStep[stepIndex];
            }
        }
        propagatePaths(step.successorIndices, std::move(paths));
    }

    // Returns the paths on which a record may pass.
    std::vector<PathFacts> applyFilter(std::size_t stepIndex, std::vector<PathFacts> paths) {
        const std::optional<Condition>& filter = m_plan.steps[stepIndex].filter;
        if (!filter || paths.empty()) {
            return paths;
        }
        std::vector<PathFacts> passingPaths;
        PathFacts conflict;
        for (PathFacts& facts : paths) {
            if (contradictsFacts(*filter, facts)) {
                conflict = std::move(facts);
                continue;
            }
            // Forgetting a fact is sound, and keeps the cost linear.
            if (constexpr std::size_t maxFactCount = 32; facts.size() >= maxFactCount) {
                facts.erase(facts.begin());
            }
            facts.push_back({stepIndex, &*filter});
            passingPaths.push_back(std::move(facts));
        }
        if (passingPaths.empty()) {
            reportConflict(stepIndex, std::move(conflict));
        }
        return passingPaths;
    }

    void reportConflict(std::size_t stepIndex, PathFacts facts) {
        for (std::size_t i = facts.size(); i > 0; --i) {
            PathFacts fewerFacts = facts;
            fewerFacts.erase(fewerFacts.begin() + static_cast<std::ptrdiff_t>(i - 1));
            if (contradictsFacts(*m_plan.steps[stepIndex].filter, fewerFacts)) {
                facts = std::move(fewerFacts);
            }
        }
        std::vector<std::string> names;
        for (const PathFact& fact : facts) {
            names.push_back(m_plan.describeStep(fact.stepIndex));
        }
        m_causesByStep[stepIndex] = std::format(
            "nothing {}passes {}.", names.empty() ? "" : "from " + joinStrings(names, " and ") + ' ',
            m_plan.describeStep(stepIndex));
        const auto conversion = std::ranges::find(facts, true, &PathFact::isConversion);
        if (conversion != facts.end()) {
            const FieldPredicate& predicate = conversion->condition->predicate;
            const KindSet kinds = std::get<HasKind>(predicate.operation).kinds;
            std::string_view typeName = kinds.contains(Kind::String) ? "a string" : "a boolean";
            if (kinds.contains(Kind::Float)) {
                typeName =
                    conversion->makesLongs
                        ? "a number, and a whole one is a Long, which never equals a plan's Integer or Double"
                        : "a number";
            }
            m_findings.push_back({stepIndex, "dead-after-conversion",
                                  std::format("The filter can never pass: after {}, {} is null or {}.",
                                              m_plan.describeStep(conversion->stepIndex),
                                              quoteExcerpt(predicate.field.path[0]), typeName)});
        }
    }

    static bool contradictsFacts(const Condition& filter, const PathFacts& facts) {
        Condition adjustedFilter = filter;
        std::vector<Condition> conjuncts;
        for (const PathFact& fact : facts) {
            if (fact.makesLongs) {
                removeSmallWholeNumbers(adjustedFilter, fact.condition->predicate.field);
            }
            conjuncts.push_back(*fact.condition);
        }
        conjuncts.push_back(std::move(adjustedFilter));
        const Condition conjunction = Condition::makeGroup(logicalAnd, std::move(conjuncts));
        const std::array conditions{&conjunction};
        ContentProver prover(conditions);
        return prover.isProvedUnsatisfiable({prover.encodeMatch(conjunction)});
    }

    void propagatePaths(const std::vector<std::size_t>& successorIndices, std::vector<PathFacts> paths) {
        std::set<std::size_t> visitedIndices;
        for (const std::size_t successorIndex : successorIndices) {
            std::vector<PathFacts>& successorPaths = m_pathsByStep[successorIndex];
            successorPaths.insert(successorPaths.end(), paths.begin(), paths.end());
            if (constexpr std::size_t maxPathCount = 16; successorPaths.size() > maxPathCount) {
                successorPaths.assign(1, {});
            }
            // The next branch receives the payload that the mappers of this one have edited.
            std::vector<std::size_t> pendingIndices(successorIndex == successorIndices.back() ? 0 : 1,
                                                    successorIndex);
            while (!pendingIndices.empty()) {
                const std::size_t stepIndex = pendingIndices.back();
                pendingIndices.pop_back();
                if (!visitedIndices.insert(stepIndex).second) {
                    continue;
                }
                const PlanStep& step = m_graph.steps[stepIndex];
                pendingIndices.insert(pendingIndices.end(), step.successorIndices.begin(),
                                      step.successorIndices.end());
                for (PathFacts& facts : paths) {
                    if (step.kind == PlanStep::Kind::Mapper) {
                        removeOverwrittenFacts(facts, stepIndex);
                    }
                }
            }
        }
    }

    static void removeFacts(PathFacts& facts, const std::function<bool(const Field&)>& isChanged) {
        std::erase_if(facts, [&](const PathFact& fact) {
            bool readsChangedField = false;
            fact.condition->forEachPredicate([&](const Condition& leaf) {
                const Field* otherField = leaf.predicate.getOtherField();
                readsChangedField = readsChangedField || isChanged(leaf.predicate.field) ||
                                    (otherField != nullptr && isChanged(*otherField));
            });
            return readsChangedField;
        });
    }

    // Most mappers write only dimensions that their properties name.
    void removeOverwrittenFacts(PathFacts& facts, std::size_t mapperIndex) const {
        constexpr std::array<std::string_view, 7> rebuildingClasses{
            "ArrayFlattenMapper", "DiffCounterStoreMapper", "FormatterFlatMapper", "JoinMapper",
            "JqFlatMapper",       "SimpleMapper",           "SplitterFlatMapper"};
        const CompiledStep& mapper = m_plan.steps[mapperIndex];
        if (!mapper.unknownReason.empty() || std::ranges::contains(rebuildingClasses, mapper.className)) {
            facts.clear();
            return;
        }
        std::set<std::string> names{"maxValue", "minValue"};
        collectStrings(*mapper.function, names);
        removeFacts(facts,
                    [&](const Field& field) { return !field.path.empty() && names.contains(field.path[0]); });
    }

    void addConversionFacts(PathFacts& facts, std::size_t mapperIndex) {
        const CompiledStep& mapper = m_plan.steps[mapperIndex];
        const Literal* properties = mapper.function->findMember("properties");
        const Literal* conversions = properties != nullptr ? properties->findMember("conversions") : nullptr;
        if (conversions == nullptr || mapper.className != "FieldTypeConverterMapper" ||
            !mapper.unknownReason.empty()) {
            return;
        }
        for (const Literal& conversion : conversions->items) {
            const auto getText = [&](std::string_view name) {
                const Literal* value = conversion.findMember(name);
                return value != nullptr ? value->text : "";
            };
            const std::string dimension = getText("dimension");
            const Field target{{getText("newDimension").empty() ? dimension : getText("newDimension")}};
            removeFacts(facts, [&](const Field& field) { return field == target; });
            // A message without `dimension` keeps whatever it has in another target.
            if (target.path[0] != dimension) {
                continue;
            }
            const std::string type = toLowerCase(getText("to"));
            KindSet kinds{Kind::Unreachable, Kind::Missing, Kind::Null,
                          type == "string" ? Kind::String : Kind::Boolean};
            if (type == "number") {
                kinds = {Kind::Unreachable, Kind::Missing, Kind::Null, Kind::Integer, Kind::Float};
            }
            facts.push_back(
                {mapperIndex,
                 &m_conversionConditions.emplace_back(Condition::makePredicate({target, HasKind{kinds}})),
                 true, type == "number" && toLowerCase(getText("from")) == "string"});
        }
    }

    void checkJoin(std::size_t sinkIndex) {
        const PlanStep& sink = m_graph.steps[sinkIndex];
        std::vector<std::string> bypassedNames;
        for (std::size_t i = 0; sink.bypassesFunctions && i < m_graph.steps.size(); ++i) {
            const PlanStep& step = m_graph.steps[i];
            if (step.stream == sink.name && step.kind != PlanStep::Kind::Sink && !step.formatterIndex &&
                !m_plan.steps[i].isSkipped) {
                bypassedNames.push_back(m_plan.describeStep(i));
            }
        }
        if (sink.bypassesSinks) {
            m_findings.push_back(
                {sinkIndex, "join-bypass",
                 std::format(
                     "The join delivers nothing: the engine attaches the sinks of stream {} before it.",
                     quoteExcerpt(sink.name))});
        } else if (!bypassedNames.empty()) {
            m_findings.push_back(
                {sinkIndex, "join-bypass",
                 std::format(
                     "The join bypasses {}: the engine attaches the functions of stream {} before it.",
                     joinStrings(bypassedNames, " and "), quoteExcerpt(sink.name))});
        }
    }

    const CompiledPlan& m_plan;
    const Plan& m_graph;
    std::vector<std::vector<PathFacts>> m_pathsByStep;
    std::vector<std::string> m_causesByStep; // Why a step has no path.
    std::deque<Condition> m_conversionConditions;
    std::vector<PlanFinding> m_findings;
};

} // namespace

std::vector<PlanFinding> lintPlan(const CompiledPlan& plan, const std::stop_token& stopToken) {
    return PlanLinter(plan).findProblems(stopToken);
}

} // namespace matchbench::normalizer
