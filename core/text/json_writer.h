// Writes compact JSON. Numbers from users' data are copied as source text, because a JSON library would round
// integers over 64 bits and print 1.0 as 1. Pure functions and plain values.
#pragma once

#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace matchbench {

// Valid JSON text. It is written without the whitespace between its tokens, and is otherwise unchanged.
struct JsonSource {
    std::string_view text;
};

// Valid JSON text that is written byte for byte, including its whitespace.
struct VerbatimJson {
    std::string_view text;
};

// Invisible characters and bytes that are not UTF-8 are written as \u escapes.
void appendJsonString(std::string& out, std::string_view text);
void appendMinifiedJson(std::string& out, std::string_view json);
std::string quoteJsonString(std::string_view text);
std::string minifyJson(std::string_view json);

// `value` is a string, integer, bool, nullptr, JsonSource, VerbatimJson or JsonObject, or an optional or a
// range of those.
template <class T>
void appendJson(std::string& out, const T& value);

// Members are written in the order of the calls.
class JsonObject {
public:
    template <class T>
    JsonObject& add(std::string_view name, const T& value) {
        m_text.pop_back();
        if (m_text.size() > 1) {
            m_text += ',';
        }
        appendJsonString(m_text, name);
        m_text += ':';
        appendJson(m_text, value);
        m_text += '}';
        return *this;
    }
    // Omits the member where add() would write null.
    template <class T>
    JsonObject& addIfPresent(std::string_view name, const std::optional<T>& value) {
        return value ? add(name, *value) : *this;
    }
    template <std::ranges::sized_range Range>
    JsonObject& addIfNotEmpty(std::string_view name, const Range& value) {
        return std::ranges::empty(value) ? *this : add(name, value);
    }
    const std::string& getText() const { return m_text; }

private:
    std::string m_text = "{}";
};

template <class T>
void appendJson(std::string& out, const T& value) {
    if constexpr (std::same_as<T, std::nullptr_t>) {
        out += "null";
    } else if constexpr (std::same_as<T, bool>) {
        out += value ? "true" : "false";
    } else if constexpr (std::integral<T>) {
        out += std::to_string(value);
    } else if constexpr (std::convertible_to<const T&, std::string_view>) {
        appendJsonString(out, value);
    } else if constexpr (std::same_as<T, JsonSource>) {
        appendMinifiedJson(out, value.text);
    } else if constexpr (std::same_as<T, VerbatimJson>) {
        out += value.text;
    } else if constexpr (std::same_as<T, JsonObject>) {
        out += value.getText();
    } else if constexpr (requires { value.has_value(); }) {
        value ? appendJson(out, *value) : appendJson(out, nullptr);
    } else {
        out += '[';
        std::string_view separator;
        for (const auto& element : value) {
            out += separator;
            appendJson(out, element);
            separator = ",";
        }
        out += ']';
    }
}

template <class T>
std::string formatJson(const T& value) {
    std::string out;
    appendJson(out, value);
    return out;
}

} // namespace matchbench
