#include "core/rule_files/import.h"

#include "core/access/policy_loader.h"
#include "core/messages/message_csv.h"
#include "core/rule_files/file_links.h"
#include "core/rule_files/formats/formats.h"
#include "core/rule_files/indentation.h"
#include "core/rule_files/overridden_members.h"
#include "core/rule_files/referenced_files.h"
#include "core/rule_files/string_list.h"
#include "core/rule_files/unknown_syntax.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/workspace_file.h"

#include <QDir>
#include <QFileInfo>

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

// The access policy reports the missing files of a broker config.
bool isIncludeFormat(std::string_view formatId) {
    return !std::ranges::contains(accessFormatIds, formatId);
}

// Sets hasUnreadInclude if a file that `config` includes is missing or unreadable.
void checkIncludes(RuleFile& file, const LinkedFile& config) {
    const std::span<const LinkedFile> files = file.workspace.files;
    const ReferencedFiles references = listReferencedFiles(files, config);
    QStringList includedPaths = isIncludeFormat(config.formatId) ? references.directories : QStringList();
    for (const LinkedFile& referenced : references.files) {
        if (isIncludeFormat(referenced.formatId)) {
            includedPaths += referenced.path;
            const auto linked = std::ranges::find(files, referenced.path, &LinkedFile::path);
            file.hasUnreadInclude =
                file.hasUnreadInclude || linked == files.end() || !linked->readError.empty();
        }
    }
    for (const QString& path : includedPaths) {
        if (!QFileInfo::exists(path)) {
            file.hasUnreadInclude = true;
            file.notes.push_back(std::format("It includes {}, which does not exist, so rules may be missing.",
                                             formatNativePath(path)));
        }
    }
}

void addReferenceNotes(RuleFile& file) {
    constexpr std::size_t maxNamedFileCount = 10;
    const std::span<const LinkedFile> files = file.workspace.files;
    checkIncludes(file, files.front());
    const OverriddenMembers overridden(files, files.front().path, *files.front().document);
    for (const std::string& memberPath : overridden.getPaths()) {
        file.notes.push_back(std::format("The file of __config__ overrides {}, so that member has no effect.",
                                         quoteExcerpt(memberPath)));
    }
    const bool namesEachFile = files.size() - 1 <= maxNamedFileCount;
    for (const LinkedFile& referenced : files.subspan(1)) {
        if (!referenced.readError.empty()) {
            file.notes.push_back(referenced.readError);
            continue;
        }
        const std::string path = formatNativePath(referenced.path);
        if (namesEachFile) {
            file.notes.push_back(std::format("It refers to {}.", path));
        }
        for (const std::string& note : referenced.document->notes) {
            file.notes.push_back(std::format("{}: {}", path, note));
        }
    }
    if (!namesEachFile) {
        file.notes.push_back(std::format("It refers to {}.", formatCount(files.size() - 1, "file")));
    }
}

RuleFile makeRuleFile(RuleDocument document, const ImportOptions& options) {
    RuleFile file{document.formatDescription, {}, document.engineErrors};
    file.hasUnlistedRules = document.hasUnlistedRules;
    std::ranges::copy(document.notes, std::back_inserter(file.notes));
    if (document.isPlan) {
        file.workspace.plans.push_back(
            {QFileInfo(options.path).fileName().toStdString(), document.text, document.path});
    }
    if (!document.path.isEmpty()) {
        file.workspace.files.push_back(
            {document.path, std::string(getFormatId(document)), document.listDialect});
    }
    if ((options.retainsDocument || !document.references.empty()) && !document.path.isEmpty()) {
        file.workspace.rules = document.rules;
        file.workspace.files.front().document = std::make_shared<const RuleDocument>(std::move(document));
        linkReferencedFiles(file.workspace);
        addReferenceNotes(file);
    } else {
        if (!document.references.empty() && isIncludeFormat(document.references.front().formatId)) {
            file.hasUnreadInclude = true;
            file.notes.push_back(std::format("The text is not a file, so its include of {} is not followed.",
                                             quoteExcerpt(document.references.front().path)));
        }
        file.workspace.rules = std::move(document.rules);
    }
    return file;
}

RuleFile applySemanticsOption(RuleFile file, const ImportOptions& options) {
    for (SavedRule& rule : file.workspace.rules) {
        rule.semantics = options.semantics.value_or(rule.semantics);
    }
    return file;
}

} // namespace

bool isLikelyRuleFile(std::string_view prefix, const QString& path) {
    return isWorkspaceFile(prefix, path) ||
           (!startsWithMessageCsvHeader(prefix) && isRuleDocument(prefix, path));
}

bool isConfigText(std::string_view text) {
    const std::string_view prefix = text.substr(0, limits::mebibyte / 4);
    const RuleFormat* format = detectRuleFormat(prefix, {});
    if (format != nullptr && format->id == makeRubyFormat().id) {
        return contains(prefix, "Droonga::"); // A pattern assignment alone is a rule.
    }
    return (format != nullptr && isConfigFormat(*format)) || detectConfigSyntax(prefix, {});
}

RuleFileResult parseRuleFile(std::string_view text, const ImportOptions& options) {
    const QFileInfo fileInfo(options.path);
    if (isWorkspaceFile(text, options.path)) {
        return parseWorkspace(text, fileInfo.absolutePath()).transform([&](Workspace workspace) {
            return applySemanticsOption({"a workspace", std::move(workspace), {}, true}, options);
        });
    }
    // Standard input and pipes cannot be read again, so they are not linked.
    const bool isLinkable = options.path != "-" && fileInfo.isFile();
    return parseRuleDocument(std::string(text),
                             {.dialect = options.dialect,
                              .path = isLinkable ? QDir::cleanPath(fileInfo.absoluteFilePath()) : QString(),
                              .isDialectHint = options.isDialectHint})
        .transform([&](RuleDocument document) {
            return applySemanticsOption(makeRuleFile(std::move(document), options), options);
        });
}

void reloadWorkspaceFiles(RuleFile& file) {
    file.notes = reloadLinkedFiles(file.workspace);
    for (const LinkedFile& linked : file.workspace.files) {
        if (linked.configPath.isEmpty()) {
            checkIncludes(file, linked);
        }
        if (linked.document && linked.document->hasUnlistedRules) {
            file.hasUnlistedRules = true;
            file.notes.push_back(std::format("{} has subscriptions that are not listed as rules.",
                                             formatNativePath(linked.path)));
        }
    }
}

RuleFileResult importRules(const ImportOptions& options) {
    RuleFileResult file =
        readFileText(options.path, limits::maxRuleFileBytes).and_then([&](const std::string& text) {
            return parseRuleFile(text, options).transform_error([&](const std::string& errorMessage) {
                return formatNativePath(options.path) + ": " + errorMessage;
            });
        });
    if (file && file->isWorkspace) {
        reloadWorkspaceFiles(*file);
        return applySemanticsOption(std::move(*file), options);
    }
    return file;
}

const Dialect* detectRuleTextDialect(std::string_view text) {
    if (const Dialect* dialect = detectDialect(text)) {
        return dialect;
    }
    const auto list = readStringList(text);
    if (!list || list->array.items.empty()) {
        return nullptr;
    }
    std::vector<std::string_view> texts;
    for (const Literal& item : list->array.items) {
        texts.emplace_back(item.text);
    }
    return &detectRuleListDialect(texts, RuleListFormat::Json);
}

std::vector<SavedRule> splitRules(const Dialect& dialect, std::string_view text, Semantics semantics) {
    std::vector<SavedRule> rules;
    if (const auto list = dialect.keySyntax != nullptr ? readStringList(text) : StringList()) {
        for (const Literal& item : list->array.items) {
            rules.push_back({{}, &dialect, item.text, semantics});
        }
    }
    for (const RuleFragment& fragment :
         dialect.splitRules != nullptr ? dialect.splitRules(text) : std::vector<RuleFragment>()) {
        rules.push_back({fragment.name, &dialect, extractDedentedText(text, fragment.span), semantics});
    }
    if (rules.empty()) {
        rules.push_back({{}, &dialect, std::string(text), semantics});
    }
    return rules;
}

} // namespace matchbench
