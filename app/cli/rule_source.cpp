#include "app/cli/rule_source.h"

#include "app/cli/access_output.h"
#include "app/cli/console.h"
#include "core/access/policy_loader.h"
#include "core/access_tools/access_lint.h"
#include "core/rule_files/file_links.h"
#include "core/rule_files/formats/formats.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/workspace_file.h"

#include <QFileInfo>

#include <format>

namespace matchbench::cli {
namespace {

// A regular file is read as bytes, because a broker does not accept every encoding that readFileText()
// converts.
std::string readInputText(const std::string& path, bool isRegularFile) {
    const QString nativePath = QString::fromStdString(path);
    return isRegularFile ? unwrapOrThrow(readFileBytes(nativePath, limits::maxRuleFileBytes)).toStdString()
                         : unwrapOrThrow(readFileText(nativePath, limits::maxRuleFileBytes));
}

RuleFileResult importPipedRules(const ConfigFile& input, const ImportOptions& options) {
    RuleFileResult file = parseRuleFile(input.getText(), options);
    if (!file) {
        return std::unexpected(formatNativePath(options.path) + ": " + file.error());
    }
    if (file->isWorkspace) {
        reloadWorkspaceFiles(*file);
        for (SavedRule& rule : file->workspace.rules) {
            rule.semantics = options.semantics.value_or(rule.semantics);
        }
    }
    return file;
}

// --user and --client-id are also the values of %u and %c in a rule.
bool hasAccessOnlyOption(const AccessArguments& options) {
    const AccessClient& client = options.client;
    return !options.actionName.empty() || !options.flow.empty() || options.brokerVersion ||
           options.subscription || client.certCommonName || client.interfaceName || client.linkProtocol ||
           client.zenohId;
}

bool hasAccessOption(const AccessArguments& options) {
    return hasAccessOnlyOption(options) || options.client.username || options.client.clientId;
}

bool isPermission(const SavedRule& rule) {
    return !rule.accessAttributes.permission.empty();
}

LoadedAccessConfig loadAccessConfig(const ConfigFile& file, std::string_view formatId) {
    auto policy = loadAccessPolicy(file, formatId);
    if (!policy) {
        throwConfigError(policy.error(), formatId);
    }
    return {file, std::string(formatId), std::move(*policy)};
}

// Returns the linked configs that have permissions, or are the only input, and that no other config reads.
std::vector<const LinkedFile*> findAccessConfigs(const RuleFile& ruleFile) {
    const Workspace& workspace = ruleFile.workspace;
    std::vector<const LinkedFile*> configs;
    for (const LinkedFile& file : workspace.files) {
        const auto isPermissionOfFile = [&](const SavedRule& rule) {
            return isRuleOfFile(rule, file) && isPermission(rule);
        };
        if (std::ranges::contains(accessFormatIds, file.formatId) && file.configPath.isEmpty() &&
            (file.formatId != "zenoh-config" || workspace.files.size() == 1 ||
             std::ranges::any_of(workspace.rules, isPermissionOfFile))) {
            configs.push_back(&file);
        }
    }
    return configs;
}

LoadedAccessConfig loadLinkedConfig(const Arguments& arguments, const RuleFile& ruleFile,
                                    std::span<const LinkedFile* const> configs) {
    std::vector<std::string> paths;
    for (const LinkedFile* config : configs) {
        paths.push_back(formatNativePath(config->path));
    }
    if (configs.size() > 1) {
        throw CommandError{std::format("{} links {} broker configs. Pass one of them to --rules: {}.",
                                       arguments.rulesFile, configs.size(), joinStrings(paths, ", "))};
    }
    if (!ruleFile.isWorkspace) {
        return loadAccessConfig(RuleFileInput(arguments.rulesFile).getFile(), configs.front()->formatId);
    }
    reportMessage(std::format("{}: Access is decided by {} as it is on disk, without unwritten edits.",
                              arguments.rulesFile, paths.front()));
    return loadAccessConfig(RuleFileInput(configs.front()->path.toStdString()).getFile(),
                            configs.front()->formatId);
}

// Its key expressions can still be matched, but a member that Zenoh refuses may be a misspelled
// access_control.
void reportUncheckedZenohConfig(const ConfigFile& file) {
    const auto policy = loadAccessPolicy(file, "zenoh-config");
    if (!policy || (*policy)->getBrokerKind() == BrokerKind::Unmodelled) {
        reportMessage(std::format("warning: {}: Access is not decided. {}", file.getPath(),
                                  policy ? (*policy)->decideAccess({}).reason : policy.error().message));
    }
}

// A permission is not a subscription, so a deny rule or another user's rule must not select a message.
LoadedRules compileWithoutPermissions(const Arguments& arguments, std::vector<SavedRule> rules) {
    const std::size_t permissionCount = std::erase_if(rules, isPermission);
    if (permissionCount > 0 && rules.empty()) {
        throw CommandError{std::format(
            "{} has only permissions, and no broker config that decides them. Pass the config to --rules.",
            arguments.rulesFile)};
    }
    if (permissionCount > 0) {
        reportMessage(std::format("{}: Omitted {}; pass --user or --action to decide access instead.",
                                  arguments.rulesFile, formatCount(permissionCount, "permission")));
    }
    return compileLoadedRules(arguments, std::move(rules));
}

} // namespace

RuleFileInput::RuleFileInput(const std::string& path)
    : m_isRegularFile(path != "-" && QFileInfo(QString::fromStdString(path)).isFile()),
      m_file(path, readInputText(path, m_isRegularFile)) {}

std::optional<std::string_view> RuleFileInput::detectConfigFormat() const {
    const std::string_view text = m_file.getText();
    const QString path = QString::fromStdString(m_file.getPath());
    const std::string_view prefix = text.substr(0, limits::mebibyte / 16);
    if (isWorkspaceFile(prefix, path)) {
        return std::nullopt;
    }
    if (const RuleFormat* format = detectRuleFormat(prefix, path);
        format != nullptr && format->id != "text" && !std::ranges::contains(accessFormatIds, format->id)) {
        return std::nullopt;
    }
    // The members of a truncated object cannot be told from its other text.
    const bool isObject = text.substr(skipWhitespaceAndComments(text, 0, Syntax::Json5)).starts_with('{');
    const auto formatId = isObject ? detectAccessFormat(m_file)
                                   : detectAccessFormat(ConfigFile(m_file.getPath(), std::string(prefix)));
    // detectAccessFormat() assumes that the text is some config, but a rule list may have the line
    // "accounts".
    if (formatId == "mosquitto-acl") {
        return makeMosquittoAclFormat().canRead(prefix, path) ? formatId : std::nullopt;
    }
    const bool isAmbiguous = (formatId == "nats-config" && !contains(prefix, '{')) ||
                             (formatId == "mosquitto-dynsec" && !contains(text, "\"rolename\"")) ||
                             (formatId == "zenoh-config" && !contains(text, "access_control") &&
                              !contains(text, "default_permission"));
    return isAmbiguous ? std::nullopt : formatId;
}

RuleFileResult RuleFileInput::parseRules(const Arguments& arguments) const {
    const ImportOptions options = makeImportOptions(arguments, m_file.getPath());
    RuleFileResult file = m_isRegularFile ? importRules(options) : importPipedRules(m_file, options);
    if (file) {
        prepareRuleFile(arguments, m_file.getPath(), *file);
    }
    return file;
}

RuleSource loadRuleSource(const Arguments& arguments) {
    const bool selectsClient = hasAccessOption(arguments.access);
    const auto rejectAccessOptions = [&] {
        if (hasAccessOnlyOption(arguments.access)) {
            throw CommandError{"--action, --subscription, --broker-version and the Zenoh attributes require "
                               "--rules with a broker's config."};
        }
    };
    if (arguments.rulesFile.empty()) {
        rejectAccessOptions();
        return loadRules(arguments);
    }
    const RuleFileInput input(arguments.rulesFile);
    const bool countsPatterns = arguments.perRule && !selectsClient;
    std::optional<LoadedAccessConfig> config;
    if (const auto formatId = countsPatterns ? std::nullopt : input.detectConfigFormat()) {
        config = loadAccessConfig(input.getFile(), *formatId);
        if (selectsClient || !isAccessControlDisabled(config->file, *config->policy)) {
            return std::move(*config);
        }
    }
    RuleFile file = unwrapOrThrow(input.parseRules(arguments));
    std::vector<SavedRule>& rules = file.workspace.rules;
    if (rules.empty() && file.hasUnreadInclude && !selectsClient) {
        throw CommandError{std::format("{} has no rules besides those of the includes that were not read.",
                                       arguments.rulesFile)};
    }
    const auto attachFileState = [&](LoadedRules loaded) {
        loaded.mayLackRules = file.hasUnreadInclude || file.hasUnlistedRules;
        loaded.plans = std::move(file.workspace.plans);
        return loaded;
    };
    if (countsPatterns) {
        if (std::ranges::any_of(rules, isPermission)) {
            reportMessage("Each count is of the keys that a pattern matches, whether it allows or denies. "
                          "With --user or --action, it is of the messages that a line decides.");
        }
        return attachFileState(compileLoadedRules(arguments, std::move(rules)));
    }
    const bool hasOnlyPermissions = std::ranges::all_of(rules, isPermission);
    if (config && hasOnlyPermissions) {
        return std::move(*config);
    }
    if (const auto configs = findAccessConfigs(file);
        !configs.empty() && (selectsClient || hasOnlyPermissions)) {
        return loadLinkedConfig(arguments, file, configs);
    }
    rejectAccessOptions();
    if (!config && !file.isWorkspace && !file.workspace.files.empty() &&
        file.workspace.files.front().formatId == "zenoh-config") {
        reportUncheckedZenohConfig(input.getFile());
    }
    if (config) {
        reportMessage(
            std::format("{}: access_control is not enabled, so the other key expressions are matched.",
                        arguments.rulesFile));
    }
    return attachFileState(compileWithoutPermissions(arguments, std::move(rules)));
}

} // namespace matchbench::cli
