#include "core/access/zenoh_schema.h"

#include "core/access/zenoh_config.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"
#include "core/text/yaml.h"

#include <algorithm>
#include <format>
#include <set>

namespace matchbench {
namespace {

// Maps offsets in "{" + text + "\n}" to those in the text.
Span convertSectionSpan(Span span, std::size_t textSize) {
    const auto convertOffset = [&](std::size_t offset) {
        return std::clamp<std::size_t>(offset, 1, textSize + 1) - 1;
    };
    return {convertOffset(span.begin), convertOffset(span.end)};
}

void convertSectionSpans(Literal& literal, std::size_t textSize) {
    literal.span = convertSectionSpan(literal.span, textSize);
    for (Literal& item : literal.items) {
        convertSectionSpans(item, textSize);
    }
}

} // namespace

LiteralResult readJson5Section(std::string_view text) {
    LiteralResult root = readLiteral(std::format("{{{}\n}}", text), Syntax::Json5);
    if (root) {
        convertSectionSpans(*root, text.size());
    } else {
        root.error().span = convertSectionSpan(root.error().span, text.size());
    }
    return root;
}

bool isJson5Section(std::string_view text) {
    const std::string_view content = text.substr(skipWhitespaceAndComments(text, 0, Syntax::Json5));
    const std::size_t colonOffset = content.find(':');
    const auto isNameCharacter = [](char c) { return isWordCharacter(c) || contains("\"' ", c); };
    if (colonOffset == notFound || !std::ranges::all_of(content.substr(0, colonOffset), isNameCharacter)) {
        return false;
    }
    // A section with a syntax error is still reported as JSON5 if its first value is bracketed.
    const std::string_view value = trimWhitespace(content.substr(colonOffset + 1));
    return readJson5Section(text) ||
           ((value.starts_with('{') || value.starts_with('[')) && !readZenohYaml(text));
}

bool isZenohYaml(std::string_view text, std::string_view path) {
    if (path.ends_with(".yaml") || path.ends_with(".yml")) {
        return true;
    }
    const std::size_t offset =
        skipWhitespaceAndComments(text, text.starts_with("\xEF\xBB\xBF") ? 3 : 0, Syntax::Json5);
    return !path.ends_with(".json") && !path.ends_with(".json5") && !text.substr(offset).starts_with('{') &&
           contains(text.substr(offset), ':') && !isJson5Section(text);
}

LiteralResult readZenohYaml(std::string_view text) {
    static constexpr auto stringMemberNames =
        std::to_array<std::string_view>({"cert_common_names", "id", "interfaces", "key_expr", "key_exprs",
                                         "rules", "subjects", "usernames", "zids"});
    return readYaml(text, stringMemberNames);
}

Literal ZenohSchemaReader::parseRoot() const {
    const std::string_view text = m_file.getText();
    LiteralResult root;
    if (isZenohYaml(text, m_file.getPath())) {
        root = readZenohYaml(text);
    } else if (!isJson5Section(text)) {
        root = m_file.parseObject(Syntax::Json5);
    } else if (root = readJson5Section(text); !root) {
        root.error().message = std::format("The text cannot be parsed as JSON5 ({}).", root.error().code);
    }
    if (!root) {
        const Diagnostic& error = root.error();
        throw ConfigError{error.code != "unsupported" && error.code != "too-deep",
                          m_file.locateOffset(error.span.begin), error.message};
    }
    if (root->kind == Kind::Null) {
        throwUnsupportedConfig({m_file.getPath()}, "The YAML document is empty.");
    }
    if (root->kind != Kind::Object) {
        rejectValue(*root, "The config must be an object.");
    }
    rejectDuplicateMembers(*root);
    for (std::size_t i = 0; i < root->items.size(); i += 2) {
        if (!isZenohTopLevelMember(root->items[i].text)) {
            throwUnsupportedConfig(
                m_file.locateValue(root->items[i]),
                std::format("A top-level member is not one that Zenoh 1.7 to 1.9 accepts.{}",
                            root->items[i + 1].kind == Kind::Object &&
                                    root->items[i + 1].findMember("policies") != nullptr
                                ? " Its name should be access_control."
                                : ""));
        }
    }
    return std::move(*root);
}

void ZenohSchemaReader::rejectValue(const Literal& value, std::string_view message) const {
    throwInvalidConfig(m_file.locateValue(value), message);
}

void ZenohSchemaReader::rejectDuplicateMembers(const Literal& object) const {
    std::set<std::string_view> names;
    for (std::size_t i = 0; i < object.items.size(); i += 2) {
        if (!names.insert(object.items[i].text).second) {
            throwUnsupportedConfig(m_file.locateValue(object.items[i]),
                                   "A duplicate member is not modelled; Zenoh may refuse it.");
        }
    }
}

void ZenohSchemaReader::checkMembers(const Literal& object, std::string_view knownNames) const {
    if (object.kind != Kind::Object) {
        rejectValue(object, "Expected an object.");
    }
    rejectDuplicateMembers(object);
    for (std::size_t i = 0; i < object.items.size(); i += 2) {
        if (!isListedWord(knownNames, object.items[i].text)) {
            rejectValue(object.items[i],
                        std::format("The member must be one of: {}.", replaceAll(knownNames, " ", ", ")));
        }
    }
}

const Literal* ZenohSchemaReader::findValue(const Literal& object, std::string_view name, Kind kind) const {
    const Literal* value = object.findMember(name);
    // In YAML, an omitted value is also an empty collection.
    if (value == nullptr || (value->span.empty() && (kind == Kind::Object || kind == Kind::Array)) ||
        (value->kind == Kind::Null &&
         !isListedWord("access_control enabled default_permission downsampling low_pass_filter", name))) {
        return nullptr;
    }
    if (value->kind != kind) {
        rejectValue(*value, std::format("\"{}\" must be {}.", name, describeKind(kind)));
    }
    return value;
}

const Literal& ZenohSchemaReader::getValue(const Literal& object, std::string_view name, Kind kind) const {
    const Literal* value = findValue(object, name, kind);
    if (value == nullptr) {
        rejectValue(object, std::format("The member \"{}\" is required.", name));
    }
    return *value;
}

std::span<const Literal> ZenohSchemaReader::getStrings(const Literal& object, std::string_view name,
                                                       bool isRequired, bool mayBeEmpty) const {
    if (!isRequired && findValue(object, name, Kind::Array) == nullptr) {
        return {};
    }
    const Literal& array = getValue(object, name, Kind::Array);
    if ((array.items.empty() && !mayBeEmpty) ||
        std::ranges::any_of(array.items, [](const Literal& item) { return item.kind != Kind::String; })) {
        rejectValue(array, std::format("\"{}\" must be a non-empty list of strings.", name));
    }
    return array.items;
}

} // namespace matchbench
