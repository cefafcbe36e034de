// The mappers, flat mappers and the store mapper of Normalizer 0.7.4. A Mapper holds its own state, so each
// thread makes its own.
#pragma once

#include "core/plan/java_value.h"
#include "core/text/literal.h"

#include <functional>
#include <map>
#include <span>

namespace matchbench::normalizer {

struct JavaRecord {
    std::optional<std::string_view> key;
    JavaContainer* payload = nullptr;
};

// Thrown if the engine would not load the plan.
struct PlanLoadError {
    Span span;
    std::string reason;
};

// Read access to the properties of a function, or to an object inside them. A null counts as absent.
class Properties {
public:
    // `isCheckedOnLoad`: a missing or mistyped member throws PlanLoadError. Otherwise the engine fails only
    // on some messages, and it throws UnknownResult.
    Properties(const Literal& object, bool isCheckedOnLoad)
        : m_object(&object), m_isCheckedOnLoad(isCheckedOnLoad) {}

    Properties withoutLoadCheck() const { return {*m_object, false}; }
    [[noreturn]] void rejectMember(std::string_view name, std::string_view requirement) const;
    const Literal* findValue(std::string_view name) const;
    const Literal* findValue(std::string_view name, Kind kind) const;
    const Literal& getValue(std::string_view name) const;
    const Literal& getValue(std::string_view name, Kind kind) const;
    std::string_view getString(std::string_view name) const { return getValue(name, Kind::String).text; }
    std::optional<std::string_view> findString(std::string_view name) const;
    // An explicit null gives nullMemberName.
    std::string_view getName(std::string_view name, std::string_view fallback) const;
    // Rejects an explicit null.
    bool getFlag(std::string_view name, bool fallback) const;
    std::vector<std::string_view> getStrings(std::string_view name) const;
    std::vector<Properties> getObjects(std::string_view name, bool isCheckedOnLoad) const;
    bool hasMember(std::string_view name) const { return m_object->findMember(name) != nullptr; }

private:
    const Literal* m_object;
    bool m_isCheckedOnLoad;
};

// The state store of DiffCounterStoreMapper: by state key, each counter's last value, or nullopt if unknown.
struct CounterStore {
    std::map<std::string, std::map<std::string_view, std::optional<std::int64_t>>> entries;
    bool isUnknown = false;
};

// Everything that it refers to must outlive the mapper.
struct MapperContext {
    const Literal& function;
    Properties properties;
    JavaHeap& messageHeap;
    JavaHeap& constantHeap;
    CounterStore& counterStore;
    // Compiles an element of "filters" of FormatterFlatMapper. Returns null for a class that the engine
    // skips.
    std::function<std::function<bool(const JavaRecord&)>(const Literal&)> compileNestedFilter;
    bool& hasContainerConstant;

    JavaValue makeConstant(const Literal* literal) const;
};

struct Mapper {
    // Appends to the second argument. Throws EngineException or UnknownResult.
    std::function<void(const JavaRecord&, std::vector<JavaRecord>&)> mapRecord;
    // Set if results depend on prior messages. Call it for a message that may or may not have arrived.
    std::function<void()> invalidateState;
    bool editsInput = false;
    bool editsInnerObjects = false;
    std::string unknownReason; // Set instead of mapRecord if no result can be determined.
};

// `className` is the simple name of a class of the engine. Throws PlanLoadError.
Mapper makeMapper(std::string_view className, const MapperContext& context);

// Both pass a null payload unchanged. The second gives `editPayload` a copy of the top level.
Mapper makeEditingMapper(std::function<void(JavaContainer&)> editPayload);
Mapper makeCopyingMapper(JavaHeap& heap,
                         std::function<void(JavaContainer& copy, JavaContainer& input)> editPayload);

struct MapperClass {
    std::string_view stem; // The class name without "Mapper".
    Mapper (*makeInstance)(const MapperContext&);
};

std::span<const MapperClass> getStructureMapperClasses();
std::span<const MapperClass> getStringMapperClasses();
std::span<const MapperClass> getNumberMapperClasses();
std::span<const MapperClass> getFlatMapperClasses();

} // namespace matchbench::normalizer
