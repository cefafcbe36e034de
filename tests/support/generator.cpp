#include "tests/support/generator.h"

#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"
#include "tests/support/assertions.h"

#include <format>

namespace matchbench::test {

Generator::Generator()
    : m_randomEngine(static_cast<unsigned>(qEnvironmentVariableIntValue("MATCHBENCH_SEED"))) {
    qInfo("MATCHBENCH_SEED=%d", qEnvironmentVariableIntValue("MATCHBENCH_SEED"));
}

std::string Generator::generateKeyRule(const KeySyntax& keySyntax) {
    std::vector<std::string> segments(1 + generateIndex(4));
    for (std::string& segment : segments) {
        segment = generateIndex(2) == 0
                      ? pickRandom({"a", "b", "a", "b", "ab", "@a", "$a", ""})
                      : pickRandom({keySyntax.singleWildcard, keySyntax.singleWildcard,
                                    keySyntax.zeroOrMoreWildcard, keySyntax.zeroOrMoreWildcard,
                                    keySyntax.oneOrMoreWildcard, "a$*", "$*b", "$*a$*", "$*$*"});
    }
    return joinStrings(segments, {&keySyntax.separator, 1});
}

std::string Generator::generateKey(char separator) {
    std::vector<std::string> segments(1 + generateIndex(4));
    for (std::string& segment : segments) {
        segment = generateIndex(3) > 0 ? pickRandom({"a", "b"})
                                       : pickRandom({"ab", "ba", "c", "@a", "$a", "", "A", "a ", "*", "**"});
    }
    return joinStrings(segments, {&separator, 1});
}

std::string Generator::generateJson(int maxDepth) {
    if (maxDepth == 0 || generateIndex(4) > 0) {
        return pickRandom({"null", "true", "1", "1", "1.0", "2", "12", "1.5", "0", "-0.0", "1e999",
                           "1180591620717411303424", "\"a\"", "\"a\"", "\"ab\"", "\"b\"", "\"A\"", "\"1\"",
                           "\"\""});
    }
    const bool isObject = generateIndex(2) == 0;
    std::vector<std::string> items(generateIndex(3));
    for (std::string& item : items) {
        item = isObject ? quoteJsonString(pickRandom({"a", "b"})) + ':' : "";
        item += generateJson(maxDepth - 1);
    }
    return (isObject ? '{' : '[') + joinStrings(items, ",") + (isObject ? '}' : ']');
}

Message Generator::generateMessage(const Dialect& dialect) {
    std::optional<std::string> key;
    if (generateIndex(8) != 0) {
        key = dialect.keySyntax != nullptr ? generateKey(dialect.keySyntax->separator)
                                           : pickRandom({"a", "ab", "b"});
    }
    std::vector<std::string> members(generateIndex(4));
    for (std::string& member : members) {
        member = quoteJsonString(pickRandom({"a", "b", "c"})) + ':';
        member += generateJson();
    }
    return makeMessage(key, generateIndex(8) == 0 ? generateJson() : '{' + joinStrings(members, ",") + '}');
}

std::string Generator::generateRubyValue() {
    return toRuby(readLiteral(generateJson(), Syntax::Json)->toValue().getView());
}

std::string Generator::generateDroongaRule(int maxDepth) {
    if (maxDepth > 0 && generateIndex(2) == 0) {
        const std::string left = generateDroongaRule(maxDepth - 1);
        const std::string right = generateDroongaRule(maxDepth - 1);
        return std::format("[{}, :{}, {}]", left, pickRandom({"and", "or"}), right);
    }
    const std::string path = pickRandom({"a", "a", "b", "a.a", "a.b", "a.", ""});
    const std::string operatorName =
        pickRandom({"equal", "equal", "in", "in", "include", "exist", "start_with"});
    std::vector<std::string> arguments(generateIndex(8) == 0 ? generateIndex(3) : 1);
    for (std::string& argument : arguments) {
        argument = generateRubyValue();
        if (operatorName == "in" && generateIndex(6) > 0) {
            argument = std::format("[{}, {}]", argument, generateRubyValue());
        } else if (operatorName == "start_with" && generateIndex(6) > 0) {
            argument = pickRandom({"'a'", "'ab'", "'1'", "''"});
        }
    }
    return std::format("['{}', :{}, {}]", path, operatorName, joinStrings(arguments, ", "));
}

std::string Generator::generateNormalizerRule(int maxDepth) {
    const std::string matchProperty = pickRandom({"", "", R"("__MATCH": false, )", R"("__MATCH": true, )"});
    if (maxDepth > 0 && generateIndex(2) == 0) {
        std::vector<std::string> children(generateIndex(4));
        std::ranges::generate(children, [&] { return generateNormalizerRule(maxDepth - 1); });
        return makeFilterJson(pickRandom({"And", "Or"}),
                              matchProperty + "\"filters\": [" + joinStrings(children, ", ") + ']');
    }
    const std::string dimensionName = quoteJsonString(pickRandom({"a", "a", "b", "c", "__KEY"}));
    const std::string dimensionProperties = matchProperty + "\"dimension\": " + dimensionName;
    const std::string value = generateJson();
    switch (generateIndex(8)) {
    case 0:
        return makeFilterJson("MultiValueField", std::format("{}, \"values\": [{}, {}]", dimensionProperties,
                                                             value, generateJson()));
    case 1:
        return makeFilterJson("ContainsDimension", std::format("{}\"dimensions\": [{}{}]", matchProperty,
                                                               dimensionName, pickRandom({"", ", \"b\""})));
    case 2:
        return makeFilterJson("StartWith", dimensionProperties + ", \"startWith\": " +
                                               quoteJsonString(pickRandom({"a", "ab", "t", "", "[", "1"})));
    case 3: return makeFilterJson(pickRandom({"IsString", "IsList"}), dimensionProperties);
    case 4:
    case 5: {
        const std::string secondComparable = pickRandom({"1", "1.5", "2", "\"a\"", "\"b\"", "\"c\""});
        return makeFilterJson(
            "NumberComparing",
            std::format(R"({}"firstComparableDimension": {}, "secondComparable": {}, "condition": "{}")",
                        matchProperty, dimensionName, secondComparable, pickRandom({"GREATER", "lower"})));
    }
    default: return makeFilterJson("Field", dimensionProperties + ", \"value\": " + value);
    }
}

std::string Generator::generateRuleText(const Dialect& dialect) {
    if (dialect.keySyntax != nullptr) {
        return generateKeyRule(*dialect.keySyntax);
    }
    return dialect.contentSyntax->literalSyntax == Syntax::Ruby ? generateDroongaRule(2)
                                                                : generateNormalizerRule(2);
}

Rule Generator::generateRule(const Dialect& dialect, std::optional<Semantics> semantics) {
    while (true) {
        const std::string text = generateRuleText(dialect);
        if (Rule rule =
                compile(dialect, text,
                        semantics.value_or(generateIndex(3) == 0 ? Semantics::Engine : Semantics::Manual));
            rule.matcher) {
            return rule;
        }
    }
}

const Dialect& Generator::pickConversionTarget(const Dialect& source) {
    std::vector<const Dialect*> candidates;
    for (const Dialect* dialect : getDialects()) {
        if ((dialect->keySyntax != nullptr) == (source.keySyntax != nullptr) &&
            (dialect->contentSyntax != nullptr) == (source.contentSyntax != nullptr)) {
            candidates.push_back(dialect);
        }
    }
    return *candidates[generateIndex(candidates.size())];
}

void addDialectRows() {
    QTest::addColumn<QString>("dialect");
    for (const Dialect* dialect : getDialects()) {
        if (!dialect->isQuery()) {
            QTest::newRow(std::string(dialect->id).c_str()) << toQString(dialect->id);
        }
    }
}

const Dialect& fetchRowDialect() {
    QFETCH_GLOBAL(QString, dialect);
    return *findDialect(dialect.toStdString());
}

} // namespace matchbench::test
