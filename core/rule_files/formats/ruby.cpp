// Imports patterns from Droonga plugin source without executing it, and exports patterns as a Ruby array.
#include "core/access/config_file.h"
#include "core/dialects/droonga/droonga.h"
#include "core/rule_files/formats/config_reading.h"
#include "core/rule_files/formats/ruby_variables.h"
#include "core/rule_files/indentation.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QRegularExpression>

#include <algorithm>
#include <format>
#include <set>
#include <utility>

namespace matchbench {
namespace {

constexpr std::string_view patternListName = "PATTERNS";
constexpr std::array<std::string_view, 3> receiverNames{"input_message", "output_message", "message"};

bool isRubySource(std::string_view text, const QString& path) {
    static const QRegularExpression patternAssignment(
        R"((?:^|;)[ \t]*+[\w.]*message\.pattern[ \t]*+=|^[ \t]*+PATTERNS = \[(?:\s|#.*+)*+[\[\]])",
        QRegularExpression::MultilineOption);
    const std::string_view prefix = text.substr(0, limits::mebibyte / 16);
    if (path.endsWith(".rb", Qt::CaseInsensitive) &&
        (contains(text, "Droonga") || contains(text, "message.pattern") || contains(text, "pattern = ["))) {
        return true;
    }
    return !trimWhitespace(prefix).starts_with('{') && !contains(prefix, "\n```") &&
           (contains(prefix, "message.pattern") || contains(prefix, "PATTERNS = [")) &&
           searchTextPrefix(prefix, patternAssignment);
}

// Returns the end of the regular expression whose opening delimiter is at `offset`, or notFound.
std::size_t findRegexEnd(std::string_view text, std::size_t offset) {
    constexpr std::size_t maxRegexBytes = 4096; // Keeps the scan linear if delimiters are unbalanced.
    const char opening = text[offset];
    const std::size_t bracketIndex = std::string_view("([{<").find(opening);
    const char closing = bracketIndex != notFound ? std::string_view(")]}>")[bracketIndex] : opening;
    int depth = 1;
    for (std::size_t end = offset + 1; end < std::min(text.size(), offset + maxRegexBytes);
         end += text[end] == '\\' ? 2 : 1) {
        depth += text[end] == closing ? -1 : static_cast<int>(text[end] == opening);
        if (depth == 0) {
            return end + 1;
        }
    }
    return notFound;
}

// Scans Ruby source for pattern assignments. Skips comments, strings, regular expressions and heredocs.
class RubyScanner {
public:
    explicit RubyScanner(std::string_view text) : m_text(text) {}

    RuleDocument scan() {
        while (m_offset < m_text.size()) {
            const char c = m_text[m_offset];
            if (m_offset == 0 || m_text[m_offset - 1] == '\n') {
                if (skipNonCodeLines()) {
                    continue;
                }
            }
            if (c == '#') {
                m_offset = getLineAt(m_text, m_offset).nextOffset;
            } else if (const std::size_t end = findOpaqueTokenEnd(); end != notFound) {
                m_offset = end;
            } else if (c == '"' || c == '\'' || c == '%') {
                const auto literal = readLiteralAt(m_text, m_offset, Syntax::Ruby, 0);
                if (literal) {
                    m_offset = literal->span.end;
                } else {
                    m_offset = c == '%' ? m_offset + 1 : findQuotedStringEnd(m_text, m_offset);
                }
            } else if (isWordCharacter(c)) {
                readIdentifier();
            } else {
                detectHeredoc();
                ++m_offset;
            }
        }
        return expandPatterns();
    }

private:
    // Runs after the scan, because a later statement can modify an array that a pattern refers to.
    RuleDocument expandPatterns() {
        std::set<std::string> variableContainers; // Of a `pattern` variable that another rule refers to.
        for (std::size_t i = 0; i < m_file.rules.size(); ++i) {
            if (m_file.rules[i].text == "pattern") {
                variableContainers.insert(m_ruleClassNames[i] + ".pattern");
            }
        }
        RuleDocument file{.formatDescription = m_file.formatDescription};
        for (std::size_t i = 0; i < m_file.rules.size(); ++i) {
            SavedRule& rule = m_file.rules[i];
            if (!variableContainers.contains(rule.origin->container)) {
                const RuleLocation& location = file.locations.emplace_back(m_file.locations[i]);
                rule.text = m_variables.expandPattern(rule.text, m_ruleClassNames[i], location.span.begin)
                                .value_or(rule.text);
                file.rules.push_back(std::move(rule));
            }
        }
        return file;
    }

    // Whether an operand may start at m_offset, so that "/" is not a division nor "?" a conditional.
    bool expectsOperand() const {
        const std::size_t previousOffset = m_text.substr(0, m_offset).find_last_not_of(" \t");
        if (previousOffset == notFound || contains("\n(,=~!|&{[;?:<>+", m_text[previousOffset])) {
            return true;
        }
        // A command argument, as in `when /a/` and `split /,/`.
        return isWordCharacter(m_text[previousOffset]) && previousOffset + 1 < m_offset &&
               m_text.substr(m_offset + 1, 1).find_first_of(" =") == notFound;
    }

    // Returns the end of the regular expression, ?" or $" at m_offset, whose quotes start no string.
    std::size_t findOpaqueTokenEnd() const {
        const std::string_view rest = m_text.substr(m_offset);
        if (rest.size() > 2 && rest.starts_with("%r") && !isWordCharacter(rest[2]) && !isSpace(rest[2])) {
            return findRegexEnd(m_text, m_offset + 2);
        }
        if (rest.size() > 1 && contains("\"'#/", rest[1]) &&
            (rest[0] == '$' || (rest[0] == '?' && expectsOperand()))) {
            return m_offset + 2;
        }
        return rest[0] == '/' && expectsOperand() ? findRegexEnd(m_text, m_offset) : notFound;
    }

    // Records the occurrence of `identifier`, which may end in method calls. `nextOffset` is what follows it.
    void trackVariable(std::string_view identifier, std::size_t nextOffset, bool isAssigned) {
        const std::string_view name = identifier.substr(0, identifier.find('.'));
        if (isAssigned && name == identifier) {
            LiteralResult value = std::unexpected(Diagnostic());
            if (findBlankLineStart(m_text, computeSpan(identifier, m_text).begin) != notFound) {
                value = readLiteralAt(m_text, nextOffset + 1, Syntax::Ruby);
            }
            std::string_view trailingText = value ? getLineAt(m_text, value->span.end).text : "?";
            trailingText = trimWhitespace(trailingText.substr(trailingText.starts_with(".freeze") ? 7 : 0));
            const bool isLiteral = trailingText.empty() || trailingText.starts_with('#');
            m_variables.recordAssignment(m_className, name, nextOffset,
                                         isLiteral ? std::optional(std::move(*value)) : std::nullopt);
        } else if (!isListedWord(".any .dup .each .empty .first .freeze .include .index .inspect .join .last "
                                 ".length .size",
                                 identifier.substr(name.size()))) {
            m_variables.recordUse(m_className, name);
        }
    }

    bool skipNonCodeLines() {
        const std::string_view line = getLineAt(m_text, m_offset).text;
        const std::string terminator =
            line.starts_with("=begin") ? "=end" : std::exchange(m_heredocDelimiter, {});
        if (line == "__END__") {
            m_offset = m_text.size();
            return true;
        }
        for (bool isTerminated = terminator.empty(); !isTerminated && m_offset < m_text.size();) {
            const Line bodyLine = getLineAt(m_text, m_offset);
            isTerminated = terminator == "=end" ? bodyLine.text.starts_with(terminator)
                                                : trimWhitespace(bodyLine.text) == terminator;
            m_offset = bodyLine.nextOffset;
        }
        return !terminator.empty();
    }

    std::string_view peekIdentifier(std::size_t offset, std::string_view extraCharacters = "") const {
        std::size_t end = offset = std::min(offset, m_text.size());
        while (end < m_text.size() &&
               (isWordCharacter(m_text[end]) || contains(extraCharacters, m_text[end]))) {
            ++end;
        }
        return Span{offset, end}.getSubstring(m_text);
    }

    void detectHeredoc() {
        if (m_text.substr(m_offset).starts_with("<<")) {
            const std::string_view delimiter =
                peekIdentifier(m_text.find_first_not_of("~-\"'", m_offset + 2));
            m_heredocDelimiter = !delimiter.empty() && delimiter[0] >= 'A' && delimiter[0] <= 'Z'
                                     ? delimiter
                                     : m_heredocDelimiter;
        }
    }

    void readIdentifier() {
        const std::size_t identifierOffset = m_offset;
        const std::string_view identifier = peekIdentifier(m_offset, ".");
        m_offset += identifier.size();
        const std::size_t nextOffset = std::min(m_text.find_first_not_of(" \t", m_offset), m_text.size());
        const bool isAssigned = m_text.substr(nextOffset).starts_with('=') &&
                                !m_text.substr(nextOffset).starts_with("==") &&
                                !m_text.substr(nextOffset).starts_with("=~");
        const bool isPatternVariable =
            isAssigned && identifier == "pattern" &&
            m_text.substr(skipWhitespaceAndComments(m_text, nextOffset + 1, Syntax::Ruby)).starts_with('[');
        if (identifier == "class") {
            m_className = peekIdentifier(nextOffset);
        } else if (isAssigned && identifier == patternListName) {
            readPatternList(nextOffset + 1);
        } else if (isAssigned && (isPatternVariable || identifier.ends_with("message.pattern"))) {
            if (isPatternVariable) {
                trackVariable(identifier, nextOffset, true);
            }
            const std::string receiver(
                identifier.substr(0, identifier.rfind('.') == notFound ? 0 : identifier.rfind('.')));
            m_offset = addRule(skipWhitespaceAndComments(m_text, nextOffset + 1, Syntax::Ruby),
                               std::string(trimWhitespace(m_className + ' ' + receiver)), receiver,
                               m_className + '.' + std::string(identifier));
            // A statement can be removed if it is alone on its lines.
            RuleLocation& location = m_file.locations.back();
            if (const std::string_view trailingText = trimWhitespace(getLineAt(m_text, m_offset).text);
                findBlankLineStart(m_text, identifierOffset) != notFound &&
                (trailingText.empty() || trailingText.starts_with('#'))) {
                location.item = {ListItem::Kind::Line, {identifierOffset, location.span.end}, false};
            }
        } else {
            trackVariable(identifier, nextOffset, isAssigned);
        }
    }

    // Adds the expression at `start` as a rule and returns its end offset. An expression that is not a plain
    // literal extends to the first line end outside brackets, and becomes an invalid rule.
    std::size_t addRule(std::size_t start, std::string name, std::string receiver, std::string container) {
        const auto literal = readLiteralAt(m_text, start, Syntax::Ruby, 0);
        std::size_t end = literal ? literal->span.end : start;
        const std::string_view trailingText = trimWhitespace(getLineAt(m_text, end).text);
        const bool extendsPastLiteral =
            !literal || !(trailingText.empty() || contains("#,;]", trailingText[0]) ||
                          trailingText.starts_with(".freeze"));
        for (int depth = 0;
             extendsPastLiteral && end < m_text.size() && (depth > 0 || !contains("\r\n#", m_text[end]));) {
            const char c = m_text[end];
            if (contains("[({", c)) {
                ++depth;
            } else if (contains("])}", c)) {
                --depth;
            }
            end = c == '"' || c == '\'' ? findQuotedStringEnd(m_text, end) : end + 1;
        }
        const Span span = computeSpan(trimWhitespace(Span{start, end}.getSubstring(m_text)), m_text);
        m_file.addRule({std::move(name),
                        &droonga::getDialect(),
                        extractDedentedText(m_text, span),
                        Semantics::Manual,
                        {std::move(receiver)}},
                       std::move(container), {span, Quoting::Block});
        m_ruleClassNames.push_back(m_className);
        return end;
    }

    // The comment above a pattern is "# receiver: name" or "# name".
    void readPatternList(std::size_t start) {
        const auto list = readLiteralAt(m_text, start, Syntax::Ruby, 1);
        if (!list) {
            m_offset = addRule(skipWhitespaceAndComments(m_text, start, Syntax::Ruby),
                               std::string(patternListName), {}, std::string(patternListName));
            return;
        }
        std::size_t previousEnd = list->span.begin;
        for (std::size_t i = 0; i < list->items.size(); ++i) {
            const Literal& item = list->items[i];
            const std::string_view precedingText = Span{previousEnd, item.span.begin}.getSubstring(m_text);
            std::string_view name;
            if (const std::size_t lastCommentOffset = precedingText.rfind("\n  # ");
                lastCommentOffset != notFound) {
                name = getLineAt(precedingText, lastCommentOffset + 5).text;
            } else if (const std::size_t firstCommentOffset = precedingText.find("# ");
                       firstCommentOffset != notFound) {
                name = getLineAt(precedingText, firstCommentOffset + 2).text;
            }
            // A comment on a line of its own is part of the item.
            ListItem listItem = makeArrayItem(*list, i);
            if (const std::size_t commentOffset =
                    name.empty() ? notFound : computeSpan(name, m_text).begin - 2;
                commentOffset != notFound && findBlankLineStart(m_text, commentOffset) != notFound &&
                trimWhitespace(Span{commentOffset + 2 + name.size(), item.span.begin}.getSubstring(m_text))
                    .empty()) {
                listItem.span.begin = commentOffset;
            }
            const auto* const receiver = std::ranges::find(receiverNames, name.substr(0, name.find(": ")));
            const bool hasReceiver = receiver != receiverNames.end() && contains(name, ": ");
            name.remove_prefix(hasReceiver ? receiver->size() + 2 : 0);
            addRule(item.span.begin, std::string(name), hasReceiver ? std::string(*receiver) : "",
                    std::string(patternListName));
            m_file.locations.back().item = listItem;
            previousEnd = item.span.end;
        }
        m_offset = list->span.end;
    }

    std::string_view m_text;
    std::size_t m_offset = 0;
    std::string m_className;
    std::vector<std::string> m_ruleClassNames; // Parallel to m_file.rules.
    RubyVariables m_variables;
    std::string m_heredocDelimiter; // Of a heredoc whose body starts on the next line.
    RuleDocument m_file{.formatDescription = "Droonga plugin source"};
};

SerializedRulesResult serializeRubyPatterns(std::span<const SavedRule> rules) {
    std::string text = std::format("{} = [\n", patternListName);
    for (const SavedRule& rule : rules) {
        const bool hasReceiver = std::ranges::contains(receiverNames, rule.accessAttributes.section);
        if (hasReceiver || !rule.name.empty()) {
            text += std::format("  # {}{}\n", hasReceiver ? rule.accessAttributes.section + ": " : "",
                                escapeNonPrintable(rule.name));
        }
        text += std::format("  {},\n", rule.text);
    }
    return text + "]\n";
}

} // namespace

RuleFormat makeRubyFormat() {
    return {
        "droonga-ruby", isRubySource,
        [](std::string_view text, const Dialect*) -> RuleDocumentResult { return RubyScanner(text).scan(); },
        true};
}

ExportFormat makeRubyExportFormat() {
    return {"droonga-ruby",       "Droonga patterns, as Ruby", "rb", "droonga", {},
            canonicalizeOrReject, serializeRubyPatterns,       true};
}

} // namespace matchbench
