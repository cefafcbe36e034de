#include "core/dialects/normalizer/classes.h"

#include "core/text/similarity.h"
#include "core/text/strings.h"

#include <algorithm>

namespace matchbench::normalizer {
namespace {

constexpr std::array<std::string_view, 27> mapperStems{"Arithmetic",
                                                       "ArrayDecomposition",
                                                       "ArrayFlatten",
                                                       "Classification",
                                                       "DecimalPrecision",
                                                       "DiffCounterStore",
                                                       "Field",
                                                       "FieldTypeConverter",
                                                       "FormatterFlat",
                                                       "Join",
                                                       "JqFlat",
                                                       "debug.Log",
                                                       "LowerCaseString",
                                                       "MapFlatten",
                                                       "MaxValue",
                                                       "debug.MessagesMeanRate",
                                                       "MinValue",
                                                       "Regex",
                                                       "Rename",
                                                       "Replace",
                                                       "Simple",
                                                       "SimpleArray",
                                                       "SplitterFlat",
                                                       "StringReplace",
                                                       "StringSplitter",
                                                       "Time",
                                                       "UpperCaseString"};

std::string_view getSimpleClassName(std::string_view className) {
    return className.substr(className.rfind('.') + 1);
}

} // namespace

std::string getClassName(FilterClass filterClass) {
    return std::string(packagePrefix).append(filterNames[static_cast<std::size_t>(filterClass)]);
}

FilterClass parseFilterClass(std::string_view className) {
    if (!className.starts_with(packagePrefix)) {
        return FilterClass::Skipped;
    }
    const std::string_view name = className.substr(packagePrefix.size());
    if (const auto* const entry = std::ranges::find(filterNames, name); entry != filterNames.end()) {
        return static_cast<FilterClass>(entry - filterNames.begin());
    }
    constexpr std::string_view suffix = "Mapper";
    const bool isMapper = name.ends_with(suffix) &&
                          std::ranges::contains(mapperStems, name.substr(0, name.size() - suffix.size()));
    return isMapper ? FilterClass::Mapper : FilterClass::Skipped;
}

bool isUserDefinedClass(std::string_view className) {
    return contains(className, '.') && !className.starts_with("io.wizzie.");
}

std::optional<std::string> findClosestClassName(std::string_view className) {
    const auto closestName = findClosestMatch(getSimpleClassName(className), filterNames);
    const auto suggestion =
        closestName ? closestName
                    : findClosestMatch(std::string(getSimpleClassName(className)) + "Filter", filterNames);
    return suggestion ? std::optional(std::string(packagePrefix).append(*suggestion)) : std::nullopt;
}

std::span<const std::string_view> getPropertyNames(FilterClass filterClass) {
    static constexpr std::array<std::string_view, 2> fieldProperties{"dimension", "value"};
    static constexpr std::array<std::string_view, 2> multiValueProperties{"dimension", "values"};
    static constexpr std::array<std::string_view, 1> containsDimensionProperties{"dimensions"};
    static constexpr std::array<std::string_view, 2> startWithProperties{"dimension", "startWith"};
    static constexpr std::array<std::string_view, 1> groupProperties{"filters"};
    static constexpr std::array<std::string_view, 3> comparisonProperties{"firstComparableDimension",
                                                                          "secondComparable", "condition"};
    switch (filterClass) {
    case FilterClass::Field: return fieldProperties;
    case FilterClass::MultiValueField: return multiValueProperties;
    case FilterClass::ContainsDimension: return containsDimensionProperties;
    case FilterClass::StartWith: return startWithProperties;
    case FilterClass::And:
    case FilterClass::Or: return groupProperties;
    case FilterClass::IsString:
    case FilterClass::IsList: return std::span(fieldProperties).first(1);
    case FilterClass::NumberComparing: return comparisonProperties;
    default: return {};
    }
}

} // namespace matchbench::normalizer
