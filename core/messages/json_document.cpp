#include "core/messages/json_document.h"

#include "core/text/bytes.h"
#include "core/text/literal.h"
#include "core/text/strings.h"

#include <simdjson.h>

#include <array>
#include <charconv>

namespace matchbench {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

Kind getElementKind(element value) {
    switch (value.type()) {
    case element_type::ARRAY: return Kind::Array;
    case element_type::OBJECT: return Kind::Object;
    case element_type::INT64:
    case element_type::UINT64: return Kind::Integer;
    case element_type::DOUBLE: return Kind::Float;
    case element_type::STRING: return Kind::String;
    case element_type::BOOL: return Kind::Boolean;
    default: return Kind::Null;
    }
}

void appendMemberName(std::string& out, std::string_view name) {
    const std::size_t begin = beginItem(out);
    out += static_cast<char>(Kind::String);
    out += name;
    endItem(out, begin);
}

void appendInteger(std::string& out, element value) {
    std::array<char, 24> digits{};
    char* const bufferEnd = digits.data() + digits.size();
    char* const end = value.type() == element_type::INT64
                          ? std::to_chars(digits.data(), bufferEnd, value.get_int64().value_unsafe()).ptr
                          : std::to_chars(digits.data(), bufferEnd, value.get_uint64().value_unsafe()).ptr;
    out.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

void packElement(element value, std::string& out) {
    const std::size_t start = out.size();
    const Kind kind = getElementKind(value);
    const auto packItem = [&out](element item) {
        const std::size_t begin = beginItem(out);
        packElement(item, out);
        endItem(out, begin);
    };
    out += static_cast<char>(kind);
    if (kind == Kind::String) {
        out += value.get_string().value_unsafe();
    } else if (kind == Kind::Integer) {
        appendInteger(out, value);
    } else if (kind == Kind::Float) {
        out += Value::fromDouble(value.get_double().value_unsafe()).getView().getText();
    } else if (kind == Kind::Boolean) {
        out += value.get_bool().value_unsafe() ? "true" : "false";
    } else if (kind == Kind::Array) {
        const simdjson::dom::array array = value.get_array().value_unsafe();
        for (const element item : array) {
            packItem(item);
        }
    } else if (kind == Kind::Object) {
        const simdjson::dom::object object = value.get_object().value_unsafe();
        for (const auto [name, item] : object) {
            appendMemberName(out, name);
            packItem(item);
        }
        endObject(out, start);
    }
}

// Writes through a raw pointer: with std::string::append, computing shapes took as long as parsing.
char* packShape(element value, char* out) {
    const auto writeSize = [](char* destination, std::size_t size) {
        const auto size32 = static_cast<std::uint32_t>(size);
        std::memcpy(destination, &size32, sizeof size32);
        return destination + sizeof size32;
    };
    const Kind kind = getElementKind(value);
    *out++ = static_cast<char>(kind);
    if (kind != Kind::Object) {
        return out;
    }
    const simdjson::dom::object object = value.get_object().value_unsafe();
    for (const auto [name, item] : object) {
        out = writeSize(out, name.size() + 1);
        *out++ = static_cast<char>(Kind::String);
        char* const sizeField = std::copy(name.begin(), name.end(), out);
        char* const content = sizeField + sizeof(std::uint32_t);
        out = packShape(item, content);
        writeSize(sizeField, static_cast<std::size_t>(out - content));
    }
    return out;
}

} // namespace

struct JsonDocument::State {
    simdjson::dom::parser parser;
    std::string paddedBuffer;
    std::size_t textSize = 0;
    element root;
    std::optional<Value> fallbackValue; // Set if simdjson rejected the text and readLiteral() parsed it.
    std::vector<Member> members;
    std::string shapeBuffer;
    Value enteredMember;
    std::vector<std::optional<element>> elementByNode; // Indexed by FieldTree node.

    void extractFields(const FieldTree& fields, std::uint32_t nodeIndex, element value, ExtractedValues& out);

    ValueView getFallbackRoot() const {
        return enteredMember.getKind() == Kind::Missing ? fallbackValue->getView() : enteredMember.getView();
    }
};

JsonDocument::JsonDocument() : m_state(std::make_unique<State>()) {
    // Slightly below maxNestingDepth, so that only readLiteral() enforces the exact limit.
    std::ignore = m_state->parser.allocate(0, limits::maxNestingDepth - 2);
}

JsonDocument::~JsonDocument() = default;

JsonDocument::ParseStatus JsonDocument::parse(std::string_view text, std::string_view enclosingBuffer) {
    State& state = *m_state;
    state.fallbackValue.reset();
    if (!text.starts_with('{')) {
        const std::size_t firstTokenOffset = skipWhitespaceAndComments(text, 0, Syntax::Json);
        if (firstTokenOffset == text.size() || !contains("{[\"-0123456789tfn", text[firstTokenOffset])) {
            return ParseStatus::NotJson;
        }
    }
    const char* paddedText = text.data();
    const auto offset = reinterpret_cast<std::uintptr_t>(text.data()) -
                        reinterpret_cast<std::uintptr_t>(enclosingBuffer.data());
    if (offset > enclosingBuffer.size() ||
        enclosingBuffer.size() - offset < text.size() + simdjson::SIMDJSON_PADDING) {
        if (state.paddedBuffer.size() < text.size() + simdjson::SIMDJSON_PADDING) {
            state.paddedBuffer.resize(2 * text.size() + simdjson::SIMDJSON_PADDING);
        }
        paddedText =
            static_cast<const char*>(std::memcpy(state.paddedBuffer.data(), text.data(), text.size()));
    }
    state.textSize = text.size();
    const auto error = state.parser.parse(paddedText, text.size(), false).get(state.root);
    if (error == simdjson::SUCCESS) {
        return ParseStatus::Parsed;
    }
    if (const auto validationResult = readLiteral(text, Syntax::Json, 0); !validationResult) {
        return validationResult.error().code == "too-deep" ? ParseStatus::TooDeep : ParseStatus::NotJson;
    }
    state.fallbackValue = readLiteral(text, Syntax::Json)->toValue();
    state.enteredMember = Value(Kind::Missing, {});
    return ParseStatus::Parsed;
}

bool JsonDocument::isKnownValidUnicode() const {
    return !m_state->fallbackValue;
}

std::span<const JsonDocument::Member> JsonDocument::getMembers() {
    State& state = *m_state;
    state.members.clear();
    if (state.fallbackValue && state.fallbackValue->getKind() == Kind::Object) {
        for (auto items = state.fallbackValue->getView().getItems(); !items.empty();) {
            const ValueView name = items.readNext();
            const ValueView value = items.readNext();
            state.members.push_back({name.getText(), value.getKind(), value.getText()});
        }
    } else if (!state.fallbackValue && state.root.is_object()) {
        const simdjson::dom::object object = state.root.get_object().value_unsafe();
        for (const auto [name, value] : object) {
            // Constructed in place: copying a temporary stalls the CPU and cost 5% of the total run time.
            Member& member = state.members.emplace_back();
            member.name = name;
            member.kind = getElementKind(value);
            member.text =
                member.kind == Kind::String ? value.get_string().value_unsafe() : std::string_view();
        }
    }
    return state.members;
}

void JsonDocument::enterMember(const Member& member) {
    State& state = *m_state;
    if (state.fallbackValue) {
        state.enteredMember = Value(state.fallbackValue->getView().getMember(member.name));
    } else {
        auto iterator = state.root.get_object().value_unsafe().begin();
        for (const Member* current = state.members.data(); current != &member; ++current) {
            ++iterator;
        }
        state.root = iterator.value();
    }
}

void JsonDocument::State::extractFields(const FieldTree& fields, std::uint32_t nodeIndex, element value,
                                        ExtractedValues& out) {
    const std::span<const FieldTree::Node> nodes = fields.getNodes();
    const FieldTree::Node& node = nodes[nodeIndex];
    const Kind kind = getElementKind(value);
    for (const std::uint32_t requestIndex : node.requestIndices) {
        needsContent(kind, fields.getRequests()[requestIndex].projectionLevel)
            ? out.packValue(requestIndex, [value](std::string& packed) { packElement(value, packed); })
            : out.setKind(requestIndex, kind);
    }
    if (kind != Kind::Object || node.children.empty()) {
        return;
    }
    const simdjson::dom::object object = value.get_object().value_unsafe();
    for (auto member = object.begin(), end = object.end(); member != end; ++member) {
        const std::string_view name = member.key();
        for (std::uint32_t child = node.bucketHeads[FieldTree::computeBucketIndex(name)];
             child != FieldTree::rootIndex; child = nodes[child].nextInBucket) {
            if (areBytesEqual(nodes[child].name, name)) {
                elementByNode[child] = member.value();
            }
        }
    }
    for (const std::uint32_t child : node.children) {
        if (elementByNode[child]) {
            extractFields(fields, child, *elementByNode[child], out);
            elementByNode[child].reset();
            continue;
        }
        for (const std::uint32_t requestIndex : nodes[child].requestIndices) {
            out.setKind(requestIndex, Kind::Missing);
        }
    }
}

void JsonDocument::extractFields(const FieldTree& fields, ExtractedValues& out) const {
    State& state = *m_state;
    if (!state.fallbackValue) {
        state.elementByNode.resize(std::max(state.elementByNode.size(), fields.getNodes().size()));
        state.extractFields(fields, FieldTree::rootIndex, state.root, out);
        return;
    }
    for (std::uint32_t requestIndex = 0; requestIndex < fields.getRequests().size(); ++requestIndex) {
        if (const Field& field = fields.getRequests()[requestIndex].field; !field.isKey) {
            out.packValue(requestIndex, [&](std::string& packed) {
                packed += state.getFallbackRoot().resolvePath(field.path).getPackedBytes();
            });
        }
    }
}

std::string_view JsonDocument::computeShape() const {
    State& state = *m_state;
    if (state.fallbackValue) {
        return state.getFallbackRoot().getPackedBytes();
    }
    // Upper bound: besides its name, a member occupies at least 5 bytes of JSON text and 10 bytes of the
    // shape.
    if (state.shapeBuffer.size() < 3 * state.textSize + 1) {
        state.shapeBuffer.resize(3 * state.textSize + 1);
    }
    const char* end = packShape(state.root, state.shapeBuffer.data());
    return {state.shapeBuffer.data(), static_cast<std::size_t>(end - state.shapeBuffer.data())};
}

} // namespace matchbench
