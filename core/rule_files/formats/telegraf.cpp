// Telegraf configs: the subscriptions of the mqtt_consumer and nats_consumer inputs. Only those tables are
// parsed as TOML, because Telegraf accepts text in others that TOML 1.0 does not.
#include "core/access/config_file.h"
#include "core/dialects/mqtt/mqtt.h"
#include "core/dialects/nats/nats.h"
#include "core/rule_files/formats/config_reading.h"
#include "core/text/strings.h"
#include "core/text/token.h"
#include "core/text/unicode.h"
#include "core/workspace/placeholders.h"

#include <QRegularExpression>
#include <toml++/toml.h>

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

bool isTelegrafConfig(std::string_view text, const QString& /*path*/) {
    static const QRegularExpression pluginHeader(
        R"(^[ \t]*+\[\[?[ \t]*+(?:(?:inputs|outputs|processors|aggregators)\.\w|global_tags\]))",
        QRegularExpression::MultilineOption);
    // A script or a manifest that embeds a config starts otherwise.
    static const QRegularExpression firstStatement(R"(\A(?:\[\[?[ \t]*+[A-Za-z_]|\w++ ++=))");
    const std::string_view content = text.substr(skipWhitespaceAndComments(text, 0, Syntax::Ruby));
    if (!searchTextPrefix(content.substr(0, 100), firstStatement)) {
        return false;
    }
    // In the generated config, the first plugin may follow hundreds of kilobytes of comments.
    return searchTextPrefix(content, pluginHeader) || contains(content, "\n[[inputs.");
}

std::size_t findTomlStringEnd(std::string_view text, std::size_t offset) {
    const char quote = text[offset];
    const std::string tripleQuote(3, quote);
    if (text.substr(offset).starts_with(tripleQuote)) {
        std::size_t end = offset + 3;
        while (end < text.size() && !text.substr(end).starts_with(tripleQuote)) {
            end += quote == '"' && text[end] == '\\' ? 2 : 1;
        }
        return std::min(text.find_first_not_of(quote, end), text.size());
    }
    return quote == '"' ? findQuotedStringEnd(text, offset)
                        : std::min(text.find_first_of("'\n", offset + 1), text.size() - 1) + 1;
}

// Returns the end of the ${NAME} or $NAME at `offset`.
std::size_t findVariableEnd(std::string_view text, std::size_t offset) {
    const std::string_view rest = text.substr(offset + 1);
    if (rest.starts_with('{')) {
        return std::min(text.find_first_of("}\n", offset), text.size() - 1) + 1;
    }
    return offset + 1 +
           static_cast<std::size_t>(std::ranges::find_if_not(rest, isWordCharacter) - rest.begin());
}

struct TomlTable {
    std::string name;
    Span body;
    std::size_t dotCount = 0;    // Outside strings and comments; bounds the depth of dotted keys.
    std::vector<Span> variables; // Environment variables outside strings.
};

std::expected<std::vector<TomlTable>, std::string> splitTomlTables(std::string_view text) {
    std::vector<TomlTable> tables(1);
    std::vector<std::size_t> openBracketOffsets;
    bool isAtLineStart = true;
    for (std::size_t offset = 0; offset < text.size();) {
        const char c = text[offset];
        std::size_t end = offset + 1;
        if (c == '#') {
            end = offset + getLineAt(text, offset).text.size();
        } else if (c == '"' || c == '\'') {
            end = findTomlStringEnd(text, offset);
        } else if (c == '[' && isAtLineStart && openBracketOffsets.empty()) {
            const std::string_view line = getLineAt(text, offset).text;
            std::string name(line.substr(0, line.find(']')));
            std::erase_if(name, [](char nameCharacter) { return contains("[ \t\"'", nameCharacter); });
            end = offset + line.size();
            tables.push_back({std::move(name), {end, end}});
        } else if (c == '$') {
            end = findVariableEnd(text, offset);
            tables.back().variables.push_back({offset, end});
        } else if (c == '[' || c == '{') {
            openBracketOffsets.push_back(offset);
        } else if ((c == ']' || c == '}') && !openBracketOffsets.empty()) {
            openBracketOffsets.pop_back();
        }
        tables.back().dotCount += c == '.' ? 1 : 0;
        isAtLineStart = c == '\n' || (isAtLineStart && isSpace(c));
        tables.back().body.end = offset = end;
    }
    if (!openBracketOffsets.empty()) {
        return std::unexpected(std::format("Line {}: Invalid TOML: the bracket is not closed.",
                                           computePosition(text, openBracketOffsets.front()).line));
    }
    return tables;
}

// Converts the positions of toml++, whose columns count code points, to offsets. Fast in ascending order.
class TomlCursor {
public:
    TomlCursor(std::string_view text, std::size_t startOffset)
        : m_text(text), m_startOffset(startOffset), m_offset(startOffset) {}

    std::size_t convertPosition(const toml::source_position& position) {
        if (position < m_position) {
            m_position = {1, 1};
            m_offset = m_startOffset;
        }
        for (; m_position < position && m_offset < m_text.size();
             m_offset += decodeCharacterAt(m_text, m_offset).size) {
            m_position = m_text[m_offset] == '\n'
                             ? toml::source_position{m_position.line + 1, 1}
                             : toml::source_position{m_position.line, m_position.column + 1};
        }
        return m_offset;
    }

private:
    std::string_view m_text;
    std::size_t m_startOffset;
    std::size_t m_offset;
    toml::source_position m_position{1, 1};
};

// Returns the body of `table` in which each unquoted variable is a string of the same length.
std::string quoteVariables(std::string_view text, const TomlTable& table) {
    std::string body(table.body.getSubstring(text));
    for (const Span variable : table.variables) {
        std::ranges::replace(std::span(body).subspan(variable.begin - table.body.begin, variable.size()),
                             '\'', '"');
        body[variable.begin - table.body.begin] = body[variable.end - 1 - table.body.begin] = '\'';
    }
    return body;
}

class TelegrafReader {
public:
    explicit TelegrafReader(std::string_view text) : m_text(text) {}

    RuleDocumentResult readTables(std::span<const TomlTable> tables) {
        for (const TomlTable& table : tables) {
            if (isListedWord("inputs.kafka_consumer inputs.amqp_consumer", table.name)) {
                addLineNote(m_document, m_text, table.body.begin,
                            std::format("The subscriptions of {} are not read.", table.name));
                m_document.hasUnlistedRules = true;
            } else if (isListedWord("inputs.mqtt_consumer inputs.nats_consumer", table.name)) {
                if (auto result = readConsumer(table); !result) {
                    return std::unexpected(std::move(result.error()));
                }
            }
        }
        return std::move(m_document);
    }

private:
    std::expected<void, std::string> readConsumer(const TomlTable& table) {
        const auto makeLineError = [&](std::size_t offset, std::string_view message) {
            return std::unexpected(std::format("Line {}: {}", computePosition(m_text, offset).line, message));
        };
        if (table.dotCount > limits::maxNestingDepth) {
            return makeLineError(table.body.begin,
                                 std::format("Nesting is limited to {} levels.", limits::maxNestingDepth));
        }
        TomlCursor cursor(m_text, table.body.begin);
        toml::table settings;
        try {
            settings = toml::parse(quoteVariables(m_text, table));
        } catch (const toml::parse_error& error) {
            // The rest of the description quotes the text, which may be a password.
            const std::string_view description = error.description();
            return makeLineError(
                cursor.convertPosition(error.source().begin),
                std::format("Invalid TOML: {}.", description.substr(0, description.find(", saw"))));
        }
        const std::string name =
            settings["alias"].value_or(settings["name_override"].value_or(std::string()));
        const std::string container = m_containerNames.makeUniqueName(
            table.name + (name.empty() ? formatHashSelector(settings["servers"][0].value_or(std::string()))
                                       : std::format("[name={}]", name)));
        const bool isMqtt = table.name == "inputs.mqtt_consumer";
        const SavedRule rule{name,
                             isMqtt ? &mqtt::getDialect() : &nats::getDialect(),
                             {},
                             Semantics::Manual,
                             {.section = table.name, .application = std::string(telegrafId)}};
        const std::size_t previousRuleCount = m_document.rules.size();
        for (const std::string_view key :
             splitString(isMqtt ? "topics" : "subjects jetstream_subjects", ' ')) {
            if (const toml::node* list = settings.get(key);
                list != nullptr && !addRules(*list, rule, std::format("{}.{}", container, key), cursor)) {
                return makeLineError(cursor.convertPosition(list->source().begin),
                                     std::format("{} must be an array of strings.", key));
            }
        }
        if (m_document.rules.size() == previousRuleCount) {
            addLineNote(m_document, m_text, table.body.begin,
                        std::format("This {} lists no {}.", table.name, isMqtt ? "topics" : "subjects"));
        }
        return {};
    }

    Literal convertString(const toml::node& node, TomlCursor& cursor) const {
        const std::size_t offset = std::min(cursor.convertPosition(node.source().begin), m_text.size() - 1);
        if (m_text[offset] == '$') {
            const Span span{offset, findVariableEnd(m_text, offset)};
            return {Kind::Symbol, span, std::string(span.getSubstring(m_text))};
        }
        return {Kind::String, {offset, findTomlStringEnd(m_text, offset)}, node.value_or(std::string())};
    }

    // Returns false unless `list` is an array of strings or an unquoted variable.
    bool addRules(const toml::node& list, SavedRule rule, const std::string& container, TomlCursor& cursor) {
        if (list.is_string()) {
            // The variable holds a whole array, which a rule cannot replace, so it has an empty span.
            const Literal variable = convertString(list, cursor);
            rule.text = variable.text;
            m_document.addRule(std::move(rule), container,
                               {{variable.span.begin, variable.span.begin}, Quoting::DoubleQuoted});
            return variable.kind == Kind::Symbol;
        }
        if (!list.is_array()) {
            return false;
        }
        Literal strings{Kind::Array};
        for (const toml::node& element : *list.as_array()) {
            if (!element.is_string()) {
                return false;
            }
            const Literal& value = strings.items.emplace_back(convertString(element, cursor));
            rule.text = value.text;
            m_document.addRule(
                rule, container,
                {value.span, Quoting::DoubleQuoted, makeArrayItem(strings, strings.items.size() - 1)});
        }
        return true;
    }

    std::string_view m_text;
    ContainerNames m_containerNames;
    RuleDocument m_document{.formatDescription = "a Telegraf config", .hasHashComments = true};
};

RuleDocumentResult readTelegrafConfig(std::string_view text, const Dialect* /*dialect*/) {
    return splitTomlTables(text).and_then(
        [&](const std::vector<TomlTable>& tables) { return TelegrafReader(text).readTables(tables); });
}

} // namespace

RuleFormat makeTelegrafFormat() {
    return {telegrafId, isTelegrafConfig, readTelegrafConfig};
}

} // namespace matchbench
