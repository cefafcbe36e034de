// The mappers that add, move and remove members.
#include "core/plan/mapper.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <utility>

namespace matchbench::normalizer {
namespace {

struct PathMapping {
    std::vector<std::string_view> parentNames;
    std::string_view leafName;
    std::string_view outputName;
};

std::vector<PathMapping> readPathMappings(const Properties& properties) {
    std::vector<PathMapping> mappings;
    for (const Properties& entry : properties.getObjects("maps", true)) {
        const auto outputName = entry.findString("as");
        const Literal* path = entry.findValue("dimPath", Kind::Array);
        if (path != nullptr && path->items.empty() && !outputName) {
            entry.rejectMember("dimPath", "must not be empty");
        }
        if (path == nullptr || path->items.empty()) {
            return {{{}, nullMemberName, {}}};
        }
        PathMapping& mapping = mappings.emplace_back(entry.getStrings("dimPath"));
        mapping.leafName = mapping.parentNames.back();
        mapping.parentNames.pop_back();
        mapping.outputName = outputName.value_or(mapping.leafName);
    }
    return mappings;
}

void checkPathMapping(const PathMapping& mapping) {
    if (mapping.leafName == nullMemberName) {
        throw EngineException{"An entry of \"maps\" has no \"dimPath\"."};
    }
}

bool hasNestedPath(const std::vector<PathMapping>& mappings) {
    return std::ranges::any_of(mappings,
                               [](const PathMapping& mapping) { return !mapping.parentNames.empty(); });
}

JavaContainer* findInnerMap(JavaContainer& parent, std::string_view name) {
    const JavaValue value = parent.getMember(name);
    return value.getKind() == Kind::Object ? value.container : nullptr;
}

Mapper makeRenameMapper(const MapperContext& context) {
    const bool deletesOldField = context.properties.getFlag("deleteOldField", true);
    const std::vector<PathMapping> mappings = readPathMappings(context.properties);
    Mapper mapper = makeCopyingMapper(context.messageHeap, [=](JavaContainer& output, JavaContainer& input) {
        for (const PathMapping& mapping : mappings) {
            checkPathMapping(mapping);
            // The engine removes each step of the path, but from a copy of the top level.
            const auto takeMember = [&](JavaContainer& map, std::string_view name) {
                return &map == &input ? map.getMember(name) : map.removeMember(name);
            };
            JavaContainer* parent = &input;
            for (const std::string_view name : mapping.parentNames) {
                parent = parent != nullptr
                             ? castValue(takeMember(*parent, name), Kind::Object, name).container
                             : nullptr;
            }
            const JavaValue value = parent != nullptr ? takeMember(*parent, mapping.leafName) : JavaValue();
            if (!value.isNull()) {
                output.putMember(mapping.outputName, value);
                if (deletesOldField) {
                    output.removeMember(mapping.parentNames.empty() ? mapping.leafName
                                                                    : mapping.parentNames[0]);
                }
            }
        }
    });
    mapper.editsInnerObjects = hasNestedPath(mappings);
    return mapper;
}

void selectPath(JavaContainer& output, JavaContainer& input, const PathMapping& mapping) {
    JavaContainer* parent = &input;
    for (const std::string_view name : mapping.parentNames) {
        parent = parent != nullptr ? findInnerMap(*parent, name) : nullptr;
    }
    if (mapping.parentNames.empty()) {
        output.removeMember(mapping.leafName);
    }
    if (const JavaValue value = parent != nullptr ? parent->getMember(mapping.leafName) : JavaValue();
        !value.isNull()) {
        output.putMember(mapping.outputName, value);
    }
}

void deletePath(JavaContainer& output, const PathMapping& mapping, bool deletesEmptyParents) {
    std::vector<JavaContainer*> parents{&output};
    for (const std::string_view name : mapping.parentNames) {
        JavaContainer* parent = findInnerMap(*parents.back(), name);
        if (parent == nullptr) {
            if (deletesEmptyParents && parents.size() > 1) {
                throw EngineException{
                    std::format("\"deleteEmpty\" needs an object at the path step {}.", quoteExcerpt(name))};
            }
            return;
        }
        parents.push_back(parent);
    }
    parents.back()->removeMember(mapping.leafName);
    for (std::size_t level = mapping.parentNames.size(); deletesEmptyParents && level > 0; --level) {
        if (parents[level]->getItems().empty()) {
            parents[level - 1]->removeMember(mapping.parentNames[level - 1]);
        }
    }
}

Mapper makeSimpleMapper(const MapperContext& context) {
    const bool isDeleteMode = context.properties.getFlag("deleteMode", false);
    const bool deletesEmptyParents = context.properties.getFlag("deleteEmpty", true);
    const std::vector<PathMapping> mappings = readPathMappings(context.properties);
    Mapper mapper = makeCopyingMapper(context.messageHeap, [=](JavaContainer& output, JavaContainer& input) {
        if (!isDeleteMode) {
            output.getItems().clear();
        }
        for (const PathMapping& mapping : mappings) {
            checkPathMapping(mapping);
            isDeleteMode ? deletePath(output, mapping, deletesEmptyParents)
                         : selectPath(output, input, mapping);
        }
    });
    mapper.editsInnerObjects = isDeleteMode && hasNestedPath(mappings);
    return mapper;
}

Mapper makeFieldMapper(const MapperContext& context) {
    struct Assignment {
        std::string_view dimension;
        JavaValue value;
        const Literal* overwriteFlag; // Null if absent.
    };
    static const Literal nullLiteral;
    std::vector<Assignment> assignments;
    if (context.properties.hasMember("dimensions")) {
        for (const Properties& entry : context.properties.getObjects("dimensions", true)) {
            const Literal* flag = entry.findValue("overwrite");
            assignments.push_back({entry.getString("dimension"),
                                   context.makeConstant(&entry.getValue("value")),
                                   flag == nullptr && entry.hasMember("overwrite") ? &nullLiteral : flag});
        }
    }
    return makeCopyingMapper(context.messageHeap, [assignments](JavaContainer& output, JavaContainer&) {
        for (const auto& [dimension, value, flag] : assignments) {
            const bool isSet = !output.getMember(dimension).isNull();
            if (isSet && flag != nullptr && flag->kind != Kind::Boolean) {
                throw EngineException{"The property \"overwrite\" must be true or false."};
            }
            if (!isSet || (flag != nullptr && flag->text == "true")) {
                output.putMember(dimension, value);
            }
        }
    });
}

Mapper makeReplaceMapper(const MapperContext& context) {
    std::map<std::string_view, std::vector<std::pair<JavaValue, JavaValue>>> replacementsByDimension;
    for (const Properties& entry : context.properties.getObjects("replacements", true)) {
        auto& replacements = replacementsByDimension[entry.getString("dimension")];
        replacements.clear();
        for (const Properties& replacement : entry.getObjects("replacements", true)) {
            replacements.emplace_back(context.makeConstant(replacement.findValue("from")),
                                      context.makeConstant(replacement.findValue("to")));
        }
    }
    return makeEditingMapper([replacementsByDimension](JavaContainer& payload) {
        std::string buffer;
        for (const auto& [dimension, replacements] : replacementsByDimension) {
            const ValueView value = packForEquality(payload.getMember(dimension), buffer);
            for (const auto& [from, to] : replacements | std::views::reverse) {
                if (areValuesEqual(from.view, value, Equality::Typed)) {
                    payload.putMember(dimension, to);
                    break;
                }
            }
        }
    });
}

Mapper makeArrayDecompositionMapper(const MapperContext& context) {
    const std::string_view dimension = context.properties.getString("dimension");
    const std::vector<std::string_view> names = context.properties.getStrings("dimensionToBuild");
    context.properties.findValue("deleteDimension", Kind::Boolean);
    const bool deletesDimension = context.properties.withoutLoadCheck().getFlag("deleteDimension", false);
    return makeCopyingMapper(context.messageHeap, [=](JavaContainer& output, JavaContainer&) {
        JavaContainer* list =
            castValue(deletesDimension ? output.removeMember(dimension) : output.getMember(dimension),
                      Kind::Array, dimension)
                .container;
        for (std::size_t i = 0; list != nullptr && i < std::min(names.size(), list->getItems().size()); ++i) {
            output.putMember(names[i], list->getItems()[i].value);
        }
    });
}

Mapper makeSimpleArrayMapper(const MapperContext& context) {
    const std::string_view dimension = context.properties.getString("dimension");
    const bool deletesDimension = context.properties.getFlag("deleteDimension", true);
    const Literal& indexObject = context.properties.getValue("dimensionToIndex", Kind::Object);
    std::vector<std::pair<std::string_view, std::int64_t>> indicesByName; // -1 if not an Integer.
    for (std::size_t i = 0; i < indexObject.items.size(); i += 2) {
        const Literal& index = *indexObject.findMember(indexObject.items[i].text);
        const auto number = index.kind == Kind::Integer ? parseLong(index.text) : std::nullopt;
        indicesByName.emplace_back(indexObject.items[i].text,
                                   number && std::in_range<std::int32_t>(*number) ? *number : -1);
    }
    return makeCopyingMapper(context.messageHeap, [=](JavaContainer& output, JavaContainer& input) {
        JavaContainer* list = castValue(input.getMember(dimension), Kind::Array, dimension).container;
        if (list == nullptr) {
            return;
        }
        for (const auto& [name, index] : indicesByName) {
            if (index < 0) {
                throw EngineException{
                    std::format("The index of {} is not a non-negative integer.", quoteExcerpt(name))};
            }
            if (std::cmp_less(index, list->getItems().size())) {
                output.putMember(name, list->getItems()[static_cast<std::size_t>(index)].value);
            }
        }
        if (deletesDimension) {
            output.removeMember(dimension);
        }
    });
}

Mapper makePassingMapper(const MapperContext& /*context*/) {
    return {[](const JavaRecord& input, std::vector<JavaRecord>& outputs) { outputs.push_back(input); }};
}

Mapper makeMapFlattenMapper(const MapperContext& context) {
    const auto dimension = context.properties.findString("flatDimension");
    const std::string_view keyName = context.properties.getName("keyDimension", nullMemberName);
    const std::string_view outputName = context.properties.getName("outputDimension", nullMemberName);
    if (!dimension) {
        return makePassingMapper(context);
    }
    JavaHeap& heap = context.messageHeap;
    return makeCopyingMapper(heap, [=, &heap](JavaContainer& output, JavaContainer&) {
        JavaContainer* map = castValue(output.removeMember(*dimension), Kind::Object, *dimension).container;
        if (map == nullptr) {
            return;
        }
        JavaContainer& list = heap.makeContainer(Kind::Array);
        for (const auto& [name, value] : map->getItems()) {
            if (castValue(value, Kind::Object, name).isNull()) {
                throw EngineException{std::format("{} must be an object, but is null.", quoteExcerpt(name))};
            }
            JavaContainer& element = heap.copyMap(*value.container);
            element.putMember(keyName, name == nullMemberName ? JavaValue() : heap.makeString(name));
            list.getItems().push_back({{}, element.toValue()});
        }
        if (map->hasHashOrder && map->getItems().size() > 1) {
            throw UnknownResult{"The order of the list depends on Java's hash order."};
        }
        output.putMember(outputName, list.toValue());
    });
}

Mapper makeMeanRateMapper(const MapperContext& context) {
    if (context.properties.hasMember("print_foreach") &&
        parseLong(context.properties.getValue("print_foreach", Kind::Integer).text) == 0) {
        return {[](const JavaRecord&, std::vector<JavaRecord>&) {
            throw EngineException{"\"print_foreach\" is 0, so the engine divides by zero."};
        }};
    }
    return makePassingMapper(context);
}

} // namespace

std::span<const MapperClass> getStructureMapperClasses() {
    static constexpr auto classes = std::to_array<MapperClass>({
        {"ArrayDecomposition", makeArrayDecompositionMapper},
        {"Field", makeFieldMapper},
        {"Log", makePassingMapper},
        {"MapFlatten", makeMapFlattenMapper},
        {"MessagesMeanRate", makeMeanRateMapper},
        {"Rename", makeRenameMapper},
        {"Replace", makeReplaceMapper},
        {"Simple", makeSimpleMapper},
        {"SimpleArray", makeSimpleArrayMapper},
    });
    return classes;
}

} // namespace matchbench::normalizer
