#include "core/redis/lua/number_format.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

namespace matchbench {
namespace {

bool isPrintedAsInteger(double number) {
    return std::abs(number) <= 0x1p62 && std::trunc(number) == number;
}

// Redis 7.2 and later use Grisu2, whose digits are not always the shortest: 1e23 has sixteen nines.
// std::to_chars would therefore differ.
std::string formatWithGrisu2(double number) {
    if (!std::isfinite(number) || number == 0) {
        return std::format("{}", number);
    }
    std::array<char, 32> buffer{};
    int digitCount = 0;
    int lastDigitExponent = 0;
    nlohmann::detail::dtoa_impl::grisu2(buffer.data(), digitCount, lastDigitExponent, std::abs(number));
    std::string text(buffer.data(), static_cast<std::size_t>(digitCount));
    const int exponent = lastDigitExponent + digitCount - 1;
    if (lastDigitExponent >= 0 && lastDigitExponent <= 7) {
        text.append(static_cast<std::size_t>(lastDigitExponent), '0');
    } else if (lastDigitExponent < 0 && (lastDigitExponent > -7 || std::abs(exponent) < 4)) {
        text.insert(0, static_cast<std::size_t>(std::max(0, -exponent)), '0');
        text.insert(static_cast<std::size_t>(std::max(0, exponent)) + 1, ".");
    } else {
        text.insert(1, digitCount > 1 ? "." : "");
        text += std::format("e{:+}", exponent);
    }
    return number < 0 ? '-' + text : text;
}

} // namespace

std::string formatScore(double score, const ServerVersion& version) {
    if (!version.supports(server_features::shortestDoubles)) {
        return std::format("{:.17g}", score);
    }
    if (std::isnan(score)) {
        return "nan";
    }
    return isPrintedAsInteger(score) ? std::format("{:.0f}", score) : formatWithGrisu2(score);
}

std::string formatNumberArgument(double number, const ServerVersion& version) {
    if (!version.supports(server_features::shortestDoubles)) {
        return formatScore(number, version);
    }
    return version.supports(server_features::integerArguments) && isPrintedAsInteger(number)
               ? std::to_string(static_cast<long long>(number))
               : formatWithGrisu2(number);
}

} // namespace matchbench
