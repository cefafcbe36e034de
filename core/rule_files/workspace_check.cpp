#include "core/rule_files/workspace_check.h"

#include "core/redis/query_checks.h"
#include "core/rule_files/effect_change.h"
#include "core/rule_files/file_links.h"
#include "core/rule_files/formats/formats.h"
#include "core/rule_files/linked_policy.h"
#include "core/rule_files/rule_edits.h"
#include "core/rule_files/workspace_plans.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/file_io.h"

#include <QFileInfo>

#include <algorithm>
#include <format>
#include <map>
#include <set>

namespace matchbench {
namespace {

// Returns why the engine of `document` would not load it.
std::optional<std::string> findLoadError(const RuleDocument& document) {
    if (!document.engineErrors.empty()) {
        return document.engineErrors.front();
    }
    if (document.format->rejectsByteOrderMark && hasByteOrderMark(document.path)) {
        return "It starts with a byte-order mark. Save it as UTF-8 without one.";
    }
    if (document.format->isValidatedOnLoad == nullptr) {
        return std::nullopt;
    }
    for (const SavedRule& rule : document.rules) {
        if (const auto rejection =
                document.format->isValidatedOnLoad(rule) ? findEngineRejection(rule, false) : std::nullopt) {
            return std::format("Line {}: {}: {}", rule.origin->line, quoteExcerpt(rule.text), *rejection);
        }
    }
    return std::nullopt;
}

std::string describeOrigin(const SavedRule& rule) {
    const std::string context = rule.accessAttributes.describe();
    return std::format("{}:{}{}", formatNativePath(rule.origin->filePath), rule.origin->line,
                       context.empty() ? "" : " (" + context + ')');
}

class WorkspaceChecker {
public:
    explicit WorkspaceChecker(Workspace workspace) : m_workspace(std::move(workspace)) {
        for (SavedRule& rule : m_workspace.rules) {
            rule.id = 0;
        }
    }

    WorkspaceCheck check(std::optional<Semantics> semantics) {
        reloadLinkedFiles(m_workspace);
        for (const LinkedFile& file : m_workspace.files) {
            checkFile(file);
        }
        for (const LinkedFile& file : m_workspace.files) {
            checkAccessConfig(file);
        }
        WorkspaceQueryChecker queryChecker(m_workspace);
        for (SavedRule& rule : m_workspace.rules) {
            rule.semantics = semantics.value_or(rule.semantics);
            std::vector<ExpectationResult> results = checkExpectations({&rule, 1});
            std::ranges::move(queryChecker.checkRule(rule), std::back_inserter(results));
            for (ExpectationResult& result : results) {
                if (const auto failure = m_linkFailures.find(rule.id); failure != m_linkFailures.end()) {
                    result.failureMessage = failure->second;
                    result.engineFailureMessage.clear();
                }
                if (!result.failureMessage.empty() && rule.origin && !rule.origin->filePath.isEmpty()) {
                    result.failureMessage += "\n  at " + describeOrigin(rule);
                }
                m_check.results.push_back(std::move(result));
            }
        }
        for (std::size_t planIndex = 0; planIndex < m_workspace.plans.size(); ++planIndex) {
            std::ranges::move(
                checkSinkExpectations(m_workspace, planIndex, semantics.value_or(Semantics::Engine)),
                std::back_inserter(m_check.results));
        }
        return std::move(m_check);
    }

private:
    void checkFile(const LinkedFile& file) {
        const std::string path = formatNativePath(file.path);
        if (file.isPartial && !QFileInfo::exists(file.path)) {
            m_check.notes.push_back(file.readError +
                                    " The text stored in the workspace is used for its rules.");
            return;
        }
        const auto loadError =
            file.document ? findLoadError(*file.document).transform([&](const std::string& reason) {
                return std::format("{}: Its engine would not load it. {}", path, reason);
            })
                          : file.readError;
        if (loadError) {
            m_check.fileErrors.push_back(*loadError);
        }
        const std::map<std::string, std::size_t> overridingLines = findOverridingLines(file);
        std::size_t editCount = file.removedRules.size();
        for (SavedRule& rule : m_workspace.rules) {
            editCount += isRuleOfFile(rule, file) && rule.hasUnwrittenEdit() ? 1 : 0;
            if (!isRuleOfFile(rule, file) || (!rule.hasExpectations() && !rule.dialect->isQuery())) {
                continue;
            }
            if (auto failure =
                    loadError ? "Its file cannot be loaded." : findLinkFailure(rule, overridingLines)) {
                rule.id = m_linkFailures.size() + 1;
                m_linkFailures[rule.id] = std::move(*failure);
            } else {
                revertToFile(rule, *file.document);
            }
        }
        if (editCount > 0 && file.document) {
            m_check.notes.push_back(
                std::format("{} was checked as it is on disk, without the workspace's {}.", path,
                            formatCount(editCount, "unwritten edit")));
        }
    }

    void checkAccessConfig(const LinkedFile& file) {
        // findLoadError() has already checked the other formats.
        const bool needsLoadCheck = file.configPath.isEmpty() && file.document && isAccessConfig(file) &&
                                    file.document->format->isValidatedOnLoad == nullptr;
        if (!needsLoadCheck && file.accessExpectations.empty()) {
            return;
        }
        const LinkedPolicy policy =
            loadLinkedPolicy(m_workspace, findRootConfig(m_workspace.files, file), PolicyVersion::OnDisk);
        if (needsLoadCheck && !policy.policy) {
            m_check.fileErrors.push_back(policy.error);
        }
        const std::vector<std::string> usernames =
            policy.policy ? policy.policy->getUsernames() : std::vector<std::string>();
        std::set<std::string> knownUsernames(usernames.begin(), usernames.end());
        for (const AccessExpectation& expectation : file.accessExpectations) {
            // This is not a failure, because ACL patterns and defaults apply to unlisted users.
            if (const std::optional<std::string>& username = expectation.query.username;
                username && policy.policy && policy.policy->getBrokerKind() != BrokerKind::Unmodelled &&
                knownUsernames.insert(*username).second) {
                m_check.notes.push_back(std::format("warning: {} does not name the user {}, so its "
                                                    "expectations were checked for an unlisted user.",
                                                    formatNativePath(file.path), quoteExcerpt(*username)));
            }
            m_check.results.push_back(checkAccessExpectation(policy, expectation));
        }
    }

    // Maps each slot for one rule that the file sets again, such as a Ruby assignment, to the line of the
    // last value.
    static std::map<std::string, std::size_t> findOverridingLines(const LinkedFile& file) {
        std::map<std::string, std::size_t> lines;
        for (std::size_t index = 0; file.document && index < file.document->rules.size(); ++index) {
            const RuleOrigin& origin = *file.document->rules[index].origin;
            if (origin.indexInContainer > 0 && !file.document->isPlan &&
                !validateEdit(*file.document, {RuleEdit::Kind::InsertAfter, index})) {
                lines[origin.container] = origin.line;
            }
        }
        return lines;
    }

    static std::optional<std::string>
    findLinkFailure(const SavedRule& rule, const std::map<std::string, std::size_t>& overridingLines) {
        const RuleOrigin& origin = *rule.origin;
        if (origin.state == LinkState::Missing) {
            return "The rule is no longer in its list in the file. Restore it, or remove it from the "
                   "workspace.";
        }
        if (origin.state == LinkState::Inserted) {
            return "The rule has not been written to its file.";
        }
        if (const auto overriding = overridingLines.find(origin.container);
            overriding != overridingLines.end() && overriding->second > origin.line) {
            return std::format("Line {} sets {} again, which may override this rule.", overriding->second,
                               escapeAndTruncate(origin.container));
        }
        return rule.previousAttributes
                   ? std::optional(describeEffectChange(rule) + " Accept that in the window, or restore it.")
                   : std::nullopt;
    }

    static void revertToFile(SavedRule& rule, const RuleDocument& document) {
        rule.text = rule.origin->importedText;
        if (document.listDialect == nullptr) {
            rule.dialect = document.rules.front().dialect;
        }
        if (isEngineSource(document)) {
            rule.semantics = Semantics::Engine;
        }
    }

    Workspace m_workspace;
    std::map<std::size_t, std::string> m_linkFailures; // By rule id.
    WorkspaceCheck m_check;
};

} // namespace

WorkspaceCheck checkWorkspaceOnDisk(Workspace workspace, std::optional<Semantics> semantics) {
    return WorkspaceChecker(std::move(workspace)).check(semantics);
}

} // namespace matchbench
