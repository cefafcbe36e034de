// Extracts filters from a sequence of JSON values, an array or a single-stream plan.
#include "core/dialects/normalizer/filter.h"

#include "core/text/strings.h"

#include <expected>

namespace matchbench::normalizer {
namespace {

using FiltersResult = std::expected<std::vector<const Literal*>, Diagnostic>;

FiltersResult extractPlanFilters(const Literal& plan) {
    const Literal& streams = *plan.findMember("streams");
    const auto makePlanError = [&](Span span, std::string_view reason) {
        return std::unexpected(makeError(
            "whole-plan", span,
            std::string(reason) + ", so its filters may not all receive the unmodified input messages. "
                                  "Open it as a rule file to run it as a plan."));
    };
    if (streams.kind != Kind::Object || streams.items.size() != 2) {
        return makePlanError({streams.span.begin, streams.span.begin + 1},
                             "This plan does not have exactly one stream");
    }
    std::vector<const Literal*> filters;
    const Literal emptyLiteral;
    const Literal* funcs = streams.items[1].findMember("funcs");
    const Literal* sinks = streams.items[1].findMember("sinks");
    for (const Literal& function : (funcs != nullptr ? *funcs : emptyLiteral).items) {
        const Literal* className = function.findMember("className");
        if (className != nullptr && (parseFilterClass(className->text) == FilterClass::Mapper ||
                                     isUserDefinedClass(className->text))) {
            return makePlanError(className->span, "This function may rewrite messages");
        }
        filters.push_back(&function);
    }
    for (const Literal& sink : (sinks != nullptr ? *sinks : emptyLiteral).items) {
        const Literal* filter = sink.findMember("filter");
        const Literal* partitionBy = sink.findMember("partitionBy");
        if (filter == nullptr || filter->kind == Kind::Null) {
            continue;
        }
        if (partitionBy != nullptr && partitionBy->kind != Kind::Null && partitionBy->text != keyDimension) {
            return makePlanError(partitionBy->span,
                                 "This sink's partitionBy changes the key before its filter runs");
        }
        filters.push_back(filter);
    }
    return filters;
}

} // namespace

std::expected<std::vector<Literal>, Diagnostic> readJsonValues(std::string_view text) {
    std::vector<Literal> values;
    std::size_t offset = 0;
    do {
        auto value = readLiteralAt(text, offset, Syntax::Json);
        if (!value) {
            return std::unexpected(std::move(value.error()));
        }
        offset = skipWhitespaceAndComments(text, value->span.end, Syntax::Json);
        values.push_back(std::move(*value));
        if (text.substr(offset).starts_with(',')) {
            offset = skipWhitespaceAndComments(text, offset + 1, Syntax::Json);
        }
    } while (offset < text.size());
    return values;
}

FiltersResult findFilters(const std::vector<Literal>& values) {
    std::vector<const Literal*> filters;
    for (const Literal& value : values) {
        if (value.findMember("streams") != nullptr && value.findMember("className") == nullptr) {
            const FiltersResult planFilters = extractPlanFilters(value);
            if (!planFilters) {
                return planFilters;
            }
            filters.insert(filters.end(), planFilters->begin(), planFilters->end());
        } else if (value.kind == Kind::Array && value.items.size() > 1) {
            for (const Literal& item : value.items) {
                filters.push_back(&item);
            }
        } else {
            filters.push_back(&value);
        }
    }
    if (filters.empty()) {
        return std::unexpected(makeError("no-filter", {values[0].span.begin, values[0].span.begin + 1},
                                         "This plan has no filter."));
    }
    return filters;
}

std::string getFilterName(const Literal& filter) {
    const Literal* name = filter.findMember("name");
    return name != nullptr ? name->text : "";
}

} // namespace matchbench::normalizer
