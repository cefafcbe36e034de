// Runs the selected query: on the samples after every edit, and on a server only on request. Also
// checks the expectations of all queries. GUI thread only.
#pragma once

#include "core/redis/record_set.h"
#include "core/redis/script_runner.h"
#include "core/redis/server/address.h"
#include "core/workspace/rule_checks.h"
#include "ui/base/job_runner.h"

#include <future>

namespace matchbench::ui {

class Document;
class RuleSelection;
class Samples;

class QuerySession : public QObject {
    Q_OBJECT

public:
    struct Result {
        std::shared_ptr<const RecordSet> records; // Null before the first run.
        QString server;                           // Empty for the samples.
        double elapsedMilliseconds = 0;
        std::shared_ptr<const SavedRule> rule; // The rule that was run.
    };

    struct Check {
        std::shared_ptr<const SavedRule> rule;
        std::vector<ExpectationResult> results; // Parallel to the rule's query expectations.
    };

    QuerySession(Document& document, const Samples& samples, const RuleSelection& ruleSelection);

    const Result& getResult() const { return m_result; }
    // Null while the result is that of an earlier version of the selected rule.
    std::shared_ptr<const RecordSet> getCurrentRecords() const;
    const std::vector<Check>& getChecks() const { return m_checks; }
    bool canRun() const;
    bool isServerJobRunning() const { return m_serverJob.isBusy(); }

    void runOnServer(const ServerAddress& address);
    void copyKeys(const ServerAddress& address, const QString& pattern);
    void killScript(const ServerAddress& address);
    void cancelServerJob();

signals:
    void resultChanged();
    void checksChanged();
    // The progress or result of the server job. `canKillScript`: a script may still be blocking the server.
    void serverStatusChanged(matchbench::Severity severity, const QString& text, bool canKillScript);

private:
    using KeyspaceFuture = std::shared_future<std::shared_ptr<const KeyspaceSource>>;

    KeyspaceFuture getKeyspace();
    void runOnSamples();
    void runChecks();
    QString followServerVersion(const ServerVersion& version);

    Document& m_document;
    const Samples& m_samples;
    const RuleSelection& m_ruleSelection;
    std::shared_ptr<ScriptRunner> m_scriptRunner = std::make_shared<ScriptRunner>();
    // Separate, so that a slow check does not delay the selected query.
    std::shared_ptr<ScriptRunner> m_checkRunner = std::make_shared<ScriptRunner>();
    // Deferred: computed by the first job that reads it, and shared with later jobs.
    KeyspaceFuture m_keyspace;
    Result m_result;
    std::optional<ServerVersion> m_samplesVersion; // Of the last run on the samples.
    std::vector<Check> m_checks;
    bool m_isRunningScript = false;
    JobRunner m_samplesJob;
    JobRunner m_checkJob;
    JobRunner m_serverJob;
};

} // namespace matchbench::ui
