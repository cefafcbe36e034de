#include "ui/base/job_runner.h"

#include <QCoreApplication>
#include <QThreadPool>
#include <utility>

namespace matchbench::ui {
namespace {

int busyRunnerCount = 0;

// The pool is large, so that a job started by a keystroke never queues behind a file load or a server
// request.
QThreadPool& getThreadPool() {
    constexpr int maxThreadCount = 64;
    constexpr unsigned stackBytes = 8U << 20U;
    QThreadPool& threadPool = *QThreadPool::globalInstance();
    if (threadPool.maxThreadCount() < maxThreadCount) {
        threadPool.setMaxThreadCount(maxThreadCount);
        threadPool.setStackSize(stackBytes);
    }
    return threadPool;
}

} // namespace

void JobRunner::Context::post(std::function<void()> callback) const {
    if (!stopToken.stop_requested()) {
        QMetaObject::invokeMethod(
            QCoreApplication::instance(),
            [jobStopToken = stopToken, queuedCallback = std::move(callback)] {
                if (!jobStopToken.stop_requested()) {
                    queuedCallback();
                }
            },
            Qt::QueuedConnection);
    }
}

JobRunner::JobRunner() {
    m_delayTimer.setSingleShot(true);
    m_delayTimer.callOnTimeout([this] { submitJob(); });
}

bool JobRunner::isAnyRunnerBusy() {
    return busyRunnerCount > 0;
}

void JobRunner::setBusy(bool isBusy) {
    busyRunnerCount += static_cast<int>(isBusy) - static_cast<int>(std::exchange(m_isBusy, isBusy));
}

void JobRunner::cancel() {
    m_stopSource.request_stop();
    m_delayTimer.stop();
    m_pendingJob = nullptr;
    m_idleCallback = nullptr;
    setBusy(false);
}

void JobRunner::runWhenIdle(std::function<void()> idleCallback) {
    if (m_isBusy) {
        m_idleCallback = std::move(idleCallback);
    } else {
        idleCallback();
    }
}

void JobRunner::scheduleJob(Job job, std::chrono::milliseconds delay) {
    cancel();
    m_stopSource = {};
    m_pendingJob = std::move(job);
    setBusy(true);
    if (delay > std::chrono::milliseconds::zero()) {
        m_delayTimer.start(delay);
    } else {
        submitJob();
    }
}

void JobRunner::submitJob() {
    getThreadPool().start(
        [this, context = Context{m_stopSource.get_token()}, job = std::exchange(m_pendingJob, nullptr)] {
            // `this` is valid in the callback: post() runs it only if the job is not cancelled, and the
            // destructor cancels.
            context.post([this, onFinished = job(context), jobStopToken = context.stopToken] {
                setBusy(false);
                const auto idleCallback = std::exchange(m_idleCallback, nullptr);
                onFinished();
                if (idleCallback && !jobStopToken.stop_requested()) {
                    idleCallback();
                }
            });
        });
}

} // namespace matchbench::ui
