#include "ui/query/query_session.h"

#include "core/redis/keyspace_copy.h"
#include "core/redis/query_checks.h"
#include "core/redis/server/server.h"
#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

#include <QElapsedTimer>

#include <utility>

namespace matchbench::ui {
namespace {

Query parseRuleQuery(const SavedRule& rule) {
    Diagnostics ignoredDiagnostics;
    return parseQueryLeniently(rule.text, ignoredDiagnostics);
}

double getElapsedMilliseconds(const QElapsedTimer& timer) {
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

} // namespace

QuerySession::QuerySession(Document& document, const Samples& samples, const RuleSelection& ruleSelection)
    : m_document(document), m_samples(samples), m_ruleSelection(ruleSelection) {
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, [this] {
        m_result = {};
        emit resultChanged();
    });
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &QuerySession::runOnSamples);
    connect(&document, &Document::ruleEdited, this, &QuerySession::runChecks);
    connect(&document, &Document::rulesReplaced, this, &QuerySession::runChecks);
    const auto onDataChanged = [this] {
        m_keyspace = {};
        m_checkJob.runWhenIdle([this] { runChecks(); });
        if (m_result.server.isEmpty() && !m_samples.isLoading()) {
            m_samplesJob.runWhenIdle([this] { runOnSamples(); });
        }
    };
    connect(&samples, &Samples::sampleSetChanged, this, onDataChanged);
    connect(&document, &Document::keyspaceChanged, this, onDataChanged);
}

bool QuerySession::canRun() const {
    return m_ruleSelection.getSelectedRule() != nullptr &&
           m_ruleSelection.getSelectedRule()->saved->dialect->isQuery() &&
           m_ruleSelection.getSelectedRule()->compiled->isValid();
}

std::shared_ptr<const RecordSet> QuerySession::getCurrentRecords() const {
    return canRun() && m_ruleSelection.getSelectedRule()->saved == m_result.rule ? m_result.records : nullptr;
}

QuerySession::KeyspaceFuture QuerySession::getKeyspace() {
    if (!m_keyspace.valid()) {
        m_keyspace = std::async(std::launch::deferred, KeyspaceSource::fromSamples,
                                m_samples.getSampleSet()->store, m_document.getWorkspace().keyspace);
    }
    return m_keyspace;
}

void QuerySession::runChecks() {
    std::vector<Check> checks;
    for (const RuleEntry& entry : m_document.getWorkspace().rules) {
        if (!entry.saved->query.expectations.empty() && entry.saved->dialect->isQuery()) {
            checks.push_back({entry.saved});
        }
    }
    if (checks.empty() || m_samples.isLoading()) {
        m_checkJob.cancel();
        if (!std::exchange(m_checks, {}).empty()) {
            emit checksChanged();
        }
        return;
    }
    m_checkJob.start(
        [checks, runner = m_checkRunner, keyspace = getKeyspace()](const JobRunner::Context& context) {
            std::vector<Check> finishedChecks = checks;
            for (Check& check : finishedChecks) {
                check.results = checkQuery(*check.rule, keyspace.get(), *runner, context.stopToken);
            }
            return finishedChecks;
        },
        [this](std::vector<Check> finishedChecks) {
            m_checks = std::move(finishedChecks);
            emit checksChanged();
        },
        debounceDelay);
}

// The version is stored in the workspace, so that the test subcommand gives the same replies as the window.
QString QuerySession::followServerVersion(const ServerVersion& version) {
    if (std::exchange(m_samplesVersion, version) == version) {
        return {};
    }
    m_document.editWorkspace(tr("Set Server Version"), [&](CompiledWorkspace& workspace) {
        workspace.keyspace = replaceServerVersion(workspace.keyspace, version);
    });
    return tr("The samples now give the replies of %1, as this server does.")
        .arg(toQString(version.format()));
}

void QuerySession::runOnSamples() {
    m_samplesJob.cancel();
    if (!canRun()) {
        return;
    }
    m_samplesJob.start(
        [runner = m_scriptRunner, keyspace = getKeyspace(),
         rule = m_ruleSelection.getSelectedRule()->saved](const JobRunner::Context& context) {
            QElapsedTimer timer;
            timer.start();
            const Query query = parseRuleQuery(*rule);
            return Result{std::make_shared<const RecordSet>(
                              query, runner->run(keyspace.get(),
                                                 {query.script, rule->query.keys, rule->query.arguments},
                                                 context.stopToken)),
                          {},
                          getElapsedMilliseconds(timer),
                          rule};
        },
        [this](Result result) {
            m_result = std::move(result);
            m_samplesVersion = m_result.records->getScriptResult().version;
            emit resultChanged();
        });
}

void QuerySession::runOnServer(const ServerAddress& address) {
    const std::shared_ptr<const SavedRule> rule = m_ruleSelection.getSelectedRule()->saved;
    m_isRunningScript = true;
    m_serverJob.start(
        [address, rule](const JobRunner::Context& context) {
            QElapsedTimer timer;
            timer.start();
            const Query query = parseRuleQuery(*rule);
            return matchbench::runScriptOnServer(
                       address, {query.script, rule->query.keys, rule->query.arguments}, context.stopToken)
                .transform([&](ScriptResult run) {
                    return Result{std::make_shared<const RecordSet>(query, std::move(run)),
                                  address.formatWithoutPassword(), getElapsedMilliseconds(timer), rule};
                });
        },
        [this, rule](ServerResult<Result> result) {
            const bool isRuleUnchanged = m_ruleSelection.getSelectedRule() != nullptr &&
                                         m_ruleSelection.getSelectedRule()->saved == rule;
            if (result && isRuleUnchanged) {
                m_samplesJob.cancel();
                m_result = std::move(*result);
                emit resultChanged();
                const auto version = m_result.records->getScriptResult().version;
                emit serverStatusChanged(Severity::Note, version ? followServerVersion(*version) : QString(),
                                         false);
            } else if (result) {
                emit serverStatusChanged(
                    Severity::Error, tr("The query changed while the server ran it. Run it again."), false);
            } else {
                emit serverStatusChanged(Severity::Error, toQString(result.error().message),
                                         result.error().isResponsePending);
            }
        });
    emit serverStatusChanged(Severity::Note, tr("Running on %1…").arg(address.formatWithoutPassword()),
                             false);
}

void QuerySession::copyKeys(const ServerAddress& address, const QString& pattern) {
    m_isRunningScript = false;
    const auto original = std::make_shared<const Workspace>(Workspace{
        .samples = m_document.getWorkspace().samples, .keyspace = m_document.getWorkspace().keyspace});
    m_serverJob.start(
        [address, pattern, original](const JobRunner::Context& context) {
            auto copyResult = matchbench::copyKeys(address, pattern.toStdString(), context.stopToken);
            Workspace updated = *original;
            if (copyResult) {
                storeCopiedKeys(updated.keyspace, updated.samples, pattern.toStdString(), *copyResult);
            }
            return std::pair(std::move(copyResult), std::move(updated));
        },
        [this, pattern, original](std::pair<ServerResult<KeyCopyResult>, Workspace> jobResult) {
            const ServerResult<KeyCopyResult>& copyResult = jobResult.first;
            if (!copyResult) {
                emit serverStatusChanged(Severity::Error, toQString(copyResult.error().message), false);
                return;
            }
            m_result.server.clear();
            m_document.editWorkspace(tr("Copy Keys"), [&](CompiledWorkspace& workspace) {
                if (workspace.keyspace == original->keyspace && workspace.samples == original->samples) {
                    workspace.keyspace = std::move(jobResult.second.keyspace);
                    workspace.samples = std::move(jobResult.second.samples);
                } else { // They were edited during the copy.
                    storeCopiedKeys(workspace.keyspace, workspace.samples, pattern.toStdString(),
                                    *copyResult);
                }
            });
            runOnSamples();
            emit serverStatusChanged(copyResult->warnings.empty() ? Severity::Note : Severity::Warning,
                                     tr("Keys copied to the samples: %1. %2")
                                         .arg(formatGroupedInteger(copyResult->copiedKeyCount),
                                              toQString(joinStrings(copyResult->warnings, " "))),
                                     false);
        });
    emit serverStatusChanged(Severity::Note, tr("Copying keys from %1…").arg(address.formatWithoutPassword()),
                             false);
}

void QuerySession::killScript(const ServerAddress& address) {
    m_isRunningScript = true;
    m_serverJob.start([address](const JobRunner::Context&) { return matchbench::killScript(address); },
                      [this](const ServerResult<std::string>& reply) {
                          emit serverStatusChanged(reply ? Severity::Note : Severity::Error,
                                                   toQString(reply ? *reply : reply.error().message), !reply);
                      });
    emit serverStatusChanged(Severity::Note, tr("Sending SCRIPT KILL…"), false);
}

void QuerySession::cancelServerJob() {
    m_serverJob.cancel();
    emit serverStatusChanged(
        Severity::Warning,
        m_isRunningScript ? tr("Stopped waiting. The script may still be running and blocking the server.")
                          : tr("Cancelled. Nothing was copied."),
        m_isRunningScript);
}

} // namespace matchbench::ui
