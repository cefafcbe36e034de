// The saved state: rules, linked rule files, sample sources, plans and expectations. Plain values.
#pragma once

#include "core/dialects/dialect.h"
#include "core/jobs/parallel.h"
#include "core/match/expectation.h"
#include "core/messages/stream.h"
#include "core/plan/saved_plan_data.h"
#include "core/text/shared_string_list.h"
#include "core/workspace/access_expectation.h"
#include "core/workspace/query_settings.h"

#include <expected>

namespace matchbench {

struct RuleDocument;

// The context of a rule in its source file. Members that do not apply are empty.
struct AccessRuleAttributes {
    std::string section;
    std::string permission; // "allow" or "deny".
    std::string access;     // mosquitto's "read", "write" or "readwrite".
    std::string user;       // If isPattern, the value substituted for %u.
    std::string clientId;
    bool isPattern = false; // %u and %c are placeholders for user and clientId.
    std::vector<std::string> flows;
    std::vector<std::string> messageKinds;
    SharedStringList subjects; // Of the policies that reference the rule, each as JSON.
    std::string defaultPermission;
    bool isDisabled = false; // The rule's access_control block is not enabled.
    // Of the rule's access_control block. If the default is "allow", a subject without rules cancels a deny.
    SharedStringList subjectsWithoutRules;
    std::string application; // The client whose config has the subscription; see placeholders.h.

    bool operator==(const AccessRuleAttributes&) const = default;
    std::string describe() const;
    // "deny", "allow", or mosquitto's "read", "write" or "readwrite". Empty if the rule has no permission.
    const std::string& getAccessKeyword() const { return access.empty() ? permission : access; }
    void setAccessKeyword(std::string_view keyword);
};

enum class LinkState : std::uint8_t {
    Present,
    Inserted, // Not written yet. The origin is that of the rule after which it will be inserted.
    Conflict, // Edited in the workspace, and changed in the file meanwhile.
    Missing,  // No longer in the file. Retained for its expectations or unwritten edits.
};

// A rule as its file had it when that was last read. Differences from the SavedRule are unwritten edits.
struct RuleOrigin {
    QString filePath; // Empty for pasted text and standard input.
    std::size_t line = 0;
    std::string importedText;
    std::string importedName;
    std::string importedAccess; // See getAccessKeyword().
    // The structural path of the list that holds the rule, such as "access_control.rules[id=a].key_exprs".
    // Empty in a version 1 workspace, as are importedName and importedAccess.
    std::string container;
    std::size_t indexInContainer = 0;
    LinkState state = LinkState::Present;

    bool operator==(const RuleOrigin&) const = default;
    // Unique within the file.
    std::string formatIdentity() const;
};

struct PlanStepRef {
    std::size_t planIndex = 0; // Index into Workspace::plans.
    std::size_t stepIndex = 0;
    normalizer::UpstreamEffects upstream;

    bool operator==(const PlanStepRef&) const = default;
};

struct SavedRule {
    std::string name;
    const Dialect* dialect = nullptr;
    std::string text; // May be incomplete or invalid.
    Semantics semantics = Semantics::Manual;
    AccessRuleAttributes accessAttributes;
    std::optional<RuleOrigin> origin;
    std::optional<PlanStepRef> planStep;
    std::vector<Expectation> expectations;
    // Set while the file gives the rule another effect than its expectations were set for. They fail until
    // the
    // user accepts that.
    std::optional<AccessRuleAttributes> previousAttributes;
    std::size_t id = 0; // Assigned by the caller to follow a rule through a reload. Not saved.
    QuerySettings query;

    bool hasExpectations() const { return !expectations.empty() || !query.expectations.empty(); }
    bool hasUnwrittenEdit() const;
    void discardUnwrittenEdit();

    // Substitutes %u and %c in an ACL pattern. A plan's filter applies to the messages that reach its step.
    Rule compile() const;
    std::string getLabel() const;
};

struct SavedPlan {
    std::string name;
    std::string text; // As last read. Each of its filters is also a SavedRule; one without a rule is removed.
    QString filePath; // Empty unless the plan is a linked file.
    std::vector<normalizer::SuppliedOutput> suppliedOutputs;
    std::vector<normalizer::SinkExpectation> expectations;
};

// A rule file whose rules the workspace follows. Its text is never saved, because it may contain passwords.
struct LinkedFile {
    QString path;                     // Absolute, and equal to the origin's filePath of each of its rules.
    std::string formatId;             // Empty until the file is first read.
    const Dialect* dialect = nullptr; // For a format that does not determine it.
    // Migrated from version 1: the file may be absent, and its rules that the workspace lacks are ignored.
    bool isPartial = false;
    std::vector<SavedRule> removedRules; // Removed in the workspace, but still in the file.
    QString configPath; // The linked broker config that refers to this file, directly or not. May be empty.
    std::vector<AccessExpectation> accessExpectations; // Checked against `configPath` if that is set.

    // Not saved: the version of the file that the origins refer to, and why the last read failed.
    std::shared_ptr<const RuleDocument> document;
    std::string readError;
};

// Either pasted text or a file.
struct SampleSource {
    std::string name;
    QByteArray text;
    QString path; // Absolute.
    FormatOptions formatOptions;

    bool operator==(const SampleSource&) const = default;
    Capture load(const std::stop_token& stopToken = {},
                 const std::function<void(const Capture&)>& onProgress = {}) const;
};

struct Workspace {
    std::vector<SavedRule> rules;
    std::vector<SampleSource> samples;
    std::vector<SavedPlan> plans;
    std::string keyspace; // redis-cli lines for queries.
    std::vector<LinkedFile> files;
};

// Whether `rule` belongs to `file`, in any LinkState.
inline bool isRuleOfFile(const SavedRule& rule, const LinkedFile& file) {
    return rule.origin && rule.origin->filePath == file.path;
}

// Compiles in parallel.
std::vector<RulePtr> compileRules(std::span<const SavedRule> rules);

} // namespace matchbench
