// The JSON of one message, parsed and fully validated by simdjson. Valid JSON that simdjson rejects (2^70,
// 1e999) falls back to readLiteral(), with the same behaviour. For duplicate member names, the last value
// wins. Not thread-safe; returned views are valid until the next parse().
#pragma once

#include "core/messages/field_tree.h"

#include <memory>

namespace matchbench {

class JsonDocument {
public:
    enum class ParseStatus { Parsed, NotJson, TooDeep };

    struct Member {
        std::string_view name;
        Kind kind;
        std::string_view text; // The content, if `kind` is Kind::String.
    };

    JsonDocument();
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;
    ~JsonDocument();

    // simdjson reads up to SIMDJSON_PADDING bytes past `text`, so `text` is copied unless `enclosingBuffer`
    // contains both it and that padding.
    ParseStatus parse(std::string_view text, std::string_view enclosingBuffer = {});
    // False after a fallback parse, whose strings may contain lone surrogates.
    bool isKnownValidUnicode() const;
    // In source order. Empty unless the root is an object.
    std::span<const Member> getMembers();
    // Makes the value of `member`, which must be an element of getMembers(), the root.
    void enterMember(const Member& member);

    // Stores each reachable payload field of `fields` in `out`.
    void extractFields(const FieldTree& fields, ExtractedValues& out) const;
    // Returns the packed root with member names and kinds only, which tells which paths exist and their
    // kinds. After a fallback parse, the values are included too.
    std::string_view computeShape() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace matchbench
