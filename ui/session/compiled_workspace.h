// A Workspace with its rules compiled. A copy is a cheap snapshot for any job.
#pragma once

#include "core/rule_files/file_links.h"

#include <map>

namespace matchbench::ui {

struct RuleEntry {
    std::shared_ptr<const SavedRule> saved;
    RulePtr compiled;
    std::size_t id = 0; // Stable across edits and reloads.
    std::size_t expectationCount = 0;
    std::size_t brokenExpectationCount = 0;
    bool hasUnwrittenEdit = false;
    bool needsAttention = false; // It has a conflict or a changed effect, or is no longer in its file.

    // Assigns an id unless `rule` has one.
    static RuleEntry fromSavedRule(SavedRule rule, RulePtr compiled);
};

// A linked file as it was last read or written.
struct DiskState {
    RuleDocumentPtr document; // Null if it has never been read.
    std::string readError;
};

struct CompiledWorkspace {
    std::vector<RuleEntry> rules;
    std::vector<SampleSource> samples;
    std::vector<SavedPlan> plans;
    std::string keyspace;
    std::vector<LinkedFile> files;
    std::map<QString, DiskState> diskStates; // By path; has an entry for each of `files`.

    // Compiles the rules, except those that `previous` has unchanged. Any thread.
    static CompiledWorkspace fromWorkspace(Workspace workspace, std::span<const RuleEntry> previous = {});
    // Origins refer to the files on disk.
    Workspace toWorkspace() const;
    // Origins refer to each LinkedFile::document, which after an undo is older than the file on disk.
    Workspace toUnrebasedWorkspace() const;
    std::vector<RulePtr> getCompiledRules() const;
    const LinkedFile* findFile(const SavedRule& rule) const;
    // Compares files, not the spelling of `path`.
    const LinkedFile* findFileAt(const QString& path) const;
    bool hasUnwrittenChanges(const LinkedFile& file) const;
    // Appends the rules, plans, files, samples and keyspace of `other`. A file that is already linked is not
    // added again.
    void append(const CompiledWorkspace& other);
};

} // namespace matchbench::ui
