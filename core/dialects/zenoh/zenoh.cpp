#include "core/dialects/zenoh/zenoh.h"

#include "core/dialects/key_rule_parsing.h"
#include "core/text/limits.h"
#include "core/text/strings.h"

#include <algorithm>
#include <format>
#include <utility>

namespace matchbench::zenoh {
namespace {

using Kind = Segment::Kind;

std::optional<KeyPattern> parseKeySet(std::string_view key);

constexpr bool isSpecialCharacter(char c) {
    return c == '#' || c == '?' || c == '$' || c == '*';
}

// Returns the reason that `key` is invalid, or "". A key with wildcards is valid if parseKeySet accepts it.
std::string_view validateKey(std::string_view key) {
    constexpr std::uint8_t slashBit = 1;
    constexpr std::uint8_t specialBit = 2;
    static constexpr auto bitsByCharacter = [] {
        std::array<std::uint8_t, 256> table{};
        for (std::size_t c = 0; c < table.size(); ++c) {
            table[c] = isSpecialCharacter(static_cast<char>(c)) ? specialBit : 0;
        }
        table['/'] = slashBit;
        return table;
    }();
    unsigned seenBits = 0;
    unsigned repeatedBits = 0;
    unsigned previousBits = 0;
    for (const char c : key) {
        const unsigned bits = bitsByCharacter[static_cast<unsigned char>(c)];
        seenBits |= bits;
        repeatedBits |= bits & std::exchange(previousBits, bits);
    }
    const bool hasDoubleSlash = (repeatedBits & slashBit) != 0;
    const bool hasSpecialCharacter = (seenBits & specialBit) != 0;
    if (key.empty() || key.front() == '/') {
        return key.empty() ? "it is empty" : "it starts with a slash";
    }
    if (hasDoubleSlash || key.back() == '/') {
        return hasDoubleSlash ? "it has an empty chunk" : "it ends with a slash";
    }
    return hasSpecialCharacter && !(contains(key, '*') && parseKeySet(key))
               ? "it has #, ?, or a $ or * that is not part of a wildcard"
               : "";
}

const KeySyntax keySyntax{'/', "chunk", "*", "**", "", "$*", false, '@', false, validateKey, parseKeySet};

std::optional<Diagnostic> checkChunk(const Segment& chunk, bool isLast) {
    const std::string& text = chunk.text;
    if (auto foreignWildcardDiagnostic = checkForeignWildcard(
            chunk, isLast, keySyntax, text == "#" ? Severity::Error : Severity::Warning)) {
        return foreignWildcardDiagnostic;
    }
    for (std::size_t i = 0; chunk.kind == Kind::Literal && i < text.size(); ++i) {
        const std::size_t offset = chunk.span.begin + i;
        if (!isSpecialCharacter(text[i])) {
            continue;
        }
        if (text[i] == '*') {
            const std::size_t end = std::min(text.find_first_not_of('*', i), text.size());
            return makeError("star-in-chunk", {offset, chunk.span.begin + end},
                             "* and ** must be a whole chunk. Inside a chunk the wildcard is $*.")
                .attachFix("Write $*", "$*");
        }
        if (text[i] != '$') {
            return makeError("forbidden-character", {offset, offset + 1},
                             std::format("A key expression cannot have \"{}\".", text[i]));
        }
        if (text[++i] != '*') {
            return makeError("lone-dollar", {offset, offset + 1}, "$ is allowed only in the wildcard $*.")
                .attachFix("Write $*", "$*");
        }
    }
    return std::nullopt;
}

// Returns the literal fragments before, between and after the runs of $*.
std::vector<std::string> splitGlobFragments(std::string_view chunk) {
    std::vector<std::string> fragments;
    const std::vector<std::string_view> parts = splitString(chunk, '$');
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const std::string_view fragment = parts[i].substr(i == 0 ? 0 : 1);
        if (!fragment.empty() || i == 0 || i + 1 == parts.size()) {
            fragments.emplace_back(fragment);
        }
    }
    return fragments;
}

// Collapses each run of $* into one. A chunk that is only $* becomes *.
std::string normalizeChunk(std::string_view chunk) {
    const std::string text =
        contains(chunk, "$*$*") ? joinStrings(splitGlobFragments(chunk), "$*") : std::string(chunk);
    return text == "$*" ? "*" : text;
}

void normalizeGlobSegment(Segment& chunk) {
    if (chunk.kind != Kind::Literal || !contains(chunk.text, '$')) {
        return;
    }
    chunk.text = normalizeChunk(chunk.text);
    if (chunk.text == "*") {
        chunk.kind = Kind::One;
    } else if (!chunk.text.starts_with('@')) {
        chunk.kind = Kind::Glob;
        chunk.fragments = splitGlobFragments(chunk.text);
    }
}

// Does not reorder or merge chunks, so that the spans in explanations refer to `text`.
std::optional<KeyPattern> parseKeyExpression(std::string_view text, Diagnostics& diagnostics) {
    KeyPattern pattern{&keySyntax, splitSegments(text, 0, keySyntax)};
    rejectEmptySegments(pattern.segments, keySyntax, diagnostics);
    for (const Segment& chunk : pattern.segments) {
        if (auto diagnostic = checkChunk(chunk, &chunk == &pattern.segments.back())) {
            diagnostics.push_back(std::move(*diagnostic));
        }
    }
    if (findFirstError(diagnostics) != nullptr) {
        return std::nullopt;
    }
    std::ranges::for_each(pattern.segments, normalizeGlobSegment);
    return pattern;
}

std::optional<KeyPattern> parseKeySet(std::string_view key) {
    Diagnostics ignoredDiagnostics;
    return parseKeyExpression(key, ignoredDiagnostics);
}

// In canonical form, each run of wildcard chunks has every * first, followed by at most one **.
std::string canonicalizeRule(std::string_view text, Semantics /*semantics*/) {
    if (!contains(text, '$') && !contains(text, "**/*")) {
        return std::string(text);
    }
    std::string out;
    out.reserve(text.size() + 1);
    bool hasPendingDoubleStar = false;
    for (const std::string_view sourceChunk : splitString(text, '/')) {
        const std::string chunk = normalizeChunk(sourceChunk);
        if (chunk == "**") {
            hasPendingDoubleStar = true;
            continue;
        }
        if (chunk != "*" && std::exchange(hasPendingDoubleStar, false)) {
            out += "**/";
        }
        out.append(chunk).push_back('/');
    }
    out += hasPendingDoubleStar ? "**/" : "";
    out.pop_back();
    return out;
}

LoweringResult lowerRule(std::string_view text, Semantics semantics) {
    LoweringResult lowered;
    auto pattern = parseKeyExpression(text, lowered.diagnostics);
    if (!pattern) {
        return lowered;
    }
    for (const Segment& chunk : pattern->segments) {
        if (chunk.kind == Kind::Literal && contains(chunk.text, '$')) {
            lowered.diagnostics.push_back(makeWarning("never-matches", chunk.span,
                                                      "A chunk that starts with @ is verbatim, so this $* is "
                                                      "not a wildcard and the rule never matches."));
        }
    }
    if (std::string canonicalText = canonicalizeRule(text, semantics); canonicalText != text) {
        lowered.diagnostics.push_back(
            makeNote("not-canonical", {0, text.size()},
                     "Valid, but not canonical: Zenoh's strict constructor rejects this form.")
                .attachFix("Use the canonical form", std::move(canonicalText)));
    }
    checkStrayCharacters(text, lowered.diagnostics);
    lowered.matcher = std::move(*pattern);
    return lowered;
}

bool recognizesRule(std::string_view text) {
    return isPossibleKeyRule(text) && (hasSegment(text, '/', "**") || contains(text, "$*") ||
                                       (contains(text, '/') && hasSegment(text, '/', "*")));
}

} // namespace

const Dialect& getDialect() {
    static const Dialect zenoh{"zenoh",
                               "Zenoh",
                               lowerRule,
                               canonicalizeRule,
                               [](std::string_view text) { return tokenizeKeyRule(text, keySyntax); },
                               recognizesRule,
                               false,
                               &keySyntax};
    return zenoh;
}

} // namespace matchbench::zenoh
