// Byte spans, edits and diagnostics for UTF-8 text. Value types and pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

// A half-open range of bytes.
struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;

    std::size_t size() const { return end - begin; }
    bool empty() const { return begin == end; }
    std::string_view getSubstring(std::string_view text) const { return text.substr(begin, size()); }
    bool operator==(const Span&) const = default;
};

// Returns the span of `part`, which must be a view into `text`.
inline Span computeSpan(std::string_view part, std::string_view text) {
    const auto begin = static_cast<std::size_t>(part.data() - text.data());
    return {begin, begin + part.size()};
}

struct Edit {
    Span span;
    std::string replacement;

    std::string applyTo(std::string_view text) const;
};

struct Fix {
    std::string title;
    Edit edit;
};

enum class Severity { Note, Warning, Error };

struct Diagnostic {
    Severity severity = Severity::Error;
    std::string code; // Stable: users' scripts may depend on it.
    std::string message;
    Span span;
    std::optional<Fix> fix;

    // Adds a fix that replaces the diagnostic's own span.
    Diagnostic attachFix(std::string title, std::string replacement) &&;
};

using Diagnostics = std::vector<Diagnostic>;

Diagnostic makeError(std::string code, Span span, std::string message);
Diagnostic makeWarning(std::string code, Span span, std::string message);
Diagnostic makeNote(std::string code, Span span, std::string message);
const Diagnostic* findFirstError(const Diagnostics& diagnostics);
std::string_view getSeverityName(Severity severity);

// Both are 1-based. `column` counts code points.
struct Position {
    std::size_t line = 1;
    std::size_t column = 1;
};

Position computePosition(std::string_view text, std::size_t offset);

// Formats "origin:line:column: severity: message", the source line, a caret line and the title of the fix.
// `text` starts at line `firstLine` of `origin`.
std::string renderDiagnostic(const Diagnostic& diagnostic, std::string_view text, std::string_view origin,
                             std::size_t firstLine = 1);

} // namespace matchbench
