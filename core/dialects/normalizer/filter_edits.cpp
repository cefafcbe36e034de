// Edits the text of one filter, and keeps every member that the edit does not concern.
#include "core/dialects/normalizer/filter.h"

#include "core/text/strings.h"

#include <algorithm>

namespace matchbench::normalizer {
namespace {

// The source text of the name and value at object.items[nameIndex].
std::string getMemberSource(const Literal& object, std::size_t nameIndex, std::string_view text) {
    return std::string(
        Span{object.items[nameIndex].span.begin, object.items[nameIndex + 1].span.end}.getSubstring(text));
}

// Returns the properties of `replacement`, followed by those of `original` that its class does not read.
std::string mergeProperties(const Literal& original, std::string_view originalText,
                            const Literal& replacement, std::string_view replacementText) {
    const Literal& newProperties = *replacement.findMember("properties");
    std::vector<std::string> members;
    for (std::size_t i = 0; i < newProperties.items.size(); i += 2) {
        // formatJsonBlock() indents the member again.
        members.push_back(replaceAll(getMemberSource(newProperties, i, replacementText), "\n    ", "\n"));
    }
    const Literal* properties = original.findMember("properties");
    const auto replacedNames = getPropertyNames(parseFilterClass(original.findMember("className")->text));
    for (std::size_t i = 0; properties != nullptr && i < properties->items.size(); i += 2) {
        const std::string& name = properties->items[i].text;
        if (!std::ranges::contains(replacedNames, name) && newProperties.findMember(name) == nullptr) {
            members.push_back(getMemberSource(*properties, i, originalText));
        }
    }
    return formatJsonBlock('{', members, '}');
}

} // namespace

std::optional<std::string> rewriteFilter(std::string_view originalText, std::string_view replacementText) {
    const auto original = readLiteral(originalText, Syntax::Json);
    const auto replacement = readLiteral(replacementText, Syntax::Json);
    if (!original || !replacement || original->findMember("className") == nullptr) {
        return std::nullopt;
    }
    std::vector<std::string> members;
    for (std::size_t i = 0; i < original->items.size(); i += 2) {
        if (original->items[i].text == "className") {
            members.push_back(
                "\"className\": " +
                std::string(replacement->findMember("className")->span.getSubstring(replacementText)));
            members.push_back("\"properties\": " +
                              mergeProperties(*original, originalText, *replacement, replacementText));
        } else if (original->items[i].text != "properties") {
            members.push_back(getMemberSource(*original, i, originalText));
        }
    }
    return formatJsonBlock('{', members, '}');
}

std::optional<std::string> removeFilterNegation(std::string_view text) {
    const auto filter = readLiteral(text, Syntax::Json);
    const Literal* matchValue = filter ? Filter{&*filter}.findProperty(matchProperty) : nullptr;
    return matchValue != nullptr ? std::optional(Edit{matchValue->span, "true"}.applyTo(text)) : std::nullopt;
}

std::string copyFilterIdentity(std::string_view originalText, std::string_view wrapperText) {
    const auto original = readLiteral(originalText, Syntax::Json);
    std::string members;
    for (std::size_t i = 0; original && original->kind == Kind::Object && i < original->items.size();
         i += 2) {
        if (original->items[i].text == "name" || original->items[i].text == "stores") {
            members += "\n  " + getMemberSource(*original, i, originalText) + ',';
        }
    }
    return std::string(wrapperText).insert(1, members);
}

} // namespace matchbench::normalizer
