// Shared test functions: test data access, rule and message factories, and assertions that print std::string
// operands.
#pragma once

#include "core/dialects/dialect.h"

#include <QTest>

namespace matchbench::test {

inline QString toQString(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

QString getDataPath(const QString& name);
std::string readFileContent(const QString& path);
std::vector<std::string> splitIntoLines(std::string_view text);
Rule compileRule(std::string_view dialect, std::string_view text, Semantics semantics = Semantics::Manual);
// An empty `json` creates a message without a payload.
Message makeMessage(std::optional<std::string> key, std::string json = {});
// Returns the verdict name, such as "match", or "invalid-rule" if `rule` has no matcher.
std::string evaluateToVerdictName(const Rule& rule, const Message& message);
// Returns the JSON of a Normalizer filter. `shortClassName` omits the package and the "Filter" suffix;
// `properties` omits the enclosing braces.
std::string makeFilterJson(std::string_view shortClassName, std::string_view properties);

} // namespace matchbench::test

#define COMPARE_TEXT(actual, expected)                                                                       \
    QCOMPARE(matchbench::test::toQString(actual), matchbench::test::toQString(expected))
#define VERIFY_THAT(condition, detail) QVERIFY2(condition, std::string(detail).c_str())
#define VERIFY_CONTAINS(text, substring)                                                                     \
    VERIFY_THAT(std::string(text).contains(substring),                                                       \
                "Expected substring \"" + std::string(substring) + "\", actual text: " + std::string(text))
