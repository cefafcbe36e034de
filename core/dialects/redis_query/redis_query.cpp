#include "core/dialects/redis_query/redis_query.h"

#include "core/redis/lua/tokens.h"
#include "core/redis/query.h"
#include "core/text/strings.h"

namespace matchbench::redis_query {
namespace {

Tokens tokenizeRule(std::string_view text) {
    Diagnostics ignoredDiagnostics;
    const Query query = parseQueryLeniently(text, ignoredDiagnostics);
    const std::size_t scriptOffset = query.scriptSpan.begin;
    Tokens tokens{{{0, scriptOffset}, TokenRole::Wildcard}};
    for (const Token& token : tokenizeLua(query.script)) {
        tokens.push_back({{scriptOffset + token.span.begin, scriptOffset + token.span.end}, token.role});
    }
    std::size_t offset = query.scriptSpan.end;
    for (const Placeholder& placeholder : query.placeholders) {
        tokens.push_back({{offset, placeholder.keySpan.begin}, TokenRole::Wildcard});
        tokens.push_back({placeholder.keySpan, TokenRole::Name});
        tokens.push_back({{placeholder.keySpan.end, placeholder.typeSpan.begin}, TokenRole::Punctuation});
        tokens.push_back({placeholder.typeSpan, TokenRole::Keyword});
        offset = placeholder.typeSpan.end;
    }
    tokens.push_back({{offset, text.size()}, TokenRole::Wildcard});
    return tokens;
}

LoweringResult lowerRule(std::string_view text, Semantics /*semantics*/) {
    LoweringResult lowered;
    parseQuery(text, lowered.diagnostics);
    return lowered;
}

std::string canonicalizeRule(std::string_view text, Semantics /*semantics*/) {
    Diagnostics ignoredDiagnostics;
    Query query = parseQueryLeniently(text, ignoredDiagnostics);
    if (!query.placeholders.empty()) {
        query.script = joinLuaLines(query.script);
    }
    return formatQuery(query);
}

bool recognizesRule(std::string_view text) {
    return contains(text, "\"||\"") || contains(text, "redis.call(");
}

} // namespace

const Dialect& getDialect() {
    static const Dialect redisQuery{"redis-query",    "Redis query", lowerRule,
                                    canonicalizeRule, tokenizeRule,  recognizesRule};
    return redisQuery;
}

} // namespace matchbench::redis_query
