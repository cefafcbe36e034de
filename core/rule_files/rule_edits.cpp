#include "core/rule_files/rule_edits.h"

#include "core/rule_files/indentation.h"
#include "core/text/json_writer.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/placeholders.h"

#include <algorithm>
#include <format>
#include <map>

namespace matchbench {
namespace {

// `edits` may overlap only if they are deletions. Those at the same offset are applied in order.
std::string applyTextEdits(std::string_view text, std::vector<Edit> edits) {
    std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return edit.span.begin; });
    std::string result;
    std::size_t copiedOffset = 0;
    for (const Edit& edit : edits) {
        result += Span{copiedOffset, std::max(copiedOffset, edit.span.begin)}.getSubstring(text);
        result += edit.replacement;
        copiedOffset = std::max(copiedOffset, edit.span.end);
    }
    return result.append(text.substr(copiedOffset));
}

// Returns the part of `text` that the file stores. In Ruby source that excludes "pattern =" and comments.
std::string getStoredText(const SavedRule& rule, Quoting quoting, const std::string& text) {
    if (quoting != Quoting::Block) {
        return text;
    }
    const ContentSyntax* contentSyntax = rule.dialect->contentSyntax;
    if (contentSyntax != nullptr && contentSyntax->literalSyntax == Syntax::Ruby) {
        if (const Rule compiled = compile(*rule.dialect, text); compiled.matcher) {
            return std::string(compiled.getCondition()->span.getSubstring(text));
        }
    }
    return replaceAll(trimWhitespace(text), "\r\n", "\n");
}

// Collects the text edits for changes to one document.
class TextEditBuilder {
public:
    explicit TextEditBuilder(const RuleDocument& document)
        : m_document(document), m_text(document.text), m_lineEnding(detectLineEnding(document.text)) {}

    std::string buildText() { return applyTextEdits(m_text, std::move(m_edits)); }

    void replaceRule(std::size_t index, const SavedRule& rule) {
        std::ranges::move(makeContentEdits(index, rule), std::back_inserter(m_edits));
    }

    // Inserts a copy of the list item of rule `index` for each of `rules`.
    void insertRulesAfter(std::size_t index, std::span<const SavedRule> rules) {
        const ListItem& item = m_document.locations[index].item;
        const bool usesCommas = item.kind == ListItem::Kind::CommaSeparated;
        const std::size_t commaOffset = usesCommas ? findFollowingComma(index, item.span.end) : notFound;
        const std::size_t lineStart = findBlankLineStart(m_text, item.span.begin);
        const std::size_t lineEnd =
            findContentlessLineEnd(index, commaOffset != notFound ? commaOffset + 1 : item.span.end);
        if (lineStart == notFound || lineEnd == notFound) {
            for (const SavedRule& rule : rules) {
                m_edits.push_back({{item.span.end, item.span.end}, ", " + formatItem(index, rule)});
            }
            return;
        }
        // One item on each line, so that a trailing comment stays with its item.
        if (usesCommas && commaOffset == notFound) {
            m_edits.push_back({{item.span.end, item.span.end}, ","});
        }
        for (const SavedRule& rule : rules) {
            const bool hasComma = usesCommas && (commaOffset != notFound || &rule != &rules.back());
            m_edits.push_back(
                {{lineEnd, lineEnd},
                 std::format("{}{}{}{}", m_lineEnding, Span{lineStart, item.span.begin}.getSubstring(m_text),
                             formatItem(index, rule), hasComma ? "," : "")});
        }
    }

    // Must be called in file order.
    void removeRule(std::size_t index) {
        const ListItem& item = m_document.locations[index].item;
        Span span = item.span;
        if (item.kind == ListItem::Kind::CommaSeparated) {
            std::optional<std::size_t> survivorEnd = item.previousItemEnd;
            if (const auto removed = m_survivorEndsByRemovedEnd.find(survivorEnd.value_or(notFound));
                removed != m_survivorEndsByRemovedEnd.end()) {
                survivorEnd = removed->second;
            }
            m_survivorEndsByRemovedEnd[span.end] = survivorEnd;
            // The last item has no comma of its own, so the comma after the new last item goes.
            const std::size_t ownComma = findFollowingComma(index, span.end);
            const std::size_t comma =
                ownComma == notFound && survivorEnd ? findFollowingComma(index, *survivorEnd) : ownComma;
            if (comma == span.end) {
                ++span.end;
            } else if (comma != notFound) {
                const std::size_t nextOffset = skipBlanks(comma + 1);
                m_edits.push_back({{comma, isCommentAt(index, nextOffset) ? comma + 1 : nextOffset}, ""});
            }
        }
        m_edits.push_back({extendOverBlanks(span), ""});
    }

private:
    Syntax getSyntax(std::size_t index) const {
        if (m_document.hasHashComments) {
            return Syntax::Ruby;
        }
        const ContentSyntax* contentSyntax = m_document.rules[index].dialect->contentSyntax;
        return contentSyntax != nullptr && m_document.locations[index].quoting == Quoting::Block
                   ? contentSyntax->literalSyntax
                   : Syntax::Json5;
    }

    std::size_t skipBlanks(std::size_t offset) const {
        return std::min(m_text.find_first_not_of(" \t", offset), m_text.size());
    }

    bool isCommentAt(std::size_t index, std::size_t offset) const {
        return m_text.substr(offset).starts_with(getSyntax(index) == Syntax::Ruby ? "#" : "//");
    }

    bool isLineEndAt(std::size_t offset) const {
        return offset == m_text.size() || contains("\r\n", m_text[offset]);
    }

    std::size_t findFollowingComma(std::size_t index, std::size_t offset) const {
        offset = skipWhitespaceAndComments(m_text, offset, getSyntax(index));
        return m_text.substr(offset).starts_with(',') ? offset : notFound;
    }

    // Returns the end of the line at `offset` if only blanks and a comment follow on it, otherwise notFound.
    std::size_t findContentlessLineEnd(std::size_t index, std::size_t offset) const {
        offset = skipBlanks(offset);
        return isLineEndAt(offset) || isCommentAt(index, offset)
                   ? offset + getLineAt(m_text, offset).text.size()
                   : notFound;
    }

    // Extends `span` over its lines if it is alone on them, and otherwise over the blanks on one side.
    Span extendOverBlanks(Span span) const {
        const std::size_t lineStart = findBlankLineStart(m_text, span.begin);
        const std::size_t end = skipBlanks(span.end);
        if (!isLineEndAt(end)) {
            return {span.begin, m_text[span.end - 1] == ',' || lineStart != notFound ? end : span.end};
        }
        return lineStart != notFound ? Span{lineStart, getLineAt(m_text, end).nextOffset}
                                     : Span{m_text.find_last_not_of(" \t", span.begin - 1) + 1, end};
    }

    std::string formatRuleText(const RuleLocation& location, std::string_view text) const {
        switch (location.quoting) {
        case Quoting::Line:
            return std::string(
                text.substr(text.starts_with(location.textPrefix) ? location.textPrefix.size() : 0));
        case Quoting::Block: return indentForInsertion(m_text, location.span.begin, text, m_lineEnding);
        case Quoting::DoubleQuoted: return quoteJsonString(text);
        case Quoting::TaggedYaml:
            text.remove_suffix(text.ends_with(location.textSuffix) ? location.textSuffix.size() : 0);
            return isHomeAssistantTag(text) ? std::string(text) : quoteJsonString(text);
        case Quoting::SingleQuoted: break;
        }
        const std::string json = quoteJsonString(text);
        return '\'' + replaceAll(json.substr(1, json.size() - 2), "'", "\\'") + '\'';
    }

    // Returns the edits that turn rule `index` into `rule`.
    std::vector<Edit> makeContentEdits(std::size_t index, const SavedRule& rule) const {
        const RuleLocation& location = m_document.locations[index];
        const SavedRule& previous = m_document.rules[index];
        const std::string& keyword = rule.accessAttributes.getAccessKeyword();
        std::vector<Edit> edits;
        // mosquitto requires the keyword before a filter that contains a space.
        if (location.accessSpan && (keyword != previous.accessAttributes.getAccessKeyword() ||
                                    (location.accessSpan->empty() && contains(rule.text, ' ')))) {
            edits.push_back({*location.accessSpan, keyword + ' '});
        }
        if (rule.text != previous.text) {
            edits.push_back({location.span, formatRuleText(location, rule.text)});
        }
        return edits;
    }

    std::string formatItem(std::size_t index, const SavedRule& rule) const {
        const Span itemSpan = m_document.locations[index].item.span;
        std::vector<Edit> edits = makeContentEdits(index, rule);
        for (Edit& edit : edits) {
            edit.span = {edit.span.begin - itemSpan.begin, edit.span.end - itemSpan.begin};
        }
        return applyTextEdits(itemSpan.getSubstring(m_text), std::move(edits));
    }

    const RuleDocument& m_document;
    std::string_view m_text;
    std::string_view m_lineEnding;
    std::vector<Edit> m_edits;
    // Maps the end of each removed item to the end of the nearest preceding item that stays.
    std::map<std::size_t, std::optional<std::size_t>> m_survivorEndsByRemovedEnd;
};

SavedRule makeEditedRule(const RuleDocument& document, const RuleEdit& edit) {
    SavedRule rule = document.rules[edit.ruleIndex];
    const RuleLocation& location = document.locations[edit.ruleIndex];
    rule.text = getStoredText(rule, location.quoting, edit.text);
    if (location.accessSpan && !edit.accessKeyword.empty()) {
        rule.accessAttributes.setAccessKeyword(edit.accessKeyword);
    }
    return rule;
}

// The text of a multi-line rule is relative to the indentation of its first line, which an edit beside it can
// change.
std::string removeIndentation(std::string_view text) {
    std::string result;
    for (const char c : text) {
        if (!contains(" \t", c) || !result.ends_with('\n')) {
            result += c;
        }
    }
    return result;
}

// Parses `text` like `original`, and verifies that it has `expectedRules`.
RuleDocumentResult parseAndVerify(const RuleDocument& original, std::string text,
                                  std::span<const SavedRule> expectedRules) {
    auto document =
        parseRuleDocument(std::move(text), {original.listDialect, original.path, getFormatId(original)});
    if (!document) {
        return std::unexpected("The edited file would be invalid. " + document.error());
    }
    const auto [expected, actual] = std::ranges::mismatch(
        expectedRules, document->rules, [](const SavedRule& left, const SavedRule& right) {
            return (left.text == right.text ||
                    removeIndentation(left.text) == removeIndentation(right.text)) &&
                   left.accessAttributes == right.accessAttributes;
        });
    if (expected != expectedRules.end() || actual != document->rules.end()) {
        const SavedRule& rule = expected != expectedRules.end() ? *expected : *actual;
        return std::unexpected(
            std::format("In {}, the text {} near line {} would not be read back as the same rule.",
                        original.formatDescription, quoteExcerpt(rule.text), rule.origin->line));
    }
    return document;
}

// Replacements and insertions come first, because an insertion may follow a rule that is removed.
std::expected<EditedDocument, std::string> applyAdditiveEdits(const RuleDocument& document,
                                                              std::span<const RuleEdit> edits) {
    std::multimap<std::size_t, std::size_t> editIndicesByRule;
    for (std::size_t i = 0; i < edits.size(); ++i) {
        editIndicesByRule.emplace(edits[i].ruleIndex, i);
    }
    TextEditBuilder builder(document);
    std::vector<SavedRule> expectedRules;
    std::vector<std::size_t> sourceIndices;
    for (std::size_t index = 0; index < document.rules.size(); ++index) {
        const std::size_t newIndex = expectedRules.size();
        expectedRules.push_back(document.rules[index]);
        sourceIndices.push_back(index);
        for (auto [entry, end] = editIndicesByRule.equal_range(index); entry != end; ++entry) {
            const RuleEdit& edit = edits[entry->second];
            if (edit.kind == RuleEdit::Kind::Replace) {
                expectedRules[newIndex] = makeEditedRule(document, edit);
            } else if (edit.kind == RuleEdit::Kind::InsertAfter) {
                expectedRules.push_back(makeEditedRule(document, edit));
                sourceIndices.push_back(document.rules.size() + entry->second);
            }
        }
        builder.replaceRule(index, expectedRules[newIndex]);
        if (expectedRules.size() > newIndex + 1) {
            builder.insertRulesAfter(index, std::span(expectedRules).subspan(newIndex + 1));
        }
    }
    return parseAndVerify(document, builder.buildText(), expectedRules).transform([&](RuleDocument result) {
        return EditedDocument{std::move(result), std::move(sourceIndices)};
    });
}

std::expected<EditedDocument, std::string> applyRemovals(const EditedDocument& edited,
                                                         const std::vector<bool>& isSourceRemoved) {
    TextEditBuilder builder(edited.document);
    std::vector<SavedRule> expectedRules;
    std::vector<std::size_t> sourceIndices;
    for (std::size_t index = 0; index < edited.sourceIndices.size(); ++index) {
        if (isSourceRemoved[edited.sourceIndices[index]]) {
            builder.removeRule(index);
        } else {
            expectedRules.push_back(edited.document.rules[index]);
            sourceIndices.push_back(edited.sourceIndices[index]);
        }
    }
    return parseAndVerify(edited.document, builder.buildText(), expectedRules)
        .transform(
            [&](RuleDocument result) { return EditedDocument{std::move(result), std::move(sourceIndices)}; });
}

} // namespace

std::expected<void, std::string> validateEdit(const RuleDocument& document, const RuleEdit& edit) {
    const ListItem& item = document.locations.at(edit.ruleIndex).item;
    const bool isRemoval = edit.kind == RuleEdit::Kind::Remove;
    if (edit.kind == RuleEdit::Kind::Replace ||
        (item.kind != ListItem::Kind::None && (isRemoval || item.canBeCopied))) {
        return {};
    }
    const RuleOrigin& origin = *document.rules[edit.ruleIndex].origin;
    return std::unexpected(std::format("Line {}: {} holds exactly one rule, so a rule cannot be {} there.",
                                       origin.line, escapeAndTruncate(origin.container, 120),
                                       isRemoval ? "removed" : "added"));
}

std::expected<EditedDocument, std::string> applyRuleEdits(const RuleDocument& document,
                                                          std::span<const RuleEdit> edits) {
    std::vector<bool> isSourceRemoved(document.rules.size() + edits.size());
    for (const RuleEdit& edit : edits) {
        if (const auto validation = validateEdit(document, edit); !validation) {
            return std::unexpected(validation.error());
        }
        if (edit.kind == RuleEdit::Kind::Remove) {
            isSourceRemoved[edit.ruleIndex] = true;
        }
    }
    auto edited = applyAdditiveEdits(document, edits);
    if (edited && std::ranges::contains(edits, RuleEdit::Kind::Remove, &RuleEdit::kind)) {
        return applyRemovals(*edited, isSourceRemoved);
    }
    return edited;
}

} // namespace matchbench
