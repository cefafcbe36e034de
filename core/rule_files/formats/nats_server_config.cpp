// The permission entries of one file of a nats-server config. Each included file is a document of its own.
#include "core/access/config_detection.h"
#include "core/access/nats_syntax.h"
#include "core/access/policy_loader.h"
#include "core/dialects/nats/nats.h"
#include "core/rule_files/formats/formats.h"
#include "core/text/strings.h"

#include <QRegularExpression>

#include <format>
#include <set>

namespace matchbench {
namespace {

// Returns `text` with its include directives replaced by spaces, so that the parser reads no other file.
std::string extractNatsIncludes(std::string_view text, std::vector<FileReference>& references) {
    // The first alternatives skip strings and comments.
    const QRegularExpression directive(R"re("(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'|(?<![^\s,;{])(?:#|//).*+|)re"
                                       R"re((?:^|(?<=[{,;]))[ \t]*+(include[ \t]++)re"
                                       R"re((?|"([^"\n]*+)"|'([^'\n]*+)'|([^\s;}]++))[ \t]*+[;,]?))re",
                                       QRegularExpression::CaseInsensitiveOption |
                                           QRegularExpression::MultilineOption);
    std::string result(text);
    // With Latin-1, positions are byte offsets.
    const QString subject = QString::fromLatin1(QByteArrayView(text));
    for (const QRegularExpressionMatch& match : directive.globalMatch(subject)) {
        if (match.capturedLength(1) > 0) {
            // The server joins even an absolute path to the directory of the including file.
            references.push_back({"./" + match.captured(2).toLatin1().toStdString(), "nats-config"});
            std::fill_n(result.begin() + match.capturedStart(1), match.capturedLength(1), ' ');
        }
    }
    return result;
}

class NatsDocumentReader {
public:
    explicit NatsDocumentReader(RuleDocument& document) : m_document(document) {}

    // Throws ConfigError.
    void readRules(const ConfigFile& file) {
        m_text = file.getText();
        const NatsNode& root = parseNatsSyntax(file, m_nodes);
        locateStrings();
        visitNode(root, {}, {});
    }

private:
    struct RuleRange {
        std::size_t begin = 0;
        std::size_t end = 0;
    };

    // A node has only a line number. Nodes are stored in text order, so one forward search finds each string.
    void locateStrings() {
        std::size_t lineNumber = 1;
        std::size_t offset = 0;
        Line line = getLineAt(m_text, 0);
        for (const NatsNode& node : m_nodes) {
            for (; lineNumber < node.line.number; ++lineNumber) {
                offset = line.nextOffset;
                line = getLineAt(m_text, offset);
            }
            if (node.type == NatsNode::Type::String) {
                const Span span = findString(node.text, {offset, computeSpan(line.text, m_text).end});
                m_spans[&node] = span;
                offset = span.end;
            }
        }
    }

    // Includes the quotes. The result is empty if the source has an escape sequence.
    Span findString(std::string_view content, Span range) const {
        const std::string_view text = m_text.substr(0, range.end);
        for (std::size_t begin = text.find(content, range.begin); begin != notFound && !content.empty();
             begin = text.find(content, begin + 1)) {
            const std::size_t end = begin + content.size();
            const char before = begin > 0 ? text[begin - 1] : ' ';
            const char after = end < text.size() ? text[end] : ' ';
            const bool isQuoted = contains("\"'", before) && after == before;
            const Span span = isQuoted ? Span{begin - 1, end + 1} : Span{begin, end};
            const std::size_t nextOffset = text.find_first_not_of(" \t", span.end);
            const bool isName = nextOffset != notFound && contains(":={[\"'", text[nextOffset]);
            if (!isName && (isQuoted || (contains(" \t:=[,", before) && contains(" \t,;]}", after)))) {
                return span;
            }
        }
        return {range.begin, range.begin};
    }

    static std::string findUsername(const NatsNode& map) {
        for (const auto& [name, member] : map.members) {
            const std::string option = toLowerCase(name);
            // Any other nkey may be a private seed.
            if (isListedWord("user username", option) ||
                (option == "nkey" && member.value->text.starts_with('U'))) {
                return member.value->text;
            }
        }
        return {};
    }

    void visitNode(const NatsNode& node, const std::string& path, const std::string& username) {
        if (!m_visitedNodes.insert(&node).second) {
            return;
        }
        for (const NatsNode* item : node.items) {
            const std::string itemUsername = findUsername(*item);
            visitNode(*item, std::format("{}[user={}]", path, itemUsername), itemUsername);
        }
        // In text order, so that the entries of a variable belong to its definition, not to its first user.
        std::multimap<std::size_t, const std::pair<const std::string, NatsMember>*> membersByLine;
        for (const auto& entry : node.members) {
            membersByLine.emplace(entry.second.line.number, &entry);
        }
        for (const auto& [lineNumber, entry] : membersByLine) {
            const auto& [name, member] = *entry;
            const std::string option = toLowerCase(name);
            const std::string memberPath = path.empty() ? name : std::format("{}.{}", path, name);
            if (!path.empty() && isListedWord("pub publish import sub subscribe export", option)) {
                visitPermission(*member.value, memberPath,
                                {isListedWord("pub publish import", option) ? "publish" : "subscribe",
                                 "allow", "", username});
            } else if (!isListedWord("cluster gateway leaf leafnodes mappings maps", option)) {
                const std::string ownUsername = member.isUsedAsVariable ? findUsername(*member.value) : "";
                visitNode(*member.value, memberPath, ownUsername.empty() ? username : ownUsername);
            }
        }
    }

    void visitPermission(const NatsNode& node, const std::string& path, AccessRuleAttributes attributes) {
        if (node.type != NatsNode::Type::Map) {
            addEntries(node, path + ".allow", attributes);
        }
        for (const auto& [name, member] : node.members) {
            attributes.permission = toLowerCase(name);
            if (isListedWord("allow deny", attributes.permission)) {
                addEntries(*member.value, std::format("{}.{}", path, attributes.permission), attributes);
            }
        }
    }

    void addEntries(const NatsNode& list, const std::string& container,
                    const AccessRuleAttributes& attributes) {
        const auto [entry, isFirstUse] = m_ruleRanges.try_emplace(&list);
        RuleRange& range = entry->second;
        if (!isFirstUse) {
            for (; range.begin < range.end; ++range.begin) {
                m_document.rules[range.begin].accessAttributes.section = "shared list";
                m_document.rules[range.begin].accessAttributes.user.clear();
            }
            return;
        }
        range.begin = m_document.rules.size();
        const bool isArray = list.type == NatsNode::Type::Array;
        std::optional<std::size_t> previousItemEnd;
        for (const NatsNode* item : isArray ? list.items : std::vector{&list}) {
            if (item->type != NatsNode::Type::String || !m_listedStrings.insert(item).second) {
                continue;
            }
            const Span span = m_spans.at(item);
            // An item that is a variable has its text at the definition.
            const bool isListItem = isArray && !span.empty() && item->line.number >= list.line.number;
            addEntry(item->text, container, attributes, span,
                     isListItem ? ListItem{ListItem::Kind::CommaSeparated, span, true, previousItemEnd}
                                : ListItem());
            previousItemEnd = isListItem ? std::optional(span.end) : std::nullopt;
        }
        range.end = m_document.rules.size();
    }

    void addEntry(std::string_view text, const std::string& container, AccessRuleAttributes attributes,
                  Span span, const ListItem& item) {
        RuleLocation location{span, detectStringQuoting(m_text, span), item};
        if (const std::size_t blank = text.find_first_of(" \t"); blank != notFound && blank > 0) {
            attributes.section += std::format(" as queue {}", trimWhitespace(text.substr(blank)));
            text = text.substr(0, blank);
            if (!span.empty()) {
                location = {{span.begin + 1, span.begin + 1 + blank}, Quoting::Line, item};
            }
        }
        m_document.addRule(
            {{}, &nats::getDialect(), std::string(text), Semantics::Manual, std::move(attributes)}, container,
            location);
    }

    std::string_view m_text;
    RuleDocument& m_document;
    std::deque<NatsNode> m_nodes;
    std::map<const NatsNode*, Span> m_spans;
    std::set<const NatsNode*> m_visitedNodes;
    std::set<const NatsNode*> m_listedStrings;
    std::map<const NatsNode*, RuleRange> m_ruleRanges;
};

RuleDocumentResult readNatsServerConfig(std::string_view text, const Dialect* /*dialect*/) {
    RuleDocument document{.formatDescription = "a NATS server config"};
    try {
        const ConfigFile file({}, extractNatsIncludes(text, document.references));
        NatsDocumentReader(document).readRules(file);
    } catch (const ConfigError& error) {
        return std::unexpected(std::format("Line {}: {}", error.line.number, error.message));
    }
    return document;
}

// detectAccessFormat() assumes a config, so it also accepts captures that have a member called "accounts".
bool isNatsServerConfig(std::string_view text, const QString& path) {
    const std::string prefix(text.substr(0, limits::mebibyte / 4));
    const auto formatId = detectAccessFormat(ConfigFile(path.toStdString(), prefix));
    if (path.endsWith(".conf", Qt::CaseInsensitive)) {
        if (formatId) {
            return formatId == "nats-config";
        }
        // An included file may have only variables, or the members of a block.
        const RuleDocumentResult document = readNatsServerConfig(prefix, nullptr);
        return document && (hasNatsEvidence(prefix) || !document->rules.empty());
    }
    if (formatId != "nats-config") {
        return false;
    }
    if (trimWhitespace(prefix).starts_with('{')) {
        const RuleDocumentResult document = readNatsServerConfig(prefix, nullptr);
        return document && !document->rules.empty();
    }
    return QString::fromStdString(prefix).contains(
        QRegularExpression(R"(^[ \t]*+(authorization|accounts)[ \t]*+[:=]?\s*+\{(?!"))",
                           QRegularExpression::CaseInsensitiveOption | QRegularExpression::MultilineOption));
}

} // namespace

RuleFormat makeNatsConfigFormat() {
    return {"nats-config", isNatsServerConfig, readNatsServerConfig};
}

} // namespace matchbench
