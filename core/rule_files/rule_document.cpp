#include "core/rule_files/rule_document.h"

#include "core/access/mosquitto_policy.h"
#include "core/access/policy_loader.h"
#include "core/rule_files/formats/formats.h"
#include "core/rule_files/unknown_syntax.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace matchbench {
namespace {

// In order of detection. A format whose evidence may occur inside another's files follows that one.
std::span<const RuleFormat> getRuleFormats() {
    static const std::array formats{makeLuaScriptFormat(),
                                    makeNodeRedFormat(),
                                    makeTelegrafFormat(),
                                    makeNormalizerFormat(),
                                    makeZenohConfigFormat(),
                                    makeZenohIncludeFormat(),
                                    makeHomeAssistantFormat(),
                                    makeHomeAssistantDiscoveryFormat(),
                                    makeRubyFormat(),
                                    makeMosquittoDynsecFormat(),
                                    makeMosquittoBridgeTopicsFormat(),
                                    makeMosquittoConfFormat(),
                                    makeNatsConfigFormat(),
                                    makeMosquittoAclFormat(),
                                    makeJsonListFormat(),
                                    makePlainTextFormat()};
    return formats;
}

std::expected<const RuleFormat*, std::string> selectFormat(std::string_view text,
                                                           const DocumentOptions& options) {
    if (options.formatId.empty()) {
        const RuleFormat* plainText = &getRuleFormats().back();
        if (const RuleFormat* format = detectRuleFormat(text, options.path);
            format != nullptr && format != plainText) {
            return format;
        }
        const bool isListForced = options.dialect != nullptr && !options.isDialectHint;
        if (const auto lineNumber =
                isListForced ? std::nullopt
                             : findNonListLine(text, detectConfigSyntax(text, options.path).has_value())) {
            return std::unexpected(formatUnknownFormatError(text, options.path, *lineNumber));
        }
        return plainText;
    }
    const auto format = std::ranges::find(getRuleFormats(), options.formatId, &RuleFormat::id);
    if (format == getRuleFormats().end()) {
        return std::unexpected(
            std::format("There is no rule file format called {}.", quoteExcerpt(options.formatId)));
    }
    return &*format;
}

std::expected<void, std::string> validateDocumentText(std::string_view text) {
    if (contains(text.substr(0, 4), '\0')) {
        return std::unexpected("This is not UTF-8 text, nor UTF-16 with a byte-order mark.");
    }
    if (isMosquittoPasswordFile(text)) {
        return std::unexpected(std::string(passwordFileErrorMessage));
    }
    if (contains(text, '\r') && !contains(text, '\n')) {
        return std::unexpected(crLineEndingsErrorMessage);
    }
    if (const std::size_t offset = text.find("\x1b["); offset != notFound) {
        return std::unexpected(std::format(
            "Line {} contains terminal colour codes (ANSI escape sequences). Save it without them.",
            computePosition(text, offset).line));
    }
    if (trimWhitespace(text).starts_with("```")) {
        return std::unexpected(
            "The text starts with a Markdown code fence (```). Save it without the fences.");
    }
    // A list would otherwise read the markers, and both versions of each line, as rules.
    if (const std::size_t offset = text.starts_with("<<<<<<< ") ? 0 : text.find("\n<<<<<<< ");
        offset != notFound) {
        return std::unexpected(std::format("Line {} starts an unresolved merge conflict.",
                                           computePosition(text, offset + 1).line));
    }
    return {};
}

void assignOrigins(RuleDocument& document) {
    std::unordered_map<std::string_view, std::size_t> countsByContainer;
    std::size_t line = 1;
    std::size_t scannedOffset = 0;
    for (std::size_t i = 0; i < document.rules.size(); ++i) {
        const std::size_t offset = document.locations[i].span.begin;
        line += static_cast<std::size_t>(
            std::ranges::count(Span{scannedOffset, offset}.getSubstring(document.text), '\n'));
        scannedOffset = offset;
        SavedRule& rule = document.rules[i];
        RuleOrigin& origin = *rule.origin;
        origin.filePath = document.path;
        origin.line = line;
        origin.importedText = rule.text;
        origin.importedName = rule.name;
        origin.importedAccess = rule.accessAttributes.getAccessKeyword();
        origin.indexInContainer = countsByContainer[origin.container]++;
        rule.semantics = document.format->isEngineSource ? Semantics::Engine : Semantics::Manual;
    }
}

void sortRulesByOffset(RuleDocument& document) {
    const auto getOffset = [](const RuleLocation& location) { return location.span.begin; };
    if (std::ranges::is_sorted(document.locations, {}, getOffset)) {
        return;
    }
    std::vector<std::size_t> order(document.rules.size());
    std::iota(order.begin(), order.end(), 0);
    const std::vector<RuleLocation> locations = std::exchange(document.locations, {});
    std::vector<SavedRule> rules = std::exchange(document.rules, {});
    std::ranges::sort(order, {}, [&](std::size_t index) { return getOffset(locations[index]); });
    for (const std::size_t index : order) {
        document.rules.push_back(std::move(rules[index]));
        document.locations.push_back(locations[index]);
    }
}

} // namespace

void RuleDocument::addRule(SavedRule rule, std::string container, const RuleLocation& location) {
    rule.origin.emplace().container = std::move(container);
    rules.push_back(std::move(rule));
    locations.push_back(location);
}

std::string formatDiagnosticWithPosition(const Diagnostic& diagnostic, std::string_view text) {
    const Position position = computePosition(text, diagnostic.span.begin);
    return std::format("Line {}, column {}: {}", position.line, position.column, diagnostic.message);
}

ListItem makeArrayItem(const Literal& array, std::size_t index) {
    return {ListItem::Kind::CommaSeparated, array.items[index].span, true,
            index > 0 ? std::optional(array.items[index - 1].span.end) : std::nullopt};
}

Quoting detectStringQuoting(std::string_view text, Span span) {
    return text[span.begin] == '\'' ? Quoting::SingleQuoted : Quoting::DoubleQuoted;
}

std::string formatJsonErrorWithoutText(const Diagnostic& diagnostic, std::string_view text) {
    return formatDiagnosticWithPosition(
        makeError(diagnostic.code, diagnostic.span,
                  std::format("The text cannot be parsed as JSON ({}).", diagnostic.code)),
        text);
}

bool isConfigFormat(const RuleFormat& format) {
    return std::ranges::contains(accessFormatIds, format.id) ||
           isListedWord("home-assistant mosquitto-bridge-topics node-red telegraf zenoh-include", format.id);
}

const RuleFormat* detectRuleFormat(std::string_view text, const QString& path) {
    const auto format = std::ranges::find_if(
        getRuleFormats(), [&](const RuleFormat& candidate) { return candidate.canRead(text, path); });
    return format != getRuleFormats().end() ? &*format : nullptr;
}

bool isRuleDocument(std::string_view prefix, const QString& path) {
    // A password file or an unknown config is then refused by name, instead of being displayed as a capture.
    return isMosquittoPasswordFile(prefix) || detectRuleFormat(prefix, path) != nullptr ||
           detectConfigSyntax(prefix, path);
}

RuleDocumentResult parseRuleDocument(std::string text, const DocumentOptions& options) {
    const auto format = validateDocumentText(text).and_then([&] { return selectFormat(text, options); });
    if (!format) {
        return std::unexpected(format.error());
    }
    RuleDocumentResult document = (*format)->readRules(text, options.dialect);
    if (document) {
        document->format = *format;
        document->path = options.path;
        document->text = std::move(text);
        sortRulesByOffset(*document);
        assignOrigins(*document);
    }
    return document;
}

std::string_view getFormatId(const RuleDocument& document) {
    return document.format->id;
}

bool isEngineSource(const RuleDocument& document) {
    return document.format->isEngineSource;
}

std::optional<std::string> findEngineRejection(const SavedRule& rule, bool includesSkipped) {
    // Not SavedRule::compile(): an ACL pattern is valid without values for %u and %c.
    for (const Diagnostic& diagnostic : compile(*rule.dialect, rule.text, Semantics::Engine).diagnostics) {
        if (diagnostic.severity == Severity::Error ||
            (includesSkipped && diagnostic.code == "unknown-class") || diagnostic.code == "not-canonical") {
            return diagnostic.message;
        }
    }
    return std::nullopt;
}

} // namespace matchbench
