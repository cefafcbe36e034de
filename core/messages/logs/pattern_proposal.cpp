#include "core/messages/logs/pattern_proposal.h"

#include "core/messages/logs/line_regex.h"
#include "core/text/literal.h"
#include "core/text/strings.h"

#include <algorithm>
#include <array>
#include <format>

namespace matchbench {
namespace {

// Escapes `text`, except that any number matches a number and any whitespace matches whitespace.
std::string generalizeText(std::string_view text) {
    std::string regex;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (isDigit(c)) {
            regex += regex.ends_with("\\d+") ? "" : "\\d+";
        } else if (c == '\t' ||
                   (c == ' ' && (text.substr(i + 1).starts_with(' ') || regex.ends_with("\\s+")))) {
            regex += regex.ends_with("\\s+") ? "" : "\\s+";
        } else {
            regex.append(contains("\\^$.|?*+()[]{}", c) ? "\\" : "").push_back(c);
        }
    }
    return regex;
}

// In order of preference: the label before the key, then its position among the fields.
std::vector<std::string> proposeKeyPrefixes(std::string_view before) {
    if (before.empty()) {
        return {"^"};
    }
    std::vector<std::string> prefixes;
    std::size_t labelEnd = before.size();
    while (labelEnd > 0 && !isWordCharacter(before[labelEnd - 1])) {
        --labelEnd;
    }
    std::size_t labelBegin = labelEnd;
    while (labelBegin > 0 && isWordCharacter(before[labelBegin - 1])) {
        --labelBegin;
    }
    if (labelBegin < labelEnd && isLetter(before[labelEnd - 1])) {
        prefixes.push_back("\\b" + generalizeText(before.substr(labelBegin)));
    }
    const std::size_t delimiterOffset = before.find_last_of(" \t,;|");
    if (delimiterOffset == notFound) {
        prefixes.push_back("^" + generalizeText(before));
        return prefixes;
    }
    const char delimiter = before[delimiterOffset];
    std::vector<std::string_view> fields = splitString(before.substr(0, delimiterOffset), delimiter);
    std::string field = std::format("[^{}]*{}", delimiter == '\t' ? "\\t" : std::string(1, delimiter),
                                    delimiter == '\t' ? "\\t" : generalizeText({&delimiter, 1}));
    if (delimiter == ' ') {
        std::erase(fields, "");
        field = "[^ ]+ +";
    }
    prefixes.push_back(std::format("^ *(?:{}){{{}}}{}", field, fields.size(),
                                   generalizeText(before.substr(delimiterOffset + 1))));
    return prefixes;
}

// The JSON value in `after`, or else the text after a payload label or after the punctuation that ends the
// key.
Span findPayloadSpan(std::string_view after) {
    if (const std::size_t offset = after.find('{'); offset != notFound) {
        if (const auto value = readLiteralAt(after, offset, Syntax::Json, 0)) {
            return value->span;
        }
    }
    std::size_t labelEnd = 0;
    const std::string lowerCaseText = toLowerCase(after);
    for (const std::string_view label :
         std::array<std::string_view, 6>{"payload", "message", "data", "value", "body", "msg"}) {
        const std::size_t offset = lowerCaseText.find(label);
        if (labelEnd == 0 && offset != notFound && offset + label.size() < after.size() &&
            contains(":=\" ", after[offset + label.size()])) {
            labelEnd = offset + label.size();
        }
    }
    std::size_t begin = std::min(after.find_first_not_of(" \t:=,;|'\")]>", labelEnd), after.size());
    begin += after.substr(begin).starts_with("-> ") ? 3 : 0;
    const bool isQuoted = begin > 0 && begin < after.size() && contains("'\"", after[begin - 1]);
    const std::size_t closingQuote = isQuoted ? after.rfind(after[begin - 1]) : notFound;
    return {begin, closingQuote != notFound && closingQuote >= begin ? closingQuote : after.size()};
}

std::string proposeKeyAndPayload(std::string_view key, std::string_view after) {
    const Span payload = findPayloadSpan(after);
    if (payload.begin == after.size()) {
        return std::format("(?<key>.+){}$", generalizeText(after));
    }
    const std::string_view gap = after.substr(0, payload.begin);
    const std::string_view suffix = after.substr(payload.end);
    const bool endsAtSpace = isSpace(after[0]) && key.find_first_of(" \t") == notFound;
    // Text between the key and the payload label, such as a client name, varies from line to line.
    const std::size_t firstSpace = gap.find(' ');
    const std::size_t labelOffset = gap.size() < 4 ? notFound : gap.rfind(' ', gap.size() - 4);
    const std::string gapRegex = labelOffset != notFound && labelOffset > firstSpace
                                     ? generalizeText(gap.substr(0, firstSpace + 1)) + ".*?" +
                                           generalizeText(gap.substr(labelOffset + 1))
                                     : generalizeText(gap);
    return std::format("(?<key>{}){}(?<payload>.*){}$", endsAtSpace ? "\\S+" : ".+?", gapRegex,
                       generalizeText(suffix));
}

// Returns the number of `lines` that `pattern` matches, or 0 unless it captures `keySpan` in `line`.
std::size_t countPatternMatches(const std::string& pattern, std::string_view line, Span keySpan,
                                std::span<const std::string_view> lines) {
    const auto regex = LineRegex::compile(pattern);
    const auto key = regex ? regex->search(line).getGroup(1) : std::nullopt;
    if (!key || computeSpan(*key, line) != keySpan) {
        return 0;
    }
    return 1 + static_cast<std::size_t>(std::ranges::count_if(
                   lines, [&](std::string_view other) { return static_cast<bool>(regex->search(other)); }));
}

} // namespace

std::string proposeLinePattern(std::string_view line, Span keySpan,
                               std::span<const std::string_view> sampleLines) {
    const std::string_view before = line.substr(0, keySpan.begin);
    const std::string rest = proposeKeyAndPayload(keySpan.getSubstring(line), line.substr(keySpan.end));
    std::string bestPattern = '^' + generalizeText(before) + rest;
    // A position also fits lines that are not messages, so a label that recurs is preferred.
    for (const std::string& prefix : proposeKeyPrefixes(before)) {
        const std::size_t matchCount = countPatternMatches(prefix + rest, line, keySpan, sampleLines);
        if (matchCount > 0) {
            bestPattern = prefix + rest;
        }
        if (matchCount > 2 ||
            (matchCount > 0 &&
             contains(before.substr(before.size() - std::min<std::size_t>(before.size(), 3)), '='))) {
            break;
        }
    }
    return bestPattern;
}

} // namespace matchbench
