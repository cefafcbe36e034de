// The mappers that compute with numbers.
#include "core/plan/equation.h"
#include "core/plan/mapper.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QString>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <exception>
#include <format>
#include <memory>
#include <tuple>
#include <utility>

namespace matchbench::normalizer {
namespace {

struct EquationAssignment {
    std::vector<std::string> dimensions;
    std::string_view outputName;
    Equation equation;
    std::exception_ptr parseError; // The engine fails only when it uses the equation.
};

void applyEquation(const EquationAssignment& assignment, EquationVariables& variables, JavaContainer& payload,
                   JavaHeap& heap) {
    bool hasAllNumbers = true;
    for (const std::string& dimension : assignment.dimensions) {
        const JavaValue value = payload.getMember(dimension);
        if (value.isNull()) {
            return;
        }
        // The constant cannot be assigned.
        if (value.isNumber() && dimension != "pi") {
            variables[dimension] = value.view.toDouble();
        } else {
            hasAllNumbers = false;
        }
    }
    if (hasAllNumbers && assignment.parseError) {
        std::rethrow_exception(assignment.parseError);
    }
    if (hasAllNumbers) {
        payload.putMember(assignment.outputName, heap.makeDouble(assignment.equation.evaluateValue()));
    }
}

Mapper makeArithmeticMapper(const MapperContext& context) {
    const auto variables = std::make_shared<EquationVariables>();
    std::vector<EquationAssignment> assignments;
    std::vector<std::string> assignedNames;
    bool hasState = false;
    for (const Properties& entry : context.properties.getObjects("equations", true)) {
        const std::string_view text = entry.getString("equation");
        entry.getValue("as");
        const std::vector<std::string_view> dimensions = entry.getStrings("dimensions");
        EquationAssignment assignment{{dimensions.begin(), dimensions.end()},
                                      entry.withoutLoadCheck().getString("as")};
        try {
            assignment.equation = parseEquation(text, *variables);
        } catch (const EngineException&) {
            assignment.parseError = std::current_exception();
        } catch (const UnknownResult&) {
            assignment.parseError = std::current_exception();
        }
        hasState = hasState || assignment.equation.readsOtherVariable(assignment.dimensions);
        assignedNames.insert(assignedNames.end(), dimensions.begin(), dimensions.end());
        assignments.push_back(std::move(assignment));
    }
    Mapper mapper =
        makeEditingMapper([assignments, variables, &heap = context.messageHeap](JavaContainer& payload) {
            for (const EquationAssignment& assignment : assignments) {
                applyEquation(assignment, *variables, payload, heap);
            }
        });
    if (hasState) {
        mapper.invalidateState = [variables, assignedNames] {
            for (const std::string& name : assignedNames) {
                (*variables)[name].reset();
            }
        };
    }
    return mapper;
}

bool isNumberLiteral(const Literal& literal) {
    return literal.kind == Kind::Integer || literal.kind == Kind::Float;
}

Mapper makeClassificationMapper(const MapperContext& context) {
    const Properties& properties = context.properties;
    const std::string_view dimension = properties.getString("dimension");
    const std::string_view outputName = properties.getString("newDimension");
    const Literal& intervals = properties.getValue("intervals", Kind::Array);
    if (!isNumberLiteral(properties.getValue("unknownValue"))) {
        properties.rejectMember("unknownValue", "must be a number");
    }
    const double unknownValue = properties.getValue("unknownValue").toValue().getView().toDouble();
    const std::vector<std::string_view> labels = properties.getStrings("classification");
    std::vector<double> bounds;
    for (const Literal& bound : intervals.items) {
        if (!isNumberLiteral(bound)) {
            properties.withoutLoadCheck().rejectMember("intervals", "must contain only numbers");
        }
        bounds.push_back(bound.toValue().getView().toDouble());
    }
    return makeEditingMapper([=, &heap = context.messageHeap](JavaContainer& payload) {
        const JavaValue* value = payload.findMember(dimension);
        if (value == nullptr) {
            return;
        }
        if (!value->isNull() && !value->isNumber()) {
            throw EngineException{std::format("{} must be a number, but its class is {}.",
                                              quoteExcerpt(dimension), getJavaClassName(*value))};
        }
        const double number = value->isNull() ? unknownValue : value->view.toDouble();
        const auto index = static_cast<std::size_t>(
            std::ranges::find_if(bounds, [&](double bound) { return number <= bound; }) - bounds.begin());
        if (number != unknownValue && index >= labels.size()) {
            throw EngineException{std::format("\"classification\" has no label at index {}.", index)};
        }
        payload.putMember(outputName, heap.makeString(number == unknownValue ? "unknown" : labels[index]));
    });
}

// Rounds the shortest decimal form of `number`, with halves away from zero.
double roundDecimal(double number, std::int64_t decimalCount) {
    std::array<char, 32> buffer{};
    const std::string_view text(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(),
                                                             std::abs(number), std::chars_format::scientific)
                                                   .ptr);
    const std::size_t exponentOffset = text.find('e');
    const std::string digits = replaceAll(text.substr(0, exponentOffset), ".", "");
    const std::int64_t keptCount = *parseLong(text.substr(exponentOffset + 1)) + 1 + decimalCount;
    if (number == 0 || keptCount < 0) {
        return 0;
    }
    if (keptCount >= std::ssize(digits)) {
        return number;
    }
    const auto cutIndex = static_cast<std::size_t>(keptCount);
    const std::int64_t unscaled =
        parseLong(digits.substr(0, cutIndex)).value_or(0) + (digits[cutIndex] >= '5' ? 1 : 0);
    return Value::fromNumberText(std::format("{}e{}", number < 0 ? -unscaled : unscaled, -decimalCount))
        .getView()
        .toDouble();
}

Mapper makeDecimalPrecisionMapper(const MapperContext& context) {
    std::vector<std::pair<std::vector<std::string_view>, std::int64_t>> scales;
    std::size_t incompleteEntryCount = 0;
    for (const Properties& entry : context.properties.getObjects("scales", false)) {
        if (!entry.hasMember("dimensions")) {
            ++incompleteEntryCount;
            continue;
        }
        const auto decimalCount = entry.hasMember("numberOfDecimals")
                                      ? parseLong(entry.getValue("numberOfDecimals", Kind::Integer).text)
                                      : 2;
        if (!decimalCount || !std::in_range<std::int16_t>(*decimalCount)) {
            entry.rejectMember("numberOfDecimals", "is out of range");
        }
        scales.emplace_back(entry.getStrings("dimensions"), *decimalCount);
    }
    return makeEditingMapper([=, &heap = context.messageHeap](JavaContainer& payload) {
        if (incompleteEntryCount > 1) {
            throw EngineException{R"(More than one entry of "scales" has no "dimensions".)"};
        }
        for (const auto& [dimensions, decimalCount] : scales) {
            for (const std::string_view dimension : dimensions) {
                const JavaValue value = payload.getMember(dimension);
                if (value.isNumber() && !std::isfinite(value.view.toDouble())) {
                    throw EngineException{std::format("{} is not finite.", quoteExcerpt(dimension))};
                }
                if (value.isNumber()) {
                    payload.putMember(dimension,
                                      heap.makeDouble(roundDecimal(value.view.toDouble(), decimalCount)));
                }
            }
        }
    });
}

// compareTo() < 0, for two values of one class.
bool isLessInJava(const JavaValue& left, const JavaValue& right) {
    const std::string_view leftText = left.view.getText();
    const std::string_view rightText = right.view.getText();
    if (left.getKind() == Kind::Float) {
        const auto makeSortKey = [](double number) {
            return std::tuple(std::isnan(number), std::isnan(number) ? 0 : number, !std::signbit(number));
        };
        return makeSortKey(left.view.toDouble()) < makeSortKey(right.view.toDouble());
    }
    if (left.getKind() != Kind::Integer) {
        return QString::fromStdString(std::string(leftText)) < QString::fromStdString(std::string(rightText));
    }
    if (leftText.starts_with('-') != rightText.starts_with('-')) {
        return leftText.starts_with('-');
    }
    const auto magnitudeOrder =
        std::pair(leftText.size(), leftText) <=> std::pair(rightText.size(), rightText);
    return leftText.starts_with('-') ? std::is_gt(magnitudeOrder) : std::is_lt(magnitudeOrder);
}

template <bool isMaximum>
Mapper makeExtremumMapper(const MapperContext& context) {
    const std::string_view dimension = context.properties.getString("dimension");
    const std::string_view outputName = isMaximum
                                            ? context.properties.getName("maxDimensionName", "maxValue")
                                            : context.properties.getName("minDimensionName", "minValue");
    return makeEditingMapper([=](JavaContainer& payload) {
        JavaContainer* list = castValue(payload.getMember(dimension), Kind::Array, dimension).container;
        if (list == nullptr) {
            return;
        }
        if (list->getItems().empty()) {
            throw EngineException{std::format("The list {} is empty.", quoteExcerpt(dimension))};
        }
        JavaValue extremum = list->getItems()[0].value;
        for (const auto& [name, value] : std::span(list->getItems()).subspan(1)) {
            if (value.isNull() || value.container != nullptr ||
                getJavaClassName(value) != getJavaClassName(extremum)) {
                throw EngineException{std::format("Java cannot compare {} with {} in the list {}.",
                                                  getJavaClassName(value), getJavaClassName(extremum),
                                                  quoteExcerpt(dimension))};
            }
            if (isMaximum ? isLessInJava(extremum, value) : isLessInJava(value, extremum)) {
                extremum = value;
            }
        }
        payload.putMember(outputName, extremum);
    });
}

class CounterDifferentiator {
public:
    explicit CounterDifferentiator(const MapperContext& context)
        : m_heap(context.messageHeap), m_store(context.counterStore) {
        const Properties& properties = context.properties;
        const Properties function(context.function, true);
        if (!std::ranges::contains(function.getStrings("stores"), "counter-store")) {
            function.rejectMember("stores", "must include \"counter-store\"");
        }
        const auto isEnabled = [&](std::string_view name) {
            return properties.findValue(name) == nullptr || properties.getFlag(name, true);
        };
        m_sendsZero = isEnabled("sendIfZero");
        m_sendsFirstView = isEnabled("firstTimeView");
        if (properties.findValue("keys") != nullptr) {
            m_keyNames = properties.getStrings("keys");
        }
        if (properties.findValue("counters") != nullptr) {
            m_counterNames = properties.getStrings("counters");
        }
        m_timestampName = properties.withoutLoadCheck().findString("timestamp").value_or("null");
    }

    void operator()(const JavaRecord& input, std::vector<JavaRecord>& outputs) const {
        if (input.payload == nullptr) {
            outputs.emplace_back();
            return;
        }
        if (!m_counterNames) {
            throw EngineException{"The property \"counters\" is missing."};
        }
        JavaContainer& payload = *input.payload;
        std::string stateKey;
        std::vector<std::pair<std::string_view, std::int64_t>> counters;
        std::optional<std::int64_t> timestamp;
        try {
            stateKey = computeStateKey(input);
            for (const std::string_view name : *m_counterNames) {
                if (const auto counter = convertToLong(payload.removeMember(name))) {
                    counters.emplace_back(name, *counter);
                }
            }
            timestamp = convertToLong(payload.getMember(m_timestampName));
        } catch (const UnknownResult&) {
            m_store.isUnknown = true;
            throw;
        }
        if (m_store.isUnknown) {
            throw UnknownResult{"The stored counters depend on an earlier message with an unknown result."};
        }
        const auto [entry, isFirstView] = m_store.entries.try_emplace(std::move(stateKey));
        bool dependsOnClock = !timestamp;
        const auto findStoredValue = [&](std::string_view name) {
            const auto stored = entry->second.find(name);
            dependsOnClock = dependsOnClock || (stored != entry->second.end() && !stored->second);
            return stored != entry->second.end() ? stored->second : std::nullopt;
        };
        for (const auto& [name, counter] : counters) {
            if (const auto previous = findStoredValue(name);
                previous && (*previous != counter || m_sendsZero)) {
                payload.putMember(name, m_heap.makeLong(subtractLongs(counter, *previous)));
            }
        }
        if (const auto previous = findStoredValue(m_timestampName)) {
            payload.putMember("last_timestamp", m_heap.makeLong(*previous));
        }
        for (const auto& [name, counter] : counters) {
            entry->second[name] = counter;
        }
        entry->second[m_timestampName] = timestamp;
        if (dependsOnClock && isFirstView && !m_sendsFirstView) {
            payload.isUnknown = true;
        } else if (dependsOnClock) {
            throw UnknownResult{std::format("{} is missing or not an integer in this message or the previous "
                                            "one, so the engine uses the current time.",
                                            quoteExcerpt(m_timestampName))};
        } else if (!isFirstView || m_sendsFirstView) {
            outputs.push_back(input);
        }
    }

private:
    std::string computeStateKey(const JavaRecord& input) const {
        std::string stateKey;
        for (const std::string_view name : m_keyNames) {
            if (name == "__KEY") {
                stateKey += input.key.value_or("null");
            } else if (const JavaValue* value = input.payload->findMember(name)) {
                if (value->isNull()) {
                    throw EngineException{
                        std::format("The state key member {} is null.", quoteExcerpt(name))};
                }
                stateKey += formatJavaText(*value);
            }
        }
        if (!stateKey.empty() || m_keyNames.empty()) {
            return stateKey;
        }
        if (!input.key) {
            throw EngineException{"The message has no key and none of the members in \"keys\"."};
        }
        return std::string(*input.key);
    }

    JavaHeap& m_heap;
    CounterStore& m_store;
    std::optional<std::vector<std::string_view>> m_counterNames;
    std::vector<std::string_view> m_keyNames;
    std::string_view m_timestampName;
    bool m_sendsZero = true;
    bool m_sendsFirstView = true;
};

Mapper makeDiffCounterMapper(const MapperContext& context) {
    return {CounterDifferentiator(context), [&store = context.counterStore] { store.isUnknown = true; },
            true};
}

} // namespace

std::span<const MapperClass> getNumberMapperClasses() {
    static constexpr auto classes = std::to_array<MapperClass>({
        {"Arithmetic", makeArithmeticMapper},
        {"Classification", makeClassificationMapper},
        {"DecimalPrecision", makeDecimalPrecisionMapper},
        {"DiffCounterStore", makeDiffCounterMapper},
        {"MaxValue", makeExtremumMapper<true>},
        {"MinValue", makeExtremumMapper<false>},
    });
    return classes;
}

} // namespace matchbench::normalizer
