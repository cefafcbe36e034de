#include "core/analysis/number_points.h"

#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <QRegularExpression>

#include <cmath>
#include <format>
#include <set>

namespace matchbench {
namespace {

constexpr double exactIntegerLimit = 0x1p53;

Value makeNumberValue(double number) {
    const bool isExactInteger = number == std::floor(number) && std::abs(number) < exactIntegerLimit;
    return isExactInteger ? Value::fromNumberText(std::format("{:.0f}", number)) : Value::fromDouble(number);
}

// Returns a number above `low`, preferably an integer, that leaves room for `remainingCount` more below
// `high`. Falls back to the next representable double.
double selectNumberBetween(double low, double high, std::size_t remainingCount) {
    const double nextInteger = std::floor(low) + 1;
    if (nextInteger > low && nextInteger + static_cast<double>(remainingCount) < high) {
        return nextInteger;
    }
    const double interpolated = low + (high / 2 - low / 2) / static_cast<double>(remainingCount + 1);
    return interpolated > low && interpolated < high ? interpolated : std::nextafter(low, high);
}

// Above 2^53 several integers round to the same double. NumericComparison treats them as equal, but OneOf
// distinguishes them.
void addNumbersRoundingTo(double number, std::vector<Value>& points) {
    const Value value = Value::fromDouble(number);
    points.push_back(value);
    for (const Value& equivalent : getEquivalentNumbers(value.getView())) {
        points.push_back(equivalent);
    }
    std::string digits = std::isinf(number) ? (number < 0 ? "-1" : "1") + std::string(400, '0')
                                            : std::format("{:.0f}", number);
    for (char lastDigit = '0'; lastDigit <= '9' && std::abs(number) >= exactIntegerLimit; ++lastDigit) {
        digits.back() = lastDigit;
        if (const Value neighbor = Value::fromNumberText(digits); neighbor.getView().toDouble() == number) {
            points.push_back(neighbor);
        }
    }
}

} // namespace

std::vector<Value> computeNumberPoints(std::span<const Value> constants, std::size_t pointsPerInterval) {
    std::set<double> boundaries;
    for (const Value& constant : constants) {
        boundaries.insert(constant.getView().toDouble());
    }
    if (pointsPerInterval == 0) {
        double unusedNumber = 1;
        while (boundaries.contains(unusedNumber)) {
            ++unusedNumber;
        }
        return {makeNumberValue(unusedNumber)};
    }
    std::vector<Value> points;
    for (const double boundary : boundaries) {
        addNumbersRoundingTo(boundary, points);
    }
    std::erase_if(boundaries, [](double boundary) { return std::isinf(boundary); });
    if (boundaries.empty()) {
        boundaries.insert(0);
        points.push_back(makeNumberValue(0));
    }
    const auto addIntervalPoints = [&](double low, double high, double sign) {
        for (std::size_t remainingCount = pointsPerInterval; remainingCount > 0; --remainingCount) {
            low = selectNumberBetween(low, high, remainingCount - 1);
            if (!(low < high)) {
                break;
            }
            points.push_back(makeNumberValue(sign * low));
        }
    };
    addIntervalPoints(-*boundaries.begin(), HUGE_VAL, -1);
    for (auto boundary = boundaries.begin(); boundary != boundaries.end(); ++boundary) {
        addIntervalPoints(*boundary,
                          std::next(boundary) == boundaries.end() ? HUGE_VAL : *std::next(boundary), 1);
    }
    points.insert(points.end(), {Value::fromDouble(HUGE_VAL), Value::fromDouble(-HUGE_VAL)});
    return points;
}

bool isPossibleNumberPrefix(std::string_view prefix) {
    static const QRegularExpression prefixPattern(R"(\A-?((0|[1-9]\d*)(\.(\d+(E-?\d*)?)?)?)?\z)");
    return !prefix.empty() &&
           prefixPattern.match(QString::fromUtf8(prefix.data(), static_cast<qsizetype>(prefix.size())))
               .hasMatch();
}

std::vector<Value> findNumbersWithPrintedPrefix(std::string_view prefix) {
    std::vector<Value> numbers{Value::fromDouble(HUGE_VAL), Value::fromDouble(-HUGE_VAL)};
    for (const std::string_view suffix :
         {"", "0", "3", "7", "99", "7777777", ".0", ".25", "0.25", "1E20", "1E-20"}) {
        const auto literal = isPossibleNumberPrefix(prefix)
                                 ? readLiteral(std::string(prefix).append(suffix), Syntax::Json)
                                 : Literal();
        if (literal && literal->kind != Kind::Null) {
            numbers.push_back(literal->toValue());
        }
    }
    std::erase_if(numbers,
                  [&](const Value& number) { return !toJavaText(number.getView()).starts_with(prefix); });
    return numbers;
}

} // namespace matchbench
