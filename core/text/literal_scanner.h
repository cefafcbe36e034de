// Scanner state shared by the source files of the literal parser. Private to core/text.
#pragma once

#include "core/text/literal.h"

namespace matchbench {

struct LiteralScanner {
    std::string_view text;
    std::size_t offset = 0;
    Syntax syntax = Syntax::Json;
    Diagnostic error;

    bool isAtEnd() const { return offset >= text.size(); }
    char peek(std::size_t lookahead = 0) const {
        return offset + lookahead < text.size() ? text[offset + lookahead] : '\0';
    }
    std::string_view getRemainingText() const { return text.substr(offset); }
    bool accept(std::string_view token) {
        const bool isMatch = getRemainingText().starts_with(token);
        offset += isMatch ? token.size() : 0;
        return isMatch;
    }
    // The fail functions set `error` and return false, so that a caller can write `return fail(...)`.
    bool fail(Diagnostic diagnostic) {
        error = std::move(diagnostic);
        return false;
    }
    bool failAtEnd(std::string_view constructName);
    bool failUnsupported(Span span, std::string_view constructName);
};

// Each expects `scanner.offset` at the first character of the literal, and advances it past the last.
bool scanString(LiteralScanner& scanner, std::string& out);
bool scanPercentLiteral(LiteralScanner& scanner, Literal& out);
bool scanNumber(LiteralScanner& scanner, Literal& out);

} // namespace matchbench
