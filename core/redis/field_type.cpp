#include "core/redis/field_type.h"

#include "core/text/json_writer.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace matchbench {
namespace {

std::string_view stripSign(std::string_view text) {
    return text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0);
}

bool isDigitString(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, isDigit);
}

bool isSpecialFloat(std::string_view bytes) {
    const std::string_view unsignedText = stripSign(trimWhitespace(bytes));
    return unsignedText == "NaN" || unsignedText == "Infinity";
}

// Converts Java number syntax ("+5", "007", ".5", "1.5f") to JSON. Returns nullopt if `bytes` is not a
// decimal number.
std::optional<std::string> normalizeJsonNumber(std::string_view bytes) {
    const std::string_view text = trimWhitespace(bytes);
    std::string_view digits = stripSign(text);
    digits.remove_suffix(!digits.empty() && contains("fFdD", digits.back()) ? 1 : 0);
    while (digits.size() > 1 && digits[0] == '0' && isDigit(digits[1])) {
        digits.remove_prefix(1);
    }
    const bool isDecimal = !digits.empty() && (isDigit(digits[0]) || digits[0] == '.') &&
                           digits.find_first_not_of("0123456789.eE+-") == notFound;
    const auto number = isDecimal ? readLiteral(digits, Syntax::Json5) : Literal();
    return number && number->kind != Kind::Null
               ? std::optional((text.starts_with('-') ? "-" : "") + number->text)
               : std::nullopt;
}

template <class Integer>
std::string_view validateInteger(std::string_view bytes, std::string_view overflowMessage) {
    if (!isDigitString(stripSign(bytes))) {
        return "is not a whole number";
    }
    bytes.remove_prefix(bytes.starts_with('+') ? 1 : 0);
    Integer value = 0;
    return std::from_chars(bytes.data(), bytes.data() + bytes.size(), value).ec == std::errc()
               ? ""
               : overflowMessage;
}

std::string_view validateFloat(std::string_view bytes, bool isSinglePrecision) {
    if (isSpecialFloat(bytes)) {
        return "";
    }
    const auto text = normalizeJsonNumber(bytes);
    if (!text) {
        return "is not a number";
    }
    // Rounding to float overflows half an ULP above the largest float, and gives 0 at half of the smallest
    // subnormal.
    constexpr double floatOverflowThreshold = 0x1.ffffffp127;
    constexpr double floatUnderflowThreshold = 0x1p-150;
    const double magnitude = std::abs(Value::fromNumberText(*text).getView().toDouble());
    if (isSinglePrecision ? magnitude >= floatOverflowThreshold : std::isinf(magnitude)) {
        return "is too large";
    }
    const bool isZero = text->find_first_of("123456789") >= text->find('e');
    return !isZero && magnitude <= (isSinglePrecision ? floatUnderflowThreshold : 0)
               ? "is too small, and would become 0"
               : "";
}

} // namespace

std::optional<FieldType> parseFieldType(std::string_view name) {
    const auto* const iterator = std::ranges::find(fieldTypeNames, name);
    return iterator == fieldTypeNames.end()
               ? std::nullopt
               : std::optional(static_cast<FieldType>(iterator - fieldTypeNames.begin()));
}

std::string_view validateFieldValue(std::string_view bytes, FieldType type) {
    switch (type) {
    case FieldType::Integer: return validateInteger<std::int32_t>(bytes, "needs more than 32 bits");
    case FieldType::Long: return validateInteger<std::int64_t>(bytes, "needs more than 64 bits");
    case FieldType::Float:
    case FieldType::Double: return validateFloat(bytes, type == FieldType::Float);
    case FieldType::String: return isUtf8(bytes) ? "" : "is not UTF-8 text";
    case FieldType::Boolean:
        return toLowerCase(bytes) == "true" || toLowerCase(bytes) == "false" ? ""
                                                                             : "is neither true nor false";
    case FieldType::ByteArray: break;
    }
    return "";
}

std::string formatTypedJson(std::string_view bytes, FieldType type) {
    if (isNumeric(type)) {
        return isSpecialFloat(bytes) ? quoteJsonString(trimWhitespace(bytes))
                                     : normalizeJsonNumber(bytes).value();
    }
    if (type == FieldType::Boolean) {
        return formatJson(toLowerCase(bytes) == "true");
    }
    return type == FieldType::String ? quoteJsonString(bytes)
                                     : JsonObject().add("hex", toHex(bytes)).getText();
}

FieldType inferFieldType(std::string_view bytes) {
    if (normalizeJsonNumber(bytes) == bytes) {
        const bool isInteger = isDigitString(stripSign(bytes));
        for (const FieldType type : {FieldType::Integer, FieldType::Long, FieldType::Double}) {
            if (validateFieldValue(bytes, type).empty() && isInteger == (type != FieldType::Double)) {
                return type;
            }
        }
    }
    return isUtf8(bytes) ? FieldType::String : FieldType::ByteArray;
}

} // namespace matchbench
