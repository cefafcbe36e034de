#include "core/text/literal_scanner.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QChar>

#include <charconv>
#include <format>

namespace matchbench {
namespace {

std::optional<char32_t> scanCharacterCode(LiteralScanner& scanner, int base, std::size_t minDigits,
                                          std::size_t maxDigits) {
    const std::string_view digits = scanner.getRemainingText().substr(0, maxDigits);
    unsigned code = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, base).ptr;
    const auto digitCount = static_cast<std::size_t>(end - digits.data());
    scanner.offset += digitCount;
    return digitCount >= minDigits ? std::optional<char32_t>(code) : std::nullopt;
}

bool failInvalidEscape(LiteralScanner& scanner, std::size_t begin) {
    if (scanner.isAtEnd()) {
        return scanner.failAtEnd("string");
    }
    const Span span{begin, scanner.offset};
    return scanner.fail(makeError("bad-escape", span,
                                  std::format("{} is not an escape. Write \\\\ for a backslash.",
                                              escapeAndTruncate(span.getSubstring(scanner.text)))));
}

bool scanJsonEscape(LiteralScanner& scanner, std::string& out) {
    const std::size_t begin = scanner.offset++;
    if (scanner.isAtEnd()) {
        return scanner.failAtEnd("string");
    }
    const char letter = scanner.text[scanner.offset++];
    const bool isJson5 = scanner.syntax == Syntax::Json5;
    if (const std::size_t index = std::string_view("\"\\/bfnrt").find(letter); index != notFound) {
        out += "\"\\/\b\f\n\r\t"[index];
    } else if (letter == 'u' || (isJson5 && letter == 'x')) {
        const std::size_t digitCount = letter == 'u' ? 4 : 2;
        auto code = scanCharacterCode(scanner, 16, digitCount, digitCount);
        if (!code) {
            return failInvalidEscape(scanner, begin);
        }
        if (const std::size_t highSurrogateEnd = scanner.offset;
            QChar::isHighSurrogate(*code) && scanner.accept("\\u")) {
            const auto lowSurrogate = scanCharacterCode(scanner, 16, 4, 4);
            if (lowSurrogate && QChar::isLowSurrogate(*lowSurrogate)) {
                code = QChar::surrogateToUcs4(static_cast<char16_t>(*code),
                                              static_cast<char16_t>(*lowSurrogate));
            } else {
                scanner.offset = highSurrogateEnd;
            }
        }
        appendUtf8(out, *code);
    } else if (!isJson5) {
        scanner.offset = begin + 1 + decodeCharacterAt(scanner.text, begin + 1).size;
        return failInvalidEscape(scanner, begin);
    } else if (letter == '\r') {
        scanner.accept("\n");
    } else if (letter == 'v') {
        out += '\v';
    } else if (letter != '\n') {
        out += letter == '0' ? '\0' : letter;
    }
    return true;
}

bool scanRubyUnicodeEscape(LiteralScanner& scanner, std::size_t begin, std::string& out) {
    const bool isBraced = scanner.accept("{");
    do {
        while (isBraced && scanner.accept(" ")) {
        }
        if (isBraced && scanner.accept("}")) {
            break;
        }
        const auto code =
            isBraced ? scanCharacterCode(scanner, 16, 1, 6) : scanCharacterCode(scanner, 16, 4, 4);
        if (!code || *code > 0x10FFFF || QChar::isSurrogate(*code)) {
            return failInvalidEscape(scanner, begin);
        }
        appendUtf8(out, *code);
    } while (isBraced);
    return true;
}

bool scanRubyEscape(LiteralScanner& scanner, std::string& out) {
    const std::size_t begin = scanner.offset++;
    const char letter = scanner.peek();
    if (scanner.isAtEnd()) {
        return scanner.failAtEnd("string");
    }
    if (scanner.accept("u")) {
        return scanRubyUnicodeEscape(scanner, begin, out);
    }
    if (scanner.accept("x") || (letter >= '0' && letter <= '7')) {
        const auto byte =
            letter == 'x' ? scanCharacterCode(scanner, 16, 1, 2) : scanCharacterCode(scanner, 8, 1, 3);
        out += static_cast<char>(byte.value_or(0));
        return byte || failInvalidEscape(scanner, begin);
    }
    if (contains("cCM", letter)) {
        return scanner.failUnsupported({begin, scanner.offset + 1}, "A control or meta escape");
    }
    if (!scanner.accept("\n") && !scanner.accept("\r\n")) {
        const std::size_t index = std::string_view("abefnrstv").find(letter);
        out += index == notFound ? letter : "\a\b\x1b\f\n\r \t\v"[index];
        ++scanner.offset;
    }
    return true;
}

struct RubyDelimiters {
    char open;
    char close;
    bool isInterpolating;
};

bool isAtInterpolation(const LiteralScanner& scanner) {
    const char sigil = scanner.peek(1);
    const char next = scanner.peek(sigil == '@' && scanner.peek(2) == '@' ? 3 : 2);
    const bool isIdentifierStart = isLetter(next) || next == '_' || static_cast<unsigned char>(next) >= 0x80;
    return scanner.peek() == '#' && (sigil == '{' || (sigil == '@' && isIdentifierStart) ||
                                     (sigil == '$' && (isIdentifierStart || isDigit(next) ||
                                                       contains("~*$?!@/\\;,.=:<>\"&`'+-", next))));
}

// Scans up to the closing delimiter, or up to whitespace if `isWordListElement`. `depth` counts the nested
// opening delimiters.
bool scanRubyContent(LiteralScanner& scanner, RubyDelimiters delimiters, bool isWordListElement, int& depth,
                     std::string& out) {
    const std::size_t begin = scanner.offset;
    while (!scanner.isAtEnd()) {
        const char c = scanner.peek();
        const char next = scanner.peek(1);
        if ((c == delimiters.close && depth == 0) || (isWordListElement && isSpace(c))) {
            return isUtf8(out) ||
                   scanner.failUnsupported({begin, scanner.offset}, "A string that is not UTF-8");
        }
        if (c == '\\' && (next == '\\' || next == delimiters.open || next == delimiters.close ||
                          (isWordListElement && isSpace(next)))) {
            out += next;
            scanner.offset += 2;
        } else if (c == '\\' && delimiters.isInterpolating) {
            if (!scanRubyEscape(scanner, out)) {
                return false;
            }
        } else if (delimiters.isInterpolating && isAtInterpolation(scanner)) {
            return scanner.failUnsupported({scanner.offset, scanner.offset + 2}, "String interpolation");
        } else {
            if (c == delimiters.close) {
                --depth;
            } else if (c == delimiters.open) {
                ++depth;
            }
            if (c != '\r' || next != '\n') {
                out += c;
            }
            ++scanner.offset;
        }
    }
    return scanner.failAtEnd("string");
}

bool scanRubyString(LiteralScanner& scanner, RubyDelimiters delimiters, std::string& out) {
    int depth = 0;
    ++scanner.offset;
    return scanRubyContent(scanner, delimiters, false, depth, out) && scanner.accept({&delimiters.close, 1});
}

} // namespace

bool scanString(LiteralScanner& scanner, std::string& out) {
    const char quote = scanner.peek();
    if (scanner.syntax == Syntax::Ruby) {
        return scanRubyString(scanner, {quote, quote, quote == '"'}, out);
    }
    std::size_t unescapedBegin = ++scanner.offset;
    while (!scanner.isAtEnd()) {
        const char c = scanner.text[scanner.offset];
        if (c == quote || c == '\\') {
            out += Span{unescapedBegin, scanner.offset}.getSubstring(scanner.text);
            if (c == quote) {
                ++scanner.offset;
                return true;
            }
            if (!scanJsonEscape(scanner, out)) {
                return false;
            }
            unescapedBegin = scanner.offset;
        } else if (c == '\n' || c == '\r') {
            return scanner.fail(makeError("open-string", {scanner.offset, scanner.offset},
                                          "The line ends inside a string. Close it, or write \\n."));
        } else if (static_cast<unsigned char>(c) >= 0x80) {
            const Character character = decodeCharacterAt(scanner.text, scanner.offset);
            if (!character.isWellFormed) {
                return scanner.fail(makeError("not-utf8", {scanner.offset, scanner.offset + 1},
                                              "This byte is not UTF-8. Save the text as UTF-8."));
            }
            scanner.offset += character.size;
        } else if (c < ' ' && scanner.syntax == Syntax::Json) {
            return scanner.fail(makeError(
                "control-character", {scanner.offset, scanner.offset + 1},
                std::format("JSON needs an escape for {}.", describeCharacter(static_cast<char32_t>(c)))));
        } else {
            ++scanner.offset;
        }
    }
    return scanner.failAtEnd("string");
}

bool scanPercentLiteral(LiteralScanner& scanner, Literal& out) {
    const std::size_t begin = scanner.offset++;
    const char type = isLetter(scanner.peek()) ? scanner.text[scanner.offset++] : 'Q';
    const char open = scanner.peek();
    if (scanner.isAtEnd()) {
        return scanner.failAtEnd("literal");
    }
    if (!contains("qQwWiI", type) || open <= ' ' || isLetter(open) || isDigit(open)) {
        return scanner.failUnsupported({begin, scanner.offset},
                                       type == 'r' ? "A regular expression" : "This % literal");
    }
    const std::size_t bracketIndex = std::string_view("([{<").find(open);
    const RubyDelimiters delimiters{open, bracketIndex == notFound ? open : ")]}>"[bracketIndex],
                                    contains("QWI", type)};
    if (contains("qQ", type)) {
        out.kind = Kind::String;
        return scanRubyString(scanner, delimiters, out.text);
    }
    out.kind = Kind::Array;
    ++scanner.offset;
    for (int depth = 0;;) {
        while (isSpace(scanner.peek())) {
            ++scanner.offset;
        }
        if (depth == 0 && scanner.accept({&delimiters.close, 1})) {
            return true;
        }
        Literal element{contains("wW", type) ? Kind::String : Kind::Symbol, {scanner.offset, scanner.offset}};
        if (!scanRubyContent(scanner, delimiters, true, depth, element.text)) {
            return false;
        }
        element.span.end = scanner.offset;
        out.items.push_back(std::move(element));
    }
}

} // namespace matchbench
