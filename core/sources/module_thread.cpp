#include "core/sources/module_thread.h"

#include <QCoreApplication>

#include <future>
#include <list>
#include <thread>

namespace matchbench {
namespace {

struct ModuleThread {
    std::future<void> completion;
    std::thread thread;
};

struct ModuleThreadRegistry {
    std::mutex mutex;
    std::list<ModuleThread> threads;
};

ModuleThreadRegistry& getModuleThreadRegistry() {
    // Never destroyed, because a thread may still be blocked at exit.
    static auto* const registry = new ModuleThreadRegistry;
    return *registry;
}

void joinCompletedThreads(std::chrono::milliseconds timeout) {
    ModuleThreadRegistry& registry = getModuleThreadRegistry();
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    const std::lock_guard lock(registry.mutex);
    registry.threads.remove_if([deadline](ModuleThread& entry) {
        if (entry.completion.wait_until(deadline) == std::future_status::ready) {
            entry.thread.join();
        }
        return !entry.thread.joinable();
    });
}

} // namespace

void startModuleThread(std::function<void()> function) {
    static std::once_flag registrationFlag;
    std::call_once(registrationFlag,
                   [] { qAddPostRoutine([] { joinCompletedThreads(std::chrono::milliseconds(300)); }); });
    joinCompletedThreads({});
    std::promise<void> promise;
    std::future<void> completion = promise.get_future();
    std::thread thread([function = std::move(function), promise = std::move(promise)]() mutable {
        function();
        function = nullptr;
        promise.set_value();
    });
    ModuleThreadRegistry& registry = getModuleThreadRegistry();
    const std::lock_guard lock(registry.mutex);
    registry.threads.push_back({std::move(completion), std::move(thread)});
}

} // namespace matchbench
