// Runs scripts on the samples in a child process that can be killed. The child retains the keyspace, so a
// later run sends only the script. Thread-safe; calls are serialized.
#pragma once

#include "core/jobs/parallel.h"
#include "core/redis/keyspace_source.h"
#include "core/redis/reply.h"
#include "core/redis/script_request.h"

#include <QThreadPool>

#include <chrono>

namespace matchbench {

class ScriptRunner {
public:
    static constexpr std::chrono::milliseconds defaultTimeout{1500};

    ScriptRunner();
    ScriptRunner(const ScriptRunner&) = delete;
    ScriptRunner& operator=(const ScriptRunner&) = delete;
    ~ScriptRunner();

    // `keyspace` is sent to the child only if it is not the object that the child already loaded.
    ScriptResult run(const std::shared_ptr<const KeyspaceSource>& keyspace, const ScriptRequest& request,
                     const std::stop_token& stopToken = {},
                     std::chrono::milliseconds timeout = defaultTimeout);
    // Returns the number of times that a keyspace was sent to the child.
    std::size_t getLoadCount() const { return m_loadCount; }

private:
    class ChildProcess;

    void runOnProcessThread(const std::function<void()>& function);

    QThreadPool m_threadPool; // Has one thread, because QProcess has thread affinity.
    std::unique_ptr<ChildProcess> m_child;
    std::atomic<std::size_t> m_loadCount = 0;
};

// The hidden matchbench-cli subcommand that starts the child process, and its entry point.
constexpr std::string_view scriptHostCommand = "script-host";
int runScriptHost();

} // namespace matchbench
