// The AccessPolicy of a linked broker config, and the check of access expectations. Safe on any thread.
#pragma once

#include "core/access/config_file.h"
#include "core/rule_files/file_links.h"
#include "core/workspace/rule_checks.h"

#include <map>

namespace matchbench {

enum class PolicyVersion : std::uint8_t { OnDisk, WithUnwrittenEdits };

struct LinkedPolicy {
    QString configPath;
    std::string formatId;
    std::shared_ptr<const AccessPolicy> policy; // Null if `error` is set.
    std::string error;
    ConfigLine errorLine;
    bool hasInvalidEdit = false; // `error` is about an unwritten edit, not about the config.
    // The config and the linked files that it refers to, in the requested version. By path.
    std::map<QString, RuleDocumentPtr> documents;
    // The id and text of each rule of `documents`, by path and line number in that version.
    std::multimap<std::pair<QString, std::size_t>, std::pair<std::size_t, std::string>> rulesByLine;
    // What `policy` was loaded from, for the tools that load variants of it. Null if that was not attempted.
    std::shared_ptr<const ConfigFile> configFile;

    // Unknown, with the cause, if there is no policy or `query` is invalid.
    AccessDecision decideAccess(const AccessQuery& query, const std::string& key) const;
    // The SavedRule::id of the rule that `line` describes.
    std::optional<std::size_t> findRuleId(const ConfigLine& line) const;
    // "plant.acl:3: topic deny a/#"
    std::string formatLine(const ConfigLine& line) const;
};

// Whether `file` is a broker config that can restrict messages.
bool isAccessConfig(const LinkedFile& file);
// Whether `rule` of `file` takes part in that.
bool isAccessRule(const LinkedFile& file, const SavedRule& rule);
// Returns the config that refers to `file`, or else `file`, which must be one of `files`.
const LinkedFile& findRootConfig(std::span<const LinkedFile> files, const LinkedFile& file);

// `config` is an element of workspace.files. Does not read it again, but reads the files that it refers to.
// `replacement`, if not null, is used instead of the file with its path.
LinkedPolicy loadLinkedPolicy(const Workspace& workspace, const LinkedFile& config, PolicyVersion version,
                              const RuleDocumentPtr& replacement = {});

std::expected<AccessRequest, std::string> buildAccessRequest(const AccessQuery& query);
// "bob must not receive a/b"
std::string describeAccessExpectation(const AccessExpectation& expectation);
// An unknown decision fails every expectation.
ExpectationResult checkAccessExpectation(const LinkedPolicy& policy, const AccessExpectation& expectation);

} // namespace matchbench
