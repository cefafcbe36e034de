#include "core/text/diagnostic.h"

#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

std::size_t findLineStart(std::string_view text, std::size_t offset) {
    return text.substr(0, offset).rfind('\n') + 1;
}

} // namespace

std::string Edit::applyTo(std::string_view text) const {
    return std::string(text).replace(span.begin, span.size(), replacement);
}

Diagnostic Diagnostic::attachFix(std::string title, std::string replacement) && {
    fix = Fix{std::move(title), {span, std::move(replacement)}};
    return std::move(*this);
}

Diagnostic makeError(std::string code, Span span, std::string message) {
    return {Severity::Error, std::move(code), std::move(message), span};
}

Diagnostic makeWarning(std::string code, Span span, std::string message) {
    return {Severity::Warning, std::move(code), std::move(message), span};
}

Diagnostic makeNote(std::string code, Span span, std::string message) {
    return {Severity::Note, std::move(code), std::move(message), span};
}

const Diagnostic* findFirstError(const Diagnostics& diagnostics) {
    const auto iterator = std::ranges::find(diagnostics, Severity::Error, &Diagnostic::severity);
    return iterator == diagnostics.end() ? nullptr : &*iterator;
}

std::string_view getSeverityName(Severity severity) {
    switch (severity) {
    case Severity::Note: return "note";
    case Severity::Warning: return "warning";
    case Severity::Error: break;
    }
    return "error";
}

Position computePosition(std::string_view text, std::size_t offset) {
    const std::string_view prefix = text.substr(0, offset);
    return {1 + static_cast<std::size_t>(std::ranges::count(prefix, '\n')),
            1 + countCharacters(prefix.substr(findLineStart(text, offset)))};
}

std::string renderDiagnostic(const Diagnostic& diagnostic, std::string_view text, std::string_view origin,
                             std::size_t firstLine) {
    constexpr std::size_t contextBytes = 60;
    const std::size_t begin = std::min(diagnostic.span.begin, text.size());
    const std::size_t lineEnd = std::min(text.find_first_of("\r\n", begin), text.size());
    const std::size_t contextBegin =
        std::max(findLineStart(text, begin), findCharacterStart(text, begin - std::min(begin, contextBytes)));
    const std::size_t contextEnd = findCharacterStart(text, std::min(lineEnd, begin + contextBytes));
    const std::size_t end = std::clamp(diagnostic.span.end, begin, std::max(begin, contextEnd));
    const auto computeDisplayWidth = [&](Span span) {
        return countCharacters(escapeNonPrintable(span.getSubstring(text)));
    };

    const Position position = computePosition(text, begin);
    std::string out =
        std::format("{}:{}:{}: {}: {}\n  {}\n  {}{}\n", origin, firstLine + position.line - 1,
                    position.column, getSeverityName(diagnostic.severity), diagnostic.message,
                    escapeNonPrintable(Span{contextBegin, contextEnd}.getSubstring(text)),
                    std::string(computeDisplayWidth({contextBegin, begin}), ' '),
                    std::string(std::max<std::size_t>(1, computeDisplayWidth({begin, end})), '^'));
    if (diagnostic.fix) {
        out += std::format("  fix: {}\n", diagnostic.fix->title);
    }
    return out;
}

} // namespace matchbench
