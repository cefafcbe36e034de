#include "core/redis/query.h"

#include "core/redis/keyspace_source.h"
#include "core/redis/lua/syntax.h"
#include "core/redis/lua/tokens.h"
#include "core/text/similarity.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <set>

namespace matchbench {
namespace {

constexpr std::string_view querySeparator = "\"||\"";

// Finds the last sequence of pipes and whitespace in [begin, end) that is adjacent to a double quote. The
// span includes the adjacent quotes.
std::optional<Span> findLastSeparator(std::string_view text, std::size_t begin, std::size_t end) {
    for (std::size_t pipeOffset = text.substr(0, end).rfind('|');
         pipeOffset != notFound && pipeOffset >= begin;) {
        const std::size_t previousOffset = text.find_last_not_of("| \t\r\n", pipeOffset);
        const std::size_t nextOffset = text.substr(0, end).find_first_not_of("| \t\r\n", pipeOffset);
        const bool hasClosingQuote =
            previousOffset != notFound && previousOffset >= begin && text[previousOffset] == '"';
        const bool hasOpeningQuote = nextOffset != notFound && text[nextOffset] == '"';
        if (hasClosingQuote || hasOpeningQuote) {
            return Span{hasClosingQuote ? previousOffset : std::max(begin, previousOffset + 1),
                        hasOpeningQuote ? nextOffset + 1 : std::min(nextOffset, end)};
        }
        pipeOffset = previousOffset == notFound ? notFound : text.rfind('|', previousOffset);
    }
    return std::nullopt;
}

// A malformed separator may be part of the script, so the `fragment` after one must meet stricter conditions.
bool isPlaceholder(std::string_view fragment, bool followsValidSeparator, bool isLast) {
    const bool hasNoLuaPunctuation = fragment.find_first_of("()'\"\n=") == notFound;
    return followsValidSeparator ? isLast || hasNoLuaPunctuation || contains(fragment, "::")
                                 : hasNoLuaPunctuation && (isLast || contains(fragment, ':'));
}

Placeholder parsePlaceholder(std::string_view text, Span span, Diagnostics& diagnostics) {
    const std::string_view fragment = span.getSubstring(text);
    const std::size_t doubleColonOffset = fragment.rfind("::");
    const std::size_t colonOffset = doubleColonOffset != notFound ? doubleColonOffset : fragment.rfind(':');
    if (colonOffset == notFound) {
        diagnostics.push_back(makeError("missing-type", span,
                                        std::format("The placeholder {} has no type. Expected KEY::TYPE.",
                                                    quoteExcerpt(fragment)))
                                  .attachFix("Add ::STRING", std::string(fragment) + "::STRING"));
        return {std::string(fragment), FieldType::String, span, {span.end, span.end}};
    }
    Placeholder placeholder{std::string(fragment.substr(0, colonOffset)),
                            FieldType::String,
                            {span.begin, span.begin + colonOffset},
                            {span.begin + colonOffset + (doubleColonOffset != notFound ? 2 : 1), span.end}};
    if (doubleColonOffset == notFound) {
        diagnostics.push_back(makeError("single-colon", {placeholder.keySpan.end, placeholder.typeSpan.begin},
                                        "Expected \"::\" between the key and its type, found \":\".")
                                  .attachFix("Write ::", "::"));
    }
    if (colonOffset == 0) {
        diagnostics.push_back(makeError("empty-key", span, "The placeholder has no key."));
    }
    const std::string_view typeName = placeholder.typeSpan.getSubstring(text);
    if (const auto type = parseFieldType(typeName)) {
        placeholder.type = *type;
        if (*type == FieldType::Boolean) {
            diagnostics.push_back(
                makeWarning("undocumented-type", placeholder.typeSpan,
                            "BOOLEAN is in the component's examples, but not in its list of types."));
        }
        return placeholder;
    }
    const std::string upperCaseName = toUpperCase(typeName);
    const auto* const prefixMatch = std::ranges::find_if(fieldTypeNames, [&](std::string_view candidate) {
        return !upperCaseName.empty() && candidate.starts_with(upperCaseName);
    });
    const std::string suggestion(prefixMatch != fieldTypeNames.end()
                                     ? *prefixMatch
                                     : findClosestMatch(typeName, fieldTypeNames)
                                           .value_or(upperCaseName == "NUMBER" ? "DOUBLE" : "STRING"));
    diagnostics.push_back(
        makeError("unknown-type", placeholder.typeSpan,
                  std::format("{} is not a type. Use INTEGER, LONG, FLOAT, DOUBLE, STRING or BYTE_ARRAY.",
                              quoteExcerpt(typeName)))
            .attachFix("Write " + suggestion, suggestion));
    return placeholder;
}

Diagnostic makeSeparatorError(std::string_view text, Span span) {
    const std::string_view separatorText = span.getSubstring(text);
    const auto makeFixableError = [&](std::string code, std::string message) {
        return makeError(std::move(code), span, std::move(message))
            .attachFix("Write \"||\"", std::string(querySeparator));
    };
    if (!separatorText.starts_with('"') || !separatorText.ends_with('"')) {
        return makeFixableError("missing-quote", "Each part of a query must be enclosed in double quotes.");
    }
    if (const auto pipeCount = std::ranges::count(separatorText, '|'); pipeCount != 2) {
        return makeFixableError(
            "single-bar",
            std::format("Expected 2 pipes (||) between the parts of a query, found {}.", pipeCount));
    }
    return makeFixableError("spaced-separator", "Whitespace is not allowed in the separator \"||\".");
}

// Returns the span between the outermost quotes.
Span findQuotedContent(std::string_view text, Diagnostics& diagnostics) {
    Span span = computeSpan(trimWhitespace(text), text);
    for (const bool isOpening : {true, false}) {
        const std::size_t boundary = isOpening ? span.begin : span.end;
        const std::size_t offset = span.empty() || isOpening
                                       ? span.begin
                                       : std::max(span.begin, findCharacterStart(text, span.end - 1));
        const Character character = span.empty() ? Character{0, 0} : decodeCharacterAt(text, offset);
        const bool isCurly = toAsciiQuote(character.codePoint).has_value();
        if (character.codePoint != '"') {
            diagnostics.push_back(
                makeError(
                    isCurly ? "curly-quote" : "missing-quote",
                    isCurly ? Span{offset, offset + character.size} : Span{boundary, boundary},
                    std::format("A query {} with a straight double quote.", isOpening ? "starts" : "ends"))
                    .attachFix(isCurly ? "Straighten the quote" : "Add the quote", "\""));
        }
        if (character.codePoint == '"' || isCurly) {
            (isOpening ? span.begin : span.end) = isOpening ? offset + character.size : offset;
        }
    }
    return span;
}

void rejectDuplicateKeys(const Query& query, Diagnostics& diagnostics) {
    std::set<std::string_view> seenKeys;
    std::size_t previousEnd = query.scriptSpan.end;
    for (const Placeholder& placeholder : query.placeholders) {
        if (!seenKeys.insert(placeholder.key).second) {
            diagnostics.push_back(makeError(
                "repeated-key", placeholder.keySpan,
                std::format("Duplicate placeholder for the key {}.", quoteExcerpt(placeholder.key))));
            diagnostics.back().fix =
                Fix{"Remove this placeholder", {{previousEnd, placeholder.typeSpan.end}, ""}};
        }
        previousEnd = placeholder.typeSpan.end;
    }
}

void warnAboutScriptInputs(const Query& query, Diagnostics& diagnostics) {
    for (const Token& token : tokenizeLua(query.script)) {
        if (const std::string_view name = token.span.getSubstring(query.script);
            name == "KEYS" || name == "ARGV") {
            diagnostics.push_back(makeWarning(
                "script-inputs",
                {query.scriptSpan.begin + token.span.begin, query.scriptSpan.begin + token.span.end},
                "An exported query has no KEYS or ARGV. Write their values into the script before exporting "
                "it."));
            return;
        }
    }
}

// Uses decimal escapes, so that the script contains no characters of the query separator.
std::string quoteLuaString(std::string_view text) {
    std::string out = "'";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        out += byte < ' ' || contains("'\"\\|", c) ? std::format("\\{:03}", byte) : std::string(1, c);
    }
    return out + '\'';
}

} // namespace

bool isPlainScript(std::string_view text) {
    const std::string_view content = trimWhitespace(text);
    if (content.empty() || content.starts_with('"') ||
        toAsciiQuote(decodeCharacterAt(content, 0).codePoint)) {
        return content.empty();
    }
    // A query that lacks its opening quote still ends with a placeholder.
    const std::size_t separatorOffset = content.rfind("||");
    const std::string_view suffix = separatorOffset == notFound ? "" : content.substr(separatorOffset);
    return !contains(suffix, "::") || suffix.find_first_of("()'\n=") != notFound;
}

bool isValidPlaceholderKey(std::string_view key) {
    Diagnostics diagnostics;
    const Query query = parseQueryLeniently(formatQuery({"", {}, {{std::string(key)}}}), diagnostics);
    return isUtf8(key) && diagnostics.empty() && query.placeholders.size() == 1 &&
           query.placeholders.front().key == key;
}

Query parseQueryLeniently(std::string_view text, Diagnostics& diagnostics) {
    if (isPlainScript(text)) {
        return {std::string(text), {0, text.size()}};
    }
    Query query{{}, findQuotedContent(text, diagnostics)};
    Span& rest = query.scriptSpan;
    while (const auto separatorSpan = findLastSeparator(text, rest.begin, rest.end)) {
        const bool isValidSeparator = separatorSpan->getSubstring(text) == querySeparator;
        const Span fragmentSpan{separatorSpan->end, rest.end};
        if (!isPlaceholder(fragmentSpan.getSubstring(text), isValidSeparator, query.placeholders.empty())) {
            break;
        }
        if (!isValidSeparator) {
            diagnostics.push_back(makeSeparatorError(text, *separatorSpan));
        }
        query.placeholders.push_back(parsePlaceholder(text, fragmentSpan, diagnostics));
        rest.end = separatorSpan->begin;
    }
    std::ranges::reverse(query.placeholders);
    query.script = rest.getSubstring(text);
    if (query.placeholders.empty()) {
        diagnostics.push_back(
            makeError("no-placeholder", {rest.end, rest.end},
                      "A query needs a \"KEY::TYPE\" placeholder for each field of its records.")
                .attachFix("Add a placeholder", std::string(querySeparator) + "field::STRING"));
    }
    rejectDuplicateKeys(query, diagnostics);
    return query;
}

std::optional<Query> parseQuery(std::string_view text, Diagnostics& diagnostics) {
    Query query = parseQueryLeniently(text, diagnostics);
    const std::size_t scriptOffset = query.scriptSpan.begin;
    if (const std::size_t offset = std::min(query.script.find('"'), query.script.find("||"));
        offset != notFound && !isPlainScript(text)) {
        diagnostics.push_back(makeWarning(
            "separator-in-script",
            {scriptOffset + offset, scriptOffset + offset + (query.script[offset] == '"' ? 1 : 2)},
            "The format documents no escape for \" or || in a script, so the "
            "component may split the query here. Use single quotes."));
    }
    if (!query.placeholders.empty()) {
        warnAboutScriptInputs(query, diagnostics);
    }
    for (auto diagnostic :
         {checkShebang(query.script, ServerVersion()),
          findFirstError(diagnostics) == nullptr ? checkLuaSyntax(query.script) : std::nullopt}) {
        if (diagnostic) {
            diagnostic->span = {scriptOffset + diagnostic->span.begin, scriptOffset + diagnostic->span.end};
            if (diagnostic->fix) {
                diagnostic->fix->edit.span = diagnostic->span;
            }
            diagnostics.push_back(std::move(*diagnostic));
        }
    }
    return findFirstError(diagnostics) == nullptr ? std::optional(std::move(query)) : std::nullopt;
}

std::string formatQuery(const Query& query) {
    if (query.placeholders.empty()) {
        return query.script;
    }
    std::string text = '"' + query.script;
    for (const Placeholder& placeholder : query.placeholders) {
        text += std::format("{}{}::{}", querySeparator, placeholder.key, getFieldTypeName(placeholder.type));
    }
    return text + '"';
}

std::optional<std::string> generateHashQuery(const Message& message) {
    const std::vector<std::string> fields = extractHashFields(message);
    if (fields.empty()) {
        return std::nullopt;
    }
    Query query{std::format("return redis.call('HGETALL', {})", quoteLuaString(*message.key))};
    for (std::size_t i = 0; i < fields.size(); i += 2) {
        if (!std::ranges::contains(query.placeholders, fields[i], &Placeholder::key)) {
            query.placeholders.push_back({fields[i], inferFieldType(fields[i + 1])});
        }
    }
    return formatQuery(query);
}

} // namespace matchbench
