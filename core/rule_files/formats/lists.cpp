// Rule lists without attributes: an array of strings, or plain text with one rule per line.
#include "core/access/config_file.h"
#include "core/dialects/key_rule_parsing.h"
#include "core/dialects/mqtt/mqtt.h"
#include "core/redis/query.h"
#include "core/rule_files/formats/config_reading.h"
#include "core/rule_files/indentation.h"
#include "core/rule_files/string_list.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

constexpr std::size_t detectionSampleSize = 200;

// "#" is an MQTT filter and a line that starts with "#/" is an invalid one, so neither is a comment.
bool isComment(std::string_view line) {
    const std::string_view content = trimWhitespace(line);
    return (content.starts_with('#') && content != "#" && !content.starts_with("#/")) ||
           content.starts_with("// ");
}

struct ListLines {
    std::vector<std::string_view> rules;
    std::optional<std::size_t> hashCommentOffset; // Of the first "#" that is a comment.
};

// A "#" beside a comment line is an empty line of that comment. With `hasHashFilter` false, every "#" is.
ListLines extractRuleLines(std::string_view text, std::size_t maxLineCount, bool hasHashFilter = true) {
    ListLines lines;
    bool followsComment = false;
    std::size_t hashLineCount = 0; // At the end of lines.rules, and directly before the current line.
    for (std::size_t offset = 0; offset < text.size() && lines.rules.size() < maxLineCount;) {
        const Line line = getLineAt(text, offset);
        const std::string_view content = trimWhitespace(line.text);
        const bool isHash = content == "#";
        const bool isHashComment = content.starts_with('#') && isComment(content);
        if (isHash && (followsComment || !hasHashFilter)) {
            lines.hashCommentOffset = lines.hashCommentOffset.value_or(offset);
        } else if (isHashComment && hashLineCount > 0) {
            const std::size_t firstIndex = lines.rules.size() - hashLineCount;
            lines.hashCommentOffset =
                lines.hashCommentOffset.value_or(computeSpan(lines.rules[firstIndex], text).begin);
            lines.rules.resize(firstIndex);
        } else if (!content.empty() && !isComment(content)) {
            lines.rules.push_back(line.text);
        }
        followsComment = isHashComment || (isHash && followsComment);
        hashLineCount = isHash && !followsComment && hasHashFilter ? hashLineCount + 1 : 0;
        offset = line.nextOffset;
    }
    return lines;
}

// Returns `requestedDialect` if it is not null. Otherwise detects the dialect and, for a key dialect, adds a
// note to `file`.
const Dialect* selectDialect(std::span<const std::string_view> rules, const Dialect* requestedDialect,
                             RuleListFormat format, RuleDocument& file) {
    if (requestedDialect != nullptr) {
        return requestedDialect;
    }
    const Dialect* dialect =
        &detectRuleListDialect(rules.first(std::min(rules.size(), detectionSampleSize)), format);
    if (dialect->keySyntax != nullptr && !rules.empty()) {
        file.notes.push_back(
            std::format("The file does not name its dialect, so {} was assumed.", dialect->title));
    }
    return dialect;
}

bool isJsonList(std::string_view text, const QString& /*path*/) {
    const auto list = readStringList(text);
    return list ? !list->array.items.empty() : !text.empty() && list.error().span.begin >= text.size();
}

RuleDocumentResult readJsonList(std::string_view text, const Dialect* requestedDialect) {
    const auto parsed = readStringList(text);
    if (!parsed) {
        return std::unexpected(formatDiagnosticWithPosition(parsed.error(), text));
    }
    const Literal* list = &parsed->array;
    RuleDocument file{.formatDescription = "a JSON list", .hasHashComments = parsed->hasHashComments};
    std::vector<std::string_view> texts;
    std::ranges::transform(list->items, std::back_inserter(texts),
                           [](const Literal& item) { return std::string_view(item.text); });
    const Dialect* dialect = file.listDialect =
        selectDialect(texts, requestedDialect, RuleListFormat::Json, file);
    for (std::size_t i = 0; i < list->items.size(); ++i) {
        const Literal& item = list->items[i];
        file.addRule({{}, dialect, item.text}, "rules",
                     {item.span, detectStringQuoting(text, item.span), makeArrayItem(*list, i)});
    }
    return file;
}

bool isPlainTextRuleList(std::string_view text, const QString& /*path*/) {
    const std::vector<std::string_view> lines = extractRuleLines(text, detectionSampleSize).rules;
    const auto recognizedCount = std::ranges::count_if(lines, [](std::string_view line) {
        const Dialect* dialect = detectDialect(line);
        if (dialect == nullptr) {
            return false;
        }
        if (dialect->keySyntax != nullptr) {
            return !contains(line, ' ');
        }
        return dialect->isQuery() ? line.starts_with('"') : compile(*dialect, std::string(line)).isValid();
    });
    return 3 * static_cast<std::size_t>(recognizedCount) > lines.size();
}

RuleDocument readRuleLines(std::string_view text, std::span<const std::string_view> lines,
                           const Dialect* requestedDialect) {
    RuleDocument file{.formatDescription = "one rule a line"};
    const Dialect* dialect = file.listDialect =
        selectDialect(lines, requestedDialect, RuleListFormat::PlainText, file);
    const auto isSingleLineQuery = [](std::string_view line) {
        return line.starts_with('"') && contains(line, "\"||\"");
    };
    if (dialect->isQuery() && !std::ranges::all_of(lines, isSingleLineQuery)) {
        const Span querySpan{computeSpan(lines.front(), text).begin, computeSpan(lines.back(), text).end};
        file.addRule({{}, dialect, extractDedentedText(text, querySpan)}, "query",
                     {querySpan, Quoting::Block});
        return file;
    }
    file.rules.reserve(lines.size());
    std::size_t consumedOffset = 0;
    for (const std::string_view line : lines) {
        Span span = computeSpan(line, text);
        if (span.begin < consumedOffset || (dialect->contentSyntax != nullptr && line == "#")) {
            continue;
        }
        // A content rule continues on the following lines until its brackets are closed.
        if (dialect->contentSyntax != nullptr && contains(",[{", trimWhitespace(line).back())) {
            const auto literal =
                readLiteralAt(text, span.begin + std::min(line.find_first_of("[{"), line.size() - 1),
                              dialect->contentSyntax->literalSyntax, 0);
            span.end = literal ? literal->span.end : span.end;
        }
        file.addRule({{}, dialect, extractDedentedText(text, span)}, "rules",
                     {span,
                      dialect->keySyntax != nullptr ? Quoting::Line : Quoting::Block,
                      {ListItem::Kind::Line, span}});
        consumedOffset = span.end;
    }
    return file;
}

RuleDocumentResult readPlainText(std::string_view text, const Dialect* requestedDialect) {
    // Text that is read as a list only because a dialect was requested is likely to have "#" comments.
    const ListLines lines = extractRuleLines(text, SIZE_MAX, !findNonListLine(text, false));
    RuleDocument file = readRuleLines(text, lines.rules, requestedDialect);
    if (lines.hashCommentOffset && file.listDialect == &mqtt::getDialect()) {
        addLineNote(file, text, *lines.hashCommentOffset,
                    "The # is read as a comment. To make it a filter, separate it from comments with a blank "
                    "line.");
    }
    return file;
}

enum class LineShape : std::uint8_t {
    Rule,
    Text,      // Prose, a message, or a mistyped rule.
    Structure, // The syntax of a config or of source code.
};

LineShape classifyKeyLine(std::string_view line) {
    line = trimWhitespace(line);
    const std::string_view name = line.substr(0, line.find_first_of("/ \t="));
    const bool isAssignment = trimWhitespace(line.substr(name.size())).starts_with('=');
    if (isAssignment || contains("[]}<;", line[0]) || contains(":{[(;", line.back()) || name.ends_with(':') ||
        name == "-" || line == "---" || line == "..." || (line[0] == '{' && contains(line, ':'))) {
        return LineShape::Structure;
    }
    if (contains(",\"')", line.back()) || contains(line, '\0') || line.starts_with("//") ||
        (contains(line, ',') && !contains(line, '/'))) {
        return LineShape::Text;
    }
    const std::size_t blankOffset = line.find_first_of(" \t");
    if (blankOffset == notFound) {
        return LineShape::Rule;
    }
    // A topic may contain a space, but so does a line of `mosquitto_sub -v`.
    const std::string_view rest = trimWhitespace(line.substr(blankOffset));
    const bool hasWildcard = line.ends_with("/#") || line.ends_with("/+") || contains(line, "/+/");
    const bool mayBePayload =
        contains(line, '\t') || rest.find_first_of("{\"=") != notFound ||
        (!contains(rest, '/') &&
         (!isLetter(rest[0]) || isListedWord("on off true false online offline", toLowerCase(rest))));
    const bool startsWithPath = contains(line.substr(0, blankOffset), '/');
    return (startsWithPath && !mayBePayload) ||
                   (hasWildcard && std::ranges::count(line, ' ') <= 2 && !contains(line, '"'))
               ? LineShape::Rule
               : LineShape::Text;
}

// Unless `isStrict`, an invalid rule counts if it has the dialect's syntax, so that its error is reported.
LineShape classifyContentRule(const SavedRule& rule, bool isStrict) {
    const bool isRecognized =
        !isStrict && detectDialect(rule.text) == rule.dialect && rule.text.find_first_of("\"'") != notFound;
    return isRecognized || compile(*rule.dialect, rule.text).isValid() ? LineShape::Rule : LineShape::Text;
}

SerializedRulesResult serializeJsonList(std::span<const SavedRule> rules) {
    std::vector<std::string> items;
    std::ranges::transform(rules, std::back_inserter(items),
                           [](const SavedRule& rule) { return "  " + quoteJsonString(rule.text); });
    return "[\n" + joinStrings(items, ",\n") + "\n]\n";
}

SerializedRulesResult serializeLines(std::span<const SavedRule> rules) {
    std::string text;
    for (const SavedRule& rule : rules) {
        const bool isJson = rule.dialect->contentSyntax != nullptr &&
                            rule.dialect->contentSyntax->literalSyntax == Syntax::Json;
        text += (isJson ? minifyJson(rule.text) : rule.text) + '\n';
    }
    return text;
}

PreparedRuleResult prepareRedisQuery(SavedRule rule) {
    if (rule.dialect->isQuery() && isPlainScript(rule.text)) {
        return std::unexpected("it is a script without placeholders");
    }
    if (std::ranges::contains(rule.compile().diagnostics, "script-inputs", &Diagnostic::code)) {
        return std::unexpected("it uses KEYS or ARGV, which an exported query does not have");
    }
    return canonicalizeOrReject(std::move(rule));
}

PreparedRuleResult preparePlainTextRule(SavedRule rule) {
    return rule.dialect->keySyntax != nullptr ? canonicalizeIfValid(std::move(rule))
                                              : canonicalizeOrReject(std::move(rule));
}

} // namespace

std::optional<std::size_t> findNonListLine(std::string_view text, bool isStrict) {
    const std::vector<std::string_view> lines = extractRuleLines(text, detectionSampleSize).rules;
    const RuleDocument sample = readRuleLines(text, lines, nullptr);
    std::optional<std::size_t> firstOffset;
    std::size_t otherCount = 0;
    std::size_t structureCount = 0;
    std::size_t evidenceCount = 0;
    for (std::size_t i = 0; i < sample.rules.size(); ++i) {
        const SavedRule& rule = sample.rules[i];
        LineShape shape = rule.dialect->keySyntax != nullptr ? classifyKeyLine(rule.text)
                                                             : classifyContentRule(rule, isStrict);
        if (isStrict && std::ranges::all_of(lines, [](std::string_view line) { return line == "#"; })) {
            shape = LineShape::Text;
        }
        // A bare word is a valid rule, but also a line of many other files.
        evidenceCount += shape == LineShape::Rule && rule.text.find_first_of("/.*+#>") != notFound ? 1 : 0;
        otherCount += shape != LineShape::Rule ? 1 : 0;
        structureCount += shape == LineShape::Structure ? 1 : 0;
        if (shape != LineShape::Rule && !firstOffset) {
            firstOffset = sample.locations[i].span.begin;
        }
    }
    // A list may have a few mistyped rules, which are then reported as such.
    const bool isList =
        10 * structureCount <= sample.rules.size() && otherCount <= (isStrict ? 0 : evidenceCount);
    return isList ? std::nullopt : std::optional(computePosition(text, *firstOffset).line);
}

RuleFormat makeJsonListFormat() {
    return {"json-list", isJsonList, readJsonList};
}

RuleFormat makePlainTextFormat() {
    return {"text", isPlainTextRuleList, readPlainText};
}

ExportFormat makeZenohListExportFormat() {
    return {
        "zenoh-list",     "Zenoh key expressions, as a JSON list", "json", "zenoh", {}, canonicalizeIfValid,
        serializeJsonList};
}

ExportFormat makeTopicListExportFormat() {
    return {
        "topic-list",     "TopicMatcher patterns, as a JSON list", "json", "topic", {}, canonicalizeIfValid,
        serializeJsonList};
}

ExportFormat makeRedisQueryExportFormat() {
    return {"redis-query", "Redis query text", "txt", "redis-query", {}, prepareRedisQuery, serializeLines};
}

ExportFormat makePlainTextExportFormat() {
    return {"text", "Plain text, one rule a line", "txt", "", {}, preparePlainTextRule, serializeLines};
}

} // namespace matchbench
