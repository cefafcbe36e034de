#include "core/plan/equation.h"

#include "core/plan/java_value.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <numbers>
#include <utility>

namespace matchbench::normalizer {
namespace {

constexpr double equalityTolerance = 1e-10;

double computePower(double base, double exponent) {
    // C gives 1 for these.
    return std::abs(base) == 1 && !std::isfinite(exponent) ? std::nan("") : std::pow(base, exponent);
}

double toNumber(bool isTrue) {
    return isTrue ? 1 : 0;
}

struct EquationOperation {
    std::string_view name;
    int priority; // 0 for a function.
    std::size_t operandCount;
    double (*compute)(double, double);
};

constexpr int maxOperatorPriority = 5;

constexpr auto equationOperations = std::to_array<EquationOperation>({
    {"*", 4, 2, [](double a, double b) { return a * b; }},
    {"+", 3, 2, [](double a, double b) { return a + b; }},
    {"-", 3, 2, [](double a, double b) { return a - b; }},
    {"/", 4, 2, [](double a, double b) { return a / b; }},
    {"%", 4, 2, [](double a, double b) { return std::fmod(a, b); }},
    {"^", 5, 2, computePower},
    {"**", 5, 2, computePower},
    {"<", 2, 2, [](double a, double b) { return toNumber(a < b); }},
    {">", 2, 2, [](double a, double b) { return toNumber(a > b); }},
    {"<=", 2, 2, [](double a, double b) { return toNumber(a < b || std::abs(a - b) < equalityTolerance); }},
    {">=", 2, 2, [](double a, double b) { return toNumber(a > b || std::abs(a - b) < equalityTolerance); }},
    {"=", 2, 2, [](double a, double b) { return toNumber(std::abs(a - b) < equalityTolerance); }},
    {"!=", 2, 2, [](double a, double b) { return toNumber(std::abs(a - b) > equalityTolerance); }},
    {"&&", 1, 2, [](double a, double b) { return toNumber(a == 1 && b == 1); }},
    {"||", 1, 2, [](double a, double b) { return toNumber(a == 1 || b == 1); }},
    {"sin", 0, 1, [](double a, double) { return std::sin(a); }},
    {"cos", 0, 1, [](double a, double) { return std::cos(a); }},
    {"tan", 0, 1, [](double a, double) { return std::tan(a); }},
    {"sinh", 0, 1, [](double a, double) { return std::sinh(a); }},
    {"cosh", 0, 1, [](double a, double) { return std::cosh(a); }},
    {"tanh", 0, 1, [](double a, double) { return std::tanh(a); }},
    {"asin", 0, 1, [](double a, double) { return std::asin(a); }},
    {"acos", 0, 1, [](double a, double) { return std::acos(a); }},
    {"atan", 0, 1, [](double a, double) { return std::atan(a); }},
    {"atan2", 0, 2, [](double a, double b) { return std::atan2(a, b); }},
    {"deg", 0, 1, [](double a, double) { return a * 180 / std::numbers::pi; }},
    {"rad", 0, 1, [](double a, double) { return a / 180 * std::numbers::pi; }},
    {"abs", 0, 1, [](double a, double) { return std::abs(a); }},
    {"round", 0, 1,
     [](double a, double) {
         return static_cast<double>(truncateToLong(std::floor(a) + toNumber(a - std::floor(a) >= 0.5)));
     }},
    {"ceil", 0, 1, [](double a, double) { return std::ceil(a); }},
    {"floor", 0, 1, [](double a, double) { return std::floor(a); }},
    {"exp", 0, 1, [](double a, double) { return std::exp(a); }},
    {"ln", 0, 1, [](double a, double) { return std::log(a); }},
    {"log", 0, 1, [](double a, double) { return std::log10(a); }},
    {"sqrt", 0, 1, [](double a, double) { return std::sqrt(a); }},
    {"min", 0, 2, [](double a, double b) { return a < b || (a == b && std::signbit(a)) ? a : b; }},
    {"max", 0, 2, [](double a, double b) { return a > b || (a == b && !std::signbit(a)) ? a : b; }},
    {"sign", 0, 1, [](double a, double) { return a == 0 ? a : std::copysign(1.0, a); }},
    {"rnd", 0, 1, nullptr},
    {"if", 0, 3, nullptr},
});

const EquationOperation* findEquationOperation(std::string_view name) {
    const auto operation = std::ranges::find(equationOperations, name, &EquationOperation::name);
    return operation == equationOperations.end() ? nullptr : &*operation;
}

Equation makeBinaryEquation(std::string_view operation, Equation left, Equation right) {
    Equation equation{operation};
    equation.operands.push_back(std::move(left));
    equation.operands.push_back(std::move(right));
    return equation;
}

// Folds constants, and moves those of a sum or a product to the left. Function arguments stay as they are.
Equation simplifyEquation(Equation equation) {
    const EquationOperation* operation = findEquationOperation(equation.operation);
    if (operation == nullptr) {
        return equation;
    }
    for (Equation& operand : equation.operands) {
        if (operation->priority > 0) {
            operand = simplifyEquation(std::move(operand));
        }
    }
    if (operation->compute != nullptr && std::ranges::all_of(equation.operands, &Equation::isConstant)) {
        return {.constant = equation.evaluateValue()};
    }
    if (operation->name != "+" && operation->name != "*") {
        return equation;
    }
    Equation& left = equation.operands[0];
    Equation& right = equation.operands[1];
    if (right.isConstant()) {
        std::swap(left, right);
    }
    if (right.operation != equation.operation || !right.operands[0].isConstant()) {
        return equation;
    }
    if (left.isConstant()) {
        right.operands[0].constant = operation->compute(left.constant, right.operands[0].constant);
        return std::move(right);
    }
    std::swap(left, right.operands[0]);
    return equation;
}

class EquationParser {
public:
    EquationParser(std::string_view text, EquationVariables& variables)
        : m_text(text), m_rest(text), m_variables(variables) {}

    Equation parseText() {
        readToken();
        Equation equation = parseOperators(1);
        expectToken("");
        return simplifyEquation(std::move(equation));
    }

private:
    [[noreturn]] void throwSyntaxError() const {
        throw EngineException{std::format("The equation {} has a syntax error at {}.", quoteExcerpt(m_text),
                                          m_token.empty() ? "its end" : quoteExcerpt(m_token))};
    }
    [[noreturn]] void throwUnsupported(std::string_view reason) const {
        throw UnknownResult{
            std::format("The equation {} is not supported: {}.", quoteExcerpt(m_text), reason)};
    }

    static bool startsWithNumber(std::string_view text) {
        text.remove_prefix(text.starts_with('-') ? 1 : 0);
        return !text.empty() && isDigit(text[0]);
    }

    // Adjacent symbols form one token, so "a*-b" is a syntax error.
    void readToken() {
        constexpr std::size_t maxTokenCount = 1000; // Bounds the recursion depth.
        ++m_tokenCount;
        if (m_tokenCount > maxTokenCount) {
            throwUnsupported(std::format("it has more than {} tokens", maxTokenCount));
        }
        m_rest = trimWhitespace(m_rest);
        while (m_rest.starts_with("//") || (m_rest.starts_with("/*") && m_rest.find("*/", 2) != notFound)) {
            const std::size_t end = m_rest[1] == '/' ? m_rest.find('\n') : m_rest.find("*/", 2) + 2;
            m_rest = trimWhitespace(m_rest.substr(std::min(end, m_rest.size())));
        }
        std::size_t size = std::min<std::size_t>(1, m_rest.size());
        const auto extendToken = [&](const auto& isPart) {
            while (size < m_rest.size() && isPart(m_rest[size])) {
                ++size;
            }
        };
        if (startsWithNumber(m_rest)) {
            extendToken(
                [](char character) { return isDigit(character) || character == '.' || character == '_'; });
        } else if (size > 0 && isLetter(m_rest[0])) {
            extendToken(isWordCharacter);
        } else if (size > 0 && !contains("()", m_rest[0]) && (m_rest[0] != '|' || m_rest.starts_with("||"))) {
            extendToken([&](char character) {
                const std::string_view rest = m_rest.substr(size);
                return contains("+-*/%^<>=!&|,.", character) && !startsWithNumber(rest) &&
                       !rest.starts_with("//") && !rest.starts_with("/*");
            });
            if (!contains("+-*/%^<>=!&|,.", m_rest[0])) {
                throwUnsupported(std::format("it has an unusual character at {}", quoteExcerpt(m_rest)));
            }
        }
        m_token = m_rest.substr(0, size);
        m_rest.remove_prefix(size);
    }

    bool skipToken(std::string_view token) {
        const bool isFound = m_token == token;
        if (isFound) {
            readToken();
        }
        return isFound;
    }
    void expectToken(std::string_view token) {
        if (!skipToken(token)) {
            throwSyntaxError();
        }
    }

    Equation parseOperators(int priority) {
        if (priority > maxOperatorPriority) {
            return parseAtom();
        }
        Equation left = parseOperators(priority + 1);
        while (true) {
            // "a -2" adds the negative number.
            const bool isNegativeNumber = m_token.starts_with('-') && startsWithNumber(m_token);
            const EquationOperation* operation = findEquationOperation(isNegativeNumber ? "+" : m_token);
            if (operation == nullptr || operation->priority != priority) {
                return left;
            }
            if (!isNegativeNumber) {
                readToken();
            }
            left = makeBinaryEquation(operation->name, std::move(left), parseOperators(priority + 1));
        }
    }

    Equation parseAtom() {
        if (skipToken("-")) {
            return makeBinaryEquation("-", {}, parseAtom());
        }
        if (m_token == "+") {
            throwUnsupported("it has a unary plus");
        }
        if (m_token == "(" || m_token == "|") {
            const bool isAbsoluteValue = m_token == "|";
            readToken();
            Equation inner = parseOperators(1);
            expectToken(isAbsoluteValue ? "|" : ")");
            return isAbsoluteValue ? Equation{"abs", {std::move(inner)}} : inner;
        }
        if (startsWithNumber(m_token)) {
            return parseNumber();
        }
        if (m_token.empty() || !isLetter(m_token[0])) {
            throwSyntaxError();
        }
        const std::string_view name = m_token;
        readToken();
        if (m_token == "(") {
            return parseCall(name);
        }
        if (name == "euler") {
            throwUnsupported("not every parsii version has the constant euler");
        }
        if (name == "pi") {
            return {.constant = std::numbers::pi};
        }
        return {.variable = &*m_variables.emplace(name, 0).first};
    }

    Equation parseNumber() {
        if (contains(m_token, '_') || m_token.ends_with('.') || std::ranges::count(m_token, '.') > 1) {
            throwUnsupported(std::format("it has the number {}", m_token));
        }
        double number = Value::fromNumberText(std::format("{}e0", m_token)).getView().toDouble();
        readToken();
        constexpr std::string_view suffixes = "numkKMG";
        constexpr std::array factors{1e9, 1e6, 1e3, 1e3, 1e3, 1e6, 1e9};
        if (const std::size_t index = m_token.size() == 1 ? suffixes.find(m_token) : notFound;
            index != notFound) {
            number = index < 3 ? number / factors[index] : number * factors[index];
            readToken();
        }
        return {.constant = number};
    }

    Equation parseCall(std::string_view name) {
        const EquationOperation* function = findEquationOperation(name);
        if (function == nullptr) {
            throw EngineException{std::format("The equation {} calls the unknown function {}.",
                                              quoteExcerpt(m_text), quoteExcerpt(name))};
        }
        Equation call{function->name};
        while (call.operands.size() < function->operandCount) {
            expectToken(call.operands.empty() ? "(" : ",");
            call.operands.push_back(parseOperators(1));
        }
        expectToken(")");
        return call;
    }

    std::string_view m_text;
    std::string_view m_rest;
    std::string_view m_token; // Empty at the end.
    std::size_t m_tokenCount = 0;
    EquationVariables& m_variables;
};

} // namespace

bool Equation::readsOtherVariable(const std::vector<std::string>& names) const {
    return (variable != nullptr && !std::ranges::contains(names, variable->first)) ||
           std::ranges::any_of(operands,
                               [&](const Equation& operand) { return operand.readsOtherVariable(names); });
}

double Equation::evaluateValue() const {
    if (variable != nullptr && !variable->second) {
        throw UnknownResult{std::format("The variable {} may keep a value from an undecided message.",
                                        quoteExcerpt(variable->first))};
    }
    if (operation.empty()) {
        return variable != nullptr ? *variable->second : constant;
    }
    if (operation == "rnd") {
        throw UnknownResult{"The equation calls rnd, which is random."};
    }
    const double first = operands[0].evaluateValue();
    if (operation == "if") {
        return std::isnan(first) ? first : operands[first == 1 ? 1 : 2].evaluateValue();
    }
    const double second = operands.size() > 1 ? operands[1].evaluateValue() : 0;
    const EquationOperation& definition = *findEquationOperation(operation);
    return definition.priority == 0 && (std::isnan(first) || std::isnan(second))
               ? std::nan("")
               : definition.compute(first, second);
}

Equation parseEquation(std::string_view text, EquationVariables& variables) {
    return EquationParser(text, variables).parseText();
}

} // namespace matchbench::normalizer
