#include "core/access_tools/access_lint.h"

#include "core/access/policy_loader.h"
#include "core/access/zenoh_config.h"
#include "core/access_tools/authorizer_file.h"
#include "core/access_tools/lint_checks.h"
#include "core/analysis/lint.h"
#include "core/dialects/dialect.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <map>

namespace matchbench {
namespace {

// An unused dynamic security role or NATS default is normal, so only Zenoh rules are checked.
void appendUnusedRuleFindings(std::span<const PermissionEntry> entries,
                              std::vector<AccessFinding>& findings) {
    for (const PermissionEntry& entry : entries) {
        if (entry.scope->usernames.empty() && !entry.scope->includesEveryUser) {
            findings.push_back({"unused-permission",
                                "No policy applies this rule to a subject, so it has no effect.", entry.line,
                                entry.filter});
        }
    }
}

void appendWarningFindings(const AccessPolicy& policy, std::span<const BrokerVersion> versions,
                           std::vector<AccessFinding>& findings) {
    for (ConfigWarning& warning : policy.getWarnings()) {
        if (!warning.witness || std::ranges::any_of(versions, [&](const BrokerVersion& version) {
                warning.witness->version = version;
                return policy.decideAccess(*warning.witness).effect == AccessEffect::Allow;
            })) {
            findings.push_back({.code = std::move(warning.code),
                                .message = std::move(warning.message),
                                .line = std::move(warning.line),
                                .witness = std::move(warning.witness)});
        }
    }
}

// Compares the entries that have the same clients, effect and operations.
void appendRedundancyFindings(const Dialect& dialect, std::span<const PermissionEntry> entries,
                              const std::stop_token& stopToken, std::vector<AccessFinding>& findings) {
    using GroupKey =
        std::tuple<const PermissionScope*, AccessEffect, std::vector<AccessOperation>, std::string>;
    std::map<GroupKey, std::vector<const PermissionEntry*>> groups;
    for (const PermissionEntry& entry : entries) {
        if (!entry.filter.starts_with("$share/")) { // The dialect would remove the prefix.
            groups[{entry.scope.get(), entry.effect, entry.operations, entry.queue}].push_back(&entry);
        }
    }
    std::erase_if(groups, [](const auto& group) { return group.second.size() < 2; });
    const auto getEmptyText = [](std::size_t) { return std::string(); };
    for (const auto& [key, members] : groups) {
        std::vector<RulePtr> rules;
        for (const PermissionEntry* entry : members) {
            rules.push_back(std::make_shared<const Rule>(compile(dialect, entry->filter)));
        }
        for (const Finding& finding :
             lintRules({rules, getEmptyText, getEmptyText}, stopToken).value_or(std::vector<Finding>())) {
            if (finding.otherRuleIndex && finding.code != "overlap") {
                const PermissionEntry& entry = *members[finding.ruleIndex];
                const PermissionEntry& other = *members[*finding.otherRuleIndex];
                findings.push_back(
                    {finding.code,
                     std::format("It is redundant: {} (line {}) has the same effect on {} keys.",
                                 escapeAndTruncate(other.filter), other.line.number,
                                 finding.code == "duplicate" ? "the same" : "all of its"),
                     entry.line, entry.filter, other.line});
            }
        }
    }
}

std::vector<AccessFinding> lintLoadedPolicy(const ConfigFile& file, std::string_view formatId,
                                            const AccessPolicy& policy, const std::stop_token& stopToken,
                                            const std::optional<BrokerVersion>& version) {
    const bool isZenoh = formatId == "zenoh-config";
    if (const auto authorizers =
            formatId == "mosquitto-conf" ? readAuthorizerFiles(file, policy) : std::vector<AuthorizerFile>();
        !authorizers.empty()) {
        std::vector<AccessFinding> findings;
        appendWarningFindings(policy, {}, findings);
        for (const AuthorizerFile& authorizer : authorizers) {
            std::ranges::move(lintAccessConfig(authorizer.file, authorizer.formatId, stopToken, version)
                                  .value_or(std::vector<AccessFinding>()),
                              std::back_inserter(findings));
        }
        return findings;
    }
    const auto versions = policy.getDistinctVersions(version);
    if (!versions) {
        const std::vector<ConfigLine> lines = policy.decideAccess({.version = version}).decidingLines;
        return {{"unproved", "The permissions could not be checked. " + versions.error(),
                 lines.empty() ? ConfigLine{file.getPath()} : lines.front()}};
    }
    const std::vector<PermissionEntry> entries = policy.getPermissionEntries();
    if (isAccessControlDisabled(file, policy)) {
        if (entries.empty()) {
            return {};
        }
        return {{"access-control-disabled",
                 "access_control does not have enabled: true, so its rules have no effect and every client "
                 "may do everything.",
                 entries.front().line, entries.front().filter}};
    }
    std::vector<AccessFinding> findings = lintPermissionEntries(policy, entries, *versions, stopToken);
    appendWarningFindings(policy, *versions, findings);
    // In dynamic security, an ACL inside a wider one may be needed to precede an ACL of the other effect.
    if (formatId != "mosquitto-dynsec") {
        appendRedundancyFindings(*policy.getKeyDialect(), entries, stopToken, findings);
    }
    if (isZenoh) {
        appendUnusedRuleFindings(entries, findings);
    } else if (formatId == "mosquitto-acl") {
        std::ranges::move(lintAclFileLines(file), std::back_inserter(findings));
    }
    return findings;
}

} // namespace

std::optional<std::vector<AccessFinding>> lintAccessConfig(const ConfigFile& file, std::string_view formatId,
                                                           const std::stop_token& stopToken,
                                                           const std::optional<BrokerVersion>& version) {
    const auto policy = loadAccessPolicy(file, formatId);
    if (!policy) {
        return std::vector<AccessFinding>{{"invalid-config",
                                           "The broker would refuse this config. " + policy.error().message,
                                           policy.error().line}};
    }
    std::vector<AccessFinding> findings = lintLoadedPolicy(file, formatId, **policy, stopToken, version);
    std::ranges::stable_sort(findings, {}, [](const AccessFinding& finding) {
        return std::tie(finding.line.path, finding.line.number);
    });
    return stopToken.stop_requested() ? std::nullopt : std::optional(std::move(findings));
}

bool isAccessControlDisabled(const ConfigFile& file, const AccessPolicy& policy) {
    // Parsing a large config again is avoided if a probe request shows that it restricts something.
    return policy.getBrokerKind() == BrokerKind::Zenoh &&
           policy.decideAccess({.client = {.username = "probe"}, .key = "probe"}).effect ==
               AccessEffect::Allow &&
           !parseZenohAccessConfig(file).isEnabled;
}

} // namespace matchbench
