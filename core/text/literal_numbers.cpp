#include "core/text/literal_scanner.h"
#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

int getDigitValue(char c) {
    constexpr int invalidDigit = 99;
    if (isDigit(c)) {
        return c - '0';
    }
    return isLetter(c) ? (c | 0x20) - 'a' + 10 : invalidDigit;
}

std::string scanDigits(LiteralScanner& scanner, int base) {
    std::string digits;
    while (getDigitValue(scanner.peek()) < base) {
        digits += scanner.text[scanner.offset++];
        if (scanner.syntax == Syntax::Ruby && scanner.peek() == '_' &&
            getDigitValue(scanner.peek(1)) < base) {
            ++scanner.offset;
        }
    }
    return digits;
}

std::string toDecimal(std::string_view digits, int base) {
    std::string decimal = "0"; // Least significant digit first.
    for (const char digit : digits) {
        int carry = getDigitValue(digit);
        for (char& decimalDigit : decimal) {
            carry += (decimalDigit - '0') * base;
            decimalDigit = static_cast<char>('0' + carry % 10);
            carry /= 10;
        }
        for (; carry > 0; carry /= 10) {
            decimal += static_cast<char>('0' + carry % 10);
        }
    }
    std::ranges::reverse(decimal);
    return decimal;
}

// Consumes a prefix such as 0x and returns its base, or nullopt if there is no prefix.
std::optional<int> scanBasePrefix(LiteralScanner& scanner) {
    if (scanner.syntax == Syntax::Json || scanner.peek() != '0') {
        return std::nullopt;
    }
    const bool isRuby = scanner.syntax == Syntax::Ruby;
    const char letter = scanner.peek(1);
    if (isRuby && isDigit(letter)) {
        return 8;
    }
    if (!contains(isRuby ? "xXbBoOdD_" : "xX", letter)) {
        return std::nullopt;
    }
    scanner.offset += 2;
    switch (letter) {
    case 'x':
    case 'X': return 16;
    case 'b':
    case 'B': return 2;
    case 'd':
    case 'D': return 10;
    default: return 8;
    }
}

bool scanDecimal(LiteralScanner& scanner, Literal& out) {
    const bool isJson5 = scanner.syntax == Syntax::Json5;
    const std::string integerPart = scanDigits(scanner, 10);
    if ((integerPart.empty() && !(isJson5 && isDigit(scanner.peek(1)))) ||
        (integerPart.size() > 1 && integerPart[0] == '0')) {
        return false;
    }
    out.text += integerPart.empty() ? "0" : integerPart;
    if (scanner.peek() == '.' && (isJson5 || isDigit(scanner.peek(1)))) {
        ++scanner.offset;
        const std::string fraction = scanDigits(scanner, 10);
        out.text += '.' + (fraction.empty() ? "0" : fraction);
        out.kind = Kind::Float;
    }
    if (scanner.accept("e") || scanner.accept("E")) {
        out.text += scanner.accept("-") ? "e-" : scanner.accept("+") ? "e+" : "e";
        const std::string exponent = scanDigits(scanner, 10);
        out.text += exponent;
        out.kind = Kind::Float;
        return !exponent.empty();
    }
    return true;
}

} // namespace

bool scanNumber(LiteralScanner& scanner, Literal& out) {
    constexpr std::size_t maxConvertedDigits = 1000;
    const std::size_t begin = scanner.offset;
    out.kind = Kind::Integer;
    if (scanner.accept("-")) {
        out.text = "-";
    } else if (scanner.syntax != Syntax::Json) {
        scanner.accept("+");
    }
    bool isWellFormed = false;
    if (const auto base = scanBasePrefix(scanner)) {
        const std::string digits = scanDigits(scanner, *base);
        if (digits.size() > maxConvertedDigits) {
            return scanner.failUnsupported({begin, scanner.offset},
                                           "A number of over 1,000 digits in this base");
        }
        isWellFormed = !digits.empty();
        out.text += toDecimal(digits, *base);
    } else {
        isWellFormed = scanDecimal(scanner, out);
    }
    const char next = scanner.peek();
    if (isWellFormed && scanner.syntax == Syntax::Ruby && (next == 'r' || next == 'i')) {
        return scanner.failUnsupported({begin, scanner.offset + 1}, "A rational or complex number");
    }
    if (isWellFormed && !isWordCharacter(next) && (next != '.' || scanner.peek(1) == '.')) {
        return true;
    }
    while (isWordCharacter(scanner.peek()) || scanner.peek() == '.') {
        ++scanner.offset;
    }
    if (scanner.isAtEnd() && (scanner.text.ends_with('.') || scanner.text.ends_with('-'))) {
        return scanner.failAtEnd("number");
    }
    // The message is constant because the CSV reader reaches this for every cell such as 10.0.0.1.
    return scanner.fail(makeError(
        "bad-number", {begin, std::max(scanner.offset, begin + 1)},
        scanner.syntax == Syntax::Ruby
            ? "This is not a number. A decimal point needs a digit on each side, and a leading 0 means octal."
            : "This is not a number. A decimal point needs a digit on each side, and a leading + or 0 is not "
              "allowed."));
}

} // namespace matchbench
