#include "core/text/value_text.h"

#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>

namespace matchbench {
namespace {

struct SerializationStyle {
    std::string (*formatScalar)(ValueView);
    std::string_view nameSeparator;
    MemberOrder order;
};

std::string serializeValue(ValueView value, const SerializationStyle& style) {
    if (!value.isContainer()) {
        return style.formatScalar(value);
    }
    const bool isObject = value.getKind() == Kind::Object;
    std::vector<std::string> parts;
    for (auto items = value.getItems(); !items.empty();) {
        parts.push_back(serializeValue(items.readNext(), style));
        if (isObject) {
            parts.back().append(style.nameSeparator).append(serializeValue(items.readNext(), style));
        }
    }
    if (isObject && style.order == MemberOrder::Sorted) {
        std::ranges::sort(parts);
    }
    return (isObject ? '{' : '[') + joinStrings(parts, ", ") + (isObject ? '}' : ']');
}

std::string formatDouble(double number, std::chars_format notation) {
    std::array<char, 32> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, notation).ptr};
}

// Fixed notation for magnitudes in [1e-4, 1e16). std::format would print 100000.0 as 1e+05.
std::string formatShortestFloat(double number) {
    if (std::isinf(number)) {
        return number > 0 ? "1e999" : "-1e999";
    }
    if (number != 0 && (std::abs(number) < 1e-4 || std::abs(number) >= 1e16)) {
        return formatDouble(number, std::chars_format::scientific);
    }
    const std::string text = formatDouble(number, std::chars_format::fixed);
    return contains(text, '.') ? text : text + ".0";
}

std::string formatJavaFloat(double number) {
    if (std::isinf(number)) {
        return number > 0 ? "Infinity" : "-Infinity";
    }
    if (number == 0 || (std::abs(number) >= 1e-3 && std::abs(number) < 1e7)) {
        return formatShortestFloat(number);
    }
    const std::string text = formatDouble(number, std::chars_format::scientific);
    const auto parts = splitString(text, 'e');
    return std::format("{}{}E{}", parts[0], contains(parts[0], '.') ? "" : ".0",
                       std::stoi(std::string(parts[1])));
}

std::string formatJsonScalar(ValueView value) {
    switch (value.getKind()) {
    case Kind::Boolean:
    case Kind::Integer: return std::string(value.getText());
    case Kind::Float: return formatShortestFloat(value.toDouble());
    case Kind::String: return quoteJsonString(value.getText());
    case Kind::Symbol: return ':' + std::string(value.getText());
    default: return "null";
    }
}

std::string formatRubyScalar(ValueView value) {
    const std::string_view text = value.getText();
    switch (value.getKind()) {
    case Kind::Null: return "nil";
    case Kind::String: return quoteRubyString(text);
    case Kind::Symbol: {
        const bool isIdentifier =
            !text.empty() && !isDigit(text[0]) && std::ranges::all_of(text, isWordCharacter);
        return ':' + (isIdentifier ? std::string(text) : quoteRubyString(text));
    }
    default: return formatJsonScalar(value);
    }
}

std::string formatJavaScalar(ValueView value) {
    if (value.getKind() == Kind::Float) {
        return formatJavaFloat(value.toDouble());
    }
    return value.getKind() == Kind::Null ? "null" : std::string(value.getText());
}

} // namespace

std::string quoteRubyString(std::string_view text) {
    std::string out = quoteJsonString(text);
    for (const std::string_view interpolationPrefix : {"#{", "#$", "#@"}) {
        out = replaceAll(out, interpolationPrefix, '\\' + std::string(interpolationPrefix));
    }
    return out;
}

std::string toJson(ValueView value, MemberOrder order) {
    return serializeValue(value, {formatJsonScalar, ": ", order});
}

std::string toRuby(ValueView value) {
    return serializeValue(value, {formatRubyScalar, " => ", MemberOrder::Sorted});
}

std::string toJavaText(ValueView value) {
    return serializeValue(value, {formatJavaScalar, "=", MemberOrder::Insertion});
}

std::string_view describeKind(Kind kind) {
    switch (kind) {
    case Kind::Unreachable:
    case Kind::Missing: return "missing";
    case Kind::Null: return "null";
    case Kind::Boolean: return "a boolean";
    case Kind::Integer: return "an integer";
    case Kind::Float: return "a decimal number";
    case Kind::String: return "a string";
    case Kind::Array: return "an array";
    case Kind::Object: return "an object";
    case Kind::Symbol: break;
    }
    return "a symbol";
}

std::string describeValue(ValueView value) {
    switch (value.getKind()) {
    case Kind::Boolean: return std::string(value.getText());
    case Kind::Integer:
    case Kind::Float: return "the number " + escapeAndTruncate(toJson(value));
    case Kind::String: return "the string " + quoteExcerpt(value.getText());
    case Kind::Array: return "the array " + escapeAndTruncate(toJson(value));
    case Kind::Object: return "the object " + escapeAndTruncate(toJson(value));
    case Kind::Symbol: return "the symbol " + escapeAndTruncate(toJson(value));
    default: return std::string(describeKind(value.getKind()));
    }
}

} // namespace matchbench
