#include "core/text/value.h"

#include "core/text/bytes.h"
#include "core/text/strings.h"

#include <QByteArray>
#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <format>

namespace matchbench {
namespace {

// For a number outside the range of double, distinguishes overflow (true) from underflow (false).
bool isOverflow(std::string_view text) {
    const std::size_t exponentOffset = std::min(text.find_first_of("eE"), text.size());
    const std::string_view exponent = text.substr(std::min(exponentOffset + 1, text.size()));
    bool isExponentInRange = exponent.empty();
    const double power =
        exponent.empty() ? 0 : QByteArray::fromStdString(std::string(exponent)).toDouble(&isExponentInRange);
    const auto leadingDigitCount = static_cast<double>(std::min(text.find('.'), exponentOffset)) -
                                   static_cast<double>(text.find_first_of("123456789"));
    return isExponentInRange ? leadingDigitCount + power > 0 : !exponent.starts_with('-');
}

// Locale-independent. As in Ruby and Java, overflow gives an infinity and underflow gives zero.
double parseDouble(std::string_view text) {
    bool isInRange = false;
    const double number =
        QByteArray::fromRawData(text.data(), static_cast<qsizetype>(text.size())).toDouble(&isInRange);
    double magnitude = std::abs(number);
    if (!isInRange) {
        magnitude = isOverflow(text) ? HUGE_VAL : 0;
    }
    return text.starts_with('-') ? -magnitude : magnitude;
}

bool isIntegerEqualToFloat(ValueView integer, double number) {
    // Above 2^53 several integers round to the same double, so the digits are compared.
    return integer.toDouble() == number && std::isfinite(number) &&
           (std::abs(number) < 1e15 || std::format("{:.0f}", number) == integer.getText());
}

bool areArraysEqual(ValueView::ItemCursor left, ValueView::ItemCursor right, Equality equality) {
    while (!left.empty() && !right.empty()) {
        if (!areValuesEqual(left.readNext(), right.readNext(), equality)) {
            return false;
        }
    }
    return left.empty() && right.empty();
}

bool areObjectsEqual(ValueView::ItemCursor left, ValueView::ItemCursor right, Equality equality) {
    tsl::robin_map<std::string_view, ValueView> members;
    while (!left.empty()) {
        const ValueView name = left.readNext();
        members.emplace(name.getPackedBytes(), left.readNext());
    }
    std::size_t memberCount = 0;
    for (; !right.empty(); ++memberCount) {
        const auto entry = members.find(right.readNext().getPackedBytes());
        if (entry == members.end() || !areValuesEqual(entry->second, right.readNext(), equality)) {
            return false;
        }
    }
    return memberCount == members.size();
}

// Allocation-free check for the common case, a small object without duplicate names. Returns true for any
// object with more members than `names` holds.
bool mayHaveDuplicateName(ValueView object) {
    std::array<std::string_view, 24> names;
    std::size_t nameCount = 0;
    for (auto items = object.getItems(); !items.empty(); items.readNext()) {
        const std::string_view name = items.readNext().getPackedBytes();
        const auto seen = std::span(names).first(nameCount);
        if (nameCount == names.size() || std::ranges::find(seen, name) != seen.end()) {
            return true;
        }
        names[nameCount++] = name;
    }
    return false;
}

void appendItem(std::string& packed, ValueView item) {
    const std::size_t begin = beginItem(packed);
    packed += item.getPackedBytes();
    endItem(packed, begin);
}

} // namespace

ValueView ValueView::makeEmpty(Kind kind) {
    static constexpr std::array<char, 10> kinds{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    return ValueView({&kinds[static_cast<std::size_t>(kind)], 1});
}

double ValueView::toDouble() const {
    const std::string_view content = getText();
    if (getKind() == Kind::Float) {
        double number = 0;
        std::memcpy(&number, content.data(), sizeof number);
        return number;
    }
    std::int64_t integer = 0;
    const bool fitsInt64 =
        std::from_chars(content.data(), content.data() + content.size(), integer).ec == std::errc();
    return fitsInt64 ? static_cast<double>(integer) : parseDouble(content);
}

ValueView ValueView::getMember(std::string_view name) const {
    if (getKind() != Kind::Object) {
        return makeEmpty(Kind::Unreachable);
    }
    ValueView result = makeEmpty(Kind::Missing);
    for (ItemCursor rest = getItems(); !rest.empty();) {
        const ValueView key = rest.readNext();
        const ValueView value = rest.readNext();
        if (key.getKind() == Kind::String && key.getText() == name) {
            result = value;
        }
    }
    return result;
}

ValueView ValueView::resolvePath(std::span<const std::string> path) const {
    ValueView value = *this;
    for (const std::string& name : path) {
        value = value.getMember(name);
    }
    return value;
}

Value::Value(Kind kind, std::string_view content) {
    m_packed.reserve(1 + content.size());
    m_packed += static_cast<char>(kind);
    m_packed += content;
}

Value Value::fromDouble(double number) {
    const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
    return {Kind::Float, {bytes.data(), bytes.size()}};
}

Value Value::fromNumberText(std::string_view text) {
    if (text.find_first_of(".eE") != notFound) {
        return fromDouble(parseDouble(text));
    }
    return {Kind::Integer, text == "-0" ? "0" : text};
}

Value Value::makeContainer(Kind kind, std::span<const Value> items) {
    Value value(kind, {});
    for (const Value& item : items) {
        appendItem(value.m_packed, item.getView());
    }
    if (kind == Kind::Object) {
        endObject(value.m_packed, 0);
    }
    return value;
}

void endObject(std::string& packed, std::size_t begin) {
    const ValueView object(std::string_view(packed).substr(begin));
    if (!mayHaveDuplicateName(object)) {
        return;
    }
    std::vector<std::pair<ValueView, ValueView>> members;
    tsl::robin_map<std::string_view, std::size_t> indexByName;
    for (auto items = object.getItems(); !items.empty();) {
        const ValueView name = items.readNext();
        const ValueView value = items.readNext();
        const auto [entry, isNew] = indexByName.emplace(name.getPackedBytes(), members.size());
        if (isNew) {
            members.emplace_back(name, value);
        } else {
            members[entry->second].second = value;
        }
    }
    std::string content;
    for (const auto& [name, value] : members) {
        appendItem(content, name);
        appendItem(content, value);
    }
    packed.replace(begin + 1, notFound, content);
}

bool areValuesEqual(ValueView left, ValueView right, Equality equality) {
    const bool isByValue = equality == Equality::ByValue;
    if (left.getKind() != right.getKind()) {
        return isByValue && left.isNumber() && right.isNumber() &&
               (left.getKind() == Kind::Integer ? isIntegerEqualToFloat(left, right.toDouble())
                                                : isIntegerEqualToFloat(right, left.toDouble()));
    }
    switch (left.getKind()) {
    case Kind::Array: return areArraysEqual(left.getItems(), right.getItems(), equality);
    case Kind::Object: return areObjectsEqual(left.getItems(), right.getItems(), equality);
    case Kind::Float:
        return isByValue ? left.toDouble() == right.toDouble() : left.getText() == right.getText();
    default: return left.getText() == right.getText();
    }
}

std::vector<Value> getEquivalentNumbers(ValueView value) {
    if (!value.isNumber() || !std::isfinite(value.toDouble())) {
        return {};
    }
    const double number = value.toDouble();
    std::vector<Value> equivalents{Value::fromNumberText(std::format("{:.0f}", number)),
                                   Value::fromDouble(number), Value::fromDouble(-number)};
    std::erase_if(equivalents, [&](const Value& equivalent) {
        return equivalent.getView().getPackedBytes() == value.getPackedBytes() ||
               !areValuesEqual(equivalent.getView(), value, Equality::ByValue);
    });
    return equivalents;
}

std::uint64_t computeEquivalenceHash(ValueView value) {
    if (value.isNumber()) {
        // Adding zero turns -0.0 into 0.0.
        const auto bytes = std::bit_cast<std::array<char, sizeof(double)>>(value.toDouble() + 0.0);
        return hashBytes({bytes.data(), bytes.size()});
    }
    if (!value.isContainer()) {
        return hashBytes(value.getPackedBytes());
    }
    auto sum = static_cast<std::uint64_t>(value.getKind());
    for (auto items = value.getItems(); !items.empty();) {
        sum += computeEquivalenceHash(items.readNext());
    }
    return sum;
}

} // namespace matchbench
