// A JSON value packed into bytes: one byte for its Kind, then its content. Packed values are hashed and
// interned as strings, which keeps large columns small. Integers keep all digits, and an object holds each
// member name once, with its last value. Immutable and thread-safe.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

enum class Kind : std::uint8_t {
    Unreachable, // A proper prefix of the path resolves to a non-object.
    Missing,     // The parent object exists but lacks the last member of the path.
    Null,
    Boolean,
    Integer,
    Float,
    String,
    Array,
    Object,
    Symbol, // A Ruby symbol. Occurs only in rules.
};

constexpr std::size_t kindCount = static_cast<std::size_t>(Kind::Symbol) + 1;

class KindSet {
public:
    constexpr KindSet() = default;
    constexpr KindSet(std::initializer_list<Kind> kinds) {
        for (const Kind kind : kinds) {
            insert(kind);
        }
    }
    constexpr void insert(Kind kind) { m_bits |= 1U << static_cast<unsigned>(kind); }
    constexpr bool contains(Kind kind) const { return ((m_bits >> static_cast<unsigned>(kind)) & 1U) != 0; }
    constexpr KindSet getComplement() const {
        KindSet result;
        result.m_bits = ~m_bits & ((1U << static_cast<unsigned>(Kind::Symbol)) - 1);
        return result;
    }
    constexpr unsigned getBits() const { return m_bits; }
    bool operator==(const KindSet&) const = default;

private:
    unsigned m_bits = 0;
};

// Member names, starting at the root of the payload.
using Path = std::vector<std::string>;

class ValueView {
public:
    // Iterates over the elements of an array, or the alternating names and values of an object.
    class ItemCursor {
    public:
        explicit ItemCursor(std::string_view bytes) : m_rest(bytes) {}
        bool empty() const { return m_rest.empty(); }
        ValueView readNext() {
            std::uint32_t size = 0;
            std::memcpy(&size, m_rest.data(), sizeof size);
            const ValueView item({m_rest.data() + sizeof size, size});
            m_rest.remove_prefix(sizeof size + size);
            return item;
        }

    private:
        std::string_view m_rest;
    };

    explicit ValueView(std::string_view packed) : m_packed(packed) {}
    // Returns a value of `kind` without content.
    static ValueView makeEmpty(Kind kind);

    Kind getKind() const { return static_cast<Kind>(m_packed.front()); }
    bool isNumber() const { return getKind() == Kind::Integer || getKind() == Kind::Float; }
    bool isContainer() const { return getKind() == Kind::Array || getKind() == Kind::Object; }
    bool isAbsent() const { return getKind() == Kind::Missing || getKind() == Kind::Unreachable; }
    std::string_view getPackedBytes() const { return m_packed; }
    // A string's bytes, an integer's digits, or "true" or "false".
    std::string_view getText() const { return {m_packed.data() + 1, m_packed.size() - 1}; }
    // The nearest double, or an infinity.
    double toDouble() const;
    ItemCursor getItems() const { return ItemCursor(getText()); }
    ValueView getMember(std::string_view name) const;
    ValueView resolvePath(std::span<const std::string> path) const;

private:
    std::string_view m_packed;
};

class Value {
public:
    Value() : Value(Kind::Null, {}) {}
    Value(Kind kind, std::string_view content);
    explicit Value(ValueView view) : m_packed(view.getPackedBytes()) {}
    static Value fromString(std::string_view text) { return {Kind::String, text}; }
    static Value fromBoolean(bool value) { return {Kind::Boolean, value ? "true" : "false"}; }
    static Value fromDouble(double number);
    // `text` is a number in JSON syntax.
    static Value fromNumberText(std::string_view text);
    // For Kind::Object, `items` are alternating names and values.
    static Value makeContainer(Kind kind, std::span<const Value> items);

    ValueView getView() const { return ValueView(m_packed); }
    Kind getKind() const { return getView().getKind(); }
    bool operator==(const Value&) const = default;

private:
    std::string m_packed;
};

// To append to a packed container in place, call beginItem(), append the packed item, and call endItem().
inline std::size_t beginItem(std::string& packed) {
    packed.append(sizeof(std::uint32_t), '\0');
    return packed.size();
}
inline void endItem(std::string& packed, std::size_t begin) {
    const auto size = static_cast<std::uint32_t>(packed.size() - begin);
    std::memcpy(&packed[begin - sizeof size], &size, sizeof size);
}
// Finalizes the object at offset `begin`. A duplicate name keeps its first position and its last value.
void endObject(std::string& packed, std::size_t begin);

enum class Equality : std::uint8_t {
    ByValue, // As in Ruby: 1 equals 1.0, and 0.0 equals -0.0.
    Typed,   // As in Java: 1 differs from 1.0, and 0.0 from -0.0.
};

// Deep comparison without rounding. Ignores the order of object members.
bool areValuesEqual(ValueView left, ValueView right, Equality equality);
// Returns the other numbers that equal `value` under Equality::ByValue: 1.0 for 1; 0.0 and -0.0 for 0.
std::vector<Value> getEquivalentNumbers(ValueView value);
// Values that are equal under either Equality have the same hash.
std::uint64_t computeEquivalenceHash(ValueView value);

} // namespace matchbench
