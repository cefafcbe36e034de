// The Java objects that Normalizer holds a payload in. Lists and maps are mutable and shared by reference, as
// in the engine, where an edit shows in every branch. Not thread-safe.
#pragma once

#include "core/text/value.h"

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench::normalizer {

// Thrown where the engine throws.
struct EngineException {
    std::string reason;
};

// Thrown where the engine's result cannot be determined.
struct UnknownResult {
    std::string reason;
};

class JavaContainer;

// Stands for Java's null as a member name. It is not UTF-8, so no JSON member has it.
constexpr std::string_view nullMemberName = "\xFF";

// Refers to memory of a JavaHeap, or to the packed value that it was made from.
struct JavaValue {
    ValueView view{"\x02"};             // Null. For a list or a map, only the kind is current.
    JavaContainer* container = nullptr; // Set for a list or a map.
    bool isLong = false;                // Made by a mapper as a Long, whatever its magnitude.

    Kind getKind() const { return view.getKind(); }
    bool isNull() const { return getKind() == Kind::Null; }
    bool isNumber() const { return view.isNumber(); }
    // A Long that JSON would read as an Integer, so that it equals no value of a plan.
    bool isSmallLong() const;
};

// A list or a map. Its items are unpacked on first use, so an untouched subtree costs one node.
class JavaContainer {
public:
    struct Item {
        std::string_view name; // Empty in a list.
        JavaValue value;
    };

    JavaContainer(ValueView packed, std::pmr::memory_resource* memory) : m_packed(packed), m_items(memory) {}

    std::pmr::vector<Item>& getItems();
    const JavaValue* findMember(std::string_view name);
    // Null if the member is absent.
    JavaValue getMember(std::string_view name);
    // `name` must outlive the container.
    void putMember(std::string_view name, const JavaValue& value);
    void putMembers(JavaContainer& other);
    JavaValue removeMember(std::string_view name);
    JavaValue toValue() { return {m_packed, this}; }

    bool hasHashOrder = false; // The engine's member order differs from that of getItems().
    bool isUnknown = false;    // A step with an unknown result may have edited it.

private:
    ValueView m_packed;
    bool m_isUnpacked = false;
    std::pmr::vector<Item> m_items;
};

// An arena: reset() frees every value at once.
class JavaHeap {
public:
    JavaHeap();

    void reset() { m_memory.release(); }
    std::string_view copyText(std::string_view text);
    // The bytes of `packed` must outlive the result.
    JavaValue wrapValue(ValueView packed);
    JavaValue copyValue(const Value& value);
    JavaValue makeString(std::string_view text) { return {makeScalar(Kind::String, text)}; }
    JavaValue makeBoolean(bool value) { return {makeScalar(Kind::Boolean, value ? "true" : "false")}; }
    JavaValue makeLong(std::int64_t number);
    JavaValue makeDouble(double number);
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn): `kind` is an object or an array.
    JavaContainer& makeContainer(Kind kind) { return *wrapValue(ValueView::makeEmpty(kind)).container; }
    // Copies the top level only.
    JavaContainer& copyMap(JavaContainer& map);

private:
    ValueView makeScalar(Kind kind, std::string_view content);

    std::vector<std::byte> m_initialBuffer;
    std::pmr::monotonic_buffer_resource m_memory;
};

// Java's cast: throws EngineException unless `value` of `dimension` is null or has `kind`.
const JavaValue& castValue(const JavaValue& value, Kind kind, std::string_view dimension);

// Long.parseLong().
std::optional<std::int64_t> parseLong(std::string_view text);
// Java's (long) cast, which saturates.
std::int64_t truncateToLong(double number);
// The engine's conversion of an Integer, Long, Double or string. Nullopt for anything else.
std::optional<std::int64_t> convertToLong(const JavaValue& value);
// Both wrap on overflow.
std::int64_t multiplyLongs(std::int64_t left, std::int64_t right);
std::int64_t subtractLongs(std::int64_t left, std::int64_t right);
// "Integer", "Long", "Double", "String" and so on.
std::string_view getJavaClassName(const JavaValue& value);

// toString(). Throws UnknownResult if it depends on hash order or on Java 8's printing of extreme doubles.
std::string formatJavaText(const JavaValue& value);
// As Jackson writes it. Nullopt if a member name is null, which Jackson refuses.
std::optional<std::string> formatJavaJson(const JavaValue& value);
// A packed value on which Equality::Typed agrees with Java's equals() against any value of a plan. May refer
// to `buffer`.
ValueView packForEquality(const JavaValue& value, std::string& buffer);
bool containsSmallLong(const JavaValue& value);

} // namespace matchbench::normalizer
