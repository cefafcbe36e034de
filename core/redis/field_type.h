// The types of a query's placeholders. Values are text, parsed by Java's rules. Pure functions.
#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

namespace matchbench {

enum class FieldType : std::uint8_t { Integer, Long, Float, Double, String, ByteArray, Boolean };

constexpr std::array<std::string_view, 7> fieldTypeNames{"INTEGER", "LONG",       "FLOAT",  "DOUBLE",
                                                         "STRING",  "BYTE_ARRAY", "BOOLEAN"};

constexpr std::string_view getFieldTypeName(FieldType type) {
    return fieldTypeNames[static_cast<std::size_t>(type)];
}
constexpr bool isNumeric(FieldType type) {
    return type <= FieldType::Double;
}
std::optional<FieldType> parseFieldType(std::string_view name);

// Returns an error phrase such as "is not a number", or an empty string if `bytes` is a valid value of
// `type`.
std::string_view validateFieldValue(std::string_view bytes, FieldType type);
// `bytes` must be valid for `type`. Numbers keep their digits, BYTE_ARRAY is {"hex": ...}, and NaN and
// infinities are strings.
std::string formatTypedJson(std::string_view bytes, FieldType type);
// Returns the narrowest documented type that represents `bytes` losslessly.
FieldType inferFieldType(std::string_view bytes);

} // namespace matchbench
