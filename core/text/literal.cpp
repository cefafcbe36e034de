#include "core/text/literal.h"

#include "core/text/literal_scanner.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {
namespace {

std::string replaceCurlyQuotes(std::string_view text) {
    std::string out;
    for (std::size_t offset = 0; offset < text.size();) {
        const Character character = decodeCharacterAt(text, offset);
        const auto quote = toAsciiQuote(character.codePoint);
        out += quote ? std::string(1, *quote) : std::string(text.substr(offset, character.size));
        offset += character.size;
    }
    return out;
}

class LiteralReader : public LiteralScanner {
public:
    LiteralReader(std::string_view source, std::size_t startOffset, Syntax sourceSyntax, int maxRetainedDepth)
        : LiteralScanner{source, startOffset, sourceSyntax}, m_maxRetainedDepth(maxRetainedDepth) {}

    bool readValueWithSpan(Literal& out, int depth) {
        skipTrivia();
        out.span.begin = offset;
        if (!readValue(out, depth)) {
            return false;
        }
        out.span.end = offset;
        if (isRuby()) {
            accept(".freeze");
        }
        return true;
    }

    void skipTrivia() { offset = skipWhitespaceAndComments(text, offset, syntax); }

    bool failUnexpected(std::string_view expected) {
        if (isAtEnd()) {
            return fail(makeError("ends-early", {offset, offset},
                                  std::format("The text ends where {} should follow.", expected)));
        }
        const Character actual = decodeCharacterAt(text, offset);
        const Span span{offset, offset + actual.size};
        if (isRuby() && (peek() == '.' || getRemainingText().starts_with("=>"))) {
            if (peek(1) == '.') {
                return failUnsupported(span, "A range");
            }
            return failUnsupported(span, peek() == '.' ? "A method call" : "A hash without braces");
        }
        if (!actual.isWellFormed) {
            return fail(makeError("not-utf8", span, "This byte is not UTF-8. Save the text as UTF-8."));
        }
        if (toAsciiQuote(actual.codePoint)) {
            Diagnostic curlyQuoteError =
                makeError("curly-quote", span, "Expected an ASCII quote, found a curly quote.");
            if (text.size() <= limits::maxRuleBytes && m_maxRetainedDepth > 0) {
                curlyQuoteError.fix = Fix{"Straighten the quotes",
                                          {{offset, text.size()}, replaceCurlyQuotes(getRemainingText())}};
            }
            return fail(std::move(curlyQuoteError));
        }
        Diagnostic diagnostic =
            makeError("unexpected", span,
                      std::format("Expected {}, found {}.", expected, describeCharacter(actual.codePoint)));
        return fail(isInvisible(actual.codePoint)
                        ? std::move(diagnostic).attachFix("Replace it with a space", " ")
                        : diagnostic);
    }

private:
    bool isRuby() const { return syntax == Syntax::Ruby; }
    bool isAtQuote() const { return peek() == '"' || (peek() == '\'' && syntax != Syntax::Json); }
    bool isAtIdentifier() const {
        return isLetter(peek()) || peek() == '_' || (peek() == '$' && syntax == Syntax::Json5);
    }

    bool readValue(Literal& out, int depth) {
        const char c = peek();
        if (c == '[' || c == '{') {
            return readContainer(out, depth);
        }
        if (isAtQuote()) {
            return readString(out);
        }
        if (isDigit(c) || c == '-' || c == '+' || (c == '.' && isDigit(peek(1)))) {
            return scanNumber(*this, out);
        }
        if (isAtIdentifier()) {
            return readKeyword(out);
        }
        if (isRuby() && c == ':') {
            return readSymbol(out);
        }
        if (isRuby() && c == '%') {
            return scanPercentLiteral(*this, out);
        }
        if (isRuby() && contains("/(@$?*", c)) {
            return failUnsupported({offset, offset + 1}, c == '/' ? "A regular expression" : "An expression");
        }
        if (c == '\'') {
            return fail(
                makeError("single-quote", {offset, offset + 1}, "JSON strings require double quotes."));
        }
        return failUnexpected("a value");
    }

    bool readString(Literal& out) {
        out.kind = Kind::String;
        while (scanString(*this, out.text)) {
            // Ruby concatenates adjacent string literals on one logical line.
            const std::size_t end = offset;
            while (isRuby() && (accept(" ") || accept("\t") || accept("\\\n") || accept("\\\r\n"))) {
            }
            if (!isRuby() || !isAtQuote()) {
                offset = end;
                return true;
            }
        }
        return false;
    }

    std::string_view scanIdentifier() {
        const std::size_t begin = offset;
        while (isWordCharacter(peek()) || (syntax == Syntax::Json5 && peek() == '$')) {
            ++offset;
        }
        if (isRuby() && (peek() == '?' || peek() == '!')) {
            ++offset;
        }
        return Span{begin, offset}.getSubstring(text);
    }

    bool readSymbol(Literal& out) {
        ++offset;
        out.kind = Kind::Symbol;
        if (isAtQuote()) {
            return scanString(*this, out.text);
        }
        if (!isAtIdentifier()) {
            return failUnexpected("a name right after the colon");
        }
        out.text = scanIdentifier();
        return true;
    }

    bool readKeyword(Literal& out) {
        const std::string_view nullKeyword = isRuby() ? "nil" : "null";
        const std::string_view identifier = scanIdentifier();
        if (identifier == "true" || identifier == "false" || identifier == nullKeyword) {
            out.kind = identifier == nullKeyword ? Kind::Null : Kind::Boolean;
            out.text = identifier == nullKeyword ? "" : identifier;
            return true;
        }
        const Span span = computeSpan(identifier, text);
        const std::string lowercaseIdentifier = toLowerCase(identifier);
        if (lowercaseIdentifier == "true" || lowercaseIdentifier == "false" ||
            lowercaseIdentifier == "null" || lowercaseIdentifier == "nil" || lowercaseIdentifier == "none") {
            const std::string correctKeyword(lowercaseIdentifier[0] == 'n' ? nullKeyword
                                                                           : lowercaseIdentifier);
            return fail(makeError("wrong-keyword", span,
                                  std::format("Expected the {} keyword {}, found {}.",
                                              isRuby() ? "Ruby" : "JSON", correctKeyword, identifier))
                            .attachFix("Write " + correctKeyword, correctKeyword));
        }
        return fail(
            makeError("bare-word", span,
                      escapeAndTruncate(identifier) +
                          (isRuby() ? " is a Ruby variable or constant, which cannot be evaluated "
                                      "here. A string needs quotes, and an operator needs a leading colon."
                                    : " needs double quotes."))
                .attachFix("Put it in quotes", std::format("\"{}\"", identifier)));
    }

    bool readMemberName(Literal& name, int depth) {
        const std::size_t begin = offset;
        if (syntax != Syntax::Json && isAtIdentifier()) {
            name = {isRuby() ? Kind::Symbol : Kind::String, {}, std::string(scanIdentifier())};
            name.span = {begin, offset};
            if (!isRuby()) {
                skipTrivia();
            }
            if (accept(":")) {
                return true;
            }
            offset = begin;
            name = {};
        }
        if (!isRuby() && !isAtQuote() && !isAtIdentifier() && peek() != '\'') {
            return failUnexpected("a name in double quotes");
        }
        if (!readValueWithSpan(name, depth)) {
            return false;
        }
        if (isRuby() && name.kind == Kind::String && accept(":")) {
            name.kind = Kind::Symbol;
            return true;
        }
        if (!isRuby() && name.kind != Kind::String) {
            return fail(makeError("bare-word", name.span, "A member name needs double quotes."));
        }
        return skipTriviaBefore(isRuby() ? "=>" : ":") &&
               (accept(isRuby() ? "=>" : ":") || failUnexpected(isRuby() ? "=>" : "a colon"));
    }

    // Skips whitespace and comments. Fails on a line break before `token` in Ruby, where it would end the
    // expression.
    bool skipTriviaBefore(std::string_view token) {
        const std::size_t begin = offset;
        skipTrivia();
        const std::string_view skippedText = Span{begin, offset}.getSubstring(text);
        if (isRuby() && getRemainingText().starts_with(token) && contains(skippedText, '\n') &&
            !contains(skippedText, '\\')) {
            return fail(makeError("line-break", {offset, offset + token.size()},
                                  std::format("Ruby needs \"{}\" at the end of the previous line.", token)));
        }
        return true;
    }

    bool readItem(Literal& container, int depth) {
        Literal name;
        Literal value;
        const bool isObject = container.kind == Kind::Object;
        if ((isObject && !readMemberName(name, depth + 1)) || !readValueWithSpan(value, depth + 1)) {
            return false;
        }
        if (depth < m_maxRetainedDepth) {
            container.items.reserve(4);
            if (isObject) {
                container.items.push_back(std::move(name));
            }
            container.items.push_back(std::move(value));
        }
        return true;
    }

    bool failMissingComma(std::size_t itemEnd, std::string_view closingBracket) {
        const bool isAtNextItem = isAtQuote() || isWordCharacter(peek()) || contains("[{:", peek());
        failUnexpected(std::format("a comma or {}", closingBracket));
        if (isAtEnd()) {
            error.fix =
                Fix{std::format("Add {}", closingBracket), {{itemEnd, itemEnd}, std::string(closingBracket)}};
        } else if (isAtNextItem) {
            error.fix = Fix{"Add a comma", {{itemEnd, itemEnd}, ","}};
        }
        return false;
    }

    bool failNestingLimit() {
        return fail(makeError("too-deep", {offset, offset + 1},
                              std::format("Nesting is limited to {} levels.", limits::maxNestingDepth)));
    }

    bool failTrailingComma(std::size_t commaOffset) {
        return fail(makeError("trailing-comma", {commaOffset, commaOffset + 1},
                              "JSON allows no comma after the last item.")
                        .attachFix("Remove the comma", ""));
    }

    bool readContainer(Literal& out, int depth) {
        if (depth >= limits::maxNestingDepth) {
            return failNestingLimit();
        }
        out.kind = text[offset++] == '{' ? Kind::Object : Kind::Array;
        const std::string_view closingBracket = out.kind == Kind::Object ? "}" : "]";
        for (skipTrivia(); !accept(closingBracket);) {
            if (!readItem(out, depth)) {
                return false;
            }
            const std::size_t itemEnd = offset;
            if (!skipTriviaBefore(",")) {
                return false;
            }
            const std::size_t commaOffset = offset;
            if (!accept(",")) {
                return accept(closingBracket) || failMissingComma(itemEnd, closingBracket);
            }
            skipTrivia();
            if (syntax == Syntax::Json && peek() == closingBracket[0]) {
                return failTrailingComma(commaOffset);
            }
        }
        return true;
    }

    int m_maxRetainedDepth;
};

} // namespace

bool LiteralScanner::failAtEnd(std::string_view constructName) {
    return fail(makeError("ends-early", {text.size(), text.size()},
                          std::format("The text ends inside a {}.", constructName)));
}

bool LiteralScanner::failUnsupported(Span span, std::string_view constructName) {
    return fail(makeError(
        "unsupported", span,
        std::format("{} may be valid {}, but is not supported: Matchbench parses only literal values.",
                    constructName, syntax == Syntax::Ruby ? "Ruby" : "JSON5")));
}

const Literal* Literal::findMember(std::string_view name) const {
    for (std::size_t end = kind == Kind::Object ? items.size() : 0; end > 0; end -= 2) {
        if (items[end - 2].text == name) {
            return &items[end - 1];
        }
    }
    return nullptr;
}

Value Literal::toValue() const {
    if (kind == Kind::Integer || kind == Kind::Float) {
        return Value::fromNumberText(text);
    }
    if (kind != Kind::Array && kind != Kind::Object) {
        return {kind, text};
    }
    std::vector<Value> values;
    values.reserve(items.size());
    for (const Literal& item : items) {
        values.push_back(item.toValue());
    }
    return Value::makeContainer(kind, values);
}

std::size_t skipWhitespaceAndComments(std::string_view text, std::size_t offset, Syntax syntax) {
    while (offset < text.size()) {
        if (isSpace(text[offset])) {
            ++offset;
            continue;
        }
        const std::string_view rest = text.substr(offset);
        const bool isRuby = syntax == Syntax::Ruby;
        if (syntax == Syntax::Json) {
            break;
        }
        if (isRuby ? rest.starts_with('#') || rest.starts_with("\\\n") || rest.starts_with("\\\r\n")
                   : rest.starts_with("//")) {
            offset = getLineAt(text, offset).nextOffset;
        } else if (!isRuby && rest.starts_with("/*") && rest.find("*/", 2) != notFound) {
            offset += rest.find("*/", 2) + 2;
        } else {
            break;
        }
    }
    return offset;
}

LiteralResult readLiteralAt(std::string_view text, std::size_t offset, Syntax syntax, int maxRetainedDepth) {
    LiteralReader reader(text, offset, syntax, maxRetainedDepth);
    Literal literal;
    if (!reader.readValueWithSpan(literal, 0)) {
        return std::unexpected(std::move(reader.error));
    }
    return literal;
}

LiteralResult readLiteralToEnd(std::string_view text, std::size_t offset, Syntax syntax,
                               int maxRetainedDepth) {
    LiteralReader reader(text, offset, syntax, maxRetainedDepth);
    Literal literal;
    if (reader.readValueWithSpan(literal, 0)) {
        reader.skipTrivia();
        if (syntax == Syntax::Ruby && reader.accept(";")) {
            reader.skipTrivia();
        }
        if (reader.isAtEnd() || reader.failUnexpected("the end")) {
            return literal;
        }
    }
    return std::unexpected(std::move(reader.error));
}

} // namespace matchbench
