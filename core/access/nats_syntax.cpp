#include "core/access/nats_syntax.h"

#include "core/text/strings.h"

#include <format>
#include <ranges>

namespace matchbench {
namespace {

// Parses one file. An included file has its own parser, because it cannot use the including file's variables.
class NatsSyntaxParser {
public:
    NatsSyntaxParser(const ConfigFile& file, std::deque<NatsNode>& nodes, ConfigFileReader& reader, int depth)
        : m_file(file), m_text(file.getText()), m_nodes(nodes), m_reader(reader), m_depth(depth) {}

    NatsNode& parseRoot() {
        if (m_text.starts_with("\xEF\xBB\xBF") || contains(m_text, '\0')) {
            throwUnsupportedConfig(locateCursor(), "A byte-order mark or a NUL byte is not modelled.");
        }
        NatsNode& root = addNode(NatsNode::Type::Map);
        m_scopes.push_back(&root);
        // The server ignores braces around the top level, which lets it read JSON.
        for (skipTrivia(); !isAtEnd(); skipTrivia()) {
            if (acceptAny("{")) {
                continue;
            }
            if (peek() == '}') {
                ++m_offset;
                skipTrivia();
                if (!isAtEnd() || !m_text.substr(0, m_firstKeyOffset).contains('{')) {
                    throwUnsupportedConfig(
                        locateCursor(),
                        "An unmatched closing brace is not modelled; the server may refuse it.");
                }
                break;
            }
            m_firstKeyOffset = std::min(m_firstKeyOffset, m_offset);
            parseMember(root);
            finishItem(",;}", '\0');
        }
        return root;
    }

private:
    static constexpr int maxDepth = 64;

    bool isAtEnd() const { return m_offset >= m_text.size(); }
    char peek() const { return isAtEnd() ? '\0' : m_text[m_offset]; }
    bool isAtComment() const { return peek() == '#' || m_text.substr(m_offset).starts_with("//"); }
    ConfigLine locateCursor() const { return m_file.locateOffset(m_offset); }

    bool acceptAny(std::string_view characters) {
        const bool isAccepted = !isAtEnd() && contains(characters, peek());
        m_offset += isAccepted ? 1 : 0;
        return isAccepted;
    }

    void skipAll(std::string_view characters) {
        m_offset = std::min(m_text.find_first_not_of(characters, m_offset), m_text.size());
    }

    std::string_view scanUntil(std::string_view terminators) {
        const std::size_t begin = m_offset;
        m_offset = std::min(m_text.find_first_of(terminators, m_offset), m_text.size());
        return m_text.substr(begin, m_offset - begin);
    }

    void skipTrivia() {
        for (skipAll(" \t\r\n"); isAtComment(); skipAll(" \t\r\n")) {
            scanUntil("\r\n");
        }
    }

    NatsNode& addNode(NatsNode::Type type, std::string text = {}) {
        return m_nodes.emplace_back(NatsNode{type, locateCursor(), std::move(text)});
    }

    void checkDepth() const {
        if (m_depth >= maxDepth) {
            throwUnsupportedConfig(
                locateCursor(),
                std::format("Blocks and includes exceed the nesting limit of {}; a file may include itself.",
                            maxDepth));
        }
    }

    // Consumes the separator after an item, but not `closingBracket`.
    void finishItem(std::string_view separators, char closingBracket) {
        skipAll(" \t");
        if (!isAtEnd() && peek() != closingBracket && !isAtComment() && !acceptAny("\r\n") &&
            !acceptAny(separators)) {
            throwInvalidConfig(locateCursor(), "Expected a comma or a line break after the value.");
        }
    }

    // Without escape sequences, as in names, include paths and single-quoted strings.
    std::string_view scanRawQuoted() {
        const ConfigLine line = locateCursor();
        const std::string_view quote = m_text.substr(m_offset++, 1);
        const std::string_view content = scanUntil(quote);
        if (!acceptAny(quote)) {
            throwInvalidConfig(line, "A string has no closing quote.");
        }
        return content;
    }

    std::string scanEscaped(std::string_view terminatorsAndBackslash) {
        std::string text(scanUntil(terminatorsAndBackslash));
        while (acceptAny("\\")) {
            const std::size_t index = std::string_view("tnr\"\\").find(peek());
            const auto byte = peek() == 'x' ? fromHex(m_text.substr(m_offset + 1, 2)) : std::nullopt;
            if (index != notFound) {
                text += "\t\n\r\"\\"[index];
                ++m_offset;
            } else if (byte && byte->size() == 1) {
                text += *byte;
                m_offset += 3;
            } else {
                throwInvalidConfig(locateCursor(), "A string has an invalid escape sequence.");
            }
            text += scanUntil(terminatorsAndBackslash);
        }
        return text;
    }

    void parseInclude(NatsNode& map) {
        skipAll(" \t");
        const ConfigLine line = locateCursor();
        const std::string_view path =
            peek() == '"' || peek() == '\'' ? scanRawQuoted() : scanUntil(" \t\r\n;}");
        checkDepth();
        // The server joins even an absolute path to the directory of the including file.
        const ConfigFile file =
            m_reader.readReferencedFile(resolveConfigPath("./" + std::string(path), line), line);
        for (const auto& [name, member] :
             NatsSyntaxParser(file, m_nodes, m_reader, m_depth + 1).parseRoot().members) {
            map.members.insert_or_assign(name, member);
        }
    }

    void parseMember(NatsNode& map) {
        const ConfigLine line = locateCursor();
        const bool isQuoted = peek() == '"' || peek() == '\'';
        const std::string name(isQuoted ? scanRawQuoted() : scanUntil(" \t\r\n:="));
        if (!isQuoted && (name.empty() || name.starts_with(']'))) {
            throwInvalidConfig(line, "Expected the name of an option.");
        }
        if (!isQuoted && isSpace(peek()) && toLowerCase(name) == "include") {
            parseInclude(map);
            return;
        }
        skipAll(" \t\r\n");
        acceptAny(":=");
        skipAll(m_scopes.size() == 1 ? " \t" : " \t\r\n");
        const NatsNode* value = parseValue();
        map.members.insert_or_assign(name, NatsMember{value, line});
    }

    const NatsNode* parseContainer(bool isMap) {
        checkDepth();
        ++m_depth;
        NatsNode& node = addNode(isMap ? NatsNode::Type::Map : NatsNode::Type::Array);
        m_scopes.push_back(&node);
        for (skipTrivia(); !acceptAny(isMap ? "}" : "]"); skipTrivia()) {
            if (isAtEnd()) {
                throwInvalidConfig(node.line, "A block or a list has no closing bracket.");
            }
            if (isMap) {
                parseMember(node);
            } else {
                node.items.push_back(parseValue());
            }
            finishItem(isMap ? ",;" : ",", isMap ? '}' : ']');
        }
        m_scopes.pop_back();
        --m_depth;
        return &node;
    }

    const NatsNode* resolveVariable(const std::string& name) {
        for (NatsNode* scope : std::views::reverse(m_scopes)) {
            if (const auto member = scope->members.find(name); member != scope->members.end()) {
                member->second.isUsedAsVariable = true;
                return member->second.value;
            }
        }
        return &addNode(NatsNode::Type::Environment);
    }

    const NatsNode* parseValue() {
        const char first = peek();
        if (acceptAny("{[")) {
            return parseContainer(first == '{');
        }
        if (isAtEnd() || contains("\r\n,;]}(", first)) {
            throwUnsupportedConfig(
                locateCursor(),
                "An empty value or a block in parentheses is not modelled; the server may refuse it.");
        }
        if (first == '.') {
            throwInvalidConfig(locateCursor(), "A value that starts with a period requires quotes.");
        }
        NatsNode& node = addNode(NatsNode::Type::String);
        if (first == '\'') {
            node.text = scanRawQuoted();
            return &node;
        }
        if (acceptAny("\"")) {
            node.text = scanEscaped("\"\\");
            if (!acceptAny("\"")) {
                throwInvalidConfig(node.line, "A string has no closing quote.");
            }
            return &node;
        }
        const std::size_t begin = m_offset;
        node.text = scanEscaped(" \t\r\n;,]}'\\");
        const bool hasEscape = m_offset - begin != node.text.size();
        if (isDigit(first) || first == '-') {
            node.type = NatsNode::Type::Numeric;
        } else if (acceptAny("'") || hasEscape) {
            return &node;
        } else if (const std::string word = toLowerCase(node.text);
                   isListedWord("true yes on false no off", word)) {
            node.type = NatsNode::Type::Boolean;
            node.text = isListedWord("true yes on", word) ? "true" : "false";
        } else if (first == '$' && !node.text.starts_with("$2a$")) { // That prefix marks a bcrypt hash.
            return resolveVariable(node.text.substr(1));
        }
        return &node;
    }

    const ConfigFile& m_file;
    std::string_view m_text;
    std::deque<NatsNode>& m_nodes;
    ConfigFileReader& m_reader;
    int m_depth;
    std::size_t m_offset = 0;
    std::size_t m_firstKeyOffset = notFound;
    std::vector<NatsNode*> m_scopes;
};

} // namespace

const NatsNode& parseNatsSyntax(const ConfigFile& file, std::deque<NatsNode>& nodes) {
    ConfigFileReader reader(file);
    return parseNatsSyntax(file, nodes, reader);
}

const NatsNode& parseNatsSyntax(const ConfigFile& file, std::deque<NatsNode>& nodes,
                                ConfigFileReader& reader) {
    return NatsSyntaxParser(file, nodes, reader, 0).parseRoot();
}

} // namespace matchbench
