// Generates random rules and messages from a small set of segments, fields and values, so that matches are
// frequent. The sequence depends only on the environment variable MATCHBENCH_SEED (default 0), not on the
// platform.
#pragma once

#include "core/dialects/dialect.h"

#include <random>

namespace matchbench::test {

class Generator {
public:
    Generator();

    std::size_t generateIndex(std::size_t upperBound) { return m_randomEngine() % upperBound; }
    std::string pickRandom(std::initializer_list<std::string_view> choices) {
        return std::string(choices.begin()[generateIndex(choices.size())]);
    }

    // Returns a rule that is valid under `semantics`, which is selected at random if nullopt.
    Rule generateRule(const Dialect& dialect, std::optional<Semantics> semantics = {});
    // Returns a dialect with the same capabilities (keySyntax, contentSyntax) as `source`, possibly `source`
    // itself.
    const Dialect& pickConversionTarget(const Dialect& source);
    std::string generateKey(char separator);
    std::string generateJson(int maxDepth = 2);
    Message generateMessage(const Dialect& dialect);

private:
    std::string generateKeyRule(const KeySyntax& keySyntax);
    std::string generateRuleText(const Dialect& dialect);
    std::string generateDroongaRule(int maxDepth);
    std::string generateNormalizerRule(int maxDepth);
    std::string generateRubyValue();

    std::mt19937 m_randomEngine;
};

// Adds one data row per non-query dialect. Call it from initTestCase_data().
void addDialectRows();
// Returns the dialect of the current global data row.
const Dialect& fetchRowDialect();

} // namespace matchbench::test
