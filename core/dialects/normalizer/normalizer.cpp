#include "core/dialects/normalizer/normalizer.h"

#include "core/dialects/normalizer/filter.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>

namespace matchbench::normalizer {
namespace {

// Calls `visitFilter` if `text` contains exactly one filter and that filter is valid.
LoweringResult visitSingleFilter(std::string_view text, Semantics semantics,
                                 const std::function<void(const Filter&, LoweringResult&)>& visitFilter) {
    LoweringResult lowered;
    const auto values = readJsonValues(text);
    const auto filters = values.and_then(findFilters);
    if (!filters) {
        lowered.diagnostics.push_back(filters.error());
    } else if (filters->size() > 1) {
        const std::size_t secondFilterOffset = (*filters)[1]->span.begin;
        lowered.diagnostics.push_back(makeError(
            "several-rules", {secondFilterOffset, secondFilterOffset + 1},
            std::format("The text contains {} filters; each must be a separate rule.", filters->size())));
    } else if (const auto filter = parseFilter(*filters->front(), semantics, lowered)) {
        visitFilter(*filter, lowered);
    }
    return lowered;
}

LoweringResult lowerRule(std::string_view text, Semantics semantics) {
    return visitSingleFilter(text, semantics, [](const Filter& filter, LoweringResult& out) {
        out.matcher = lowerFilter(filter);
    });
}

std::string canonicalizeRule(std::string_view text, Semantics semantics) {
    std::string printed;
    visitSingleFilter(text, semantics,
                      [&](const Filter& filter, LoweringResult&) { printed = printFilter(filter); });
    return printed;
}

std::vector<RuleFragment> splitFilters(std::string_view text) {
    std::vector<RuleFragment> fragments;
    const auto values = readJsonValues(text);
    for (const Literal* filter : values.and_then(findFilters).value_or(std::vector<const Literal*>())) {
        fragments.push_back({getFilterName(*filter), filter->span});
    }
    const bool isSingleTopLevelFilter = fragments.size() == 1 && fragments[0].span == values->front().span;
    return isSingleTopLevelFilter ? std::vector<RuleFragment>() : fragments;
}

Tokens tokenizeRule(std::string_view text) {
    return tokenizeLiteral(text, Syntax::Json);
}

bool recognizesRule(std::string_view text) {
    return contains(text, "\"className\"");
}

struct CursorContext {
    std::string_view memberName; // The member whose value contains the cursor; empty at a member name.
    std::string_view objectName; // The member name of the enclosing object, or "[" in an array.
    FilterClass filterClass = FilterClass::Skipped;
};

CursorContext getCursorContext(std::string_view text, std::size_t offset) {
    std::vector<CursorContext> contextStack(1);
    for (const Token& token : tokenizeRule(text.substr(0, offset))) {
        const std::string_view tokenText = token.span.getSubstring(text);
        const std::string_view content =
            tokenText.substr(1, tokenText.size() - std::min<std::size_t>(2, tokenText.size()));
        CursorContext& context = contextStack.back();
        if (tokenText == "{" || tokenText == "[") {
            contextStack.push_back({tokenText == "[" ? context.memberName : "",
                                    tokenText == "[" ? "[" : context.memberName, context.filterClass});
        } else if ((tokenText == "}" || tokenText == "]") && contextStack.size() > 1) {
            contextStack.pop_back();
        } else if (token.role == TokenRole::Name) {
            context.memberName = content;
        } else if (tokenText == "," && context.objectName != "[") {
            context.memberName = {};
        } else if (token.role == TokenRole::String && context.memberName == "className") {
            context.filterClass = parseFilterClass(content);
        }
    }
    return contextStack.back();
}

bool expectsFieldAt(std::string_view text, std::size_t offset) {
    const std::string_view name = getCursorContext(text, offset).memberName;
    return name == "dimension" || name == "dimensions" || name == "firstComparableDimension" ||
           name == "secondComparable";
}

std::vector<std::string> getKeywordCompletions(std::string_view text, std::size_t offset) {
    const CursorContext context = getCursorContext(text, offset);
    std::vector<std::string> keywords;
    if (context.memberName == "className") {
        for (const std::string_view name : filterNames) {
            keywords.push_back(quoteJsonString(std::string(packagePrefix).append(name)));
        }
    } else if (context.memberName == "condition") {
        keywords = {"\"GREATER\"", "\"LOWER\""};
    } else if (context.memberName == matchProperty) {
        keywords = {"true", "false"};
    } else if (context.memberName.empty() && context.objectName == "properties") {
        std::ranges::transform(getPropertyNames(context.filterClass), std::back_inserter(keywords),
                               quoteJsonString);
        keywords.push_back(quoteJsonString(matchProperty));
    } else if (context.memberName.empty()) {
        keywords = {"\"name\"", "\"className\"", "\"properties\""};
    }
    return keywords;
}

constexpr ContentSyntax contentSyntax{
    Syntax::Json,          Equality::Typed,   [](ValueView value) { return toJson(value); },
    formatField,           formatCondition,   joinFilters,
    getKeywordCompletions, expectsFieldAt,    rewriteFilter,
    removeFilterNegation,  copyFilterIdentity};

} // namespace

const Dialect& getDialect() {
    static const Dialect normalizer{"normalizer",   "Normalizer", lowerRule, canonicalizeRule, tokenizeRule,
                                    recognizesRule, true,         nullptr,   &contentSyntax,   splitFilters};
    return normalizer;
}

} // namespace matchbench::normalizer
