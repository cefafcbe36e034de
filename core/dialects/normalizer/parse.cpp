// Parses and validates a filter. The errors correspond to those that prevent Normalizer 0.7.4 from loading a
// plan.
#include "core/dialects/normalizer/filter.h"

#include "core/text/json_writer.h"
#include "core/text/similarity.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>

namespace matchbench::normalizer {
namespace {

constexpr std::array<std::string_view, 4> memberNames{"name", "className", "properties", "stores"};

class Parser {
public:
    Parser(Semantics semantics, LoweringResult& out) : m_semantics(semantics), m_out(out) {}

    Filter parse(const Literal& literal, bool isNested) {
        Filter filter{&literal};
        const Literal* className = literal.findMember("className");
        if (className == nullptr || className->kind != Kind::String) {
            if (!reportMisspelledMember(literal, "className", memberNames)) {
                addError("not-a-filter",
                         className != nullptr ? className->span : getOpeningDelimiterSpan(literal),
                         "A filter is a JSON object with a string \"className\" and its \"properties\".");
            }
            return filter;
        }
        checkMembers(literal, isNested);
        filter.filterClass = resolveClass(*className, isNested);
        if (filter.filterClass < FilterClass::Mapper) {
            checkProperties(filter, isNested);
        }
        return filter;
    }

private:
    static Span getOpeningDelimiterSpan(const Literal& literal) {
        return {literal.span.begin, literal.span.begin + 1};
    }

    Diagnostic& addDiagnostic(Severity severity, std::string code, Span span, std::string message) {
        return m_out.diagnostics.emplace_back(
            Diagnostic{severity, std::move(code), std::move(message), span});
    }
    Diagnostic& addError(std::string code, Span span, std::string message) {
        return addDiagnostic(Severity::Error, std::move(code), span, std::move(message));
    }
    static void attachFix(Diagnostic& diagnostic, std::string_view displayedText, std::string replacement) {
        diagnostic.fix =
            Fix{std::format("Write {}", displayedText), {diagnostic.span, std::move(replacement)}};
    }

    // Call if `expectedName` is absent. Reports a member of `object` whose name is a likely misspelling of
    // it, and returns whether there is one.
    bool reportMisspelledMember(const Literal& object, std::string_view expectedName,
                                std::span<const std::string_view> knownNames) {
        for (std::size_t i = 0; object.kind == Kind::Object && i < object.items.size(); i += 2) {
            const Literal& name = object.items[i];
            if (name.text != expectedName && findClosestMatch(name.text, knownNames) == expectedName) {
                attachFix(addError("misspelt-property", name.span,
                                   std::format("The engine needs \"{}\" here, not {}.", expectedName,
                                               quoteExcerpt(name.text))),
                          expectedName, quoteJsonString(expectedName));
                return true;
            }
        }
        return false;
    }

    void checkMembers(const Literal& literal, bool isNested) {
        for (std::size_t i = 0; i < literal.items.size(); i += 2) {
            const Literal& name = literal.items[i];
            const Literal& value = literal.items[i + 1];
            if (!std::ranges::contains(memberNames, name.text)) {
                Diagnostic& diagnostic = addDiagnostic(
                    isNested ? Severity::Warning : Severity::Error, "unknown-member", name.span,
                    std::format("{} {}",
                                name.text == matchProperty
                                    ? "__MATCH belongs inside \"properties\"."
                                    : std::format("A filter has no member {}.", quoteExcerpt(name.text)),
                                isNested ? "Here the engine ignores it." : "The plan would not load."));
                // Renaming to an existing name would override that member.
                if (const auto suggestion = findClosestMatch(name.text, memberNames);
                    suggestion && literal.findMember(*suggestion) == nullptr) {
                    attachFix(diagnostic, *suggestion, quoteJsonString(*suggestion));
                }
            } else if (name.text == "properties") {
                expectKind(&value, name.text, {Kind::Object, Kind::Null}, "an object");
            } else if (name.text == "stores" && !isNested) {
                expectKind(&value, name.text, {Kind::Array, Kind::Null}, "an array");
            } else if (name.text == "name" && !isNested) {
                expectKind(&value, name.text, KindSet{Kind::Array, Kind::Object}.getComplement(), "a string");
            }
        }
    }

    FilterClass resolveClass(const Literal& className, bool isNested) {
        const FilterClass filterClass = parseFilterClass(className.text);
        if (filterClass == FilterClass::Mapper) {
            addDiagnostic(isNested ? Severity::Error : Severity::Warning, "mapper", className.span,
                          "This class is a mapper: it rewrites messages, and is not a filter.");
        }
        if (filterClass != FilterClass::Skipped) {
            return filterClass;
        }
        // The manual's example contains this misspelling.
        const bool isManualTypo = className.text == std::string(packagePrefix) + "MultiValueFieldfilter";
        const bool isRejected = m_semantics == Semantics::Manual && !isManualTypo;
        Diagnostic& diagnostic =
            addDiagnostic(isRejected ? Severity::Error : Severity::Warning, "unknown-class", className.span,
                          std::format("Normalizer has no class {}{}. The engine would skip the filter{}.",
                                      quoteExcerpt(replaceAll(className.text, packagePrefix, "")),
                                      isManualTypo ? ", although its manual uses that name" : "",
                                      isNested ? "" : " and pass everything"));
        if (const auto suggestion = findClosestClassName(className.text)) {
            attachFix(diagnostic,
                      className.text.starts_with(packagePrefix) ? suggestion->substr(packagePrefix.size())
                                                                : *suggestion,
                      quoteJsonString(*suggestion));
        }
        if (isManualTypo) {
            m_out.semanticsNote = "The manual's MultiValueFieldfilter works as MultiValueFieldFilter; the "
                                  "engine knows no such class and skips it.";
        }
        return isManualTypo && m_semantics == Semantics::Manual ? FilterClass::MultiValueField
                                                                : FilterClass::Skipped;
    }

    void expectKind(const Literal* value, std::string_view name, KindSet allowedKinds,
                    std::string_view expectedDescription) {
        if (value == nullptr || allowedKinds.contains(value->kind)) {
            return;
        }
        Diagnostic& diagnostic = addError(
            "wrong-type", value->span,
            std::format("\"{}\" must be {}, not {}.", name, expectedDescription, describeKind(value->kind)));
        if (allowedKinds.contains(Kind::Boolean) && (value->text == "true" || value->text == "false")) {
            attachFix(diagnostic, value->text, value->text);
        } else if (allowedKinds.contains(Kind::String) && !value->text.empty()) {
            attachFix(diagnostic, quoteJsonString(value->text), quoteJsonString(value->text));
        } else if (allowedKinds.contains(Kind::Array) && !value->text.empty()) {
            attachFix(diagnostic, "it as a list", '[' + toJson(value->toValue().getView()) + ']');
        }
    }

    void requireProperty(const Filter& filter, std::string_view name, Severity severity = Severity::Error) {
        const Literal* properties = filter.source->findMember("properties");
        const bool isError = severity == Severity::Error;
        if (filter.findProperty(name) == nullptr &&
            !(isError && properties != nullptr &&
              reportMisspelledMember(*properties, name, getPropertyNames(filter.filterClass)))) {
            addDiagnostic(severity, "missing-property",
                          getOpeningDelimiterSpan(properties != nullptr ? *properties : *filter.source),
                          std::format("{} needs the property \"{}\"{}.",
                                      filterNames[static_cast<std::size_t>(filter.filterClass)], name,
                                      isError ? "" : ", though the plan loads without it"));
        }
    }

    void checkProperties(Filter& filter, bool isNested) {
        const Literal* properties = filter.source->findMember("properties");
        if (isNested && (properties == nullptr || properties->kind == Kind::Null)) {
            addError("missing-properties", getOpeningDelimiterSpan(*filter.source),
                     "Inside another function each filter needs \"properties\".");
            return;
        }
        const Literal* matchValue = properties != nullptr ? properties->findMember(matchProperty) : nullptr;
        expectKind(matchValue, matchProperty, {Kind::Boolean}, "true or false");
        filter.passesMatches = matchValue == nullptr || matchValue->text == "true";
        const std::size_t firstDiagnosticIndex = m_out.diagnostics.size();
        for (const std::string_view name : getPropertyNames(filter.filterClass)) {
            checkProperty(filter, name);
        }
        if (properties != nullptr) {
            checkUnknownProperties(filter, *properties, firstDiagnosticIndex);
        }
        if (const Literal* children = filter.findProperty("filters");
            children != nullptr && children->kind == Kind::Array &&
            (filter.filterClass == FilterClass::And || filter.filterClass == FilterClass::Or)) {
            for (const Literal& child : children->items) {
                filter.children.push_back(parse(child, true));
            }
        }
    }

    void checkProperty(const Filter& filter, std::string_view name) {
        const Literal* value = filter.findProperty(name);
        const FilterClass filterClass = filter.filterClass;
        if (name == "values" || name == "dimensions" || name == "filters") {
            expectKind(value, name, {Kind::Array}, "an array");
            requireProperty(filter, name, name == "filters" ? Severity::Error : Severity::Warning);
            if (value != nullptr && value->kind == Kind::Array && value->items.empty()) {
                addDiagnostic(Severity::Warning, "empty-list", value->span,
                              "With an empty list the predicate is always false.");
            }
        } else if (name == "secondComparable") {
            expectKind(value, name, {Kind::String, Kind::Integer, Kind::Float},
                       "a number or a dimension's name");
            requireProperty(filter, name);
            checkQuotedNumber(value);
        } else if (name != "value") {
            expectKind(value, name, {Kind::String}, "a string");
            if (name == "condition") {
                checkCondition(value);
            } else if (filterClass != FilterClass::Field && filterClass != FilterClass::MultiValueField) {
                requireProperty(filter, name,
                                filterClass == FilterClass::IsString || filterClass == FilterClass::IsList
                                    ? Severity::Warning
                                    : Severity::Error);
            }
        }
    }

    void checkQuotedNumber(const Literal* value) {
        const auto number = value != nullptr && value->kind == Kind::String
                                ? readLiteral(value->text, Syntax::Json, 0)
                                : Literal();
        if (number && (number->kind == Kind::Integer || number->kind == Kind::Float)) {
            attachFix(addDiagnostic(Severity::Warning, "quoted-number", value->span,
                                    "A string here is always a dimension's name, never a number."),
                      number->text, number->text);
        }
    }

    void checkCondition(const Literal* value) {
        const std::string keyword =
            value != nullptr && value->kind == Kind::String ? toUpperCase(value->text) : "GREATER";
        if (keyword != "GREATER" && keyword != "LOWER") {
            const std::string_view suggestion =
                keyword.starts_with('L') || keyword.starts_with('<') || keyword.starts_with('S') ? "LOWER"
                                                                                                 : "GREATER";
            attachFix(addError("bad-condition", value->span,
                               std::format("\"condition\" must be GREATER or LOWER, not {}.",
                                           quoteExcerpt(value->text))),
                      suggestion, quoteJsonString(suggestion));
        }
    }

    void checkUnknownProperties(const Filter& filter, const Literal& properties,
                                std::size_t firstDiagnosticIndex) {
        std::vector<std::string_view> knownNames(getPropertyNames(filter.filterClass).begin(),
                                                 getPropertyNames(filter.filterClass).end());
        knownNames.push_back(matchProperty);
        const std::size_t endDiagnosticIndex = m_out.diagnostics.size();
        for (std::size_t i = 0; properties.kind == Kind::Object && i < properties.items.size(); i += 2) {
            const Literal& name = properties.items[i];
            const auto propertyDiagnostics =
                std::span(m_out.diagnostics)
                    .subspan(firstDiagnosticIndex, endDiagnosticIndex - firstDiagnosticIndex);
            if (std::ranges::contains(knownNames, name.text) ||
                std::ranges::contains(propertyDiagnostics, name.span, &Diagnostic::span)) {
                continue;
            }
            Diagnostic& diagnostic =
                addDiagnostic(Severity::Warning, "unknown-property", name.span,
                              std::format("This filter ignores the property {}.", quoteExcerpt(name.text)));
            if (const auto suggestion = findClosestMatch(name.text, knownNames);
                suggestion && properties.findMember(*suggestion) == nullptr) {
                attachFix(diagnostic, *suggestion, quoteJsonString(*suggestion));
            }
        }
    }

    Semantics m_semantics;
    LoweringResult& m_out;
};

} // namespace

const Literal* Filter::findProperty(std::string_view name) const {
    const Literal* properties = source->findMember("properties");
    const Literal* value = properties != nullptr ? properties->findMember(name) : nullptr;
    return value != nullptr && value->kind != Kind::Null ? value : nullptr;
}

bool Filter::isGreaterComparison() const {
    const Literal* condition = findProperty("condition");
    return condition == nullptr || toUpperCase(condition->text) == "GREATER";
}

std::optional<Filter> parseFilter(const Literal& literal, Semantics semantics, LoweringResult& out,
                                  bool isNested) {
    Filter filter = Parser(semantics, out).parse(literal, isNested);
    return findFirstError(out.diagnostics) == nullptr ? std::optional(std::move(filter)) : std::nullopt;
}

} // namespace matchbench::normalizer
