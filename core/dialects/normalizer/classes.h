// The function classes of Normalizer 0.7.4 and the properties that each filter reads.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace matchbench::normalizer {

constexpr std::string_view packagePrefix = "io.wizzie.normalizer.funcs.impl.";
constexpr std::string_view keyDimension = "__KEY";
constexpr std::string_view matchProperty = "__MATCH";

enum class FilterClass : std::uint8_t {
    Field,
    MultiValueField,
    ContainsDimension,
    StartWith,
    And,
    Or,
    IsString,
    IsList,
    NumberComparing,
    Mapper,  // Transforms messages, so it has no verdict.
    Skipped, // Unknown class: the engine logs it and skips the function.
};

constexpr std::array<std::string_view, 9> filterNames{"FieldFilter",
                                                      "MultiValueFieldFilter",
                                                      "ContainsDimensionFilter",
                                                      "StartWithFilter",
                                                      "AndFilter",
                                                      "OrFilter",
                                                      "IsStringFilter",
                                                      "IsListFilter",
                                                      "NumberComparingFilter"};

std::string getClassName(FilterClass filterClass);
// Returns Skipped if the engine has no class `className`.
FilterClass parseFilterClass(std::string_view className);
// Whether `className` is qualified with a package outside io.wizzie.
bool isUserDefinedClass(std::string_view className);
std::optional<std::string> findClosestClassName(std::string_view className);
// In canonical order, without __MATCH.
std::span<const std::string_view> getPropertyNames(FilterClass filterClass);

} // namespace matchbench::normalizer
