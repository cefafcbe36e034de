#include "core/rule_files/linked_policy.h"

#include "core/access/policy_loader.h"
#include "core/access_tools/subscription_search.h"
#include "core/rule_files/file_update.h"
#include "core/rule_files/referenced_files.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QFileInfo>

#include <format>

namespace matchbench {
namespace {

std::optional<std::string> makeOptionalAttribute(const std::string& value) {
    return value.empty() ? std::nullopt : std::optional(value);
}

// Adds workspace.files[fileIndex] to `result`. Returns false, with the error set, if that fails.
bool addPolicyDocument(const Workspace& workspace, std::size_t fileIndex, PolicyVersion version,
                       LinkedPolicy& result) {
    const LinkedFile& file = workspace.files[fileIndex];
    const auto isEdited = [&](const SavedRule& rule) {
        return isRuleOfFile(rule, file) && rule.hasUnwrittenEdit();
    };
    std::optional<FileUpdate> update;
    if (version == PolicyVersion::WithUnwrittenEdits &&
        (!file.removedRules.empty() || std::ranges::any_of(workspace.rules, isEdited))) {
        auto prepared = prepareFileUpdate(workspace, fileIndex);
        if (!prepared) {
            result.error = std::move(prepared.error());
            result.hasInvalidEdit = true;
            return false;
        }
        update = std::move(*prepared);
    }
    result.documents[file.path] = update ? update->document : file.document;
    for (const SavedRule& rule : (update ? update->workspace : workspace).rules) {
        if (isRuleOfFile(rule, file) && rule.origin->state != LinkState::Missing) {
            result.rulesByLine.emplace(std::pair(file.path, rule.origin->line),
                                       std::pair(rule.id, rule.text));
        }
    }
    return true;
}

// A document's text lacks the byte order mark, which some brokers refuse.
std::string restoreByteOrderMark(const QString& path, const RuleDocument& document) {
    return (hasByteOrderMark(path) ? "\xEF\xBB\xBF" : "") + document.text;
}

} // namespace

AccessDecision LinkedPolicy::decideAccess(const AccessQuery& query, const std::string& key) const {
    auto request = buildAccessRequest(query);
    if (!policy || !request) {
        return {AccessEffect::Unknown, policy ? request.error() : error,
                errorLine.path.empty() ? std::vector<ConfigLine>() : std::vector{errorLine}};
    }
    request->key = key;
    return policy->decideAccess(*request);
}

std::optional<std::size_t> LinkedPolicy::findRuleId(const ConfigLine& line) const {
    // The line of a dynamic security ACL is that of its opening brace, and its topic may follow later.
    constexpr std::size_t maxAclLineCount = 5;
    const QString path = QString::fromStdString(line.path);
    const auto document = documents.find(path);
    const bool isDynsecAcl = document != documents.end() && line.description.starts_with("role ") &&
                             getFormatId(*document->second) == "mosquitto-dynsec";
    const auto begin = rulesByLine.lower_bound({path, line.number});
    const auto end = rulesByLine.upper_bound({path, line.number + (isDynsecAcl ? maxAclLineCount : 0)});
    // A line may have several rules. Its description quotes one, after a space.
    const std::string description = replaceAll(line.description, "\"", " ") + ' ';
    const auto entry = std::find_if(begin, end, [&](const auto& candidate) {
        return line.description.empty() || contains(description, ' ' + candidate.second.second + ' ');
    });
    return entry != end ? std::optional(entry->second.first) : std::nullopt;
}

std::string LinkedPolicy::formatLine(const ConfigLine& line) const {
    return escapeAndTruncate(
        std::format("{}{}{}{}", QFileInfo(QString::fromStdString(line.path)).fileName().toStdString(),
                    line.number == 0 ? "" : std::format(":{}", line.number),
                    line.description.empty() ? "" : ": ", line.description),
        400);
}

bool isAccessConfig(const LinkedFile& file) {
    if (file.formatId != "zenoh-config") {
        return std::ranges::contains(accessFormatIds, file.formatId);
    }
    // A file that only has storages or other subscriptions is a list of rules.
    return file.document && ((file.document->rules.empty() && file.document->references.empty()) ||
                             std::ranges::any_of(file.document->rules, [&](const SavedRule& rule) {
                                 return isAccessRule(file, rule);
                             }));
}

bool isAccessRule(const LinkedFile& file, const SavedRule& rule) {
    const std::string& section = rule.accessAttributes.section;
    return file.formatId == "zenoh-config"
               ? section == "access_control" || section == "downsampling" || section == "low_pass_filter"
               : std::ranges::contains(accessFormatIds, file.formatId);
}

const LinkedFile& findRootConfig(std::span<const LinkedFile> files, const LinkedFile& file) {
    const auto config = std::ranges::find(files, file.configPath, &LinkedFile::path);
    return *(config != files.end() ? config : std::ranges::find(files, file.path, &LinkedFile::path));
}

LinkedPolicy loadLinkedPolicy(const Workspace& workspace, const LinkedFile& config, PolicyVersion version,
                              const RuleDocumentPtr& replacement) {
    LinkedPolicy result{config.path, config.formatId};
    if (!config.document || !config.readError.empty()) {
        result.error = config.readError.empty() ? "The config has not been read yet." : config.readError;
        return result;
    }
    if (!std::ranges::contains(accessFormatIds, config.formatId)) {
        result.error = formatNativePath(config.path) + " is not a broker config.";
        return result;
    }
    const std::vector<LinkedFile> referencedFiles = listReferencedFiles(workspace.files, config).files;
    for (std::size_t i = 0; i < workspace.files.size(); ++i) {
        const LinkedFile& file = workspace.files[i];
        if (file.document &&
            (file.path == config.path ||
             std::ranges::contains(referencedFiles, file.path, &LinkedFile::path)) &&
            !addPolicyDocument(workspace, i, version, result)) {
            return result;
        }
    }
    if (replacement) {
        result.documents[replacement->path] = replacement;
    }
    std::map<std::string, std::string> editedTexts;
    for (const LinkedFile& file : workspace.files) {
        if (const auto entry = result.documents.find(file.path);
            entry != result.documents.end() &&
            (entry->second != file.document || entry->second == replacement)) {
            editedTexts.emplace(file.path.toStdString(), restoreByteOrderMark(file.path, *entry->second));
        }
    }
    result.configFile = std::make_shared<const ConfigFile>(
        config.path.toStdString(), restoreByteOrderMark(config.path, *result.documents.at(config.path)),
        std::make_shared<ConfigFileOverlay>(std::move(editedTexts)));
    auto policy = loadAccessPolicy(*result.configFile, config.formatId);
    if (policy) {
        result.policy = std::move(*policy);
    } else {
        result.errorLine = policy.error().line;
        result.error = std::format("The broker would refuse this config. {}: {}",
                                   result.formatLine({result.errorLine.path, result.errorLine.number}),
                                   policy.error().message);
    }
    return result;
}

std::expected<AccessRequest, std::string> buildAccessRequest(const AccessQuery& query) {
    auto request = makeAccessRequest(query.action, query.flow);
    if (!request) {
        return request;
    }
    request->client = {.username = query.username,
                       .certCommonName = makeOptionalAttribute(query.certCommonName),
                       .clientId = makeOptionalAttribute(query.clientId),
                       .interfaceName = makeOptionalAttribute(query.interfaceName),
                       .linkProtocol = makeOptionalAttribute(query.linkProtocol),
                       .zenohId = makeOptionalAttribute(query.zenohId)};
    request->subscription = makeOptionalAttribute(query.subscription);
    if (!query.brokerVersion.empty()) {
        const auto version = parseBrokerVersion(query.brokerVersion);
        if (!version) {
            return std::unexpected(version.error());
        }
        request->version = *version;
    }
    return request;
}

std::string describeAccessExpectation(const AccessExpectation& expectation) {
    const AccessQuery& query = expectation.query;
    std::vector<std::string> conditions;
    for (const auto& [name, value] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
             {"flow", query.flow},
             {"client id", query.clientId},
             {"subscription", query.subscription},
             {"version", query.brokerVersion},
             {"interface", query.interfaceName},
             {"link protocol", query.linkProtocol},
             {"certificate", query.certCommonName},
             {"zid", query.zenohId}}) {
        if (!value.empty()) {
            conditions.push_back(std::format("{} {}", name, value));
        }
    }
    return escapeAndTruncate(
        std::format("{} must {}{} {}{}", query.username.value_or("an anonymous client"),
                    expectation.mustBeAllowed ? "be allowed to " : "not ", query.action, expectation.key,
                    conditions.empty() ? "" : " (" + joinStrings(conditions, ", ") + ')'),
        600);
}

ExpectationResult checkAccessExpectation(const LinkedPolicy& policy, const AccessExpectation& expectation) {
    ExpectationResult result{policy.formatLine({policy.configPath.toStdString()}),
                             describeAccessExpectation(expectation)};
    AccessDecision decision = policy.decideAccess(expectation.query, expectation.key);
    // The client chooses its subscription, so "must not receive" has to hold for the wider ones too.
    if (auto request = buildAccessRequest(expectation.query);
        !expectation.mustBeAllowed && decision.effect == AccessEffect::Deny && request &&
        request->action == AccessAction::Receive && !request->subscription) {
        request->key = expectation.key;
        request->subscription = findReceivingSubscription(*policy.policy, *request);
        if (request->subscription) {
            decision = policy.policy->decideAccess(*request);
            decision.reason = std::format("With the subscription {}: {}",
                                          quoteExcerpt(*request->subscription), decision.reason);
        }
    }
    if (decision.effect != (expectation.mustBeAllowed ? AccessEffect::Allow : AccessEffect::Deny)) {
        result.failureMessage =
            std::format("{}. {}", getEffectName(decision.effect), escapeNonPrintable(decision.reason));
        for (const ConfigLine& line : decision.decidingLines) {
            result.failureMessage += "\n  decided by " + policy.formatLine(line);
        }
    }
    return result;
}

} // namespace matchbench
