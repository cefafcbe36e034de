// A parser for JSON, JSON5 and Ruby literals that preserves source spans and all digits of numbers. Used for
// rule text and for messages that simdjson rejects. Pure functions.
#pragma once

#include "core/text/diagnostic.h"
#include "core/text/limits.h"
#include "core/text/value.h"

#include <expected>

namespace matchbench {

enum class Syntax { Json, Json5, Ruby };

struct Literal {
    Kind kind = Kind::Null;
    Span span;
    // The content of a string or symbol, a number in JSON syntax, "true" or "false".
    std::string text;
    // The elements of an array, or the alternating names and values of an object.
    std::vector<Literal> items;

    // Returns the value of the last member called `name`, as in both Ruby and Jackson. Returns nullptr if
    // there is none, or `kind` is not Kind::Object.
    const Literal* findMember(std::string_view name) const;
    Value toValue() const;
};

using LiteralResult = std::expected<Literal, Diagnostic>;

// Parses the first literal at or after `offset` and ignores the text after it. Items nested deeper than
// `maxRetainedDepth` are validated but not stored. An error at text.size() means that `text` is truncated.
LiteralResult readLiteralAt(std::string_view text, std::size_t offset, Syntax syntax,
                            int maxRetainedDepth = limits::maxNestingDepth);
// Like readLiteralAt(), but only whitespace and comments may follow the literal.
LiteralResult readLiteralToEnd(std::string_view text, std::size_t offset, Syntax syntax,
                               int maxRetainedDepth = limits::maxNestingDepth);
inline LiteralResult readLiteral(std::string_view text, Syntax syntax,
                                 int maxRetainedDepth = limits::maxNestingDepth) {
    return readLiteralToEnd(text, 0, syntax, maxRetainedDepth);
}
// Returns the first offset at or after `offset` that is not in whitespace or a comment.
std::size_t skipWhitespaceAndComments(std::string_view text, std::size_t offset, Syntax syntax);

} // namespace matchbench
