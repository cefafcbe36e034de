#include "core/plan/mapper.h"

#include "core/text/value_text.h"

#include <format>

namespace matchbench::normalizer {

void Properties::rejectMember(std::string_view name, std::string_view requirement) const {
    const Literal* value = m_object->findMember(name);
    const std::size_t offset = (value != nullptr ? value : m_object)->span.begin;
    const std::string reason = std::format("The property \"{}\" {}.", name, requirement);
    if (m_isCheckedOnLoad) {
        throw PlanLoadError{{offset, offset + 1}, reason};
    }
    throw UnknownResult{reason + " The engine loads the plan, but may throw on messages."};
}

const Literal* Properties::findValue(std::string_view name) const {
    const Literal* value = m_object->findMember(name);
    return value != nullptr && value->kind != Kind::Null ? value : nullptr;
}

const Literal* Properties::findValue(std::string_view name, Kind kind) const {
    const Literal* value = findValue(name);
    if (value != nullptr && value->kind != kind) {
        rejectMember(name, std::format("must be {}, not {}", describeKind(kind), describeKind(value->kind)));
    }
    return value;
}

const Literal& Properties::getValue(std::string_view name) const {
    const Literal* value = findValue(name);
    if (value == nullptr) {
        rejectMember(name, "is required and must not be null");
    }
    return *value;
}

const Literal& Properties::getValue(std::string_view name, Kind kind) const {
    findValue(name, kind);
    return getValue(name);
}

std::optional<std::string_view> Properties::findString(std::string_view name) const {
    const Literal* value = findValue(name, Kind::String);
    return value != nullptr ? std::optional<std::string_view>(value->text) : std::nullopt;
}

std::string_view Properties::getName(std::string_view name, std::string_view fallback) const {
    return findString(name).value_or(hasMember(name) ? nullMemberName : fallback);
}

bool Properties::getFlag(std::string_view name, bool fallback) const {
    if (hasMember(name) && findValue(name) == nullptr) {
        rejectMember(name, "must be true or false, not null");
    }
    return hasMember(name) ? getValue(name, Kind::Boolean).text == "true" : fallback;
}

std::vector<std::string_view> Properties::getStrings(std::string_view name) const {
    std::vector<std::string_view> strings;
    for (const Literal& item : getValue(name, Kind::Array).items) {
        if (item.kind != Kind::String) {
            withoutLoadCheck().rejectMember(name, "must contain only strings");
        }
        strings.emplace_back(item.text);
    }
    return strings;
}

std::vector<Properties> Properties::getObjects(std::string_view name, bool isCheckedOnLoad) const {
    std::vector<Properties> objects;
    for (const Literal& item : getValue(name, Kind::Array).items) {
        if (item.kind != Kind::Object) {
            Properties(*m_object, isCheckedOnLoad).rejectMember(name, "must contain only objects");
        }
        objects.emplace_back(item, isCheckedOnLoad);
    }
    return objects;
}

JavaValue MapperContext::makeConstant(const Literal* literal) const {
    const JavaValue value = literal != nullptr ? constantHeap.copyValue(literal->toValue()) : JavaValue();
    hasContainerConstant = hasContainerConstant || value.container != nullptr;
    return value;
}

Mapper makeEditingMapper(std::function<void(JavaContainer&)> editPayload) {
    return {.mapRecord =
                [editPayload = std::move(editPayload)](const JavaRecord& input,
                                                       std::vector<JavaRecord>& outputs) {
                    if (input.payload != nullptr) {
                        editPayload(*input.payload);
                    }
                    outputs.push_back(input);
                },
            .editsInput = true};
}

Mapper makeCopyingMapper(JavaHeap& heap, std::function<void(JavaContainer&, JavaContainer&)> editPayload) {
    return {[&heap, editPayload = std::move(editPayload)](const JavaRecord& input,
                                                          std::vector<JavaRecord>& outputs) {
        JavaRecord output = input;
        if (input.payload != nullptr) {
            output.payload = &heap.copyMap(*input.payload);
            editPayload(*output.payload, *input.payload);
        }
        outputs.push_back(output);
    }};
}

Mapper makeMapper(std::string_view className, const MapperContext& context) {
    for (const auto classes : {getStructureMapperClasses(), getStringMapperClasses(),
                               getNumberMapperClasses(), getFlatMapperClasses()}) {
        for (const MapperClass& mapperClass : classes) {
            try {
                if (className == std::string(mapperClass.stem) + "Mapper") {
                    return mapperClass.makeInstance(context);
                }
            } catch (const UnknownResult& unknown) {
                return {.editsInput = true, .unknownReason = unknown.reason};
            }
        }
    }
    return {.unknownReason = std::format("Matchbench does not run {}.", className)};
}

} // namespace matchbench::normalizer
