#include "core/jobs/parallel.h"

#include <QSemaphore>
#include <QThread>
#include <QThreadPool>

#include <algorithm>
#include <atomic>
#include <memory>

namespace matchbench {
namespace {

// Separate from the global pool and sized for several concurrent jobs, so that a long job cannot take the
// worker threads that an interactive job needs.
QThreadPool& getWorkerPool() {
    static QThreadPool* const pool = [] {
        constexpr int maxConcurrentJobs = 6;
        constexpr unsigned stackBytes = 8U << 20U;
        // Never destroyed: a worker may still be blocked on standard input at process exit.
        auto* newPool = new QThreadPool;
        newPool->setMaxThreadCount(maxConcurrentJobs * static_cast<int>(getWorkerCount()));
        newPool->setStackSize(stackBytes);
        return newPool;
    }();
    return *pool;
}

} // namespace

std::size_t getWorkerCount() {
    constexpr int maxWorkerCount = 16;
    static const auto count =
        static_cast<std::size_t>(std::clamp(QThread::idealThreadCount(), 1, maxWorkerCount));
    return count;
}

void parallelFor(std::size_t count, const std::stop_token& stopToken,
                 const std::function<void(std::size_t, std::size_t)>& body) {
    std::atomic<std::size_t> nextIndex = 0;
    const auto runWorker = [&](std::size_t workerIndex) {
        for (std::size_t index = nextIndex++; index < count && !stopToken.stop_requested();
             index = nextIndex++) {
            body(index, workerIndex);
        }
    };
    // Shared ownership, because a worker can still be inside release() when acquire() below returns.
    const auto completionSemaphore = std::make_shared<QSemaphore>();
    int startedCount = 0;
    for (std::size_t workerIndex = 1; workerIndex < std::min(count, getWorkerCount()); ++workerIndex) {
        const bool isStarted = getWorkerPool().tryStart([&runWorker, completionSemaphore, workerIndex] {
            runWorker(workerIndex);
            completionSemaphore->release();
        });
        startedCount += isStarted ? 1 : 0;
    }
    runWorker(0);
    completionSemaphore->acquire(startedCount);
}

} // namespace matchbench
