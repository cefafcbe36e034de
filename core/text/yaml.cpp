#include "core/text/yaml.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <yaml.h>

#include <format>
#include <map>
#include <new>

namespace matchbench {
namespace {

std::string_view getYamlString(const yaml_char_t* text) {
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

class YamlReader {
public:
    YamlReader(std::string_view text, std::span<const std::string_view> stringMemberNames, bool acceptsTags)
        : m_text(text), m_stringMemberNames(stringMemberNames), m_acceptsTags(acceptsTags),
          m_startOffset(text.starts_with("\xEF\xBB\xBF") ? 3 : 0), m_cursorOffset(m_startOffset) {
        if (yaml_parser_initialize(&m_parser) == 0) {
            throw std::bad_alloc();
        }
        yaml_parser_set_encoding(&m_parser, YAML_UTF8_ENCODING);
        const char* input = text.empty() ? "" : text.data() + m_startOffset; // libyaml asserts non-null.
        yaml_parser_set_input_string(&m_parser, reinterpret_cast<const unsigned char*>(input),
                                     text.size() - m_startOffset);
    }
    YamlReader(const YamlReader&) = delete;
    YamlReader& operator=(const YamlReader&) = delete;
    ~YamlReader() {
        yaml_event_delete(&m_event);
        yaml_parser_delete(&m_parser);
    }

    // Throws Diagnostic.
    Literal readDocument() {
        readEvent(); // The stream start.
        if (readEvent() == YAML_STREAM_END_EVENT) {
            return {};
        }
        readEvent();
        Literal root = readNode(0, false);
        readEvent(); // The document end.
        if (readEvent() != YAML_STREAM_END_EVENT) {
            throwError("extra-document", "Expected one YAML document, found a second.");
        }
        return root;
    }

private:
    // Anchors and aliases are both copies, so both count.
    static constexpr std::size_t maxCopiedBytes = 32 * limits::mebibyte;

    [[noreturn]] void throwError(std::string code, std::string message) const {
        throw makeError(std::move(code), m_span, std::move(message));
    }

    // libyaml's marks count code points. They are nearly in order, so moving a cursor takes linear time.
    std::size_t convertMark(const yaml_mark_t& mark) {
        for (; m_cursorIndex < mark.index && m_cursorOffset < m_text.size(); ++m_cursorIndex) {
            m_cursorOffset += decodeCharacterAt(m_text, m_cursorOffset).size;
        }
        for (; m_cursorIndex > mark.index; --m_cursorIndex) {
            m_cursorOffset = findCharacterStart(m_text, m_cursorOffset - 1);
        }
        return m_cursorOffset;
    }

    yaml_event_type_t readEvent() {
        yaml_event_delete(&m_event);
        if (yaml_parser_parse(&m_parser, &m_event) == 0) {
            m_span.begin = m_span.end = m_parser.error == YAML_READER_ERROR
                                            ? std::min(m_startOffset + m_parser.problem_offset, m_text.size())
                                            : convertMark(m_parser.problem_mark);
            throwError("yaml-syntax",
                       std::format("Invalid YAML: {}.",
                                   m_parser.problem != nullptr ? m_parser.problem : "out of memory"));
        }
        m_span = {convertMark(m_event.start_mark), convertMark(m_event.end_mark)};
        return m_event.type;
    }

    void checkDepth(int depth) const {
        if (depth > limits::maxNestingDepth) {
            throwError("too-deep", std::format("Nesting is limited to {} levels.", limits::maxNestingDepth));
        }
    }

    void chargeCopy(const Literal& node, int depth) {
        checkDepth(depth);
        m_copiedBytes += sizeof node + node.text.size();
        if (m_copiedBytes > maxCopiedBytes) {
            throwError("unsupported", std::format("YAML aliases expand to more than {} MiB.",
                                                  maxCopiedBytes / limits::mebibyte));
        }
        for (const Literal& item : node.items) {
            chargeCopy(item, depth + 1);
        }
    }

    static void resolvePlainScalar(Literal& scalar) {
        const std::string& text = scalar.text;
        if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") {
            scalar = {Kind::Null, scalar.span};
        } else if (text == "true" || text == "True" || text == "TRUE" || text == "false" || text == "False" ||
                   text == "FALSE") {
            scalar = {Kind::Boolean, scalar.span, toLowerCase(text)};
        } else if (isDigit(text[0]) || contains("+-.", text[0])) {
            if (const auto number = readLiteral(text, Syntax::Json5); number && !contains(text, '/')) {
                scalar = {number->kind, scalar.span, number->text};
            }
        }
    }

    Literal readScalar(bool expectsString) const {
        const auto& data = m_event.data.scalar;
        Literal scalar{Kind::String, m_span, {reinterpret_cast<const char*>(data.value), data.length}};
        while (!scalar.span.empty() && isSpace(m_text[scalar.span.end - 1])) {
            --scalar.span.end; // A block scalar ends after its line breaks.
        }
        if (data.style != YAML_PLAIN_SCALAR_STYLE || data.tag != nullptr) {
            return scalar;
        }
        Literal resolved = scalar;
        resolvePlainScalar(resolved);
        return expectsString && resolved.kind != Kind::Null ? scalar : resolved;
    }

    Literal readCollection(int depth, bool expectsString) {
        checkDepth(depth + 1);
        const bool isMapping = m_event.type == YAML_MAPPING_START_EVENT;
        Literal collection{isMapping ? Kind::Object : Kind::Array, m_span};
        while (readEvent() != (isMapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
            if (isMapping) {
                Literal name = readNode(depth + 1, true);
                if (name.kind == Kind::Array || name.kind == Kind::Object) {
                    throwError("unsupported", "A YAML mapping key that is a collection is not supported.");
                }
                name.kind = Kind::String;
                expectsString = std::ranges::contains(m_stringMemberNames, name.text);
                collection.items.push_back(std::move(name));
                readEvent();
            }
            collection.items.push_back(readNode(depth + 1, expectsString));
        }
        // A block collection has no closing token, and its end event is at the next token.
        collection.span.end =
            m_span.empty() && !collection.items.empty() ? collection.items.back().span.end : m_span.end;
        return collection;
    }

    Literal readAlias(int depth) {
        const auto anchor = m_anchors.find(getYamlString(m_event.data.alias.anchor));
        if (anchor == m_anchors.end()) {
            throwError("yaml-syntax", "Invalid YAML: an alias has no complete anchor before it.");
        }
        chargeCopy(anchor->second, depth);
        Literal copy = anchor->second;
        copy.span = m_span;
        return copy;
    }

    // Reads the node that starts with the current event.
    Literal readNode(int depth, bool expectsString) {
        if (m_event.type == YAML_ALIAS_EVENT) {
            return readAlias(depth);
        }
        const auto getProperties = [](const auto& data) {
            return std::pair(std::string(getYamlString(data.anchor)), std::string(getYamlString(data.tag)));
        };
        const bool isScalar = m_event.type == YAML_SCALAR_EVENT;
        std::pair<std::string, std::string> properties;
        if (isScalar) {
            properties = getProperties(m_event.data.scalar);
        } else if (m_event.type == YAML_MAPPING_START_EVENT) {
            properties = getProperties(m_event.data.mapping_start);
        } else {
            properties = getProperties(m_event.data.sequence_start);
        }
        const auto& [anchor, tag] = properties;
        if (!m_acceptsTags && !tag.empty() && (!isScalar || tag != YAML_STR_TAG)) {
            throwError("unsupported", "A YAML tag other than !!str is not supported.");
        }
        Literal node = isScalar ? readScalar(expectsString) : readCollection(depth, expectsString);
        if (isScalar && tag.starts_with('!')) {
            node.kind = Kind::Symbol;
            node.text = std::format("{} {}", tag, node.text);
        }
        if (!anchor.empty()) {
            chargeCopy(node, depth);
            m_anchors[anchor] = node;
        }
        return node;
    }

    std::string_view m_text;
    std::span<const std::string_view> m_stringMemberNames;
    bool m_acceptsTags;
    std::size_t m_startOffset;
    std::size_t m_cursorOffset;
    std::size_t m_cursorIndex = 0;
    yaml_parser_t m_parser{};
    yaml_event_t m_event{};
    Span m_span; // Of m_event.
    std::map<std::string, Literal, std::less<>> m_anchors;
    std::size_t m_copiedBytes = 0;
};

LiteralResult readYamlDocument(std::string_view text, std::span<const std::string_view> stringMemberNames,
                               bool acceptsTags) {
    try {
        return YamlReader(text, stringMemberNames, acceptsTags).readDocument();
    } catch (const Diagnostic& error) {
        return std::unexpected(error);
    }
}

} // namespace

LiteralResult readYaml(std::string_view text, std::span<const std::string_view> stringMemberNames) {
    return readYamlDocument(text, stringMemberNames, false);
}

LiteralResult readTaggedYaml(std::string_view text) {
    return readYamlDocument(text, {}, true);
}

} // namespace matchbench
