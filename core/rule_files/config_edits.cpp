#include "core/rule_files/config_edits.h"

#include "core/access_tools/config_redaction.h"
#include "core/rule_files/file_update.h"
#include "core/rule_files/formats/formats.h"
#include "core/text/line_diff.h"
#include "core/text/strings.h"

namespace matchbench {
namespace {

// For a format in which neither the order of a list's entries nor their quotes have an effect.
std::vector<std::string> computeUnorderedListSignature(const RuleDocument& document) {
    std::vector<std::string> parts;
    std::string remainingText = document.text;
    for (std::size_t i = 0; i < document.rules.size(); ++i) {
        const Span span = document.locations[i].span;
        std::string entry(span.getSubstring(document.text));
        std::erase_if(entry, [](char c) { return c == '"' || c == '\''; });
        parts.push_back(document.rules[i].origin->container + '\n' + document.rules[i].text + '\n' + entry);
        remainingText.replace(span.begin, span.end - span.begin, span.end - span.begin, ' ');
    }
    std::ranges::sort(parts);
    std::erase_if(remainingText, [](char c) { return isSpace(c) || c == ','; });
    parts.push_back(std::move(remainingText));
    return parts;
}

// Equal for two versions of a config that differ only in layout.
std::vector<std::string> computeConfigSignature(const RuleDocument& document) {
    if (isListedWord("nats-config zenoh-config", getFormatId(document))) {
        return computeUnorderedListSignature(document);
    }
    std::vector<std::string> parts;
    if (getFormatId(document) != "mosquitto-acl") {
        std::erase_if(parts.emplace_back(document.text), isSpace);
        return parts;
    }
    // The order of an ACL's lines has no effect.
    for (const SavedRule& rule : document.rules) {
        parts.push_back(rule.origin->container + '\n' + rule.origin->importedAccess + '\n' + rule.text);
    }
    std::ranges::sort(parts);
    return parts;
}

std::vector<Span> collectRuleSpans(const RuleDocument& document) {
    std::vector<Span> spans;
    std::ranges::transform(document.locations, std::back_inserter(spans), &RuleLocation::span);
    return spans;
}

} // namespace

std::optional<Workspace> convertToRuleEdits(Workspace workspace, const QString& path, std::string newText) {
    const auto file = std::ranges::find(workspace.files, path, &LinkedFile::path);
    if (file == workspace.files.end() || !file->document) {
        return std::nullopt;
    }
    const auto fileIndex = static_cast<std::size_t>(file - workspace.files.begin());
    const RuleDocumentPtr diskDocument = file->document;
    auto parsed = parseRuleDocument(std::move(newText), {nullptr, path, file->formatId});
    auto update = prepareFileUpdate(std::move(workspace), fileIndex);
    if (!parsed || !update) {
        return std::nullopt;
    }
    const auto newDocument = std::make_shared<const RuleDocument>(std::move(*parsed));
    mergeDocument(update->workspace, fileIndex, newDocument);
    mergeDocument(update->workspace, fileIndex, diskDocument, MergeMode::KeepWorkspace);
    const auto replay = prepareFileUpdate(update->workspace, fileIndex);
    return replay && computeConfigSignature(*replay->document) == computeConfigSignature(*newDocument)
               ? std::optional(std::move(update->workspace))
               : std::nullopt;
}

std::string formatRedactedDiff(const RuleDocument& oldDocument, std::string_view newText) {
    const std::string_view formatId = getFormatId(oldDocument);
    if (isListedWord("mosquitto-acl mosquitto-bridge-topics", formatId) ||
        !isConfigFormat(*oldDocument.format)) {
        return formatUnifiedDiff(oldDocument.text, newText);
    }
    const auto newDocument = parseRuleDocument(std::string(newText), {nullptr, oldDocument.path, formatId});
    return formatRedactedConfigDiff(
        formatId, {oldDocument.text, collectRuleSpans(oldDocument)},
        {newText, newDocument ? collectRuleSpans(*newDocument) : std::vector<Span>()});
}

} // namespace matchbench
