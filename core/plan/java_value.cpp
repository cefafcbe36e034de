#include "core/plan/java_value.h"

#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <limits>
#include <utility>

namespace matchbench::normalizer {
namespace {

JavaValue wrapPackedValue(ValueView packed, std::pmr::memory_resource* memory) {
    return {packed, packed.isContainer()
                        ? std::pmr::polymorphic_allocator<>(memory).new_object<JavaContainer>(packed, memory)
                        : nullptr};
}

std::string formatJavaScalarText(ValueView value) {
    return value.getKind() == Kind::Float && std::isnan(value.toDouble()) ? "NaN" : toJavaText(value);
}

// Java 8 prints more digits than the shortest form for some doubles of these kinds.
bool mayPrintExtraDigits(double number, std::size_t textSize) {
    int exponent = 0;
    const double fraction = std::frexp(std::abs(number), &exponent);
    return std::isfinite(number) && number != 0 &&
           (exponent > 53 || !std::isnormal(number) || (fraction == 0.5 && exponent < 0 && textSize > 17));
}

bool appendJavaJson(std::string& out, const JavaValue& value) {
    if (value.getKind() == Kind::String) {
        appendJsonString(out, value.view.getText());
    } else if (value.container == nullptr) {
        const std::string text = formatJavaScalarText(value.view);
        out +=
            value.getKind() == Kind::Float && !std::isfinite(value.view.toDouble()) ? '"' + text + '"' : text;
    } else {
        const bool isMap = value.getKind() == Kind::Object;
        out += isMap ? '{' : '[';
        std::string_view separator;
        for (const auto& [name, item] : value.container->getItems()) {
            out += std::exchange(separator, ",");
            if (isMap) {
                appendJsonString(out, name);
                out += ':';
            }
            if (name == nullMemberName || !appendJavaJson(out, item)) {
                return false;
            }
        }
        out += isMap ? '}' : ']';
    }
    return true;
}

void appendPackedForEquality(std::string& out, const JavaValue& value) {
    if (value.container == nullptr) {
        // A plan contains no symbol.
        out += static_cast<char>(value.isSmallLong() ? Kind::Symbol : value.getKind());
        out += value.view.getText();
        return;
    }
    out += static_cast<char>(value.getKind());
    for (const auto& [name, item] : value.container->getItems()) {
        if (value.getKind() == Kind::Object) {
            const std::size_t nameBegin = beginItem(out);
            (out += static_cast<char>(Kind::String)) += name;
            endItem(out, nameBegin);
        }
        const std::size_t begin = beginItem(out);
        appendPackedForEquality(out, item);
        endItem(out, begin);
    }
}

} // namespace

bool JavaValue::isSmallLong() const {
    return isLong && std::in_range<std::int32_t>(*parseLong(view.getText()));
}

std::pmr::vector<JavaContainer::Item>& JavaContainer::getItems() {
    if (std::exchange(m_isUnpacked, true)) {
        return m_items;
    }
    constexpr std::size_t typicalMemberCount = 16;
    const bool isMap = m_packed.getKind() == Kind::Object;
    m_items.reserve(std::min(typicalMemberCount, m_packed.getText().size() / 4));
    for (auto items = m_packed.getItems(); !items.empty();) {
        const std::string_view name = isMap ? items.readNext().getText() : std::string_view();
        m_items.push_back({name, wrapPackedValue(items.readNext(), m_items.get_allocator().resource())});
    }
    return m_items;
}

const JavaValue* JavaContainer::findMember(std::string_view name) {
    const auto item = std::ranges::find(getItems(), name, &Item::name);
    return item == m_items.end() ? nullptr : &item->value;
}

JavaValue JavaContainer::getMember(std::string_view name) {
    const JavaValue* value = findMember(name);
    return value != nullptr ? *value : JavaValue();
}

void JavaContainer::putMember(std::string_view name, const JavaValue& value) {
    const auto item = std::ranges::find(getItems(), name, &Item::name);
    if (item == m_items.end()) {
        m_items.push_back({name, value});
    } else {
        item->value = value;
    }
}

void JavaContainer::putMembers(JavaContainer& other) {
    for (const auto& [name, value] : other.getItems()) {
        putMember(name, value);
    }
}

JavaValue JavaContainer::removeMember(std::string_view name) {
    const auto item = std::ranges::find(getItems(), name, &Item::name);
    if (item == m_items.end()) {
        return {};
    }
    const JavaValue value = item->value;
    m_items.erase(item);
    return value;
}

JavaHeap::JavaHeap() : m_initialBuffer(16384), m_memory(m_initialBuffer.data(), m_initialBuffer.size()) {}

ValueView JavaHeap::makeScalar(Kind kind, std::string_view content) {
    auto* bytes = static_cast<char*>(m_memory.allocate(content.size() + 1, 1));
    bytes[0] = static_cast<char>(kind);
    std::ranges::copy(content, bytes + 1);
    return ValueView({bytes, content.size() + 1});
}

std::string_view JavaHeap::copyText(std::string_view text) {
    return makeScalar(Kind::String, text).getText();
}

JavaValue JavaHeap::wrapValue(ValueView packed) {
    return wrapPackedValue(packed, &m_memory);
}

JavaValue JavaHeap::copyValue(const Value& value) {
    return wrapValue(makeScalar(value.getKind(), value.getView().getText()));
}

JavaValue JavaHeap::makeLong(std::int64_t number) {
    std::array<char, 20> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
    return {makeScalar(Kind::Integer, {digits.data(), end}), nullptr, true};
}

JavaValue JavaHeap::makeDouble(double number) {
    return copyValue(Value::fromDouble(number));
}

JavaContainer& JavaHeap::copyMap(JavaContainer& map) {
    constexpr std::size_t spareMemberCount = 4;
    JavaContainer& copy = makeContainer(Kind::Object);
    copy.getItems().reserve(map.getItems().size() + spareMemberCount);
    copy.getItems() = map.getItems();
    copy.hasHashOrder = true;
    return copy;
}

const JavaValue& castValue(const JavaValue& value, Kind kind, std::string_view dimension) {
    if (!value.isNull() && value.getKind() != kind) {
        throw EngineException{std::format("{} must be {}, but is {}.", quoteExcerpt(dimension),
                                          describeKind(kind), describeKind(value.getKind()))};
    }
    return value; // NOLINT(bugprone-return-const-ref-from-parameter): callers pass members of a payload.
}

std::optional<std::int64_t> parseLong(std::string_view text) {
    if (text.size() > 1 && text[0] == '+' && text[1] != '-') {
        text.remove_prefix(1);
    }
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc() && end == text.data() + text.size()) {
        return number;
    }
    const auto isNonAscii = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
    if (std::ranges::any_of(text, isNonAscii) && std::ranges::none_of(text, isLetter)) {
        throw UnknownResult{std::format("Java may read {} as non-ASCII digits.", quoteExcerpt(text))};
    }
    return std::nullopt;
}

std::int64_t truncateToLong(double number) {
    if (std::abs(number) < 0x1p63) {
        return static_cast<std::int64_t>(number);
    }
    if (std::isnan(number)) {
        return 0;
    }
    return number > 0 ? std::numeric_limits<std::int64_t>::max() : std::numeric_limits<std::int64_t>::min();
}

std::optional<std::int64_t> convertToLong(const JavaValue& value) {
    if (value.getKind() == Kind::Float) {
        return truncateToLong(value.view.toDouble());
    }
    return value.getKind() == Kind::Integer || value.getKind() == Kind::String
               ? parseLong(value.view.getText())
               : std::nullopt;
}

std::int64_t multiplyLongs(std::int64_t left, std::int64_t right) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) * static_cast<std::uint64_t>(right));
}

std::int64_t subtractLongs(std::int64_t left, std::int64_t right) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) - static_cast<std::uint64_t>(right));
}

std::string_view getJavaClassName(const JavaValue& value) {
    if (value.getKind() == Kind::Integer) {
        const auto number = parseLong(value.view.getText());
        if (!number) {
            return "BigInteger";
        }
        return value.isLong || !std::in_range<std::int32_t>(*number) ? "Long" : "Integer";
    }
    constexpr std::array<std::string_view, kindCount> names{"null",   "null",   "null", "Boolean", "",
                                                            "Double", "String", "List", "Map",     ""};
    return names[static_cast<std::size_t>(value.getKind())];
}

std::string formatJavaText(const JavaValue& value) {
    if (value.container == nullptr) {
        std::string text = formatJavaScalarText(value.view);
        if (value.getKind() == Kind::Float && mayPrintExtraDigits(value.view.toDouble(), text.size())) {
            throw UnknownResult{std::format("Java 8 may print the Double {} with other digits.", text)};
        }
        return text;
    }
    const bool isMap = value.getKind() == Kind::Object;
    if (value.container->hasHashOrder && value.container->getItems().size() > 1) {
        throw UnknownResult{"The text of an object made by MapFlattenMapper depends on Java's hash order."};
    }
    std::vector<std::string> parts;
    for (const auto& [name, item] : value.container->getItems()) {
        parts.push_back(
            isMap ? std::format("{}={}", name == nullMemberName ? "null" : name, formatJavaText(item))
                  : formatJavaText(item));
    }
    return (isMap ? '{' : '[') + joinStrings(parts, ", ") + (isMap ? '}' : ']');
}

std::optional<std::string> formatJavaJson(const JavaValue& value) {
    std::string json;
    return appendJavaJson(json, value) ? std::optional(std::move(json)) : std::nullopt;
}

ValueView packForEquality(const JavaValue& value, std::string& buffer) {
    if (value.container == nullptr && !value.isLong) {
        return value.view;
    }
    buffer.clear();
    appendPackedForEquality(buffer, value);
    return ValueView(buffer);
}

bool containsSmallLong(const JavaValue& value) {
    return value.container == nullptr ? value.isSmallLong()
                                      : std::ranges::any_of(value.container->getItems(), containsSmallLong,
                                                            &JavaContainer::Item::value);
}

} // namespace matchbench::normalizer
