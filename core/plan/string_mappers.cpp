// The mappers that edit strings, or convert values from and to strings.
#include "core/plan/java_regex.h"
#include "core/plan/joda_time.h"
#include "core/plan/mapper.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QString>

#include <algorithm>
#include <array>

#include <format>
#include <utility>

namespace matchbench::normalizer {
namespace {

// Maps the string in "dimension" in place.
Mapper makeStringEditingMapper(const MapperContext& context,
                               std::function<std::string(std::string_view)> editText) {
    return makeEditingMapper([dimension = context.properties.getString("dimension"),
                              &heap = context.messageHeap,
                              editText = std::move(editText)](JavaContainer& payload) {
        if (const JavaValue value = payload.getMember(dimension);
            !castValue(value, Kind::String, dimension).isNull()) {
            payload.putMember(dimension, heap.makeString(editText(value.view.getText())));
        }
    });
}

std::string convertCase(std::string_view text, bool isUpperCase) {
    if (std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; })) {
        return isUpperCase ? toUpperCase(text) : toLowerCase(text);
    }
    const QString original = QString::fromStdString(std::string(text));
    const QString converted = isUpperCase ? original.toUpper() : original.toLower();
    const auto isNewerThanJava8 = [](char32_t codePoint) {
        return QChar::isLetter(codePoint) && QChar::unicodeVersion(codePoint) > QChar::Unicode_6_2;
    };
    constexpr char16_t capitalSigma = 0x03A3;
    if (original.toStdString() != text || (!isUpperCase && original.contains(QChar(capitalSigma))) ||
        std::ranges::any_of((original + converted).toUcs4(), isNewerThanJava8)) {
        throw UnknownResult{
            std::format("Java 8's case conversion of {} is not reproduced.", quoteExcerpt(text))};
    }
    return converted.toStdString();
}

template <bool isUpperCase>
Mapper makeCaseMapper(const MapperContext& context) {
    return makeStringEditingMapper(context,
                                   [](std::string_view text) { return convertCase(text, isUpperCase); });
}

Mapper makeStringReplaceMapper(const MapperContext& context) {
    const JavaRegex regex(context.properties.getString("targetString"));
    const std::string_view replacement = context.properties.getString("replacementString");
    return makeStringEditingMapper(
        context, [=](std::string_view text) { return regex.replaceMatches(text, replacement); });
}

// String.trim().
std::string_view trimControlCharacters(std::string_view text) {
    const auto isTrimmed = [](char byte) { return static_cast<unsigned char>(byte) <= ' '; };
    while (!text.empty() && isTrimmed(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && isTrimmed(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

Mapper makeStringSplitterMapper(const MapperContext& context) {
    const std::string_view dimension = context.properties.getString("dimension");
    const JavaRegex regex(context.properties.getString("delimiter"));
    const bool deletesDimension = context.properties.getFlag("deleteDimension", false);
    const std::vector<std::string_view> names = context.properties.getStrings("fields");
    return makeEditingMapper([=, &heap = context.messageHeap](JavaContainer& payload) {
        if (payload.findMember(dimension) == nullptr) {
            return;
        }
        const JavaValue value =
            deletesDimension ? payload.removeMember(dimension) : payload.getMember(dimension);
        if (castValue(value, Kind::String, dimension).isNull()) {
            throw EngineException{std::format("{} must be a string, but is null.", quoteExcerpt(dimension))};
        }
        const std::vector<std::string_view> parts = regex.splitText(value.view.getText(), names.size());
        if (parts.size() > names.size()) {
            throw EngineException{"The property \"fields\" is empty."};
        }
        for (std::size_t i = 0; i < parts.size(); ++i) {
            payload.putMember(names[i], heap.makeString(trimControlCharacters(parts[i])));
        }
    });
}

Mapper makeRegexMapper(const MapperContext& context) {
    const std::string_view dimension = context.properties.getString("parseDimension");
    const JavaRegex regex(context.properties.getString("regexPattern"));
    const std::vector<std::string_view> names = context.properties.getStrings("generateDimensions");
    try {
        regex.checkPattern();
    } catch (const EngineException& exception) {
        throw PlanLoadError{context.properties.getValue("regexPattern").span, exception.reason};
    }
    JavaHeap& heap = context.messageHeap;
    return makeCopyingMapper(heap, [=, &heap](JavaContainer& output, JavaContainer& input) {
        const JavaValue value = input.getMember(dimension);
        if (value.isNull()) {
            return;
        }
        const std::string text = formatJavaText(value);
        const std::vector<JavaRegex::Match> matches = regex.findMatches(text);
        for (const std::string_view name : std::span(names).first(matches.empty() ? 0 : names.size())) {
            const auto group = matches.back()[regex.getGroupNumber(name)];
            output.putMember(name, group ? heap.makeString(*group) : JavaValue());
        }
    });
}

Mapper makeJoinMapper(const MapperContext& context) {
    struct JoinedPart {
        std::string_view dimension;
        JavaValue fallback;
        bool isDeleted;
    };
    const Properties& properties = context.properties;
    const std::string_view outputName = properties.getString("dimensionName");
    const std::string_view delimiter = properties.getName("delimiter", "-");
    std::vector<JoinedPart> parts;
    for (const Properties& entry :
         properties.hasMember("values") ? properties.getObjects("values", true) : std::vector<Properties>()) {
        entry.getValue("fromDimension");
        parts.push_back({entry.withoutLoadCheck().getString("fromDimension"),
                         context.makeConstant(entry.findValue("orDefault")),
                         entry.withoutLoadCheck().getFlag("delete", false)});
    }
    const auto mapRecord = [=, &heap = context.messageHeap](const JavaRecord& input,
                                                            std::vector<JavaRecord>& outputs) {
        if (input.payload == nullptr) {
            outputs.push_back({input.key, &heap.makeContainer(Kind::Object)});
            return;
        }
        if (delimiter == nullMemberName) {
            throw EngineException{"The property \"delimiter\" is null."};
        }
        std::string text;
        std::string_view separator;
        for (const auto& [dimension, fallback, isDeleted] : parts) {
            JavaValue value =
                isDeleted ? input.payload->removeMember(dimension) : input.payload->getMember(dimension);
            value = value.isNull() ? castValue(fallback, Kind::String, "orDefault")
                                   : castValue(value, Kind::String, dimension);
            if (!value.isNull()) {
                text.append(std::exchange(separator, delimiter)).append(value.view.getText());
            }
        }
        if (text.size() > limits::maxMessageBytes) {
            throw UnknownResult{"The joined string exceeds the size limit of a message."};
        }
        input.payload->putMember(outputName, heap.makeString(text));
        outputs.push_back(input);
    };
    return {.mapRecord = mapRecord, .editsInput = true};
}

// NumberFormat.parse() for US English, which reads a prefix of `text`.
JavaValue parseNumberPrefix(std::string_view text, JavaHeap& heap) {
    const bool isNegative = text.starts_with('-');
    std::size_t offset = isNegative ? 1 : 0;
    std::string digits;
    std::optional<std::int64_t> pointIndex;
    for (; offset < text.size(); ++offset) {
        if (isDigit(text[offset])) {
            digits += text[offset];
        } else if (text[offset] == '.' && !pointIndex) {
            pointIndex = std::ssize(digits);
        } else if (text[offset] != ',' || pointIndex) {
            break;
        }
    }
    std::int64_t exponent = pointIndex.value_or(std::ssize(digits)) - std::ssize(digits);
    std::string_view exponentText;
    if (text.substr(offset).starts_with('E')) {
        const std::size_t begin = offset + 1;
        offset = std::min(
            text.find_first_not_of("0123456789", begin + (text.substr(begin).starts_with('-') ? 1 : 0)),
            text.size());
        exponentText = Span{begin, offset}.getSubstring(text);
    }
    const char32_t next = offset < text.size() ? decodeCharacterAt(text, offset).codePoint : 0;
    if (exponentText.size() > 8 ||
        (next >= 0x80 && (QChar::isDigit(next) || next == U'\u221E' || next == U'\uFFFD'))) {
        throw UnknownResult{
            std::format("Java's conversion of {} to a number is not reproduced.", quoteExcerpt(text))};
    }
    if (digits.empty()) {
        return {};
    }
    exponent += parseLong(exponentText).value_or(0);
    digits.erase(0, digits.find_first_not_of('0'));
    if (digits.empty()) {
        return isNegative ? heap.makeDouble(-0.0) : heap.makeLong(0);
    }
    for (; digits.ends_with('0'); ++exponent) {
        digits.pop_back();
    }
    digits.insert(0, isNegative ? "-" : "");
    const auto integer = exponent >= 0 && exponent < 19
                             ? parseLong(digits + std::string(static_cast<std::size_t>(exponent), '0'))
                             : std::nullopt;
    return integer ? heap.makeLong(*integer)
                   : heap.copyValue(Value::fromNumberText(std::format("{}e{}", digits, exponent)));
}

// Returns Kind::Float for "number", and Kind::Null for an invalid name.
Kind parseConversionType(const Literal* typeName) {
    const std::string name = typeName != nullptr ? toLowerCase(typeName->text) : "";
    if (name == "number" || name == "string") {
        return name == "number" ? Kind::Float : Kind::String;
    }
    return name == "boolean" ? Kind::Boolean : Kind::Null;
}

JavaValue convertValueType(const JavaValue& value, Kind fromKind, Kind toKind, JavaHeap& heap) {
    if (fromKind == Kind::Null || toKind == Kind::Null) {
        throw EngineException{R"("from" and "to" must each be number, string or boolean.)"};
    }
    if (fromKind != (value.isNumber() ? Kind::Float : value.getKind())) {
        return {};
    }
    const std::string_view text = value.view.getText();
    if (fromKind == toKind) {
        return value;
    }
    if (toKind == Kind::String) {
        return heap.makeString(formatJavaText(value));
    }
    if (toKind == Kind::Float) {
        return fromKind == Kind::String ? parseNumberPrefix(text, heap)
                                        : heap.copyValue(Value(Kind::Integer, text == "true" ? "1" : "0"));
    }
    if (fromKind == Kind::String) {
        return heap.makeBoolean(toLowerCase(text) == "true");
    }
    if (const auto number = convertToLong(value)) {
        return heap.makeBoolean(*number > 0);
    }
    std::uint64_t lowBits = 0; // BigInteger.longValue().
    for (const char digit : text.substr(text.starts_with('-') ? 1 : 0)) {
        lowBits = (lowBits * 10) + static_cast<std::uint64_t>(digit - '0');
    }
    return heap.makeBoolean(static_cast<std::int64_t>(text.starts_with('-') ? 0 - lowBits : lowBits) > 0);
}

Mapper makeTypeConverterMapper(const MapperContext& context) {
    struct TypeConversion {
        std::optional<std::string_view> dimension;
        std::optional<std::string_view> outputName;
        Kind fromKind;
        Kind toKind;
    };
    std::vector<TypeConversion> conversions(1); // Throws, as the engine does without "conversions".
    if (context.properties.findValue("conversions") != nullptr) {
        conversions.clear();
        for (const Properties& entry : context.properties.getObjects("conversions", false)) {
            conversions.push_back({entry.findString("dimension"), entry.findString("newDimension"),
                                   parseConversionType(entry.findValue("from")),
                                   parseConversionType(entry.findValue("to"))});
        }
    }
    return makeEditingMapper([conversions, &heap = context.messageHeap](JavaContainer& payload) {
        for (const auto& [dimension, outputName, fromKind, toKind] : conversions) {
            if (!dimension) {
                throw EngineException{R"(Each entry of "conversions" needs a "dimension".)"};
            }
            if (const JavaValue value = payload.getMember(*dimension); !value.isNull()) {
                payload.putMember(outputName.value_or(*dimension),
                                  convertValueType(value, fromKind, toKind, heap));
            }
        }
    });
}

class TimeFormat {
public:
    TimeFormat(const Properties& properties, std::string_view name) : m_name(properties.getString(name)) {
        constexpr std::string_view prefix = "pattern:";
        m_isPattern = m_name.starts_with(prefix) && m_name != prefix;
        if (!m_isPattern && !isNumeric() && m_name != "ISO") {
            properties.rejectMember(name, R"(must be "secs", "millis", "ISO", or "pattern:" and a pattern)");
        }
        try {
            m_tokens = tokenizeTimePattern(m_isPattern ? trimControlCharacters(m_name.substr(prefix.size()))
                                                       : "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'");
        } catch (const EngineException& exception) {
            m_patternError = exception.reason;
        }
    }

    bool isNumeric() const { return m_name == "secs" || m_name == "millis"; }

    // Returns nullopt where the engine reads the clock.
    std::optional<JavaValue> convertValue(const JavaValue& value, const TimeFormat& target,
                                          JavaHeap& heap) const {
        if (m_name == target.m_name && !m_isPattern) {
            throw EngineException{R"("fromFormat" and "toFormat" are equal.)"};
        }
        if (!target.m_patternError.empty() || (!m_patternError.empty() && !value.isNull())) {
            throw EngineException{m_patternError.empty() ? target.m_patternError : m_patternError};
        }
        if (value.isNull()) {
            return std::nullopt;
        }
        const std::optional<std::int64_t> instant = readInstant(value);
        if (!instant && m_name == "secs" && target.m_isPattern) {
            throw EngineException{"The timestamp is not a number of seconds."};
        }
        if (!instant) {
            return target.isNumeric() ? std::optional(JavaValue()) : std::nullopt;
        }
        return target.isNumeric() ? heap.makeLong(*instant / target.getUnitMillis())
                                  : heap.makeString(formatInstant(*instant, target.m_tokens));
    }

private:
    std::int64_t getUnitMillis() const { return m_name == "secs" ? 1000 : 1; }

    std::optional<std::int64_t> readInstant(const JavaValue& value) const {
        if (isNumeric()) {
            return convertToLong(value).transform(
                [&](std::int64_t count) { return multiplyLongs(count, getUnitMillis()); });
        }
        if (m_isPattern) {
            return parseInstant(formatJavaText(value), m_tokens);
        }
        if (value.getKind() != Kind::String && getJavaClassName(value) != "Long") {
            throw EngineException{std::format("An ISO time must be a String or a Long, but its class is {}.",
                                              getJavaClassName(value))};
        }
        return value.getKind() == Kind::String ? parseIsoInstant(value.view.getText()) : convertToLong(value);
    }

    std::string_view m_name;
    bool m_isPattern = false;
    std::vector<TimePatternToken> m_tokens;
    std::string m_patternError;
};

Mapper makeTimeMapper(const MapperContext& context) {
    const Properties& properties = context.properties;
    const std::string_view dimension =
        properties.hasMember("dimension") ? properties.getString("dimension") : "";
    const TimeFormat source(properties, "fromFormat");
    const TimeFormat target(properties, "toFormat");
    const bool forcesString = toLowerCase(properties.getName("forceStringOutput", "false")) == "true";
    const bool forcesTimestamp = toLowerCase(properties.getName("forceTimestamp", "true")) == "true";
    JavaHeap& heap = context.messageHeap;
    return makeCopyingMapper(heap, [=, &heap](JavaContainer& output, JavaContainer& input) {
        const JavaValue value = input.getMember(dimension);
        if (value.isNull() && !forcesTimestamp) {
            return;
        }
        const std::optional<JavaValue> converted = source.convertValue(value, target, heap);
        if (!converted) {
            throw UnknownResult{
                std::format("{} is missing or not a timestamp, so the engine writes the current time.",
                            quoteExcerpt(dimension))};
        }
        if (forcesString && converted->isNull()) {
            throw EngineException{std::format(
                "{} is not a number, and \"forceStringOutput\" cannot print null.", quoteExcerpt(dimension))};
        }
        output.putMember(dimension, forcesString ? heap.makeString(converted->view.getText()) : *converted);
    });
}

} // namespace

std::span<const MapperClass> getStringMapperClasses() {
    static constexpr auto classes = std::to_array<MapperClass>({
        {"FieldTypeConverter", makeTypeConverterMapper},
        {"Join", makeJoinMapper},
        {"LowerCaseString", makeCaseMapper<false>},
        {"Regex", makeRegexMapper},
        {"StringReplace", makeStringReplaceMapper},
        {"StringSplitter", makeStringSplitterMapper},
        {"Time", makeTimeMapper},
        {"UpperCaseString", makeCaseMapper<true>},
    });
    return classes;
}

} // namespace matchbench::normalizer
