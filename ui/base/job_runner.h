// Runs one job at a time on a worker thread. A job takes snapshots and returns a value. Starting a job
// cancels the previous one and discards its result. GUI thread only; no member blocks.
#pragma once

#include "core/jobs/parallel.h"

#include <QTimer>

namespace matchbench::ui {

// Start delay of low-priority jobs after a keystroke, so that the message table is evaluated first.
constexpr std::chrono::milliseconds debounceDelay{60};

class JobRunner {
public:
    // Passed to a task. post() runs `callback` on the GUI thread, unless the job has been cancelled by then.
    struct Context {
        std::stop_token stopToken;
        void post(std::function<void()> callback) const;
    };

    JobRunner();
    ~JobRunner() { cancel(); }
    JobRunner(const JobRunner&) = delete;
    JobRunner& operator=(const JobRunner&) = delete;

    // Runs `task(context)` on a worker thread after `delay`, then `onFinished(result)` on the GUI thread.
    template <class Task, class Callback>
    void start(Task task, Callback onFinished, std::chrono::milliseconds delay = {}) {
        scheduleJob(
            [task = std::move(task),
             onFinished = std::move(onFinished)](const Context& context) -> std::function<void()> {
                return [onFinished, result = std::make_shared<decltype(task(context))>(task(context))] {
                    onFinished(std::move(*result));
                };
            },
            delay);
    }
    // Calls `idleCallback` now, or when the running job finishes; only the latest callback is kept. Without
    // this, live input would cancel every job before it finished.
    void runWhenIdle(std::function<void()> idleCallback);
    void cancel();
    bool isBusy() const { return m_isBusy; }
    static bool isAnyRunnerBusy();

private:
    using Job = std::function<std::function<void()>(const Context&)>;

    void scheduleJob(Job job, std::chrono::milliseconds delay);
    void submitJob();
    void setBusy(bool isBusy);

    QTimer m_delayTimer;
    Job m_pendingJob;
    std::stop_source m_stopSource;
    std::function<void()> m_idleCallback;
    bool m_isBusy = false;
};

} // namespace matchbench::ui
