#include "core/assist/inferred_schema.h"

#include "core/dialects/dialect.h"
#include "core/explain/mismatch.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

constexpr std::size_t maxPathCount = 20'000;

// A superset of the kinds of the values that `predicate` matches.
KindSet getMatchableKinds(const FieldPredicate& predicate) {
    constexpr KindSet allKinds = KindSet().getComplement();
    return predicate.visitOperator(
        [&](const OneOf& oneOf) {
            KindSet kinds;
            for (const Value& value : oneOf.getValues()) {
                kinds.insert(value.getKind());
                if (value.getView().isNumber() && oneOf.getEquality() == Equality::ByValue) {
                    kinds.insert(value.getKind() == Kind::Float ? Kind::Integer : Kind::Float);
                }
            }
            return kinds.contains(Kind::Null) || oneOf.getValues().empty() ? allKinds : kinds;
        },
        [&](const StartsWith& startsWith) {
            return startsWith.stringifiesOtherKinds ? allKinds : KindSet{Kind::String};
        },
        [](const NumericComparison&) { return KindSet{Kind::Integer, Kind::Float}; },
        [&](const AnyOf<HasKind, HasElement, HasSubstring, SubstringOf, ThrowsOnKinds> auto&) {
            return allKinds;
        });
}

// Converts the expected value of `predicate` to a representation whose kind is in `kinds`.
std::optional<Value> convertExpectedValue(const FieldPredicate& predicate, KindSet kinds) {
    const std::vector<Value> expectedValues = getExpectedValues(predicate);
    if (!std::holds_alternative<OneOf>(predicate.operation) || expectedValues.size() != 1 ||
        expectedValues[0].getView().isContainer()) {
        return std::nullopt;
    }
    std::vector<Value> representations = getEquivalentNumbers(expectedValues[0].getView());
    if (expectedValues[0].getKind() != Kind::String) {
        representations.push_back(Value::fromString(toJson(expectedValues[0].getView())));
    } else if (const auto literal = readLiteral(expectedValues[0].getView().getText(), Syntax::Json)) {
        representations.push_back(literal->toValue());
    }
    const auto compatible = std::ranges::find_if(
        representations, [&](const Value& value) { return kinds.contains(value.getKind()); });
    return compatible == representations.end() ? std::nullopt : std::optional(*compatible);
}

std::string describeObservedKinds(KindSet kinds) {
    std::vector<std::string> names;
    for (auto kind = static_cast<unsigned>(Kind::Null); kind < static_cast<unsigned>(Kind::Symbol); ++kind) {
        if (kinds.contains(static_cast<Kind>(kind))) {
            names.emplace_back(describeKind(static_cast<Kind>(kind)));
        }
    }
    return joinStrings(names, " or ");
}

} // namespace

InferredSchema::InferredSchema(const Store& store) {
    ValueInterner seenShapes;
    Path path;
    for (const Store::Part& part : store.getParts()) {
        const Column* shapes = part.block->getShapeColumn();
        for (std::uint32_t code = 0; shapes != nullptr && code < shapes->values.size(); ++code) {
            const std::uint32_t seenShapeCount = seenShapes.getValues().size();
            if (m_kindsByPath.size() < maxPathCount &&
                seenShapes.intern(shapes->values[code].getPackedBytes()) == seenShapeCount) {
                addShape(shapes->values[code], path);
            }
        }
        if (shapes == nullptr) {
            addShape(part.block->getMessage(0).getPayloadValue().getView(), path);
        }
        m_isComplete = m_isComplete && shapes != nullptr && m_kindsByPath.size() < maxPathCount;
    }
    m_mergedObject = buildMergedObject({});
}

void InferredSchema::addShape(ValueView shape, Path& path) {
    m_kindsByPath[path].insert(shape.getKind());
    for (auto items = shape.getItems();
         shape.getKind() == Kind::Object && !items.empty() && m_kindsByPath.size() < maxPathCount;) {
        path.emplace_back(items.readNext().getText());
        addShape(items.readNext(), path);
        path.pop_back();
    }
}

Value InferredSchema::buildMergedObject(const Path& path) const {
    std::vector<Value> items;
    for (auto entry = m_kindsByPath.upper_bound(path); entry != m_kindsByPath.end(); ++entry) {
        const Path& descendantPath = entry->first;
        if (descendantPath.size() <= path.size() ||
            !std::equal(path.begin(), path.end(), descendantPath.begin())) {
            break;
        }
        if (descendantPath.size() == path.size() + 1) {
            items.push_back(Value::fromString(descendantPath.back()));
            items.push_back(buildMergedObject(descendantPath));
        }
    }
    return Value::makeContainer(Kind::Object, items);
}

std::optional<Diagnostic> InferredSchema::lintPath(const Rule& rule, const Field& field, Span span) const {
    const auto suggestedPath = field.isKey || m_kindsByPath.contains(field.path)
                                   ? std::nullopt
                                   : findSimilarPath(m_mergedObject.getView(), field.path);
    if (!suggestedPath) {
        return std::nullopt;
    }
    const std::string name = Field{*suggestedPath}.getDisplayName();
    const auto formattedField = rule.dialect->contentSyntax->formatField({*suggestedPath});
    Diagnostic warning = makeWarning(
        "unknown-path", span,
        formattedField ? std::format("No sample has {}, but some have {}.", field.getDisplayName(), name)
                       : std::format("No sample has \"{0}\" as {1} interprets it. Some have {2}, which a {1} "
                                     "rule cannot refer to.",
                                     field.getDisplayName(), rule.dialect->title, name));
    return formattedField ? std::move(warning).attachFix("Write " + name, *formattedField) : warning;
}

Diagnostics InferredSchema::lintRule(const Rule& rule) const {
    constexpr std::size_t maxWarningCount = 10;
    Diagnostics warnings;
    if (rule.getCondition() == nullptr || !m_isComplete) {
        return warnings;
    }
    std::vector<Span> seenSpans;
    rule.getCondition()->forEachPredicate([&](const Condition& leaf) {
        const FieldPredicate& predicate = leaf.predicate;
        if (predicate.fieldSpan.empty() || predicate.field.isKey || warnings.size() >= maxWarningCount ||
            (!seenSpans.empty() && seenSpans.back() == predicate.fieldSpan)) {
            return;
        }
        seenSpans.push_back(predicate.fieldSpan);
        for (const auto& [field, span] : {std::pair(&predicate.field, predicate.fieldSpan),
                                          std::pair(predicate.getOtherField(), predicate.valueSpan)}) {
            if (auto warning = field != nullptr ? lintPath(rule, *field, span) : std::nullopt) {
                warnings.push_back(std::move(*warning));
            }
        }
        const auto entry = m_kindsByPath.find(predicate.field.path);
        if (entry != m_kindsByPath.end() &&
            (entry->second.getBits() & getMatchableKinds(predicate).getBits()) == 0) {
            Diagnostic warning = makeWarning(
                "never-that-type", predicate.valueSpan,
                std::format("In the samples {} is only ever {}, so this never matches.",
                            predicate.field.getDisplayName(), describeObservedKinds(entry->second)));
            if (const auto value = convertExpectedValue(predicate, entry->second);
                value && !contains("[%", rule.text[predicate.valueSpan.begin])) {
                const std::string formattedValue = rule.dialect->contentSyntax->formatValue(value->getView());
                warning = std::move(warning).attachFix("Write " + formattedValue, formattedValue);
            }
            warnings.push_back(std::move(warning));
        }
    });
    return warnings;
}

} // namespace matchbench
