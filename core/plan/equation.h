// The expression language of ArithmeticMapper (parsii 1.5), including the order in which it regroups
// constants, which affects rounding.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench::normalizer {

// The variables that a mapper's equations share. Nullopt for an unknown value.
using EquationVariables = std::map<std::string, std::optional<double>, std::less<>>;

struct Equation {
    std::string_view operation; // An operator or a function name. Empty for a constant or a variable.
    std::vector<Equation> operands;
    double constant = 0;
    const EquationVariables::value_type* variable = nullptr;

    bool isConstant() const { return operation.empty() && variable == nullptr; }
    bool readsOtherVariable(const std::vector<std::string>& names) const;
    // Throws UnknownResult if it reads an unknown variable or calls rnd.
    double evaluateValue() const;
};

// Adds the variables of `text` to `variables`, which must outlive the result. Throws EngineException on a
// syntax error, and UnknownResult on unsupported syntax.
Equation parseEquation(std::string_view text, EquationVariables& variables);

} // namespace matchbench::normalizer
