// A parallel loop with cancellation. Thread-safe.
#pragma once

#include <functional>
#include <stop_token>

namespace matchbench {

std::size_t getWorkerCount();

// Calls `body(index, workerIndex)` for each index in [0, `count`) on the calling thread and idle pool
// threads, and blocks until all calls return. `workerIndex` is less than getWorkerCount(), and calls with the
// same `workerIndex` never overlap. Once `stopToken` is signalled, indices that have not started are skipped.
void parallelFor(std::size_t count, const std::stop_token& stopToken,
                 const std::function<void(std::size_t, std::size_t)>& body);

} // namespace matchbench
