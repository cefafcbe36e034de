#include "core/dialects/normalizer/filter.h"

#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>
#include <map>
#include <unordered_set>

namespace matchbench::normalizer {
namespace {

using JsonItems = std::vector<std::string>;

std::string formatMember(std::string_view name, std::string_view json) {
    return std::format("\"{}\": {}", name, json);
}

std::string formatLiteral(const Literal& literal) {
    return toJson(literal.toValue().getView(), MemberOrder::Sorted);
}

std::string printList(JsonItems items) {
    removeDuplicates(items);
    return '[' + joinStrings(items, ", ") + ']';
}

std::string printChildren(const Filter& filter);

// Prints default values explicitly, because the manual is unreliable: it inverts the meaning of __MATCH.
std::string printProperty(const Filter& filter, std::string_view name) {
    const Literal* value = filter.findProperty(name);
    if (name == "filters") {
        return printChildren(filter);
    }
    if (name == "condition") {
        return filter.isGreaterComparison() ? "\"GREATER\"" : "\"LOWER\"";
    }
    if (value == nullptr) {
        return name == "dimension" && filter.filterClass <= FilterClass::MultiValueField
                   ? quoteJsonString(keyDimension)
                   : "null";
    }
    if (name != "values" && name != "dimensions") {
        return formatLiteral(*value);
    }
    JsonItems items;
    std::ranges::transform(value->items, std::back_inserter(items), formatLiteral);
    return printList(std::move(items));
}

JsonItems printBody(const Filter& filter) {
    if (filter.filterClass >= FilterClass::Mapper) {
        const Literal* properties = filter.source->findMember("properties");
        return {formatMember("className", formatLiteral(*filter.source->findMember("className"))),
                formatMember("properties", properties != nullptr ? formatLiteral(*properties) : "{}")};
    }
    JsonItems properties;
    for (const std::string_view name : getPropertyNames(filter.filterClass)) {
        properties.push_back(formatMember(name, printProperty(filter, name)));
    }
    properties.push_back(formatMember(matchProperty, filter.passesMatches ? "true" : "false"));
    return {formatMember("className", quoteJsonString(getClassName(filter.filterClass))),
            formatMember("properties", formatJsonBlock('{', properties, '}'))};
}

std::string printWithBody(const Filter& filter, JsonItems members) {
    const Literal* name = filter.source->findMember("name");
    if (name != nullptr && name->kind != Kind::Null) {
        members.insert(
            members.begin(),
            formatMember("name", name->text.empty() ? formatLiteral(*name) : quoteJsonString(name->text)));
    }
    std::map<std::string_view, const Literal*> otherMembers;
    for (std::size_t i = 0; i < filter.source->items.size(); i += 2) {
        otherMembers[filter.source->items[i].text] = &filter.source->items[i + 1];
    }
    for (const auto& [memberName, value] : otherMembers) {
        if (memberName != "name" && memberName != "className" && memberName != "properties") {
            members.push_back(quoteJsonString(memberName) + ": " + formatLiteral(*value));
        }
    }
    return formatJsonBlock('{', members, '}');
}

std::string printChildren(const Filter& filter) {
    JsonItems children;
    std::unordered_set<std::string> seenTexts;
    for (const Filter& child : filter.children) {
        const JsonItems body = printBody(child);
        // A repeated filter is kept if it has a name or another member that would be lost.
        if (std::string text = printWithBody(child, body); seenTexts.insert(text).second) {
            seenTexts.insert(formatJsonBlock('{', body, '}'));
            children.push_back(std::move(text));
        }
    }
    return formatJsonBlock('[', children, ']');
}

std::string formatFilter(FilterClass filterClass, JsonItems properties, bool passesMatches) {
    if (!passesMatches) {
        properties.push_back(formatMember(matchProperty, "false"));
    }
    return formatJsonBlock('{',
                           {formatMember("className", quoteJsonString(getClassName(filterClass))),
                            formatMember("properties", formatJsonBlock('{', properties, '}'))},
                           '}');
}

std::string formatGroup(bool isConjunction, const JsonItems& children, bool passesMatches) {
    return formatFilter(isConjunction ? FilterClass::And : FilterClass::Or,
                        {formatMember("filters", formatJsonBlock('[', children, ']'))}, passesMatches);
}

std::optional<std::string> formatOneOf(const std::string& dimension, const OneOf& oneOf, bool passesMatches) {
    JsonItems values;
    bool hasNull = false;
    for (const Value& value : oneOf.getValues()) {
        const std::string json = toJson(value.getView());
        if (!readLiteral(json, Syntax::Json, 0)) {
            continue; // A Ruby symbol, which equals no JSON value.
        }
        hasNull = hasNull || value.getKind() == Kind::Null;
        values.push_back(json);
        // Normalizer distinguishes 1 from 1.0, so Equality::ByValue requires both representations.
        if (oneOf.getEquality() == Equality::ByValue) {
            for (const Value& equivalent : getEquivalentNumbers(value.getView())) {
                values.push_back(toJson(equivalent.getView()));
            }
        }
    }
    const auto formatFieldFilter = [&](const std::string& value, bool passesFieldMatches) {
        return formatFilter(FilterClass::Field, {dimension, formatMember("value", value)},
                            passesFieldMatches);
    };
    if (values.size() == 1) {
        return formatFieldFilter(values[0], passesMatches);
    }
    std::erase(values, "null");
    const std::string multiValueFilter =
        formatFilter(FilterClass::MultiValueField, {dimension, formatMember("values", printList(values))},
                     passesMatches || hasNull);
    return hasNull ? formatGroup(false, {multiValueFilter, formatFieldFilter("null", true)}, passesMatches)
                   : multiValueFilter;
}

std::optional<std::string> formatPredicate(const FieldPredicate& predicate, bool passesMatches) {
    const auto name = formatField(predicate.field);
    if (!name) {
        return std::nullopt;
    }
    const std::string dimension = formatMember("dimension", *name);
    using OptionalText = std::optional<std::string>;
    return std::visit(
        Overloaded{
            [&](const OneOf& oneOf) { return formatOneOf(dimension, oneOf, passesMatches); },
            [&](const HasKind& operation) -> OptionalText {
                if (operation.kinds == KindSet{Kind::String} || operation.kinds == KindSet{Kind::Array}) {
                    return formatFilter(operation.kinds.contains(Kind::Array) ? FilterClass::IsList
                                                                              : FilterClass::IsString,
                                        {dimension}, passesMatches);
                }
                return formatFilter(FilterClass::ContainsDimension,
                                    {formatMember("dimensions", '[' + *name + ']')}, passesMatches);
            },
            [&](const StartsWith& operation) -> OptionalText {
                const JsonItems properties{dimension,
                                           formatMember("startWith", quoteJsonString(operation.prefix))};
                const bool mayBePrintedValue =
                    operation.prefix.empty() || contains("-0123456789tfI[{", operation.prefix[0]);
                if (operation.stringifiesOtherKinds || predicate.field.isKey || !mayBePrintedValue) {
                    return formatFilter(FilterClass::StartWith, properties, passesMatches);
                }
                return formatGroup(true,
                                   {formatFilter(FilterClass::IsString, {dimension}, true),
                                    formatFilter(FilterClass::StartWith, properties, true)},
                                   passesMatches);
            },
            [&](const NumericComparison& operation) -> OptionalText {
                const Field* otherField = predicate.getOtherField();
                const OptionalText rightOperand =
                    otherField != nullptr ? formatField(*otherField)
                                          : toJson(std::get<Value>(operation.rightOperand).getView());
                if (!rightOperand) {
                    return std::nullopt;
                }
                return formatFilter(
                    FilterClass::NumberComparing,
                    {formatMember("firstComparableDimension", *name),
                     formatMember("secondComparable", *rightOperand),
                     formatMember("condition", operation.isGreaterThan ? "\"GREATER\"" : "\"LOWER\"")},
                    passesMatches);
            },
            [](const HasElement&) -> OptionalText { return std::nullopt; },
            [](const HasSubstring&) -> OptionalText { return std::nullopt; },
            [](const SubstringOf&) -> OptionalText { return std::nullopt; },
            [](const ThrowsOnKinds&) -> OptionalText { return std::nullopt; },
        },
        predicate.operation);
}

std::optional<std::string> formatWithPolarity(const Condition& condition, bool passesMatches) {
    switch (condition.kind) {
    case Condition::Kind::Predicate: return formatPredicate(condition.predicate, passesMatches);
    case Condition::Kind::Not: return formatWithPolarity(condition.children.front(), !passesMatches);
    case Condition::Kind::Constant:
        return condition.constant > Verdict::Match
                   ? std::nullopt
                   : std::optional(
                         formatGroup(false, {}, passesMatches == (condition.constant == Verdict::NoMatch)));
    case Condition::Kind::Group: break;
    }
    JsonItems children;
    for (const Condition& child : condition.children) {
        const auto text = formatWithPolarity(child, true);
        if (!text) {
            return std::nullopt;
        }
        children.push_back(*text);
    }
    return formatGroup(condition.logicalOperator.isConjunction, children, passesMatches);
}

} // namespace

std::string formatJsonBlock(char openingDelimiter, const JsonItems& items, char closingDelimiter) {
    return items.empty() ? std::string{openingDelimiter, closingDelimiter}
                         : std::format("{}\n  {}\n{}", openingDelimiter,
                                       replaceAll(joinStrings(items, ",\n"), "\n", "\n  "), closingDelimiter);
}

std::string printFilter(const Filter& filter) {
    return printWithBody(filter, printBody(filter));
}

std::optional<std::string> formatField(const Field& field) {
    if (field.isKey) {
        return quoteJsonString(keyDimension);
    }
    return field.path.size() == 1 && field.path[0] != keyDimension
               ? std::optional(quoteJsonString(field.path[0]))
               : std::nullopt;
}

std::optional<std::string> formatCondition(const Condition& condition) {
    return formatWithPolarity(condition, true);
}

std::string joinFilters(std::string_view left, bool isConjunction, std::string_view right) {
    return formatGroup(isConjunction, {std::string(trimWhitespace(left)), std::string(trimWhitespace(right))},
                       true);
}

} // namespace matchbench::normalizer
