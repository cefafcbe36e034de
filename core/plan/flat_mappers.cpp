// The mappers that emit any number of records.
#include "core/plan/mapper.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

namespace matchbench::normalizer {
namespace {

void checkOutputCount(std::int64_t outputCount) {
    if (constexpr std::int64_t maxOutputCount = 100'000; outputCount > maxOutputCount) {
        throw UnknownResult{
            std::format("The step would emit {} records; the limit is {}.", outputCount, maxOutputCount)};
    }
}

Mapper makeArrayFlattenMapper(const MapperContext& context) {
    const auto mapRecord = [dimension = context.properties.findString("flatDimension"),
                            &heap = context.messageHeap](const JavaRecord& input,
                                                         std::vector<JavaRecord>& outputs) {
        JavaContainer* list =
            input.payload != nullptr && dimension
                ? castValue(input.payload->removeMember(*dimension), Kind::Array, *dimension).container
                : nullptr;
        if (list == nullptr) {
            outputs.push_back(input);
            return;
        }
        checkOutputCount(std::ssize(list->getItems()));
        for (const auto& [name, element] : list->getItems()) {
            JavaContainer& output = heap.copyMap(*input.payload);
            element.getKind() == Kind::Object ? output.putMembers(*element.container)
                                              : output.putMember(*dimension, element);
            outputs.push_back({input.key, &output});
        }
    };
    return {.mapRecord = mapRecord, .editsInput = true};
}

class RecordFormatter {
public:
    explicit RecordFormatter(const MapperContext& context) : m_heap(context.messageHeap) {
        const Properties& properties = context.properties;
        std::map<std::string_view, std::function<bool(const JavaRecord&)>> filtersByName;
        if (properties.hasMember("filters")) {
            for (const Literal& filter : properties.getValue("filters", Kind::Array).items) {
                if (auto passesRecord = context.compileNestedFilter(filter)) {
                    filtersByName[Properties(filter, true).getName("name", nullMemberName)] =
                        std::move(passesRecord);
                }
            }
        }
        properties.findValue("commonFields", Kind::Array);
        properties.findValue("generators", Kind::Array);
        properties.findValue("passIfNotApply", Kind::Boolean);
        const Properties unchecked = properties.withoutLoadCheck();
        m_passesUnmatched = unchecked.getFlag("passIfNotApply", false);
        if (properties.hasMember("commonFields")) {
            m_commonNames = unchecked.getStrings("commonFields");
        }
        for (const Properties& entry : properties.hasMember("generators")
                                           ? unchecked.getObjects("generators", false)
                                           : std::vector<Properties>()) {
            if (const auto filter = filtersByName.find(entry.getName("filter", nullMemberName));
                filter != filtersByName.end()) {
                Generator& generator = m_generators.emplace_back(filter->second);
                for (const Properties& definition : entry.getObjects("definitions", false)) {
                    generator.definitions.push_back(readDefinition(definition, context));
                }
            }
        }
    }

    void operator()(const JavaRecord& input, std::vector<JavaRecord>& outputs) const {
        if (input.payload == nullptr) {
            return;
        }
        bool hasApplied = false;
        for (const auto& [passesRecord, definitions] : m_generators) {
            if (!passesRecord(input)) {
                continue;
            }
            hasApplied = true;
            for (const std::vector<GeneratedField>& definition : definitions) {
                if (JavaContainer* output = generatePayload(definition, *input.payload)) {
                    outputs.push_back({input.key, output});
                }
            }
        }
        if (m_passesUnmatched && !hasApplied) {
            outputs.push_back(input);
        }
    }

private:
    struct GeneratedField {
        std::string_view name;
        std::string type; // In lower case.
        JavaValue content;
    };
    struct Generator {
        std::function<bool(const JavaRecord&)> passesRecord;
        std::vector<std::vector<GeneratedField>> definitions;
    };

    static std::vector<GeneratedField> readDefinition(const Properties& definition,
                                                      const MapperContext& context) {
        std::vector<GeneratedField> fields;
        for (const Properties& field : definition.getObjects("apply", false)) {
            const Properties content(field.getValue("content", Kind::Object), false);
            fields.push_back({field.getName("field", nullMemberName),
                              toLowerCase(content.getName("type", "")),
                              context.makeConstant(content.findValue("value"))});
        }
        return fields;
    }

    // Returns null if a content is null.
    JavaContainer* generatePayload(std::span<const GeneratedField> fields, JavaContainer& input) const {
        JavaContainer& output = m_heap.makeContainer(Kind::Object);
        for (const std::string_view name : m_commonNames) {
            if (const JavaValue* value = input.findMember(name)) {
                output.putMember(name, *value);
            }
        }
        for (const auto& [name, type, content] : fields) {
            JavaValue value = content;
            if (type == "fieldvalue") {
                value =
                    content.getKind() == Kind::String ? input.getMember(content.view.getText()) : JavaValue();
            } else if (type != "constant") {
                throw EngineException{std::format("The content type {} is neither constant nor fieldValue.",
                                                  quoteExcerpt(type))};
            }
            if (value.isNull()) {
                return nullptr;
            }
            output.putMember(name, value);
        }
        return &output;
    }

    JavaHeap& m_heap;
    std::vector<std::string_view> m_commonNames;
    std::vector<Generator> m_generators;
    bool m_passesUnmatched = false;
};

class IntervalSplitter {
public:
    explicit IntervalSplitter(const MapperContext& context)
        : m_heap(context.messageHeap),
          m_endName(context.properties.findString("timestampDim").value_or("timestamp")),
          m_startName(context.properties.findString("firstTimestampDim").value_or("last_timestamp")) {
        if (context.properties.findValue("dimensions") != nullptr) {
            m_counterNames = context.properties.getStrings("dimensions");
        }
    }

    void operator()(const JavaRecord& input, std::vector<JavaRecord>& outputs) const {
        if (input.payload == nullptr || !m_counterNames) {
            throw EngineException{m_counterNames ? "The payload is null."
                                                 : "The property \"dimensions\" is missing."};
        }
        JavaContainer& payload = *input.payload;
        const bool hasInterval =
            payload.findMember(m_startName) != nullptr && payload.findMember(m_endName) != nullptr;
        const std::int64_t start = hasInterval ? readTimestamp(payload, m_startName) : 0;
        const std::int64_t end = hasInterval ? readTimestamp(payload, m_endName) : 0;
        if (!std::in_range<std::int32_t>(end - start)) {
            throw EngineException{"The interval between the timestamps exceeds 2^31 seconds."};
        }
        std::map<std::string_view, std::int64_t> counters;
        for (const std::string_view name : *m_counterNames) {
            if (payload.findMember(name) == nullptr) {
                continue;
            }
            const auto counter = parseMember(payload, name);
            if (!counter) {
                return;
            }
            counters[name] = *counter;
            if (!hasInterval) {
                payload.putMember(name, m_heap.makeLong(*counter));
            }
        }
        hasInterval ? appendSlices(input, start, end, counters, outputs) : outputs.push_back(input);
    }

private:
    static std::optional<std::int64_t> parseMember(JavaContainer& payload, std::string_view name) {
        const JavaValue value = payload.getMember(name);
        if (value.isNull()) {
            throw EngineException{std::format("{} is null.", quoteExcerpt(name))};
        }
        return value.getKind() == Kind::Float ? std::nullopt : convertToLong(value);
    }

    static std::int64_t readTimestamp(JavaContainer& payload, std::string_view name) {
        const auto seconds = parseMember(payload, name);
        if (!seconds) {
            throw EngineException{std::format("{} is not an integer.", quoteExcerpt(name))};
        }
        if (constexpr std::int64_t maxSeconds = 9'000'000'000'000'000;
            *seconds > maxSeconds || *seconds < -maxSeconds) {
            throw UnknownResult{std::format("{} overflows as milliseconds.", quoteExcerpt(name))};
        }
        return *seconds;
    }

    void appendSlices(const JavaRecord& input, std::int64_t start, std::int64_t end,
                      const std::map<std::string_view, std::int64_t>& counters,
                      std::vector<JavaRecord>& outputs) const {
        checkOutputCount((end - start) / 60);
        std::map<std::string_view, std::int64_t> remainders = counters;
        std::int64_t sliceEnd = start;
        do {
            const std::int64_t sliceStart = sliceEnd;
            sliceEnd = std::min(end, sliceStart + 60 - (((sliceStart % 60) + 60) % 60));
            JavaContainer& output = m_heap.copyMap(*input.payload);
            output.putMember(m_endName, m_heap.makeLong(sliceStart));
            output.removeMember(m_startName);
            for (const auto& [name, counter] : counters) {
                std::int64_t share = counter;
                if (start != end) {
                    const std::int64_t product = multiplyLongs(counter, sliceEnd - sliceStart);
                    // The engine passes the quotient through a double.
                    share = truncateToLong(static_cast<double>(
                        end - start == -1 ? subtractLongs(0, product)
                                          : static_cast<std::int64_t>(product / (end - start))));
                }
                std::int64_t& remainder = remainders[name];
                share = sliceEnd == end && remainder > 0 ? remainder : share;
                remainder = subtractLongs(remainder, share);
                output.putMember(name, m_heap.makeLong(share));
            }
            outputs.push_back({input.key, &output});
        } while (sliceEnd < end);
    }

    JavaHeap& m_heap;
    std::string_view m_endName;
    std::string_view m_startName;
    std::optional<std::vector<std::string_view>> m_counterNames;
};

} // namespace

std::span<const MapperClass> getFlatMapperClasses() {
    static constexpr auto classes = std::to_array<MapperClass>({
        {"ArrayFlatten", makeArrayFlattenMapper},
        {"FormatterFlat", [](const MapperContext& context) { return Mapper{RecordFormatter(context)}; }},
        {"SplitterFlat",
         [](const MapperContext& context) {
             return Mapper{.mapRecord = IntervalSplitter(context), .editsInput = true};
         }},
    });
    return classes;
}

} // namespace matchbench::normalizer
